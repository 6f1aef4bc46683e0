"""The best of many cross-validated scores is partly the luckiest."""

from numpy.random import Generator
from sklearn.model_selection import RandomizedSearchCV, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def wide_search(candidates: int, folds: int) -> Model:
    grid = {
        "max_depth": range(1, 11),
        "max_features": [0.05, 0.1, 0.2, 0.4],
        "min_samples_leaf": range(1, 6),
        "random_state": range(10),
    }
    tree = DecisionTreeClassifier()
    return RandomizedSearchCV(tree, grid, n_iter=candidates, cv=folds, random_state=0)


def leaky(X: Array, y: Array, candidates: int, folds: int) -> tuple[float, Model]:
    search = wide_search(candidates, folds).fit(X, y)
    return 1 - search.best_score_, search.best_estimator_


def honest(X: Array, y: Array, candidates: int, folds: int) -> float:
    search = wide_search(candidates, folds)
    return 1 - float(cross_val_score(search, X, y, cv=folds).mean())


def trial(rng: Generator, samples: int, features: int, candidates: int, folds: int) -> Trial:
    X, y = two_classes(rng, samples, features)
    reported, winner = leaky(X, y, candidates, folds)
    return {
        "leaky": reported,
        "honest": honest(X, y, candidates, folds),
        "truth": 1 - winner.score(*two_classes(rng, FRESH_ROWS, features)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(trials, [wide_search, leaky, honest], leaky="the search's best score", honest="nested CV")
