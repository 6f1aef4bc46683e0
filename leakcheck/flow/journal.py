"""What one arm of a branch changed, so that it can be undone for the next and joined with the others."""

from __future__ import annotations

import operator
from collections.abc import Hashable
from functools import reduce
from typing import Any, Literal, NamedTuple

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import Items, Value
from leakcheck.record.places import PathCondition

Exit = Literal["continue", "break", "return", "raise"] | None
Place = tuple[int, Hashable]


class Overwritten(NamedTuple):
    store: dict[Any, Value]
    key: Hashable
    before: Value | None


class Journal:
    """Names, attributes and a dict's entries are followed key by key; any other mutable value as a whole."""

    def __init__(self, began: int, arms: PathCondition = (), *, is_reviewed: bool = False) -> None:
        self.began = began
        self.arms = arms
        self.is_reviewed = is_reviewed
        """Whether all that this arm binds will be looked at, as for a choice."""
        self.overwritten: dict[Place, Overwritten] = {}
        self.originals: dict[Value, Value] = {}
        self.bound: dict[Place, Value] = {}
        """What the arm left in each place, once it is undone."""
        self.edited: dict[Value, Value] = {}
        """The version of each value that the arm left, once it is undone."""
        self.exit: Exit = None

    def note_place(self, store: dict[Any, Value], key: Hashable) -> None:
        if (id(store), key) not in self.overwritten:
            self.overwritten[id(store), key] = Overwritten(store, key, store.get(key))

    def note(self, value: Value) -> None:
        if value not in self.originals:
            self.originals[value] = value.version()

    def undo(self) -> None:
        for place, (store, key, before) in self.overwritten.items():
            if key in store:
                self.bound[place] = store.pop(key)
            if before is not None:
                store[key] = before
        for value, original in self.originals.items():
            self.edited[value] = value.version()
            value.__class__, value.__dict__ = type(original), vars(original.version())


def reconcile(value: Value, journals: list[Journal]) -> None:
    """Give a value what the arms did to it."""
    if isinstance(value, Data):
        joined = join([journal.edited.get(value, value) for journal in journals])
        if isinstance(joined, Data):
            value.become(joined)
            value.estimator = joined.estimator
        return
    editors = [journal for journal in journals if value in journal.edited]
    original = editors[0].originals[value]
    versions = [value, *(journal.edited[value] for journal in editors)]
    for field in dict.fromkeys(field for version in versions for field in vars(version)):
        before = getattr(original, field, None)
        if changed := [after for version in versions if (after := getattr(version, field, None)) != before]:
            setattr(value, field, _reconciled(before, changed))
    if type(value) is Items and type(original) is Items and value.born < editors[0].began:
        value.exact = value.exact and value.items == original.items


def _reconciled(before: Any, changed: list[Any]) -> Any:
    """Whatever one arm added is there, and whatever one arm removed is gone."""
    first = changed[0]
    if len(changed) > 1 and isinstance(first, list | tuple):
        removed = set(before).difference(set(first).intersection(*changed))
        return type(first)(dict.fromkeys(item for each in changed for item in each if item not in removed))
    return reduce(operator.or_, changed) if isinstance(first, frozenset | dict) else changed[-1]
