"""For least squares and ridge, one fit gives the error of all n leave-one-out refits."""

import time
import timeit
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.preprocessing import scale

from leakcheck.harness.options import Options
from leakcheck.harness.results import BAND_OF_FOLDS, SQUARED_ERROR, Array, Curve, Line, Report, Trial, Trials

_PENALTIES = np.logspace(-3, 3, 7)
_PRECISE = SQUARED_ERROR._replace(digits=5)


def closed_form(X: Array, y: Array, penalty: float = 0.0) -> tuple[Array, float]:
    """Each row's squared leave-one-out error, and GCV. The intercept is free."""
    U, singular, _ = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    shrink = singular**2 / (singular**2 + penalty)
    fit = y.mean() + U @ (shrink * (U.T @ y))
    leverage = 1 / len(y) + U**2 @ shrink
    gcv = np.mean(((y - fit) / (1 - leverage.mean())) ** 2)
    return ((y - fit) / (1 - leverage)) ** 2, float(gcv)


def refits(X: Array, y: Array) -> Array:
    scoring = "neg_mean_squared_error"
    scores: Array = cross_val_score(LinearRegression(), X, y, cv=LeaveOneOut(), scoring=scoring)
    return -scores


def auto_mpg(degree: int) -> tuple[Array, Array]:
    """Powers of horsepower, and mpg. Scaling leaves least squares as it is, and keeps high powers well conditioned."""
    path = Path(__file__).parent.parent / "data" / "auto_mpg.csv"
    horsepower, mpg = np.loadtxt(path, delimiter=",", unpack=True)
    return scale(scale(horsepower)[:, None] ** np.arange(1, degree + 1)), mpg


def trial(rng: Generator, degree: int) -> Trial:
    X, y = auto_mpg(degree)
    designs = [X[:, :d] for d in range(1, degree + 1)]
    started = time.process_time()
    refitted = [refits(design, y) for design in designs]
    refit_seconds = time.process_time() - started
    timer = timeit.Timer(lambda: [closed_form(design, y) for design in designs], timer=time.process_time)
    runs, seconds = timer.autorange()
    ridge_errors, ridge_gcv = zip(*(closed_form(X, y, penalty) for penalty in _PENALTIES), strict=True)
    return {
        "closed_form": np.column_stack([closed_form(design, y)[0] for design in designs]),
        "refits": np.column_stack(refitted),
        "ridge": np.column_stack(ridge_errors),
        "gcv": np.array(ridge_gcv),
        "speed_up": refit_seconds / (seconds / runs),
    }


def report(trials: Trials, options: Options) -> Report:
    run = {key: values[0] for key, values in trials.items()}
    cars, degree = run["refits"].shape
    exact = Line.over_folds("closed_form", "closed form", run["closed_form"])
    refitted = Line("refits", f"{cars} refits", run["refits"].mean(axis=0))
    ridge = [Line.over_folds("closed_form", "leave-one-out", run["ridge"]), Line("gcv", "GCV", run["gcv"])]
    difference = float(np.abs(exact.mean - refitted.mean).max())
    speed_up = f"{run['speed_up']:,.0f} times faster"
    degrees = np.arange(1, degree + 1)
    ridge_title = f"Ridge at degree {degree}"
    return Report(
        f"The closed form is within {difference:.0e} of {cars} refits, and {speed_up}. GCV, which gives every row the "
        f"mean leverage, is within {np.abs(ridge[1].mean / ridge[0].mean - 1).max():.1%} of it along the ridge path.",
        f"the closed form is within {difference:.0e} of {cars} refits, and {speed_up}",
        curves=[
            Curve("by_degree", "Least squares", _PRECISE, "degree", degrees, [exact, refitted], BAND_OF_FOLDS),
            Curve("by_penalty", ridge_title, _PRECISE, "penalty", _PENALTIES, ridge, BAND_OF_FOLDS, log_x=True),
        ],
        facts={"largest_difference": difference, "speed_up": float(run["speed_up"])},
        code=[closed_form, refits],
    )
