"""What the tables say that calls do, held against what the installed packages do."""

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils import all_estimators

from leakcheck.knowledge import load
from leakcheck.knowledge.entries import shipped_table

pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(120, 3))
Y = X @ [3.0, 2.0, 1.0]
ROUNDS = 20
VALUES = [3.0, 1.0, None, 4.0, 2.0, None, 9.0, 5.0]


def entry_of(qualified):
    return next(entry for entry in load().function(qualified) if not entry.when)


def methods(library, role):
    entries = [e for e in shipped_table(library).entries if e.role == role and e.on == "data" and not e.when]
    return [name for entry in entries for name in entry.names]


def rounds_of_xgboost(targets):
    watched = [(xgboost.DMatrix(X[60:], target[60:]), f"set{i}") for i, target in enumerate(targets)]
    training = xgboost.DMatrix(X[:60], Y[:60])
    settings = {"eta": 0.05, "nthread": 1}
    return xgboost.train(settings, training, ROUNDS, evals=watched, early_stopping_rounds=2).num_boosted_rounds()


def rounds_of_lightgbm(targets):
    watched = [lightgbm.Dataset(X[60:], target[60:]) for target in targets]
    settings = {"learning_rate": 0.05, "num_threads": 1, "early_stopping_round": 2, "min_data": 2, "verbose": -1}
    return lightgbm.train(settings, lightgbm.Dataset(X[:60], Y[:60]), ROUNDS, watched).num_trees()


@pytest.mark.parametrize(("library", "rounds"), [("xgboost", rounds_of_xgboost), ("lightgbm", rounds_of_lightgbm)])
def test_booster_stops_on_the_last_watched_set_or_on_any(library, rounds):
    improving, worsening = Y, -Y
    assert rounds([improving]) == ROUNDS
    assert rounds([improving, worsening]) < ROUNDS
    stops_on_first = rounds([worsening, improving]) < ROUNDS
    assert entry_of(f"{library}.train").defaults.get("stops_on_any", False) == stops_on_first


@pytest.mark.parametrize("booster", [xgboost.XGBRegressor, lightgbm.LGBMRegressor])
def test_booster_keeps_an_earlier_fit_only_if_it_is_told_to_continue(booster):
    library = booster.__module__.partition(".")[0]
    (keyword,) = load().object_method(library, ("estimator",), "fit", False)[0].args["continues"]
    model = booster(n_estimators=2, n_jobs=1)
    earlier = clone(model).fit(X, -Y)
    afresh = clone(model).fit(X, Y).predict(X)
    assert not np.allclose(model.fit(X, Y, **{keyword: earlier}).predict(X), afresh)
    np.testing.assert_allclose(model.fit(X, Y).predict(X), afresh)


ACCUMULATING = [name for e in shipped_table("sklearn").entries if "accumulates" in e.args for name in e.names]


@pytest.mark.parametrize(("name", "kind"), [each for each in all_estimators() if each[0] in ACCUMULATING])
def test_warm_start_keeps_an_earlier_fit(name, kind):
    model = kind(warm_start=True, random_state=0)
    model.set_params(**dict.fromkeys({"n_estimators", "max_iter"} & model.get_params().keys(), 3))
    labels, other_rows = (Y > 0).astype(int), np.random.default_rng(1).normal(size=X.shape)
    afresh = clone(model).fit(X, labels).predict(other_rows)
    assert not np.array_equal(model.fit(X, 1 - labels).fit(X, labels).predict(other_rows), afresh)


def test_frozen_estimator_outlives_clones_and_fits():
    fitted = LogisticRegression().fit(X, Y > 0)
    frozen, plain = (clone(FixedThresholdClassifier(each)).fit(X, Y < 0) for each in (FrozenEstimator(fitted), fitted))
    assert entry_of("sklearn.frozen.FrozenEstimator").defaults["frozen"]
    assert (frozen.predict(X) == fitted.predict(X)).all()
    assert (plain.predict(X) != fitted.predict(X)).all()


def test_choice_replaces_by_default():
    assert entry_of("numpy.random.choice").defaults["replace"]
    assert len(set(np.random.default_rng(0).choice(50, 50))) < 50
    assert len(set(np.random.RandomState(0).choice(50, 50))) < 50


def rows_read(apply, row):
    """The rows that have a say in one row's result."""
    changed = {i: [*VALUES[:i], -7.0, *VALUES[i + 1 :]] for i, value in enumerate(VALUES) if value is not None}
    return {i for i, values in changed.items() if apply(values)[row] != apply(VALUES)[row]}


def series_method(library, name, *arguments):
    series = pd.Series if library == "pandas" else pl.Series
    return lambda values: getattr(series(values), name)(*arguments).to_numpy()


def on_series(role):
    pairs = (("pandas", pd.Series), ("polars", pl.Series))
    named = [(library, name) for library, kind in pairs for name in methods(library, role) if hasattr(kind, name)]
    return [(library, name) for library, name in named if not name.endswith("_by")]


@pytest.mark.parametrize(("library", "name"), on_series("backfill"))
def test_backfill_reads_a_later_row(library, name):
    assert 3 in rows_read(series_method(library, name), 2)


@pytest.mark.parametrize(("library", "name"), on_series("running_total"))
def test_running_total_reads_its_own_row_and_no_later_one(library, name):
    assert rows_read(series_method(library, name), 3) == {0, 1, 3}


@pytest.mark.parametrize(("library", "name"), on_series("shift"))
def test_shift_reads_an_earlier_row_and_its_own_only_if_the_table_says_so(library, name):
    keeps_own = load().data_method(library, name)[0].defaults.get("keeps_own")
    assert rows_read(series_method(library, name, 1), 4) == ({3, 4} if keeps_own else {3})


def test_forward_joins_match_later_rows():
    left, right = {"day": [5]}, {"day": [1, 6], "seen": [1, 6]}
    joins = {
        "pandas": lambda way: pd.merge_asof(pd.DataFrame(left), pd.DataFrame(right), on="day", direction=way),
        "polars": lambda way: pl.DataFrame(left).join_asof(pl.DataFrame(right), on="day", strategy=way),
    }
    for library, join in joins.items():
        (entry,) = (each for each in shipped_table(library).entries if "leads" in each.when)
        assert entry.when["leads"] == [way for way in ("backward", "forward", "nearest") if join(way)["seen"][0] > 5]


def test_drop_takes_names_for_columns_in_polars_and_for_rows_in_pandas():
    assert load().data_method("polars", "drop")[0].defaults["spread"]
    assert pl.DataFrame({"a": [1], "b": [2]}).drop("a").columns == ["b"]
    assert not load().data_method("pandas", "drop")[0].defaults
    assert pd.DataFrame({"a": [1, 2]}, index=["a", "b"]).drop("a").to_dict() == {"a": {"b": 2}}


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


def test_state_dict_holds_the_live_weights(torch):
    assert load().object_method("torch", ("network",), "state_dict", False)[0].defaults["shallow"]
    network = torch.nn.Linear(1, 1)
    state = network.state_dict()
    torch.nn.init.constant_(network.weight, 7)
    assert state["weight"].item() == 7


@pytest.mark.parametrize("name", ["split", "tensor_split"])
def test_split_takes_sizes_or_positions(torch, name):
    lengths = [len(part) for part in getattr(torch, name)(torch.zeros(10), [3, 7])]
    assert lengths == ([3, 7] if entry_of(f"torch.{name}").defaults.get("sizes") else [3, 4, 3])


@pytest.mark.parametrize("name", ["Subset", "random_split"])
def test_subset_keeps_the_whole_data_set(torch, name):
    whole = torch.utils.data.TensorDataset(torch.zeros(10))
    made = getattr(torch.utils.data, name)(whole, [3, 7])
    part = made[0] if name == "random_split" else made
    assert getattr(part, entry_of(f"torch.utils.data.{name}").defaults["whole"]) is whole
