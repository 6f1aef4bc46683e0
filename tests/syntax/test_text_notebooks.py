from tree_outline import cells, find, outline, program, script, underlined

from leakcheck.syntax import tree

DATABRICKS = """\
# Databricks notebook source
# MAGIC %md
# MAGIC Prose (with a = 1

# COMMAND ----------

# MAGIC %run
# MAGIC ./shared/setup $x="1"

# COMMAND ----------

a = spark

# COMMAND ----------

# DBTITLE 1,Query
# MAGIC %sql SELECT 1
# MAGIC FROM t

# COMMAND ----------

# MAGIC %python
# MAGIC if a:
# MAGIC   f(a)
"""

MARIMO = """\
import marimo

app = marimo.App(width="medium")

with app.setup:
    import os


@app.cell(hide_code=True)
def _(b, helper):
    c = helper(b)
    return


@app.cell
async def _(a):
    for b in a:
        pass
    return (b,)


@app.function
def helper(): pass


@app.cell
def first():
    a = 1
    return a
"""


def test_a_percent_script_reports_lines_of_the_file():
    module = script("# %%\n%%bash\nls '\n# %% [markdown]\n# Prose\n# %% Fit\n%%time\n!ls\nm = f(X)\n")
    place = module.locate(find(module, tree.Call))
    assert module.is_notebook
    assert (module.problems, place.cell, place.line, place.file_line, place.column) == ([], None, 9, 9, 5)


def test_a_marker_inside_a_function_does_not_cut_it():
    assert program(script("def f():\n    a\n# %%\n    b")) == program(script("def f():\n    a\n    b"))


def test_an_export_loses_only_the_cell_that_does_not_parse():
    module = script("# In[1]:\na = 1\n'''\n# In[2]:\nit's off\n'''\n# In[3]:\nb = 2\nc = ('''\n# In[ ]:\nd = 3\n")
    assert outline(module.body[::2]) == "[Assign([a], 1), Unreadable([b, c])]"
    assert outline(module.body[3:]) == "[Assign([d], 3)]"
    assert [(problem.location.line, problem.message[:9]) for problem in module.problems] == [(9, "this cell")]


def test_a_databricks_export():
    module = script(DATABRICKS)
    assert program(module) == "Run(./shared/setup); Assign([a], spark); If(a, [Evaluate(Call(f, [a], []))], [])"
    place = module.locate(find(module, tree.Call))
    assert (place.line, underlined(place)) == (24, "f(a)")


def test_databricks_cells_in_a_notebook():
    assert program(cells("%sql\nSELECT * FROM t", "%md # It's prose\nmore (", "%sql SELECT 1\na")) == "Evaluate(a)"


def test_marimo_cells_run_in_dependency_order():
    module = script(MARIMO)
    assert [module.text(statement) for statement in module.body[2:]] == [
        "import os",
        "def helper():",
        "a = 1",
        "for b in a:",
        "c = helper(b)",
    ]
    assert module.body[3].decorators == []
    assert module.statement_of(module.body[-1].value) is module.body[-1]


def test_marimo_cells_in_a_cycle_are_kept():
    module = script(MARIMO.replace("def first():", "def first(b):"))
    assert [module.text(statement) for statement in module.body[4:]] == ["c = helper(b)", "for b in a:", "a = 1"]


def test_a_cell_that_marimo_could_not_parse_is_reported():
    (problem,) = script(MARIMO + "app._unparsable_cell(r'''\n  a = (\n''', name='_')\n").problems
    assert (problem.code, problem.location.line) == ("LC001", 30)
