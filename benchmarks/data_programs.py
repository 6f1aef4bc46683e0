"""Programs that make a table, save it, load it and evaluate a model on it: honest ones, and ones with a flaw in the data."""

import random

_IMPORTS = """\
import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_transformer, make_column_selector
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import accuracy_score, mean_absolute_error, mean_squared_error, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_val_predict, cross_val_score, train_test_split
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

"""

# Each leaves a frame `d` of features and a `signal` for each row. `n`, `k` and `noise` are given.
_CONTINUOUS = "d = pd.DataFrame(rng.normal(size=(n, k + 3))).add_prefix('x')\nsignal = d.x0 + d.x1\n"
_SUBJECTS = """\
who = rng.integers(0, n // {visits}, n)
base = rng.normal(size=(n, k + 4))
d = pd.DataFrame(base[who] + rng.normal(0, {spread}, (n, k + 4))).add_prefix('x')
signal = (0.5 * base[:, 0] + rng.normal(0, 2, n))[who]
noise /= 10
d.insert(0, 'key', {key})
"""
_TEXTS = """\
words = np.array([f'w{{i}}' for i in range({vocabulary})])
signal = rng.normal(size=n)
half = len(words) // 2
d = pd.DataFrame({{'text': [' '.join(['seen for', *rng.choice(words[{shift} * (s > 0):][:half * 2 - {shift}], {length})]) for s in signal]}})
"""
HONEST = {
    "continuous": _CONTINUOUS,
    "few features": "d = pd.DataFrame(rng.normal(size=(n, 2))).add_prefix('x')\nsignal = d.x0 + d.x1\n",
    "rounded": "d = pd.DataFrame(rng.normal(size=(n, 3)).round(k % 2)).add_prefix('x')\nsignal = d.x0 + d.x1\n",
    "skewed": "d = pd.DataFrame(rng.lognormal(0, 1.5, (n, k))).add_prefix('x')\nsignal = np.log(d.x0 * d.x1)\n",
    "binary": "d = pd.DataFrame(rng.random((n, 2 * k)) < 0.2).astype(int).add_prefix('x')\nsignal = d.x0 + d.x1 + d.x2\n",
    "counts": "d = pd.DataFrame(rng.poisson(rng.gamma(0.7, 1, (n, 1)), (n, k))).add_prefix('x')\nsignal = d.x0 - d.x1\n",
    "correlated answers": (
        "d = pd.DataFrame(np.clip(3 + 1.5 * rng.normal(size=(n, 1)) + rng.normal(0, 0.7, (n, k + 2)), 1, 5).round())"
        ".add_prefix('x')\nsignal = d.x0 - d.x1 + d.x2 / 2\n"
    ),
    "derived columns": (
        "d = pd.DataFrame(rng.integers(0, 5, (n, 3))).add_prefix('x')\n"
        "d = d.assign(total=d.x0 + d.x1, ratio=d.x1 / (1 + d.x2))\nsignal = d.x0 * d.x2 - 3 * d.x1\n"
    ),
    "categories": (
        "d = pd.DataFrame({f'c{j}': rng.choice(list('abcde'), n, p=[.5, .2, .1, .1, .1]) for j in range(k)})\n"
        "signal = (d.c0 == 'a') * 1.0 + (d.c1 == 'b') + (d.c1 == 'a') / 2 + rng.normal(0, 0.3, n)\n"
    ),
    "categories and a number": (
        "d = pd.DataFrame({f'c{j}': rng.choice(list('abc'), n) for j in range(k)}).assign(age=rng.integers(18, 80, n))\n"
        "signal = (d.c0 == 'a') + (d.c1 == 'b') * 1.0 + d.age / 40\n"
    ),
    "clusters": (
        "X, centre = datasets.make_blobs(n, k, centers=int(rng.integers(4, 20)), random_state=n)\n"
        "d = pd.DataFrame(X).add_prefix('x')\nsignal = centre % 3 + d.x0 / 10\n"
    ),
    "a city as a feature": _CONTINUOUS
    + "city = rng.integers(0, int(rng.integers(8, 40)), n)\nd['city'] = [f'c{c}' for c in city]\n"
    "d['x2'] += rng.normal(0, 0.5, 40)[city]\nsignal = signal + rng.normal(size=40)[city]\n",
    "a city that is dropped": _CONTINUOUS
    + "city = rng.integers(0, int(rng.integers(8, 60)), n)\nd += rng.normal(0, 0.35, (60, k + 3))[city]\n"
    "d['key'] = city\nsignal = signal + rng.normal(0, 0.5, 60)[city]\n",
    "a row's own key": _CONTINUOUS + "d['key'] = np.arange(n)\n",
    "a strong feature": _CONTINUOUS + "signal = 3 * d.x0 + d.x1\nnoise = max(noise, 0.4)\n",
    "gaps": _CONTINUOUS + "d.loc[rng.random(n) < np.where(signal > 0, 0.2, 0.7), 'x2'] = np.nan\n",
    "texts": _TEXTS.format(vocabulary=120, shift=15, length=9),
    "short texts": _TEXTS.format(vocabulary=14, shift=3, length=3),
    "subjects kept apart": _SUBJECTS.format(visits=6, spread=0.3, key="who"),
}
_REPEATED = "d = d.iloc[rng.integers(0, n, int(n * rng.uniform(1.2, 3)))]\n"
_STRONG = "np.where(rng.random(n) < 0.012, 1 - d.target, d.target)"
# The code, what makes the features, what then spoils the table, and whether the target must have classes.
FLAWED = {
    "repeated rows": ("LC601", _CONTINUOUS, _REPEATED, None),
    "a part appended": ("LC601", _CONTINUOUS, "d = pd.concat([d, d.iloc[: n // 2]])\n", None),
    "repeated answers": ("LC601", "d = pd.DataFrame(rng.integers(1, 6, (n, k + 8))).add_prefix('x')\nsignal = d.x0 + d.x1\n", _REPEATED, None),
    "repeated with keys": ("LC601", _CONTINUOUS + "d['key'] = np.arange(n)\n", _REPEATED, None),
    "repeated with categories": ("LC601", _CONTINUOUS + "d['c'] = rng.choice(list('abcd'), n)\n", _REPEATED, None),
    "jittered rows": ("LC601", _CONTINUOUS, _REPEATED + "d.iloc[:, :-1] += rng.normal(0, rng.uniform(0.005, 0.1), (len(d), k + 3))\n", None),
    "repeated texts": ("LC601", _TEXTS.format(vocabulary=150, shift=8, length=12), _REPEATED, True),
    "edited texts": ("LC601", _TEXTS.format(vocabulary=400, shift=10, length=25), _REPEATED + "d['text'] += [f' w{i}' for i in rng.integers(0, 400, len(d))]\n", True),
    "visits": ("LC602", _SUBJECTS.format(visits=5, spread=0.4, key="who"), "", None),
    "close visits": ("LC602", _SUBJECTS.format(visits=3, spread=0.15, key="who * 7 + 1000"), "", None),
    "loose visits": ("LC602", _SUBJECTS.format(visits=10, spread=0.6, key="[f'P{w:03}' for w in who]"), "", None),
    "few subjects": ("LC602", _SUBJECTS.format(visits=25, spread=0.5, key="[f's{w}' for w in who]"), "", None),
    "a flag": ("LC603", _CONTINUOUS, f"d['flag'] = {_STRONG}\n", True),
    "a status": ("LC603", _CONTINUOUS, "d['status'] = np.where(d.target, rng.choice(list('abc'), n), rng.choice(list('de'), n))\n", True),
    "a gap": ("LC603", _CONTINUOUS, f"d['assay'] = np.where({_STRONG}, rng.normal(9, 2, n), np.nan)\n", True),
    "a proxy": ("LC603", _CONTINUOUS, "d['bill'] = 40 * d.target + rng.normal(0, 2.5 * d.target.std(), n)\n", None),
    "sorted rows": ("LC603", _CONTINUOUS, "d = d.sort_values('target').assign(number=np.arange(n))\n", None),
}  # fmt: skip
BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes", "linnerud")

_EVALUATIONS = {
    "score": "A, B, a, b = train_test_split(X, y, random_state=1)\nprint(model.fit(A, a).score(B, b))\n",
    "metric": (
        "A, B, a, b = train_test_split(X, y, test_size=0.3, random_state=2)\nmodel.fit(A, a)\n"
        "print({metric}(b, model.predict(B)))\n"
    ),
    "helper": (
        "def evaluate(m, A, B, a, b):\n    guess = m.fit(A, a).predict(B)\n    return {by_hand}\n"
        "print(evaluate(model, *train_test_split(X, y, test_size=0.3, random_state=3)))\n"
    ),
    "permutation": (
        "order = np.random.default_rng(5).permutation(len(y))\ni, j = order[: len(y) * 2 // 3], order[len(y) * 2 // 3 :]\n"
        "print({metric}(y{at}[j], model.fit(X{at}[i], y{at}[i]).predict(X{at}[j])))\n"
    ),
    "cross_val_score": "print(cross_val_score(model, X, y, cv=KFold(3, shuffle=True, random_state=0), scoring={scoring}).mean())\n",
    "cross_val_predict": "print({metric}(y, cross_val_predict(model, X, y, cv=KFold(3, shuffle=True, random_state=0))))\n",
    "loop": (
        "for i, j in KFold(3, shuffle=True, random_state=0).split(X):\n"
        "    model.fit(X{at}[i], y{at}[i])\n    print({metric}(y{at}[j], model.predict(X{at}[j])))\n"
    ),
    "pooled loop": (
        "guess = np.zeros(len(y))\nfor i, j in KFold(3, shuffle=True, random_state=0).split(X):\n"
        "    guess[j] = model.fit(X{at}[i], y{at}[i]).predict(X{at}[j])\nprint({metric}(y, guess))\n"
    ),
    "search": "print(GridSearchCV(model, {{}}, cv=KFold(3, shuffle=True, random_state=0)).fit(X, y).best_score_)\n",
}  # fmt: skip
_BY_SUBJECT = "print(cross_val_score(model, X, y, groups=table.key, cv=GroupKFold(3)).mean())\n"


def honest(seed: int) -> tuple[str, str]:
    """The kind of its data, and the program."""
    kind = list(HONEST)[seed % len(HONEST)]
    return kind, _program(random.Random(seed), HONEST[kind], "", True if "text" in kind else None, is_flawed=False)


def flawed(seed: int) -> tuple[str, str, str]:
    """The same, and the rule that it breaks."""
    kind = list(FLAWED)[seed % len(FLAWED)]
    code, *parts = FLAWED[kind]
    return kind, _program(random.Random(seed), *parts, is_flawed=True), code


def bundled(seed: int) -> tuple[str, str]:
    name = BUNDLED[seed % len(BUNDLED)]
    load = f"data = datasets.load_{name}(as_frame=True)\nd = data.data.assign(target=np.asarray(data.target.to_numpy().reshape(len(data.data), -1))[:, 0])\n"
    return name, _IMPORTS + load + _evaluation(random.Random(seed), load, name not in ("diabetes", "linnerud"), False)


def _program(draw: random.Random, features: str, flaw: str, has_classes: bool | None, is_flawed: bool) -> str:
    has_classes = has_classes or draw.random() < 0.6
    rows, noise = draw.choice([400, 700] if is_flawed else [100, 300, 800, 2000]), draw.choice([0.1, 0.5, 1.5])
    start = f"rng = np.random.default_rng({draw.randrange(10**6)})\nn, k, noise = {rows}, {draw.randint(3, 9)}, {1.2 if is_flawed else noise}\n"
    target = "value = np.asarray(signal) + rng.normal(0, noise * np.std(signal), n)\n"
    target += (
        "d['target'] = (value > np.quantile(value, 0.6)).astype(int)\n" if has_classes else "d['target'] = value\n"
    )
    made = start + features + target + flaw
    return _IMPORTS + made + _evaluation(draw, made, has_classes, is_flawed)


def _evaluation(draw: random.Random, made: str, has_classes: bool, is_flawed: bool) -> str:
    kind = "Classifier" if has_classes else "Regressor"
    models = [
        f"RandomForest{kind}(15, random_state=0)",
        f"ExtraTrees{kind}(15, random_state=0)",
        f"DecisionTree{kind}(random_state=0)",
    ]
    models += [f"KNeighbors{kind}(1)"] * (not is_flawed or "'target')" not in made)
    models += [f"KNeighbors{kind}()", "LogisticRegression(max_iter=300)" if has_classes else "Ridge()"] * (
        not is_flawed
    )
    model, at = draw.choice(models), ".iloc"
    text = "d.to_csv('table.csv', index=False)\n\ntable = pd.read_csv('table.csv')\n"
    text += draw.choice(["", "", "table = table.sample(frac=1, random_state=0).reset_index(drop=True)\n"])
    text += (
        f"X, y = table.drop(columns={['key', 'target'] if chr(39) + 'key' in made else ['target']}), table['target']\n"
    )
    if "'text'" in made:
        text += (
            f"X = X['text']\nmodel = make_pipeline({draw.choice(['TfidfVectorizer', 'CountVectorizer'])}(), {model})\n"
        )
    elif draw.random() < 0.5:
        text += "X, y = pd.get_dummies(X).fillna(0).to_numpy(float), y.to_numpy()\n"
        text, at = text + f"model = make_pipeline(StandardScaler(), {model})\n", ""
    else:
        text += (
            "coding = OneHotEncoder(handle_unknown='ignore', sparse_output=False), make_column_selector(dtype_exclude='number')\n"
            "numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())\n"
            f"model = make_pipeline(make_column_transformer(coding, remainder=numbers), {model})\n"
        )
    if "who" in made and not is_flawed:
        return text + _BY_SUBJECT
    return text + draw.choice(list(_EVALUATIONS.values())).format(
        at=at,
        metric=draw.choice(
            ["accuracy_score"] if has_classes else ["r2_score", "mean_squared_error", "mean_absolute_error"]
        ),
        scoring=draw.choice(
            [None, "'f1_macro'", "'roc_auc_ovr'"] if has_classes else [None, "'neg_mean_absolute_error'"]
        ),
        by_hand="np.mean(guess == b)" if has_classes else "np.mean((guess - b) ** 2)",
    )
