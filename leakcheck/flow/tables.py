"""Making tables out of other values, and combining them."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from leakcheck.flow.amounts import Amount
from leakcheck.flow.data import Column, Data, overlaid
from leakcheck.flow.joins import join
from leakcheck.flow.marks import NO_MARKS, Marks, Origin, blurred, learned, raw, without_raw
from leakcheck.flow.objects import Instance
from leakcheck.flow.rows import Cut, Rows, Side, Source, fold_sides, union, without_counters
from leakcheck.flow.values import (
    VARYING,
    Arguments,
    Const,
    Folds,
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

if TYPE_CHECKING:
    from leakcheck.flow.interpreter import Interpreter

_DEEPEST = 4


def as_data(run: Interpreter, value: Value, depth: int = 0) -> Data:
    if type(value) is Data:
        return value
    if depth < _DEEPEST:
        if type(value) is Items:
            return _from_items(run, value, depth + 1)
        if type(value) is Mapping:
            return _from_mapping(run, value, depth + 1)
        if type(value) is Zipped:
            return bundle([as_data(run, part, depth + 1) for part in value.parts])
        if type(value) is OneOf:
            return as_data(run, join([as_data(run, option, depth + 1) for option in value.options]))
        if type(value) is Instance:
            return _from_dataset(run, value, depth + 1)
    return Data.scalar(value.marks())


def with_rows(data: Data) -> Rows:
    """The rows of something that is being used as a table, whatever we took it for."""
    if data.rows is None:
        source = Source("a table", "unknown")
        data.become(data.derive(rows=Rows.of(source), rest=(data.rest or NO_MARKS) | {Origin(source)}))
    assert data.rows is not None
    return data.rows


def leading(tables: list[Data]) -> Data:
    """The one whose rows a row-by-row result has: not a statistic, a lookup table or a setting."""

    if len(tables) == 1:
        return tables[0]

    def rank(table: Data) -> int:
        if table.rows is None:
            return 0
        return 1 if table.rows.is_kind("groups", "noise") else 2 if table.is_vague() else 3

    return max(tables, key=rank) if tables else Data.scalar()


def combined(run: Interpreter, values: list[Value]) -> Data:
    """The result of an operation that works row by row."""
    tables = [as_data(run, value) for value in values if type(value) is not Const or value.own]
    if not tables:
        return Data.scalar()
    lead = leading(tables)
    is_wide = lead.form != "column"
    alike = [
        t
        for t in tables
        if t is not lead and is_wide and t.form in ("frame", "array") and (t.rest is not None or t.rows is None)
    ]
    extra = NO_MARKS.union(
        *[
            without_raw(table.marks()) if table.is_vague() and not lead.is_vague() else table.marks()
            for table in tables
            if table is not lead and table not in alike
        ]
    )
    result = overlaid([lead, *alike]) if alike else lead
    return result.adding(
        extra, is_structural=all(table.is_structural or not table.marks() for table in tables) and lead.is_structural
    )


def beside(tables: list[Data]) -> Data:
    """The columns of all, for the same rows."""
    lead = leading(tables)
    columns: dict[Hashable, Column] = {}
    rests: list[Marks] = []
    for table in tables:
        if table.form == "column" and table.name is not None:
            columns[table.name] = Column(table.marks(), table.built)
            continue
        for name, column in table.columns.items():
            shared = columns[name].marks if name in columns else NO_MARKS
            columns[name] = Column(column.marks | shared, column.built, 0 if column.era == table.era else -1)
        if table.rest is not None:
            rests.append(table.rest_marks() if table.form == "frame" else blurred(table.rest_marks()))
    form = "frame" if columns or any(table.form == "frame" for table in tables) else "array"
    rest = NO_MARKS.union(*rests) if rests else None
    dropped = frozenset[Hashable]().union(*[table.dropped for table in tables]).difference(columns)
    annexed = lead.annexed | (learned(rest or NO_MARKS) - lead.marks())
    return lead.derive(
        columns=columns, rest=rest, annexed=annexed, dropped=dropped, era=0, form=form, name=None, grouping=None
    )


def stacked(run: Interpreter, tables: list[Data]) -> Data:
    """The rows of all, one table after another."""
    lead = leading(tables)
    ordered = [table.rows for table in tables if table.rows]
    tables = [lead, *(table for table in tables if table is not lead)]
    if len({frozenset(rows.sources()) for rows in ordered}) > 1:
        shared = frozenset.intersection(*[learned(table.marks()) for table in tables if table.rows])
        tables = [_confined(table, shared) for table in tables]
    return overlaid(tables, rows=union(ordered, run.now()) if ordered else None)


def bundle(parts: list[Data]) -> Data:
    columns = {position: Column(part.marks()) for position, part in enumerate(parts)}
    lead = leading(parts) if parts else Data.scalar()
    return lead.derive(columns=columns, rest=None, dropped=frozenset(), era=0, form="bundle", name=None)


def gathered(data: Data) -> Data:
    """Rows or windows that a loop took one at a time are, together, the rows that it ran over."""
    return data.derive(rows=without_counters(data.rows, only_spent=True)) if data.rows and data.piece else data


def some_rows(run: Interpreter, rows: Rows, key: Hashable = None) -> Rows:
    """An unknown subset. The same key gives the same subset."""
    cut = Cut("opaque", run.now()) if key is None else run.cut("opaque", key)
    return rows.restricted([Side(cut)])


def unknown_result(run: Interpreter, arguments: Arguments, name: str) -> Data:
    """What an unknown call returns: it learns nothing, and holds some of its arguments' rows."""
    tables = [leaf for value in arguments.values() for leaf in flattened(value) if type(leaf) is Data and leaf.rows]
    lead = leading(tables)
    if lead.rows is None or (lead.is_vague() and not lead.piece and not lead.rows.regions[0].source.purpose):
        return _new_value(run, arguments, name)
    extra = (arguments.spread or NO_MARKS).union(*[v.marks() for v in arguments.values() if v is not lead])
    rows = lead.rows if lead.current_piece() else some_rows(run, lead.rows)
    return lead.doubted(extra, rows=rows, form="unknown", name=None, grouping=None, window=None)


def _new_value(run: Interpreter, arguments: Arguments, name: str) -> Data:
    result = Data.fresh(name, marks=without_raw(arguments.marks()))
    given = [value.made.given("path") or value if type(value) is Handle else value for value in arguments.values()]
    loops = [loop for loop in run.loops if not loop.unrolled and loop.over != "folds"]
    if loops and any(map(may_vary, given)):
        result.piece = (loops[-1],)  # another one in each iteration
    else:
        result.trail = name, *map(identity, given)
    return result


def column_key(value: Data) -> Hashable:
    """Names a column by what it was read from, so that two masks of one column can be compared."""
    return frozenset((origin.source, origin.column, origin.offset) for origin in raw(value.marks())), value.name


def _from_items(run: Interpreter, items: Items, depth: int) -> Data:
    parts = [as_data(run, item, depth) for item in items.items if type(item) is not Const or item.own]
    if not parts:
        return Data(None, items.own)
    is_record = items.kind == "tuple" or (depth > 1 and not leading(parts).rows)
    if is_record and items.exact and len(items.items) > 1:
        return bundle([as_data(run, item, depth) for item in items.items])
    table = stacked(run, parts if items.exact else [gathered(part) for part in parts])
    if not items.exact and any(
        item.is_stack if type(item) is Data else type(item) is Items and not item.exact for item in items.items
    ):
        table = table.mapped(_without_recording_windows, is_stack=False)
    counts = any(type(item) is Number and item.amount.counter() for item in items.items)
    if table.rows is None and counts and not items.exact:
        table = Data.fresh("positions", form="index", marks=table.marks())
    # What a loop over rows collects afresh for each row is part of that row.
    within = tuple(loop for loop in run.loops if loop.over in ("rows", "recordings") and loop.began <= items.born)
    form = "array" if table.form == "unknown" or (table.form == "column" and len(parts) > 1) else table.form
    name = table.name if len(parts) == 1 else None
    return table.adding(
        items.own if table.rows is None else NO_MARKS,
        form=form,
        name=name,
        piece=(*within, *table.piece) if table.rows else (),
    )


def _from_mapping(run: Interpreter, mapping: Mapping, depth: int) -> Data:
    parts = [
        part.collapsed(part.marks(), form="column", name=key)
        for key, value in mapping.entries.items()
        for part in [as_data(run, value, depth)]
    ]
    for key, value in mapping.others:
        part = gathered(as_data(run, value, depth))
        parts.append(part.collapsed(part.marks() | without_raw(key.marks()), form="frame", name=None))
    return beside(parts).adding(mapping.own) if parts else Data(None, mapping.own, "frame")


def _from_dataset(run: Interpreter, instance: Instance, depth: int) -> Data:
    """A user's dataset class holds whatever its `__getitem__` or `__iter__` gives."""
    if instance.of.find("__getitem__"):
        with run.loop("rows") as loop:
            item = run.call_method(instance, "__getitem__", Arguments.of(Number(Amount.unknown(loop))))
        data = as_data(run, Items([item], exact=False), depth)
    elif instance.of.find("__iter__"):
        data = as_data(run, run.call_method(instance, "__iter__", Arguments.of()), depth)
    elif isinstance(instance.delegate, Data):
        data = instance.delegate
    else:
        data = Data.scalar(instance.marks())
    if data.is_vague() or (data.rows and data.rows.is_kind("unknown")):
        # Rows made up inside the class would be new ones at every use.
        data = as_data(run, instance.attributes.setdefault("<rows>", data))
    return data


def fold_indices(folds: Folds) -> Items:
    cut = folds.cut()
    return Items([Data(folds.rows.restricted([side]), NO_MARKS, "index") for side in fold_sides(cut)], "tuple")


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
    return table.mapped(
        lambda marks: frozenset(
            m._replace(only=sources) if type(m) is Origin and m.step in steps and not m.only else m for m in marks
        )
    )


def may_vary(value: Value) -> bool:
    """Whether a loop's iterations can each have another value here."""
    if type(value) is Const:
        return VARYING in value.value if isinstance(value.value, str) else False
    if type(value) is Data:
        return not value.trail or value.current_piece() is not None
    return not isinstance(value, Library | Instance)
