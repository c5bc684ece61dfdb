"""The record of a run: one versioned JSON file with every sample."""

import dataclasses
import json
import math
import types
import typing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .case import Case, Claim, Profile, Program
from .errors import LabError
from .files import write_text

FORMAT = "warpfold-lab"
VERSION = 2  # Version 1 has no programs, and is otherwise the same.


@dataclass(frozen=True)
class Method:
    """`rotation_bytes` is the least that the copies of an input add up to; 0 keeps caches warm."""

    rotation_bytes: int = 256 << 20
    quick: bool = False


@dataclass(frozen=True)
class Kernel:
    """A launch as the driver describes it. The occupancy is theoretical, from 0 to 1."""

    name: str
    blocks: int
    block_threads: int
    registers: int
    shared_bytes: int
    occupancy: float


@dataclass(frozen=True)
class ProfiledKernel:
    """A launch as Nsight Compute measured it. Shares are from 0 to 1."""

    name: str
    time_us: float
    occupancy: float
    dram_share: float
    dram_read_bytes: float
    dram_written_bytes: float


@dataclass
class Result:
    """One profile on one case. Only the status "ok" has samples; the others have a `note`.

    For a program, `device_us` is the reduction and `total_us` the whole command.
    """

    status: str  # "ok", "skipped", "wrong" or "failed"
    note: str = ""
    variant: str = ""
    error: float = 0.0
    copies: int = 0
    calls: int = 0
    device_us: list[float] = field(default_factory=list)
    total_us: list[float] = field(default_factory=list)
    plan: dict[str, Any] = field(default_factory=dict)
    kernels: list[Kernel] = field(default_factory=list)
    profiled: list[ProfiledKernel] = field(default_factory=list)
    peak_bytes: int = 0
    interactions: int = 0

    def __post_init__(self) -> None:
        sampled = self.device_us and self.total_us and min(self.device_us + self.total_us) > 0
        if self.status == "ok" and not sampled:
            raise ValueError("a finished result needs positive samples")


@dataclass
class Row:
    """A case with its results, by profile name."""

    case: Case
    results: dict[str, Result] = field(default_factory=dict)


@dataclass
class ProgramRow:
    """A program with its results, by profile name."""

    case: Program
    results: dict[str, Result] = field(default_factory=dict)


AnyRow = Row | ProgramRow


@dataclass
class Record:
    """An experiment and what has been measured of it. `overheads` holds microseconds by name."""

    name: str
    question: str
    profiles: list[Profile] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    reference_card: str = ""
    device: str = ""
    method: Method = Method()
    command: str = ""
    started: str = ""
    commit: str = ""
    machine: dict[str, Any] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    overheads: dict[str, list[float]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    complete: bool = False
    programs: list[ProgramRow] = field(default_factory=list)

    @property
    def every_row(self) -> list[AnyRow]:
        return [*self.rows, *self.programs]

    @property
    def card(self) -> str:
        return str(self.machine.get("card", "an unknown card"))


def save(record: Record, path: Path) -> None:
    """Replaces the file in one step, so that an interruption leaves the last whole one."""
    content = {"format": FORMAT, "version": VERSION, **vars(record)}
    write_text(path, json.dumps(content, default=vars, separators=(",", ":")) + "\n")


def load(path: Path) -> Record:
    """Raises LabError for anything but a whole record of a known version."""
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
            raise LabError("it is not a record of warpfold-lab")
        if (version := content.pop("version", None)) not in range(1, VERSION + 1):
            raise LabError(f"it has version {version}, and this warpfold reads up to {VERSION}")
        record: Record = _typed(Record, content)
    except (LabError, ValueError, TypeError, KeyError, RecursionError) as error:
        raise LabError(f"cannot read the record {path}: {error}") from error
    return record


def _typed(kind: Any, value: Any) -> Any:
    """Rebuilds a value of the annotated type from JSON, checking it on the way."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any:
        return value
    if origin is types.UnionType:
        return None if value is None else _typed(parts[0], value)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(value, dict):
        fields = {each.name: each.type for each in dataclasses.fields(kind)}
        return kind(**{key: _typed(fields[key], item) for key, item in value.items()})
    if origin in (list, tuple) and isinstance(value, list):
        return origin(_typed(parts[0], item) for item in value)
    if origin is dict and isinstance(value, dict):
        return {key: _typed(parts[1], item) for key, item in value.items()}
    if kind is float and type(value) in (int, float) and math.isfinite(value):
        return float(value)
    if kind is not float and type(value) is kind:
        return value
    raise TypeError(f"{str(value)[:40]!r} is not a {kind.__name__}")
