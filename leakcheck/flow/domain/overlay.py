"""Laying tables of one layout over each other, column by column."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import Any

from leakcheck.flow.domain.data import Column, Data, EditedColumns
from leakcheck.record.provenance import Marks, united


def overlaid(tables: list[Data], **changes: Any) -> Data:
    """Column by column, the marks of tables that have the same layout. The first gives everything else."""
    first = tables[0]
    if len(tables) == 1:
        return first.derive(**changes)
    shared = _shared_by(tables)
    widenings = max([table.widenings for table in tables])
    dropped = first.dropped.union(*[table.dropped for table in tables])
    columns, differing = _common_columns(tables)
    for name in differing:
        if name in dropped or not any(name in table.columns for table in tables):
            columns.pop(name, None)
            continue
        known = [(table, table.columns[name]) for table in tables if name in table.columns]
        if len(known) == len(tables) and all(column is known[0][1] for _, column in known):
            column = known[0][1]
            columns[name] = (
                column._replace(widenings=widenings) if all(c.widenings == t.widenings for t, c in known) else column
            )
            continue
        holders = [t for t in tables if name in t.columns or t.rest is not None]
        certain = all(column.widenings == table.widenings for table, column in known) and (len(holders) == len(tables))
        built = next((column.built for _, column in known if column.built), None)
        own = [t.columns[name].marks if name in t.columns else t.marks_of(name) for t in holders]
        columns[name] = Column(united(*own), built, widenings if certain else -1)
    rests = [table.rest for table in tables if table.rest is not None]
    rest = united(*rests) if rests else None
    return first.derive(columns=columns, shared=shared, rest=rest, dropped=dropped, widenings=widenings, **changes)


def _shared_by(tables: list[Data]) -> Marks:
    """What every column of the result has. Where the tables' columns differ, the rest moves into each column."""
    first, shared = tables[0], [table.shared for table in tables]
    if shared.count(first.shared) == len(shared):
        return first.shared
    if all(table.columns.keys() == first.columns.keys() for table in tables):
        return united(*shared)
    common = first.shared.intersection(*shared)
    for table in tables:
        table.named(but=common)
    return common


def _common_columns(tables: list[Data]) -> tuple[dict[Hashable, Column], Iterable[Hashable]]:
    """The columns to start from, and the names at which the tables may differ."""
    if not any(versions := [table.columns for table in tables]):
        return {}, ()
    if all(table.widenings == tables[0].widenings for table in tables):
        for base in (*versions, *(v.base for v in versions if isinstance(v, EditedColumns) and v.base is not None)):
            edits = [v.edited for v in versions if isinstance(v, EditedColumns) and v.base is base]
            if len(edits) + sum(version is base for version in versions) == len(versions):
                return dict(base), dict.fromkeys(name for edited in edits for name in edited)
    return {}, dict.fromkeys(name for version in versions for name in version)
