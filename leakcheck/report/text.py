"""Wording and escaping that several formats share."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from leakcheck.catalogue import RULES
from leakcheck.findings import Finding, Location

# Controls, line separators, direction overrides, and what UTF-8 or XML cannot hold.
# GitHub's runner obeys `##[command]` anywhere in a line of a log.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]|(?<=##)\[")


def printable(text: str) -> str:
    """`text` on one line, with whatever a terminal or a log would act on written as a Python escape."""
    if text.isprintable() and "##[" not in text:
        return text
    return _UNSAFE.sub(lambda match: r"\x5b" if match[0] == "[" else ascii(match[0])[1:-1], text)


@lru_cache(1024)
def relative_path(path: Path, root: Path) -> str:
    try:
        return Path(os.path.relpath(path, root)).as_posix()
    except ValueError:  # On another Windows drive.
        return path.as_posix()


@lru_cache(1024)
def shown_path(path: Path, root: Path) -> str:
    """The path as text that may start a line. GitHub's runner takes a leading `::` for a command."""
    name = printable(relative_path(path, root))
    return f"./{name}" if name.lstrip().startswith("::") else name


def place(location: Location, root: Path) -> str:
    """Where a person finds the code: `train.py:12:9`, or `train.ipynb:cell 3:2:9`."""
    cell = "" if location.cell is None else f"cell {location.cell}:"
    return f"{shown_path(location.path, root)}:{cell}{location.line}:{location.column}"


def with_cell(text: str, location: Location) -> str:
    """Name the cell, for formats whose positions are lines of the notebook's JSON."""
    return text if location.cell is None else f"cell {location.cell}, line {location.line}: {text}"


def advice(finding: Finding) -> list[str]:
    """What to write instead, and the experiment that shows why."""
    notes = [f"help: {finding.help}"] if finding.help else []
    if experiment := RULES[finding.code].experiment:
        notes.append(
            f"see it on {'pure noise' if experiment == 'selection' else 'simulated data'}: "
            f"leakcheck reproduce {experiment}"
        )
    return [printable(note) for note in notes]


def details(finding: Finding, root: Path) -> str:
    """The message, trace and advice as plain lines, for formats that cannot draw code."""
    steps = [f"  {place(step.location, root)}: {printable(step.label)}" for step in finding.trace]
    return "\n".join([printable(with_cell(finding.message, finding.location)), *steps, *advice(finding)])


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def listed(items: Iterable[str]) -> str:
    """Each once: `a, b and c`."""
    distinct = list(dict.fromkeys(items))
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))
