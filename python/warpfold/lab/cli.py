"""The `warpfold-lab` command."""

import argparse
import math
import re
import shlex
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from . import experiment, overheads, report, runner
from .compare import compare
from .cuda import build, nsight
from .errors import LabError, UnavailableError
from .files import check_output, write_text
from .nets import measure as nets
from .nets.programs import in_folder
from .peers import PEERS
from .record import Method, Record, load, save
from .report.document import Table, to_markdown, to_text
from .report.page import to_html
from .runner import say
from .summary import with_role

_CASE_OPTIONS = ("op", "shape", "dtype", "axis", "k", "offset")
_DEFAULT_PROFILES = {
    "cuda": ("warpfold", "floor", "torch", "torch-compile", "cub", "cupy"),
    "cpu": ("warpfold", "floor", "torch", "numpy"),
}
_INTERRUPTED = 130


def _record_path(arguments: argparse.Namespace, record: Record, *inputs: Path) -> Path:
    name = f"{record.name}-{record.device}-{time.strftime('%Y%m%d-%H%M%S')}.json"
    path: Path = arguments.output or Path("lab-results") / name
    if path.is_dir():
        path /= name
    check_output(path, inputs)
    return path


def _experiment_of(arguments: argparse.Namespace) -> Record:
    table = {key: value for key in _CASE_OPTIONS if (value := getattr(arguments, key)) is not None}
    if arguments.experiment and table:
        arguments.parser.error("give an experiment or --op and --shape, not both")
    if arguments.experiment:
        record = experiment.load_experiment(arguments.experiment)
    elif "op" in table and "shape" in table:
        cases = experiment.parse_cases(table)
        record = Record(cases[0].op, f"What is the fastest {cases[0].op} on {table['shape']}?")
        experiment.add_cases(record, cases)
    else:
        arguments.parser.error("give an experiment, or --op and --shape")
    record.device = runner.choose_device(arguments.device)
    defaults = () if arguments.experiment else _DEFAULT_PROFILES[record.device]
    for profile in map(experiment.parse_profile, [*defaults, *arguments.add]):
        record.profiles = [other for other in record.profiles if other.name != profile.name]
        record.profiles.append(profile)
    experiment.select(
        record,
        sets=arguments.set,
        cases=arguments.case,
        profiles=arguments.only and arguments.only + arguments.add,
        most_bytes=arguments.max_mib * 2**20,
    )
    return record


def _run(arguments: argparse.Namespace) -> int:
    record = _experiment_of(arguments)
    record.method = Method(0 if arguments.warm else Method().rotation_bytes, arguments.quick)
    runner.stamp(record, arguments.command)
    path = _record_path(arguments, record, Path(arguments.experiment or ""))
    say(f"recording to {path}")
    runner.run(record, path, arguments.timeout)
    if arguments.profile:
        say("profiling")
        nsight.profile(record, path, arguments.timeout)
        save(record, path)
    print(to_text(report.brief(record)))
    statuses = [(name, each.status) for row in record.rows for name, each in row.results.items()]
    ours = with_role(record, "ours")
    if any(name in ours and status in ("wrong", "failed") for name, status in statuses):
        raise LabError("one of warpfold's own profiles failed or gave a wrong result")
    if all(status != "ok" for _, status in statuses):
        raise LabError("nothing could be timed")
    return 0


def _nets(arguments: argparse.Namespace) -> int:
    if arguments.folder and arguments.tenfold:
        arguments.parser.error("--tenfold is for the lab's own programs, which have a size")
    record = nets.new_record(arguments.device)
    record.method = Method(quick=arguments.quick)
    nets.add_programs(record, arguments.folder, arguments.case, arguments.tenfold)
    runner.stamp(record, arguments.command)
    inputs = in_folder(arguments.folder).values() if arguments.folder else []
    path = _record_path(arguments, record, *inputs)
    say(f"recording to {path}")
    nets.run(record, arguments.folder, path, arguments.timeout)
    print(to_text(report.brief(record)))
    statuses = {result.status for row in record.programs for result in row.results.values()}
    if statuses & {"wrong", "failed"}:
        raise LabError("a program failed or gave a wrong result")
    return 0


def _overheads(arguments: argparse.Namespace) -> int:
    record = Record("overheads", "What does a call cost besides its kernel?")
    record.device = runner.choose_device(arguments.device)
    runner.stamp(record, arguments.command)
    path = _record_path(arguments, record)
    overheads.measure(record)
    save(record, path)
    say(f"recorded in {path}")
    print(to_text(report.brief(record)))
    return 0


def _report(arguments: argparse.Namespace) -> int:
    records = [load(path) for path in arguments.records]
    if arguments.update:
        check_output(arguments.update, arguments.records)
        report.update_page(arguments.update, records)
        print(arguments.update)
        return 0
    blocks = [block for record in records for block in report.full(record)]
    stem: Path = arguments.output or arguments.records[0]
    if stem.is_dir():
        stem /= "report"
    if stem.suffix in (".json", ".md", ".html"):
        stem = stem.with_suffix("")
    pages = {"md": to_markdown(blocks), "html": to_html(records[0].question, blocks)}
    for suffix in pages:
        check_output(Path(f"{stem}.{suffix}"), arguments.records)
    for suffix, text in pages.items():
        write_text(path := Path(f"{stem}.{suffix}"), text)
        print(path)
    return 0


def _compare(arguments: argparse.Namespace) -> int:
    tolerance = arguments.tolerance and arguments.tolerance / 100
    comparison = compare(load(arguments.old), load(arguments.new), tolerance)
    print(to_text([comparison.table]))
    say(f"results of warpfold that got worse: {comparison.regressions}")
    return 1 if comparison.regressions else 0


def _list(arguments: argparse.Namespace) -> int:
    if not arguments.experiment:
        names = experiment.shipped_names()
        lines = [[name, experiment.load_experiment(name).question] for name in names]
        print(to_text([Table(["Experiment", "Question"], lines)]))
        return 0
    record = experiment.load_experiment(arguments.experiment)
    cases = Table(["Set", "Case"], [[row.case.set, row.case.name] for row in record.rows])
    profiles = Table(["Profile", "Only on"], [[each.name, each.device] for each in record.profiles])
    print(to_text([cases, profiles]))
    return 0


def _prebuild(arguments: argparse.Namespace) -> int:
    say(f"compiling for sm_{arguments.architecture}, which can take a minute")
    print(build.floor_cubin(arguments.architecture))
    print(build.cub_library(arguments.architecture))
    return 0


def _words(text: str) -> list[str]:
    return [word.strip() for word in text.split(",")]


def _positive(text: str) -> float:
    if not re.fullmatch(r"\d{0,6}\.?\d+", text) or not 0 < float(text) < 1e6:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number between 0 and a million")
    return float(text)


def _add_run_options(run: argparse.ArgumentParser) -> None:
    run.add_argument("experiment", nargs="?", help="a TOML file, or a name from `list`")
    add = run.add_argument_group("a case without a file").add_argument
    add("--op", help="such as argmax")
    add("--shape", help="such as 4x102400, 2^24 or '{1,64}x4096'")
    add("--dtype", help="default: float32")
    add("--axis", help="such as -1 or 0,2; default: all")
    add("--k", type=int, help="for topk")
    add("--offset", type=int, help="elements past an aligned address")
    add = run.add_argument_group("what to run").add_argument
    for option, text in {
        "--set": "only the cases of these sets",
        "--only": "only these profiles; * matches anything",
        "--add": f"more profiles: a strategy, invariant, or one of {', '.join(PEERS)}; "
        "options follow as in rows:block_threads=256",
    }.items():
        add(option, type=_words, action="extend", default=[], metavar="A,B", help=text)
    add("--case", action="append", default=[], metavar="TEXT", help="only cases named with TEXT")
    add("--max-mib", type=_positive, default=math.inf, metavar="N", help="skip larger inputs")
    add = run.add_argument_group("how to measure").add_argument
    add("--quick", action="store_true", help="take fewer samples")
    add("--warm", action="store_true", help="reuse one input, so that caches stay warm")
    add("--profile", action="store_true", help="add evidence from Nsight Compute")
    add("--timeout", type=_positive, default=300, metavar="S", help="for one step; default: 300")


def _add_nets_options(verb: argparse.ArgumentParser) -> None:
    add = verb.add_argument
    add("folder", type=Path, nargs="?", help="of .bend and .hvm files; default: the lab's own")
    add("--case", action="append", default=[], metavar="TEXT", help="only programs named with TEXT")
    add("--quick", action="store_true", help="take small sizes and few samples")
    add("--tenfold", action="store_true", help="also run each at about ten times its full work")
    add("--timeout", type=_positive, default=300, metavar="S", help="for one run; default: 300")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="warpfold-lab", description="Compare warpfold's strategies and peers, with evidence."
    )
    verbs = parser.add_subparsers(required=True, metavar="VERB")

    def verb(action: Callable[[argparse.Namespace], int], text: str) -> argparse.ArgumentParser:
        added = verbs.add_parser(action.__name__[1:], help=text, description=text)
        added.set_defaults(action=action, parser=added)
        return added

    run = verb(_run, "measure an experiment or a single case")
    _add_run_options(run)
    programs = verb(_nets, "measure Bend programs and nets, with eta-reduction and without")
    _add_nets_options(programs)
    calls = verb(_overheads, "measure a call's host cost and a first call's delay")
    for measuring in (run, programs, calls):
        measuring.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
        measuring.add_argument("-o", "--output", type=Path, help="default: in lab-results/")

    add = verb(_report, "write Markdown and an HTML page from records").add_argument
    add("records", type=Path, nargs="+")
    add("-o", "--output", type=Path, help="the files' name; default: that of the first record")
    add("--update", type=Path, metavar="PAGE", help="only rewrite the figures in a Markdown page")

    add = verb(_compare, "exit with 1 if warpfold got slower between two records").add_argument
    add("old", type=Path)
    add("new", type=Path)
    add("--tolerance", type=_positive, metavar="PERCENT", help="default: 3 on a GPU, 10 on a CPU")

    add = verb(_list, "show the shipped experiments, or one's cases and profiles").add_argument
    add("experiment", nargs="?")

    add = verb(_prebuild, "compile the floor and CUB ahead of a run; needs no GPU").add_argument
    add("--architecture", type=int, default=90, metavar="N", help="default: 90, for sm_90")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Returns 0, or 1 for bad input, a failed run or a slowdown. Bad usage exits with 2."""
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser().parse_args(words)
    arguments.command = shlex.join(["warpfold-lab", *words])
    try:
        status: int = arguments.action(arguments)
    except (LabError, UnavailableError, OSError, UnicodeError) as error:
        say(f"warpfold-lab: {error}")
        return 1
    except KeyboardInterrupt:
        say("warpfold-lab: interrupted; a run's record keeps its finished cases")
        return _INTERRUPTED
    return status
