"""What the record says of how each table was made, which every fix relies on."""

from pathlib import Path

import pytest

from leakcheck import Options
from leakcheck.analysis import record_of
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace

START = """\
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
df = pd.read_csv("data.csv")
first = df.copy()
"""


@pytest.fixture
def names(user_project):
    def held_at_the_end(code):
        user_project.write({"a.py": f"{START}{code}\nend = 0\n"})
        path = Path("a.py").resolve()
        workspace = Workspace(Options(cache=False), [path], {})
        project = RecordingProject(workspace, path)
        module = project.entry_module()
        record = record_of(module, project, workspace.configurations.of(path).settings, derivations=True)
        return record.derivations.names[module.body[-1]][0]

    return held_at_the_end


@pytest.mark.parametrize(
    ("code", "same_rows"),
    [
        ('df = df.drop(columns="a")', True),
        ('df = df.drop("a", axis=1)', True),
        ("df = df.dropna(axis=1)", True),
        ("df = 1 - StandardScaler().fit_transform(df)", True),
        ('df = df["a"].str.lower()', True),
        ('if input():\n    df["a"] = 1', True),
        ("df.fillna(0, inplace=True)", True),
        ("df = pd.concat([df, df], axis=1)", True),
        ("df = np.vstack([df + 1 for _ in range(3)])", False),
        ("df = df.drop(5)", False),
        ("df = df.dropna()", False),
        ("df.dropna(inplace=True)", False),
        ("df = df.drop_duplicates()", False),
        ('df = df.sort_values("a")', False),
        ("df = df[df.a > 0]", False),
        ('df = df.merge(pd.read_csv("more.csv"))', False),
        ('df = df.explode("a")', False),
        ("if input():\n    df = df.dropna()", False),
        ("df = df.values\nnp.random.shuffle(df)", False),
    ],
)
def test_a_lineup_is_shared_only_by_the_same_rows_in_the_same_order(names, code, same_rows):
    held = names(code)
    assert (held["df"].lineup == held["first"].lineup) is same_rows


def test_each_part_of_a_split_comes_from_its_own_table(names):
    held = names('y = df.pop("y")\na, b, c, d = train_test_split(df, y)')
    assert [held[part].inputs[0] for part in "abcd"] == [held["df"], held["df"], held["y"], held["y"]]
    assert held["a"].lineup == held["c"].lineup != held["b"].lineup == held["d"].lineup


@pytest.mark.parametrize(
    ("code", "written"),
    [
        ('df["a"] = 1', {"a"}),
        ('df["a"].fillna(0, inplace=True)', {"a"}),
        ('del df["a"]', {"a"}),
        ("df.fillna(0, inplace=True)", None),
    ],
)
def test_an_edit_names_its_columns(names, code, written):
    assert names(code)["df"].written == written


def test_an_unknown_call_is_only_assumed_to_keep_the_rows(names):
    assert not names("import other\ndf = other.tidy(df)")["df"].exact


def test_the_container_follows_conversions(names):
    held = names('a = df["a"]\nb = a.values\nc = a.tolist()')
    assert [held[name].container for name in "abc"] == ["pandas", "numpy", ""]
