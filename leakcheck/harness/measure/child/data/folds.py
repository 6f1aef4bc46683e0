"""What reached one fit and the score that followed it."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .containers import Array, sample, snapshot, stacked, take
from .neighbours import Neighbours, neighbours_in
from .tables import Table, numbers, table_of

MOST_SCORED = 3000
"""Rows that are looked at for one score. Each is set against every training row."""
_MOST_CLASSES = 20


class Part(NamedTuple):
    """One side of a split."""

    features: Any
    labels: Array
    hints: list[Array]
    """What may be its rows' places in a loaded table: an index, or what a splitter gave."""

    @classmethod
    def of(cls, features: Any, labels: Any, splits: list[Array]) -> Part:
        """`features` must be a snapshot."""
        count = features.shape[0]
        indices = [each.index for each in (features, labels) if hasattr(each, "iloc")]
        hints = [
            *indices,
            *(each for each in reversed(splits) if len(each) == count),
            np.arange(count),
            np.arange(-count, 0),
        ]
        return cls(features, label_array(labels), hints)

    def only(self, rows: Array) -> Part:
        return Part(take(self.features, rows), self.labels[rows], [hint[rows] for hint in self.hints])


def label_array(labels: Any) -> Array:
    found = np.asarray(snapshot(labels))
    return found.reshape(len(found)) if found.size == len(found) else found


def as_one_column(labels: Array) -> Array:
    """Of several columns, the one that is set, or else the first."""
    if labels.ndim > 1:
        labels = labels.reshape(len(labels), -1)
        labels = labels.argmax(axis=1) if np.allclose(labels.sum(axis=1), 1) else labels[:, 0]
    return numbers(labels)[0]


class Fold:
    def __init__(self, model: Any, training: Part, scored: Part, outputs: Array | None) -> None:
        self.model, self.training, self.total = model, training, len(scored.labels)
        rows = sample(self.total, MOST_SCORED)
        self.scored, self.outputs = scored.only(rows), None if outputs is None else outputs[rows]
        self.start = len(training.labels)
        """Of the scored rows, where both sides stand in one table."""

    @cached_property
    def features(self) -> Any:
        return stacked([self.training.features, self.scored.features])

    @cached_property
    def table(self) -> Table:
        return table_of(self.features)

    @cached_property
    def neighbours(self) -> Neighbours:
        return neighbours_in(self.table, self.start)

    @cached_property
    def target(self) -> Array:
        """Both sides' labels, as numbers. A network may be fitted on indicators, and scored on the classes."""
        sides = [self.training.labels, self.scored.labels]
        return as_one_column(
            np.concatenate(sides if sides[0].ndim == sides[1].ndim else list(map(as_one_column, sides)))
        )

    @cached_property
    def has_classes(self) -> bool:
        bases = [base.__name__ for base in type(self.model).__mro__]
        if self.training.labels.dtype.kind not in "iuf" or "ClassifierMixin" in bases:
            return True
        return "RegressorMixin" not in bases and len(np.unique(self.target)) <= _MOST_CLASSES

    def label_gaps(self, rows: Array) -> Array:
        """How far each scored row's label is from that of a training row."""
        gaps = np.abs(self.target[self.start :] - self.target[rows])
        return gaps > 0 if self.has_classes else gaps
