"""Fewer folds train on fewer rows and overstate the error. The curve's lowest point is surer than its height."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold, LeaveOneOut, RepeatedKFold, ShuffleSplit

from leakcheck.harness.least_squares import errors_by_size, fold_errors
from leakcheck.harness.options import Options
from leakcheck.harness.results import SQUARED_ERROR, Curve, Line, Metric, Panel, Report, Trial, Trials
from leakcheck.harness.synthetic import linear

_SCHEMES = {
    "hold_out": ("one hold-out of 30%", ShuffleSplit(1, test_size=0.3, random_state=0)),
    "two_fold": ("2-fold", KFold(2)),
    "five_fold": ("5-fold", KFold(5)),
    "ten_fold": ("10-fold", KFold(10)),
    "leave_one_out": ("leave-one-out", LeaveOneOut()),
    "repeated": ("5-fold, repeated 5 times", RepeatedKFold(n_splits=5, n_repeats=5, random_state=0)),
}


def trial(rng: Generator, samples: int, features: int) -> Trial:
    weights = 0.5 ** np.arange(features)
    X, y = linear(rng, samples, weights)
    by_fold, truth = errors_by_size(X, y, weights, KFold(5))
    curve = by_fold.mean(axis=0)
    chosen = curve.argmin()
    return {
        **{key: fold_errors(X, y, splitter).mean() - truth[-1] for key, (_, splitter) in _SCHEMES.items()},
        "cv_curve": curve,
        "true_curve": truth,
        "choice_cost": truth[chosen] - truth.min(),
        "height_miss": abs(curve[chosen] - truth[chosen]),
    }


def report(trials: Trials, options: Options) -> Report:
    show = SQUARED_ERROR.show
    schemes = {key: label for key, (label, _) in _SCHEMES.items()}
    bias = Panel.of("Estimate minus true error", Metric("difference in mean squared error"), trials, schemes)
    misses = {"choice_cost": "chosen model minus the best", "height_miss": "distance from its true error"}
    minimum = Panel.of("The 5-fold curve's lowest point", SQUARED_ERROR, trials, misses)
    lines = [
        Line.over_repeats("cv", "5-fold CV", trials["cv_curve"]),
        Line.over_repeats("truth", "true error", trials["true_curve"]),
    ]
    sizes = np.arange(1, options["features"] + 1)
    two, ten, each = (SQUARED_ERROR.show_change(bias.mean(key)) for key in ("two_fold", "ten_fold", "leave_one_out"))
    headline = f"bias {two} with 2 folds, {ten} with 10, {each} with leave-one-out"
    return Report(
        f"Against a true error of {show(lines[1].mean[-1])}: {headline}. The model at the CV curve's lowest point is "
        f"{show(minimum.mean('choice_cost'))} worse than the best one, while the curve's height there is off by "
        f"{show(minimum.mean('height_miss'))}.",
        headline,
        [bias, minimum],
        [Curve("by_size", "As the model grows", SQUARED_ERROR, "features used", sizes, lines)],
    )
