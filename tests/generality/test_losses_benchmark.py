import json
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "benchmarks/losses.py"
BENCHMARK = runpy.run_path(str(SCRIPT))
IMPORTS = """import pandas as pd
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
"""
LOAD = "pumps = pd.read_csv('pumps.csv')\n"
SCORE = "print(cross_val_score(GaussianNB(), pumps[['flow', 'heat']], pumps['failed']).mean())\n"


def output_of(*arguments):
    done = subprocess.run([sys.executable, SCRIPT, *arguments], capture_output=True, text=True, check=True)
    return " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("self.df = pd.read_csv(p)", "self.df = pd.read_csv(p)\n<self.df>"),
        ("X, y = load_iris(return_X_y=True)", "X, y = load_iris(return_X_y=True)\n<X>"),
        ("%ls\nx = np.load(p)", "%ls\nx = np.load(p)\n<x>"),
        ("z = np.load(p)\nx = z['x']", "z = np.load(p)\nx = z['x']\n<x>"),
        (
            "def f():\n\treturn 'é', pd.read_csv(\n  p).dropna()",
            "def f():\n\tloaded_2 = pd.read_csv(p)\n\t<loaded_2>\n\treturn 'é', loaded_2.dropna()",
        ),
        ("x = loadmat(p)\nx = x['x']", "x = loadmat(p)\nx = x['x']\n<x>"),
        ("iris = load_iris()", "iris = load_iris()\n<iris.data>"),
        ("def __getitem__(s, i):\n x = np.load(s.p[i])", "def __getitem__(s, i):\n x = np.load(s.p[i])"),
        ("pd.read_csv(p).to_csv(q)", "pd.read_csv(p).to_csv(q)"),
        ("model = pickle.load(f)", "model = pickle.load(f)"),
        ("parts = [pd.read_csv(p) for p in ps]", "parts = [pd.read_csv(p) for p in ps]"),
        ("if p: df = pd.read_csv(p)", "if p: df = pd.read_csv(p)"),
    ],
)
def test_a_plant_follows_each_load_of_a_table(before, after):
    head, _, rest = after.partition("<")
    name, _, tail = rest.partition(">")
    assert BENCHMARK["planted"](before).strip() == head + (name and BENCHMARK["PLANT"].format(name)) + tail


def test_only_what_no_node_makes_is_planted_in_a_kedro_pipeline():
    nodes = "[node(cut, ['params:cut', 'raw'], 'train'), node(func=fit, inputs='train', outputs=None)]"
    inputs = BENCHMARK["catalog_inputs"]([BENCHMARK["parse"](nodes)])
    text = BENCHMARK["planted"]("def cut(size, raw):\n    pass\ndef fit(train):\n    pass", inputs)
    assert [line for line in text.splitlines() if "planted" in line] == ["    " + BENCHMARK["PLANT"].format("raw")]


def test_projects_are_counted_and_causes_ranked(user_project):
    cells = [{"cell_type": "markdown", "source": "Pumps"}, {"cell_type": "code", "source": IMPORTS + LOAD + SCORE}]
    files = {
        "all/modules/data.py": "import pandas as pd\ndef load():\n    return pd.read_csv('pumps.csv')\n",
        "all/modules/train.py": IMPORTS + "from data import load\npumps = load()\n" + SCORE,
        "all/notebook/train.ipynb": json.dumps({"nbformat": 4, "metadata": {}, "cells": cells}),
        "all/lost/train.py": IMPORTS + LOAD + "import plant_tools\npumps = plant_tools.tidy(pumps)\n" + SCORE,
        "all/silent/train.py": "exec('model.fit(X, y); print(model.score(X, y))')\n",
        "all/no_model/plot.py": IMPORTS + LOAD,
    }
    user_project.write(files)

    output = output_of("all", "--details")
    assert "4 of 5 80% score a model, by their text 3 of 5 60% score a model, as leakcheck" in output
    assert "2 of 4 50% have an evaluation followed" in output
    assert "1 of 4 25% are missed in silence" in output
    assert "subjects 1 1 the data pass through" in output
    assert "lost/train.py:6 `plant_tools" in output
    assert output.endswith("silent: no evaluation followed")
    assert "2 of 2 100% have a plant found through a split" in output_of("all", "modules", "notebook")
    assert "1 of 1 100% ran out of time" in output_of("all", "lost", "--seconds", "0.001")
    assert {name: (user_project.root / name).read_text() for name in files} == files
