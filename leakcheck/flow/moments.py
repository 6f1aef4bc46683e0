"""Where and when something happened in the interpreted program."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING, Literal, NamedTuple

from leakcheck.flow.amounts import ONE, Amount
from leakcheck.syntax import tree

if TYPE_CHECKING:
    from leakcheck.findings import Location
    from leakcheck.syntax import Module

_LONGEST_QUOTE = 40
_DATA_KEYWORDS = ("X", "x", "a", "data")

Arms = tuple[tuple[Hashable, int], ...]
"""The undecided branches that were taken, as (branch, arm)."""


def exclusive(first: Arms, second: Arms) -> bool:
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

    def quote(self, node: tree.Node | None = None) -> str | None:
        """The user's own words, if they are short enough for a message."""
        text = self.module.text(node or self.node)
        return text if len(text) <= _LONGEST_QUOTE else None

    def is_call(self) -> bool:
        return isinstance(self.node, tree.Call)

    def quote_target(self) -> str | None:
        """A call's second argument."""
        arguments = self.node.arguments if isinstance(self.node, tree.Call) else []
        return self.quote(arguments[1]) if len(arguments) > 1 else None

    def quote_subject(self, may_be_receiver: bool) -> str | None:
        """What a call works on: its first argument, or the table whose method it is."""
        if not isinstance(self.node, tree.Call):
            return None
        named = [value for name, value in self.node.keywords if name in _DATA_KEYWORDS]
        function, first = self.node.function, next(iter(self.node.arguments or named), None)
        is_setting = first is None or isinstance(first, tree.Constant | tree.Function | tree.DictDisplay)
        if may_be_receiver and is_setting and isinstance(function, tree.Attribute):
            return self.quote(function.owner)
        return None if is_setting else self.quote(first)


class Loop:
    """One execution of a loop, a comprehension or a repeated callback."""

    __slots__ = ("active", "began", "over", "stride", "unrolled")

    def __init__(self, began: int, over: Literal["rows", "recordings", "folds", "other"] = "other") -> None:
        self.began = began
        self.over = over
        self.active = True
        self.unrolled = False
        self.stride: Amount = ONE


ONE_ROW = Loop(0, "rows")
"""Never ends: marks a value that is a single row wherever it goes."""


class Moment(NamedTuple):
    site: Site
    serial: int
    arms: Arms
    loops: tuple[Loop, ...]
    linked: bool
    """In another script, run only because it shares a saved file with this program."""
