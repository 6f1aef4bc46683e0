"""Code that picks a setting, a model or an epoch by its score."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Literal

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Const, Items, Mapping, OneOf, Span, Value
from leakcheck.flow.language import scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import iterate, marked
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Clue, Figure, Fit, Prediction, Score
from leakcheck.record.places import Loop
from leakcheck.record.provenance import NO_MARKS, Marks, events, has, learned
from leakcheck.record.rows import Source

_DEEPEST = 3


def candidates(marks: Marks, carried: bool = True) -> list[Score]:
    """The scores among these marks, if they stand for several settings and not just for several folds.

    With `carried`, they are being compared with what earlier iterations left.
    """
    scores = [score for score in events(marks, Score) if _is_of_whole_pass(score.prediction, score.at.loops)]
    tables = [read for score in scores if (read := _data_sets(score))]
    ended = [next((loop.over for loop in score.at.loops if not loop.active), None) for score in scores]
    is_of_epochs = carried and any(_spans_epochs(score.prediction.fits[-1], score.at.loops) for score in scores)
    is_either = is_of_epochs and any(clue.kind == "either" for clue in events(marks, Clue))
    if (tables and not set.intersection(*tables) and not is_either) or ("recordings" in ended and not is_of_epochs):
        return []  # the best of several data sets is a summary
    kept = histories(marks)
    loops = (loop for score in scores for loop in score.at.loops if loop.over == "other")
    in_loop = is_of_epochs or any(carried or not loop.active or loop in kept for loop in loops)
    models = {score.prediction.fits[-1].model for score in scores}
    return scores if in_loop or len(models) > 1 or any(score.is_curve for score in scores) else []


def _data_sets(score: Score) -> set[Source]:
    """Without what was only added to the rows, such as negatives that were drawn at random."""
    sources = score.rows.sources()
    read = [each for each in sources if each.kind in ("loaded", "argument", "groups")]
    return {each.root() for each in read or [each for each in sources if each.loss]}


def _is_of_whole_pass(prediction: Prediction, loops: tuple[Loop, ...]) -> bool:
    """The scores of a network's batches, or of its training, are not those of its settings or epochs."""
    if prediction.trains or not prediction.fits:
        return False
    fit = prediction.fits[-1]
    return not (fit.model.is_network and any(_is_open(loop, fit) for loop in loops))


def _is_open(loop: Loop, fit: Fit) -> bool:
    return loop.active and loop.over == "rows" and loop not in fit.at.loops


def history(run: Interpreter, born: int, added: Value) -> Marks:
    """Marks a collection that gets one more figure in each pass of a loop."""
    loops = [each for each in run.loops if each.began > born] if run.record.fits else []
    if not loops or loops[0].over != "other" or not has(added.marks(), Score, Figure):
        return NO_MARKS
    filling = [each for each in loops if each is loops[0] or each in run.record.fits[-1].at.loops]
    return frozenset(run.remember(("history", each), partial(_history_clue, run, each)) for each in filling)


def _history_clue(run: Interpreter, loop: Loop) -> Clue:
    return Clue(run.now(), "history", "a history", loop=loop)


def histories(marks: Marks) -> set[Loop]:
    return {clue.loop for clue in events(marks, Clue) if clue.kind == "history" and clue.loop}


def choose(
    run: Interpreter, scores: Sequence[Score], name: str, of_settings: bool = False, over: set[Loop] | None = None
) -> Choice:
    picks_epoch = not of_settings and any(_spans_epochs(s.prediction.fits[-1], s.at.loops, over) for s in scores)
    return record(run, "epoch" if picks_epoch else "setting", name, scores)


def record(run: Interpreter, kind: Literal["setting", "epoch"], name: str, scores: Sequence[Score]) -> Choice:
    choice = Choice(run.now(), kind, name, tuple(scores))
    for score in scores:
        if score.search is None or score.search.kind == "epoch":
            amend(score, search=choice)
    run.record.choices.append(choice)
    return choice


def _spans_epochs(fit: Fit, loops: tuple[Loop, ...], over: set[Loop] | None = None) -> bool:
    """Whether what is scored in these loops is one network at different stages of its training.

    Where a whole collection is searched, `over` has the loops that are known to have filled it.
    """
    shared = {loop for loop in loops if loop.over in ("other", "rows") and loop in fit.at.loops}
    epochs = {loop for loop in shared if loop.began > fit.model.born}
    if over is None:
        compares_runs = any(loop.active for loop in shared - epochs) and not any(loop.active for loop in epochs)
    else:
        compares_runs = bool(over) and over.isdisjoint(epochs)
    return fit.model.is_network and bool(epochs) and not compares_runs


def by_figures(run: Interpreter, marks: Marks, over: set[Loop] | None = None) -> list[Score]:
    """To know that some rows chose the epoch, it is enough that a number came from the network and those rows."""
    scores = run.scores_of(marks, across_epochs(marks, over).__contains__)
    for score in scores:
        amend(score.prediction.fits[-1].model, is_judged_by_figures=True)
    return candidates(frozenset(scores))


def chosen(value: Value, choice: Choice, depth: int = 0) -> Value:
    """The value, known from now on to be the winner of this choice."""
    marks = frozenset({choice})
    if type(value) is Instance and value.delegate:
        chosen(value.delegate, choice)
    elif isinstance(value, Data) and value.estimator:
        chosen(value.estimator, choice)
    elif type(value) is OneOf and depth < _DEEPEST:
        return OneOf([chosen(option, choice, depth + 1) for option in value.options])
    elif isinstance(value, Estimator | Items | Mapping):
        value.own |= marks
    return value.widened(marks) if type(value) is Const else marked(value, marks)


def watched_epochs(marks: Marks) -> list[Score]:
    """The scores behind a history that a library's fit has kept."""
    return [score for clue in events(marks, Clue) if clue.kind == "history" for score in clue.scores]


def keyed(run: Interpreter, collection: Value, key: Value | None) -> tuple[list[Value], Marks]:
    """A collection's elements, and the marks of what they are compared by."""
    if key is None:
        return [], collection.marks()
    node = run.node
    with run.loop() as loop:
        values = iterate(run, collection, loop)
        marks = NO_MARKS.union(*[run.call(key, Arguments.of(value)).marks() for value in values])
    run.node = node
    return values, marks


def position_of_best(position: Data) -> Data:
    """`scores.index(max(scores))`."""
    for choice in events(position.marks(), Choice):
        amend(choice, is_figure_only=False)
    return position


def ranking(run: Interpreter, collection: Value, key: Value | None) -> Marks:
    """Sorting by score is no choice until the first or the last is taken."""
    if not run.record.scores and key is None:
        return NO_MARKS
    marks = keyed(run, collection, key)[1]
    if not (scores := candidates(marks, carried=False)):
        return learned(marks) | scoring.figures(run, marks) if key else NO_MARKS
    clue = Clue(run.now(), "ranking", "sorting", scores=tuple(scores))
    return frozenset({clue, *(each for each in events(marks | collection.own, Clue) if each.kind == "history")})


def take_top(run: Interpreter, ranked: Marks, value: Value) -> Value:
    for clue in events(ranked, Clue):
        if clue.kind == "ranking":
            choice = run.remember(clue, partial(choose, run, clue.scores, "sorting", over=histories(ranked)))
            amend(choice, at=choice.at._replace(site=clue.at.site))
            value = chosen(value, choice)
    return value


def after_subscript(run: Interpreter, owner: Value, key: Value, value: Value) -> Value:
    first = key.items[0] if type(key) is Items and key.kind == "tuple" and key.items else key
    is_top = (type(first) is Const and first.value in (0, -1)) or (
        type(first) is Span and first.lower is None and getattr(first.upper, "value", None) == 1
    )
    if type(first) is Const and type(first.value) is int and type(value) is Rowless and watched_epochs(value.marks()):
        scores = watched_epochs(value.marks())  # one epoch's figure
        return Rowless(value.marks().difference(events(value.marks(), Clue)).union(scores))
    is_end = type(first) is Span and sum(type(bound) is Const for bound in (first.lower, first.upper) if bound) == 1
    if (is_top or (is_end and across_epochs(owner.marks()))) and isinstance(owner, Data | Items):
        return take_top(run, owner.marks() if isinstance(owner, Data) else owner.own, value)
    if type(key) is not Const and (choices := events(key.marks(), Choice)):
        # Reading a rate off a curve picks nothing; reading the threshold does.
        if not is_on_curve(choices[-1]) or (isinstance(owner, Data) and owner.name == scoring.THRESHOLDS):
            amend(choices[-1], is_figure_only=False)
        if isinstance(owner, Data) and isinstance(value, Data) and watched_epochs(owner.marks()):
            value = value.adding(frozenset(choices[-1].scores))
        return chosen(value, choices[-1]) if not isinstance(owner, Data) or type(owner) is not Table else value
    return value


def across_epochs(results: Marks, over: set[Loop] | None = None) -> set[Fit]:
    """The fits of the networks whose stages of training these are about."""
    predictions = [*events(results, Prediction), *(m.prediction for m in results if isinstance(m, Score | Figure))]
    whole = (each for each in predictions if _is_of_whole_pass(each, each.at.loops))
    return {fit for each in whole for fit in each.fits[-1:] if _spans_epochs(fit, each.at.loops, over)}


def is_on_curve(choice: Choice) -> bool:
    return all(score.is_curve and score.at.site.node is not score.prediction.at.site.node for score in choice.scores)
