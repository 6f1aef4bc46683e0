"""Running a computation graph: the rows that are fed into its inputs are fitted, predicted or scored."""

from __future__ import annotations

import re
import sys
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Layer, Weights
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import HOLE, NONE, Arguments, Const, Handle, Items, Mapping, OneOf, Value, with_leaves
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.effects.models import feeds, fitting, graphs
from leakcheck.flow.effects.models.batches import side_by_side
from leakcheck.flow.effects.models.feeds import Feed
from leakcheck.flow.effects.models.graphs import GRAPH, Graph, Node, Training, graph_of, nodes_of
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS, Marks, events

_TAKE_TENSORS = frozenset(
    {"placeholder", "graph_node", "minimise", "await_nodes", "iterator", "session", "compile_graph"}
)


def intercept(run: Interpreter, receiver: Value | None, name: str, arguments: Arguments) -> Value | None:
    """Any call that is given a feed runs the graph, and any other that is given symbolic tensors builds on it."""
    graph, own = graph_of(run), nodes_of(receiver) if isinstance(receiver, Data) else []
    if type(receiver) is Table and not own:
        return None  # a data set, whose batch size may be a placeholder
    nodes = own + nodes_of(arguments)
    if isinstance(receiver, Data):
        for entry in run.knowledge.object_method(graph.library, GRAPH, name, False):
            if nodes or entry.role != "graph_weights":
                return EFFECTS[entry.role](Invocation(run, entry, name, arguments, receiver))
    elif receiver is None and _knows_tensors(run, name):
        return None
    for feed in (value for value in arguments.values() if type(value) is Mapping):
        if any(nodes_of(key, "input") and as_data(run, value).rows for key, value in feed.others):
            fetches = (value for value in arguments.values() if value is not feed and nodes_of(value, "input"))
            return _run(run, next(fetches, Rowless()), feeds.of_pairs(run, feed.pairs()))
    if not own and all(node.kind == "session" for node in nodes):
        nodes = []  # It is only handed on.
    nodes += feeds.embedded_parts(run, graph, arguments) if nodes else []
    return graphs.built_on(run, name, nodes) if nodes or (graph.awaited and receiver is None) else None


def _knows_tensors(run: Interpreter, function: str) -> bool:
    """Python's own functions treat a tensor as any other object."""
    is_standard = function.partition(".")[0] in sys.stdlib_module_names
    return is_standard or any(entry.role in _TAKE_TENSORS for entry in run.knowledge.function(function)[:1])


@effect("session", "Makes what runs or trains a graph. Its variables start afresh.", "", "suffix")
def _session(call: Invocation) -> Value:
    _renew(call.run, graphs.begin(call))
    return graphs.tensor(Node(call.run.now(), "session"))


@effect("run_graph", "Runs the given tensors, or else its receiver.", "fetches feed", "", GRAPH)
def _run_graph(call: Invocation) -> Value:
    fetches, feed = call.given("fetches"), call.given("feed")
    if fetches is None or nodes_of(call.receiver, "trains"):
        fetches, feed = call.receiver or NONE, feed or fetches
    options = feed.options if type(feed) is OneOf else [feed]
    pairs = [pair for each in options if type(each) is Mapping for pair in each.pairs()]
    return _run(call.run, fetches, feeds.of_pairs(call.run, pairs))


@effect("compile_graph", "Makes a function that runs a graph.", "inputs:0:inputs outputs:1:outputs updates givens")
def _compile_graph(call: Invocation) -> Value:
    return Handle(call)


@effect("call_graph", "Calls such a function.", "", "spread", ("compile_graph",))
def _call_graph(call: Invocation) -> Value:
    assert type(call.receiver) is Handle
    made, given = call.receiver.made, call.arguments.positional
    values = given[0].children() if given and call.flag("spread") else given
    if layers := events((made.given("outputs") or NONE).marks(), Layer):  # a part of a network that a library fits
        output = call.run.call(layers[-1].network, Arguments.of(*values))
        return with_leaves(made.given("outputs") or NONE, lambda _: output)
    pairs = list(zip((made.given("inputs") or NONE).children(), values, strict=False))
    givens = made.given("givens") or NONE
    pairs += givens.pairs() if type(givens) is Mapping else []
    return _run(call.run, made.given("outputs") or NONE, feeds.of_pairs(call.run, pairs), made.given("updates") or NONE)


@effect("graph_weights", "Calls the network's method of this name with a path.", "path:1:save_path", "step", GRAPH)
def _graph_weights(call: Invocation) -> Value:
    run, path = call.run, handoffs.path_of(call.run, call.given("path"))
    stem = Const(re.sub(rf"{call.constant('step')}(?:\d+|{HOLE}[^{HOLE}]*{HOLE})\Z", "", path))
    stem.own = call.arguments.marks().difference(nodes_of(call.arguments))
    training = graph_of(run).latest(run)
    training.is_stored = True
    run.call_method(training.network, call.name, Arguments.of(stem))
    return stem


@effect("checkpoint_state", "An object whose `member` is the newest checkpoint in a folder.", "path:0", "member")
def _checkpoint_state(call: Invocation) -> Value:
    return Rowless().derive(members={call.constant("member"): call.given("path") or Rowless()})


def _run(run: Interpreter, fetches: Value, feed: Feed, updates: Value | None = None) -> Value:
    """Where `updates` are set apart, a gradient that is only fetched trains nothing."""
    graph, wanted = graph_of(run), Items([fetches, updates or NONE])
    switched = {it: to for each in nodes_of(wanted, "switches") for it, to in graph.switches.get(each, {}).items()}
    graph.sources |= switched
    named = [node for node in (*switched, *nodes_of(wanted, "input")) if node in graph.sources]
    feeds.fill_iterators(graph, [*named, *graph.sources], feed)
    steps = [node for node in nodes_of(updates or fetches, "trains") if node in graph.trainings]
    for node in nodes_of(wanted, "input"):
        feed |= {node: data} if node not in feed and (data := feeds.next_batch(run, graph, node)) else {}
    trained = _train(run, graph, steps, feed, nodes_of(wanted)) if steps else None
    initialises = bool(nodes_of(wanted, "initialises"))
    if not steps and (initialises or not (feed or nodes_of(wanted, "input"))):
        _renew(run, graph, forgets=initialises)
    return with_leaves(fetches, partial(_fetched, run, graph, feed, trained))


def _renew(run: Interpreter, graph: Graph, forgets: bool = False) -> None:
    """The variables may have been set anew, so the next training does not build on the last."""
    for training in graph.trainings.values():
        network = run.edit(training.network)
        network.weights = [Weights(run.now())]
        network.fits = () if forgets else network.fits


def _train(run: Interpreter, graph: Graph, steps: list[Node], feed: Feed, wanted: list[Node]) -> set[Node]:
    """Gives the inputs that took part: all but those that only another of the fetched tensors reads."""
    training = graph.trainings[steps[-1]] = graph.trainings.pop(steps[-1])
    inputs = [node for step in steps for node in graph.trainings[step].inputs]
    own = {node: data for node, data in feed.items() if node in inputs or node not in wanted}
    own = feed if feed.keys().isdisjoint(inputs) else own
    fed, part = feeds.tables_in(run, own, inputs)
    if not fed:
        run.record.losses.append(run.lose("no_rows", ""))
        return set(wanted)
    training.reads.update(fed, inputs)
    labels = training.labels = _labels(graph, list(fed)) or list(fed)[1:][-1:]
    features = side_by_side([data for node, data in fed.items() if node not in labels]).derive(part=part)
    target = Rowless(Items([fed[node] for node in labels]).marks(), "array") if labels else None
    fitting.descend(run, training.network, features, target, with_rows(features))
    return {*own, *inputs}


def _fetched(run: Interpreter, graph: Graph, feed: Feed, trained: set[Node] | None, tensor: Value) -> Value:
    """A loss or a metric is a score, and so is any other summary that depends on the labels."""
    nodes, kinds = nodes_of(tensor, "input"), {node.kind for node in nodes_of(tensor)}
    if type(tensor) is Table and not kinds:
        latest = graph.latest(run).network  # It may have met variables that were made before the graph's inputs.
        return tensor.adding(_weights_of(latest) if latest.fits and not feed else NO_MARKS)
    is_input = nodes and kinds <= {"input", "computed"}
    if is_input and all(node in feed and (node in graph.sources or node in graph.fields) for node in nodes):
        return feed[nodes[0]].derive()
    if trained is not None:
        others = [node for node in nodes if node not in trained and (node in feed or node in graph.constants)]
        if not any(node in graph.constants or type(feed[node]) is Table for node in others):
            return Rowless()
        feed = {node: data for node, data in feed.items() if node in nodes}
    if not feed and "judged" in kinds:
        return graph.last_score.derive()  # a metric that the graph has added up
    fed, part = feeds.tables_in(run, feed, nodes)
    read = [node for node in fed if node in nodes] or list(fed)
    training = _trained_on(run, graph, nodes_of(tensor, "weighed"), read)
    network = training.network
    if not fed or kinds == {"variable"}:
        has_learned = network.fits or training.is_stored
        return Rowless(_weights_of(network) if has_learned else NO_MARKS)
    labels = [node for node in read if node in (_labels(graph, list(fed)) or training.labels)]
    if is_input and labels == read:
        return fed[labels[0]].derive()
    inputs = [fed[node] for node in read if node not in labels] or list(fed.values())
    predicted = fitting.predict(run, network, side_by_side(inputs)).derive(part=part)
    if "judged" not in kinds and not (labels and ("reduced" in kinds or "weighed" not in kinds)):
        return predicted
    graph.last_score = scoring.score(run, predicted, fed[labels[-1]] if labels else None)
    return graph.last_score


def _weights_of(network: Estimator) -> Marks:
    return frozenset({Layer(network.at, Weights(network.at), network)})


def _trained_on(run: Interpreter, graph: Graph, layers: list[Node], inputs: list[Node]) -> Training:
    """Layers and inputs that no training reads belong to a copy of the network, which shares its variables."""
    every = list(graph.trainings.values())
    own = [each for nodes in (inputs, layers) for each in every if not each.reads.isdisjoint(nodes)] or every
    return ([each for each in own if each.network.fits] or own or [graph.latest(run)])[-1]


def _labels(graph: Graph, inputs: list[Node]) -> list[Node]:
    return [] if graph.features.isdisjoint(inputs) else [node for node in inputs if node not in graph.features]
