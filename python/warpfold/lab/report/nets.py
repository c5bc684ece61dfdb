"""The figures of a record of net benchmarks."""

from statistics import median

from ..nets import profiles as way
from ..nets import programs
from ..record import ProgramRow, Record
from ..summary import device_time, median_us, speedup, summarize
from . import plots, tables
from .document import Block, Details, Paragraph, Plot, Table, format_bytes

LEGEND = (
    "Times are medians, in seconds of reduction unless a table says otherwise; a star marks noisy "
    "samples (p95 at least 1.2 times p50). A twin is the same program as plain C++ on one thread, "
    'and "x twin" is a time divided by the twin\'s. The number after a program is its size.'
)
_FORMS = (way.ETA, way.NO_ETA, way.NET_ETA, way.NET_NO_ETA, way.BARE_ETA, way.BARE_NO_ETA)
# The growth is the ratio of two times that were not taken in turns.
_GROWTH_NOISE = 1.1

Figures = dict[str, float | None]


def _rows(record: Record, name: str) -> list[ProgramRow]:
    return [row for row in record.programs if row.case.set == name]


def _number(value: float | None, form: str = ".2f") -> str:
    return "-" if value is None else format(value, form)


def _seconds(us: float | None) -> str:
    return _number(us and us / 1e6, ".3f" if us and us >= 1e5 else ".4f" if us else "")


def _time(row: ProgramRow, profile: str) -> str:
    if summary := device_time(row, profile):
        return _seconds(summary.p50) + "*" * summary.noisy
    return row.results[profile].status if profile in row.results else "-"


def _twins(row: ProgramRow, profile: str) -> float | None:
    return speedup(row, way.TWIN, [profile])


def _wall_us(row: ProgramRow, profile: str) -> float | None:
    return median(row.results[profile].total_us) if median_us(row, profile) else None


def _on_reference_cpu(record: Record) -> bool:
    return record.device == "cpu" and record.machine.get("cores") == programs.REFERENCE_CORES


def _target_us(record: Record, row: ProgramRow) -> float | None:
    twin_us = median_us(row, way.TWIN)
    if _on_reference_cpu(record) and row.case.target_twins and twin_us:
        return row.case.target_twins * twin_us
    return row.case.target_us if record.card == record.reference_card else None


def _reductions(record: Record) -> Table:
    lines = []
    for row in _rows(record, programs.MAIN):
        target = _target_us(record, row)
        times = [median_us(row, name) for name in _FORMS[:4]]
        met = "-" if not target else "yes" if all(us and us <= target for us in times) else "no"
        first = [row.case.name, _time(row, way.TWIN), _time(row, way.ETA)]
        others = [_time(row, name) for name in _FORMS[1:]]
        lines.append([*first, _number(_twins(row, way.ETA)), *others, _seconds(target), met])
    forms = [name.capitalize() for name in _FORMS[1:]]
    return Table(["Program", "Twin", "Eta", "x twin", *forms, "Target", "Met"], lines)


def _limit(record: Record) -> list[Block]:
    return [
        Paragraph(
            f"The tensor sort takes {us / 1e3:.3g} ms for the same 2^{row.case.size} keys, and "
            f"the bitonic net {ratio:.0f} times as long."
        )
        for row in record.programs
        if (us := median_us(row, way.TENSOR_SORT))
        and (ratio := speedup(row, way.TENSOR_SORT, [way.ETA]))
    ]


def _engines(record: Record) -> Table:
    interpreted = {
        row.case.source: row for row in record.programs if way.INTERPRETER in row.results
    }
    lines = []
    for row in _rows(record, programs.MAIN):
        slow = interpreted.get(row.case.source, ProgramRow(row.case))
        lines.append(
            [
                row.case.name,
                _time(row, way.ONE_THREAD),
                _number(speedup(row, way.ETA, [way.ONE_THREAD])),
                _time(slow, way.INTERPRETER),
                str(slow.case.size) if slow.case.size and slow.results else "-",
                _number(_twins(slow, way.INTERPRETER), ".1f"),
                *(_seconds(_wall_us(row, name)) for name in (way.WARM, way.COLD)),
            ]
        )
    header = ["Program", "One thread", "Gain from all", "Interpreter", "At size", "x twin"]
    return Table([*header, "Whole command, warm cache", "Cold cache"], lines)


def _steps(record: Record) -> list[tuple[ProgramRow, ProgramRow, float, float, float]]:
    """Two sizes of one program, and the factors by which work, time and memory grow."""
    found = []
    for small, large in zip(record.programs, record.programs[1:], strict=False):
        times = median_us(small, way.ETA), median_us(large, way.ETA)
        if small.case.source == large.case.source and times[0] and times[1]:
            before, after = small.results[way.ETA], large.results[way.ETA]
            work = after.interactions / max(before.interactions, 1)
            memory = after.peak_bytes / max(before.peak_bytes, 1)
            found.append((small, large, work, times[1] / times[0], memory))
    return found


def _growth(record: Record) -> Table:
    lines = [
        [
            f"{small.case.name} to {large.case.size}",
            *(_number(factor, ".1f") for factor in factors),
            _time(large, way.ETA),
            format_bytes(large.results[way.ETA].peak_bytes),
        ]
        for small, large, *factors in _steps(record)
    ]
    return Table(["Growth", "x interactions", "x time", "x memory", "To seconds", "To peak"], lines)


def _start_up(record: Record) -> Table:
    lines = [
        [row.case.name, _time(row, way.COMMAND), format_bytes(result.peak_bytes or None)]
        for row in _rows(record, programs.START_UP)
        for result in row.results.values()
    ]
    return Table(["Whole command", "Seconds", "Peak resident memory"], lines)


def _apart(rows: list[ProgramRow], first: str, second: str) -> Figures:
    ratios = {row.case.name: speedup(row, first, [second]) for row in rows}
    return {name: ratio and 100 * (max(ratio, 1 / ratio) - 1) for name, ratio in ratios.items()}


def _beyond_reduction(row: ProgramRow) -> float | None:
    wall, reduction = _wall_us(row, way.WARM), median_us(row, way.WARM)
    return (wall - reduction) / 1e6 if wall and reduction else None


def _target(words: str, figures: Figures, limit: float, *, least: bool = False) -> list[list[str]]:
    """A line for the worst of the figures. One that could not be measured has missed."""
    if not figures:
        return []
    sign = -1 if least else 1
    ranks = {name: float("inf") if each is None else sign * each for name, each in figures.items()}
    worst = max(ranks, key=ranks.__getitem__)
    met = sum(rank <= sign * limit for rank in ranks.values())
    bound = f"at {'least' if least else 'most'} {limit:g}"
    verdict = "yes" if met == len(ranks) else "no"
    return [[words, bound, _number(figures[worst]), worst, f"{met} of {len(ranks)}", verdict]]


def _targets(record: Record) -> Table:
    """The targets besides those of each program. Small sizes and users' programs have none."""
    if record.method.quick:
        return Table([], [])
    rows = [row for row in _rows(record, programs.MAIN) if row.case.size]
    lines = _target("Eta against no eta, % apart", _apart(rows, *_FORMS[:2]), 5)
    lines += _target("The same as .hvm files", _apart(rows, *_FORMS[2:4]), 5)
    lines += _target("The same with the optimiser off", _apart(rows, *_FORMS[4:]), 15)
    if _on_reference_cpu(record):
        gains = {row.case.name: speedup(row, way.ETA, [way.ONE_THREAD]) for row in rows}
        lines += _target("Gain from two threads", gains, 1.7, least=True)
        for row in rows:
            if most := row.case.interpreter_twins:
                twins = {row.case.name: _twins(row, way.INTERPRETER)}
                lines += _target("Interpreter, x twin", twins, most)
    beyond = {row.case.name: _beyond_reduction(row) for row in rows}
    lines += _target("Warm command beyond its reduction, s", beyond, 1)
    growth: Figures = {
        large.case.name: max(time, memory) / work for _, large, work, time, memory in _steps(record)
    }
    lines += _target("Growth of time or memory over that of work", growth, _GROWTH_NOISE)
    most_ms = {programs.TINY_NET: 20, programs.SMALL_PROGRAM: 30, programs.LONG_PROGRAM: 1000}
    for row in _rows(record, programs.START_UP):
        name, us = row.case.name, median_us(row, way.COMMAND)
        if name in most_ms:
            lines += _target("Whole command, ms", {name: us and us / 1e3}, most_ms[name])
        if name == programs.TINY_NET and us and (peak := row.results[way.COMMAND].peak_bytes):
            lines += _target("Peak resident memory, MB", {name: peak / 1e6}, 30)
    return Table(["Figure", "Target", "Worst", "On", "On target", "Met"], lines)


def figures(record: Record) -> list[Block]:
    """Every table, with the causes of any missing times last."""
    rest = [_engines(record), _growth(record), _start_up(record), _targets(record)]
    return [_reductions(record), *_limit(record), *rest, tables.untimed(record)]


def against_twins(record: Record) -> list[Plot]:
    rows = _rows(record, programs.MAIN)
    found = {row.case.name: ratio for row in rows if (ratio := speedup(row, way.ETA, [way.TWIN]))}
    return plots.bars(found, "Speed-up of each program over its twin.")


def details(record: Record) -> list[Block]:
    """What each profile reported on each program."""
    header = ["Profile", "Engine", "Seconds", "p95", "Whole command", "x twin", "Interactions"]
    blocks: list[Block] = []
    for row in record.programs:
        lines = [
            [
                name,
                result.variant,
                _time(row, name),
                _seconds(summarize(result.device_us).p95),
                _seconds(_wall_us(row, name)),
                _number(_twins(row, name)),
                str(result.interactions or "-"),
                format_bytes(result.peak_bytes or None),
                str(len(result.device_us)),
            ]
            for name, result in row.results.items()
            if result.status == "ok"
        ]
        if lines:
            blocks.append(Details(row.case.name, [Table([*header, "Peak", "Samples"], lines)]))
    return blocks
