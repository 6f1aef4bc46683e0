"""One line for each finding, for problem matchers and `grep`."""

from pathlib import Path

from leakcheck.findings import Finding
from leakcheck.report.result import Result
from leakcheck.report.text import printable, shown_path, with_cell


def render(result: Result, root: Path) -> str:
    return "".join(f"{_line(finding, root)}\n" for finding in result.findings)


def _line(finding: Finding, root: Path) -> str:
    location = finding.location
    position = f"{shown_path(location.path, root)}:{location.file_line}:{location.column}"
    return f"{position}: {finding.severity}: {finding.code} {printable(with_cell(finding.message, location))}"
