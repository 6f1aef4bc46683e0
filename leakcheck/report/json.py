"""Everything about each finding, for programs."""

import json
from pathlib import Path

from leakcheck.findings import Finding, Location
from leakcheck.report.result import ProgramSummary, Result
from leakcheck.report.text import relative_path


def render(result: Result, root: Path) -> str:
    errors = sum(finding.severity == "error" for finding in result.findings)
    summary = {**result.summary._asdict(), "errors": errors, "warnings": len(result.findings) - errors}
    programs = [_program(each, root) for each in summary.pop("programs")]
    findings = [encode_finding(each, root) for each in result.findings]
    return dump({"version": 1, "findings": findings, "summary": summary, "programs": programs})


def dump(document: object) -> str:
    """ASCII JSON that is also safe to print in a CI log, where `##[` starts a command."""
    return json.dumps(document, indent=2).replace("##[", r"##\u005b") + "\n"


def _program(program: ProgramSummary, root: Path) -> dict[str, object]:
    losses = [loss._asdict() | {"path": relative_path(loss.path, root)} for loss in program.losses]
    return program._asdict() | {"path": relative_path(program.path, root), "losses": losses}


def encode_finding(finding: Finding, root: Path) -> dict[str, object]:
    return {
        "code": finding.code,
        "name": finding.name,
        "severity": finding.severity,
        "message": finding.message,
        "help": finding.help,
        "fixable": finding.fixable,
        **encode_location(finding.location, root),
        "trace": [
            {"role": step.role, "label": step.label, **encode_location(step.location, root)} for step in finding.trace
        ],
    }


def encode_location(location: Location, root: Path) -> dict[str, object]:
    return {
        "path": relative_path(location.path, root),
        "cell": location.cell,
        "line": location.line,
        "column": location.column,
        "end_line": location.end_line,
        "end_column": location.end_column,
        "file_line": location.file_line,
    }
