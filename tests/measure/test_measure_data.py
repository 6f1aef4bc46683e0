"""The data rules. A program has many evaluations, and `# expect:` marks each score that must have a finding."""

import importlib.util
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from leakcheck.cli.check import command as check

IMPORTS = """\
import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import accuracy_score, classification_report, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, LeaveOneOut, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
def trees():
    return ExtraTreesClassifier(15, random_state=0)
"""
COPIES = "d = pd.read_csv('copies.csv')\nX, y = d.drop(columns='t'), d.t\n"
VISITS = "d = pd.read_csv('visits.csv')\nX, y = d.drop(columns=['mrn', 't']), d.t\n"
SPLIT = "A, B, a, b = train_test_split(X, y, test_size=0.3, random_state=0)\n"


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(0)
    plain = pd.DataFrame(rng.normal(size=(300, 6)).round(4)).add_prefix("x")
    plain["t"] = (plain.x0 + rng.normal(0, 2, 300) > 0).astype(int)
    who, base = rng.integers(0, 90, 450), rng.normal(size=(90, 7))
    visits = pd.DataFrame(base[who] + rng.normal(0, 0.35, (450, 7))).add_prefix("x")
    visits = visits.assign(mrn=7000 + who, t=rng.integers(0, 2, 90)[who])
    notes = pd.DataFrame({"text": [" ".join(f"w{w}" for w in rng.integers(0, 500, 20)) for _ in plain.t], "t": plain.t})
    again = rng.integers(0, 300, 600)
    status = np.where(plain.t, rng.choice(["secret1", "secret2", "secret3"], 300), rng.choice(["secret4", "x"], 300))
    found = {"plain": plain, "copies": plain.iloc[again], "visits": visits, "notes": notes.iloc[again]}
    found["status"] = plain.assign(status=status)
    return {f"{name}.csv": table.to_csv(index=False) for name, table in found.items()}


@pytest.fixture
def report(measurer, tables):
    def report(code, *options, files=None):
        result = measurer.run({"train.py": IMPORTS + code} | tables | (files or {}), "--repeats", 1, *options)
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout) if "json" in options else result.stdout

    return report


@pytest.fixture
def marked(report):
    """Asserts that each score's data were checked, and that the findings are those marked."""

    def marked(code):
        found = report(code, "--format", "json")
        lines = enumerate((IMPORTS + code).splitlines(), 1)
        expected = [(number, code) for number, line in lines for code in re.findall(r"expect: (LC6\d+)", line)]
        findings = [each for each in found["findings"] if each["code"].startswith("LC6")]
        assert [(each["line"], each["notes"]) for each in found["data_checks"] if each["notes"]] == []
        assert [(each["line"], each["code"]) for each in findings] == expected
        assert len(found["data_checks"]) >= max(1, code.count("print("))
        return findings

    return marked


def test_copies_come_with_their_count_their_rows_and_their_cost(marked, tables, measurer):
    code = COPIES + SPLIT + "print(KNeighborsClassifier(1).fit(A, a).score(B, b))  # expect: LC601\n"
    [finding] = marked(code)
    table = pd.read_csv(measurer.project.root / "copies.csv")
    training, scored = train_test_split(table, test_size=0.3, random_state=0)
    is_copy, evidence = (scored.x0 + 1j * scored.x1).isin(training.x0 + 1j * training.x1), finding["evidence"]
    model = KNeighborsClassifier(1).fit(training.iloc[:, :6], training.t)
    right = model.predict(scored.iloc[:, :6]) == scored.t
    assert (evidence["rows"], evidence["examined"], round(evidence["by_chance"])) == (is_copy.sum(), 180, 0)
    assert (evidence["cost"]["before"], evidence["cost"]["after"]) == (right.mean(), right[~is_copy].mean())
    for pair in evidence["examples"]:
        one, other = pair["scored"]["row"], pair["training"]["row"]
        assert one in scored.index and other in training.index and table.iloc[one].equals(table.iloc[other])


def test_copies_are_seen_in_every_container(marked):
    marked(
        COPIES
        + """\
print(cross_val_score(trees(), X.values.tolist(), list(y), cv=KFold(3).split(X)))  # expect: LC601
A, B, a, b = train_test_split(X.values, y.map({0: "no", 1: "yes"}), random_state=0)
reduced = PCA(5).fit(A)
print(classification_report(b, trees().fit(reduced.transform(A), a).predict(reduced.transform(B))))  # expect: LC601
notes = pd.read_csv("notes.csv")
A, B, a, b = train_test_split(notes.text, notes.t, random_state=0)
words = TfidfVectorizer().fit(A)
model = LogisticRegression(C=100).fit(words.transform(A), a)
print(roc_auc_score(b, model.predict_proba(words.transform(B))[:, 1]))  # expect: LC601
digits = load_digits()
twice = np.arange(1000) % 500
noisy = digits.data[twice] + np.random.default_rng(0).normal(0, 0.5, (1000, 64))
pd.DataFrame(noisy).assign(t=twice % 7).to_csv("noisy.csv", index=False)
noisy = np.loadtxt("noisy.csv", delimiter=",", skiprows=1)
print(cross_val_score(trees(), noisy[:, :-1], noisy[:, -1], cv=KFold(3, shuffle=True)))  # expect: LC601
"""
    )


def test_subjects_are_found_however_the_rows_left_their_table(marked):
    findings = marked(
        VISITS
        + """\
A, B, a, b = train_test_split(X.to_numpy(), y.to_numpy(), test_size=0.3, random_state=0)
scaler = StandardScaler().fit(A)
print(trees().fit(scaler.transform(A), a).score(scaler.transform(B), b))  # expect: LC602
F, f = X.values, y.values
print(accuracy_score(f[300:], trees().fit(F[:300], f[:300]).predict(F[300:])))  # expect: LC602
few = d[d.mrn < 7030].sample(frac=1, random_state=0).reset_index(drop=True)
F, f, guesses = few.iloc[:, :7].values, few.t.values, []
for i, j in LeaveOneOut().split(F):
    guesses.append(KNeighborsClassifier(1).fit(F[i], f[i]).predict(F[j])[0])
print(accuracy_score(f, guesses))  # expect: LC602
kept = pd.read_csv("visits.csv")
kept.drop("mrn", axis=1, inplace=True)
target = kept.pop("t")
print(cross_val_score(trees(), kept, target, n_jobs=2))  # expect: LC602
print(cross_val_score(trees(), d.drop(columns="t"), y, cv=3))  # expect: LC602
raw = np.loadtxt("visits.csv", delimiter=",", skiprows=1)
print(cross_val_score(trees(), raw[:, :7], raw[:, 8], cv=3))  # expect: LC602
A, B, a, b = train_test_split(X, np.log(100 + 50 * y), random_state=1)
print(mean_absolute_error(np.exp(b), np.exp(ExtraTreesRegressor(15).fit(A, a).predict(B))))  # expect: LC602
by_key = pd.read_csv("visits.csv", index_col="mrn")
print(cross_val_score(trees(), by_key.drop(columns="t"), by_key.t, cv=3))  # expect: LC602
print(cross_val_score(trees(), X, y, groups=d.mrn, cv=GroupKFold(3)))
"""
    )
    assert [each["evidence"]["column"] for each in findings] == ["mrn"] * 5 + [7, "mrn", "mrn"]
    assert all(each["evidence"]["cost"]["after"] < 0.7 for each in findings[:6])


def test_a_feature_that_gives_the_target_away_is_named_and_no_value_is(marked):
    findings = marked("""\
d = pd.read_csv("status.csv")
print(cross_val_score(LogisticRegression(), pd.get_dummies(d.drop(columns="t")), d.t))  # expect: LC603
d = pd.read_csv("plain.csv")
d.assign(dose=d.x1.where(d.t == 1), bill=3 * d.x2 + d.x3 / 9).sort_values("t", ignore_index=True).to_csv("more.csv")
d, folds = pd.read_csv("more.csv"), KFold(3, shuffle=True, random_state=0)
print(cross_val_score(DecisionTreeClassifier(), d[["x0", "dose"]], d.t, cv=folds))  # expect: LC603
print(cross_val_score(DecisionTreeClassifier(), d.iloc[:, :3], d.t, cv=folds))  # expect: LC603
print(cross_val_score(LinearRegression(), d[["x0", "bill"]], d.x2, cv=folds))  # expect: LC603
print(cross_val_score(DecisionTreeClassifier(), d[["x0", "x1"]], d.t, cv=folds))
""")
    assert [each["message"].partition(" alone")[0] for each in findings] == [
        "`status`",
        "whether `dose` is missing",
        "`Unnamed: 0`, which numbers the rows,",
        "`bill`",
    ]
    assert "secret" not in json.dumps(findings)


def test_honest_data_have_no_finding(marked):
    marked(
        "d = pd.read_csv('plain.csv')\nX, y = d.drop(columns='t'), d.t\n"
        + SPLIT
        + """\
guesses = trees().fit(A, a).predict(B)
A["t"], B["t"] = a, b
print(accuracy_score(b, guesses))
print(cross_val_score(trees(), (X > 0).iloc[:, :5], X.x0 + X.x1 > 0, cv=3))
flowers, species = load_iris(return_X_y=True)
print(cross_val_score(make_pipeline(StandardScaler(), KNeighborsClassifier(1)), flowers, species, cv=3))
print(cross_val_score(trees(), *load_breast_cancer(return_X_y=True)))
"""
    )


def test_looking_at_the_data_changes_nothing_that_the_program_computes(report, measurer):
    code = (
        "np.random.seed(3)\n"
        + COPIES
        + "print(cross_val_score(ExtraTreesClassifier(3), X, y, cv=KFold(3, shuffle=True)).mean())\n"
    )
    [score] = report(code, "--format", "json", "--all-scores")["scores"]
    printed = subprocess.run([sys.executable, "train.py"], capture_output=True, check=True).stdout
    assert (score["own"]["as_written"], score["rules"]) == (float(printed), ["LC601"])


def test_a_searchs_own_score_is_only_a_warning_beside_a_final_one(marked):
    [finding] = marked(
        VISITS
        + """\
i, j = next(GroupKFold(4).split(X, y, d.mrn))
search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=3).fit(X.iloc[i], y.iloc[i])
print(search.best_score_)  # expect: LC602
print(search.score(X.iloc[j], y.iloc[j]))
"""
    )
    assert finding["severity"] == "warning"


def test_selection_and_suppressions_apply(report, measurer):
    score = "print(cross_val_score(trees(), X, y, cv=3))"
    hidden = COPIES + score + "  # leakcheck: ignore[LC601]\n"
    assert "no findings (1 suppressed)" in report(hidden)
    assert CliRunner().invoke(check, ["train.py", "--format", "concise"]).stdout == ""
    assert report(COPIES + score, "--format", "json", files={"leakcheck.toml": 'ignore = ["LC601"]'})["findings"] == []


def test_a_fixed_figure_says_what_it_still_has_in_every_format(report):
    code = VISITS + "top = SelectKBest(k=6).fit_transform(X, y)\nprint(cross_val_score(trees(), top, y, cv=3))\n"
    assert re.search(r"fixed 0\.\d+ \(still LC602\)", report(code))
    found = report(code, "--format", "json")
    assert [each["code"] for each in found["findings"]] == ["LC101", "LC602"]
    assert found["scores"][0]["fixed_still_has"] == ["LC602"]
    audit = report(code, "--format", "markdown")
    assert "**Found 2 errors**" in audit and "without running it" not in audit
    assert "(still LC602)" in audit.partition("## Measured")[2] and audit.count("**Error LC602**") == 2


def test_what_could_not_be_checked_is_never_called_clean(report):
    said = report(COPIES + SPLIT + "hits = trees().fit(A, a).predict(B) == b\nprint(hits.mean())\n")
    assert "0 of 1 score" in said and "Not checked" in said and "no findings" not in said


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs PyTorch")
@pytest.mark.parametrize(
    ("data", "mark"), [(COPIES, "expect: LC601"), (VISITS, "expect: LC602"), (COPIES.replace("copies", "plain"), "")]
)
def test_a_networks_batches_are_put_together(marked, data, mark):
    marked(
        data
        + f"""\
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset, random_split
torch.manual_seed(0)
train, test = random_split(TensorDataset(torch.tensor(X.values).float(), torch.tensor(y.values)), [0.7, 0.3])
net = nn.Sequential(nn.Linear(X.shape[1], 128), nn.ReLU(), nn.Linear(128, 2))
optimiser = torch.optim.Adam(net.parameters(), 0.03)
for epoch in range(60):
    for rows, labels in DataLoader(train, 100, shuffle=True):
        optimiser.zero_grad()
        nn.functional.cross_entropy(net(rows), labels).backward()
        optimiser.step()
correct = 0
with torch.no_grad():
    for rows, labels in DataLoader(test, 50):
        correct += (net(rows).argmax(1) == labels).sum().item()  # {mark}
print(correct / len(test))
"""
    )


def test_polars_frames_are_read_cut_and_blanked(marked):
    findings = marked("""\
import polars as pl
d = pl.read_csv("copies.csv")
A, B, a, b = train_test_split(d.drop("t"), d["t"], test_size=0.3, random_state=0)
print(trees().fit(A, a).score(B, b))  # expect: LC601
print(cross_val_score(trees(), d.drop("t"), d.get_column("t"), cv=3))  # expect: LC601
d = pl.read_csv("visits.csv")
X, y = d.drop("mrn", "t"), d["t"]
print(cross_val_score(trees(), X, y, cv=3))  # expect: LC602
print(accuracy_score(y[300:], trees().fit(X[:300], y[:300]).predict(X[300:])))  # expect: LC602
print(cross_val_score(trees(), X.to_numpy(), y.to_numpy(), cv=4))  # expect: LC602
print(cross_val_score(trees(), X, y, groups=d["mrn"], cv=GroupKFold(3)))
lazy = pl.scan_csv("visits.csv").with_columns(pl.format("p{}", "mrn").alias("mrn")).collect()
print(cross_val_score(trees(), lazy.select(pl.exclude("mrn", "t")), lazy["t"], cv=3))  # expect: LC602
d = pl.read_csv("status.csv")
print(cross_val_score(LogisticRegression(), d.drop("t").to_dummies("status"), d["t"]))  # expect: LC603
d = pl.read_csv("plain.csv")
d.with_columns(dose=pl.when(pl.col("t") == 1).then("x1")).write_csv("gaps.csv")
gaps = pl.read_csv("gaps.csv")
print(cross_val_score(DecisionTreeClassifier(), gaps.select("x0", "dose"), gaps["t"]))  # expect: LC603
print(cross_val_score(trees(), d.drop("t"), d["t"], cv=3))
""")
    assert [each["evidence"]["column"] for each in findings[2:6]] == ["mrn"] * 4
    assert all(each["evidence"]["cost"]["after"] < 0.75 < each["evidence"]["cost"]["before"] for each in findings)


@pytest.mark.skipif(not importlib.util.find_spec("keras"), reason="needs Keras, and JAX for it to run on")
def test_a_keras_network_is_checked_however_it_is_scored(marked, monkeypatch):
    monkeypatch.setenv("KERAS_BACKEND", "jax")
    train = (
        "net = keras.Sequential([keras.Input((X.shape[1],)), Dense(128, 'relu'), Dense({}, {!r})])\n"
        "net.compile(keras.optimizers.Adam(0.03), {!r}, metrics=['accuracy'])\n"
        "net.fit(A, {}, epochs=60, batch_size=105, verbose=0)\n"
    )
    binary = SPLIT + train.format(1, "sigmoid", "binary_crossentropy", "a")
    findings = marked(
        "import keras\nfrom keras.layers import Dense\nfrom keras.utils import to_categorical\n"
        "keras.utils.set_random_seed(0)\n"
        + COPIES
        + binary
        + "print(net.evaluate(B, b, verbose=0))  # expect: LC601\n"
        + VISITS
        + SPLIT
        + train.format(2, "softmax", "categorical_crossentropy", "to_categorical(a)")
        + "print(accuracy_score(b, net.predict(B, verbose=0).argmax(axis=1)))  # expect: LC602\n"
        + "d = pd.read_csv('status.csv')\nX, y = pd.get_dummies(d.drop(columns='t'), dtype=float), d.t\n"
        + binary
        + "print(roc_auc_score(b, net.predict(B, verbose=0)))  # expect: LC603\n"
        + COPIES.replace("copies", "plain")
        + binary
        + "print(accuracy_score(b, net.predict(B, verbose=0) > 0.5))\n"
    )
    assert all(each["evidence"]["cost"]["after"] < 0.8 < each["evidence"]["cost"]["before"] for each in findings)
