"""Every kind of abstract value but tables."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Literal, NamedTuple, Self

from leakcheck.record.amounts import Amount
from leakcheck.record.derivations import Derivation
from leakcheck.record.places import Loop, PathCondition
from leakcheck.record.provenance import NO_MARKS, Marks
from leakcheck.record.rows import Cut, Rows

if TYPE_CHECKING:
    from leakcheck.flow.domain.data import Data
    from leakcheck.flow.domain.objects import Scope
    from leakcheck.flow.effects.invocation import Invocation


HOLE = "\0"
"""Brackets the unknown part of a string."""
VARYING = "\0~"
"""Starts a hole that is another one in each iteration of a loop."""
_DEEPEST = 5


class Value:
    own: Marks = NO_MARKS
    stores: tuple[str, ...] = ()
    """The fields that the journal follows key by key, as it does a scope's names."""
    cases: tuple[Case, ...] = ()
    """Where it joins what the arms of a branch left: each alternative, with the arms that lead to it."""

    def children(self) -> list[Value]:
        return []

    def version(self) -> Self:
        """As it is now, whatever is done to it later."""
        twin = object.__new__(type(self))
        twin.__dict__ = state = self.__dict__.copy()
        for field, held in state.items():
            if (type(held) is list or type(held) is dict) and field not in self.stores:
                state[field] = held.copy()
        return twin

    def marks(self) -> Marks:
        if not (children := self.children()):
            return self.own
        found, seen = [self.own], {self}
        for _ in range(_DEEPEST + 1):
            level, children = set(children) - seen, []
            seen |= level
            for value in level:
                inner = value.children()
                found.append(value.own if inner else value.marks())
                children += inner
            if not children:
                break
        return NO_MARKS.union(*found)


Case = tuple[PathCondition, Value]


class Inert(Value):
    """A figure, a logger or the like: whatever is done with it, no data flows through."""


INERT = Inert()


class Const(Value):
    assumed = False
    """Only one of the values that it can have, so it decides no branch."""
    is_root = False
    counts_names = False
    """It is the length of a list of names, or a position in one. Each name needs its own pass of a loop."""

    def __init__(self, value: object) -> None:
        self.value = value

    def widened(self, marks: Marks = NO_MARKS) -> Const:
        copy = Const(self.value)
        copy.assumed, copy.own = True, self.own | marks
        return copy

    def marks(self) -> Marks:
        return self.own

    def is_exact(self) -> bool:
        return not self.assumed and not (isinstance(self.value, str) and HOLE in self.value)


NONE, TRUE, FALSE = Const(None), Const(True), Const(False)


def text_of(value: Value | None) -> str | None:
    return value.value if type(value) is Const and isinstance(value.value, str) else None


def is_absent(value: Value | None) -> bool:
    return value is None or (type(value) is Const and value.value is None)


class Number(Value):
    is_root = False

    def __init__(self, amount: Amount, marks: Marks = NO_MARKS) -> None:
        self.amount = amount
        self.own = marks


class Span(Value):
    """A slice. A bound that was left out is None."""

    def __init__(self, lower: Value | None, upper: Value | None, step: Value | None = None) -> None:
        self.lower, self.upper, self.step = (None if is_absent(bound) else bound for bound in (lower, upper, step))

    def known(self) -> slice | None:
        """The real slice, if every bound is a known integer."""
        given = (self.lower, self.upper, self.step)
        bounds = [b.value if type(b) is Const and type(b.value) is int and not b.assumed else None for b in given]
        is_known = bounds.count(None) == given.count(None) and bounds[2] != 0
        return slice(*bounds) if is_known else None

    def children(self) -> list[Value]:
        return [bound for bound in (self.lower, self.upper) if bound]

    def is_everything(self) -> bool:
        return self.lower is None and self.upper is None and self.step is None


class Items(Value):
    """A list, tuple or set. When not `exact`, `items` are samples of what it holds, in unknown numbers."""

    born = 0
    is_stream = False
    """Each item that is taken from it is another."""
    row: Data | None = None
    """It has an item for each such row, whatever became of the row in making the item."""
    basis: Derivation | None = None
    """Where the list was made, for a table that is made of it."""

    def __init__(self, items: list[Value], kind: Literal["list", "tuple", "set"] = "list", exact: bool = True) -> None:
        self.items = items
        self.kind = kind
        self.exact = exact

    def children(self) -> list[Value]:
        return self.items


class Mapping(Value):
    """A dict. `others` are the entries whose keys are not known."""

    stores = ("entries",)
    methods = ""
    """The library's class that it is, where that has methods of its own."""

    def __init__(self, entries: dict[Hashable, Value] | None = None, exact: bool = True) -> None:
        self.entries = entries or {}
        self.others: list[tuple[Value, Value]] = []
        self.writers: dict[Value, tuple[object, Loop | None]] = {}
        """For each of those keys, the code and the loop that wrote it."""
        self.factory: Value | None = None
        self.exact = exact

    def pairs(self) -> list[tuple[Value, Value]]:
        return [*((Const(key), value) for key, value in self.entries.items()), *self.others]

    def children(self) -> list[Value]:
        return [*self.entries.values(), *(part for pair in self.others for part in pair)]


class Labels(Value):
    """Column names of a table that may have more columns than we know."""

    places: Value | None = None
    """The positions at which these were picked from all the names."""
    taken_at = 0
    """When the names were read; 0 if others have been added to them since."""

    def __init__(
        self, names: tuple[Hashable, ...], excluded: frozenset[Hashable], is_open: bool, certain: bool, marks: Marks
    ) -> None:
        self.names = names
        self.excluded = excluded
        self.is_open = is_open
        self.certain = certain
        self.own = marks

    def without(self, names: list[Hashable], certain: bool, marks: Marks = NO_MARKS) -> Labels:
        excluded = self.excluded.union(names)
        kept = tuple(name for name in self.names if name not in excluded)
        labels = Labels(kept, excluded, self.is_open, self.certain and certain, self.own | marks)
        labels.taken_at = self.taken_at
        return labels


class Zipped(Value):
    """`zip` or, with `counts`, `enumerate`; `crossed` makes it `itertools.product`."""

    def __init__(self, parts: list[Value], counts: bool = False, crossed: bool = False) -> None:
        self.parts = parts
        self.counts = counts
        self.crossed = crossed

    def children(self) -> list[Value]:
        return self.parts


class Folds(Value):
    """What a splitter yields. `cut` makes the division for one pass over a loop."""

    def __init__(self, rows: Rows, cut: Callable[[], Cut]) -> None:
        self.rows = rows
        self.cut = cut


class OneOf(Value):
    def __init__(self, options: list[Value]) -> None:
        self.options = options

    def children(self) -> list[Value]:
        return self.options


class Library(Value):
    """A module, class or function outside the project, by its qualified name."""

    def __init__(self, name: str) -> None:
        self.name = name


class Handle(Value):
    """A library object that matters only for how it was made: a splitter, a callback, a study, an open file."""

    call: Callable[[Arguments], Value] | None = None
    """What calling it does, where that is the same in every library."""

    def __init__(self, made: Invocation, role: str = "", /, **state: Value) -> None:
        self.made = made
        self.role = role or made.entry.role
        self.site = made.run.site()
        self.state = state


class Deferred(Value):
    """A column expression, which has a value only once it is given a table."""

    def __init__(self, resolve: Callable[[Data], Value]) -> None:
        self.resolve = resolve


class Namespace(Value):
    """A module of the project, or a folder of them."""

    def __init__(self, name: str, scope: Callable[[], Scope | None], submodule: Callable[[str], Value | None]) -> None:
        self.name = name
        self.scope = scope
        self.submodule = submodule


class Lazy(Value):
    """A name imported from a project module that has not had to run yet."""

    def __init__(self, force: Callable[[], Value]) -> None:
        self.force = force


class Arguments(NamedTuple):
    positional: list[Value]
    keywords: dict[str, Value]
    spread: Marks | None = None
    """The marks of `*` and `**` arguments whose contents are not known."""

    @staticmethod
    def of(*positional: Value | None) -> Arguments:
        return Arguments([value for value in positional if value is not None], {})

    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]

    def marks(self) -> Marks:
        return (self.spread or NO_MARKS).union(*[value.marks() for value in self.values()])

    def after(self, first: Value) -> Arguments:
        return Arguments([first, *self.positional], self.keywords, self.spread)


def identity(value: Value | None) -> Hashable:
    """A key that is equal for two values only if they are certain to be equal."""
    if type(value) is Const:
        return value.value
    if type(value) is Number:
        return value.amount
    if type(value) is Items and value.exact:
        return tuple([item if type(item) is Items else identity(item) for item in value.items])
    return value


def flattened(value: Value) -> list[Value]:
    """The values inside nested lists, dicts and alternatives."""
    return _leaves(value, [], {value}, 1) if type(value) in _CONTAINERS else [value]


def _leaves(container: Value, found: list[Value], seen: set[Value], depth: int) -> list[Value]:
    for child in container.children():
        if type(child) not in _CONTAINERS:
            found.append(child)
        elif depth <= _DEEPEST and child not in seen:
            seen.add(child)
            _leaves(child, found, seen, depth + 1)
    return found


def with_leaves(nest: Value, change: Callable[[Value], Value], depth: int = 0) -> Value:
    if type(nest) is Items and depth < _DEEPEST:
        return Items([with_leaves(each, change, depth + 1) for each in nest.items], nest.kind, nest.exact)
    if type(nest) is Mapping and nest.entries and depth < _DEEPEST:
        return Mapping({key: with_leaves(each, change, depth + 1) for key, each in nest.entries.items()})
    return change(nest)


_CONTAINERS = frozenset({Items, Mapping, OneOf, Zipped})


def pattern_of(partly_known: str) -> re.Pattern[str]:
    return re.compile(".*".join(map(re.escape, partly_known.split(HOLE)[::2])), re.DOTALL)
