"""LC601: scored rows that have copies among the training rows."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .containers import Array, sample, shuffled_order
from .costs import Judge
from .folds import Fold
from .neighbours import Neighbours, neighbours_in
from .sources import Sources
from .tables import Table

_NEARNESS = (0.3, 0.1, 0.02, 0.0)
"""A copy's distance, as a share of the farthest neighbour's. The widest that adds rows and beats chance counts."""
_NEARLY_ALL = 0.9
_ROUNDING = 1e-5
_UNMISTAKABLE = 0.05
"""As a share of the usual distance. Two measurements of one subject differ by more."""
_FEWEST = 5
_TIMES_CHANCE = 3
_LABEL_GAP = 0.35
_DEPENDENCE = 5
"""How many times as likely a value may be beside the row's other values as it is overall."""
_SHUFFLED_ROWS = 500
_EXAMPLES = 3


def unmistakable(fold: Fold) -> Array:
    return fold.neighbours.distances[:, 0] <= _UNMISTAKABLE * fold.neighbours.usual_distance


def find(folds: list[Fold], judge: Judge, sources: Sources, explained: Array) -> tuple[dict[str, Any], Array] | None:
    """The evidence, and which scored rows are copies. The `explained` rows have another reason to be alike."""
    shuffled: list[Neighbours] = []
    counts = [sum(_is_close(fold.neighbours, each)[:, 0].sum() for fold in folds) for each in _NEARNESS]
    for nearness, count, narrower in zip(_NEARNESS, counts, [*counts[1:], 0]):
        if narrower >= _NEARLY_ALL * count:
            continue
        close = [_is_close(fold.neighbours, nearness) for fold in folds]
        copied = np.concatenate([each[:, 0] for each in close]) & ~explained
        if copied.sum() < _FEWEST or not _share_labels(folds, close, copied):
            continue
        chance = np.concatenate([_chance_nearby(fold, nearness) for fold in folds]).sum()
        if not _beats(copied.sum(), chance):
            continue
        shuffled = shuffled or [_with_shuffled_columns(fold) for fold in folds]
        chance = max(
            chance, np.concatenate([_is_close(each, nearness)[:, 0] for each in shuffled]).mean() * len(copied)
        )
        if not _beats(copied.sum(), chance):
            continue
        cost = judge.without_scored(copied)
        if not (cost and cost.is_clear):
            cost = judge.apart([_groups(fold, each) for fold, each in zip(folds, close)])
        if not (cost and cost.is_clear):
            return None
        is_exact = np.concatenate([_is_close(fold.neighbours, 0)[:, 0] for fold in folds])
        evidence = {"rows": int(copied.sum()), "exact": int((copied & is_exact).sum()), "by_chance": float(chance)}
        return {**evidence, "examples": _examples(folds, copied, sources), "cost": cost._asdict()}, copied
    return None


def _is_close(neighbours: Neighbours, nearness: float) -> Array:
    return neighbours.distances <= np.maximum(nearness * neighbours.distances[:, -1:], _ROUNDING)


def _beats(count: int, chance: float) -> bool:
    return count >= max(_TIMES_CHANCE * chance, chance + 4 * math.sqrt(chance) + _FEWEST - 1)


def _share_labels(folds: list[Fold], close: list[Array], copied: Array) -> bool:
    """Rows that merely coincide agree on their labels little better than neighbours do."""
    own, others = [], []
    for fold, is_close in zip(folds, close):
        rows = fold.neighbours.rows
        own.append(fold.label_gaps(rows[:, 0]))
        others.append(fold.label_gaps(rows[np.arange(len(rows)), (~is_close).argmax(axis=1)]))
    return bool(np.concatenate(own)[copied].mean() < _LABEL_GAP * np.concatenate(others)[copied].mean())


def _chance_nearby(fold: Fold, nearness: float) -> Array:
    """For each scored row, the chance of so close a row, judged by how densely rows lie around it."""
    distances = fold.neighbours.distances
    count = distances.shape[1]
    # Halving the number of neighbours shrinks their distance by 2 ** (1 / dimension).
    dimension = math.log(2) / np.log(distances[:, -1] / distances[:, count // 2 - 1])
    smooth = np.nan_to_num(1 - (1 - nearness**dimension) ** count) if nearness else 0
    return np.minimum(1, smooth + _near_misses(fold, ~_is_close(fold.neighbours, nearness)))


def _near_misses(fold: Fold, is_no_copy: Array) -> Array:
    """Where a training row differs in just one common value, an equal row is no surprise."""
    values, rows = fold.table.values, fold.neighbours.rows
    some, expected = values[sample(fold.start, 1000)], np.zeros(len(rows))
    for at, row in enumerate(values[fold.start :]):
        others = values[rows[at, is_no_copy[at]]]
        differs = (others != row) & ((others == others) | (row == row))
        counts = differs.sum(axis=1)
        # Another category, or another word, lowers one column and raises another.
        is_swap = (counts == 2) & ((others > row).sum(axis=1) == 1)
        for columns in differs[(counts == 1) | is_swap]:
            expected[at] += _DEPENDENCE * (some[:, columns] == row[columns]).all(axis=1).mean()
            if expected[at] >= 1:
                break
    return expected


def _with_shuffled_columns(fold: Fold) -> Neighbours:
    """Features of the same variety, which have nothing to do with each other."""
    values = fold.table.values
    kept = min(len(values), fold.start + _SHUFFLED_ROWS)
    shuffled = np.empty((kept, values.shape[1]), values.dtype, order="F")
    for seed, columns in enumerate(fold.table.variables()):
        shuffled[:, columns] = values[:, columns][shuffled_order(len(values), seed)[:kept]]
    return neighbours_in(Table(shuffled, fold.table.columns), fold.start)


def _groups(fold: Fold, is_close: Array) -> Array:
    """A group for each scored row that has copies, with those copies."""
    rows = fold.neighbours.rows
    scored = np.where(is_close[:, 0], np.where(is_close, rows, fold.start).min(axis=1), -1)
    training = np.full(fold.start, -1)
    training[rows[is_close]] = np.broadcast_to(scored[:, None], rows.shape)[is_close]
    return np.concatenate([training[fold.neighbours.first_equal], scored])


def _examples(folds: list[Fold], copied: Array, sources: Sources) -> list[dict[str, Any]]:
    ends = np.cumsum([len(fold.scored.labels) for fold in folds])
    pairs = [(fold, row) for fold, own in zip(folds, np.split(copied, ends)) for row in np.flatnonzero(own)]
    return [
        {
            "scored": sources.row_number(fold, fold.scored, int(row)),
            "training": sources.row_number(fold, fold.training, fold.neighbours.rows[row, 0]),
        }
        for fold, row in pairs[:_EXAMPLES]
    ]
