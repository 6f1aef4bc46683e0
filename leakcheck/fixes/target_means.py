"""Averages by group that read the labels: of the target by a category, or of a feature by class."""

from __future__ import annotations

from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import method_call
from leakcheck.fixes.shapes import assigned_name, called, constant, receiver
from leakcheck.fixes.statistics import GroupAverage, column_of, group_average, quoted
from leakcheck.syntax import tree

_NOT_PLAIN = "the features are computed from the labels by hand, and not as a plain mean for each category"


def by_class(code: Code, leak: Leak, node: tree.Node) -> GroupAverage | None:
    """Gaps filled by class. Held-out rows have no class to go by, so all get the figure of the training rows."""
    found = group_average(code, node)
    if not found or not any([each.fit.target_name] == found.keys for each in leak.evaluations):
        return None
    parent = code.bindings.parents[found.call]
    require(found.fills or code.libraries.option(parent, "fills"), "the feature is nothing but a figure for each class")
    return found


class TargetMean(NamedTuple):
    value: tree.Expression
    """Gives each row its category's mean."""
    sources: list[tree.Expression]
    picks: tuple[str, str]
    """After each source, these give the categories as a frame, and the labels."""


def target_mean(code: Code, node: tree.Node) -> TargetMean:
    found = group_average(code, node)
    if found and found.how == "mean" and not found.fills and len(found.keys) == 1:
        return TargetMean(found.call, [found.table] * 2, (f"[{quoted(found.keys)}]", f"[{quoted(found.column)}]"))
    if not isinstance(node, tree.Call) or (called(node), *map(constant, node.arguments)) not in _MEANS:
        raise UnsafeError(_NOT_PLAIN)
    labels, pick, table, key = _grouped(code, receiver(node))
    value, own = (node, table) if called(node) == "transform" else _looked_up(code, node, table, key)
    table, labels = own, own if code.text(labels) == code.text(table) else labels
    return TargetMean(value, [table, labels], (f"[{quoted([key])}]", pick))


_MEANS = (("mean",), ("agg", "mean"), ("transform", "mean"))


def _grouped(code: Code, groups: tree.Expression | None) -> tuple[tree.Expression, str, tree.Expression, str]:
    """The labels with their subscript, and the table with its key: of `t.groupby(k)[y]` or `y.groupby(t[k])`."""
    owner, column = column_of(groups)
    call = owner or groups
    if isinstance(call, tree.Call) and code.libraries.role(call) == "group" and not call.keywords:
        labels, by = receiver(call), next(iter(call.arguments), None)
        table, key = (labels, constant(by)) if isinstance(constant(by), str) else column_of(by)
        if labels and table and code.tables.container(table) == "pandas":
            return labels, f"[{quoted(column)}]" if owner else "", table, str(key)
    raise UnsafeError(_NOT_PLAIN)


def _looked_up(
    code: Code, means: tree.Expression, table: tree.Expression, key: str
) -> tuple[tree.Expression, tree.Expression]:
    """The one `table[key].map(means)`, and its table."""
    bindings = code.bindings
    if (call := method_call(code, means)) and code.libraries.role(call) == "layout" and not call.arguments:
        means = call
    statement = bindings.statement(means)
    name = assigned_name(statement) if getattr(statement, "value", None) is means else None
    uses = [use for use in bindings.uses(name, statement) if not code.is_only_shown(use)] if name else [means]
    lookup = bindings.parents[uses[0]] if len(uses) == 1 else None
    if not isinstance(lookup, tree.Call) or not code.libraries.option(lookup, "elementwise"):
        raise UnsafeError(_NOT_PLAIN)
    owner, column = column_of(receiver(lookup))
    require(owner and (code.text(owner), column) == (code.text(table), key), _NOT_PLAIN)
    require(code.means_the_same(table, bindings.statement(lookup)), "the table changes before the means are looked up")
    fill = method_call(code, lookup)
    # The encoder gives a new category the overall mean itself.
    return fill if fill and code.libraries.option(fill, "fills") else lookup, owner or table
