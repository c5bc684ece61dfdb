"""Finds slowdowns between two records of the same cases on the same card."""

from dataclasses import dataclass

from .errors import LabError
from .nets.profiles import COMMAND
from .record import Record
from .report.document import Table, format_us
from .summary import device_time, noise, with_role

# How far two runs of the same code may differ.
DEFAULT_TOLERANCE = {"cuda": 0.03, "cpu": 0.10}


@dataclass(frozen=True)
class Comparison:
    """`regressions` counts warpfold's results that are slower, or are no longer timed."""

    table: Table
    regressions: int


def _require_comparable(old: Record, new: Record) -> None:
    if (old.device, old.card) != (new.device, new.card):
        raise LabError(f"the records are from different cards: {old.card} and {new.card}")
    if old.method.rotation_bytes != new.method.rotation_bytes:
        raise LabError("the records differ in how they rotate inputs; run both with one method")
    before, after = ({row.case.name for row in record.every_row} for record in (old, new))
    if odd := before ^ after:
        raise LabError(
            f"the records hold different cases: {min(odd)!r} is in only one ({len(odd)} in all); "
            "run both with the same experiment and filters"
        )
    if not old.complete or not new.complete:
        raise LabError("one of the runs was interrupted; run it again")


def compare(old: Record, new: Record, tolerance: float | None = None) -> Comparison:
    """Peers are listed too, since their drift shows the machine's, but they never count."""
    _require_comparable(old, new)
    least = DEFAULT_TOLERANCE.get(new.device, 0.1) if tolerance is None else tolerance
    shared = [profile.name for profile in new.profiles if profile in old.profiles]
    ours = set(with_role(new, "ours")) | {p.name for p in new.profiles if p.peer == COMMAND}
    old_rows = {row.case.name: row for row in old.every_row}
    lines, regressions = [], 0
    for row in new.every_row:
        for name in shared:
            before, after = device_time(old_rows[row.case.name], name), device_time(row, name)
            if not before:
                continue
            if after:
                ratio, margin = after.p50 / before.p50, 1 + noise(before, after, least)
                verdict = "slower" if ratio > margin else "faster" if ratio * margin < 1 else ""
                figures = [format_us(after.p50), f"{ratio - 1:+.1%}", f"{margin - 1:.1%}"]
            else:
                verdict, figures = "no longer timed", ["-"] * 3
            regressions += name in ours and verdict not in ("", "faster")
            lines.append([row.case.name, name, format_us(before.p50), *figures, verdict])
    if not any(line[1] in ours for line in lines):
        raise LabError("the records have no timed profile of warpfold in common")
    header = ["Case", "Profile", "Old µs", "New µs", "Change", "Noise", "Verdict"]
    return Comparison(Table(header, lines), regressions)
