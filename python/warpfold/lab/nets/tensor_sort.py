"""The tensor sort of the keys that the bitonic net sorts: the limit for any net."""

import importlib
from typing import Any

import numpy as np

import warpfold

from ..device import Budget, Call, Inputs
from ..errors import LabError, describe
from ..record import Result
from ..worker import open_device

_MASK = 2**24 - 1


def _keys(depth: int) -> Any:
    """As `keys` in bitonic_sort.bend."""
    mixed = (np.arange(1 << depth, dtype=np.int64) * 40503 + 12345) & _MASK
    return (mixed ^ (mixed >> 11)).astype(np.int32)


def _fingerprint(keys: Any) -> int:
    """As `fingerprint` in bitonic_sort.bend."""
    level = keys.astype(np.int64)
    while len(level) > 1:
        level = (31 * level[0::2] + level[1::2]) & _MASK
    return int(level[0])


def measure(kind: str, depth: int, expected: str) -> Result:
    """`expected` is what the twin printed, so a match also shows that the keys are the same."""
    try:
        device = open_device(kind)
    except LabError as error:
        return Result("skipped", describe(error))
    keys = _keys(depth)
    try:
        if kind == "cuda":
            keys = importlib.import_module("torch").as_tensor(keys, device="cuda")
        ordered = np.array(device.native(warpfold.sort(keys)).tolist())
        if f"Result: {_fingerprint(ordered)}\n" != expected:
            return Result("wrong", "its keys are not those of the twin, in the twin's order")
        samples = device.time(Call(warpfold.sort), Inputs(keys, [keys], ()), Budget(5, 25, 0.2))
    except Exception as error:
        return Result("failed", describe(error))
    return Result("ok", device_us=samples.device_us, total_us=samples.total_us)
