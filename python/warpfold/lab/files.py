"""Files that appear whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import LabError


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuses to replace one of the inputs, or a pipe, a device or a folder."""
    if not path.exists():
        return
    if not path.is_file():
        raise LabError(f"the output {path} is not a regular file; choose another name")
    if any(each.exists() and path.samefile(each) for each in inputs):
        raise LabError(f"the output {path} would replace an input; choose another name")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a temporary path, which becomes `path` if the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.getpid()}-{path.name}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Replaces `path` in one step."""
    with replacing(path) as temporary:
        temporary.write_text(text, encoding="utf-8")
