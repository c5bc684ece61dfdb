"""The ways in which the lab stops or steps over something."""

import difflib
from collections.abc import Iterable


class LabError(Exception):
    """Bad input, in words for the user. `key` is the experiment's key at fault, if one is."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


class UnavailableError(Exception):
    """A profile does not apply to this case or this machine, and is reported as skipped."""


class WrongResultError(Exception):
    """A result differs from the float64 reference, so its profile is not timed."""


class DeviceLostError(Exception):
    """The process can no longer trust its GPU context, and another must take over."""


def require_known(what: str, word: object, known: Iterable[str], key: str = "") -> None:
    """Raises a LabError with the nearest valid word unless `word` is one of `known`."""
    words = list(known)
    if word in words:
        return
    nearest = difflib.get_close_matches(str(word), words, n=1, cutoff=0.5)
    remedy = f"did you mean {nearest[0]!r}?" if nearest else f"use one of {', '.join(words)}"
    raise LabError(f"unknown {what} {word!r}; {remedy}", key)


def describe(error: BaseException) -> str:
    """One line of an exception from anywhere, short enough for a table."""
    text = " ".join(str(error).split())[:400]
    ours = isinstance(error, LabError | UnavailableError | WrongResultError | DeviceLostError)
    return text if ours else f"{type(error).__name__}: {text}"
