import json
import shutil
from pathlib import Path

import pytest

from leakcheck import Options, UsageError
from leakcheck.runner.run import Run

BASELINE = Path("known.json")


def record(*paths, file=BASELINE):
    run = Run.of_paths(paths or ["."], Options(jobs=0, no_baseline=True))
    run.write_baseline(file, run.check())


def test_it_survives_moves_and_reformatting(user_project, programs):
    user_project.write({"a.py": programs.error})
    record()
    spread = "\n\nX = SelectKBest(\n    k = 5,  # few\n).fit_transform(X, y)\n"
    user_project.write({"a.py": programs.start + spread + programs.score})
    result = user_project.check(baseline=BASELINE)
    assert (result.findings, result.summary.baselined) == ([], 1)


def test_it_survives_reordered_cells(user_project, programs):
    user_project.write(
        {"a.ipynb": user_project.notebook(programs.start, programs.select, programs.scale, programs.score)}
    )
    record()
    user_project.write(
        {"a.ipynb": user_project.notebook(programs.start, programs.scale, programs.select, programs.score)}
    )
    assert user_project.check(baseline=BASELINE).summary.baselined == 2


def test_a_second_copy_is_new(user_project, programs):
    user_project.write({"a.py": programs.error})
    record()
    user_project.write({"a.py": programs.error * 2, "b.py": programs.error})
    assert user_project.found(baseline=BASELINE) == ["a.py:17 LC101", "b.py:8 LC101"]


def test_a_configured_baseline_holds_in_another_checkout_and_working_folder(user_project, programs, monkeypatch):
    user_project.write({"sub/a.py": programs.error, "leakcheck.toml": 'baseline = "known.json"'})
    record()
    monkeypatch.chdir(shutil.copytree(user_project.root, user_project.root.with_name("clone")) / "sub")
    assert user_project.found() == []
    assert len(user_project.found(no_baseline=True)) == 1


def test_rewriting_keeps_what_was_not_checked(user_project, programs):
    user_project.write(dict.fromkeys(["d.py", "c.py", "b.py", "a.py"], programs.error))
    record()
    user_project.write({"b.py": programs.clean})
    Path("c.py").unlink()
    record("b.py")
    assert [entry["path"] for entry in json.loads(BASELINE.read_text())["findings"]] == ["a.py", "d.py"]


def test_a_version_1_file_always_opens(user_project, programs):
    entry = '{"path": "a.py", "code": "LC101", "fingerprint": "daa7b9b300a2844af810760935babcb9"}'
    user_project.write({"a.py": programs.error, BASELINE: f'\ufeff{{"version": 1,\r\n"findings": [{entry}]}}'})
    assert user_project.check(baseline=BASELINE).summary.baselined == 1


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"version": 2, "entries": []}', "upgrade leakcheck"),
        ("<<<<<<< HEAD", "not valid JSON"),
        ("[]", "not a leakcheck baseline"),
        ('{"version": 1, "findings": [{"path": "a.py"}]}', "not a leakcheck baseline"),
    ],
)
def test_another_file_is_neither_read_nor_overwritten(user_project, content, expected):
    user_project.write({BASELINE: content, "a.py": ""})
    with pytest.raises(UsageError, match=expected):
        user_project.check(baseline=BASELINE)
    with pytest.raises(UsageError, match="left as it is"):
        record()
    assert BASELINE.read_text() == content


def test_a_failed_write_leaves_the_old_file(user_project, programs, monkeypatch):
    user_project.write({"a.py": programs.error})
    record()
    before = BASELINE.read_bytes()

    def fill_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(UsageError, match="No space"):
        record()
    assert BASELINE.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["a.py", "known.json"]
