"""Symbolic rows and amounts, each beside the real row numbers or the real number that it stands for."""

import math
import random
from functools import cache
from typing import NamedTuple

from leakcheck.record.amounts import Amount
from leakcheck.record.places import Moment
from leakcheck.record.rows import Cut, Rows, Side, Source, union

SIZE = 2000
"""The rows in each source."""


def fact(of, **fields):
    """The one place that makes the record's facts, and fills in what the algebra does not read."""
    at = Moment(**dict.fromkeys(Moment._fields) | {"serial": fields.pop("serial", 0), "arms": (), "loops": ()})
    return at if of is Moment else of(at=at, name="", **fields)


def value_of(amount, values):
    return sum(weight * math.prod(values[symbol] for symbol in monomial) for monomial, weight in amount.terms)


class Table(NamedTuple):
    rows: Rows
    real: frozenset[int]


class World:
    """One run of a program. A cut gives each row that it divides a part, and a position for bounds to compare."""

    def __init__(self):
        self.values, self.loaded, self.places = {}, {}, {}
        self.on_side = cache(self._on_side)

    def load(self, twin=None):
        source = fact(Source, kind="loaded", twin=twin and twin.rows.sources()[0])
        start = len(self.loaded) * SIZE
        self.loaded[source] = twin.real if twin else frozenset(range(start, start + SIZE))
        return Table(Rows.of(source), self.loaded[source])

    def symbol(self, value):
        amount = Amount.unknown()
        self.values[amount.symbols()[0]] = value
        return amount

    def cut(self, kind, places, **facts):
        cut = fact(Cut, kind=kind, serial=len(self.places), **facts)
        self.places[cut] = places
        return cut

    def by_position(self, kind, order, /, **facts):
        return self.cut(kind, {row: (0, position) for position, row in enumerate(order)}, **facts)

    def by_share(self, order, **facts):
        return self.cut("split", {row: (0, position / len(order)) for position, row in enumerate(order)}, **facts)

    def by_part(self, kind, order, count, **facts):
        """Equal runs of the rows, numbered from 0."""
        return self.cut(kind, {row: (position * count // len(order), 0) for position, row in enumerate(order)}, **facts)

    def narrowed(self, table, *sides):
        return Table(table.rows.narrowed(sides), table.real.intersection(*map(self.on_side, sides)))

    def joined(self, *tables):
        rows = union([table.rows for table in tables], fact(Moment))
        return Table(rows, frozenset().union(*(table.real for table in tables)))

    def in_region(self, region):
        return self.loaded[region.source].intersection(*map(self.on_side, region.sides))

    def _on_side(self, side):
        lower = -math.inf if side.lower is None else round(value_of(side.lower, self.values), 6)
        upper = math.inf if side.upper is None else round(value_of(side.upper, self.values), 6)
        places = self.places[side.cut].items()
        return frozenset(
            row for row, (part, at) in places if (part == side.part and lower <= at < upper) == side.inside
        )


def shuffled(rows, seed):
    return random.Random(seed).sample(sorted(rows), len(rows))


def interval(cut, lower=None, upper=None):
    lower, upper = (Amount.of(bound) if isinstance(bound, int | float) else bound for bound in (lower, upper))
    return Side(cut=cut, lower=lower, upper=upper)
