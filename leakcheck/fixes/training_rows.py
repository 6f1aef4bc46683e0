"""Code for the rows of a table that a split, earlier or later, keeps for training."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.reuse import is_repeatable
from leakcheck.fixes.shapes import argument, assigned_name, called, constant, mentions
from leakcheck.fixes.splits import cuts, hold_outs, next_hold_out
from leakcheck.record.derivations import Columns, Derivation
from leakcheck.record.rows import Cut
from leakcheck.syntax import tree

_COMMENT = "# The same settings as the split below, and so the same training rows."
_SUBSCRIPTABLE = (tree.Name, tree.Attribute, tree.Subscript, tree.Call)


def training_rows(
    code: Code, leak: Leak, tables: list[tree.Expression], edits: list[Edit], columns: Columns = None
) -> list[str]:
    statement = code.bindings.statement(tables[0])
    require(not any(code.bindings.binder(name) for table in tables for name in mentions(table)), "it runs many times")
    require(len({each.lineup for each in code.tables.values(tables[0])}) <= 1, "it runs on several tables")
    with suppress(UnsafeError):
        return [_already_split(code, leak, each, columns) for each in tables]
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


def _already_split(code: Code, leak: Leak, table: tree.Expression, columns: Columns) -> str:
    """The name of a training part whose columns are as the table's are."""
    tables, past = code.tables, histories(code).of
    calls = [call for call in hold_outs(code, leak)[0] if code.bindings.precedes(call, table)]
    for whole in tables.values(table)[:1]:
        for name, part in tables.names(table)[0].items():
            dealt = next((each for each in _first_inputs(part) if each.role == "split"), None)
            if not dealt or dealt.at.site.node not in calls or dealt.inputs[0].lineup != whole.lineup:
                continue
            is_like = (part.only, part.dropped, past(part, columns)) == (
                whole.only,
                whole.dropped,
                past(whole, columns),
            )
            is_training = part.rows and not any(side.is_set_apart() for side in part.rows.sides())
            if is_like and is_training and part.container == whole.container and code.is_bound(name, table):
                return name
    raise UnsafeError("no name holds the training part")


def _first_inputs(table: Derivation) -> Iterator[Derivation]:
    """The table, and its earlier versions with the same rows."""
    yield table
    while table.inputs and table.inputs[0].lineup == table.lineup:
        table = table.inputs[0]
        yield table


def _leading_rows(code: Code, leak: Leak, tables: list[tree.Expression]) -> list[str]:
    """Where the training rows are `table[:end]`."""
    lineup, first = code.tables.lineup, tables[0]
    rows = lineup(first)
    require(all(lineup(each) == rows for each in tables), "the tables' rows differ")
    require(all(isinstance(each, _SUBSCRIPTABLE) for each in tables), "it would need brackets")
    cut = next(iter(cuts(code, leak)), None)
    if not cut or cut.kind != "slice" or any(each.cut and each.cut.kind == "split" for each in leak.evaluations):
        raise UnsafeError("no slice holds the rows out")

    def length(node: tree.Expression) -> str | None:
        match node:
            case (
                tree.Call(function=tree.Name(name="len"), arguments=[table])
                | tree.Subscript(owner=tree.Attribute(name="shape", owner=table), index=tree.Constant(value=0))
            ) if lineup(table) == rows:
                return f"len({code.text(first)})"
        return None

    ends = {code.text(end): end for table, end in _leading_slices(code, cut) if lineup(table) == rows}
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
    rows = {code.tables.lineup(table) for table in tables}
    dealt = [code.tables.lineup(table) for table in split.arguments]
    texts = [code.text(table) for table in tables]
    if not rows.issubset(dealt):
        # As where a training file and a test file were stacked, to be prepared together.
        end = _end_of_part(code, split.arguments[0], rows)
        require(all(isinstance(each, _SUBSCRIPTABLE) for each in tables), "it would need brackets")
        texts = [f"{text}[:{_earlier(code, end, statement)}]" for text in texts]
    for table in (each for given in split.arguments for each in code.tables.values(given)[:1]):
        *_, made = _first_inputs(table)
        is_shuffled = made.role == "edit" and frozenset([table.lineup]) not in rows and rows.issubset(dealt)
        require(not is_shuffled, "one table is shuffled first")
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


def _end_of_part(code: Code, part: tree.Expression, whole: set[Hashable]) -> tree.Expression:
    for table in code.tables.values(part)[:1]:
        *_, made = _first_inputs(table)
        node = made.at.site.node
        is_part = made.at.site.module is code.module and whole == {frozenset(each.lineup for each in made.inputs[:1])}
        if is_part and isinstance(node, tree.Subscript) and (end := _leading_end(node)):
            return end
    raise UnsafeError("rows are dropped, moved or added between the step and the split")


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
                    require(is_later and code.tables.is_intact(node, definition), "a setting of the split changes")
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
