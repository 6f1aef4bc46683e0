"""A file whose name only a run would tell is a loss only if it may pass between two programs."""

import pytest

import leakcheck
from leakcheck.project.recording import RecordingProject
from leakcheck.runner.run import Run

IMPORTS = """\
import argparse, json, pickle, sys
import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
"""
PREPARE = 'df = pd.read_csv("raw.csv")\ndf = df.fillna(df.mean())\n'
SCORE = '\nprint(cross_val_score(Ridge(), df.drop(columns="y"), df["y"]))\n'
SCORES = 'df = pd.DataFrame({"score": cross_val_score(Ridge(), df[["a"]].dropna(), df["y"])})\n'
RAW = 'df = pd.read_csv("raw.csv")\n'


@pytest.fixture
def found(user_project):
    def check(files):
        user_project.write({name: IMPORTS * name.endswith(".py") + text for name, text in files.items()})
        (user_project.root / ".git").mkdir(exist_ok=True)
        options = leakcheck.Options(extend_select=("LC003",), jobs=0, cache=False)
        return {(each.location.path.name, each.code) for each in leakcheck.check_paths(["."], options).findings}

    return check


@pytest.mark.parametrize(
    ("save", "path", "is_lost"),
    [
        (PREPARE + 'df.to_csv("data/tidy.csv")', "sys.argv[1]", True),
        (PREPARE + 'df.to_csv("data/tidy.csv")', 'f"data/{sys.argv[1]}.csv"', True),
        (PREPARE + 'df.to_csv("data/a/tidy.csv")', 'f"data/{sys.argv[1]}.csv"', True),
        (PREPARE + 'df.to_csv("data/tidy.csv")', 'f"data/{sys.argv[1]}.tsv"', False),
        (PREPARE + 'df.to_csv("data/tidy.csv")', 'f"data/site_{sys.argv[1]}.csv"', False),
        (PREPARE + 'df.to_csv("out/tidy.csv")', 'f"raw/{sys.argv[1]}.csv"', False),
        (PREPARE + 'np.save("tidy", df)', "sys.argv[1]", False),
        (RAW + SCORES + 'df.to_csv("scores.csv")', "sys.argv[1]", False),
        (RAW + 'pickle.dump(Ridge().fit(df[["a"]], df["y"]), open("model", "wb"))', "sys.argv[1]", False),
    ],
)
def test_a_read_is_a_loss_only_if_data_may_have_been_saved_there(found, save, path, is_lost):
    findings = found({"first.py": save, "train.py": f"df = pd.read_csv({path})" + SCORE})
    assert (("train.py", "LC003") in findings) == is_lost


def test_a_save_through_a_helper_counts(found):
    files = {"helpers.py": "def keep(rows, path):\n    rows.to_csv(path)\n"}
    files["train.py"] = "df = pd.read_csv(sys.argv[1])" + SCORE
    assert found(files) == set()
    files["first.py"] = "from helpers import keep\n" + PREPARE + 'keep(df, "tidy.csv")'
    assert ("train.py", "LC003") in found(files)


def test_a_model_from_an_unknown_path_is_a_loss_if_two_scripts_save_one(found):
    save = RAW + 'pickle.dump(Ridge().fit(df[["a"]], df["y"]), open("model", "wb"))'
    score = RAW + 'from sklearn.metrics import r2_score\nmodel = pickle.load(open(sys.argv[1], "rb"))\n'
    score += 'print(r2_score(df["y"], model.predict(df[["a"]])))'
    assert ("score.py", "LC003") in found({"first.py": save, "second.py": save, "score.py": score})


@pytest.mark.parametrize(
    ("save", "is_lost"),
    [
        ("df.to_csv(sys.argv[1])", True),
        ('df.to_csv(f"logs/{sys.argv[1]}_invalid.csv")', False),
        ('json.dump({"rows": df["a"].tolist()}, open(sys.argv[1], "w"))', False),
    ],
)
def test_a_save_is_a_loss_only_if_a_program_may_read_it(found, save, is_lost):
    findings = found({"first.py": PREPARE + save, "train.py": 'df = pd.read_csv("data/tidy.csv")' + SCORE})
    assert (("first.py", "LC003") in findings) == is_lost


OPTION = 'parser = argparse.ArgumentParser()\nparser.add_argument("--size", {})\nsize = parser.parse_args().size\n'
FLAGS = 'flags.DEFINE_string("rows", "tidy_5.csv", "")\npath = flags.FLAGS.rows'


@pytest.mark.parametrize(
    "code",
    [
        OPTION.format("type=int, default=5") + 'path = f"tidy_{size}.csv"',
        OPTION.format('default="b"') + 'SETS = {"a": {"file": "a.csv"}, "b": {"file": "tidy_5.csv"}}\n'
        'path = "./" + SETS[size]["file"]',
        'path = "{1}_{0}.csv".format(5, "tidy")',
        "from absl import flags\n" + FLAGS,
        "import tensorflow as tf\nflags = tf.app.flags\n" + FLAGS,
        'def name():\n    return "tidy_5.csv"\npath = eval("name")()',
        'def name():\n    a_path = "tidy_5.csv"\n    return locals()["a" + "_path"]\npath = name()',
    ],
)
def test_a_path_is_worked_out(found, code):
    files = {"first.py": PREPARE + 'df.to_csv("tidy_5.csv")', "train.py": code + "\ndf = pd.read_csv(path)" + SCORE}
    assert found(files) == {("first.py", "LC104")}


def test_names_of_one_form_are_the_same_however_they_are_built(found):
    name = 'stem = f"{sys.argv[1]}_rows"\n'
    files = {"first.py": PREPARE + name + 'df.to_csv(f"{stem}.csv")'}
    files["train.py"] = name + 'df = pd.read_csv(f"{stem}.csv")' + SCORE
    assert found(files) == {("first.py", "LC104")}


@pytest.mark.parametrize(("path", "is_lost"), [("tidy.csv", True), ("other/tidy.csv", False)])
def test_scripts_in_two_folders_may_share_a_file_that_has_none(found, path, is_lost):
    files = {"a/first.py": PREPARE + 'df.to_csv("tidy.csv")', "b/train.py": f'df = pd.read_csv("{path}")' + SCORE}
    assert found(files) == ({("train.py", "LC003")} if is_lost else set())


@pytest.mark.parametrize(("others", "stem"), [(0, "rows_"), (0, ""), (40, "rows_"), (40, "")])
def test_a_writer_is_found_by_the_template_in_its_helper(found, others, stem):
    files = {f"old{n}.py": RAW + "df.to_csv(sys.argv[1])" for n in range(others)}
    files["names.py"] = f'def keep(rows, part):\n    rows.to_csv(f"{stem}{{part}}.csv")\n'
    files["first.py"] = "from names import keep\n" + PREPARE + 'keep(df, "tidy")'
    files["train.py"] = f'df = pd.read_csv("{stem}tidy.csv")' + SCORE
    assert ("first.py", "LC104") in found(files)


@pytest.mark.parametrize("count", [20, 70])
def test_a_stage_that_is_repeated_too_often_is_a_loss(found, count):
    sites = [f"{first}{second}" for first in "abcdefg" for second in "abcdefghij"][:count]
    stage = f"stages:\n  tidy:\n    foreach: {sites}\n    do:\n"
    stage += "      cmd: python first.py data/${item}.csv\n      outs: ['data/${item}.csv']\n"
    files = {"dvc.yaml": stage, "first.py": PREPARE + "df.to_csv(sys.argv[1])"}
    files["train.py"] = f'df = pd.read_csv("data/{sites[-1]}.csv")' + SCORE
    assert ("train.py", "LC003") in found(files)


def test_a_checkpoint_is_read_by_another_script(found):
    train = "import keras\n" + PREPARE + "from sklearn.model_selection import train_test_split\n"
    train += 'a, b = train_test_split(df)\nb.to_csv("held.csv")\nmodel = keras.Sequential()\n'
    train += 'model.fit(a[["a"]], a["y"], callbacks=[keras.callbacks.ModelCheckpoint("best.h5")])\n'
    score = 'import keras\nb = pd.read_csv("held.csv")\nmodel = keras.models.load_model("best.h5")\n'
    score += 'print(model.evaluate(b[["a"]], b["y"]))'
    files = {"first.py": train.replace('b.to_csv("held.csv")\n', ""), "score.py": score}
    assert ("score.py", "LC003") not in found(files)
    assert found(files | {"first.py": train}) == {("first.py", "LC104")}


def test_a_factory_with_many_fields_names_its_file(found):
    fields = "_".join(f"{{{letter}}}" for letter in "abcdefg")
    catalog = f'"{fields}":\n  type: pandas.CSVDataset\n  filepath: data/{{g}}.csv\n'
    stage = "from kedro.pipeline import node\ndef tidy(df):\n    return df.fillna(df.mean())\n"
    files = {"conf/base/catalog.yml": catalog, "first.py": stage + 'node(tidy, "raw", "t_u_v_w_x_y_tidy")'}
    files["train.py"] = 'df = pd.read_csv("data/tidy.csv")' + SCORE
    files["conf/base/parameters.yml"] = "rows: tidy.csv"
    assert ("first.py", "LC104") in found(files)


def test_a_target_with_a_computed_name_is_no_feature_from_the_future(found):
    train = (
        RAW
        + 'for step in range(int(sys.argv[2])):\n    df[f"q{sys.argv[1]}+{step}"] = df[f"q{sys.argv[1]}"].shift(-1)\n'
    )
    train += 'X, y = df.iloc[:, 2:], df[f"q{sys.argv[1]}+1"]\nprint(Ridge().fit(X[:90], y[:90]).score(X[90:], y[90:]))'
    assert found({"train.py": train}) == set()


def test_a_script_that_only_prepares_data_says_where_it_stopped(user_project):
    files = {f"s{n}.py": IMPORTS + f'pd.read_csv("d{n}.csv").dropna().to_csv("d{n + 1}.csv")' for n in range(8)}
    user_project.write(files)
    workspace = Run.of_paths(["."], leakcheck.Options(jobs=0, cache=False)).workspace
    project = RecordingProject(workspace, user_project.root / "s7.py", only_prepares=True)
    answers = [project.scripts_writing(user_project.root / f"s{n}.py", f"d{n}.csv") for n in range(7, 1, -1)]
    assert all(answers[:5])
    assert answers[5] is None


@pytest.mark.parametrize(
    "save",
    [
        RAW + 'pd.DataFrame(Ridge().fit(df[["a"]], df["y"]).predict(df[["a"]])).to_csv("out.csv")',
        'def keep(rows, path):\n    pd.DataFrame({"n": len(rows)}).to_csv(path)',
    ],
)
def test_predictions_and_an_uncalled_helper_prepare_no_data(found, save):
    assert ("train.py", "LC003") not in found({"first.py": save, "train.py": "df = pd.read_csv(sys.argv[1])" + SCORE})


def test_settings_that_are_saved_are_no_data(found):
    save = 'parser = argparse.ArgumentParser()\nparser.add_argument("--n", default="a")\nparser.add_argument("--x")\n'
    save += 'json.dump(vars(parser.parse_args()), open("settings.json", "w"))'
    assert found({"first.py": save, "train.py": "df = pd.DataFrame(json.load(open(sys.argv[1])))" + SCORE}) == set()


def test_a_writer_is_found_among_many_scripts_that_share_its_helper(found):
    files = {f"a{n}.py": "from names import keep\n" for n in range(35)}
    files["names.py"] = "def keep(rows, folder):\n    rows.to_csv(folder + '/rows')\n"
    files["z.py"] = "from names import keep\n" + PREPARE + 'keep(df, "tidy")'
    assert found(files | {"train.py": 'df = pd.read_csv("tidy/rows")' + SCORE})
