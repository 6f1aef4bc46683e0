from pathlib import Path

import pytest

from leakcheck import UsageError


@pytest.fixture
def branch(user_project):
    """Commit the base, then the change. None deletes a file."""

    def branch(base, change):
        user_project.commit(base)
        user_project.git("branch", "base")
        for name in [name for name in change if change[name] is None]:
            user_project.git("rm", name)
        user_project.commit({name: text for name, text in change.items() if text is not None})
        found = user_project.found(since="base")
        assert user_project.found(since="base", cache=False) == found
        return found

    return branch


def test_only_new_findings_are_reported(branch, user_project, programs):
    change = {"old.py": "import os\n" + programs.error, "new.ipynb": user_project.notebook(programs.warning)}
    assert branch({"old.py": programs.error}, change) == ["new.ipynb:8 LC103"]
    assert user_project.check(since="base").summary.at_merge_base == 1
    assert user_project.found("old.py", since="base") == []


def test_the_merge_base_counts_and_not_the_tip(branch, user_project, programs):
    branch({"old.py": programs.error}, {"new.py": programs.warning})
    user_project.git("checkout", "base")
    user_project.commit({"old.py": programs.clean, "new.py": programs.warning})
    user_project.git("checkout", "-")
    assert user_project.found(since="base") == ["new.py:8 LC103"]


def test_uncommitted_and_ignored_files_count(user_project, programs):
    user_project.commit({"a.py": programs.clean, ".gitignore": "scratch.py\n"})
    user_project.write(dict.fromkeys(["a.py", "b é.py", "scratch.py"], programs.error))
    assert user_project.found(".", "scratch.py", since="HEAD") == [
        "a.py:8 LC101",
        "b é.py:8 LC101",
        "scratch.py:8 LC101",
    ]


def test_a_finding_in_an_unchanged_file_can_be_new(branch, programs):
    flagged = programs.start + f"from flags import SELECT\nif SELECT:\n    {programs.select}" + programs.score
    base = {
        "a.py": flagged,
        "flags.py": "SELECT = False\n",
        "helper.py": programs.leaky_helper,
        "b.py": programs.caller,
    }
    base["prepare.py"] = programs.writer
    change = {"flags.py": "SELECT = True\n", "c.py": programs.caller, "train.py": programs.reader}
    assert branch(base, change) == ["a.py:10 LC101", "helper.py:7 LC101", "prepare.py:8 LC101"]


@pytest.mark.parametrize("shadow", ["jobs/helper.py", "jobs/helper/__init__.py"])
def test_a_deleted_module_can_cause_one(branch, programs, shadow):
    base = {"jobs/a.py": programs.caller, shadow: programs.clean_helper, "helper.py": programs.leaky_helper}
    assert branch(base, {shadow: None}) == ["helper.py:7 LC101"]


def test_renames_bring_nothing_back(branch, user_project, programs):
    base = {"lib/helper.py": programs.leaky_helper, "lib/b.py": programs.caller}
    base |= {"prepare.py": programs.writer, "train.py": programs.reader}
    base["a.py"] = programs.caller.replace("helper", "lib.helper")
    change = dict.fromkeys(["lib/helper.py", "lib/b.py", "train.py"])
    change |= {"new/helper.py": programs.leaky_helper, "new/c.py": programs.caller, "fit.py": programs.reader}
    assert branch(base, change | {"a.py": programs.caller.replace("helper", "new.helper")}) == []
    assert len(user_project.found()) == 2
    assert user_project.found("new/c.py", since="base") == []


def test_a_deleted_script_does_not_excuse_one_that_was_clean(branch, programs):
    base = {"a.py": programs.error, "b.py": programs.clean}
    assert branch(base, {"a.py": None, "b.py": programs.error}) == ["b.py:8 LC101"]


@pytest.mark.parametrize("after", ["", None])
@pytest.mark.parametrize(
    "setting", ['ignore = ["LC101"]', 'exclude = ["a.py"]', 'per-file-ignores = {"a.py" = ["LC1"]}']
)
@pytest.mark.parametrize("folder", ["", "sub/"])
def test_a_change_of_configuration_counts(branch, programs, folder, setting, after):
    base = {f"{folder}a.py": programs.error, f"{folder}w.py": programs.warning, f"{folder}leakcheck.toml": setting}
    assert branch(base, {f"{folder}leakcheck.toml": after}) == [f"{folder}a.py:8 LC101"]


def test_a_change_of_library_table_counts(branch, programs):
    script = programs.start + "from house import Scaler\nX = Scaler().fit_transform(X)\n" + programs.score
    table = '[[entry]]\nmodule = "house"\nnames = ["Scaler"]\nrole = "%s"\n'
    base = {"a.py": script, "leakcheck.toml": 'library-tables = ["house.toml"]', "house.toml": table % "stateless"}
    assert branch(base, {"house.toml": table % "transformer"}) == ["a.py:9 LC103"]


def test_mending_a_broken_configuration_brings_nothing_back(branch, programs):
    assert branch({"a.py": programs.error, "leakcheck.toml": "selct = []"}, {"leakcheck.toml": ""}) == []


def test_a_removed_or_newly_unused_comment_counts(branch, programs):
    comment = "  # leakcheck: ignore[LC101]\n"
    hidden, unused = programs.start + programs.select[:-1] + comment + programs.score, programs.clean + comment
    base = {"a.py": hidden, "b.py": hidden, "c.py": unused}
    assert branch(base, {"a.py": programs.error, "b.py": unused}) == ["a.py:8 LC101", "b.py:9 LC002"]


def test_unchanged_programs_are_analysed_once(user_project, programs, analysed):
    user_project.commit({"a.py": programs.error, "b.py": programs.error, "c.py": programs.clean})
    user_project.write({"b.py": programs.error + "print()\n", "c.py": programs.clean + "print()\n"})
    assert user_project.found(since="HEAD") == user_project.found(since="HEAD") == []
    assert sorted(analysed) == ["a.py", "b.py", "b.py", "c.py"]


def test_a_submodule_counts_as_new_once_it_changes(user_project, programs):
    inner = type(user_project)(user_project.root / "inner")
    inner.commit({"a.py": programs.error})
    user_project.commit({})
    assert user_project.found(since="HEAD") == []
    inner.commit({"b.py": programs.warning})
    assert user_project.found(since="HEAD") == ["inner/a.py:8 LC101", "inner/b.py:8 LC103"]


def test_history_that_is_not_there_is_an_error(branch, user_project, monkeypatch):
    with pytest.raises(UsageError, match="not in a Git repository"):
        user_project.check(since="base")
    branch({"a.py": ""}, {"b.py": ""})
    for reference in ("missing", "--all", ""):
        with pytest.raises(UsageError, match="no branch, tag or commit"):
            user_project.check(since=reference)
    user_project.git("clone", "--depth=1", "--no-single-branch", Path.cwd().as_uri(), "../shallow")
    monkeypatch.chdir("../shallow")
    with pytest.raises(UsageError, match=r"no commit in common.*fetch-depth: 0"):
        user_project.check(since="origin/base")
