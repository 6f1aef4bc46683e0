"""Follows each name's table through the statements of a scope, with its aliases and its edits in place."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from typing import Generic, TypeVar

from leakcheck.fixes.bindings import Bindings, Block, Scope, blocks_of, names_in, targets_of
from leakcheck.fixes.derivations import Derivations
from leakcheck.fixes.shapes import argument, called, constant, mentions, receiver, root
from leakcheck.fixes.spelling import Spelling
from leakcheck.fixes.versions import Change, Origin, Version
from leakcheck.syntax import Module, tree, walk_statements

T = TypeVar("T")

_MUTATORS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "update", "sort", "reverse", "clear", "fill", "set_params"}
)
_MOST_UNROLLED = 4


class _Timeline(Generic[T]):
    def __init__(self) -> None:
        self._times: list[int] = []
        self.values: list[T] = []

    def set(self, time: int, value: T) -> None:
        self._times.append(time)
        self.values.append(value)

    def was_set_since(self, time: int) -> bool:
        return self._times[-1] >= time

    def before(self, time: int) -> T | None:
        index = bisect_left(self._times, time)
        return self.values[index - 1] if index else None


class _Object(_Timeline[Version]):
    items: tuple[_Object, ...] = ()
    """Of a list of names."""


class Lineage:
    """A time counts the statements run so far. A loop over a list of tables is run once for each."""

    def __init__(self, module: Module, bindings: Bindings) -> None:
        self._module = module
        self._bindings = bindings
        self._derive = Derivations(bindings, self.spelling)
        self._names: dict[Scope, dict[str, _Timeline[_Object]]] = {}
        self._times: dict[tree.Statement, list[int]] = defaultdict(list)
        self._scopes: list[Scope] = []
        self._ever_from: dict[tuple[Scope, frozenset[Origin]], list[str]] = {}
        self._unrolling = False

    def times(self, node: tree.Node) -> list[int]:
        """When the node's statement runs."""
        scope = self._bindings.place(node).scope
        if scope not in self._names:
            self._names[scope] = defaultdict(_Timeline)
            for block in blocks_of(scope) if scope else [self._module.body]:
                self._run(block, scope)
        return self._times[self._bindings.statement(node)]

    def names(self, time: int) -> list[str]:
        return [name for name, history in self._names[self._scopes[time]].items() if history.before(time)]

    def names_from(self, origins: Collection[Origin], time: int) -> Iterator[str]:
        """Those among `names` whose tables have one of these origins."""
        key = self._scopes[time], frozenset(origins)
        if key not in self._ever_from:
            self._ever_from[key] = [
                name
                for name, history in self._names[key[0]].items()
                if any(version.origin in key[1] for held in history.values for version in held.values)
            ]
        return (name for name in self._ever_from[key] if (held := self.held(name, time)) and held.origin in origins)

    def held(self, name: str, time: int) -> Version | None:
        """The very same object for as long as the name and its table are left alone."""
        found = self._object(name, time)
        return found.before(time) if found else None

    def named(self, name: str, time: int) -> Version:
        return self.held(name, time) or Version.new(name)

    def version(self, node: tree.Expression, time: int | None = None, swap: Mapping[str, str] | None = None) -> Version:
        """By default, at the node's own statement. `swap` reads other names in place of the node's."""
        when = self.times(node)[0] if time is None else time
        return self._derive.version(node, lambda name: self.named(swap.get(name, name) if swap else name, when))

    def is_unchanged(self, node: tree.Expression, first: tree.Statement, second: tree.Statement) -> bool:
        """Whether no edit in place between two statements reaches what the expression reads."""
        times = [*self.times(first), *self.times(second)]
        parts = [self.selection(name, node) for name in mentions(node)]
        return all(len({self.version(part, time) for time in times}) == 1 for part in parts)

    def is_left_alone(self, name: tree.Name, until: tree.Statement) -> bool:
        """Whether the object that a name holds is not edited, even if the name goes on to hold another."""
        start = self.times(name)[0]
        held = self._object(name.name, start)
        return not held or held.before(start) == held.before(self.times(until)[-1])

    def is_intact(self, use: tree.Name, definition: tree.Statement) -> bool:
        """Whether a name's object is as the statement made it."""
        return self.named(use.name, self.times(definition)[0] + 1) == self.named(use.name, self.times(use)[-1])

    def selection(self, name: tree.Name, within: tree.Expression) -> tree.Expression:
        """The longest chain of attributes, subscripts and method calls that starts at a name."""
        node: tree.Expression = name
        while node is not within:
            parent = self._bindings.parents[node]
            if not isinstance(parent, tree.Expression) or root(parent) is not name:
                break
            node = parent
        return node

    def spelling(self, node: tree.Node, table: tree.Name | None) -> str:
        """Code without the name of the table that it works on, and without differences of layout."""
        return Spelling(self._module, table.name if table else None).of(node)

    def _object(self, name: str, time: int) -> _Object | None:
        history = self._names[self._scopes[time]].get(name)
        return history.before(time) if history else None

    def _tick(self, scope: Scope) -> int:
        self._scopes.append(scope)
        return len(self._scopes) - 1

    def _run(self, block: Block, scope: Scope) -> None:
        for statement in block:
            time = self._tick(scope)
            self._times[statement].append(time)
            if isinstance(statement, tree.FunctionDef | tree.ClassDef):
                continue
            if not (blocks := blocks_of(statement)):
                self._edit_in_place(statement, time)
                for target in targets_of(statement):
                    self._assign(target, statement, time)
            elif isinstance(statement, tree.For) and (tables := self._tables_looped_over(statement, time)):
                self._unrolling = True
                for table in tables:
                    for name in names_in(statement.target):
                        self._names[scope][name.name].set(self._tick(scope), table)
                    self._run(statement.body, scope)
                self._unrolling = False
            else:
                self._run_in_doubt(statement, blocks, time)

    def _run_in_doubt(self, statement: tree.Statement, blocks: list[Block], start: int) -> None:
        """Blocks that may not run: an edit counts as made, and a name that they rebind is no longer known."""
        scope = self._scopes[start]
        for target in targets_of(statement):
            self._assign(target, statement, start)
        for block in blocks:
            self._run(block, scope)
            if isinstance(statement, tree.With):
                continue
            end = self._tick(scope)
            for name in [name for name, history in self._names[scope].items() if history.was_set_since(start)]:
                if self._object(name, start) not in (None, self._object(name, end)):
                    old, new = self.named(name, start), self.named(name, end)
                    is_alike = (old.origin, old.rows, old.form) == (new.origin, new.rows, new.form)
                    self._bind(name, new if is_alike else Version.new((statement, name)), end)

    def _tables_looped_over(self, loop: tree.For, time: int) -> tuple[_Object, ...]:
        items = self._held(loop.iterable, time).items if isinstance(loop.target, tree.Name) else ()
        return items if len(items) <= _MOST_UNROLLED and not self._unrolling else ()

    def _held(self, node: tree.Expression, time: int) -> _Object:
        if isinstance(node, tree.Name) and (known := self._object(node.name, time)):
            return known
        made = _Object()
        made.set(time, self.version(node, time))
        if isinstance(node, tree.Display) and all(isinstance(item, tree.Name) for item in node.items):
            made.items = tuple(self._held(item, time) for item in node.items)
        return made

    def _bind(self, name: str, version: Version, time: int) -> None:
        made = _Object()
        made.set(time, version)
        self._names[self._scopes[time]][name].set(time, made)

    def _assign(self, target: tree.Expression, statement: tree.Statement, time: int) -> None:
        value = statement.value if isinstance(statement, tree.Assign) else None
        if isinstance(statement, tree.AugmentedAssign):
            return
        if isinstance(target, tree.Name) and value:
            self._names[self._scopes[time]][target.name].set(time, self._held(value, time))
            return
        names = list(names_in(target))
        parts = self._derive.parts(value, len(names), lambda name: self.named(name, time)) if value else None
        for index, name in enumerate(names):
            self._bind(name.name, parts[index] if parts else Version.new(name), time)

    def _edit_in_place(self, statement: tree.Statement, time: int) -> None:
        calls = self._own_calls(statement)
        for name, edited in _edits(statement, calls):
            self._update(name.name, self._derive.edited(self.named(name.name, time), edited, statement), time)
        for call in calls:
            if (word := called(call)) == "shuffle" or word in self._bindings.functions:
                for table in self._edited_by(call):
                    self._update(table, self._by_unknown_edit(table, word, call, time), time)

    def _own_calls(self, statement: tree.Statement) -> list[tree.Call]:
        return self._bindings.calls.get(statement, []) if type(statement) in (tree.Assign, tree.Evaluate) else []

    def _by_unknown_edit(self, name: str, code: str, by: Hashable, time: int) -> Version:
        return self.named(name, time).changed(Change(code)).refiltered(by)

    def _update(self, name: str, version: Version, time: int) -> None:
        if held := self._object(name, time):
            held.set(time, version)
            for item in held.items:
                item.set(time, Version.new((name, time)))
        else:
            self._bind(name, version, time)

    def _edited_by(self, call: tree.Call) -> Iterator[str]:
        """The names that one of the file's own functions may edit: its arguments, and those it sees outside."""
        if called(call) == "shuffle" and isinstance(self._bindings.parents[call], tree.Evaluate):
            yield from (name.name for each in call.arguments[:1] for name in mentions(each))
        if not isinstance(call.function, tree.Name):
            return
        for definition in self._bindings.reaching(call.function.name, call):
            if isinstance(definition, tree.FunctionDef):
                inner = list(walk_statements(definition.function.body))
                edited = {name.name for each in inner for name, _ in _edits(each, self._own_calls(each))}
                local = {name.name for each in inner for target in targets_of(each) for name in names_in(target)}
                parameters = [each.name for each in definition.function.parameters]
                yield from edited - local - set(parameters)
                for index, parameter in enumerate(parameters):
                    given = argument(call, index, parameter)
                    if parameter in edited and isinstance(given, tree.Name):
                        yield given.name


def _edits(statement: tree.Statement, calls: list[tree.Call]) -> Iterator[tuple[tree.Name, tree.Expression]]:
    """Each object that a simple statement edits, with the target or the call that does it."""
    for target in targets_of(statement):
        for part in target.items if isinstance(target, tree.Display) else [target]:
            is_edit = isinstance(part, tree.Subscript | tree.Attribute) or isinstance(statement, tree.AugmentedAssign)
            if is_edit and (name := root(part)):
                yield name, part
    for call in calls:
        is_edit = called(call) in _MUTATORS or bool(call.keywords and constant(argument(call, None, "inplace")))
        if is_edit and (name := root(receiver(call))):
            yield name, call
