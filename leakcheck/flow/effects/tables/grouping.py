"""Groups of rows, and the user's functions applied to rows, columns or groups."""

from __future__ import annotations

from collections.abc import Hashable
from functools import partial

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Column, Data, Grouping, Rowless, Table
from leakcheck.flow.domain.objects import Closure, is_callable
from leakcheck.flow.domain.tables import beside, column_key, is_built
from leakcheck.flow.domain.values import (
    NONE,
    Arguments,
    Const,
    Items,
    Library,
    Mapping,
    Value,
    flattened,
    identity,
    text_of,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import amend, one_at_a_time, take
from leakcheck.record.events import Step
from leakcheck.record.provenance import EVERY_COLUMN, NO_MARKS, Marks, Origin, raw, through, widen, without_raw
from leakcheck.record.rows import ONE_ROW, Rows, Side, Source

_BY_TIME = ("time",)
_ANY_COLUMN = Value()


def grouped(run: Interpreter, data: Data, keys: Value) -> Data:
    names: list[Hashable] = []
    marks = NO_MARKS
    for key in flattened(keys):
        column = key if type(key) is Table else _key_column(run, data, key)
        names.append(identity(key) if type(key) is Const else column.name or column_key(column))
        marks |= column.marks() if data.form != "column" or column is key else NO_MARKS
    return data.derive(grouping=Grouping(tuple(names), marks, data))


def _key_column(run: Interpreter, data: Data, key: Value) -> Data:
    return key if isinstance(key, Data) and is_built(key) else as_data(run, columns.pick(run, data, key))


def note_groups(run: Interpreter, step: Step, data: Data) -> None:
    assert data.rows is not None and data.grouping is not None
    parent, names = data.rows, data.grouping.names
    subject = next((name for name in names if isinstance(name, str) and assumptions.names_subject(run, name)), None)

    def make() -> Rows:
        source = Source("groups of rows", "groups", parent=parent)
        if _BY_TIME in names:
            amend(source, clues=(run.clue("time", "the rows are periods of time"),))
        elif subject and len(names) > 1:
            amend(source, clues=(run.clue("group", f"each `{subject}` gives several rows"),))
        return Rows.of(source)

    amend(
        step,
        keys=data.grouping.marks,
        summary=run.remember(("groups", parent.regions, names), make),
        subject=subject,
        key_names=names,
    )


def _keys_for(grouping: Grouping, marks: Marks) -> Marks:
    """A count reads the keys, and no value."""
    return grouping.marks | without_raw(marks)


def summarise_groups(run: Interpreter, data: Data, name: str) -> Data:
    is_count = name in run.knowledge.words("counting")
    data = data.mapped(partial(_keys_for, data.grouping)) if is_count and data.grouping else data
    assert data.rows is not None and data.grouping is not None
    step = run.learn("statistic", name, data, data.rows)
    note_groups(run, step, data)
    assert step.summary is not None
    source = step.summary.regions[0].source
    if step.subject and data.grouping.table and len(step.key_names) == 1 and is_count:
        counted = run.clue("group", f"counts the rows of each `{step.subject}`", key_names=step.key_names)
        with run.changing(data.grouping.table) as table:
            table.become(table.adding(frozenset({Origin(None, window=counted)})))

    def summary(marks: Marks, column: Hashable) -> Marks:
        return through(step, marks) | {Origin(source, column)}

    keys = data.grouping.names
    summaries = {
        key: Column(summary(c.marks, key), None, c.widenings) for key, c in data.named().items() if key not in keys
    }
    whole = data.name if data.form == "column" else EVERY_COLUMN
    rest = None if data.rest is None and summaries else summary(data.rest or NO_MARKS, whole)
    dropped = data.dropped.union(keys) if data.form != "column" else data.dropped
    return data.derive(
        rows=step.summary.with_grain(*data.grain),
        columns=summaries,
        rest=rest,
        dropped=dropped,
        grouping=None,
        is_structural=False,
    )


@effect("group", "Groups rows.", "data:0 keys:1:by axis", "by_time spread", looks=True)
def _group(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None or call.constant("axis") in (1, "columns"):
        return data.derive()
    if call.flag("by_time"):
        names = (*(data.grouping.names if data.grouping else ()), _BY_TIME)
        return data.derive(grouping=Grouping(names, NO_MARKS))
    keys = Items(call.arguments.positional[1:]) if call.flag("spread") else call.given("keys") or Items([])
    return grouped(call.run, data, keys)


@effect("one_group", "The rows of one group.", "data:0 key:1")
def _one_group(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None or data.grouping is None:
        return data.derive()
    cut = call.run.cut("mask", ("group", data.grouping.names), tested=data.grouping.marks, picks_class=True)
    return data.derive(rows=take(data.rows, Side(cut, identity(call.given("key")))), grouping=None)


@effect("aggregate", "Applies named summaries.", "data:0 function:func axis", "keeps_rows gives_frame")
def _aggregate(call: Invocation) -> Value:
    """`agg` and `transform`, given names of methods, functions, column expressions or a dict of them."""
    run, data = call.run, call.data()
    parts = [part for spec in call.arguments.positional[1:] for part in _aggregates(call, data, spec)]
    for name, spec in call.arguments.keywords.items():
        if name in call.entry.places("function"):
            parts += _aggregates(call, data, spec)
        elif type(spec) is Items and len(spec.items) == 2:
            column = as_data(run, columns.pick(run, data, spec.items[0]))
            parts += [_named(part, name) for part in _aggregates(call, column, spec.items[1])]
        elif name not in call.entry.places("axis"):
            parts += [_named(part, name) for part in _aggregates(call, data, spec)]
    if not parts:
        return data.widened(grouping=None)
    result = parts[0] if len(parts) == 1 and not call.flag("gives_frame") else beside(parts)
    if data.grouping and (groups := [part.rows for part in parts if part.rows and part.rows.is_kind("groups")]):
        result = result.derive(rows=groups[0])  # Even a group's first value is one row for each group.
    if data.grouping and call.flag("keeps_rows") and result.rows and result.rows.is_kind("groups"):
        made = result.rows.regions[0].source
        result = result.mapped(
            lambda marks: frozenset(m for m in marks if type(m) is not Origin or m.source is not made)
        )
    return result.derive(rows=data.rows, grouping=None) if call.flag("keeps_rows") else result.derive(grouping=None)


def _named(part: Data, name: Hashable) -> Data:
    return part.collapsed(part.marks(), form="column", name=name)


def _aggregates(call: Invocation, data: Data, spec: Value) -> list[Data]:
    run = call.run
    if type(spec) is Items:
        parts = [(each, part) for each in spec.items for part in _aggregates(call, data, each)]
        return [_named(part, text_of(each) or part.name) if data.form == "column" else part for each, part in parts]
    if type(spec) is Mapping:
        found = []
        for key, each in spec.pairs():
            column = as_data(run, columns.pick(run, data, key)) if data.form != "column" else data
            parts_of_column = _aggregates(call, column, each)
            if type(each) is Items:
                found += [part.collapsed(part.marks(), form="frame", name=None) for part in parts_of_column]
            else:
                found += [_named(part, identity(key)) for part in parts_of_column]
        return [beside(found)] if found else []
    if type(spec) is Table:
        return [spec]
    if is_callable(spec):
        result = as_data(run, call.apply(spec, data.derive()))
        if result.rows is not None or data.grouping is None:
            return [result]
    name = text_of(spec)
    return [
        as_data(
            run,
            run.call_method(data, name if name and type(spec) is Const and spec.is_exact() else "mean", Arguments.of()),
        )
    ]


@effect(
    "apply", "Applies the user's function.", "data:0 function:1:func:arg axis arguments:args", "elementwise summarises"
)
def _apply(call: Invocation) -> Value:
    run, data, function = call.run, call.data(), call.given("function")
    if function is None:
        return data.widened()
    if not is_callable(function):
        if text_of(function) and data.form == "frame":
            return _aggregate(call)
        return combined(run, [data, Rowless(without_raw(function.marks()))])
    extra = call.given("arguments")
    skipped = {*call.entry.places("function"), *call.entry.places("axis"), *call.entry.places("arguments")}
    keywords = {name: value for name, value in call.arguments.keywords.items() if name not in skipped}

    def apply_to(value: Data) -> Data:
        node, given = run.node, [value, *(extra.items if type(extra) is Items else [])]
        result = as_data(run, run.call(function, Arguments(given, {} if type(function) is Library else keywords)))
        run.node = node
        return result

    if data.window:
        return as_data(run, run.call_method(data, "mean", Arguments.of()))
    by_row = call.flag("elementwise") or call.constant("axis") in (1, "columns")
    if data.grouping or (not by_row and (data.form == "frame" or call.given("axis"))):
        with run.loop() as loop:
            amend(loop, unrolled=True)  # all the columns or groups go through at once
            result = apply_to(data.derive(name=data.name or _ANY_COLUMN))
        result = result.derive(name=None) if result.name is _ANY_COLUMN else result
        if result.rows or result.marks():
            return result.derive(grouping=None)
        is_one_value = data.grouping and data.form == "column" and call.flag("summarises")
        return summarise_groups(run, data, call.name) if is_one_value else data.widened(grouping=None)
    outer, run.tested = run.tested, []
    try:
        with run.loop() as loop:
            result = apply_to(data.one(one_at_a_time(loop, "rows")))
        marks = result.marks().union(*[value.marks() for value in run.tested])
    finally:
        run.tested = outer
    marks = frozenset(m for m in marks if type(m) is not Origin or m.step or _is_read_from(m, data))
    if data.form == "frame" and call.constant("axis") in (1, "columns"):
        if result.form == "frame" and result.rows:
            return result.derive(rows=data.rows)
        return data.collapsed(marks or widen(data.marks()), form="column", name=None)
    data = data.derive(is_structural=result.is_structural)
    is_followed = any(origin.certain for origin in raw(marks))
    return (
        data.adding(without_raw(marks)) if is_followed and data.form == "column" else data.widened(without_raw(marks))
    )


def _is_read_from(origin: Origin, data: Data) -> bool:
    return any(origin.source is own.source for own in raw(data.marks()))


@effect(
    "pipe", "Calls a function with the table and, unless `alone`, the other arguments.", "data:0 function:1", "alone"
)
def _pipe(call: Invocation) -> Value:
    function = call.given("function") or NONE
    given = call.arguments._replace(positional=[each for each in call.arguments.positional if each is not function])
    return call.run.call(function, Arguments.of(call.data()) if call.flag("alone") else given)


@effect("map_rows", "Applies the user's function to each row of a data set.", "data:0 function:1:function:map_func")
def _map_rows(call: Invocation) -> Value:
    """A data set's `map`: the function gets one row, or that row's features and target."""
    run, data, function = call.run, call.data(), call.given("function")
    if type(function) is not Closure:
        return data.widened(without_raw(function.marks()) if function else NO_MARKS)
    with run.loop() as loop:
        row = data.one(one_at_a_time(loop, "rows"))
        takes_pair = data.form == "bundle" and len(function.function.parameters) > 1
        given = [columns.at_position(row, position) for position in (0, 1)] if takes_pair else [row]
        result = call.apply(function, *given)
    return data.widened(without_raw(result.marks()))


@effect("within_row", "Makes the following methods work within each row.")
def _within_row(call: Invocation) -> Value:
    """A column of lists, whose methods work within each row."""
    data = call.data()
    return data.one(ONE_ROW).derive(grouping=None)


def one_row_each(data: Data, names: tuple[Hashable, ...]) -> Data:
    """With one row left of each group, what was computed within the groups is part of that row."""

    def within(marks: Marks) -> Marks:
        kept = (m for m in marks if type(m) is not Origin or not m.step or m.step.key_names != names)
        return frozenset(
            m._replace(window=None) if type(m) is Origin and m.window and m.window.key_names == names else m
            for m in kept
        )

    return data.mapped(within, grouping=None, unique_by=names)


@effect("deduplicate", "Leaves one row for each value of the keys.", "data:0 keys:1:subset", "widens")
def _deduplicate(call: Invocation) -> Value:
    names, exact = columns.known_names(call.given("keys") or Items([], exact=False))
    data = one_row_each(call.data(), tuple(names)) if exact else call.data().derive()
    if len(names) == 1 and names[0] in call.run.settings.group_columns:
        data = data.adding(frozenset({call.run.clue("one_each", f"one row is left for each `{names[0]}`")}))
    return data.collapsed(data.marks(), form="frame").widened() if call.flag("widens") else data
