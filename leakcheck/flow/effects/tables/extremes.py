"""`max`, `argmin` and the like, where they choose among scores."""

from __future__ import annotations

from collections.abc import Sequence

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import Const, Items, Value
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.language import choosing, scoring
from leakcheck.flow.language.iteration import marked
from leakcheck.flow.language.scanning import has_literal
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Clue, Figure, Prediction, Report, Score
from leakcheck.record.places import Loop
from leakcheck.record.provenance import Event, Marks, events, has, learned


def pick_best(call: Invocation) -> Value | None:
    """None unless what is compared are scores, or the entries of a statistic."""
    run, key = call.run, call.given("key")
    if not run.record.predictions and key is None:
        return None
    several = bool(call.flag("variadic")) and len(call.arguments.positional) > 1
    subject = Items(call.arguments.positional) if several else call.subject()
    if (several and has_literal(run.node)) or _is_about_rows(call, subject):
        return None
    several = several or _lists_best_so_far(subject)
    if several and _are_of_one_pass(subject.children()):
        return Rowless(subject.marks() | {Clue(run.now(), "crossing", "the lesser of two rates")})
    values, marks = choosing.keyed(run, subject, key)
    if epochs := choosing.watched_epochs(marks):
        choice = choosing.record(run, "epoch", f"`{call.name}`", epochs)
        amend(choice, takes_lowest=bool(call.flag("lowest")), is_figure_only=True)
        return _best(call, choice, [*epochs, *events(marks, Report)])
    over = None if several else choosing.histories(marks | subject.own)
    if not (scores := _scores(call, subject, marks, over)):
        return marked(join(values), learned(marks)) if values else None
    is_of_thresholds = over == set() and all(score.is_curve for score in scores)
    choice = choosing.choose(run, scores, f"`{call.name}`", is_of_thresholds, over)
    amend(choice, takes_lowest=bool(call.flag("lowest")))
    if values:
        return choosing.chosen(join(values), choice)
    if type(subject) is Items and type(winner := join(subject.items)) is Items:
        return choosing.chosen(winner, choice)
    is_on_curve, gives_position = choosing.is_on_curve(choice), call.flag("gives_position")
    amend(choice, is_figure_only=not gives_position or is_on_curve)
    # The equal error rate, the KS statistic and the point where two rates cross are figures of a whole curve.
    is_crossing = any(clue.kind == "crossing" for clue in events(marks, Clue))
    is_metric = is_on_curve and (choice.takes_lowest or ((scores[0].is_roc or is_crossing) and not gives_position))
    is_once = several and not any(loop.active for score in scores for loop in score.at.loops)
    amend(choice, is_summary=is_metric or is_once)
    return _best(call, choice, scores)


def _lists_best_so_far(subject: Value) -> bool:
    """As in `max([best, score])`, where a loop has left `best`."""
    listed = subject.items if type(subject) is Items and subject.exact else ()
    return any(type(each) is Const and each.assumed for each in listed)


def _are_of_one_pass(values: list[Value]) -> bool:
    """Figures of the same prediction, none of them what earlier passes have left."""
    about = [{m.prediction for m in each.marks() if isinstance(m, Score | Figure)} for each in values]
    return all(each and each == about[0] for each in about) and not has(Items(values).marks(), Choice)


def _is_about_rows(call: Invocation, subject: Value) -> bool:
    """As for each column's highest value, or each row's class."""
    if isinstance(subject, Data) and subject.form == "frame" and not (call.given("key") or call.flag("gives_position")):
        return True
    is_across = bool(call.given("axis")) and not runs_along_rows(call)
    return type(subject) is Table and (is_across or subject.is_within("rows")) and has(subject.marks(), Prediction)


def _scores(call: Invocation, subject: Value, marks: Marks, over: set[Loop] | None) -> list[Score]:
    scores = choosing.candidates(marks, carried=over is None)
    if not scores and type(subject) is Table and call.flag("gives_position"):
        scores = scoring.swept_scores(call.run, subject)
    if not scores and (over or over is None) and not call.given("axis"):
        scores = choosing.by_figures(call.run, frozenset(events(marks, Figure)), over)
    return scores


def _best(call: Invocation, choice: Choice, figures: Sequence[Event]) -> Value:
    return Rowless(frozenset([choice] if call.flag("gives_position") else [choice, *figures]))


def runs_along_rows(call: Invocation) -> bool:
    """Whether the call's axis crosses rows. An axis that is not known is taken not to."""
    axis = call.get("axis")
    if axis is None:
        return True
    axes = axis.items if type(axis) is Items else [axis]
    crossing = (0, "index", "rows")
    return any(type(each) is Const and each.value in crossing for each in axes)
