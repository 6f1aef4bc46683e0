"""An interpretation that also records how each table was derived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Arguments, Items, Value, flattened
from leakcheck.flow.journal import Exit
from leakcheck.flow.program import Program
from leakcheck.knowledge import Entry, Knowledge
from leakcheck.record.derivations import Derivation, Derivations
from leakcheck.record.events import Record
from leakcheck.record.places import Moment
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.syntax import Module, tree

_ROLES: dict[type[tree.Expression], str] = {
    tree.Subscript: "item",
    tree.Attribute: "attribute",
    tree.Call: "call",
    tree.Name: "part",
}
_GUESSES = ("call", "join", "passthrough")


class TracedProgram(Program):
    def __init__(self, entry: Module, project: Project, settings: AnalysisSettings, knowledge: Knowledge) -> None:
        super().__init__(entry, project, settings, knowledge)
        self._values: dict[tree.Expression, list[Derivation]] = defaultdict(list)
        self._names: dict[tree.Statement, list[dict[str, Derivation]]] = defaultdict(list)
        self._operands: list[Derivation] = []
        """What has been evaluated so far for the current expression or statement."""

    def evaluate(self, node: tree.Expression) -> Value:
        outer, self._operands = self._operands, []
        value = super().evaluate(node)
        operands, self._operands = self._operands, outer
        outer += self._derive(value, _ROLES.get(type(node), "operator"), operands, node)
        if isinstance(value, Data) and value.derivation:
            self._values[node].append(value.derivation)
        elif type(value) is Items and value.kind == "list" and not value.basis:
            value.basis = Derivation(self._moment(node), "list", tuple(operands), None, "unknown", False, True)
        return value

    def execute(self, body: list[tree.Statement]) -> Exit:
        outer = self._operands
        try:
            for statement in body:
                held = ((name, value) for name, value in self.scope.names.items() if isinstance(value, Data))
                self._names[statement].append({name: value.derivation for name, value in held if value.derivation})
                self._operands = []
                if leaves := super().execute([statement]):
                    return leaves
            return None
        finally:
            self._operands = outer

    def applied(self, entry: Entry, arguments: Arguments, result: Value) -> None:
        given = [each for value in arguments.values() for each in self._derive(value, "part", self._operands)]
        self._derive(result, entry.role, given)

    def bind(self, store: dict[Any, Value], key: Hashable, value: Value | None) -> None:
        if value:
            self._derive(value, "part", self._operands)
        super().bind(store, key, value)

    def joined(self, value: Value, versions: list[Value]) -> Value:
        self._derive(value, "join", [each for version in versions for each in self._derive(version, "part", [])])
        return value

    @contextmanager
    def changing(self, data: Data) -> Iterator[Data]:
        before = self._derive(data, "part", [])
        with super().changing(data):
            yield data
        data.derivation = None
        self._derive(data, "edit", [*before, *self._operands])

    def finish(self) -> Record:
        return super().finish()._replace(derivations=Derivations(dict(self._values), dict(self._names)))

    def _derive(
        self, value: Value, role: str, inputs: list[Derivation], node: tree.Node | None = None
    ) -> list[Derivation]:
        """The derivation of each table in a value. One that has none yet was made just now."""
        found = []
        for data in flattened(value):
            if isinstance(data, Data):
                if data.derivation is None:
                    edges = tuple(dict.fromkeys([data.basis, *inputs] if data.basis else inputs))
                    keeps_rows = bool(edges and data.rows and edges[0].rows == data.rows)
                    data.derivation = data.basis = Derivation(
                        self._moment(node),
                        role,
                        edges,
                        data.rows,
                        data.form,
                        keeps_rows,
                        role not in _GUESSES,
                        data.name,
                    )
                found.append(data.derivation)
        return found

    def _moment(self, node: tree.Node | None) -> Moment:
        at = self.now()
        return at._replace(site=at.site._replace(node=node)) if node else at
