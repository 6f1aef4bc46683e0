"""LC603: one feature that predicts the target almost perfectly."""

from __future__ import annotations

from typing import Any

import numpy as np

from .containers import Array, sample
from .costs import Judge
from .folds import Fold
from .tables import row_keys

_STRONG = {True: 0.9, False: 0.97}
"""The share of a blind guess's error that the feature removes, for classes and for numbers."""
_UNMISTAKABLE = {True: 0.96, False: 0.99}
_LEAD = 0.08
"""Over all others, for a feature that is only strong. Where several are, the task is simply easy."""
_MOST_TRAINING_ROWS = 20_000
_MOST_BINS = 256
_ROWS_PER_BIN = 4
_FEWEST_SCORED = 20
_FEWEST_OF_A_CLASS = 4


def find(folds: list[Fold], judge: Judge, explained: Array) -> dict[str, Any] | None:
    """The `explained` rows have a copy or their subject in training, which would let any feature predict them."""
    first = folds[0]
    labels = np.concatenate([fold.target[fold.start :] for fold in folds])[~explained]
    sizes = np.unique(labels, return_counts=True)[1]
    if len(labels) < _FEWEST_SCORED or (first.has_classes and np.sum(sizes >= _FEWEST_OF_A_CLASS) < 2):
        return None
    found, promising = [], _promising(first)
    for variable, in_training in promising:
        guesses = np.concatenate([_guesses_for_scored(fold, variable) for fold in folds])[~explained]
        held_out = _skill(_comparable(first, labels), guesses, first.has_classes)
        overall = np.average([in_training, held_out], weights=[first.start, len(labels)])
        if min(overall, held_out + 0.05) >= _STRONG[first.has_classes]:
            found.append((overall, held_out, variable))
    if not found:
        return None
    found.sort(key=lambda each: -each[0])
    # Two features may each give the answer, and then taking one away changes nothing.
    certain = [each for each in found if each[0] >= _UNMISTAKABLE[first.has_classes]]
    if not certain and sum(skill > found[0][0] - _LEAD for _, skill in promising) > 1:
        return None
    variables = [variable for *_, variable in certain or found[:1]]
    cost = judge.without_features([_position(first, at) for variable in variables for at in variable])
    if not cost or not (certain or cost.is_clear):
        return None
    return {
        "columns": [_name(first, variable) for variable in variables],
        "through": _channel(first, variables[0]),
        "rows": len(labels),
        "skill": found[0][1],
        "cost": cost._asdict(),
    }


def _promising(fold: Fold) -> list[tuple[list[int], float]]:
    """Each with its skill within the training rows, one half of which predicts the other."""
    rows = sample(fold.start, _MOST_TRAINING_ROWS)
    target = _comparable(fold, fold.target[rows])
    halves = np.argsort(target, kind="stable")
    found = []
    for variable in fold.table.variables():
        if fold.table.columns[variable[0]].position is not None:
            values, guesses = _values(fold, variable, rows), np.empty(len(rows))
            for one, other in ((halves[::2], halves[1::2]), (halves[1::2], halves[::2])):
                guesses[other] = _guesses(values[one], target[one], values[other], fold.has_classes)
            if (skill := _skill(target, guesses, fold.has_classes)) >= _STRONG[fold.has_classes] - 0.1:
                found.append((variable, skill))
    return found


def _comparable(fold: Fold, labels: Array) -> Array:
    """Numbers become ranks, so that a few large ones do not decide."""
    known = np.sort(fold.target[sample(fold.start, _MOST_TRAINING_ROWS)])
    return labels if fold.has_classes else np.searchsorted(known, labels) / len(known)


def _values(fold: Fold, variable: list[int], rows: Array) -> Array:
    values = fold.table.values[np.ix_(rows, variable)]
    return values[:, 0] if len(variable) == 1 else row_keys(values).astype(float)


def _guesses_for_scored(fold: Fold, variable: list[int]) -> Array:
    rows, scored = sample(fold.start, _MOST_TRAINING_ROWS), np.arange(fold.start, len(fold.target))
    target = _comparable(fold, fold.target[rows])
    return _guesses(_values(fold, variable, rows), target, _values(fold, variable, scored), fold.has_classes)


def _guesses(values: Array, target: Array, asked: Array, has_classes: bool) -> Array:
    """The usual label among the training rows with about the same value. Being missing is one more value."""
    known = np.sort(values[~np.isnan(values)])
    edges = np.unique(known[:: max(_ROWS_PER_BIN, len(known) // _MOST_BINS)])
    common = edges[np.searchsorted(known, edges, "right") - np.searchsorted(known, edges) >= _ROWS_PER_BIN]
    # A value that many rows share, as one that fills gaps, has a bin to itself.
    edges = np.sort(np.concatenate([edges, np.nextafter(common, np.inf), np.full(1, np.inf, edges.dtype)]))
    wanted = np.searchsorted(edges, asked, "right")
    filled, bins, sizes = np.unique(np.searchsorted(edges, values, "right"), return_inverse=True, return_counts=True)
    if has_classes:
        classes, codes, totals = np.unique(target, return_inverse=True, return_counts=True)
        votes = np.bincount(bins * len(classes) + codes, minlength=len(filled) * len(classes))
        usual = classes[(votes.reshape(len(filled), -1) / totals).argmax(axis=1)]
    else:
        usual = np.bincount(bins, target) / sizes
    return usual.take(np.searchsorted(filled, wanted), mode="clip")


def _skill(labels: Array, guesses: Array, has_classes: bool) -> float:
    """1 for perfect guesses and 0 for blind ones. Each class counts alike."""
    if not has_classes:
        return float(1 - np.mean((labels - guesses) ** 2) / np.var(labels))
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    missed = (np.bincount(codes, labels != guesses) / sizes)[sizes >= min(_FEWEST_OF_A_CLASS, sizes.max())]
    return float(1 - missed.mean() * len(missed) / (len(missed) - 1)) if len(missed) > 1 else 0.0


def _position(fold: Fold, at: int) -> int:
    return fold.table.columns[at].position or 0


def _name(fold: Fold, variable: list[int]) -> str | int:
    """Indicators are named without the value that each stands for, as in `status_open`."""
    name = fold.table.columns[variable[0]].name or ""
    return (name if len(variable) == 1 else name.rpartition("_")[0]) or _position(fold, variable[0])


def _channel(fold: Fold, variable: list[int]) -> str:
    rows = sample(fold.start, _MOST_TRAINING_ROWS)
    values, target = _values(fold, variable, rows), _comparable(fold, fold.target[rows])
    is_missing = np.isnan(values) * 1.0
    if _skill(target, _guesses(is_missing, target, is_missing, fold.has_classes), fold.has_classes) >= 0.8:
        return "missing"
    counts_rows = not np.any(values % 1) and len(np.unique(values)) == len(values) > np.ptp(values) / 2
    return "row number" if counts_rows else "value"
