"""Programs that a careless rewrite would break. Each has a leak, and runs both before and after `--fix`."""

import subprocess
import sys
from pathlib import Path

import pytest

from leakcheck import Options
from leakcheck.runner.run import Run

START = """\
import numpy as np
import pandas as pd
from sklearn.cross_decomposition import CCA, PLSSVD, PLSRegression
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFECV, SelectKBest, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, ShuffleSplit, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, MinMaxScaler, PowerTransformer, StandardScaler
df = pd.read_csv("data.csv")
X, y = df[["a", "b", "c"]], df["y"]
model = LogisticRegression()
"""
# `train_test_split` with seed 0 holds out row 22, which has the lowest `a` and the highest `b`.
ROWS = [(-90, 90) if row == 22 else (row % 7, row % 5) for row in range(40)]
DATA = "a,b,c,y,text\n" + "".join(f"{a},{b},{n % 3},{n % 2},w{n % 4} w{n % 3}\n" for n, (a, b) in enumerate(ROWS))

IMPORT = "from sklearn.model_selection import train_test_split\n"
PIPELINE = "from sklearn.pipeline import make_pipeline\n"
SCALE = "Z = StandardScaler().fit_transform(X)\n"
BOUND = "Z = MinMaxScaler().fit_transform(X)\n"
BY_HAND = "Z = (X - X.min()) / (X.max() - X.min())\n"
COLUMN = 'df["a"] = (df["a"] - df["a"].min()) / (df["a"].max() - df["a"].min())\n'
NARROW = "Z = Z[:, :2]\n"
SPLIT = "A, B, ya, yb = train_test_split(Z, y, random_state=0)\n"
SCORE = "print(model.fit(A, ya).score(B, yb))\n"
HOLD_OUT = IMPORT + SPLIT + SCORE
CV = "print(cross_val_score(model, Z, y, error_score='raise').mean())\n"
FOLDS = "for a, b in KFold().split(Z):\n    print(model.fit(Z[a], y[a]).score(Z[b], y[b]))\n"
SEARCH = SCALE + 'search = GridSearchCV(model, {"C": [1, 2]}).fit(Z, y)\nprint(search.best_score_)\n'
COUNT = "Z = CountVectorizer().fit_transform(texts)\n"
RANK = "keep = [c for c in X.columns if abs(({}).corr(y)) >= 0]\nZ = X[keep]\n"
PARTS = IMPORT + SPLIT.replace("Z", "X")
CENTRE = 'df["a"] = df["a"] - df["a"].mean()\n'
DROP = 'df = df[df["b"] != 3]\n'
TAKE = 'Z, y = df[["a", "b"]], df["y"]\n'
GAPS = 'df.loc[df["c"] == 0, "a"] = np.nan\n'
FILL = GAPS + 'df["a"] = df["a"].fillna(df["a"].median())\n'
DUMMIES = 'df = pd.get_dummies(df, columns=["text"])\nZ, y = df.drop(columns="y"), df["y"]\n'
TUNE = SEARCH.removeprefix(SCALE).replace("]})", "]}, error_score='raise')")


def in_function(body):
    return "def main():\n" + "".join(f"    {line}\n" for line in body.splitlines()) + "main()\n"


def through(model):
    return f"{PIPELINE}model = make_pipeline({model}, model)\n"


FIXED = {
    # Imports
    "splitter imported later in the function": in_function(SCALE + NARROW + HOLD_OUT),
    "module imported later in the function": in_function(
        SCALE + NARROW + "import sklearn.model_selection as ms\n" + SPLIT.replace("train_t", "ms.train_t") + SCORE
    ),
    "pipeline imported later in the function": in_function(SCALE + CV + PIPELINE),
    "pipeline imported in the outer function": in_function(in_function(SCALE + CV) + PIPELINE),
    "pipeline imported after the call": in_function(SCALE + CV) + PIPELINE,
    "pipeline imported in a branch": "if len(X) > 99:\n    " + PIPELINE + SCALE + CV,
    "pipeline's name taken, and imported elsewhere": f"def f():\n    {PIPELINE}make_pipeline = 1\n" + SCALE + CV,
    # Settings that are read by name
    "percent template": SEARCH + 'print("%(C)s" % search.best_params_)\n',
    "spread into format": SEARCH + 'print("{C}".format(**search.best_params_))\n',
    "field with a key": SEARCH + 'print("{0[C]}".format(search.best_params_))\n',
    "template in a name": SEARCH + 'line = "{best[C]}"\nprint(line.format(best=search.best_params_))\n',
    "field with an attribute": SEARCH + 'print("{.C}".format(search.best_estimator_))\n',
    "own display": SEARCH + 'def display(best):\n    print(best["C"])\ndisplay(search.best_params_)\n',
    "text that is parsed again": SEARCH + 'import ast\nprint(ast.literal_eval(str(search.best_params_))["C"])\n',
    # Names that are read where the tree does not show it
    "locals": SCALE + CV + 'print("{Z.shape}".format(**locals()))\n',
    "globals": SCALE + HOLD_OUT + 'print(globals()["Z"].shape)\n',
    "frame": SCALE + CV + "import inspect\nprint(inspect.currentframe().f_locals['Z'])\n",
    "eval": SCALE + CV + 'print(eval("Z").shape)\n',
    "format specification": SCALE + CV + 'print(f"{1:{Z.shape[1]}}")\n',
    "query": SCALE + CV + 'print(df.query("a > @Z.max()"))\n',
    "message of an error": SCALE + CV + "try:\n    raise KeyError(Z)\nexcept KeyError:\n    pass\n",
    # Inputs that can be read again
    "list of texts": 'texts = [each.lower() for each in df["text"]]\n' + COUNT + HOLD_OUT,
    "column of texts": 'texts = df["text"].str.lower()\n' + COUNT + CV,
    "texts from a helper": 'def load():\n    return list(df["text"]), 1\ntexts, _ = load()\n' + COUNT + CV,
    "lines of a file": 'with open("data.csv") as file:\n    texts = file.readlines()[1:]\n' + COUNT + CV,
    # Projections that score the target too
    "selection by PLS": "Z = RFECV(PLSRegression(1)).fit_transform(X, y)\n" + CV,
    "PLS before the folds": "X = np.array(X)\nZ = PLSRegression(2).fit(X, y).transform(X)\n" + FOLDS,
    "PLS before a split": "Z = PLSRegression(2).fit(X, y).transform(X)\n" + HOLD_OUT,
    # Steps that can move, though the split could not be made twice, and projections in a class of their own
    "setting from a later star import": SCALE
    + NARROW
    + "from math import *\n"
    + HOLD_OUT.replace("random_state", "test_size=1 / pi, random_state"),
    "labels popped in the split": SCALE + NARROW + HOLD_OUT.replace("=0", '=0, stratify=df.pop("y")'),
    "dictionary of tables": 'data = {"X": X.values, "y": y, "name": "trial"}\n'
    + 'Z = data["X"] - data["X"].mean(axis=0)\n'
    + HOLD_OUT,
    "PLS": "Z = PLSRegression(2).fit(X, y).transform(X)\n" + CV,
    "CCA": "cca = CCA(1)\ncca.fit(X, y)\nZ = cca.transform(X)\n" + CV,
    "PLSSVD": "Z = PLSSVD(1).fit(X, y).transform(X)\n" + CV,
    # Inputs that are edited after the step
    "input edited": SCALE + 'X["name"] = "text"\n' + CV,
    "input edited by an alias": "W = X\n" + SCALE + 'W["name"] = "text"\n' + CV,
    "input edited by a helper": 'def mark():\n    X["name"] = "text"\n' + SCALE + "mark()\n" + CV,
    "search predicts prepared rows": SEARCH + "print(search.predict(np.zeros((1, 3))))\n",
    "root of squares": BOUND + HOLD_OUT + "print(np.sqrt(np.mean((B[:, 0] - yb) ** 2)))\n",
    "column named within a loop": "X, y = X.to_numpy(), y.to_numpy()\np = np.ones(3)\n"
    + "for j in range(3):\n    g = X[:, j]\n"
    + "    p[j] = np.corrcoef(g[y >= 0], y[y >= 0])[0, 1] + g.size\nZ = X[:, np.argsort(p)[:2]]\n"
    + FOLDS,
    "input overwritten by a line that stays": 'mean = df["a"].mean()\ndf = df.assign(a=df["a"] - mean)\n'
    + 'df, t = df[["a"]], df[["b"]]\nZ, t = df.values, t.values\n'
    + CV.replace("mean()", "mean(), t"),
    "figure, then an edit, before the folds": 'X = X.copy()\ntop = X.b.quantile(0.9)\nX["b"] = X.b.clip(upper=top)\n'
    + "Z = X.to_numpy()\n"
    + FOLDS,
    "labels beside features, in a pipeline": "y = y.values\n"
    + 'Z = np.loadtxt("data.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2))\n'
    + through("FunctionTransformer()")
    + IMPORT
    + SPLIT
    + "A = A[:, np.argsort(A.var(axis=0))[-2:]]\nB = B[:, np.argsort(B.var(axis=0))[-2:]]\n"
    + SCORE,
    "later line learns from the step's result": "X = X.to_numpy()\nX = X[:, np.argsort(X.std(axis=0))[:2]]\n"
    + "mean = X.mean(axis=0)\nZ = X - mean\n"
    + FOLDS,
    "function that bounds": "from sklearn.preprocessing import minmax_scale\nZ = minmax_scale(X)\n" + CV,
    "z-scores of an array": "from scipy.stats import zscore\nZ = zscore(X.to_numpy())\n" + HOLD_OUT,
    "same split made twice": SCALE + "print(np.cov(Z))\nW = Z[:, :2]\n" + HOLD_OUT + SPLIT.replace("Z", "W") + SCORE,
    "labels beside features": 'Z, y = np.loadtxt("data.csv", delimiter=",", skiprows=1, usecols=(0, 1, 2)), y.values\n'
    + "for a, b in KFold().split(Z):\n    A, B, ya, yb = Z[a], Z[b], y[a], y[b]\n"
    + "    A = A[:, np.argsort(A.var(axis=0))[-2:]]\n    B = B[:, np.argsort(B.var(axis=0))[-2:]]\n    "
    + SCORE,
    # Rows that move between the step and the split
    "rows dropped": CENTRE + DROP + TAKE + HOLD_OUT,
    "rows dropped in place": CENTRE + "df.drop([3, 22], inplace=True)\n" + TAKE + HOLD_OUT,
    "rows shuffled": CENTRE + "df = df.sample(frac=1)\n" + TAKE + HOLD_OUT,
    "rows renumbered first": DROP + "df = df.reset_index(drop=True)\n" + CENTRE + "df = df[2:]\n" + TAKE + HOLD_OUT,
    "leading rows of a stack": "n = len(df)\ndf = pd.concat([df, df[:9] * 2])\n"
    + CENTRE
    + 'Z = df[:n][["a", "b"]]\n'
    + HOLD_OUT,
    "earlier step on a stack": "n = len(df)\ndf = pd.concat([df, df[:9] * 2])\n"
    + 'df["b"] = StandardScaler().fit_transform(df[["b"]])\n'
    + CENTRE
    + 'Z = df[:n][["a", "b"]]\n'
    + HOLD_OUT,
    "earlier step before rows are dropped": 'df["c"] = StandardScaler().fit_transform(df[["c"]])\n'
    + CENTRE
    + DROP
    + TAKE.replace('"b"', '"c"')
    + HOLD_OUT,
    "classes named after the step": CENTRE
    + "print(df)\nfor _ in range(2):\n    df['b'] += 1\n" * 4
    + TAKE
    + HOLD_OUT.replace("=0", "=0, stratify=y"),
    "parts that take their table's name": CENTRE
    + 'df["b"] += 1\n' * 4
    + 'A, y = df[["a", "b"]], df["y"]\n'
    + HOLD_OUT.replace("(Z,", "(A,"),
    "split that has a finding of its own": 'model = LogisticRegression(class_weight="balanced")\n'
    + CENTRE
    + 'df["b"] += 1\n' * 4
    + TAKE
    + HOLD_OUT,
    # Columns that are carried to a cross-validation
    "filled column": FILL + DUMMIES + CV,
    "other column is edited afterwards": CENTRE + 'Z = df[["a", "b"]]\ndf["b"] *= np.nan\n' + CV,
    "other column is edited on the way": CENTRE
    + 'df["b"] += 100\ndf["a"] *= 2\nZ = df[["a", "b"]]\nprint(np.cov(df["a"]))\n'
    + through("FunctionTransformer(lambda v: v if np.array(v)[:, 1].min() >= 100 else None)")
    + CV,
    "other column is edited on the way to a split": CENTRE
    + 'df["b"] += 100\nZ = df[["a", "b"]]\n'
    + HOLD_OUT
    + 'assert A["b"].min() >= 100\n',
    "filled column has a final fit": FILL + DUMMIES + CV + "model.fit(Z, y)\n",
    "filled column is cast elsewhere": FILL + 'whole = df["a"].astype(int)\n' + DUMMIES + CV,
    "filled column is checked": FILL + DUMMIES + "assert Z.notna().all().all()\n" + CV,
    "filled column keeps its rows": FILL + "df = df.dropna()\n" + DUMMIES + CV + "assert len(y) == 40\n",
    "filled column is kept": FILL + "df = df.dropna(axis=1)\n" + DUMMIES + CV,
    "filled column is shuffled": FILL + "df = df.sample(frac=1)\n" + DUMMIES + CV,
    "filled column is read by a function": FILL + DUMMIES + in_function(CV),
    "filled column is handed to a function": FILL
    + DUMMIES
    + "def run(model, Z, y):\n    print(model)\n    "
    + CV
    + "run(model, Z, y)\n",
    "search predicts an array of filled rows": FILL + DUMMIES + TUNE + "search.predict(Z.to_numpy(float))\n",
    "one scaler for two columns": "s = StandardScaler()\n"
    + "".join(f'df["{each}"] = s.fit_transform(df[["{each}"]])\n' for each in "ab")
    + DUMMIES
    + CV,
    "selector fitted on scaled rows": "s = SelectKBest(k=2)\ns.fit(MinMaxScaler().fit_transform(X), y)\n"
    + "Z = X[X.columns[s.get_support()]]\n"
    + CV,
    "search predicts the chosen columns": "s = SelectKBest(k=2).fit(X, y)\nkeep = s.get_support()\nW = X[:9]\n"
    + TUNE.replace("Z", "X.loc[:, keep]")
    + "search.predict(W.loc[:, keep])\n",
    "results by attribute": SEARCH + "print(pd.DataFrame(search.cv_results_).param_C)\n",
    "logarithm of predictions": BOUND + HOLD_OUT + "print(np.log(model.predict_proba(B)))\n",
    "best model predicts the chosen columns": "from sklearn.feature_selection import RFE\n"
    + "s = RFE(model).fit(X, y)\nkeep = X.columns[s.get_support()]\nW = X[:9]\n"
    + TUNE.replace("Z", "X[keep]")
    + "search.best_estimator_.predict(W[keep])\n",
    "results of one setting": SEARCH + "assert list(search.cv_results_['param_C']) == [1, 2]\n",
    "frame that starts empty": 'Z = pd.DataFrame()\nZ["a"] = df["a"] - df["a"].mean()\n'
    + 'Z["b"] = 1\n' * 4
    + HOLD_OUT,
    "function fills each table": GAPS
    + 'def fill(known, table):\n    return table[["b"]].assign(a=table["a"].fillna(known["a"].median()))\n'
    + "Z = fill(df, df)\nW = fill(df, X)\n"
    + HOLD_OUT,
    "tables stacked for a fit": PARTS
    + "s = StandardScaler().fit(pd.concat([A, B]))\nA, B = s.transform(A), s.transform(B)\n"
    + SCORE,
    "texts joined for a fit": 'Z = df["text"]\n'
    + IMPORT
    + SPLIT
    + "v = CountVectorizer().fit(list(A) + list(B))\nA, B = v.transform(A), v.transform(B)\n"
    + SCORE,
    # Samples in the columns
    "genes as rows": "G = X.T\nsick = (y == 1).to_numpy()\nfrom scipy.stats import ttest_ind\n"
    + "p = ttest_ind(G.loc[:, sick], G.loc[:, ~sick], axis=1).pvalue\nZ = G.loc[G.index[np.argsort(p)[:2]]].T\n"
    + CV.replace(" y,", " sick,"),
    # Pipelines that imbalanced-learn does not nest
    "pipeline before a sampler's": PIPELINE
    + "from imblearn.over_sampling import SMOTE\nimport imblearn.pipeline as ip\n"
    + "Z = make_pipeline(StandardScaler()).fit_transform(X)\n"
    + CV.replace("model", "ip.make_pipeline(SMOTE(), model)"),
    "sampler before nested pipelines": PIPELINE
    + "from imblearn.over_sampling import SMOTE\nZ, y = SMOTE().fit_resample(X, y)\n"
    + CV.replace("model", "make_pipeline(make_pipeline(StandardScaler()), model)"),
    # Ranges that nothing depends on
    "root of a score": BOUND + HOLD_OUT + "print(np.sqrt(model.score(B, yb)), np.log(B.shape[1]))\n",
    "logarithm before": "X = np.log(X + 99)\n" + BY_HAND + HOLD_OUT,
    "logarithm of another column": COLUMN + 'df["b"] = np.log1p(df["b"])\nZ = df[["a", "b"]]\n' + HOLD_OUT,
    "logarithm of filled gaps": 'df["b"] = df["b"].fillna(df["b"].mean())\nZ = np.log1p(df[["b"]])\n' + HOLD_OUT,
    "scaler that clips": BOUND.replace("()", "(clip=True)") + "Z = np.sqrt(Z)\n" + HOLD_OUT,
    "counts that only the fit checks": "model = MultinomialNB()\n" + BOUND + HOLD_OUT,
    "chi-squared in the folds": BOUND + "Z = SelectKBest(chi2, k=2).fit_transform(Z, y)\n" + CV,
}

REFUSED = {
    "filter of two lines after the split": "X, y = X.to_numpy(), (y == 1).to_numpy()\nout = np.arange(40) % 5 == 0\n"
    + "A, ya = X[~out], y[~out]\nB, yb = X[out], y[out]\nill = X[y].mean(axis=0)\nwell = X[~y].mean(axis=0)\n"
    + "top = np.argsort(-abs(ill - well))[:2]\nA, B = A[:, top], B[:, top]\n"
    + SCORE,
    "result edited under another name": SCALE + "W = Z\nW *= 3\n" + in_function(CV),
    "result edited by a helper": SCALE + "def double():\n    Z[:, 0] *= 2\ndouble()\n" + CV,
    "table turned twice, then rows dropped": CENTRE
    + "df = df.T.T.infer_objects()\ndf.drop([3], inplace=True)\n"
    + TAKE
    + CV,
    "function recodes the table that it learns from": GAPS
    + 'def fill(known, table):\n    table["a"] *= 12\n'
    + '    return table[["b"]].assign(a=table["a"].fillna(known["a"].median()))\n'
    + "Z = fill(df, df)\nW = fill(df, X)\n"
    + HOLD_OUT,
    "root after a fit on stacked tables": PARTS
    + "s = MinMaxScaler().fit(pd.concat([A, B]))\nA, B = np.sqrt(s.transform(A)), np.sqrt(s.transform(B))\n"
    + SCORE,
    # Columns that do not reach a cross-validation as the step left them
    "filled column is recoded": FILL + 'df.loc[df["b"] > 2, "a"] = 0\n' + DUMMIES + CV,
    "filled column is filled again": FILL + 'df["a"] = df["a"].where(df["b"] > 2).fillna(9)\n' + DUMMIES + CV,
    "filled column is renamed": FILL + 'df = df.rename(columns={"a": "age"})\n' + DUMMIES + CV,
    "filled column feeds another": FILL + 'df["b"] = df["a"] * 2\n' + DUMMIES + CV,
    "filled column is encoded": FILL + DUMMIES.replace('"text"', '"text", "a"') + CV,
    "filled text is encoded": 'df["text"] = df["text"].fillna(df["text"].mode()[0])\n'
    + DUMMIES.replace(', columns=["text"]', "")
    + CV,
    "filled table is an array": FILL + DUMMIES + "Z = Z.to_numpy(float)\n" + CV,
    "filled table is scaled by hand": FILL + DUMMIES + "Z = Z * 2.0\n" + CV,
    "filled table is renumbered": FILL + DROP + "df = df.reset_index(drop=True)\n" + DUMMIES + CV,
    "filled in a branch": GAPS + "if len(df):\n    " + FILL.removeprefix(GAPS) + DUMMIES + CV,
    "filled for some rows": GAPS + 'df.loc[df["c"] == 0, "a"] = df["a"].mean()\n' + DUMMIES + CV,
    # Labels that no longer tell which row is which
    "rows renumbered": CENTRE + DROP + "df = df.reset_index(drop=True)\n" + TAKE + HOLD_OUT,
    "rows renumbered in place": CENTRE + DROP + "df.reset_index(inplace=True)\n" + TAKE + HOLD_OUT,
    "rows renumbered by a sort": CENTRE + 'df.sort_values("b", inplace=True, ignore_index=True)\n' + TAKE + HOLD_OUT,
    "index assigned": CENTRE + DROP + "df.index = range(len(df))\n" + TAKE + HOLD_OUT,
    "index renamed": CENTRE + DROP + "df = df.rename(lambda n: n + 50)\n" + TAKE + HOLD_OUT,
    "rows merged": CENTRE + DROP + 'df = df.merge(pd.DataFrame({"c": [0, 1, 2]}))\n' + TAKE + HOLD_OUT,
    "labels that repeat": 'df = pd.read_csv("data.csv", index_col="c")\n' + CENTRE + DROP + TAKE + HOLD_OUT,
    "rows added": CENTRE
    + 'df.to_csv("more.txt")\ndf = pd.concat([df, pd.read_csv("more" + ".txt".strip())])\n'
    + TAKE
    + HOLD_OUT,
    "rows dropped, then an array": CENTRE + DROP + TAKE + "Z = Z.to_numpy()\n" + HOLD_OUT,
    "rows dropped before a count is held out": CENTRE + DROP + TAKE + HOLD_OUT.replace("=0", "=0, test_size=9"),
    "rows dropped before classes are dealt": CENTRE + DROP + TAKE + HOLD_OUT.replace("=0", "=0, stratify=y"),
    "function applied to each gene": 'G = pd.read_csv("data.csv").iloc[:, :3].T\ny = y.to_numpy()\n'
    + "r = G.apply(lambda g: np.corrcoef(y, g)[0, 1], axis=1)\nZ = G.iloc[np.argsort(r)[:2]].T\n"
    + HOLD_OUT,
    "samples in the columns of a loop's table": 'G = pd.read_csv("data.csv").iloc[:, :3].T\n'
    + "sick = np.arange(40) % 2 > 0\nfrom scipy.stats import ttest_ind\n"
    + "t = ttest_ind(G.iloc[:, sick], G.iloc[:, ~sick], axis=1).statistic\n"
    + "top = np.argsort(t)[:2]\nfor a, b in KFold().split(sick):\n    A, B = G.iloc[:, a], G.iloc[:, b]\n"
    + "    print(model.fit(A.iloc[top].T, sick[a]).score(B.iloc[top].T, sick[b]))\n",
    "bounding function, then a root": "from sklearn.preprocessing import minmax_scale\nZ = np.sqrt(minmax_scale(X))\n"
    + HOLD_OUT,
    "copied labels are split by themselves": "from imblearn.over_sampling import SMOTE\n"
    + IMPORT
    + "Z, y = SMOTE().fit_resample(X[:35], y[:35])\nA, B = train_test_split(Z, random_state=0)\n"
    + "ya, yb = train_test_split(y, random_state=0)\n"
    + SCORE,
    "mask made before the labels had rows": "X, y = X.to_numpy(), np.arange(40) % 2\nodd = y == 1\n"
    + "from scipy.stats import ttest_ind\np = np.array([ttest_ind(g[odd], g[~odd]).pvalue for g in X.T])\n"
    + "Z = X[:, np.argsort(p)[:2]]\n"
    + FOLDS,
    "copies whose table is then overwritten": 'df = pd.concat([df, df[df["y"] == 1].sample(9, replace=True)])\n'
    + 'y = df["y"]\ndf = df[["a", "b"]]\n'
    + FOLDS.replace("Z[", "df.iloc[").replace("y[", "y.iloc[").replace("Z", "df"),
    "helper that edits the table": 'def centre(table):\n    table["a"] -= table["a"].mean()\nZ = X.copy()\ncentre(Z)\n'
    + CV,
    "helper that gives counts": 'def count(table):\n    return table["a"].value_counts()\ncounts = count(X)\n'
    + 'Z = X.assign(a=X["a"].map(counts))\n'
    + CV,
    "split between the step and the folds": 'df["a"] = df["a"] - df["a"].mean()\nprint(df)\nX = df[["a"]]\n'
    + "for _ in range(2):\n    X = X.abs()\n" * 4
    + PARTS
    + "print(cross_val_score(model, A, ya, error_score='raise'))\n"
    + SCORE,
    "name taken by a comprehension": SCALE + "print([cross_val_score(model, Z, y) for X in range(2)])\n",
    # Settings that are read by name
    "field of the search": SEARCH + 'print("{0.best_params_[C]}".format(search))\n',
    "search through locals": SEARCH + 'print("{search.best_params_[C]}".format(**locals()))\n',
    "each candidate in a template": SEARCH + 'for each in search.cv_results_["params"]:\n    print("%(C)s" % each)\n',
    "refit by a function": SEARCH.replace("]})", ']}, refit=lambda r: r["param_C"].argmin())').replace(
        "_score", "_index"
    ),
    "scorers by name": "scoring = {'size': lambda m, X, y: m.coef_.sum()}\n"
    + SCALE
    + "from sklearn.model_selection import cross_validate\n"
    + "print(cross_validate(model, Z, y, scoring=scoring, error_score='raise'))\n",
    # Inputs that can be read once
    "map": 'texts = map(str.lower, df["text"])\n' + COUNT + HOLD_OUT,
    "generator expression": 'texts = (each for each in df["text"])\n' + COUNT + CV,
    "generator as the argument": COUNT.replace("texts", 'each for each in df["text"]') + CV,
    "generator function": 'def read():\n    yield from df["text"]\ntexts = read()\n' + COUNT + HOLD_OUT,
    "iterator as a parameter": "def run(texts):\n    " + COUNT + "    " + CV + 'run(iter(df["text"]))\n',
    "values of a dictionary": 'texts = df["text"].to_dict().values()\n' + COUNT + HOLD_OUT,
    "iterator collected in the call": 'texts = iter(df["text"])\n'
    + COUNT.replace("texts", "list(texts)")
    + "Z = Z.toarray()\n"
    + HOLD_OUT,
    "open file": 'texts = open("data.csv")\nnext(texts)\n' + COUNT + HOLD_OUT + "texts.close()\n",
    "chain": 'from itertools import chain\ntexts = chain(df["text"][:9], df["text"][9:])\n' + COUNT + HOLD_OUT,
    "reader": 'import csv\ntexts = csv.reader(df["text"])\n' + COUNT.replace("()", "(analyzer=list)") + HOLD_OUT,
    "generator method": 'class Corpus:\n    def read(self):\n        yield from df["text"]\ntexts = Corpus().read()\n'
    + COUNT
    + CV,
    "iterable object": 'class Corpus:\n    def __iter__(self):\n        return iter(df["text"])\ntexts = Corpus()\n'
    + COUNT
    + CV,
    "iterator in a list": 'held = [iter(df["text"])]\n' + COUNT.replace("texts", "held[0]") + HOLD_OUT,
    "next batch": "batches = iter([X])\n" + SCALE.replace("X", "next(batches)") + CV + "print(Z)\n",
    "helper that edits": 'def take():\n    return df.pop("a").to_frame()\n'
    + SCALE.replace("X", "take()")
    + CV
    + "print(Z)\n",
    "selector with listed folds": "Z = RFECV(model, cv=list(KFold().split(X))).fit_transform(X, y)\n" + CV,
    # Projections that score the target too
    "both scores": "Z, _ = PLSRegression(2).fit_transform(X, y)\n" + HOLD_OUT,
    "fitted rows' scores": "pls = PLSRegression(2).fit(X, y)\nZ = pls.transform(X)\n"
    + HOLD_OUT
    + "print(np.c_[pls.x_scores_, y])\n",
    # Values beyond the training rows' extremes
    "logarithm": BOUND + "Z = np.log(Z + 1e-6)\n" + HOLD_OUT,
    "logarithm around the step": "Z = np.log1p(MinMaxScaler().fit_transform(X))\n" + HOLD_OUT,
    "fit apart from the transform": "s = MinMaxScaler()\ns.fit(X)\nZ = np.sqrt(s.transform(X))\n" + HOLD_OUT,
    "scaler within a pipeline": PIPELINE
    + BOUND.replace("MinMaxScaler()", "make_pipeline(MinMaxScaler())")
    + "Z = np.sqrt(Z)\n"
    + HOLD_OUT,
    "extremes in names": "low, high = X.min(), X.max()\nZ = (X - low) / (high - low)\nZ = np.sqrt(Z)\n" + HOLD_OUT,
    "shift in place": "Z = np.array(X, float)\nZ -= np.min(Z, axis=0)\nZ = np.log1p(Z)\n" + HOLD_OUT,
    "column by column": 'for c in ["a", "b"]:\n    df[c] = df[c] - df[c].min()\nZ = np.log1p(df[["a", "b"]])\n'
    + HOLD_OUT,
    "through an alias": "Z = X.astype(float)\nW = Z\nW[:] = MinMaxScaler().fit_transform(W)\nZ = np.sqrt(Z)\n"
    + HOLD_OUT,
    "through a list": BOUND + "kept = []\nkept.append(Z)\nassert np.isfinite(np.sqrt(kept[0])).all()\n" + HOLD_OUT,
    "logit": "from scipy.special import logit\n" + BOUND + "Z = logit(Z * 0.9 + 0.05)\n" + HOLD_OUT,
    "function of a star import": "from numpy import *\n" + BOUND + "Z = arccos(Z * 0.9)\n" + HOLD_OUT,
    "function under another name": "squash = np.arcsin\n" + BOUND + "Z = squash(Z * 0.9)\n" + HOLD_OUT,
    "values looked up": COLUMN + 'df["a"] = df["a"].round().map({0: 1, 1: 2})\nZ = df[["a", "b"]]\n' + HOLD_OUT,
    "returned to the caller": "def study():\n"
    + "".join(f"    {line}\n" for line in (BOUND + HOLD_OUT).splitlines())
    + "    return B\nmodel.predict(np.sqrt(study()))\n",
    "root after the split": BOUND + IMPORT + SPLIT + "A, B = np.sqrt(A), np.sqrt(B)\n" + SCORE,
    "root in the folds": "X = np.array(X)\n"
    + BOUND
    + FOLDS.replace("Z[a]", "np.sqrt(Z[a])").replace("Z[b]", "np.sqrt(Z[b])"),
    "root after a refit": PARTS
    + "s = MinMaxScaler()\nA = s.fit_transform(A)\nB = s.fit_transform(B)\nA, B = np.sqrt(A), np.sqrt(B)\n"
    + SCORE,
    "root after a part's own minimum": PARTS + "A = A - A.min()\nB = B - B.min()\nA, B = A**0.5, B**0.5\n" + SCORE,
    "power": BY_HAND + "Z **= 1.5\n" + HOLD_OUT,
    "arcsine": "Z = np.arcsin(MaxAbsScaler().fit_transform(X))\n" + HOLD_OUT,
    "maximum alone": "Z = X / X.max()\nZ = np.sqrt(1 - Z)\n" + HOLD_OUT,
    "applied function": BY_HAND + "Z = Z.apply(np.sqrt)\n" + HOLD_OUT,
    "applied name": BY_HAND + 'Z = Z.transform("sqrt")\n' + HOLD_OUT,
    "applied lambda": "import math\n" + BY_HAND + "Z = Z.map(lambda v: math.log(v + 0.1))\n" + HOLD_OUT,
    "helper": "def squash(v):\n    w = v + 0.1\n    return np.log(w)\n" + BOUND + "Z = squash(Z)\n" + HOLD_OUT,
    "bins": COLUMN + 'df["b"] = pd.cut(df.a, [-0.1, 0.5, 1], labels=False)\nZ = df[["b"]]\n' + HOLD_OUT,
    "whole numbers": BOUND + "np.bincount((Z[:, 0] * 9).astype(int))\n" + HOLD_OUT,
    "positions": BOUND + "Z = np.eye(4)[np.int64(Z[:, 1] * 3)]\n" + HOLD_OUT,
    "expression in a string": BY_HAND + 'Z = Z.eval("r = sqrt(a)")\n' + HOLD_OUT,
    "probabilities": "random = np.random.default_rng(0)\n" + BOUND + "Z = random.binomial(1, Z * 0.9)\n" + HOLD_OUT,
    "interpolation": "from scipy.interpolate import interp1d\nf = interp1d([-1, 2], [0, 9])\n"
    + BOUND
    + "Z = f(Z)\n"
    + HOLD_OUT,
    "logarithm of z-scores": SCALE + "Z = np.log(Z + 7)\n" + HOLD_OUT,
    "bins of z-scores": "Z = (X - X.mean()) / X.std()\nZ['a'] = pd.cut(Z['a'], [-7, 0, 7], labels=False)\n" + HOLD_OUT,
    "assertion": BOUND + "assert Z.min() > -0.1\n" + HOLD_OUT,
    "check that raises": BY_HAND + "if (Z < 0).any().any():\n    raise ValueError\n" + HOLD_OUT,
    "root in the model": through("FunctionTransformer(np.sqrt)") + BOUND + CV,
    "lambda in the model": through("FunctionTransformer(lambda v: np.sqrt(v))") + BOUND + HOLD_OUT,
    "factorisation": through("NMF(2)") + BOUND + CV,
    "Box-Cox": through('PowerTransformer(method="box-cox")') + BOUND.replace("()", "((1, 2))") + HOLD_OUT,
    "counts fitted on all rows": BOUND + HOLD_OUT + "final = MultinomialNB().fit(Z, y)\n",
    "arcsine in the model": through("FunctionTransformer(np.arcsin)") + BOUND.replace("()", "((0, 0.9))") + CV,
    # Values for every row, beside the table
    "weights for each row": "w = np.ones(40)\n" + RANK.format("X[c] * w") + CV,
    "list for each row": "age = list(range(40))\n" + RANK.format("X[c] - age") + HOLD_OUT,
    # Sizes
    "size in rows": 'print(cross_val_score(model, X, y, groups=df["c"], cv=ShuffleSplit(test_size=9)))\n',
}


def run_program(path):
    exec(compile(path.read_text(), path.name, "exec"), {"__name__": "__main__"})


def fix(name):
    """The findings that were there, and those that were fixed."""
    run = Run.of_paths([name], Options(jobs=0, cache=False, select=["LC1", "LC201", "LC403"]))
    findings = run.check().findings
    fixes = run.fixes(findings)
    assert findings and not any(each.write() for each in fixes)
    return findings, [finding for each in fixes for finding in each.findings]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("case", [*FIXED, *REFUSED])
def test_a_script_still_runs(case, user_project):
    user_project.write({"program.py": START + (FIXED | REFUSED)[case], "data.csv": DATA})
    run_program(Path("program.py"))
    findings, fixed = fix("program.py")
    run_program(Path("program.py"))
    assert fixed == (findings if case in FIXED else [])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("options", "is_fixed"), [("", True), (', index_col="c"', False)])
def test_row_labels_are_followed_into_another_file(options, is_fixed, user_project):
    loader = f'import pandas as pd\ndef load():\n    return pd.concat([pd.read_csv("data.csv"{options})], axis=1)\n'
    program = START + "from loader import load\ndf = load()\n" + CENTRE + DROP + TAKE + HOLD_OUT
    user_project.write({"program.py": program, "loader.py": loader, "data.csv": DATA})
    findings, fixed = fix("program.py")
    assert fixed == (findings if is_fixed else [])


NOTEBOOKS = {
    "timed cell": ["%%time\n" + SCALE, CV],
    "two statements": ["s = StandardScaler()", "%%time\ns.fit(X)\n\nZ = s.transform(X)\n", IMPORT, SPLIT + SCORE],
    "captured cell": ["%%capture log\n" + SCALE.strip(), CV + "log.show()"],
    "stacked magics": ["%%capture\n%%time\n" + SCALE, CV],
    "comment left alone": ["%%time\n# scale\n" + SCALE, CV],
    "name in a magic": [SCALE, CV, "size = !echo {Z.size}\nassert size == ['120']"],
}


def test_notebooks_still_run(user_project):
    user_project.write({"data.csv": DATA})
    names = [f"{number}.ipynb" for number in range(len(NOTEBOOKS))]
    for name, cells in zip(names, NOTEBOOKS.values(), strict=True):
        user_project.write({name: user_project.notebook(START, *cells)})
        findings, fixed = fix(name)
        assert fixed == findings
    driver = (
        "import json, sys\nfrom IPython import InteractiveShell\nshell = InteractiveShell.instance()\n"
        "for name in sys.argv[1:]:\n    shell.reset()\n    for cell in json.load(open(name))['cells']:\n"
        "        shell.run_cell(''.join(cell['source'])).raise_error()\n"
    )
    done = subprocess.run([sys.executable, "-c", driver, *names], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_magic_in_a_script_of_cells_keeps_a_body(user_project):
    user_project.write({"a.py": f"# %%\n{START}# %%\n%%time\n{SCALE}\n# %%\n{CV}"})
    fix("a.py")
    assert "%%time\npass\n\n# %%\n" in Path("a.py").read_text()
