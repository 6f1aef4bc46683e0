"""Copies of a rare row land on both sides of the split, so the model is tested on rows that it has memorised."""

import numpy as np
from numpy.random import Generator
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.utils import resample

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Metric, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def oversample(X: Array, y: Array) -> tuple[Array, Array]:
    missing = np.sum(y == 0) - np.sum(y == 1)
    X_copies, y_copies = resample(X[y == 1], y[y == 1], n_samples=missing, random_state=0)
    return np.concatenate([X, X_copies]), np.concatenate([y, y_copies])


def leaky(X: Array, y: Array, model: Model, folds: int) -> float:
    X_even, y_even = oversample(X, y)
    scores = cross_val_score(model, X_even, y_even, cv=folds, scoring="balanced_accuracy")
    return 1 - float(scores.mean())


def honest(X: Array, y: Array, model: Model, folds: int) -> float:
    scores = []
    for train, test in StratifiedKFold(folds).split(X, y):
        X_even, y_even = oversample(X[train], y[train])
        model.fit(X_even, y_even)
        scores.append(balanced_accuracy_score(y[test], model.predict(X[test])))
    return 1 - float(np.mean(scores))


def trial(rng: Generator, samples: int, features: int, rare: float, signal: float, folds: int, model: str) -> Trial:
    X, y = two_classes(rng, samples, features, signal, share=rare)
    final = classifier(model).fit(*oversample(X, y))
    return {
        "leaky": leaky(X, y, classifier(model), folds),
        "honest": honest(X, y, classifier(model), folds),
        # Fresh rows are half of each class, so their plain error is the balanced one.
        "truth": 1 - final.score(*two_classes(rng, FRESH_ROWS, features, signal)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(
        trials,
        [oversample, leaky, honest],
        leaky="copied before the folds",
        honest="training rows copied",
        metric=Metric("balanced error", is_fraction=True),
    )
