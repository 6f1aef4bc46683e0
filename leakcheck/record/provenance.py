"""What a value was computed from: source columns, learning steps, predictions, scores."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from leakcheck.record.frozen import Frozen
from leakcheck.record.memory import remember_last
from leakcheck.record.places import Moment

if TYPE_CHECKING:
    from dataclasses import KW_ONLY

    from leakcheck.record.events import Clue, Step
    from leakcheck.record.rows import Rows, Source


class Event(Frozen):
    """Something that the program did. An event is also a mark on the values that it shaped."""

    at: Moment
    _: KW_ONLY
    shown: Moment | None = None
    """When a value with this mark was last printed, displayed or returned to an unknown caller."""
    escapes: bool = False
    """A value with this mark left the program."""


class Others(NamedTuple):
    """Every column of a source but the named ones."""

    excluded: frozenset[Hashable] = frozenset()


EVERY_COLUMN = Others()


class Computed(NamedTuple):
    """A column that the program made from several others, which can be a target in its own right."""

    name: Hashable


class Origin(NamedTuple):
    """A source column that was read: in the value's own row, or through a step that saw many rows."""

    source: Source | None
    column: Hashable = EVERY_COLUMN
    step: Step | None = None
    offset: int = 0
    """The latest row read, counted from the value's own: negative for a lag."""
    window: Clue | None = None
    """The shift or window that read other rows."""
    certain: bool = True
    """False once something unknown may have dropped the column."""
    chooses: frozenset[Step] = frozenset()
    """Where the step picked the columns and did not shape their values: all the steps of that one filter."""
    only: frozenset[Source] | None = None
    """After tables were stacked: the sources whose rows the step was applied to."""

    def covers(self, other: Origin) -> bool:
        """Whether this reads the column that `other` names."""
        if self.source is not other.source:
            return False
        if isinstance(self.column, Others) and not isinstance(other.column, Others):
            return self.certain and other.column not in self.column.excluded and type(other.column) is not Computed
        return self.column == other.column


_origin = partial(tuple.__new__, Origin)
"""From all its fields, in half the time."""


class Tag(NamedTuple):
    """A constant written into every row of a table, by which those rows can be found again."""

    value: Hashable
    rows: Rows


Mark = Origin | Event | Tag
Marks = frozenset[Mark]
NO_MARKS: Marks = frozenset()
_MOST_UNKNOWNS = 200

E = TypeVar("E", bound=Event)


@remember_last(64)  # the versions of a table unite the same sets again, and can share the result
def united(*parts: Marks) -> Marks:
    largest = max(parts, key=len, default=NO_MARKS)
    others = [part for part in parts if part is not largest and not part <= largest]
    return largest.union(*others) if others else largest


@remember_last(64)
def _kinds(marks: Marks) -> frozenset[type]:
    return frozenset(map(type, marks))


def events(marks: Iterable[Mark], kind: type[E]) -> list[E]:
    """In program order, so that results repeat."""
    if type(marks) is frozenset and not (marks and kind in _kinds(marks)):
        return []
    found = [mark for mark in marks if type(mark) is kind]
    return sorted(found, key=lambda event: event.at.serial) if len(found) > 1 else found


@remember_last(64)
def raw(marks: Marks) -> list[Origin]:
    """Callers share the list."""
    return [mark for mark in marks if type(mark) is Origin and mark.step is None]


@remember_last(64)
def learned(marks: Marks) -> Marks:
    return frozenset([mark for mark in marks if type(mark) is Origin and mark.step is not None])


@remember_last(64)
def without_raw(marks: Marks) -> Marks:
    kept = [m for m in marks if (m.step is not None if type(m) is Origin else type(m) is not Tag)]
    return marks if len(kept) == len(marks) else frozenset(kept)


@remember_last(64)  # every version of a table is widened by the same marks
def widen(marks: Marks) -> Marks:
    if len(marks) > _MOST_UNKNOWNS:
        # Code that is all unknowns mixes ever more of them, and the earliest say as much as the rest.
        lost = {m: m.source.loss.at.serial for m in raw(marks) if m.source and m.source.loss}
        if len(lost) > _MOST_UNKNOWNS:
            last = sorted(lost.values())[_MOST_UNKNOWNS // 2]
            marks = marks.difference(m for m, serial in lost.items() if serial > last)
    certain = [m for m in marks if type(m) is Origin and m.certain and m.source]
    doubted = [_origin((*m[:5], False, m[6], m[7])) for m in certain]
    return marks.difference(certain).union(doubted) if certain else marks


def through(step: Step, marks: Marks) -> Marks:
    """The marks of a statistic that `step` computed from values with these marks."""
    made = [Origin(m.source, m.column, step, m.offset, None, m.certain) for m in raw(marks)]
    return learned(marks).union(made or [Origin(None, step=step)])


@remember_last(8)  # a loop over columns picks each by the same marks
def selecting(marks: Marks) -> Marks:
    """The marks that columns get from being picked by a value with these marks."""
    kept = without_raw(marks)
    steps = frozenset(m.step for m in kept if type(m) is Origin and m.step)
    return frozenset([Origin(*m[:6], steps, m.only) if type(m) is Origin and not m.chooses else m for m in kept])


def result_of(step: Step) -> Marks:
    return frozenset({Origin(None, step=step, chooses=frozenset({step} if step.selects else ()))})


def named(marks: Marks, name: Hashable) -> Marks:
    """The marks of one column, out of those that all the unnamed columns share."""
    found: list[Mark] = []
    strays: list[Mark] = []
    resolved = False
    for mark in marks:
        if type(mark) is not Origin or mark.source is None:
            found.append(mark)
        elif type(mark.column) is Others:
            if name not in mark.column.excluded:
                found.append(Origin(mark.source, name, *mark[2:5], True, *mark[6:]))
                resolved = resolved or mark.step is None
        else:
            (strays if mark.step is None else found).append(mark)
    return frozenset(found) if resolved or not strays else widen(frozenset(strays)).union(found)


def excluding(marks: Marks, names: frozenset[Hashable]) -> Marks:
    return _excluding(marks, names) if names else marks


@remember_last(16)
def _excluding(marks: Marks, names: frozenset[Hashable]) -> Marks:
    wide = [m for m in marks if type(m) is Origin and type(m.column) is Others and m.source and not m.chooses]
    # Thousands of marks may read the same columns, and each set of names is as long as the table is wide.
    rest: dict[Hashable, Others]
    rest = {each: Others(each.excluded | names) for each in {m.column for m in wide} if type(each) is Others}
    return marks.difference(wide).union([_origin((m.source, rest[m.column], *m[2:])) for m in wide])


def shifted(marks: Marks, by: int, window: Clue | None) -> Marks:
    """Move the rows read by `by`. A look ahead keeps its own site until it is undone."""
    return frozenset(
        [
            m._replace(offset=m.offset + by, window=m.window if m.offset > 0 >= by else window or m.window)
            if type(m) is Origin and m.step is None
            else m
            for m in marks
        ]
    )


def has(marks: Marks, *kinds: type[Event]) -> bool:
    return not _kinds(marks).isdisjoint(kinds)


def is_named(origin: Origin) -> bool:
    return not isinstance(origin.column, Others)
