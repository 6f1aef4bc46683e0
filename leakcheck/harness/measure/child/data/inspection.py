"""Put the three rules to the folds behind one score. One flaw gets one rule."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..job import Unchecked
from . import copies, giveaways, subjects
from .costs import Judge, Metric, plain_metric
from .folds import Fold
from .sources import Sources

_FEWEST_TRAINING_ROWS = 20
_FEWEST_SCORED_ROWS = 10


def inspect_folds(folds: list[Fold], metric: Metric | None, method: str, sources: Sources) -> dict[str, Any]:
    examined = sum(len(fold.scored.labels) for fold in folds)
    if examined < _FEWEST_SCORED_ROWS or min(fold.start for fold in folds) < _FEWEST_TRAINING_ROWS:
        raise Unchecked("there are too few rows to tell anything from chance")
    judge, found = Judge(folds, metric or plain_metric(folds[0], method)), {}
    copied = np.concatenate([copies.unmistakable(fold) for fold in folds])
    explained = np.zeros(examined, bool)
    if shared := subjects.find(folds, judge, sources, copied):
        found["LC602"], explained = shared
    if repeated := copies.find(folds, judge, sources, explained & ~copied):
        found["LC601"], explained = repeated[0], explained | repeated[1]
    if giveaway := giveaways.find(folds, judge, explained):
        found["LC603"] = giveaway
    return {"examined": examined, "found": found, "is_unmatched": not sources.may_hold_subjects_of(folds[0])}
