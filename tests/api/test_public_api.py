import re
import subprocess
import sys
from pathlib import Path

import leakcheck
from leakcheck import check_cells, check_paths, check_source

DOCS = Path(__file__).parents[2] / "docs" / "api.md"


def test_every_public_name_loads_and_only_on_demand():
    assert all(getattr(leakcheck, name) is not None for name in leakcheck.__all__)
    code = "import leakcheck, sys; print(*(name for name in sys.modules if name.startswith(('leakcheck.', 'libcst'))))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["leakcheck.version"]


def test_the_documented_example(user_project, programs, capsys):
    user_project.write({"train.py": programs.error})
    exec(re.search(r"```python\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[1], {})
    assert re.fullmatch(r"train\.py 8 LC101 .*\n1 checked\n", capsys.readouterr().out)


def test_source_and_cells(user_project, programs):
    assert user_project.brief(check_source(programs.error, "new/a.py")) == ["new/a.py:8 LC101"]
    assert check_source(programs.clean).findings == []
    (finding,) = check_cells([programs.start, None, programs.select, programs.score]).findings
    assert (finding.location.cell, finding.location.line) == (3, 1)


def test_overlays_stand_in_for_files_and_stay_out_of_the_cache(user_project, programs, tmp_path):
    user_project.write({"a.py": programs.caller, "helper.py": programs.clean_helper})
    unsaved = {"helper.py": programs.leaky_helper}
    assert user_project.found() == []
    assert user_project.brief(check_paths("a.py", overlays=unsaved)) == ["helper.py:7 LC101"]
    assert user_project.brief(check_source(programs.caller, "a.py", overlays=unsaved)) == ["helper.py:7 LC101"]
    assert user_project.found() == []
    assert not any(b"k=5" in entry.read_bytes() for entry in (tmp_path / "cache").iterdir())


def test_a_helper_is_reported_once_however_many_programs_reach_it(user_project, programs):
    user_project.write({"a.py": programs.caller, "b.py": programs.caller, "helper.py": programs.leaky_helper})
    assert user_project.found() == user_project.found("a.py") == ["helper.py:7 LC101"]
    assert user_project.check().summary[:2] == (3, 2)


def test_the_most_severe_of_duplicates_is_kept(user_project, programs):
    unscored = programs.caller.replace(
        programs.score,
        "from sklearn.model_selection import train_test_split\n"
        "X_fit, X_new, y_fit, y_new = train_test_split(X, y)\n"
        "print(LogisticRegression().fit(X_fit, y_fit).predict(X_new))\n",
    )
    user_project.write({"a.py": unscored, "b.py": programs.caller, "helper.py": programs.leaky_helper})
    assert [finding.severity for finding in user_project.check("a.py").findings] == ["warning"]
    assert [finding.severity for finding in user_project.check().findings] == ["error"]


def test_a_broken_import_is_reported_with_the_program(user_project, programs):
    user_project.write({"a.py": programs.caller, "helper.py": "def prepare(:\n"})
    assert user_project.found("a.py") == ["helper.py:1 LC001"]


def test_a_leak_through_a_saved_file(user_project, programs):
    user_project.write({"steps/prepare.py": programs.writer, "train.py": programs.reader})
    assert user_project.found("train.py") == user_project.found() == ["steps/prepare.py:8 LC101"]
