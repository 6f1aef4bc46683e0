"""Fits that build on earlier ones: frozen and prefitted parts, warm starts and continued boosters."""

from __future__ import annotations

from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Weights
from leakcheck.flow.domain.values import Arguments, Const, Value, flattened, text_of
from leakcheck.flow.effects import handoffs, saved_models
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting, networks
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.record.events import Fit
from leakcheck.record.provenance import NO_MARKS


@effect("wrapper", "Makes an estimator that stands for another.", "model:0:estimator", "frozen")
def _wrapper(call: Invocation) -> Value:
    wrapper = fitting.construct(call)
    wrapper.best = call.given("model") or Rowless()
    wrapper.parts = [(wrapper.best, None)]
    return wrapper


@effect("restored", "Makes a network of the class that it is called on, with a file's weights.", "class:0 path:1")
def _restored(call: Invocation) -> Value:
    run, node = call.run, call.run.node
    keywords = {name: each for name, each in call.arguments.keywords.items() if each is not call.given("path")}
    network = run.call(call.given("class") or Rowless(), Arguments([], keywords, NO_MARKS))
    run.node = node
    if inner := fitting.network_of(network):
        path = call.given("path")
        # The path may be an attribute of the callback that saved it.
        own = saved_models.last_saved(run, inner.model.name) if type(path) is Rowless else None
        networks.restore(run, run.edit(inner), own or path)
    return network


def fit_wrapped(run: Interpreter, wrapper: Estimator, data: Data, target: Data | None) -> None:
    if not wrapper.option("frozen"):
        run.edit(wrapper).best = clone = fitting.cloned(run, wrapper.parts[0][0])
        run.call_method(clone, "fit", Arguments.of(data, target))


def prefitted(estimator: Estimator) -> list[Estimator]:
    """The inner estimators that a fit takes as they are."""
    parts = [part for part, _ in estimator.parts if type(part) is Estimator]
    return [part for part in parts if estimator.option("prefit") or part.option("frozen")]


def continued(call: Invocation) -> list[Estimator]:
    """The models that a fit is given to go on from, as objects or as saved files."""
    run, keywords = call.run, call.arguments.keywords
    given = next((keywords[place] for place in call.entry.places("continues") if place in keywords), None)
    if given is None:
        return []
    if type(given) is not Const or given.assumed or text_of(given):
        # In the first fold there is nothing to go on from, so it takes a second to show what is carried over.
        run.carrying.update(loop for loop in run.loops if loop.over == "folds")
    found = (handoffs.saved(run, handoffs.path_of(run, each)) if text_of(each) else each for each in flattened(given))
    return [snapshot(model) for each in found if (model := fitting.network_of(each))]


def inherit(estimator: Estimator, others: list[Estimator]) -> None:
    """What the others were trained on is part of this estimator too."""
    if earlier := [fit for other in others for fit in _fits_behind(other)]:
        estimator.fits = tuple(dict.fromkeys((*earlier, *estimator.fits)))


def _fits_behind(estimator: Estimator) -> tuple[Fit, ...]:
    inner = estimator.best or (estimator.parts[-1][0] if estimator.role == "pipeline" and estimator.parts else None)
    return _fits_behind(inner) if type(inner) is Estimator else estimator.history()


def warm_up(estimator: Estimator, settings: dict[str, Value]) -> None:
    """A setting that is changed later can make fits accumulate too."""
    places = estimator.made.entry.places("accumulates") if estimator.made else ()
    if not estimator.weights and any(truth(value) for name, value in settings.items() if name in places):
        estimator.weights = [Weights(estimator.at)]
        estimator.weights[0].fits = estimator.fits
