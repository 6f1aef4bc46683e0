"""A pipeline is a graph of stages with named inputs and outputs, which run in the order that the names imply."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

from leakcheck.flow import assumptions
from leakcheck.flow.domain.values import Arguments, Const, Handle, Items, Mapping, Value, flattened
from leakcheck.flow.effects import handoffs
from leakcheck.flow.language import scoring, subscripts
from leakcheck.flow.language.interpreter import Interpreter

T = TypeVar("T")
Ports = dict[Hashable, str]
"""Names, each under the position or keyword that it has in a call or its result. None is the whole result."""


class Store:
    """Where stages leave their outputs, by name. Other scripts of the project may read and write it too."""

    def __init__(self, run: Interpreter, name: str) -> None:
        self.run = run
        self.prefix = name + handoffs.STORE

    def read(self, name: str) -> Value | None:
        return handoffs.saved(self.run, self._path(name))

    def write(self, name: str, value: Value) -> None:
        handoffs.save(self.run, self._path(name), value)

    def key(self, name: str) -> str:
        """Equal for all the names of one value."""
        return name

    def _path(self, name: str) -> str:
        return self.prefix + self.key(name).replace(".", "/")  # A namespace is a folder.


class Stage(Value):
    def __init__(self, store: Store, work: Callable[[Arguments], Value], inputs: Ports, outputs: Ports) -> None:
        self.store = store
        self.work = work
        self.inputs = inputs
        self.outputs = outputs
        self.after: list[str] = []
        """Outputs that it waits for, and is not given."""
        self.place = {"scope": store.run.scope, "node": store.run.node}

    def needs(self) -> list[str]:
        return [*map(self.store.key, self.inputs.values()), *self.after]

    def makes(self) -> list[str]:
        return [*map(self.store.key, self.outputs.values())]


def declare(run: Interpreter, stage: Stage) -> Stage:
    """It runs once the code that declares the graph has finished."""
    run.stages.append(stage)
    return stage


def stages_in(value: Value | None) -> list[Stage]:
    leaves = (leaf.state.get("stage") if type(leaf) is Handle else leaf for leaf in flattened(value or Value()))
    return [leaf for leaf in leaves if type(leaf) is Stage]


def chain(earlier: Value, later: Value) -> Value:
    """`earlier >> later`. What is no stage of ours passes the order on."""
    for stage in stages_in(later):
        stage.after += [name for each in stages_in(earlier) for name in each.makes()]
    return later if stages_in(later) else earlier


def in_order(stages: Sequence[T], needs: Callable[[T], Iterable[str]], makes: Callable[[T], Iterable[str]]) -> list[T]:
    """Each after those that make what it needs, or a folder that holds it. A cycle leaves them as they are."""
    makers: dict[str, list[int]] = {}
    for index, stage in enumerate(stages):
        for name in makes(stage):
            makers.setdefault(name, []).append(index)

    def before(index: int) -> set[int]:
        parts = [name.split("/") for name in needs(stages[index])]
        names = ("/".join(each[: end + 1]) for each in parts for end in range(len(each)))
        return {maker for name in names for maker in makers.get(name, ())} - {index}

    sorter = TopologicalSorter({index: before(index) for index in range(len(stages))})
    try:
        sorter.prepare()
    except CycleError:
        return list(stages)
    ordered: list[T] = []
    ready: set[int] = set()
    while ready := ready.union(sorter.get_ready()):
        ready.remove(first := min(ready))  # Stages may also share files, and are then written in their order.
        sorter.done(first)
        ordered.append(stages[first])
    return ordered


def run_declared(run: Interpreter) -> None:
    while stages := stages_in(Items(run.stages)):
        run.stages = []
        needed = {stage.store.key(name) for stage in stages for name in stage.inputs.values()}
        for stage in in_order(stages, Stage.needs, Stage.makes):
            with run.meanwhile(**stage.place, is_unused=False):  # The framework calls it.
                _run(run, stage, needed)


def _run(run: Interpreter, stage: Stage, needed: set[str]) -> None:
    given = {port: stage.store.read(name) or _missing(run, name) for port, name in stage.inputs.items()}
    keywords = {port: value for port, value in given.items() if isinstance(port, str)}
    result = stage.work(Arguments([value for port, value in given.items() if port not in keywords], keywords))
    run.show([result])
    for port, name in stage.outputs.items():
        value = _part(run, result, port, len(stage.outputs))
        stage.store.write(name, value)
        if stage.store.key(name) not in needed:
            scoring.hand_over(run, [value])
            handoffs.note_prepared(run, value, "unused_stage", name)


def _missing(run: Interpreter, name: str) -> Value:
    unknown = run.unknown("no_caller", name)
    assumptions.name_source(run, unknown, name)
    return unknown


def _part(run: Interpreter, result: Value, port: Hashable, count: int) -> Value:
    if port is None:
        return result
    if type(result) is Mapping and port in result.entries:
        return result.entries[port]
    if type(result) is Items and result.exact and type(port) is int and len(result.items) == count:
        return result.items[port]
    return subscripts.read(run, result, Const(port))
