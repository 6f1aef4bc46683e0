"""Folds share training rows, so their spread understates how far the CV error can be from the truth."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy import stats
from sklearn.model_selection import KFold

from leakcheck.harness.least_squares import fold_errors, true_error
from leakcheck.harness.options import Options
from leakcheck.harness.results import SHARE, Array, Metric, Panel, Report, Trial, Trials
from leakcheck.harness.synthetic import linear

_DISTANCE = Metric("distance in mean squared error", digits=3)
_LEVEL = 0.95
_CAUSES = {
    "interval": "1.96, shared rows",
    "student": "Student's t, shared rows",
    "independent": "Student's t, independent folds",
}


def naive_interval(errors: Array, multiple: float = 1.96) -> tuple[float, float]:
    margin = multiple * errors.std(ddof=1) / np.sqrt(len(errors))
    return errors.mean() - margin, errors.mean() + margin


def trial(rng: Generator, samples: int, features: int, folds: int) -> Trial:
    weights = np.ones(features)
    X, y = linear(rng, samples, weights)
    errors, student = fold_errors(X, y, KFold(folds)), stats.t.ppf(0.975, folds - 1)
    # The same folds, each from a data set of its own.
    own_sets = [fold_errors(*linear(rng, samples, weights), [fold]) for fold in KFold(folds).split(X)]
    independent = np.concatenate(own_sets)
    return {
        "cv": errors.mean(),
        "truth": true_error(X, y, weights),
        "interval": np.array(naive_interval(errors)),
        "student": np.array(naive_interval(errors, student)),
        "independent": np.array(naive_interval(independent, student)),
        "independent_cv": independent.mean(),
    }


def _causes(trials: Trials) -> Panel:
    """Each interval is set against the mean of the fold errors that it is made of, so no bias comes into it."""
    expected = np.mean([trials["cv"], trials["independent_cv"]])
    covered = {f"expected_{key}": (trials[key][:, 0] <= expected) & (expected <= trials[key][:, 1]) for key in _CAUSES}
    labels = {f"expected_{key}": label for key, label in _CAUSES.items()}
    return Panel.of("Covers the expected CV error", SHARE, covered, labels)._replace(promised=_LEVEL)


def report(trials: Trials, options: Options) -> Report:
    cv, truth, (low, high) = trials["cv"], trials["truth"], trials["interval"].T
    targets = {"model": ("this model's error", truth), "procedure": ("the procedure's mean error", truth.mean())}

    def panel(prefix: str, title: str, metric: Metric, measure: Callable[[Array], Array]) -> Panel:
        values = {f"{prefix}_{key}": measure(target) for key, (_, target) in targets.items()}
        return Panel.of(title, metric, values, {f"{prefix}_{key}": label for key, (label, _) in targets.items()})

    covers = panel(
        "covers", "Covered by the naive 95% interval", SHARE, lambda target: (low <= target) & (target <= high)
    )._replace(promised=_LEVEL)
    causes = _causes(trials)
    normal, student, independent = (causes.mean(f"expected_{key}") for key in _CAUSES)
    distance = panel("distance", "Distance of CV from", _DISTANCE, lambda target: abs(cv - target))
    correlation = float(np.corrcoef(cv, truth)[0, 1])
    covered = SHARE.show(covers.mean("covers_model"))
    return Report(
        f"The naive 95% interval covers the fitted model's true error in {covered} of the data sets. The correlation "
        f"between the CV error and that error is {correlation:z.2f}: CV estimates the procedure's mean error over "
        "data sets like this one, rather than the error of the model in hand. Even the expected CV error is "
        f"covered in only {SHARE.show(normal)}. Student's t in place of 1.96 changes that by "
        f"{SHARE.show_change(student - normal)} points, and folds that share no rows by a further "
        f"{SHARE.show_change(independent - student)}.",
        f"the naive 95% interval covers the true error in {covered} of data sets",
        [covers, causes, distance],
        facts={"correlation": correlation, "from_1_96": student - normal, "from_dependence": independent - student},
        code=[naive_interval],
    )
