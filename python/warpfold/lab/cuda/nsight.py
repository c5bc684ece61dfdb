"""Profiles one call of every timed result with Nsight Compute, all in one process.

An empty marker kernel precedes each call, and the process lists the calls in the same order.
"""

import csv
import json
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from .. import peers, worker
from ..errors import LabError, describe
from ..record import Method, ProfiledKernel, Record, load
from . import driver
from .build import find_tool

MARKER = "lab_marker"
# Each field of ProfiledKernel: its metric, and the factor from the metric's base unit.
METRICS = {
    "time_us": ("gpu__time_duration.sum", 1e-3),
    "occupancy": ("sm__warps_active.avg.pct_of_peak_sustained_active", 1e-2),
    "dram_share": ("dram__throughput.avg.pct_of_peak_sustained_elapsed", 1e-2),
    "dram_read_bytes": ("dram__bytes_read.sum", 1.0),
    "dram_written_bytes": ("dram__bytes_write.sum", 1.0),
}


def parse(text: str) -> list[list[ProfiledKernel]]:
    """The kernels after each marker, from CSV with a line for each kernel and metric."""
    lines = [line for line in text.splitlines() if line.startswith('"')]
    launches: dict[str, tuple[str, dict[str, str]]] = {}
    calls: list[list[ProfiledKernel]] = []
    try:
        for line in csv.DictReader(lines, restval=""):
            _, values = launches.setdefault(line["ID"], (line["Kernel Name"], {}))
            values[line["Metric Name"]] = line["Metric Value"].replace(",", "")
        for name, values in launches.values():
            if name.startswith(MARKER):
                calls.append([])
                continue
            fields = {key: float(values[metric]) * by for key, (metric, by) in METRICS.items()}
            calls[-1].append(ProfiledKernel(name[:160], **fields))
    except (KeyError, ValueError, IndexError, csv.Error) as error:
        raise LabError(f"its output is not as expected ({describe(error)})") from error
    return calls


def profile(record: Record, path: Path, timeout_seconds: float) -> None:
    """Adds the profiler's figures to the record saved at `path`, or a note on why not."""
    ncu = find_tool("ncu")
    if record.device != "cuda" or ncu is None:
        cause = "ncu was not found" if record.device == "cuda" else "Nsight Compute needs a GPU"
        record.notes.append(f"No profiler evidence: {cause}.")
        return
    log = path.with_suffix(".ncu.txt")
    with tempfile.TemporaryDirectory() as folder:
        order = Path(folder) / "order"
        order.touch()
        command = [
            *(ncu, "--clock-control", "none", "--profile-from-start", "off"),
            *("--csv", "--print-units", "base"),
            *("--metrics", ",".join(metric for metric, _ in METRICS.values())),
            *(sys.executable, "-m", __name__, str(path), str(order)),
        ]
        _run_logged(command, log, timeout_seconds)
        steps = [json.loads(line) for line in order.read_text().splitlines()]
    try:
        calls = parse(log.read_text(errors="replace"))
        if not calls or len(calls) != len(steps):
            raise LabError(f"it reported {len(calls)} calls of {len(steps)}")
    except LabError as error:
        record.notes.append(f"No profiler evidence: ncu ran, but {error}; see {log.name}.")
        return
    for (number, name), kernels in zip(steps, calls, strict=True):
        record.rows[number].results[name].profiled = kernels
    timed = [each for row in record.rows for each in row.results.values() if each.status == "ok"]
    if missing := sum(not result.profiled for result in timed):
        record.notes.append(f"No profiler evidence for {missing} results; see {log.name}.")
    else:
        log.unlink()


def _run_logged(command: list[str], log: Path, seconds: float) -> None:
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=os.environ | {"LC_ALL": "C"},
            start_new_session=True,
        )
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            output.write(f"\nstopped after {seconds:g} s; --timeout allows more\n")
        finally:
            if process.poll() is None:
                # The profiled program is ncu's child, and would otherwise keep the GPU.
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _make_calls(record: Record, order: Path) -> None:
    gpu: Any = worker.open_device("cuda")
    profiler = sys.modules["torch"].cuda.profiler
    marker = gpu.floor_module.function(MARKER)
    for number, row in enumerate(record.rows):
        timed = [each for each in record.profiles if row.results[each.name].status == "ok"]
        if not timed:
            continue
        # ncu empties the caches itself, and saves all allocated memory before each kernel.
        inputs = gpu.make_inputs(row.case, Method(rotation_bytes=0), reference=False)
        for each in timed:
            try:
                calls = peers.prepare(each, row.case, gpu, inputs)
                variant = row.results[each.name].variant
                call = next((call for call in calls if call.variant == variant), calls[0])
                argument = call.adopt(inputs.probe)
                call.run(argument)
                gpu.synchronize()
            except Exception as error:
                print(f"{row.case.name}: {each.name}: {describe(error)}", file=sys.stderr)
                continue
            profiler.start()
            driver.launch(marker, 1, 32, gpu.stream)
            with order.open("a") as file:
                print(json.dumps([number, each.name]), file=file)
            call.run(argument)
            gpu.synchronize()
            profiler.stop()


if __name__ == "__main__":
    _make_calls(load(Path(sys.argv[1])), Path(sys.argv[2]))
