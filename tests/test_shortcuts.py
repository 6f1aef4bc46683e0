"""The looks at a file's text that spare parsing it change no finding, and no comment or string changes them."""

import shutil
from pathlib import Path

import pytest

import leakcheck
import leakcheck.analysis
from leakcheck import process
from leakcheck.flow.effects import handoffs
from leakcheck.knowledge import load
from leakcheck.knowledge.entries import shipped_entries
from leakcheck.knowledge.roles import ROLES
from leakcheck.knowledge.vocabulary import USES, holding_out, names_by_use, vocabulary
from leakcheck.project import recording
from leakcheck.project.handoffs import Handoffs
from leakcheck.runner.relevance import Relevance

FIXTURES = Path(__file__).parent.parent / "fixtures"
PROJECTS = FIXTURES / "projects"
SINGLE_FILES = [p for p in sorted(FIXTURES.rglob("*")) if p.suffix in (".py", ".ipynb") and PROJECTS not in p.parents]
PROSE = '''
# model.fit(X), as in: import train
"""pd.read_csv("data.csv").to_csv("clean.csv")
import train
"""
print("model.fit(X)", "import train", f"{__name__}.fit(X)", "wrote data/clean.csv")  # df.to_csv("clean.csv")
'''


def findings(folder):
    return leakcheck.check_paths([folder], leakcheck.Options(select=("ALL",), jobs=0, cache=False)).findings


def parse_every_file(monkeypatch):
    monkeypatch.setattr(Relevance, "matters", lambda *_: True)


def link_every_script(monkeypatch):
    parse_every_file(monkeypatch)
    monkeypatch.setattr(Handoffs, "partners", lambda self, entry, *_: [p for p in self.programs if p != entry])
    monkeypatch.setattr(handoffs, "_MOST_LINKED_SCRIPTS", 1000)


def defer_imported_bodies(monkeypatch):
    monkeypatch.setattr(process, "_is_owned", True)
    monkeypatch.setattr(recording, "_recent_modules", {})


def assert_same_findings(folder, switch_off, monkeypatch):
    (folder / ".git").mkdir()
    expected = findings(folder)
    switch_off(monkeypatch)
    assert findings(folder) == expected


@pytest.mark.parametrize("fixture", SINGLE_FILES, ids=lambda path: str(path.relative_to(FIXTURES)))
def test_single_file(fixture, tmp_path, monkeypatch):
    shutil.copy(fixture, tmp_path / f"program{fixture.suffix}")
    assert_same_findings(tmp_path, parse_every_file, monkeypatch)


@pytest.mark.parametrize("switch_off", [parse_every_file, link_every_script, defer_imported_bodies])
@pytest.mark.parametrize("project", sorted(PROJECTS.iterdir()), ids=lambda path: path.name)
def test_project(project, switch_off, tmp_path, monkeypatch):
    assert_same_findings(shutil.copytree(project, tmp_path / "project"), switch_off, monkeypatch)


def test_prose_neither_makes_a_file_matter_nor_hides_the_writer_of_a_file(tmp_path):
    shutil.copytree(PROJECTS / "declared_export_function_leaky", tmp_path, dirs_exist_ok=True)
    (tmp_path / ".git").mkdir()
    for number in range(10):
        (tmp_path / f"old{number}.py").write_text(PROSE.replace("clean", "prepared") + "open(out, 'w')\na 'a'\n")
    assert [(finding.location.path.name, finding.code) for finding in findings(tmp_path)] == [("prepare.py", "LC104")]


@pytest.mark.parametrize(
    ("names", "imports"), [("export_table", "from acme import export_table as put"), ("*", "from acme import put")]
)
def test_declared_save_links_scripts_under_any_name(tmp_path, names, imports):
    shutil.copytree(PROJECTS / "declared_export_function_leaky", tmp_path, dirs_exist_ok=True)
    table, script = tmp_path / "acme.toml", tmp_path / "prepare.py"
    table.write_text(table.read_text().replace("export_table", names))
    script.write_text(script.read_text().replace("import acme", imports).replace("acme.export_table", "put"))
    assert [finding.code for finding in findings(tmp_path)] == ["LC104"]


def test_no_special_method_is_a_sign_of_anything():
    """Nearly every module of a large package would be taken as a program."""
    assert [name for names in vocabulary().values() for name in names if name.startswith("__")] == ["__import__"]


def test_vocabulary_is_what_the_whole_tables_give():
    assert set(USES) <= set(ROLES)
    whole = names_by_use(shipped_entries(), [])
    whole["evaluate"] |= load().fitting_methods.union(*map(load().words, ("predicting", "scoring", "solving")))
    whole["hold_out"] = {name for entry in shipped_entries() for name in holding_out(entry)}
    assert vocabulary() == {use: sorted(names) for use, names in whole.items()}
