"""Where a rewrite could break the program or change its meaning, the finding stays and the file is left alone."""

import pytest

from leakcheck import Options
from leakcheck.runner.run import Run

START = """\
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import RFE, SelectKBest, chi2, f_classif
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score, train_test_split
from sklearn.preprocessing import OneHotEncoder, StandardScaler, scale
from imblearn.over_sampling import SMOTE
X = pd.read_csv("data.csv")
y = X.pop("label")
model = LogisticRegression()
"""
SCALE = "Z = StandardScaler().fit_transform(X)\n"
SPLIT = "a, b, c, d = train_test_split(Z, y, random_state=0)\n"
SCORE = "print(model.fit(a, c).score(b, d))\n"
CV = "print(cross_val_score(model, Z, y))\n"
SEARCH = 'search = GridSearchCV(model, {"C": [1, 2]})\nsearch.fit(Z, y)\n'
EVALUATE = (
    "def run(learner, rows, labels):\n    a, b, c, d = train_test_split(rows, labels)\n"
    "    learner.fit(a, c)\n    print(learner.score(b, d))\n"
)
FILES = 'train = pd.read_csv("train.csv")\ntest = pd.read_csv("test.csv")\n'
FILL = 'test["age"] = test["age"].fillna(test["age"].mean())\n'
PREDICT = 'model.fit(train[["age"]], train["label"])\nmodel.predict(test[["age"]])\n'
SERIES = 'X["lag"] = y.shift(1)\n'
PARTS = "a, b, c, d = train_test_split(X, y)\ns = StandardScaler()\na = s.fit_transform(a)\n"

# Each program has a fix, until the first text in it is replaced by the second.
CASES = {
    "no transform": ("LC103", SCALE + CV, "StandardScaler()", "TSNE()"),
    "unseen categories": (
        "LC103",
        "Z = make_column_transformer((StandardScaler(), [0]), (OneHotEncoder(handle_unknown='ignore'), [1]))"
        ".fit_transform(X)\n" + CV,
        "handle_unknown='ignore'",
        "",
    ),
    "input overwritten": ("LC103", SCALE + CV, "StandardScaler()", "StandardScaler(copy=False)"),
    "result edited": ("LC103", SCALE + "pass\n" + CV, "pass", "Z[:9] *= 2"),
    "step in a branch": ("LC103", "Z = X\n" + SCALE + CV, "Z = St", "if input():\n    Z = St"),
    "weights for the model": ("LC103", SCALE + CV, "Z, y))", "Z, y, params={'sample_weight': y}))"),
    "scorer that reads rows": ("LC103", SCALE + CV, "Z, y))", "Z, y, scoring=lambda m, X, y: m.coef_.sum()))"),
    "other labels": ("LC101", "Z = SelectKBest().fit_transform(X, y)\n" + CV, "Z, y))", "Z, y > 1))"),
    "search is saved": ("LC103", SCALE + SEARCH + "print(search.best_score_)\n", "print(", "save(search, "),
    "settings of each candidate": (
        "LC103",
        SCALE + SEARCH + "search.cv_results_['rank_test_score']\n",
        "rank_test_score']",
        "params'][0]['C']",
    ),
    "search scores unknown rows by its own measure": (
        "LC103",
        SCALE + SEARCH.replace("})", "}, scoring='f1')") + "search.score(Z, y)\n",
        "score(Z,",
        "score(load(),",
    ),
    "function returns the model": (
        "LC103",
        SCALE + EVALUATE + "run(model, Z, y)\n",
        "(b, d))",
        "(b, d))\n    return learner",
    ),
    "function reads the model": ("LC103", SCALE + EVALUATE + "run(model, Z, y)\n", "print(", "print(learner.coef_, "),
    "function predicts other rows": (
        "LC103",
        SCALE + EVALUATE + "run(model, Z, y)\n",
        "print(",
        "print(learner.predict(Z), ",
    ),
    "model used after the function": (
        "LC103",
        SCALE + EVALUATE + "run(model, Z, y)\npass\n",
        "pass",
        "model.predict(Z)",
    ),
    "table changes between calls": (
        "LC103",
        SCALE + "def run():\n    " + CV + "run()\npass\nrun()\n",
        "pass",
        "Z = Z[:, :2]",
    ),
    "stacked predictions are scored": (
        "LC102",
        "Z = Ridge().fit(X, y).predict(X).reshape(-1, 1)\n" + CV,
        "Z = Ridge().fit(X, y).predict(X)",
        "p = Ridge().fit(X, y).predict(X)\nprint((p == y).mean())\nZ = p",
    ),
    "best model of a random step": (
        "LC101",
        "Z = SelectKBest().fit_transform(X, y)\n" + SEARCH + "best = search.best_estimator_\n",
        "SelectKBest()",
        "RFE(Ridge(solver='sag'))",
    ),
    "prediction for each copied row": (
        "LC201",
        "Z, z = SMOTE().fit_resample(X, y)\nprint((cross_val_score(model, Z, z) == z).mean())\n",
        "cross_val_score",
        "cross_val_predict",
    ),
    "a second split": (
        "LC103",
        SCALE + SPLIT + SCORE + "pass\n",
        "pass\n",
        SPLIT.replace("=0", "=1") + SCORE,
    ),
    "rows shuffled between": ("LC103", SCALE + "pass\n" + SPLIT + SCORE, "pass", "np.random.shuffle(Z)"),
    "rows dropped between": ("LC103", SCALE + "pass\n" + SPLIT + SCORE, "pass", "Z, y = Z[y > 0], y[y > 0]"),
    "values may fall below zero": (
        "LC103",
        "from sklearn.preprocessing import MinMaxScaler\nZ = MinMaxScaler().fit_transform(X)\nranks = f_classif(Z, y)\n"
        + SPLIT
        + SCORE,
        "f_classif",
        "chi2",
    ),
    "one dimension": (
        "LC103",
        'X["age"] = scale(X[["age"]])\nZ = X\n' + SPLIT + SCORE,
        '[["age"]]',
        '["age"]',
    ),
    "fitted object used after the folds": (
        "LC103",
        "s = StandardScaler()\nZ = s.fit_transform(X)\n"
        "for a, b in KFold().split(Z):\n    model.fit(Z[a], y[a]).score(Z[b], y[b])\npass\n",
        "pass",
        "save(s)",
    ),
    "scaler fitted on something else since": (
        "LC105",
        PARTS + "pass\nb = s.fit_transform(b)\n" + SCORE,
        "pass",
        "s.fit(load())",
    ),
    "only the test column is recoded": ("LC105", FILES + "pass\n" + FILL + PREDICT, "pass", 'test["age"] *= 12'),
    "bins from the extreme": (
        "LC105",
        FILES + 'test["age"] = test["age"] / test["age"].max()\n' + PREDICT,
        'test["age"] / test["age"].max()',
        'pd.cut(test["age"], [0, 9, test["age"].max()], labels=False)',
    ),
    "stratified series": ("LC401", SERIES + "Z = X\n" + SPLIT + SCORE, "random_state=0", "stratify=y"),
    "comment inside the step": (
        "LC105",
        PARTS + "s.fit(\n    b\n)\nb = s.transform(b)\n" + SCORE,
        "    b\n",
        "    b  # the test rows\n",
    ),
    "statement shares its line": (
        "LC103",
        "X = X.values\n" + SCALE.replace("Z", "X") + CV.replace("Z", "X") + "X\n",
        "values\n",
        "values; ",
    ),
}


def fixable(code, source):
    run = Run.of_buffer(START + source, "program.py", Options(find_fixes=True, select=[code], jobs=0))
    findings = run.check().findings
    assert [each for fix in run.fixes(findings) for each in fix.findings] == [each for each in findings if each.fixable]
    return [each.fixable for each in findings]


@pytest.mark.usefixtures("user_project")
@pytest.mark.parametrize("case", CASES)
def test_a_small_change_makes_the_fix_unsafe(case):
    code, source, old, new = CASES[case]
    assert source.count(old) == 1
    assert fixable(code, source) == [True]
    assert fixable(code, source.replace(old, new)) == [False]
