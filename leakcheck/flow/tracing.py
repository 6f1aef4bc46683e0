"""An interpretation that also records how each table was derived."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from typing import Any

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.values import Arguments, Const, Handle, Items, Value, flattened
from leakcheck.flow.journal import Exit
from leakcheck.flow.program import Program
from leakcheck.flow.state import V
from leakcheck.knowledge import Entry, Knowledge
from leakcheck.record.derivations import Columns, Derivation, Derivations, Held, InPlace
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
# The rules lose nothing by taking their results for the same rows, though some may be gone, repeated or moved.
_MOVING_ROWS = ("merge", "deduplicate", "filter", "sample", "shuffle", "sort", "transpose", "resample", "repeat")
_TRANSFORMING = ("transform", "fit_transform")
_CONVERTING = (*_TRANSFORMING, "layout", "frame")


class TracedProgram(Program):
    def __init__(self, entry: Module, project: Project, settings: AnalysisSettings, knowledge: Knowledge) -> None:
        super().__init__(entry, project, settings, knowledge)
        self._values: dict[tree.Expression, list[Derivation]] = defaultdict(list)
        self._names: dict[tree.Statement, list[dict[str, Derivation]]] = defaultdict(list)
        self._starts: dict[tree.Statement, list[int]] = defaultdict(list)
        self._objects: dict[tree.Name, dict[Held, None]] = defaultdict(dict)
        self._held: dict[Value, Held] = defaultdict(lambda: Held([]))
        self._operands: list[Derivation] = []
        """What has been evaluated so far for the current expression or statement."""
        self._results: list[Derivation] = []
        """Of the latest library call, which may yet take the place of its subject."""
        self._estimator: Value | None = None
        """The latest whose method was called."""

    def evaluate(self, node: tree.Expression) -> Value:
        outer, self._operands = self._operands, []
        value = super().evaluate(node)
        operands, self._operands = self._operands, outer
        filters = type(node) is tree.Comprehension and any(clause.conditions for clause in node.clauses)
        outer += self._derive(value, _ROLES.get(type(node), "operator"), operands, node, moves_rows=filters)
        if isinstance(value, Data) and value.derivation:
            self._values[node].append(value.derivation)
        elif type(value) is Items and value.kind == "list" and not value.basis:
            value.basis = Derivation(self._moment(node), "list", tuple(operands), None, "unknown", False, True)
        if type(node) is tree.Name:
            self._objects[node][self._held[value]] = None
        return value

    def execute(self, body: list[tree.Statement]) -> Exit:
        outer = self._operands
        try:
            for statement in body:
                held = self.scope.names.items()
                self._names[statement].append(
                    {k: v.derivation for k, v in held if isinstance(v, Data) and v.derivation}
                )
                self._starts[statement].append(self.now().serial)
                self._operands = []
                if leaves := super().execute([statement]):
                    return leaves
            return None
        finally:
            self._operands = outer

    def applied(self, entry: Entry, arguments: Arguments, result: Value) -> None:
        given = [each for value in arguments.values() for each in self._derive(value, "part", self._operands)]
        if entry.role == "configure" and self._estimator:
            self._note_edit(self._estimator)
        parts = [each for each in flattened(result) if isinstance(each, Data)]
        if entry.role == "split" and len(parts) == 2 * len(arguments.positional) <= 2 * len(given):
            call = object()
            for index, part in enumerate(parts):
                self._derive(part, "split", [given[index // 2]], lineup=(call, index % 2))
        # Tables that one call gives side by side have the same rows.
        lineup = object() if len(parts) > 1 and len({part.rows for part in parts}) == 1 else None
        if entry.role in _CONVERTING and type(rows := next(iter(arguments.positional), None)) is Items:
            lineup = self._held[rows]
        role = "rowwise" if entry.role in _GUESSES and entry.defaults.get("keeps_rows") else entry.role
        moves = _moves_rows(entry, arguments) and not _sets_side_by_side(entry, arguments, given)
        container = self._container(entry, arguments)
        self._results = self._derive(result, role, given, moves_rows=moves, lineup=lineup, container=container)

    def bind(self, store: dict[Any, Value], key: Hashable, value: Value | None) -> None:
        if value:
            self._derive(value, "part", self._operands)
        super().bind(store, key, value)

    def edit(self, value: V) -> V:
        if isinstance(value, Estimator) and type(self.node) is not tree.Assign:
            self._estimator = value
        elif not isinstance(value, Data | Handle):
            self._note_edit(value)
        return super().edit(value)

    def joined(self, value: Value, versions: list[Value]) -> Value:
        inputs = [each for version in versions for each in self._derive(version, "part", [])]
        if isinstance(value, Data) and value not in versions:
            value.derivation = None
        self._derive(value, "join", inputs, moves_rows=len({each.lineup for each in inputs}) > 1)
        return value

    @contextmanager
    def changing(self, data: Data) -> Iterator[Data]:
        [before], old = self._derive(data, "part", []), data.version()
        is_empty = before.role == "frame" and not before.inputs and not data.columns
        with super().changing(data):
            yield data
        results = [each for each in self._results if each.at.site.node is self.node and before in each.inputs]
        is_moved = any(each.lineup != before.lineup for each in results)
        data.derivation, written = None, None if is_moved else _written(old, data)
        # An empty frame takes the rows of its first column.
        lineup = next((each.lineup for each in self._operands if each.rows == data.rows), None) if is_empty else None
        inputs = [before, *results, *self._operands]
        self._derive(data, "edit", inputs, moves_rows=is_moved, written=written, lineup=lineup)
        self._note_edit(data, written)

    def finish(self) -> Record:
        found = Derivations(dict(self._values), dict(self._names), dict(self._starts), dict(self._objects))
        return super().finish()._replace(derivations=found)

    def _note_edit(self, value: Value, columns: Columns = None) -> None:
        self._held[value].edits.append(InPlace(self.now().serial, columns))

    def _derive(
        self, value: Value, role: str, inputs: list[Derivation], node: tree.Node | None = None, **facts: Any
    ) -> list[Derivation]:
        """The derivation of each table in a value. One that has none yet was made just now."""
        tables = [each for each in flattened(value) if isinstance(each, Data)]
        for data in tables:
            if data.derivation is None:
                edges = [data.basis, *inputs] if data.basis else inputs
                data.derivation = data.basis = self._made(data, role, edges, node, **facts)
        return [data.derivation for data in tables if data.derivation]

    def _made(
        self,
        data: Data,
        role: str,
        inputs: list[Derivation],
        node: tree.Node | None,
        moves_rows: bool = False,
        lineup: Hashable = None,
        written: Columns = None,
        container: str | None = None,
    ) -> Derivation:
        if role == "operator":  # as in `1 - table`
            inputs = sorted(inputs, key=lambda each: each.rows != data.rows)
        keeps_rows = bool(inputs and data.rows and inputs[0].rows == data.rows) and not moves_rows
        if (
            role == "item"
            and type(getattr(node, "index", None)) is tree.Name
            and inputs[1:]
            and inputs[-1].form == "index"
        ):
            lineup = inputs[0].lineup, inputs[-1]  # the same positions of tables that are side by side
        exact = role not in _GUESSES or (role == "join" and keeps_rows)
        lineup = inputs[0].lineup if keeps_rows and exact else lineup or object()
        only = frozenset([data.name]) if data.form == "column" and data.name is not None else None
        only = frozenset(data.columns) if data.rest is None and data.columns else only
        if container is None:
            sources = [each for each in inputs if each.rows] if role in ("operator", "join") else inputs[:1]
            kinds = {each.container for each in sources or inputs[:1]}
            container = kinds.pop() if len(kinds) == 1 and exact else ""
        if container == "numpy" and data.form == "frame" and role not in ("rescale", "item"):
            container = ""
        at, edges = self._moment(node), tuple(dict.fromkeys(inputs))
        more = data.name, lineup, data.marks(), only, data.dropped, written, container
        return Derivation(at, role, edges, data.rows, data.form, keeps_rows, exact, *more)

    def _moment(self, node: tree.Node | None) -> Moment:
        at = self.now()
        return at._replace(site=at.site._replace(node=node)) if node else at

    def _container(self, entry: Entry, arguments: Arguments) -> str | None:
        """None where the result is of its input's kind."""
        form, role = entry.defaults.get("form"), entry.role
        library = getattr(self._estimator, "library", "") if role in _TRANSFORMING else entry.library
        if entry.defaults.get("gives_list") or role == "sequence":
            return ""
        if library == "pandas" and (role in ("frame", "apply") or form == "frame"):
            return "pandas"
        if entry.defaults.get("gives_array"):
            return "numpy"
        if role == "load" and library == "sklearn":
            is_bundled = entry.defaults.get("generates") or "load_" in self.scope.module.text(self.node)
            return "pandas" if "as_frame" in arguments.keywords else "numpy" if is_bundled else ""
        if library not in ("pandas", "numpy", "sklearn") and (entry.module or role in _TRANSFORMING):
            return ""
        is_made = role in (*_TRANSFORMING, "noise", "repeat", "where", "blank", "range", "load") or form == "array"
        return "numpy" if is_made or (library == "sklearn" and role in ("rescale", "passthrough")) else None


def _moves_rows(entry: Entry, arguments: Arguments) -> bool:
    axis = next((each for each in (arguments.keywords.get("axis"), *arguments.positional[2:3]) if each), None)
    along = axis.value if type(axis) is Const else entry.defaults.get("axis")
    by_column = "columns" in arguments.keywords or along in (1, "columns")
    drops = entry.role in ("drop", "concatenate") or bool(entry.defaults.get("drops_rows"))
    return entry.role in _MOVING_ROWS or (drops and not by_column)


def _sets_side_by_side(entry: Entry, arguments: Arguments, given: list[Derivation]) -> bool:
    """A left join, by the index, of tables that have the same rows."""
    settings = {key: getattr(value, "value", ...) for key, value in arguments.keywords.items()}
    by_index = {"left_index": True, "right_index": True, "how": "left"} if "how" in entry.args else {}
    is_join = entry.role == "merge" and (by_index or entry.on) and len(arguments.positional) == 2
    return bool(is_join) and settings == by_index and len(given) == 2 and given[0].lineup == given[1].lineup


def _written(old: Data, new: Data) -> Columns:
    if (old.rest, old.widenings, old.rows) != (new.rest, new.widenings, new.rows):
        return None
    changed = {name for name, column in new.columns.items() if old.columns.get(name) is not column}
    return frozenset(changed.union(old.columns.keys() - new.columns.keys(), new.dropped - old.dropped)) or None
