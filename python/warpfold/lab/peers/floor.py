"""The floor: several ways to move a case's bytes and do nothing with them."""

import importlib.util
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from ..cuda import driver
from ..device import Call
from ..operations import OPERATIONS, Array
from . import Job

if TYPE_CHECKING:
    from ..cuda.gpu import Gpu

# Threads in a block, loads in flight for each, and whether the grid is only as large as the card
# holds at once, with each block looping.
_GPU_VARIANTS = (
    (256, 1, False),
    (256, 2, False),
    (256, 4, False),
    (512, 8, False),
    (512, 4, True),
    (1024, 4, True),
)


def calls(job: Job) -> list[Call]:
    copy = OPERATIONS[job.case.op].writes_input_size
    # One output for all calls, as the peers get from an allocator when their results are dropped.
    output = job.device.empty((job.case.input_bytes if copy else 0) + 32, "uint8")
    if job.device.kind == "cpu":
        return _cpu_calls(output[: job.case.input_bytes] if copy else None)
    return [_gpu_call(job, output, copy, variant) for variant in _GPU_VARIANTS]


def _gpu_call(job: Job, output: Array, copy: bool, variant: tuple[int, int, bool]) -> Call:
    gpu = cast("Gpu", job.device)
    threads, unroll, looping = variant
    function = gpu.floor_module.function(f"floor_{'copy' if copy else 'read'}_{unroll}")
    # The copies are padded, so the vectors that cover a misaligned one lie inside the pool.
    head = job.inputs.probe.data_ptr() % 16
    vectors = -(-(head + job.case.input_bytes) // 16)
    blocks = -(-vectors // (threads * unroll))
    if looping:
        resident = gpu.properties.max_threads_per_multi_processor // threads
        blocks = min(blocks, resident * gpu.properties.multi_processor_count)

    def run(address: int) -> None:
        driver.launch(function, blocks, threads, gpu.stream, address, output.data_ptr(), vectors)

    return Call(run, lambda x: x.data_ptr() - head, f"{blocks} x {threads}, {unroll} loads")


def _cpu_calls(output: Array | None) -> list[Call]:
    def as_bytes(x: Array) -> Array:
        return x.reshape(-1).view(np.uint8)

    def one_thread(x: Array) -> Any:
        return x.max() if output is None else np.copyto(output, x)

    found = [Call(one_thread, as_bytes, "one thread")]
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")

        def as_floats(x: Array) -> Array:
            raw = as_bytes(x)[-x.ctypes.data % 4 :]
            return torch.from_numpy(raw[: len(raw) // 4 * 4].view(np.float32))

        # PyTorch's float32 sum and its copy run at memory speed on all cores.
        if output is None:
            found.append(Call(torch.sum, as_floats, "all cores"))
        else:
            copy = torch.from_numpy(output).copy_
            found.append(Call(copy, lambda x: torch.from_numpy(as_bytes(x)), "all cores"))
    return found
