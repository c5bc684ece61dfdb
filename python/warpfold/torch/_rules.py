"""The CPU calls that warpfold covers but leaves to PyTorch, because PyTorch is as fast or faster.

A rule takes its operator's arguments, which nothing has checked yet. The lab's experiment
`torch-rules` has cases on both sides of each. A GPU has no rule: PyTorch wins no measured case.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from ._kernels import FLOATS, HALVES, Dims

# Up to this many elements, passing a call on costs more than PyTorch's kernel can save.
SMALL = 1 << 14

# PyTorch's loops turn scalar on what does not fill this much. Ours transpose it.
_VECTOR_BYTES = 64

# Each of our outputs has a float64 state, which a column this short does not pay for.
_FEW_LINES = 8

# PyTorch adds up long columns of 16-bit floats faster than we widen them.
_MANY_LINES = 64

# From this length our 2-norm of a 16-bit row makes up for its fixed cost.
_LONG_ROW = 2048

# PyTorch adds these without widening them, at the speed of memory.
_WIDE = frozenset({torch.float32, torch.float64, torch.int64})


def _lay_out(x: Tensor, dim: Dims) -> tuple[bool, int]:
    """Whether an output's elements are neighbours in memory, and how many they are."""
    if dim is None or dim == []:
        return True, x.numel()
    shape, strides = x.shape, x.stride()
    rows, length = False, 1
    for each in [dim] if isinstance(dim, int) else dim:
        if -len(shape) <= each < len(shape) and shape[each] > 1:
            rows = rows or strides[each] == 1
            length *= shape[each]
    return rows, length


def _unless_short_rows(x: Tensor, dim: Dims) -> bool:
    rows, length = _lay_out(x, dim)
    return not rows or length * max(x.itemsize, 4) > _VECTOR_BYTES


def _on_few_lines(x: Tensor, dim: Dims) -> bool:
    rows, length = _lay_out(x, dim)
    return not rows and length < _FEW_LINES


def _mean(
    x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> bool:
    # For another result type PyTorch first makes a converted copy.
    if x.dtype in _WIDE and dtype in (None, x.dtype):
        return _unless_short_rows(x, dim)
    return _on_few_lines(x, dim)


def _sum(x: Tensor, dim: Dims, keepdim: bool = False, dtype: torch.dtype | None = None) -> bool:
    if x.dtype in HALVES and dtype in (None, x.dtype):
        rows, length = _lay_out(x, dim)
        return not rows and length > _MANY_LINES
    return _mean(x, dim, keepdim, dtype)


def _nansum(
    x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> bool:
    return _unless_short_rows(x, dim) if x.dtype in FLOATS else _mean(x, dim, keepdim, dtype)


def _prod(
    x: Tensor, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> bool:
    # We keep the exponent of a product apart, so that it cannot overflow on the way.
    if x.dtype in HALVES:
        return _unless_short_rows(x, dim)
    return x.dtype in FLOATS or _lay_out(x, dim)[1] < _FEW_LINES


def _vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    dtype: torch.dtype | None = None,
) -> bool:
    if ord not in (0, 1, 2):  # The orders for which PyTorch has quick loops.
        return False
    if ord == 2 and x.dtype in HALVES:
        rows, length = _lay_out(x, dim)
        if rows and length >= _LONG_ROW:
            return False
    return _unless_short_rows(x, dim)


def _extreme(x: Tensor, dim: Dims = None, keepdim: bool = False) -> bool:
    if x.itemsize < 4:
        return x.dtype not in HALVES and _on_few_lines(x, dim)
    rows, length = _lay_out(x, dim)
    return (length if rows else x.numel() // length) * x.itemsize > _VECTOR_BYTES


def _truth(x: Tensor, dim: Dims = None, keepdim: bool = False) -> bool:
    # For uint8 alone PyTorch has a vector loop, and our result must be converted.
    return x.dtype is torch.uint8 and _unless_short_rows(x, dim)


def _softmax(x: Tensor, dim: int, half_to_float: bool) -> bool:
    # In float64 both spend their time on exponentials.
    return x.dtype is torch.float64 or _on_few_lines(x, dim)


# By operator. With the others, PyTorch wins no measured case by more than the noise.
LOSSES: dict[str, Callable[..., bool]] = {
    "sum.dim_IntList": _sum,
    "mean.dim": _mean,
    "nansum": _nansum,
    "linalg_vector_norm": _vector_norm,
    **dict.fromkeys(("prod", "prod.dim_int"), _prod),
    **dict.fromkeys(("max", "min", "amax", "amin"), _extreme),
    **dict.fromkeys(("all", "all.dim", "all.dims", "any", "any.dim", "any.dims"), _truth),
    **dict.fromkeys(("_softmax", "_log_softmax"), _softmax),
}
