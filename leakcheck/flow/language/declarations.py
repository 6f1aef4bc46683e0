"""A module's imports, functions and classes, which run only when a program first needs their names."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple
from weakref import WeakKeyDictionary

from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import Lazy, OneOf, Value
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scanning import assignments
from leakcheck.syntax import Module, tree, walk, walk_statements

_STORING = re.compile(r"regist|^(?:append|add|setdefault)$")
_LAST_RETURN = re.compile(r"return{0}(\w+){0}\Z".format(r"(?:[\s();\\]|#.*)*+"))


class Declaration(Value):
    """The statement that will bind a name. One is shared by all programs that import its module."""

    def __init__(self, statement: tree.Statement) -> None:
        self.statement = statement


class Outline(NamedTuple):
    declared: dict[str, Value]
    rest: list[tree.Statement]
    """What may have effects, and so runs in each program."""
    keeps_registry: bool


_outlines: WeakKeyDictionary[Module, Outline] = WeakKeyDictionary()


def outline(module: Module) -> Outline:
    if module not in _outlines:
        bindings = Counter(_bound_in(module.body))
        found = _outlines[module] = Outline({}, [], any(map(_registers, walk_statements(module.body, "def "))))
        for statement in module.body:
            names = _declared_by(statement)
            if names and not getattr(statement, "decorators", ()) and all(bindings[name] == 1 for name in names):
                found.declared.update(dict.fromkeys(names, Declaration(statement)))
            else:
                found.rest.append(statement)
    return _outlines[module]


def held(run: Interpreter, scope: Scope, name: str) -> Value | None:
    """The value of a scope's own name, once whatever it waits for has run."""
    value = scope.names.get(name)
    if type(value) is Declaration:
        del scope.names[name]  # so that modules which import a name from each other do not go round for ever
        with loading(run), run.from_the_top(scope=scope, node=run.node):
            run.execute([value.statement])
        value = scope.names.get(name)
    if type(value) is Lazy:
        del scope.names[name]
        with loading(run):
            value = scope.names[name] = value.force()
    if type(value) is OneOf and Lazy in map(type, value.options):  # imported in the arms of a condition
        del scope.names[name]
        with loading(run):
            value = scope.names[name] = join([each.force() if type(each) is Lazy else each for each in value.options])
    return value


@contextmanager
def loading(run: Interpreter) -> Iterator[None]:
    """A name is unbound while it is being worked out, so other modules wait until none is."""
    run.loading += 1
    try:
        yield
        while run.loading == 1 and run.due:
            run.due.pop(0)()
    finally:
        run.loading -= 1


def _registers(statement: tree.Statement) -> bool:
    """Whether it defines a decorator that stores what it is given, or a hook that sees every subclass."""
    if type(statement) is not tree.FunctionDef:
        return False
    function = statement.function
    if function.name == "__init_subclass__":
        return True
    given = [each.name for each in function.parameters if each.name != "self"]
    returned = function.deferred and _LAST_RETURN.search(function.deferred[0])
    if function.deferred and not (returned and returned[1] in given[:2]):
        return False
    last = function.body[-1] if function.body else None
    if type(last) is not tree.Return or type(last.value) is not tree.Name or last.value.name not in given[:2]:
        return False
    stores = (each for each in walk_statements(function.body) if isinstance(each, tree.Assign | tree.Evaluate))
    return any(_stores(each, last.value.name) for each in stores)


def _stores(statement: tree.Assign | tree.Evaluate, name: str) -> bool:
    value, kept = statement.value, list[tree.Expression]()
    if isinstance(statement, tree.Assign) and type(target := statement.targets[0]) is tree.Subscript:
        is_computed = isinstance(value, tree.Call | tree.Subscript | tree.Binary)
        kept = [] if is_computed or getattr(target.owner, "name", name) == name else [value]
    elif type(value) is tree.Call and _STORING.search(getattr(value.function, "name", "")):
        kept = [each for each in (*value.arguments, *dict(value.keywords).values()) if type(each) is tree.Name]
    return any(type(each) is tree.Name and each.name == name for each in walk(kept))


def _declared_by(statement: tree.Statement) -> list[str]:
    if type(statement) is tree.Import:
        return [statement.alias or statement.module.partition(".")[0]]
    if type(statement) is tree.ImportFrom:
        return [alias or name for name, alias in statement.names if name != "*"]
    if type(statement) is tree.FunctionDef:
        return [statement.function.name]
    return [statement.name] if type(statement) is tree.ClassDef else []


def _bound_in(body: list[tree.Statement]) -> Iterator[str]:
    yield from (target.name for target, _ in assignments(body) if type(target) is tree.Name)
    waiting = list(body)
    for statement in waiting:
        yield from _declared_by(statement)
        if isinstance(statement, tree.If | tree.For | tree.While):
            waiting += statement.body + statement.otherwise
        elif isinstance(statement, tree.With | tree.Try):
            waiting += statement.body + [each for handler in getattr(statement, "handlers", ()) for each in handler]
