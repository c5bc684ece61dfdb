"""`enable`, and the scopes that keep the override in force."""

import os
import threading
from collections import Counter
from typing import NamedTuple, Self

from warpfold import _native

from ._kernels import short_name
from ._override import Override


class Counts(NamedTuple):
    """Calls by operator, such as "sum": those that warpfold ran, and those left to PyTorch."""

    taken: Counter[str]
    passed: Counter[str]


def _counts_so_far() -> Counts:
    counts = Counts(Counter(), Counter())
    for name, taken, passed in _native.aten_counts():
        counts.taken[short_name(name)] += taken
        counts.passed[short_name(name)] += passed
    return counts


class Scope:
    """What `enable` returns. It is open until `close`, `disable` or the end of its `with` block."""

    def __init__(self, invariant: bool, always: bool) -> None:
        self._invariant = invariant
        self._always = always or invariant
        self._start = _counts_so_far()
        self._end: Counts | None = None

    @property
    def counts(self) -> Counts:
        """The calls of all threads while this scope was open."""
        end = self._end or _counts_so_far()
        return Counts(end.taken - self._start.taken, end.passed - self._start.passed)

    def close(self) -> None:
        """Undoes this one `enable`. Closing again does nothing."""
        with _lock:
            if self in _open:
                _open.remove(self)
                self._end = _counts_so_far()
                _update()

    def __enter__(self) -> Self:
        if self._end is not None:
            raise RuntimeError("this scope has been closed; call warpfold.torch.enable() again")
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_lock = threading.RLock()
_open: list[Scope] = []
_override: Override | None = None

# A child must not inherit the lock from a thread that it lacks, or half of an override.
os.register_at_fork(
    before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
)


def _update() -> None:
    global _override
    always = any(scope._always for scope in _open)
    _native.set_aten_options(always, any(scope._invariant for scope in _open))
    if _override is not None and not _open:
        _override.remove()
        _override = None


def enable(*, invariant: bool = False, always: bool = False) -> Scope:
    """Runs PyTorch's own reductions on warpfold's kernels, in every thread, from now on.

    A call that warpfold does not cover, or on which PyTorch is faster, stays PyTorch's. With
    `always`, warpfold takes every call that it covers. With `invariant` it does so too, and a row
    gives the same bits alone as in any batch.

    Scopes may nest and overlap. The kernels stay while any scope is open, and so does an option
    while any open scope asks for it.
    """
    global _override
    with _lock:
        scope = Scope(invariant, always)
        _override = _override or Override()
        _open.append(scope)
        _update()
    return scope


def disable() -> None:
    """Closes every scope, which gives PyTorch its own kernels back."""
    with _lock:
        while _open:
            _open[-1].close()


def is_enabled() -> bool:
    """Whether any scope is open."""
    return bool(_open)
