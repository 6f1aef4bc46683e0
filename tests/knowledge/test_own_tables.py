"""A project's own table: the one in the manual's worked example."""

import re
from pathlib import Path

import pytest

import leakcheck
from leakcheck.knowledge import load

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


def scaled_by(call, imports=""):
    """A script with `call` on line 6, ahead of the split."""
    return f"""\
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import train_test_split
{imports}
X, y = pd.read_csv("visits.csv"), pd.read_csv("costs.csv")
X = {call}
a, b, ya, yb = train_test_split(X, y)
print(Ridge().fit(a, ya).score(b, yb))
"""


def rescaling(module, names="whiten"):
    return f'[[entry]]\nrole = "rescale"\nmodule = "{module}"\nnames = "{names}"\ndefaults.kind = "transformer"\n'


WORKING_TABLES = {
    "alias": ('[aliases]\n"acme.prep" = "sklearn.preprocessing"', "scale(X)", "from acme.prep import scale"),
    "alias without quotes": (
        '[aliases]\nacme.prep = "sklearn.preprocessing"',
        "scale(X)",
        "from acme.prep import scale",
    ),
    "alias of an alias": ('[aliases]\nacme = "cuml"', "scale(X)", "from acme.preprocessing import scale"),
    "longest alias": (
        '[aliases]\nacme = "pandas"\n"acme.prep" = "sklearn.preprocessing"',
        "scale(X)",
        "from acme.prep import scale",
    ),
    "alias of an own module": ('[aliases]\nold = "acme"\n' + rescaling("acme"), "old.whiten(X)", "import old"),
    "entry under an alias": (
        rescaling("tensorflow.keras.extra"),
        "tf.keras.extra.whiten(X)",
        "import tensorflow as tf",
    ),
    "implicit name": ('[implicit]\nprep = "sklearn.preprocessing"', "prep.scale(X)", ""),
    "built-in name": (rescaling("builtins"), "whiten(X)", ""),
    "submodule": (rescaling("acme"), "whiten(X)", "from acme.prep import whiten"),
    "star import of a submodule": (rescaling("acme"), "whiten(X)", "from acme.prep import *"),
    "everything else": (rescaling("acme.prep", "*"), "whiten(X)", "from acme.prep import whiten"),
    "static method": (rescaling("acme.Prep"), "Prep.whiten(X)", "from acme import Prep"),
    "plotting library": (rescaling("seaborn.utils"), "seaborn.utils.whiten(X)", "import seaborn"),
    "wider than a shipped entry": (rescaling("numpy", "norm"), "numpy.linalg.norm(X)", "import numpy"),
}


@pytest.mark.parametrize(("table", "call", "imports"), WORKING_TABLES.values(), ids=WORKING_TABLES)
def test_what_a_table_says_has_its_effect(check, table, call, imports):
    assert ("LC103", 6) not in check(scaled_by(call, imports), "")
    assert check(scaled_by(call, imports), table) == [("LC103", 6)]


@pytest.mark.parametrize("case", ["alias", "submodule", "everything else"])
def test_it_has_that_effect_on_the_projects_own_source_too(check, tmp_path, case):
    (tmp_path / "acme").mkdir()
    (tmp_path / "acme" / "prep.py").write_text("def scale(X):\n    return X\n\nwhiten = scale\n")
    test_what_a_table_says_has_its_effect(check, *WORKING_TABLES[case])


def test_declared_method_shows_an_unknown_object_to_be_a_model(check):
    script = scaled_by("scale(X)", "from sklearn.preprocessing import scale").replace("Ridge().fit", "Net().learn")
    assert check(script, "") == []
    assert check(script, '[[entry]]\nrole = "fit"\non = "estimator"\nnames = "learn"') == [("LC103", 6)]


ALL_TABLES = "\n".join(re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1:])
IN_HOUSE = """\
import pandas as pd
from acme.features import RateEncoder, Whitener, target_rate
from acme.store import FeatureStore
from acme.validation import make_split, three_ways
from sklearn.linear_model import Ridge

store = FeatureStore("production")
visits = store.read("visits")
"""
SCORED = """
cut = make_split(visits, "cost")
print(Ridge().fit(cut.X_train, cut.y_train).score(cut["X_test"], cut["y_test"]))
"""
FILLED = 'visits["age"] = visits["age"].fillna(visits["age"].mean())'
THREE_WAYS = """parts = three_ways(visits)
print(Ridge().fit({0}[["age"]], {0}["cost"]).score(parts.test[["age"]], parts.test["cost"]))"""
IN_HOUSE_PROGRAMS = {
    "split into an object": (SCORED, []),
    "statistic before it": (FILLED + SCORED, [("LC104", 9)]),
    "three parts": (THREE_WAYS.format("parts.train"), []),
    "fitted on all three": (THREE_WAYS.format("visits"), [("LC202", 10)]),
    "through the store": (
        FILLED + '; store.publish("full", visits); visits = store.read("full")' + SCORED,
        [("LC104", 9)],
    ),
    "another stored table": (FILLED + '; store.publish("full", visits); visits = store.read("raw")' + SCORED, []),
    "features looked up": (FILLED + '; visits = store.look_up(visits, ["stay"])' + SCORED, [("LC104", 9)]),
    "encoding function": ('visits["rate"] = target_rate(visits, "ward", "cost")' + SCORED, [("LC102", 9)]),
    "encoding class": ('visits["rate"] = RateEncoder().fit_transform(visits, "cost")' + SCORED, [("LC102", 9)]),
    "method of another class": ('visits["rate"] = RateEncoder().learn(visits, "cost").transform(visits)' + SCORED, []),
}


@pytest.mark.parametrize(("program", "expected"), IN_HOUSE_PROGRAMS.values(), ids=IN_HOUSE_PROGRAMS)
def test_the_manuals_other_tables(check, program, expected):
    assert check(IN_HOUSE + program, ALL_TABLES) == expected


def test_words_add_to_the_shipped_ones(tmp_path):
    (tmp_path / "acme.toml").write_text('[words]\nsubject = "ward"')
    assert load([tmp_path / "acme.toml"]).words("subject") == load().words("subject") | {"ward"}


def test_library_borrows_the_methods_of_another(tmp_path):
    (tmp_path / "t.toml").write_text('[data_of]\nacme = "polars"\n[networks_of]\nacme = "torch"\n' + rescaling("acme"))
    own = load([tmp_path / "t.toml"])
    assert own.data_method("acme", "with_columns") == own.data_method("polars", "with_columns") != ()
    state = [own.object_method(library, ("network",), "state_dict", False) for library in ("acme", "torch")]
    assert state[0] == state[1] != ()
