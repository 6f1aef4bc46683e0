"""GitHub Actions workflow commands, which become annotations."""

from pathlib import Path

from leakcheck.findings import Finding
from leakcheck.report.result import Result
from leakcheck.report.summary import coverage
from leakcheck.report.text import details, printable, relative_path

_MESSAGE_ESCAPES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY_ESCAPES = _MESSAGE_ESCAPES | str.maketrans({":": "%3A", ",": "%2C"})


def render(result: Result, root: Path) -> str:
    notice = "" if result.summary.is_conclusive else f"::notice title=leakcheck::{coverage(result.summary)}\n"
    return "".join(f"{_command(finding, root)}\n" for finding in result.findings) + notice


def _command(finding: Finding, root: Path) -> str:
    location = finding.location
    properties: dict[str, object] = {
        "file": relative_path(location.path, root),
        "line": location.file_line,
        "endLine": location.file_end_line,
    }
    # Columns hold for one line only, and a cell's columns are not those of the notebook's JSON.
    if location.cell is None and location.line == location.end_line:
        properties |= {"col": location.column, "endColumn": location.end_column}
    properties["title"] = f"leakcheck {finding.code} ({finding.name})"
    written = ",".join(f"{key}={str(value).translate(_PROPERTY_ESCAPES)}" for key, value in properties.items())
    return f"::{finding.severity} {printable(written)}::{details(finding, root).translate(_MESSAGE_ESCAPES)}"
