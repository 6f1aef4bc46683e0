import pytest


@pytest.fixture
def flagged(programs):
    return programs.start + f"from flags import SELECT\nif SELECT:\n    {programs.select}" + programs.score


def test_a_changed_helper_brings_in_the_scripts_that_use_it(user_project, programs, analysed):
    user_project.write({"jobs/a.py": programs.caller, "helper.py": programs.leaky_helper, "old.py": programs.error})
    assert user_project.found("helper.py") == []
    assert user_project.found("helper.py", changed=True) == ["helper.py:7 LC101"]
    assert "old.py" not in analysed


def test_a_changed_writer_brings_in_its_readers(user_project, programs):
    user_project.write({"prepare.py": programs.writer, "train.py": programs.reader})
    assert user_project.found("prepare.py", changed=True) == ["prepare.py:8 LC101"]
    assert user_project.found("train.py", changed=True) == ["prepare.py:8 LC101"]


def test_an_old_finding_beside_a_changed_import_is_left_out(user_project, flagged):
    user_project.commit({"a.py": flagged, "flags.py": "SELECT = True\n"})
    user_project.write({"flags.py": "SELECT = True\nOTHER = 1\n"})
    assert user_project.found() == ["a.py:10 LC101"]
    assert user_project.found("flags.py", changed=True) == []


def test_a_leak_that_a_changed_constant_causes_is_reported(user_project, flagged, monkeypatch):
    user_project.commit({"a.py": flagged, "flags.py": "SELECT = False\n"})
    user_project.write({"flags.py": "SELECT = True\n"})
    assert user_project.found("flags.py", changed=True) == ["a.py:10 LC101"]
    user_project.commit({})
    assert user_project.found("flags.py", changed=True) == []
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "HEAD~1")
    assert user_project.found("flags.py", changed=True) == ["a.py:10 LC101"]


def test_an_excluded_script_does_not_count(user_project, programs):
    user_project.write({"a.py": programs.caller, "helper.py": programs.leaky_helper})
    assert user_project.found("helper.py", changed=True, exclude=["a.py"]) == []


def test_a_long_chain_of_saved_files_is_followed_to_the_model(user_project, programs):
    stage = 'import pandas as pd\npd.read_csv("data/{}.csv").to_csv("data/{}.csv")\n'
    user_project.write({f"stage{n}.py": stage.format(f"step{n}", f"step{n + 1}") for n in range(12)})
    fill = 'import pandas as pd\nd = pd.read_csv("raw.csv")\nd = d.fillna(d.mean())\nd.to_csv("data/step0.csv")\n'
    user_project.commit({"fill.py": fill, "train.py": programs.clean.replace("data.csv", "data/step12.csv")})
    assert user_project.found() == user_project.found("fill.py", changed=True) == ["fill.py:3 LC104"]
