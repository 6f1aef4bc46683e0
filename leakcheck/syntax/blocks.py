"""Parse and lower one cell, or say why that cannot be done."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from leakcheck.sources.document import CONFLICT, CONFLICT_MARKER, Kind
from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.lines import Line, LineScanner
from leakcheck.sources.magics import AUTOMAGIC
from leakcheck.sources.sections import marked_cells, sections
from leakcheck.syntax import tree
from leakcheck.syntax.assigned import names_seemingly_assigned
from leakcheck.syntax.concrete import Concrete, ParseError, parse_concrete
from leakcheck.syntax.limits import RefusedError, check_limits
from leakcheck.syntax.statements import Lowering

# Few enough for LibCST's tree to be lowered and freed while it is still in the processor's cache.
_LINES_AT_ONCE = 12
_CONTINUES_STATEMENT = re.compile(r"(?:else|elif|except|finally)\b")
_REMEMBERED_CELLS = 1024
_LARGEST_REMEMBERED = 20_000


class Block(NamedTuple):
    """A lowered cell. It knows nothing of its number, so it stays valid when other cells are added or moved."""

    lines: list[Line]
    statements: list[tree.Statement]
    cause: str | None = None
    """Why it could not be lowered. Its one statement is then `Unreadable`, and stands where the fault is."""


def lower_script(text: str, kind: Kind) -> list[Block]:
    parts = sections(text, kind)
    if len(parts) > 1:
        return [_lower_cell(part) for part in parts]
    # A marker may stand inside a function, so a script is cut into cells only if it does not parse whole.
    block = _lower(parts[0])
    return [_lower_cell(cell) for cell in marked_cells(text)] if block.cause and kind == "marked" else [block]


def lower_notebook_cell(text: str, path: Path, copy: int) -> Block:
    """Nodes compare by identity, so each notebook, and each `copy` of a text in it, gets its own."""
    if len(text) > _LARGEST_REMEMBERED:
        return _lower_cell(Excerpt.whole(text))
    return _remembered(text, path, copy)


@lru_cache(_REMEMBERED_CELLS)
def _remembered(text: str, _path: Path, _copy: int) -> Block:
    return _lower_cell(Excerpt.whole(text))


def _lower_cell(source: Excerpt) -> Block:
    block = _lower(source)
    if block.cause and re.search(rf"(?m)^[ \t]*{AUTOMAGIC}", source.text):
        return _lower(source, automagic=True)
    return block


def _lower(source: Excerpt, automagic: bool = False) -> Block:
    scanner = LineScanner(automagic)
    statements = []
    try:
        scanner.add_cell(source)
        for lines in _batches(scanner.lines):
            statements += Lowering(lines).statements(_parse(lines).body)
    except RefusedError as error:
        return _unreadable(source, error.cause, error.line.source, min(error.line.start + error.offset, error.line.end))
    except RecursionError:
        return _unreadable(source, "it is nested too deeply", source, len(source.text) - len(source.text.lstrip()))
    return Block(scanner.lines, statements)


def _batches(lines: list[Line]) -> Iterator[list[Line]]:
    """Cut between top-level statements."""
    start, at = 0, _LINES_AT_ONCE
    while at < len(lines):
        if lines[at].indent or lines[at - 1].code[0] == "@" or _CONTINUES_STATEMENT.match(lines[at].code):
            at += 1
        else:
            yield lines[start:at]
            start, at = at, at + _LINES_AT_ONCE
    if lines:
        yield lines[start:]


def _parse(lines: list[Line]) -> Concrete:
    code = "\n".join([line.indent + line.code for line in lines]) + "\n"
    check_limits(lines, len(code))
    try:
        return parse_concrete(code)
    except ParseError as error:
        raise _syntax_error(error, lines, code) from None


def _syntax_error(error: ParseError, lines: list[Line], code: str) -> RefusedError:
    if place := re.search(r" at byte range (\d+)\.\.\d+$", error.message):
        offset = len(code.encode()[: int(place[1])].decode(errors="ignore"))
    else:
        offset = sum(len(text) + 1 for text in code.split("\n")[: error.line - 1]) + error.column
    for line in lines:
        offset -= len(line.indent)
        if offset <= len(line.code):
            break
        offset -= len(line.code) + 1
    else:
        offset = len(line.code)
    if re.match(r"print[ \t]+[\w'\">]", line.code):
        return RefusedError("`print` without parentheses is Python 2 syntax", line)
    detail = re.sub(r"^\w+ error: | at byte range .*$", "", error.message.partition("\n")[0])
    return RefusedError(f"invalid syntax ({detail})", line, max(offset, 0))


def _unreadable(cell: Excerpt, cause: str, source: Excerpt, at: int) -> Block:
    """A block that stands for the rest of the physical line at offset `at` of `source`."""
    if conflict := re.search(CONFLICT_MARKER, cell.text):
        cause, source, at = CONFLICT, cell, conflict.start()
    text = source.text + "\n"
    if text[at] == "\n":
        at = text.rfind("\n", 0, at) + 1
    line = Line("", "pass", source, at, text.index("\n", at), "ignored")
    statement = tree.Unreadable(names_seemingly_assigned(cell.text))
    statement.origin = (line, 0)
    return Block([line], [statement], cause)
