"""Where the labels would be permuted. Nothing is run."""

import pytest

from leakcheck.harness.measure.program import load_program
from leakcheck.harness.measure.sites import score_sites
from leakcheck.harness.measure.target import found_targets, named_targets

IMPORTS = (
    "import numpy as np, pandas as pd; from sklearn.svm import SVC; "
    "from sklearn.model_selection import cross_val_score, train_test_split\n"
)
SCORE = "print(cross_val_score(SVC(), X, y))\n"


def described(target):
    return [(entry.module.text(entry.node), entry.item, *entry.keys) for entry in target]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("X = pd.read_csv('a')\ny = X.pop('t')\n" + SCORE, [("pd.read_csv('a')", None, "t")]),
        ("X, y = np.load('x'), np.load('y')\n" + SCORE, [("np.load('y')", None)]),
        ("d = np.loadtxt('a')\nX = d[:, :3]\ny = d[:, 3]\n" + SCORE, [("d[:, 3]", None)]),
        ("d = pd.read_csv('a')\nX = d[['c']]\ny = d.c.shift(-1) > d.c\n" + SCORE, [("d.c.shift(-1) > d.c", None)]),
        ("d = make()\nd['t'] = np.ones(9)\nX = d[['a']]\ny = d['t'].values\n" + SCORE, [("np.ones(9)", None)]),
        ("y = np.ones(9)\nX = np.eye(9)\nX[y == 1] += 2\n" + SCORE, [("y", None)]),
        ("y = [0, 1] * 20\nX = np.load('x')\n" + SCORE, [("[0, 1] * 20", None)]),
        ("y = np.ones(9)\nX = np.load('x')[y] + np.eye(9)\n" + SCORE, [("y", None)]),
        ("y = np.ones(9)\nX = np.random.normal(y[:, None])\n" + SCORE, [("y", None)]),
        ("t = np.ones(9)\nX = np.load('x')[t != 2]\ny = t[t != 2].astype(int)\n" + SCORE, [("np.ones(9)", None)]),
        ("X = make()\ny = X.apply(judge, axis=1)\n" + SCORE, [("X.apply(judge, axis=1)", None)]),
        (
            "d = pd.DataFrame({'t': np.ones(9)})\nd['a'] = d.t + np.eye(9)\nX, y = d[['a']], d.t\n" + SCORE,
            [("d", None, "t")],
        ),
        ("X = pd.concat([one(), two()])\ny = X.pop('t')\n" + SCORE, [("pd.concat([one(), two()])", None, "t")]),
        ("X = make()\nif X.a.any():\n    y = one()\nelse:\n    y = two()\n" + SCORE, [("y", None)]),
        (
            "t = np.ones(9)\nd = pd.DataFrame({'a': noise + t, 't': t})\nX = d[['a']]\ny = d.t\n" + SCORE,
            [("pd.DataFrame({'a': noise + t, 't': t})", None, "t")],
        ),
        ("y = np.ones(9)\nX = np.load('x')\nX = X[:, (X * y).mean(axis=0) > 1]\n" + SCORE, [("np.ones(9)", None)]),
        (
            "def make():\n    labels = np.ones(9)\n    return np.eye(9), labels\n"
            "def run(a, b):\n    a1, a2, b1, b2 = train_test_split(a, b)\n    print(SVC().fit(a1, b1).score(a2, b2))\n"
            "X, y = make()\nrun(X, b=y)\n",
            [("np.ones(9)", None)],
        ),
        (
            "a = pd.read_csv('train.csv')\nb = pd.read_csv('test.csv')\n"
            "print(SVC().fit(a[['x']], a.t).score(b[['x']], b.t))\n",
            [("pd.read_csv('train.csv')", None, "t"), ("pd.read_csv('test.csv')", None, "t")],
        ),
    ],
)
def test_the_first_choice(user_project, code, expected):
    user_project.write({"train.py": IMPORTS + code})
    program = load_program(user_project.root / "train.py")
    assert described(found_targets(program, score_sites(program)[0])[0]) == expected


def test_a_name_may_be_a_column_or_a_variable(user_project):
    user_project.write({"train.py": IMPORTS + "d = pd.read_csv('a')\nX, y = parts(d)\n" + SCORE})
    targets = named_targets(load_program(user_project.root / "train.py"), "y")
    assert {("parts(d)", 1), ("pd.read_csv('a')", None, "y")} <= {
        entry for each in targets for entry in described(each)
    }
