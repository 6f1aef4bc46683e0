"""Everything under fixtures/ gives exactly the findings that its `# expect:` marks name.

A fixture with no leak must also be followed from data to score, or mark where it is not: silence alone proves nothing.
"""

import json
import re
import shutil
from pathlib import Path

import pytest

import leakcheck

FIXTURES = Path(__file__).parent.parent / "fixtures"
PROJECTS = FIXTURES / "projects"
MARK = re.compile(r" *# expect: ((?:LC\d+[ ,]*)+)")
SINGLE_FILES = [p for p in sorted(FIXTURES.rglob("*")) if p.suffix in (".py", ".ipynb") and PROJECTS not in p.parents]


def cells(path):
    text = path.read_text(encoding="utf-8")
    if path.suffix != ".ipynb":
        return [(None, text)]
    return [(number, "".join(cell["source"])) for number, cell in enumerate(json.loads(text)["cells"], 1)]


def take_marks(path):
    """The marks of a file, which is rewritten without them."""
    marks = {
        (path, cell, number, code)
        for cell, text in cells(path)
        for number, line in enumerate(text.split("\n"), 1)
        for mark in MARK.findall(line)
        for code in re.findall(r"LC\d+", mark)
    }
    path.write_text(MARK.sub("", path.read_text(encoding="utf-8")), encoding="utf-8")
    return marks


def assert_exact(folder):
    expected = {mark for path in folder.rglob("*") if path.suffix in (".py", ".ipynb") for mark in take_marks(path)}
    codes = {code for *_, code in expected}
    opt_in = [code for code in codes if not leakcheck.RULES[code].on_by_default] if codes else ["LC003"]
    result = leakcheck.check_paths([folder], leakcheck.Options(extend_select=opt_in))
    assert {(f.location.path, f.location.cell, f.location.line, f.code) for f in result.findings} == expected
    assert codes or result.summary.is_conclusive


@pytest.mark.parametrize("fixture", SINGLE_FILES, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_single_file(fixture, tmp_path):
    shutil.copy(fixture, tmp_path / f"program{fixture.suffix}")
    assert_exact(tmp_path)


@pytest.mark.parametrize("project", sorted(PROJECTS.iterdir()), ids=lambda path: path.name)
def test_project(project, tmp_path):
    shutil.copytree(project, tmp_path / "project")
    (tmp_path / "project" / ".git").mkdir()
    assert_exact(tmp_path / "project")
