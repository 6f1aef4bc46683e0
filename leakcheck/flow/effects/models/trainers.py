"""Objects that run the training loop for a network: Hugging Face's and Lightning's `Trainer`."""

from __future__ import annotations

import posixpath

from leakcheck.flow import assumptions
from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Closure, Estimator, Instance, Weights
from leakcheck.flow.domain.values import NONE, Arguments, Handle, Items, Value, flattened, text_of
from leakcheck.flow.effects import handoffs, saved_models
from leakcheck.flow.effects.invocation import FIT, Invocation, effect
from leakcheck.flow.effects.models import estimators, fitting, networks, stopping
from leakcheck.flow.language import choosing, scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice
from leakcheck.record.places import Site
from leakcheck.record.provenance import NO_MARKS, Marks, events

_HOOKS = "model module validation data_hook validation_hook prepare stops predicts checkpoint latest"


def _trainer_of(call: Invocation) -> Handle:
    assert type(call.receiver) is Handle
    return call.receiver


def _network(call: Invocation) -> Estimator:
    trainer = _trainer_of(call)
    given = call.given("model") or trainer.state.get("model") or trainer.made.given("model")
    network = fitting.network_of(given)
    if type(given) is Instance:  # the trainer calls its hooks, whose work the fit and the scores stand for
        methods = (each for owner in given.of.lineage for each in owner.names.values() if type(each) is Closure)
        call.run.record.entered += [Site(each.scope.module, each.function, None) for each in methods]
    if network is None and (network := fitting.network_of(trainer.state.get("model"))):
        network.own |= frozenset(filter(None, [network.checkpoint]))  # loaded from what the trainer saved
    if network is None:
        network = Estimator("the model", "network", call.run.now())
        network.weights = [Weights(network.at)]
        amend(network.model, is_network=True)
        if isinstance(given, Data):
            given.estimator = network
    trainer.state["model"] = network
    return network


def _loader(call: Invocation, slot: str, hook: str) -> Data | None:
    """A data set given to the call or to the trainer, or one that a data module's hook returns."""
    run, trainer = call.run, _trainer_of(call)
    given = call.given(slot) or trainer.made.given(slot)
    modules = [given, call.given("data"), call.given("module"), trainer.state.get("module"), call.given("model")]
    module = next((each for each in modules if type(each) is Instance and each.of.find(hook)), None)
    if module is None or (given is not None and given is not module):
        if given is None or (type(given) is Instance and not given.of.find("__getitem__")):
            return None
        features = as_data(run, given).derive()
        features.remove(run.knowledge.words("label_columns"))
        return features
    node = run.node
    if trainer.state.get("module") is not module:
        trainer.state["module"] = module
        for name in str(call.constant("prepare")).split():
            if module.of.find(name):
                run.call_method(module, name, Arguments([], {}, frozenset()))
    data = as_data(run, run.call_method(module, hook, Arguments.of()))
    run.node = node
    return data


def _chosen_settings(trainer: Handle) -> Marks:
    settings = [value.made.arguments for value in trainer.made.arguments.values() if type(value) is Handle]
    return frozenset(events(trainer.own.union(*[each.marks() for each in settings]), Choice))


@effect("trainer_fit", "Trains.", "", f"data saves_to {_HOOKS}", ("trainer",))
def _trainer_fit(call: Invocation) -> Value:
    run, trainer, network = call.run, _trainer_of(call), _network(call)
    data = _loader(call, "data", str(call.constant("data_hook")))
    validation = _loader(call, "validation", str(call.constant("validation_hook")))
    if data is None:
        return Rowless()
    network.own |= _chosen_settings(trainer)
    outer = run.scope, run.node
    if trainer.made.given("data") and trainer.site.module is run.scope.module:
        run.node = trainer.site.node  # where the rows were handed over
    estimators.fit(run, network, data.widened(), None if data.form == "bundle" else Rowless())
    if path := call.constant("saves_to"):
        handoffs.save(run, saved_models.with_holes(run, str(path)), network)
    watching = Invocation(run, call.entry, call.name, Arguments([], {}))
    stopping.watch(
        watching, network, [validation] if validation and validation.rows else [], trainer.made.arguments.values()
    )
    run.scope, run.node = outer
    return Rowless()


@effect("trainer_checkpoint", "The callback that keeps a trainer's weights.", "", "", ("trainer",))
def _trainer_checkpoint(call: Invocation) -> Value:
    given = stopping.watchers(flattened(Items(_trainer_of(call).made.arguments.values())))
    return next((each for each in given if each.role == "checkpoint"), Rowless())


def _loads_best(call: Invocation) -> bool:
    if (checkpoint := call.given("checkpoint")) is None:
        return call.given("model") is None
    return call.constant("latest") not in assumptions.words(posixpath.basename(text_of(checkpoint) or ""))


@effect("trainer_score", "Scores or predicts.", "", f"data {_HOOKS}", ("trainer",))
def _trainer_score(call: Invocation) -> Value:
    run, network = call.run, _network(call)
    data = _loader(call, "validation", str(call.constant("validation_hook")))
    if data is None:
        return Rowless()
    if (path := call.given("checkpoint")) and not network.history():
        networks.restore(run, network, path)
    if network.checkpoint and _loads_best(call):
        network.own |= {network.checkpoint}
    predicted = estimators.predict(run, network, data.widened())
    if call.flag("predicts"):
        return predicted.derive(form="unknown")
    score = scoring.score(run, predicted, None)
    run.show([score])
    return score


@effect(
    "tune",
    "Trains many networks, and keeps the best by the watched rows.",
    f"{FIT} validation:validation_data validation_share:validation_split",
    "library",
    ("study",),
)
def _tune(call: Invocation) -> Value:
    run, tuner = call.run, _trainer_of(call)
    network = tuner.state["model"] = Estimator("the tuned network", "network", run.now())
    network.library = str(call.constant("library"))
    amend(network.model, family=str(call.constant("library")))
    data, target, watched = stopping.hold_back(call, call.data(), call.table("target"))
    network.own = tuner.own = _best_of_trials(call, network, data, target, watched, tuner.made.name)
    return NONE


@effect("trainer_tune", "Trains with many settings, and gives the best.", "", f"data {_HOOKS}", ("trainer",))
def _trainer_tune(call: Invocation) -> Value:
    data, validation = _loader(call, "data", ""), _loader(call, "validation", "")
    if data is None or validation is None or validation.rows is None:
        return Rowless()
    trial = snapshot(_network(call))
    _trainer_of(call).own = best = _best_of_trials(call, trial, data.widened(), Rowless(), [validation], call.name)
    return Rowless(best)


def _best_of_trials(
    call: Invocation, network: Estimator, data: Data, target: Data | None, watched: list[Data], name: str
) -> Marks:
    with call.run.loop():
        estimators.fit(call.run, network, data, target)
        scores = [score for each in stopping.scored_sets(call, network, watched) for score in each.scores]
    if not scores:
        return NO_MARKS
    choice = choosing.choose(call.run, scores, f"`{name}`", of_settings=True)
    return frozenset({amend(choice, is_figure_only=True)})  # until its winner is scored on the same rows
