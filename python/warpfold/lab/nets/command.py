"""Starts the `warpfold` command and the twins, and reads what they report."""

import os
import re
import shutil
import subprocess
import sysconfig
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import warpfold

from ..errors import LabError

Words = Sequence[str | Path]

_UNITS = ("B", "KiB", "MiB", "GiB", "TiB")


@dataclass(frozen=True)
class Run:
    """A process that succeeded. `report` holds the `name: value` lines of its standard error."""

    output: str
    report: dict[str, str]
    wall_us: float

    @property
    def reduction_us(self) -> float:
        if "seconds" not in self.report:
            return self.wall_us
        # The command counts whole microseconds, and a record has no time of zero.
        return max(float(self.report["seconds"]) * 1e6, 1.0)

    @property
    def peak_bytes(self) -> int:
        amount, unit = self.report.get("peak memory", "0 B").split()
        return round(float(amount) * (1 << 10 * _UNITS.index(unit)))


def execute(words: Words, timeout_seconds: float, variables: Mapping[str, str] = {}) -> Run:
    """Raises LabError if the process fails or outlasts the timeout."""
    start = time.perf_counter()
    try:
        done = subprocess.run(
            words,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, **variables},
            timeout=timeout_seconds,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise LabError(f"no answer in {timeout_seconds:g} s; --timeout allows more") from error
    wall_us = (time.perf_counter() - start) * 1e6
    output, errors = (text.decode(errors="backslashreplace") for text in (done.stdout, done.stderr))
    if done.returncode:
        raise LabError(f"{Path(words[0]).name} ended with status {done.returncode}: {errors}")
    return Run(output, dict(re.findall(r"(?m)^([\w ]+): (.*)$", errors)), wall_us)


def resident_bytes(words: Words, timeout_seconds: float) -> int:
    """A process's peak, or 0 without GNU time. A child of Python would report Python's peak."""
    timer = shutil.which("time")
    if not timer:
        return 0
    try:
        run = execute([timer, "--format", "resident: %M", *words], timeout_seconds)
    except LabError:
        return 0
    return int(run.report.get("resident", 0)) * 1024


def find_command() -> str:
    """The command that was built or installed with this package, unless another is chosen."""
    build_tree = Path(warpfold.__file__).parents[2]
    folders = [str(build_tree), sysconfig.get_path("scripts"), *os.get_exec_path()]
    name = os.environ.get("WARPFOLD_COMMAND") or "warpfold"
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return found
    raise LabError(f"cannot find the command {name!r}; build it, or set WARPFOLD_COMMAND")


def build_twins(output: Path, timeout_seconds: float) -> str:
    """Compiles the twins with the compiler that warpfold would take, and returns its version."""
    chosen = os.environ.get("WARPFOLD_CXX")
    names = [chosen] if chosen else ["c++", "g++", "clang++"]
    compiler = next(filter(None, map(shutil.which, names)), None)
    if not compiler:
        raise LabError("the twins need a C++ compiler; install one, or set WARPFOLD_CXX")
    source = Path(__file__).parent / "twins.cpp"
    execute([compiler, "-std=c++20", "-O2", source, "-o", output], timeout_seconds)
    return execute([compiler, "--version"], timeout_seconds).output.partition("\n")[0]
