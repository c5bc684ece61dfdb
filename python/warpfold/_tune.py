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
    k: int
    invariant: bool
    save: bool
    trials: int
    rotation_bytes: int


@overload
def tune(
    operation: str,
    x: object = None,
    axis: _Axis = None,
    *,
    shape: _Shape | None = None,
    **keywords: Unpack[_Keywords],
) -> TuneResult: ...
@overload
def tune(
    operation: str, *, axis: _Axis = None, shapes: Iterable[_Shape], **keywords: Unpack[_Keywords]
) -> list[TuneResult]: ...
def tune(
    operation: str,
    x: object = None,
    axis: _Axis = None,
    *,
    shape: _Shape | None = None,
    shapes: Iterable[_Shape] | None = None,
    dtype: object = None,
    device: object = None,
    k: int = 0,
    invariant: bool = False,
    save: bool = True,
    trials: int = 100,
    rotation_bytes: int = 0,
) -> TuneResult | list[TuneResult]:
    """Find the fastest plan for a call on this GPU, and keep it for later calls.

    Parameters
    ----------
    operation, axis, k, invariant
        As in the call to tune.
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
    request: dict[str, object] = {
        "operation": operation,
        "x": x,
        "axis": axis,
        "dtype": dtype,
        "device": _card_number(device),
        "k": k,
        "invariant": invariant,
        "save": save,
        "trials": trials,
        "rotation_bytes": rotation_bytes,
    }
    if shapes is None:
        return _search(request | {"shape": shape})
    listed = list(shapes)
    for each in listed:
        # Otherwise shapes=(4, 1024) would tune two vectors without a word.
        if not isinstance(each, Sequence):
            raise _errors.TypeError("tune: shapes= takes a list of tuples; use shape= for one")
        # A mistake in the last shape is refused before any time goes into the first.
        _native.explain("sum", shape=each, axis=axis, dtype=dtype, device="cpu")
    return [_search(request | {"shape": each}) for each in listed]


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


def _search(request: dict[str, object]) -> TuneResult:
    def progress(finished: int) -> None:
        subject = request["operation"] if request["shape"] is None else request["shape"]
        _show(f"tuning {subject}: {finished} of at most {request['trials']} trials")

    try:
        found = _native.tune_layout(request | {"progress": progress})
    finally:
        _show("")
    device, problem, best, tried, record, text = found
    trials = tuple(map(_trial, tried))
    return TuneResult(device, problem, trials[0], _trial(best), trials, record or None, text)
