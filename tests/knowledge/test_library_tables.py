import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from leakcheck.catalogue import RULES_FOLDER
from leakcheck.flow.effects.dispatch import EFFECTS
from leakcheck.knowledge import TableError, load, read_table
from leakcheck.knowledge.roles import ROLES

TABLES = sorted((RULES_FOLDER / "libraries").glob("*.toml"))
each_table = pytest.mark.parametrize("path", TABLES, ids=lambda path: path.stem)


@each_table
def test_table_loads(path):
    assert read_table(path).entries


@each_table
def test_no_entry_is_hidden_by_an_earlier_one(path):
    unconditional = Counter()
    hidden = []
    for entry in read_table(path).entries:
        for name in entry.names:
            keys = [(owner, entry.attribute, name) for owner in (entry.module, entry.on and f".{entry.on}") if owner]
            hidden += [key for key in keys if unconditional[key]]
            unconditional.update(() if entry.when else keys)
    assert hidden == []


@each_table
def test_every_function_is_found_under_its_module(path):
    knowledge = load()
    for entry in read_table(path).entries:
        for name in entry.names if entry.module else ():
            assert entry in knowledge.function(f"{entry.module}.{name}"), name


@each_table
def test_table_describes_only_the_library_that_it_is_named_after(path):
    roots = {entry.module.partition(".")[0] for entry in read_table(path).entries if entry.module}
    assert roots <= {"common": set(), "stdlib": sys.stdlib_module_names - {"builtins"}}.get(path.stem, {path.stem})


def test_roles_and_effects_match():
    assert set(ROLES) == set(EFFECTS)


def test_every_library_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs" / "libraries.md").read_text(encoding="utf-8")
    assert {path.stem for path in TABLES} - {"common", "stdlib"} - set(re.findall(r"`(\w+)`", manual)) == set()


ENTRY = '[[entry]]\nrole = "split"\nmodule = "acme"\nnames = "cut"\n'
BAD_TABLES = {
    "not TOML": ("[[entry]\n", "line 1"),
    "misspelt section": (ENTRY.replace("entry", "entries"), "did you mean `entry`?"),
    "single brackets": (ENTRY.replace("[[entry]]", "[entry]"), "`entry` must be"),
    "misspelt key": (ENTRY.replace("names", "name"), "did you mean `names`?"),
    "misspelt role": (ENTRY.replace("split", "transfomer"), "did you mean `transformer`?"),
    "no module": (ENTRY.replace('module = "acme"\n', ""), "`module` or `on`"),
    "no names": (ENTRY.replace('names = "cut"\n', ""), "needs `names`"),
    "misspelt receiver": (ENTRY + 'on = "estimater"', "did you mean `estimator`?"),
    "method role on a function": (ENTRY.replace("split", "fit"), "is for methods"),
    "misspelt argument": (ENTRY + "args = { shufle = [1] }", "did you mean `shuffle`?"),
    "misspelt default": (ENTRY + "defaults = { shufle = true }", "did you mean `shuffle`?"),
    "place outside a list": (ENTRY + "args = { data = 0 }", "list of positions and keywords"),
    "condition without a place": (ENTRY + 'when = { mode = ["fast"] }', "in `args`"),
}


@pytest.mark.parametrize(("text", "advice"), BAD_TABLES.values(), ids=BAD_TABLES)
def test_bad_table_names_the_file_and_the_cause(tmp_path, text, advice):
    path = tmp_path / "acme.toml"
    path.write_text(text)
    with pytest.raises(TableError) as error:
        read_table(path)
    assert str(path) in str(error.value)
    assert advice in str(error.value)


def test_table_saved_on_windows_with_names_as_a_list(tmp_path):
    path = tmp_path / "acme.toml"
    path.write_text(ENTRY.replace('"cut"', '["cut", "deal"]'), encoding="utf-8-sig", newline="\r\n")
    assert [entry.names for entry in read_table(path).entries] == [("cut", "deal")]
