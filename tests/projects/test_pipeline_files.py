"""Commands in pipeline files, and what the cache, the hook and LC003 make of them."""

import shutil
from pathlib import Path

import pytest

import leakcheck
from leakcheck.project.pipelines.shell import commands_in

PROJECTS = Path(__file__).parents[2] / "fixtures" / "projects"


def copy_of(name, user_project):
    shutil.copytree(PROJECTS / name, user_project.root, dirs_exist_ok=True)
    (user_project.root / ".git").mkdir()


def check(*paths, changed=False):
    options = leakcheck.Options(extend_select=("LC003",), jobs=0)
    return leakcheck.check_paths(paths or ["."], options, changed=changed).findings


def places(findings):
    return [(finding.location.path.name, finding.code) for finding in findings]


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("CUDA=1 python3.11 -u a.py --out 'my rows.csv' 2>&1 | tee log", [("a.py", "--out", "my rows.csv")]),
        ("OUT=x.csv\ncd steps && poetry run python a.py \\\r\n  ${OUT}; black b.py", [("steps/a.py", "x.csv")]),
        ('python "$(dirname "$0")/a.py" "$@" ${N:-3}  # python b.py', [("a.py", "3")]),
        ("python .\\src\\a.py .\\data\\", [("src/a.py", "./data")]),
        ("echo 'python a.py'\npython b.py 'never closed", []),
    ],
)
def test_command_lines(line, expected):
    found = commands_in(line, Path("/top"))
    assert [(each.script.relative_to("/top").as_posix(), *each.arguments) for each in found] == expected


@pytest.mark.parametrize("name", ["dvc.yaml", "Makefile", "Snakefile", "MLproject", "job.yml", "run.sh"])
@pytest.mark.parametrize(
    "text",
    [
        "stages: [tidy\0",
        "stages: {a: {cmd: [1, {tidy: 2}], outs: 3, wdir: [], foreach: 1}}\nvars: [3]\nentry_points: {tidy: 1}",
        "jobs: {tidy: {component: 1, inputs: {1: '${{parent.x}}', a: '${{parent.inputs.a}}'}}}",
        "A = $(A) $(A) $(A) $(A) $(A) $(A)\nrule tidy:\n\tinput: lambda: (\n\tpython tidy.py $(A)\n",
    ],
)
def test_a_broken_pipeline_file_hides_no_finding(user_project, programs, name, text):
    user_project.write({name: text, "tidy.py": programs.start + programs.scale + programs.score})
    assert places(check()) == [("tidy.py", "LC103")]


def test_the_cache_notices_an_edited_recipe(user_project):
    copy_of("make_recipes_leaky", user_project)
    assert places(check()) == [("tidy.py", "LC104")]
    edit("Makefile", "--rows $<", "--rows other.csv")
    assert places(check()) == [("tidy.py", "LC003")]


@pytest.mark.parametrize(
    ("project", "changed", "leaking"),
    [
        ("make_recipes_leaky", "tidy.py", "tidy.py"),
        ("mlflow_projects_leaky", "tidy/run.py", "run.py"),
        ("subprocess_launcher_leaky", "steps/tidy.py", "tidy.py"),
        ("azure_sdk_leaky", "steps/tidy.py", "tidy.py"),
        ("dagster_assets_leaky", "assets/prepared.py", "prepared.py"),
        ("kedro_namespaces_leaky", "src/fleet/pipelines/preparing/pipeline.py", "pipeline.py"),
    ],
)
def test_the_hook_follows_a_changed_stage_to_the_score(user_project, project, changed, leaking):
    copy_of(project, user_project)
    assert places(check(changed, changed=True)) == [(leaking, "LC104")]


def test_the_hook_does_not_take_a_makefile_for_python(user_project):
    copy_of("make_recipes_clean", user_project)
    assert check("Makefile", changed=True) == []


def test_a_data_set_that_no_evaluation_uses_is_a_loss(user_project):
    copy_of("kedro_namespaces_leaky", user_project)
    edit("src/fleet/pipelines/models/pipeline.py", "model_input", "something_else")
    [finding] = check()
    assert "prepares `model_input`, which no evaluation is seen to use" in finding.message


@pytest.mark.parametrize(("count", "key", "is_lost"), [(11, "rows", True), (11, "log", False), (31, "log", True)])
def test_too_many_possible_writers_are_a_loss(user_project, programs, count, key, is_lost):
    writer = "import yaml\nimport pandas as pd\npaths = yaml.safe_load(open('config.yaml'))\n"
    writer += f"pd.read_csv('raw.csv').to_csv(paths['{key}'])\n"
    files = {f"old{number}.py": writer for number in range(count)} | {"config.yaml": "rows: old/data.csv\nlog: log.csv"}
    user_project.write(files | {"train.py": programs.start + programs.score})
    assert any(finding.location.path.name == "train.py" and finding.code == "LC003" for finding in check()) == is_lost


def test_a_possible_writer_that_takes_too_long_is_a_loss(user_project, programs, monkeypatch):
    monkeypatch.setattr("leakcheck.flow.effects.trials.SURVEY_STEPS", 100)
    writer = "import sys\nimport pandas as pd\n" + "print()\n" * 100 + "pd.read_csv('raw.csv').to_csv(sys.argv[1])\n"
    user_project.write({"old.py": writer, "config.yaml": "rows: data.csv", "train.py": programs.start + programs.score})
    assert any("`old.py` may save this file, but takes over 100 steps" in finding.message for finding in check())
