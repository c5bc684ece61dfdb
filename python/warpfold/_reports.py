"""What `explain` and `info` return."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Tuning:
    """The GPU planner's choices, under the names of the keywords that override them."""

    strategy: str
    block_threads: int
    lanes: int
    unroll: int
    split: int


@dataclass(frozen=True)
class KernelResources:
    """What the driver reports of a compiled kernel. `occupancy` is theoretical, from 0 to 1."""

    registers: int
    local_bytes: int
    blocks_per_multiprocessor: int
    occupancy: float


@dataclass(frozen=True)
class LaunchSummary:
    """One kernel launch. `resources` is known only where the GPU is usable."""

    kernel: str
    source: str = field(repr=False)
    blocks: int
    block_threads: int
    cluster_blocks: int
    shared_bytes: int
    resources: KernelResources | None


@dataclass(frozen=True)
class Explanation:
    """A plan and the reason for it. The byte counts are estimates, not measurements."""

    device: str
    problem: str
    method: str
    reason: str
    tuning: Tuning
    tuned: bool
    launches: tuple[LaunchSummary, ...]
    read_bytes: int
    written_bytes: int
    partial_bytes: int
    scratch_bytes: int
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text.rstrip()


@dataclass(frozen=True)
class GpuInfo:
    """One card. `architecture` is 90 for sm_90."""

    name: str
    architecture: int
    multiprocessors: int
    memory_bytes: int
    l2_bytes: int


@dataclass(frozen=True)
class SystemInfo:
    """What warpfold found on this machine. `gpu_problem` is empty if a GPU is usable."""

    simd_target: str
    simd_targets: tuple[str, ...]
    cpu_threads: int
    gpus: tuple[GpuInfo, ...]
    driver_version: str
    nvrtc_version: str
    gpu_problem: str
    cache_directory: str
    cache_entries: int
    cache_bytes: int

    def __str__(self) -> str:
        rows = [("cpu", f"{self.cpu_threads} threads, {self.simd_target}")]
        rows += [
            (f"cuda:{n}", f"{gpu.name}, sm_{gpu.architecture}, {gpu.memory_bytes / 2**30:.1f} GiB")
            for n, gpu in enumerate(self.gpus)
        ]
        if self.gpu_problem:
            rows.append(("no gpu", self.gpu_problem))
        cache = f"{self.cache_directory}, {self.cache_entries} kernels"
        rows += [
            ("driver", self.driver_version or "none"),
            ("nvrtc", self.nvrtc_version or "none"),
            ("cache", cache if self.cache_directory else "none"),
        ]
        return "\n".join(f"{name:8}{text}" for name, text in rows)
