"""`owner.name`, read and written."""

from __future__ import annotations

from collections.abc import Hashable
from typing import cast

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Class, Closure, Estimator, Instance, Method, Partial, Super
from leakcheck.flow.domain.tables import later
from leakcheck.flow.domain.values import (
    INERT,
    Arguments,
    Const,
    Deferred,
    Handle,
    Items,
    Labels,
    Lazy,
    Library,
    Mapping,
    Namespace,
    OneOf,
    Value,
    is_absent,
)
from leakcheck.flow.language import containers, gates, records
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.declarations import held
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scanning import assignments
from leakcheck.record.provenance import without_raw
from leakcheck.syntax import tree


def read(run: Interpreter, owner: Value, name: str) -> Value:
    if isinstance(owner, (Library, Data, Estimator, Handle)):
        return run.libraries.get_attribute(run, owner, name)
    if type(owner) is Instance:
        return assumptions.inherit_part(find(run, owner, name) or _missing(run, owner, name), owner)
    if type(owner) is Namespace and name == "__dict__":
        return owner
    if type(owner) is Namespace:
        return member(run, owner, name) or run.unknown("undefined_name", name)
    if type(owner) is Super:
        return find(run, owner.instance, name, owner.after) or Method(owner, name)
    if type(owner) is Class:
        found = owner.find(name)
        if type(found) is Closure and found.binds == "class":
            return Partial(found, Arguments.of(owner))
        if name == "__name__":
            return Const(owner.name)
        return found or records.inherited_method(run, owner, name) or Rowless()
    if type(owner) is Closure and name == "__name__":
        return Const(owner.function.name)
    if type(owner) is OneOf:
        return join([read(run, option, name) for option in owner.options if not is_absent(option)])
    if type(owner) is Mapping:
        return owner.entries.get(name) or _missing_entry(run, owner, name)
    if type(owner) is Deferred:
        return later([owner], lambda value: read(run, value, name))
    if type(owner) is Labels:
        return owner
    if type(owner) is Const:
        return containers.text_attribute(owner, name) or Method(owner, name)
    if type(owner) is Items:
        return read(run, as_data(run, owner), name) if name != "append" else Method(owner, name)
    return INERT if owner is INERT else Rowless(without_raw(owner.marks()))


def _missing_entry(run: Interpreter, mapping: Mapping, name: str) -> Value:
    if name == "__dict__":
        return mapping
    if hasattr(dict, name):
        return Method(mapping, name)
    return run.remember(("entry", mapping, name), lambda: Rowless(without_raw(mapping.own)))


def member(run: Interpreter, namespace: Namespace, name: str) -> Value | None:
    if run.knowledge.describes(namespace.name, name):
        return Library(f"{namespace.name}.{name}")
    scope = namespace.scope()
    value = held(run, scope, name) if scope else None
    if value is None and scope:
        value = starred(run, scope.starred, name)
    return value or namespace.submodule(name)


def starred(run: Interpreter, modules: list[Value], name: str) -> Value | None:
    """A name that one of these star imports brought in."""
    remaining = list(modules)
    modules.clear()  # star imports can form a cycle
    try:
        for module in reversed(remaining):
            if type(module) is Library and run.knowledge.exports(module.name, name):
                return run.libraries.get_attribute(run, module, name)
            if type(module) is Namespace and (value := member(run, module, name)):
                return value
        return None
    finally:
        modules[:] = remaining


def find(run: Interpreter, instance: Instance, name: str, after: Class | None = None) -> Value | None:
    own = None if after else instance.attributes.get(name)
    value = own or instance.of.find(name, after) or records.inherited_method(run, instance, name)
    if type(value) is Const and run.repeats(instance.born) and _is_changing(instance.of, name):
        return value.widened()
    if own and type(own) is not Lazy:
        return gates.narrowed(run, instance.attributes, name, own) if own.cases and run.arms else own
    if type(value) is Lazy:
        return value.force()
    if type(value) is not Closure or value.binds == "static":
        return value
    if value.binds == "property":
        return run.call(value, Arguments.of(instance))
    return Partial(value, Arguments.of(instance.of if value.binds == "class" else instance))


def _missing(run: Interpreter, instance: Instance, name: str) -> Value:
    if name == "__class__":
        return instance.of
    if name == "__dict__":
        view = Mapping()
        view.entries = cast("dict[Hashable, Value]", instance.attributes)
        return view
    hook = instance.of.find("__getattr__")
    if type(hook) is Closure and not any(frame.closure is hook for frame in run.frames[-2:]):
        return run.call_method(instance, "__getattr__", Arguments.of(Const(name)))
    if instance.delegate:
        found = read(run, instance.delegate, name)
        return instance if found is instance.delegate else found
    base = next((each.name for each in instance.of.foreign_bases if type(each) is Library and "." in each.name), None)
    is_inherited = base and not base.startswith(("builtins.", "abc.", "typing.")) and instance.arguments.spread is None
    unknown = run.unknown("unknown_call", f"{base}.{name}") if is_inherited else run.unknown("no_caller", name)
    instance.attributes[name] = unknown
    assumptions.name_source(run, unknown, name)
    return unknown


def _is_changing(of: Class, name: str) -> bool:
    if name not in of.changing:
        methods = [m for c in of.lineage for key, m in c.names.items() if type(m) is Closure and key != "__init__"]
        bodies = (method.function.body for method in methods if method.function.may_have(name))
        assigned = (target for body in bodies for target, _ in assignments(body))
        of.changing[name] = any(type(target) is tree.Attribute and target.name == name for target in assigned)
    return of.changing[name]


def write(run: Interpreter, owner: Value, name: str, value: Value) -> None:
    if type(owner) is Instance and name == "__dict__" and type(value) is Mapping:
        for key, entry in value.entries.items():
            run.bind(owner.attributes, key, entry)
    elif type(owner) is Instance:
        run.bind(owner.attributes, name, value)
        if owner.delegate:
            run.libraries.adopt(owner, value)
    elif type(owner) is Class:
        run.bind(owner.names, name, value)
    elif type(owner) is Mapping:
        run.bind(owner.entries, name, value)
    elif type(owner) is Namespace and (scope := owner.scope()):
        run.bind(scope.names, name, value)
    elif type(owner) is OneOf:
        for option in owner.options:
            write(run, option, name, value)
    else:
        run.libraries.set_attribute(run, owner, name, value)
