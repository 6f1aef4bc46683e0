"""Shuffling puts a window's neighbours in time among the training rows, so the model looks the future up."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from scipy.signal import lfilter
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import KFold, TimeSeriesSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model
from leakcheck.harness.options import Options
from leakcheck.harness.results import SQUARED_ERROR, Array, Report, Trial, Trials
from leakcheck.harness.splitters import buffered_blocks

WINDOW = 20
_PERSISTENCE = 0.95
_WARM_UP = 200


def windows(series: Array, horizon: int) -> tuple[Array, Array]:
    X = sliding_window_view(series[:-horizon], WINDOW)
    return X, series[WINDOW + horizon - 1 :]


def leaky(series: Array, model: Model, horizon: int, folds: int) -> float:
    X, y = windows(series, horizon)
    cv = KFold(folds, shuffle=True, random_state=0)
    scores = cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error")
    return -float(scores.mean())


def honest(series: Array, model: Model, horizon: int, folds: int) -> float:
    X, y = windows(series, horizon)
    cv = TimeSeriesSplit(folds, gap=horizon)
    scores = cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error")
    return -float(scores.mean())


def blocked(series: Array, model: Model, horizon: int, folds: int) -> float:
    X, y = windows(series, horizon)
    cv = buffered_blocks(len(y), folds, buffer=WINDOW + horizon)
    scores = cross_val_score(model, X, y, cv=cv, scoring="neg_mean_squared_error")
    return -float(scores.mean())


def trial(rng: Generator, samples: int, horizon: int, folds: int) -> Trial:
    overhang = WINDOW + horizon - 1
    shocks = rng.standard_normal(_WARM_UP + samples + FRESH_ROWS + 2 * overhang)
    # A first-order autoregression of unit variance.
    whole = lfilter([np.sqrt(1 - _PERSISTENCE**2)], [1, -_PERSISTENCE], shocks)[_WARM_UP:]
    past, future = np.split(whole, [samples + overhang])
    model = KNeighborsRegressor(n_neighbors=3)
    X_future, y_future = windows(future, horizon)
    return {
        "leaky": leaky(past, model, horizon, folds),
        "honest": honest(past, model, horizon, folds),
        "blocked": blocked(past, model, horizon, folds),
        "truth": mean_squared_error(y_future, model.fit(*windows(past, horizon)).predict(X_future)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(
        trials,
        [windows, leaky, honest, blocked],
        leaky="shuffled K-fold",
        honest="forward chaining",
        blocked="blocks with a buffer",
        truth="on the series' future",
        metric=SQUARED_ERROR,
    )
