"""Choosing features on all rows finds a signal in pure noise."""

from numpy.random import Generator
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def leaky(X: Array, y: Array, model: Model, select: int, folds: int) -> float:
    X_top = SelectKBest(k=select).fit_transform(X, y)
    return 1 - float(cross_val_score(model, X_top, y, cv=folds).mean())


def honest(X: Array, y: Array, model: Model, select: int, folds: int) -> float:
    pipeline = make_pipeline(SelectKBest(k=select), model)
    return 1 - float(cross_val_score(pipeline, X, y, cv=folds).mean())


def trial(rng: Generator, samples: int, features: int, select: int, folds: int, model: str) -> Trial:
    X, y = two_classes(rng, samples, features)
    final = classifier(model).fit(SelectKBest(k=select).fit_transform(X, y), y)
    return {
        "leaky": leaky(X, y, classifier(model), select, folds),
        "honest": honest(X, y, classifier(model), select, folds),
        # Columns are drawn independently and alike, so fresh rows need only as many as were kept.
        "truth": 1 - final.score(*two_classes(rng, FRESH_ROWS, select)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(trials, [leaky, honest], leaky="selected outside the folds", honest="selected inside the folds")
