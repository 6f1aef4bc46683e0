"""Real scikit-learn programs. Each start costs seconds, so one program holds several cases."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

IMPORTS = """\
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, classification_report, mean_squared_error, roc_curve
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut, cross_val_score, cross_validate, train_test_split
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
"""
NOISE = """\
rng = np.random.default_rng(0)
X = rng.normal(size=(50, 5000))
y = np.repeat([0, 1], 25)
X_top = SelectKBest(k=100).fit_transform(X, y)
print(cross_val_score(KNeighborsClassifier(1), X_top, y, cv=5).mean())
"""


def by_mark(program, scores):
    """Scores by the comment at the end of their line."""
    found = {}
    for score in scores:
        found.setdefault(program.splitlines()[score["line"] - 1].partition("# ")[2], []).append(score)
    return found


def test_selection_on_noise(measurer):
    [score] = measurer.scores({"train.py": IMPORTS + NOISE}, "--repeats", 5)
    printed = subprocess.run([sys.executable, "train.py"], capture_output=True, check=True).stdout
    assert score["own"]["as_written"] == pytest.approx(float(printed))
    assert (score["line"], score["metric"], score["rules"]) == (16, "accuracy", ["LC101"])
    assert score["as_written"]["mean"] > 0.93 and score["shuffled_labels"]["mean"] > 0.9
    assert score["chance"]["mean"] == pytest.approx(0.5, abs=0.06)
    assert score["shuffle_verdict"] == "above_chance"
    assert score["fixed"]["mean"] == pytest.approx(0.5, abs=0.15)
    assert score["shift_verdict"] == "beyond_noise"


def test_each_kind_of_score_has_its_own_chance_level(measurer):
    np.save("X.npy", np.random.default_rng(0).normal(size=(60, 1500)))
    np.save("y.npy", np.repeat([0, 1], [45, 15]))
    program = (
        IMPORTS
        + """\
X, y = np.load("X.npy"), np.load("y.npy")
X = SelectKBest(k=30).fit_transform(X, y)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.4, stratify=y, random_state=1)
model = GaussianNB().fit(X_train, y_train)
predicted = model.predict(X_test)
print(f"{accuracy_score(y_test, predicted):.2f}")  # metric
print(model.score(X_test, y_test))  # method
print((predicted == y_test).mean())  # by hand
print(classification_report(y_test, predicted))  # report
print(mean_squared_error(y_pred=predicted, y_true=y_test))  # error
print(roc_curve(y_test, predicted))  # curve
table = cross_validate(GaussianNB(), X, y, cv=3, scoring=["f1", "roc_auc"])  # several
assert sorted(table) == ["fit_time", "score_time", "test_f1", "test_roc_auc"]
search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=3).fit(X, y)
print(search.best_score_)  # search
for train, test in KFold(3).split(X):
    print(GaussianNB().fit(X[train], y[train]).score(X[test], y[test]))  # folds
for each in [GaussianNB(), KNeighborsClassifier(1)]:
    print(cross_val_score(each, X, y, cv=3))  # models
"""
    )
    found = by_mark(program, measurer.scores({"train.py": program}, "--repeats", 8))
    [curve] = found.pop("curve")
    assert curve["as_written"] is None and "no single number" in curve["notes"][0]
    assert len(found) == 9
    assert all(score["shuffle_verdict"] == "above_chance" for scores in found.values() for score in scores)
    same = [found[mark][0] for mark in ("metric", "method", "by hand", "report")]
    assert all(score["as_written"] == same[0]["as_written"] for score in same)
    assert all(0.58 < score["chance"]["mean"] < 0.76 for score in same)  # Three labels in four are of one class.
    assert found["error"][0]["chance"]["mean"] > 0.24
    assert [score["metric"] for score in found["several"]] == ["f1", "roc_auc"]
    assert [score["chance"]["mean"] for score in found["several"]] == pytest.approx([0.25, 0.5], abs=0.1)
    assert found["folds"][0]["part"] == "mean of 3 calls"
    assert [score["part"] for score in found["models"]] == [
        "call 1 of 2, GaussianNB",
        "call 2 of 2, KNeighborsClassifier",
    ]


def test_real_signal_is_not_taken_for_a_leak(measurer):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"a": rng.normal(size=150), "walk": rng.normal(size=150).cumsum()})
    table.assign(label=table.a > 0).to_csv("data.csv", index=False)
    program = (
        IMPORTS
        + """\
data = load_breast_cancer()
X = StandardScaler().fit_transform(data.data)
X_train, X_test, y_train, y_test = train_test_split(X, data.target, random_state=0)
model = KNeighborsClassifier().fit(X_train, y_train)
print(model.score(X_test, y_test))  # scaled
print(pd.read_csv("data.csv").shape)
df = pd.read_csv("data.csv", sep=",")
print(cross_val_score(GaussianNB(), df[["a"]], df["label"], cv=3))  # read twice
few = df.head(16)
print(cross_val_score(DecisionTreeClassifier(), few[["a"]].values, few.label.values, cv=LeaveOneOut()))  # one row
rise = df["walk"].diff().fillna(0)
print(LinearRegression().fit(df[["walk"]][:100], rise[:100]).score(df[["walk"]][100:], rise[100:]))  # shared column
classes = np.repeat([0, 1], 30)
made = np.random.default_rng(0).normal(size=(60, 3)) + 2 * classes[:, None]
print(cross_val_score(GaussianNB(), made, classes, cv=3))  # simulated
"""
    )
    found = by_mark(program, measurer.scores({"train.py": program}, "--repeats", 6, "--all-scores"))
    assert {mark: score["shuffle_verdict"] for mark, [score] in found.items()} == dict.fromkeys(
        ["scaled", "read twice", "one row", "shared column", "simulated"], "not_above_chance"
    )
    [scaled] = found["scaled"]
    assert scaled["as_written"]["low"] < scaled["as_written"]["high"] and scaled["as_written"]["mean"] > 0.9
    assert any("no power for LC103" in note for note in scaled["notes"])
    assert scaled["shift_verdict"] in ("within_noise", "none")
    assert found["one row"][0]["chance"] != found["one row"][0]["shuffled_labels"]
    assert found["shared column"][0]["target"] == "at train.py:22"


def test_a_leak_without_a_fix_shows_through_helpers_and_workers(measurer):
    rng = np.random.default_rng(0)
    pd.DataFrame({"city": rng.integers(0, 80, 200), "sold": rng.integers(0, 2, 200)}).to_csv("data.csv", index=False)
    helper = (
        IMPORTS
        + """\
def load():
    df = pd.read_csv("data.csv")
    df["rate"] = df.groupby("city")["sold"].transform("mean")
    return df
def report(X, y):
    print(cross_val_score(GaussianNB(), X, y, cv=2, n_jobs=2))
"""
    )
    program = (
        "from helper import load, report\ndf = load()\nreport(df[['city']], df.sold)\nreport(df[['rate']], df.sold)\n"
    )
    [score] = measurer.scores({"train.py": program, "helper.py": helper}, "--repeats", 2)
    assert (score["path"], score["line"], score["part"]) == ("helper.py", 17, "called from train.py:4")
    assert (score["rules"], score["target"]) == (["LC102"], "`sold` at helper.py:13")
    assert score["shuffled_labels"]["mean"] > 0.7 > 0.6 > score["chance"]["mean"]


def test_the_wrong_target_is_not_called_a_leak(measurer):
    program = (
        IMPORTS
        + """\
X, y = load_breast_cancer(return_X_y=True)
ids = np.arange(len(y))
print(cross_val_score(GaussianNB(), X, y, cv=2))
"""
    )
    [score] = measurer.scores({"train.py": program}, "--repeats", 2, "--all-scores", "--target", "ids")
    assert score["shuffled_labels"] is None and "left this score unchanged" in " ".join(score["notes"])
