"""What is measured (a case or a program) and who does the work (a profile)."""

import math
from dataclasses import dataclass, field
from typing import Any

from .errors import LabError, require_known
from .operations import OPERATIONS

ELEMENT_BYTES = {
    "float16": 2,
    "bfloat16": 2,
    "float32": 4,
    "float64": 8,
    "int8": 1,
    "int16": 2,
    "int32": 4,
    "int64": 8,
    "uint8": 1,
    "bool": 1,
}


ORDERS = ("random", "ascending", "descending", "equal")


@dataclass(frozen=True)
class Case:
    """One operation on one dense input that starts `offset` elements past an aligned address."""

    op: str
    dtype: str
    shape: tuple[int, ...]
    axes: tuple[int, ...]
    k: int = 0
    offset: int = 0
    order: str = "random"
    set: str = ""
    target_us: float | None = None
    target_floors: float | None = None
    reference_us: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_known("operation", self.op, OPERATIONS, "op")
        require_known("dtype", self.dtype, ELEMENT_BYTES, "dtype")
        require_known("order", self.order, ORDERS, "order")
        operation, rank = OPERATIONS[self.op], len(self.shape)
        if not self.shape or min(self.shape) < 1 or self.elements >= 2**63:
            raise LabError("a shape needs extents of 1 or more and under 2^63 elements", "shape")
        for axis in self.axes:
            if not -rank <= axis < rank:
                raise LabError(f"axis {axis} is out of range; use {-rank} to {rank - 1}", "axis")
        axes = tuple(sorted(axis % rank for axis in self.axes))
        if not axes or len(set(axes)) != len(axes):
            raise LabError("name at least one axis, and none twice", "axis")
        object.__setattr__(self, "axes", axes)
        if operation.axes == "last" and axes != (rank - 1,):
            raise LabError(f"{self.op} takes the last axis; set axis to -1", "axis")
        if len(axes) > 1 and operation.axes == "one":
            raise LabError(f"{self.op} takes one axis; set axis to one of them", "axis")
        if 1 < len(axes) < rank and operation.axes == "one or all":
            raise LabError(f"{self.op} takes one axis or all of them", "axis")
        if self.op == "topk" and not 1 <= self.k <= self.length:
            raise LabError(f"topk needs a k from 1 to {self.length}", "k")
        if self.op != "topk" and self.k:
            raise LabError(f"{self.op} takes no k", "k")
        if self.offset < 0:
            raise LabError("an offset cannot be negative", "offset")

    @property
    def axis(self) -> Any:
        """The axes as libraries take them: one number, None for all of several, or a tuple."""
        if len(self.axes) == 1:
            return self.axes[0]
        return None if len(self.axes) == len(self.shape) else self.axes

    @property
    def elements(self) -> int:
        return math.prod(self.shape)

    @property
    def length(self) -> int:
        """The elements behind each output."""
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def rows(self) -> int:
        return self.elements // self.length

    @property
    def kept_shape(self) -> tuple[int, ...]:
        return tuple(extent for axis, extent in enumerate(self.shape) if axis not in self.axes)

    @property
    def rows_are_contiguous(self) -> bool:
        return self.axes[0] == len(self.shape) - len(self.axes)

    @property
    def input_bytes(self) -> int:
        return self.elements * ELEMENT_BYTES[self.dtype]

    @property
    def moved_bytes(self) -> int:
        """What the floor moves, and what effective bandwidth counts."""
        return self.input_bytes * (2 if OPERATIONS[self.op].writes_input_size else 1)

    @property
    def name(self) -> str:
        """Tells apart any two cases that do different work."""
        if len(self.axes) == len(self.shape):
            axes = "all"
        else:
            axes = "-1" if self.axis == len(self.shape) - 1 else ",".join(map(str, self.axes))
        shape = "x".join(map(str, self.shape))
        offset = f" offset={self.offset}" if self.offset else ""
        order = "" if self.order == "random" else f" {self.order}"
        return f"{self.op}{self.k or ''} {self.dtype} {shape} axis={axes}{offset}{order}"


@dataclass(frozen=True)
class Program:
    """A net to reduce: one of the lab's own at a `size`, or with none a file as it stands."""

    source: str
    set: str
    size: int = 0
    target_twins: float | None = None
    target_us: float | None = None
    interpreter_twins: float | None = None

    @property
    def name(self) -> str:
        return f"{self.source} {self.size}" if self.size else self.source


@dataclass(frozen=True)
class Profile:
    """A peer with its options. With a `device`, runs on the other one leave it out."""

    name: str
    peer: str
    options: dict[str, Any] = field(default_factory=dict)
    device: str = ""


@dataclass(frozen=True)
class Claim:
    """`profile` is `at_least` times as fast as the best of `against`, or else of the peers."""

    statement: str
    profile: str
    against: list[str] = field(default_factory=list)
    at_least: float = 1.0
    sets: list[str] = field(default_factory=list)
    device: str = ""
