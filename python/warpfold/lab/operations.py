"""The operations, each with its form in PyTorch, NumPy and warpfold.

The PyTorch and NumPy forms serve twice: as peers, and on float64 input as the reference.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

if TYPE_CHECKING:
    from .case import Case

# A NumPy, PyTorch or CuPy array.
Array = Any


def _axis_alone(case: "Case") -> dict[str, Any]:
    return {"axis": case.axis}


@dataclass(frozen=True)
class Operation:
    """`torch` and `numpy` take the input, the case and, if `takes_tokens`, a token for each row."""

    torch: Callable[..., Any]
    numpy: Callable[..., Any]
    # How each output is judged. Positions may break ties in any way.
    outputs: tuple[Literal["close", "exact", "positions"], ...] = ("close",)
    axes: Literal["any", "one or all", "one", "last"] = "any"
    keywords: Callable[["Case"], dict[str, Any]] = _axis_alone
    # Turns normal values into an input on which a wrong answer shows.
    prepare: Callable[[Array, "Case"], Array] = lambda x, c: x
    # The size of a usual result, where a single result can be near zero by chance.
    typical: Callable[["Case"], float] | None = None
    result_dtype: str = ""
    writes_input_size: bool = False
    takes_tokens: bool = False


def _is_half(x: Array) -> bool:
    return x.dtype.itemsize == 2 and x.dtype.kind not in "iu"


def _accumulator(x: Array) -> Any:
    # Left alone, NumPy adds 16-bit floats in 16 bits, and the check would reject it.
    return np.float32 if _is_half(x) else None


def _widened(x: Array) -> Array:
    return x.astype(np.float32) if _is_half(x) else x


def _shifted(x: Array, case: "Case") -> tuple[Array, Array]:
    x = _widened(x)
    largest = x.max(case.axes, keepdims=True)
    return x - largest, largest


def _logsumexp(x: Array, case: "Case") -> Array:
    shifted, largest = _shifted(x, case)
    return np.log(np.exp(shifted).sum(case.axes)) + largest.squeeze(case.axes)


def _softmax(x: Array, case: "Case") -> Array:
    weights = np.exp(_shifted(x, case)[0])
    weights /= weights.sum(case.axes, keepdims=True)
    return weights


def _log_softmax(x: Array, case: "Case") -> Array:
    shifted = _shifted(x, case)[0]
    shifted -= np.log(np.exp(shifted).sum(case.axes, keepdims=True))
    return shifted


def _with_values(x: Array, indices: Array, case: "Case") -> tuple[Array, Array]:
    return np.take_along_axis(x, indices, case.axis), indices


def _extreme_with_index(x: Array, indices: Array, case: "Case") -> tuple[Array, Array]:
    values = np.take_along_axis(x, np.expand_dims(indices, case.axis), case.axis)
    return values.squeeze(case.axis), indices


def _topk(x: Array, case: "Case") -> tuple[Array, Array]:
    x = _widened(x)
    first = case.length - case.k
    chosen = x.argpartition(first, case.axis).take(range(first, case.length), case.axis)
    order = np.flip(np.take_along_axis(x, chosen, case.axis).argsort(case.axis), case.axis)
    return _with_values(x, np.take_along_axis(chosen, order, case.axis), case)


def _logprobs_numpy(x: Array, case: "Case", tokens: Array) -> tuple[Array, Array, Array]:
    x = _widened(x)
    total = _logsumexp(x, case)
    logs = x - total[..., None]
    chosen = np.take_along_axis(logs, tokens[..., None], -1)[..., 0]
    return chosen, total, -(np.exp(logs) * logs).sum(-1)


def _logprobs_torch(x: Array, _: "Case", tokens: Array) -> tuple[Array, Array, Array]:
    x = x.float() if x.element_size() < 4 else x
    total = x.logsumexp(-1)
    logs = x - total[..., None]
    return x.gather(-1, tokens[..., None])[..., 0] - total, total, -(logs.exp() * logs).sum(-1)


def _with_correction(case: "Case") -> dict[str, Any]:
    return {"axis": case.axis, "correction": 1}


def _describe_numpy(x: Array, case: "Case") -> tuple[Array, ...]:
    x, axes = _widened(x), case.axes
    nans, infinities = np.isnan(x).sum(axes), np.isinf(x).sum(axes)
    count = np.full_like(nans, case.length)
    return count, x.min(axes), x.max(axes), x.mean(axes), x.std(axes), nans, infinities


def _describe_torch(x: Array, case: "Case") -> tuple[Array, ...]:
    x, axes = x.float() if x.element_size() < 4 else x, case.axes
    nans, infinities = x.isnan().sum(axes), x.isinf().sum(axes)
    count, spread = nans.new_full(nans.shape, case.length), x.std(axes, correction=0)
    return count, x.amin(axes), x.amax(axes), x.mean(axes), spread, nans, infinities


def _true_in_half_the_rows(x: Array, case: "Case") -> Array:
    return abs(x) < 0.87 / case.length


_MAX = Operation(lambda x, c: x.amax(c.axes), lambda x, c: x.max(c.axes), ("exact",))
_MIN = Operation(lambda x, c: x.amin(c.axes), lambda x, c: x.min(c.axes), ("exact",))

OPERATIONS = {
    "argmax": Operation(
        lambda x, c: x.argmax(c.axis), lambda x, c: x.argmax(c.axis), ("exact",), "one or all"
    ),
    "argmin": Operation(
        lambda x, c: x.argmin(c.axis), lambda x, c: x.argmin(c.axis), ("exact",), "one or all"
    ),
    "max": _MAX,
    "min": _MIN,
    "amax": _MAX,
    "amin": _MIN,
    "max_with_index": Operation(
        lambda x, c: x.max(c.axis),
        lambda x, c: _extreme_with_index(x, x.argmax(c.axis), c),
        ("exact", "exact"),
        "one",
    ),
    "min_with_index": Operation(
        lambda x, c: x.min(c.axis),
        lambda x, c: _extreme_with_index(x, x.argmin(c.axis), c),
        ("exact", "exact"),
        "one",
    ),
    "sum": Operation(
        lambda x, c: x.sum(c.axes),
        lambda x, c: x.sum(c.axes, dtype=_accumulator(x)),
        typical=lambda c: c.length**0.5,
    ),
    "mean": Operation(
        lambda x, c: x.mean(c.axes),
        lambda x, c: x.mean(c.axes, dtype=_accumulator(x)),
        typical=lambda c: c.length**-0.5,
    ),
    "prod": Operation(
        lambda x, c: x.prod() if c.axis is None else x.prod(c.axis),
        lambda x, c: x.prod(c.axes, dtype=_accumulator(x)),
        axes="one or all",
        prepare=lambda x, c: 1 + x * c.length**-0.5,
    ),
    "var": Operation(
        lambda x, c: x.var(c.axes, correction=1),
        lambda x, c: _widened(x).var(c.axes, ddof=1),
        keywords=_with_correction,
    ),
    "std": Operation(
        lambda x, c: x.std(c.axes, correction=1),
        lambda x, c: _widened(x).std(c.axes, ddof=1),
        keywords=_with_correction,
    ),
    "var_mean": Operation(
        lambda x, c: sys.modules["torch"].var_mean(x, c.axes, correction=1),
        lambda x, c: (_widened(x).var(c.axes, ddof=1), _widened(x).mean(c.axes)),
        ("close", "close"),
        keywords=_with_correction,
        typical=lambda c: c.length**-0.5,
    ),
    "aminmax": Operation(
        lambda x, c: x.aminmax(dim=c.axis),
        lambda x, c: (x.min(c.axes), x.max(c.axes)),
        ("exact", "exact"),
        "one or all",
    ),
    "vector_norm": Operation(
        lambda x, c: x.norm(2, c.axes),
        lambda x, c: np.sqrt(np.square(_widened(x)).sum(c.axes)),
        keywords=lambda c: {"axis": c.axis, "ord": 2},
    ),
    "logsumexp": Operation(lambda x, c: x.logsumexp(c.axes), _logsumexp),
    "all": Operation(
        lambda x, c: x.all(c.axes),
        lambda x, c: x.all(c.axes),
        ("exact",),
        prepare=lambda x, c: ~_true_in_half_the_rows(x, c),
    ),
    "any": Operation(
        lambda x, c: x.any(c.axes),
        lambda x, c: x.any(c.axes),
        ("exact",),
        prepare=_true_in_half_the_rows,
    ),
    "count_nonzero": Operation(
        lambda x, c: x.count_nonzero(c.axes),
        lambda x, c: np.count_nonzero(x, c.axis),
        ("exact",),
        prepare=lambda x, c: x * (abs(x) > 0.1),
    ),
    # The inputs are finite, so these measure the cost of looking for NaN.
    "nansum": Operation(
        lambda x, c: x.nansum(c.axes),
        lambda x, c: np.nansum(_widened(x), c.axes),
        typical=lambda c: c.length**0.5,
    ),
    "nanmean": Operation(
        lambda x, c: x.nanmean(c.axes),
        lambda x, c: np.nanmean(_widened(x), c.axes),
        typical=lambda c: c.length**-0.5,
    ),
    "nanmax": Operation(
        lambda x, c: x.nan_to_num(-np.inf).amax(c.axes),
        lambda x, c: np.nanmax(x, c.axes),
        ("exact",),
    ),
    "nanmin": Operation(
        lambda x, c: x.nan_to_num(np.inf).amin(c.axes),
        lambda x, c: np.nanmin(x, c.axes),
        ("exact",),
    ),
    "nanargmax": Operation(
        lambda x, c: x.nan_to_num(-np.inf).argmax(c.axis),
        lambda x, c: np.nanargmax(x, c.axis),
        ("exact",),
        "one or all",
    ),
    "nanargmin": Operation(
        lambda x, c: x.nan_to_num(np.inf).argmin(c.axis),
        lambda x, c: np.nanargmin(x, c.axis),
        ("exact",),
        "one or all",
    ),
    "describe": Operation(
        _describe_torch,
        _describe_numpy,
        ("exact", "exact", "exact", "close", "close", "exact", "exact"),
        typical=lambda c: c.length**-0.5,
        result_dtype="float32",
    ),
    "softmax": Operation(
        lambda x, c: x.softmax(c.axis), _softmax, axes="one", writes_input_size=True
    ),
    "log_softmax": Operation(
        lambda x, c: x.log_softmax(c.axis), _log_softmax, axes="one", writes_input_size=True
    ),
    "topk": Operation(lambda x, c: x.topk(c.k, c.axis), _topk, ("exact", "positions"), "one"),
    "sort": Operation(
        lambda x, c: x.sort(c.axis).values,
        lambda x, c: np.sort(_widened(x), c.axis),
        ("exact",),
        "one",
        writes_input_size=True,
    ),
    "argsort": Operation(
        lambda x, c: x.argsort(dim=c.axis, stable=True),
        lambda x, c: _widened(x).argsort(c.axis, kind="stable"),
        ("exact",),
        "one",
        writes_input_size=True,
    ),
    "sort_with_index": Operation(
        lambda x, c: x.sort(c.axis),
        lambda x, c: _with_values(x, _widened(x).argsort(c.axis), c),
        ("exact", "positions"),
        "one",
        writes_input_size=True,
    ),
    "logprobs": Operation(
        _logprobs_torch,
        _logprobs_numpy,
        ("close", "close", "close"),
        "last",
        keywords=lambda c: {},
        result_dtype="float32",
        takes_tokens=True,
    ),
}
