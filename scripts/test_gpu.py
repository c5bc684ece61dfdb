"""Runs test programs that are already built on a real GPU, in parallel shards.

It needs only Python, the programs in BUILD/tests and, for two stages, compute-sanitizer. So the
programs may be built on one machine and copied to another. Each shard's output is kept in LOGS.
"""

import argparse
import math
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from count_tests import count_program, summary


@dataclass(frozen=True)
class Stage:
    filters: dict[str, str]  # A GoogleTest filter for each program.
    environment: dict[str, str] = field(default_factory=dict)
    sanitizer: str | None = None
    parallel: bool = True


_SANITIZED = {"tensor": "*/cuda-*Threads.*:*Streams.*:Bad*", "custom": "*/cuda"}
# Tests of the planner and of NVRTC alone need no card, so `make test` has already run them.
STAGES = {
    "suite": Stage(
        {
            "tensor_cuda": "*/cuda",
            "gpu": "Array.*:Kernels.*:Scratch.*",
            "custom": "*/cuda",
            "custom_nvcc": "*",
            "device": "*",
            "net": "Cuda.*",
            "partial": "*/cuda",
            "tensor": "*/cuda:MissingLibrary.Nvrtc",
        }
    ),
    "no-clusters": Stage(
        {
            "tensor": "*/Operations.OverOne*/cuda:*/Forced.Cluster/cuda:KnownFaults.*/cuda"
            ":Softmax.Rows*/cuda:Streams.*"
        },
        {"WARPFOLD_CLUSTERS": "0", "WARPFOLD_EARLY_LAUNCH": "0"},
    ),
    "large": Stage({"large": "*/cuda"}, parallel=False),
    "memcheck": Stage(_SANITIZED | {"net": "Cuda.*"}, {"WARPFOLD_SLOW_GPU": "1"}, "memcheck"),
    "racecheck": Stage(_SANITIZED, {"WARPFOLD_SLOW_GPU": "1"}, "racecheck"),
}


def sanitizer_command(tool: str) -> list[str]:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
    path = shutil.which("compute-sanitizer") or shutil.which(toolkit / "bin/compute-sanitizer")
    if path is None:
        raise FileNotFoundError("compute-sanitizer, from the CUDA toolkit, is not on PATH")
    # The library looks for optional driver functions, which is an error only to the sanitizer.
    options = ["--error-exitcode=9", "--report-api-errors=no", "--print-limit=10"]
    return [str(path), f"--tool={tool}", *options]


def list_tests(program: Path, pattern: str) -> list[str]:
    if not program.exists():
        raise FileNotFoundError(f"{program} is missing; run 'make build-tests'")
    command = [str(program), "--gtest_list_tests", f"--gtest_filter={pattern}"]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    tests = []
    suite = ""
    for line in filter(None, listing.splitlines()):
        if line.startswith(" "):
            tests.append(suite + line.split()[0])
        else:
            suite = line.split()[0]
    return tests


def shards_of(tests: list[str], jobs: int) -> Iterator[list[str]]:
    """Large shards first, since each pays to start CUDA; then small ones, so all end together."""
    if jobs > 1:
        # Neighbours cost about the same, and would wait for the same kernels.
        tests = random.Random(0).sample(tests, len(tests))
    smallest = min(math.ceil(len(tests) / jobs), 3)
    while tests:
        size = max(len(tests) // (2 * jobs - 1), smallest)
        yield tests[:size]
        tests = tests[size:]


def run_shard(
    command: list[str], environment: dict[str, str], log: Path, deadline: float
) -> Counter[str]:
    if time.monotonic() > deadline:
        log.write_text(f"Not started: the stage ran out of time.\n{command[-1]}\n")
        print(f"--- {log} was not started", flush=True)
        return Counter(["failed"])
    with log.open("w") as file:
        process = subprocess.Popen(
            command, env=environment, stdout=file, stderr=file, start_new_session=True
        )
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            file.write("\nStopped: the stage ran out of time.\n")
    output = log.read_text(errors="replace")
    counts = count_program(output, process.returncode == 0)
    if counts["failed"]:
        passing = ("[ RUN", "[       OK", "[---", "[===", "Note:")
        lines = [line for line in output.splitlines() if line and not line.startswith(passing)]
        print("\n".join([f"--- {log} (exit status {process.returncode})", *lines[:25]]), flush=True)
    return counts


def run_stage(name: str, arguments: argparse.Namespace) -> Counter[str]:
    stage = STAGES[name]
    prefix = sanitizer_command(stage.sanitizer) if stage.sanitizer else []
    jobs = arguments.jobs if stage.parallel else 1
    environment = os.environ | stage.environment | {"WARPFOLD_REQUIRE_CUDA": "1"}
    deadline = time.monotonic() + arguments.timeout
    with ThreadPoolExecutor(jobs) as pool:
        runs = []
        for program, usual_filter in stage.filters.items():
            path = arguments.build / "tests" / f"{program}_tests"
            tests = list_tests(path, arguments.filter or usual_filter)
            for number, shard in enumerate(shards_of(tests, jobs)):
                command = [*prefix, str(path), f"--gtest_filter={':'.join(shard)}"]
                log = arguments.logs / f"{name}-{program}-{number}.log"
                runs.append(pool.submit(run_shard, command, environment, log, deadline))
        return sum((run.result() for run in runs), Counter())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stages", nargs="*", help=f"any of {', '.join(STAGES)}; by default all")
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--logs", type=Path, default=Path("build/results/gpu"))
    # Every shard takes memory on the card, for a context of its own.
    parser.add_argument("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), 8))
    parser.add_argument("--filter", help="a GoogleTest filter, in place of each stage's own")
    parser.add_argument("--timeout", type=float, default=1800, help="seconds for each stage")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - set(STAGES):
        parser.error(f"unknown stage {min(unknown)!r}; use {', '.join(STAGES)}")
    arguments.logs.mkdir(parents=True, exist_ok=True)

    total: Counter[str] = Counter()
    for name in arguments.stages or STAGES:
        start = time.monotonic()
        try:
            counts = run_stage(name, arguments)
        except (OSError, subprocess.CalledProcessError) as error:
            print(f"{name}: {error}", file=sys.stderr)
            counts = Counter(["failed"])
        print(f"{name}: {summary(counts)} in {time.monotonic() - start:.0f} s", flush=True)
        total += counts
    print(f"total: {summary(total)}")
    return 1 if total["failed"] or not total["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
