import json
import runpy
import sys
from pathlib import Path

import pytest
from rewrites import HELPERS, NOTEBOOK, REWRITES, SCRIPT
from rewritten_findings import Program

FIXTURES = Path(__file__).parents[2] / "fixtures"
SCRIPTS = sorted(
    path.relative_to(FIXTURES).with_suffix("").as_posix()
    for path in FIXTURES.rglob("*.py")
    if FIXTURES / "projects" not in path.parents
)
# Rewrites that change what these programs mean.
MOVES = {"move_steps_to_helpers", "move_steps_to_module"}
UNFAITHFUL = {
    "calls/click_chained_commands": {"wrap_in_main"},  # the commands would be added after the group has run
    "pipelines/airflow_xcom": {"rename_variables"},  # these three bind inputs by their parameters' names
    "pipelines/dagster_ops": {"rename_variables"},
    "pipelines/kfp_artifacts": {"rename_variables"},
    "pipelines/metaflow_branches": MOVES,  # Metaflow reads `self.next` from each step's own source
    "pipelines/metaflow_steps": MOVES,
    "rows/patches_at_listed_places": {"rename_variables"},  # only names say what the two parts are for
    "networks/parts_told_apart_by_name": {"rename_variables"},
    "networks/embeddings_of_the_users_of_one_part": {"rename_variables"},
}
RUNNABLE = """\
import numpy as np
from sklearn.datasets import make_classification
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import StandardScaler

calls = 0


class Halves:
    size = 30

    def cut(self, rows):
        return rows[: self.size], rows[self.size :]


def score(rows, labels, digits=2):
    global calls
    calls += 1
    (a, b), (ya, yb) = Halves().cut(rows), Halves().cut(labels)
    model = GaussianNB()
    model.fit(a, y=ya)
    return round(model.score(b, yb), digits)


X, y = make_classification(n_samples=60, random_state=0)
X = StandardScaler().fit_transform(X)
print(score(X, y, digits=3), calls)
print(np.mean(X[0]))
"""


def assert_same_findings(script, rewrites):
    source = (FIXTURES / f"{script}.py").read_text(encoding="utf-8")
    before = Program.original(source).findings()
    # A rewrite that has nothing to change gives the same program as `reformat`, which is checked once.
    distinct = {}
    for rewrite in rewrites:
        program = Program.rewritten(source, rewrite)
        distinct.setdefault(tuple(program.files.items()), (rewrite, program))
    after = {rewrite: program.findings() for rewrite, program in distinct.values()}
    assert {rewrite: found for rewrite, found in after.items() if found != before} == {}, f"before: {before}"


@pytest.mark.parametrize("script", SCRIPTS)
def test_no_rewrite_changes_the_findings(script):
    unfaithful = UNFAITHFUL.get(script.rpartition("_")[0], ())
    assert_same_findings(script, [rewrite for rewrite in REWRITES if rewrite not in unfaithful])


@pytest.mark.parametrize("rewrite", sorted(REWRITES.keys() - {"reformat"}))
def test_a_rewrite_changes_the_text_and_not_what_it_prints(rewrite, tmp_path, monkeypatch, capsys):
    exec(RUNNABLE, {})
    expected = capsys.readouterr().out
    program = Program.rewritten(RUNNABLE, rewrite)
    assert program.files != Program.rewritten(RUNNABLE, "reformat").files

    if NOTEBOOK in program.files:
        program.files[SCRIPT] = "".join(cell["source"] for cell in json.loads(program.files[NOTEBOOK])["cells"])
    program.write(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    runpy.run_path(str(tmp_path / SCRIPT), run_name="__main__")
    sys.modules.pop(Path(HELPERS).stem, None)
    assert capsys.readouterr().out == expected


@pytest.mark.parametrize("rewrite", REWRITES)
def test_a_finding_is_traced_to_its_original_line(rewrite):
    line = RUNNABLE.splitlines().index("X = StandardScaler().fit_transform(X)") + 1
    assert Program.rewritten(RUNNABLE, rewrite).findings() == {(line, "LC103", "warning")}
