import inspect
import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from leakcheck.cli import reproduce
from leakcheck.harness.catalogue import EXPERIMENTS
from leakcheck.harness.experiments import selection

SMALL = "--features 200 --repeats 3 --folds 2"


def invoke(arguments, *more, **how):
    runner = CliRunner(env={"FORCE_COLOR": None})
    return runner.invoke(reproduce.command, [*arguments.split(), *map(str, more)], catch_exceptions=False, **how)


def svg_text(path):
    # Matplotlib draws text as outlines and leaves the words in comments.
    assert ElementTree.parse(path).getroot().tag.endswith("svg")
    return path.read_text(encoding="utf-8")


def test_default_is_selection_with_the_code_that_ran():
    result = invoke(SMALL)
    assert (result.exit_code, result.stderr) == (0, "")
    assert result.stdout == invoke(f"selection {SMALL}").stdout
    assert result.stdout.isascii()
    for part in ("200 features", "Shift: +", "#", "leakcheck explain LC101"):
        assert part in result.stdout
    for line in (inspect.getsource(selection.leaky) + inspect.getsource(selection.honest)).splitlines():
        assert line in result.stdout


def test_histogram_counts_every_repeat():
    rows = [line.partition("|")[2] for line in invoke(SMALL).stdout.splitlines()]
    assert sum(int(word) for row in rows for word in row.split() if word.isdigit()) == 3 * 3


def test_json():
    document = json.loads(invoke(f"{SMALL} --format json").stdout)
    assert list(document) == ["experiment", "metric", "leaky", "honest", "truth", "shift", "options"]
    assert (document["experiment"], document["metric"], document["options"]["features"]) == ("selection", "error", 200)
    for role in ("leaky", "honest", "truth"):
        assert list(document[role]) == ["mean", "low", "high"]
        assert 0 <= document[role]["low"] <= document[role]["mean"] <= document[role]["high"] <= 1


def test_no_color():
    assert "\x1b[" in invoke(SMALL, env={"FORCE_COLOR": "1", "NO_COLOR": None}).stdout
    assert "\x1b[" not in invoke(SMALL, env={"FORCE_COLOR": "1", "NO_COLOR": "1"}).stdout


def test_list():
    assert all(f"  {name} " in invoke("--list").stdout for name in EXPERIMENTS)
    assert [entry["experiment"] for entry in json.loads(invoke("--list --format json").stdout)] == list(EXPERIMENTS)


@pytest.mark.parametrize("argument", ["--list", "--help", "--folds=1"])
def test_listing_and_refusing_load_no_numerical_library(argument):
    program = (
        "import sys; from click.testing import CliRunner; from leakcheck.cli.reproduce import command;"
        f"CliRunner().invoke(command, [{argument!r}]); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "sklearn", "scipy", "joblib", "matplotlib"} & set(loaded)


def test_all_is_one_table_and_one_picture(tmp_path):
    result = invoke("--all --repeats 2 --jobs 1 --plot", tmp_path / "all.svg")
    table = result.stdout.split("\n\n")[0].splitlines()
    assert [row.split()[0] for row in table] == ["experiment", *EXPERIMENTS]
    picture = svg_text(tmp_path / "all.svg")
    assert all(experiment.summary in picture for experiment in EXPERIMENTS.values())


def test_sweep_is_the_single_runs_side_by_side(tmp_path):
    sweep = "--sweep features=30,200 --repeats 3 --folds 2 --jobs 1"
    assert json.loads(invoke(f"{sweep} --format json").stdout)[1] == json.loads(invoke(f"{SMALL} --format json").stdout)
    rows = invoke(f"{sweep} --plot", tmp_path / "sweep.svg").stdout.split("\n\n")[1].splitlines()
    assert [row.split()[0] for row in rows] == ["features", "30", "200"]
    assert "middle 80% of the repeats" in svg_text(tmp_path / "sweep.svg")


def test_sweep_of_a_study():
    assert "rare=0.05  rare=0.2" in invoke("stratification --sweep rare=0.05,0.2 --repeats 20 --jobs 1").stdout


def test_plot_with_a_curve(tmp_path):
    result = invoke("training-score --repeats 3 --depth 4 --plot", tmp_path / "curve.PNG")
    assert "tree depth" in result.stdout
    assert (tmp_path / "curve.PNG").read_bytes().startswith(b"\x89PNG")


def test_plot_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = invoke("--plot out.png")
    assert result.exit_code == 2
    assert "pip install matplotlib" in result.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing", "'selection'"),
        ("--folds 1", "--folds must be a whole number from 2"),
        ("--folds 30", "every fold has both classes"),
        ("--select 30 --features 10", "--select (30) cannot be more than --features (10)"),
        ("--repeats 1", "--repeats must be"),
        ("--seed -1", "--seed must be"),
        ("--jobs 0", "--jobs must be"),
        ("--samples 100000 --features 100000", "over the limit"),
        ("--levels 3", "`selection` has no --levels"),
        ("scaling --signal nan", "--signal must be a number"),
        ("oversampling --rare 0.01", "at least one rare row"),
        ("time-series --horizon 100", "too few"),
        ("--sweep features", "such as features="),
        ("--sweep model=knn,svm", "numeric option"),
        ("--sweep features=10.5", "must be a whole number"),
        ("--sweep features=100,5", "--features (5)"),
        ("--sweep features=100 --features 50", "both set and swept"),
        ("--all selection", "cannot be combined"),
        ("--all --folds 3", "needs one experiment"),
        ("--plot out.pdf", ".png or .svg"),
        ("--plot no/such/out.png", "no folder"),
    ],
)
def test_impossible_requests_are_refused(arguments, message):
    result = invoke(arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
