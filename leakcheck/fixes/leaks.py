"""A program's findings, each with the events of the record that caused it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, cast

from leakcheck import knowledge
from leakcheck.analysis import analyse
from leakcheck.checks.evaluations import Evaluation
from leakcheck.checks.exchangeability import mixed
from leakcheck.checks.learned_outside_fold import classified
from leakcheck.checks.resampling_before_split import copies_split_apart
from leakcheck.findings import Finding, Location
from leakcheck.fixes.code import Code
from leakcheck.record.derivations import Derivation
from leakcheck.record.events import Step
from leakcheck.record.places import Site
from leakcheck.record.provenance import Mark, Origin
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module, tree


class Key(NamedTuple):
    """Tells a finding from every other."""

    path: Path
    cell: int | None
    line: int
    code: str

    @staticmethod
    def at(location: Location, code: str) -> Key:
        return Key(location.path, location.cell, location.line, code)

    @staticmethod
    def of(finding: Finding) -> Key:
        return Key.at(finding.location, finding.code)


class Leak(NamedTuple):
    key: Key
    nodes: list[tree.Node]
    """The learning steps, or the splits, on the finding's line."""
    steps: list[Step]
    evaluations: list[Evaluation]
    stays_in_range: bool = False
    """The rewrite leaves the program's own tables as they are, as a pipeline does."""
    others: tuple[Leak, ...] = ()
    """The rest of those that are to be fixed, for a rewrite that serves several."""

    def origins(self, marks: Iterable[Mark] | None = None) -> Iterator[Origin]:
        """What its steps left in these marks, or else in the models' inputs."""
        marks = (mark for each in self.evaluations for mark in each.inputs()) if marks is None else marks
        return (mark for mark in marks if type(mark) is Origin and mark.step in self.steps)

    def has_shaped(self, value: Derivation) -> bool:
        return any(self.origins(value.marks))

    def splits(self) -> set[tuple[object, ...]]:
        """Where the rows that it saw are held out, each with the calls that lead there."""
        sites = (each.split_at().site if each.cut else each.prediction.at.site for each in self.evaluations)
        return {tuple(each.node for each in (*site.calls(), site)) for site in sites}


class Linted:
    def __init__(self, module: Module, project: Project, settings: AnalysisSettings) -> None:
        analysis = analyse(module, cast("Project", _WithEntry(project, module)), settings, derivations=True)
        self._settings = settings
        self.module = module
        self.evaluations = analysis.evaluations
        self.findings = {Key.of(each): each for each in (*analysis.findings, *module.problems)}

    @cached_property
    def code(self) -> Code:
        return Code(self.module, knowledge.load(self._settings.library_tables), self.evaluations.record)

    @cached_property
    def leaks(self) -> dict[Key, Leak]:
        """Those that stand in the program's own file."""
        # A marimo cell lists the names that it takes and gives, which no rewrite keeps up.
        if self.module.document.kind == "marimo":
            return {}
        codes = {key.code for key in self.findings}
        causes: list[tuple[str, Site, Step | None, Evaluation]] = []
        resampled = [("LC201", each) for each in copies_split_apart(self.evaluations)] if "LC201" in codes else []
        for code, each in (*classified(self.evaluations), *resampled):
            causes.append((code, each.step.at.site, each.step, each.evaluation))
        for evaluation, cut in mixed(self.evaluations) if codes & {"LC401", "LC403"} else ():
            causes += [(code, cut.at.site, None, evaluation) for code in ("LC401", "LC403")]
        found: dict[Key, Leak] = {}
        for code, site, step, evaluation in causes:
            if site.module is self.module and (key := Key.at(site.location(), code)) in self.findings:
                leak = found.setdefault(key, Leak(key, [], [], []))
                if site.node not in leak.nodes:
                    leak.nodes.append(site.node)
                if step and step not in leak.steps:
                    leak.steps.append(step)
                leak.evaluations.append(evaluation)
        return found


class _WithEntry:
    """The project, with one file in a version that is not on the disk."""

    def __init__(self, project: Project, entry: Module) -> None:
        self._project = project
        self._entry = entry

    def module(self, path: Path, *, in_passing: bool = False) -> Module | None:
        return self._entry if path == self._entry.path else self._project.module(path, in_passing=in_passing)

    def __getattr__(self, question: str) -> Any:
        return getattr(self._project, question)
