"""Findings as JSON-ready lists, for the cache."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Any

from leakcheck.findings import Coverage, Finding, Location, Place, TraceStep, Trail

decode_path = lru_cache(4096)(Path)
"""The same few paths come again and again, and each is slow to make and to hash."""


def folder_of(file: Path) -> Path:
    """As `file.parent`, but mostly the very same object each time, which is far quicker to look up."""
    return decode_path(os.path.dirname(str(file)))


def encode_location(location: Location) -> list[Any]:
    return [str(location.path), *location[1:]]


def decode_location(data: list[Any]) -> Location:
    return Location._make((decode_path(data[0]), *data[1:-2], tuple(data[-2]), tuple(data[-1])))


def encode_finding(finding: Finding) -> dict[str, Any]:
    trace = [[step.role, step.label, encode_location(step.location)] for step in finding.trace]
    return finding._asdict() | {"location": encode_location(finding.location), "trace": trace}


def decode_finding(data: dict[str, Any]) -> Finding:
    trace = tuple(TraceStep(role, label, decode_location(location)) for role, label, location in data["trace"])
    fields: dict[str, Any] = {**data, "location": decode_location(data["location"]), "trace": trace}
    return Finding(**fields)


def decode_coverage(trails: list[Any], reached: list[Any]) -> Coverage:
    decoded = (
        Trail(_places(end), _places(losses), kind, _places(others), is_helper)
        for end, losses, kind, others, is_helper in trails
    )
    return Coverage(tuple(decoded), frozenset(_places(reached)))


def _places(places: list[Any]) -> tuple[Place, ...]:
    return tuple(map(tuple, places))
