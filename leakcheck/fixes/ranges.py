"""Held-out rows may lie beyond the training rows' extremes. Nothing that they reach may need them to lie within."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from leakcheck.fixes.bindings import targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import require
from leakcheck.fixes.learners import Learner, constructors_within
from leakcheck.fixes.shapes import argument, called, constant, receiver, root
from leakcheck.syntax import tree, walk, walk_statements
from leakcheck.syntax.walking import children

# Roles of the library tables.
_FITTING = ("fit", "fit_transform", "cross_validation", "association")
_VALUELESS = {"length", "dimensions", "labels", "index", "fit", "predict", "score", "metric", "cross_validation"}
_APPLYING = ("apply", "aggregate", "pipe", "map")


def require_bounds_unneeded(code: Code, step: Learner, start: tree.Node, *names: str) -> None:
    """Where the step maps the extremes to fixed bounds, so does whatever else its object transforms."""
    parts = constructors_within(code, step.constructor) if step.constructor else ()
    if any(code.libraries.option(part, "bounds") for part in parts):
        require_any_range(code, start, *names, *([step.owner.name] if isinstance(step.owner, tree.Name) else []))


def require_any_range(code: Code, start: tree.Node, *names: str) -> None:
    """From `start` on, these names hold values out of range. So does `start` itself, if it is an expression."""
    reach = _Reach(code, start, names)
    is_fitted = any(code.libraries.role(call) in _FITTING and reach.is_given(call) for call in reach.calls())
    for node in code.bindings.parents:
        limited = _limit(code, node)
        is_harmless = not limited or (limited == "fit" and not is_fitted) or not reach.may_meet(node)
        require(is_harmless, "something refuses values out of range")
    for statement in reach.statements:
        require(not (_is_guard(statement) and reach.carries(statement)), "the program checks the values")
        for node in reach.within(statement):
            require(not _may_need_range(code, reach, node), "something may refuse values out of range")


def _limit(code: Code, node: tree.Node) -> object:
    """Of a call, or of a function that is named without being called."""
    parent, libraries = code.bindings.parents[node], code.libraries
    if not isinstance(node, tree.Call | tree.Name | tree.Attribute) or getattr(parent, "function", None) is node:
        return None
    is_stored = getattr(parent, "value", None) is node or libraries.role(parent) == "stateless"
    if is_stored and not isinstance(node, tree.Call) and code.qualified(node) and _is_undescribed(code, node):
        return "rows"
    return libraries.option(node, "limited")


def _is_guard(statement: tree.Statement) -> bool:
    if isinstance(statement, tree.If):
        inner = walk_statements([*statement.body, *statement.otherwise])
        return any(getattr(each, "kind", "") == "raise" or "exit(" in each.origin[0].code for each in inner)
    return isinstance(statement, tree.Evaluate) and statement.origin[0].code.startswith("assert")


def _may_need_range(code: Code, reach: _Reach, node: tree.Node) -> bool:
    if isinstance(node, tree.Binary | tree.AugmentedAssign) and node.operator == "**":
        base, exponent = (node.left, node.right) if isinstance(node, tree.Binary) else (node.target, node.value)
        return not isinstance(constant(exponent), int) and reach.carries(base)
    if not isinstance(node, tree.Call) or not reach.is_given(node):
        return False
    libraries, first = code.libraries, argument(node, 0, "dtype")
    # Whole numbers go on to be counted, or to pick from a list.
    kind = first if called(node) == "astype" else argument(node, None, "dtype")
    if libraries.option(node, "whole") or (kind and "float" not in code.text(kind)):
        return True
    is_applied = libraries.role(node) in _APPLYING
    functions = [node.function, *(each for each in node.arguments if is_applied)]
    if is_applied and any(isinstance(code.bindings.value(each), tree.DictDisplay) for each in node.arguments):
        return True
    return any(_is_undescribed(code, each) or _is_limited_by_name(code, each) for each in functions)


def _is_undescribed(code: Code, function: tree.Expression) -> bool:
    name, entry = code.qualified(function), code.libraries.entry(function)
    if isinstance(function, tree.Name) and not code.bindings.binding(function.name):
        name = "" if code.bindings.binder(function) else function.name
    is_vague = not entry or (entry.is_wildcard and entry.role in ("passthrough", "rowwise", "noise"))
    return bool(name) and is_vague and not code.libraries.knowledge.is_ignored(name)


def _is_limited_by_name(code: Code, function: tree.Expression) -> bool:
    """NumPy's functions are also methods of tensors, and strings for `apply`."""
    name = None if code.qualified(function) else constant(function) or getattr(function, "name", None)
    return any(entry.defaults.get("limited") for entry in code.libraries.knowledge.function(f"numpy.{name}"))


class _Reach:
    """The names that may hold values out of range. Any other function may be handed such values."""

    def __init__(self, code: Code, start: tree.Node, names: Iterable[str]) -> None:
        self._code, self._bindings = code, code.bindings
        self._start = start
        self._around_start = set(code.bindings.ancestors(start))
        self._place = code.bindings.place(start)
        self._loops = set(code.bindings.loops(start))
        self._held: set[Hashable] = {(name, None) for name in names}
        self.statements = [each for each in code.bindings.places if not self._is_spent(each)]
        while new := {key for each in self.statements for key in self._written(each)} - self._held:
            self._held |= new

    def calls(self) -> Iterator[tree.Call]:
        return (call for each in self.statements for call in self._bindings.calls[each])

    def within(self, statement: tree.Statement) -> Iterator[tree.Node]:
        yield statement
        yield from walk(_expressions(statement))

    def may_meet(self, node: tree.Node) -> bool:
        """Of a function or class that refuses some values."""
        libraries, around = self._code.libraries, list(self._bindings.ancestors(node))
        is_spent = self._is_spent(self._bindings.statement(node))
        applying = next((each for each in around if libraries.role(each) in _APPLYING), None)
        if isinstance(applying, tree.Call) and (is_spent or not self.is_given(applying)):
            return False
        if isinstance(node, tree.Call) and not called(node)[:1].isupper():
            return self.is_given(node) and (not is_spent or any(isinstance(each, tree.Function) for each in around))
        # An object that is made earlier may be used later.
        return True

    def is_given(self, call: tree.Call) -> bool:
        return any(map(self.carries, children(call)))

    def carries(self, node: tree.Node) -> bool:
        pending = _expressions(node) if isinstance(node, tree.Statement) else [node]
        while pending:
            each = pending.pop()
            if each is self._start or (isinstance(each, tree.Name) and self._holds(each)):
                return True
            if self._code.libraries.role(each) not in _VALUELESS or each in self._around_start:
                pending += children(each)
        return False

    def _holds(self, name: tree.Name) -> bool:
        scope, binder = self._bindings.place(name).scope, self._bindings.binder(name)
        if binder:
            return isinstance(binder, tree.Function) or self.carries(binder.iterable)
        if isinstance(scope, tree.FunctionDef) and scope is not self._place.scope:
            is_parameter = any(each.name == name.name for each in scope.function.parameters)
            if is_parameter or (scope, name.name) in self._held:
                return True
        column = self._column(name)
        if column is None:
            return any(isinstance(key, tuple) and key[0] == name.name for key in self._held)
        return not self._held.isdisjoint([(name.name, None), (name.name, column)])

    def _column(self, name: tree.Name) -> str | None:
        parent = self._bindings.parents[name]
        column = constant(parent.index) if isinstance(parent, tree.Subscript) else None
        return column if isinstance(column, str) else None

    def _written(self, statement: tree.Statement) -> Iterator[Hashable]:
        if not self.carries(statement):
            return
        scope = self._bindings.place(statement).scope
        targets = [part for target in targets_of(statement) for part in _parts(target)]
        if isinstance(statement, tree.Evaluate) and isinstance(statement.value, tree.Call):
            # As `rows.append(scaled)`.
            owner = receiver(statement.value)
            is_edit = owner and not self._code.qualified(owner) and any(map(self.carries, statement.value.arguments))
            targets += [owner] if owner and is_edit else []
        for name in filter(None, map(root, targets)):
            is_local = scope not in (None, self._place.scope) and name in targets
            yield (scope, name.name) if is_local else (name.name, self._column(name))
            if name not in targets:
                yield from ((alias, self._column(name)) for alias in self._aliases(name))
        if isinstance(statement, tree.Return) and isinstance(scope, tree.FunctionDef) and self._reads_outside(scope):
            yield scope.function.name, None

    def _aliases(self, name: tree.Name) -> Iterator[str]:
        """As after `name = table`, `table = name` or `for name in [train, test]`."""
        for statement in self._bindings.places:
            given = statement.value if isinstance(statement, tree.Assign) else None
            if isinstance(statement, tree.For):
                given = self._bindings.value(statement.iterable)
            if isinstance(given, tree.Expression):
                sides = [part for side in (*targets_of(statement), given) for part in _parts(side)]
                names = [each.name for each in sides if isinstance(each, tree.Name)]
                yield from names if name.name in names and len(names) == len(sides) else ()

    def _reads_outside(self, function: tree.FunctionDef) -> bool:
        """A call of any other function carries no more than its arguments do."""
        names = {each.name for each in walk(function.function.body) if isinstance(each, tree.Name)}
        names -= {each.name for each in function.function.parameters}
        return function is self._place.scope or any((name, None) in self._held for name in names)

    def _is_spent(self, statement: tree.Statement) -> bool:
        """Whether it has run for the last time before the start."""
        place = self._bindings.place(statement)
        is_earlier = place.scope in (None, self._place.scope) and place.number < self._place.number
        is_caller = place.scope is not self._place.scope
        return is_earlier and (is_caller or self._loops.isdisjoint(self._bindings.loops(statement)))


def _expressions(statement: tree.Statement) -> list[tree.Node]:
    """Those that the statement's own line reads."""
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
