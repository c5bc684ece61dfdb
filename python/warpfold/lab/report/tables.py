"""The tables of a report."""

from statistics import geometric_mean

from ..experiment import set_names
from ..overheads import OUR_CALL, PASSED_CALLS, TAKEN_CALL, TORCH_CALL
from ..record import Record, Result, Row
from ..summary import (
    device_time,
    fastest,
    floor_us,
    median_us,
    speedup,
    summarize,
    target_us,
    with_options,
    with_role,
)
from .document import Block, Paragraph, Table, format_bytes, format_us

AGREEMENT = 0.05
# Below this, a call is mostly launch latency, which varies between machines with the same card.
AGREEMENT_BYTES = 16_000_000


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _mean(ratios: list[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return geometric_mean(known) if known else None


def _cost(ratio: float | None) -> str:
    return "-" if ratio is None else f"{ratio - 1:+.1%}"


def _time(row: Row, profile: str) -> str:
    """The median with a star if it is noisy, or what went wrong."""
    if summary := device_time(row, profile):
        return format_us(summary.p50) + ("*" if summary.noisy else "")
    result = row.results.get(profile)
    return result.status if result and result.status != "skipped" else "-"


def _timed(row: Row) -> list[tuple[str, Result]]:
    return [(name, result) for name, result in row.results.items() if result.status == "ok"]


def _met(record: Record, row: Row) -> bool | None:
    """None without a target or without warpfold in the run. A row left untimed has missed."""
    ours = with_options(record)
    target, us = target_us(record, row), median_us(row, ours)
    return None if not target or not ours else us is not None and us <= target


def _against_target(record: Record, row: Row) -> list[str]:
    words = {True: "yes", False: "no", None: "-"}
    return [format_us(target_us(record, row)), words[_met(record, row)]]


def sets(record: Record) -> Table:
    """Geometric means for each set, and for all of them."""
    ours, invariant = with_options(record), with_options(record, invariant=True)
    peers, floor = with_role(record, "peer"), with_role(record, "floor")
    groups = {
        name or "-": [row for row in record.rows if row.case.set == name]
        for name in set_names(record)
    }
    lines = []
    for name, rows in (groups | ({"all": record.rows} if len(groups) > 1 else {})).items():
        speedups = [speedup(row, ours, peers) for row in rows]
        costs = [speedup(row, ours, [invariant]) for row in rows]
        met = [each for row in rows if (each := _met(record, row)) is not None]
        lines.append(
            [
                name,
                f"{sum(bool(median_us(row, ours)) for row in rows)} of {len(rows)}",
                f"{sum(met)} of {len(met)}" if met else "-",
                _number(_mean(speedups), ".2f"),
                _number(min(filter(None, speedups), default=None), ".2f"),
                _number(_mean([speedup(row, ours, floor) for row in rows]), ".0%"),
                _cost(_mean(costs)),
                _cost(max(filter(None, costs), default=None)),
            ]
        )
    header = ["Set", "Timed", "On target", "Speed-up", "Lowest", "Of floor", "Invariant", "Highest"]
    return Table(header, lines if ours else [])


def figures(record: Record) -> Table:
    """warpfold's own plan on each case."""
    ours, invariant = with_options(record), with_options(record, invariant=True)
    peers, floor = with_role(record, "peer"), with_role(record, "floor")
    lines = [
        [
            row.case.name,
            _time(row, ours),
            *_against_target(record, row),
            _time(row, fastest(row, floor)),
            _number(speedup(row, ours, floor), ".0%"),
            fastest(row, peers) or "-",
            _time(row, fastest(row, peers)),
            _number(speedup(row, ours, peers), ".2f"),
            _cost(speedup(row, ours, [invariant])),
        ]
        for row in record.rows
    ]
    header = ["Case", "warpfold µs", "Target µs", "Met", "Floor µs", "Of floor", "Best peer"]
    return Table([*header, "Its µs", "Speed-up", "Invariant"], lines if ours else [])


def times(record: Record, *, verdicts: bool = False) -> Table:
    """Every profile on every case; with `verdicts`, warpfold's plan, target and speed-up too."""
    names = [profile.name for profile in record.profiles]
    lines = [[row.case.name, *(_time(row, name) for name in names)] for row in record.rows]
    ours = with_options(record)
    if not verdicts or not ours:
        return Table(["Case", *names], lines)
    for line, row in zip(lines, record.rows, strict=True):
        gain = _number(speedup(row, ours, with_role(record, "peer")), ".2f")
        plan = row.results[ours].variant if ours in row.results else ""
        line += [*_against_target(record, row), gain, plan]
    return Table(["Case", *names, "Target", "Met", "Speed-up", "Plan"], lines)


def samples(record: Record, row: Row) -> Table:
    """The percentiles of each profile on one case."""
    floor, lines = floor_us(record, row), []
    for name, result in _timed(row):
        device, total = summarize(result.device_us), summarize(result.total_us)
        both = [
            " / ".join(map(format_us, (each.p50, each.p95, each.p99))) + "*" * each.noisy
            for each in (device, total)
        ]
        lines.append(
            [
                name,
                result.variant,
                both[0] if record.device == "cuda" else "-",
                both[1],
                f"{row.case.moved_bytes / device.p50 / 1e3:.1f}",
                _number(floor and floor / device.p50, ".0%"),
                str(len(result.kernels) or "-"),
                f"{len(result.device_us)} x {result.calls}",
                f"{result.error:.1e}" if result.error else "-",
            ]
        )
    header = ["Profile", "Plan", "Device µs p50 / p95 / p99", "End to end µs p50 / p95 / p99"]
    return Table([*header, "GB/s", "Of floor", "Launches", "Samples x calls", "Error"], lines)


def estimates(row: Row) -> Table:
    """The traffic that warpfold's plans predict."""
    keys = ("read_bytes", "written_bytes", "partial_bytes", "scratch_bytes")
    lines = [
        [name, *(format_bytes(result.plan.get(key)) for key in keys), str(result.plan["reason"])]
        for name, result in _timed(row)
        if "reason" in result.plan
    ]
    estimated = [f"{what} (estimated)" for what in ("Read", "Written", "Partials", "Scratch")]
    return Table(["Profile", *estimated, "Why this plan"], lines)


def kernels(row: Row) -> Table:
    """Each launch's resources, from the driver."""
    lines = [
        [
            name,
            kernel.name[:60],
            f"{kernel.blocks} x {kernel.block_threads}",
            str(kernel.registers),
            format_bytes(kernel.shared_bytes),
            f"{kernel.occupancy:.0%}",
        ]
        for name, result in _timed(row)
        for kernel in result.kernels
    ]
    header = ["Profile", "Kernel", "Blocks x threads", "Registers", "Shared memory"]
    return Table([*header, "Theoretical occupancy"], lines)


def profiled(row: Row) -> Table:
    """Splits each call's device time by what Nsight Compute saw of its kernels."""
    lines = []
    for name, result in _timed(row):
        if not result.profiled:
            continue
        main = max(result.profiled, key=lambda kernel: kernel.time_us)
        inside = sum(kernel.time_us for kernel in result.profiled)
        device = summarize(result.device_us).p50
        lines.append(
            [
                name,
                str(len(result.profiled)),
                *map(format_us, (device, main.time_us, inside - main.time_us, device - inside)),
                f"{main.occupancy:.0%}",
                f"{main.dram_share:.0%}",
                format_bytes(sum(kernel.dram_read_bytes for kernel in result.profiled)),
                format_bytes(sum(kernel.dram_written_bytes for kernel in result.profiled)),
            ]
        )
    header = ["Profile", "Launches", "Device µs", "Main kernel µs", "Other kernels µs", "Rest µs"]
    return Table([*header, "Achieved occupancy", "Of DRAM peak", "Read", "Written"], lines)


def untimed(record: Record) -> Table:
    """Why results are missing, with equal causes on one line."""
    causes: dict[tuple[str, str, str], list[str]] = {}
    for row in record.every_row:
        for name, result in row.results.items():
            if result.status != "ok":
                causes.setdefault((name, result.status, result.note), []).append(row.case.name)
    lines = [
        [name, status, cases[0] if len(cases) == 1 else f"{len(cases)} cases", note]
        for (name, status, note), cases in sorted(causes.items())
    ]
    return Table(["Profile", "Outcome", "Case", "Cause"], lines)


def agreement(record: Record) -> list[Block]:
    """The peers' times against those that the experiment brings for this card."""
    if record.card != record.reference_card or not record.method.rotation_bytes:
        return []
    pairs = [
        (row.case.name, profile.name, us, reference)
        for row in record.rows
        if row.case.input_bytes >= AGREEMENT_BYTES
        for profile in record.profiles
        if (reference := row.case.reference_us.get(profile.peer))
        and (us := median_us(row, profile.name))
    ]
    apart = [
        [case, name, format_us(us), format_us(reference), _cost(us / reference)]
        for case, name, us, reference in pairs
        if abs(us / reference - 1) > AGREEMENT
    ]
    text = (
        f"On cases of {AGREEMENT_BYTES // 10**6} MB and more, {len(pairs) - len(apart)} of "
        f"{len(pairs)} times of the peers and the floor are within {AGREEMENT:.0%} of the "
        "experiment's reference times for this card."
    )
    table = Table(["Case", "Profile", "Measured µs", "Reference µs", "Difference"], apart)
    return [Paragraph(text), table] if pairs else []


def overheads(record: Record) -> list[Block]:
    """The costs that device time leaves out."""
    medians = {name: summarize(values).p50 for name, values in record.overheads.items()}
    lines = [
        [name, format_us(medians[name]), format_us(max(values)), str(len(values))]
        for name, values in record.overheads.items()
    ]
    blocks: list[Block] = [Table(["Wall time of", "Median µs", "Most µs", "Samples"], lines)]
    if OUR_CALL in medians and TORCH_CALL in medians:
        share = medians[OUR_CALL] / medians[TORCH_CALL]
        blocks.append(Paragraph(f"One call costs {share:.2f} of PyTorch's."))
    if TAKEN_CALL in medians:
        share = medians[TAKEN_CALL] / medians[TORCH_CALL]
        added = " and ".join(
            f"{medians[enabled] - medians[plain]:.1f} µs more for a sum {what}"
            for what, (plain, enabled) in PASSED_CALLS.items()
            if plain in medians
        )
        text = f"Under enable() a taken call costs {share:.2f} of PyTorch's, a passed one {added}."
        blocks.append(Paragraph(text))
    return blocks
