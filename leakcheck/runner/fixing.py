"""The fixes for a run's findings, without those that would harm another of its programs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from leakcheck.catalogue import FIXABLE_RULES
from leakcheck.filters.selection import line_of
from leakcheck.findings import Finding, Location
from leakcheck.project.files import Overlay
from leakcheck.project.workspace import Workspace
from leakcheck.runner.outcome import Outcome
from leakcheck.runner.repairs import FileFix
from leakcheck.runner.scheduler import Scheduler


class Fixing:
    def __init__(
        self,
        workspace: Workspace,
        scheduler: Scheduler,
        named: list[Path],
        overlays: Mapping[Path, Overlay],
        outcomes: Mapping[Path, Outcome],
    ) -> None:
        self._workspace = workspace
        self._scheduler = scheduler
        self._named = named
        self._overlays = overlays
        self._outcomes = outcomes
        self._reasons: dict[Finding, str] = {}

    def fixable(self, findings: list[Finding], files: list[Path]) -> set[Finding]:
        if not any(each.code in FIXABLE_RULES for each in findings):
            return set()
        return {finding for fix in self.fixes(findings, files) for finding in fix.findings}

    @cached_property
    def _imported(self) -> set[Path]:
        return {module for file in self._outcomes for module in self._workspace.graph.imports(file)}

    def fixes(self, findings: Iterable[Finding], files: Iterable[Path]) -> list[FileFix]:
        """Only `files` are changed, each for the findings that it has as a program of its own."""
        own = {file: {line_of(each) for each in self._outcomes[file].findings} for file in files}
        candidates = [
            each for each in findings if each.code in FIXABLE_RULES and line_of(each) in own.get(each.location.path, ())
        ]
        wanted = defaultdict(list)
        for finding in candidates:
            # Whoever imports a module may use the names that its top-level code leaves.
            if finding.location.path not in self._imported or self._is_private(finding.location):
                wanted[finding.location.path].append(finding)
            else:
                self._reasons[finding] = "another file imports this one, and may use the names that it leaves"
        repairs = self._scheduler.repairs(wanted)
        for path, repair in repairs.items():
            self._reasons |= zip(wanted[path], repair.reasons, strict=True)
        fixes = {
            path: FileFix.of(self._workspace.files, path, wanted[path], repair)
            for path, repair in sorted(repairs.items())
            if repair.fixed
        }
        while harmful := self._harmful(fixes):
            dropped = (finding for path in harmful for finding in fixes.pop(path).findings)
            self._reasons |= dict.fromkeys(dropped, "the fix would cause a finding in another program")
        return list(fixes.values())

    def refusals(self, findings: Iterable[Finding], fixes: list[FileFix]) -> dict[Finding, str]:
        """After `fixes`: why each of the other findings has none."""
        fixed = {finding for fix in fixes for finding in fix.findings}
        return {each: self._reasons.get(each) or _usual_reason(each) for each in findings if each not in fixed}

    def _is_private(self, place: Location) -> bool:
        """Whether a line is within a definition, or within code that an import does not run."""
        cells = self._workspace.files.content(place.path).document.cells
        lines = next(cell.lines for cell in cells if cell.number == place.cell)[: place.line]
        header = next((line for line in reversed(lines) if line[:1].isidentifier()), "")
        return header.startswith(("def ", "async ", "class ", "if __name__"))

    def _harmful(self, fixes: Mapping[Path, FileFix]) -> set[Path]:
        """Each file was verified with the others as they were. Programs that span several are checked again."""
        spanning = {
            entry: touched
            for entry, outcome in self._outcomes.items()
            if (touched := outcome.modules.intersection(fixes)) - {entry}
        }
        if not spanning:
            return set()
        overlays = {path: fix.overlay(self._workspace.files) for path, fix in fixes.items()}
        workspace = Workspace(self._workspace.options, self._named, {**self._overlays, **overlays})
        outcomes = Scheduler(workspace, shelf=None if self._overlays else "fixed").outcomes(spanning)
        gone = {line_of(finding) for fix in fixes.values() for finding in fix.findings}
        harmful: set[Path] = set()
        for entry, touched in spanning.items():
            expected = [each for each in self._outcomes[entry].findings if line_of(each) not in gone]
            if excess := _tally(outcomes[entry].findings) - _tally(expected):
                harmful |= touched.intersection(path for path, _ in excess) or touched
        return harmful


def _usual_reason(finding: Finding) -> str:
    if finding.code not in FIXABLE_RULES:
        return "the rule has no rewrite"
    return "the step and its evaluation are in different files, or in code that cannot be rewritten"


def _tally(findings: Iterable[Finding]) -> Counter[tuple[Path, str]]:
    return Counter((finding.location.path, finding.code) for finding in findings)
