"""Running a computation graph: the rows that are fed into its inputs are fitted, predicted or scored."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Layer, Weights
from leakcheck.flow.domain.tables import bundle, common_part, leading_input, with_rows
from leakcheck.flow.domain.values import HOLE, NONE, Arguments, Const, Handle, Items, Mapping, OneOf, Value
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.effects.models import fitting, graphs
from leakcheck.flow.effects.models.graphs import GRAPH, Graph, Node, Training, graph_of, nodes_of
from leakcheck.flow.effects.tables import columns, masks
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS
from leakcheck.record.rows import Part

Feed = dict[Node, Data]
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
    return graphs.built_on(run, name, nodes) if nodes or (graph.awaited and receiver is None) else None


@effect("session", "Makes what runs a graph, and holds its variables.", "", "suffix")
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
    feed = feed | {node: data for node in nodes_of(wanted, "input") if (data := _next_batch(run, graph, node))}
    fed, part = _tables(run, feed)
    steps = [node for node in nodes_of(updates or fetches, "trains") if node in graph.trainings]
    if steps and fed:
        _train(run, graph, steps[-1], fed, part)
    elif steps:
        run.record.losses.append(run.lose("no_rows", ""))
    elif not (fed or nodes_of(wanted, "input")):
        _renew(run, graph, forgets=bool(nodes_of(wanted, "initialises")))
    return _results(fetches, partial(_fetched, run, graph, fed, part, bool(steps)))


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


def _tables(run: Interpreter, feed: Feed) -> tuple[Feed, Part | None]:
    """What has rows, in the order in which the inputs were made. A mask picks from the others."""
    given = dict(sorted(feed.items(), key=lambda pair: pair[0].at.serial))
    fed = {node: data for node, data in given.items() if type(data) is Table or data.grain}
    fed = fed or {node: data for node, data in given.items() if data.rows} or given
    part = common_part(list(fed.values())) or common_part(list(given.values()))
    mask = next((data for data in given.values() if masks.is_part(data)), None)
    if mask and len(fed) > 1:
        kept = {node: data for node, data in fed.items() if data is not mask}
        fed = {node: data.derive(rows=data.rows and masks.where(run, data.rows, mask)) for node, data in kept.items()}
    return fed, part


def _train(run: Interpreter, graph: Graph, step: Node, fed: Feed, part: Part | None) -> None:
    training = graph.trainings[step] = graph.trainings.pop(step)
    training.reads.update(fed)
    labels = training.labels = _labels(graph, list(fed)) or list(fed)[1:][-1:]
    features = _side_by_side([data for node, data in fed.items() if node not in labels]).derive(part=part)
    target = Rowless(Items([fed[node] for node in labels]).marks(), "array") if labels else None
    fitting.descend(run, training.network, features, target, with_rows(features))


def _side_by_side(tables: list[Data]) -> Data:
    lead = leading_input(tables)
    if len(tables) == 1 and lead.form == "bundle":
        return lead
    return lead.widened(NO_MARKS.union(*[table.marks() for table in tables]), form="array")


def _results(fetches: Value, fetch: Callable[[Value], Value]) -> Value:
    if type(fetches) is Items:
        return Items([_results(each, fetch) for each in fetches.items], fetches.kind, fetches.exact)
    if type(fetches) is Mapping:
        return Mapping({key: _results(each, fetch) for key, each in fetches.entries.items()})
    return fetch(fetches)


def _fetched(run: Interpreter, graph: Graph, fed: Feed, part: Part | None, trains: bool, tensor: Value) -> Value:
    """What also depends on the labels is a score."""
    nodes = nodes_of(tensor)
    read, kinds = [node for node in fed if node in nodes], {node.kind for node in nodes}
    is_input = read and kinds <= {"input", "computed"}
    if is_input and all(node in graph.sources or node in graph.fields for node in read):
        return fed[read[0]].derive()
    if trains:
        return Rowless()
    read = read or list(fed)
    training = _trained_on(run, graph, read)
    network = training.network
    if not fed or kinds == {"variable"}:
        has_learned = network.fits or training.is_stored
        return Rowless(frozenset({Layer(network.at, Weights(network.at), network)}) if has_learned else NO_MARKS)
    labels = [node for node in read if node in (_labels(graph, list(fed)) or training.labels)]
    if is_input and labels == read:
        return fed[labels[0]].derive()
    inputs = [fed[node] for node in read if node not in labels] or list(fed.values())
    predicted = fitting.predict(run, network, _side_by_side(inputs)).derive(part=part)
    is_score = labels or "judged" in kinds
    return scoring.score(run, predicted, fed[labels[-1]] if labels else None) if is_score else predicted


def _trained_on(run: Interpreter, graph: Graph, inputs: list[Node]) -> Training:
    """Inputs that no training reads belong to a copy of the network, which shares its variables."""
    every = list(graph.trainings.values())
    own = [each for each in every if not each.reads.isdisjoint(inputs)] or every
    return ([each for each in own if each.network.fits] or own or [graph.latest(run)])[-1]


def _labels(graph: Graph, inputs: list[Node]) -> list[Node]:
    return [] if graph.features.isdisjoint(inputs) else [node for node in inputs if node not in graph.features]
