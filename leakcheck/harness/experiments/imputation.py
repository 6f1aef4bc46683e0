"""Filling gaps with the means of all rows is a real leak, but it sees no label and barely moves the error."""

import numpy as np
from numpy.random import Generator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import labels, two_classes


def leaky(X: Array, y: Array, model: Model, folds: int) -> float:
    X_filled = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    return 1 - float(cross_val_score(model, X_filled, y, cv=folds).mean())


def honest(X: Array, y: Array, model: Model, folds: int) -> float:
    pipeline = make_pipeline(SimpleImputer(strategy="mean"), model)
    return 1 - float(cross_val_score(pipeline, X, y, cv=folds).mean())


def trial(rng: Generator, samples: int, features: int, missing: float, signal: float, folds: int, model: str) -> Trial:
    def draw(rows: int) -> tuple[Array, Array]:
        X, y = two_classes(rng, rows, features, signal)
        # Every column loses the same number of values, so none is left empty.
        X[np.column_stack([labels(rng, rows, missing) for _ in range(features)]) == 1] = np.nan
        return X, y

    X, y = draw(samples)
    final = make_pipeline(SimpleImputer(strategy="mean"), classifier(model)).fit(X, y)
    return {
        "leaky": leaky(X, y, classifier(model), folds),
        "honest": honest(X, y, classifier(model), folds),
        "truth": 1 - final.score(*draw(FRESH_ROWS)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(trials, [leaky, honest], leaky="filled outside the folds", honest="filled inside the folds")
