"""What a flaw in the data does to the score."""

from __future__ import annotations

import math
from typing import Any, Callable, NamedTuple  # noqa: UP035 (Python 3.8 cannot subscript the other Callable)

import numpy as np

from .containers import Array, blanked, take
from .folds import Fold, as_one_column
from .neighbours import nearest
from .tables import table_of

_RESAMPLES = 60
_STANDARD_ERRORS = 2.5
_SMALLEST_SHARE = 0.01
_MOST_LEFT_OUT = 0.25
"""Of the training rows, in one refit: with fewer rows a score falls anyway."""
_MOST_REFITS = 5
_FEWEST_LEFT = 20


class Metric(NamedTuple):
    name: str
    function: Callable[[Array, Array], float]
    """Of labels and outputs."""
    sign: int = 1
    method: str = "predict"

    def of(self, labels: Array, outputs: Array) -> float:
        try:
            return float(self.function(labels, outputs))
        except ValueError:  # Such as an AUC of one class.
            return math.nan


class Cost(NamedTuple):
    metric: str
    before: float
    after: float
    is_clear: bool
    """The fall can be told from noise."""
    is_stand_in: bool = False
    """The program's model could not be fitted again, so these are the figures of a nearest-neighbour model."""


class Refit(NamedTuple):
    training: Array
    scored: Array
    without: list[int]
    """The positions of the features to take away."""


def outputs_of(model: Any, method: str, features: Any) -> Array:
    return one_per_row(np.asarray(getattr(model, method)(features)))


def one_per_row(outputs: Array) -> Array:
    """For two classes, the output for the second says all."""
    if outputs.ndim == 2 and (outputs.shape[1] == 1 or (outputs.shape[1] == 2 and np.allclose(outputs.sum(axis=1), 1))):
        return outputs[:, -1]
    return outputs


def plain_metric(fold: Fold, method: str = "predict") -> Metric:
    """For a score that cannot be computed again for other rows."""
    if not fold.has_classes:
        return Metric("r2", _r2, 1, method)
    classes = np.unique(as_one_column(fold.training.labels))

    def accuracy(labels: Array, outputs: Array) -> float:
        guesses = classes.take(outputs.argmax(axis=1), mode="clip") if outputs.ndim > 1 else as_one_column(outputs)
        if not np.isin(guesses, classes).all():  # Probabilities, or their logits.
            guesses = np.where(guesses > (0.5 if 0 <= guesses.min() <= guesses.max() <= 1 else 0), *classes[[-1, 0]])
        return float(np.mean(guesses == as_one_column(labels)))

    return Metric("accuracy", accuracy, 1, method)


def _r2(labels: Array, outputs: Array) -> float:
    labels = as_one_column(labels)
    return float(1 - np.mean((labels - as_one_column(outputs)) ** 2) / np.var(labels))


class Judge:
    """Gives a cost only where the score falls."""

    def __init__(self, folds: list[Fold], metric: Metric) -> None:
        self._folds, self._metric = folds, metric
        self._labels = np.concatenate([fold.scored.labels for fold in folds])

    def without_scored(self, left_out: Array) -> Cost | None:
        """The program's own model, on the other scored rows."""
        if np.sum(~left_out) < _FEWEST_LEFT:
            return None
        outputs = self._own_outputs()
        return self._cost(self._metric, outputs, outputs, ~left_out)

    def apart(self, groups: list[Array]) -> Cost | None:
        """Each scored row is judged by a model that met no row of its group. -1 is no group."""
        return self._refitted([_refits_apart(fold, each) for fold, each in zip(self._folds, groups)])

    def without_features(self, positions: list[int]) -> Cost | None:
        return self._refitted([[_whole(fold)._replace(without=positions)] for fold in self._folds])

    def _refitted(self, plans: list[list[Refit]]) -> Cost | None:
        try:
            after = self._outputs(self._by_clone, plans)
            return self._cost(self._metric, self._own_outputs(), after)
        except Exception:  # Any library's model may be here, and few but scikit-learn's can be cloned.
            before = self._outputs(_by_neighbour, [[_whole(fold)] for fold in self._folds])
            cost = self._cost(plain_metric(self._folds[0]), before, self._outputs(_by_neighbour, plans))
            return cost and cost._replace(is_stand_in=True)

    def _own_outputs(self) -> Array:
        for fold in self._folds:
            if fold.outputs is None:
                fold.outputs = self._by_clone(fold, _whole(fold))
        return np.concatenate([fold.outputs for fold in self._folds])

    def _outputs(self, predict: Callable[[Fold, Refit], Array], plans: list[list[Refit]]) -> Array:
        found = []
        for fold, refits in zip(self._folds, plans):
            outputs = np.concatenate([predict(fold, refit) for refit in refits])
            found.append(outputs[np.argsort(np.concatenate([refit.scored for refit in refits]))])
        return np.concatenate(found)

    def _by_clone(self, fold: Fold, refit: Refit) -> Array:
        from sklearn.base import clone

        model, features = clone(fold.model), _features(fold, refit)
        model.fit(take(features, refit.training), fold.training.labels[refit.training])
        return outputs_of(model, self._metric.method, take(features, fold.start + refit.scored))

    def _cost(self, metric: Metric, before: Array, after: Array, kept: Array | None = None) -> Cost | None:
        def scores(rows: Array) -> tuple[float, float]:
            left = rows if kept is None else rows[kept[rows]]
            return metric.of(self._labels[rows], before[rows]), metric.of(self._labels[left], after[left])

        count = len(self._labels)
        first, second = scores(np.arange(count))
        if math.isnan(first) and metric is self._metric:  # Such as one that was given a weight for each row.
            return self._cost(plain_metric(self._folds[0]), before, after, kept)
        fall = metric.sign * (first - second)
        if not fall > 0:
            return None
        draws = np.array([scores(rows) for rows in np.random.default_rng(0).integers(count, size=(_RESAMPLES, count))])
        noise = max(_STANDARD_ERRORS * np.nanstd(draws[:, 0] - draws[:, 1]), _SMALLEST_SHARE * abs(first))
        return Cost(metric.name, first, second, bool(fall > noise))


def _whole(fold: Fold) -> Refit:
    return Refit(np.arange(fold.start), np.arange(len(fold.scored.labels)), [])


def _refits_apart(fold: Fold, groups: Array) -> list[Refit]:
    training, scored = groups[: fold.start], groups[fold.start :]
    shared, blocks = np.unique(scored, return_inverse=True)
    share = np.isin(training, shared[shared >= 0]).mean()
    blocks = blocks % min(_MOST_REFITS, max(1, math.ceil(share / _MOST_LEFT_OUT)))
    parts = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    return [Refit(np.flatnonzero((training < 0) | ~np.isin(training, scored[rows])), rows, []) for rows in parts]


def _features(fold: Fold, refit: Refit) -> Any:
    return blanked(fold.features, refit.without) if refit.without else fold.features


def _by_neighbour(fold: Fold, refit: Refit) -> Array:
    points = (table_of(_features(fold, refit)) if refit.without else fold.table).points()
    found, _ = nearest(points[refit.training], points[fold.start + refit.scored], 1)
    return fold.target[refit.training[found[:, 0]]]
