"""Least squares on `synthetic.linear` data, where the true error is known exactly."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import BaseCrossValidator, cross_val_score

from leakcheck.harness.results import Array


def fold_errors(X: Array, y: Array, splitter: BaseCrossValidator | list[tuple[Array, Array]]) -> Array:
    return -np.asarray(cross_val_score(LinearRegression(), X, y, cv=splitter, scoring="neg_mean_squared_error"))


def true_error(X: Array, y: Array, weights: Array) -> float:
    """The expected squared error, on new rows, of the fit to these rows. `X` may hold only the first columns."""
    model = LinearRegression().fit(X, y)
    missed = weights - np.pad(model.coef_, (0, len(weights) - X.shape[1]))
    return float(1 + model.intercept_**2 + missed @ missed)


def errors_by_size(X: Array, y: Array, weights: Array, splitter: BaseCrossValidator) -> tuple[Array, Array]:
    """For the first 1, 2, ... columns: the errors of the folds, shaped (fold, size), and the true errors."""
    nested = [X[:, :size] for size in range(1, X.shape[1] + 1)]
    return (
        np.column_stack([fold_errors(columns, y, splitter) for columns in nested]),
        np.array([true_error(columns, y, weights) for columns in nested]),
    )
