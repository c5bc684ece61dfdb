"""Draws docs/suite.svg, the README's plot, from the GPU's table in docs/performance.md."""

from html import escape
from itertools import groupby, takewhile
from pathlib import Path
from typing import NamedTuple

DOCS = Path(__file__).resolve().parent.parent / "docs"
LEFT, TOP, WIDTH, HEIGHT = 56, 56, 760, 200
MOST = 1.3
OURS, PEER = "#0b63ce", "#c2570c"


class Row(NamedTuple):
    case: str
    ours: float
    peer: float


def read_rows(page: str) -> list[Row]:
    """The speeds of the first table that has a floor, as shares of the floor's."""
    lines = page[page.index("| Case | warpfold µs |") :].splitlines()
    head, _, *table = (line.strip("| ").split(" | ") for line in takewhile(bool, lines))
    rows = []
    for cells in table:
        cell = dict(zip(head, cells, strict=True))
        floor = float(cell["Floor µs"])
        ours, peer = float(cell["warpfold µs"]), float(cell["Its µs"])
        rows.append(Row(cell["Case"], floor / ours, floor / peer))
    return rows


def family(row: Row) -> str:
    operation = row.case.split()[0]
    if operation.startswith("arg"):
        return "argmax, argmin"
    if operation in ("sum", "mean", "amax"):
        return "sum, mean, max"
    if operation.startswith(("topk", "sort")):
        return "top-k, sort"
    return "softmax" if "softmax" in operation or operation.startswith("log") else "statistics"


def text(x: float, y: float, words: str, anchor: str = "start", fill: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{fill}">{words}</text>'


def line(x1: float, y1: float, x2: float, y2: float, stroke: str) -> str:
    return f'<path d="M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}" stroke="{stroke}"/>'


def y_of(share: float) -> float:
    return TOP + HEIGHT * (1 - min(share, MOST) / MOST)


def draw(rows: list[Row]) -> str:
    parts = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(LEFT, 20, "Speed on an H100, as a share of a kernel that only moves the bytes"),
        text(LEFT, 40, "● warpfold", fill=OURS),
        text(LEFT + 100, 40, "● the best of PyTorch, torch.compile, CUB and CuPy", fill=PEER),
    ]
    for share in (0, 0.25, 0.5, 0.75, 1):
        y = y_of(share)
        parts.append(line(LEFT, y, LEFT + WIDTH, y, "#888" if share == 1 else "#e3e3e3"))
        parts.append(text(LEFT - 8, y + 4, f"{share:.0%}", "end"))
    ordered = sorted(rows, key=lambda row: (family(row), -row.peer))
    groups = [(name, list(members)) for name, members in groupby(ordered, family)]
    step = WIDTH / (len(rows) + len(groups))
    x = float(LEFT)
    for name, members in groups:
        parts.append(text(x + step * (len(members) + 1) / 2, TOP + HEIGHT + 20, name, "middle"))
        for row in members:
            x += step
            parts.append(f"<g><title>{escape(row.case)}</title>")
            parts.append(line(x, y_of(row.ours), x, y_of(row.peer), "#bbb"))
            for share, fill in ((row.peer, PEER), (row.ours, OURS)):
                parts.append(f'<circle cx="{x:.0f}" cy="{y_of(share):.0f}" r="4" fill="{fill}"/>')
            parts[-1] += "</g>"
        x += step
    box = f'viewBox="0 0 {LEFT + WIDTH + 16} {TOP + HEIGHT + 32}"'
    font = 'font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {box} {font}>', *parts, "</svg>\n"])


if __name__ == "__main__":
    page = (DOCS / "performance.md").read_text(encoding="utf-8")
    (DOCS / "suite.svg").write_text(draw(read_rows(page)), encoding="utf-8")
