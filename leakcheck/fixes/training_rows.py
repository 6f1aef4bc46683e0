"""Code for the rows of a table that a split, earlier or later, keeps for training."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.reuse import is_repeatable
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, mentions
from leakcheck.fixes.splits import cuts, hold_outs, next_hold_out
from leakcheck.fixes.versions import Change
from leakcheck.record.rows import Cut
from leakcheck.syntax import tree

_COMMENT = "# The same settings as the split below, and so the same training rows."
_SUBSCRIPTABLE = (tree.Name, tree.Attribute, tree.Subscript, tree.Call)


class Wanted(NamedTuple):
    table: tree.Expression
    parts: list[tree.Expression]
    """What is read of it."""


def training_rows(code: Code, leak: Leak, wanted: list[Wanted], edits: list[Edit]) -> list[str]:
    tables = [each.table for each in wanted]
    statement = code.bindings.statement(tables[0])
    require(not any(code.bindings.binder(name) for table in tables for name in mentions(table)), "it runs many times")
    require(len(code.lineage.times(statement)) == 1, "it runs on several tables")
    with suppress(UnsafeError):
        return [_already_split(code, leak, each) for each in wanted]
    with suppress(UnsafeError):
        return _leading_rows(code, leak, tables)
    require(isinstance(statement, tree.Assign | tree.AugmentedAssign | tree.Evaluate), "it is in a header")
    call = _same_split(code, leak, tables, edits)
    spare = ["training_rows", "training_labels"]
    stems = [f"{each.name}_training" if isinstance(each, tree.Name) else spare[i] for i, each in enumerate(tables)]
    names = [code.fresh(stem, table) for stem, table in zip(stems, tables, strict=True)]
    rest = code.fresh("held_out", "unused") if code.bindings.loads("_") else "_"
    edits.append(code.before(statement, _COMMENT, f"{', '.join(f'{name}, {rest}' for name in names)} = {call}"))
    return names


def _already_split(code: Code, leak: Leak, wanted: Wanted) -> str:
    """The name of a training part whose columns are as the table's are."""
    lineage = code.lineage
    whole, time = lineage.version(wanted.table), lineage.times(wanted.table)[0]
    for call in hold_outs(code, leak)[0]:
        if lineage.version(call.arguments[0]).rows != whole.rows or not code.bindings.precedes(call, wanted.table):
            continue
        for name in lineage.names(time):
            part = lineage.named(name, time)
            if (
                part.rows != (call, 0)
                or part.origin != (*whole.origin, (call, 0))
                or not code.is_bound(name, wanted.table)
            ):
                continue
            if not isinstance(wanted.table, tree.Name):
                if part.changes == whole.changes:
                    return name
            elif all(
                lineage.version(each).changes == lineage.version(each, swap={wanted.table.name: name}).changes
                for each in wanted.parts
            ):
                return name
    raise UnsafeError("no name holds the training part")


def _leading_rows(code: Code, leak: Leak, tables: list[tree.Expression]) -> list[str]:
    """Where the training rows are `table[:end]`."""
    lineage, first = code.lineage, tables[0]
    rows = lineage.version(first).rows
    require(all(lineage.version(each).rows == rows for each in tables), "the tables' rows differ")
    require(all(isinstance(each, _SUBSCRIPTABLE) for each in tables), "it would need brackets")
    cut = next(iter(cuts(code, leak)), None)
    if not cut or cut.kind != "slice" or any(each.cut and each.cut.kind == "split" for each in leak.evaluations):
        raise UnsafeError("no slice holds the rows out")

    def length(node: tree.Expression) -> str | None:
        match node:
            case (
                tree.Call(function=tree.Name(name="len"), arguments=[table])
                | tree.Subscript(owner=tree.Attribute(name="shape", owner=table), index=tree.Constant(value=0))
            ) if lineage.version(table).rows == rows:
                return f"len({code.text(first)})"
        return None

    ends = {code.text(end): end for table, end in _leading_slices(code, cut) if lineage.version(table).rows == rows}
    require(len(ends) == 1, "where the training rows end is not known")
    end = _earlier(code, next(iter(ends.values())), code.bindings.statement(first), length)
    return [f"{code.text(each)}[:{end}]" for each in tables]


def _leading_slices(code: Code, cut: Cut) -> Iterator[tuple[tree.Expression, tree.Expression]]:
    """Each `table[:end]` that is stored by the statement that made a cut, or next to it."""
    place = code.bindings.place(cut.at.site.node)
    for node in code.bindings.parents:
        if isinstance(node, tree.Subscript) and (end := _leading_end(node)):
            here = code.bindings.place(node)
            is_near = here.block is place.block and abs(here.number - place.number) <= 1
            if is_near and isinstance(code.bindings.statement(node), tree.Assign):
                yield node.owner, end


def _leading_end(node: tree.Subscript) -> tree.Expression | None:
    index = node.index.items[0] if isinstance(node.index, tree.Display) and node.index.items else node.index
    if not isinstance(index, tree.Slice) or index.step or getattr(node.owner, "name", "") == "loc":
        return None
    return index.upper if not index.lower or constant(index.lower) == 0 else None


def _same_split(code: Code, leak: Leak, tables: list[tree.Expression], edits: list[Edit]) -> str:
    split, cut = next_hold_out(code, leak)
    statement = code.bindings.statement(tables[0])
    require(statement is not code.bindings.statement(split), "the step is within the split")
    rows = {code.lineage.version(table).rows for table in tables}
    dealt = [code.lineage.version(table).rows for table in split.arguments]
    texts = [code.text(table) for table in tables]
    match dealt[0]:
        case (whole, tree.Subscript() as part) if rows == {whole} and (end := _leading_end(part)):
            # As where a training file and a test file were stacked, to be prepared together.
            require(all(isinstance(each, _SUBSCRIPTABLE) for each in tables), "it would need brackets")
            texts = [f"{text}[:{_earlier(code, end, statement)}]" for text in texts]
        case _:
            require(rows.issubset(dealt), "other rows are split")
            others = (each for each in map(code.lineage.version, split.arguments) if each.rows not in rows)
            require(not any(Change("shuffle") in each.changes for each in others), "one table is shuffled first")
    require(all(is_repeatable(code, value) for _, value in split.keywords), "a setting may come out differently")
    settings = [f"{key}={_earlier(code, value, statement)}" for key, value in split.keywords]
    if not _repeats(code, split):
        require(not argument(split, None, "random_state"), "the seed may not be a number")
        require(_runs_once(code, split, cut), "a seed would make its repeats alike")
        edits.append(code.set_keyword(split, "random_state", "0"))
        settings.append("random_state=0")
    module, _, name = code.qualified(split.function).rpartition(".")
    function = code.text(split.function)
    if not code.means_the_same(split.function, statement):
        function = code.imported(module, name, statement, edits)
    return f"{function}({', '.join([*texts, *settings])})"


def _repeats(code: Code, split: tree.Call) -> bool:
    seed = argument(split, None, "random_state")
    is_seeded = seed is not None and isinstance(constant(code.bindings.value(seed)), int)
    return is_seeded or constant(argument(split, None, "shuffle")) is False


def _runs_once(code: Code, split: tree.Call, cut: Cut) -> bool:
    scope = code.bindings.place(split).scope
    is_called_once = isinstance(scope, tree.FunctionDef) and len(code.bindings.loads(scope.function.name)) == 1
    return not cut.at.loops and not code.bindings.loops(split) and (scope is None or is_called_once)


def _earlier(
    code: Code,
    node: tree.Expression,
    statement: tree.Statement,
    known: Callable[[tree.Expression], str | None] = lambda _: None,
) -> str:
    """Code that gives an expression's value at an earlier statement, with later definitions written out."""
    if code.means_the_same(node, statement):
        return code.text(node)
    if text := known(node):
        return text
    match node:
        case tree.Name():
            match code.bindings.reaching(node.name, node):
                case [tree.Assign(value=value) as definition] if assigned_name(definition):
                    is_later = code.bindings.place(definition).number > code.bindings.place(statement).number
                    require(is_later and code.lineage.is_intact(node, definition), "a setting of the split changes")
                    require(is_repeatable(code, value), "a setting may come out differently")
                    text = _earlier(code, value, statement, known)
                    is_operand = isinstance(code.bindings.parents[node], tree.Binary | tree.Unary)
                    return f"({text})" if is_operand and isinstance(value, tree.Binary | tree.Unary) else text
        case tree.Binary(left=left, right=right):
            return code.text(node, {each: _earlier(code, each, statement, known) for each in (left, right)})
        case tree.Unary(operand=only) | tree.Call(arguments=[only], keywords=[]) if called(node) in (
            "",
            "int",
            "round",
        ):
            require(isinstance(node, tree.Unary) or called(node), "a setting of the split is not known yet")
            return code.text(node, {only: _earlier(code, only, statement, known)})
    raise UnsafeError("a setting of the split is not known yet")
