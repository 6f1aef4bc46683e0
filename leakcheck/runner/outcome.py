"""Analyse one program, whatever goes wrong, and put the result in a form that can be cached."""

import gc
import sys
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from leakcheck import process
from leakcheck.catalogue import RULES
from leakcheck.findings import Coverage, Finding, Trail
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace

if TYPE_CHECKING:
    from leakcheck.audit import Flow

T = TypeVar("T")

_RECURSION_LIMIT = 10_000
# An analysis allocates many objects that live until its end; looking for cycles among them as often as Python does
# by default is wasted.
_GC_THRESHOLD = (200_000, 5, 10)


class Outcome(NamedTuple):
    findings: list[Finding]
    evaluated: bool = False
    modules: frozenset[Path] = frozenset()
    """Those that the analysis loaded."""
    failed: bool = False
    coverage: Coverage = Coverage()
    is_passed_over: bool = False
    flow: "Flow | None" = None
    """Only for an audit, and never cached."""


Answers = list[Any]
"""Each question that an analysis asked about the disk, with its answer."""


def unreadable(path: Path, message: str, help_text: str) -> Finding:
    from leakcheck.sources import unreadable_document

    return unreadable_document(path, "").problems[0].finding()._replace(message=message, help=help_text)


def passed_over(module: Path, problems: list[Finding], *, has_model: bool) -> Outcome:
    """Of a module in a large package. If it only imports a model's code, any loss is reported where that code is."""
    if not has_model:
        return Outcome(problems, is_passed_over=True)
    message = "this module of a large package shows no sign of an evaluation, and is followed only from its callers"
    advice = "if it does evaluate a model, call it from a script or under `if __name__ == '__main__':`"
    loss = unreadable(module, message, advice)._replace(code="LC003", severity=RULES["LC003"].severity)
    trail = Trail((loss.location.place,), (loss.location.place,), is_evaluation=False)
    return Outcome([*problems, loss], coverage=Coverage((trail,)), is_passed_over=True)


class Failure(NamedTuple):
    cause: str

    @property
    def message(self) -> str:
        return f"this file was not analysed: {self.cause}"

    def outcome(self, entry: Path) -> Outcome:
        help_text = "leaks in it go unreported; if it is ordinary code, please report this as a bug in leakcheck"
        return Outcome([unreadable(entry, self.message, help_text)], failed=True)


def load_engine(*, with_fixes: bool = False) -> None:
    """Import the parser and the interpreter ahead of a fork, so that it is done once."""
    with _room_to_work():
        import leakcheck.analysis
        import leakcheck.syntax

        if with_fixes:
            import leakcheck.fixes  # noqa: F401


def analyse_program(
    preparing: Container[Path], workspace: Workspace, entry: Path, *, with_flow: bool = False
) -> tuple[Outcome, Answers]:
    from leakcheck import analysis

    project = RecordingProject(workspace, entry, only_prepares=entry in preparing)
    module, settings = project.entry_module(), workspace.configurations.of(entry).settings
    process.settle()
    found = analysis.analyse(module, project, settings)
    findings = [*found.findings, *project.problems()]
    outcome = Outcome(findings, found.evaluated, frozenset(project.modules), coverage=found.coverage)
    if with_flow and found.coverage.trails and entry not in preparing:
        with suppress(Exception):  # The audit tries again, and reports the failure.
            outcome = outcome._replace(flow=found.flow(entry)._replace(problems=tuple(project.problems())))
    return outcome, list(project.answers.items())


def describe_program(workspace: Workspace, entry: Path) -> "Flow":
    from leakcheck import analysis

    project = RecordingProject(workspace, entry)
    flow = analysis.analyse(project.entry_module(), project, workspace.configurations.of(entry).settings).flow(entry)
    return flow._replace(problems=tuple(project.problems()))


def attempt(function: Callable[[Workspace, Path], T], workspace: Workspace, entry: Path) -> T | Failure:
    try:
        with _room_to_work():
            return _in_large_frame(function, workspace, entry)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in the native parser is not an `Exception`.
        return Failure(_cause(error))


def _in_large_frame(function: Callable[[Workspace, Path], T], workspace: Workspace, entry: Path) -> T:
    return function(workspace, entry)


# CPython keeps frames in blocks of 16 kB, and maps and unmaps one whenever calls cross its edge. A huge frame gets a
# block of twice its size, with room for all the calls below it.
_in_large_frame.__code__ = _in_large_frame.__code__.replace(co_stacksize=2**17)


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
    from leakcheck.record.memory import forget

    limit, threshold = sys.getrecursionlimit(), gc.get_threshold()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    gc.set_threshold(*_GC_THRESHOLD)
    try:
        yield
    finally:
        forget()
        sys.setrecursionlimit(limit)
        gc.set_threshold(*threshold)
