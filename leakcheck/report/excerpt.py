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


class Row(NamedTuple):
    kind: Literal["code", "gap", "primary", "secondary"]
    text: str = ""
    number: int = 0


class _Underline(NamedTuple):
    start: int
    end: int
    label: str
    primary: bool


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
                underlines.setdefault(number, []).append(_Underline(start, end, label if last else "", primary))

    rows: list[Row] = []
    for number in sorted(code):
        if rows and number - 1 not in code:
            rows.append(Row("gap"))
        rows += _line(number, code[number], underlines.get(number, []))
    return rows


def _line(number: int, text: str, underlines: list[_Underline]) -> list[Row]:
    """A very long line is cut to a window that opens just before its first underline."""
    left = 0
    if len(text) > _MAX_COLUMNS and underlines:
        left = max(0, min(each.start for each in underlines) - _CONTEXT_COLUMNS)
    window = text[left : left + _MAX_COLUMNS]
    before, after = "..." if left else "", "..." if left + len(window) < len(text) else ""
    rows = [Row("code", before + _shown(window) + after, number)]
    for start, end, label, primary in underlines:
        offset, reach = (len(before) + _width(_shown(window[: max(0, index - left)])) for index in (start, end))
        stroke = ("^" if primary else "-") * max(1, reach - offset)
        rows.append(Row("primary" if primary else "secondary", f"{' ' * offset}{stroke} {printable(label)}".rstrip()))
    return rows


def _shown(code: str) -> str:
    return printable(code.replace("\t", "    "))


def _width(text: str) -> int:
    """In terminal cells: accents take none, and East Asian characters two."""
    if text.isascii():
        return len(text)
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me", "Cf"))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)
