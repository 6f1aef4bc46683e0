"""`owner[key]`, read and written."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.tables import fold_indices, gathered, later
from leakcheck.flow.domain.values import (
    INERT,
    Arguments,
    Const,
    Deferred,
    Folds,
    Items,
    Labels,
    Library,
    Mapping,
    Namespace,
    Number,
    OneOf,
    Span,
    Value,
    Zipped,
    flattened,
    identity,
    text_of,
)
from leakcheck.flow.language import carrying, choosing, containers, paths
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements, marked
from leakcheck.flow.language.scalars import as_position
from leakcheck.record.builder import one_at_a_time, take
from leakcheck.record.provenance import learned, without_raw
from leakcheck.record.rows import Side


def read(run: Interpreter, owner: Value, key: Value) -> Value:
    if owner is INERT:
        return INERT
    value = _read(run, owner, key)
    if isinstance(key, Data):
        value = carrying.keep_figures(run, [key], value)
    return choosing.after_subscript(run, owner, key, value) if run.record.scores else value


def _read(run: Interpreter, owner: Value, key: Value) -> Value:
    if isinstance(owner, (Data, Estimator)):
        return run.libraries.get_item(run, owner, key)
    if type(owner) is Mapping:
        if owner.factory and not owner.others and identity(key) not in owner.entries:
            containers.put(run, owner, key, run.call(owner.factory, Arguments.of()))
        if run.tests and run.repeats() and owner.exact and not owner.entries:
            return Rowless()  # as under `if key in seen`, where it is what an earlier pass stored
        return containers.look_up(run, owner, key) or run.unknown("missing_entry", "a value", owner.own)
    if type(owner) is Items:
        return _read_items(run, owner, key)
    if type(owner) is OneOf:
        return join([_read(run, option, key) for option in owner.options if type(option) is not Const] or [INERT])
    if type(owner) is Zipped:  # a list in Python 2
        return _read(run, run.call_library("builtins.list", Arguments.of(owner)), key)
    if type(owner) is Labels:
        narrowed = owner.without([], certain=False, marks=without_raw(key.marks()))
        narrowed.places = key if owner.certain or not owner.places else None
        name = Rowless(narrowed.own).derive(amount=key.amount if type(key) is Number else None)
        return narrowed if isinstance(key, Span | Data | Items) else name
    if type(owner) is Instance and owner.of.find("__getitem__"):
        if not isinstance(key, Span | Data | Items) or (isinstance(key, Rowless | Unknown)):
            return run.call_method(owner, "__getitem__", Arguments.of(key))
        return run.libraries.get_item(run, as_data(run, owner), key)
    if type(owner) is Instance and type(owner.delegate) is Mapping:
        return _read(run, owner.delegate, key)
    if type(owner) is Instance and owner.of.fields:
        return _read_items(run, Items([run.attribute(owner, field) for field in owner.of.fields]), key)
    if type(owner) is Instance and owner.of.foreign_bases and type(held := as_data(run, owner)) is Table:
        return run.libraries.get_item(run, held, key)  # as its base class would
    if type(owner) is Namespace:  # by its `__dict__`
        return run.call_library("builtins.getattr", Arguments.of(owner, key))
    if type(owner) is Folds:
        return owner if type(key) is Span else fold_indices(owner)
    if type(owner) is Library:
        return run.call_library(owner.name, Arguments.of(key)) if run.knowledge.knows(owner.name) else owner
    if type(owner) is Const and text_of(owner) and type(key) is Span and (part := paths.sliced(owner, key)):
        return part
    if type(owner) is Deferred:
        return later([owner], lambda value: _read(run, value, key))
    return Rowless(without_raw(owner.marks() | key.marks()))


def _read_items(run: Interpreter, items: Items, key: Value) -> Value:
    key = as_position(run, key)
    if items.exact and type(key) is Const and type(key.value) is int and not key.assumed:
        in_range = -len(items.items) <= key.value < len(items.items)
        return marked(items.items[key.value], items.own) if in_range else run.unknown("missing_entry", "a value")
    holds_rows = any(_is_row(item, as_record=type(key) is Span) for item in flattened(items))
    if items.row and not holds_rows and isinstance(key, Span | Number | Table):
        picked = run.libraries.get_item(run, gathered(items.row).derive(form="array").with_grain(), key)
        if type(key) is Span:
            part = elements(run, items)
            part.row = as_data(run, picked)
            return part
    if holds_rows and not items.exact and text_of(key) is None:
        return run.libraries.get_item(run, as_data(run, items), key)
    if type(key) is Table and key.current() and all(_is_plain(item, items.exact) for item in items.items):
        return key.widened(items.own)  # a name for the row's class, or a record that is not followed
    if type(key) is not Span:
        counter = key.amount.counter() if type(key) is Number else None
        if counter and counter.loop and any(isinstance(item, Data) and item.fold for item in items.items):
            one_at_a_time(counter.loop, "folds")
        if type(key) is Number and counter and key.amount.without(counter).terms and (other := _other_fold(run, items)):
            return other
        return marked(read_sample(run, items, identity(key)), items.own | without_raw(key.marks()))
    known = key.known() if items.exact else None
    part = Items(items.items[known] if known else list(items.items), items.kind, known is not None)
    part.own = items.own | learned(key.marks())
    return part


def _other_fold(run: Interpreter, folds: Items) -> Data | None:
    """`folds[i - 1]` lies among the rows that `folds[i]` leaves."""
    fold = folds.items[0] if len(folds.items) == 1 and not folds.exact else None
    sides = [side for side in fold.rows.sides() if side.cut.kind == "folds"] if type(fold) is Table else []
    if type(fold) is not Table or len(sides) != 1 or not sides[0].inside:
        return None
    rest = take(fold.rows.without({*sides}), sides[0].complement())
    return fold.derive(rows=take(rest, Side(run.cut("mask", ("another fold", sides[0].cut), "another fold"))))


def _is_row(item: Value, as_record: bool) -> bool:
    """With `as_record`, an object of the project's own that holds one row counts too."""
    if as_record and type(item) is Instance and not (item.delegate or item.of.find("__getitem__")):
        return any(_is_row(each, as_record=False) for each in item.attributes.values())
    return isinstance(item, Data) and bool(item.grain and item.rows)


def _is_plain(item: Value, is_listed: bool) -> bool:
    return type(item) is Const or (not is_listed and type(item) is Instance and not item.delegate)


def read_sample(run: Interpreter, items: Items, which: Hashable, differs: bool = False) -> Value:
    """Some element. Different elements of a list of tables are not the same rows."""
    lists = [item for item in items.items if type(item) is Items and item.exact]
    if len(lists) == len(items.items) > 1 and len({len(each.items) for each in lists}) == 1:
        # In a table of settings, each position keeps its own alternatives.
        columns = zip(*(each.items for each in lists), strict=True)
        if all(type(item) is Const for each in lists for item in each.items):
            return Items([join(list(column)) for column in columns], lists[0].kind)
    value = join(items.items)
    is_several = differs or len(items.items) > 1 or (isinstance(value, Data) and bool(value.grain))
    if isinstance(value, Data) and value.rows and is_several:
        return value.derive(rows=some_rows(run, value.rows, (items, which)))
    return value.widened() if type(value) is Const else value


def write(run: Interpreter, owner: Value, key: Value, value: Value) -> None:
    if owner is INERT or type(owner) is Library:
        run.show([value])  # as in a tracker's summary
    elif isinstance(owner, Data):
        run.libraries.set_item(run, owner, key, value)
    elif type(owner) is Mapping:
        containers.put(run, owner, key, value)
    elif type(owner) is Items:
        index = key.value if type(key) is Const and type(key.value) is int else len(owner.items)
        if run.edit(owner).exact and -len(owner.items) <= index < len(owner.items):
            owner.items[index] = value
        else:
            owner.exact = False
            run.call_method(owner, "append", Arguments.of(value))
    elif type(owner) is OneOf:
        for option in owner.options:
            write(run, option, key, value)
    elif type(owner) is Instance and owner.of.find("__setitem__"):
        run.call_method(owner, "__setitem__", Arguments.of(key, value))
    elif type(owner) is Instance and type(owner.delegate) is Mapping:
        write(run, owner.delegate, key, value)
