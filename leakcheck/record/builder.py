"""The one way to write a record. Only the interpreter may import this."""

from __future__ import annotations

from typing import Any, TypeVar

from leakcheck.record.amounts import ONE, Symbol
from leakcheck.record.events import Choice, Clue, Fit, Prediction, Record, Score, Step, StrayScore
from leakcheck.record.frozen import Frozen
from leakcheck.record.losses import Loss
from leakcheck.record.places import Loop, Site, Unit
from leakcheck.record.rows import ONE_ROW, Grain, Rows, Side, Source

F = TypeVar("F", bound=Frozen)


class Builder:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.fits: list[Fit] = []
        self.predictions: list[Prediction] = []
        self.scores: list[Score] = []
        self.choices: list[Choice] = []
        self.clues: list[Clue] = []
        self.stray_scores: list[StrayScore] = []
        self.loaded: list[Source] = []
        self.bounds: list[Loss] = []
        self.losses: list[Loss] = []
        self.entered: list[Site] = []
        self.entry_points: list[tuple[Site, str]] = []

    def size(self) -> int:
        events = len(self.steps) + len(self.fits) + len(self.predictions) + len(self.scores) + len(self.clues)
        return events + len(self.loaded)

    def absorb(self, other: Builder) -> None:
        for name, facts in vars(other).items():
            getattr(self, name).extend(facts)

    def finish(self) -> Record:
        facts: dict[str, Any] = {name: tuple(each) for name, each in vars(self).items()}
        return Record(**facts)


def amend(fact: F, **changes: object) -> F:
    """Add what only later code shows, such as that a score was printed."""
    vars(fact).update(changes)
    return fact


def one_at_a_time(loop: Loop, unit: Unit) -> Grain:
    """The loop goes through some data, one such unit at a time."""
    if unit != "other" and unit not in loop.units and loop is not ONE_ROW.loop:
        amend(loop, units=loop.units | {unit})
    return Grain(unit, loop)


def take(rows: Rows, *sides: Side) -> Rows:
    """The program goes on with these parts of the rows."""
    for side in sides:
        if side not in side.cut.taken:
            amend(side.cut, taken=side.cut.taken | {side})
    return rows.narrowed(sides)


def columns_of(rows: Rows) -> Rows:
    """All that lies along the other axis of the table that these rows come from."""
    source = rows.regions[0].source
    if source.other_axis is None:
        columns = Source(f"the columns of {source.name}", source.kind, source.purpose, at=source.at, loss=source.loss)
        amend(source, other_axis=amend(columns, other_axis=source, is_columns=True))
    assert source.other_axis is not None
    return Rows.of(source.other_axis)


def align(first: Rows, second: Rows) -> None:
    """Note that two arrays which are used side by side hold the same rows."""
    if len(first.regions) == len(second.regions) == 1 and first.regions[0].sides == second.regions[0].sides:
        one, other = first.regions[0].source.root(), second.regions[0].source.root()
        compatible = not (one.purpose and other.purpose) or one.purpose == other.purpose
        is_own_axis = any(
            s.other_axis and s.other_axis.root() in (one, other) for s in (*first.sources(), *second.sources())
        )
        if one is not other and compatible and not is_own_axis and "groups" not in (one.kind, other.kind):
            amend(other, twin=one)
            amend(one, purpose=one.purpose or other.purpose)


def without_counters(rows: Rows, only_spent: bool = False) -> Rows:
    """All the rows that a loop goes through, given its current row, window or batch."""
    for side in rows.sides():
        counter = side.lower.counter() if side.lower and side.upper and side.inside else None
        if counter and counter.loop and not (only_spent and counter.loop.active):
            swept = _swept(side, counter)
            regions = (r._replace(sides=r.sides - {side} | swept) if side in r.sides else r for r in rows.regions)
            return without_counters(rows._replace(regions=tuple(dict.fromkeys(regions))), only_spent)
    return rows


def _swept(side: Side, counter: Symbol) -> set[Side]:
    if counter.bounds is None or side.lower is None or side.upper is None:
        return set()
    first, last = side.lower.at(counter, counter.bounds[0]), side.upper.at(counter, counter.bounds[1].minus(ONE))
    if (outer := first.counter()) or last.counter():
        is_nested = outer and outer is last.counter() and outer.serial < counter.serial and outer.bounds
        return {side._replace(lower=first, upper=last)} if is_nested else set()
    # A loop that runs to the end and starts within a window's length of the top covers the table.
    upper = None if last.reaches_end() else last
    lower = (
        None if first.sign() in (0, -1) or (upper is None and not any(s.is_length for s in first.symbols())) else first
    )
    swept = side._replace(lower=lower, upper=upper)
    kept = {swept} if lower or upper else set()
    amend(side.cut, taken=side.cut.taken | kept)
    return kept
