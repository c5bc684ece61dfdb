"""Plots as inline SVG. Colours come from the page's style sheet, by class."""

import math
from collections.abc import Callable
from html import escape
from statistics import median

from ..case import Claim
from ..decision import rivals, rows_of
from ..record import Record
from ..summary import floor_us, median_us, speedup, with_role
from .document import Plot, format_bytes, format_us

_WIDTH = 960
_SERIES_COLOURS = 10


def _svg(height: float, label: str, parts: list[str]) -> str:
    box = f'viewBox="0 0 {_WIDTH} {height:.0f}"'
    return f'<svg {box} role="img" aria-label="{escape(label)}">{"".join(parts)}</svg>'


def _text(x: float, y: float, text: str, anchor: str = "middle") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _line(style: str, *points: tuple[float, float]) -> str:
    return f'<polyline class="{style}" points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in points)}"/>'


def _dot(style: str, x: float, y: float, tip: str) -> str:
    place = f'cx="{x:.1f}" cy="{y:.1f}" r="4"'
    return f'<circle class="{style}" {place}><title>{escape(tip)}</title></circle>'


def _box(style: str, x: float, y: float, width: float, height: float, opacity: float = 1) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
    return f'<rect class="{style}" {place} rx="2" opacity="{opacity:.2f}"/>'


def _log_axis(
    values: list[float], steps: list[float], start: float, end: float
) -> tuple[Callable[[float], float], list[float]]:
    """A scale from values to positions, and at most ten of `steps` as its ticks."""
    low, high = min(values) / 1.3, max(values) * 1.3
    ticks = [step for step in steps if low <= step <= high]

    def scale(value: float) -> float:
        return start + (end - start) * math.log(value / low) / math.log(high / low)

    return scale, ticks[:: math.ceil(len(ticks) / 10) or 1]


def time_against_size(record: Record) -> list[Plot]:
    """A dot for each timed result, and the floor as a line."""
    floors: dict[int, list[float]] = {}
    for row in record.rows:
        if floor := floor_us(record, row):
            floors.setdefault(row.case.moved_bytes, []).append(floor)
    rows = sorted(record.rows, key=lambda row: row.case.moved_bytes)
    series = {
        profile.name: points
        for profile in record.profiles
        if profile.name not in with_role(record, "floor")
        and (points := [(row.case, us) for row in rows if (us := median_us(row, profile.name))])
    }
    if not series:
        return []
    sizes = [float(row.case.moved_bytes) for row in rows]
    every = [us for points in series.values() for _, us in points]
    every += map(median, floors.values())
    left, right, top, bottom = 64, _WIDTH - 190, 28, 400
    x, x_ticks = _log_axis(sizes, [2.0**power for power in range(64)], left, right)
    round_times = [digit * 10.0**power for power in range(-2, 9) for digit in (1, 2, 5)]
    if max(every) > 1000 * min(every):
        round_times = round_times[::3]
    y, y_ticks = _log_axis(every, round_times, bottom, top)

    parts = [_text(left - 8, 12, "µs", "end"), _text((left + right) / 2, 446, "bytes to move")]
    for tick in x_ticks:
        parts.append(_line("grid", (x(tick), top), (x(tick), bottom)))
        parts.append(_text(x(tick), bottom + 16, format_bytes(tick)))
    for tick in y_ticks:
        parts.append(_line("grid", (left, y(tick)), (right, y(tick))))
        parts.append(_text(left - 8, y(tick), f"{tick:g}", "end"))
    if floors:
        line = [(x(size), y(median(floors[size]))) for size in sorted(floors)]
        parts.append(
            _line("floor", *(line if line[1:] else [(at, line[0][1]) for at in (left, right)]))
        )
        parts.append(_line("floor", (right + 14, top), (right + 34, top)))
        parts.append(_text(right + 42, top, "floor", "start"))
    # Dots are joined only where they are one operation at different sizes.
    joined = len(set(sizes)) == len(sizes) and len({(r.case.op, r.case.dtype) for r in rows}) == 1
    for number, (name, points) in reversed(list(enumerate(series.items()))):
        style = f"series s{number % _SERIES_COLOURS}"
        if joined:
            parts.append(_line(style, *((x(case.moved_bytes), y(us)) for case, us in points)))
        for case, us in points:
            tip = f"{name}: {format_us(us)} µs on {case.name}"
            parts.append(_dot(style, x(case.moved_bytes), y(us), tip))
        legend_y = top + 22 * (number + 1)
        parts += [
            _dot(style, right + 24, legend_y, name),
            _text(right + 42, legend_y, name, "start"),
        ]
    caption = "Median time against size, on logarithmic axes. Lower is faster."
    return [Plot(_svg(max(460, top + 22 * (len(series) + 2)), caption, parts), caption)]


def speedups(record: Record, claim: Claim) -> list[Plot]:
    """A map over rows and columns where the cases form a grid, and otherwise bars."""
    against = rivals(record, claim)
    found = [
        (row, ratio)
        for row in rows_of(record.rows, claim)
        if (ratio := speedup(row, claim.profile, against))
    ]
    if len(found) < 2:
        return []
    rival = against[0] if len(against) == 1 else f"the best of {', '.join(against)}"
    caption = f"Speed-up of {claim.profile} over {rival}."
    cells = {(row.case.rows, row.case.length): ratio for row, ratio in found}
    heights, widths = (sorted(set(extents)) for extents in zip(*cells, strict=True))
    is_grid = (
        len({(row.case.op, row.case.dtype) for row, _ in found}) == 1
        and len(found) == len(cells) > len(heights) * len(widths) / 2
        and 1 < len(widths) <= 16
    )
    if is_grid:
        return _coloured(caption, *_map(cells, heights, widths))
    return bars({row.case.name: ratio for row, ratio in found}, caption)


def _coloured(caption: str, height: float, parts: list[str]) -> list[Plot]:
    caption += " Blue is faster, orange slower."
    return [Plot(_svg(height, caption, parts), caption)]


def _map(
    cells: dict[tuple[int, int], float], heights: list[int], widths: list[int]
) -> tuple[float, list[str]]:
    left, top, step = 110, 50, 44
    across = min(130, (_WIDTH - left) / len(widths))
    parts = [_text(left + across * len(widths) / 2, 12, "columns"), _text(98, 36, "rows", "end")]
    parts += [_text(left + across * (at + 0.5), 36, str(n)) for at, n in enumerate(widths)]
    parts += [_text(98, top + step * (at + 0.5), str(n), "end") for at, n in enumerate(heights)]
    deepest = max(math.log(2), *(abs(math.log(ratio)) for ratio in cells.values()))
    for (rows, columns), ratio in cells.items():
        x, y = left + across * widths.index(columns), top + step * heights.index(rows)
        depth = 0.06 + 0.6 * abs(math.log(ratio)) / deepest
        parts.append(_box("win" if ratio >= 1 else "loss", x, y, across - 3, step - 3, depth))
        parts.append(_text(x + across / 2, y + step / 2, f"{ratio:.2f}x"))
    return top + step * len(heights) + 4, parts


def bars(found: dict[str, float], caption: str) -> list[Plot]:
    """A bar for each speed-up, by name."""
    if not found:
        return []
    step, labels = 22, 370
    x, _ = _log_axis([1, *found.values()], [], labels + 40, _WIDTH - 50)
    bottom = step * len(found) + 4
    parts = [_line("floor", (x(1), 0), (x(1), bottom)), _text(x(1), bottom + 12, "level")]
    for at, (name, ratio) in enumerate(found.items()):
        y, wins = step * (at + 0.5) + 2, ratio >= 1
        start, end = sorted((x(1), x(ratio)))
        parts.append(_text(labels - 10, y, name, "end"))
        parts.append(_box("win" if wins else "loss", start, y - 7, end - start, 14))
        place, anchor = (end + 6, "start") if wins else (start - 6, "end")
        parts.append(_text(place, y, f"{ratio:.2f}x", anchor))
    return _coloured(caption, bottom + 24, parts)
