"""Splits with a buffer around the test rows, which scikit-learn lacks. Pass the result as `cv=`."""

import numpy as np
from sklearn.model_selection import KFold

from leakcheck.harness.results import Array

Splits = list[tuple[Array, Array]]


def buffered_blocks(samples: int, folds: int, buffer: int) -> Splits:
    """Contiguous test blocks. Training leaves out `buffer` rows on either side of each."""
    return [
        (train[(train < test[0] - buffer) | (train > test[-1] + buffer)], test)
        for train, test in KFold(folds).split(np.arange(samples))
    ]


def buffered_leave_one_out(points: Array, radius: float, tested: int) -> Splits:
    """Each of the first `tested` points against the points that lie further than `radius` from it."""
    return [
        (np.flatnonzero(np.linalg.norm(points - point, axis=1) > radius), np.array([row]))
        for row, point in enumerate(points[:tested])
    ]
