"""Engines that call the user's step on each batch and then the user's handlers, as in PyTorch-Ignite."""

from __future__ import annotations

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Closure, Method, Partial, Scope
from leakcheck.flow.domain.values import INERT, NONE, Arguments, Handle, Items, Value, flattened
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import estimators, fitting
from leakcheck.flow.language import choosing, scoring
from leakcheck.flow.language.iteration import iterate
from leakcheck.record.builder import amend
from leakcheck.record.provenance import NO_MARKS

_ENGINE = ("engine",)


@effect(
    "engine",
    "Makes an object that runs a step, or a network, over batches.",
    "function:0:process_function",
    "model trains",
)
def _engine(call: Invocation) -> Value:
    engine = Handle(call)
    engine.state = {"handlers": Items([]), "state": Rowless()}
    return engine


def _engine_of(call: Invocation) -> Handle:
    assert type(call.receiver) is Handle
    return call.receiver


@effect(
    "handler",
    "Registers a function that an engine calls; without one, gives a decorator.",
    "function:1:handler",
    "",
    _ENGINE,
)
def _handler(call: Invocation) -> Value:
    engine, function = _engine_of(call), call.given("function")
    if function is None:
        return Partial(Method(engine, call.name), Arguments.of(*call.arguments.values()[:1]))
    handlers = engine.state["handlers"].children()
    engine.state["handlers"] = Items([*handlers, Items([function, *call.arguments.positional[2:]])])
    return function


@effect("engine_run", "Runs an engine over a data set.", "data:0:data", "", _ENGINE)
def _engine_run(call: Invocation) -> Value:
    run, engine, node = call.run, _engine_of(call), call.run.node
    with run.loop():
        output = _step(call, engine)
        run.node = node
        figures = scoring.measure(run, flattened(output))
        engine.state["state"] = Rowless(figures.marks() if figures else NO_MARKS)
        if figures is None:
            _notify(call, engine)  # after each epoch
    if figures:
        _notify(call, engine)
    return engine.state["state"]


def _step(call: Invocation, engine: Handle) -> Value:
    run, data = call.run, call.data()
    if network := fitting.network_of(engine.made.given("model")):
        if not engine.made.flag("trains"):
            return estimators.predict(run, network, data)
        estimators.fit(run, network, data.widened(), None if data.form == "bundle" else Rowless())
        return NONE
    fits = len(run.record.fits)
    with run.loop() as loop:
        output = call.apply(engine.made.given("function") or INERT, engine, join(iterate(run, data, loop)))
    return output if len(run.record.fits) == fits else NONE


def _notify(call: Invocation, engine: Handle) -> None:
    run = call.run
    for function, *extra in (handler.children() for handler in engine.state["handlers"].children()):
        if type(function) is Closure:
            takes_engine = len(function.function.parameters) > len(extra)
            call.apply(function, *[engine][:takes_engine], *extra)
        elif type(function) is Handle and (rating := function.made.given("watched")):
            with run.meanwhile(scope=Scope(function.site.module), node=function.site.node, caller=function.site.caller):
                if scores := choosing.candidates(call.apply(rating, engine).marks()):
                    choice = choosing.choose(run, scores, f"`{function.made.name}`")
                    amend(choice, keeps_weights=function.role == "checkpoint")
