"""Defining functions and classes, and making instances."""

from __future__ import annotations

from leakcheck.flow.domain.objects import Class, Closure, Instance, Method, Partial, Scope
from leakcheck.flow.domain.values import Arguments, Handle, Library, Value
from leakcheck.flow.journal import Exit
from leakcheck.flow.language import records, targets
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS
from leakcheck.syntax import tree

_METHOD_KINDS = {
    "staticmethod": "static",
    "classmethod": "class",
    "property": "property",
    "cached_property": "property",
}


class _ClassBody(Scope):
    """Methods do not see the names of the class body."""


def close_over(run: Interpreter, function: tree.Function) -> Closure:
    defaults = {each.name: run.evaluate(each.default) for each in function.parameters if each.default}
    scope = run.scope.parent if isinstance(run.scope, _ClassBody) and run.scope.parent else run.scope
    return Closure(function, scope, defaults)


def define_function(run: Interpreter, node: tree.FunctionDef) -> Exit:
    if any(type(each) is tree.Attribute and each.name in ("setter", "deleter") for each in node.decorators):
        return None
    closure = close_over(run, node.function)
    _note_definition(run, closure)
    targets.bind_name(run, node.function.name, _decorated(run, closure, node.decorators))
    return None


def _decorated(run: Interpreter, defined: Closure | Class, decorators: list[tree.Expression]) -> Value:
    """A decorator that no table describes, or that we lose track of, is taken to keep the definition's meaning."""
    value: Value = defined
    for decorator in reversed(decorators):
        wrapper = run.evaluate(decorator)
        if type(wrapper) is Library and type(defined) is Closure:
            defined.binds = _METHOD_KINDS.get(wrapper.name.rpartition(".")[2], defined.binds)
        if isinstance(wrapper, Closure | Partial | Handle | Method) or (
            type(wrapper) is Library and run.knowledge.knows(wrapper.name)
        ):
            wrapped = run.call(wrapper, Arguments.of(value))
            value = wrapped if isinstance(wrapped, Closure | Partial | Class | Handle) else value
    return value


def define_class(run: Interpreter, node: tree.ClassDef) -> Exit:
    bases = [run.evaluate(base) for base in node.bases]
    outer = run.scope
    run.scope = body = _ClassBody(outer.module, outer)
    try:
        run.execute(node.body)
    finally:
        run.scope = outer
    made = Class(node.name, bases, body.names, node.fields)
    made.annotations |= {name: (outer, annotation) for name, annotation in node.annotations.items()}
    for member in body.names.values():
        if type(member) is Closure and member.owner is None:
            member.owner = made
    if hook := made.find("__init_subclass__", made):
        run.call(hook, Arguments([made], {}, NO_MARKS))
    _note_definition(run, made)
    targets.bind_name(run, node.name, _decorated(run, made, node.decorators))
    return None


def _note_definition(run: Interpreter, value: Value) -> None:
    if not isinstance(run.scope, _ClassBody) and run.scope.module.path == run.script:
        run.defined.append(value)


def instantiate(run: Interpreter, of: Class, arguments: Arguments) -> Instance:
    for ancestor in of.lineage:
        ancestor.instantiated = True
    instance = Instance(of, run.serial, arguments)
    has_constructor = of.find("__init__") is not None
    inherit(run, instance, Arguments.of() if has_constructor else arguments)
    if has_constructor:
        run.call_method(instance, "__init__", arguments)
        return instance
    records.fill(run, instance, arguments)
    for hook in filter(of.find, run.knowledge.words("after_fields")):
        run.call_method(instance, hook, Arguments.of())
    return instance


def inherit(run: Interpreter, instance: Instance, arguments: Arguments) -> None:
    """Give an instance the behaviour of the library class that it extends, if we know that class."""
    for base in instance.of.foreign_bases:
        if type(base) is Library and (delegate := run.libraries.construct_base(run, base.name, instance, arguments)):
            instance.delegate = delegate
            return
