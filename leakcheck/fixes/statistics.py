"""A hand-written statistic as it is written, such as `table["age"].median()`."""

from __future__ import annotations

import json
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.shapes import assigned_name, called, constant, mentions, receiver, root
from leakcheck.syntax import tree, walk

_EXTREMES = ("min", "max", "nanmin", "nanmax")
_REDUCTIONS = (*_EXTREMES, "mean", "median", "mode", "std", "var", "quantile", "corr", "nanmean", "nanmedian", "nanstd")
# A table of groups may lack a group that only the other rows have.
_NOT_ONE_FIGURE = ("groupby", "rolling", "expanding", "ewm", "resample", "pivot_table", "value_counts")


class Statistic(NamedTuple):
    call: tree.Call
    subject: tree.Expression
    table: tree.Name
    places: list[tree.Name]
    """Every mention of the table in the call."""
    keys: tuple[str, ...] = ()
    """The key and the column of `table.groupby(key)[column].transform(summary)`."""

    def selections(self, code: Code) -> list[tree.Expression]:
        """The parts of the table that are read."""
        return [code.lineage.selection(each, self.subject) for each in self.places]

    def of(self, code: Code, table: str) -> str:
        if self.keys:
            key, column = (json.dumps(each, ensure_ascii=False) for each in self.keys)
            summary = f"[{column}].{constant(self.call.arguments[0])}()"
            # A group that the other table lacks gets the figure for all its rows.
            return f"{self.table.name}[{key}].map({table}.groupby({key}){summary}).fillna({table}{summary})"
        return code.text(self.call, dict.fromkeys(self.places, table))


def statistic(code: Code, call: tree.Node) -> Statistic:
    if by_group := _by_group(call):
        return by_group
    if not isinstance(call, tree.Call) or called(call) not in _REDUCTIONS:
        raise UnsafeError("it is not a plain summary")
    is_function = code.qualified(call.function).startswith(("numpy.", "statistics."))
    subject = next(iter(call.arguments), None) if is_function else receiver(call)
    if not subject or not (table := root(subject)) or code.bindings.binder(table) or code.qualified(table):
        raise UnsafeError("its table has no name")
    require(not any(called(each) in _NOT_ONE_FIGURE for each in walk([subject])), "it is a figure for each group")
    places = [each for each in mentions(call) if each.name == table.name]
    require(set(places) <= set(mentions(subject)), "it reads the table twice")
    for other in mentions(call):
        require(other in places or _is_setting(code, other), "it reads a second table")
    if called(call) in _EXTREMES:
        require(_only_scales(code, call), "other rows may lie beyond the extreme")
    return Statistic(call, subject, table, places)


def _by_group(call: tree.Node) -> Statistic | None:
    if not isinstance(call, tree.Call) or called(call) != "transform" or call.keywords or len(call.arguments) != 1:
        return None
    match receiver(call):
        case (
            tree.Subscript(owner=groups, index=tree.Constant(value=str(column)))
            | tree.Attribute(owner=groups, name=column)
        ) as subject:
            match groups, constant(call.arguments[0]):
                case tree.Call(
                    function=tree.Attribute(name="groupby", owner=tree.Name() as table),
                    arguments=[tree.Constant(value=str(key))],
                    keywords=[],
                ), "mean" | "median":
                    return Statistic(call, subject, table, [table], (key, column))
    return None


def _is_setting(code: Code, name: tree.Name) -> bool:
    """A module, a constant, or the name of a column."""
    if code.qualified(name) or not code.bindings.reaching(name.name, name):
        return True
    parent = code.bindings.parents[name]
    if isinstance(parent, tree.Subscript) and parent.index is name:
        return code.lineage.version(parent).rows == code.lineage.version(parent.owner).rows
    return isinstance(code.bindings.value(name), tree.Constant)


def _only_scales(code: Code, node: tree.Expression) -> bool:
    parent = code.bindings.parents[node]
    if isinstance(parent, tree.Assign) and (name := assigned_name(parent)):
        return all(_only_scales(code, use) for use in code.bindings.uses(name, parent))
    is_binned = any(called(each) in ("cut", "log", "log1p", "sqrt") for each in code.bindings.ancestors(node))
    return isinstance(parent, tree.Binary) and parent.operator in "-/" and not is_binned
