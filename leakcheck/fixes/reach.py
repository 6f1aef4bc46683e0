"""The names that may hold values from one place, by the module's assignments alone. It errs towards yes."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator

from leakcheck.fixes.bindings import Scope, targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.shapes import constant, receiver, root
from leakcheck.syntax import tree, walk
from leakcheck.syntax.walking import children

# Roles of the library tables whose results hold none of their arguments' values.
_VALUELESS = {"length", "dimensions", "labels", "index", "fit", "predict", "score", "metric", "cross_validation"}


class Reach:
    """From `start` on, `names` hold the values, and so does `start` if it is an expression.

    The parameters of every other function are taken to hold them too.
    """

    def __init__(self, code: Code, start: tree.Node, names: Iterable[str]) -> None:
        self._code, self._bindings, self._start = code, code.bindings, start
        self._around_start = set(code.bindings.ancestors(start))
        self._place = code.bindings.place(start)
        self._loops = set(code.bindings.loops(start))
        self._columns: dict[tuple[Scope, str], set[str | None]] = defaultdict(set)
        """None stands for every column. The start's own scope counts as the module's."""
        self._pending = [each for each, place in code.bindings.places.items() if self._is_elsewhere(place.scope)]
        self._pending.append(code.bindings.statement(start))
        for name in names:
            self._add(None, name, None)
        while self._pending:
            if not self.is_past(statement := self._pending.pop()) and self.carries(statement):
                self._spread(statement)

    def is_past(self, node: tree.Node) -> bool:
        """Whether it has run for the last time before the start."""
        place = self._bindings.place(node)
        is_earlier = not self._is_elsewhere(place.scope) and place.number < self._place.number
        return is_earlier and self._loops.isdisjoint(self._bindings.loops(node))

    def is_given(self, call: tree.Call) -> bool:
        return any(map(self.carries, children(call)))

    def carries(self, node: tree.Node) -> bool:
        pending = _read_by(node) if isinstance(node, tree.Statement) else [node]
        while pending:
            each = pending.pop()
            if each is self._start or (isinstance(each, tree.Name) and self._holds(each)):
                return True
            if self._code.libraries.role(each) not in _VALUELESS or each in self._around_start:
                pending += children(each)
        return False

    def _is_elsewhere(self, scope: Scope) -> bool:
        return scope is not None and scope is not self._place.scope

    def _holds(self, name: tree.Name) -> bool:
        if binder := self._bindings.binder(name):
            return isinstance(binder, tree.Function) or self.carries(binder.iterable)
        scope = self._bindings.place(name).scope
        if self._is_elsewhere(scope) and scope in self._bindings.binding(name.name):
            return True
        return self._is_among(name, self._columns[None, name.name] | self._columns[scope, name.name])

    def _is_among(self, name: tree.Name, columns: set[str | None]) -> bool:
        column = self._column(name)
        return bool(columns) and (column is None or not columns.isdisjoint((None, column)))

    def _column(self, name: tree.Name) -> str | None:
        parent = self._bindings.parents[name]
        column = constant(parent.index) if isinstance(parent, tree.Subscript) else None
        return column if isinstance(column, str) else None

    def _add(self, scope: Scope, name: str, column: str | None) -> None:
        if column not in self._columns[scope, name]:
            self._columns[scope, name].add(column)
            uses = (use for use in self._bindings.loads(name) if self._is_among(use, {column}))
            self._pending += dict.fromkeys(map(self._bindings.statement, uses))

    def _spread(self, statement: tree.Statement) -> None:
        scope = self._bindings.place(statement).scope
        for target in (part for each in targets_of(statement) for part in _parts(each)):
            if isinstance(target, tree.Name):
                self._add(scope if self._is_elsewhere(scope) else None, target.name, None)
            else:
                self._edit(target)
        match statement:
            case tree.Evaluate(value=tree.Call() as call):
                # As `rows.append(scaled)` and `scaler.fit(rows)`.
                owner = receiver(call)
                if owner and not self._code.qualified(owner) and any(map(self.carries, call.arguments)):
                    self._edit(owner)
            case tree.Return() if isinstance(scope, tree.FunctionDef) and self._sees_values(scope):
                self._add(None, scope.function.name, None)

    def _edit(self, part: tree.Expression) -> None:
        if name := root(part):
            for alias in (name.name, *self._aliases(name.name)):
                self._add(None, alias, self._column(name))

    def _aliases(self, name: str) -> Iterator[str]:
        """As after `name = table`, `table = name` or `for name in [train, test]`."""
        bindings = self._bindings
        given = (parent for use in bindings.loads(name) if isinstance(parent := bindings.parents[use], tree.Assign))
        for statement in (*bindings.binding(name), *given):
            if isinstance(statement, tree.Assign | tree.For):
                value = statement.value if isinstance(statement, tree.Assign) else bindings.value(statement.iterable)
                if all(isinstance(each, tree.Name) for each in _parts(value)):
                    parts = (part for side in (*targets_of(statement), value) for part in _parts(side))
                    yield from (each.name for each in parts if isinstance(each, tree.Name))

    def _sees_values(self, definition: tree.FunctionDef) -> bool:
        """A call of any other function carries no more than its arguments do."""
        names = (each.name for each in walk(definition.function.body) if isinstance(each, tree.Name))
        outer = (name for name in names if definition not in self._bindings.binding(name))
        return definition is self._place.scope or any(self._columns[None, name] for name in outer)


def _read_by(statement: tree.Statement) -> list[tree.Node]:
    """The expressions that the statement's own line reads."""
    if isinstance(statement, tree.FunctionDef):
        return []
    written = [] if isinstance(statement, tree.AugmentedAssign) else targets_of(statement)
    return [each for each in children(statement) if not isinstance(each, tree.Statement) and each not in written]


def _parts(target: tree.Expression) -> Iterator[tree.Expression]:
    if isinstance(target, tree.Display):
        for item in target.items:
            yield from _parts(item)
    else:
        yield target.value if isinstance(target, tree.Starred) else target
