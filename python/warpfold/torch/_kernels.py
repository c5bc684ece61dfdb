"""ATen's reductions on warpfold's kernels.

Each function has the parameters and defaults of its ATen operator, and a tensor of a type that the
operator takes, with at least one axis and one element. It returns None, or raises one of REFUSALS,
where PyTorch would warn or raise. The caller then lets PyTorch do that, in its own words.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, get_num_threads

from warpfold import _errors, _native

Dims = int | list[int] | None
Run = Callable[..., Any]

REFUSALS = (_errors.ValueError, _errors.TypeError)

HALVES = frozenset({torch.float16, torch.bfloat16})
FLOATS = HALVES | {torch.float32, torch.float64}
NUMBERS = FLOATS | {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
DTYPES = NUMBERS | {torch.bool}


class _Settings:
    """What the open scopes of `enable` ask for."""

    __slots__ = ("always", "invariant")

    def __init__(self) -> None:
        self.always = False
        self.invariant = False


settings = _Settings()


def _axes(dim: Dims) -> int | tuple[int, ...] | None:
    # To nearly all of ATen an empty list means every axis.
    return (tuple(dim) or None) if isinstance(dim, list) else dim


def _exact(native: Run) -> Run:
    def run(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Any:
        return native(x, _axes(dim), keepdims=keepdim, threads=get_num_threads())

    return run


def _truth(native: Run) -> Run:
    def run(x: Tensor, dim: Dims = None, keepdim: bool = False) -> Any:
        axes = tuple(dim) if isinstance(dim, list) else dim
        result = native(x, axes, keepdims=keepdim, threads=get_num_threads())
        return result.to(torch.uint8) if x.dtype is torch.uint8 else result

    return run


def _total(native: Run) -> Run:
    def run(
        x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
    ) -> Any:
        if dtype is None:
            dtype = torch.int64 if x.dtype is torch.uint8 else None
        elif dtype not in DTYPES:
            return None
        elif x.dtype in FLOATS and dtype not in FLOATS:
            # Our cast saturates, and PyTorch's does not.
            x = (x.nan_to_num(0) if native is _native.nansum else x).to(dtype)
        return native(
            x,
            _axes(dim),
            keepdims=keepdim,
            dtype=dtype,
            invariant=settings.invariant,
            threads=get_num_threads(),
        )

    return run


def _average(native: Run) -> Run:
    def run(
        x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
    ) -> Any:
        if (dtype or x.dtype) not in FLOATS:
            return None
        return native(
            x,
            _axes(dim),
            keepdims=keepdim,
            dtype=dtype,
            invariant=settings.invariant,
            threads=get_num_threads(),
        )

    return run


def _spread(native: Run) -> Run:
    def run(
        x: Tensor, dim: Dims = None, correction: float | None = None, keepdim: bool = False
    ) -> Any:
        correction = 1 if correction is None else correction
        result = native(
            x,
            _axes(dim),
            correction=correction,
            keepdims=keepdim,
            invariant=settings.invariant,
            threads=get_num_threads(),
        )
        outputs = (result[0] if native is _native.var_mean else result).numel()
        return result if x.numel() > correction * outputs else None

    return run


def _vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: torch.dtype | None = None,
) -> Any:
    if dtype is not None and (dtype not in FLOATS or torch.promote_types(x.dtype, dtype) != dtype):
        return None
    return _native.vector_norm(
        x,
        _axes(dim),
        ord=ord,
        keepdims=keepdim,
        dtype=dtype,
        invariant=settings.invariant,
        threads=get_num_threads(),
    )


def _logsumexp(x: Tensor, dim: list[int], keepdim: bool = False) -> Any:
    if not dim:
        return None
    return _native.logsumexp(
        x,
        tuple(dim),
        keepdims=keepdim,
        dtype=None if x.dtype in FLOATS else torch.get_default_dtype(),
        invariant=settings.invariant,
        threads=get_num_threads(),
    )


def _normalized(native: Run) -> Run:
    def run(x: Tensor, dim: int, half_to_float: bool) -> Any:
        if half_to_float and not (x.is_cuda and x.dtype is torch.float16):
            return None
        dtype = torch.float32 if half_to_float else None
        return native(x, dim, dtype=dtype, invariant=settings.invariant, threads=get_num_threads())

    return run


def _safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Any:
    return _native.softmax(
        x, dim, safe=True, dtype=dtype, invariant=settings.invariant, threads=get_num_threads()
    )


def _topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    return _native.topk(x, k, dim, largest=largest, threads=get_num_threads())


def _sort(x: Tensor, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    out = None if x.is_contiguous() else (torch.empty_like(x), _indices_like(x))
    return _native.sort_with_index(
        x, dim, descending=descending, out=out, threads=get_num_threads()
    )


def _argsort(x: Tensor, stable: bool, dim: int = -1, descending: bool = False) -> Any:
    out = None if x.is_contiguous() else _indices_like(x)
    return _native.argsort(x, dim, descending=descending, out=out, threads=get_num_threads())


def _indices_like(x: Tensor) -> Tensor:
    # ATen's sorts keep the input's order of axes in memory, and compiled code relies on that.
    return torch.empty_like(x, dtype=torch.int64)


@dataclass(frozen=True, slots=True)
class Kernel:
    """`run`, and the types of input that its operator takes."""

    run: Run
    dtypes: frozenset[torch.dtype] = DTYPES

    def attempt(self, x: Tensor, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        """The result, or None for a call that is PyTorch's. No gradient is recorded."""
        if x.dtype not in self.dtypes or not x.ndim or not x.numel():
            return None
        try:
            return self.run(x.detach() if x.requires_grad else x, *arguments, **keywords)
        except REFUSALS:
            return None


# By the name of the operator in `torch.ops.aten`.
KERNELS = {
    "argmax": Kernel(_exact(_native.argmax), NUMBERS),
    "argmin": Kernel(_exact(_native.argmin), NUMBERS),
    "max": Kernel(_exact(_native.max)),
    "min": Kernel(_exact(_native.min)),
    "max.dim": Kernel(_exact(_native.max_with_index)),
    "min.dim": Kernel(_exact(_native.min_with_index)),
    "amax": Kernel(_exact(_native.max)),
    "amin": Kernel(_exact(_native.min)),
    "aminmax": Kernel(_exact(_native.aminmax)),
    "count_nonzero.dim_IntList": Kernel(_exact(_native.count_nonzero)),
    "all": Kernel(_truth(_native.all)),
    "all.dim": Kernel(_truth(_native.all)),
    "all.dims": Kernel(_truth(_native.all)),
    "any": Kernel(_truth(_native.any)),
    "any.dim": Kernel(_truth(_native.any)),
    "any.dims": Kernel(_truth(_native.any)),
    "sum.dim_IntList": Kernel(_total(_native.sum)),
    "nansum": Kernel(_total(_native.nansum)),
    "prod": Kernel(_total(_native.prod)),
    "prod.dim_int": Kernel(_total(_native.prod)),
    "mean.dim": Kernel(_average(_native.mean)),
    "nanmean": Kernel(_average(_native.nanmean), FLOATS),
    "var.correction": Kernel(_spread(_native.var), FLOATS),
    "std.correction": Kernel(_spread(_native.std), FLOATS),
    "var_mean.correction": Kernel(_spread(_native.var_mean), FLOATS),
    "linalg_vector_norm": Kernel(_vector_norm, FLOATS),
    "logsumexp": Kernel(_logsumexp),
    "_softmax": Kernel(_normalized(_native.softmax), FLOATS),
    "_log_softmax": Kernel(_normalized(_native.log_softmax), FLOATS),
    "_safe_softmax": Kernel(_safe_softmax, FLOATS),
    "topk": Kernel(_topk, NUMBERS),
    "sort.stable": Kernel(_sort),
    "argsort.stable": Kernel(_argsort),
}


def aten_operator(name: str) -> Any:
    """The overload that a key of KERNELS names."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def short_name(name: str) -> str:
    """A key of KERNELS as users know it: "softmax" for "_softmax", "max" for "max.dim"."""
    return name.partition(".")[0].lstrip("_")
