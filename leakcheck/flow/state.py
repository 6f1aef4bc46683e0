"""The state of one interpretation."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from leakcheck.flow.domain.data import Data, Unknown
from leakcheck.flow.domain.objects import Closure, Estimator, Scope
from leakcheck.flow.domain.values import Items, Value
from leakcheck.flow.journal import Journal
from leakcheck.knowledge import Knowledge
from leakcheck.record.amounts import Amount, Symbol
from leakcheck.record.builder import Builder, amend
from leakcheck.record.events import Choice, Clue, ClueKind, Figure, Fit, Prediction, Report, Score, Step, StepKind
from leakcheck.record.losses import Cause, Loss
from leakcheck.record.places import Loop, Moment, PathCondition, Site
from leakcheck.record.provenance import NO_MARKS, Event, Marks, events
from leakcheck.record.rows import Cut, CutKind, Part, Rows
from leakcheck.settings import AnalysisSettings, Direction, Project
from leakcheck.syntax import Module, tree

BUDGET = 400_000
"""Statements and calls for one program. The largest in the labelled corpus takes about 5,000."""

T = TypeVar("T")
V = TypeVar("V", bound=Value)
_new = tuple.__new__  # Twice as quick as a named tuple's own constructor.


class OutOfBudgetError(Exception):
    pass


class Frame:
    def __init__(self, closure: Closure, first_argument: Value | None, born: int, arms: PathCondition) -> None:
        self.arms = arms
        self.closure = closure
        self.first_argument = first_argument
        self.returns: list[tuple[Value, Site]] = []
        self.yields = Items([])
        self.yields.born = born


class Test(NamedTuple):
    """An undecided condition that encloses the current code."""

    value: Data
    began: int


class SavedFile(NamedTuple):
    path: str
    script: Path
    value: Value
    serial: int
    at: Moment
    folder: Path | None
    trial: Trial | None


class Transfer(NamedTuple):
    """Of data to or from a file."""

    path: str
    """With `*` for what only a run would tell."""
    formats: str
    model: str = ""
    """The class of the trained model that is saved, if it is one."""
    is_result: bool = False
    """Predictions or figures, which no model is taken to be given."""


class Trial:
    """A run of another script. What it recorded counts only once the program is seen to share a file with it."""

    def __init__(self, script: Path, attempts: int) -> None:
        self.script = script
        self.attempts = attempts
        self.record = Builder()
        self.is_absorbed = False
        self.inputs: dict[Trial | None, None] = {}
        """Those whose files it read. None is the program itself."""
        self.missed: dict[str, int] = {}
        """The files that it looked for in vain, and when."""


class State:
    def __init__(self, entry: Module, project: Project, settings: AnalysisSettings, knowledge: Knowledge) -> None:
        self.entry = entry
        self.project = project
        self.settings = settings
        self.watches_columns = bool(settings.time_columns or settings.group_columns or settings.coordinate_columns)
        self.knowledge = knowledge
        self.record = Builder()
        self.budget = BUDGET
        self.follows_until = 0
        """Calls are followed while more of the budget than this is left."""
        self.serial = 0

        self.scope = Scope(entry)
        self.node: tree.Node = entry.body[0]
        self.caller: Site | None = None
        self.frames: list[Frame] = []
        self.arms: PathCondition = ()
        self.loops: tuple[Loop, ...] = ()
        self.guard: Marks = NO_MARKS
        """The learned values that the enclosing conditions tested."""
        self.tests: tuple[Test, ...] = ()
        self.equations: dict[Data, Equation] = {}
        self.implied: dict[tuple[Hashable, int], PathCondition] = {}
        """The arms of earlier branches that an arm goes with."""
        self.journal: Journal | None = None
        self.jumped: list[tuple[str, Value]] = []
        """What variables held where the current pass of a loop was left early."""
        self.tested: list[Value] | None = None
        """Collects the conditions that a callback branches on."""
        self.carrying: set[Loop] = set()
        """Loops that train the same weights on a new split each time round."""
        self.second_pass = False
        self.is_unused = False
        """The current entry point is a function that nothing in its file names or decorates."""
        self.gradients: list[Callable[[], None]] = []
        """The training that the next step of an optimiser will do."""
        self.forwards: dict[Prediction, tuple[Estimator, Data]] = {}
        """The network and the input behind each of a network's outputs."""
        self.solutions: dict[Step, tuple[Data, Marks]] = {}
        """The features and labels of each product that may have fitted weights."""
        self.has_graph = False
        """Whether any value can be a symbolic tensor."""
        self.last_return: Site | None = None
        self.last_break: tuple[int, tuple[Loop, ...]] = 0, ()
        """When a loop was last left early, and the loops that were running."""

        self.script: Path = entry.path
        self.argv: list[str] | None = None
        """The current script's arguments, where a committed pipeline or launcher gives them."""
        self.modules: dict[Path, Scope] = {}
        self.folder: Path | None = None
        """The working folder, where a command gives it."""
        self.mounts: dict[str, str] = {}
        """For each folder of a job, the place outside that it stands for."""
        self.stages: list[Value] = []
        """Those of a pipeline that are declared and have not run."""
        self.is_stage = False
        """Whether a pipeline file declares outputs of the current script."""
        self.trial: Trial | None = None
        self.trials: dict[Path, Trial] = {}
        self.sought: set[str] | None = None
        """In a survey, which tries no other script: the names of the files that it looked for."""
        self.unfinished: list[Path] = []
        """The scripts that are running, outermost first."""
        self.files: dict[str, list[SavedFile]] = {}
        self.transfers: dict[Direction, dict[Transfer, None]] = {"save": {}, "load": {}}
        """The data that were saved, and the files that were read and that no script was seen to save."""
        self.defined: list[Value] = []
        """The entry module's functions and classes: those that nothing calls are entry points."""
        self.imported: list[Callable[[], object]] = []
        self.found: list[Callable[[], object]] = []
        """Imports that have not had to run."""
        self.holes: dict[str, Loss] = {}
        """Why each unknown part of a string is unknown."""
        self.defaults: dict[Value, str] = {}
        """How a value that the command line can change is spelled if it does not."""
        self.parsed: set[Path] = set()
        self.parsed_size = 0
        self.has_registry = False
        self.loading = 0
        """How many modules and declarations are running."""
        self.due: list[Callable[[], object]] = []
        """What is to run once none is."""
        self.idle_steps: dict[tree.Function, int] = {}
        self.passes: dict[Loop, Data] = {}
        """The row that each loop over a table is at."""
        self.lengths: dict[Amount, Rows] = {}
        self.seed: tuple[Hashable, int] | None = None
        """The last global seed, and the draws made since."""
        self._remembered: dict[Hashable, Any] = {}

    def spend(self, work: int = 1) -> None:
        self.budget -= work
        if self.budget < 0:
            raise OutOfBudgetError

    def site(self) -> Site:
        return _new(Site, (self.scope.module, self.node, self.caller))

    def now(self) -> Moment:
        self.serial += 1
        return _new(Moment, (self.site(), self.serial, self.arms, self.loops, self.trial is not None))

    def bind(self, store: dict[Any, Value], key: Hashable, value: Value | None) -> None:
        """None empties the place. No other arm can see a store that was made in this one, so that needs no undoing."""
        if self.journal and (self.journal.is_reviewed or getattr(store, "born", 0) < self.journal.began):
            self.journal.note_place(store, key)
        if value is None:
            store.pop(key, None)
        else:
            store[key] = value

    def edit(self, value: V) -> V:
        """Comes before every change to a value, so that the other arms of a branch do not see it."""
        if self.journal:
            for each in (value, *(value.weights if isinstance(value, Estimator) else ())):
                self.journal.note(each)
        if value.cases:
            value.cases = ()
        return value

    def joined(self, value: Value, versions: list[Value]) -> Value:
        """The value stands for these versions, of which the program had one."""
        return value

    @contextmanager
    def changing(self, data: Data) -> Iterator[Data]:
        """An edit of a table in place, which reaches the table that it is a column of."""
        yield self.edit(data)
        if data.owner and not data.indexer:
            table, name = data.owner
            with self.changing(table):
                table.write(name, data.marks(), self.site())

    @contextmanager
    def loop(
        self,
    ) -> Iterator[Loop]:
        self.serial += 1
        loop, outer = Loop(self.serial), self.loops
        self.loops = (*outer, loop)
        try:
            yield loop
        finally:
            self.loops = outer
            amend(loop, active=False)

    @contextmanager
    def meanwhile(self, **state: object) -> Iterator[None]:
        """Run something from another place, then go on from here."""
        outer = {field: getattr(self, field) for field in state}
        vars(self).update(state)
        try:
            yield
        finally:
            vars(self).update(outer)

    def from_the_top(self, **state: object) -> AbstractContextManager[None]:
        """As at the start of a program, outside every call, branch and loop."""
        return self.meanwhile(
            caller=None, frames=[], arms=(), loops=(), journal=None, guard=NO_MARKS, tests=(), jumped=[], **state
        )

    def in_new_process(self, **state: object) -> AbstractContextManager[None]:
        empty: dict[str, object] = {name: [] for name in ("imported", "found", "due", "stages", "gradients")}
        return self.from_the_top(
            seed=None, follows_until=0, modules={}, idle_steps={}, has_registry=False, loading=0, **empty, **state
        )

    def repeats(self, since: int = 0) -> bool:
        """Whether the current code stands for an unknown number of iterations."""
        return any(not loop.unrolled and loop.began > since for loop in self.loops)

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        if key not in self._remembered:
            self._remembered[key] = make()
        found: T = self._remembered[key]
        return found

    def new_cut(self, kind: CutKind, name: str = "", **facts: Any) -> Cut:
        at = self.now()
        return Cut(kind, at, name, at.arms, uses=(at,), **facts)

    def cut(self, kind: CutKind, key: Hashable, name: str = "", **facts: Any) -> Cut:
        """The same key gives the same division of the rows."""
        cut = self.remember((kind, key), lambda: self.new_cut(kind, name))
        if cut.arms and cut.arms != self.arms:
            amend(cut, arms=tuple(filter(set(self.arms).__contains__, cut.arms)))
        return amend(cut, **facts)

    def randomness(self, seed: Hashable) -> Hashable:
        """Equal for two random operations only if they draw the same numbers."""
        if seed is not None:
            return seed
        if self.seed is None:
            return object()
        self.seed = (self.seed[0], self.seed[1] + 1)
        return self.seed

    def learn(self, kind: StepKind, name: str, data: Data, rows: Rows, **facts: Any) -> Step:
        own_arms = self.arms[len(self.frames[-1].arms) :] if self.frames else ()
        step = Step(
            self.now(),
            kind,
            name,
            rows,
            **facts,
            inputs=data.marks(),
            is_total=name == "@" or name in self.knowledge.words("totalling"),
            within=data.current(),
            guards=tuple(arm for arm in own_arms if type(arm[0]) is not int),
        )
        self.record.steps.append(step)
        return step

    def lose(self, cause: Cause, subject: str, **facts: Any) -> Loss:
        return Loss(self.now(), cause, subject, **facts)

    def leave_out(self, reason: str) -> None:
        self.record.losses.append(self.lose("bound", reason, stops_work=True))

    def unknown(self, cause: Cause, subject: str, marks: Marks = NO_MARKS) -> Data:
        loss = self.lose(cause, subject, is_unused=self.is_unused)
        return Unknown(loss, subject, marks, "argument" if cause == "no_caller" else "unknown")

    def clue(self, kind: ClueKind, description: str, **facts: Any) -> Clue:
        clue = Clue(self.now(), kind, description, **facts)
        self.record.clues.append(clue)
        return clue

    def scores_of(self, marks: Marks, is_wanted: Callable[[Fit], bool]) -> list[Score]:
        """Take the numbers among these marks that came from a wanted fit's predictions for scores."""
        about: dict[Prediction, Prediction | Figure] = {each: each for each in events(marks, Prediction)}
        about |= {each.prediction: each for each in events(marks, Figure)}
        known = {score.prediction for score in events(marks, Score)}
        return [
            self.remember(("score", each), partial(self.score, each, _scored_rows(each, figure.rows), figure.part))
            for each, figure in about.items()
            if each.fits and not each.trains and each not in known and is_wanted(each.fits[-1])
        ]

    def score(
        self, prediction: Prediction, rows: Rows, part: Part | None, labels: Marks = NO_MARKS, **facts: Any
    ) -> Score:
        score = Score(self.now(), prediction, rows, labels, part=part or prediction.part, **facts)
        amend(prediction, scores=(*prediction.scores, score))
        self.record.scores.append(score)
        return score

    def show(self, values: list[Value]) -> None:
        if self.record.scores or (self.loops and self.record.predictions):
            if not (marks := Items(values).marks()):
                self.serial += 1
                return
            shown = [mark for mark in marks if isinstance(mark, Event)]
            shown += self.scores_of(marks, lambda fit: fit.model.is_judged_by_figures)
            now, judged = self.now(), {each.prediction for each in shown if type(each) is Score}
            for event in shown:
                amend(event, shown=now)
                chose = event.scores if type(event) is Choice and event.kind == "epoch" and not event.by_library else ()
                if any(each.prediction in judged for each in chose):
                    amend(event, reported=now)
                if type(event) is Score and event.search and _is_final(event.search, marks):
                    amend(event.search, reported=now)
                if type(event) is Figure:
                    amend(event.prediction, figure_shown=now)
                if type(event) is Report:
                    amend(event.choice, reported=event.choice.reported or now)


def _is_final(choice: Choice, marks: Marks) -> bool:
    """Whether these marks are of the figure at which training was stopped, and not of a curve of all the epochs."""
    if not choice.stops or choice.at.loops[-1].active:
        return False
    return all(clue.loop is not choice.at.loops[-1] for clue in events(marks, Clue))


def _scored_rows(prediction: Prediction, rows: Rows) -> Rows:
    """A figure that tells nothing of its rows is about those of the prediction's known scores, if they agree."""
    known = {score.rows for score in prediction.scores if not score.assumed}
    return known.pop() if len(known) == 1 and rows == prediction.rows else rows


class Equation(NamedTuple):
    """`i == held_out`: a loop's counter, and the one value that is singled out."""

    counter: Symbol
    value: Amount
    is_negated: bool
