"""Getting at a step's input from a later statement."""

from __future__ import annotations

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, require
from leakcheck.fixes.shapes import mentions, root
from leakcheck.syntax import tree


def original(
    code: Code, given: tree.Expression, at: tree.Statement, removed: tree.Statement | None, edits: list[Edit]
) -> str:
    """Code for the value that `given` had, if need be under a new name. `removed` is a statement that is to go."""
    bindings = code.bindings
    own = bindings.statement(given)
    require(bindings.precedes(own, at), "the step may not have run")
    names = mentions(given)
    require(code.tables.is_unchanged(given, own, at), "the input is edited in place")
    if all(bindings.reaching(each.name, at) in (bindings.reaching(each.name, own), [removed]) for each in names):
        return code.text(given)
    table = root(given)
    name = code.fresh(f"{table.name if table else 'rows'}_raw", given)
    edits.append(code.before(own, f"{name} = {code.text(given)}"))
    return name
