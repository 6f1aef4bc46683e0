"""The experiments on reading a CV number, held against independent computations."""

from math import comb

import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, Ridge, RidgeCV
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from leakcheck.harness.experiments import bootstrap, loocv, one_se
from leakcheck.harness.least_squares import true_error
from leakcheck.harness.runner import run
from leakcheck.harness.splitters import buffered_blocks, buffered_leave_one_out
from leakcheck.harness.synthetic import linear

seeds = pytest.mark.parametrize("seed", [1, 2, 3])


def measure(name, **options):
    return run(name, options).as_json()


def test_auto_mpg_gives_the_textbook_errors():
    X, y = loocv.auto_mpg(5)
    errors = [loocv.closed_form(X[:, :degree], y)[0].mean() for degree in range(1, 6)]
    assert len(y) == 392
    assert errors == pytest.approx([24.23151, 19.24821, 19.33498, 19.42443, 19.03321], abs=5e-6)


def test_loocv_reports_refits_that_agree_with_the_closed_form():
    result = measure("loocv", degree=2)
    assert result["by_degree"]["refits"] == pytest.approx([24.23151, 19.24821], abs=5e-6)
    assert result["largest_difference"] < 1e-9
    assert result["by_penalty"]["gcv"] == pytest.approx(result["by_penalty"]["closed_form"], rel=0.01)


@pytest.mark.parametrize("penalty", [0.01, 3.0, 500.0])
def test_ridge_closed_form_and_gcv(penalty):
    X, y = linear(np.random.default_rng(0), 25, np.ones(4))
    X, y = X + 3, y + 10
    errors, gcv = loocv.closed_form(X, y, penalty)

    assert errors == pytest.approx((y - cross_val_predict(Ridge(penalty), X, y, cv=LeaveOneOut())) ** 2)
    assert errors.mean() == pytest.approx(-RidgeCV([penalty]).fit(X, y).best_score_)
    # Fitting each unit vector gives the smoother matrix, column by column.
    smoother = Ridge(penalty).fit(X, np.eye(25)).predict(X)
    assert gcv == pytest.approx(25 * np.sum((y - smoother @ y) ** 2) / (25 - np.trace(smoother)) ** 2)


@pytest.mark.parametrize("out_of_bag", [0.15, 0.25, 0.4])
def test_point_632_plus_is_the_weighted_mean_of_its_definition(out_of_bag):
    y = np.array([1, 1, 1, 0, 0, 0, 0, 0, 0, 0])
    fitted = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0])
    no_information = np.mean([label != prediction for label in y for prediction in fitted])
    weight = 0.632 / (1 - 0.368 * (out_of_bag - 0.1) / (no_information - 0.1))
    expected = (0.0368 + 0.632 * out_of_bag, (1 - weight) * 0.1 + weight * out_of_bag)
    assert bootstrap.point_632(y, fitted, out_of_bag) == pytest.approx(expected)


def test_point_632_plus_at_the_ends_of_its_range():
    y = np.array([0, 1] * 5)
    assert bootstrap.point_632(y, y, 0.5) == pytest.approx((0.316, 0.5))
    # Past the no-information rate, the correction stops growing.
    assert bootstrap.point_632(y, y, 0.6) == pytest.approx((0.3792, 0.3792 + 0.368 * 0.5))
    plain, plus = bootstrap.point_632(y, np.zeros(10), 0.4)
    assert plus == plain


def test_out_of_bag_error_averages_within_each_row_first():
    y = np.array([0, 0, 1, 1])
    bags = np.array([[0, 0, 1, 2], [0, 1, 1, 1], [0, 2, 3, 3]])
    # Row 0 is never left out, row 1 is right once, row 2 wrong once, row 3 wrong twice.
    error = bootstrap.out_of_bag_error(np.zeros((4, 1)), y, DummyClassifier(strategy="constant", constant=0), bags)
    assert error == pytest.approx(2 / 3)


def test_out_of_bag_error_of_one_nearest_neighbour():
    rng = np.random.default_rng(0)
    x, y, bags = rng.random(15), rng.integers(2, size=15), rng.integers(15, size=(30, 15))
    by_row = [
        np.mean([y[min(bag, key=lambda j: abs(x[j] - x[i]))] != y[i] for bag in bags if i not in bag])
        for i in range(15)
    ]
    assert bootstrap.out_of_bag_error(x[:, None], y, KNeighborsClassifier(1), bags) == pytest.approx(np.mean(by_row))


@seeds
def test_point_632_is_fooled_by_a_learner_that_memorises(seed):
    result = measure("bootstrap", repeats=8, resamples=15, seed=seed)
    assert result["training"]["mean"] == 0
    assert 0.26 < result["point_632"]["mean"] < 0.37
    for key in ("point_632_plus", "cv", "truth"):
        assert 0.4 < result[key]["mean"] < 0.6


@seeds
def test_two_folds_overstate_the_error_and_the_curve_chooses_better_than_it_measures(seed):
    result = measure("folds", repeats=12, seed=seed)
    assert result["two_fold"]["mean"] > result["leave_one_out"]["mean"] + 0.15
    assert abs(result["leave_one_out"]["mean"]) < 0.3
    assert result["choice_cost"]["mean"] < result["height_miss"]["mean"]


@seeds
def test_empty_folds_are_as_common_as_counting_says(seed):
    exact = sum((-1) ** (k + 1) * comb(5, k) * comb(100 - 20 * k, 8) for k in range(1, 5)) / comb(100, 8)
    result = measure("stratification", seed=seed)
    assert result["plain"]["mean"] == pytest.approx(exact, abs=0.06)
    assert result["stratified"]["mean"] == 0 < result["stratified"]["high"]


def test_one_standard_error_rule():
    # The last model is lowest, at 2 with a standard error of 1.
    errors = np.array([[3.1, 2.9, 2.5, 1.0], [3.1, 2.9, 2.5, 3.0]])
    assert one_se.choose(errors) == (3, 1)


@seeds
def test_one_standard_error_rule_keeps_fewer_features_at_little_cost(seed):
    result = measure("one-se", repeats=10, folds=5, seed=seed)
    assert 2 < result["one_se_size"]["mean"] < result["minimum_size"]["mean"]
    assert result["one_se_error"]["mean"] == pytest.approx(result["minimum_error"]["mean"], abs=0.2)


@seeds
def test_naive_interval_covers_too_seldom(seed):
    result = measure("coverage", repeats=100, seed=seed)
    assert 0.7 < result["covers_model"]["mean"] < 0.94
    assert abs(result["correlation"]) < 0.3
    assert result["distance_procedure"]["mean"] < result["distance_model"]["mean"]


def test_the_shortfall_of_coverage_is_split_between_1_96_and_dependence():
    result = measure("coverage", repeats=150, folds=4, samples=50)
    assert result["from_1_96"] > 0.04 and result["from_dependence"] > 0.01
    assert result["expected_interval"]["mean"] < result["expected_student"]["mean"]
    assert result["expected_independent"]["mean"] > 0.8


def test_exact_true_error_matches_fresh_rows():
    rng, weights = np.random.default_rng(0), np.array([1.0, 0.5, 0.7])
    X, y = linear(rng, 20, weights)
    X_fresh, y_fresh = linear(rng, 200_000, weights)
    sampled = np.mean((LinearRegression().fit(X[:, :2], y).predict(X_fresh[:, :2]) - y_fresh) ** 2)
    assert true_error(X[:, :2], y, weights) == pytest.approx(sampled, rel=0.01)


def test_blocks_keep_their_buffer():
    splits = [(train.tolist(), test.tolist()) for train, test in buffered_blocks(9, 3, buffer=2)]
    assert splits == [([5, 6, 7, 8], [0, 1, 2]), ([0, 8], [3, 4, 5]), ([0, 1, 2, 3], [6, 7, 8])]


def test_leave_one_out_keeps_its_buffer():
    points = np.array([[0, 0], [0.6, 0.6], [0.8, 0.8], [3, 0]])
    splits = [(train.tolist(), test.tolist()) for train, test in buffered_leave_one_out(points, 1, tested=2)]
    assert splits == [([2, 3], [0]), ([3], [1])]
