"""Getting at a step's input from a later statement."""

from __future__ import annotations

from collections.abc import Collection

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, require
from leakcheck.fixes.lines import Line
from leakcheck.fixes.shapes import mentions, root
from leakcheck.syntax import tree


def original(code: Code, given: tree.Expression, at: tree.Statement, gone: Collection[Line], edits: list[Edit]) -> str:
    """Code for the value that `given` had, if need be under a new name, once some lines are gone."""
    bindings = code.bindings
    own, ignored = bindings.statement(given), {node for line in gone for node in (line.statement, *line.nodes)}
    if own is at:
        return code.text(given)
    top = next((each for each in bindings.enclosing(own) if bindings.precedes(each, at)), None)
    require(top, "the step may not have run")
    assert top is not None
    require(code.tables.is_unchanged(given, top, at, [line.statement for line in gone]), "the input is edited in place")
    if all(
        set(bindings.reaching(each.name, at)) <= {*bindings.reaching(each.name, top), *ignored}
        for each in mentions(given)
    ):
        return code.text(given)
    table = root(given)
    name = code.fresh(f"{table.name if table else 'rows'}_raw", given)
    edits.append(code.before(top, f"{name} = {code.text(given)}"))
    return name
