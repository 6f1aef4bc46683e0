"""Know a finding again after its file has been edited or renamed.

Baseline files of format 2 store these values. A change to any of them needs a new format, with this one kept readable.
"""

import re
from collections.abc import Iterable
from hashlib import sha256
from itertools import islice, takewhile
from pathlib import Path
from zlib import crc32

from leakcheck.filters.selection import Occurrence
from leakcheck.findings import Finding, Location
from leakcheck.project.files import Files
from leakcheck.report.fingerprints import marked_code, without_layout

_NEIGHBOURS = 12
_WEIGHTS = (4, 2, 2, *(0.5**distance for _ in range(2) for distance in range(_NEIGHBOURS)))
"""Of the parts of a context: the enclosing function, the statement, the trace, and the lines before and after."""
_DEFINITION = re.compile(r"\s*(?:async\s+)?def\s+(\w+)")
_IMPORT = re.compile(r"(?m)^[ \t]*(?:from|import) .*")
"""Imports tell little: unrelated code shares them, and renaming a module changes them."""
_SKETCH_SIZE = 24


def fingerprint(occurrence: Occurrence, files: Files) -> str:
    """Of the marked code. A finding about the check itself adds its cause, and LC001 the code that went unread."""
    finding = occurrence.finding
    parts = _unread_code(occurrence, files) if finding.code == "LC001" else [marked_code(finding.location)]
    if finding.code.startswith("LC0"):
        parts.append(re.sub(r"\d+", "", finding.message))  # Line numbers move.
    return _hash("\0".join(parts))


def _unread_code(occurrence: Occurrence, files: Files) -> list[str]:
    location = occurrence.finding.location
    if occurrence.finding.message.startswith("not fully analysed"):
        return sorted(_all_code(module, files) for module in occurrence.modules)
    if location.cell and occurrence.finding.message.startswith("this cell"):
        cells = files.content(location.path).document.cells
        return [without_layout(cell.text) for cell in cells if cell.number == location.cell]
    return [_all_code(location.path, files)]


def _all_code(file: Path, files: Files) -> str:
    return files.fact(file, _code_hash) if files.size(file) else files.digest(str(file)) or ""


def _code_hash(code: str) -> str:
    return _hash(without_layout(code))


def calls_leading_to(finding: Finding) -> tuple[Location, ...]:
    earlier = takewhile(lambda step: step.location != finding.location, finding.trace)
    return tuple(step.location for step in earlier if step.role == "call")


def context(finding: Finding, files: Files) -> str:
    """What tells copies of one piece of code apart: two digits for each thing around it, and around its first call."""
    trace = "\n".join(line for step in finding.trace for line in step.location.lines)
    places = (finding.location, *calls_leading_to(finding)[:1])
    parts = (without_layout(part) for place in places for part in _around(place, trace, files))
    return "".join(_hash(part)[:2] if part else "--" for part in parts)


def likeness(one: str, other: str) -> float:
    """Of two contexts."""
    starts = range(0, min(len(one), len(other)), 2)
    return sum(_WEIGHTS[at // 2 % len(_WEIGHTS)] for at in starts if one[at : at + 2] == other[at : at + 2] != "--")


def _around(place: Location, trace: str, files: Files) -> list[str]:
    cells = files.content(place.path).document.cells
    start = sum(len(cell.lines) for cell in cells if (cell.number or 0) < (place.cell or 0))
    lines = [line for cell in cells for line in cell.lines]
    first, last = (start + line for line in place.statement_lines)
    before, statement = lines[: first - 1][::-1], "\n".join(lines[first - 1 : last])
    definitions = filter(None, map(_DEFINITION.match, before if statement[:1].isspace() else ()))
    return [
        next((each[1] for each in definitions), "<module>"),
        statement,
        trace,
        *_nearest(before),
        *_nearest(lines[last:]),
    ]


def _nearest(lines: Iterable[str]) -> list[str]:
    code = list(islice((line for line in lines if without_layout(line) and not _IMPORT.match(line)), _NEIGHBOURS))
    return code + [""] * (_NEIGHBOURS - len(code))


def sketch(code: str) -> str:
    """A sample of the code's runs of three words. Those with the lowest hashes, so that an edit changes few."""
    return "".join(f"{shingle:08x}" for shingle in sorted(shingles(code))[:_SKETCH_SIZE])


def shingles(code: str) -> set[int]:
    words = re.findall(r"[A-Za-z_]\w*", _IMPORT.sub("", code), re.ASCII)
    return {crc32(" ".join(words[at : at + 3]).encode()) for at in range(max(len(words) - 2, 1))}


def share_kept(earlier_sketch: str, present: set[int]) -> float:
    """About how much of a file's earlier code is in a file with these shingles."""
    sample = [int(each, 16) for each in re.findall("[0-9a-f]{8}", earlier_sketch)]
    return len(present.intersection(sample)) / max(len(sample), 1)


def _hash(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
