"""The summary tells "clean" from "not followed", and LC003 is a gate like any other rule."""

import json
from xml.etree import ElementTree

import pytest

GATE = {"extend_select": ["LC003"]}
TIDY = "from plant_tools import tidy\nX = tidy(X)"
SAVE = 'import sys\nimport pandas as pd\npd.read_csv("raw.csv").to_csv(sys.stdin.readline())\n'
JUDGE = "def judge(X, y):\n    print(cross_val_score(LogisticRegression(), X, y))\n"
HINT = "`leakcheck --extend-select LC003` shows where"


@pytest.fixture
def lost(programs):
    """The trail ends on line 9."""
    return lambda comment="": f"{programs.start}{TIDY}{comment}\n{programs.score}"


def last_line(project, *arguments):
    return project.run("check", "-j0", *arguments).stdout.splitlines()[-1]


def test_the_summary_says_how_much_was_followed(user_project, programs, lost):
    user_project.write({"plain.py": "print(1)\n"})
    assert last_line(user_project) == "No findings in 1 file. Recognised no evaluation, so there was no score to judge."
    user_project.write({"a.py": programs.clean})
    assert last_line(user_project) == "No findings in 2 files. Followed 1 of 1 evaluation from data to score."
    user_project.write({"b.py": lost(), "c.py": lost()})
    followed = "Followed 1 of 3 evaluations from data to score"
    assert last_line(user_project) == f"No findings in 4 files. {followed}; {HINT} it lost the others."
    assert last_line(user_project, "--extend-select", "LC003") == (
        f"Found 2 warnings in 4 files. {followed}; the LC003 findings show where it lost the others."
    )


def test_a_loss_outside_every_evaluation_is_told(user_project, programs):
    user_project.write({"a.py": programs.clean, "prepare.py": SAVE})
    assert last_line(user_project).endswith(f"to score, and lost track of data in 1 other place; {HINT}.")
    assert last_line(user_project, "prepare.py").endswith(f"no evaluation, and lost track of data in 1 place; {HINT}.")


def test_an_evaluation_counts_once_for_each_way_to_it(user_project, programs):
    user_project.write({"a.py": programs.clean, "b.py": "import a\n", "c.py": "import a\n"})
    assert user_project.check().summary.evaluations == 1
    caller = programs.start + "from helper import judge\njudge(X, y)\n"
    user_project.write({"helper.py": programs.clean_helper + JUDGE, "b.py": caller, "c.py": caller})
    summary = user_project.check().summary
    assert (summary.evaluations, summary.evaluations_followed) == (3, 3)


@pytest.mark.parametrize("flags", [[], ["--extend-select", "LC003"]])
@pytest.mark.parametrize("setting", ["", 'per-file-ignores = {"a.py" = ["LC003"]}'])
def test_a_suppressed_loss_still_counts(user_project, lost, setting, flags):
    user_project.write({"a.py": lost("" if setting else "  # leakcheck: ignore[LC003]"), "leakcheck.toml": setting})
    line = last_line(user_project, *flags)
    assert line.startswith("No findings")
    assert line.endswith(
        "0 of 1 evaluation from data to score; the LC003 findings that show where it lost the trail are suppressed."
    )


def test_a_suppression_that_hides_no_loss_is_reported(user_project, programs, lost):
    user_project.write({"a.py": lost("  # leakcheck: ignore[LC003]"), "b.py": lost("  # leakcheck: ignore")})
    assert user_project.found(**GATE) == ["b.py:9 LC003", "b.py:9 LC002"]
    user_project.write({"b.py": programs.clean, "plant_tools.py": "def tidy(X):\n    return X\n"})
    assert user_project.found(**GATE) == ["a.py:9 LC002"]


def test_the_gate_holds_through_the_cache_and_a_baseline(user_project, lost):
    user_project.write({"a.py": lost(), "leakcheck.toml": 'extend-select = ["LC003"]'})
    first, second = (user_project.run("--format", "json") for _ in range(2))
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout)
    assert first.returncode == 1
    user_project.run("--write-baseline", "known.json")
    assert last_line(user_project, "--baseline", "known.json").endswith("it lost the trail are in the baseline.")
    user_project.write({"b.py": "import os\n" + lost()})
    done = user_project.run("--baseline", "known.json")
    assert done.returncode == 1
    assert done.stdout.endswith("the LC003 findings show where it lost them, but some are in the baseline.\n")
    user_project.write({"plant_tools.py": "def tidy(X):\n    return X\n"})
    assert user_project.run().returncode == 0


def test_one_file_has_the_losses_that_it_has_in_the_project(user_project, programs):
    user_project.commit({"a.py": programs.clean, "prepare.py": SAVE})
    assert user_project.found(**GATE) == user_project.found("prepare.py", **GATE) == ["prepare.py:3 LC003"]
    assert user_project.found("prepare.py", changed=True, **GATE) == ["prepare.py:3 LC003"]
    assert user_project.found(since="HEAD", **GATE) == []


def test_since_reports_only_new_losses(user_project, programs, lost):
    caller = programs.start + "from helper import judge\njudge(X, y)\n"
    user_project.commit({"old.py": lost(), "helper.py": programs.clean_helper + JUDGE, "train.py": caller})
    assert last_line(user_project, "--since", "HEAD", "--extend-select", "LC003").endswith("the other are not new.")
    user_project.write({"train.py": programs.start})
    assert [each.split(":")[0] for each in user_project.found(since="HEAD", **GATE)] == ["helper.py"]


def test_a_commit_is_judged_with_the_callers_of_its_files(user_project, programs):
    caller = programs.start + "from helper import judge\njudge(X, y)\n"
    user_project.commit({"helper.py": programs.clean_helper + JUDGE, "train.py": caller})
    result = user_project.check("helper.py", changed=True, **GATE)
    assert (result.findings, result.summary.evaluations, result.summary.is_conclusive) == ([], 1, True)


@pytest.mark.parametrize(
    "flags", [[], ["--format=concise"], ["--format=github"], ["--statistics"], ["--diff"], ["-o", "report"]]
)
def test_the_hook_prints_the_summary_once(user_project, programs, flags):
    user_project.commit({"a.py": programs.error})
    done = user_project.run("check", "-j0", "--changed", *flags, "a.py")
    assert (done.stdout + done.stderr).count("Followed 1 of 1 evaluation") == 1


def test_each_format_carries_a_loss(user_project, programs, lost):
    user_project.write({"a.py": programs.clean, "b.ipynb": user_project.notebook("", lost())})
    sentence = f"Followed 1 of 2 evaluations from data to score; {HINT} it lost the other."

    def run(name):
        return user_project.run("check", "-j0", "--format", name)

    loss = {"path": "b.ipynb", "cell": 2, "line": 9, "status": "not_selected"}
    assert json.loads(run("json").stdout)["programs"] == [
        {"path": "a.py", "evaluations": 1, "evaluations_followed": 1, "losses": []},
        {"path": "b.ipynb", "evaluations": 1, "evaluations_followed": 0, "losses": [loss]},
    ]
    assert run("github").stdout == f"::notice title=leakcheck::{sentence}\n"
    [invocation] = json.loads(run("sarif").stdout)["runs"][0]["invocations"]
    assert invocation["toolExecutionNotifications"][0]["message"]["text"] == sentence
    assert ElementTree.fromstring(run("junit").stdout).find(".//skipped").get("message") == sentence
    for name, report in (("concise", ""), ("gitlab", "[]\n")):
        done = run(name)
        assert (done.returncode, done.stdout, done.stderr) == (0, report, f"{sentence}\n")
