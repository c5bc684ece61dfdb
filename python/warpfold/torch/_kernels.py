"""ATen's reductions on warpfold's kernels. They are built-in functions, so no Python code runs."""

from collections.abc import Callable
from typing import Any

import torch

from warpfold import _native

HALVES = frozenset({torch.float16, torch.bfloat16})
_INTEGERS = {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
DTYPES = HALVES | {torch.float32, torch.float64, torch.bool} | _INTEGERS

# By their names in `torch.ops.aten`, such as "max.dim".
NAMES = _native.ATEN_OPERATORS


def aten_operator(name: str) -> Any:
    """The overload that one of NAMES stands for."""
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def short_name(name: str) -> str:
    """One of NAMES as users know it: "softmax" for "_softmax", "max" for "max.dim"."""
    return name.partition(".")[0].lstrip("_")


def _with_out(name: str) -> object:
    # Only calls that a rule leaves to PyTorch go this way. The product of all has no `out=`.
    if name == "linalg_vector_norm":
        return torch.linalg.vector_norm
    return None if name == "prod" else getattr(torch, name.partition(".")[0], None)


def make_kernel(name: str, fallback: Callable[..., Any], *, overrides: bool) -> Callable[..., Any]:
    """A function with the operator's parameters and results, which records no gradient.

    `fallback` gets the calls that warpfold does not cover, and those on which PyTorch would warn or
    raise. A kernel that `overrides` PyTorch's also gives it those that PyTorch does as fast, and
    counts its calls.
    """
    parameters = [argument.name for argument in aten_operator(name)._schema.arguments[1:]]
    return _native.aten_kernel(name, parameters, fallback, _with_out(name), overrides)
