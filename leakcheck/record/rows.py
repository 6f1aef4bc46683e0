"""Symbolic sets of rows, and how two of them relate."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

from leakcheck.record.amounts import ONE
from leakcheck.record.places import Loop, Moment, exclusive

if TYPE_CHECKING:
    from leakcheck.record.amounts import Amount, Symbol
    from leakcheck.record.events import Clue
    from leakcheck.record.provenance import Marks

_MOST_REGIONS = 12

SourceKind = Literal["loaded", "argument", "unknown", "noise", "groups"]
Purpose = Literal["train", "validation", "test"]


class Source:
    """Rows that entered the program together."""

    purpose: Purpose | None = None
    is_named = False
    has_known_path = False
    twin: Source | None = None
    parent: Rows | None = None
    """The rows that were aggregated, where each row here is a group of them."""
    clues: tuple[Clue, ...] = ()
    at: Moment | None = None

    def __init__(self, name: str, kind: SourceKind) -> None:
        self.name = name
        self.kind = kind

    def root(self) -> Source:
        """Sources that hold the same rows side by side share a root."""
        source = self
        while source.twin:
            source = source.twin
        return source

    def is_held_out(self) -> bool:
        return self.purpose in ("validation", "test")


CutKind = Literal["split", "folds", "sample", "slice", "threshold", "mask", "parts", "opaque"]


class Cut:
    """One way of dividing rows. An `opaque` cut stands for whatever an unknown function did to them."""

    shuffled = False
    mixes = False
    """Puts neighbouring rows on both sides: any shuffle, and plain K-fold."""
    grouped = False
    stratified = False
    ignores_groups = False
    loop: Loop | None = None
    """The loop that goes through its parts."""
    subject: str | None = None
    of_positions = False
    is_forward = False
    is_inner = False
    """Made by a fit for its own monitoring."""
    column: Hashable = None
    column_name: Hashable = None
    class_of: Marks = frozenset()
    """What was compared, where the cut picks the rows with one value."""
    membership: dict[Source, bool] | None = None
    """Sources known to lie wholly inside or outside."""

    def __init__(self, kind: CutKind, at: Moment, name: str = "") -> None:
        self.kind = kind
        self.at = at
        self.arms = at.arms
        self.name = name
        self.taken: set[Side] = set()
        self.uses = [at]
        """A seeded split can be made again."""

    def divides(self) -> bool:
        """Whether the code used more than one of its parts: a split, and not just a filter."""
        return len(self.taken) > 1 and self.kind not in ("opaque", "parts")

    def made_before(self, serial: int) -> Moment:
        return next((use for use in reversed(self.uses) if use.serial < serial), self.at)

    def is_arbitrary(self) -> bool:
        """Whether its parts have nothing to do with those of any other cut."""
        return self.shuffled or self.kind == "folds"


class Side(NamedTuple):
    """One part of a cut: a numbered part or an interval, or everything but that."""

    cut: Cut
    part: Hashable = 0
    lower: Amount | None = None
    upper: Amount | None = None
    inside: bool = True

    def complement(self) -> Side:
        if (self.lower is None) != (self.upper is None):
            return Side(self.cut, self.part, self.upper, self.lower)
        return self._replace(inside=not self.inside)

    def is_set_apart(self) -> bool:
        """Whether the code put these rows aside, as opposed to keeping them for training or filtering them."""
        if self.cut.kind in ("split", "folds"):
            return self.inside and (bool(self.part) or self.lower is not None)
        if self.cut.kind == "sample":
            return self.complement() in self.cut.taken and bool(self.part) == self.inside
        if self.cut.kind == "mask":
            return self.inside and self.cut.of_positions and self.complement() in self.cut.taken
        has_front = self.cut.shuffled or any(other.lower is None and other.upper for other in self.cut.taken)
        return self.lower is not None and self.inside and has_front and not self.lower.counter()


class Region(NamedTuple):
    source: Source
    sides: frozenset[Side] = frozenset()
    may_be_empty: bool = False
    """A filter on several sources at once can take nothing from one of them."""


class Ordering:
    """An order other than the one in which the rows were loaded."""

    descending = False

    def __init__(self, shuffled: bool, stable: bool = True) -> None:
        self.shuffled = shuffled
        self.stable = stable


class Rows(NamedTuple):
    regions: tuple[Region, ...]
    order: Ordering | None = None

    @staticmethod
    def of(source: Source) -> Rows:
        return Rows((Region(source),))

    def restricted(self, sides: Iterable[Side]) -> Rows:
        regions = self.regions
        for side in sides:
            side.cut.taken.add(side)
            regions = _restricted(regions, side)
        return Rows(regions, self.order)

    def reordered(self, order: Ordering | None) -> Rows:
        return Rows(self.regions, order)

    def without(self, sides: set[Side]) -> Rows:
        regions = (region._replace(sides=region.sides - sides) for region in self.regions)
        return Rows(tuple(dict.fromkeys(regions)), self.order)

    def sources(self) -> list[Source]:
        return list(dict.fromkeys(region.source for region in self.regions))

    def sides(self) -> set[Side]:
        return {side for region in self.regions for side in region.sides}

    def common_sides(self) -> frozenset[Side]:
        return self.regions[0].sides.intersection(*(region.sides for region in self.regions))

    def is_shuffled(self) -> bool:
        return bool(self.order and self.order.shuffled)

    def is_kind(self, *kinds: SourceKind) -> bool:
        return self.regions[0].source.kind in kinds


def _restricted(regions: tuple[Region, ...], side: Side) -> tuple[Region, ...]:
    if known := side.cut.membership:
        kept = tuple(region for region in regions if known.get(region.source, side.inside) == side.inside)
        if kept and all(region.source in known for region in regions):
            return kept
    possible = [region for region in regions if not any(disjoint(side, other) for other in region.sides)] or regions
    doubtful = not side.cut.is_arbitrary() and len({region.source for region in possible}) > 1
    return tuple(Region(r.source, r.sides | {side}, r.may_be_empty or doubtful) for r in possible)


def union(parts: list[Rows], at: Moment) -> Rows:
    regions = tuple(dict.fromkeys(region for part in parts for region in part.regions))
    if len(regions) > 1:
        regions = _rejoined(regions)
    if len(regions) > _MOST_REGIONS:
        shared: dict[Source, frozenset[Side]] = {}
        for region in regions:
            shared[region.source] = shared.get(region.source, region.sides) & region.sides
        some = Side(Cut("opaque", at))
        regions = tuple(Region(source, sides | {some}) for source, sides in shared.items())[:_MOST_REGIONS]
    return Rows(regions, parts[0].order if len(regions) == len(parts[0].regions) else None)


def align(first: Rows, second: Rows) -> None:
    """Note that two arrays which are used side by side hold the same rows."""
    if len(first.regions) == len(second.regions) == 1 and first.regions[0].sides == second.regions[0].sides:
        one, other = first.regions[0].source.root(), second.regions[0].source.root()
        compatible = not (one.purpose and other.purpose) or one.purpose == other.purpose
        if one is not other and compatible and "groups" not in (one.kind, other.kind):
            other.twin = one
            one.purpose = one.purpose or other.purpose


def overlaps(first: Rows, second: Rows, filters_meet: bool = False) -> bool:
    """True only where some row is certain to be in both.

    With `filters_meet`, filters on different columns are taken to share rows, if a random split came after.
    """
    shared = [(a, b) for a in first.regions for b in second.regions if _regions_overlap(a, b, filters_meet)]
    if any(not (a.may_be_empty or b.may_be_empty) for a, b in shared):
        return True
    return bool(shared) and (contains(first, second) or contains(second, first))


def contains(outer: Rows, inner: Rows) -> bool:
    """True only where every row of `inner` is certain to be in `outer`."""
    return all(any(_region_contains(a, b) for a in outer.regions) for b in inner.regions)


def separating_cut(training: Rows, other: Rows) -> Cut | None:
    """The cut that sets `other` apart from the training rows, if there is one."""
    ours, theirs = training.sides(), other.sides()
    cuts = [a.cut for a in ours for b in theirs if a.cut is b.cut and disjoint(a, b) and b not in ours]
    if not cuts:
        # Different filters of one table, such as two date ranges, whose bounds cannot be compared.
        left, right = ({s.cut for s in sides if s.cut.kind != "opaque"} for sides in (ours - theirs, theirs - ours))
        cuts = list(right) if left else []
    return max(cuts, key=lambda cut: cut.at.serial, default=None)


def disjoint(a: Side, b: Side) -> bool:
    if a.cut is not b.cut:
        return False
    if a.inside != b.inside:
        return _within(*((a, b.complement()) if a.inside else (b, a.complement())))
    if not a.inside:
        return False
    if a.part != b.part:
        return a.cut.kind != "parts"
    return _at_most(a.upper, b.lower) or _at_most(b.upper, a.lower)


def _at_most(left: Amount | None, right: Amount | None) -> bool:
    return left is not None and right is not None and left.minus(right).sign() in (0, -1)


def _within(inner: Side, outer: Side) -> bool:
    if inner == outer:
        return True
    return (
        inner.cut is outer.cut
        and inner.inside
        and outer.inside
        and inner.part == outer.part
        and (outer.lower is None or _at_most(outer.lower, inner.lower))
        and (outer.upper is None or _at_most(inner.upper, outer.upper))
    )


def _intervals_meet(a: Side, b: Side) -> bool:
    def before(lower: Amount | None, upper: Amount | None) -> bool:
        return lower is None or upper is None or lower.minus(upper).sign() == -1

    is_interval = a.cut is b.cut and a.cut.kind in ("split", "slice", "threshold") and a.inside and b.inside
    return is_interval and before(a.lower, b.upper) and before(b.lower, a.upper)


def _unmet(sides: frozenset[Side], by: frozenset[Side]) -> list[Side]:
    return [side for side in sides - by if not any(_within(other, side) for other in by)]


def _region_contains(outer: Region, inner: Region) -> bool:
    return outer.source.root() is inner.source.root() and not _unmet(outer.sides, inner.sides)


def _regions_overlap(a: Region, b: Region, filters_meet: bool) -> bool:
    if a.source.root() is not b.source.root():
        return False
    if any(disjoint(x, y) for x in a.sides for y in b.sides):
        return False
    left, right = _unmet(a.sides, b.sides), _unmet(b.sides, a.sides)
    if not left or not right:
        return True
    whole = [[side for side in sides if side.cut.kind != "sample"] for sides in (left, right)]
    if len(whole[0]) == len(whole[1]) == 1 and _intervals_meet(whole[0][0], whole[1][0]):
        return True
    if any(side.cut.kind in ("opaque", "parts") for side in left + right):
        return False
    if any(x.cut is y.cut or exclusive(x.cut.arms, y.cut.arms) for x in left for y in right):
        return False
    chosen = [[side for side in sides if not side.cut.is_arbitrary()] for sides in (left, right)]
    if not chosen[0] or not chosen[1]:
        return True
    unrelated = all(
        x.cut.column != y.cut.column and x.cut.column and y.cut.column for x in chosen[0] for y in chosen[1]
    )
    return filters_meet and unrelated and any(side.cut.kind in ("split", "folds") for side in right)


def fold_sides(cut: Cut) -> tuple[Side, Side]:
    return Side(cut, 1, inside=False), Side(cut, 1)


def _rejoined(regions: tuple[Region, ...]) -> tuple[Region, ...]:
    """The rows where a condition holds and those where it does not are, together, as if it had not been tested."""
    for region in regions[:_MOST_REGIONS]:
        for side in region.sides:
            other = region._replace(sides=region.sides - {side} | {side.complement()})
            if side.cut.kind == "mask" and not side.cut.class_of and other in regions:
                whole = region._replace(sides=region.sides - {side})
                return _rejoined(tuple(dict.fromkeys(whole if each in (region, other) else each for each in regions)))
    return regions


def without_warm_up(training: Rows, rows: Rows) -> Rows:
    """A test slice that starts early, to give its first window a past, predicts only for the rows after that."""
    for side in rows.common_sides():
        for earlier in training.common_sides():
            starts_early = side.lower and earlier.upper and not side.cut.shuffled and _intervals_meet(earlier, side)
            if starts_early and not _within(side, earlier):
                return rows.without({side}).restricted([side._replace(lower=earlier.upper)])
    return rows


def without_counters(rows: Rows, only_spent: bool = False) -> Rows:
    """All the rows that a loop goes through, given its current row, window or batch."""
    for side in rows.sides():
        counter = side.lower.counter() if side.lower and side.upper else None
        if counter and counter.loop and not (only_spent and counter.loop.active):
            swept = _swept(side, counter)
            regions = (r._replace(sides=r.sides - {side} | swept) if side in r.sides else r for r in rows.regions)
            rows = Rows(tuple(dict.fromkeys(regions)), rows.order)
    return rows


def _swept(side: Side, counter: Symbol) -> set[Side]:
    if counter.bounds is None or side.lower is None or side.upper is None:
        return set()
    first, last = side.lower.at(counter, counter.bounds[0]), side.upper.at(counter, counter.bounds[1].minus(ONE))
    if first.counter() or last.counter():
        return set()
    # A loop that runs to the end and starts within a window's length of the top covers the table.
    upper = None if last.reaches_end() else last
    lower = (
        None if first.sign() in (0, -1) or (upper is None and not any(s.is_length for s in first.symbols())) else first
    )
    swept = side._replace(lower=lower, upper=upper)
    side.cut.taken.update([swept] if lower or upper else [])
    return {swept} if lower or upper else set()
