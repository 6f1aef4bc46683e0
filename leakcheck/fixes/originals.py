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
    own = bindings.statement(given)
    if own is at:
        return code.text(given)
    top = next((each for each in bindings.enclosing(own) if bindings.precedes(each, at)), None)
    require(top, "the step may not have run")
    assert top is not None
    is_left = code.tables.is_unchanged(given, top, at, [line.statement for line in gone], whole=True)
    is_copyable = code.tables.container(given) and isinstance(given, tree.Name | tree.Subscript) and top is own
    require(is_left or is_copyable, "the input is edited in place")
    if is_left and all(_keeps_value(code, each.name, top, at, gone) for each in mentions(given)):
        return code.text(given)
    table = root(given)
    name = code.fresh(f"{table.name if table else 'rows'}_raw", given)
    edits.append(code.before(top, f"{name} = {code.text(given)}" + ("" if is_left else ".copy()")))
    return name


def _keeps_value(code: Code, name: str, start: tree.Statement, end: tree.Statement, gone: Collection[Line]) -> bool:
    """Whether only lines that are to go bind a name between two statements."""
    bindings = code.bindings
    removed = {bindings.statement(store) for line in gone for store in line.stores if store.name == name}
    own = (each for each in bindings.binding(name) if bindings.scope(each) is bindings.scope(end))
    between = {each for each in own if bindings.number(start) <= bindings.number(each) < bindings.number(end)}
    return between <= removed and set(bindings.reaching(name, end)) <= removed.union(bindings.reaching(name, start))
