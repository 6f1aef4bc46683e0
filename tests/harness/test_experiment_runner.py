import joblib
import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.neighbors import KNeighborsClassifier

from leakcheck.catalogue import RULES
from leakcheck.harness.catalogue import EXPERIMENTS
from leakcheck.harness.experiments import selection
from leakcheck.harness.options import MODELS, NUMBERS, ExperimentError
from leakcheck.harness.results import Estimate
from leakcheck.harness.runner import run


def encoded(seed=7, **how):
    """The one experiment that draws on NumPy's global generator, so the hardest to repeat."""
    return run("target-encoding", {"repeats": 4, "folds": 2, "seed": seed}, **how).as_json()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_numbers_do_not_depend_on_the_workers(backend):
    with joblib.parallel_config(backend=backend):
        parallel = encoded(jobs=2)
    assert parallel == encoded(jobs=1)


def test_seed_changes_the_numbers():
    assert encoded(seed=1)["leaky"] != encoded(seed=2)["leaky"]


def test_progress_counts_every_repeat():
    ticks = []
    encoded(on_repeat=lambda: ticks.append(1))
    assert len(ticks) == 4


def test_interval_is_students():
    values = np.array([0.1, 0.4, 0.2, 0.9])
    assert Estimate.of_mean(values)[1:] == pytest.approx(tuple(stats.ttest_1samp(values, 0).confidence_interval()))


def test_every_rule_points_to_a_real_experiment():
    assert {rule.experiment for rule in RULES.values()} - {None} <= EXPERIMENTS.keys()


@pytest.mark.parametrize("model", MODELS)
def test_every_model_is_fooled_by_selection(model):
    assert run("selection", {"model": model, "features": 1000, "folds": 2, "repeats": 2}).report.shift.mean > 0.05


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [KNeighborsClassifier(19), DummyClassifier(strategy="constant", constant=7)])
def test_a_model_that_fails_is_an_error_not_a_number(monkeypatch, model):
    # 19 neighbours can be found among all 20 rows, but not in a training fold; and no row has the label 7.
    monkeypatch.setattr(selection, "classifier", lambda name: model)
    with pytest.raises(ExperimentError, match="could not fit"):
        run("selection", {"samples": 20, "features": 30, "repeats": 2})


def smallest(experiment):
    """Every number as low as the experiment accepts."""
    options = dict(experiment.defaults)
    for name in sorted(options.keys() & NUMBERS.keys(), key=lambda name: name in ("samples", "features", "subjects")):
        least = NUMBERS[name].least
        for value in range(int(least), options[name]) if NUMBERS[name].kind is int else [least]:
            try:
                options = experiment.resolve({**options, name: value})
                break
            except ExperimentError:
                continue
    return options


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_the_smallest_accepted_options_run(name):
    result = run(name, smallest(EXPERIMENTS[name]))
    assert "nan" not in result.report.conclusion
    for figure in result.report.figures.values():
        assert figure.estimate.low <= figure.estimate.mean <= figure.estimate.high
