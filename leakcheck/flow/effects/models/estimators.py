"""The methods of an estimator of any kind."""

from __future__ import annotations

import re

from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance, Method
from leakcheck.flow.domain.values import NONE, Arguments, Items, Mapping, OneOf, Value, text_of
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import EFFECTS, FIT, STEERED, Invocation, effect
from leakcheck.flow.effects.models import (
    batches,
    callbacks,
    composites,
    fitting,
    forecasting,
    named_columns,
    networks,
    reuse,
    stopping,
    validation,
)
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data, unknown_result
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice
from leakcheck.record.provenance import NO_MARKS, events, learned, result_of, selecting, widen, without_raw


def fit(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, adds: bool = False) -> None:
    if estimator.role in ("pipeline", "union"):
        composites.fit(run, estimator, data, target)
    elif estimator.role == "search":
        validation.search(run, estimator, data, target, None)
    elif estimator.role == "wrapper":
        reuse.fit_wrapped(run, estimator, data, target)
    elif estimator.role == "selector" and (fitted := reuse.prefitted(estimator)):
        run.edit(estimator).learned = selecting(NO_MARKS.union(*map(fitting.state_of, fitted)))
    elif estimator.role not in ("stateless", "resampler"):
        fitting.fit(run, estimator, data, target, adds)
        reuse.inherit(estimator, reuse.prefitted(estimator))


def transform(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    if estimator.role in ("pipeline", "union"):
        return composites.transform(run, estimator, data)
    if estimator.best:
        return as_data(run, run.call_method(estimator.best, "transform", Arguments.of(data)))
    return fitting.transform(run, estimator, data)


def predict(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    if estimator.role == "pipeline":
        return composites.predict(run, estimator, data)
    if estimator.best:
        return as_data(run, run.call_method(estimator.best, "predict", Arguments.of(data))).adding(estimator.own)
    return fitting.predict(run, estimator, data)


def _training_data(call: Invocation, estimator: Estimator) -> tuple[Data, Data | None]:
    """Some models are given their data when they are made, and some name columns of one table."""
    run, made = call.run, estimator.made
    if made and made.flag("holds_data"):
        call = made
    named_columns.note_keys(call, estimator)
    if estimator.option("forecasts"):
        return forecasting.training_data(call, estimator)
    data, target = batches.given_to(call), call.labels()
    formula = text_of(made.given("formula")) if made else None
    if made and made.given("formula"):
        left, _, right = (formula or "").partition("~")
        names = re.findall(r"[A-Za-z_]\w*", right)
        return (data.only(names) if names else data).widened(), data.column(left.strip())
    return named_columns.read_by(run, estimator, data, target)


@effect(
    "fit",
    "Learns from rows.",
    f"{FIT} groups class_weight weights:sample_weight",
    f"{STEERED} past input_columns label_column ignored_columns formula adds callback_model callback_rows history",
    ESTIMATORS,
)
def _fit(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    data, target = _training_data(call, estimator)
    if call.given("class_weight"):
        run.clue("rare", "the classes are weighted")
    if estimator.role == "search":
        validation.search(run, estimator, data, target, call.given("groups"))
    else:
        data, target, watched = stopping.hold_back(call, data, target)
        earlier = reuse.continued(call)
        with callbacks.calling_back(call, estimator, watched):
            fit(run, estimator, data, target, adds=bool(call.flag("adds")))
        reuse.inherit(estimator, earlier)
        stopping.watch(call, estimator, watched)
    if estimator.made and (folder := estimator.made.given("saves_to")):
        handoffs.save(run, handoffs.path_of(run, folder), estimator)
    if estimator.role == "network":
        return callbacks.history(call, estimator)
    return snapshot(estimator) if estimator.option("fits_copy") else estimator


@effect("fit_feeder", "Learns the statistics that a feeder will scale its rows by.", "data:0", "", ("settings",))
def _fit_feeder(call: Invocation) -> Value:
    feeder, data = call.handle(), call.data()
    switches = [
        value for name, value in feeder.made.arguments.keywords.items() if name in feeder.made.entry.places("learns")
    ]
    if data.rows and any(map(truth, switches)):
        feeder.own = result_of(call.run.learn("transformer", feeder.made.name, data, data.rows))
    return NONE


@effect("train", "Makes a model and fits it.", FIT, f"{STEERED} forecasts inference")
def _train(call: Invocation) -> Value:
    """A function that makes a model and fits it."""
    estimator = fitting.construct(call)
    estimator.role, estimator.name = "model", f"{call.entry.library}.{call.name}"
    amend(estimator.model, name=estimator.name)
    fit(call.run, estimator, *_training_data(call, estimator))
    reuse.inherit(estimator, reuse.continued(call))
    stopping.watch(call, estimator, [])
    return estimator


@effect("transform", "Applies what was learned.", FIT, "", ESTIMATORS)
def _transform(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    data = call.data()
    if estimator.option("fits_copy"):
        return add_output_columns(run, estimator, data)
    return transform(run, estimator, data)


@effect("fit_transform", "Learns from rows and applies it to them.", FIT, "", ESTIMATORS)
def _fit_transform(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    data, target = call.data(), named_columns.features_and_target(call)[1]
    if estimator.role in ("pipeline", "union"):
        return composites.fit(run, estimator, data, target, transforms=True)
    fit(run, estimator, data, target)
    return transform(run, estimator, data)


@effect("predict", "Predicts for rows.", FIT, "fits", ESTIMATORS)
def _predict(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    if call.flag("fits"):
        fit(run, estimator, call.data(), call.table("target"))
    is_given = any(isinstance(value, Data | Items | Mapping | Instance | OneOf) for value in call.arguments.values())
    data = batches.given_to(call) if is_given else estimator.trained_on
    if data is None or (data.rows is None and not data.marks()):
        return Rowless(estimator.learned)
    return predict(run, estimator, named_columns.read_by(run, estimator, data, None)[0])


@effect("score", "Predicts for rows and scores that.", f"{FIT} weights:sample_weight", "", ESTIMATORS)
def _score(call: Invocation) -> Value:
    run, estimator = call.run, call.estimator()
    data, target = fitting.features_and_target(
        *named_columns.read_by(run, estimator, batches.given_to(call), call.table("target"))
    )
    score = scoring.score(run, predict(run, estimator, data), target)
    if estimator.role == "network":
        run.show([score])  # it prints its own figures
    return score


@effect("configure", "Changes settings, or adds a layer.", "", "", ESTIMATORS)
def _configure(call: Invocation) -> Value:
    estimator = call.estimator()
    estimator.settings.update(call.arguments.keywords)
    estimator.weights += (
        fitting.weights_in(call.arguments.positional) if estimator.weights or estimator.role == "network" else []
    )
    estimator.own |= frozenset(events(call.arguments.marks(), Choice))
    reuse.warm_up(estimator, call.arguments.keywords)
    return estimator


@effect(
    "own_output", "A value for each fitted row, such as its cluster, or the row `as_given`.", "", "as_given", ESTIMATORS
)
def _own_output(call: Invocation) -> Value:
    estimator = call.estimator()
    data = estimator.trained_on
    if data is None or call.flag("as_given"):
        return (data or Rowless()).derive()
    return data.collapsed(learned(data.marks()) | estimator.learned, form="array", name=None)


def unknown_attribute(run: Interpreter, estimator: Estimator, name: str) -> Value:
    if name in estimator.settings:
        return estimator.settings[name]
    if run.knowledge.object_method(estimator.library, (estimator.role, "estimator"), name, False):
        return Method(estimator, name)
    state, seen = fitting.state_of(estimator) | estimator.own | networks.layers_of(estimator), estimator.trained_on
    if seen and seen.is_within("recordings") and not any(fit.target for fit in estimator.fits):
        return seen.collapsed(widen(seen.marks()) | state, name=None)  # a summary of that one recording
    return Rowless(state, "column")


def unknown_method(run: Interpreter, estimator: Estimator, name: str, arguments: Arguments) -> Value:
    """Whatever a fitted estimator gives depends on what it learned."""
    if estimator.role == "unknown" and not estimator.step:
        return unknown_result(run, arguments, run.lose("unknown_call", name, is_harmless=True))
    if estimator.made and estimator.option("fits_copy") and name.startswith("set") and arguments.positional:
        # Spark's setters stand for the constructor's keywords.
        made = estimator.made
        keywords = made.arguments.keywords | {name[3:4].lower() + name[4:]: arguments.positional[0]}
        given = made.arguments._replace(keywords=keywords)
        vars(run.edit(estimator)).update(vars(EFFECTS[made.entry.role](Invocation(run, made.entry, made.name, given))))
        return estimator
    has_rows = any(type(value) is Table for value in arguments.values())
    if has_rows and estimator.model.is_network and estimator.made is None:
        return networks.forward(run, estimator, arguments)  # whatever its class calls that
    if has_rows:
        amend(estimator.model, escapes=True)
        return unknown_result(run, arguments, run.lose("unknown_call", name, is_harmless=True)).adding(
            fitting.state_of(estimator)
        )
    return Rowless(fitting.state_of(estimator) | estimator.own | without_raw(arguments.marks()), "column")


@effect("own_state", "What an estimator learned.", "", "", ESTIMATORS)
def _own_state(call: Invocation) -> Value:
    return Rowless(fitting.state_of(call.estimator()), "column")


def add_output_columns(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    """Spark's `transform`: the table, with the output or the predictions as new columns."""
    if estimator.best:
        return as_data(run, run.call_method(estimator.best, "transform", Arguments.of(data)))
    if estimator.role == "pipeline":
        return composites.transform(run, estimator, data)
    assert estimator.made is not None
    given = composites.input_columns(run, estimator, data)
    output = predict(run, estimator, given) if estimator.role == "model" else transform(run, estimator, given)
    result = data.derive()
    columns.assign(run, result, estimator.made.get("output_columns") or Rowless(), output.collapsed(output.marks()))
    return result


@effect("importance", "Ranks features by running a model.", "model:0:estimator data:1:X target:2:y")
def _importance(call: Invocation) -> Value:
    """Importances that are measured by running a fitted model on given rows."""
    run, model, data = call.run, call.given("model"), call.table("data")
    state = fitting.state_of(model) if type(model) is Estimator else NO_MARKS
    if model is None or data is None or data.rows is None:
        return Rowless(selecting(state), "column")
    run.call_method(model, "score", Arguments.of(data, call.table("target")))
    scout = Estimator(call.name, "selector", run.now())
    fit(run, scout, data, call.table("target"))
    return Rowless(scout.learned | state, "column")
