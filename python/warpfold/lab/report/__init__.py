"""Turns records into reports: what goes in them, in which order."""

import re
from pathlib import Path

from ..decision import Decision, claims_of, decide, limits
from ..errors import LabError
from ..files import write_text
from ..record import Record
from . import nets, plots, tables
from .document import Block, Bullets, Details, Heading, Paragraph, Table, to_markdown

BEGIN = "<!-- warpfold-lab: begin -->"
END = "<!-- warpfold-lab: end -->"
NETS_BEGIN = "<!-- warpfold-lab nets: begin -->"
NETS_END = "<!-- warpfold-lab nets: end -->"

_LEGEND = (
    "Times are medians for one call; a star marks noisy samples (p95 at least 1.2 times p50). "
    "A speed-up is over the best peer of each case, and a set's figures are geometric means. "
    '"Invariant" is the extra time with invariant=True.'
)
_PROFILER_LEGEND = (
    "Nsight Compute measured one call of each profile. The main kernel is the longest, and the "
    "occupancy and share of peak DRAM throughput are its own; the other kernels are the "
    "finalisation. The rest is device time less all kernel time: the gaps between launches. It "
    "can be negative, because the profiler runs each kernel alone and from empty caches."
)


def _provenance(record: Record) -> Paragraph:
    driver = f", driver {record.machine['driver']}" if "driver" in record.machine else ""
    versions = ", ".join(f"{name} {version}" for name, version in record.versions.items())
    commit = f" at commit {record.commit}" if record.commit else ""
    # Where the record was saved has no bearing on repeating the run.
    command = re.sub(r" (-o|--output)[ =]('[^']*'|\S+)", "", record.command)
    return Paragraph(
        f"{record.card}{driver}; {versions}. Measured on {record.started[:10]}{commit} by: "
        f"{command}"
    )


def _decisions(record: Record) -> list[Decision]:
    return [decide(record, claim) for claim in claims_of(record)]


def _section(heading: Heading, *blocks: Block) -> list[Block]:
    """The blocks under their heading, or nothing if none has content."""
    kept = [block for block in blocks if not isinstance(block, Table) or block.rows]
    return [heading, *kept] if kept else []


def _profiler(record: Record) -> list[Block]:
    found = [(row, table) for row in record.rows if (table := tables.profiled(row)).rows]
    details = [Details(row.case.name, [table], not at) for at, (row, table) in enumerate(found)]
    return [Paragraph(_PROFILER_LEGEND), *details] if found else []


def brief(record: Record) -> list[Block]:
    """What a run prints when it ends."""
    if record.overheads:
        return tables.overheads(record)
    if record.programs:
        return [*nets.figures(record), *_decisions(record), Bullets(record.notes)]
    blocks: list[Block] = [tables.times(record, verdicts=True), tables.sets(record)]
    blocks += tables.agreement(record)[:1]
    blocks += [each for each in _decisions(record) if each.verdict != "undecided"]
    blocks += [tables.profiled(row) for row in record.rows[:1]]
    idle = [
        p.name
        for p in record.profiles
        if all(r.results[p.name].status == "skipped" for r in record.rows)
    ]
    skips = [f"{name} skipped: {record.rows[0].results[name].note}" for name in idle]
    return [*blocks, Bullets(skips + record.notes)]


def full(record: Record) -> list[Block]:
    """Everything in one record."""
    blocks: list[Block] = [Heading(1, record.question), _provenance(record)]
    if record.overheads:
        return blocks + tables.overheads(record)
    sections: dict[str, list[Block]] = {
        "Decision": [*_decisions(record)],
        "Limits of the evidence": [Bullets(limits(record))],
    }
    sections |= _net_sections(record) if record.programs else _tensor_sections(record)
    for title, content in sections.items():
        blocks += _section(Heading(2, title), *content)
    return blocks


def _net_sections(record: Record) -> dict[str, list[Block]]:
    return {
        "Figures": [Paragraph(nets.LEGEND), *nets.against_twins(record), *nets.figures(record)],
        "Each program in detail": nets.details(record),
    }


def _tensor_sections(record: Record) -> dict[str, list[Block]]:
    pictures = plots.time_against_size(record)
    for claim in claims_of(record):
        pictures += plots.speedups(record, claim)
    cases = [
        Details(
            row.case.name,
            [tables.samples(record, row), tables.estimates(row), tables.kernels(row)],
            len(record.rows) == 1,
        )
        for row in record.rows
        if any(result.status == "ok" for result in row.results.values())
    ]
    return {
        "Figures": [Paragraph(_LEGEND), tables.sets(record), *pictures, tables.figures(record)],
        "Every profile, in µs": [tables.times(record)],
        "Where the time goes": _profiler(record),
        "Agreement with the reference times": tables.agreement(record),
        "Not timed": [tables.untimed(record)],
        "Each case in detail": [*cases],
    }


def figures(record: Record) -> list[Block]:
    """The part of a record that belongs in a manual."""
    blocks: list[Block] = [Heading(3, f"{record.card}: {record.question}"), _provenance(record)]
    if record.overheads:
        return blocks + tables.overheads(record)
    if record.programs:
        return [*blocks, *_decisions(record), *nets.figures(record), Bullets(limits(record))]
    blocks += [*_decisions(record), tables.sets(record), tables.figures(record)]
    if any(claim.against for claim in record.claims):
        blocks.append(tables.times(record))
    return [*blocks, *_profiler(record)[:2], *tables.agreement(record), Bullets(limits(record))]


def update_page(path: Path, records: list[Record]) -> None:
    """Replaces what lies between the markers of a Markdown page, and adds them if it has none.

    Nets have markers of their own. The part of a kind with no records stays as it is.
    """
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    of_nets = [record for record in records if record.programs]
    of_tensors = [record for record in records if not record.programs]
    if of_tensors or not of_nets:
        text = _replace(path, text, (BEGIN, END), _LEGEND, of_tensors)
    if of_nets:
        text = _replace(path, text, (NETS_BEGIN, NETS_END), nets.LEGEND, of_nets)
    write_text(path, text)


def _replace(
    path: Path, text: str, markers: tuple[str, str], legend: str, records: list[Record]
) -> str:
    first, last = markers
    if first not in text and last not in text:
        text = f"{text.rstrip()}\n\n{first}{last}\n".lstrip()
    before, begin, rest = text.partition(first)
    _, end, after = rest.partition(last)
    if not begin or not end:
        raise LabError(f"{path} needs the line {first} and, after it, the line {last}")
    blocks = [Paragraph(legend), *(block for record in records for block in figures(record))]
    return f"{before}{first}\n\n{to_markdown(blocks)}\n{last}{after}"
