"""A report as one HTML page that loads nothing and runs nothing."""

from html import escape
from pathlib import Path

from ..decision import Decision
from .document import Block, Bullets, Details, Heading, Paragraph, Plot, Table

_ALARMS = {"no", "wrong", "failed"}
_LONG_CELL = 60

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
<main>
{body}
</main>
</html>
"""


def _cell(tag: str, text: str, numbers: bool) -> str:
    styles = {"number": numbers, "alarm": text in _ALARMS, "long": len(text) > _LONG_CELL}
    chosen = " ".join(style for style, applies in styles.items() if applies)
    attribute = f' class="{chosen}"' if chosen else ""
    return f"<{tag}{attribute}>{escape(text)}</{tag}>"


def _list(items: list[str]) -> str:
    return f"<ul>{''.join(f'<li>{escape(item)}</li>' for item in items)}</ul>" if items else ""


def _block(block: Block) -> str:
    match block:
        case Heading(level, text):
            return f"<h{level}>{escape(text)}</h{level}>"
        case Paragraph(text):
            return f"<p>{escape(text)}</p>"
        case Bullets(items):
            return _list(items)
        case Table() if columns := block.columns():
            marked = [
                [_cell("td" if at else "th", cell, numbers) for at, cell in enumerate(cells)]
                for cells, numbers in columns
            ]
            lines = "\n".join(f"<tr>{''.join(line)}</tr>" for line in zip(*marked, strict=True))
            return f'<div class="scroll"><table>{lines}</table></div>'
        case Plot(svg, caption):
            words = f"<figcaption>{escape(caption)}</figcaption>"
            return f'<figure><div class="scroll">{svg}</div>{words}</figure>'
        case Details(title, blocks, is_open):
            summary = f"<summary>{escape(title)}</summary>"
            return f"<details{' open' * is_open}>{summary}{''.join(map(_block, blocks))}</details>"
        case Decision(statement, verdict, evidence, caveats):
            return (
                f'<div class="decision {verdict.replace(" ", "-")}"><b>{verdict}</b>'
                f"<h3>{escape(statement)}</h3><p>{escape(evidence)}</p>{_list(caveats)}</div>"
            )
    return ""


def to_html(title: str, blocks: list[Block]) -> str:
    style = (Path(__file__).parent / "page.css").read_text(encoding="utf-8")
    return _PAGE.format(title=escape(title), style=style, body="\n".join(map(_block, blocks)))
