"""Lay out lines of code from one file or cell, with underlines and labels beneath them."""

import unicodedata
from typing import Literal, NamedTuple

from leakcheck.findings import Location
from leakcheck.report.text import printable

_MAX_LINES = 5
_MAX_COLUMNS = 160
_CONTEXT_COLUMNS = 40


class Mark(NamedTuple):
    location: Location
    label: str
    primary: bool = False


Row = tuple[Literal["code", "gap", "primary", "secondary"], str, int]
"""With its text, and the number of a line of code."""
_Underline = tuple[int, int, str, bool]
"""Its start, end and label, and whether it is primary."""


def excerpt(marks: list[Mark]) -> list[Row]:
    code: dict[int, str] = {}
    underlines: dict[int, list[_Underline]] = {}
    for location, label, primary in marks:
        numbered = list(enumerate(location.lines, location.line))
        if len(numbered) > _MAX_LINES:
            del numbered[_MAX_LINES - 2 : -1]
        for number, text in numbered:
            last = number == numbered[-1][0]
            start = location.column - 1 if number == location.line else len(text) - len(text.lstrip())
            end = location.end_column - 1 if number == location.end_line else len(text.rstrip())
            code[number] = text
            if last or start < end:
                underlines.setdefault(number, []).append((start, end, label if last else "", primary))

    rows: list[Row] = []
    for number in sorted(code):
        if rows and number - 1 not in code:
            rows.append(("gap", "", 0))
        rows += _line(number, code[number], underlines.get(number, []))
    return rows


def _line(number: int, text: str, underlines: list[_Underline]) -> list[Row]:
    """A very long line is cut to a window that opens just before its first underline."""
    left = 0
    if len(text) > _MAX_COLUMNS and underlines:
        left = max(0, min(each[0] for each in underlines) - _CONTEXT_COLUMNS)
    window = text[left : left + _MAX_COLUMNS]
    before, after = "..." if left else "", "..." if left + len(window) < len(text) else ""
    shown = _shown(window)
    rows: list[Row] = [("code", before + shown + after, number)]
    width = len if shown == window and shown.isascii() else _width
    for start, end, label, primary in underlines:
        offset = len(before) + width(window[: max(start - left, 0)])
        reach = len(before) + width(window[: max(end - left, 0)])
        stroke = ("^" if primary else "-") * max(1, reach - offset)
        rows.append(("primary" if primary else "secondary", f"{' ' * offset}{stroke} {printable(label)}".rstrip(), 0))
    return rows


def _shown(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _width(code: str) -> int:
    """In terminal cells: accents take none, and East Asian characters two."""
    text = _shown(code)
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)
