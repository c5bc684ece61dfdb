"""What a call costs besides its kernel: the work of the host, and compiling or loading."""

import contextlib
import importlib.util
import multiprocessing
import os
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import warpfold

from .case import Case
from .device import Device
from .errors import LabError, describe
from .record import Method, Record
from .worker import open_device

OUR_CALL = "warpfold.argmax on a tiny tensor"
TORCH_CALL = "torch.argmax on a tiny tensor"
TAKEN_CALL = "torch.argmax on a tiny tensor, taken by enable()"
DIRECT_CALL = "warpfold.torch.argmax on a tiny tensor"
# By what is passed on: PyTorch's own call, and the same under enable().
PASSED_CALLS = {
    what: (f"torch.sum {what}", f"torch.sum {what}, passed on by enable()")
    for what in ("of a complex type", "that a rule leaves to PyTorch")
}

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


class _HostCall(NamedTuple):
    function: Callable[..., Any]
    x: Any
    scope: Callable[[], contextlib.AbstractContextManager[object]] = contextlib.nullcontext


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


def _torch_calls(tiny: Any) -> dict[str, _HostCall]:
    torch, ours = importlib.import_module("torch"), importlib.import_module("warpfold.torch")
    x = torch.as_tensor(tiny)
    calls = {
        OUR_CALL: _HostCall(warpfold.argmax, x),
        TORCH_CALL: _HostCall(torch.argmax, x),
        TAKEN_CALL: _HostCall(torch.argmax, x, ours.enable),
        DIRECT_CALL: _HostCall(ours.argmax, x),
    }
    # Only the CPU has rules, and they apply only above some size.
    passed = [x.to(torch.complex64), *([x.repeat(5, 16)] if x.is_cpu else [])]
    for (plain, enabled), each in zip(PASSED_CALLS.values(), passed, strict=False):
        calls[plain] = _HostCall(torch.sum, each)
        calls[enabled] = _HostCall(torch.sum, each, ours.enable)
    return calls


def _host_costs(device: Device) -> Times:
    tiny = _input(device, _TINY)
    has_torch = importlib.util.find_spec("torch")
    calls = _torch_calls(tiny) if has_torch else {OUR_CALL: _HostCall(warpfold.argmax, tiny)}
    times: Times = {name: [] for name in calls}
    # Batches alternate, so that a busy moment on the host falls on all.
    for _ in range(1 + _BATCHES):
        for name, (function, x, scope) in calls.items():
            with scope():
                start = time.perf_counter()
                for _ in range(_BATCH_CALLS):
                    function(x, -1)
                device.synchronize()
                times[name].append((time.perf_counter() - start) * 1e6 / _BATCH_CALLS)
    return {name: samples[1:] for name, samples in times.items()}
