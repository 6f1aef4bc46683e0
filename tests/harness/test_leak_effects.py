"""Each leak moves the error in the right direction and by roughly the right amount, whatever the seed."""

import pytest

from leakcheck.harness.runner import run

seeds = pytest.mark.parametrize("seed", [1, 2, 3])


def means(report):
    return {key: figure.estimate.mean for key, figure in report.figures.items()}


@seeds
@pytest.mark.parametrize(
    ("name", "repeats", "leaky", "honest", "truth"),
    [
        ("selection", 6, (0, 0.08), (0.38, 0.62), (0.47, 0.53)),
        ("target-encoding", 5, (0.2, 0.3), (0.44, 0.56), (0.47, 0.53)),
        ("oversampling", 6, (0.03, 0.1), (0.38, 0.55), (0.42, 0.51)),
        ("training-score", 5, (0, 0.15), (1.5, 2.7), (1.7, 2.4)),
        ("tuning", 4, (0.3, 0.45), (0.4, 0.62), (0.46, 0.54)),
        ("test-reuse", 6, (0.27, 0.4), (0.41, 0.59), (0.47, 0.53)),
        ("time-series", 12, (0.2, 0.4), (1.1, 2.1), (0.9, 1.6)),
        ("groups", 8, (0.06, 0.17), (0.44, 0.62), (0.47, 0.53)),
        ("spatial", 5, (0.1, 0.22), (0.29, 0.5), (0.33, 0.52)),
    ],
)
def test_leak_flatters_while_honest_scoring_tracks_the_truth(name, repeats, leaky, honest, truth, seed):
    report = run(name, {"repeats": repeats, "seed": seed}).report
    measured = means(report)
    # Any further figure is another honest procedure.
    for key, value in measured.items():
        low, high = {"leaky": leaky, "truth": truth}.get(key, honest)
        assert low <= value <= high, key
    assert report.shift.mean == pytest.approx(measured["honest"] - measured["leaky"])
    assert report.shift.mean > 0.03


@seeds
@pytest.mark.parametrize("name", ["scaling", "imputation"])
def test_steps_that_see_no_label_barely_move_the_error(name, seed):
    report = run(name, {"repeats": 12, "seed": seed}).report
    assert abs(report.shift.mean) < 0.02
    assert all(0.17 < mean < 0.33 for mean in means(report).values())
    assert (report.figures["leaky"].values != report.figures["honest"].values).any()


@seeds
def test_training_error_falls_while_the_cv_curve_turns_up(seed):
    (curve,) = run("training-score", {"repeats": 4, "depth": 8, "seed": seed}).report.curves
    training, cross_validated, fresh = (line.mean for line in curve.lines)
    assert list(training) == sorted(training, reverse=True)
    for errors in (cross_validated, fresh):
        assert min(errors[0], errors[-1]) > errors.min() + 0.2


def test_selection_leaks_more_with_more_features():
    few, many = (means(run("selection", {"features": n, "repeats": 5}).report)["leaky"] for n in (50, 2000))
    assert few > many + 0.15


def test_selecting_every_feature_leaks_nothing():
    report = run("selection", {"features": 20, "select": 20, "repeats": 3}).report
    assert report.shift == (0, 0, 0)
    assert "too small to tell from zero" in report.conclusion
