"""Analyse one program, whatever goes wrong, and put the result in a form that can be cached."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from leakcheck.api.project import RecordingProject
from leakcheck.api.workspace import Workspace
from leakcheck.findings import Finding

_RECURSION_LIMIT = 10_000
# An analysis allocates many objects that live until its end; looking for cycles among them as often as Python does
# by default is wasted.
_GC_THRESHOLD = (200_000, 5, 10)


class Outcome(NamedTuple):
    findings: list[Finding]
    evaluated: bool = False
    answers: list[Any] | None = None
    """Each question that the analysis asked, with its answer. None if it failed, which is never cached."""

    def modules(self) -> set[Path]:
        return {Path(question[1]) for question, answer in self.answers or () if question[0] == "module" and answer}


def unreadable(path: Path, message: str, help_text: str) -> Finding:
    from leakcheck.sources import unreadable_document

    return unreadable_document(path, "").problems[0].finding()._replace(message=message, help=help_text)


def failure(entry: Path, cause: str) -> Outcome:
    help_text = "leaks in it go unreported; if it is ordinary code, please report this as a bug in leakcheck"
    return Outcome([unreadable(entry, f"this file was not analysed: {cause}", help_text)])


def load_engine() -> None:
    """Import the parser and the interpreter ahead of a fork, so that it is done once."""
    with _room_to_work():
        import leakcheck.analysis
        import leakcheck.syntax  # noqa: F401


def analyse_program(workspace: Workspace, entry: Path) -> Outcome:
    from leakcheck import analysis

    project = RecordingProject(workspace, entry)
    try:
        with _room_to_work():
            if (module := project.module(entry)) is None:
                return failure(entry, "the file has gone")
            found = analysis.analyse(module, project, workspace.configurations.of(entry).settings)
            problems = [problem for each in project.modules.values() for problem in each.problems]
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in the native parser is not an `Exception`.
        return failure(entry, _cause(error))
    return Outcome([*found.findings, *problems], found.evaluated, list(project.answers.items()))


def describe_program(workspace: Workspace, entry: Path) -> str:
    from leakcheck import analysis

    project = RecordingProject(workspace, entry)
    with _room_to_work():
        module = project.module(entry)
        settings = workspace.configurations.of(entry).settings
        return analysis.describe_flow(module, project, settings) if module else ""


def _cause(error: BaseException) -> str:
    if isinstance(error, RecursionError):
        return "its code or calls are nested too deeply"
    if isinstance(error, MemoryError):
        return "there was not enough memory"
    from traceback import extract_tb

    frame = extract_tb(error.__traceback__)[-1]
    return f"internal error ({type(error).__name__}: {str(error)[:200]}, at {Path(frame.filename).name}:{frame.lineno})"


@contextmanager
def _room_to_work() -> Iterator[None]:
    limit, threshold = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    gc.set_threshold(*_GC_THRESHOLD)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)
        gc.set_threshold(*threshold)
