"""GitLab's Code Quality report."""

from pathlib import Path

from leakcheck.report.fingerprints import fingerprints
from leakcheck.report.json import dump
from leakcheck.report.result import Result
from leakcheck.report.text import printable, relative_path, with_cell

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(result: Result, root: Path) -> str:
    return dump(
        [
            {
                "description": printable(f"{finding.code} {with_cell(finding.message, finding.location)}"),
                "check_name": finding.code,
                "fingerprint": fingerprint,
                "severity": _SEVERITIES[finding.severity],
                "location": {
                    "path": relative_path(finding.location.path, root),
                    "lines": {"begin": finding.location.file_line, "end": finding.location.file_end_line},
                },
            }
            for finding, fingerprint in zip(result.findings, fingerprints(result.findings, root), strict=True)
        ]
    )
