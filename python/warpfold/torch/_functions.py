"""The functions, with PyTorch's signatures. `like` serves their `out`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, return_types

from warpfold import _errors

from ._calls import call, call_pair, like
from ._kernels import HALVES

Dims = int | Sequence[int] | None
DType = torch.dtype | None
Out = Tensor | None
Outs = Sequence[Tensor] | None


def _autocast(x: Tensor, dtype: DType, *, on_cpu: bool = False) -> DType:
    """`dtype`, or float32 where autocast would choose that for PyTorch's function."""
    if dtype is None and x.dtype in HALVES and (x.is_cuda or on_cpu):
        return torch.float32 if torch.is_autocast_enabled(x.device.type) else None
    return dtype


@like(torch.argmax)
def argmax(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """As `torch.argmax`."""
    return call("argmax", input, dim, keepdim)


@like(torch.argmin)
def argmin(
    input: Tensor, dim: int | None = None, keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """As `torch.argmin`."""
    return call("argmin", input, dim, keepdim)


def _extreme(name: str, x: Tensor, dim: int | Tensor | None, keepdim: bool, other: Out) -> Any:
    if other is None and isinstance(dim, Tensor):
        dim, other = None, dim
    if dim is not None and other is None:
        return getattr(return_types, name)(call_pair(f"{name}.dim", x, dim, keepdim))
    if keepdim or dim is not None:
        raise _errors.TypeError(f"{name}: give a dim and any keepdim, another tensor, or neither")
    return call(name, x) if other is None else getattr(torch, name)(x, other)


@like(torch.max)
def max(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
    out: Out | Outs = None,
) -> Any:
    """As `torch.max`. The maximum of two tensors is no reduction, and is left to PyTorch."""
    return _extreme("max", input, dim, keepdim, other)


@like(torch.min)
def min(
    input: Tensor,
    dim: int | Tensor | None = None,
    keepdim: bool = False,
    *,
    other: Tensor | None = None,
    out: Out | Outs = None,
) -> Any:
    """As `torch.min`. The minimum of two tensors is no reduction, and is left to PyTorch."""
    return _extreme("min", input, dim, keepdim, other)


@like(torch.amax)
def amax(input: Tensor, dim: Dims = (), keepdim: bool = False, *, out: Out = None) -> Tensor:
    """As `torch.amax`."""
    return call("amax", input, () if dim is None else dim, keepdim)


@like(torch.amin)
def amin(input: Tensor, dim: Dims = (), keepdim: bool = False, *, out: Out = None) -> Tensor:
    """As `torch.amin`."""
    return call("amin", input, () if dim is None else dim, keepdim)


@like(torch.aminmax)
def aminmax(
    input: Tensor, *, dim: int | None = None, keepdim: bool = False, out: Outs = None
) -> return_types.aminmax:
    """As `torch.aminmax`."""
    return return_types.aminmax(call_pair("aminmax", input, dim, keepdim))


@like(torch.all)
def all(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """As `torch.all`."""
    return call("all.dims", input, dim, keepdim)


@like(torch.any)
def any(input: Tensor, dim: Dims = None, keepdim: bool = False, *, out: Out = None) -> Tensor:
    """As `torch.any`."""
    return call("any.dims", input, dim, keepdim)


@like(torch.count_nonzero)
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """As `torch.count_nonzero`."""
    return call("count_nonzero.dim_IntList", input, () if dim is None else dim)


@like(torch.sum)
def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None, out: Out = None
) -> Tensor:
    """As `torch.sum`."""
    return call("sum.dim_IntList", input, dim, keepdim, _autocast(input, dtype))


@like(torch.nansum)
def nansum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None, out: Out = None
) -> Tensor:
    """As `torch.nansum`."""
    return call("nansum", input, dim, keepdim, dtype)


@like(torch.mean)
def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None, out: Out = None
) -> Tensor:
    """As `torch.mean`."""
    return call("mean.dim", input, dim, keepdim, dtype)


@like(torch.nanmean)
def nanmean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DType = None, out: Out = None
) -> Tensor:
    """As `torch.nanmean`."""
    return call("nanmean", input, dim, keepdim, dtype)


@like(torch.prod)
def prod(
    input: Tensor,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    out: Out = None,
) -> Tensor:
    """As `torch.prod`."""
    dtype = _autocast(input, dtype, on_cpu=True)
    if dim is None and not keepdim:
        return call("prod", input, dtype)
    return call("prod.dim_int", input, dim, keepdim, dtype)


def _dim_and_correction(
    name: str, dim: Dims, unbiased: bool | None, correction: float | None
) -> tuple[Dims, float | None]:
    if isinstance(dim, bool) and unbiased is None:
        dim, unbiased = None, dim
    if unbiased is None:
        return dim, correction
    if correction is not None or not isinstance(unbiased, bool):
        raise _errors.TypeError(f"{name}: give either a bool as unbiased, or a correction")
    return dim, int(unbiased)


@like(torch.var)
def var(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Tensor:
    """As `torch.var`: the correction is 1 unless it is given."""
    dim, correction = _dim_and_correction("var", dim, unbiased, correction)
    return call("var.correction", input, dim, correction, keepdim)


@like(torch.std)
def std(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
    out: Out = None,
) -> Tensor:
    """As `torch.std`: the correction is 1 unless it is given."""
    dim, correction = _dim_and_correction("std", dim, unbiased, correction)
    return call("std.correction", input, dim, correction, keepdim)


@like(torch.var_mean)
def var_mean(
    input: Tensor,
    dim: Dims = None,
    unbiased: bool | None = None,
    keepdim: bool = False,
    *,
    correction: float | None = None,
) -> tuple[Tensor, Tensor]:
    """As `torch.var_mean`: the correction is 1 unless it is given."""
    dim, correction = _dim_and_correction("var_mean", dim, unbiased, correction)
    variance, average = call_pair("var_mean.correction", input, dim, correction, keepdim)
    return variance, average


@like(torch.linalg.vector_norm)
def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: DType = None,
    out: Out = None,
) -> Tensor:
    """As `torch.linalg.vector_norm`."""
    return call("linalg_vector_norm", x, ord, dim, keepdim, _autocast(x, dtype))


@like(torch.logsumexp)
def logsumexp(
    input: Tensor, dim: int | Sequence[int], keepdim: bool = False, *, out: Out = None
) -> Tensor:
    """As `torch.logsumexp`."""
    dtype = _autocast(input, None)
    return call("logsumexp", input if dtype is None else input.to(dtype), dim, keepdim)


def _normalize(name: str, x: Tensor, dim: int, dtype: DType) -> Tensor:
    dtype = _autocast(x, dtype)
    widens = x.is_cuda and x.dtype == torch.float16 and dtype == torch.float32
    return call(name, x if widens or dtype is None else x.to(dtype=dtype), dim, widens)


@like(torch.softmax)
def softmax(input: Tensor, dim: int, dtype: DType = None, *, out: Out = None) -> Tensor:
    """As `torch.softmax`."""
    return _normalize("_softmax", input, dim, dtype)


@like(torch.log_softmax)
def log_softmax(input: Tensor, dim: int, dtype: DType = None, *, out: Out = None) -> Tensor:
    """As `torch.log_softmax`."""
    return _normalize("_log_softmax", input, dim, dtype)


@like(torch.topk)
def topk(
    input: Tensor,
    k: int,
    dim: int = -1,
    largest: bool = True,
    sorted: bool = True,
    *,
    out: Outs = None,
) -> return_types.topk:
    """As `torch.topk`. The result is always sorted, and the lowest index wins a tie."""
    return return_types.topk(call_pair("topk", input, k, dim, largest, sorted))


@like(torch.sort)
def sort(
    input: Tensor,
    dim: int = -1,
    descending: bool = False,
    *,
    stable: bool | None = False,
    out: Outs = None,
) -> return_types.sort:
    """As `torch.sort`. It is always stable."""
    return return_types.sort(call_pair("sort.stable", input, stable, dim, descending))


@like(torch.argsort)
def argsort(
    input: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False, out: Out = None
) -> Tensor:
    """As `torch.argsort`. It is always stable."""
    return call("argsort.stable", input, stable, dim, descending)
