"""For people: each finding drawn on its code, with the trace and the advice."""

from collections.abc import Callable
from pathlib import Path

from leakcheck.findings import Finding, Location
from leakcheck.report.excerpt import Mark, excerpt
from leakcheck.report.result import Result
from leakcheck.report.summary import coverage, scope, verdict
from leakcheck.report.text import advice, place, printable

_STYLES = {"error": "1;31", "warning": "1;33", "frame": "1;34", "strong": "1", "clean": "1;32"}


def render(result: Result, root: Path, *, colour: bool) -> str:
    blocks = [
        render_finding(finding, lambda location: place(location, root), colour=colour) for finding in result.findings
    ]
    return "\n".join([*blocks, _summary(result, colour)])


def render_finding(finding: Finding, place_of: Callable[[Location], str], *, colour: bool) -> str:
    groups = _marks_by_cell(finding)
    width = len(str(max(mark.location.end_line for marks in groups for mark in marks)))

    def frame(text: str) -> str:
        return _paint(text, "frame", colour)

    margin = " " * width
    bar = frame(f"{margin} |")
    heading = _paint(f"{finding.severity}[{finding.code}]", finding.severity, colour)
    lines = [heading + _paint(f": {printable(finding.message)}", "strong", colour)]
    for marks in groups:
        arrow = "-->" if marks[0].primary else ":::"
        lines.append(f" {frame(arrow)} {place_of(marks[0].location)}")
        if rows := excerpt(marks):
            lines.append(bar)
        for row in rows:
            if row.kind == "code":
                lines.append(f"{frame(f'{row.number:>{width}} |')} {row.text}".rstrip())
            elif row.kind == "gap":
                lines.append(frame("..."))
            else:
                lines.append(
                    f"{bar} {_paint(row.text, finding.severity if row.kind == 'primary' else 'frame', colour)}"
                )
        if rows:
            lines.append(bar)
    lines += [f"{margin} {frame('=')} {note}" for note in advice(finding)]
    return "\n".join(lines) + "\n"


def _marks_by_cell(finding: Finding) -> list[list[Mark]]:
    """The finding's own file or cell first, then the others in the order of the trace."""
    here = finding.location
    label = finding.label or next((step.label for step in finding.trace if step.location == here), "")
    steps = [Mark(step.location, step.label) for step in finding.trace]
    groups: dict[tuple[Path, int | None], list[Mark]] = {}
    for mark in dict.fromkeys([Mark(here, label, primary=True), *steps]):
        if mark.primary or mark.location != here:
            groups.setdefault((mark.location.path, mark.location.cell), []).append(mark)
    return list(groups.values())


def _summary(result: Result, colour: bool) -> str:
    style = "clean" if result.summary.is_conclusive and not result.findings else "strong"
    return f"{_paint(verdict(result), style, colour)} {scope(result.summary)} {coverage(result.summary)}\n"


def _paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text
