"""The shipped hook under the real pre-commit and Git.

pre-commit would build an environment, which needs a package index. So the manifest's language is switched to run the
leakcheck under test; set LEAKCHECK_TEST_INSTALL=1 to install the committed repository instead.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).parents[2]
INSTALLS = bool(os.environ.get("LEAKCHECK_TEST_INSTALL"))


@pytest.fixture(scope="module")
def environments(tmp_path_factory):
    return tmp_path_factory.mktemp("pre-commit")


@pytest.fixture
def hooked(user_project, tmp_path, monkeypatch, environments):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(environments))
    if INSTALLS:
        source = type(user_project)(REPOSITORY)
    else:
        monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
        [hook] = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())
        hook.update(language="system", additional_dependencies=[])
        source = type(user_project)(tmp_path / "hook")
        source.commit({".pre-commit-hooks.yaml": yaml.safe_dump([hook])})
    revision = source.git("rev-parse", "HEAD").stdout.strip()
    configuration = f"repos:\n- repo: {source.root}\n  rev: '{revision}'\n  hooks:\n  - id: leakcheck\n"
    user_project.commit({".pre-commit-config.yaml": configuration, "leakcheck.toml": 'exclude = ["archive"]'})
    return user_project


def test_commits_are_refused_only_for_what_they_bring(hooked, programs):
    old = "import helper\n" + programs.warning
    hooked.commit({"old.py": old, "train.py": programs.caller, "helper.py": programs.clean_helper})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)

    def refusal(files):
        done = hooked.commit(files)
        hooked.git("reset", "--hard")
        assert bool(done.returncode) == ("Failed" in done.stderr), done.stderr
        return done.stderr if done.returncode else ""

    assert refusal({"clean.py": programs.clean}) == ""
    both = refusal({"a b.py": programs.error, "n.ipynb": hooked.notebook(programs.error)})
    assert "a b.py:8" in both
    assert "n.ipynb" in both
    assert refusal({"archive/a.py": programs.error}) == ""
    assert refusal({"helper.py": programs.clean_helper + "LIMIT = 1\n"}) == ""
    through_helper = refusal({"helper.py": programs.leaky_helper})
    assert "helper.py:7" in through_helper
    assert "old.py" not in through_helper


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("run.sh", "python tidy.py --out {}"),
        ("Snakefile", 'rule tidy:\n    shell: "python tidy.py --out {}"'),
        ("MLproject", "entry_points:\n  main:\n    command: python tidy.py --out {}"),
    ],
)
def test_a_pipeline_file_that_makes_a_leak_is_refused(hooked, name, text):
    steps = REPOSITORY / "fixtures" / "projects" / "subprocess_launcher_leaky" / "steps"
    learn = (steps / "learn.py").read_text().replace('"--source"', '"--source", default="rows.csv"')
    hooked.commit({"tidy.py": (steps / "tidy.py").read_text(), "learn.py": learn, name: text.format("other.csv")})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    assert hooked.commit({"LICENSE": "Do what you like (really"}).returncode == 0
    assert "tidy.py:8" in hooked.commit({name: text.format("rows.csv")}).stderr


def test_a_script_without_a_suffix_is_checked(hooked, programs):
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    assert "train:9" in hooked.commit({"train": "#!/usr/bin/env python\n" + programs.error}).stderr


def test_a_tracked_file_is_checked_although_git_would_ignore_it(hooked, programs):
    hooked.commit({"src/models/train.py": programs.clean})
    hooked.commit({".gitignore": "models/\n"})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    hooked.write({"src/models/train.py": programs.error, "models/new.py": programs.error})
    hooked.git("add", "--force", "models/new.py")
    done = hooked.git("commit", "--all", "-m", "Change", check=False)
    assert done.returncode == 1
    assert "src/models/train.py:8" in done.stderr
    assert "models/new.py:8" in done.stderr


def test_a_commit_that_loses_the_trail_is_refused_where_that_is_the_gate(hooked, programs):
    hooked.commit({"leakcheck.toml": 'extend-select = ["LC003"]'})
    hooked.commit({"train.py": programs.caller, "helper.py": programs.clean_helper})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], check=True, capture_output=True)
    lost = "from plant_tools import tidy\ndef prepare(X, y):\n    return tidy(X)"
    done = hooked.commit({"helper.py": lost})
    assert done.returncode == 1
    assert "helper.py:3" in done.stderr
    assert "Followed 0 of 1 evaluation from data to score" in done.stderr
    assert hooked.commit({"helper.py": f"{lost}  # leakcheck: ignore[LC003]"}).returncode == 0


@pytest.mark.skipif(not INSTALLS, reason="LEAKCHECK_TEST_INSTALL is not set")
def test_the_environment_is_small_and_can_read_yaml_and_fix(hooked, programs, environments):
    configuration = (hooked.root / ".pre-commit-config.yaml").read_text() + "    args: [--fix]\n"
    reads_yaml = 'import yaml\nprint(yaml.safe_load(open("params.yaml"))["k"])\n'
    files = {".pre-commit-config.yaml": configuration, "params.yaml": "k: 5", "train.py": reads_yaml + programs.error}
    hooked.commit(files)
    done = subprocess.run([sys.executable, "-m", "pre_commit", "run", "--all-files"], capture_output=True, text=True)
    assert "make_pipeline" in (hooked.root / "train.py").read_text(), done.stdout
    [environment] = environments.glob("*/py_env-*")
    assert sum(file.lstat().st_size for file in environment.rglob("*")) <= 60_000_000
