"""One check, from the paths given to the findings that are left after every filter."""

import os
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from leakcheck.filters.selection import Occurrence, Selection, line_of, one_for_each_line
from leakcheck.findings import Finding, Trail
from leakcheck.options import Options, Progress
from leakcheck.project.configuration_files import is_settings_name
from leakcheck.project.discovery import is_program_name, is_python, locate, with_real_folder
from leakcheck.project.files import Overlay
from leakcheck.project.snapshot import PRESENT, Snapshot
from leakcheck.project.workspace import Workspace
from leakcheck.report.result import Result, Status
from leakcheck.runner.coverage import standing_findings, standing_trails, summarise
from leakcheck.runner.outcome import Outcome, unreadable
from leakcheck.runner.repairs import FileFix
from leakcheck.runner.scheduler import Scheduler

if TYPE_CHECKING:
    from leakcheck.audit import Flow
    from leakcheck.filters.baseline_file import Entry
    from leakcheck.runner.fixing import Fixing

StrPath = str | os.PathLike[str]
Overlays = Mapping[Path, Overlay] | Mapping[str, Overlay]


class Run:
    """Reads each file at most once, so make a new one after any edit."""

    def __init__(
        self,
        named: list[Path],
        options: Options,
        overlays: Mapping[Path, Overlay],
        progress: Progress | None,
        snapshot: Snapshot = PRESENT,
    ) -> None:
        self.named = named
        self.overlays = overlays
        self.workspace = workspace = Workspace(options, named, overlays, snapshot)
        # What has not been saved is not written to the cache either.
        shelf = None if overlays else "now" if snapshot is PRESENT else "before"
        self._scheduler = Scheduler(workspace, progress, shelf=shelf)
        self.files = workspace.discovery.files(named, force_exclude=options.force_exclude)
        self.checked = frozenset(self.files)
        self.selection = Selection(workspace, self.checked)
        self._unlisted = [
            unreadable(folder, f"the folder could not be listed: {cause}", "make it readable, or exclude it")
            for folder, cause in workspace.discovery.unreadable_folders.items()
        ]
        self._outcomes: dict[Path, Outcome] = {}
        self.trails: dict[Path, list[Trail]] = {}
        self.suppressed: list[Occurrence] = []
        self._found: list[Occurrence] = []
        self._passed: dict[Status, list[Occurrence]] = {}
        self.shown: list[Occurrence] = []
        """What the configuration and the comments leave, before any baseline."""
        self.stale_entries: dict[Path, list[Entry]] = {}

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
        self._analyse(self.files)
        return self._result(self.shown, self.suppressed)

    def check_changed(self) -> Result:
        """Take the files as those of a commit: report what touches them or is caused by them, in any program."""
        settings = [path for path in self.named if is_settings_name(path.name) and not path.is_dir()]
        self.named = [path for path in self.named if path not in settings]
        self.files = [file for file in self.files if file not in settings and is_python(file)]
        self.checked = frozenset(self.files)
        self._analyse(sorted({*self.files, *self.models_using(self.files), *self._models_around(settings)}, key=str))
        elsewhere = [
            each
            for each in (*self.shown, *self.suppressed)
            if self.checked.isdisjoint(each.files) and each.program in self._outcomes
        ]
        old = set(elsewhere).difference(self._caused_by_change(elsewhere, settings))
        return self._result(*([each for each in group if each not in old] for group in (self.shown, self.suppressed)))

    def widened(self, programs: Iterable[Path]) -> "Run":
        """The same check, made with more programs."""
        run = Run([*self.named, *sorted(programs)], self.workspace.options, self.overlays, None)
        run._analyse(run.files)
        return run

    def earlier(self, snapshot: Snapshot, programs: Collection[Path]) -> "Run":
        """The same check, made on an earlier state of these programs and of those that have gone since."""
        run = Run(self.named, self.workspace.options._replace(find_fixes=False), {}, None, snapshot)
        gone = [file for file, old in snapshot.versions.items() if old is not None and not file.exists()]
        if any(trail.yields_to for program in programs for trail in self.trails.get(program, ())):
            programs = {*programs, *self._outcomes}  # Any of them may have followed that trail whole.
        candidates = (file for file in {*programs, *gone} if is_program_name(file.name) or file in run.checked)
        is_excluded = run.workspace.discovery.is_excluded
        wanted = (file for file in candidates if file in run.checked or not is_excluded(file))
        run.files = sorted((file for file in wanted if snapshot.is_file(str(file))), key=str)
        run._analyse(run.files)
        return run

    def has_read(self, program: Path) -> bool:
        """Whether enough of it was analysed to say that a finding has gone. Many notebooks have a bad cell for good."""
        outcome = self._outcomes[program]
        unread = (each for each in outcome.findings if each.code == "LC001")
        return not outcome.is_passed_over and all(each.location.cell and outcome.evaluated for each in unread)

    def fixes(self, findings: Iterable[Finding]) -> list[FileFix]:
        """For some of the findings of this run's check. Nothing is written."""
        return self._fixing().fixes(findings, self.files)

    def fixes_and_refusals(self, findings: Collection[Finding]) -> tuple[list[FileFix], dict[Finding, str]]:
        """With the reason why each of the other findings has no fix."""
        fixing = self._fixing()
        fixes = fixing.fixes(findings, self.files)
        return fixes, fixing.refusals(findings, fixes)

    def keep_flows(self) -> None:
        """Before a check, so that `flows` need not interpret its programs again."""
        self._scheduler.keeps_flows = True

    def flows(self, programs: list[Path]) -> "dict[Path, Flow]":
        kept = {program: outcome.flow for program, outcome in self._outcomes.items() if outcome.flow}
        found = kept | self._scheduler.flows([program for program in programs if program not in kept])
        return {program: found[program] for program in programs}

    def files_read(self) -> set[Path]:
        """After a check: its programs, and the modules and scripts that they led to."""
        return set(self._outcomes).union(*(outcome.modules for outcome in self._outcomes.values()))

    def fails(self, result: Result) -> bool:
        configuration = self.workspace.configurations.of
        return any(configuration(finding.location.path).fails_on(finding.severity) for finding in result.findings)

    def write_baseline(self, file: Path) -> int:
        """After a check. Returns the number of stale entries that were removed."""
        from leakcheck.runner.baselines import write_baseline

        return write_baseline(self, file)

    def _fixing(self) -> "Fixing":
        from leakcheck.runner.fixing import Fixing

        return Fixing(self.workspace, self._scheduler, self.named, self.overlays, self._outcomes)

    def models_using(self, files: list[Path]) -> list[Path]:
        """The other programs that may evaluate a model and depend on one of the files."""
        found: set[Path] = set()
        for around, group in self.workspace.by_repository(files).items():
            evaluating = list(filter(self._evaluates, (*group, *around.programs)))
            if evaluating:
                dependents = around.dependents(group)
                dependents |= around.importers.closure(self.workspace.computed_names(group[0]).dependents(dependents))
                found |= dependents & around.importers.closure(evaluating)
                found.update(filter(self._launches, around.programs))
        return sorted(found.difference(files))

    def _models_around(self, settings: list[Path]) -> set[Path]:
        """Only an analysis can tell which programs read a configuration file, so any may."""
        found: set[Path] = set()
        for around in self.workspace.by_repository(settings):
            found |= around.importers.closure(filter(self._evaluates, around.programs))
            found.update(filter(self._launches, around.programs))
        return found

    def _caused_by_change(self, occurrences: list[Occurrence], settings: list[Path]) -> list[Occurrence]:
        """A changed constant or flag can make a leak without being a step of it. Only history can tell."""
        in_doubt = [
            each
            for each in occurrences
            if settings or self._outcomes[each.program].failed or not self.checked.isdisjoint(each.modules)
        ]
        changed = [*self.files, *settings]
        if not in_doubt or not (repository := self.workspace.layouts.repository(changed[0].parent)):
            return []
        from leakcheck.project.git import versions_before_commit

        if not (versions := versions_before_commit(repository, changed)):
            return []
        # With no scratch folder, leakcheck's own settings stay as they are today.
        before = self.earlier(Snapshot(versions), {each.program for each in in_doubt})
        known = {line_of(finding) for outcome in before._outcomes.values() for finding in outcome.findings}
        return [each for each in in_doubt if line_of(each.finding) not in known]

    def _analyse(self, programs: list[Path]) -> None:
        self._outcomes = outcomes = self._scheduler.outcomes(programs)
        self.trails = standing_trails(outcomes, self._has_other_model)
        found = [
            Occurrence(finding, program, outcomes[program].modules, self._evaluates(program))
            for program in programs
            for finding in self._standing_findings(program)
        ]
        found += (Occurrence(each, each.location.path) for each in (*self._unused_suppressions(), *self._unlisted))
        self._found = found
        self.shown, self.suppressed = self.selection.apply(found)

    def _standing_findings(self, program: Path) -> list[Finding]:
        trails = self.trails[program]
        findings = standing_findings(self._outcomes[program], trails)
        if (
            not any(trail.uncalled for trail in trails)
            or "LC003" not in self.workspace.configurations.of(program).rules
        ):
            return findings
        from leakcheck.runner.callers import with_caller

        return [with_caller(each, trails, self.workspace, self._outcomes) for each in findings]

    def _has_other_model(self) -> bool:
        """Whether the project evaluates a model outside this run, so that a few files are judged as the whole is."""
        projects = {
            self.workspace.handoffs(file) for file, outcome in self._outcomes.items() if outcome.coverage.trails
        }
        others = (file for project in projects for file in project.programs if file not in self._outcomes)
        return any(map(self._evaluates, others))

    def _evaluates(self, file: Path) -> bool:
        return self._scheduler.relevance(file).evaluates(file)

    def _launches(self, file: Path) -> bool:
        return self._scheduler.relevance(file).launches(file)

    def _result(self, shown: list[Occurrence], suppressed: list[Occurrence]) -> Result:
        unlisted = self._outside_baselines(shown)
        reported = self._not_at_merge_base(unlisted)
        # Each status holds for those that came so far and no further.
        self._passed = {"reported": reported, "not_new": unlisted, "baselined": shown}
        new = one_for_each_line(reported)
        if self.workspace.options.find_fixes:
            fixable = self._fixing().fixable(new, self.files)
            new = [finding._replace(fixable=finding in fixable) for finding in new]
        self.workspace.files.save()
        losses = self.with_status([each for each in self._found if each.finding.code == "LC003"])
        statuses = {(each.program, each.finding.location.place): status for each, status in reversed(losses)}
        lines_shown, lines_unlisted = _lines(shown), _lines(unlisted)
        summary = summarise(self.trails, statuses)._replace(
            files_checked=len(self.files),
            files_with_evaluation=sum(self._outcomes[file].evaluated for file in self.files),
            suppressed=len(_lines(suppressed) - lines_shown),
            baselined=len(lines_shown - lines_unlisted),
            stale_in_baseline=sum(map(len, self.stale_entries.values())),
            at_merge_base=len(lines_unlisted) - len(new),
        )
        return Result(new, summary)

    def with_status(self, occurrences: list[Occurrence]) -> list[tuple[Occurrence, Status]]:
        """After a check: what became of each. Those that came furthest are first."""
        stages: list[tuple[Status, list[Occurrence]]] = [*self._passed.items(), ("not_new", self.shown)]
        codes = {each.finding.code for each in occurrences}
        furthest = {
            each.key: status for status, passed in stages[::-1] for each in passed if each.finding.code in codes
        }

        def status(each: Occurrence) -> Status:
            is_off = not self.selection.is_selected(each.finding) and self.selection.would_show(each)
            return furthest.get(each.key) or ("not_selected" if is_off else "suppressed")

        return sorted(((each, status(each)) for each in occurrences), key=lambda pair: pair[1] != "reported")

    def _unused_suppressions(self) -> list[Finding]:
        """A comment in a helper may be needed only by a program that was not asked for, so those are analysed too."""
        suppressions, outcomes = self.selection.suppressions, self._outcomes
        watched = [file for file in self.files if "LC002" in self.workspace.configurations.of(file).rules]
        suppressions.note(finding for outcome in outcomes.values() for finding in outcome.findings)
        if not (doubtful := [file for file in watched if suppressions.stale(file)]):
            return []
        others = self._scheduler.outcomes(file for file in self.models_using(doubtful) if file not in outcomes)
        suppressions.note(finding for outcome in others.values() for finding in outcome.findings)
        unfinished = set()
        for entry, outcome in (outcomes | others).items():
            if outcome.is_passed_over or any(finding.code == "LC001" for finding in outcome.findings):
                unfinished |= {entry, *outcome.modules}
        return [finding for file in doubtful if file not in unfinished for finding in suppressions.stale(file)]

    def _outside_baselines(self, occurrences: list[Occurrence]) -> list[Occurrence]:
        files = (*self.files, *(each.finding.location.path for each in occurrences))
        if not any(self.workspace.configurations.of(file).baseline for file in files):
            return occurrences
        from leakcheck.runner.baselines import outside_baselines

        new, self.stale_entries = outside_baselines(self)
        return [each for each in occurrences if each in new]

    def _not_at_merge_base(self, occurrences: list[Occurrence]) -> list[Occurrence]:
        if (reference := self.workspace.options.since) is None:
            return occurrences
        from leakcheck.runner.since import not_at_merge_base

        new = not_at_merge_base(self, reference)
        return [each for each in occurrences if each in new]


def _lines(occurrences: Iterable[Occurrence]) -> set[tuple[object, ...]]:
    return {line_of(each.finding) for each in occurrences}
