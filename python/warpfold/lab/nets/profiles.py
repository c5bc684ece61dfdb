"""The ways in which a program is run, and which of them take turns."""

from dataclasses import dataclass

from ..case import Claim, Profile, Program
from ..device import Budget
from .programs import LARGER, MAIN, SMALLER

TWIN, TENSOR_SORT, COMMAND = "twin", "tensor sort", "command"
ETA, NO_ETA = "eta", "no eta"
NET_ETA, NET_NO_ETA = ".hvm eta", ".hvm no eta"
BARE_ETA, BARE_NO_ETA = "unoptimised eta", "unoptimised no eta"
ONE_THREAD, INTERPRETER, WARM, COLD = "one thread", "interpreter", "warm cache", "cold cache"


@dataclass(frozen=True)
class Way:
    """Flags for `warpfold run`. With `compiled_with`, it runs what `warpfold compile` made.

    The native engine compiles before the clock starts. With no `engine`, the command chooses.
    """

    flags: tuple[str, ...] = ()
    compiled_with: str = ""
    engine: str = "native"

    def engine_on(self, device: str) -> str:
        return "cuda" if device == "cuda" and self.engine != "interpreter" else self.engine


WAYS = {
    ETA: Way(("-Oeta",)),
    NO_ETA: Way(("-Ono-eta",)),
    NET_ETA: Way(compiled_with="-Oeta"),
    NET_NO_ETA: Way(compiled_with="-Ono-eta"),
    BARE_ETA: Way(("-Ono-all",), "-Oeta"),
    BARE_NO_ETA: Way(("-Ono-all",), "-Ono-eta"),
    ONE_THREAD: Way(("-Oeta", "--threads", "1")),
    INTERPRETER: Way(engine="interpreter"),
    WARM: Way(engine=""),
    COLD: Way(engine=""),
}

PROFILES = [
    Profile(TWIN, TWIN),
    *(Profile(name, COMMAND) for name in [*WAYS, COMMAND]),
    Profile(TENSOR_SORT, TENSOR_SORT),
]

CLAIMS = [
    Claim(f"{what} is faster without eta-reduction.", without, [eta], sets=[MAIN])
    for what, without, eta in (
        ("A program", NO_ETA, ETA),
        ("An .hvm file run with the optimiser off", BARE_NO_ETA, BARE_ETA),
    )
]


def groups(program: Program, device: str) -> list[tuple[list[str], Budget]]:
    """The profiles of a group take turns, and the budget counts their rounds.

    The first group gives the right result: the twin, or the interpreter where there is none.
    """
    few, on_cpu = Budget(1, 3, 1.0), device == "cpu"
    first = ([TWIN if program.size else INTERPRETER], few)
    if program.set == LARGER:
        return [first, ([ETA], few)]
    if program.set == SMALLER:
        return [first, ([ETA], Budget(3, 5, 0.5)), *[([INTERPRETER], few)] * on_cpu]
    # The interpreter is slow, so it gets the main size only where a target asks for that.
    alone = [ONE_THREAD, *[INTERPRETER] * bool(program.interpreter_twins)] * on_cpu
    return [
        first,
        ([ETA, NO_ETA], Budget(5, 9, 3.0)),
        ([NET_ETA, NET_NO_ETA, BARE_ETA, BARE_NO_ETA], Budget(3, 5, 3.0)),
        *(([name], few) for name in [*alone, WARM, COLD]),
    ]
