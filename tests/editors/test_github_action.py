import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest
import yaml

REPOSITORY = Path(__file__).parents[2]
ACTION = yaml.safe_load((REPOSITORY / "action.yml").read_bytes())


@pytest.fixture
def run_action(tmp_path, executable):
    """Run a step, as the runner does: expressions filled in, then bash."""
    installed = {"command": executable, "libraries": os.environ.get("LD_LIBRARY_PATH", "")}

    def run_action(inputs, step_id="check", outputs=installed, **variables):
        step = next(step for step in ACTION["runs"]["steps"] if step["id"] == step_id)
        values = {
            f"inputs.{name}": inputs.get(name, spec["default"]) for name, spec in ACTION["inputs"].items()
        } | outputs
        variables |= {
            name: values[re.sub(r"[${} ]|steps.\w+.outputs.", "", text)] for name, text in step["env"].items()
        }
        variables["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary.md")
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)

    return run_action


def test_by_default_a_leak_is_annotated_and_fails_the_job(run_action, tmp_path, script):
    (tmp_path / "train.py").write_text(script)
    done = run_action({})
    assert done.returncode == 1
    assert done.stdout.startswith("::error file=train.py,line=6,")


def test_the_audit_goes_to_the_job_summary(run_action, tmp_path, script):
    (tmp_path / "train.py").write_text(script)
    assert run_action({"summary": "false"}).returncode == 1
    assert not (tmp_path / "summary.md").exists()
    assert run_action({"output-file": "report"}).returncode == 1
    assert (tmp_path / "summary.md").read_text().startswith("# Data leakage audit\n\n**Found 1 error**")
    assert (tmp_path / "report").read_text().startswith("::error")


def test_a_long_audit_is_cut_to_what_github_accepts(run_action, tmp_path):
    folder = tmp_path.joinpath(*["é" * 100] * 4)
    folder.mkdir(parents=True)
    for number in range(1300):
        (folder / f"{number}.py").touch()
    assert run_action({}).returncode == 0
    summary = (tmp_path / "summary.md").read_bytes()
    assert 900_000 < len(summary) < 2**20
    assert summary.decode().endswith("gives the whole audit.\n")


def test_inputs_are_passed_as_text(run_action, tmp_path, script):
    names = ["-$(touch ran) *.py", "my train.py"]
    for name in [*names, "other.py"]:
        (tmp_path / name).write_text(script)
    inputs = {"paths": "\n".join(names) + "\n", "format": "json", "output-file": "my report", "fail-on": "never"}
    assert run_action(inputs).returncode == 0
    assert [each["path"] for each in json.loads((tmp_path / "my report").read_bytes())["findings"]] == names
    assert not (tmp_path / "ran").exists()


def test_a_baseline_hides_known_findings(run_action, tmp_path, script, executable):
    (tmp_path / "train.py").write_text(script)
    subprocess.run([executable, "check", "--write-baseline", "known.json"], cwd=tmp_path, check=True)
    done = run_action({"baseline": "known.json"})
    assert (done.returncode, done.stdout) == (0, "")


def test_since_leaves_out_what_the_base_branch_has(run_action, tmp_path, script, user_project):
    repository = type(user_project)(tmp_path)
    repository.commit({"old.py": script})
    repository.git("branch", "base")
    repository.commit({"new.py": script})
    done = run_action({"since": "base"})
    assert done.returncode == 1
    assert re.findall(r"::error file=(.*?),", done.stdout) == ["new.py"]


@pytest.fixture
def moved_python(tmp_path):
    """As a container job has it: away from the folder in which it looks for its shared library."""
    folder, library = Path(sysconfig.get_config_var("LIBDIR") or ""), sysconfig.get_config_var("INSTSONAME") or ""
    program, moved = Path(sys.executable).read_bytes(), tmp_path / "tools" / "bin" / "python"
    if sys.platform != "linux" or library.encode() not in program:
        pytest.skip("needs a Python for Linux with a shared library")
    renamed = library.replace("python", "hidden")  # Or the system may have one of that name.
    moved.parent.mkdir(parents=True)
    moved.write_bytes(program.replace(library.encode(), renamed.encode()))
    moved.chmod(0o755)
    (tmp_path / "tools" / "lib").mkdir()
    (tmp_path / "tools" / "lib" / renamed).symlink_to(folder / library)
    assert b"shared libraries" in subprocess.run([moved, "--version"], capture_output=True).stderr
    return moved


def test_in_a_container_job_both_steps_start_their_python(run_action, tmp_path, moved_python):
    wheel, output = tmp_path / "standin-1-py3-none-any.whl", tmp_path / "output"
    with zipfile.ZipFile(wheel, "w") as archive:  # In place of leakcheck, whose dependencies need a package index.
        archive.writestr("standin-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: standin\nVersion: 1\n")
        archive.writestr("standin-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr("standin-1.dist-info/RECORD", "")
        archive.writestr("standin-1.dist-info/entry_points.txt", "[console_scripts]\nleakcheck = standin:main\n")
        archive.writestr("standin.py", "def main():\n    print('started')\n")
    runner = {"RUNNER_OS": "Linux", "RUNNER_TEMP": tmp_path, "GITHUB_ACTION_PATH": wheel, "GITHUB_OUTPUT": output}
    assert run_action({}, "install", {"python-path": moved_python}, **runner).returncode == 0
    outputs = dict(line.split("=", 1) for line in output.read_text().splitlines())
    assert run_action({}, "check", outputs).stdout == "started\n"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_action_and_the_documented_workflows(tmp_path):
    workflows = tmp_path / ".github" / "workflows"
    workflows.mkdir(parents=True)
    (tmp_path / ".git").mkdir()
    shutil.copy(REPOSITORY / "action.yml", tmp_path)
    page = (REPOSITORY / "docs" / "ci.md").read_text(encoding="utf-8")
    documented = re.findall(r"```yaml\n(on: .*?)```", page, re.DOTALL)
    assert documented
    for number, workflow in enumerate(documented):
        (workflows / f"{number}.yml").write_text(workflow.replace("OWNER/leakcheck@REVISION", "./"))
    # actionlint reads an action's metadata but not its steps, so they are also given to it as a workflow.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    (workflows / "steps.yml").write_text(yaml.dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"run": job}}))
    done = subprocess.run(["actionlint"], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
