"""Where and when something happened in the interpreted program."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from leakcheck.record.amounts import ONE, Amount
from leakcheck.record.frozen import Frozen

if TYPE_CHECKING:
    from leakcheck.findings import Location
    from leakcheck.syntax import Module, tree


PathCondition = tuple[tuple[Hashable, int], ...]
"""The undecided branches that were taken, as (branch, arm). A number is one run of a nested arm: 0 is within it."""


def exclusive(first: PathCondition, second: PathCondition) -> bool:
    """Whether no single run of the program takes both."""
    if not first or not second or first is second:
        return False
    taken = dict(first)
    return any(taken.get(branch, arm) != arm for branch, arm in second)


class Site(NamedTuple):
    module: Module
    node: tree.Node
    caller: Site | None

    def location(self) -> Location:
        return self.module.locate(self.node)

    def calls(self) -> list[Site]:
        """The calls that led here, outermost first."""
        chain = []
        caller = self.caller
        while caller:
            chain.append(caller)
            caller = caller.caller
        return chain[::-1]

    def is_call(self) -> bool:
        return self.node.is_call

    def is_in_unit_test(self) -> bool:
        """Whether the code runs under a function that pytest would collect."""
        entry = (self.calls() or [self])[0]
        stem = entry.module.path.stem
        is_collected = stem.startswith("test_") or stem.endswith("_test")
        return is_collected and not entry.is_call() and str(getattr(entry.node, "name", "")).startswith("test")

    def quote(self) -> str | None:
        return self.module.quote(self.node)


Unit = Literal["folds", "recordings", "rows", "other"]
"""What one pass of a loop handles. `other` is a setting, an epoch, a name, or something unknown."""


class Loop(Frozen):
    """One execution of a loop, a comprehension or a repeated callback."""

    began: int
    units: frozenset[Unit] = frozenset()
    """What its passes were seen to take, one at a time."""
    active: bool = True
    unrolled: bool = False
    stride: Amount = ONE

    @property
    def over(self) -> Unit:
        """The largest of those units."""
        return next((unit for unit in _LARGEST_FIRST if unit in self.units), "other") if self.units else "other"


_LARGEST_FIRST: tuple[Unit, ...] = get_args(Unit)


class Moment(NamedTuple):
    site: Site
    serial: int
    arms: PathCondition
    loops: tuple[Loop, ...]
    linked: bool
    """In another script, run only because it shares a saved file with this program."""
