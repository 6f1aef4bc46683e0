"""The CV curve is flat near its lowest point, so a simpler model is often as good."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold

from leakcheck.harness.least_squares import errors_by_size
from leakcheck.harness.options import Options
from leakcheck.harness.results import (
    BAND_OF_FOLDS,
    SQUARED_ERROR,
    Array,
    Curve,
    Line,
    Metric,
    Panel,
    Report,
    Trial,
    Trials,
)
from leakcheck.harness.synthetic import linear

_REAL_WEIGHTS = (1.5, 1.0, 0.75)


def choose(errors: Array) -> tuple[int, int]:
    """From errors shaped (fold, model), simplest first: the lowest, and the one-SE choice."""
    mean = errors.mean(axis=0)
    lowest = int(mean.argmin())
    standard_error = errors[:, lowest].std(ddof=1) / np.sqrt(len(errors))
    return lowest, int(np.flatnonzero(mean <= mean[lowest] + standard_error)[0])


def trial(rng: Generator, samples: int, features: int, folds: int) -> Trial:
    weights = np.pad(_REAL_WEIGHTS, (0, features - len(_REAL_WEIGHTS)))
    X, y = linear(rng, samples, weights)
    errors, truth = errors_by_size(X, y, weights, KFold(folds))
    lowest, simplest = choose(errors)
    return {
        "minimum_size": lowest + 1,
        "one_se_size": simplest + 1,
        "minimum_error": truth[lowest],
        "one_se_error": truth[simplest],
        "fold_errors": errors,
        "true_curve": truth,
    }


def report(trials: Trials, options: Options) -> Report:
    rules = {"minimum": "lowest CV error", "one_se": "simplest within one SE"}
    count = Metric("features", digits=1)
    sizes = Panel.of("Features chosen", count, trials, {f"{key}_size": label for key, label in rules.items()})
    errors = Panel.of(
        "True error of the choice", SQUARED_ERROR, trials, {f"{key}_error": label for key, label in rules.items()}
    )
    lines = [
        Line.over_folds("cv", "cross-validated", trials["fold_errors"][0]),
        Line("truth", "true error", trials["true_curve"][0]),
    ]
    marks = [(label, trials[f"{key}_size"][0]) for key, label in rules.items()]
    x = np.arange(1, options["features"] + 1)
    minimum, one_se = (
        f"{count.show(sizes.mean(f'{key}_size'))} features (error {SQUARED_ERROR.show(errors.mean(f'{key}_error'))})"
        for key in rules
    )
    return Report(
        f"On average the curve's lowest point keeps {minimum}, and the one-standard-error rule {one_se}.",
        f"the minimum keeps {minimum}; one SE, {one_se}",
        [sizes, errors],
        [
            Curve(
                "first_repeat",
                "The first data set",
                SQUARED_ERROR,
                "features used",
                x,
                lines,
                BAND_OF_FOLDS,
                marks=marks,
            )
        ],
        code=[choose],
    )
