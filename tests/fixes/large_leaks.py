"""Programs whose labels are noise, so that only a leak can make them score well."""

import re

import numpy as np
import pandas as pd

START = """\
import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, RandomOverSampler
from scipy import stats
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.utils import resample
np.random.seed(0)
rng = np.random.default_rng(0)
model = KNeighborsClassifier(3)
"""
ARRAYS = "X = rng.normal(size=(120, 1200))\ny = np.tile([0, 1], 60)\n"
FRAME = 'df = pd.read_csv("wide.csv")\n'
COLUMNS = FRAME + 'X, y = df.drop(columns="y"), df["y"]\n'
VISITS = 'df = pd.read_csv("visits.csv")\n'
RARE = 'df = pd.read_csv("rare.csv")\n'
RARE_COLUMNS = RARE + 'X = df.drop(columns="y")\ny = df["y"]\n'
PICKED = 'Z, t = df[["a", "rate"]], df["y"]\n'

# Each makes features `Z` and labels `t`, and says whether those are frames.
STEPS = {
    "t-test": (ARRAYS + "_, p = stats.ttest_ind(X[y == 1], X[y == 0])\nZ = X[:, np.argsort(p)[:30]]\n", ""),
    "classes taken first": (
        ARRAYS + "cases = X[y == 1]\ncontrols = X[y == 0]\n"
        "gap = np.abs(cases.mean(axis=0) - controls.mean(axis=0))\n# the best\ntop = np.argsort(gap)[-30:]\n"
        "Z = X[:, top]\n",
        "",
    ),
    "scores in a loop": (
        ARRAYS + "strength = []\nfor j in range(X.shape[1]):\n    r = np.corrcoef(X[:, j], y)[0, 1]  # Pearson\n"
        "    strength.append(abs(r))\nkeep = np.argsort(strength)[::-1][:30]\nprint(keep)\nZ = X[:, keep]\n",
        "",
    ),
    "threshold in one line": (ARRAYS + "Z = X[:, f_classif(X, y)[1] < 0.03]\n", ""),
    "input overwritten": (ARRAYS + "F, p = f_classif(X, y)\nX = X[:, p < 0.03]\nZ = X\n", ""),
    "support of an array": (
        ARRAYS + "best = SelectKBest(k=30).fit(X, y)\nZ = X[:, best.get_support(indices=True)]\n",
        "",
    ),
    "support of a frame": (
        COLUMNS
        + "best = SelectKBest(k=30)\nbest.fit(X, y)\nnames = list(X.columns[best.get_support()])\nprint(names)\n"
        "Z = X[names]\n",
        ".iloc",
    ),
    "coefficients": (
        COLUMNS + "ranker = LogisticRegression()\nranker.fit(X, y)\n"
        "weight = pd.Series(np.abs(ranker.coef_[0]), index=X.columns)\nZ = X[weight.nlargest(40).index]\n",
        ".iloc",
    ),
    "correlation with a column": (
        FRAME + 'r = df.corr()["y"].drop("y").abs()\nchosen = r.sort_values(ascending=False).head(30).index\n'
        'Z = df[chosen]\ny = df["y"]\n',
        ".iloc",
    ),
    "correlations with the labels": (COLUMNS + "Z = X.loc[:, X.corrwith(y).abs() > 0.2]\n", ".iloc"),
    "helper that ranks": (
        ARRAYS + "def rank(table, labels, k):\n    F, _ = f_classif(table, labels)\n    return np.argsort(-F)[:k]\n"
        "top = rank(X, y, 30)\nZ = X[:, top]\n",
        "",
    ),
    "helper that selects": (
        ARRAYS + "def select(table, labels, k=30):\n    F, _ = f_classif(table, labels)\n"
        "    top = np.argsort(-F)[:k]\n    return table[:, top]\nZ = select(X, y)\n",
        "",
    ),
    "helper with a selector": (
        ARRAYS + "def select(table, labels):\n    return SelectKBest(k=30).fit_transform(table, labels)\n"
        "Z = select(X, y)\n",
        "",
    ),
    "selection, then scaling": (
        ARRAYS + "top = np.argsort(f_classif(X, y)[1])[:30]\nZ = StandardScaler().fit_transform(X[:, top])\n",
        "",
    ),
    "scaling, then selection": (
        ARRAYS + "S = StandardScaler().fit_transform(X)\ntop = np.argsort(f_classif(S, y)[1])[:30]\nZ = S[:, top]\n",
        "",
    ),
    "PLS": (ARRAYS + "pls = PLSRegression(2)\npls.fit(X, y)\nZ = pls.transform(X)\n", ""),
    "LDA": (ARRAYS + "X = X[:, :100]\nZ = LinearDiscriminantAnalysis().fit_transform(X, y)\n", ""),
    "stacked predictions": (
        RARE_COLUMNS + "first = RandomForestClassifier(20, random_state=0)\nfirst.fit(X, y)\n"
        "Z = first.predict_proba(X)\n",
        "",
    ),
    "mean by group": (VISITS + 'df["rate"] = df.groupby("town")["y"].transform("mean")\n' + PICKED, ".iloc"),
    "means looked up": (
        VISITS + 'rates = df.groupby("town")["y"].mean().to_dict()\nprint(rates)\n'
        'df["rate"] = df["town"].map(rates)\nZ = df.drop(columns=["y", "town", "gap", "patient_id"])\nt = df["y"]\n',
        ".iloc",
    ),
    "means of separate labels": (
        VISITS + 'y = df.pop("y")\nrates = y.groupby(df["town"]).mean()\ndf["rate"] = df["town"].map(rates)\n'
        'Z = df[["a", "rate"]]\n',
        ".iloc",
    ),
    "gaps filled by class": (
        VISITS + 'df["rate"] = df["gap"].fillna(df.groupby("y")["gap"].transform("mean"))\n' + PICKED,
        ".iloc",
    ),
    "gaps filled by a function": (
        VISITS + 'df["rate"] = df.groupby("y")["gap"].transform(lambda each: each.fillna(each.median()))\n' + PICKED,
        ".iloc",
    ),
    "SMOTE": (RARE_COLUMNS + "Z, t = SMOTE(random_state=0).fit_resample(X, y)\nprint(t.value_counts())\n", ".iloc"),
    "sampler given columns": (
        RARE + 'Z, t = RandomOverSampler().fit_resample(df.drop(columns="y"), df["y"])\n',
        ".iloc",
    ),
    "minority drawn again": (
        RARE + 'common = df[df["y"] == 0]\nrare = df[df["y"] == 1]\n'
        "more = rare.sample(len(common), replace=True, random_state=0)\nbalanced = pd.concat([common, more])\n"
        'Z = balanced.drop(columns="y")\nt = balanced["y"]\n',
        ".iloc",
    ),
    "arrays drawn again": (
        RARE + 'X, y = df.drop(columns="y").values, df["y"].values\n'
        "Xr, yr = resample(X[y == 1], y[y == 1], n_samples=int((y == 0).sum()), random_state=0)\n"
        "Z = np.vstack([X[y == 0], Xr])\nt = np.concatenate([y[y == 0], yr])\n",
        "",
    ),
    "rows repeated": (ARRAYS + "X = X[:, :9]\nZ = np.repeat(X, 4, axis=0)\nt = np.repeat(y, 4)\n", ""),
    "copies with noise": (
        ARRAYS
        + "X = X[:, :9]\nZ = np.repeat(X, 4, axis=0)\nZ = Z + rng.normal(0, 0.01, Z.shape)\nt = np.repeat(y, 4)\n",
        "",
    ),
    "visits of one patient": (
        VISITS
        + 'df["rate"] = df.groupby("patient_id")["b"].shift(1).fillna(df["b"])\nZ, t = df[["b", "rate"]], df["ill"]\n',
        ".iloc",
    ),
}
EVALUATIONS = {
    "hold-out": "A, B, ta, tb = train_test_split(Z, t, test_size=0.4, stratify=t, random_state=0)\n"
    "model.fit(A, ta)\nprint(roc_auc_score(tb, model.predict_proba(B)[:, 1]))\n",
    "hold-out, then a final fit": "A, B, ta, tb = train_test_split(Z, t, test_size=0.4, random_state=0)\n"
    "score = roc_auc_score(tb, model.fit(A, ta).predict_proba(B)[:, 1])\nfinal = model.fit(Z, t)\nprint(score)\n",
    "loop": "scores = []\nfor fit, held in StratifiedKFold(4, shuffle=True, random_state=0).split(Z, t):\n"
    "    model.fit(Z{at}[fit], t{at}[fit])\n"
    "    scores.append(roc_auc_score(t{at}[held], model.predict_proba(Z{at}[held])[:, 1]))\nprint(np.mean(scores))\n",
    "loop over masks": "scores, fold = [], np.random.permutation(len(t)) % 4\nfor k in range(4):\n"
    "    held = fold == k\n    model.fit(Z[~held], t[~held])\n"
    "    scores.append(roc_auc_score(t[held], model.predict_proba(Z[held])[:, 1]))\nprint(np.mean(scores))\n",
    "cross-validation": "folds = KFold(4, shuffle=True, random_state=0)\n"
    'print(cross_val_score(model, Z, t, cv=folds, scoring="roc_auc", error_score="raise").mean())\n',
    "function that is handed the rows": "def evaluate(learner, rows, labels):\n"
    "    A, B, ta, tb = train_test_split(rows, labels, test_size=0.4, stratify=labels, random_state=0)\n"
    "    fitted = learner.fit(A, ta)\n    return roc_auc_score(tb, fitted.predict_proba(B)[:, 1])\n"
    "print(evaluate(model, Z, t))\n",
    "function that reads the file's rows": "def evaluate(learner):\n"
    "    folds = KFold(4, shuffle=True, random_state=0)\n"
    '    return cross_val_score(learner, Z, t, cv=folds, scoring="roc_auc", error_score="raise").mean()\n'
    "print(evaluate(model))\n",
    "search": "folds = KFold(4, shuffle=True, random_state=0)\n"
    'search = GridSearchCV(model, {{"n_neighbors": [3, 5]}}, cv=folds, scoring="roc_auc", error_score="raise")\n'
    "search.fit(Z, t)\nprint(search.best_score_)\n",
}


CASES = [
    (step, each)
    for step in STEPS
    for each in EVALUATIONS
    if step != "visits of one patient" or not each.startswith(("loop over masks", "function"))
]


def program(step, evaluation):
    lines, at = STEPS[step]
    ending = EVALUATIONS[evaluation].format(at=at)
    if "\nt = " not in lines and "Z, t = " not in lines:
        ending = re.sub(r"\bt\b", "y", ending)
    return START + lines + ending


def write_data(source):
    """The files that a program reads."""
    rng = np.random.default_rng(1)
    wide = pd.DataFrame(rng.normal(size=(120, 900))).add_prefix("g").assign(y=[0, 1] * 60)
    rare = pd.DataFrame(rng.normal(size=(400, 9))).add_prefix("g").assign(y=[1, *[0] * 7] * 50)
    patient = np.repeat(np.arange(100), 6)
    visits = {
        "a": rng.normal(size=600) / 99,
        "b": rng.normal(size=100)[patient],
        "gap": np.where(rng.random(600) < 0.8, np.nan, rng.normal(size=600) * 9),
        "town": [f"town {each}" for each in rng.integers(0, 400, 600)],
        "patient_id": patient,
        "ill": rng.integers(0, 2, 100)[patient],
        "y": [0, 1] * 300,
    }
    for name, table in {"wide.csv": wide, "rare.csv": rare, "visits.csv": pd.DataFrame(visits)}.items():
        if name in source:
            table.to_csv(name, index=False)
