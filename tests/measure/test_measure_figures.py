import math

import numpy as np
import pytest
from scipy import stats

from leakcheck.harness.measure import figures
from leakcheck.harness.measure.figures import Figure
from leakcheck.harness.measure.runs import Value


def test_the_shift_is_scipys_paired_interval():
    written, fixed = [0.9, 0.7, 0.8, 0.6], [0.88, 0.69, 0.77, 0.58]
    figure, verdict = figures.shift(written, fixed)
    assert figure[1:] == pytest.approx(stats.ttest_rel(fixed, written).confidence_interval())
    assert verdict == "beyond_noise"


@pytest.mark.parametrize(
    ("written", "fixed", "verdict"),
    [
        ([0.9, 0.7, 0.8], [0.7, 0.8, 0.8], "within_noise"),
        ([0.9, 0.7], [0.9, 0.7 + 1e-15], "none"),
        ([0.9, 0.9], [0.8, 0.8], "noise_unknown"),
        ([0.9], [0.5], "noise_unknown"),
        ([0.9, 0.8], [0.5, math.nan], None),
        ([0.9, 0.8], [], None),
    ],
)
def test_a_shift_is_claimed_only_against_measured_noise(written, fixed, verdict):
    assert figures.shift(written, fixed)[1] == verdict


def test_an_honest_score_is_rarely_called_a_leak():
    draws = np.random.default_rng(0).binomial(30, 0.7, (2000, 10, 6)) / 30
    verdicts = [figures.excess([Value(d[0], d[1:].mean(), 1, None) for d in repeats])[1] for repeats in draws]
    assert verdicts.count("above_chance") / len(verdicts) < 0.004


@pytest.mark.parametrize(("sign", "verdict"), [(-1, "above_chance"), (1, "not_above_chance")])
def test_a_low_error_is_better_than_chance(sign, verdict):
    assert figures.excess([Value(1, level, sign, None) for level in (5, 5.1, 4.9, 5, 5)])[1] == verdict


@pytest.mark.parametrize(
    ("repeats", "verdict"), [(1, "untested"), (2, "untested"), (4, "untested"), (5, "above_chance")]
)
def test_shuffles_that_agree_are_no_test_if_they_are_few(repeats, verdict):
    assert figures.excess([Value(0.7, 0.5, 1, None)] * repeats)[1] == verdict


def test_an_unknown_chance_level_is_no_test():
    assert figures.excess([Value(1, None, 1, None)] * 5) == (None, "untested")


def test_only_a_fractions_interval_is_clipped():
    assert Figure.of([1, 1, 0.9], "accuracy").high == 1 < Figure.of([1, 1, 0.9], "mean_squared_error").high
