"""The statistics: means over repeats, the shift that a fix makes, and the excess over chance."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import stats

from leakcheck.harness.measure.runs import Value
from leakcheck.harness.results import Estimate

FEWEST_REPEATS = 5
"""Fewer shuffles can agree by luck, and then their interval is narrow."""
_FALSE_ALARMS = 0.001
_TOLERANCE = 1e-9
_FRACTIONS = (
    "accuracy",
    "balanced_accuracy",
    "roc_auc",
    "f1",
    "precision",
    "recall",
    "average_precision",
    "jaccard",
    "error_rate",
)

ShiftVerdict = Literal["beyond_noise", "within_noise", "none", "noise_unknown"]
Excess = Literal["above_chance", "not_above_chance", "untested"]


class Figure(NamedTuple):
    """A mean over the repeats, with its 95% interval if there are several."""

    mean: float
    low: float | None = None
    high: float | None = None

    @classmethod
    def of(cls, values: Sequence[float], metric: str = "") -> "Figure | None":
        """None if any value is not a number: a mean of the others would flatter."""
        if not values or not all(map(math.isfinite, values)):
            return None
        if len(values) == 1:
            return cls(values[0])
        if not varies(values):
            return cls(values[0], values[0], values[0])
        mean, low, high = Estimate.of_mean(np.array(values))
        is_fraction = metric.startswith(_FRACTIONS) and 0 <= min(values) <= max(values) <= 1
        return cls(mean, max(low, 0.0), min(high, 1.0)) if is_fraction else cls(mean, low, high)


def is_same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2)


def varies(values: Sequence[float]) -> bool:
    return not all(is_same(values[0], value) for value in values)


def shift(written: Sequence[float], fixed: Sequence[float]) -> tuple[Figure | None, ShiftVerdict | None]:
    """Fixed minus as written, within each repeat.

    Repeats are independent, so this holds too where the fix changes the split, and pairing merely gains nothing.
    """
    if len(written) != len(fixed):
        return None, None
    pairs = list(zip(written, fixed, strict=True))
    figure = Figure.of([0.0 if is_same(before, after) else after - before for before, after in pairs])
    if figure is None:
        return None, None
    if all(is_same(*pair) for pair in pairs):
        return figure, "none"
    if figure.low is None or figure.high is None or not (varies(written) or varies(fixed)):
        return figure, "noise_unknown"
    return figure, "within_noise" if figure.low <= 0 <= figure.high else "beyond_noise"


def excess(shuffled: Sequence[Value]) -> tuple[Figure | None, Excess]:
    """How much better than chance the score is on shuffled labels."""
    levels = [(value, math.nan if value.chance is None else value.chance) for value in shuffled]
    gains = [0.0 if is_same(v.score, level) else v.sign * (v.score - level) for v, level in levels]
    figure = Figure.of(gains)
    if figure is None or len(gains) < FEWEST_REPEATS:
        return figure, "untested"
    margin = stats.t.isf(_FALSE_ALARMS, len(gains) - 1) * np.std(gains, ddof=1) / math.sqrt(len(gains))
    return figure, "above_chance" if figure.mean > margin else "not_above_chance"


def is_unlike(own: float, repeats: Sequence[float]) -> bool:
    """Whether a value lies outside the 95% prediction interval for one more repeat."""
    figure = Figure.of(repeats)
    if figure is None or figure.high is None or is_same(own, figure.mean):
        return False
    return abs(own - figure.mean) > (figure.high - figure.mean) * math.sqrt(len(repeats) + 1)
