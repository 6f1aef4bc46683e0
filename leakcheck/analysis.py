"""Analyse the program that starts at one module."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from leakcheck import knowledge
from leakcheck.checks import Evaluations, find_leaks, lost_track
from leakcheck.checks.trails import ways
from leakcheck.findings import Coverage, Finding
from leakcheck.flow.program import Program, interpret
from leakcheck.flow.tracing import TracedProgram
from leakcheck.record.events import Record
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module

if TYPE_CHECKING:
    from leakcheck.audit import Flow


class Analysis(NamedTuple):
    findings: list[Finding]
    """Of every rule, opt-in ones included, wherever in the program they stand."""
    evaluations: Evaluations
    coverage: Coverage

    @property
    def evaluated(self) -> bool:
        """Whether a model was seen to be scored or to predict."""
        return bool(self.evaluations.own)

    def flow(self, entry: Path) -> "Flow":
        from leakcheck.checks.accounts import flow_of

        return flow_of(self.evaluations, entry)


def record_of(entry: Module, project: Project, settings: AnalysisSettings, *, derivations: bool = False) -> Record:
    if not entry.body:
        return Record()
    kind = TracedProgram if derivations else Program
    return interpret(kind(entry, project, settings, knowledge.load(settings.library_tables)))


def analyse(entry: Module, project: Project, settings: AnalysisSettings, *, derivations: bool = False) -> Analysis:
    evaluations = Evaluations(record_of(entry, project, settings, derivations=derivations))
    found = ways(evaluations)
    findings = [*find_leaks(evaluations), *lost_track.check(found)]
    return Analysis(findings, evaluations, lost_track.coverage(evaluations, found, entry.path))
