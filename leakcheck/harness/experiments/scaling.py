"""A scaler fitted on all rows is a real leak, but it sees no label and barely moves the error."""

from numpy.random import Generator
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def leaky(X: Array, y: Array, model: Model, folds: int) -> float:
    X_scaled = StandardScaler().fit_transform(X)
    return 1 - float(cross_val_score(model, X_scaled, y, cv=folds).mean())


def honest(X: Array, y: Array, model: Model, folds: int) -> float:
    pipeline = make_pipeline(StandardScaler(), model)
    return 1 - float(cross_val_score(pipeline, X, y, cv=folds).mean())


def trial(rng: Generator, samples: int, features: int, signal: float, folds: int, model: str) -> Trial:
    units = 10 ** rng.uniform(-2, 2, features)

    def draw(rows: int) -> tuple[Array, Array]:
        X, y = two_classes(rng, rows, features, signal)
        return X * units, y

    X, y = draw(samples)
    final = make_pipeline(StandardScaler(), classifier(model)).fit(X, y)
    return {
        "leaky": leaky(X, y, classifier(model), folds),
        "honest": honest(X, y, classifier(model), folds),
        "truth": 1 - final.score(*draw(FRESH_ROWS)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(trials, [leaky, honest], leaky="scaled outside the folds", honest="scaled inside the folds")
