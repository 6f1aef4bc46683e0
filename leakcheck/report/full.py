"""For people: each finding drawn on its code, with the trace and the advice."""

from collections.abc import Callable, Sequence
from pathlib import Path

from leakcheck.findings import Finding, Location
from leakcheck.report.excerpt import Mark, excerpt
from leakcheck.report.result import Result
from leakcheck.report.summary import coverage, scope, verdict
from leakcheck.report.text import advice, place, printable

_STYLES = {"error": "1;31", "warning": "1;33", "frame": "1;34", "strong": "1", "clean": "1;32"}


def render(result: Result, root: Path, *, colour: bool) -> str:
    alike: dict[object, list[Finding]] = {}
    for index, finding in enumerate(result.findings):
        alike.setdefault(_mistake(finding) or index, []).append(finding)
    blocks = [render_block(each, lambda location: place(location, root), colour=colour) for each in alike.values()]
    return "\n".join([*blocks, _summary(result, colour)])


def _mistake(finding: Finding) -> object:
    """Findings of one rule that share a split and a score are one mistake to read."""
    ends = tuple(step.location for step in finding.trace if step.role in ("split", "scored", "predicted"))
    is_on_the_way = ends and finding.location not in ends and finding.code != "LC003"  # Each loss has its own cause.
    return (finding.code, finding.severity, ends) if is_on_the_way else None


def render_block(findings: Sequence[Finding], place_of: Callable[[Location], str], *, colour: bool) -> str:
    finding, *others = findings
    groups = _marks_by_cell(findings)
    width = len(str(max(mark.location.end_line for marks in groups for mark in marks)))

    def frame(text: str) -> str:
        return _paint(text, "frame", colour)

    margin = " " * width
    bar = frame(f"{margin} |")
    heading = _paint(f"{finding.severity}[{finding.code}]", finding.severity, colour)
    more = f" (and {len(others)} more like it)" if others else ""
    lines = [heading + _paint(f": {printable(finding.message)}{more}", "strong", colour)]
    for marks in groups:
        arrow = "-->" if marks[0].primary else ":::"
        lines.append(f" {frame(arrow)} {place_of(marks[0].location)}")
        if rows := excerpt(marks):
            lines.append(bar)
        for kind, text, number in rows:
            if kind == "code":
                lines.append(f"{_paint(f'{str(number).rjust(width)} |', 'frame', colour)} {text}".rstrip())
            elif kind == "gap":
                lines.append(frame("..."))
            else:
                lines.append(f"{bar} {_paint(text, finding.severity if kind == 'primary' else 'frame', colour)}")
        if rows:
            lines.append(bar)
    more = "; likewise for the others" if len({each.help for each in findings}) > 1 else ""
    notes = advice(findings[0]._replace(help=findings[0].help + more))
    lines += [f"{margin} {frame('=')} {note}" for note in notes]
    return "\n".join(lines) + "\n"


def _marks_by_cell(findings: Sequence[Finding]) -> list[list[Mark]]:
    """The findings' own files or cells first, then the others in the order of the trace."""
    own = {each.location: Mark(each.location, _label(each), True) for each in findings}
    steps = dict.fromkeys([(step.location, step.label) for each in findings for step in each.trace])
    groups: dict[tuple[Path, int | None], list[Mark]] = {}
    for mark in (*own.values(), *[Mark(*step) for step in steps if step[0] not in own]):
        groups.setdefault(mark.location[:2], []).append(mark)
    return list(groups.values())


def _label(finding: Finding) -> str:
    return finding.label or next((step.label for step in finding.trace if step.location == finding.location), "")


def _summary(result: Result, colour: bool) -> str:
    style = "clean" if result.summary.is_conclusive and not result.findings else "strong"
    return f"{_paint(verdict(result), style, colour)} {scope(result.summary)} {coverage(result.summary)}\n"


def _paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_STYLES[style]}m{text}\x1b[0m" if colour else text
