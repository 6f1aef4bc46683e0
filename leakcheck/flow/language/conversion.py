"""Making tables out of other values."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cache

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.joins import join, without_cached
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.overlay import overlaid
from leakcheck.flow.domain.tables import beside, bundle, by_hand, common_part, gathered, identified, leading, may_vary
from leakcheck.flow.domain.values import (
    Arguments,
    Const,
    Handle,
    Items,
    Library,
    Mapping,
    Number,
    OneOf,
    Value,
    Zipped,
    flattened,
    identity,
)
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import align, amend, one_at_a_time, take
from leakcheck.record.events import Choice, Clue, Figure, Prediction, Score
from leakcheck.record.losses import Loss, losses_in
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, has, learned, raw, widen, without_raw
from leakcheck.record.rows import Grain, Rows, Side, Source, union

_DEEPEST = 4
_LONGEST_RECORD = 5
_PAIR = 2
HELD = "what the data set holds"


def as_data(run: Interpreter, value: Value, depth: int = 0) -> Data:
    if isinstance(value, Data):
        return value
    if depth < _DEEPEST:
        if type(value) is Items:
            table = _from_items(run, value, depth + 1)
            is_lost = value.row and (
                table.rows or any(isinstance(item, Items | Library) or raw(item.marks()) for item in value.items)
            )
            table = _for_each(value.row, table) if is_lost else table
            return table.derive(basis=value.basis) if value.basis else table
        if type(value) is Mapping:
            return _from_mapping(run, value, depth + 1)
        if type(value) is Zipped:
            return bundle([as_data(run, part, depth + 1) for part in value.parts])
        if type(value) is OneOf:
            return as_data(run, join([as_data(run, option, depth + 1) for option in value.options]))
        if type(value) is Instance:
            table = _from_dataset(run, value, depth + 1)
            return table.derive(part=value.part) if value.part else table
    return Rowless(value.marks())


def combined(run: Interpreter, values: list[Value]) -> Data:
    """The result of an operation that works row by row."""
    tables = [as_data(run, value) for value in values if type(value) is not Const or value.own]
    if not tables:
        return Rowless()
    lead = leading(tables)
    is_wide = lead.form != "column"
    alike = [
        t
        for t in tables
        if t is not lead and is_wide and t.form in ("frame", "array") and (t.rest is not None or t.rows is None)
    ]
    extra = NO_MARKS.union(
        *[
            without_raw(table.marks()) if type(table) is not Table and type(lead) is Table else table.marks()
            for table in tables
            if table is not lead and table not in alike
        ]
    )
    result = overlaid([lead, *alike]) if alike else lead
    return result.adding(
        extra,
        part=common_part([lead, *tables]),
        is_structural=all(table.is_structural or not table.marks() for table in tables) and lead.is_structural,
    )


def stacked(run: Interpreter, tables: list[Data]) -> Data:
    """The rows of all, one table after another."""
    tables = without_cached(tables)
    lead = leading(tables)
    ordered = [table.rows for table in tables if table.rows]
    tables = [lead, *(table for table in tables if table is not lead)]
    if len({frozenset(rows.sources()) for rows in ordered}) > 1:
        shared = frozenset.intersection(*[learned(table.marks()) for table in tables if table.rows])
        tables = [_confined(table, shared) for table in tables]
    part = lead.part if len({table.part.purpose for table in tables if table.part}) == 1 else None
    return overlaid(tables, rows=union(ordered, run.now()).with_grain(*lead.grain) if ordered else None, part=part)


def some_rows(run: Interpreter, rows: Rows, key: Hashable = None) -> Rows:
    """An unknown subset. The same key gives the same subset."""
    cut = run.new_cut("unknown") if key is None else run.cut("unknown", key)
    return take(rows, Side(cut))


def some_columns(run: Interpreter, data: Data, key: Hashable) -> Data:
    """Along the other axis, they may be some of the samples."""
    if data.rows is None or data.form == "column":
        return data
    return data.derive(across=some_rows(run, data.other_axis(), ("columns", key)))


def unknown_result(run: Interpreter, arguments: Arguments, loss: Loss) -> Data:
    """What an unknown call returns: it learns nothing, and holds some of its arguments' rows."""
    tables = [leaf for each in arguments.values() for leaf in flattened(each) if isinstance(leaf, Data) and leaf.rows]
    lead = leading(tables)
    if lead.rows is None or (type(lead) is Unknown and not lead.grain and not lead.rows.regions[0].source.purpose):
        return _new_value(run, arguments, loss)
    extra = (arguments.spread or NO_MARKS).union(*[v.marks() for v in arguments.values() if v is not lead])
    # Nothing can be learned from one row, and a trail that has ended cannot end again.
    is_of_item = lead.current() and any(frame.closure.function.name == "__getitem__" for frame in run.frames)
    is_of_row = is_of_item or lead.is_within("rows") or (loss.cause == "long_call" and lead.grain and run.repeats())
    if not (loss.is_harmless or is_of_row or losses_in(lead.marks(), lead.rows)):
        run.record.losses.append(amend(loss, rows=lead.rows))
        extra |= {loss}
    for table in tables if lead.form == "index" else ():
        if type(table) is Table:
            align(table.rows, Rows.of(lead.rows.regions[0].source))  # the positions are in that table
    some = Side(run.new_cut("unknown"))
    rows = lead.rows if lead.current() else take(lead.rows, some)
    across = take(lead.other_axis(), some)
    return lead.widened(extra, rows=rows, across=across, form="unknown", name=None, grouping=None, window=None)


def _new_value(run: Interpreter, arguments: Arguments, loss: Loss) -> Data:
    name = loss.subject.rpartition(".")[2]
    earlier = losses_in(NO_MARKS, *(value.rows for value in arguments.values() if isinstance(value, Data)))
    earlier = [each for each in earlier if each.cause != "option"]  # It only names what the call reads or makes.
    result = Unknown(earlier[0] if earlier else loss, name, without_raw(arguments.marks()))
    amend(result.rows.regions[0].source, purpose=assumptions.purpose_of_arguments(arguments))
    result.part = next((value.part for value in arguments.values() if isinstance(value, Data | Instance)), None)
    given = [value.made.given("path") or value if type(value) is Handle else value for value in arguments.values()]
    loops = [loop for loop in run.loops if not loop.unrolled and loop.over != "folds"]
    if loops and any(map(may_vary, given)):
        return result.one(Grain(loops[-1].over, loops[-1]))  # another one in each iteration
    result.trail = name, *map(identity, given)
    return result


def _for_each(row: Data | None, table: Data) -> Data:
    """What was made for each of some rows has those rows, even where they were lost in making it."""
    if (
        row is None
        or (table.rows and not table.rows.is_kind("unknown"))
        or has(table.marks(), Prediction, Score, Figure)
    ):
        return table
    whole = gathered(row)
    return table.adding(widen(whole.marks()), rows=whole.rows, part=table.part or row.part)


def _from_items(run: Interpreter, items: Items, depth: int) -> Data:
    parts = [as_data(run, item, depth) for item in items.items if type(item) is not Const or item.own]
    is_numbers = bool(items.items) and not any(part.marks() or part.rows for part in parts)
    if is_numbers and not items.own and (not items.exact or len(items.items) > _LONGEST_RECORD):
        return Rowless(run.remember(("built", items), by_hand), "array")
    if not parts:
        return Rowless(items.own, "array")
    is_record = items.kind == "tuple" or (depth > 1 and not leading(parts).rows)
    if is_record and items.exact and len(items.items) > 1:
        return bundle([as_data(run, item, depth) for item in items.items]).adding(frozenset(events(items.own, Choice)))
    table = stacked(run, parts if items.exact else [gathered(part) for part in parts])
    if not items.exact and any(
        _is_stack(item) if isinstance(item, Data) else type(item) is Items and not item.exact for item in items.items
    ):
        table = table.mapped(_without_recording_windows)
    counts = any(type(item) is Number and item.amount.counter() for item in items.items)
    if table.rows is None and counts and not items.exact:
        table = Table.of(Source("positions", "unknown"), "index", table.marks() | items.own)
    # What a loop over rows collects afresh for each row is part of that row.
    within = (
        Grain(loop.over, loop) for loop in run.loops if loop.over in ("rows", "recordings") and loop.began <= items.born
    )
    form = "array" if table.form == "unknown" or (table.form == "column" and len(parts) > 1) else table.form
    name = table.name if len(parts) == 1 else None
    return table.adding(
        items.own if table.rows is None else frozenset(events(items.own, Clue)),
        form=form,
        name=name,
    ).with_grain(*within, *table.grain)


def _from_mapping(run: Interpreter, mapping: Mapping, depth: int) -> Data:
    parts = [
        part.collapsed(part.marks(), form="column", name=key)
        for key, value in mapping.entries.items()
        for part in [identified(as_data(run, value, depth)) if type(value) is not Const else as_data(run, value)]
    ]
    for key, value in mapping.others:
        part = gathered(as_data(run, value, depth))
        parts.append(part.collapsed(part.marks() | without_raw(key.marks()), form="frame", name=None))
    return beside(parts).adding(mapping.own) if parts else Rowless(mapping.own, "frame")


def _from_dataset(run: Interpreter, instance: Instance, depth: int) -> Data:
    """A user's dataset class holds whatever its `__getitem__` or `__iter__` gives."""
    if instance.of.find("__getitem__"):
        with run.loop() as loop:
            one_at_a_time(loop, "rows")
            item = run.call_method(instance, "__getitem__", Arguments.of(Number(Amount.unknown(loop))))
        data, row = as_data(run, Items([item], exact=False), depth), run.passes.get(loop)
        is_by_row = row is None or any(grain.loop is loop for grain in data.grain)
        data = _for_each(row, data if is_by_row else data.derive(rows=None, form="bundle"))
    elif given := batches(run, instance):
        data = as_data(run, given, depth)
    elif isinstance(instance.delegate, Data):
        data = instance.delegate
    elif tables := [value for value in instance.attributes.values() if type(value) is Table][:_PAIR]:
        data = bundle([*tables])  # an object that just holds features and labels
    else:
        data = Rowless(instance.marks())
    purpose = assumptions.purpose_of_arguments(instance.arguments)
    if purpose and (data.rows is None or _is_undivided(data.rows)):
        source = run.remember(
            ("part", instance.of, purpose),
            lambda: Source(f"{instance.of.name}({purpose!r})", "loaded", purpose, at=run.now()),
        )
        return Table.of(source, "bundle", without_raw(data.marks()))
    if data.rows is None and instance.of.find("__getitem__") and instance.of.foreign_bases:
        data = Table.of(
            Source(instance.of.name, "unknown", loss=run.lose("lost_rows", HELD)), "bundle", without_raw(data.marks())
        )
    if type(data) is not Table or (data.rows and data.rows.is_kind("unknown")):
        # Rows made up inside the class would be new ones at every use.
        return as_data(run, instance.attributes.setdefault("<rows>", data))
    return data


def _is_stack(item: Data) -> bool:
    """Whether a list's item is all the windows of one recording, and not one of them."""
    loops = {grain.loop for grain in item.grain}
    return bool(loops) and any(
        o.window and o.window.slides and o.window.loop and o.window.loop not in loops for o in raw(item.marks())
    )


def _without_recording_windows(marks: Marks) -> Marks:
    """In a list of lists of windows, each recording is still one row."""
    return frozenset(
        m._replace(window=None)
        if type(m) is Origin and m.window and m.window.slides and m.window.kind == "group"
        else m
        for m in marks
    )


def _confined(table: Data, shared: Marks) -> Data:
    """A step that was applied to one table has not touched the rows that are stacked with it."""
    own = learned(table.marks()) - shared
    if not own or table.rows is None:
        return table
    sources = frozenset(table.rows.sources())
    steps = {mark.step for mark in own if type(mark) is Origin}
    confine = cache(lambda m: Origin(*m[:7], sources) if type(m) is Origin and m.step in steps and not m.only else m)
    return table.each_mark(confine)


def batches(run: Interpreter, instance: Instance) -> Value | None:
    """What an object of the user's gives through the iterator protocol."""
    iterator = run.call_method(instance, "__iter__", Arguments.of()) if instance.of.find("__iter__") else instance
    if type(iterator) is Instance and iterator.of.find("__next__"):
        return Items([run.call_method(iterator, "__next__", Arguments.of())], exact=False)
    return None if iterator is instance else iterator


def _is_undivided(rows: Rows) -> bool:
    """Whether nothing that we followed says which part of the data these are."""
    return not any(source.purpose for source in rows.sources()) and all(
        side.cut.kind == "unknown" for side in rows.sides()
    )
