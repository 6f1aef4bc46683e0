"""Code for the rows of a table that a split, earlier or later, keeps for training."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.reuse import is_repeatable
from leakcheck.fixes.shapes import argument, assigned_value, called, constant, mentions
from leakcheck.fixes.splits import hold_outs, next_hold_out, parts_of
from leakcheck.record.derivations import Columns, Derivation
from leakcheck.record.rows import Cut, contains, overlaps
from leakcheck.syntax import tree

_COMMENT = "# The same settings as the split below, and so the same training rows."
MOVED = "rows are dropped, moved or added between the step and the split"
_SUBSCRIPTABLE = (tree.Name, tree.Attribute, tree.Subscript, tree.Call)


def training_rows(
    code: Code,
    leak: Leak,
    tables: list[tree.Expression],
    at: tree.Statement,
    edits: list[Edit],
    columns: Columns,
    may_move: bool,
) -> tuple[list[str], str | None]:
    """With the name of their positions, if they are taken by those."""
    require(not any(code.bindings.binder(name) for table in tables for name in mentions(table)), "it runs many times")
    require(len({each.lineup for each in code.tables.values(tables[0])}) <= 1, "it runs on several tables")
    with suppress(UnsafeError):
        return [_already_split(code, leak, each, columns) for each in tables], None
    with suppress(UnsafeError):
        return _leading_rows(code, leak, tables), None
    with suppress(UnsafeError):
        require(may_move, "the split is to stay")
        moved: list[Edit] = []
        rows = positions(code, leak, tables, at, moved)
        parts = [rows_at(code, table, rows) for table in tables]
        edits += moved
        return parts, rows
    require(
        all(code.bindings.statement(each) is at or code.means_the_same(each, at) for each in tables),
        "the tables change between the step's lines",
    )
    require(
        isinstance(at, tree.Assign | tree.AugmentedAssign | tree.Evaluate),
        "the step is in a loop's or a branch's header",
    )
    call = _same_split(code, leak, tables, at, edits)
    names = [code.fresh(f"{each.name if isinstance(each, tree.Name) else 'rows'}_training", each) for each in tables]
    rest = code.fresh("held_out", "unused") if code.bindings.loads("_") else "_"
    edits.append(code.before(at, _COMMENT, f"{', '.join(f'{name}, {rest}' for name in names)} = {call}"))
    return names, None


def rows_at(code: Code, table: tree.Expression, rows: str, text: str | None = None) -> str:
    """Code for the rows at some positions. `text` spells the table, if not as it is written."""
    text = text or code.text(table)
    if isinstance(code.bindings.value(table), tree.Display | tree.Comprehension):
        position = code.fresh("position", "of a row")
        return f"[{text}[{position}] for {position} in {rows}]"
    container = code.tables.container(table)
    require(
        container and isinstance(table, _SUBSCRIPTABLE),
        f"whether `{code.text(table)}` is a frame or an array is not known",
    )
    return f"{text}[{rows}]" if container == "numpy" else f"{text}.iloc[{rows}]"


def positions(code: Code, leak: Leak, tables: list[tree.Expression], at: tree.Node, edits: list[Edit]) -> str:
    """A name for the positions of the training rows. If there is none, the split moves up and divides positions."""
    bindings = code.bindings
    for name, held in next(iter(code.tables.names(at)), {}).items():
        is_set = all(bindings.precedes(each, at) or each in bindings.loops(at) for each in bindings.reaching(name, at))
        if (
            held.form == "index"
            and is_set
            and _is_training(leak, held)
            and _are_dealt(code, tables, _picked_by(code, name))
        ):
            return name
    split = next_hold_out(code, leak)[0]
    statement, parts = bindings.statement(split), parts_of(code, split)
    alike = [
        each
        for each in hold_outs(code, leak)[0]
        if each is split or _are_dealt(code, each.arguments[:1], split.arguments)
    ]
    top = next((each for each in bindings.enclosing(at) if all(bindings.precedes(each, call) for call in alike)), None)
    if top is None or not _are_one_deal(code, alike, top):
        raise UnsafeError("the split cannot move up to the step")
    if code.libraries.role(split.arguments[0]) == "range" and len(parts) == len(alike) == 1:
        rows, replacement = parts[split.arguments[0]], [code.remove(statement)]
        require(_are_dealt(code, tables, _picked_by(code, rows[0])), MOVED)
        require(all(bindings.binding(name) == [statement] for name in rows), "the positions' names are reused")
    else:
        require(_are_dealt(code, tables, split.arguments), MOVED)
        _require_unshuffled(code, split, tables)
        rows = code.fresh("train_rows", split), code.fresh("test_rows", split)
        replacement = [edit for call in alike for edit in dealt_by_position(code, call, rows)]
    arguments = [f"range({_count(code, tables, at, top)})", *_settings(code, split, top)]
    call = f"{_function(code, split, top, edits)}({', '.join(arguments)})"
    edits += [code.before(top, f"{', '.join(rows)} = {call}", above_remarks=True), *replacement]
    return rows[0]


def _are_one_deal(code: Code, splits: list[tree.Call], top: tree.Statement) -> bool:
    """Whether one split before `top` gives what each of these would, each time that it runs."""
    if (
        len(splits) == 1
        and code.bindings.loops(splits[0]) == code.bindings.loops(top)[isinstance(top, tree.For | tree.While) :]
    ):
        return True
    return (
        all(_repeats(code, each) for each in splits)
        and len({frozenset(_settings(code, each, top)) for each in splits}) == 1
    )


def _are_dealt(code: Code, tables: list[tree.Expression], dealt: list[tree.Expression]) -> bool:
    return all(code.tables.is_beside(table, dealt) for table in tables)


def _picked_by(code: Code, rows: str) -> list[tree.Expression]:
    """The tables whose rows are taken by a name's positions."""
    picks = (code.bindings.parents[use] for use in code.bindings.loads(rows))
    owners = [pick.owner for pick in picks if isinstance(pick, tree.Subscript)]
    return [each.owner if isinstance(each, tree.Attribute) and each.name == "iloc" else each for each in owners]


def _count(code: Code, tables: list[tree.Expression], at: tree.Node, top: tree.Statement) -> str:
    """Code for the number of rows, before `top`. A helper's tables go by their names in its call."""
    bindings = code.bindings
    for table in (*tables, *getattr(at, "arguments", ())):
        is_there = bindings.place(table).scope is bindings.place(top).scope
        is_there = is_there and all(
            bindings.reaching(each.name, each) == bindings.reaching(each.name, top) for each in mentions(table)
        )
        if is_there and (container := code.tables.container(table)) and code.tables.is_beside(table, tables):
            # A sparse matrix has no `len`.
            return f"len({code.text(table)})" if container == "pandas" else f"{code.text(table)}.shape[0]"
    raise UnsafeError("the split cannot move up to the step")


def dealt_by_position(code: Code, split: tree.Call, rows: tuple[str, str], *first: str) -> list[Edit]:
    """In place of a split, lines that take each table's parts."""
    statement, parts = code.bindings.statement(split), parts_of(code, split)
    names = {name for pair in parts.values() for name in pair}
    for table in split.arguments:
        require(
            is_repeatable(code, table) and names.isdisjoint(each.name for each in mentions(table)),
            "a table may come out differently",
        )
    lines = [
        f"{', '.join(pair)} = {', '.join(rows_at(code, table, each) for each in rows)}" for table, pair in parts.items()
    ]
    head, *others = (*first, *lines)
    return [code.replace(statement, head), code.after(statement, *others)]


def _is_training(leak: Leak, table: Derivation) -> bool:
    rows = table.rows
    outer = [each for each in leak.evaluations if not each.cut or each.cut.kind != "folds"] or leak.evaluations
    return bool(
        rows and any(contains(rows, e.fit.rows) for e in outer) and not any(overlaps(rows, e.rows) for e in outer)
    )


def _already_split(code: Code, leak: Leak, table: tree.Expression, columns: Columns) -> str:
    """The name of a training part whose columns are as the table's are."""
    tables, past = code.tables, histories(code).of
    for whole in tables.values(table)[:1]:
        for name, part in tables.names(table)[0].items():
            if not _is_training(leak, part) or not _is_part_of(part, whole):
                continue
            is_like = (part.only, part.dropped, part.form, part.container) == (
                whole.only,
                whole.dropped,
                whole.form,
                whole.container,
            )
            if is_like and past(part, columns) == past(whole, columns) and code.is_bound(name, table):
                return name
    raise UnsafeError("no name holds the training part")


def _is_part_of(part: Derivation, whole: Derivation) -> bool:
    *_, taken = _first_inputs(part)
    if taken.role not in ("split", "item") or not taken.inputs:
        return False
    return taken.inputs[0].lineup == whole.lineup or _is_part_of(taken.inputs[0], whole)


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

    def length(node: tree.Expression) -> str | None:
        match node:
            case (
                tree.Call(function=tree.Name(name="len"), arguments=[table])
                | tree.Subscript(owner=tree.Attribute(name="shape", owner=table), index=tree.Constant(value=0))
            ) if lineup(table) == rows:
                return f"len({code.text(first)})"
        return None

    slices = (node for node in code.bindings.parents if isinstance(node, tree.Subscript) and _leading_end(node))
    for node in (each for each in slices if code.bindings.place(each).scope is code.bindings.place(first).scope):
        if any(_is_training(leak, part) for part in code.tables.values(node)[:1]):
            with suppress(UnsafeError):
                end = _earlier(code, _end_of_part(code, node, {rows}), code.bindings.statement(first), length)
                return [f"{code.text(each)}[:{end}]" for each in tables]
    raise UnsafeError("no slice holds the rows out")


def _leading_end(node: tree.Subscript) -> tree.Expression | None:
    index = node.index.items[0] if isinstance(node.index, tree.Display) and node.index.items else node.index
    if not isinstance(index, tree.Slice) or index.step or getattr(node.owner, "name", "") == "loc":
        return None
    return index.upper if not index.lower or constant(index.lower) == 0 else None


def _same_split(
    code: Code, leak: Leak, tables: list[tree.Expression], statement: tree.Statement, edits: list[Edit]
) -> str:
    split, cut = next_hold_out(code, leak)
    require(statement is not code.bindings.statement(split), "the step is within the split")
    rows = {code.tables.lineup(table) for table in tables}
    texts = [code.text(table) for table in tables]
    if _are_dealt(code, tables, split.arguments):
        _require_unshuffled(code, split, tables)
    else:
        # As where a training file and a test file were stacked, to be prepared together.
        end = _end_of_part(code, split.arguments[0], rows)
        require(all(isinstance(each, _SUBSCRIPTABLE) for each in tables), "it would need brackets")
        texts = [f"{text}[:{_earlier(code, end, statement)}]" for text in texts]
    settings = _settings(code, split, statement)
    if not _repeats(code, split):
        require(not argument(split, None, "random_state"), "the seed may not be a number")
        require(_runs_once(code, split, cut), "a seed would make its repeats alike")
        edits.append(code.set_keyword(split, "random_state", "0"))
        settings.append("random_state=0")
    return f"{_function(code, split, statement, edits)}({', '.join([*texts, *settings])})"


def _require_unshuffled(code: Code, split: tree.Call, tables: list[tree.Expression]) -> None:
    for given in split.arguments:
        for table in code.tables.values(given)[:1]:
            *_, made = _first_inputs(table)
            require(made.role != "edit" or code.tables.is_beside(given, tables), "one table is shuffled first")


def _settings(code: Code, split: tree.Call, statement: tree.Statement) -> list[str]:
    require(all(is_repeatable(code, value) for _, value in split.keywords), "a setting may come out differently")
    return [f"{key}={_earlier(code, value, statement)}" for key, value in split.keywords]


def _function(code: Code, split: tree.Call, statement: tree.Statement, edits: list[Edit]) -> str:
    module, _, name = code.qualified(split.function).rpartition(".")
    is_known = code.means_the_same(split.function, statement)
    return code.text(split.function) if is_known else code.imported(module, name, statement, edits)


def _end_of_part(code: Code, part: tree.Expression, whole: set[Hashable]) -> tree.Expression:
    """Where the part is the leading rows of the whole, however many slices that took."""
    table, ends = next(iter(code.tables.values(part)), None), []
    while table:
        *_, made = _first_inputs(table)
        node, table = made.at.site.node, next(iter(made.inputs), None)
        if (
            made.at.site.module is not code.module
            or not isinstance(node, tree.Subscript)
            or not (end := _leading_end(node))
        ):
            break
        ends.append(end)
        if table and whole == {frozenset([table.lineup])}:
            # An end that counts from the back means another row in a longer table.
            require(len(ends) == 1 or "-" not in code.text(code.bindings.value(ends[0])), MOVED)
            return ends[0]
    raise UnsafeError(MOVED)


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
                case [tree.Assign() as definition] if value := assigned_value(definition, node.name):
                    is_later = code.bindings.place(definition).number > code.bindings.place(statement).number
                    require(is_later and code.tables.is_intact(node, definition), "a setting of the split changes")
                    require(is_repeatable(code, value), "a setting may come out differently")
                    text = _earlier(code, value, statement, known)
                    is_operand = isinstance(code.bindings.parents[node], tree.Binary | tree.Unary)
                    return f"({text})" if is_operand and isinstance(value, tree.Binary | tree.Unary) else text
        case tree.Subscript(owner=owner, index=tree.Constant()) | tree.Attribute(owner=owner) if isinstance(
            owner, tree.Subscript | tree.Attribute
        ):
            return code.text(node, {owner: _earlier(code, owner, statement, known)})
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
