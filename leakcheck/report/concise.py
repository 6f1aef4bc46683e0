"""One line for each finding, for problem matchers and `grep`."""

from pathlib import Path

from leakcheck.findings import Finding
from leakcheck.report.result import Result
from leakcheck.report.text import printable, relative_path, with_cell


def render(result: Result, root: Path) -> str:
    return "".join(f"{_line(finding, root)}\n" for finding in result.findings)


def _line(finding: Finding, root: Path) -> str:
    location = finding.location
    path = relative_path(location.path, root)
    if path.lstrip().startswith("::"):  # GitHub's runner would take the line for a command.
        path = f"./{path}"
    message = with_cell(finding.message, location)
    return printable(f"{path}:{location.file_line}:{location.column}: {finding.severity}: {finding.code} {message}")
