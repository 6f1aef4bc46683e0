"""The linter agrees with the experiments: each leaky procedure gets its rule, and each honest one nothing."""

import ast
import inspect

import pytest

import leakcheck
from leakcheck.harness import splitters
from leakcheck.harness.catalogue import LEAKS
from leakcheck.harness.runner import module_of

RULE_OF = {
    "selection": "LC101",
    "scaling": "LC103",
    "imputation": "LC104",
    "target-encoding": "LC102",
    "oversampling": "LC201",
    "training-score": "LC203",
    "tuning": "LC301",
    "test-reuse": "LC302",
    "time-series": "LC401",
    "groups": "LC403",
    "spatial": "LC404",
}
HONEST = [
    *((name, "honest") for name in RULE_OF),
    ("time-series", "blocked"),
    ("spatial", "buffered"),
]
LEFT_OUT = {"leaky", "trial", "report", "draw", "honest", "blocked", "buffered"}

CONFIGURATION = """
[tool.leakcheck]
group-columns = ["subject"]
coordinate-columns = ["easting", "northing"]
"""
INPUTS = """
import numpy as np
from sklearn.linear_model import LogisticRegression

X, y = np.load("X.npy"), np.load("y.npy")
series = np.load("series.npy")
data = np.load("data.npz")
model = LogisticRegression()
select, folds, depth, candidates, horizon, buffer = 20, 5, 10, 40, 10, 0.25
"""


def script(name, procedure):
    """The experiment's module with only this procedure and its helpers, and a call that prints its result."""
    module = module_of(name)
    kept = [
        ast.unparse(node)
        for node in ast.parse(inspect.getsource(module)).body
        if not isinstance(node, ast.FunctionDef) or node.name == procedure or node.name not in LEFT_OUT
    ]
    arguments = ", ".join(inspect.signature(getattr(module, procedure)).parameters)
    # The linter does not follow imports of installed packages, and the splitters are part of the procedures.
    return "\n".join([*kept, inspect.getsource(splitters), INPUTS, f"print({procedure}({arguments}))"])


def lint(name, procedure, folder):
    (folder / "pyproject.toml").write_text(CONFIGURATION)
    result = leakcheck.check_source(script(name, procedure), folder / "experiment.py", leakcheck.Options(cache=False))
    return {finding.code for finding in result.findings}, result.summary.files_with_evaluation


@pytest.mark.parametrize("name", [leak.name for leak in LEAKS])
def test_leaky_procedure_gets_its_rule(name, tmp_path):
    assert leakcheck.RULES[RULE_OF[name]].experiment == name
    assert lint(name, "leaky", tmp_path) == ({RULE_OF[name]}, 1)


@pytest.mark.parametrize(("name", "procedure"), HONEST)
def test_honest_procedure_is_followed_to_its_score_and_is_clean(name, procedure, tmp_path):
    assert lint(name, procedure, tmp_path) == (set(), 1)
