"""The program to be measured, as the analyser sees it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from leakcheck.analysis import record_of
from leakcheck.api import check_paths
from leakcheck.checks import Evaluations
from leakcheck.errors import UsageError
from leakcheck.filters.selection import Occurrence, Selection, one_for_each_line
from leakcheck.findings import Finding, Location
from leakcheck.options import Options
from leakcheck.project.files import Overlay
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace
from leakcheck.report.text import printable, shown_path
from leakcheck.runner.outcome import Failure, attempt
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module, tree, walk_statements

CHECK_OPTIONS = Options(jobs=0, cache=False, no_baseline=True)


class MeasureError(UsageError):
    """The program cannot be measured. Each line of the message is for the user."""

    def __init__(self, *lines: str) -> None:
        super().__init__(" ".join(lines))
        self.text = "\n".join(map(printable, lines))


class Program(NamedTuple):
    entry: Module
    modules: dict[Path, Module]
    """The entry and what it imports or runs."""
    evaluations: Evaluations
    findings: Sequence[Finding]
    project: Project
    settings: AnalysisSettings
    selection: Selection
    overlays: Mapping[Path, Overlay] | None

    def selected(self, findings: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
        """Those that the configuration and the comments leave, and those that a comment hides."""
        shown, hidden = self.selection.apply(Occurrence(each, self.entry.path) for each in findings)
        return one_for_each_line(shown), one_for_each_line(hidden)


def line_name(path: Path, cell: int | None, line: int) -> str:
    return f"{shown_path(path, Path.cwd())}:{'' if cell is None else f'cell {cell}:'}{line}"


def where(location: Location) -> str:
    return line_name(location.path, location.cell, location.line)


def _imported_names(module: Module) -> Iterator[str]:
    for statement in walk_statements(module.body):
        if isinstance(statement, tree.Import | tree.ImportFrom):
            yield from statement.module.split(".")
        if isinstance(statement, tree.ImportFrom):
            yield from (name for name, _ in statement.names)
        elif isinstance(statement, tree.Run):
            yield Path(statement.path).stem


def load_program(entry: Path, overlays: Mapping[Path, Overlay] | None = None) -> Program:
    workspace = Workspace(CHECK_OPTIONS, [entry], overlays or {})
    project = RecordingProject(workspace, entry)
    settings = workspace.configurations.of(entry).settings
    evaluations = attempt(
        lambda *_: Evaluations(record_of(project.entry_module(), project, settings, derivations=True)), workspace, entry
    )
    if isinstance(evaluations, Failure):
        raise MeasureError(f"{shown_path(entry, Path.cwd())}: {evaluations.message}")
    # Scripts that only share a file with this one are analysed with it, and are not run.
    shared = (found for question, found in project.answers.items() if question[0] in ("writers", "readers"))
    imported = {name for module in project.modules.values() for name in _imported_names(module)} | {entry.stem}
    linked = {Path(script) for scripts in shared for script in scripts if Path(script).stem not in imported}
    modules = {path: module for path, module in project.modules.items() if path not in linked}
    problems = [f"{where(each.location)}: {each.message}" for module in modules.values() for each in module.problems]
    problems += [f"{where(loss.at.site.location())}: {loss.subject}" for loss in evaluations.record.bounds]
    if problems:
        raise MeasureError(*problems)
    if modules[entry].document.kind == "marimo":
        raise MeasureError("a marimo notebook cannot be run as it is: measure the output of `marimo export script`")
    findings = check_paths(entry, CHECK_OPTIONS, overlays=overlays).findings
    return Program(
        modules[entry], modules, evaluations, findings, project, settings, Selection(workspace, {entry}), overlays
    )
