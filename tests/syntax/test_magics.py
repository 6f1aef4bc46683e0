import contextlib
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from IPython.core.inputtransformer2 import TransformerManager
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config
from tree_outline import cells, find, program, script, underlined

from leakcheck.syntax import tree, walk, walk_statements

CELLS = [
    ("%%time\na = 1", "Assign([a], 1)"),
    ("\n  \n%%time\n  a = 1\n", "Assign([a], 1)"),
    ("%%capture out\n%%time\n%time a = 1", "Assign([a], 1)"),
    ("%%prun -q -s time -l 1 a = 1\nb = 2", "Assign([a], 1); Assign([b], 2)"),
    ("%time a = 1", "Assign([a], 1)"),
    ("%time --no-raise-error a = 1", "Assign([a], 1)"),
    ("a = %time 1", "Assign([a], 1)"),
    ("%timeit -n1 -r 1 -q a = 1\nb = 2", "Isolated([Assign([a], 1)]); Assign([b], 2)"),
    ("%%timeit -q -n 1 -r1 a = 1\nb = a", "Isolated([Assign([a], 1), Assign([b], a)])"),
    ("a = %timeit -o -n1 -r1 b = 1", "Isolated([Assign([b], 1)]); Assign([a], Opaque())"),
    ("a = %pwd\nb = 2", "Assign([a], Opaque()); Assign([b], 2)"),
    ("if 1:\n    %pwd\nelse:\n    %time 2\na = 1", "If(1, [], [Evaluate(2)]); Assign([a], 1)"),
    ("a = (5\n% 2\n!= 1)", "Assign([a], Compare(!=, Binary(%, 5, 2), 1))"),
    ("a = 5 \\\n% 2", "Assign([a], Binary(%, 5, 2))"),
    ("a = '''\n%time b = 1\n!c?'''", "Assign([a], '\\n%time b = 1\\n!c?')"),
    ("history = 1\nsystem = 2", "Assign([history], 1); Assign([system], 2)"),
    ("time a = 1", "Assign([a], 1)"),
    (">>> if 1:\n...     a = 1\n>>> b = 2", "If(1, [Assign([a], 1)], []); Assign([b], 2)"),
    ("In [9]: if 1:\n   ...:     a = 1\nIn [10]: b = 2", "If(1, [Assign([a], 1)], []); Assign([b], 2)"),
    ("    a = 1\n    if a:\n        b = 2", "Assign([a], 1); If(a, [Assign([b], 2)], [])"),
    ("a = 1  # why?", "Assign([a], 1)"),
]
# These would start programs, write files or page help if they ran.
CELLS_NOT_TO_RUN = [
    ("a = !ls (\n!echo it's \\\n  more\n!!b\nc = 1", "Assign([a], Opaque()); Assign([c], 1)"),
    ("np.sum?\na[0]??\n?b\n%time?\n%%time?\nnp.*load*?\nc = 1", "Assign([c], 1)"),
    ("%%time?\na = 1", "Assign([a], 1)"),
    ("%%writefile a.txt\n  ragged '''\n text (", ""),
    ("%%bash\na=1", ""),
    ("%%python\na = 1", "Isolated([Assign([a], 1)])"),
    ("%%script python3\na = 1", "Isolated([Assign([a], 1)])"),
    ("%%script false\na = 1", ""),
    ("%%writefile a.py\na = 1", ""),
    ("%%R -i b\na = f(b)", ""),
    ("%%memit -r 2 a = 1\nb = 2", "Assign([a], 1); Assign([b], 2)"),
    ("%%memit -r 2\nb = 2", "Assign([b], 2)"),
    ("%memit -q a = 1", "Assign([a], 1)"),
    ("%lprun -f m.f -u 1e-3 -T out.txt f()", "Evaluate(Call(f, [], []))"),
    ("%%wandb team/project -h 400\na = 1", "Assign([a], 1)"),
    ("%%unheard_of --of it\n%%time\na = 1\npip install b", "Assign([a], 1)"),
    ("%%unheard_of\nMATCH (n) RETURN n", ""),
    ("%%unheard_of\nit's (", ""),
    ("if a:\n    %unheard_of -n 3 b = f()", "If(a, [Assign([b], Call(f, [], []))], [])"),
    ("%unheard_of on\n%unheard_of a=1\n%unheard_of count(*) from b\nc = 1", "Assign([c], 1)"),
    ("%config A.b = set()\n%env a=f()\n%sql select(a)\n!f(a)", ""),
    ("%%time", ""),
    ("%%timeit\n# nothing", "Isolated([])"),
    ("pip install a==1.0", ""),
    ("cd ../a", ""),
    ("a = await b", "Assign([a], b)"),
    ("%run a.py\n%run -i -t -N 3 '../b c.ipynb' --d\n%run -m e.f", "Run(a.py); Run(../b c.ipynb); Run(e/f.py)"),
]


@pytest.mark.parametrize(("cell", "expected"), CELLS + CELLS_NOT_TO_RUN)
def test_a_cell_reads_as_ipython_s_translation_of_it_does(cell, expected):
    assert program(cells(cell)) == expected
    assert program(script(f"# %%\n{cell}\n# %%\npass")) == expected
    assert program(script(f"# In[1]:\n{translated(cell)}")) == expected


def translated(cell):
    """What IPython runs, and what an export to a script holds."""
    return TransformerManager().transform_cell(cell)


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    config = Config({"HistoryManager": {"enabled": False}})
    instance = InteractiveShell.instance(config=config, ipython_dir=str(tmp_path_factory.mktemp("ipython")))
    yield instance
    instance.restore_sys_module_state()
    InteractiveShell.clear_instance()


@pytest.mark.parametrize("cell", [cell for cell, _ in CELLS])
def test_the_names_that_outlive_a_cell_are_those_that_ipython_keeps(shell, cell):
    shell.reset(new_session=False)
    with contextlib.redirect_stdout(io.StringIO()):
        shell.run_cell(cell).raise_error()
    shared = [statement for statement in cells(cell).body if not isinstance(statement, tree.Isolated)]
    ours = {statement.targets[0].name for statement in walk_statements(shared) if isinstance(statement, tree.Assign)}
    assert ours == {"a", "b", "history", "system"} & set(shell.user_ns)


PIECES = [
    "a = f(1)",
    "b = (2\n% 3)",
    "c = '''\n!no\n'''",
    "d = {'%': '?'}  # what?",
    "e = !ls -l",
    "g[h == 1], i = %sx ls",
    '!echo "it\'s ("',
    "!a \\\n  b = 1",
    "%matplotlib inline",
    "%time j = k(l=1)",
    "%timeit -n 3 m()",
    "n.o?",
    "# comment",
    "",
]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.sampled_from(["", "\n", "%%time\n", "%%capture\n", "%%timeit\n", "%%sh\n"]),
    st.lists(st.tuples(st.sampled_from(["{}", "if p:\n    {}\n    q"]), st.sampled_from(PIECES)), max_size=6),
)
def test_mixed_cells_read_as_ipython_s_translation_of_them_does(header, pieces):
    cell = header + "\n".join(frame.format(piece) for frame, piece in pieces) + "\n"
    module = cells(cell)
    assert program(module) == program(script(translated(cell)))
    for node in walk(module.body):
        if isinstance(node, tree.Name):
            assert underlined(module.locate(node)) == node.name


def test_a_comment_defeats_a_cell_magic():
    assert "run_cell_magic" not in translated("# note\n%%timeit\na = 1")
    assert program(cells("# note\n%%timeit\na = 1")) == "Assign([a], 1)"


def test_an_automagic_is_guessed_only_when_python_fails():
    assert program(cells("time -a")) == "Evaluate(Binary(-, time, a))"
    assert (
        program(cells("pip install a\nhistory = 1\ntime -= 1")) == "Assign([history], 1); AugmentedAssign(time, -, 1)"
    )


def test_a_doctest_keeps_its_prompts():
    assert program(script("'''\n>>> a\n'''")) == "Evaluate('\\n>>> a\\n')"


@pytest.mark.parametrize("cell", ["%%memit\na = = 1", "%memit a = = 1", "%%unheard_of\nprint 'a'", "%%a\n" * 50 + "b"])
def test_python_that_cannot_be_read_under_a_magic_is_reported(cell):
    assert [problem.code for problem in cells(cell).problems] == ["LC001"]


def test_a_body_in_triple_quotes_is_read():
    module = script("get_ipython().run_cell_magic('memit', '', \"\"\"\na = 'b'\nc = d\n\"\"\")")
    assert program(module) == "Assign([a], 'b'); Assign([c], d)"
    assert module.locate(module.body[1]).line == 3


def test_databricks_cell_under_a_profiler_is_read():
    assert program(script("# Databricks notebook source\n# MAGIC %memit a = 1")) == "Assign([a], 1)"


def test_older_exports_are_read():
    assert program(script("get_ipython().magic(u'time a = 1')")) == "Assign([a], 1)"


def test_other_uses_of_the_shell_stay_python():
    assert program(script("a = get_ipython()")) == "Assign([a], Call(get_ipython, [], []))"


def test_magic_statements_have_places():
    module = cells("a = 1\n%run b.py\n%timeit c\nd = !ls -l")
    kinds = (tree.Run, tree.Isolated, tree.Opaque)
    assert [module.text(find(module, kind)) for kind in kinds] == ["%run b.py", "%timeit c", "!ls -l"]
