"""What a call costs besides its kernel: the work of the host, and compiling or loading."""

import importlib.util
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import warpfold

from .case import Case
from .device import Device
from .errors import LabError, describe
from .record import Method, Record
from .worker import open_device

OUR_CALL = "warpfold.argmax on a tiny tensor"
TORCH_CALL = "torch.argmax on a tiny tensor"

_BATCHES = 21
_BATCH_CALLS = 500
_TINY = Case("argmax", "float32", (4, 64), (-1,))
# Each needs a kernel of its own. The first also pays for whatever warpfold loads once.
_FIRST_CALLS = (
    Case("argmax", "float16", (2048, 4096), (-1,)),
    Case("sum", "float32", (1 << 24,), (0,)),
    Case("argmax", "bfloat16", (4, 102400), (-1,)),
    Case("mean", "bfloat16", (2048, 4096), (0,)),
)

Times = dict[str, list[float]]


def measure(record: Record) -> None:
    """Fills `record.overheads` from fresh processes that share a new kernel cache."""
    with tempfile.TemporaryDirectory() as cache:
        for state in ("cold", "cached") if record.device == "cuda" else ("cached",):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                try:
                    machine, times = pool.submit(_in_process, record.device, cache, state).result()
                except Exception as error:
                    raise LabError(f"cannot measure overheads: {describe(error)}") from error
            record.machine |= machine
            record.overheads |= times
    record.complete = True


def _in_process(kind: str, cache: str, state: str) -> tuple[dict[str, Any], Times]:
    os.environ["WARPFOLD_CACHE_DIR"] = cache
    # The driver keeps a cache of its own, which would make a cold compile warm.
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    device = open_device(kind)
    times = _first_calls(device, state) if kind == "cuda" else {}
    return device.describe(), times | (_host_costs(device) if state == "cached" else {})


def _input(device: Device, case: Case) -> Any:
    return device.make_inputs(case, Method(rotation_bytes=0), reference=False).probe


def _first_calls(device: Device, state: str) -> Times:
    times = []
    for case in _FIRST_CALLS:
        x = _input(device, case)
        device.synchronize()
        start = time.perf_counter()
        getattr(warpfold, case.op)(x, axis=case.axis)
        device.synchronize()
        times.append((time.perf_counter() - start) * 1e6)
    return {f"{state} kernel, first of its process": times[:1], f"{state} kernel": times[1:]}


def _host_costs(device: Device) -> Times:
    x = _input(device, _TINY)
    functions: dict[str, Callable[..., Any]] = {OUR_CALL: warpfold.argmax}
    if importlib.util.find_spec("torch"):
        torch = importlib.import_module("torch")
        x = torch.as_tensor(x)
        functions[TORCH_CALL] = torch.argmax
    times: Times = {name: [] for name in functions}
    # Batches alternate, so that a busy moment on the host falls on both.
    for _ in range(1 + _BATCHES):
        for name, function in functions.items():
            start = time.perf_counter()
            for _ in range(_BATCH_CALLS):
                function(x, -1)
            device.synchronize()
            times[name].append((time.perf_counter() - start) * 1e6 / _BATCH_CALLS)
    return {name: samples[1:] for name, samples in times.items()}
