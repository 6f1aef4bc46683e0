"""The .632 bootstrap trusts a training error of zero. The .632+ of Efron and Tibshirani (1997) corrects for it."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.models import Model
from leakcheck.harness.options import Options
from leakcheck.harness.results import ERROR, Array, Panel, Report, Trial, Trials
from leakcheck.harness.synthetic import two_classes


def out_of_bag_error(X: Array, y: Array, model: Model, bags: Array) -> float:
    """Each row's error under the resamples that lack it, averaged over rows."""
    mistakes, tests = np.zeros(len(y)), np.zeros(len(y))
    for bag in bags:
        left_out = np.bincount(bag, minlength=len(y)) == 0
        mistakes += left_out & (model.fit(X[bag], y[bag]).predict(X) != y)
        tests += left_out
    return float(np.mean(mistakes[tests > 0] / tests[tests > 0]))


def point_632(y: Array, fitted: Array, out_of_bag: float) -> tuple[float, float]:
    """The .632 and .632+ estimates, from 0-or-1 labels and training predictions."""
    training = np.mean(fitted != y)
    plain = 0.368 * training + 0.632 * out_of_bag
    no_information = y.mean() * (1 - fitted.mean()) + (1 - y.mean()) * fitted.mean()
    gap = min(out_of_bag, no_information) - training
    overfit = gap / (no_information - training) if gap > 0 else 0
    return plain, plain + gap * 0.368 * 0.632 * overfit / (1 - 0.368 * overfit)


def trial(rng: Generator, samples: int, features: int, signal: float, resamples: int, folds: int) -> Trial:
    X, y = two_classes(rng, samples, features, signal)
    model = KNeighborsClassifier(n_neighbors=1)
    out_of_bag = out_of_bag_error(X, y, model, rng.integers(samples, size=(resamples, samples)))
    fitted = model.fit(X, y).predict(X)
    plain, plus = point_632(y, fitted, out_of_bag)
    return {
        "training": np.mean(fitted != y),
        "point_632": plain,
        "point_632_plus": plus,
        "out_of_bag": out_of_bag,
        "cv": 1 - cross_val_score(model, X, y, cv=folds).mean(),
        "truth": 1 - model.score(*two_classes(rng, FRESH_ROWS, features, signal)),
    }


def report(trials: Trials, options: Options) -> Report:
    names = {
        "training": "training error",
        "point_632": ".632 bootstrap",
        "point_632_plus": ".632+ bootstrap",
        "out_of_bag": "out-of-bag bootstrap",
        "cv": f"{options['folds']}-fold CV",
        "truth": "truth: on fresh rows",
    }
    panel = Panel.of("Error", ERROR, trials, names)
    plain, plus, cv, truth = (ERROR.show(panel.mean(key)) for key in ("point_632", "point_632_plus", "cv", "truth"))
    return Report(
        f"The true error is {truth}. The .632 bootstrap mixes in the training error and says {plain}; .632+ gives "
        f"that less weight the more the learner overfits, and says {plus}; CV says {cv}.",
        f".632 says {plain}, .632+ {plus} and CV {cv}; the truth is {truth}",
        [panel],
        code=[out_of_bag_error, point_632],
    )
