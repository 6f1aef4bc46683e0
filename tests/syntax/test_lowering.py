import dataclasses
import inspect
import subprocess
import sys
from pathlib import Path

import libcst
import pytest
from tree_outline import cells, outline, program, script

from leakcheck.syntax import concrete, expressions, parsers, spans, statements, tree

pytestmark = pytest.mark.usefixtures("each_parser")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("f(a, *b, c=1, **d)", "Call(f, [a, Starred(b)], [[c, 1], [-, d]])"),
        ("a.b[1:, ::2]", "Subscript(Attribute(a, b), Display(tuple, [Slice(1, -, -), Slice(-, -, 2)]))"),
        ("a[b,]", "Subscript(a, Display(tuple, [b]))"),
        ("a[*b]", "Subscript(a, Display(tuple, [Starred(b)]))"),
        ("[a, *b], {c}", "Display(tuple, [Display(list, [a, Starred(b)]), Display(set, [c])])"),
        ("{a: 1, **b}", "DictDisplay([[a, 1], [-, b]])"),
        ("-a // b @ ~c", "Binary(@, Binary(//, Unary(-, a), b), Unary(~, c))"),
        ("a < b is not c", "Logical(and, Compare(<, a, b), Compare(is not, b, c))"),
        ("not a or b not in c", "Logical(or, Unary(not, a), Compare(not in, b, c))"),
        ("a if b else c", "Conditional(b, a, c)"),
        ("(a := None)", "Walrus(a, None)"),
        ("await a", "a"),
        ("f'a{{\\t{b!r:>{c}}' 'd'", "Formatted(['a{\\t', b, 'd'])"),
        ("f'{a['b']}'", "Formatted([Subscript(a, 'b')])"),
        ("t'{a}'", "Opaque()"),
        ("{a: b for a in c if d for b in e}", "Comprehension(a, b, [Clause(a, c, [d]), Clause(b, e, [])])"),
        ("(a for a in b)", "Comprehension(-, a, [Clause(a, b, [])])"),
        ("lambda a=1: (yield)", "Function(<lambda>, [Parameter(a, positional, 1)], [Return(Yield(-, False))], True)"),
        pytest.param("1" * 5000, "Opaque()", id="huge integer"),
    ],
)
def test_expressions(source, expected):
    assert program(cells(source)) == f"Evaluate({expected})"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a = b = 1; c: int = 2; d: int; pass", "Assign([a, b], 1); Assign([c], 2)"),
        ("a **= 2", "AugmentedAssign(a, **, 2)"),
        ("del a, b[0]", "Delete([a, Subscript(b, 0)])"),
        ("assert a, b", "Evaluate(a)"),
        ("type A[T] = list[T]", "Assign([A], Opaque())"),
        ("import a.b as c, d", "Import(a.b, c); Import(d, -)"),
        ("from ...a.b import (c as d, e)", "ImportFrom(a.b, 3, [[c, d], [e, -]])"),
        ("from . import *", "ImportFrom(, 1, [[*, -]])"),
        ("global a, b", "Declare(global, [a, b])"),
        ("if a: b\nelif c: d\nelse: raise e", "If(a, [Evaluate(b)], [If(c, [Evaluate(d)], [Jump(raise)])])"),
        ("for a in b: break\nelse: c", "For(a, b, [Jump(break)], [Evaluate(c)])"),
        ("while(True):\n\f  continue", "While(True, [Jump(continue)], [])"),
        ("async with a as b, c:\n\tpass", "With([[a, b], [c, -]], [])"),
        (
            "try: a\nexcept* E as e: b\nelse: c\nfinally: d",
            "Try([Evaluate(a), Evaluate(c)], [[Evaluate(b)]], [Evaluate(d)])",
        ),
        (
            "@d\ndef f(a, /, *b, c=1, **e): yield from a",
            "FunctionDef(Function(f, [Parameter(a, positional, -), Parameter(b, *, -), Parameter(c, keyword, 1), "
            "Parameter(e, **, -)], [Evaluate(Yield(a, True))], True), [d])",
        ),
        (
            "def f(*, a):\n def g(): yield",
            "FunctionDef(Function(f, [Parameter(a, keyword, -)], "
            "[FunctionDef(Function(g, [], [Evaluate(Yield(-, False))], True), [])], False), [])",
        ),
        (
            "class A(B, metaclass=M):\n a: int\n def f(): c: int\n b: int = 1",
            "ClassDef(A, [B], [FunctionDef(Function(f, [], [], False), []), Assign([b], 1)], [], [a, b])",
        ),
        (
            "match a:\n case 1 | None: b\n case [c, *_] if d: pass\n case e: pass",
            "Assign([<subject>], a); If(Logical(or, Compare(==, <subject>, 1), Compare(==, <subject>, None)), "
            "[Evaluate(b)], [Assign([c], Opaque()), If(Logical(and, Opaque(), d), [], "
            "[Assign([e], <subject>), If(True, [], [])])])",
        ),
    ],
)
def test_statements(source, expected):
    assert program(script(source)) == expected


def test_long_programs_are_not_cut_inside_a_statement():
    unit = "@a\n@b\ndef f(): pass\ntry: c\nexcept E: d\nelse: e\nfinally: f\nif g: h\nelif i: j\nelsewhere\n"
    for shift in range(12):
        body = script("pass\n" * shift + unit * 5).body
        assert outline(body) == outline(script(unit).body * 5)


def concrete_kinds(base):
    return {
        name: kind
        for name, kind in vars(libcst).items()
        if inspect.isclass(kind) and issubclass(kind, base) and dataclasses.is_dataclass(kind)
        if not inspect.isabstract(kind)
    }


def test_every_construct_that_libcst_knows_is_lowered_and_located():
    assert set(concrete_kinds(libcst.BaseExpression)) == set(expressions.EXPRESSIONS)
    assert set(concrete_kinds(libcst.BaseSmallStatement)) == set(statements.SIMPLE_STATEMENTS)
    assert set(concrete_kinds(libcst.BaseCompoundStatement)) == set(statements.COMPOUND_STATEMENTS)
    kinds = concrete_kinds(libcst.CSTNode)
    assert set(kinds) == set(spans.SHAPES) | set(concrete.SPELLINGS)
    for name, shape in spans.SHAPES.items():
        fields = {field.name for field in dataclasses.fields(kinds[name])}
        assert {part for part in shape if part.isidentifier()} <= fields


def test_an_unknown_construct_is_an_unknown_value(monkeypatch):
    monkeypatch.delitem(expressions.EXPRESSIONS, "Set")
    monkeypatch.delitem(statements.SIMPLE_STATEMENTS, "Del")
    assert program(script("a = {1}\ndel b")) == "Assign([a], Opaque()); Evaluate(Opaque())"


def assert_same_tree(real, light):
    kind = type(real).__name__
    if kind in concrete.SPELLINGS:
        assert light == concrete.SPELLINGS[kind]
    elif isinstance(real, libcst.CSTNode):
        assert light.kind == kind
        for field in spans.SHAPES[kind]:
            if field.isidentifier():
                assert_same_tree(getattr(real, field), getattr(light, field))
    elif isinstance(real, tuple | list):
        for pair in zip(real, light, strict=True):
            assert_same_tree(*pair)
    elif not real or real is libcst.MaybeSentinel.DEFAULT:
        assert not light
    else:
        assert light == real


def test_light_nodes_mirror_libcst_s_own():
    source = (Path(__file__).parent / "constructs.txt").read_text(encoding="utf-8")
    assert_same_tree(libcst.parse_module(source), parsers.parse_concrete(source))


@pytest.mark.parametrize("first", ["", "import libcst; libcst.parse_module('a')"])
def test_libcst_itself_still_works_in_the_same_process(first):
    steps = f"""{first}
import pathlib, sys
from leakcheck import process
process.claim()
from leakcheck.sources import document_from_text
from leakcheck.syntax import parse
def kinds():
    return [type(parse(document_from_text(pathlib.Path('a.py'), text)).body[0]).__name__ for text in ('a = 1', '(')]
assert kinds() == ['Assign', 'Unreadable'] and ('libcst' in sys.modules) == {bool(first)}
import libcst
assert libcst.parse_module('a  = 1').code == 'a  = 1'
try:
    libcst.parse_module('(')
except libcst.ParserSyntaxError:
    print(kinds())
"""
    assert subprocess.check_output([sys.executable, "-c", steps], text=True).strip() == "['Assign', 'Unreadable']"


def test_an_edit_parses_only_the_cell_that_changed():
    before, after = cells("a = 1", "b = 2"), cells("c = 0", "a = 1", "b = 3")
    assert after.body[1] is before.body[0]
    assert (before.locate(before.body[0]).cell, after.locate(after.body[1]).cell) == (1, 2)


def test_equal_cells_get_their_own_nodes():
    module = cells("a = 1", "a = 1")
    assert [module.locate(statement).cell for statement in module.body] == [1, 2]
    assert all(isinstance(statement, tree.Assign) for statement in module.body)
