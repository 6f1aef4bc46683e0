"""Fuzz the front end with atheris (`pip install atheris`).

    python benchmarks/fuzz.py notebook|magics|lowering [libFuzzer flags, such as -max_total_time=600]

Any exception is a failure, and so is a position outside the text. Failing inputs are saved in the working directory.
"""

import ast
import json
import sys
import tempfile
import warnings
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["leakcheck"]):
    import leakcheck.sources.notebook
    import leakcheck.syntax.marimo  # noqa: F401
    from leakcheck.sources import Document, comments, document_from_bytes, document_from_cells, document_from_text
    from leakcheck.syntax import Module, parse, tree, walk

PYTHON = [
    "import a.b as c, d\nfrom .e import (f as g, h,)\nfrom . import *\n",
    "x: int = f(a, *b, c=1, **d)[1:2, ::3].e  # note\ny += -x ** 2 if a < b <= c else not d\n",
    "@a.b(1)\nasync def f(a, /, b=1, *c: int, d, **e) -> int:\n    global g\n    yield from await h\n    return\n",
    "class A(B, c=D):\n\tx: int\n\tdef f[T](self): del a, b; assert c, d; raise E from f\n",
    "for a, *b in c:\n    if a: break\n    elif b: continue\n    else: pass\nelse:\n    while (n := 1): n\n",
    "try:\n    with (a as b, c): pass\nexcept (E, F) as e: pass\nelse: a\nfinally: b\n",
    "match a:\n    case 1 | None: b\n    case [c, *d] if e: f\n    case {'g': h, **i} | J(k, l=m) as n: o\n",
    "x = [a for a in b if c], {a: b for a, b in c}, {*a}, {**a, 1: 2.5e3j}, (lambda a=1: a), ...\ntype T = int\n",
    "s = f'a{b!r:>{c}}{{d}}' 'e\\n\\N{DASH}' rf'''{f['g']=}\n''' + b'\\x00' \\\n    + t'{é}'\n",
]
MAGICS = [
    "%%time\nx = 1\n%time y = f(x)  # note\n!ls \\\n  -l\nz = !ls\nif x:\n    %matplotlib inline\nnp.sum?\n",
    "%%timeit -n 1 -r2 a = 1\nb = a\n",
    "%%capture out\n%%prun -s x\nt = %timeit -o f()\nu = %time g()\n%run -i 'a b.py' c\n",
    ">>> for a in b:\n...     c\n",
    "In [1]: if a:\n   ...:     b\n",
    "pip install a\ncd ..\n/f a\n,f a\n",
    "# In[1]:\nget_ipython().run_cell_magic('time', '', 'a = \\'b\\'\\n%time c')\n# In[2]:\nprint 1\n",
    "# %%\n%%bash\nls '\n# %% [markdown]\n'''\n# %%\n'''\nx = get_ipython().magic('time f()')\n",
    "# Databricks notebook source\n# MAGIC %run\n# MAGIC ./a\n\n# COMMAND ----------\n\n# MAGIC %python\n# MAGIC a\n",
    "import marimo\napp = marimo.App()\nwith app.setup:\n    a\n@app.cell\ndef _(b):\n    c = b\n    return (c,)\n"
    "@app.cell()\ndef _():\n    b = 1\n    return b\napp._unparsable_cell('(')\n",
]
CELLS = [
    {"cell_type": "code", "source": ["a = 1\r\n", "é # b"], "metadata": {"tags": ["c"]}, "outputs": [{"d": [1.5]}]},
    {"cell_type": "markdown", "source": "# e"},
    {"cell_type": "code", "input": "f(\n)", "metadata": {"vscode": {"languageId": "python"}}},
]
NOTEBOOKS = [
    json.dumps({"cells": CELLS, "metadata": {"kernelspec": {"language": "python"}}, "nbformat": 4}, indent=1),
    json.dumps({"worksheets": [{"cells": CELLS}], "metadata": {"language_info": {"name": "R"}}}, ensure_ascii=False),
]


def exercise(document: Document) -> Module:
    module = parse(document)
    places = [problem.location for problem in module.problems] + [comment.location for comment in comments(document)]
    for node in walk(module.body):
        places.append(module.locate(node))
        assert "\n" not in module.text(node)
        assert isinstance(module.statement_of(node), tree.Statement)
    for place in places:
        assert (1, 1) <= (place.line, place.column) <= (place.end_line, place.end_column)
        assert len(place.lines) == place.end_line - place.line + 1
        assert place.end_column <= len(place.lines[-1]) + 1
        assert 1 <= place.file_line <= place.file_end_line
    return module


def notebook(data: bytes) -> None:
    exercise(document_from_bytes(Path("a.ipynb"), data))


def magics(data: bytes) -> None:
    exercise(document_from_cells(Path("a.ipynb"), [data.decode(errors="replace")]))
    exercise(document_from_bytes(Path("a.py"), data))


def lowering(data: bytes) -> None:
    """Also: in valid Python, no name is lost or misplaced."""
    document = document_from_text(Path("a.py"), data.decode(errors="replace"))
    module = exercise(document)
    try:
        expected = ast.parse(document.cells[0].text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    if module.problems:
        import libcst

        try:
            libcst.parse_module(document.cells[0].text)
        except Exception:
            return
        assert "limit" in module.problems[0].message, module.problems[0].message
        return
    assert sum(isinstance(node, ast.Assign) for node in expected.body) <= len(module.body)
    for node in walk(module.body):
        if isinstance(node, tree.Name) and node.name.isidentifier():
            assert module.text(node) == node.name


def main() -> None:
    targets = {"notebook": (notebook, NOTEBOOKS), "magics": (magics, MAGICS), "lowering": (lowering, PYTHON)}
    if len(sys.argv) < 2 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    target, seeds = targets[sys.argv[1]]
    warnings.simplefilter("ignore")
    folder = Path(tempfile.mkdtemp(prefix="leakcheck-fuzz-"))
    for number, seed in enumerate(seeds):
        (folder / str(number)).write_text(seed, encoding="utf-8")
    atheris.Setup([sys.argv[0], str(folder), "-max_len=1000", "-timeout=20", *sys.argv[2:]], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
