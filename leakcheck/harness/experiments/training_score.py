"""Training error only falls as a model grows; cross-validated error turns up again, as the true error does."""

import numpy as np
from numpy.random import Generator
from sklearn.metrics import mean_squared_error
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeRegressor

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.options import Options
from leakcheck.harness.results import SQUARED_ERROR, Array, Curve, Line, Report, Trial, Trials


def leaky(X: Array, y: Array, depth: int) -> float:
    tree = DecisionTreeRegressor(max_depth=depth).fit(X, y)
    return float(mean_squared_error(y, tree.predict(X)))


def honest(X: Array, y: Array, depth: int, folds: int) -> float:
    tree = DecisionTreeRegressor(max_depth=depth)
    scores = cross_val_score(tree, X, y, cv=folds, scoring="neg_mean_squared_error")
    return -float(scores.mean())


def trial(rng: Generator, samples: int, depth: int, folds: int) -> Trial:
    def draw(rows: int) -> tuple[Array, Array]:
        X = rng.uniform(0, 3 * np.pi, (rows, 1))
        return X, 2 * np.sin(X[:, 0]) + rng.standard_normal(rows)

    X, y = draw(samples)
    X_fresh, y_fresh = draw(FRESH_ROWS)
    depths = range(1, depth + 1)
    finals = [DecisionTreeRegressor(max_depth=d).fit(X, y) for d in depths]
    return {
        "leaky": np.array([leaky(X, y, d) for d in depths]),
        "honest": np.array([honest(X, y, d, folds) for d in depths]),
        "truth": np.array([mean_squared_error(y_fresh, final.predict(X_fresh)) for final in finals]),
    }


def report(trials: Trials, options: Options) -> Report:
    names = {"leaky": "training rows", "honest": "cross-validated", "truth": "fresh rows"}
    lines = [Line.over_repeats(key, label, trials[key]) for key, label in names.items()]
    depths = np.arange(1, options["depth"] + 1)
    marks = [("lowest cross-validated error", depths[lines[1].mean.argmin()])]
    return leak_report(
        {key: errors[:, -1] for key, errors in trials.items()},
        [leaky, honest],
        leaky=f"on training rows, depth {depths[-1]}",
        honest=f"cross-validated, depth {depths[-1]}",
        truth=f"on fresh rows, depth {depths[-1]}",
        metric=SQUARED_ERROR,
        curves=[Curve("by_depth", "As the tree grows", SQUARED_ERROR, "tree depth", depths, lines, marks=marks)],
    )
