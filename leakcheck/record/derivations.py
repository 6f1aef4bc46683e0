"""How each table was made from others. Kept only when asked for, as fixes and `measure` do."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from leakcheck.record.frozen import Frozen
from leakcheck.record.places import Moment
from leakcheck.record.rows import Rows

if TYPE_CHECKING:
    from leakcheck.syntax import tree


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

    def ancestry(self) -> list[Derivation]:
        """This and all that led to it, in program order."""
        found, waiting = {self}, [self]
        while waiting:
            inputs = set(waiting.pop().inputs) - found
            found |= inputs
            waiting += inputs
        return sorted(found, key=lambda each: each.at.serial)


class Derivations(NamedTuple):
    values: Mapping[tree.Expression, Sequence[Derivation]]
    """What an expression gave, each time that it gave data."""
    names: Mapping[tree.Statement, Sequence[Mapping[str, Derivation]]]
    """The data that the scope's names held, each time that a statement was about to run."""
