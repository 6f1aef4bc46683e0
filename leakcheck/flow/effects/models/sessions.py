"""Running a computation graph: the rows that are fed into its inputs are fitted, predicted or scored."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Layer, Weights
from leakcheck.flow.domain.tables import bundle, common_part, with_rows
from leakcheck.flow.domain.values import HOLE, NONE, Arguments, Const, Handle, Items, Mapping, OneOf, Value
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.effects.models import fitting, graphs
from leakcheck.flow.effects.models.batches import side_by_side
from leakcheck.flow.effects.models.graphs import GRAPH, Graph, Node, Training, graph_of, nodes_of
from leakcheck.flow.effects.tables import columns, masks
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS, events
from leakcheck.record.rows import Part

Feed = dict[Node, Data]
_DEEPEST = 4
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
    elif receiver is None and any(entry.role in _TAKE_TENSORS for entry in run.knowledge.function(name)[:1]):
        return None
    for feed in (value for value in arguments.values() if type(value) is Mapping):
        if any(nodes_of(key, "input") and as_data(run, value).rows for key, value in feed.others):
            fetches = (value for value in arguments.values() if value is not feed and nodes_of(value, "input"))
            return _run(run, next(fetches, Rowless()), _fed(run, feed.pairs()))
    nodes += _embedded_parts(run, graph, arguments) if nodes else []
    return graphs.built_on(run, name, nodes) if nodes or (graph.awaited and receiver is None) else None


def _embedded_parts(run: Interpreter, graph: Graph, arguments: Arguments) -> list[Node]:
    """A mask or a list of positions that an operation is given as a constant is an input that is always fed."""
    made = {Node(run.now()): value for value in arguments.values() if isinstance(value, Data) and _picks(value)}
    graph.constants |= made
    return list(made)


def _picks(data: Data) -> bool:
    return masks.is_part(data) or (type(data) is Table and data.form == "index" and data.rows.is_divided())


@effect("session", "Makes what runs or trains a graph. Its variables start afresh.", "", "suffix")
def _session(call: Invocation) -> Value:
    _renew(call.run, graphs.begin(call))
    return graphs.tensor(Node(call.run.now(), "session"))


@effect("run_graph", "Runs the given tensors, or else its receiver.", "fetches feed", "", GRAPH)
def _run_graph(call: Invocation) -> Value:
    fetches, feed = call.given("fetches"), call.given("feed")
    if fetches is None or nodes_of(call.receiver, "trains"):
        fetches, feed = call.receiver or NONE, feed or fetches
    feeds = feed.options if type(feed) is OneOf else [feed]
    return _run(call.run, fetches, _fed(call.run, [p for each in feeds if type(each) is Mapping for p in each.pairs()]))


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
    return _run(call.run, made.given("outputs") or NONE, _fed(call.run, pairs), made.given("updates") or NONE)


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


def rows_behind(run: Interpreter, value: Value) -> Data:
    """The data set that a tensor takes its batches from. Any other value stands for itself."""
    graph = graph_of(run)
    iterators = (graph.fields.get(node, (node,))[0] for node in nodes_of(value, "input"))
    return next(filter(None, (_next_batch(run, graph, node) for node in iterators)), None) or as_data(run, value)


def _fed(run: Interpreter, pairs: Iterable[tuple[Value, Value]]) -> Feed:
    feed: Feed = {}
    for key, value in pairs:
        if type(key) is Items and type(value) is Items and len(key.items) == len(value.items):
            feed |= _fed(run, zip(key.items, value.items, strict=True))
        else:
            inputs = nodes_of(key if nodes_of(key) else graphs.found(run, key), "input")
            feed |= dict.fromkeys(inputs, as_data(run, value))
    return feed


def _run(run: Interpreter, fetches: Value, feed: Feed, updates: Value | None = None) -> Value:
    """Where `updates` are set apart, a gradient that is only fetched trains nothing."""
    graph, wanted = graph_of(run), Items([fetches, updates or NONE])
    for switch in nodes_of(wanted, "switches"):
        graph.sources |= graph.switches.get(switch, {})
    _fill_iterators(graph, feed)
    steps = [node for node in nodes_of(updates or fetches, "trains") if node in graph.trainings]
    for node in nodes_of(wanted, "input"):
        feed |= {node: data} if node not in feed and (data := _next_batch(run, graph, node)) else {}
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


def _fill_iterators(graph: Graph, feed: Feed) -> None:
    """An iterator goes on with what was fed into its data set."""
    for iterator, source in graph.sources.items():
        inputs = [node for node in nodes_of(source, "input") if node in feed and feed[node].rows]
        if tables := [feed.pop(node) for node in inputs]:
            graph.batches[iterator] = bundle(tables) if len(tables) > 1 else tables[0]


def _next_batch(run: Interpreter, graph: Graph, node: Node) -> Data | None:
    iterator, position = graph.fields.get(node, (node, None))
    if (source := graph.sources.get(iterator)) is None:
        return None
    data = graph.batches.get(iterator) if nodes_of(source, "input") else as_data(run, source)
    if data is None or data.rows is None:
        return None
    return data if position is None else columns.at_position(data, position)


def _tables(run: Interpreter, feed: Feed, reads: Iterable[Node]) -> tuple[Feed, Part | None]:
    """What has rows, in the order in which the inputs were made. A mask or positions pick from the others."""
    given = dict(sorted(feed.items(), key=lambda pair: pair[0].at.serial))
    fed = {node: data for node, data in given.items() if type(data) is Table or data.grain}
    fed = fed or {node: data for node, data in given.items() if data.rows} or given
    constants = filter(None, map(graph_of(run).constants.get, reads))
    picker = next(filter(_picks, (*reversed(given.values()), *constants)), None)
    picked = [data for data in fed.values() if data.grain or (data.rows and data.rows.is_divided())]
    surest_first = [picker] if picker else [], picked, [*fed.values()], [*given.values()]
    part = next(filter(None, map(common_part, surest_first)), None)
    whole = {node: data for node, data in fed.items() if data is not picker}
    if picker and whole and masks.is_part(picker):
        fed = {
            node: data.derive(rows=data.rows and masks.where(run, data.rows, picker)) for node, data in whole.items()
        }
    elif picker and whole and all(data is picker for data in picked):
        fed = {node: as_data(run, run.libraries.get_item(run, data, picker)) for node, data in whole.items()}
    return fed, part


def _train(run: Interpreter, graph: Graph, steps: list[Node], feed: Feed, wanted: list[Node]) -> set[Node]:
    """Gives the inputs that took part: all but those that only another of the fetched tensors reads."""
    training = graph.trainings[steps[-1]] = graph.trainings.pop(steps[-1])
    inputs = [node for step in steps for node in graph.trainings[step].inputs]
    own = {node: data for node, data in feed.items() if node in inputs or node not in wanted}
    own = feed if feed.keys().isdisjoint(inputs) else own
    fed, part = _tables(run, own, inputs)
    if not fed:
        run.record.losses.append(run.lose("no_rows", ""))
        return set(wanted)
    training.reads.update(fed, inputs)
    labels = training.labels = _labels(graph, list(fed)) or list(fed)[1:][-1:]
    features = side_by_side([data for node, data in fed.items() if node not in labels]).derive(part=part)
    target = Rowless(Items([fed[node] for node in labels]).marks(), "array") if labels else None
    fitting.descend(run, training.network, features, target, with_rows(features))
    return {*own, *inputs}


def with_leaves(nest: Value, change: Callable[[Value], Value], depth: int = 0) -> Value:
    if type(nest) is Items and depth < _DEEPEST:
        return Items([with_leaves(each, change, depth + 1) for each in nest.items], nest.kind, nest.exact)
    if type(nest) is Mapping and nest.entries and depth < _DEEPEST:
        return Mapping({key: with_leaves(each, change, depth + 1) for key, each in nest.entries.items()})
    return change(nest)


def _fetched(run: Interpreter, graph: Graph, feed: Feed, trained: set[Node] | None, tensor: Value) -> Value:
    """A loss or a metric is a score, and so is any other summary that depends on the labels."""
    nodes, kinds = nodes_of(tensor, "input"), {node.kind for node in nodes_of(tensor)}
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
    fed, part = _tables(run, feed, nodes)
    read = [node for node in fed if node in nodes] or list(fed)
    training = _trained_on(run, graph, nodes_of(tensor, "weighed"), read)
    network = training.network
    if not fed or kinds == {"variable"}:
        has_learned = network.fits or training.is_stored
        return Rowless(frozenset({Layer(network.at, Weights(network.at), network)}) if has_learned else NO_MARKS)
    labels = [node for node in read if node in (_labels(graph, list(fed)) or training.labels)]
    if is_input and labels == read:
        return fed[labels[0]].derive()
    inputs = [fed[node] for node in read if node not in labels] or list(fed.values())
    predicted = fitting.predict(run, network, side_by_side(inputs)).derive(part=part)
    if "judged" not in kinds and not (labels and ("reduced" in kinds or "weighed" not in kinds)):
        return predicted
    graph.last_score = scoring.score(run, predicted, fed[labels[-1]] if labels else None)
    return graph.last_score


def _trained_on(run: Interpreter, graph: Graph, layers: list[Node], inputs: list[Node]) -> Training:
    """Layers and inputs that no training reads belong to a copy of the network, which shares its variables."""
    every = list(graph.trainings.values())
    sharing = ([each for each in every if not each.reads.isdisjoint(nodes)] for nodes in (layers, inputs))
    own = next(filter(None, sharing), every)
    return ([each for each in own if each.network.fits] or own or [graph.latest(run)])[-1]


def _labels(graph: Graph, inputs: list[Node]) -> list[Node]:
    return [] if graph.features.isdisjoint(inputs) else [node for node in inputs if node not in graph.features]
