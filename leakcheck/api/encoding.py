"""Findings as JSON-ready lists, for the cache."""

from pathlib import Path
from typing import Any

from leakcheck.findings import Finding, Location, TraceStep


def encode_location(location: Location) -> list[Any]:
    return [str(location.path), *location[1:]]


def decode_location(data: list[Any]) -> Location:
    raw = Location._make(data)
    return raw._replace(path=Path(raw.path), statement_lines=(*raw.statement_lines,), lines=tuple(raw.lines))


def encode_finding(finding: Finding) -> dict[str, Any]:
    trace = [[step.role, step.label, encode_location(step.location)] for step in finding.trace]
    return finding._asdict() | {"location": encode_location(finding.location), "trace": trace}


def decode_finding(data: dict[str, Any]) -> Finding:
    trace = tuple(TraceStep(role, label, decode_location(location)) for role, label, location in data["trace"])
    return Finding(**data)._replace(location=decode_location(data["location"]), trace=trace)
