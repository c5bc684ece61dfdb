"""A report as a list of blocks of plain text, and its forms in Markdown and on a terminal."""

import re
from dataclasses import dataclass

from ..decision import Decision


@dataclass(frozen=True)
class Heading:
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str


@dataclass(frozen=True)
class Bullets:
    items: list[str]


@dataclass(frozen=True)
class Table:
    """A column with nothing but "-" and empty cells is left out when the table is shown."""

    header: list[str]
    rows: list[list[str]]

    def columns(self) -> list[tuple[list[str], bool]]:
        """Each column from its header down, and whether it holds numbers."""
        every = map(list, zip(self.header, *self.rows, strict=True))
        number = re.compile(r"[-+]?[\d.]*( of \d+| x \d+| ([KMG]i)?B|e-\d+|[%*])?")
        return [
            (cells, all(map(number.fullmatch, cells[1:])))
            for cells in every
            if set(cells[1:]) - {"", "-"}
        ]


@dataclass(frozen=True)
class Plot:
    """Shown only in HTML. Whoever draws it escapes the text in `svg`."""

    svg: str
    caption: str


@dataclass(frozen=True)
class Details:
    """A part that the HTML page folds away."""

    title: str
    blocks: "list[Block]"
    open: bool = False


Block = Heading | Paragraph | Bullets | Table | Plot | Details | Decision


def format_us(us: float | None) -> str:
    if us is None:
        return "-"
    return f"{us:.2f}" if abs(us) < 100 else f"{us:.1f}" if abs(us) < 1000 else f"{us:.0f}"


def format_bytes(count: float | None) -> str:
    if count is None:
        return "-"
    for unit, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
        if count >= size:
            return f"{count / size:.4g} {unit}"
    return f"{count:.0f} B"


def _escape(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&#]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))


def _markdown_block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"{'#' * level} {_escape(text)}"
        case Paragraph(text):
            return _escape(text)
        case Bullets(items):
            return "\n".join(f"- {_escape(item)}" for item in items)
        case Table() if columns := block.columns():
            marked = [
                [_escape(cells[0]), "---:" if numbers else "---", *map(_escape, cells[1:])]
                for cells, numbers in columns
            ]
            return "\n".join(f"| {' | '.join(line)} |" for line in zip(*marked, strict=True))
        case Details(title, blocks):
            return f"**{_escape(title)}**\n\n{to_markdown(blocks)}".rstrip()
        case Decision(statement, verdict, evidence, caveats):
            words = " ".join([statement, evidence, *caveats])
            return f"**{verdict.capitalize()}:** {_escape(words)}"
    return ""


def to_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(filter(None, map(_markdown_block, blocks))) + "\n"


def _text_block(block: Block) -> str:
    match block:
        case Table():
            padded = [
                [(cell.rjust if numbers else cell.ljust)(max(map(len, cells))) for cell in cells]
                for cells, numbers in block.columns()
            ]
            return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))
        case Paragraph(text):
            return text
        case Bullets(items):
            return "\n".join(items)
        case Decision(statement, verdict, evidence, caveats):
            return "\n  ".join([f"{verdict}: {statement}", evidence, *caveats])
    return ""


def to_text(blocks: list[Block]) -> str:
    """Tables, paragraphs, lists and decisions, in characters that any terminal has."""
    return "\n\n".join(filter(None, map(_text_block, blocks))).replace("µ", "u")
