"""Chance: the same metric, for the same predictions, against labels that are permuted again."""

from __future__ import annotations

import inspect
import math
import random
from collections.abc import Callable
from typing import Any

from . import job, rows
from .job import Function

_PERMUTATIONS = 5
_PREFIX = "leakcheck_chance_"


def is_wanted() -> bool:
    return bool(job.settings["shuffle"])


def averaged(figures_with: Callable[[random.Random], dict[str, float]], *purpose: object) -> dict[str, float]:
    generator = job.generator("chance", *purpose)
    try:
        draws = [figures_with(generator) for _ in range(_PERMUTATIONS)]
    except Exception:  # The program's own call worked, and it must not fail for ours.
        return {}
    return {name: math.fsum(draw[name] for draw in draws) / len(draws) for name in draws[0]}


class _FoldScorer:
    """Gives each fold's scores together with their chance levels."""

    def __init__(self, estimator: Any, scoring: Any, labels: Any) -> None:
        from sklearn.metrics import check_scoring

        if isinstance(scoring, (list, tuple, set)):
            scoring = {name: name for name in scoring}
        named = scoring if isinstance(scoring, dict) else {"score": scoring}
        self._scorers = {name: check_scoring(estimator, scoring=each) for name, each in named.items()}
        self._labels = labels

    def __call__(self, estimator: Any, features: Any, labels: Any) -> dict[str, float]:
        def by_chance(generator: random.Random) -> dict[str, float]:
            if rows.count(labels) > 1:
                return self._scores(estimator, features, rows.permuted(labels, generator))
            # One label cannot be permuted: draw another from all of them.
            drawn = rows.taken(self._labels, [generator.randrange(rows.count(self._labels))])
            return self._scores(estimator, features, drawn)

        scores = self._scores(estimator, features, labels)
        # Folds may be scored in several processes, so only their content can tell them apart.
        levels = averaged(by_chance, repr(features)[:2000], scores)
        return {**scores, **{_PREFIX + name: levels.get(name, math.nan) for name in scores}}

    def _scores(self, *arguments: Any) -> dict[str, float]:
        found: dict[str, float] = {}
        for name, scorer in self._scorers.items():
            result = scorer(*arguments)
            found.update(result if isinstance(result, dict) else {name: result})
        return found


def cross_validated(given: dict[str, Any]) -> tuple[dict[str, Any], dict[str, float]]:
    """What `cross_validate` gives for these arguments, and the chance level of each score."""
    from sklearn.model_selection import cross_validate

    scorer = _FoldScorer(given["estimator"], given.get("scoring"), given.get("y"))
    result = cross_validate(**{**given, "scoring": scorer})
    ours = f"test_{_PREFIX}"
    levels = {key[len(ours) :]: float(folds.mean()) for key, folds in result.items() if key.startswith(ours)}
    return {key: folds for key, folds in result.items() if _PREFIX not in key}, levels


def of_search(search: Any, given: dict[str, Any]) -> dict[str, float]:
    """A search keeps no predictions, so its winner is fitted again in each fold."""
    from sklearn.base import clone

    try:
        winner = clone(search.estimator).set_params(**clone(search.best_params_, safe=False))
        data = {"X": given["X"], "y": given["y"], "groups": given.get("groups")}
        return cross_validated({"estimator": winner, "cv": search.cv, "scoring": search.scoring, **data})[1]
    except Exception:  # As in `averaged`.
        return {}


def by_name(function: Function, positional: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
    return {**dict(zip(inspect.signature(function).parameters, positional)), **keywords}
