"""Folds share training rows, so their spread understates how far the CV error can be from the truth."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold

from leakcheck.harness.least_squares import fold_errors, true_error
from leakcheck.harness.options import Options
from leakcheck.harness.results import SHARE, Array, Metric, Panel, Report, Trial, Trials
from leakcheck.harness.synthetic import linear

_DISTANCE = Metric("distance in mean squared error", digits=3)


def naive_interval(errors: Array) -> tuple[float, float]:
    margin = 1.96 * errors.std(ddof=1) / np.sqrt(len(errors))
    return errors.mean() - margin, errors.mean() + margin


def trial(rng: Generator, samples: int, features: int, folds: int) -> Trial:
    weights = np.ones(features)
    X, y = linear(rng, samples, weights)
    errors = fold_errors(X, y, KFold(folds))
    return {"cv": errors.mean(), "interval": np.array(naive_interval(errors)), "truth": true_error(X, y, weights)}


def report(trials: Trials, options: Options) -> Report:
    cv, truth, (low, high) = trials["cv"], trials["truth"], trials["interval"].T
    targets = {"model": ("this model's error", truth), "procedure": ("the procedure's mean error", truth.mean())}

    def panel(prefix: str, title: str, metric: Metric, measure: Callable[[Array], Array]) -> Panel:
        values = {f"{prefix}_{key}": measure(target) for key, (_, target) in targets.items()}
        return Panel.of(title, metric, values, {f"{prefix}_{key}": label for key, (label, _) in targets.items()})

    covers = panel(
        "covers", "Covered by the naive 95% interval", SHARE, lambda target: (low <= target) & (target <= high)
    )
    distance = panel("distance", "Distance of CV from", _DISTANCE, lambda target: abs(cv - target))
    correlation = float(np.corrcoef(cv, truth)[0, 1])
    covered = SHARE.show(covers.mean("covers_model"))
    return Report(
        f"The naive 95% interval covers the fitted model's true error in {covered} of the data sets. The correlation "
        f"between the CV error and that error is {correlation:z.2f}: CV estimates the procedure's mean error over "
        "data sets like this one, rather than the error of the model in hand.",
        f"the naive 95% interval covers the true error in {covered} of data sets",
        [covers, distance],
        facts={"correlation": correlation},
        code=[naive_interval],
    )
