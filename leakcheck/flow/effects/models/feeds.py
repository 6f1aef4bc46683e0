"""The rows that reach a graph's inputs: from a feed, from an iterator, or picked by a mask."""

from __future__ import annotations

from collections.abc import Iterable

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.tables import bundle, common_part
from leakcheck.flow.domain.values import Arguments, Items, Value
from leakcheck.flow.effects.models import graphs
from leakcheck.flow.effects.models.graphs import Graph, Node, graph_of, nodes_of
from leakcheck.flow.effects.tables import columns, masks
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.rows import Part

Feed = dict[Node, Data]


def of_pairs(run: Interpreter, pairs: Iterable[tuple[Value, Value]]) -> Feed:
    feed: Feed = {}
    for key, value in pairs:
        if type(key) is Items and type(value) is Items and len(key.items) == len(value.items):
            feed |= of_pairs(run, zip(key.items, value.items, strict=True))
        else:
            inputs = nodes_of(key if nodes_of(key) else graphs.found(run, key), "input")
            feed |= dict.fromkeys(inputs, as_data(run, value))
    return feed


def fill_iterators(graph: Graph, iterators: list[Node], feed: Feed) -> None:
    """An iterator goes on with what was fed into its data set."""
    for iterator in iterators:
        if given := [feed.pop(node) for node in nodes_of(graph.sources[iterator], "input") if node in feed]:
            tables = [data for data in given if data.rows] or given
            graph.batches[iterator] = bundle(tables) if len(tables) > 1 else tables[0]


def next_batch(run: Interpreter, graph: Graph, node: Node) -> Data | None:
    iterator, position = graph.fields.get(node, (node, None))
    if (source := graph.sources.get(iterator)) is None:
        return None
    data = graph.batches.get(iterator) if nodes_of(source, "input") else as_data(run, source)
    if data is None or data.rows is None:
        return None
    return data if position is None else columns.at_position(data, position)


def rows_behind(run: Interpreter, value: Value) -> Data:
    """The data set that a tensor takes its batches from. Any other value stands for itself."""
    graph = graph_of(run)
    iterators = (graph.fields.get(node, (node,))[0] for node in nodes_of(value, "input"))
    return next(filter(None, (next_batch(run, graph, node) for node in iterators)), None) or as_data(run, value)


def embedded_parts(run: Interpreter, graph: Graph, arguments: Arguments) -> list[Node]:
    """A mask or a list of positions that an operation is given as a constant is an input that is always fed."""
    made = {Node(run.now()): value for value in arguments.values() if isinstance(value, Data) and _picks(value)}
    graph.constants |= made
    return list(made)


def _picks(data: Data) -> bool:
    return masks.is_part(data) or (type(data) is Table and data.form == "index" and data.rows.is_divided())


def tables_in(run: Interpreter, feed: Feed, reads: Iterable[Node]) -> tuple[Feed, Part | None]:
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
