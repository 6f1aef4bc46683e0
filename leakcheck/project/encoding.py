"""Findings as JSON-ready lists, for the cache."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from leakcheck.findings import Coverage, Finding, Location, Place, TraceStep, Trail

decode_path = lru_cache(32_768)(Path)
"""The same few paths come again and again, and each is slow to make and to compare."""
_folder_of = lru_cache(32_768)(lambda file: decode_path(os.path.dirname(file)))


def folder_of(file: Path) -> Path:
    """As `file.parent`, but mostly the very same object each time, which is far quicker to look up."""
    return _folder_of(str(file))


def encode_location(location: Location) -> list[Any]:
    return [str(location.path), *location[1:]]


def decode_location(data: list[Any]) -> Location:
    return tuple.__new__(Location, (decode_path(data[0]), *data[1:-2], tuple(data[-2]), tuple(data[-1])))


def encode_finding(finding: Finding) -> list[Any]:
    trace = [[step.role, step.label, encode_location(step.location)] for step in finding.trace]
    return [*finding[:4], encode_location(finding.location), finding.label, trace]


def decode_finding(data: list[Any]) -> Finding:
    code, severity, message, advice, location, label, steps = data
    trace = tuple([TraceStep(role, text, decode_location(place)) for role, text, place in steps])
    return Finding(code, severity, message, advice, decode_location(location), label, trace)


def decode_coverage(trails: list[Any], reached: list[Any]) -> Coverage:
    decoded = [
        Trail(_places(end), _places(losses), kind, _places(others), *rest)
        for end, losses, kind, others, *rest in trails
    ]
    return Coverage(tuple(decoded), frozenset(_places(reached)))


def _places(places: list[Any]) -> tuple[Place, ...]:
    return tuple(map(tuple, places)) if places else ()
