"""LC602: a column that names groups of alike rows, which lie on both sides of the split."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from .containers import Array, sample
from .costs import Judge
from .folds import Fold
from .neighbours import neighbours_in
from .sources import FEWEST_GROUPS, Sources

_LARGEST_GROUP = 0.25
_FEWEST_ROWS = 10
_ROWS_OF_A_CATEGORY = 20
"""Groups that are larger than this, on average, must be alike in more than what describes the group itself."""
_MOST_COLUMNS_TRIED = 3


class Likeness(NamedTuple):
    """Of the scored rows whose group is also in training."""

    rows: int
    nearest: int
    """Those whose nearest training row is of their own group."""
    by_chance: float

    def is_strong(self) -> bool:
        if self.nearest < max(_FEWEST_ROWS, self.by_chance + 5 * math.sqrt(self.by_chance)):
            return False
        share, times = self.nearest / self.rows, self.nearest / self.by_chance
        return (share >= 0.35 and times >= 3) or (share >= 0.1 and times >= 10)


def find(folds: list[Fold], judge: Judge, sources: Sources, copied: Array) -> tuple[dict[str, Any], Array] | None:
    """The evidence, and which scored rows have their subject in training. Copies are alike for another reason."""
    nearest = [fold.neighbours.rows[:, 0] for fold in folds]
    candidates = []
    for name in sources.grouping_names():
        groups = _groups(folds, sources, name)
        if groups and (likeness := _likeness(folds, groups, nearest, copied)).is_strong():
            candidates.append(
                (likeness.nearest - likeness.by_chance, likeness.nearest / likeness.by_chance, name, groups)
            )
    candidates.sort(key=lambda each: -each[0] * math.log(each[1]))
    for *_, name, groups in candidates[:_MOST_COLUMNS_TRIED]:
        likeness = _likeness(folds, groups, [_nearest_otherwise(*each) for each in zip(folds, groups)], copied)
        if likeness.is_strong() and (cost := judge.apart(groups)) and cost.is_clear:
            is_shared = np.concatenate([_in_training(*each) > 0 for each in zip(folds, groups)])
            evidence = {"column": name if isinstance(name, int) else str(name), "groups": int(groups[0].max()) + 1}
            counts = {"rows": int(is_shared.sum()), "nearest": likeness.nearest, "by_chance": likeness.by_chance}
            return {**evidence, **counts, "cost": cost._asdict()}, is_shared
    return None


def _groups(folds: list[Fold], sources: Sources, name: Any) -> list[Array] | None:
    """For each fold, a number for each row's group, and -1 where the column is empty."""
    found: list[Array] = []
    for fold in folds:
        sides: list[Array] = [sources.column(name, fold, part) for part in (fold.training, fold.scored)]
        if any(side is None for side in sides):
            return None
        values = np.concatenate(sides)
        groups = np.where(np.isnan(values), -1, np.unique(values, return_inverse=True)[1])
        if not found and not _may_be_subjects(fold, values, np.bincount(groups + 1)[1:]):
            return None
        found.append(groups)
    return found


def _may_be_subjects(fold: Fold, values: Array, sizes: Array) -> bool:
    fewest = max(FEWEST_GROUPS, 2 * len(np.unique(fold.target)) if fold.has_classes else 0)
    is_target = np.allclose(values, fold.target)
    return len(sizes) >= fewest and 1 < sizes.max() <= _LARGEST_GROUP * len(values) and not is_target


def _in_training(fold: Fold, groups: Array) -> Array:
    """For each scored row, the share of the training rows that are of its group."""
    sizes = np.bincount(groups[: fold.start] + 1, minlength=groups.max() + 2)
    return np.where(groups[fold.start :] < 0, 0, sizes[groups[fold.start :] + 1] / fold.start)


def _likeness(folds: list[Fold], groups: list[Array], nearest: list[Array], copied: Array) -> Likeness:
    chances = np.concatenate([_in_training(*each) for each in zip(folds, groups)])
    is_own = np.concatenate([own[rows] == own[fold.start :] for fold, own, rows in zip(folds, groups, nearest)])
    counted = (chances > 0) & ~copied
    if counted.sum() < np.count_nonzero(chances) / 4:  # The rows coincide, and the few that do not say little.
        return Likeness(0, 0, 0)
    return Likeness(int(counted.sum()), int(is_own[counted].sum()), float(chances[counted].sum()))


def _nearest_otherwise(fold: Fold, groups: Array) -> Array:
    """By the features that do not merely say which group a row is in, as a city's indicator or its population do."""
    order = np.argsort(groups, kind="stable")
    pairs = np.flatnonzero(np.diff(groups[order]) == 0)
    pairs = pairs[sample(len(pairs), 2000)]
    values = fold.table.values
    is_constant = (values[order[pairs]] == values[order[pairs + 1]]).all(axis=0)
    if len(groups) / (groups.max() + 1) <= _ROWS_OF_A_CATEGORY:
        is_constant &= _names_groups(fold, groups)
    if not is_constant.any():
        return fold.neighbours.rows[:, 0]
    if is_constant.all():
        return np.zeros(len(groups) - fold.start, int)
    return neighbours_in(fold.table.only(np.flatnonzero(~is_constant)), fold.start).rows[:, 0]


def _names_groups(fold: Fold, groups: Array) -> Array:
    """For each column, whether it is the group's name or the indicator of one group."""
    firsts = np.unique(groups, return_index=True)[1]
    ordered = np.sort(fold.table.values[firsts], axis=0)
    is_whole = np.array([each.is_category for each in fold.table.columns]) | (ordered % 1 == 0).all(axis=0)
    return (is_whole & (np.diff(ordered, axis=0) != 0).all(axis=0)) | (ordered[0] == ordered[-2])
