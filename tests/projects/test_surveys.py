"""A script that only seems to save a file is run once, by itself, and has no bearing on the programs that load it."""

import pytest

from leakcheck.flow.program import Program


@pytest.fixture
def near_miss(programs):
    """Its text has the reader's names, and it saves under others."""
    return (
        programs.writer.replace('"data/X.npy"', "name")
        .replace('"data/y.npy"', "other")
        .replace(
            "import numpy as np\n", 'import numpy as np\nname, other = "data/X.npy" + ".old", "data/y.npy" + ".old"\n'
        )
    )


def test_it_runs_once_for_all_readers_and_their_edits(user_project, programs, near_miss, monkeypatch):
    scripts, run_script = [], Program.run_script
    monkeypatch.setattr(
        Program, "run_script", lambda run, each: (scripts.append(each.path.name), run_script(run, each))
    )
    user_project.write({"a.py": programs.reader, "b.py": programs.reader, "prepare.py": near_miss, ".git/HEAD": ""})
    assert user_project.found("a.py", "b.py") == []
    assert scripts == ["a.py", "prepare.py", "b.py"]
    user_project.write({"a.py": f"# Edited\n{programs.reader}"})
    assert user_project.found("a.py", "b.py") == []
    assert scripts[3:] == ["a.py"]


def test_every_reader_is_analysed_again_once_it_saves_the_file(user_project, programs, near_miss):
    user_project.write({"a.py": programs.reader, "b.py": programs.reader, "prepare.py": near_miss, ".git/HEAD": ""})
    assert user_project.found("a.py", "b.py") == []
    user_project.write({"prepare.py": near_miss.replace(".old", "")})
    assert user_project.found("b.py") == ["prepare.py:8 LC101"]
