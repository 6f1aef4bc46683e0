"""Rows that a fit watches, and whether they steer it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.flow import assumptions
from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.tables import bundle
from leakcheck.flow.domain.values import (
    NONE,
    Const,
    Handle,
    Items,
    Mapping,
    OneOf,
    Value,
    flattened,
    identity,
    is_absent,
    text_of,
)
from leakcheck.flow.effects import handoffs, saved_models
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import batches, fitting
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import number_of, truth
from leakcheck.record.builder import amend, take
from leakcheck.record.events import Choice, Report, Score
from leakcheck.record.provenance import events
from leakcheck.record.rows import Side, contains

WATCHERS = ("stopper", "checkpoint")


def hold_back(call: Invocation, data: Data, target: Data | None) -> tuple[Data, Data | None, list[Data]]:
    """`validation_split`: the last rows are watched and not trained on."""
    share = call.given("validation_share")
    if share is None or number_of(share) == 0 or data.rows is None or call.given("validation"):
        return data, target, []
    cut = call.run.cut("split", ("last", data.rows, identity(share)), "`validation_split`")
    amend(cut, uses=(*cut.uses, call.run.now()), shuffled=data.rows.is_shuffled(), is_inner=True)
    training, validation = (take(data.rows, Side(cut, part)) for part in (0, 1))
    return data.derive(rows=training), target and target.derive(rows=training), [data.derive(rows=validation)]


class Watched(NamedTuple):
    name: str | None
    scores: list[Score]


def _listed(value: Value | None, kind: str) -> list[Value]:
    if type(value) is OneOf:
        value = next((option for option in value.options if not is_absent(option)), None)
    return value.items if type(value) is Items and value.kind == kind else [value] if value else []


def _watched_sets(call: Invocation, is_network: bool) -> Iterator[tuple[str | None, Data]]:
    """Each is a table, or a tuple of features, target and name."""
    sets = [*filter(None, [call.given("validation")]), *_listed(call.given("watched"), "list")]
    for each in (*sets, *_listed(call.given("watched_features"), "tuple")):
        items = each.items if type(each) is Items else [each]
        parts = [as_data(call.run, item) for item in items if type(item) is not Const]
        if is_network and len(parts) > 1:
            parts[0] = batches.batch(call.run, items[0], next(iter(parts[2:]), None))
            parts[1:] = [Rowless(parts[1].marks(), "array")] if parts[0].rows else parts[1:2]
        if parts and (table := bundle(parts) if len(parts) > 1 else parts[0]).rows:
            yield next(filter(None, map(text_of, items)), None), table


def watch(call: Invocation, estimator: Estimator, watched: list[Data], settings: list[Value] | None = None) -> None:
    if estimator.role == "network":
        _write_checkpoints(call, estimator)
    if estimator.role != "pipeline" and (sets := scored_sets(call, estimator, watched)):
        _steer(call.run, call, estimator, sets, settings or [])


def scored_sets(call: Invocation, estimator: Estimator, watched: list[Data]) -> list[Watched]:
    """Score every watched set. The training set's scores are left out, since they hold nothing back."""
    run, sets = call.run, []
    for name, data in [*((None, data) for data in watched), *_watched_sets(call, estimator.role == "network")]:
        features, labels = fitting.features_and_target(data, None)
        scores = events(scoring.score(run, fitting.predict(run, estimator, features), labels).marks(), Score)
        for score in scores:
            amend(score, monitored=True)
        is_training = any(contains(fit.rows, score.rows) for score in scores for fit in score.prediction.fits[-1:])
        sets.append(Watched(name, [] if is_training else scores))
    return sets


def _steering(call: Invocation, sets: list[Watched], callbacks: list[Handle]) -> list[Score]:
    """The scores of the last set, of every set, or of the one that a callback names."""
    if wanted := next(filter(None, (text_of(each.made.given("watched")) for each in callbacks)), None):
        sets = [each for i, each in enumerate(sets) if (each.name or f"validation_{i}") == wanted]
    return [score for each in (sets if call.flag("stops_on_any") else sets[-1:]) for score in each.scores]


def _steer(run: Interpreter, call: Invocation, estimator: Estimator, sets: list[Watched], more: list[Value]) -> None:
    named = dict(estimator.settings) | call.arguments.keywords
    leaves = [leaf for value in (*call.arguments.positional, *named.values(), *more) for leaf in flattened(value)]
    handles = [leaf for leaf in leaves if type(leaf) is Handle]
    for value in (*call.arguments.values(), *more):
        if type(value) is Mapping:
            named.update((key, entry) for key, entry in value.entries.items() if isinstance(key, str))
    for handle in handles:
        named.update(handle.made.arguments.keywords if handle.role == "settings" else {})
    switches = [named[name] for name in call.entry.places("stops") if isinstance(name, str) and name in named]
    watching = list(filter(_watches_held_out, watchers(leaves)))
    if not (scores := _steering(call, sets, watching)):
        return
    stops = any(truth(switch) is not False for switch in switches) if switches else call.flag("stops")
    modes = {text_of(named[name]) for name in call.entry.places("mode") if isinstance(name, str) and name in named}
    can_stop = modes.isdisjoint(run.knowledge.words("never_stopping"))
    steer_by(
        run,
        estimator,
        [each for each in watching if can_stop or each.role != "stopper"],
        scores,
        can_stop and bool(stops),
    )


def watchers(values: list[Value]) -> list[Handle]:
    """A library's callbacks that stop training or keep weights, and subclasses that leave that to them."""
    inner = (each.delegate if type(each) is Instance else each for each in values)
    return [each for each in inner if type(each) is Handle and each.role in WATCHERS]


def steer_by(
    run: Interpreter, estimator: Estimator, callbacks: list[Handle], scores: list[Score], stops: bool = False
) -> None:
    stoppers = [each for each in callbacks if each.role == "stopper"]
    if stops or stoppers:
        estimator.own |= {_epoch_choice(run, scores, "early stopping", stoppers)}
    for handle in callbacks:
        if handle.role == "checkpoint" and handle.made.flag("best_only"):
            best = snapshot(estimator)
            estimator.checkpoint = _epoch_choice(run, scores, "the best checkpoint", [handle])
            best.own |= {estimator.checkpoint}
            handoffs.save(run, saved_models.checkpoint_path(handle.made), best)


@effect("watched_best", "A callback's best figure, or else where it keeps the best weights.", "", "reports", WATCHERS)
def _watched_best(call: Invocation) -> Value:
    choices = events((call.receiver or NONE).own, Choice)
    return Rowless(frozenset(Report(each.at, each) if call.flag("reports") else each for each in choices))


def _write_checkpoints(call: Invocation, estimator: Estimator) -> None:
    for callback in watchers(flattened(Items(call.arguments.values()))):
        if callback.role == "checkpoint":
            handoffs.save(call.run, saved_models.checkpoint_path(callback.made), estimator)
            path = handoffs.path_of(call.run, callback.made.given("path"))
            # A name with fields, such as the epoch, cannot be traced to the script that loads it.
            amend(estimator.model, escapes=estimator.model.escapes or "{" in path)


def _watches_held_out(callback: Handle) -> bool:
    monitor = callback.made.get("monitor")
    if monitor is None:
        return callback.made.flag("watches") is not False
    return (name := text_of(monitor)) is None or assumptions.names_held_out_figure(name)


def _epoch_choice(run: Interpreter, scores: list[Score], name: str, callbacks: list[Handle]) -> Choice:
    choice = Choice(run.now(), "epoch", name, tuple(scores), by_library=True)
    run.record.choices.append(choice)
    for callback in callbacks:
        callback.own = frozenset({choice})
    return choice
