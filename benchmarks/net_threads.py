"""Prints how the lab's net programs scale over the CPU's threads, as a Markdown table."""

import argparse
import statistics
import tempfile
from pathlib import Path

from warpfold.lab.cpu import core_count
from warpfold.lab.nets import programs
from warpfold.lab.nets.command import execute, find_command

TIMEOUT_SECONDS = 300


def measure(path: Path, counts: list[int], rounds: int) -> list[float]:
    """Median seconds of reduction for each number of threads. They take turns."""
    command = [find_command(), "run", str(path), "--engine", "native", "--stats", "--threads"]
    runs = [
        [execute([*command, str(count)], TIMEOUT_SECONDS) for count in counts]
        for _ in range(rounds)
    ]
    if len({run.output for turn in runs for run in turn}) != 1:
        raise SystemExit(f"{path.name} gave different results")
    return [
        statistics.median(run.reduction_us for run in same) / 1e6
        for same in zip(*runs, strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = max(parser.parse_args().rounds, 1)
    counts = [1 << power for power in range(core_count().bit_length())]
    print("| Program | One thread, s |", *(f"Gain from {count} |" for count in counts[1:]))
    print("|---|" + "--:|" * len(counts))
    with tempfile.TemporaryDirectory() as scratch:
        for benchmark in programs.BENCHMARKS:
            path = Path(scratch) / f"{benchmark.name}.bend"
            path.write_text(programs.source(benchmark.name, benchmark.size), encoding="utf-8")
            alone, *others = measure(path, counts, rounds)
            gains = (f"{alone / seconds:.2f} |" for seconds in others)
            print(f"| {benchmark.name} {benchmark.size} | {alone:.3f} |", *gains, flush=True)


if __name__ == "__main__":
    main()
