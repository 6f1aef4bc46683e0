"""The state of one interpretation, and the doors to its parts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from leakcheck.flow.amounts import Amount
from leakcheck.flow.data import Data
from leakcheck.flow.effects import dispatch
from leakcheck.flow.language import attributes, by_row, calls, expressions, statements
from leakcheck.flow.language.branches import Journal
from leakcheck.flow.marks import NO_MARKS, Event, Marks, raw
from leakcheck.flow.moments import Arms, Loop, Moment, Site
from leakcheck.flow.objects import Scope
from leakcheck.flow.record import Clue, ClueKind, Record, Report, Step, StepKind
from leakcheck.flow.rows import Cut, CutKind, Rows
from leakcheck.flow.values import Arguments, Value
from leakcheck.syntax import tree

if TYPE_CHECKING:
    from pathlib import Path

    from leakcheck.flow.effects.files import SavedFile
    from leakcheck.knowledge import Knowledge
    from leakcheck.settings import AnalysisSettings, Project
    from leakcheck.syntax import Module

BUDGET = 400_000
"""Statements and calls for one program. The largest in the labelled corpus takes about 5,000."""

T = TypeVar("T")


class OutOfBudgetError(Exception):
    pass


class Interpreter:
    def __init__(
        self,
        entry: Module,
        project: Project,
        settings: AnalysisSettings,
        knowledge: Knowledge,
        run_script: Callable[[Interpreter, Module], None],
    ) -> None:
        self.run_script = run_script
        self.entry = entry
        self.project = project
        self.settings = settings
        self.watches_columns = bool(settings.time_columns or settings.group_columns or settings.coordinate_columns)
        self.knowledge = knowledge
        self.record = Record()
        self.budget = BUDGET
        self.serial = 0

        self.scope = Scope(entry)
        self.node: tree.Node = entry.body[0]
        self.caller: Site | None = None
        self.frames: list[calls.Frame] = []
        self.arms: Arms = ()
        self.loops: tuple[Loop, ...] = ()
        self.guard: Marks = NO_MARKS
        """The learned values that the enclosing conditions tested."""
        self.tests: tuple[by_row.Test, ...] = ()
        self.journal: Journal | None = None
        self.tested: list[Value] | None = None
        """Collects the conditions that a callback branches on."""
        self.carrying: set[Loop] = set()
        """Loops that train the same weights on a new split each time round."""
        self.second_pass = False
        self.gradients: list[Callable[[], None]] = []
        """The training that the next step of an optimiser will do."""
        self.last_return: Site | None = None

        self.script: Path = entry.path
        self.modules: dict[Path, Scope] = {}
        self.scripts_run: dict[Path, Record | None] = {entry.path: None}
        """With what each recorded, until it is known to belong to this program."""
        self.readers: set[tuple[Path, Path]] = set()
        """Pairs of scripts of which the first loaded what the second saved."""
        self.files: dict[str, list[SavedFile]] = {}
        self.defined: list[Value] = []
        """The entry module's functions and classes: those that nothing calls are entry points."""
        self.imported: list[Callable[[], object]] = []
        self.idle_calls: dict[tree.Function, int] = {}
        self.lengths: dict[Amount, Rows] = {}
        self.seed: tuple[Hashable, int] | None = None
        """The last global seed, and the draws made since."""
        self._remembered: dict[Hashable, Any] = {}

    def evaluate(self, node: tree.Expression) -> Value:
        return expressions.EVALUATORS[type(node)](self, node)

    def execute(self, body: list[tree.Statement]) -> statements.Exit:
        for statement in body:
            self.node = statement
            self.spend()
            if leaves := statements.EXECUTORS[type(statement)](self, statement):
                return leaves
        return None

    def call(self, function: Value, arguments: Arguments) -> Value:
        return calls.call(self, function, arguments)

    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        return calls.call_method(self, receiver, name, arguments)

    def call_library(self, name: str, arguments: Arguments) -> Value:
        return dispatch.call_function(self, name, arguments)

    def attribute(self, owner: Value, name: str) -> Value:
        return attributes.read(self, owner, name)

    def spend(self, work: int = 1) -> None:
        self.budget -= work
        if self.budget < 0:
            raise OutOfBudgetError

    def site(self) -> Site:
        return Site(self.scope.module, self.node, self.caller)

    def now(self) -> Moment:
        self.serial += 1
        return Moment(self.site(), self.serial, self.arms, self.loops, self.script != self.entry.path)

    def bind(self, store: dict[Any, Value], key: Hashable, value: Value) -> None:
        if self.journal:
            self.journal.note_binding(store, key)
        store[key] = value

    @contextmanager
    def changing(self, data: Data) -> Iterator[Data]:
        """Every edit of a table in place goes through here, so that branches and owners see it."""
        if self.journal:
            self.journal.note_table(data)
        yield data
        if data.owner and not data.indexer:
            table, name = data.owner
            with self.changing(table):
                table.write(name, data.marks(), self.site())

    @contextmanager
    def loop(self, over: Literal["rows", "recordings", "folds", "other"] = "other") -> Iterator[Loop]:
        self.serial += 1
        loop, outer = Loop(self.serial, over), self.loops
        self.loops = (*outer, loop)
        try:
            yield loop
        finally:
            self.loops, loop.active = outer, False

    def repeats(self, since: int = 0) -> bool:
        """Whether the current code stands for an unknown number of iterations."""
        return any(not loop.unrolled and loop.began > since for loop in self.loops)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = make()
        found: T = self._remembered[key]
        return found

    def cut(self, kind: CutKind, key: Hashable, name: str = "") -> Cut:
        """The same key gives the same division of the rows."""
        cut = self.remember((kind, key), lambda: Cut(kind, self.now(), name))
        if cut.arms and cut.arms != self.arms:
            cut.arms = tuple(arm for arm in cut.arms if arm in self.arms)
        return cut

    def randomness(self, seed: Hashable) -> Hashable:
        """Equal for two random operations only if they draw the same numbers."""
        if seed is not None:
            return seed
        if self.seed is None:
            return object()
        self.seed = (self.seed[0], self.seed[1] + 1)
        return self.seed

    def learn(self, kind: StepKind, name: str, data: Data, rows: Rows) -> Step:
        step = Step(self.now(), kind, name, rows)
        step.within, step.transposed = data.current_piece() or self._row_being_built(data, rows), data.transposed
        step.guards = self.arms[len(self.frames[-1].arms) :] if self.frames else ()
        self.record.steps.append(step)
        return step

    def _row_being_built(self, data: Data, rows: Rows) -> Loop | None:
        """Inside a loop over rows or files, a step works on the current one unless it plainly reads a whole table."""
        loop = next((each for each in reversed(self.loops) if each.over in ("rows", "recordings")), None)
        if loop is None:
            return None
        is_traced = not any(side.cut.kind == "opaque" and side.cut.at.serial > loop.began for side in rows.sides())
        is_dealt = any(side.cut.is_arbitrary() and side.cut.at.serial > loop.began for side in rows.sides())
        tables = {source for source in rows.sources() if source.at and source.at.serial < loop.began}
        reads_table = any(origin.source in tables for origin in raw(data.marks()))
        return None if is_dealt or (is_traced and reads_table) else loop

    def clue(self, kind: ClueKind, description: str) -> Clue:
        clue = Clue(self.now(), kind, description)
        self.record.clues.append(clue)
        return clue

    def show(self, values: list[Value]) -> None:
        if self.record.scores:
            shown = [mark for value in values for mark in value.marks() if isinstance(mark, Event)]
            now = self.now()
            for event in shown:
                event.shown = now
                if type(event) is Report:
                    event.choice.reported = event.choice.reported or now
