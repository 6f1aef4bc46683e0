"""The user's own classes, where they act as estimators."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Items, Value, flattened
from leakcheck.flow.effects.models import estimators, fitting, networks, sessions
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.events import Prediction
from leakcheck.record.provenance import events, has


def call_own_method(
    run: Interpreter, instance: Instance, name: str, arguments: Arguments, follow: Callable[[], Value]
) -> Value:
    """A class with `fit` and `predict` that uses no model that we know is a model written from scratch."""
    if run.gradients and type(instance.delegate) is not Estimator and name in run.knowledge.words("stepping"):
        networks.apply_gradients(run)  # an optimiser of the user's own
    if name in run.knowledge.words("resetting") and type(instance.delegate) is Estimator:
        for weights in run.edit(instance.delegate).weights:
            weights.restored = True
    if name == "__call__" and type(instance.delegate) is Estimator and instance.delegate.option("runs_by_call"):
        return run.call(instance.delegate, arguments)
    if name not in ("fit", "predict", "predict_proba") or not (instance.of.find("fit") and instance.of.find("predict")):
        network = instance.delegate
        is_network = type(network) is Estimator and network.model.is_network and not name.startswith("__")
        return _network_method(run, instance, arguments, follow) if is_network else follow()
    node, fits = run.node, len(run.record.fits)
    result = follow()
    run.node = node
    given = [as_data(run, value) for value in arguments.positional[:2]]
    if not given or given[0].rows is None:
        return result
    if name == "fit" and len(run.record.fits) == fits and len(given) == 2:
        model = instance.delegate if type(instance.delegate) is Estimator else None
        instance.delegate = model = model or Estimator(instance.of.name, "model", run.now())
        estimators.fit(run, model, given[0].widened(), given[1])
    elif name != "fit" and type(instance.delegate) is Estimator and not events(result.marks(), Prediction):
        return estimators.predict(run, instance.delegate, given[0])
    return result


def call_inherited_method(run: Interpreter, instance: Instance, name: str, arguments: Arguments) -> Value | None:
    """What a library's base classes add to a class, in terms of the class's own methods."""
    node = run.node
    if name == "fit_transform" and instance.of.find("transform"):
        if instance.of.find("fit") or instance.delegate:
            run.call_method(instance, "fit", arguments)
        run.node = node
        return run.call_method(instance, "transform", Arguments.of(*arguments.values()[:1]))
    if name in run.knowledge.words("starting") and instance.delegate is None:
        for body in filter(instance.of.find, run.knowledge.words("started")):
            return run.call_method(instance, body, Arguments.of())
    if name == "score" and instance.of.find("predict") and arguments.positional:
        predicted = run.call_method(instance, "predict", Arguments.of(arguments.positional[0]))
        run.node = node
        return run.call_library("sklearn.metrics.accuracy_score", Arguments.of(*arguments.positional[1:2], predicted))
    if name in ("set_params", "set_output") and instance.delegate is None:
        for key, value in arguments.keywords.items():
            run.bind(instance.attributes, key, value)
        return instance
    if run.has_graph and not instance.delegate and (built := sessions.intercept(run, Rowless(), name, arguments)):
        return built
    return Rowless() if name == "get_params" else None


def _network_method(run: Interpreter, instance: Instance, arguments: Arguments, follow: Callable[[], Value]) -> Value:
    """Whatever a network's method makes of rows has come from its weights, even where no layer is seen to run."""
    node, recorded = run.node, len(run.record.fits) + len(run.record.scores)
    result = follow()
    run.node = node
    is_inner = any(frame.first_argument is instance for frame in run.frames)
    has_rows = any(type(value) is Table or (isinstance(value, Data) and value.grain) for value in arguments.values())
    if (
        is_inner
        or not has_rows
        or recorded != len(run.record.fits) + len(run.record.scores)
        or has(result.marks(), Prediction)
    ):
        return result
    if not isinstance(result, Data | Items) or instance.delegate is None:
        return result
    output = run.call(instance.delegate, arguments)
    return (
        Items([output] * len(result.items), result.kind) if type(result) is Items and result.kind == "tuple" else output
    )


def adopt(owner: Instance, value: Value) -> None:
    """The layers that a network makes for itself are trained, and start afresh, along with it."""
    whole = fitting.network_of(owner)
    for layer in filter(None, map(fitting.network_of, flattened(value))) if whole and whole.weights else ():
        if whole and layer.model.is_network and layer.at.serial > whole.at.serial and not layer.history():
            layer.weights = whole.weights
