"""Which assignments reach which uses of a name."""

from __future__ import annotations

import builtins
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from leakcheck.fixes.edits import require
from leakcheck.fixes.shapes import imported_by
from leakcheck.syntax import Module, tree
from leakcheck.syntax.walking import children, stacked

Scope = tree.FunctionDef | tree.ClassDef | None
Block = list[tree.Statement]

_BLOCKS = frozenset({"body", "otherwise", "final", "handlers", "function"})


class Place(NamedTuple):
    number: int
    """In the order of the text."""
    block: Block
    parent: tree.Statement | None
    scope: Scope


class Binding(NamedTuple):
    statement: tree.Statement
    within: Block
    """The block whose later statements are sure to see it."""


def blocks_of(statement: tree.Statement) -> list[Block]:
    if _BLOCKS.isdisjoint(statement.__slots__):
        return []
    owner = statement.function if isinstance(statement, tree.FunctionDef) else statement
    named = [getattr(owner, field, []) for field in ("body", "otherwise", "final")]
    return [block for block in (named[0], *getattr(owner, "handlers", ()), *named[1:]) if block]


def names_in(target: tree.Expression | None) -> Iterator[tree.Name]:
    """The names that an assignment to this target binds."""
    if isinstance(target, tree.Name):
        yield target
    elif isinstance(target, tree.Starred):
        yield from names_in(target.value)
    elif isinstance(target, tree.Display):
        for item in target.items:
            yield from names_in(item)


def targets_of(statement: tree.Statement) -> list[tree.Expression]:
    if isinstance(statement, (tree.Assign, tree.Delete)):
        return statement.targets
    if isinstance(statement, (tree.AugmentedAssign, tree.For)):
        return [statement.target]
    return [target for _, target in statement.items if target] if isinstance(statement, tree.With) else []


class Bindings:
    def __init__(self, module: Module) -> None:
        self._is_whole = not module.problems
        self.places: dict[tree.Statement, Place] = {}
        self.parents: dict[tree.Node, tree.Node] = {}
        self.calls: dict[tree.Statement, list[tree.Call]] = {}
        """Those of each statement's own line."""
        self.functions: set[str] = set()
        """The names that a `def` binds, in any scope."""
        self._bindings: dict[tuple[Scope, str], list[Binding]] = defaultdict(list)
        self._binding: dict[str, list[tree.Statement]] = defaultdict(list)
        self._loads: dict[str, list[tree.Name]] = defaultdict(list)
        self._free_loads: dict[str, list[tree.Name]] = {}
        self._declared: set[str] = set()
        self._reaching = cache(self._find_reaching)
        self._add_block(module.body, None, None)
        for (_, name), bindings in self._bindings.items():
            self._binding[name] += [each.statement for each in bindings]

    def statement(self, node: tree.Node) -> tree.Statement:
        while node not in self.places:
            node = self.parents[node]
        return node

    def place(self, node: tree.Node) -> Place:
        return self.places[self.statement(node)]

    def scope(self, node: tree.Node) -> Scope:
        return self.place(node).scope

    def number(self, node: tree.Node) -> int:
        return self.place(node).number

    def around(self, node: tree.Node) -> Iterator[tree.Statement]:
        """The node's statement, then those around it, out to the top level."""
        statement: tree.Statement | None = self.statement(node)
        while statement:
            yield statement
            statement = self.places[statement].parent

    def enclosing(self, node: tree.Node) -> Iterator[tree.Statement]:
        """Those of them that are in the node's own scope."""
        scope = self.scope(node)
        return takewhile(lambda each: each is not scope, self.around(node))

    def ancestors(self, node: tree.Node) -> Iterator[tree.Node]:
        """The expressions around a node, then its statement."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def loops(self, node: tree.Node) -> list[tree.Statement]:
        return [each for each in self.enclosing(node) if isinstance(each, tree.For | tree.While)]

    def precedes(self, first: tree.Node, second: tree.Node) -> bool:
        """Whether the first node's statement is sure to have run when the second's does."""
        return self._is_seen(Binding(self.statement(first), self.place(first).block), second)

    def reaching(self, name: str, at: tree.Node) -> list[tree.Statement]:
        """The statements whose binding of the name may hold at a node. A function stands for its parameters."""
        require(name not in self._declared, "a function rebinds the name")
        return [*self._reaching(name, self.statement(at))]

    def _find_reaching(self, name: str, at: tree.Statement) -> list[tree.Statement]:
        place = self.place(at)
        own = self._bindings.get((place.scope, name))
        if own is None:
            scope = place.scope
            while scope and (scope, name) not in self._bindings:
                scope = self.places[scope].scope
            return [each.statement for each in self._bindings.get((scope, name), ())]
        sure = next((each.statement for each in reversed(own) if self._is_seen(each, at)), None)
        since = self.places[sure].number if sure else -1
        repeated = [loop for loop in self.loops(at) if self.places[loop].number > since]
        return [
            each.statement
            for each in own
            if since <= self.places[each.statement].number < place.number
            or (repeated and repeated[-1] in self.enclosing(each.statement))
        ]

    def value(self, node: tree.Expression) -> tree.Expression:
        """What a name was assigned, if only one plain assignment reaches it. Anything else is its own value."""
        while isinstance(node, tree.Name) and not self.binder(node):
            match self.reaching(node.name, node):
                case [tree.Assign(targets=[tree.Name()], value=value) as only] if only is not self.statement(node):
                    node = value
                case _:
                    break
        return node

    def binder(self, node: tree.Node, name: str = "") -> tree.Clause | tree.Function | None:
        """The comprehension's clause or the lambda whose variable this is, or that binds `name` at this node."""
        name = name or getattr(node, "name", "")
        for around in self.ancestors(node):
            if isinstance(around, tree.Function) and any(each.name == name for each in around.parameters):
                return around
            for clause in around.clauses if isinstance(around, tree.Comprehension) else ():
                if any(each.name == name for each in names_in(clause.target)):
                    return clause
        return None

    def binding(self, name: str) -> list[tree.Statement]:
        """The statements that bind a name, in any scope. A function stands for its parameters."""
        return self._binding.get(name, [])

    def loads(self, name: str) -> list[tree.Name]:
        if name not in self._free_loads:
            self._free_loads[name] = [each for each in self._loads.get(name, ()) if not self.binder(each)]
        return self._free_loads[name]

    def unbound(self) -> set[str]:
        """The names that are read somewhere with no binding in reach."""
        names = self._loads.keys() - self._declared - vars(builtins).keys()
        return {name for name in names if not all(self.reaching(name, each) for each in self.loads(name))}

    def uses(self, name: str, binding: tree.Statement) -> list[tree.Name]:
        """Every read that may see the binding, in the order of the text."""
        require(self._is_whole, "code that could not be read may use the name")
        return [each for each in self.loads(name) if binding in self.reaching(name, each)]

    def uses_since(self, node: tree.Name) -> list[tree.Name]:
        """The other reads of an object that may come after this one."""
        number, loops = self.number(node), self.loops(node)
        return [
            use
            for binding in self.reaching(node.name, node)
            for use in self.uses(node.name, binding)
            if use is not node
            and (
                self.number(use) >= number
                or self.scope(use) is not self.scope(node)
                or any(loop in loops and loop not in self.loops(binding) for loop in self.loops(use))
            )
        ]

    def _is_seen(self, binding: Binding, at: tree.Node) -> bool:
        return self.places[binding.statement].number < self.number(at) and any(
            self.places[each].block is binding.within for each in self.enclosing(at)
        )

    def _add_block(self, block: Block, parent: tree.Statement | None, scope: Scope) -> None:
        for statement in block:
            self.places[statement] = Place(len(self.places), block, parent, scope)
            if type(statement) is tree.Evaluate:
                self._add_expressions(statement, [statement.value], [])
                continue
            self._add_statement(statement, block, scope)
            inner = statement if isinstance(statement, tree.FunctionDef | tree.ClassDef) else scope
            for nested in blocks_of(statement):
                self._add_block(nested, statement, inner)

    def _add_statement(self, statement: tree.Statement, block: Block, scope: Scope) -> None:
        stores = [name for target in targets_of(statement) for name in names_in(target)]
        within = statement.body if isinstance(statement, tree.For) else block
        for name in [each.name for each in stores] or _defined(statement):
            self._bindings[scope, name].append(Binding(statement, within))
        if isinstance(statement, tree.Declare):
            self._declared.update(statement.names)
        values: list[object] = []
        if isinstance(statement, tree.FunctionDef):
            self.functions.add(statement.function.name)
            for parameter in statement.function.parameters:
                self._bindings[statement, parameter.name].append(Binding(statement, statement.function.body))
                values.append(parameter.default)
        fields: tuple[str, ...] = statement.__slots__
        values += [getattr(statement, field) for field in fields if field not in _BLOCKS]
        also_reads = isinstance(statement, tree.AugmentedAssign | tree.Delete)
        self._add_expressions(statement, stacked(values), [] if also_reads else stores)

    def _add_expressions(self, statement: tree.Statement, pending: list[tree.Node], stores: list[tree.Name]) -> None:
        parents, calls = self.parents, []
        owners: list[tree.Node] = [statement] * len(pending)
        while pending:
            node = pending.pop()
            parents[node] = owners.pop()
            if type(node) is tree.Name:
                if node not in stores:
                    self._loads[node.name].append(node)
            elif type(node) is tree.Attribute:
                pending.append(node.owner)
                owners.append(node)
            elif type(node) is not tree.Constant:
                below = children(node)
                pending += below
                owners += [node] * len(below)
                if type(node) is tree.Call:
                    calls.append(node)
                elif type(node) is tree.Walrus:
                    self._declared.add(node.name)
        self.calls[statement] = calls


def _defined(statement: tree.Statement) -> list[str]:
    match statement:
        case tree.FunctionDef(function=tree.Function(name=name)) | tree.ClassDef(name=name):
            return [name]
        case tree.Unreadable():
            return statement.names
    return list(imported_by(statement))
