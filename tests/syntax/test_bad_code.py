import gc
import sys
from functools import partial

import pytest
from tree_outline import cells, outline, script, underlined

import leakcheck
from leakcheck.syntax import limits, parsers, tree, walk
from leakcheck.syntax.assigned import names_seemingly_assigned

pytestmark = pytest.mark.usefixtures("each_parser")


@pytest.mark.parametrize(
    ("cell", "cause", "line", "written"),
    [
        ("b = 1\nprint 'b'", "Python 2", 2, "print 'b'"),
        ("b = 1\n\n# note\né = 'é' $ 2", "invalid syntax", 4, "$ 2"),
        ("b = f(1,\n  2", "left open", 1, "b = f(1,"),
        ("b = 1\n%time f(1,\n2)", "left open", 2, "f(1,"),
        ("b = 1\n%time f'''\n%time '''", "left open", 2, "f'''"),
        ("b = 1\ntimeit f(\n) % 2", "left open", 2, "f("),
        ("b = 1\nThis is prose, isn't it.", "invalid syntax", 2, "'t it."),
        ("%%time\nb = = 1", "invalid syntax", 2, "= 1"),
        ("b = 1\n\n(c): int = 2", "invalid syntax (unexpected parenthesized", 3, "(c): int = 2"),
        ("b = 1\nimport\u00a0c", "U+00A0 no-break space", 2, "\u00a0c"),
        ("b = 1\nc = \u201cd\u201d", "left double quotation mark", 2, "\u201cd\u201d"),
        ("b = 1\n  c = 2", "indentation", 2, "c = 2"),
        ("b = 1 \\ \n + 2", "invalid syntax", 1, "\\ "),
        ("b = 1\n<<<<<<< HEAD\n=======\n>>>>>>> x", "merge-conflict markers", 2, "<<<<<<< HEAD"),
    ],
)
def test_a_cell_that_does_not_parse_costs_only_itself(cell, cause, line, written):
    module = cells("a = 1", cell, "c = 2")
    (problem,) = module.problems
    assert (problem.code, problem.severity, problem.location.cell) == ("LC001", "warning", 2)
    assert cause in problem.message
    assert (problem.location.line, underlined(problem.location)) == (line, written)
    assert [type(statement) for statement in module.body] == [tree.Assign, tree.Unreadable, tree.Assign]
    assert "b" in module.body[1].names


def test_a_script_keeps_the_statements_that_parse_and_gets_one_finding():
    module = script("a = 1\nif a:\n    b = 2\n    b b\nc = 3\nc c\n'''\nd = 4\n")
    assert outline(module.body) == "[Assign([a], 1), Unreadable([b]), Assign([c], 3), Unreadable([]), Unreadable([d])]"
    assert [module.locate(statement).line for statement in module.body] == [1, 4, 5, 6, 7]
    (problem,) = module.problems
    assert problem.message.startswith("part of this file was not analysed")
    assert problem.location.line == 4


@pytest.mark.parametrize(
    "text",
    ["def f(:\n    pass\n", "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> x\n", "a\n" + "$\n" * 2_000],
    ids=["nothing parses", "conflict", "not Python"],
)
def test_a_script_that_cannot_be_salvaged_is_left_out_whole(text):
    module = script(text)
    assert [type(statement) for statement in module.body] == [tree.Unreadable]
    assert [problem.message.partition(":")[0] for problem in module.problems] == ["this file was not analysed"]


def test_names_are_guessed_from_code_that_does_not_parse():
    text = (
        "a, (b, *c) = d = no\n  e[no] = 1\nf.no += 1\ng -= 1\nh.fillna(0, inplace=True)\nfor i, j in no:\n"
        "def k(no=1):\nno(no, no=1)\nno.no(no=1)\nno == 1\n# no = 1\n"
    )
    assert names_seemingly_assigned(text) == list("abcdefghijk")


DEEP = {
    "sum": lambda n: "a" + " + a" * n,
    "power": lambda n: "a" + " ** a" * n,
    "signs": lambda n: "-" * n + "a",
    "calls": lambda n: "a" + ".b()" * (n // 2),
    "strings": lambda n: "(" + "'a'\n" * n + ")",
    "conditionals": lambda n: "a if a else " * n + "a",
    "lambdas": lambda n: "lambda a, b: " * (n // 2) + "a",
    "clauses": lambda n: "[a " + "for a, b in c " * (n // 2) + "]",
    "sums in brackets": lambda n: "(" * 10 + "a" + (" + a" * (n // 10) + ")") * 10,
    "branches": lambda n: "if a: b\n" + "elif a:\n b\n" * n,
    "cases": lambda n: "match a:\n" + " case 1: b\n" * n,
    "brackets": lambda n: "[" * (n // 5) + "]" * (n // 5),
    "f-strings": lambda n: "f'{" * (n // 5) + "a" + "}'" * (n // 5),
}


@pytest.mark.parametrize("shape", DEEP)
def test_deep_code_within_the_limits_is_lowered_and_located(shape):
    module = cells(DEEP[shape](limits.MAX_DEPTH - 20))
    assert module.problems == []
    assert all(module.locate(node).cell == 1 for node in walk(module.body))


@pytest.mark.parametrize("size", [limits.MAX_DEPTH + 20, 30_000])
@pytest.mark.parametrize("shape", DEEP)
def test_deeper_code_is_refused_before_it_can_crash_the_parser(shape, size):
    module = cells(DEEP[shape](size), "a = 1")
    assert ["limit" in problem.message for problem in module.problems] == [True]
    assert isinstance(module.body[1], tree.Assign)


def test_width_is_not_depth():
    module = script("a = [" + "f(-1.5, 'a' + b.c)," * 2_000 + "]\ndef f():\n" + " if a: b\n elif c: d\n" * 1_100)
    assert module.problems == []


def test_a_huge_statement_is_refused():
    (problem,) = cells("[" + "1," * (limits.MAX_TOKENS // 2) + "]").problems
    assert "tokens" in problem.message


def test_endlessly_nested_magics_are_refused():
    (problem,) = cells("%time " * 5_000 + "a").problems
    assert "nested too deeply" in problem.message


def fail_with(monkeypatch, error):
    def parser(_):
        raise error

    monkeypatch.setattr(parsers, "public_parser", parser)
    monkeypatch.setattr(parsers, "direct_parser", lambda: partial(parsers._with_stand_in, parser))


def test_a_panic_in_the_parser_is_a_finding(monkeypatch):
    panic = type("PanicException", (BaseException,), {})
    fail_with(monkeypatch, (panic("index out of bounds")))
    (problem,) = script("a = 1").problems
    assert "the parser panicked: index out of bounds" in problem.message


def test_an_interrupt_passes_through_and_leaves_the_process_as_it_was(monkeypatch):
    before = sys.getrecursionlimit(), gc.isenabled(), sys.modules.get("libcst")
    fail_with(monkeypatch, (KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        script("a = 1")
    assert (sys.getrecursionlimit(), gc.isenabled(), sys.modules.get("libcst")) == before


def test_a_mixture_of_tabs_and_spaces_that_python_accepts_is_read(programs):
    body = f"def main():\n    if True:\n\t    while True:\n\t        break\n\t    {programs.score}"
    source = programs.start + programs.select + body + "main()\n"
    compile(source, "<source>", "exec")
    assert [finding.code for finding in leakcheck.check_source(source).findings] == ["LC101"]
