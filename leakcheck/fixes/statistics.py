"""A hand-written statistic as it is written, such as `table["age"].median()`."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.learners import method_call
from leakcheck.fixes.ranges import require_any_range, require_any_shift
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, mentions, receiver, root
from leakcheck.fixes.spelling import spelled
from leakcheck.fixes.tables import all_of
from leakcheck.record.derivations import Columns
from leakcheck.syntax import tree, walk

# Roles whose result is a table of groups, which may lack a group that only the other rows have.
_NOT_ONE_FIGURE = ("group", "rolling", "cross_table", "frequencies")


class Statistic(NamedTuple):
    call: tree.Expression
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
    if compound := _by_group(code, call) or _bins(code, call):
        return compound
    libraries = code.libraries
    if not isinstance(call, tree.Call) or libraries.role(call) not in ("reduction", "association", "frequencies"):
        raise UnsafeError("it is not a plain summary")
    subject = code.subject(call)
    if not subject or not (table := root(subject)) or code.qualified(table):
        raise UnsafeError("its table has no name")
    places = [each for each in mentions(call) if each.name == table.name]
    require(set(places) <= set(mentions(subject)), "it reads the table twice")
    for other in mentions(call):
        require(other in places or is_setting(code, other), "it reads a second table")
    found = Statistic(call, subject, table, places)
    own = leak._replace(steps=[step for step in leak.steps if step.at.site.node is call])
    if libraries.option(call, "picks"):
        require(_only_scales(code, call), "other rows may lie beyond the extreme")
        require_any_range(code, own)
    elif not _only_fills(code, call) and libraries.role(call) != "frequencies":
        require_any_shift(code, own)
    is_grouped = any(libraries.role(each) in _NOT_ONE_FIGURE for each in walk([subject]))
    if is_grouped or (libraries.role(call) == "frequencies" and not _takes_commonest(code, call)):
        return _for_every_key(code, call, found)
    return _in_each_column(code, found) if code.bindings.binder(table) else found


def _takes_commonest(code: Code, counts: tree.Call) -> bool:
    outer = list(code.bindings.ancestors(counts))[:2]
    return len(outer) == 2 and code.text(outer[1]).removeprefix(code.text(counts)) in (".idxmax()", ".index[0]")


def _for_every_key(code: Code, call: tree.Call, found: Statistic) -> Statistic:
    """Counts, or averages by group. Later code may look up any key of its own table, so each keeps an entry."""
    subject, table = found.subject, found.table
    groups, column = column_of(subject)
    is_count = code.libraries.role(call) == "frequencies"
    key = column if is_count else constant(argument(groups, 0, "by")) if isinstance(groups, tree.Call) else None
    owner = groups if is_count or not isinstance(groups, tree.Call) else receiver(groups)
    is_plain = is_count or (
        code.libraries.option(call, "averages") and len(found.places) == 1 and not getattr(groups, "keywords", ())
    )
    is_named = owner is table and isinstance(key, str) and not code.bindings.binder(table)
    require(is_plain and is_named and not call.arguments and not call.keywords, "it is a figure for each group")
    order = "" if _ignores_order(code, call) else ".sort_values(ascending=False)" if is_count else ".sort_index()"

    def spell(other: str, own: str) -> str:
        figures, keys = found.of(code, other), f"{own}[{quoted(key)}].dropna().unique()"
        if is_count:  # Later code may rely on there being no zero.
            return f"{figures}.reindex({keys}, fill_value=1){order}"
        return f"{figures}.reindex({keys}){order}.fillna({other}[{quoted(column)}].{called(call)}())"

    return found._replace(columns=(str(key), column), spell=spell)


def _ignores_order(code: Code, figures: tree.Expression) -> bool:
    """Whether they are only compared, looked up or sorted."""
    parent, call = code.bindings.parents[figures], method_call(code, figures)
    if isinstance(parent, tree.Assign) and (name := assigned_name(parent)):
        return all(_ignores_order(code, use) or code.is_only_shown(use) for use in code.bindings.uses(name, parent))
    if call and code.libraries.role(call) == "layout":
        return _ignores_order(code, call)
    return isinstance(parent, tree.Compare) or code.libraries.role(call or parent) == ("sort" if call else "apply")


def _in_each_column(code: Code, found: Statistic) -> Statistic:
    """As in `table.apply(lambda column: column.fillna(column.mean()))`."""
    function = code.bindings.binder(found.table)
    call = code.bindings.parents[function] if isinstance(function, tree.Function) else None
    if not isinstance(call, tree.Call) or not (frame := receiver(call)) or not (table := root(frame)):
        raise UnsafeError("its table has no name")
    by_column = call.arguments == [function] and all(
        (key, constant(value)) == ("axis", 0) for key, value in call.keywords
    )
    is_applied = code.libraries.role(call) in ("apply", "aggregate") and not code.libraries.option(call, "elementwise")
    is_frame = (
        code.tables.form(frame) == "frame"
        and code.tables.is_beside(frame, [table])
        and frame in (table, code.bindings.parents[table])
    )
    require(
        by_column and is_applied and is_frame and not isinstance(frame, tree.Call) and not code.bindings.binder(table),
        "its table has no name",
    )

    def spell(other: str, own: str) -> str:
        return code.text(call, {table: own, **dict.fromkeys(found.places, f"{other}[{found.table.name}.name]")})

    return Statistic(call, call, table, [table], spell=spell)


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


def _bins(code: Code, call: tree.Node) -> Statistic | None:
    """`pd.qcut` or `pd.cut` of a column, with a number of bins."""
    if not isinstance(call, tree.Call) or not code.is_library_call(call, "pandas", "cut", "qcut") or not receiver(call):
        return None
    subject, count, options = argument(call, 0, "x"), argument(call, 1, "q", "bins"), dict(call.keywords)
    if not subject or not count or not (table := root(subject)):
        return None
    require(all(each is table or is_setting(code, each) for each in mentions(subject)), "it reads a second table")
    is_plain = len(call.arguments) < 3 and options.keys() <= {
        "x",
        "q",
        "bins",
        "labels",
        "duplicates",
        "include_lowest",
    }
    require(
        is_plain and isinstance(constant(code.bindings.value(count)), int) and not code.bindings.binder(table),
        "the bins have options",
    )
    labels = options.get("labels")
    require("duplicates" not in options or not labels or constant(labels) is False, "the number of bins may change")
    is_named = any(re.search(r"\d, -?[\d.]+\]$", str(constant(each))) for each in code.bindings.parents)
    require(labels or not (is_named or code.attributes("mid", "left", "right")), "later code reads the bins' edges")
    is_cast = any(isinstance(each, tree.Call) for each in walk([subject]))
    require(
        not is_cast or len(code.tables.values(table)) > 1, "what is done to the column may fail on the training rows"
    )
    function = code.text(call.function)

    def spell(other: str, own: str) -> str:
        more = f", duplicates={code.text(options['duplicates'])}" if "duplicates" in options else ""
        inner = f"{function}({code.text(subject, {table: other})}, {code.text(count)}{more}, retbins=True)[1][1:-1]"
        edges = f'[-float("inf"), *{inner}, float("inf")]' + (f", labels={code.text(labels)}" if labels else "")
        return f"{function.replace('qcut', 'cut')}({code.text(subject, {table: own})}, {edges})"

    return Statistic(call, subject, table, [table], spell=spell)


def is_setting(code: Code, name: tree.Name) -> bool:
    """A module, a constant, or the name of a column."""
    if code.qualified(name) or not code.bindings.reaching(name.name, name):
        return True
    parent = code.bindings.parents[name]
    if isinstance(parent, tree.Subscript) and parent.index is name:
        return code.tables.lineup(parent) == code.tables.lineup(parent.owner)
    is_counter = all(
        isinstance(each, tree.For) and code.libraries.role(each.iterable) == "range"
        for each in code.bindings.reaching(name.name, name)
    )
    return is_counter or isinstance(code.bindings.value(name), tree.Constant)


def _only_fills(code: Code, node: tree.Expression) -> bool:
    """Whether the figure takes part in no arithmetic, and so stays among the column's own values."""
    statement = code.bindings.statement(node)
    uses = code.bindings.loads(name) if (name := assigned_name(statement)) else []
    is_figure = isinstance(statement, tree.Assign) and statement.value is node
    around = (each for use in (node, *(uses if is_figure else ())) for each in code.bindings.ancestors(use))
    return not any(isinstance(each, tree.Binary | tree.AugmentedAssign) for each in around)


def _only_scales(code: Code, node: tree.Expression) -> bool:
    parent = code.bindings.parents[node]
    if (call := method_call(code, node)) and code.libraries.role(call) == "copy":
        return _only_scales(code, call)
    if isinstance(parent, tree.Assign) and (name := assigned_name(parent)):
        return all(_only_scales(code, use) for use in code.bindings.uses(name, parent))
    return isinstance(parent, tree.Binary) and parent.operator in "-/"
