"""Computation graphs, as in TensorFlow 1: built from placeholders, then run with data fed into those."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Layer, Weights
from leakcheck.flow.domain.tables import common_part, leading_input, with_rows
from leakcheck.flow.domain.values import NONE, Arguments, Items, Mapping, Value, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.models import fitting
from leakcheck.flow.effects.tables import masks
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend
from leakcheck.record.provenance import NO_MARKS, Event, events
from leakcheck.record.rows import Part


class Node(Event):
    """Marks the symbolic tensors that depend on a placeholder, or that take a gradient step when they are run."""

    trains: bool = False


@effect("placeholder", "A graph's symbolic input.", "name")
def _placeholder(call: Invocation) -> Value:
    call.run.has_graph = True
    tensor = Rowless(frozenset({Node(call.run.now())}))
    _by_name(call.run)[f"{text_of(call.given('name'))}:0"] = tensor
    return tensor


def _by_name(run: Interpreter) -> dict[Hashable, Value]:
    return run.remember("named placeholders", dict)


def intercept(run: Interpreter, receiver: Value | None, name: str, arguments: Arguments) -> Value | None:
    """Any call that is given a feed runs the graph, and any other that is given symbolic tensors builds on it."""
    feeds = ((value, _fed(run, value)) for value in arguments.values() if type(value) is Mapping)
    feed, given = next((pair for pair in feeds if pair[1]), (None, {}))
    own = _nodes(receiver) if isinstance(receiver, Data) else []
    if feed is not None:
        fetches = receiver if own else next((value for value in arguments.values() if value is not feed), None)
        result = _run(run, fetches or Rowless(), given)
        if run.graph and receiver and not own:
            run.graph.settings.setdefault("session", receiver)
        return result
    nodes, network = own + events(arguments.marks(), Node), run.graph
    if network and name in run.knowledge.words("fetching") and (nodes or receiver is network.settings.get("session")):
        weights = frozenset({Layer(network.at, Weights(network.at), network)})
        return _results(next(iter(arguments.values()), NONE), lambda _: Rowless(weights))
    if not nodes:
        return None
    if name in run.knowledge.words("minimising"):
        nodes.append(Node(run.now(), trains=True))
        run.record.losses.append(run.lose("no_rows", ""))  # unless it is run
    return Rowless(frozenset(nodes))


def _nodes(value: Value) -> list[Node]:
    return events(value.marks(), Node)


def _fed(run: Interpreter, feed: Mapping) -> dict[Node, Data]:
    """The tables of a feed, in the order in which their placeholders were made."""
    named = [(_by_name(run)[key], value) for key, value in feed.entries.items() if key in _by_name(run)]
    pairs = [(nodes[0], as_data(run, value)) for key, value in (*feed.others, *named) if (nodes := _nodes(key))]
    pairs.sort(key=lambda pair: pair[0].at.serial)
    return dict(pairs)


def _run(run: Interpreter, fetches: Value, given: dict[Node, Data]) -> Value:
    fed = {node: data for node, data in given.items() if type(data) is Table or data.grain}
    fed = fed or {node: data for node, data in given.items() if data.rows} or given
    part = common_part(list(fed.values())) or common_part(list(given.values()))
    mask = next((data for data in given.values() if masks.is_part(data)), None)
    if mask and len(fed) > 1:
        kept = {node: data for node, data in fed.items() if data is not mask}
        fed = {node: data.derive(rows=data.rows and masks.where(run, data.rows, mask)) for node, data in kept.items()}
    first = next(iter(fed))
    network = run.remember(("graph", first), partial(_network, first))
    trains = any(node.trains for node in _nodes(fetches))
    if trains:
        *inputs, labels = tables = list(fed.values())
        features = _side_by_side(inputs or tables).derive(part=part)
        target = Rowless(labels.marks(), "array") if inputs else None
        fitting.descend(run, network, features, target, with_rows(features))
        run.graph = network
        run.edit(network).settings["labels"] = Rowless(frozenset([*fed][1:][-1:]))
    return _results(fetches, (lambda _: Rowless()) if trains else partial(_fetched, run, network, fed, part))


def _network(first: Node) -> Estimator:
    network = Estimator("the graph", "network", first.at)
    amend(network.model, is_network=True)
    return network


def _side_by_side(tables: list[Data]) -> Data:
    return leading_input(tables).widened(NO_MARKS.union(*[table.marks() for table in tables]), form="array")


def _results(fetches: Value, fetch: Callable[[Value], Value]) -> Value:
    if type(fetches) is Items:
        return Items([fetch(each) for each in fetches.items], fetches.kind, fetches.exact)
    if type(fetches) is Mapping:
        return Mapping({key: fetch(each) for key, each in fetches.entries.items()})
    return fetch(fetches)


def _fetched(run: Interpreter, network: Estimator, fed: dict[Node, Data], part: Part | None, tensor: Value) -> Value:
    """What also depends on the labels is a score."""
    read = _nodes(tensor) or list(fed)
    labels = next((fed[n] for n in _nodes(network.settings.get("labels", NONE)) if n in fed and n in read), None)
    inputs = [data for node, data in fed.items() if node in read and data is not labels]
    predicted = fitting.predict(run, network, _side_by_side(inputs or list(fed.values()))).derive(part=part)
    return scoring.score(run, predicted, labels) if labels else predicted
