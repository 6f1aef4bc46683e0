"""The user's own classes, where they act as estimators."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Value
from leakcheck.flow.effects.models import estimators
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.events import Prediction
from leakcheck.record.provenance import events


def call_own_method(
    run: Interpreter, instance: Instance, name: str, arguments: Arguments, follow: Callable[[], Value]
) -> Value:
    """A class with `fit` and `predict` that uses no model that we know is a model written from scratch."""
    if name in run.knowledge.words("resetting") and type(instance.delegate) is Estimator:
        for weights in run.edit(instance.delegate).weights:
            weights.restored = True
    if name not in ("fit", "predict", "predict_proba") or not (instance.of.find("fit") and instance.of.find("predict")):
        return follow()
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
    """What scikit-learn's mixins add to a class, in terms of the class's own methods."""
    node = run.node
    if name == "fit_transform" and instance.of.find("transform"):
        if instance.of.find("fit") or instance.delegate:
            run.call_method(instance, "fit", arguments)
        run.node = node
        return run.call_method(instance, "transform", Arguments.of(*arguments.values()[:1]))
    if name == "score" and instance.of.find("predict") and arguments.positional:
        predicted = run.call_method(instance, "predict", Arguments.of(arguments.positional[0]))
        run.node = node
        return run.call_library("sklearn.metrics.accuracy_score", Arguments.of(*arguments.positional[1:2], predicted))
    if name in ("set_params", "set_output") and instance.delegate is None:
        for key, value in arguments.keywords.items():
            run.bind(instance.attributes, key, value)
        return instance
    return Rowless() if name == "get_params" else None
