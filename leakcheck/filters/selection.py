"""From what programs were found to do, to what the configuration and the comments leave of it."""

from collections import defaultdict
from collections.abc import Container, Iterable
from pathlib import Path
from typing import NamedTuple

from leakcheck.filters.suppressions import Suppressions, own_places
from leakcheck.findings import Finding
from leakcheck.project.workspace import Workspace


class Occurrence(NamedTuple):
    """A finding in one program. A helper's leak occurs in each program that calls it."""

    finding: Finding
    program: Path
    modules: frozenset[Path] = frozenset()
    """Those that the program loads."""
    evaluates: bool = False
    """Whether the text of the program's own file fits, scores or predicts."""

    @property
    def files(self) -> set[Path]:
        """Those that the finding stands in or passes through."""
        return {self.finding.location.path, *(step.location.path for step in self.finding.trace)}

    @property
    def key(self) -> tuple[object, ...]:
        """The same before and after its severity is configured."""
        return self.program, self.finding.code, self.finding.location, self.finding.trace

    @property
    def is_incidental(self) -> bool:
        """The program only imports a module that has the finding by itself."""
        return not self.evaluates and self.program not in self.files


class Selection:
    def __init__(self, workspace: Workspace, checked: Container[Path]) -> None:
        self._configuration = workspace.configurations.of
        self._is_excluded = workspace.discovery.is_excluded
        self._checked = checked
        self.suppressions = Suppressions(workspace.files)

    def apply(self, occurrences: Iterable[Occurrence]) -> tuple[list[Occurrence], list[Occurrence]]:
        """Those to show, with their configured severity, and those that a comment hides."""
        shown: list[Occurrence] = []
        suppressed: list[Occurrence] = []
        for each in filter(self._is_wanted, occurrences):
            (suppressed if self.suppressions.hide(each.finding) else shown).append(each)
        # A helper that is also checked alone shows the same leak without the call that carries the comment.
        hidden = by_line(each.finding for each in suppressed)
        shown = [
            each
            for each in shown
            if not (hidden and any(_is_part_of(each.finding, other) for other in hidden[line_of(each.finding)]))
        ]
        return list(map(self._with_severity, shown)), suppressed

    def looks_for(self, code: str, file: Path, program: Path) -> bool:
        """A program that was asked for although it is excluded is reported whole."""
        return code in self._configuration(file).rules and self._is_in_scope(file, program)

    def is_selected(self, finding: Finding) -> bool:
        return finding.code in self._configuration(finding.location.path).rules

    def would_show(self, occurrence: Occurrence) -> bool:
        """If its rule were selected."""
        return not (self._is_ignored(occurrence) or self.suppressions.hide(occurrence.finding))

    def _is_in_scope(self, file: Path, program: Path) -> bool:
        return file in self._checked or not self._is_excluded(file) or self._is_excluded(program)

    def _is_wanted(self, occurrence: Occurrence) -> bool:
        return self.is_selected(occurrence.finding) and not self._is_ignored(occurrence)

    def _is_ignored(self, occurrence: Occurrence) -> bool:
        finding = occurrence.finding
        return not self._is_in_scope(finding.location.path, occurrence.program) or any(
            self._configuration(place.path).ignores(finding.code, place.path) for place in own_places(finding)
        )

    def _with_severity(self, occurrence: Occurrence) -> Occurrence:
        finding = occurrence.finding
        severity = self._configuration(finding.location.path).severities.get(finding.code)
        return occurrence._replace(finding=finding._replace(severity=severity)) if severity else occurrence


def line_of(finding: Finding) -> tuple[object, ...]:
    """One finding is reported for each of these."""
    return str(finding.location.path), finding.location.cell, finding.location.line, finding.code


def by_line(findings: Iterable[Finding]) -> defaultdict[tuple[object, ...], list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[line_of(finding)].append(finding)
    return groups


def one_for_each_line(occurrences: Iterable[Occurrence]) -> list[Finding]:
    """The most severe; of those, the first. In the order of the report."""
    groups = by_line(each.finding for each in occurrences).values()
    return sorted((min(group, key=lambda each: each.severity != "error") for group in groups), key=position)


def position(finding: Finding) -> tuple[str, int, int, int, str]:
    location = finding.location
    return str(location.path), location.cell or 0, location.line, location.column, finding.code


def _is_part_of(finding: Finding, other: Finding) -> bool:
    return {step.location for step in finding.trace} < {step.location for step in other.trace}
