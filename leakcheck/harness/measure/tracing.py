"""Follow the labels back from a fit through the assignments that passed them on."""

from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.harness.measure.sites import callee
from leakcheck.record.places import Site
from leakcheck.syntax import Module, tree, walk_statements

_VIEWS = ("values", "iloc", "loc")
_RELABELLING_METHODS = (
    "astype", "copy", "flatten", "map", "ravel", "replace", "reshape", "squeeze", "to_numpy", "tolist",
    "float", "long", "numpy",
)  # fmt: skip
_TABLE_METHODS = (
    "astype", "copy", "drop", "drop_duplicates", "dropna", "fillna", "reset_index", "sample", "sort_values",
)  # fmt: skip
_CONVERSIONS = ("array", "asarray", "ravel", "Series", "list", "tensor", "from_numpy", "to_categorical")
_ENCODINGS = ("fit_transform", "transform")
_RESAMPLINGS = ("fit_resample", "fit_sample", "resample", "shuffle")
_LONGEST_TRAIL = 50


class Entry(NamedTuple):
    """An expression whose value holds the labels."""

    module: Module
    node: tree.Node
    item: int | None = None
    """Which part of the value, if it is unpacked."""
    keys: tuple[str | int, ...] = ()
    """The columns or keys that are the labels; none if the whole is."""
    variable: str | None = None
    """What they are assigned to."""
    in_place: bool = False
    """The expression only reads the variable, so the object itself must change."""


class Binding(NamedTuple):
    statement: tree.Assign
    value: tree.Expression
    item: int | None
    variable: str | None
    """None where a column is assigned."""


def bindings(statement: tree.Statement, name: str | None, key: str | None = None) -> Iterator[Binding]:
    """Where the statement assigns the variable (any, for None), or its column `key`."""

    def is_variable(node: tree.Node) -> bool:
        return isinstance(node, tree.Name) and name in (None, node.name)

    if not isinstance(statement, tree.Assign):
        return
    value = statement.value
    for target in statement.targets:
        if is_variable(target):
            yield Binding(statement, value, None, callee(target))
        elif isinstance(target, tree.Subscript) and is_variable(target.owner):
            if key is not None and _column(target.index) == key:
                yield Binding(statement, value, None, None)
        elif isinstance(target, tree.Display) and not any(isinstance(each, tree.Starred) for each in target.items):
            for item in (at for at, each in enumerate(target.items) if is_variable(each)):
                is_paired = isinstance(value, tree.Display) and len(value.items) == len(target.items)
                paired = value.items[item] if is_paired and isinstance(value, tree.Display) else None
                yield Binding(statement, paired or value, None if paired else item, callee(target.items[item]))


def _column(index: tree.Node) -> str | None:
    if isinstance(index, tree.Display) and index.items:
        return _column(index.items[-1]) if len(index.items) == 1 or index.kind == "tuple" else None
    return index.value if isinstance(index, tree.Constant) and isinstance(index.value, str) else None


def _own_statements(body: list[tree.Statement]) -> list[tree.Statement]:
    everything = list(walk_statements(body))
    functions = [each.function for each in everything if isinstance(each, tree.FunctionDef)]
    nested = {statement for function in functions for statement in walk_statements(function.body)}
    return [statement for statement in everything if statement not in nested]


def _functions(module: Module) -> list[tree.Function]:
    return [each.function for each in walk_statements(module.body) if isinstance(each, tree.FunctionDef)]


def _scope(module: Module, statement: tree.Statement) -> tuple[tree.Function | None, list[tree.Statement]]:
    function = next((each for each in _functions(module) if statement in _own_statements(each.body)), None)
    return function, _own_statements(function.body if function else module.body)


def statements_after(entry: Entry) -> list[tree.Statement]:
    statement = entry.module.statement_of(entry.node)
    scope = _scope(entry.module, statement)[1]
    return scope[scope.index(statement) + 1 :] if statement in scope else []


class Trail:
    """The places where the labels of one fit could be permuted, earliest first."""

    def __init__(self, fit: Site) -> None:
        self.entries: list[Entry] = []
        self._steps = 0
        if isinstance(fit.node, tree.Call):
            position = 1 if "fit" in callee(fit.node) else 2
            self._follow(fit, _argument(fit.node, position, "y"), None)

    def _follow(self, at: Site, node: tree.Node | None, key: str | None) -> None:
        self._steps += 1
        if self._steps > _LONGEST_TRAIL:
            return
        if isinstance(node, tree.Name):
            self._variable(at, node.name, key)
        elif isinstance(node, tree.Attribute) and (node.name in _VIEWS or key is None):
            self._follow(at, node.owner, key if node.name in _VIEWS else node.name)
        elif isinstance(node, tree.Subscript):
            self._subscript(at, node, key)
        elif isinstance(node, tree.Call):
            self._call(at, node, key)

    def _before_rows_were_cut(self, at: Site, node: tree.Node | None, key: str | None) -> None:
        """Permuting one part of the rows is no test, so the later places are given up."""
        later, self.entries = self.entries, []
        self._follow(at, node, key)
        self.entries = self.entries or later

    def _subscript(self, at: Site, node: tree.Subscript, key: str | None) -> None:
        column = _column(node.index)
        if column is not None and key is None:
            self._follow(at, node.owner, column)
        elif not isinstance(node.index, tree.Display | tree.Constant):
            self._before_rows_were_cut(at, node.owner, key)

    def _call(self, at: Site, call: tree.Call, key: str | None) -> None:
        name, first = callee(call), next(iter(call.arguments), None)
        if key is None and (name in _CONVERSIONS or name in _ENCODINGS) and len(call.arguments) == 1:
            self._follow(at, first, key)
        elif isinstance(call.function, tree.Attribute):
            if name == "pop" and key is None and first and (column := _column(first)):
                self._follow(at, call.function.owner, column)
            elif name in (_TABLE_METHODS if key else _RELABELLING_METHODS):
                self._follow(at, call.function.owner, key)
        else:
            self._returned(at, call, None, key)

    def _returned(self, at: Site, call: tree.Call, item: int | None, key: str | None) -> None:
        function = next((each for each in _functions(at.module) if each.name == callee(call)), None)
        returns = [each for each in _own_statements(function.body if function else []) if isinstance(each, tree.Return)]
        value = returns[0].value if len(returns) == 1 else None
        if item is not None:
            value = value.items[item] if isinstance(value, tree.Display) and item < len(value.items) else None
        if value:
            self._follow(Site(at.module, returns[0], at._replace(node=call)), value, key)

    def _variable(self, at: Site, name: str, key: str | None) -> None:
        statement = at.module.statement_of(at.node)
        function, scope = _scope(at.module, statement)
        earlier = scope[: scope.index(statement)] if statement in scope else scope
        if found := [binding for each in earlier for binding in bindings(each, name, key)]:
            self._binding(at._replace(node=found[-1].statement), found[-1], key)
        elif function and at.caller:
            parameters = [each.name for each in function.parameters if each.name not in ("self", "cls")]
            if name not in parameters:
                self._variable(at.caller, name, key)
            elif isinstance(at.caller.node, tree.Call) and callee(at.caller.node) == function.name:
                self._follow(at.caller, _argument(at.caller.node, parameters.index(name), name), key)

    def _binding(self, at: Site, binding: Binding, key: str | None) -> None:
        value, item = binding.value, binding.item
        key = key if binding.variable else None
        self.entries.insert(0, Entry(at.module, value, item, (key,) if key else (), binding.variable))
        if item is None:
            self._follow(at, value, key)
        elif isinstance(value, tree.Call):
            name = callee(value)
            if name == "train_test_split" or name in _RESAMPLINGS:
                self._before_rows_were_cut(at, _argument(value, item if name in _RESAMPLINGS else item // 2, "y"), key)
            else:
                self._returned(at, value, item, key)


def _argument(call: tree.Call, position: int, keyword: str) -> tree.Node | None:
    return call.arguments[position] if position < len(call.arguments) else dict(call.keywords).get(keyword)
