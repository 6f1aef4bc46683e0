"""Building a computation graph, as in TensorFlow 1 and Theano: which inputs each symbolic tensor depends on."""

from __future__ import annotations

from typing import Literal

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Weights
from leakcheck.flow.domain.values import Arguments, Items, Value, text_of
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend
from leakcheck.record.provenance import Event, events

Kind = Literal[
    "input", "variable", "computed", "weighed", "judged", "reduced", "trains", "initialises", "switches", "session"
]
GRAPH = ("graph",)


class Node(Event):
    """Marks the symbolic tensors that depend on an input, or that do something when they are run."""

    kind: Kind = "input"


class Training:
    """One training operation, and what its runs have shown of the inputs."""

    def __init__(self, origin: Node, library: str, reads: list[Node]) -> None:
        self.network = Estimator("the graph", "network", origin.at)
        self.network.library, self.network.weights = library, [Weights(origin.at)]
        amend(self.network.model, is_network=True)
        self.inputs = reads
        self.reads = set(reads)
        """With those that were fed to it, though we lost sight of how it depends on them."""
        self.labels: list[Node] = []
        self.is_stored = False


class Graph:
    """All that one script has built."""

    def __init__(self, run: Interpreter) -> None:
        self.library = self.suffix = ""
        self.computed = Node(run.now(), "computed")
        self.judged = Node(run.now(), "judged")
        """Marks what a loss or a metric has made of a layer's output."""
        self.reduced = Node(run.now(), "reduced")
        self.features: set[Node] = set()
        """The inputs that go through a layer, as labels do not."""
        self.named: dict[object, Data] = {}
        self.trainings: dict[Node, Training] = {}
        """The one that was built or run last comes last."""
        self.sources: dict[Node, Value] = {}
        """The data set of each iterator, which may be made of placeholders."""
        self.batches: dict[Node, Data] = {}
        """What was last fed into such a data set."""
        self.fields: dict[Node, tuple[Node, int]] = {}
        """The members of an iterator's element."""
        self.constants: dict[Node, Data] = {}
        self.last_score: Data = Rowless()
        self.switches: dict[Node, dict[Node, Value]] = {}
        self.awaited: list[Node] = []
        """Training that the next operation is made to wait for."""

    def latest(self, run: Interpreter) -> Training:
        if not self.trainings:
            self.trainings[self.computed] = Training(Node(run.now()), self.library, [])
        return next(reversed(self.trainings.values()))


def graph_of(run: Interpreter) -> Graph:
    return run.remember(("graph", run.script), lambda: Graph(run))


def begin(call: Invocation) -> Graph:
    call.run.has_graph, graph = True, graph_of(call.run)
    graph.library, graph.suffix = call.entry.library, str(call.constant("suffix") or graph.suffix)
    return graph


def nodes_of(value: Value | Arguments | None, kind: Kind | None = None) -> list[Node]:
    return [node for node in events(value.marks(), Node) if kind in (None, node.kind)] if value else []


def tensor(*nodes: Node) -> Data:
    return Rowless(frozenset(nodes))


def built_on(run: Interpreter, name: str, nodes: list[Node]) -> Data:
    """An operation with no name is a call of an object, such as a layer or a cell."""
    graph, words = graph_of(run), name.split(".")
    if any(node.kind == "weighed" for node in nodes) and _is_loss(run, words):
        nodes = [*nodes, graph.judged]
    elif not name or not run.knowledge.words("weighing").isdisjoint(words):
        graph.features.update(nodes)
        earlier = ("weighed", "judged", "reduced")  # Only the last layer is kept, which tells networks apart.
        nodes = [*(node for node in nodes if node.kind not in earlier), Node(run.now(), "weighed")]
    elif words[-1] in run.knowledge.words("reducing"):
        nodes = [*nodes, graph.reduced]
    awaited, graph.awaited = graph.awaited, []
    return tensor(*nodes, *awaited, graph.computed)


def _is_loss(run: Interpreter, words: list[str]) -> bool:
    return any(word.startswith(tuple(run.knowledge.words("judging"))) for word in words)


def found(run: Interpreter, key: Value) -> Data:
    """The tensor of that name. One that we did not see being made is taken for an input."""
    graph, name = graph_of(run), text_of(key)
    known = name.removesuffix(graph.suffix).rpartition("/")[2] if name else key
    return graph.named.setdefault(known, tensor(Node(run.now())))


def member(run: Interpreter, element: Data, position: int) -> Data:
    """`x, y = iterator.get_next()`."""
    graph, nodes = graph_of(run), nodes_of(element)
    if len(nodes) != 1 or nodes[0] not in graph.sources:
        return element.derive()
    field = run.remember((nodes[0], position), lambda: Node(run.now()))
    graph.fields[field] = nodes[0], position
    return tensor(field)


@effect("placeholder", "A graph's symbolic input.", "name", "suffix")
def _placeholder(call: Invocation) -> Value:
    made = begin(call).named[text_of(call.given("name"))] = tensor(Node(call.run.now()))
    return made


@effect("graph_node", "A graph's `variable`, or an operation that `initialises` all variables.", "", "kind")
def _graph_node(call: Invocation) -> Value:
    if not call.run.has_graph:
        return EFFECTS["passthrough"](call)
    return tensor(Node(call.run.now(), "variable" if call.constant("kind") == "variable" else "initialises"))


@effect("find_tensor", "A graph's tensor, by its name.", "name:0:name", "", GRAPH)
def _find_tensor(call: Invocation) -> Value:
    return found(call.run, call.given("name") or Rowless())


@effect("minimise", "Makes the operation that trains a graph.", "")
def _minimise(call: Invocation) -> Value:
    run, nodes = call.run, nodes_of(call.arguments)
    graph, trains = begin(call), Node(run.now(), "trains")
    graph.trainings[trains] = Training(trains, graph.library, nodes)
    if all(each.is_call() for each in run.site().calls()[:1]):  # A class that nothing uses only defines a model.
        run.record.losses.append(run.lose("no_rows", ""))  # unless it is run
    return tensor(*(node for node in nodes if node.kind != "trains"), trains, graph.computed)


@effect("await_nodes", "Makes the next operation run these first.", "")
def _await_nodes(call: Invocation) -> Value:
    graph_of(call.run).awaited = nodes_of(call.arguments) if nodes_of(call.arguments, "trains") else []
    return Rowless()


@effect("iterator", "A graph's input that takes its rows from a data set.", "data:0:dataset", "reader")
def _iterator(call: Invocation) -> Value:
    iterator, source = Node(call.run.now()), call.receiver or call.given("data") or Items([])
    if reader := call.constant("reader"):
        source = call.run.call_library(str(reader), Arguments.of(source))
    begin(call).sources[iterator] = Items(source.items, "tuple") if type(source) is Items else source
    return tensor(iterator)


@effect("switch_iterator", "Makes the operation that gives an iterator another data set.", "data:0:dataset", "", GRAPH)
def _switch_iterator(call: Invocation) -> Value:
    switch = Node(call.run.now(), "switches")
    graph_of(call.run).switches[switch] = dict.fromkeys(nodes_of(call.receiver, "input"), call.subject())
    return tensor(switch)
