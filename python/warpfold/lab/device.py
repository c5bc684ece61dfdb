"""What measuring needs from a device, and the inputs that it makes there."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

from .case import ELEMENT_BYTES, Case
from .errors import LabError
from .operations import OPERATIONS, Array
from .record import Kernel, Method

MOST_COPIES = 2048
_COPY_ALIGNMENT_BYTES = 512


@dataclass
class Inputs:
    """`probe` is for the check and `copies` for timing.

    They hold different values, so that no timed call leaves the probe's answer behind in memory.
    """

    probe: Array
    copies: list[Array]
    extra: tuple[Array, ...]
    expected: tuple[Array, ...] = ()
    # Shared by all profiles, so that each starts on the copy read longest ago.
    turns: Iterator[int] = field(init=False)

    def __post_init__(self) -> None:
        self.turns = itertools.cycle(range(len(self.copies)))


@dataclass(frozen=True)
class Call:
    """One way to do a case. `adopt` turns an input into what `run` takes, outside the timing."""

    run: Callable[[Any], Any]
    adopt: Callable[[Array], Any] = lambda x: x
    variant: str = ""
    plan: dict[str, Any] = field(default_factory=dict)
    # For a peer that knows its launches; otherwise the device is asked.
    kernels: list[Kernel] = field(default_factory=list)
    # What must be in force while `run` runs, and for no other profile.
    scope: Callable[[], AbstractContextManager[object]] = nullcontext


@dataclass(frozen=True)
class Budget:
    """Sampling stops at `most` samples, or after `seconds` once it has `fewest`."""

    fewest: int
    most: int
    seconds: float

    def samples(self, seconds_each: float) -> int:
        return max(self.fewest, min(self.most, int(self.seconds / max(seconds_each, 1e-9))))


@dataclass(frozen=True)
class Samples:
    """Microseconds for each call. `calls` is how many calls make one device sample."""

    device_us: list[float]
    total_us: list[float]
    calls: int


class Device(ABC):
    """The CPU with NumPy arrays, or a GPU with PyTorch tensors."""

    kind: str

    def make_inputs(self, case: Case, method: Method, *, reference: bool = True) -> Inputs:
        """Seeded, normally distributed inputs, with enough copies to overflow the caches."""
        count = min(MOST_COPIES, max(1, math.ceil(method.rotation_bytes / case.input_bytes)))
        if method.rotation_bytes and self.kind == "cuda":
            count = max(count, 2)
        element_bytes = ELEMENT_BYTES[case.dtype]
        step = _COPY_ALIGNMENT_BYTES // element_bytes
        pitch = -(-(case.offset + case.elements) // step) * step
        operation = OPERATIONS[case.op]
        # The reference holds the input, and up to three temporaries like it, in float64.
        wide_copies = 4 if operation.writes_input_size or operation.takes_tokens else 2
        needed = (count + 1) * pitch * element_bytes + wide_copies * 8 * case.elements
        if needed > (free := self.free_bytes()):
            raise LabError(
                f"needs about {needed / 2**30:.1f} GiB with its reference, and {free / 2**30:.1f} "
                "GiB are free; use a smaller shape"
            )

        def placed(seed: int, copies: int) -> list[Array]:
            values = operation.prepare(self._ordered(self.normal(case.elements, seed), case), case)
            if case.dtype == "bool" and "bool" not in str(values.dtype):
                values = values > 0
            elif "int" in case.dtype:
                values = abs(values * 16) if case.dtype == "uint8" else values * 16
            pool = self.empty(copies * pitch, case.dtype).reshape(copies, pitch)
            pool = pool[:, case.offset : case.offset + case.elements]
            pool[0] = values
            pool[1:] = pool[:1]
            return [row.reshape(case.shape) for row in pool]

        extra = (self.tokens(case),) if operation.takes_tokens else ()
        inputs = Inputs(placed(1, 1)[0], placed(2, count), extra)
        if reference:
            expected = self.reference(case, self.widen(inputs.probe), extra)
            inputs.expected = tuple(expected) if isinstance(expected, tuple) else (expected,)
        return inputs

    def _ordered(self, values: Array, case: Case) -> Array:
        if case.order == "random":
            return values
        if case.order == "equal":
            return values * 0 + values[0]
        ascending = self.sort(values.reshape(case.shape), case.axes[-1]).reshape(-1)
        return ascending if case.order == "ascending" else -ascending

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The facts about the hardware that a record keeps; `card` names it."""

    @abstractmethod
    def free_bytes(self) -> int:
        """The memory that a case may take."""

    @abstractmethod
    def empty(self, count: int, dtype: str) -> Array:
        """A flat array at an address that is a multiple of 64."""

    @abstractmethod
    def normal(self, count: int, seed: int) -> Array:
        """A flat float32 array of normally distributed values."""

    @abstractmethod
    def tokens(self, case: Case) -> Array:
        """A random index into each row."""

    @abstractmethod
    def reference(self, case: Case, wide: Array, extra: tuple[Array, ...]) -> Any:
        """The operation in this device's array library."""

    @abstractmethod
    def native(self, array: Array) -> Array:
        """Any peer's result as one of this device's arrays."""

    @abstractmethod
    def widen(self, array: Array) -> Array:
        """The array in float64."""

    @abstractmethod
    def take(self, array: Array, indices: Array, axis: int) -> Array:
        """The elements that `indices` picks along `axis`."""

    @abstractmethod
    def sort(self, array: Array, axis: int) -> Array:
        """A copy in ascending order along `axis`."""

    @abstractmethod
    def has_repeats(self, array: Array, axis: int) -> bool:
        """Whether any line along `axis` holds a value twice."""

    @abstractmethod
    def poison(self, array: Array) -> None:
        """Overwrites a result that is no longer needed."""

    @abstractmethod
    def time(self, call: Call, inputs: Inputs, budget: Budget) -> Samples:
        """Times `call` over the rotating copies."""

    @abstractmethod
    def kernels(self, call: Call, inputs: Inputs) -> list[Kernel]:
        """The launches of one call, where the device has such a thing."""

    @abstractmethod
    def synchronize(self) -> None:
        """Waits for queued work, and raises if any of it failed."""
