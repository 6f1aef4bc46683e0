"""Training by functions that compute another's gradient, as in JAX."""

from __future__ import annotations

from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import NONE, Arguments, Handle, Items, Value, flattened, with_leaves
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import networks
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.iteration import iterate
from leakcheck.record.events import Prediction
from leakcheck.record.rows import overlaps


@effect(
    "differentiate",
    "Gives a function that computes another's gradient, by which weights are then moved.",
    "data:0:fun position:1:argnums has_aux",
    "with_value",
)
def _differentiate(call: Invocation) -> Value:
    return Handle(call)


@effect("descend", "Calls such a function.", "", "", ("differentiate",))
def _descend(call: Invocation) -> Value:
    assert type(call.receiver) is Handle
    run, made, node = call.run, call.receiver.made, call.run.node
    earlier = len(run.record.predictions)
    result = run.call(made.subject(), call.arguments)
    run.node = node
    outputs = run.record.predictions[earlier:] if made.flag("with_value") else []
    if not (_is_by_rows(call, made) or (outputs and all(map(_only_judges, outputs)))):
        loss = as_data(run, next(iter(flattened(result)), NONE))
        networks.take_gradient(run, loss, loss.marks())
        networks.apply_gradients(run)
    if made.flag("with_value"):
        return Items([result, Rowless()], "tuple")
    return Items([Rowless(), *result.children()[1:]], "tuple") if made.flag("has_aux") else Rowless()


def _is_by_rows(call: Invocation, made: Invocation) -> bool:
    """Such a gradient only explains or attacks the network."""
    position, given = made.constant("position") or 0, call.arguments.positional
    by = given[position] if type(position) is int and position < len(given) else None
    return type(by) is Table and by.rows.is_kind("loaded")


def _only_judges(output: Prediction) -> bool:
    """A function that gives the loss with its gradient is also called on held-out rows, for the loss alone."""
    rows = output.rows
    is_held_out = any(side.is_set_apart() for side in rows.sides()) or any(
        each.is_held_out() for each in rows.sources()
    )
    return is_held_out and bool(output.fits) and not overlaps(output.fits[-1].rows, rows)


@effect("halves", "Divides a network in two, each of which stands for it.")
def _halves(call: Invocation) -> Value:
    return Items([call.subject()] * 2, "tuple")


@effect("scan", "Calls a function with its last state and each batch.", "function:0:f state:1:init data:2:xs")
def _scan(call: Invocation) -> Value:
    run, data, node = call.run, call.given("data") or NONE, call.run.node
    with run.loop() as loop:
        each = [join(iterate(run, part, loop)) for part in (data.items if type(data) is Items else [data])]
        batch = Items(each, "tuple") if type(data) is Items else each[0]
        result = run.call(call.given("function") or NONE, Arguments.of(call.given("state") or NONE, batch))
    run.node = node
    return result


@effect("map_tree", "Applies a function to each array in nested containers.", "function:0:f data:1:tree")
def _map_tree(call: Invocation) -> Value:
    function, others = call.given("function") or NONE, call.arguments.positional[2:]
    return with_leaves(call.given("data") or NONE, partial(_mapped, call, function, others))


def _mapped(call: Invocation, function: Value, others: list[Value], leaf: Value) -> Value:
    """Only rows matter: weights stand for their network whatever is done to them."""
    return call.apply(function, leaf, *others) if isinstance(leaf, Data) and leaf.rows else leaf
