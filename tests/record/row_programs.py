"""Random programs that load, cut and join tables, with each cut made as the interpreter makes it."""

from functools import cache
from itertools import count
from typing import NamedTuple

from hypothesis import strategies as st
from real_rows import SIZE, World, interval, shuffled

from leakcheck.record.amounts import Amount
from leakcheck.record.rows import Side, fold_sides

ENOUGH = SIZE // 10
"""Two random parts of this size share 20 rows on average, and none about once in a billion times."""

BY_INTERVAL = ("split", "ordered split", "slice", "shuffled slice", "date", "price")
BY_PART = ("folds", "random parts", "sample", "mask", "class", "flag", "unknown")


class Step(NamedTuple):
    kind: str
    table: int
    """Counts back from the newest table."""
    variant: int
    """The seed, or the other table of a join. With the same table and kind, it gives the same cut again."""
    tenths: tuple[int, int]
    written: tuple[str, str]
    """How each bound is written."""


def steps(kinds=(*BY_INTERVAL, *BY_PART, "join", "join")):
    written = st.sampled_from(["number", "share of length", "from the end", "symbol"])
    return st.builds(
        Step,
        kind=st.sampled_from(kinds),
        table=st.integers(0, 7),
        variant=st.integers(0, 3),
        tenths=st.lists(st.integers(1, 9), min_size=2, max_size=2, unique=True).map(sorted).map(tuple),
        written=st.tuples(written, written),
    )


class Program(World):
    def __init__(self, steps=()):
        super().__init__()
        self.seeds = count()
        self.cut_of, self.length = cache(self._cut_of), cache(self.symbol)
        other, first = self.load(), self.load()
        self.everything = self.joined(first, other)
        self.tables = [self.everything, other, self.load(twin=first), first]
        self.sides = []
        for step in steps:
            self.run(step)

    def run(self, step):
        table = self.recent(step.table)
        if step.kind == "join":
            made = [self.joined(table, self.recent(step.table + 1 + step.variant))]
        else:
            sides = self.sides_for(step, table)
            self.sides += sides
            made = [self.narrowed(table, side) for side in sides]
        self.tables += [each for each in made if each not in self.tables and self.has_enough_rows(each)]

    def recent(self, back):
        return self.tables[-1 - back % len(self.tables)]

    def parts(self, step, table):
        """The table on one side of a cut, and on the other."""
        return [self.narrowed(table, side) for side in self.sides_for(step, table)[:2]]

    def has_enough_rows(self, table):
        if any(side.cut not in self.places for side in table.rows.sides()):
            return False  # so many regions that `union` gave up on them
        sizes = [(len(self.in_region(region)), region.may_be_empty) for region in table.rows.regions]
        return bool(table.real) and all(size >= ENOUGH or (may_be_empty and not size) for size, may_be_empty in sizes)

    def sides_for(self, step, table):
        """Sides of one cut, each followed by its complement."""
        by_value = step.kind in ("date", "price", "mask", "class", "flag")
        cut = self.cut_of(step.kind, self.everything if by_value else table, step.variant % 2)
        if step.kind in BY_INTERVAL:
            extent = 1 if cut.kind == "split" else len(self.places[cut])
            lower, upper = (self.bound(*each, extent) for each in zip(step.tenths, step.written, strict=True))
            sides = [interval(cut, upper=upper), interval(cut, lower=lower), interval(cut, lower, upper)]
        elif step.kind == "folds":
            sides = fold_sides(cut)[:1]
        else:
            sides = [Side(cut=cut, part=part) for part in range(2 if step.kind in ("random parts", "class") else 1)]
        return [each for side in sides for each in (side, side.complement())]

    def bound(self, tenths, written, extent):
        value, length = extent * tenths / 10, self.length(extent)
        if written == "share of length":
            return length.scaled(tenths / 10)
        if written == "from the end":
            return length.minus(Amount.of(extent - value))
        return self.symbol(value) if written == "symbol" else Amount.of(value)

    def _cut_of(self, kind, table, _variant):
        in_order, at_random = sorted(table.real), shuffled(table.real, next(self.seeds))
        first = self.everything.rows.sources()[0]
        by_flag = {source: source.root() is first for source in self.loaded}
        return {
            "split": lambda: self.by_share(at_random, shuffled=True),
            "ordered split": lambda: self.by_share(in_order),
            "slice": lambda: self.by_position("slice", in_order),
            "shuffled slice": lambda: self.by_position("slice", at_random, shuffled=True),
            "date": lambda: self.by_position("threshold", in_order, column="date"),
            "price": lambda: self.by_position("threshold", at_random, column="price"),
            "folds": lambda: self.by_part("folds", at_random, 3, shuffled=True),
            "random parts": lambda: self.by_part("split", at_random, 3, shuffled=True),
            "sample": lambda: self.by_part("sample", at_random, 2, shuffled=True),
            "mask": lambda: self.by_part("mask", sorted(in_order, key=lambda row: row % 2), 2),
            "class": lambda: self.by_part("mask", sorted(in_order, key=lambda row: row % 6), 3, class_of={"label"}),
            "flag": lambda: self.by_part("mask", in_order[::-1], 2, membership=by_flag),
            "unknown": lambda: self.by_part("unknown", in_order, 2),
        }[kind]()
