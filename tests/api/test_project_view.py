import pytest

from leakcheck import Options
from leakcheck.project.handoffs import MOST_PARTNERS
from leakcheck.project.imports import imported_names
from leakcheck.project.recording import RecordingProject
from leakcheck.project.workspace import Workspace


def view(entry, *named):
    return RecordingProject(Workspace(Options(cache=False), named, {}), entry)


def writers(user_project, name, entry="train.py"):
    path = user_project.root / entry
    return [script.relative_to(user_project.root).as_posix() for script in view(path).scripts_writing(path, name)]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import a.b as c, d", {"a", "a.b", "d"}),
        ("from ..a import (b as x,  # one, (two)\n    c,\n)", {"..a", "..a.b", "..a.c"}),
        ("from . import a; import b", {".", ".a", "b"}),
        ("from .import a", {".", ".a"}),
        ("if x: from a \\\n  import b, \\\n c", {"a", "a.b", "a.c"}),
        ("from a import*", {"a"}),
        ("# taken from there\nimport b", {"b"}),
        ("importlib.import_module('a.b')", {"a", "a.b"}),
    ],
)
def test_imports_are_read_from_text(code, expected):
    assert set(imported_names(code)) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("model.fit(X)", True),
        ("print(f'{model.fit(X)}')", True),
        ("getattr(model, 'fit')(X)", True),
        ("get_ipython().run_cell_magic('time', '', 'x = 1\\nfit(X)')", True),
        ("# Databricks notebook source\n# MAGIC %time model.fit(X)", True),
        ("# model.fit(X)\nprint('model.fit(X)', f'{x}.fit(X)', 'model.fit', 'fit')", False),
        ("get_ipython().run_cell_magic('time', '', '# model.fit(X)')", False),
        ("cross_val_multiscore(model, X, y)", True),
        ("from keras_tuner import Hyperband", True),
        ("re.search(a, b).test()", False),
        ("print('#', model.fit(X))", True),
        ('"""left open\nmodel.fit(X)\ndef f():\n    """Doc."""', True),
        ("from ours import (\n    fit as learn,\n)", True),
        ("from ours import *\nrun(fit)", True),
        ("run(model.\\\n  fit)", True),
        ('quotes = \'"""\'  # does not fit(X)', False),
        ("for fit in plan:\n    print(fit)", False),
        ("profit = outfit + fit_", False),
        ("x = 1  # does not fit", False),
        ('"""It does\nnot fit."""\nraise Error("no fit")', False),
    ],
)
def test_words_count_only_in_code(user_project, analysed, code, expected):
    user_project.write({"a.py": code})
    user_project.check()
    assert bool(analysed) is expected


def test_import_roots_reach_the_top_of_the_project(user_project, monkeypatch, tmp_path):
    user_project.write({"pyproject.toml": "", "src/lib.py": "", "jobs/daily/run.py": ""})
    monkeypatch.chdir(tmp_path.parent)
    root, entry = user_project.root, user_project.root / "jobs/daily/run.py"
    assert view(entry).import_roots(entry) == [root / "jobs/daily", root / "jobs", root, root / "src"]


def test_a_loose_script_does_not_search_the_home_folder(user_project, monkeypatch):
    monkeypatch.setenv("HOME", str(user_project.root))
    save = "df.to_csv('clean.csv')"
    user_project.write({".git/HEAD": "", "train.py": "", "beside.py": save, "photos/far.py": save, "photos/b/c.py": ""})
    assert writers(user_project, "clean.csv") == ["beside.py"]
    assert writers(user_project, "clean.csv", "photos/b/c.py") == []


@pytest.mark.parametrize(
    ("code", "name", "expected"),
    [
        ("df.to_csv('data/clean.csv')", "clean.csv", True),
        ("pd.read_csv('raw.csv').to_parquet(\n    DATA / 'clean.parquet',\n)", "clean.parquet", True),
        ("OUT = 'clean.csv'\ndf.to_csv(OUT)", "clean.csv", True),
        ("from paths import CLEAN\ndf.to_csv(CLEAN)", "shared.csv", True),
        ("from paths import store\nstore(df, 'clean.csv')", "clean.csv", True),
        ("np.save('out/X', X)", "X.npy", True),
        ("with open('scaler.pkl', 'wb') as f:\n    pickle.dump(scaler, f)", "scaler.pkl", True),
        ("for part in ('train', 'test'):\n    df.to_csv(f'{folder}/{part}.csv')", "test.csv", True),
        ("df.to_csv(name + '_clean.csv')\nname = 'train'", "train_clean.csv", True),
        ("df.to_csv(f'{model}.csv')", "clean.csv", False),
        ("df = pd.read_csv('clean.csv')\ndf.to_csv(out)", "clean.csv", False),
        ("PATH = 'clean.csv'\ndf = pd.read_csv(PATH)\ndf.to_csv(out)", "clean.csv", False),
        ("PATH = 'clean.csv'\ndf = get(PATH)\ndf.to_csv('submission.csv')", "clean.csv", False),
        ("scaler = pickle.load(open('scaler.pkl', 'rb'))", "scaler.pkl", False),
        ("# df.to_csv('clean.csv')", "clean.csv", False),
        ("df.to_csv('unclean.csv')", "clean.csv", False),
        ("x = 1  # df.to_csv('clean.csv')", "clean.csv", False),
        ("print('wrote data/clean.csv')\ndf.to_csv(out)", "clean.csv", False),
        ("df.to_csv('clean (1).csv')", "clean (1).csv", True),
        ("OUT = 'train.clean.tab'\ndf.to_csv(OUT)", "train.clean.tab", True),
        ("OUT = DATA / 'clean'\ndf.to_parquet(OUT)", "clean", True),
        ("joblib.dump(df.mask(bad), 'clean.pkl')", "clean.pkl", True),
        ("joblib.dump(df, 'data/clean')", "clean", True),
        ("from joblib import dump as keep\nkeep(df, 'clean.pkl')", "clean.pkl", True),
        ("keep = joblib.dump\nkeep(df, 'clean.pkl')", "clean.pkl", True),
    ],
)
def test_who_writes_a_file(user_project, code, name, expected):
    helper = "CLEAN = 'data/shared.csv'\ndef store(df, path):\n    df.to_csv(path)\n"
    user_project.write({"train.py": "", "prepare.py": code, "paths.py": helper})
    assert ("prepare.py" in writers(user_project, name)) is expected


def test_notebooks_count_and_the_entry_does_not(user_project):
    user_project.write({"a.py": "pd.read_csv('x.csv')", "b.ipynb": user_project.notebook('pd.read_csv("x.csv")')})
    entry = user_project.root / "a.py"
    assert view(entry).scripts_reading(entry, "x.csv") == [user_project.root / "b.ipynb"]


def test_a_name_that_many_scripts_write_links_only_neighbours(user_project):
    user_project.write({f"crowd/s{n}.py": "df.to_csv('out.csv')" for n in range(MOST_PARTNERS + 1)})
    user_project.write({"mine/prepare.py": "df.to_csv('out.csv')", "mine/train.py": "", "crowd/train.py": ""})
    assert writers(user_project, "out.csv", "mine/train.py") == ["mine/prepare.py"]
    assert len(writers(user_project, "out.csv", "crowd/train.py")) > MOST_PARTNERS  # Too many to follow.


def test_only_programs_that_may_reach_a_model_are_analysed(user_project, programs, analysed):
    user_project.write(
        {
            "web.py": "import cycle\ndef broken(:  # does not fit\n",
            "cycle.py": "import web",
            "jobs/main.py": "from lib import run",
            "jobs/model.py": programs.clean,
            "lib/__init__.py": "from .inner import run",
            "lib/inner.py": "import model",
            "runner.ipynb": user_project.notebook("%run jobs/model.py"),
            "first.py": "df.to_csv('step.csv')",
            "second.py": "pd.read_csv('step.csv').to_csv('data.csv')",
            "export.py": "df.to_csv('unread.csv')",
        }
    )
    assert user_project.found() == []
    assert sorted(analysed) == ["first.py", "main.py", "model.py", "runner.ipynb", "second.py"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.ipynb", '{"cells": [', "JSON"),
        ("a.py", b"\0\1", "binary"),
        ("a.py", "version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("a.py", "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> other\n", "conflict"),
    ],
)
def test_an_unreadable_file_is_reported_whatever_it_holds(user_project, name, content, cause):
    user_project.write({name: content})
    for _cached in range(2):
        (finding,) = user_project.check().findings
        assert finding.code == "LC001"
        assert cause in finding.message


@pytest.mark.parametrize(
    ("reader", "writer", "expected"),
    [
        ("pd.read_csv('../input/test.csv')", "df.to_csv('test.csv')", False),
        ("pd.read_csv('/input/test.csv')", "pd.read_csv('/input/test.csv').to_csv('test.csv')", False),
        ("pd.read_csv('test.csv')", "df.to_csv('test.csv')", True),
        ("pd.read_csv('../project/test.csv')", "df.to_csv('test.csv')", True),
        ("pd.read_csv('input/test.csv')\npd.read_csv('./test.csv')", "df.to_csv('test.csv')", True),
        ("pd.read_csv(folder + '/test.csv')", "df.to_csv('test.csv')", True),
        ("pd.read_csv('input/test.csv')\npd.read_csv(f'{part}.csv')", "df.to_csv('test.csv')", True),
        ("import paths\npd.read_csv('input/test.csv')", "df.to_csv('test.csv')", True),
        ("pd.read_csv('input/test.csv')", "df.to_csv('input/test.csv')", True),
        ("pd.read_csv('input/test.csv')", "df.to_csv('test.csv')\ndf.to_csv(out / 'test.csv')", True),
        ("pd.read_csv('test.csv')", "example = \"df.to_csv('test.csv')\"", False),
        ("pd.read_csv('test.csv')", '"""Use it so:\n\n    df.to_csv("test.csv")\n"""', False),
        ("pd.read_csv('test.csv')", "get_ipython().run_cell_magic('time', '', 'df.to_csv(\"test.csv\")')", True),
    ],
)
def test_a_writer_that_plainly_saves_another_file_is_not_offered(user_project, reader, writer, expected):
    user_project.write({"train.py": reader, "prepare.py": writer, "paths.py": ""})
    assert writers(user_project, "test.csv") == ["prepare.py"] * expected
