"""Data whose truth is known."""

import numpy as np
from numpy.random import Generator

from leakcheck.harness.catalogue import rare_rows
from leakcheck.harness.results import Array


def labels(rng: Generator, samples: int, share: float = 0.5) -> Array:
    """Zeros and ones in random order, with exactly this share of ones."""
    return rng.permutation(np.arange(samples) < rare_rows(samples, share)).astype(int)


def two_classes(
    rng: Generator, samples: int, features: int, signal: float = 0.0, share: float = 0.5
) -> tuple[Array, Array]:
    """Two unit Gaussian clouds whose centres are `signal` apart."""
    y = labels(rng, samples, share)
    X = rng.standard_normal((samples, features))
    X += y[:, None] * (signal / np.sqrt(features))
    return X, y


def linear(rng: Generator, samples: int, weights: Array) -> tuple[Array, Array]:
    """Unit Gaussian features, and their weighted sum plus unit noise."""
    X = rng.standard_normal((samples, len(weights)))
    return X, X @ weights + rng.standard_normal(samples)
