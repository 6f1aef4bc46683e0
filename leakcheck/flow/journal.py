"""What one arm of a branch changed, so that it can be undone for the next."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Value

Exit = Literal["continue", "break", "return", "raise"] | None


Place = tuple[int, Hashable]


class Binding(NamedTuple):
    store: dict[Any, Value]
    key: Hashable
    before: Value | None


class Journal:
    """What one arm changed, so that it can be undone for the next."""

    def __init__(self, began: int) -> None:
        self.began = began
        self.bindings: dict[Place, Binding] = {}
        self.tables: dict[Data, Data] = {}
        self.bound: dict[Place, Value] = {}
        self.edited: dict[Data, Data] = {}
        self.exit: Exit = None

    def note_binding(self, store: dict[Any, Value], key: Hashable) -> None:
        if (id(store), key) not in self.bindings:
            self.bindings[id(store), key] = Binding(store, key, store.get(key))

    def note_table(self, data: Data) -> None:
        if data not in self.tables:
            self.tables[data] = data.derive()

    def undo(self) -> None:
        for place, (store, key, before) in self.bindings.items():
            if key in store:
                self.bound[place] = store.pop(key)
            if before is not None:
                store[key] = before
        for data, snapshot in self.tables.items():
            self.edited[data] = data.derive()
            data.become(snapshot)
