"""A random pixel has a training pixel next door, so its score says little about a new region."""

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_score

from leakcheck.harness.catalogue import FRESH_ROWS
from leakcheck.harness.leak import leak_report
from leakcheck.harness.models import Model, classifier
from leakcheck.harness.options import Options
from leakcheck.harness.results import Array, Report, Trial, Trials
from leakcheck.harness.splitters import buffered_leave_one_out

_PATCH_WIDTH = 0.1
"""The fields' correlation length, in region widths."""
_WAVES = 60


def columns(data: dict[str, Array]) -> tuple[Array, Array]:
    X = np.column_stack([data["easting"], data["northing"], data["bands"]])
    return X, data["cover"]


def leaky(data: dict[str, Array], model: Model, folds: int) -> float:
    X, y = columns(data)
    cv = KFold(folds, shuffle=True, random_state=0)
    return 1 - float(cross_val_score(model, X, y, cv=cv).mean())


def honest(data: dict[str, Array], model: Model) -> float:
    X, y = columns(data)
    quadrant = 2 * (data["easting"] > 0.5) + (data["northing"] > 0.5)
    scores = cross_val_score(model, X, y, groups=quadrant, cv=LeaveOneGroupOut())
    return 1 - float(scores.mean())


def buffered(data: dict[str, Array], model: Model, buffer: float) -> float:
    X, y = columns(data)
    points = np.column_stack([data["easting"], data["northing"]])
    cv = buffered_leave_one_out(points, radius=buffer, tested=40)
    return 1 - float(cross_val_score(model, X, y, cv=cv).mean())


def draw(rng: Generator, samples: int, features: int) -> dict[str, Array]:
    """Random pixels of a unit square. Cover follows the first band, and a field that no band shows."""
    points = rng.random((samples, 2))
    hidden, *bands = (_smooth_field(rng, points) for _ in range(features + 1))
    cover = (0.7 * bands[0] + hidden > 0).astype(int)
    return {"easting": points[:, 0], "northing": points[:, 1], "bands": np.column_stack(bands), "cover": cover}


def _smooth_field(rng: Generator, points: Array) -> Array:
    # A sum of random waves is close to a Gaussian process, at a cost linear in the points.
    phases = points @ rng.normal(0, 1 / _PATCH_WIDTH, (2, _WAVES)) + rng.uniform(0, 2 * np.pi, _WAVES)
    return np.asarray(np.cos(phases).sum(axis=1) * np.sqrt(2 / _WAVES))


def trial(rng: Generator, samples: int, features: int, folds: int, buffer: float) -> Trial:
    data, elsewhere = draw(rng, samples, features), draw(rng, FRESH_ROWS, features)
    model = classifier("tree")
    return {
        "leaky": leaky(data, model, folds),
        "honest": honest(data, model),
        "buffered": buffered(data, model, buffer),
        "truth": 1 - model.fit(*columns(data)).score(*columns(elsewhere)),
    }


def report(trials: Trials, options: Options) -> Report:
    return leak_report(
        trials,
        [columns, leaky, honest, buffered],
        leaky="random pixels",
        honest="spatial blocks",
        buffered="buffered leave-one-out",
        truth="in a new region",
    )
