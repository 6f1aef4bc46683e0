"""Parse and lower one cell, or say why that cannot be done."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from leakcheck.sources.document import CONFLICT, CONFLICT_MARKER, Kind, Scope
from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.lines import Line, LineScanner
from leakcheck.sources.magics import AUTOMAGIC
from leakcheck.sources.sections import marked_cells, sections
from leakcheck.syntax import tree
from leakcheck.syntax.assigned import names_seemingly_assigned
from leakcheck.syntax.concrete import ParseError
from leakcheck.syntax.deferral import deferrable_bodies
from leakcheck.syntax.limits import RefusedError, check_limits, room_to_recurse
from leakcheck.syntax.parsers import parse_concrete
from leakcheck.syntax.statements import Lowering

# Few enough for LibCST's tree to be lowered and freed while it is still in the processor's cache.
_LINES_AT_ONCE = 12
_CONTINUES_STATEMENT = re.compile(r"(?:else|elif|except|finally)\b")
# As text that was pasted from a web page or a terminal has them, often invisibly.
_STRAY_CHARACTER = re.compile(r"[^\w\t\n -~]")
_INVALID = "invalid syntax"
# With more, a script is taken not to be Python at all.
_MOST_FAULTS = 1_000
_REMEMBERED_CELLS = 1024
_LARGEST_REMEMBERED = 20_000


class Fault(NamedTuple):
    cause: str
    scope: Scope
    place: tree.Unreadable


class Block(NamedTuple):
    """A lowered cell. It knows nothing of its number, so it stays valid when other cells are added or moved."""

    lines: list[Line]
    statements: list[tree.Statement]
    fault: Fault | None = None
    is_python2: bool = False


def lower_script(text: str, kind: Kind, *, lazily: bool = False) -> list[Block]:
    parts = sections(text, kind)
    if len(parts) == 1:
        # A marker may stand inside a function, so a script is cut into cells only if it does not parse whole.
        block = _lower(parts[0], "file", LineScanner(is_python=parses_as_python), lazily=lazily)
        if block.fault is None:
            return [block]
        second = None if kind == "marimo" or block.fault.cause == CONFLICT else _salvage(parts[0])
        if kind in ("script", "marimo") or (second and not second.fault):
            return [second or block]
        parts = marked_cells(text)
    return [_lower_cell(part) for part in parts]


def lower_notebook_cell(text: str, path: Path, copy: int) -> Block:
    """Nodes compare by identity, so each notebook, and each `copy` of a text in it, gets its own."""
    if len(text) > _LARGEST_REMEMBERED:
        return _lower_cell(Excerpt.whole(text))
    return _remembered(text, path, copy)


@lru_cache(_REMEMBERED_CELLS)
def _remembered(text: str, _path: Path, _copy: int) -> Block:
    return _lower_cell(Excerpt.whole(text))


def parses_as_python(text: str) -> bool:
    """Python 2, and code over a limit, count as Python, so that they are reported."""
    fault = _lower_cell(Excerpt.whole(text), is_python=bool).fault
    return fault is None or not fault.cause.startswith(_INVALID)


def _lower_cell(source: Excerpt, is_python: Callable[[str], bool] = parses_as_python) -> Block:
    block = _lower(source, "cell", LineScanner(is_python=is_python))
    if block.fault and re.search(rf"(?m)^[ \t]*+{AUTOMAGIC}|run_cell_magic", source.text):
        return _lower(source, "cell", LineScanner(automagic=True, is_python=is_python))
    return block


def _lower(source: Excerpt, scope: Scope, scanner: LineScanner, *, lazily: bool = False) -> Block:
    try:
        scanner.add_cell(source)
        batches = _batches(scanner.lines, _LINES_AT_ONCE)
        return Block(scanner.lines, [statement for lines in batches for statement in _lower_lines(lines, lazily)])
    except RefusedError as error:
        cause, faulty, at = error.cause, error.source, error.at
    except RecursionError:
        cause, faulty, at = "it is nested too deeply", source, len(source.text) - len(source.text.lstrip())
    if conflict := re.search(CONFLICT_MARKER, source.text):
        cause, faulty, at = CONFLICT, source, conflict.start()
    line = _rest_of_line(faulty, at)
    statement = _unreadable(source.text, line)
    return Block([line], [statement], Fault(cause, scope, statement))


def _salvage(source: Excerpt) -> Block | None:
    """Lower a script that may be Python 2, less the top-level statements that do not parse. One fault is reported."""
    from leakcheck.syntax.python2 import as_python3

    scanner = LineScanner(is_python=parses_as_python)
    statements: list[tree.Statement] = []
    lost: list[tuple[str, tree.Unreadable]] = []
    respelled: list[Line] = []
    lost_lines = 0
    try:
        scanner.add_cell(source)
        for lines in _batches(scanner.lines, 1):
            try:
                check_limits(lines, sum(len(line.code) for line in lines))
                modern = list(as_python3(lines))
                statements += _lower_lines(modern)
                respelled += modern if modern != lines else ()
            except RefusedError as error:
                if len(lost) == _MOST_FAULTS:
                    return None
                code = "\n".join(line.code for line in lines).rstrip()
                lost_lines += code.count("\n") + 1
                statements.append(stand_in := _unreadable(code, _rest_of_line(error.source, error.at)))
                lost.append((error.cause, stand_in))
    except RecursionError:
        return None
    if not lost:
        return Block(scanner.lines + respelled, statements, is_python2=True) if respelled else None
    if len(lost) == len(statements):
        return None
    cause, place = lost[0]
    fault = Fault(f"{cause}; {lost_lines:,} line{'s' * (lost_lines > 1)} of code left out", "statements", place)
    stand_ins = [stand_in.origin[0] for _, stand_in in lost]
    return Block(scanner.lines + respelled + stand_ins, statements, fault, bool(respelled))


def _batches(lines: list[Line], size: int) -> Iterator[list[Line]]:
    """Runs of whole top-level statements, each but the last of at least `size` lines."""
    start, at = 0, size
    while at < len(lines):
        if lines[at].indent or lines[at - 1].code[0] == "@" or _CONTINUES_STATEMENT.match(lines[at].code):
            at += 1
        else:
            yield lines[start:at]
            start, at = at, at + size
    if lines:
        yield lines[start:]


def _lower_lines(lines: list[Line], lazily: bool = False) -> list[tree.Statement]:
    for line in lines:
        if line.role == "unclosed":
            raise RefusedError(f"{_INVALID} (a bracket, string or backslash is left open)", line)
    code = "\n".join([line.indent + line.code for line in lines]) + "\n"
    check_limits(lines, len(code))
    if bodies := deferrable_bodies(lines, code) if lazily else {}:
        inner = {line for body in bodies.values() for line in body}
        lines = [line for line in lines if line not in inner]
        code = "".join([f"{line.indent}{line.code}{'pass' * (line in bodies)}\n" for line in lines])
    try:
        module = parse_concrete(code)
    except ParseError as error:
        raise _syntax_error(error, lines, code) from None
    statements = (lowering := Lowering(lines)).statements(module.body)
    for header, body in bodies.items():
        lowering.functions[header].defer("\n".join([line.code for line in body]), partial(_function_of, body))
    return statements


def _function_of(body: list[Line]) -> tree.Function:
    with room_to_recurse():
        (definition,) = _lower_lines([Line("", "def _():", body[0].source, 0, 0), *body])
    assert type(definition) is tree.FunctionDef
    return definition.function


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
    if stray := _STRAY_CHARACTER.match(line.code, max(offset, 0)):
        from unicodedata import name

        character = f"U+{ord(stray[0]):04X} {name(stray[0], '').lower()}".strip()
        return RefusedError(f"{_INVALID} (the character {character} is not allowed in code)", line, stray.start())
    # The parser's own positions count within the batch.
    detail = re.sub(
        r"^\w+ error: |^unsupported syntax on line \d+: | at byte range .*$", "", error.message.partition("\n")[0]
    )
    return RefusedError(f"{_INVALID} ({detail})", line, max(offset, 0))


def _rest_of_line(source: Excerpt, at: int) -> Line:
    """A stand-in for the physical line from `at` on, or for all of it if nothing is left."""
    text = source.text
    if text[at : at + 1] in "\n":
        at = text.rfind("\n", 0, at) + 1
    end = text.find("\n", at)
    return Line("", "pass", source, at, len(text) if end < 0 else end, "ignored")


def _unreadable(code: str, place: Line) -> tree.Unreadable:
    statement = tree.Unreadable(names_seemingly_assigned(code))
    statement.origin = (place, 0)
    return statement
