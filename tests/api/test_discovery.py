import os
import random
from pathlib import Path

import pytest

from leakcheck import Options, UsageError
from leakcheck.runner.run import Run


def files(*paths, **options):
    return [Path(os.path.relpath(file)).as_posix() for file in Run.of_paths(paths or ["."], Options(**options)).files]


SKIPPED = {
    ".venv/lib/a.py": "",
    "tools/pyvenv.cfg": "",
    "tools/lib/a.py": "",
    "conda/conda-meta/history": "",
    "conda/a.py": "",
    "notes/.ipynb_checkpoints/a-checkpoint.ipynb": "",
    ".gitignore": "\ufeffbuild/\r\nscratch_*.py\r\n",
    "build/a.py": "",
    "deep/scratch_1.py": "",
    "leakcheck.toml": 'exclude = ["./old"]',
    "old/a.py": "",
}


def test_a_walk_finds_programs_and_skips_the_rest(user_project):
    kept = ["B.PY", "a.py", "deep/old/a.py", "env/agent.py", "notes/ü b.IPYNB"]
    user_project.write(SKIPPED | dict.fromkeys([*kept, "data.csv", "._a.py"], ""))
    assert files() == kept


def test_named_files_are_checked_unless_exclusion_is_forced(user_project):
    user_project.write(SKIPPED | {"a.py": ""})
    named = sorted([name for name in SKIPPED if name.endswith((".py", ".ipynb"))] + ["a.py"])
    assert files(*named) == named
    assert files(*named, "old", force_exclude=True) == ["a.py"]


def test_a_named_folder_is_searched_even_if_ignored(user_project):
    user_project.write({".gitignore": "*\n", "work/deep/a.py": ""})
    assert files() == []
    assert files("work") == ["work/deep/a.py"]


def test_ignore_files_stop_at_the_repository(user_project):
    user_project.write(
        {".gitignore": "*.py\n", "inner/.git/info/exclude": "b.py\n", "inner/a.py": "", "inner/b.py": ""}
    )
    assert files("inner") == files() == ["inner/a.py"]


def test_links_loops_and_pipes(user_project):
    user_project.write({"real/z.py": ""})
    os.symlink("..", "real/loop")
    os.symlink("real/z.py", "alias.py")
    os.symlink("itself.py", "itself.py")
    os.mkfifo("pipe.py")
    assert files(".", "real", "real/z.py") == ["real/z.py"]
    assert user_project.found("pipe.py") == ["pipe.py:1 LC001"]
    with pytest.raises(UsageError, match=r"itself\.py"):
        files("itself.py")


def test_a_folder_that_cannot_be_listed_is_not_clean(user_project, monkeypatch):
    user_project.write({"locked/a.py": ""})
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("project/locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    assert user_project.found() == ["locked:1 LC001"]


PATTERNS = [
    *("a", "a/", "/a", "b/", "*.py", "x.py", "/x.py", "a/x.py", "a/*", "a/**", "**/b", "a/**/y.py", "*", "*/", "?.py"),
    *("[xz].py", "[!x].py", "[^y].py", "a/b/", "x.py/", "\\x.py", "y.py  ", "", "# x.py", "a/*/", "*.py[cod]", "x\\"),
]


def test_ignore_files_mean_what_they_do_to_git(user_project):
    folders = ("", "a/", "b/", "a/b/", "b/a/", "a/b/a/", "a-b/", "a0/")
    names = sorted(folder + name for folder in folders for name in ("x.py", "y.py", "long.py"))
    user_project.write(dict.fromkeys(names, ""))
    user_project.git("init")
    generator = random.Random(0)
    for _ in range(150):
        ignore_files = {
            name: "".join(generator.choice(["", "", "!"]) + line + "\n" for line in generator.sample(PATTERNS, 3))
            for name in (".gitignore", "a/.gitignore")
        }
        user_project.write(ignore_files)
        Path(".git/index").unlink(missing_ok=True)
        user_project.git("add", "--force", *generator.sample(names, generator.randrange(4)))
        listed = user_project.git("ls-files", "--cached", "--others", "--exclude-standard").stdout.split()
        expected = sorted(name for name in listed if name.endswith(".py"))
        assert files(cache=False) == files(*names, force_exclude=True, cache=False) == expected, ignore_files


@pytest.fixture
def ignored_models(user_project, programs):
    user_project.commit({"src/models/prépare it.py": programs.writer, "train.py": programs.reader})
    user_project.commit({".gitignore": "models/\n", "src/models/scratch.py": programs.error})
    return user_project


def test_a_tracked_file_in_an_ignored_folder_is_checked_and_is_a_neighbour(ignored_models):
    expected = ["src/models/prépare it.py:8 LC101"]
    assert ignored_models.found() == ignored_models.found("train.py") == expected
    assert ignored_models.found("src/models/prépare it.py", changed=True, force_exclude=True) == expected
    assert files(exclude=["models"]) == ["train.py"]


def test_a_linked_work_tree_has_its_own_tracked_files(ignored_models, monkeypatch):
    ignored_models.git("worktree", "add", "../linked")
    monkeypatch.chdir("../linked")
    assert files() == ["src/models/prépare it.py", "train.py"]


def test_without_git_nothing_that_may_be_tracked_is_skipped(ignored_models, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert files() == ["src/models/prépare it.py", "src/models/scratch.py", "train.py"]


def test_the_configuration_can_take_back_an_ignored_folder(ignored_models):
    assert "src/models/scratch.py" in files(exclude=["!models/"])
