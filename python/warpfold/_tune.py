"""`tune`, and what it returns."""

import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, SupportsIndex, TypeAlias, TypedDict, Unpack, overload

from warpfold import _errors, _native
from warpfold._reports import Tuning

_Shape: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
_Axis: TypeAlias = SupportsIndex | tuple[SupportsIndex, ...] | None

# Not None, which means every axis even for an operation whose default is the last.
_OWN_DEFAULT: Any = object()


@dataclass(frozen=True)
class Trial:
    """One candidate. `microseconds` is a call's device time, or None if `skipped` says why not.

    `wrong` marks a result that differed from the CPU's, which is a fault in warpfold.
    """

    tuning: Tuning
    microseconds: float | None
    skipped: str
    wrong: bool


@dataclass(frozen=True)
class TuneResult:
    """The search for one layout. `record` is the file that now holds `best`, if one does."""

    device: str
    problem: str
    planner: Trial
    best: Trial
    trials: tuple[Trial, ...] = field(repr=False)
    record: str | None
    text: str = field(repr=False)

    @property
    def improved(self) -> bool:
        """Whether a candidate beat the planner's own choice beyond the noise."""
        return self.best.tuning != self.planner.tuning

    def __str__(self) -> str:
        return self.text.rstrip()


class _Keywords(TypedDict, total=False):
    dtype: object
    device: object
    correction: float
    ddof: float
    ord: float
    k: int
    largest: bool
    sorted: bool
    descending: bool
    stable: bool
    safe: bool
    lengths: object
    tokens: object
    invariant: bool
    save: bool
    trials: int
    rotation_bytes: int


@overload
def tune(
    operation: str,
    x: object = None,
    axis: _Axis = ...,
    *,
    shape: _Shape | None = None,
    **keywords: Unpack[_Keywords],
) -> TuneResult: ...
@overload
def tune(
    operation: str, *, axis: _Axis = ..., shapes: Iterable[_Shape], **keywords: Unpack[_Keywords]
) -> list[TuneResult]: ...
def tune(
    operation: str,
    x: object = None,
    axis: _Axis = _OWN_DEFAULT,
    *,
    shape: _Shape | None = None,
    shapes: Iterable[_Shape] | None = None,
    dtype: object = None,
    device: object = None,
    save: bool = True,
    trials: int = 100,
    rotation_bytes: int = 0,
    **parameters: Any,
) -> TuneResult | list[TuneResult]:
    """Find the fastest plan for a call on this GPU, and keep it for later calls.

    Parameters
    ----------
    operation, axis, **parameters
        As in the call to tune, and with its defaults: k, ord, lengths, invariant and so on.
        tokens may be left out.
    x, shape, shapes
        One of: an array, of which only the layout counts; a dense shape; or several shapes, which
        give a list of results.
    dtype
        With an array, the result's type. With shapes, the input's (float32 by default).
    device
        "cuda" or "cuda:N". By default the array's GPU, or else the first.
    save
        False leaves the tuning record, and later calls, as they are.
    trials
        The most candidates to try for each shape.
    rotation_bytes
        Memory for the copies of the input that keep the cache cold; by default 256 MiB or more.
    """
    if sum(given is not None for given in (x, shape, shapes)) != 1:
        raise _errors.TypeError("tune: give one of an array, shape= and shapes=")
    call: dict[str, Any] = {"operation": operation, "x": x, "dtype": dtype, **parameters}
    if axis is not _OWN_DEFAULT:
        call["axis"] = axis
    request: dict[str, object] = {
        "device": _card_number(device),
        "save": save,
        "trials": trials,
        "rotation_bytes": rotation_bytes,
    }
    if shapes is None:
        return _search(call | {"shape": shape}, request)
    listed = list(shapes)
    for each in listed:
        # Otherwise shapes=(4, 1024) would tune two vectors without a word.
        if not isinstance(each, Sequence):
            raise _errors.TypeError("tune: shapes= takes a list of tuples; use shape= for one")
        # A mistake in the last shape is refused before any time goes into the first.
        _native.explain(shape=each, device="cpu", **call)
    return [_search(call | {"shape": each}, request) for each in listed]


def _card_number(device: object) -> int | None:
    if device is None:
        return None
    match = re.fullmatch(r"cuda(?::([0-9]+))?", str(device))
    if match is None:
        raise _errors.ValueError(f"tune: cannot tune for {device!r}; use cuda or cuda:N")
    return int(match[1] or 0)


def _show(text: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


def _trial(fields: tuple[Any, ...]) -> Trial:
    tuning, microseconds, skipped, wrong = fields
    return Trial(Tuning(*tuning), None if skipped else microseconds, skipped, wrong)


def _search(call: dict[str, object], request: dict[str, object]) -> TuneResult:
    def progress(finished: int) -> None:
        subject = call["operation"] if call["shape"] is None else call["shape"]
        _show(f"tuning {subject}: {finished} of at most {request['trials']} trials")

    try:
        found = _native.tune_layout(request | {"call": call, "progress": progress})
    finally:
        _show("")
    device, problem, best, tried, record, text = found
    trials = tuple(map(_trial, tried))
    return TuneResult(device, problem, trials[0], _trial(best), trials, record or None, text)
