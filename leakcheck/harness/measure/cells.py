"""A module's cells as plain Python with probes in it, line for line as the user wrote them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from leakcheck.findings import Location
from leakcheck.sources import Cell
from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.lines import Line, LineScanner
from leakcheck.sources.magics import exported_magic, split_magic
from leakcheck.sources.sections import sections
from leakcheck.syntax import Module
from leakcheck.syntax.blocks import parses_as_python

_WITHOUT_EFFECT = (
    "aimport", "autoreload", "autosave", "capture", "clear", "config", "history", "html", "javascript",
    "latex", "leakcheck", "load_ext", "lsmagic", "markdown", "matplotlib", "md", "pinfo", "pinfo2", "precision", "pwd",
    "reload_ext", "time", "timeit", "unload_ext", "who", "whos",
)  # fmt: skip
_QUOTES = "'\""


class Wrap(NamedTuple):
    """Text to put around an expression. It holds no quote or line end, so it can stand anywhere."""

    location: Location
    before: str
    after: str


class Code(NamedTuple):
    name: str
    """The file name that its frames carry."""
    cell: Cell
    text: str
    commands: list[tuple[int, str]]
    """The lines and text of the shell commands and magics that were left out."""


def frame_name(path: Path, cell: int | None) -> str:
    return str(path.resolve()) if cell is None else f"{path.resolve()}:cell {cell}"


def runnable_cells(module: Module, wraps: Iterable[Wrap]) -> Iterator[Code]:
    by_cell = defaultdict(list)
    for wrap in wraps:
        by_cell[wrap.location.cell].append(wrap)
    for cell in module.document.cells:
        text, commands = _without_magics(module, _wrapped(cell, by_cell[cell.number]))
        yield Code(frame_name(module.path, cell.number), cell, text, commands)


def _wrapped(cell: Cell, wraps: list[Wrap]) -> str:
    insertions = []
    for order, (place, before, after) in enumerate(wraps):
        start, end = (place.line, place.column), (place.end_line, place.end_column)
        # At one position: first close, innermost first; then open, outermost first.
        insertions.append((start, 1, -end[0], -end[1], -order, before))
        insertions.append((end, 0, -start[0], -start[1], order, after))
    lines = list(cell.lines)
    for (line, column), *_, text in sorted(insertions, reverse=True):
        lines[line - 1] = lines[line - 1][: column - 1] + text + lines[line - 1][column - 1 :]
    return "\n".join(lines)


def _without_magics(module: Module, text: str) -> tuple[str, list[tuple[int, str]]]:
    cell = Cell(text)
    output: list[str] = []
    commands = []
    timed: str | None = None
    for line in (line for section in sections(text, module.document.kind) for line in _lines(section)):
        # What a magic such as `%timeit` runs in a scope of its own is left out.
        if timed is not None and len(line.indent) > len(timed):
            continue
        timed = line.indent if line.role == "isolated" else None
        number = cell.position(line.source.offsets[line.start])[0]
        code = line.code if line.role == "python" else _stand_in(module, line)
        if code is None:
            commands.append((number, line.source.text[line.start : line.end]))
        if line.role == "opaque" or code is None:
            code = f"{_assigned(line)}[]"
        output += [""] * (number - 1 - len(output))
        output += (line.indent + code).split("\n")
    return "\n".join(output) + "\n", commands


def _lines(source: Excerpt) -> list[Line]:
    """As in IPython, `pip install x` is a magic only where it is not Python."""
    plain, automatic = LineScanner(False, parses_as_python), LineScanner(True, parses_as_python)
    plain.add_cell(source)
    automatic.add_cell(source)
    if [line.role for line in plain.lines] != [line.role for line in automatic.lines]:
        try:
            compile("\n".join(line.indent + line.code for line in plain.lines), "<cell>", "exec", dont_inherit=True)
        except SyntaxError:
            return automatic.lines
    return plain.lines


def _assigned(line: Line) -> str:
    """The `name = ` before a magic."""
    return line.code.rstrip("_") if line.role == "opaque" else ""


def _stand_in(module: Module, line: Line) -> str | None:
    """Python that does what the magic does, as far as a score can depend on it."""
    if line.role == "run":
        path = module.path.parent / line.path
        options = [path] if path.suffix else [path.with_name(path.name + suffix) for suffix in (".py", ".ipynb")]
        found = next((option for option in options if option.is_file()), None)
        return f"__leakcheck__.magic('run', {str(found)!r})" if found else None
    source = line.source.cut(line.start + len(_assigned(line)), line.end)
    magic = exported_magic(source) or split_magic(source.replace(r"\A%+"))
    argument = magic.arguments.text.strip()
    if magic.name in ("cd", "env", "set_env") and argument and not re.search(r"[${]|^-", argument):
        return f"__leakcheck__.magic({magic.name!r}, {argument.strip(_QUOTES)!r})"
    is_help = not source.text.startswith(("!", "%")) and "?" in (source.text[:1], source.text[-1:])
    return "pass" if magic.name in _WITHOUT_EFFECT or is_help else None
