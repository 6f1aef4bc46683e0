"""A module's imports, functions and classes, which run only when a program first needs their names."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import Lazy, Value
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scanning import assignments
from leakcheck.syntax import Module, tree


class Declaration(Value):
    """The statement that will bind a name. One is shared by all programs that import its module."""

    def __init__(self, statement: tree.Statement) -> None:
        self.statement = statement


class Outline(NamedTuple):
    declared: dict[str, Value]
    rest: list[tree.Statement]
    """What may have effects, and so runs in each program."""


_outlines: WeakKeyDictionary[Module, Outline] = WeakKeyDictionary()


def outline(module: Module) -> Outline:
    if module not in _outlines:
        bindings = Counter(_bound_in(module.body))
        found = _outlines[module] = Outline({}, [])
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
        with run.from_the_top(scope=scope, node=run.node):
            run.execute([value.statement])
        value = scope.names.get(name)
    if type(value) is Lazy:
        del scope.names[name]
        value = scope.names[name] = value.force()
    return value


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
