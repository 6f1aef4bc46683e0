"""A category with few rows to a level, encoded by its mean label, hands each row its own answer."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import labels

_GLOBAL_GENERATOR = threading.Lock()


def leaky(X: Array, y: Array, model: Model, folds: int) -> float:
    X_encoded = TargetEncoder().fit(X, y).transform(X)
    return 1 - float(cross_val_score(model, X_encoded, y, cv=folds).mean())


def honest(X: Array, y: Array, model: Model, folds: int) -> float:
    pipeline = make_pipeline(TargetEncoder(), model)
    return 1 - float(cross_val_score(pipeline, X, y, cv=folds).mean())


def trial(rng: Generator, samples: int, levels: int, folds: int, model: str) -> Trial:
    def draw(rows: int) -> tuple[Array, Array]:
        return rng.integers(levels, size=(rows, 1)), labels(rng, rows)

    X, y = draw(samples)
    with _seeded_globally(rng):
        final = make_pipeline(TargetEncoder(), classifier(model)).fit(X, y)
        return {
            "leaky": leaky(X, y, classifier(model), folds),
            "honest": honest(X, y, classifier(model), folds),
            "truth": 1 - final.score(*draw(FRESH_ROWS)),
        }


@contextmanager
def _seeded_globally(rng: Generator) -> Iterator[None]:
    # TargetEncoder shuffles its inner folds, and no argument seeds that both before and after scikit-learn 1.9.
    with _GLOBAL_GENERATOR:
        state = np.random.get_state()
        np.random.seed(rng.integers(2**32))
        try:
            yield
        finally:
            np.random.set_state(state)


def report(trials: Trials, options: Options) -> Report:
    return leak_report(trials, [leaky, honest], leaky="encoded outside the folds", honest="encoded inside the folds")
