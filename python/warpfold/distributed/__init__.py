"""Reductions over an axis that is sharded across the ranks of a torch.distributed group.

Every rank of the group calls the same function with its own shard. Shards follow one another in
the order of the ranks, and may have any length along the axis, zero included. Every rank gets the
same bits, and indices count along the whole axis. Results and defaults are otherwise those of
warpfold's functions of the same names.

>>> token = warpfold.distributed.argmax(own_logits, axis=-1, group=tensor_parallel)

Each function also takes:

group
    The process group; by default that of all ranks.
check
    Whether to exchange a header first, so that ranks which disagree, or of which one has bad input,
    all raise. With False they may hang. It must be the same on every rank.
dim, keepdims, keepdim
    As in warpfold. The softmaxes and topk have no `keepdims`.
"""

from typing import TypedDict, Unpack

import torch
from torch import Tensor
from torch.distributed import ProcessGroup

from warpfold._results import Logprobs, ValuesAndIndices, VarAndMean
from warpfold.distributed._call import run

# Without max, min and sum: `import *` hides no built-in name.
__all__ = [
    "argmax",
    "argmin",
    "log_softmax",
    "logprobs",
    "logsumexp",
    "max_with_index",
    "mean",
    "min_with_index",
    "softmax",
    "std",
    "topk",
    "var",
    "var_mean",
    "vector_norm",
]


class _Common(TypedDict, total=False):
    group: ProcessGroup | None
    check: bool
    dim: int


class _Reducing(_Common, total=False):
    keepdims: bool
    keepdim: bool


def argmax(x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]) -> Tensor:
    """The index of the first largest element of each whole row."""
    return run("argmax", x, axis, keywords)[0]


def argmin(x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]) -> Tensor:
    """The index of the first smallest element of each whole row."""
    return run("argmin", x, axis, keywords)[0]


def max(x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]) -> Tensor:
    """The largest element of each whole row."""
    return run("max", x, axis, keywords)[0]


def min(x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]) -> Tensor:
    """The smallest element of each whole row."""
    return run("min", x, axis, keywords)[0]


def max_with_index(
    x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]
) -> ValuesAndIndices[Tensor]:
    """The first largest element of each whole row, and its index."""
    return ValuesAndIndices(*run("max_with_index", x, axis, keywords))


def min_with_index(
    x: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]
) -> ValuesAndIndices[Tensor]:
    """The first smallest element of each whole row, and its index."""
    return ValuesAndIndices(*run("min_with_index", x, axis, keywords))


def sum(
    x: Tensor, axis: int = -1, *, dtype: torch.dtype | None = None, **keywords: Unpack[_Reducing]
) -> Tensor:
    """The sum of each whole row."""
    return run("sum", x, axis, keywords, dtype=dtype)[0]


def mean(
    x: Tensor, axis: int = -1, *, dtype: torch.dtype | None = None, **keywords: Unpack[_Reducing]
) -> Tensor:
    """The mean of each whole row."""
    return run("mean", x, axis, keywords, dtype=dtype)[0]


def var(
    x: Tensor,
    axis: int = -1,
    *,
    correction: float = 0,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Reducing],
) -> Tensor:
    """The variance of each whole row, divided by its length less `correction`."""
    return run("var", x, axis, keywords, correction=correction, dtype=dtype)[0]


def std(
    x: Tensor,
    axis: int = -1,
    *,
    correction: float = 0,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Reducing],
) -> Tensor:
    """The root of `var`."""
    return run("std", x, axis, keywords, correction=correction, dtype=dtype)[0]


def var_mean(
    x: Tensor,
    axis: int = -1,
    *,
    correction: float = 0,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Reducing],
) -> VarAndMean[Tensor]:
    """`var` and `mean`, from one exchange."""
    return VarAndMean(*run("var_mean", x, axis, keywords, correction=correction, dtype=dtype))


def vector_norm(
    x: Tensor,
    axis: int = -1,
    *,
    ord: float = 2,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Reducing],
) -> Tensor:
    """The norm of each whole row, of any order."""
    return run("vector_norm", x, axis, keywords, ord=ord, dtype=dtype)[0]


def logsumexp(
    x: Tensor, axis: int = -1, *, dtype: torch.dtype | None = None, **keywords: Unpack[_Reducing]
) -> Tensor:
    """The logarithm of the sum of the exponentials of each whole row."""
    return run("logsumexp", x, axis, keywords, dtype=dtype)[0]


def softmax(
    x: Tensor,
    axis: int = -1,
    *,
    safe: bool = False,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Common],
) -> Tensor:
    """This rank's shard of the softmax of the whole rows."""
    return run("softmax", x, axis, keywords, safe=safe, dtype=dtype)[0]


def log_softmax(
    x: Tensor,
    axis: int = -1,
    *,
    safe: bool = False,
    dtype: torch.dtype | None = None,
    **keywords: Unpack[_Common],
) -> Tensor:
    """This rank's shard of the log_softmax of the whole rows."""
    return run("log_softmax", x, axis, keywords, safe=safe, dtype=dtype)[0]


def logprobs(
    logits: Tensor, tokens: Tensor, axis: int = -1, **keywords: Unpack[_Reducing]
) -> Logprobs[Tensor]:
    """The log-probability of each row's token, the logsumexp and the entropy.

    `tokens` count along the whole axis, and are the same on every rank.
    """
    return Logprobs(*run("logprobs", logits, axis, keywords, tokens=tokens))


def topk(
    x: Tensor, k: int, axis: int = -1, *, largest: bool = True, **keywords: Unpack[_Common]
) -> ValuesAndIndices[Tensor]:
    """The `k` best elements of each whole row, in order. `k` may exceed a shard."""
    return ValuesAndIndices(*run("topk", x, axis, keywords, k=k, largest=largest))
