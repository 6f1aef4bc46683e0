"""A hand-written statistic as it is written, such as `table["age"].median()`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.ranges import require_any_range, require_any_shift
from leakcheck.fixes.shapes import assigned_name, called, constant, mentions, receiver, root
from leakcheck.fixes.spelling import spelled
from leakcheck.fixes.tables import all_of
from leakcheck.record.derivations import Columns
from leakcheck.syntax import tree, walk

# Roles whose result is a table of groups, which may lack a group that only the other rows have.
_NOT_ONE_FIGURE = ("group", "rolling", "cross_table", "frequencies")


class Statistic(NamedTuple):
    call: tree.Call
    subject: tree.Expression
    table: tree.Name
    places: list[tree.Name]
    """Every mention of the table in the call."""
    columns: tuple[str, ...] = ()
    """Those that are read, where the statistic takes more than a change of name to move."""
    spell: Callable[[str, str], str] | None = None
    """Code for the call's result, given the table to learn from and the table to apply it to."""

    def columns_read(self, code: Code) -> Columns:
        return frozenset(self.columns) or all_of(map(code.tables.columns, self.places))

    def wanted_name(self, code: Code, *table: str) -> str:
        columns = [each for each in self.columns_read(code) or () if isinstance(each, str)]
        return "_".join([*(columns if len(columns) == 1 else table), called(self.call)]).lower()

    def of(self, code: Code, table: str) -> str:
        return (
            self.spell(table, self.table.name)
            if self.spell
            else code.text(self.call, dict.fromkeys(self.places, table))
        )


def statistic(code: Code, leak: Leak, call: tree.Node) -> Statistic:
    if compound := _by_group(code, call) or _quantile_bins(code, call):
        return compound
    libraries = code.libraries
    if not isinstance(call, tree.Call) or libraries.role(call) not in ("reduction", "association"):
        raise UnsafeError("it is not a plain summary")
    is_function = code.qualified(call.function)
    subject = next(iter(call.arguments), None) if is_function else receiver(call)
    if not subject or not (table := root(subject)) or code.bindings.binder(table) or code.qualified(table):
        raise UnsafeError("its table has no name")
    require(
        not any(libraries.role(each) in _NOT_ONE_FIGURE for each in walk([subject])), "it is a figure for each group"
    )
    places = [each for each in mentions(call) if each.name == table.name]
    require(set(places) <= set(mentions(subject)), "it reads the table twice")
    for other in mentions(call):
        require(other in places or _is_setting(code, other), "it reads a second table")
    own = leak._replace(steps=[step for step in leak.steps if step.at.site.node is call])
    if libraries.option(call, "picks"):
        require(_only_scales(code, call), "other rows may lie beyond the extreme")
        require_any_range(code, own)
    elif not _only_fills(code, call):
        require_any_shift(code, own)
    return Statistic(call, subject, table, places)


def column_of(node: tree.Expression | None) -> tuple[tree.Expression | None, str]:
    match node:
        case tree.Subscript(owner=owner, index=tree.Constant(value=str(name))) | tree.Attribute(owner=owner, name=name):
            return owner, name
    return None, ""


def quoted(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class GroupAverage(NamedTuple):
    call: tree.Call
    table: tree.Name
    keys: list[object]
    column: str
    how: str
    fills: bool


def group_average(code: Code, node: tree.Node) -> GroupAverage | None:
    """`table.groupby(keys)[column].transform(how)`, where `how` is an average or fills gaps with one."""
    call = next((each for each in (node, *code.bindings.ancestors(node)) if called(each) == "transform"), None)
    if not isinstance(call, tree.Call) or call.keywords or len(call.arguments) != 1 or not (subject := receiver(call)):
        return None
    (groups, column), how = column_of(subject), call.arguments[0]
    table = root(groups)
    if not isinstance(groups, tree.Call) or called(groups) != "groupby" or not table or receiver(groups) is not table:
        return None
    require(len(groups.arguments) == 1 and not groups.keywords, "the grouping has options")
    keys = [constant(each) for each in getattr(groups.arguments[0], "items", groups.arguments)]
    require(all(isinstance(key, str) for key in keys) and column not in keys, "the keys are not known")
    fills = re.fullmatch(r"lambda(\w+):\1\.fillna\(\1\.(\w+)\(\)\)", spelled(code.module, how))
    average = fills[2] if fills else constant(how)
    require(average in ("mean", "median"), "it is not an average")
    return GroupAverage(call, table, keys, column, str(average), bool(fills))


def _by_group(code: Code, node: tree.Node) -> Statistic | None:
    if not (found := group_average(code, node)):
        return None
    call, table, keys, column, average, fills = found
    by, picked = quoted(keys[0] if len(keys) == 1 else keys), f"[{quoted(column)}]"

    def spell(other: str, own: str) -> str:
        averages = f"{other}.groupby({by}){picked}.{average}()"
        joined = f"map({averages})" if len(keys) == 1 else f"join({averages}, on={by}){picked}"
        # A group that the other table lacks gets the figure for all its rows.
        text = f"{own}[{by}].{joined}.fillna({other}{picked}.{average}())"
        return f"{own}{picked}.fillna({text})" if fills else text

    return Statistic(call, call.function, table, [table], (*map(str, keys), column), spell)


def _quantile_bins(code: Code, call: tree.Node) -> Statistic | None:
    """`pd.qcut(table[column], count, labels=...)`. Without labels, the bins are named after their edges."""
    if not isinstance(call, tree.Call) or not code.is_library_call(call, "pandas", "qcut") or not receiver(call):
        return None
    match call:
        case tree.Call(arguments=[subject, tree.Constant(value=int(count))], keywords=[("labels", labels)]):
            table, column = column_of(subject)
        case _:
            return None
    if not isinstance(table, tree.Name):
        return None
    cut = code.text(call.function).replace("qcut", "cut")

    def spell(other: str, own: str) -> str:
        inner = f"{code.text(call.function)}({other}[{quoted(column)}], {count}, retbins=True)[1][1:-1]"
        edges = f'[-float("inf"), *{inner}, float("inf")]'
        return f"{cut}({code.text(subject, {table: own})}, {edges}, labels={code.text(labels)})"

    return Statistic(call, subject, table, [table], (column,), spell)


def _is_setting(code: Code, name: tree.Name) -> bool:
    """A module, a constant, or the name of a column."""
    if code.qualified(name) or not code.bindings.reaching(name.name, name):
        return True
    parent = code.bindings.parents[name]
    if isinstance(parent, tree.Subscript) and parent.index is name:
        return code.tables.lineup(parent) == code.tables.lineup(parent.owner)
    return isinstance(code.bindings.value(name), tree.Constant)


def _only_fills(code: Code, node: tree.Expression) -> bool:
    """Whether the figure takes part in no arithmetic, and so stays among the column's own values."""
    statement = code.bindings.statement(node)
    uses = code.bindings.loads(name) if (name := assigned_name(statement)) else []
    is_figure = isinstance(statement, tree.Assign) and statement.value is node
    around = (each for use in (node, *(uses if is_figure else ())) for each in code.bindings.ancestors(use))
    return not any(isinstance(each, tree.Binary | tree.AugmentedAssign) for each in around)


def _only_scales(code: Code, node: tree.Expression) -> bool:
    parent = code.bindings.parents[node]
    if isinstance(parent, tree.Assign) and (name := assigned_name(parent)):
        return all(_only_scales(code, use) for use in code.bindings.uses(name, parent))
    return isinstance(parent, tree.Binary) and parent.operator in "-/"
