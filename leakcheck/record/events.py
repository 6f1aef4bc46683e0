"""What the program learned, fitted, scored and chose."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

from leakcheck.record.derivations import Derivation, Derivations
from leakcheck.record.frozen import Frozen
from leakcheck.record.losses import Loss
from leakcheck.record.places import Loop, Moment, PathCondition, Site
from leakcheck.record.provenance import NO_MARKS, Event, Marks
from leakcheck.record.rows import Grain, Part, Rows, Source

StepKind = Literal["statistic", "transformer", "selector", "encoder", "model", "resampling"]


class Step(Event):
    """Anything whose result depends on more than one row."""

    kind: StepKind
    name: str
    rows: Rows
    keys: Marks | None = None
    """What the rows were grouped by."""
    target: Marks = NO_MARKS
    inputs: Marks = NO_MARKS
    samples: tuple[Rows, ...] = ()
    """The groups of rows that a test set against each other."""
    guards: PathCondition = ()
    """The undecided branches around it, within its own function."""
    maker: Site | None = None
    """Where the estimator was constructed."""
    rescales: bool = False
    """Keeps each column, on another scale."""
    selects: bool = False
    """Keeps some of the columns, as they are."""
    is_total: bool = False
    """Only adds up, as for the degrees of a graph."""
    is_marginal: bool = False
    """Summarises each column of a table by itself, so that the target's says nothing about the others."""
    is_count: bool = False
    """The highest identifier, taken for how many there are."""
    is_training: bool = False
    """Of a network's weights."""
    is_guessed: bool = False
    """The fit of an object that no table describes."""
    within: Grain | None = None
    """Where one row, window or file was all that the step saw."""
    key_names: tuple[Hashable, ...] = ()
    subject: str | None = None
    """A key of the groups whose name says that it is a patient, a user or the like."""
    summary: Rows | None = None
    """The table of groups that the step made."""


class Model(Frozen):
    """One model as the user sees it: an estimator with its clones and saved copies."""

    name: str
    born: int
    family: str
    """Shared by models that a user takes for the same one with other settings."""
    escapes: bool = False
    """It went where we cannot follow, and may be scored there."""
    is_untraced: bool = False
    """Loaded from a file that no code we saw wrote."""
    loss: Loss | None = None
    """Where it came from, or went to, that we could not follow."""
    for_inference: bool = False
    is_network: bool = False
    is_judged_by_figures: bool = False
    """An epoch was chosen by a number that is no known score, so other such numbers are its scores too."""


class Fit(Event):
    model: Model
    rows: Rows
    inputs: Marks = NO_MARKS
    built: tuple[tuple[Site, Marks], ...] = ()
    """The statements that built features, with the source columns that they read."""
    target: Marks = NO_MARKS
    target_name: Hashable = None
    target_varies: bool = False
    """The target is each column in turn, as for variance inflation factors."""
    steps: Marks = NO_MARKS
    """The fit as a learning step, for when its predictions become features."""
    of_one_feature: bool = False
    may_be_masked: bool = False
    """The code runs a network on a whole table at once, as on a graph, so its loss may count only some of the rows."""
    aligned: bool = False
    """Each row of the features is the same source row as its target."""
    choices: Marks = NO_MARKS
    """What chose the model's settings."""
    part: Part | None = None
    features_from: Derivation | None = None
    target_from: Derivation | None = None


class Prediction(Event):
    fits: tuple[Fit, ...]
    rows: Rows
    inputs: Marks
    part: Part | None = None
    scores: tuple[Score, ...] = ()
    trains: bool = False
    """Made in order to take a gradient step."""
    feeds_model: bool = False
    is_swept: bool = False
    """Set against many thresholds at once."""
    is_forecast: bool = False
    """Made for a horizon, so only the labels that it is set against tell its rows for certain."""
    figure_shown: Moment | None = None
    summarised: Moment | None = None
    """Where a figure that we do not know for a score was computed from it."""


class Score(Event):
    prediction: Prediction
    rows: Rows
    labels: Marks
    choices: Marks = NO_MARKS
    part: Part | None = None
    """What the labels are called, or else the features."""
    assumed: bool = False
    """Predictions met labels in code that we do not follow: enough to excuse, never to accuse."""
    handed_to: Loss | None = None
    """Unknown code that is given it with its network, and may keep the best epoch."""
    monitored: bool = False
    """Computed by a library while training."""
    is_curve: bool = False
    """One figure for each threshold or setting."""
    is_roc: bool = False
    search: Choice | None = None
    """The choice that it took part in."""


class Residual(Event):
    """Predictions compared with labels, row by row. Any summary of it is a score."""

    score: Score


class Figure(Event):
    """A number that came from a prediction by no known metric. Its use may show it to be a score."""

    prediction: Prediction
    rows: Rows
    part: Part | None = None


class Choice(Event):
    """Code picked a setting or an epoch by these scores."""

    kind: Literal["setting", "epoch"]
    name: str
    scores: tuple[Score, ...]
    reported: Moment | None = None
    """Where a search's own best score was read."""
    by_library: bool = False
    is_figure_only: bool = False
    """Only the best figure was taken, and not what it belongs to."""
    is_summary: bool = False
    """That figure is a metric in its own right, or is only held to a floor."""
    keeps_weights: bool = False
    stops: bool = False
    """It ends the training."""
    takes_lowest: bool = False
    tester: Loss | None = None
    """Another program scores a model that may be the winner."""


class Report(Event):
    """The scores behind a choice. Showing them reports the choice's own figure."""

    choice: Choice


ClueKind = Literal[
    "time",
    "backfill",
    "smoothing",
    "total",
    "group",
    "one_each",
    "lot",
    "place",
    "segment",
    "ranking",
    "comparison",
    "bar",
    "crossing",
    "history",
    "either",
    "spread",
    "interval",
    "rare",
]


class Clue(Event):
    """Evidence about the rows or about a figure, with the words that describe it."""

    kind: ClueKind
    description: str
    scores: tuple[Score, ...] = ()
    loop: Loop | None = None
    key_names: tuple[Hashable, ...] = ()
    slides: bool = False
    """A sliding window, which turns a stretch of rows into one."""


class StrayScore(Event):
    """Rows that were scored, by a model that we lost track of."""

    rows: Rows
    inputs: Marks


class Record(NamedTuple):
    steps: tuple[Step, ...] = ()
    fits: tuple[Fit, ...] = ()
    predictions: tuple[Prediction, ...] = ()
    scores: tuple[Score, ...] = ()
    choices: tuple[Choice, ...] = ()
    clues: tuple[Clue, ...] = ()
    stray_scores: tuple[StrayScore, ...] = ()
    loaded: tuple[Source, ...] = ()
    bounds: tuple[Loss, ...] = ()
    """Where the analysis stopped early."""
    losses: tuple[Loss, ...] = ()
    """Where data went into code or a file that we cannot follow."""
    entered: tuple[Site, ...] = ()
    """The functions of other modules that were followed."""
    entry_points: tuple[tuple[Site, str], ...] = ()
    """The functions and methods that were run with unknown arguments, each with its name."""
    derivations: Derivations | None = None
