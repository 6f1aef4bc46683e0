"""Combining tables."""

from __future__ import annotations

from collections.abc import Callable, Hashable

from leakcheck.flow.domain.data import Column, Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.values import (
    VARYING,
    Arguments,
    Const,
    Deferred,
    Folds,
    Items,
    Library,
    Value,
)
from leakcheck.record.builder import take, without_counters
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, learned, raw, widen
from leakcheck.record.rows import ONE_ROW, Part, Rows, Source, fold_sides, separating_cut

_MAY_DEFER = frozenset({Deferred, Items})


def with_rows(data: Data) -> Rows:
    """The rows of something that is being used as a table, whatever we took it for."""
    if data.rows is None:
        source = Source("a table", "built" if is_built(data) else "unknown")
        data.become(data.derive(rows=Rows.of(source), rest=(data.rest or NO_MARKS) | {Origin(source)}))
    assert data.rows is not None
    return data.rows


def leading(tables: list[Data]) -> Data:
    """The one whose rows a row-by-row result has: not a statistic, a lookup table or a setting."""

    if len(tables) == 1:
        return tables[0]

    def rank(table: Data) -> int:
        if table.rows is None or table.rows.is_kind("built"):
            return bool(table.rows)
        return 2 if table.rows.is_kind("groups", "noise") else 3 if type(table) is Unknown else 4

    return max(tables, key=rank) if tables else Rowless()


def beside(tables: list[Data]) -> Data:
    """The columns of all, for the same rows."""
    lead = leading(tables)
    columns: dict[Hashable, Column] = {}
    rests: list[Marks] = []
    for table in tables:
        if table.form == "column" and table.name is not None:
            columns[table.name] = Column(table.marks(), table.built)
            continue
        for name, column in table.named().items():
            shared = columns[name].marks if name in columns else NO_MARKS
            columns[name] = Column(
                column.marks | shared, column.built, 0 if column.widenings == table.widenings else -1
            )
        if table.rest is not None:
            rests.append(table.rest_marks() if table.form == "frame" else widen(table.rest_marks()))
    form = "frame" if columns or any(table.form == "frame" for table in tables) else "array"
    rest = NO_MARKS.union(*rests) if rests else None
    dropped = frozenset[Hashable]().union(*[table.dropped for table in tables]).difference(columns)
    annexed = lead.annexed | (learned(rest or NO_MARKS) - lead.marks())
    return lead.derive(
        columns=columns, rest=rest, annexed=annexed, dropped=dropped, widenings=0, form=form, name=None, grouping=None
    )


def bundle(parts: list[Data]) -> Data:
    columns = {position: Column(part.marks()) for position, part in enumerate(parts)}
    lead = leading(parts) if parts else Rowless()
    if lead.rows and ONE_ROW not in lead.grain and (item := parts[-1]).rows and ONE_ROW in item.grain:
        is_other_part = item.rows.sources() == lead.rows.sources() and separating_cut(lead.rows, item.rows)
        lead = lead.derive(rows=item.rows.with_grain(*lead.grain)) if is_other_part else lead
    return lead.derive(columns=columns, rest=None, dropped=frozenset(), widenings=0, form="bundle", name=None)


def gathered(data: Data) -> Data:
    """Rows or windows that a loop took one at a time are, together, the rows that it ran over."""
    return data.derive(rows=without_counters(data.rows, only_spent=True)) if data.rows and data.grain else data


def column_key(value: Data) -> Hashable:
    """Names a column by what it was read from, so that two masks of one column can be compared."""
    return frozenset((origin.source, origin.column, origin.offset) for origin in raw(value.marks())), value.name


def fold_indices(folds: Folds) -> Items:
    cut = folds.cut()
    return Items([Data(take(folds.rows, side), NO_MARKS, "index") for side in fold_sides(cut)], "tuple")


def may_vary(value: Value) -> bool:
    """Whether a loop's iterations can each have another value here."""
    if type(value) is Const:
        return VARYING in value.value if isinstance(value.value, str) else False
    if isinstance(value, Data):
        return not value.trail or value.current() is not None
    return not isinstance(value, Library | Instance)


def resolved(value: Value, table: Data) -> Value:
    if type(value) is Deferred:
        return value.resolve(table)
    if type(value) is Items and any(type(item) is Deferred for item in value.items):
        return Items([resolved(item, table) for item in value.items], value.kind, value.exact)
    return value


def resolved_arguments(arguments: Arguments, table: Data) -> Arguments:
    if _MAY_DEFER.isdisjoint(map(type, arguments.values())):
        return arguments
    keywords = {name: resolved(value, table) for name, value in arguments.keywords.items()}
    return Arguments([resolved(value, table) for value in arguments.positional], keywords, arguments.spread)


def later(operands: list[Value], operation: Callable[..., Value]) -> Deferred:
    return Deferred(lambda table: operation(*[resolved(operand, table) for operand in operands]))


def identified(data: Data) -> Data:
    """Values that were built by hand, as labels often are, can be recognised again like a column that was read."""
    if data.marks() or data.is_structural:
        return data
    return data.derive(rest=data.rest or NO_MARKS, condition=data.condition).adding(by_hand(), condition=data.condition)


def by_hand() -> Marks:
    return frozenset({Origin(Source("values built by hand", "built"))})


def identify(data: Data) -> Data:
    """In place, for what turns out to be labels only as it is used."""
    if not data.marks() and not data.is_structural and data.form != "index":
        data.become(identified(data))
    return data


def is_built(data: Data) -> bool:
    return data.form in ("array", "column") and any(o.source and o.source.kind == "built" for o in raw(data.marks()))


def as_labels(data: Data) -> Data:
    """Values built by hand have rows once they are tested or picked from."""
    if type(data) is Rowless and is_built(data) and not data.influences():
        condition = data.condition
        with_rows(data)
        data.condition = condition
    return data


def common_part(tables: list[Data]) -> Part | None:
    """What rows that are used together are called. Training rows are also brought along, as a graph or a scale."""
    parts = [table.part for table in tables if table.part and (table.rows or not table.influences())]
    return next((part for part in parts if part.purpose != "train"), parts[0] if parts else None)


def _is_part(rows: Rows) -> bool:
    return bool(rows.sides()) or any(source.purpose for source in rows.sources())


def leading_input(tables: list[Data]) -> Data:
    """Of a network's inputs, the one that says which rows it is run on: a batch or a part before a whole table."""
    picked = [table for table in tables if type(table) is Table and (table.current() or _is_part(table.rows))]
    batches = [table for table in picked if table.current() or table.rows.is_divided()]
    named = (table.part for table in tables if table.part and table.part.purpose != "train")
    part = common_part([*batches]) or common_part(tables) or next(named, None)
    own = [table for table in batches or picked if table.part is part]
    return leading([*(own or batches or tables)]).derive(part=part)
