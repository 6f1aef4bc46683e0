"""The program's own metric, in a form that can be computed again for other rows."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from .. import scores
from ..job import Function
from .containers import Array, snapshot
from .costs import Metric


def plain(value: Any) -> Array:
    return np.asarray(snapshot(value) if hasattr(value, "detach") else value)


def model_name(model: Any) -> str:
    return type(scores.last_step(model)).__name__


def of_call(function: Function | None, given: dict[Any, Any], places: list[Any], method: str) -> Metric | None:
    """`places` are those of the labels and of the predictions."""
    if not inspect.isfunction(function) or any(hasattr(each, "detach") for each in given.values()):
        return None
    name = scores.without_suffix(function.__name__)

    def compute(labels: Array, outputs: Array) -> float:
        return float(scores.called(function, {**given, **dict(zip(places, (labels, outputs)))}))

    return Metric(name, compute, scores.sign_of(name), method)


def of_scoring(model: Any, scoring: Any) -> Metric | None:
    """For scikit-learn's `scoring`. Of several, the first."""
    if isinstance(scoring, (list, tuple, dict)):
        scoring = next(iter(scoring.values() if isinstance(scoring, dict) else scoring))
    if scoring is None:
        return None
    from sklearn.metrics import get_scorer

    scorer = get_scorer(scoring)
    # A scorer has no public way to be given outputs in place of a model.
    methods = np.atleast_1d(getattr(scorer, "_response_method", []))
    method = next((str(each) for each in methods if hasattr(model, each)), None)
    if method is None:
        return None
    name = scoring if isinstance(scoring, str) else scores.without_suffix(scorer._score_func.__name__)
    return Metric(name, lambda *pair: scorer._sign * scorer._score_func(*pair, **scorer._kwargs), 1, method)
