"""Measuring on the CPU, where one sample is one call."""

import os
import platform
import re
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from .case import Case
from .device import Budget, Call, Device, Inputs, Samples
from .errors import UnavailableError
from .operations import OPERATIONS, Array
from .record import Kernel


def _numpy_dtype(name: str) -> Any:
    if name != "bfloat16":
        return np.dtype(name)
    try:
        import ml_dtypes
    except ImportError as error:
        raise UnavailableError("bfloat16 on the CPU needs the ml_dtypes package") from error
    return np.dtype(ml_dtypes.bfloat16)


def _system_field(path: str, name: str) -> str:
    text = Path(path).read_text() if Path(path).exists() else ""
    found = re.search(rf"^{name}\s*:\s*(.+)$", text, re.MULTILINE)
    return found[1] if found else ""


def core_count() -> int:
    """The cores that this process may use."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


class Cpu(Device):
    kind = "cpu"

    def describe(self) -> dict[str, Any]:
        model = _system_field("/proc/cpuinfo", "model name") or platform.machine()
        return {"card": f"{model}, {core_count()} cores"}

    def free_bytes(self) -> int:
        if available := _system_field("/proc/meminfo", "MemAvailable"):
            return int(available.split()[0]) * 1024
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")

    def empty(self, count: int, dtype: str) -> Array:
        element = _numpy_dtype(dtype)
        raw = np.empty(count * element.itemsize + 64, np.uint8)
        return raw[-raw.ctypes.data % 64 :][: count * element.itemsize].view(element)

    def normal(self, count: int, seed: int) -> Array:
        return np.random.default_rng(seed).standard_normal(count, np.float32)

    def tokens(self, case: Case) -> Array:
        return np.random.default_rng(0).integers(case.length, size=case.kept_shape)

    def reference(self, case: Case, wide: Array, extra: tuple[Array, ...]) -> Any:
        return OPERATIONS[case.op].numpy(wide, case, *extra)

    def native(self, array: Array) -> Array:
        if str(array.dtype) == "torch.bfloat16":
            return array.view(sys.modules["torch"].int16).numpy().view(_numpy_dtype("bfloat16"))
        return np.asarray(array)

    def widen(self, array: Array) -> Array:
        return array.astype(np.float64, copy=False)

    def take(self, array: Array, indices: Array, axis: int) -> Array:
        return np.take_along_axis(array, indices, axis)

    def sort(self, array: Array, axis: int) -> Array:
        return np.sort(array, axis)

    def has_repeats(self, array: Array, axis: int) -> bool:
        return not np.diff(np.sort(array, axis), axis=axis).all()

    def poison(self, array: Array) -> None:
        if array.flags.writeable:
            array.fill(77)

    def time(self, call: Call, inputs: Inputs, budget: Budget) -> Samples:
        copies = [call.adopt(copy) for copy in inputs.copies]

        def sample() -> float:
            copy = copies[next(inputs.turns)]
            start = time.perf_counter_ns()
            call.run(copy)
            return (time.perf_counter_ns() - start) / 1e3

        # The first calls wake sleeping threads and outlast the spinning of another library's.
        warm_up = [sample()]
        while sum(warm_up) < budget.seconds * 1e5 and len(warm_up) < budget.most:
            warm_up.append(sample())
        # A call that outlasts the whole budget needed no warming up, and is too slow to waste.
        samples = [us for us in warm_up if us > budget.seconds * 1e6]
        samples += [sample() for _ in range(budget.samples(warm_up[-1] / 1e6) - len(samples))]
        return Samples(samples, samples, 1)

    def kernels(self, call: Call, inputs: Inputs) -> list[Kernel]:
        return []

    def synchronize(self) -> None:
        """A call on the CPU has finished when it returns."""
