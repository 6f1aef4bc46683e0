"""A test set that chooses the winner no longer tests it."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def fit_candidates(X: Array, y: Array, candidates: int) -> list[Model]:
    return [DecisionTreeClassifier(max_features=1, random_state=seed).fit(X, y) for seed in range(candidates)]


def leaky(X: Array, y: Array, candidates: int) -> tuple[float, Model]:
    X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
    models = fit_candidates(X_train, y_train, candidates)
    scores = [model.score(X_test, y_test) for model in models]
    best = np.argmax(scores)
    return 1 - scores[best], models[best]


def honest(X: Array, y: Array, candidates: int) -> float:
    X_open, X_sealed, y_open, y_sealed = train_test_split(X, y, random_state=0)
    X_train, X_val, y_train, y_val = train_test_split(X_open, y_open, random_state=0)
    models = fit_candidates(X_train, y_train, candidates)
    best = np.argmax([model.score(X_val, y_val) for model in models])
    return 1 - float(models[best].score(X_sealed, y_sealed))


def trial(rng: Generator, samples: int, features: int, candidates: int) -> Trial:
    X, y = two_classes(rng, samples, features)
    reported, winner = leaky(X, y, candidates)
    return {
        "leaky": reported,
        "honest": honest(X, y, candidates),
        "truth": 1 - winner.score(*two_classes(rng, FRESH_ROWS, features)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(
        trials, [fit_candidates, leaky, honest], leaky="the best on the test set", honest="a sealed set, opened once"
    )
