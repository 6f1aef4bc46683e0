"""Changes to the text of a document's cells, and where they move its lines."""

import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from leakcheck.sources import Cell, Document
from leakcheck.sources.reading import CELL_MARKER

_ENDS_IN_CELL_MAGIC = re.compile(r"^[ \t]*%%\w.*\n\s*\Z", re.MULTILINE)
_ENDS_CELL = re.compile(rf"\s*(?:\Z|{CELL_MARKER})", re.MULTILINE)


class UnsafeError(Exception):
    """The rewrite does not apply, or might change what the rest of the program means."""


class OtherSplitError(UnsafeError):
    """The rewrite is for another kind of split, which says nothing of why there is no fix."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UnsafeError(reason)


class Edit(NamedTuple):
    cell: int | None
    start: int
    end: int
    text: str


class Revision:
    """A document before and after some edits. Insertions at one place keep their order, and repeats count once."""

    def __init__(self, before: Document, edits: Iterable[Edit]) -> None:
        self._edits: dict[int | None, list[Edit]] = {}
        for edit in sorted(dict.fromkeys(edits), key=lambda each: (each.start, each.end)):
            self._edits.setdefault(edit.cell, []).append(edit)
        self._old = {cell.number: cell for cell in before.cells}
        self._new = {cell.number: self._edited(cell) for cell in before.cells}
        self.document = before._replace(cells=tuple(self._new.values()))

    def new_line(self, number: int | None, line: int) -> int | None:
        """None if the line was removed."""
        if number not in self._edits:
            return line
        cell = self._old[number]
        offset, shift = offset_of(cell, line, 1), 0
        for edit in self._edits[number]:
            if edit.end <= offset:
                shift += len(edit.text) - (edit.end - edit.start)
            elif edit.start <= offset:
                if not edit.text and edit.end >= offset + len(cell.lines[line - 1]):
                    return None
                offset = edit.start
        return self._new[number].position(offset + shift)[0]

    def _edited(self, cell: Cell) -> Cell:
        if not (edits := self._edits.get(cell.number)):
            return cell
        require(all(first.end <= second.start for first, second in pairwise(edits)), "two edits overlap")
        if "%%" in cell.text:
            _keep_magics_a_body(cell.text, edits)
        return Cell(spliced(cell.text, edits), cell.number, cell.tags)


def _keep_magics_a_body(text: str, edits: list[Edit]) -> None:
    """IPython refuses a cell magic with nothing under it."""
    for index, edit in enumerate(edits):
        is_first = not edit.text and _ENDS_IN_CELL_MAGIC.search(spliced(text, edits[:index], end=edit.start))
        if is_first and _ENDS_CELL.match(spliced(text, edits[index + 1 :], edit.end)):
            edits[index] = edit._replace(text="pass\n" if text.endswith("\n", 0, edit.end) else "pass")


def spliced(text: str, edits: list[Edit], start: int = 0, end: int | None = None) -> str:
    """`text[start:end]` with edits, which are in order and lie within it."""
    pieces = []
    for edit in edits:
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def offset_of(cell: Cell, line: int, column: int) -> int:
    return sum(map(len, cell.lines[: line - 1])) + line - 1 + column - 1
