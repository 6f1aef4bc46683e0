"""What is known of a table at one moment: where it came from, and what has been done to its columns."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, NamedTuple

Origin = tuple[Hashable, ...]
Columns = frozenset[str] | None
"""None where they are not known, and so may be any."""
Form = Literal["frame", "column", "array", "vector", "unknown"]
"""An `array` has two dimensions, and a `vector` one."""
Kind = Literal["fill", "cast", "removal", "other"]
"""A `fill` draws on the column's own values, and a `cast` is from one type of number to another."""


class Change(NamedTuple):
    code: str
    """With the table's own name left out, so that it can be compared between tables."""
    columns: Columns = None
    spares: bool = False
    """It affects every column but those."""
    kind: Kind = "other"

    def affects(self, columns: Columns) -> bool:
        if columns is None or self.columns is None:
            return True
        return not columns <= self.columns if self.spares else not columns.isdisjoint(self.columns)


class Version(NamedTuple):
    origin: Origin
    """What made the table, then each split that it went through, as (call, side)."""
    rows: Hashable
    """Equal only for the same rows in the same order."""
    form: Form = "unknown"
    changes: tuple[Change, ...] = ()

    @staticmethod
    def new(maker: Hashable, form: Form = "unknown") -> Version:
        return Version((maker,), maker, form)

    def changed(self, change: Change, form: Form | None = None) -> Version:
        return Version(self.origin, self.rows, form or self.form, (*self.changes, change))

    def narrowed(self, columns: Columns, code: str, form: Form) -> Version:
        kept = [change for change in self.changes if change.affects(columns)]
        return Version(self.origin, self.rows, form, (*kept, Change(code, columns, spares=True, kind="removal")))

    def refiltered(self, by: Hashable) -> Version:
        return Version(self.origin, (self.rows, by), self.form, self.changes)

    def can_stand_for(self, other: Version, *, exactly: bool) -> bool:
        """Whether its values are of the other's kind and scale. Unless `exactly`, it may have more columns."""
        ours, theirs = ([change for change in each.changes if change.kind != "fill"] for each in (self, other))
        if not exactly:
            ours = [change for change in ours if change.kind != "removal" or change not in theirs]
            theirs = [change for change in theirs if change.kind != "removal"]
        codes = [change.code for change in theirs]
        rest = ours[len(codes) :]
        return [change.code for change in ours[: len(codes)]] == codes and all(each.kind == "cast" for each in rest)
