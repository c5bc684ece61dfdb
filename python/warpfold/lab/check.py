"""Compares a result with the float64 reference."""

from typing import Any

from .case import Case
from .device import Device, Inputs
from .errors import WrongResultError
from .operations import OPERATIONS, Array

# Of an element's size plus the usual size. For 16-bit types it is two roundings of the result;
# for the others it leaves room for a plain running sum.
TOLERANCE = {"bfloat16": 2.0**-7, "float16": 2.0**-10, "float32": 1e-4}
WIDE_TOLERANCE = 1e-10

# Bounds the float64 temporaries of a comparison.
_CHUNK_ELEMENTS = 1 << 24


def check(device: Device, case: Case, inputs: Inputs, result: Any) -> float:
    """Returns the largest relative error, or raises WrongResultError."""
    operation = OPERATIONS[case.op]
    outputs = [device.native(part) for part in (result if isinstance(result, tuple) else [result])]
    if len(outputs) != len(inputs.expected):
        raise WrongResultError(f"gave {len(outputs)} outputs for {len(inputs.expected)}")
    tolerance = TOLERANCE.get(operation.result_dtype or case.dtype, WIDE_TOLERANCE)
    worst = 0.0
    for kind, found, expected in zip(operation.outputs, outputs, inputs.expected, strict=True):
        if tuple(found.shape) != tuple(expected.shape):
            raise WrongResultError(f"gave shape {tuple(found.shape)} for {tuple(expected.shape)}")
        if kind == "close":
            worst = max(worst, _require_close(device, case, found, expected, tolerance))
        elif kind == "exact":
            _require_equal(device, found, expected)
        else:
            if int(found.min()) < 0 or int(found.max()) >= case.length:
                raise WrongResultError("an index is out of range")
            if device.has_repeats(found, case.axis):
                raise WrongResultError("an index appears twice in a row")
            _require_equal(device, device.take(inputs.probe, found, case.axis), inputs.expected[0])
    # The next profile may be handed this memory, and must not find the answer in it.
    for found in outputs:
        device.poison(found)
    return worst


def _require_equal(device: Device, found: Array, expected: Array) -> None:
    if wrong := int((device.widen(found) != expected).sum()):
        raise WrongResultError(f"{wrong} of the outputs differ from the reference")


def _require_close(
    device: Device, case: Case, found: Array, expected: Array, tolerance: float
) -> float:
    found, expected = found.reshape(-1), expected.reshape(-1)
    typical = OPERATIONS[case.op].typical
    usual = typical(case) if typical else float(abs(device.widen(expected)).mean())
    # Small results in float16 are subnormal, and round by more than the tolerance.
    resolution = 2.0**-24 if case.dtype == "float16" else 0.0
    worst = 0.0
    for start in range(0, len(expected), _CHUNK_ELEMENTS):
        right = device.widen(expected[start : start + _CHUNK_ELEMENTS])
        difference = abs(device.widen(found[start : start + _CHUNK_ELEMENTS]) - right)
        error = float(((difference - resolution) / (abs(right) + (usual or 1.0))).max())
        if not error <= tolerance:  # NaN fails too.
            raise WrongResultError(f"relative error {error:.2g} is over {tolerance:.2g}")
        worst = max(worst, error)
    return worst
