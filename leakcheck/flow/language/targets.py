"""Binding a value to the left side of an assignment."""

from __future__ import annotations

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.values import (
    INERT,
    Arguments,
    Items,
    Mapping,
    Number,
    OneOf,
    Value,
    Zipped,
    is_absent,
)
from leakcheck.flow.language import attributes, subscripts
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements
from leakcheck.record.provenance import without_raw
from leakcheck.syntax import tree


def bind_name(run: Interpreter, name: str, value: Value) -> None:
    home = run.scope.declared.get(name, run.scope)
    if home is not run.scope:
        home.reassigned.setdefault(name, name in home.names)
    run.bind(home.names, name, value)


def assign(run: Interpreter, target: tree.Expression, value: Value, may_name: bool = False) -> None:
    """With `may_name`, the target's name may say what a newly loaded table is for."""
    if type(target) is tree.Name:
        if may_name:
            assumptions.name_source(run, value, target.name)
        if isinstance(value, Data) and value.built is None and value.rows:
            value.built = run.site()
        bind_name(run, target.name, value)
    elif type(target) is tree.Display:
        star = next((index for index, item in enumerate(target.items) if type(item) is tree.Starred), None)
        for item, part in zip(target.items, unpack(run, value, len(target.items), star), strict=True):
            assign(run, item.value if type(item) is tree.Starred else item, part, may_name)
    elif type(target) is tree.Attribute:
        statement = run.node
        owner = run.evaluate(target.owner)
        run.node = statement
        if may_name and type(owner) is Instance:
            assumptions.name_source(run, value, target.name)
        attributes.write(run, owner, target.name, value)
    elif type(target) is tree.Subscript:
        statement = run.node
        owner, key = run.evaluate(target.owner), run.evaluate(target.index)
        run.node = statement
        subscripts.write(run, owner, key, value)


def delete(run: Interpreter, target: tree.Expression) -> None:
    if type(target) is tree.Display:
        for item in target.items:
            delete(run, item)
    elif type(target) is tree.Subscript:
        owner, key = run.evaluate(target.owner), run.evaluate(target.index)
        if isinstance(owner, Data):
            run.libraries.delete_item(run, owner, key)
        elif isinstance(owner, Items | Mapping):
            run.call_method(owner, "pop", Arguments.of(key))


def unpack(run: Interpreter, value: Value, count: int, star: int | None = None) -> list[Value]:
    if value is INERT:
        return [INERT] * count
    if type(value) is Instance and value.of.fields:
        value = Items([run.attribute(value, field) for field in value.of.fields], "tuple")
    if type(value) is Zipped:
        value = elements(run, value)
    if type(value) is OneOf:
        fitting: list[Value] = [
            option for option in value.options if type(option) is Items and len(option.items) == count
        ]
        usable = fitting or [option for option in value.options if not is_absent(option)] or value.options
        parts = zip(*(unpack(run, option, count, star) for option in usable), strict=True)
        return [join(list(part)) for part in parts]
    if type(value) is Items:
        items = value.items
        if star is None and len(items) == count and (value.exact or count > 1):
            return list(items)
        if star is not None and value.exact and len(items) >= count - 1:
            end = len(items) - (count - star - 1)
            return [*items[:star], Items(items[star:end]), *items[end:]]
        if value.exact and len(items) > count and all(type(item) is Number for item in items):
            return items[:count]  # a shape, which has more sizes here than it really has
        if not value.exact and items:
            return [subscripts.read_sample(run, value, position, differs=True) for position in range(count)]
    if isinstance(value, Data):
        return run.libraries.unpack(run, value, count)
    return [run.unknown("missing_entry", "a value", without_raw(value.marks())) for _ in range(count)]
