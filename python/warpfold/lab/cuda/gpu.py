"""Measuring on a GPU, where one device sample is one replay of a graph of many calls."""

import contextlib
import functools
import itertools
import math
import re
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch

from ..case import Case
from ..device import Budget, Call, Device, Inputs, Samples
from ..errors import DeviceLostError, LabError, UnavailableError, describe
from ..operations import OPERATIONS, Array
from ..record import Kernel
from . import build, driver

# A replay lasts about this long, so that the microseconds between replays do not show.
_REPLAY_SECONDS = 0.003
_MOST_CALLS = 512


class Gpu(Device):
    """The current CUDA device. All work goes to one stream, which is not the default one."""

    kind = "cuda"

    def __init__(self) -> None:
        if not torch.cuda.is_available():
            raise LabError("PyTorch finds no GPU; install its CUDA build or pass --device cpu")
        self._torch: Any = torch.cuda
        self.properties = self._torch.get_device_properties(torch.cuda.current_device())
        self.architecture: int = self.properties.major * 10 + self.properties.minor
        self._stream = self._torch.Stream()
        torch.cuda.set_stream(self._stream)
        self.stream: int = self._stream.cuda_stream
        # The driver's calls need the context that the first kernel makes current.
        torch.zeros(1, device="cuda")

    @functools.cached_property
    def floor_module(self) -> driver.Module:
        try:
            return driver.Module(build.floor_cubin(self.architecture).read_bytes())
        except (UnavailableError, LabError, OSError):
            cuda_major = str(torch.version.cuda).split(".")[0]
            return driver.Module(build.floor_cubin_by_nvrtc(self.architecture, cuda_major))

    def describe(self) -> dict[str, Any]:
        version = Path("/proc/driver/nvidia/version")
        found = re.search(r"\s(\d{3,}\.[\d.]+)", version.read_text() if version.exists() else "")
        return {
            "card": self.properties.name,
            "driver": found[1] if found else "unknown",
            "architecture": self.architecture,
            "multiprocessors": self.properties.multi_processor_count,
            "l2_bytes": self.properties.L2_cache_size,
        }

    def free_bytes(self) -> int:
        torch.cuda.empty_cache()
        return torch.cuda.mem_get_info()[0]

    def empty(self, count: int, dtype: str) -> Array:
        return torch.empty(count, dtype=getattr(torch, dtype), device="cuda")

    def normal(self, count: int, seed: int) -> Array:
        generator = torch.Generator("cuda").manual_seed(seed)
        return torch.randn(count, device="cuda", generator=generator)

    def tokens(self, case: Case) -> Array:
        generator = torch.Generator("cuda").manual_seed(0)
        return torch.randint(case.length, case.kept_shape, device="cuda", generator=generator)

    def reference(self, case: Case, wide: Array, extra: tuple[Array, ...]) -> Any:
        return OPERATIONS[case.op].torch(wide, case, *extra)

    def native(self, array: Array) -> Array:
        return array if isinstance(array, torch.Tensor) else torch.utils.dlpack.from_dlpack(array)

    def widen(self, array: Array) -> Array:
        return array.double()

    def take(self, array: Array, indices: Array, axis: int) -> Array:
        return array.gather(axis, indices.long())

    def sort(self, array: Array, axis: int) -> Array:
        return array.sort(axis).values

    def has_repeats(self, array: Array, axis: int) -> bool:
        return not array.sort(axis).values.diff(dim=axis).all()

    def poison(self, array: Array) -> None:
        array.fill_(77)

    def synchronize(self) -> None:
        torch.cuda.synchronize()

    def time(self, call: Call, inputs: Inputs, budget: Budget) -> Samples:
        copies = [call.adopt(copy) for copy in inputs.copies]

        def wall_seconds() -> float:
            copy = copies[next(inputs.turns)]
            start = time.perf_counter()
            call.run(copy)
            self._stream.synchronize()
            return time.perf_counter() - start

        estimate = min(wall_seconds() for _ in range(3))
        total_us = [wall_seconds() * 1e6 for _ in range(budget.samples(estimate))]

        # Whole rounds, so that a copy is read again only after all the others.
        wanted = min(_MOST_CALLS, math.ceil(_REPLAY_SECONDS / estimate))
        calls = copies * math.ceil(wanted / len(copies))
        graph = self._capture(self._torch.CUDAGraph(), call, calls)
        graph.replay()
        first_ms = self._replay_ms(graph, 1)[0]
        replays_ms = self._replay_ms(graph, budget.samples(first_ms / 1e3))
        return Samples([ms * 1e3 / len(calls) for ms in replays_ms], total_us, len(calls))

    def kernels(self, call: Call, inputs: Inputs) -> list[Kernel]:
        graph = self._torch.CUDAGraph(keep_graph=True)
        self._capture(graph, call, [call.adopt(inputs.copies[0])])
        threads = self.properties.max_threads_per_multi_processor
        return driver.graph_kernels(graph.raw_cuda_graph(), threads)

    def _capture(self, graph: Any, call: Call, arguments: Iterable[Any]) -> Any:
        self.synchronize()
        graph.capture_begin(capture_error_mode="relaxed")
        try:
            for argument in arguments:
                call.run(argument)
            graph.capture_end()
        except Exception as error:
            with contextlib.suppress(Exception):
                graph.capture_end()
            # After a broken capture, PyTorch's allocator may still take it to be under way.
            raise DeviceLostError(f"cannot be captured in a graph: {describe(error)}") from error
        return graph

    def _replay_ms(self, graph: Any, count: int) -> list[float]:
        events = [self._torch.Event(enable_timing=True) for _ in range(count + 1)]
        # Every replay is queued behind another, so that the GPU never waits for the host.
        for event in events:
            graph.replay()
            event.record()
        self.synchronize()
        return [start.elapsed_time(end) for start, end in itertools.pairwise(events)]
