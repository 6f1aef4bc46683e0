"""Symbolic sets of rows, and how two of them relate."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, NamedTuple

from leakcheck.record.frozen import Frozen
from leakcheck.record.places import Loop, Moment, PathCondition, Unit, exclusive

if TYPE_CHECKING:
    from leakcheck.record.amounts import Amount
    from leakcheck.record.events import Clue
    from leakcheck.record.losses import Loss
    from leakcheck.record.provenance import Marks

_MOST_REGIONS = 12

SourceKind = Literal["loaded", "argument", "unknown", "noise", "built", "groups"]
Purpose = Literal["train", "validation", "test"]


class Source(Frozen):
    """Rows that entered the program together."""

    name: str
    kind: SourceKind
    purpose: Purpose | None = None
    is_named: bool = False
    is_archive: bool = False
    """Each name in it is an array with rows of its own."""
    has_known_path: bool = False
    twin: Source | None = None
    parent: Rows | None = None
    """The rows that were aggregated, where each row here is a group of them."""
    clues: tuple[Clue, ...] = ()
    at: Moment | None = None
    other_axis: Source | None = None
    """A table's columns are a set of rows too, since it may be transposed. Each axis knows the other."""
    is_columns: bool = False
    loss: Loss | None = None
    """Why it is not known where the rows came from."""
    is_cache: bool = False
    """A file in which the program keeps, between runs, what it otherwise computes."""

    def root(self) -> Source:
        """Sources that hold the same rows side by side share a root."""
        source = self
        while source.twin:
            source = source.twin
        return source

    def is_held_out(self) -> bool:
        return self.purpose in ("validation", "test")


class Part(Frozen):
    """Rows that the code calls training, validation or test rows. It counts only where the data flow says nothing."""

    purpose: Purpose
    regions: tuple[Region, ...]
    """Those that it had when it was named."""
    made_from: Hashable = None
    """The arguments of the project's own data set or function that gave it."""
    depth: int = 0
    """In calls, of the code that named it."""


CutKind = Literal["split", "folds", "sample", "slice", "threshold", "mask", "parts", "unknown"]


class Cut(Frozen):
    """One way of dividing rows. An `unknown` cut stands for whatever was done to them that we could not follow."""

    kind: CutKind
    at: Moment
    name: str = ""
    arms: PathCondition = ()
    """What holds wherever it is made."""
    taken: frozenset[Side] = frozenset()
    """The parts that the program went on with."""
    uses: tuple[Moment, ...] = ()
    """A seeded split can be made again."""
    shuffled: bool = False
    mixes: bool = False
    """Puts neighbouring rows on both sides: any shuffle, and plain K-fold."""
    order: Ordering | None = None
    """Of the rows that a slice was taken from."""
    grouped: bool = False
    stratified: bool = False
    ignores_groups: bool = False
    loop: Loop | None = None
    """The loop that goes through its parts."""
    subject: str | None = None
    of_positions: bool = False
    is_forward: bool = False
    is_inner: bool = False
    """Made by a fit for its own monitoring."""
    column: Hashable = None
    column_name: Hashable = None
    tested: Marks = frozenset()
    """The source columns that its condition reads."""
    judges: Marks = frozenset()
    """Its condition sets predictions against labels, so the size of a part is a score."""
    picks_class: bool = False
    """Each part is the rows with one value."""
    membership: Mapping[Source, bool] | None = None
    """Sources known to lie wholly inside or outside."""
    purposes: Mapping[Hashable, Purpose | None] = MappingProxyType({})
    """What the parts are for, where only their names say so."""

    def divides(self) -> bool:
        """Whether the code used more than one of its parts: a split, and not just a filter."""
        return len(self.taken) > 1 and self.kind not in ("unknown", "parts")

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
        if self.inside and (self.lower is None) != (self.upper is None):
            return Side(self.cut, self.part, self.upper, self.lower)
        return self._replace(inside=not self.inside)

    def purpose(self) -> Purpose | None:
        return self.cut.purposes.get(self.part) if self.inside else None

    def moves_with(self) -> Loop | None:
        counter = self.lower.counter() if self.lower else None
        return counter.loop if counter else None

    def is_batch(self) -> bool:
        """Whether a loop moves it along from the first row on."""
        counter = self.lower.counter() if self.lower else None
        return bool(self.inside and self.lower and counter and not self.lower.without(counter).terms)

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


class Ordering(Frozen):
    """An order other than the one in which the rows were loaded."""

    shuffled: bool
    stable: bool = True
    descending: bool = False


class Grain(NamedTuple):
    """The rows are taken one unit at a time: while the loop runs, they are just its current row, window or file."""

    unit: Unit
    loop: Loop


ONE_ROW = Grain("rows", Loop(0))
"""Its loop never ends: a single row, wherever it goes."""


class Rows(NamedTuple):
    regions: tuple[Region, ...]
    order: Ordering | None = None
    grain: tuple[Grain, ...] = ()
    """Outermost first, as for the windows of each recording."""

    @staticmethod
    def of(source: Source) -> Rows:
        return Rows((Region(source),))

    def narrowed(self, sides: Iterable[Side]) -> Rows:
        regions = self.regions
        for side in sides:
            regions = _restricted(regions, side)
        return Rows(regions, self.order, self.grain)

    def reordered(self, order: Ordering | None) -> Rows:
        return Rows(self.regions, order, self.grain)

    def without(self, sides: set[Side]) -> Rows:
        regions = (region._replace(sides=region.sides - sides) for region in self.regions)
        return Rows(tuple(dict.fromkeys(regions)), self.order, self.grain)

    def with_grain(self, *grain: Grain) -> Rows:
        return Rows(self.regions, self.order, grain)

    def sources(self) -> list[Source]:
        regions = self.regions
        return [regions[0].source] if len(regions) == 1 else list({region.source: None for region in regions})

    def sides(self) -> set[Side]:
        found: set[Side] = set()
        for region in self.regions:
            found |= region.sides
        return found

    def common_sides(self) -> frozenset[Side]:
        found = self.regions[0].sides
        for region in self.regions[1:]:
            found &= region.sides
        return found

    def is_divided(self) -> bool:
        """Whether each region is one part of a split."""
        return all(any(side.cut.divides() and not side.moves_with() for side in each.sides) for each in self.regions)

    def is_shuffled(self) -> bool:
        return bool(self.order and self.order.shuffled)

    def is_kind(self, *kinds: SourceKind) -> bool:
        return self.regions[0].source.kind in kinds


def _restricted(regions: tuple[Region, ...], side: Side) -> tuple[Region, ...]:
    if known := side.cut.membership:
        kept = tuple(region for region in regions if known.get(region.source, side.inside) == side.inside)
        if kept and all(region.source in known for region in regions):
            return kept
    if len(regions) == 1:
        return (Region(regions[0].source, regions[0].sides | {side}, regions[0].may_be_empty),)
    possible = [region for region in regions if not any(disjoint(side, other) for other in region.sides)] or regions
    doubtful = not side.cut.is_arbitrary() and len(possible) > 1
    return tuple(Region(r.source, r.sides | {side}, r.may_be_empty or doubtful) for r in possible)


def union(parts: list[Rows], at: Moment) -> Rows:
    regions = tuple(dict.fromkeys(region for part in parts for region in part.regions))
    if len(regions) > 1:
        regions = _rejoined(regions)
    if len(regions) > _MOST_REGIONS:
        shared: dict[Source, frozenset[Side]] = {}
        for region in regions:
            shared[region.source] = shared.get(region.source, region.sides) & region.sides
        some = Side(Cut("unknown", at, arms=at.arms, uses=(at,)))
        regions = tuple(Region(source, sides | {some}) for source, sides in shared.items())
        if len(regions) > _MOST_REGIONS:
            regions = (*regions[: _MOST_REGIONS - 1], Region(Source("other tables", "unknown")))
    return Rows(regions, parts[0].order if len(regions) == len(parts[0].regions) else None, parts[0].grain)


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
        left, right = (
            {s.cut for s in sides if s.cut.kind != "unknown" and not s.is_batch()}
            for sides in (ours - theirs, theirs - ours)
        )
        cuts = list(right) if left else []
    if not cuts and any(side.purpose() == "train" for side in ours - theirs):
        cuts = [side.cut for side in theirs - ours if side.purpose() in ("validation", "test")]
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
    if not a.sides or not b.sides:
        return True
    if any(disjoint(x, y) for x in a.sides for y in b.sides):
        return False
    left, right = _unmet(a.sides, b.sides), _unmet(b.sides, a.sides)
    if not left or not right:
        return True
    if len(left) == len(right) == 1 and _are_two_folds(left[0], right[0]):
        return True
    whole = [[side for side in sides if side.cut.kind != "sample"] for sides in (left, right)]
    if len(whole[0]) == len(whole[1]) == 1 and _intervals_meet(whole[0][0], whole[1][0]):
        return not any(side.cut is whole[0][0].cut and not side.inside for side in a.sides)
    if any(
        x.cut.order and x.cut.order is y.cut.order and x.cut is not y.cut for x in left + right for y in left + right
    ):
        return False  # slices of one shuffle are not independent draws
    if any(side.cut.kind in ("unknown", "parts") for side in left + right):
        return _dealt_afterwards(left, right) or _dealt_afterwards(right, left)
    if any(x.cut is y.cut or exclusive(x.cut.arms, y.cut.arms) for x in left for y in right):
        return False
    chosen = [[side for side in sides if not side.cut.is_arbitrary()] for sides in (left, right)]
    if not chosen[0] or not chosen[1]:
        return True
    unrelated = all(
        x.cut.column != y.cut.column and x.cut.column and y.cut.column for x in chosen[0] for y in chosen[1]
    )
    return filters_meet and unrelated and any(side.cut.kind in ("split", "folds") for side in right)


def _dealt_afterwards(subset: list[Side], dealt: list[Side]) -> bool:
    """However some rows were picked, they cannot have avoided a random part that was only drawn later."""
    return all(
        later.cut.kind in ("split", "folds")
        and later.cut.is_arbitrary()
        and side.cut.kind != "parts"
        and not side.cut.is_arbitrary()
        and side.cut.at.serial < later.cut.at.serial
        and not exclusive(side.cut.arms, later.cut.arms)
        for side in subset
        for later in dealt
    )


def fold_sides(cut: Cut) -> tuple[Side, Side]:
    return Side(cut, 1, inside=False), Side(cut, 1)


def _rejoined(regions: tuple[Region, ...]) -> tuple[Region, ...]:
    """The rows where a condition holds and those where it does not are, together, as if it had not been tested."""
    for region in regions[:_MOST_REGIONS]:
        for side in region.sides:
            if side.cut.kind != "mask" or side.cut.picks_class:
                continue
            if (other := region._replace(sides=region.sides - {side} | {side.complement()})) in regions:
                whole = region._replace(sides=region.sides - {side})
                return _rejoined(tuple(dict.fromkeys(whole if each in (region, other) else each for each in regions)))
    return regions


def without_warm_up(training: Rows, rows: Rows) -> Rows:
    """A test slice that starts early, to give its first window a past, predicts only for the rows after that."""
    for side in rows.common_sides():
        for earlier in training.common_sides():
            starts_early = side.lower and earlier.upper and not side.cut.shuffled and _intervals_meet(earlier, side)
            if starts_early and not _within(side, earlier):
                return rows.without({side}).narrowed([side._replace(lower=earlier.upper)])
    return rows


def _are_two_folds(a: Side, b: Side) -> bool:
    """All but one pass's slice, and the slice of another pass of that loop."""
    if a.cut is not b.cut or a.inside == b.inside or a.lower is None or b.lower is None:
        return False
    return a.moves_with() is b.moves_with() is not None and a.lower.counter() is not b.lower.counter()
