"""A script or notebook as cells of text."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Literal, NamedTuple

from leakcheck.catalogue import RULES
from leakcheck.findings import Finding, Location

Kind = Literal["script", "notebook", "marked", "databricks", "marimo"]
"""A `marked` script has `# %%` or `# In[n]:` lines. A `notebook` is the only kind whose cells are numbered."""

Scope = Literal["file", "cell", "statements"]
_WORDING: dict[Scope, tuple[str, str]] = {
    "file": ("this file", "leaks in it go unreported: mend it, or exclude the file"),
    "cell": ("this cell", "the other cells were analysed without it: mend it to have it checked too"),
    "statements": ("part of this file", "the rest was analysed without it: mend it to have it checked too"),
}

CONFLICT = "it holds merge-conflict markers"
CONFLICT_MARKER = r"(?m)^<{7}(?: |\r?$)"


class UnreadableError(Exception):
    """Why a whole file cannot be read, and the line of the file that shows it."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.cause = cause
        self.line = line


def undecodable(error: UnicodeDecodeError, first_line: int = 1) -> UnreadableError:
    byte, encoding = error.object[error.start], error.encoding.upper()
    line = first_line + error.object.count(b"\n", 0, error.start)
    return UnreadableError(f"it cannot be decoded (byte {byte:#04x} is not valid in the {encoding} encoding)", line)


def normalise(text: str) -> str:
    """End every line in LF and replace lone surrogates, which nothing can encode. No line or column moves."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    try:
        text.encode()
    except UnicodeEncodeError:
        return re.sub("[\ud800-\udfff]", "\ufffd", text)
    return text


class Cell:
    """A Python cell of a notebook, or the whole of a script."""

    def __init__(
        self,
        text: str,
        number: int | None = None,
        tags: tuple[str, ...] = (),
        find_file_lines: Callable[[], list[int]] | None = None,
    ) -> None:
        self.text = normalise(text)
        """As the user wrote it, but for line ends."""
        self.number = number
        """From 1, counting Markdown cells too; None in a script."""
        self.tags = tags
        self._find_file_lines = find_file_lines

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.lines[:-1]])]

    @cached_property
    def _file_lines(self) -> list[int]:
        return self._find_file_lines() if self._find_file_lines else []

    def file_line(self, line: int) -> int:
        """The line of the file that holds this line of the cell: in an `.ipynb` file, a line of its JSON."""
        known = self._file_lines
        return known[min(line, len(known)) - 1] if known else line

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column, from 1, of an offset into `text`."""
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def locate(self, path: Path, start: int, end: int, statement: tuple[int, int] | None = None) -> Location:
        """The place of `text[start:end]`, which is part of the statement between the offsets `statement`."""
        line, column = self.position(start)
        end_line, end_column = self.position(end)
        first, last = statement or (start, end)
        return Location(
            path,
            self.number,
            line,
            column,
            end_line,
            end_column,
            self.file_line(line),
            self.file_line(end_line),
            (self.position(first)[0], self.position(last)[0]),
            tuple(self.lines[line - 1 : end_line]),
        )


class Problem(NamedTuple):
    """Code that cannot be analysed."""

    cause: str
    location: Location
    scope: Scope = "file"

    def finding(self) -> Finding:
        subject, advice = _WORDING[self.scope]
        return Finding(
            "LC001", RULES["LC001"].severity, f"{subject} was not analysed: {self.cause}", advice, self.location
        )


class Document(NamedTuple):
    path: Path
    """Absolute."""
    kind: Kind
    cells: tuple[Cell, ...]
    """Only those that hold Python."""
    problems: tuple[Problem, ...] = ()

    @property
    def is_notebook(self) -> bool:
        """Whether it was written as cells, in any format."""
        return self.kind != "script"


def unreadable_document(path: Path, cause: str, line: int = 1) -> Document:
    """A document with no code and one problem."""
    path = path.absolute()
    location = Location(path, None, line, 1, line, 1, line, line, (line, line), ("",))
    return Document(path, "script", (), (Problem(cause, location),))
