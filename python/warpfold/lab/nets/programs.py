"""The programs that are measured, with their sizes and targets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..case import Program
from ..errors import LabError

REFERENCE_CARD = "NVIDIA H100 80GB HBM3"
REFERENCE_CORES = 2
SORT = "bitonic_sort"

# The sets of a record. SMALLER and LARGER have about a tenth of the work, and ten times as much.
MAIN, SMALLER, LARGER, START_UP = "main", "smaller", "larger", "start-up"
TINY_NET, SMALL_PROGRAM = "run a tiny .hvm file", "run a small .bend program"
LONG_PROGRAM = "compile 10,000 lines of Bend"

_LONG_LINES = 10_000
_STAGE = """def stage_{number}(x):
  if x % 3 == 0:
    return stage_{before}(x / 3 + {number})
  else:
    return stage_{before}(x * 2 + 1) + {number}
"""


@dataclass(frozen=True)
class Benchmark:
    """`step` more in size is about ten times the work. The targets hold at `size` alone."""

    name: str
    size: int
    step: int
    target_twins: float | None = None
    target_us: float | None = None
    interpreter_twins: float | None = None


BENCHMARKS = (
    Benchmark(SORT, 20, 3, target_twins=4, target_us=250e3, interpreter_twins=12),
    Benchmark("fibonacci", 40, 5, target_twins=8, target_us=100e3),
    Benchmark("collatz", 21, 3, target_twins=4, target_us=100e3),
    Benchmark("queens", 14, 1, target_twins=8, target_us=200e3),
    Benchmark("tree_fold", 23, 3, target_twins=4, target_us=80e3),
    Benchmark("closures", 20, 3, target_twins=3, target_us=70e3),
    Benchmark("stored_closures", 21, 3),
    Benchmark("quicksort", 20, 3),
)


def sized(benchmark: Benchmark, *, quick: bool, tenfold: bool) -> Iterator[Program]:
    """The benchmark at each of the sizes that a run takes."""
    name, step = benchmark.name, benchmark.step
    size = benchmark.size - (2 * step if quick else 0)
    targets = (benchmark.target_twins, benchmark.target_us, benchmark.interpreter_twins)
    yield Program(name, SMALLER, size - step)
    yield Program(name, MAIN, size) if quick else Program(name, MAIN, size, *targets)
    if tenfold:
        yield Program(name, LARGER, size + step)


def source(name: str, size: int | None = None) -> str:
    """An example's text, with `size` in place of its own. A wheel has its copy of the examples."""
    here = Path(__file__).resolve().parent
    folder = here / "bend" if (here / "bend").is_dir() else here.parents[3] / "examples" / "bend"
    text = (folder / f"{name}.bend").read_text(encoding="utf-8")
    if size is None:
        return text
    text, count = re.subn(r"(?m)^(def size\b.*:\n +return )\d+$", rf"\g<1>{size}", text)
    if count != 1:
        raise LabError(f"{name}.bend needs one definition `size` that returns a number")
    return text


def in_folder(folder: Path) -> dict[str, Path]:
    """A user's programs by name. Folders below it are left for what those import."""
    if not folder.is_dir():
        raise LabError(f"{folder} is not a folder; name one that holds .bend or .hvm files")
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".bend", ".hvm"))
    if found := {path.name: path.absolute() for path in paths if path.is_file()}:
        return found
    raise LabError(f"{folder} holds no .bend or .hvm file")


def start_up_sources() -> dict[str, tuple[str, str, int]]:
    """By name: a file's suffix, its text and its result."""
    return {
        TINY_NET: (".hvm", "@main = sum & 2 ~ $([+] $(3 sum))\n", 5),
        SMALL_PROGRAM: (".bend", source("fibonacci", 10), 55),
        LONG_PROGRAM: (".bend", *_long_program()),
    }


def _long_program() -> tuple[str, int]:
    """A chain of definitions that are all in use, and its value."""
    stages = _LONG_LINES // _STAGE.count("\n") - 1
    text = "def stage_0(x):\n  return x\n\n"
    text += "".join(_STAGE.format(number=at + 1, before=at) for at in range(stages))
    text += f"def main:\n  return stage_{stages}(7)\n"
    x, added = 7, 0
    for number in range(stages, 0, -1):
        x, added = (x // 3 + number, added) if x % 3 == 0 else (x * 2 + 1, added + number)
        x %= 2**24
    return text, (x + added) % 2**24
