import re
import sys
from pathlib import Path

import pytest

import leakcheck.flow.effects.interface  # noqa: F401
from leakcheck.catalogue import RULES_FOLDER
from leakcheck.flow.effects.invocation import EFFECTS
from leakcheck.knowledge import TableError, load
from leakcheck.knowledge.roles import ROLES
from leakcheck.knowledge.validation import read_tables

TABLES = sorted((RULES_FOLDER / "libraries").glob("*.toml"))
each_table = pytest.mark.parametrize("path", TABLES, ids=lambda path: path.stem)


def read_table(path):
    return read_tables([path])[0]


@each_table
def test_table_is_valid(path):
    assert read_table(path).entries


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


def test_no_role_is_declared_twice():
    sources = (Path(__file__).parents[2] / "leakcheck" / "flow" / "effects").rglob("*.py")
    declared = [role for path in sources for role in re.findall(r'@effect\(\s*"(\w+)"', path.read_text("utf-8"))]
    assert sorted(declared) == sorted(ROLES)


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
    "role in capitals": (ENTRY.replace("split", "SPLIT"), "did you mean `split`?"),
    "no module": (ENTRY.replace('module = "acme"\n', ""), "`module` or `on`"),
    "no names": (ENTRY.replace('names = "cut"\n', ""), "needs `names`"),
    "misspelt receiver": (ENTRY + 'on = "estimater"', "did you mean `estimator`?"),
    "method of no known class": (ENTRY + 'on = "acme.Cutter"', "needs an entry of its own"),
    "fit of a splitter": (
        ENTRY.replace("split", "splitter") + '[[entry]]\nrole = "fit"\non = "acme.cut"\nnames = "learn"',
        "can have no method of role `fit`",
    ),
    "method role on a function": (ENTRY.replace("split", "fit"), "is for methods"),
    "misspelt argument": (ENTRY + "args = { shufle = [1] }", "did you mean `shuffle`?"),
    "misspelt default": (ENTRY + "defaults = { shufle = true }", "did you mean `shuffle`?"),
    "place outside a list": (ENTRY + "args = { data = 0 }", "list of positions and keywords"),
    "condition without a place": (ENTRY + 'when = { mode = ["fast"] }', "in `args`"),
    "no role": (ENTRY.replace('role = "split"\n', ""), "entry 1: it needs a `role`"),
    "entries as strings": ('entry = ["cut"]', "[[entry]]"),
    "dotted function": (ENTRY.replace("cut", "parts.cut"), "has a dot; write `cut`"),
    "dotted method": ('[[entry]]\nrole = "fit"\non = "estimator"\nnames = "Whitener.learn"', "has a dot"),
    "names with commas": (ENTRY.replace("cut", "cut, deal"), "separate names by spaces"),
    "name with brackets": (ENTRY.replace("cut", "cut()"), "`cut()` is not a name"),
    "pattern for a name": (ENTRY.replace("cut", "cut_*"), "write each in full"),
    "number for a name": (ENTRY.replace('"cut"', "[1]"), "list of strings"),
    "blank names": (ENTRY.replace("cut", " "), "needs `names`"),
    "every method": ('[[entry]]\nrole = "fit"\non = "estimator"\nnames = "*"', "`*` stands only"),
    **{
        f"module {module}": (ENTRY.replace("acme", module), "as it is imported")
        for module in ("acme/parts", "acme.py", ".parts", "acme.*", "acme other", "acme-ml")
    },
    "attribute with arguments": (ENTRY + "attribute = true\nargs = { data = [0] }", "an attribute has no"),
    "negative position": (ENTRY + "args = { data = [-1] }", "positions and keywords"),
    "position in quotes": (ENTRY + 'args = { data = ["0"] }', "positions and keywords"),
    "switch in quotes": (ENTRY + 'defaults = { shuffle = "false" }', "must be true or false"),
    "list as a default": (ENTRY + "defaults = { seed = [1] }", "`defaults.seed` must be"),
    "default for a table": (ENTRY + "defaults = { data = 0 }", "say in `args`"),
    "misspelt choice": (ENTRY.replace("split", "rescale") + 'defaults.kind = "selecter"', "mean `selector`?"),
    "condition without values": (ENTRY + "when = { shuffle = [] }", "list of values"),
    "condition on no argument": (ENTRY + "args.shuffle = []\nwhen.shuffle = [true]", "in `args`"),
    "two roles for a name": (ENTRY + ENTRY.replace("split", "load"), "entry 2 never applies to `cut`"),
    "condition after the rule": (ENTRY + ENTRY + "when.shuffle = [true]", "`when` first"),
    "alias to a list": ('[aliases]\nacme = ["pandas"]', "[aliases]"),
    "alias to nothing known": ('[aliases]\nacme = "pandsa"', "did you mean `pandas`?"),
    "aliases in a circle": ('[aliases]\nacme = "other"\nother = "acme"', "leads back to itself"),
    "alias after an entry": (ENTRY + 'aliases = { acme = "pandas" }', "unknown key `aliases`"),
    "dotted implicit name": ('[implicit]\n"a.b" = "numpy"', "without dots"),
    "methods of nothing known": ('[data_of]\nacme = "polars"', "unknown library `acme`"),
    "misspelt word list": ('[words]\nsubjects = "ward"', "did you mean `subject`?"),
    "words with commas": ('[words]\nsubject = "ward, bed"', "separate words by spaces"),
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
