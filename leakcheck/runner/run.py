"""One check, from the paths given to the findings that are left after every filter."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from leakcheck.filters.suppressions import Suppressions, own_places
from leakcheck.findings import Finding
from leakcheck.options import Options, Progress
from leakcheck.project.discovery import locate, with_real_folder
from leakcheck.project.files import Overlay
from leakcheck.project.workspace import Workspace
from leakcheck.report.result import Result, Summary
from leakcheck.report.text import printable, relative_path
from leakcheck.runner.outcome import Outcome, unreadable
from leakcheck.runner.repairs import FileFix
from leakcheck.runner.scheduler import Scheduler

if TYPE_CHECKING:
    from leakcheck.runner.fixing import Fixing

StrPath = str | os.PathLike[str]
Overlays = Mapping[Path, Overlay] | Mapping[str, Overlay]


class Run:
    """Reads each file at most once, so make a new one after any edit."""

    def __init__(
        self, named: list[Path], options: Options, overlays: Mapping[Path, Overlay], progress: Progress | None
    ) -> None:
        self._named = named
        self._overlays = overlays
        self._outcomes: dict[Path, Outcome] = {}
        self._workspace = workspace = Workspace(options, named, overlays)
        # What has not been saved is not written to the cache either.
        self._scheduler = Scheduler(workspace, progress, shelf=None if overlays else "now")
        self.files = workspace.discovery.files(named, force_exclude=options.force_exclude)
        self._checked = frozenset(self.files)
        self._unlisted = [
            unreadable(folder, f"the folder could not be listed: {cause}", "make it readable, or exclude it")
            for folder, cause in workspace.discovery.unreadable_folders.items()
        ]

    @classmethod
    def of_paths(
        cls,
        paths: Iterable[StrPath],
        options: Options,
        overlays: Overlays | None = None,
        progress: Progress | None = None,
    ) -> Self:
        buffers = {with_real_folder(path): content for path, content in (overlays or {}).items()}
        named = [real if (real := with_real_folder(path)) in buffers else locate(path) for path in paths]
        return cls(named, options, buffers, progress)

    @classmethod
    def of_buffer(cls, content: Overlay, path: StrPath, options: Options, overlays: Overlays | None = None) -> Self:
        """Paths stay as the caller spells them, links included: an editor has to recognise them in the result."""
        entry = Path(os.path.abspath(path))
        buffers = {Path(os.path.abspath(other)): text for other, text in (overlays or {}).items()}
        return cls([entry], options, buffers | {entry: content}, None)

    def check(self) -> Result:
        outcomes = self._scheduler.outcomes(self.files)
        findings = [finding for entry in self.files for finding in self._outside_exclusions(entry, outcomes[entry])]
        return self._result(outcomes, findings)

    def check_changed(self) -> Result:
        """Take the files as those of a commit: report what touches them or is caused by them, in any program."""
        outcomes = self._scheduler.outcomes([*self.files, *self._models_using(self.files)])
        findings = []
        in_doubt = defaultdict(list)
        for entry in sorted(outcomes, key=str):
            outcome = outcomes[entry]
            for finding in self._outside_exclusions(entry, outcome):
                places = (finding.location, *(step.location for step in finding.trace))
                if any(place.path in self._checked for place in places):
                    findings.append(finding)
                elif outcome.failed or not self._checked.isdisjoint(outcome.modules):
                    in_doubt[entry].append(finding)
        return self._result(outcomes, findings + self._caused_by_change(in_doubt))

    def fixes(self, findings: Iterable[Finding]) -> list[FileFix]:
        """For some of the findings of this run's check. Nothing is written."""
        return self._fixing().fixes(findings, self.files)

    def describe_flow(self) -> str:
        descriptions = self._scheduler.descriptions(self.files)
        headed = len(self.files) > 1
        return "\n".join(
            (f"== {printable(relative_path(file, Path.cwd()))}\n" if headed else "")
            + "".join(f"{printable(line)}\n" for line in descriptions[file].splitlines())
            for file in self.files
        )

    def fails(self, result: Result) -> bool:
        configuration = self._workspace.configurations.of
        return any(configuration(finding.location.path).fails_on(finding.severity) for finding in result.findings)

    def write_baseline(self, baseline: Path, result: Result) -> None:
        from leakcheck.filters.baseline import write_baseline

        write_baseline(baseline, result.findings, self.files)

    def _fixing(self) -> "Fixing":
        from leakcheck.runner.fixing import Fixing

        return Fixing(self._workspace, self._scheduler, self._named, self._overlays, self._outcomes)

    def _models_using(self, files: list[Path]) -> list[Path]:
        """The other programs that may evaluate a model and depend on one of the files."""
        found: set[Path] = set()
        for around, group in self._workspace.by_repository(files).items():
            evaluating = [
                file for file in (*group, *around.programs) if self._scheduler.relevance(file).evaluates(file)
            ]
            if evaluating:
                found |= around.dependents(group) & around.importers.closure(evaluating)
        return sorted(found.difference(files))

    def _caused_by_change(self, findings: Mapping[Path, list[Finding]]) -> list[Finding]:
        """A changed constant or flag can make a leak without being a step of it. Only history can tell."""
        if not findings or not (repository := self._workspace.layouts.repository(self.files[0].parent)):
            return []
        from leakcheck.project.git import earlier_versions

        if not (versions := earlier_versions(repository, self.files)):
            return []
        workspace = Workspace(self._workspace.options, self._named, versions)
        before = Scheduler(workspace, shelf="before").outcomes(
            entry for entry in findings if versions.get(entry, b"") is not None
        )
        known = {_identity(finding) for outcome in before.values() for finding in outcome.findings}
        return [finding for each in findings.values() for finding in each if _identity(finding) not in known]

    def _result(self, outcomes: dict[Path, Outcome], findings: list[Finding]) -> Result:
        suppressions = Suppressions(self._workspace.files)
        wanted = filter(self._is_wanted, (*findings, *self._stale(suppressions, outcomes), *self._unlisted))
        hidden: defaultdict[tuple[object, ...], list[Finding]] = defaultdict(list)
        shown: list[Finding] = []
        for finding in wanted:
            (hidden[_identity(finding)] if suppressions.hide(finding) else shown).append(finding)
        # A helper that is also checked alone shows the same leak without the call that carries the comment.
        shown = [
            each for each in shown if not any(_is_part_of(each, other) for other in hidden.get(_identity(each), ()))
        ]
        distinct = _one_for_each_line([self._with_severity(finding) for finding in shown])
        new = self._outside_baselines(distinct)
        self._outcomes = outcomes
        if self._workspace.options.find_fixes:
            fixable = self._fixing().fixable(new, self.files)
            new = [finding._replace(fixable=finding in fixable) for finding in new]
        self._workspace.files.save()
        summary = Summary(
            files_checked=len(self.files),
            files_with_evaluation=sum(outcomes[file].evaluated for file in self.files),
            suppressed=len(hidden.keys() - map(_identity, distinct)),
            baselined=len(distinct) - len(new),
        )
        return Result(new, summary)

    def _stale(self, suppressions: Suppressions, outcomes: dict[Path, Outcome]) -> list[Finding]:
        """A comment in a helper may be needed only by a program that was not asked for, so those are analysed too."""
        watched = [file for file in self.files if "LC002" in self._workspace.configurations.of(file).rules]
        suppressions.note(finding for outcome in outcomes.values() for finding in outcome.findings)
        if not (doubtful := [file for file in watched if suppressions.stale(file)]):
            return []
        others = self._scheduler.outcomes(file for file in self._models_using(doubtful) if file not in outcomes)
        suppressions.note(finding for outcome in others.values() for finding in outcome.findings)
        unfinished = set()
        for entry, outcome in (outcomes | others).items():
            if any(finding.code == "LC001" for finding in outcome.findings):
                unfinished |= {entry, *outcome.modules}
        return [finding for file in doubtful if file not in unfinished for finding in suppressions.stale(file)]

    def _outside_exclusions(self, entry: Path, outcome: Outcome) -> list[Finding]:
        """A program that was asked for although it is excluded is reported whole."""
        is_excluded = self._workspace.discovery.is_excluded
        return [
            finding
            for finding in outcome.findings
            if finding.location.path in self._checked or not is_excluded(finding.location.path) or is_excluded(entry)
        ]

    def _is_wanted(self, finding: Finding) -> bool:
        configuration = self._workspace.configurations.of
        return finding.code in configuration(finding.location.path).rules and not any(
            configuration(place.path).ignores(finding.code, place.path) for place in own_places(finding)
        )

    def _with_severity(self, finding: Finding) -> Finding:
        severities = self._workspace.configurations.of(finding.location.path).severities
        return finding._replace(severity=severities[finding.code]) if finding.code in severities else finding

    def _outside_baselines(self, findings: list[Finding]) -> list[Finding]:
        configuration = self._workspace.configurations.of
        by_baseline: dict[Path | None, list[Finding]] = {configuration(file).baseline: [] for file in self.files}
        for finding in findings:
            by_baseline.setdefault(configuration(finding.location.path).baseline, []).append(finding)
        new = by_baseline.pop(None, [])
        for baseline, governed in by_baseline.items():
            from leakcheck.filters.baseline import new_findings

            new += new_findings(baseline, governed) if baseline else governed
        return sorted(new, key=_position)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.location.path, finding.location.cell, finding.location.line, finding.code


def _position(finding: Finding) -> tuple[str, int, int, int, str]:
    location = finding.location
    return str(location.path), location.cell or 0, location.line, location.column, finding.code


def _is_part_of(finding: Finding, other: Finding) -> bool:
    return {step.location for step in finding.trace} < {step.location for step in other.trace}


def _one_for_each_line(findings: Sequence[Finding]) -> list[Finding]:
    """The most severe; of those, the first."""
    chosen: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda finding: finding.severity != "error"):
        chosen.setdefault(_identity(finding), finding)
    return list(chosen.values())
