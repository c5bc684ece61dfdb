"""Reads experiment files, and the same words from the command line."""

import fnmatch
import itertools
import math
import re
import tomllib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from .case import Case, Claim, Profile
from .errors import LabError, require_known
from .peers import PEERS
from .record import Record, Row

SHIPPED = Path(__file__).parent / "experiments"
VERSION = 1
MOST_SHAPES = 10_000
STRATEGIES = ("short-rows", "rows", "cluster", "grid", "columns", "iterative", "two-pass")

_NUMBER = (int, float)
_TOP_KEYS = {
    "version": int,
    "question": str,
    "reference_card": str,
    "cases": list,
    "profiles": list,
    "claims": list,
}
_CASE_KEYS = {
    "op": str,
    "dtype": str,
    "shape": (str, int, list),
    "axis": (int, list, str),
    "k": int,
    "offset": int,
    "order": str,
    "set": str,
    "target_us": _NUMBER,
    "target_floors": _NUMBER,
    "reference_us": dict,
}
_PROFILE_KEYS = {"name": str, "peer": str, "device": str}
_CLAIM_KEYS = {
    "statement": str,
    "profile": str,
    "against": list,
    "at_least": _NUMBER,
    "sets": list,
    "device": str,
}
_KIND_WORDS = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
_KIND_WORDS |= {list: "a list", dict: "a table"}

T = TypeVar("T")


def shipped_names() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def _check_keys(table: Any, kinds: dict[str, Any], required: Sequence[str] = ()) -> None:
    if not isinstance(table, dict):
        raise LabError(f"expected a table, not {table!r}")
    for key, value in table.items():
        require_known("key", key, kinds, key)
        allowed = kinds[key] if isinstance(kinds[key], tuple) else (kinds[key],)
        if type(value) not in allowed:
            words = " or ".join(_KIND_WORDS[kind] for kind in allowed)
            raise LabError(f"{key} must be {words}, not {value!r}", key)
        if allowed == _NUMBER and not 0 < value < math.inf:
            raise LabError(f"{key} must be above zero", key)
    for key in required:
        if key not in table:
            raise LabError(f"the key {key!r} is missing")
    if "device" in table:
        require_known("device", table["device"], ("cpu", "cuda"), "device")


def parse_shapes(shape: str | int | list[Any]) -> list[tuple[int, ...]]:
    """shape = extents {"x" extents}; extents = extent | "{" extent {"," extent} "}"."""
    text = "x".join(map(str, shape)) if isinstance(shape, list) else str(shape)
    extent = r"(?:2\^\d{1,2}|\d{1,19})"
    choices = []
    for part in text.replace(" ", "").split("x"):
        if not re.fullmatch(rf"{extent}|\{{{extent}(?:,{extent})*\}}", part):
            nearest = "x".join(re.findall(extent, text))
            guess = f"did you mean {nearest!r}?" if nearest else "write it like 4x102400 or 2^24"
            raise LabError(f"{text!r} is not a shape; {guess}", "shape")
        words = re.findall(extent, part)
        choices.append([2 ** int(word[2:]) if "^" in word else int(word) for word in words])
    if math.prod(map(len, choices)) > MOST_SHAPES:
        raise LabError(f"{text!r} makes more than {MOST_SHAPES} shapes", "shape")
    return list(itertools.product(*choices))


def parse_cases(table: Any) -> list[Case]:
    """One case for each shape that the table names."""
    _check_keys(table, _CASE_KEYS, ("op", "shape"))
    fields = {"dtype": "float32", **table}
    axis = fields.pop("axis", "all")
    text = ",".join(map(str, axis)) if isinstance(axis, list) else str(axis).replace(" ", "")
    if not re.fullmatch(r"all|-?\d{1,9}(,-?\d{1,9})*", text):
        raise LabError(f"{axis!r} is not an axis; use a number, a list of them or 'all'", "axis")
    references = fields.get("reference_us", {})
    _check_keys(references, dict.fromkeys(PEERS, _NUMBER))
    return [
        Case(
            shape=shape,
            axes=tuple(range(len(shape)) if text == "all" else map(int, text.split(","))),
            **fields,
        )
        for shape in parse_shapes(fields.pop("shape"))
    ]


def parse_profile(entry: Any) -> Profile:
    """A table, or a word: a peer, a strategy or "invariant", with any ":option=value" after it."""
    table = _expand_word(entry) if isinstance(entry, str) else entry
    peer = table.get("peer", "warpfold") if isinstance(table, dict) else "warpfold"
    require_known("peer", peer, PEERS, "peer")
    _check_keys(table, _PROFILE_KEYS | PEERS[peer].options)
    options = {key: value for key, value in table.items() if key not in _PROFILE_KEYS}
    require_known("strategy", options.get("strategy", "auto"), ("auto", *STRATEGIES), "strategy")
    name = ":".join([peer, *(f"{key}={value}" for key, value in options.items())])
    return Profile(table.get("name") or name, peer, options, table.get("device", ""))


def _expand_word(word: str) -> dict[str, Any]:
    head, *settings = word.split(":")
    require_known("profile", head, (*PEERS, *STRATEGIES, "invariant"), head)
    table: dict[str, Any] = {"name": word, "peer": head if head in PEERS else "warpfold"}
    if head in STRATEGIES:
        table["strategy"] = head
    if head == "invariant":
        table["invariant"] = True
    for setting in settings:
        key, _, value = setting.partition("=")
        words = {"true": True, "false": False}
        table[key] = int(value) if value.isdecimal() else words.get(value, value)
    return table


def _parse_claim(table: Any, record: Record) -> Claim:
    _check_keys(table, _CLAIM_KEYS, ("statement", "profile"))
    names = [profile.name for profile in record.profiles]
    require_known("profile", table["profile"], names, "profile")
    for name in table.get("against", []):
        require_known("profile", name, names, "against")
    for name in table.get("sets", []):
        require_known("set", name, set_names(record), "sets")
    return Claim(**table)


def set_names(record: Record) -> list[str]:
    """In the order of their first cases."""
    return list(dict.fromkeys(row.case.set for row in record.rows))


def add_cases(record: Record, cases: list[Case]) -> None:
    names = {row.case.name for row in record.rows}
    for case in cases:
        if case.name in names:
            raise LabError(f"the case {case.name!r} appears twice", "shape")
        names.add(case.name)
        record.rows.append(Row(case))


def add_profile(record: Record, profile: Profile) -> None:
    if any(profile.name == other.name for other in record.profiles):
        raise LabError(f"two profiles are named {profile.name!r}", "name")
    record.profiles.append(profile)


def load_experiment(name: str) -> Record:
    """A file, or a shipped experiment by name, as a record with no results yet."""
    path = Path(name)
    if not path.is_file() and path.suffix != ".toml":
        require_known("experiment", name, shipped_names())
        path = SHIPPED / f"{name}.toml"
    try:
        text = path.read_text(encoding="utf-8-sig")
        top = tomllib.loads(text)
    except (UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise LabError(f"{path}: not valid TOML in UTF-8: {error}") from error

    def located(section: str, index: int, step: Callable[..., T], *arguments: Any) -> T:
        try:
            return step(*arguments)
        except LabError as error:
            line = _line_of(text.split("\n"), section, index, error.key)
            raise LabError(f"{path}:{line}: {error}") from error

    located("", 0, _check_keys, top, _TOP_KEYS, ("question", "cases", "profiles"))
    if top.get("version", VERSION) != VERSION:
        raise LabError(f"{path}: this warpfold reads experiments of version {VERSION} only")
    record = Record(path.stem, top["question"], reference_card=top.get("reference_card", ""))
    for index, entry in enumerate(top["cases"]):
        located("cases", index, add_cases, record, located("cases", index, parse_cases, entry))
    for index, entry in enumerate(top["profiles"]):
        profile = located("profiles", index, parse_profile, entry)
        located("profiles", index, add_profile, record, profile)
    for index, entry in enumerate(top.get("claims", [])):
        record.claims.append(located("claims", index, _parse_claim, entry, record))
    return record


def _line_of(lines: list[str], section: str, index: int, key: str) -> int:
    """The line of `key` in an entry of a list, since tomllib keeps no positions."""

    def matching(pattern: str, start: int = 0) -> list[int]:
        numbered = enumerate(lines[start:], start)
        return [at for at, line in numbered if re.search(rf"^[^#]*{pattern}", line)]

    start = 0
    if section:
        entries = matching(rf"\[\[\s*{section}\s*\]\]")
        if not entries:
            start = [*matching(rf"\b{section}\s*="), 0][0]
            if lines[start].rstrip().endswith("["):
                entries = [at for at in matching(r"\S", start + 1) if lines[at].strip()[0] != "#"]
        start = entries[index] if index < len(entries) else start
    word = re.escape(key)
    found = matching(rf"(?<![\w-]){word}([\"':\]]|\s*=)", start) if key else []
    return [*found, start][0] + 1


def select(
    record: Record, *, sets: list[str], cases: list[str], profiles: list[str], most_bytes: float
) -> None:
    """Keeps what passes the filters and suits the record's device. An empty filter passes all."""
    for name in sets:
        require_known("set", name, set_names(record))
    names = [profile.name for profile in record.profiles]
    for pattern in profiles:
        if not fnmatch.filter(names, pattern):
            require_known("profile", pattern, names)

    def matches(name: str, patterns: list[str]) -> bool:
        return not patterns or any(name == p or fnmatch.fnmatchcase(name, p) for p in patterns)

    record.rows = [
        row
        for row in record.rows
        if matches(row.case.set, sets)
        and matches(row.case.name, [f"*{pattern}*" for pattern in cases])
        and row.case.input_bytes <= most_bytes
    ]
    here = ("", record.device)
    record.profiles = [p for p in record.profiles if p.device in here and matches(p.name, profiles)]
    record.claims = [
        claim
        for claim in record.claims
        if claim.device in here and (not claim.sets or set(claim.sets) & set(set_names(record)))
    ]
    if not record.rows or not record.profiles:
        raise LabError("no case or no profile is left to run; `warpfold-lab list NAME` shows them")
