"""What the program learned, fitted, scored and chose. The checks read nothing else."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal

from leakcheck.record.places import Arms, Loop, Moment, Site
from leakcheck.record.provenance import NO_MARKS, Event, Marks
from leakcheck.record.rows import Rows

StepKind = Literal["statistic", "transformer", "selector", "encoder", "model", "resampling"]


class Step(Event):
    """Anything whose result depends on more than one row."""

    keys: Marks | None = None
    """What the rows were grouped by."""
    target: Marks = NO_MARKS
    transposed = False
    """It ran across the other axis, which matters only if the model's rows lie that way too."""
    guards: Arms = ()
    """The undecided branches around it, within its own function."""
    maker: Site | None = None
    """Where the estimator was constructed."""
    rescales = False
    """Keeps each column, on another scale."""
    is_guessed = False
    """The fit of an object that no table describes."""
    within: Loop | None = None
    """The loop whose current row, window or file was all that the step saw."""
    key_names: tuple[Hashable, ...] = ()
    subject: str | None = None
    """A key of the groups whose name says that it is a patient, a user or the like."""
    summary: Rows | None = None
    """The table of groups that the step made."""

    def __init__(self, at: Moment, kind: StepKind, name: str, rows: Rows) -> None:
        super().__init__(at)
        self.kind = kind
        self.name = name
        self.rows = rows


class Model:
    """One model as the user sees it: an estimator with its clones and saved copies."""

    escapes = False
    """It went where we cannot follow, and may be scored there."""
    is_untraced = False
    """Loaded from a file that no code we saw wrote."""
    for_inference = False
    is_network = False
    weighs_classes = False

    def __init__(self, name: str, born: int) -> None:
        self.name = name
        self.born = born
        self.family = name
        """Shared by models that a user takes for the same one with other settings."""


class Fit(Event):
    target: Marks = NO_MARKS
    target_name: Hashable = None
    transposed = False
    target_varies = False
    """The target is each column in turn, as for variance inflation factors."""
    steps: Marks = NO_MARKS
    """The fit as a learning step, for when its predictions become features."""
    aligned = False
    """Each row of the features is the same source row as its target."""
    choices: Marks = NO_MARKS
    """What chose the model's settings."""

    def __init__(self, at: Moment, model: Model, rows: Rows, inputs: Marks, built: list[tuple[Site, Marks]]) -> None:
        super().__init__(at)
        self.model = model
        self.rows = rows
        self.inputs = inputs
        self.built = built
        """The statements that built features, with the marks of what they built."""


class Prediction(Event):
    trains = False
    """Made in order to take a gradient step."""
    feeds_model = False

    def __init__(self, at: Moment, fits: tuple[Fit, ...], rows: Rows, inputs: Marks) -> None:
        super().__init__(at)
        self.fits = fits
        self.rows = rows
        self.inputs = inputs
        self.scores: list[Score] = []


class Score(Event):
    tentative = False
    """Predictions met labels in code that we do not follow: enough to excuse, never to accuse."""
    monitored = False
    """Computed by a library while training."""
    is_curve = False
    """One figure for each threshold or setting."""
    search: Choice | None = None
    """The choice that it took part in."""
    choices: Marks = NO_MARKS
    labels: Marks = NO_MARKS

    def __init__(self, at: Moment, prediction: Prediction, rows: Rows) -> None:
        super().__init__(at)
        self.prediction = prediction
        self.rows = rows


class Residual(Event):
    """Predictions compared with labels, row by row. Any summary of it is a score."""

    def __init__(self, score: Score) -> None:
        super().__init__(score.at)
        self.score = score


class Choice(Event):
    """Code picked a setting or an epoch by these scores."""

    reported: Moment | None = None
    """Where a search's own best score was read."""
    by_library = False
    is_figure_only = False
    """Only the best figure was taken, and not what it belongs to."""

    def __init__(self, at: Moment, kind: Literal["setting", "epoch"], name: str, scores: list[Score]) -> None:
        super().__init__(at)
        self.kind = kind
        self.name = name
        self.scores = scores


class Report(Event):
    """The scores behind a choice. Showing them reports the choice's own figure."""

    def __init__(self, choice: Choice) -> None:
        super().__init__(choice.at)
        self.choice = choice


ClueKind = Literal["time", "backfill", "group", "place", "ranking", "comparison", "spread", "interval", "rare"]


class Clue(Event):
    """Evidence about the rows or about a figure, with the words that describe it."""

    loop: Loop | None = None
    key_names: tuple[Hashable, ...] = ()
    slides = False
    """A sliding window, which turns a stretch of rows into one."""

    def __init__(self, at: Moment, kind: ClueKind, description: str) -> None:
        super().__init__(at)
        self.kind = kind
        self.description = description
        self.scores: list[Score] = []


class Record:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.fits: list[Fit] = []
        self.predictions: list[Prediction] = []
        self.scores: list[Score] = []
        self.choices: list[Choice] = []
        self.clues: list[Clue] = []
        self.unattributed: list[tuple[Moment, Rows]] = []
        """Rows that were scored, by a model that we lost track of."""
        self.gave_up: list[tuple[Site, str]] = []
        """Where the analysis stopped early, and why."""

    def size(self) -> int:
        return len(self.steps) + len(self.fits) + len(self.predictions) + len(self.scores) + len(self.clues)

    def absorb(self, other: Record) -> None:
        for name, events in vars(other).items():
            getattr(self, name).extend(events)
