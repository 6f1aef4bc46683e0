import os
import random
import shutil
import time
from pathlib import Path

import pytest

from leakcheck.project import cache, files


@pytest.fixture
def entries(tmp_path):
    return lambda: sorted((tmp_path / "cache").glob("*.leakcheck"))


@pytest.mark.parametrize("seed", range(4))
def test_cached_and_uncached_runs_agree_after_any_edits(user_project, programs, monkeypatch, seed):
    if seed % 2:  # Trust stamps at once, as a run does for files that are a few seconds old.
        monkeypatch.setattr(files, "_SETTLED_NANOSECONDS", 0)
    helpers = [programs.leaky_helper, programs.clean_helper, "def prepare(:\n", "from deep import *\n"]
    versions = {
        "jobs/a.py": [programs.caller, programs.error, programs.reader, "\n" + programs.caller, "import helper"],
        "b.ipynb": [user_project.notebook(code) for code in (programs.caller, programs.reader, programs.warning)],
        "helper.py": [*helpers, programs.leaky_helper.replace("y)\n", "y)  # leakcheck: ignore\n")],
        "jobs/helper.py": helpers,
        "helper/__init__.py": helpers,
        "src/deep.py": helpers[:2],
        "steps/prepare.py": [programs.writer, programs.writer.replace(programs.select, "")],
        "leakcheck.toml": ['ignore = ["LC103"]', 'exclude = ["steps"]', 'time-columns = ["label"]'],
        "jobs/pyproject.toml": [""],
    }
    generator = random.Random(seed)
    user_project.write({name: versions[name][0] for name in ("jobs/a.py", "b.ipynb", "helper.py")})
    seen = set()
    for _ in range(25):
        name = generator.choice(list(versions))
        if generator.random() < 0.3:
            Path(name).unlink(missing_ok=True)
        else:
            user_project.write({name: generator.choice(versions[name])})
        path = generator.choice([".", ".", "jobs"])
        fresh = user_project.check(path, cache=False)
        assert user_project.check(path) == fresh
        seen.add(tuple(user_project.brief(fresh)))
    assert len(seen) > 1


def test_only_programs_that_an_edit_reaches_are_analysed_again(user_project, programs, analysed):
    user_project.write({"a.py": programs.caller, "b.py": programs.error, "helper.py": programs.clean_helper})
    user_project.check()
    analysed.clear()
    user_project.write({"b.py": programs.error, "leakcheck.toml": 'ignore = ["LC2"]'})
    assert (user_project.found(), analysed) == (["b.py:8 LC101"], [])
    user_project.write({"helper.py": programs.leaky_helper})
    user_project.check()
    assert analysed == ["a.py", "helper.py"]


def test_settings_and_tables_are_part_of_an_entry(user_project, programs, analysed):
    user_project.write({"a.py": programs.error, "ours.toml": ""})
    for edit in ('group-columns = ["id"]', 'library-tables = ["ours.toml"]'):
        user_project.check()
        user_project.write({"leakcheck.toml": edit})
    user_project.check()
    user_project.write({"ours.toml": "# edited"})
    user_project.check()
    assert len(analysed) == 4


def test_an_edit_that_keeps_size_and_time_is_seen(user_project, programs, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_NANOSECONDS", 0)
    user_project.write({"a.py": programs.error.replace("X = SelectKBest", "Z = SelectKBest")})
    before = os.stat("a.py")
    assert user_project.found() == []
    time.sleep(0.02)
    user_project.write({"a.py": programs.error})
    os.utime("a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert user_project.found() == ["a.py:8 LC101"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda entry: entry.write_bytes(b""),
        lambda entry: entry.write_bytes(entry.read_bytes()[:-9]),
        lambda entry: entry.write_bytes(entry.read_bytes().replace(b"LC101", b"LC501").replace(b"true", b"false")),
        lambda entry: (entry.unlink(), entry.mkdir()),
    ],
)
def test_damage_changes_no_result(user_project, programs, entries, damage):
    user_project.write({"a.py": programs.error})
    first = user_project.check()
    assert entries()
    for entry in entries():
        damage(entry)
    assert user_project.check() == first


def test_a_cache_that_cannot_be_written_changes_no_result(user_project, programs, monkeypatch):
    user_project.write({"a.py": programs.error})
    monkeypatch.setenv("LEAKCHECK_CACHE_DIR", "a.py/cache")
    assert user_project.found() == ["a.py:8 LC101"]


def test_entries_of_another_installation_hide_nothing(user_project, programs, monkeypatch):
    from leakcheck import analysis

    user_project.write({"a.py": programs.error})
    with monkeypatch.context() as other:
        other.setattr(cache, "_installation", lambda: "another")
        other.setattr(analysis, "analyse", lambda *given, real=analysis.analyse: real(*given)._replace(findings=[]))
        assert user_project.found() == []
    assert user_project.found() == ["a.py:8 LC101"]


def test_switching_it_off(user_project, programs, monkeypatch, entries):
    user_project.write({"a.py": programs.error})
    user_project.check(cache=False)
    monkeypatch.setenv("LEAKCHECK_NO_CACHE", "1")
    user_project.check()
    assert entries() == []


def test_old_entries_are_dropped_and_nothing_else(user_project, programs, tmp_path, entries):
    user_project.write({"a.py": programs.error})
    user_project.check()
    old = shutil.copy(entries()[0], tmp_path / "cache" / "old.leakcheck")
    notes = shutil.copy(old, tmp_path / "cache" / "notes.txt")
    for path in (old, notes, tmp_path / "cache" / "last-pruned"):
        os.utime(path, (0, 0))
    user_project.write({"a.py": programs.clean})
    user_project.check()
    assert (old.exists(), notes.exists()) == (False, True)


def test_what_workers_read_is_not_read_again(user_project, programs, monkeypatch):
    monkeypatch.setattr(files, "_SETTLED_NANOSECONDS", 0)
    user_project.write({"a.py": programs.reader, "prepare.py": programs.writer, "other.py": programs.clean})
    first = user_project.check("a.py", jobs=1)
    monkeypatch.setattr(files.Files, "content", None)
    assert user_project.check("a.py") == first
    assert user_project.brief(first) == ["prepare.py:8 LC101"]
