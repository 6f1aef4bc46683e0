"""Code that picks a setting, a model or an epoch by its score."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Const, Items, Mapping, OneOf, Span, Value
from leakcheck.flow.journal import Journal
from leakcheck.flow.language import scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import iterate, marked
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Clue, Score
from leakcheck.record.provenance import NO_MARKS, Marks, events, learned

_DEEPEST = 3


def candidates(marks: Marks, carried: bool = True) -> list[Score]:
    """The scores among these marks, if they stand for several settings and not just for several folds.

    With `carried`, they are being compared with what earlier iterations left.
    """
    scores = [score for score in events(marks, Score) if not score.prediction.trains and score.prediction.fits]
    tables = {frozenset(source.root() for source in score.rows.sources()) for score in scores}
    if len(tables) > 1 or any(loop.over == "recordings" and not loop.active for s in scores for loop in s.at.loops):
        return []  # the best of several data sets is a summary
    in_loop = any(loop.over == "other" and (carried or not loop.active) for s in scores for loop in s.at.loops)
    models = {score.prediction.fits[-1].model for score in scores}
    return scores if in_loop or len(models) > 1 or any(score.is_curve for score in scores) else []


def choose(run: Interpreter, scores: Sequence[Score], name: str, of_settings: bool = False) -> Choice:
    picks_epoch = not of_settings and any(_spans_epochs(run, score) for score in scores)
    choice = Choice(run.now(), "epoch" if picks_epoch else "setting", name, tuple(scores))
    for score in scores:
        if score.search is None or score.search.kind == "epoch":
            amend(score, search=choice)
    run.record.choices.append(choice)
    return choice


def _spans_epochs(run: Interpreter, score: Score) -> bool:
    """Whether the candidates are one network at different stages of its training."""
    fit = score.prediction.fits[-1]
    shared = [loop for loop in score.at.loops if loop.over == "other" and loop in fit.at.loops]
    epochs = [loop for loop in shared if loop.began > fit.model.born]
    compares_runs = any(loop.active for loop in shared if loop not in epochs) and not any(e.active for e in epochs)
    return fit.model.is_network and bool(epochs) and not compares_runs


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
        return learned(marks) if key else NO_MARKS
    clue = Clue(run.now(), "ranking", "sorting", scores=tuple(scores))
    return frozenset({clue})


def take_top(run: Interpreter, ranked: Marks, value: Value) -> Value:
    for clue in events(ranked, Clue):
        if clue.kind == "ranking":
            choice = run.remember(clue, partial(choose, run, clue.scores, "sorting"))
            amend(choice, at=choice.at._replace(site=clue.at.site))
            value = chosen(value, choice)
    return value


def after_subscript(run: Interpreter, owner: Value, key: Value, value: Value) -> Value:
    first = key.items[0] if type(key) is Items and key.kind == "tuple" and key.items else key
    is_top = (type(first) is Const and first.value in (0, -1)) or (
        type(first) is Span and first.lower is None and getattr(first.upper, "value", None) == 1
    )
    if is_top and isinstance(owner, Data | Items):
        return take_top(run, owner.marks() if isinstance(owner, Data) else owner.own, value)
    if type(key) is not Const and (choices := events(key.marks(), Choice)):
        # Reading a rate off a curve picks nothing; reading the threshold does.
        if not is_on_curve(choices[-1]) or (isinstance(owner, Data) and owner.name == scoring.THRESHOLDS):
            amend(choices[-1], is_figure_only=False)
        return chosen(value, choices[-1]) if not isinstance(owner, Data) or type(owner) is not Table else value
    return value


def watch_comparison(run: Interpreter, tested: Marks) -> Callable[[list[Journal]], None] | None:
    """`if score > best:` is a choice if an arm keeps the score, or keeps one of the models compared."""
    scores = _compared(tested)
    if not scores:
        return None
    node = run.node

    def review(journals: list[Journal]) -> None:
        written = [(journal, place, value) for journal in journals for place, value in journal.bound.items()]
        keeps_score = any(
            journal.overwritten[place].before is not None
            and not value.marks().isdisjoint(scores)
            and not isinstance(value, Items)
            for journal, place, value in written
        )
        keeps_model = len(scores) > 1 and any(type(value) is Estimator and value.fits for _, _, value in written)
        if keeps_score or keeps_model:
            run.node = node
            choice = choose(run, scores, "the comparison")
            for journal, place, value in written:
                journal.bound[place] = chosen(value, choice)
            for versions in run.files.values():
                versions[:] = [
                    f._replace(value=chosen(f.value, choice)) if f.serial > journals[0].began else f for f in versions
                ]

    return review


def picked_by_comparison(run: Interpreter, tested: Marks, result: Value) -> Value:
    """`a if score_a > score_b else b`."""
    scores = _compared(tested)
    if len(scores) > 1 and type(result) is OneOf and any(type(option) is Estimator for option in result.options):
        return chosen(result, choose(run, scores, "the comparison"))
    return result


def is_on_curve(choice: Choice) -> bool:
    return all(score.is_curve and score.at.site.node is not score.prediction.at.site.node for score in choice.scores)


def _compared(tested: Marks) -> list[Score]:
    """The scores that a condition puts in order."""
    return candidates(tested) if any(clue.kind == "comparison" for clue in events(tested, Clue)) else []
