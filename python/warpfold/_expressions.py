"""A user's C++ expressions: checking that each keeps to its place, and pointing into it."""

import re
import textwrap
from collections.abc import Iterable
from dataclasses import dataclass

from warpfold import _errors

MAX_CHARACTERS = 10_000

_TOKEN = re.compile(
    r"""(?P<space>[ \n]+)
      | (?P<refused>//|/\*|<%|%>|<:(?!:)|:>|%:|\?\?|\+\+|--|(?:[-+*/%&|^]|<<|>>)=|=(?!=))
      | (?P<number>\.?[0-9](?:[eEpP][-+]|[0-9A-Za-z_.])*)
      | (?P<name>[A-Za-z_][A-Za-z0-9_]*)
      | (?P<operator>[=!<>]=|::|[-+*/%&|^~!<>?:.,()])""",
    re.VERBOSE,
)

# Words that begin something other than a value.
_REFUSED_WORDS = {"asm", "new", "delete", "throw", "this", "return", "and_eq", "or_eq", "xor_eq"}

# As GCC and Clang write a place, and as NVRTC does.
_PLACE = re.compile(r"^(?P<file>[^\s:(]+)(?::(?P<line>\d+):(?P<column>\d+)|\((?P<row>\d+)\)): ")
_ERROR = re.compile(r"\berror(?: #[-\w]+)?: (.*)")


@dataclass(frozen=True)
class Expression:
    """Checked text. `label` names it in messages, and as a file name for the compiler."""

    label: str
    text: str
    variables: frozenset[str]  # The names in it, but not of members or of functions.

    def in_source(self, before: str, after: str) -> str:
        """The text between those two, so placed that a compiler reports its lines and columns."""
        start = f'\n#line 1 "{self.label}"\n'
        return f'{start}{before}({start}{self.text}\n){after}\n#line 1 "generated"\n'


def _pointing(operation: str, label: str, text: str, offset: int, message: str) -> str:
    before = text[:offset].split("\n")
    line = text.split("\n")[len(before) - 1]
    shown = "".join(character if character.isprintable() else "?" for character in line)
    caret = " " * len(before[-1]) + "^"
    return f"{operation}: in {label}, line {len(before)}: {message}\n    {shown}\n    {caret}"


def _why_refused(token: str) -> str:
    if token in ("//", "/*"):
        return "an expression cannot hold a comment"
    if token.endswith("=") or token in ("++", "--"):
        return f"an expression cannot assign with {token!r}; write only the new value"
    return f"an expression cannot hold {token!r}; use numbers, names, operators and calls"


def parse(operation: str, label: str, given: object) -> Expression:
    """Raise CompileError unless `given` can only be read as one expression."""
    if not isinstance(given, str):
        raise _errors.TypeError(
            f"{operation}: {label} must be C++ text in a str, not {type(given).__name__}"
        )
    if len(given) > MAX_CHARACTERS:
        raise _errors.ValueError(
            f"{operation}: {label} has {len(given)} characters; use at most {MAX_CHARACTERS}"
        )
    text = textwrap.dedent(re.sub(r"\r\n?", "\n", given).expandtabs(4)).strip("\n").rstrip()

    def refuse(offset: int, message: str) -> _errors.CompileError:
        return _errors.CompileError(_pointing(operation, label, text, offset, message))

    if not text:
        raise refuse(0, "the expression is empty")
    variables = set()
    opened: list[tuple[int, bool]] = []  # Each open parenthesis, and whether it begins a call.
    previous = ""
    at = 0
    while at < len(text):
        match = _TOKEN.match(text, at)
        token = match[0] if match else text[at]
        if not match or match["refused"] or token in _REFUSED_WORDS:
            raise refuse(at, _why_refused(token))
        if match["name"] and (token.startswith("_") or "__" in token):
            raise refuse(at, f"{token!r} is a name that C++ reserves")
        if match["name"] and previous != "." and not text[match.end() :].lstrip().startswith("("):
            variables.add(token)
        if token == "(":
            opened.append((at, previous.isidentifier()))
        elif token == ")":
            if not opened:
                raise refuse(at, "this ')' closes nothing")
            opened.pop()
        elif token == "," and not (opened and opened[-1][1]):
            raise refuse(at, "a comma outside a call would drop the value before it")
        previous = previous if match["space"] else token
        at = match.end()
    if opened:
        raise refuse(opened[-1][0], "this '(' is never closed")
    return Expression(label, text, frozenset(variables))


def _column(place: re.Match[str], following: list[str]) -> int:
    if place["column"]:
        return int(place["column"]) - 1
    # NVRTC shows the line, indented by two, with a caret below it.
    for line in following:
        if line.strip() == "^":
            return line.index("^") - 2
        if _PLACE.match(line):
            break
    return 0


def locate(operation: str, expressions: Iterable[Expression], log: str) -> str | None:
    """The compiler's first error as a message that points into the expression at fault, if any."""
    texts = {expression.label: expression.text for expression in expressions}
    lines = log.splitlines()
    errors = [
        (number, found) for number, line in enumerate(lines) if (found := _ERROR.search(line))
    ]
    if not errors:
        return None
    first, message = errors[0]
    # An error inside a template has the user's line in a note, before it or after.
    end = errors[1][0] if len(errors) > 1 else len(lines)
    for number in (*range(first, end), *reversed(range(first))):
        place = _PLACE.match(lines[number])
        if place and place["file"] in texts:
            label, row = place["file"], int(place["line"] or place["row"])
            column = _column(place, lines[number + 1 :])
        elif noted := re.search(r'at line (\d+) of "?([^\s"]+)', lines[number]):
            label, row, column = noted[2], int(noted[1]), 0
        else:
            continue
        if label in texts:
            rows = texts[label].split("\n")
            offset = sum(len(each) + 1 for each in rows[: row - 1]) + max(column, 0)
            offset = min(offset, len("\n".join(rows[:row])))
            plain = re.sub(r"warpfold::device::(expressions::(Op::)?)?", "", message[1])
            return _pointing(operation, label, texts[label], offset, plain)
    return None
