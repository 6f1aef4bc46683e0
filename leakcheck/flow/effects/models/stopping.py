"""Rows that a fit watches, and whether they steer it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import NamedTuple

from leakcheck.flow import assumptions
from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.tables import bundle
from leakcheck.flow.domain.values import (
    Arguments,
    Const,
    Handle,
    Items,
    Mapping,
    Number,
    OneOf,
    Value,
    flattened,
    identity,
    is_absent,
    text_of,
)
from leakcheck.flow.effects import handoffs, saved_models
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.effects.models import fitting
from leakcheck.flow.language import attributes, scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import number_of, truth
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import amend, take
from leakcheck.record.events import Choice, Clue, Report, Score
from leakcheck.record.provenance import events
from leakcheck.record.rows import Side, contains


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


def _watched_sets(call: Invocation) -> Iterator[tuple[str | None, Data]]:
    """Each is a table, or a tuple of features, target and name."""
    sets = [*filter(None, [call.given("validation")]), *_listed(call.given("watched"), "list")]
    for each in (*sets, *_listed(call.given("watched_features"), "tuple")):
        items = each.items if type(each) is Items else [each]
        parts = [as_data(call.run, item) for item in items if type(item) is not Const]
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
    for name, data in [*((None, data) for data in watched), *_watched_sets(call)]:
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
    watching = [handle for handle in handles if handle.role in ("stopper", "checkpoint") and _watches_held_out(handle)]
    if not (scores := _steering(call, sets, watching)):
        return
    stops = any(truth(switch) is not False for switch in switches) if switches else call.flag("stops")
    modes = {text_of(named[name]) for name in call.entry.places("mode") if isinstance(name, str) and name in named}
    can_stop = modes.isdisjoint(run.knowledge.words("never_stopping"))
    if can_stop and (stops or any(handle.role == "stopper" for handle in watching)):
        estimator.own |= {_epoch_choice(run, scores, "early stopping")}
    for handle in watching:
        if handle.role == "checkpoint" and handle.made.flag("best_only"):
            best = snapshot(estimator)
            estimator.checkpoint = _epoch_choice(run, scores, "the best checkpoint")
            best.own |= {estimator.checkpoint}
            handoffs.save(run, saved_models.checkpoint_path(handle.made), best)


@contextmanager
def calling_back(call: Invocation, network: Estimator, watched: list[Data]) -> Iterator[None]:
    """The project's own callbacks make the fit a loop over epochs, with their methods before, in and after it."""
    run, node = call.run, call.run.node
    before, each_epoch, after = (run.knowledge.words(f"{when}_training") for when in ("before", "while", "after"))
    given = (
        (leaf for value in call.arguments.values() for leaf in flattened(value)) if network.role == "network" else ()
    )
    callbacks = [leaf for leaf in given if type(leaf) is Instance and any(map(leaf.of.find, each_epoch))]

    def notify(hooks: Iterable[str], *arguments: Value) -> None:
        for callback in callbacks:
            attributes.write(run, callback, "model", network)
            for hook in filter(callback.of.find, hooks):
                run.call_method(callback, hook, Arguments.of(*arguments))
                run.node = node

    notify(before, Rowless())
    with run.loop() if callbacks else nullcontext() as loop:
        yield
        if loop:
            scores = frozenset(score for each in scored_sets(call, network, watched) for score in each.scores)
            logs = Mapping({name: Rowless(scores) for name in run.knowledge.words("validation_figures")})
            logs.exact = False
            notify(each_epoch, Number(Amount.unknown(loop)), logs)
    notify(after, Rowless())


def _write_checkpoints(call: Invocation, estimator: Estimator) -> None:
    for callback in (leaf for value in call.arguments.values() for leaf in flattened(value)):
        if type(callback) is Handle and callback.role == "checkpoint":
            handoffs.save(call.run, saved_models.checkpoint_path(callback.made), estimator)
            path = handoffs.path_of(call.run, callback.made.given("path"))
            # A name with fields, such as the epoch, cannot be traced to the script that loads it.
            amend(estimator.model, escapes=estimator.model.escapes or "{" in path)


def _watches_held_out(callback: Handle) -> bool:
    monitor = callback.made.get("monitor")
    if monitor is None:
        return callback.made.flag("watches") is not False
    return (name := text_of(monitor)) is None or assumptions.names_held_out_figure(name)


def _epoch_choice(run: Interpreter, scores: list[Score], name: str) -> Choice:
    choice = Choice(run.now(), "epoch", name, tuple(scores), by_library=True)
    run.record.choices.append(choice)
    return choice


def history(run: Interpreter, network: Estimator) -> Data:
    """What a Keras fit returns: each epoch's figures, of which the validation ones can be reported as the result."""
    steered = [Report(choice.at, choice) for choice in events(network.own, Choice) if choice.kind == "epoch"]
    latest = (score for score in run.record.scores[-1:] if score.monitored)
    watched = tuple(score for score in latest if score.prediction.fits[-1:] == network.fits[-1:])
    marks = frozenset([*steered, Clue(run.now(), "history", "each epoch's figures", scores=watched)])
    figures, result = Rowless(form="frame"), Rowless()
    for name in run.knowledge.words("validation_figures"):
        figures.write(name, marks, None)
    result.members = {"history": figures}
    return result
