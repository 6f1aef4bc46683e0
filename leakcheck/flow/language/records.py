"""Instances of classes that have fields in place of a constructor, such as dataclasses."""

from __future__ import annotations

from leakcheck.flow.domain.objects import Class, Instance, Partial
from leakcheck.flow.domain.values import Arguments, Const, Items, Lazy, Library, Mapping, Value
from leakcheck.flow.language import hints
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge import Entry


def fill(run: Interpreter, instance: Instance, arguments: Arguments) -> None:
    of, base = instance.of, _base(run, instance.of)
    given = dict(zip(of.fields, arguments.positional, strict=False)) | arguments.keywords
    may_be_set = arguments.spread is not None or bool(base and base.defaults.get("from_environment"))
    for field in of.fields:
        value = given.get(field) or _default(run, of, field, may_be_set)
        if field in of.annotations:
            value = hints.typed(run, *of.annotations[field], value)
        given[field] = _converted(run, of, field, value) if base else value
    instance.attributes.update(given)


def inherited_method(run: Interpreter, receiver: Class | Instance, name: str) -> Value | None:
    for each in receiver.foreign_bases if isinstance(receiver, Class) else ():
        found = run.knowledge.function(f"{each.name}.{name}") if type(each) is Library else ()
        if type(each) is Library and found and (found[0].module or "").endswith(each.name[each.name.rfind(".") :]):
            return Partial(Library(f"{each.name}.{name}"), Arguments.of(receiver))  # a class method
    base = _base(run, receiver if isinstance(receiver, Class) else receiver.of)
    qualified = f"{base.module}.{base.names[0]}.{name}" if base else ""
    return Partial(Library(qualified), Arguments.of(receiver)) if base and run.knowledge.knows(qualified) else None


def keywords_of(mapping: Value) -> Arguments:
    """As `**mapping`."""
    if type(mapping) is not Mapping:
        return Arguments([], {}, mapping.own)
    known = {key: value for key, value in mapping.entries.items() if isinstance(key, str)}
    return Arguments([], known, None if mapping.exact else mapping.own)


def _base(run: Interpreter, of: Class) -> Entry | None:
    """The library's class that converts what the fields are given."""
    entries = (each for base in of.foreign_bases if type(base) is Library for each in run.knowledge.function(base.name))
    return next((entry for entry in entries if entry.role == "record"), None)


def _default(run: Interpreter, of: Class, field: str, may_be_set: bool) -> Value:
    default = of.find(field)
    if type(default) is Lazy:
        default = default.force()
    if default is None or (may_be_set and type(default) is Const and default.value is None):
        return run.unknown("dynamic", field)
    return default.widened() if may_be_set and type(default) is Const else default


def _converted(run: Interpreter, of: Class, field: str, value: Value) -> Value:
    if not isinstance(value, Mapping | Items) or field not in of.annotations:
        return value
    scope, annotation = of.annotations[field]
    classes = [each for each in hints.meanings(run, scope, annotation) if type(each) is Class and each.fields]
    if len(classes) != 1:
        return value

    def made(part: Value) -> Value:
        return run.call(classes[0], keywords_of(part)) if type(part) is Mapping else part

    if isinstance(value, Items):
        return Items(list(map(made, value.items)), value.kind, value.exact)
    if run.knowledge.words("mapping_types").isdisjoint(name.rpartition(".")[2] for name in annotation):
        return made(value)
    converted = Mapping({key: made(part) for key, part in value.entries.items()})
    converted.exact = value.exact
    return converted
