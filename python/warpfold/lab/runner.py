"""Runs an experiment through worker processes and keeps its record current."""

import collections
import importlib.metadata
import importlib.util
import multiprocessing
import platform
import subprocess
import sys
import time
from datetime import UTC, datetime
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import warpfold

from . import worker
from .cpu import core_count
from .errors import LabError
from .peers import PEERS
from .record import Record, Result, Row, save
from .summary import median_us

# A profile that has ended this many workers is not tried again.
MOST_CRASHES = 4
_MOST_COMPILERS = 15
_START_SECONDS = 300.0
_PACKAGES = ("numpy", "ml_dtypes", "torch", "triton", "cupy-cuda12x", "cupy-cuda13x")

_processes = multiprocessing.get_context("spawn")


def say(text: str) -> None:
    """Progress, on standard error."""
    print(text, file=sys.stderr, flush=True)


def choose_device(wanted: str) -> str:
    """Resolves "auto" to a GPU where there is one, and PyTorch to drive it."""
    if wanted != "auto":
        return wanted
    if not warpfold.info().gpus:
        return "cpu"
    if importlib.util.find_spec("torch") is None:
        say("measuring on the CPU, because measuring on the GPU needs PyTorch")
        return "cpu"
    return "cuda"


def stamp(record: Record, command: str) -> None:
    """Notes when, how and with which software the record is made."""
    record.command = command
    record.started = datetime.now(UTC).isoformat(timespec="seconds")
    record.commit = _commit()
    info = warpfold.info()
    record.machine["simd_target"] = info.simd_target
    versions = {"warpfold": warpfold.__version__, "python": platform.python_version()}
    if record.device == "cuda":
        versions |= {"cuda driver": info.driver_version, "nvrtc": info.nvrtc_version}
    for package in () if record.programs else _PACKAGES:
        for found in importlib.metadata.distributions(name=package):
            versions.setdefault(package, found.version)
    record.versions = {name: version for name, version in versions.items() if version}


def _commit() -> str:
    """The commit of the checkout that holds the package, if one does."""
    here = Path(__file__).resolve().parent
    if "site-packages" in here.parts:
        return ""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12"]
    try:
        done = subprocess.run(command, cwd=here, capture_output=True, text=True, check=False)
    except OSError:
        return ""
    return done.stdout.strip()


def run(record: Record, path: Path, timeout_seconds: float) -> None:
    """Fills in every result. A worker that dies or hangs costs only the step that it was on."""
    save(record, path)
    _fill_caches(record, timeout_seconds)
    crashes: collections.Counter[str] = collections.Counter()
    try:
        while any(len(row.results) < len(record.profiles) for row in record.rows):
            culprit = _run_worker(record, path, timeout_seconds)
            crashes[culprit] += 1
            if culprit and crashes[culprit] == MOST_CRASHES:
                note = f"not tried, after it had ended {MOST_CRASHES} workers"
                for row in record.rows:
                    row.results.setdefault(culprit, Result("failed", note))
        record.complete = True
    finally:
        save(record, path)


def _run_worker(record: Record, path: Path, timeout_seconds: float) -> str:
    """Runs what is left, and returns the name of the profile that ended the worker, if one did."""
    left = [
        (number, row, [profile for profile in record.profiles if profile.name not in row.results])
        for number, row in enumerate(record.rows, 1)
        if len(row.results) < len(record.profiles)
    ]
    work = [(row.case, profiles) for _, row, profiles in left]
    receiver, sender = _processes.Pipe(duplex=False)
    process = _processes.Process(
        target=worker.serve, args=(record.device, record.method, work, sender)
    )
    process.start()
    sender.close()
    try:
        machine = _receive(receiver, process, _START_SECONDS)
        if isinstance(machine, LabError):
            raise machine
        record.machine |= machine
        for number, row, profiles in left:
            for profile in profiles:
                message = _receive(receiver, process, timeout_seconds)
                died = isinstance(message, LabError)
                result, lost = (Result("failed", str(message)), True) if died else message
                row.results[profile.name] = result
                if result.status in ("wrong", "failed"):
                    say(f"{row.case.name}: {profile.name} {result.status}: {result.note}")
                if lost:
                    return profile.name
            save(record, path)
            say(f"[{number}/{len(record.rows)}] {_progress(row)}")
        return ""
    finally:
        process.kill()
        process.join()
        receiver.close()


def _receive(receiver: Connection, process: Any, seconds: float) -> Any:
    """The worker's next message, or a LabError that says why there is none."""
    if not receiver.poll(seconds):
        return LabError(f"no answer in {seconds:g} s; --timeout allows more")
    try:
        return receiver.recv()
    except EOFError:
        process.join(5)
        return LabError(f"the measuring process ended with status {process.exitcode}")


def _progress(row: Row) -> str:
    times = {name: median_us(row, name) for name in row.results}
    timed = ", ".join(f"{name} {us:.2f}" for name, us in times.items() if us)
    return f"{row.case.name}: {timed} us" if timed else f"{row.case.name}: nothing timed"


def _fill_caches(record: Record, timeout_seconds: float) -> None:
    profiles = [profile for profile in record.profiles if PEERS[profile.peer].compiles]
    count = min(_MOST_COMPILERS, core_count() - 1, len(record.rows))
    if record.device != "cuda" or not profiles or count < 3:
        return
    say(f"compiling the peers' kernels in {count} processes")
    work = [(row.case, profiles) for row in record.rows]
    compilers = [
        _processes.Process(target=worker.fill_caches, args=(record.device, work[first::count]))
        for first in range(count)
    ]
    started = time.monotonic()
    try:
        for compiler in compilers:
            compiler.start()
        for compiler in compilers:
            compiler.join(max(0.0, started + timeout_seconds - time.monotonic()))
    finally:
        for compiler in compilers:
            if compiler.is_alive():
                compiler.kill()
                compiler.join()
    say(f"compiled in {time.monotonic() - started:.0f} s")
