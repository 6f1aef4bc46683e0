"""How each table was made from others. Kept only when asked for, as fixes and `measure` do."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from leakcheck.record.frozen import Frozen
from leakcheck.record.places import Moment
from leakcheck.record.provenance import NO_MARKS, Marks
from leakcheck.record.rows import Rows

if TYPE_CHECKING:
    from leakcheck.syntax import tree

Columns = frozenset[Hashable] | None
"""None where they are not known, and so may be any."""


class Derivation(Frozen):
    """One version of a value, with an edge to each version that it was made from."""

    at: Moment
    role: str
    """Of the library's call, or else `item`, `attribute`, `operator`, `call`, `part`, `list`, `edit` or `join`."""
    inputs: tuple[Derivation, ...]
    """The first is what the operation worked on."""
    rows: Rows | None
    form: str
    keeps_rows: bool
    """It has the first input's rows, in their order."""
    exact: bool
    """False where that is only assumed, as of a call that no table describes."""
    name: Hashable = None
    """Of a single column."""
    lineup: Hashable = None
    """Equal only for tables that are sure to have the same rows in the same order."""
    marks: Marks = NO_MARKS
    only: Columns = None
    """All the columns that it has."""
    dropped: frozenset[Hashable] = frozenset()
    written: Columns = None
    """The columns that an `edit` wrote or dropped."""
    container: str = ""
    """`pandas`, `numpy`, or empty where that is not known."""

    def versions(self) -> Iterator[Derivation]:
        """This, what it worked on, what that worked on, and so on."""
        version: Derivation | None = self
        while version:
            yield version
            version = version.inputs[0] if version.inputs else None

    def has(self, columns: frozenset[Hashable]) -> bool:
        """Whether none of these is known to be missing."""
        return columns.isdisjoint(self.dropped) and columns <= (self.only or columns)

    def ancestry(self) -> list[Derivation]:
        """This and all that led to it, in program order."""
        found, waiting = {self}, [self]
        while waiting:
            inputs = set(waiting.pop().inputs) - found
            found |= inputs
            waiting += inputs
        return sorted(found, key=lambda each: each.at.serial)


class InPlace(NamedTuple):
    """An edit of a table, a container or an estimator's settings."""

    serial: int
    columns: Columns = None


class Held(Frozen):
    """An object that a name gave. For a list of rows, it also serves as their `lineup`."""

    edits: list[InPlace]


class Derivations(NamedTuple):
    values: Mapping[tree.Expression, Sequence[Derivation]]
    """What an expression gave, each time that it gave data."""
    names: Mapping[tree.Statement, Sequence[Mapping[str, Derivation]]]
    """The data that the scope's names held, each time that a statement was about to run."""
    starts: Mapping[tree.Statement, Sequence[int]]
    """The serial at each of those times."""
    objects: Mapping[tree.Name, Collection[Held]]
