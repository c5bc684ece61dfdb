"""Plans a record of net benchmarks, and fills it in."""

import contextlib
import dataclasses
import functools
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import warpfold

from ..case import Program
from ..cpu import Cpu, core_count
from ..device import Budget
from ..errors import LabError, WrongResultError, describe
from ..record import ProgramRow, Record, Result, save
from ..runner import say
from ..summary import median_us
from . import programs, tensor_sort
from .command import Run, Words, build_twins, execute, find_command, resident_bytes
from .profiles import CLAIMS, COLD, COMMAND, PROFILES, TENSOR_SORT, TWIN, WAYS, groups

_QUICK_ROUNDS = 3
_START_UP_BUDGET = Budget(3, 21, 1.0)


def new_record(device: str) -> Record:
    """Resolves "auto" to a GPU where there is one."""
    question = "How fast do nets run, and does eta-reduction cost time?"
    record = Record("nets", question, [*PROFILES], claims=[*CLAIMS], device=device)
    info = warpfold.info()
    if device == "cuda" and info.gpu_problem:
        raise LabError(f"cannot measure on a GPU: {info.gpu_problem}")
    if device == "auto":
        record.device = "cpu" if info.gpu_problem else "cuda"
    if info.gpu_problem:
        record.notes.append("The GPU was skipped, because this machine has no usable one.")
    record.machine = Cpu().describe() if record.device == "cpu" else {"card": info.gpus[0].name}
    record.machine["cores"] = core_count()
    record.reference_card = programs.REFERENCE_CARD
    return record


def add_programs(record: Record, folder: Path | None, texts: Sequence[str], tenfold: bool) -> None:
    """The folder's programs, or else the lab's own; with `texts`, those named with one of them."""
    if folder:
        found = [Program(name, programs.MAIN) for name in programs.in_folder(folder)]
    else:
        sizes = functools.partial(programs.sized, quick=record.method.quick, tenfold=tenfold)
        found = [program for benchmark in programs.BENCHMARKS for program in sizes(benchmark)]
        if record.device == "cpu":
            found += [Program(name, programs.START_UP) for name in programs.start_up_sources()]
    for text in texts:
        if not any(text in program.source for program in found):
            names = ", ".join(dict.fromkeys(program.source for program in found))
            raise LabError(f"no program has {text!r} in its name; there are: {names}")
    kept = [each for each in found if not texts or any(text in each.source for text in texts)]
    record.programs = [ProgramRow(program) for program in kept]


def take_turns(
    starts: dict[str, Callable[[], Run]], budget: Budget, expected: str | None
) -> tuple[dict[str, Result], str | None]:
    """Samples in rounds, forwards and backwards, so that a drift of the machine falls on all.

    Every run must print `expected`, or else what the first one did; that text is returned too.
    """
    runs: dict[str, list[Run]] = {name: [] for name in starts}
    results: dict[str, Result] = {}
    began = time.monotonic()
    for done in range(1, budget.most + 1):
        for name in list(runs)[:: 1 if done % 2 else -1]:
            try:
                run = starts[name]()
                expected = run.output if expected is None else expected
                _check(run, expected)
                runs[name].append(run)
            except (LabError, WrongResultError) as error:
                status = "wrong" if isinstance(error, WrongResultError) else "failed"
                results[name] = Result(status, describe(error))
                del runs[name]
        if done >= budget.samples((time.monotonic() - began) / done):
            break
    return results | {name: _result(each) for name, each in runs.items()}, expected


def _check(run: Run, expected: str) -> None:
    if run.output != expected:
        raise WrongResultError(f"printed {run.output[-100:]!r}, and not {expected[-100:]!r}")


def _result(runs: list[Run]) -> Result:
    report = runs[-1].report
    return Result(
        "ok",
        variant=report.get("engine", ""),
        device_us=[round(run.reduction_us, 1) for run in runs],
        total_us=[round(run.wall_us, 1) for run in runs],
        peak_bytes=max(run.peak_bytes for run in runs),
        interactions=int(report.get("interactions", 0)),
    )


class _Bench:
    """Measures rows, with its files and the command's cache in `scratch`."""

    def __init__(self, record: Record, folder: Path | None, scratch: Path, timeout: float) -> None:
        self._record = record
        self._files = programs.in_folder(folder) if folder else {}
        self._scratch = scratch
        self._timeout = timeout
        self._command = find_command()
        self._twins = scratch / "twins"
        self._nets: dict[tuple[Path, str], Path] = {}
        self._sorts: list[tuple[ProgramRow, str]] = []
        if any(row.case.size for row in record.programs):
            record.versions["twins by"] = build_twins(self._twins, timeout)

    def compile_kernels(self) -> None:
        """Each takes seconds, so a first run of every way compiles them side by side."""

        def compile_kernel(words: Words) -> None:
            with contextlib.suppress(LabError):
                self._execute(words)

        runs = []
        for row in self._record.programs:
            names = [name for group, _ in groups(row.case, "cuda") for name in group]
            for name in names:
                if name in WAYS and WAYS[name].engine == "native":
                    with contextlib.suppress(LabError):  # Its measurement will report that.
                        runs.append(self._words(self._path(row.case), name))
        with ThreadPoolExecutor(core_count()) as pool:
            list(pool.map(compile_kernel, runs))

    def measure(self, row: ProgramRow) -> None:
        if row.case.set == programs.START_UP:
            row.results[COMMAND] = self._start_up(row.case.source)
            return
        program, expected = row.case, None
        path = self._path(program)
        for names, budget in groups(program, self._record.device):
            starts = {name: functools.partial(self._start, program, path, name) for name in names}
            results, expected = take_turns(dict(starts), self._cut(budget), expected)
            row.results |= results
            if expected is None:
                return
        if expected and (program.source, program.set) == (programs.SORT, programs.MAIN):
            self._sorts.append((row, expected))

    def measure_tensor_sort(self) -> None:
        """Comes last, because it leaves this process holding threads or a part of the card."""
        for row, expected in self._sorts:
            device = self._record.device
            row.results[TENSOR_SORT] = tensor_sort.measure(device, row.case.size, expected)

    def _cut(self, budget: Budget) -> Budget:
        rounds = min(budget.fewest, _QUICK_ROUNDS)
        quick = dataclasses.replace(budget, fewest=rounds, most=rounds)
        return quick if self._record.method.quick else budget

    def _write(self, name: str, text: str) -> Path:
        path = self._scratch / name
        path.write_text(text, encoding="utf-8")
        return path

    def _path(self, program: Program) -> Path:
        return self._files.get(program.source) or self._write(
            f"{program.source}-{program.size}.bend", programs.source(program.source, program.size)
        )

    def _execute(self, words: Words, cache: str = "") -> Run:
        variables = {"WARPFOLD_CACHE_DIR": cache or str(self._scratch / "cache")}
        if cache:  # The driver keeps a cache of its own, which would make a cold compile warm.
            variables["CUDA_CACHE_DISABLE"] = "1"
        return execute([self._command, *words], self._timeout, variables)

    def _net(self, path: Path, flag: str) -> Path:
        if (path, flag) not in self._nets:
            text = self._execute(["compile", path, flag]).output
            self._nets[path, flag] = self._write(f"{len(self._nets)}.hvm", text)
        return self._nets[path, flag]

    def _words(self, path: Path, name: str) -> Words:
        way, device = WAYS[name], self._record.device
        file = self._net(path, way.compiled_with) if way.compiled_with else path
        engine = way.engine_on(device)
        choice = ["--engine", engine] if engine else ["--device", device]
        return ["run", file, "--stats", *way.flags, *choice]

    def _start(self, program: Program, path: Path, name: str) -> Run:
        if name == TWIN:
            return execute([self._twins, program.source, str(program.size)], self._timeout)
        cache = tempfile.mkdtemp(dir=self._scratch) if name == COLD else ""
        run = self._execute(self._words(path, name), cache)
        engine = WAYS[name].engine_on(self._record.device)
        if engine and run.report.get("engine") != engine:
            raise LabError(f"asked for the engine {engine}, but {run.report.get('engine')} ran")
        return run

    def _start_up(self, name: str) -> Result:
        suffix, text, right = programs.start_up_sources()[name]
        path = self._write(f"start-up{suffix}", text)
        compiles = name == programs.LONG_PROGRAM
        words: Words = ["compile" if compiles else "run", path]

        def start() -> Run:
            run = self._execute(words)
            if not compiles:
                return run
            # Nets are judged by the value that they reduce to.
            net = self._write("long.hvm", run.output)
            value = self._execute(["run", net, "--engine", "reference"]).output
            return dataclasses.replace(run, output=value)

        results, _ = take_turns({name: start}, self._cut(_START_UP_BUDGET), f"Result: {right}\n")
        if results[name].status == "ok":
            results[name].peak_bytes = resident_bytes([self._command, *words], self._timeout)
        return results[name]


def run(record: Record, folder: Path | None, path: Path, timeout_seconds: float) -> None:
    """Fills in the rows, and saves the record after each."""
    with tempfile.TemporaryDirectory(prefix="warpfold-lab-") as scratch:
        bench = _Bench(record, folder, Path(scratch), timeout_seconds)
        save(record, path)
        if record.device == "cuda":
            bench.compile_kernels()
        for number, row in enumerate(record.programs, 1):
            bench.measure(row)
            save(record, path)
            outcomes = [
                f"{name} {us / 1e6:.3f} s" if us else f"{name} {result.status}"
                for name, result in row.results.items()
                for us in [median_us(row, name)]
            ]
            say(f"[{number}/{len(record.programs)}] {row.case.name}: {', '.join(outcomes)}")
        bench.measure_tensor_sort()
    record.complete = True
    save(record, path)
