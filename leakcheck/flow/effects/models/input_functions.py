"""Networks that are handed a function which gives their rows, as in `tf.estimator`."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Closure, Instance, Partial
from leakcheck.flow.domain.values import NONE, Arguments, Handle, Items, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import estimators, feeds, fitting, stopping


def _rows(call: Invocation, function: Value | None, *arguments: Value) -> Data:
    run, node = call.run, call.run.node
    given = run.call(function, Arguments.of(*arguments)) if function and _is_function(function) else function or NONE
    run.node = node
    return feeds.rows_behind(run, given)


def _is_function(value: Value) -> bool:
    return bool(value.of.find("__call__")) if type(value) is Instance else isinstance(value, Closure | Partial)


@effect("generated", "The rows that a function yields.", "function arguments")
def _generated(call: Invocation) -> Value:
    given = (call.given("arguments") or NONE).children()
    return _rows(call, call.given("function"), *given).derive(library=call.entry.library)


@effect(
    "feed_method",
    "Calls another `method` with the rows that a function gives.",
    "function",
    "target method",
    ("network",),
)
def _feed_method(call: Invocation) -> Value:
    given = Arguments.of(_rows(call, call.given("function")), call.given("target"))
    return call.run.call_method(call.receiver or NONE, str(call.constant("method")), given)


@effect(
    "train_by_specifications",
    "Trains by one `settings` object's function, and scores by another's.",
    "model data watched",
    "function",
)
def _train_by_specifications(call: Invocation) -> Value:
    run, network = call.run, fitting.network_of(call.given("model"))
    made = [each.made for slot in ("data", "watched") if type(each := call.given(slot)) is Handle]
    if network is None or len(made) != 2:
        return run.libraries.call_unknown(run, call.name, call.arguments)
    training, validation = (
        _rows(call, next(iter(each.arguments.positional), each.arguments.keywords.get(str(call.constant("function")))))
        for each in made
    )
    estimators.fit(run, network, training, None)
    watching = Invocation(run, call.entry, call.name, Arguments.of())
    stopping.watch(watching, network, [validation], [value for each in made for value in each.arguments.values()])
    return Items([run.call_method(network, "score", Arguments.of(validation)), NONE], "tuple")
