import json
from pathlib import Path

import pytest
from ast_oracle import disagreements
from tree_outline import cells, find, script, underlined

import leakcheck.syntax
from leakcheck.sources import document_from_text
from leakcheck.syntax import parse, tree, walk

pytestmark = pytest.mark.usefixtures("each_parser")

CONSTRUCTS = Path(__file__).parent / "constructs.txt"


@pytest.mark.parametrize(
    "path", [CONSTRUCTS, *sorted(Path(leakcheck.syntax.__file__).parent.glob("*.py"))], ids=lambda path: path.name
)
def test_nodes_values_and_positions_agree_with_python(path):
    compared, missing = disagreements(path.read_text(encoding="utf-8"))
    assert compared
    assert missing == []


def test_every_name_is_found_where_it_stands():
    newer = "def f[T: (int), *U](a: T = b): c\ntype A[T] = B\nf'{a['#']:{b}} {f'{c}'} {d # e\n}'\n"
    module = script(CONSTRUCTS.read_text(encoding="utf-8") + newer)
    names = [node for node in walk(module.body) if isinstance(node, tree.Name) and node.name.isidentifier()]
    assert len(names) > 150
    assert [underlined(module.locate(node)) for node in names] == [node.name for node in names]


@pytest.mark.parametrize(
    ("source", "column", "written", "text"),
    [
        ("x = ((a.b().fit(X)))", 7, "a.b().fit(X)", None),
        ("x = (a).fit(X)", 5, "(a).fit(X)", None),
        ("é = '😀'; f(X)", 10, "f(X)", None),
        ("if a:\n\tf(X)", 2, "f(X)", None),
        ("x = f'{a} {f(X):.2f}'", 12, "f(X)", None),
        ("x = await f(X)", 11, "f(X)", None),
        ("(a  # one\n .f(\n  X,\n\n  '#',\n))", 2, "a  # one\n .f(\n  X,\n\n  '#',\n)", "a.f(X, '#',)"),
        ("a \\\n  .f(X)", 1, "a \\\n  .f(X)", "a.f(X)"),
        ("\n    f(X)", 5, "f(X)", None),
        ("%time m = f(X)", 11, "f(X)", None),
        ("if a:\n  m = %time f(X)", 13, "f(X)", None),
        ("%time f(X, \\\n y)", 7, "f(X, \\\n y)", "f(X,   y)"),
        ("%%timeit -n 1 -r2 m = f(X)\nm", 23, "f(X)", None),
        (">>> m = f(X,\n...   y)", 9, "f(X,\n...   y)", "f(X, y)"),
        ("In [10]: if a:\n    ...:     f(X)", 14, "f(X)", None),
        (r"get_ipython().run_cell_magic('time', '', 'a = \'\\n\'\nf(\'X\',\n y)')", 56, r"f(\'X\',\n y)", "f('X', y)"),
    ],
)
def test_a_call_is_located_in_the_text_that_the_user_wrote(source, column, written, text):
    module = cells(source)
    call = find(module, tree.Call)
    place = module.locate(call)
    assert (place.column, underlined(place), module.text(call)) == (column, written, text or written)
    assert list(place.lines) == source.split("\n")[place.line - 1 : place.end_line]


def test_a_named_character_in_a_format_is_not_a_field():
    module = script(r"f'{a:\N{BULLET} {b}}', rf'\N{c}', d")
    assert [module.text(node) for node in walk(module.body) if isinstance(node, tree.Name)] == ["a", "c", "d"]


def test_a_compound_statement_is_located_by_its_header():
    module = script("@d\ndef f(a,\n      b):  # c\n    for x in g(a): h(x)\n")
    function, loop = module.body[0], find(module, tree.For)
    assert underlined(module.locate(function)) == "def f(a,\n      b):"
    assert module.locate(function.function.parameters[0]).statement_lines == (2, 3)
    assert module.text(loop) == "for x in g(a):"
    assert module.statement_of(function.decorators[0]) is function
    assert module.statement_of(loop.iterable) is module.statement_of(loop) is loop
    assert module.statement_of(loop.body[0].value.function) is loop.body[0]


def test_statements_on_one_line_are_told_apart():
    module = script("a = lambda: b; c = d")
    first, second = module.body
    assert module.statement_of(first.value.body[0].value) is first
    assert module.statement_of(second.targets[0]) is second
    assert module.text(second) == "c = d"


def test_a_notebook_position_has_the_cell_and_the_json_line():
    content = [{"cell_type": "markdown", "source": []}, {"cell_type": "code", "source": ["\n", "x = f(\n", "  y)"]}]
    text = json.dumps({"cells": content}, indent=1)
    module = parse(document_from_text(Path("a.ipynb"), text))
    place = module.locate(find(module, tree.Call))
    assert (place.cell, place.line, place.end_line, place.statement_lines) == (2, 2, 3, (2, 3))
    assert [line.strip() for line in text.split("\n")[place.file_line - 1 : place.file_end_line]] == [
        '"x = f(\\n",',
        '"  y)"',
    ]
