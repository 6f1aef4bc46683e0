"""Which predictions a score was given, and which of its arguments holds their labels."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from ..job import Unchecked
from .containers import Array, sample, stacked, take
from .costs import one_per_row
from .folds import Part, as_one_column
from .tables import row_keys, table_of

_MOST_CELLS = 200_000_000
_RECENT_PREDICTIONS = 8

_serials = itertools.count()


class Training:
    """The rows that a model was fitted on. A network's come in batches, again in each epoch."""

    def __init__(self, model: Any, splits: list[Array]) -> None:
        self.model, self.splits, self.serial = model, splits, next(_serials)
        self.steps = self.count = self.cells = 0
        self._parts: list[Part] = []
        self._seen: set[int] = set()
        self._is_whole = False

    def add(self, part: Part) -> None:
        self.steps += 1
        if self._parts and not self._is_whole:
            self._seen = self._seen or set(_keys(self._parts[0].features))
            keys = _keys(part.features)
            self._is_whole = self._seen.issuperset(keys) or self.cells > _MOST_CELLS
            self._seen.update(keys)
        if not self._is_whole:
            self._parts.append(part)
            self.count += len(part.labels)
            self.cells += part.features.nnz if hasattr(part.features, "nnz") else math.prod(part.features.shape)

    def part(self) -> Part:
        if not self._parts:
            raise Unchecked("the rows that its model was fitted on were not seen")
        if len(self._parts) > 1:
            features, labels = zip(*((each.features, each.labels) for each in self._parts))
            self._parts = [Part.of(stacked(list(features)), np.concatenate(labels), [])]
        return self._parts[0]


def _keys(features: Any) -> list[int]:
    return list(row_keys(table_of(features).values))


def fingerprint(features: Any) -> tuple[int, ...]:
    return features.shape[0], *_keys(take(features, np.arange(features.shape[0])[:: 1 + features.shape[0] // 20]))


class Prediction(NamedTuple):
    training: Training
    steps: int
    features: Any
    outputs: Array
    method: str


class Match(NamedTuple):
    predictions: list[Prediction]
    labels: list[Array]
    places: list[Any]
    """Of the labels and of the predictions, among the score's arguments."""
    is_unchanged: bool
    """The score was given the outputs as the model gave them."""


def matched(predictions: list[list[Prediction]], tables: dict[Any, Array]) -> Match:
    """The program may round, decode or pool the outputs. What it made of them is the argument most like them."""
    (first, one), (second, other) = tables.items()
    if len(one) != len(other):
        raise Unchecked("its labels and predictions were not seen side by side")
    options = [
        (_likeness(tables[places[1]][np.concatenate(positions)], run), run, positions, places)
        for each in predictions
        for run, positions in _runs(each, len(one))
        for places in ([first, second], [second, first])
    ]
    if not options:
        raise Unchecked("the rows that were predicted could not be matched with its labels")
    likeness, run, positions, places = max(options, key=lambda option: option[0])
    labels = _in_models_terms(tables[places[0]], tables[places[1]][np.concatenate(positions)], run)
    return Match(run, [labels[rows] for rows in positions], places, likeness > 1)


def _runs(predictions: list[Prediction], count: int) -> Iterator[tuple[list[Prediction], list[Array]]]:
    """The predictions that may make up so many rows, each with the places of its rows."""
    for each in predictions[: -_RECENT_PREDICTIONS - 1 : -1]:
        if len(each.outputs) == count:
            yield [each], [np.arange(count)]
    totals = np.cumsum([len(each.outputs) for each in reversed(predictions)])
    run = predictions[len(predictions) - np.searchsorted(totals, count, "right") :]
    if len(run) > 1:
        sizes = [len(each.outputs) for each in run]
        yield run, np.split(np.arange(count - sum(sizes), count), np.cumsum(sizes)[:-1])
        # As in `predicted[test] = model.predict(X[test])`.
        tests = [each.training.splits[-1] for each in run if each.training.splits]
        if list(map(len, tests)) == sizes and max(map(np.max, tests)) < count:
            yield run, tests


def _likeness(values: Array, run: list[Prediction]) -> float:
    """A correlation, or 2 where they are equal."""
    outputs, values = np.concatenate([each.outputs for each in run]), one_per_row(values)
    if np.array_equal(outputs, values):
        return 2
    rows = sample(len(values), 5000)
    pair = [each[rows].argmax(axis=1) if each.ndim == 2 else as_one_column(each[rows]) for each in (outputs, values)]
    return float(np.nan_to_num(abs(np.corrcoef(*pair)[0, 1])))


def _in_models_terms(labels: Array, predicted: Array, run: list[Prediction]) -> Array:
    """Undoes what was done to both, such as decoding classes or leaving a logarithmic scale."""
    outputs, known = np.concatenate([each.outputs for each in run]), run[0].training.part().labels
    if run[0].method != "predict" or outputs.ndim > 1 or known.dtype.kind not in "iuf":
        return labels
    given, firsts = np.unique(as_one_column(predicted), return_index=True)
    is_recoded = len(given) == len(np.unique(outputs)) > 1 and not np.array_equal(given, outputs[firsts])
    if not is_recoded or np.isin(as_one_column(labels), known).all():
        return labels
    return np.interp(as_one_column(labels), given, outputs[firsts])
