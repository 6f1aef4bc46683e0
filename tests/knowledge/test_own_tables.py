"""A project's own table: the one in the manual's worked example."""

import re
from pathlib import Path

import pytest

import leakcheck

MANUAL = (Path(__file__).parents[2] / "docs" / "libraries.md").read_text(encoding="utf-8")
CONFIGURATION, TABLE = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[:2]
SCRIPT = re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL)[0]
FOLDS = """\
import pandas as pd
from acme.validation import SiteFolds
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_score

X = pd.read_csv("visits.csv")
y, site = X.pop("cost"), X.pop("site")
print(cross_val_score(Ridge(), X, y, groups=site, cv=SiteFolds(5)))
"""


@pytest.fixture
def check(tmp_path):
    def run(script, table=TABLE, configuration=CONFIGURATION):
        (tmp_path / "pyproject.toml").write_text(configuration)
        (tmp_path / "acme.toml").write_text(table)
        (tmp_path / "train.py").write_text(script)
        result = leakcheck.check_paths([tmp_path], leakcheck.Options(jobs=0))
        return [(finding.code, finding.location.line) for finding in result.findings]

    return run


def test_in_house_split_and_transformer_show_a_leak(check):
    assert check(SCRIPT, configuration="[tool.leakcheck]\n") != [("LC103", 8)]
    assert check(SCRIPT) == [("LC103", 8)]


def test_in_house_transformer_fitted_on_training_rows_is_clean(check):
    assert check(SCRIPT.replace("learn(visits[columns])", "learn(train[columns])")) == []


def test_table_stands_for_the_projects_own_source(check, tmp_path):
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme" / "__init__.py").touch()
    (tmp_path / "acme" / "features.py").write_text("class Whitener:\n    pass\n")
    assert check(SCRIPT) == [("LC103", 8)]


def test_in_house_splitter_keeps_groups_together_if_its_entry_says_so(check):
    assert check(FOLDS) == []
    assert check(FOLDS, TABLE.replace("grouped = true", "grouped = false")) == [("LC403", 8)]


def test_own_entry_comes_before_a_shipped_one(check, programs):
    assert check(programs.warning) == [("LC103", 8)]
    table = '[[entry]]\nrole = "stateless"\nmodule = "sklearn.preprocessing"\nnames = "StandardScaler"\n'
    assert check(programs.warning, table) == []


def test_bad_table_stops_the_run(check):
    with pytest.raises(leakcheck.UsageError, match=r"acme\.toml.*did you mean `transformer`"):
        check(SCRIPT, TABLE.replace('"transformer"', '"transfomer"'))


def test_missing_table_stops_the_run(check):
    with pytest.raises(leakcheck.UsageError, match=r"gone\.toml"):
        check(SCRIPT, configuration=CONFIGURATION.replace("acme.toml", "gone.toml"))
