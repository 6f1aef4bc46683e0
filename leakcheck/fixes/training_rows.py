"""Code for the rows of a table that a split, earlier or later, keeps for training."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from leakcheck.checks.evaluations import Evaluation
from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.reuse import is_repeatable
from leakcheck.fixes.row_labels import are_found_by_label
from leakcheck.fixes.shapes import argument, assigned_value, called, constant, mentions
from leakcheck.fixes.splits import hold_outs, next_hold_out, parts_of
from leakcheck.fixes.statistics import quoted
from leakcheck.record.derivations import Columns, Derivation
from leakcheck.record.provenance import learned
from leakcheck.record.rows import contains, overlaps
from leakcheck.syntax import tree

MOVED = "rows are dropped, moved or added between the step and the split"
_CANNOT_MOVE = "the split cannot move up to the step"
_SUBSCRIPTABLE = (tree.Name, tree.Attribute, tree.Subscript, tree.Call)


class Pick(NamedTuple):
    """Code for some rows' positions, or for their labels in the index."""

    rows: str
    by_label: bool = False

    def of(self, code: Code, table: tree.Expression, text: str | None = None) -> str:
        """Code for those rows of a table. `text` spells the table, if not as it is written."""
        text, container = text or code.text(table), code.tables.container(table)
        require(not self.by_label or container == "pandas", "the rows are taken by label, which an array lacks")
        if isinstance(code.bindings.value(table), tree.Display | tree.Comprehension):
            position = code.fresh("position", "of a row")
            return f"[{text}[{position}] for {position} in {self.rows}]"
        require(
            container
            and isinstance(table, _SUBSCRIPTABLE)
            and (container == "numpy" or code.tables.form(table) != "index"),
            f"whether `{code.text(table)}` is a frame or an array is not known",
        )
        return f"{text}{'' if container == 'numpy' else '.loc' if self.by_label else '.iloc'}[{self.rows}]"


def training_rows(
    code: Code, leak: Leak, tables: list[tree.Expression], at: tree.Statement, edits: list[Edit], columns: Columns
) -> tuple[list[str], Pick | None]:
    """With the pick that takes them, if one does."""
    require(not any(code.bindings.binder(name) for table in tables for name in mentions(table)), "it runs many times")
    require(len({each.lineup for each in code.tables.values(tables[0])}) <= 1, "it runs on several tables")
    with suppress(UnsafeError):
        return [_already_split(code, leak, each, columns) for each in tables], None
    with suppress(UnsafeError):
        return _leading_rows(code, leak, tables), None
    pick = training_pick(code, leak, tables, at, edits)
    return [pick.of(code, table) for table in tables], pick


def training_pick(code: Code, leak: Leak, tables: list[tree.Expression], at: tree.Node, edits: list[Edit]) -> Pick:
    """If no name holds the training rows' positions or labels yet, the split moves up and divides those."""
    bindings = code.bindings
    for name, held in next(iter(code.tables.names(at)), {}).items():
        is_set = all(bindings.precedes(each, at) or each in bindings.loops(at) for each in bindings.reaching(name, at))
        if held.form == "index" and is_set and is_training(leak, held) and (pick := _by_name(code, name, tables)):
            return pick
    split = next_hold_out(code, leak)[0]
    statement, parts = bindings.statement(split), parts_of(code, split)
    alike = [each for each in hold_outs(code, leak)[0] if each is split or _deals_again(code, split, each)]
    top = next((each for each in bindings.enclosing(at) if all(bindings.precedes(each, call) for call in alike)), None)
    if top is None or not _are_one_deal(code, alike, top):
        raise UnsafeError(_CANNOT_MOVE)
    table = _named_before(code, tables, at, top)
    divided = code.libraries.role(split.arguments[0])
    if divided in ("range", "index") and len(parts) == len(alike) == 1:
        rows, replacement = parts[split.arguments[0]], [code.remove(statement)]
        require(all(bindings.binding(name) == [statement] for name in rows), "the positions' names are reused")
        if by_label := divided == "index":
            owner = [getattr(split.arguments[0], "owner", table)]
            require(code.tables.is_beside(table, owner) and are_found_by_label(code, [*owner, *tables], table), MOVED)
        given = _picked_by(code, rows[1])
    else:
        by_label = _needs_labels(code, split, tables)
        word = "index" if by_label else "rows"
        rows = code.fresh(f"train_{word}", "a part"), code.fresh(f"test_{word}", "a part")
        replacement = [edit for call in alike for edit in dealt_by(code, call, rows, by_label=by_label)]
        given = split.arguments
    dealt = f"{code.text(table)}.index" if by_label else _positions(code, table, tables, given, top)
    call = f"{_function(code, split, top, edits)}({', '.join([dealt, *_settings(code, split, top, table)])})"
    edits += [code.before(top, f"{', '.join(rows)} = {call}", above_remarks=True), *replacement]
    return Pick(rows[0], by_label)


def _by_name(code: Code, name: str, tables: list[tree.Expression]) -> Pick | None:
    """How a name that holds training rows picks them from these tables, if it can."""
    picked = _picked_by(code, name)
    by_label = [each.owner for each in picked if isinstance(each, tree.Attribute) and each.name == "loc"]
    if all(code.tables.is_beside(table, picked) for table in tables):
        return Pick(name, bool(by_label))
    if any(are_found_by_label(code, tables, each) for each in by_label):
        return Pick(f"{name}.intersection({code.text(tables[0])}.index)", True)
    return None


def _needs_labels(code: Code, split: tree.Call, tables: list[tree.Expression]) -> bool:
    """Positions no longer fit once rows are dropped or shuffled. Labels do, for a split that is plain chance."""
    if all(code.tables.is_beside(each, split.arguments) for each in tables) or _end_of_part(
        code, split.arguments, tables
    ):
        for given in split.arguments:
            for table in code.tables.values(given)[:1]:
                is_left = _first_beside(table).role != "edit" or code.tables.is_beside(given, tables)
                require(is_left, "one table is shuffled first")
        return False
    sizes = (code.bindings.value(value) for key, value in split.keywords if key != "random_state")
    is_plain = all(isinstance(constant(each), float) or constant(each) is True for each in sizes)
    is_paired = all(code.tables.is_beside(each, split.arguments[:1]) for each in split.arguments)
    require(is_plain and is_paired and are_found_by_label(code, [*tables, *split.arguments], tables[0]), MOVED)
    return True


def _positions(
    code: Code, table: tree.Expression, tables: list[tree.Expression], dealt: list[tree.Expression], top: tree.Statement
) -> str:
    """Of the rows that are dealt. Where a training file and a test file were stacked, those are the leading ones."""
    text = code.text(table)
    if not all(code.tables.is_beside(each, dealt) for each in tables):
        if not (end := _end_of_part(code, dealt, tables)):
            raise UnsafeError(MOVED)
        text = f"{text}[:{_earlier(code, end, top)}]"
    # A sparse matrix has no `len`.
    return f"range(len({text}))" if code.tables.container(table) == "pandas" else f"range({text}.shape[0])"


def _are_one_deal(code: Code, splits: list[tree.Call], top: tree.Statement) -> bool:
    """Whether one split before `top` gives what each of these would, each time that it runs."""
    if (
        len(splits) == 1
        and code.bindings.loops(splits[0]) == code.bindings.loops(top)[isinstance(top, tree.For | tree.While) :]
    ):
        return True
    return (
        all(_repeats(code, each) for each in splits)
        and len({frozenset(_settings(code, each, top, None)) for each in splits}) == 1
    )


def _deals_again(code: Code, split: tree.Call, other: tree.Call) -> bool:
    is_later = code.bindings.number(other) > code.bindings.number(split)
    return is_later and _repeats(code, other) and code.tables.is_beside(other.arguments[0], split.arguments)


def _picked_by(code: Code, rows: str) -> list[tree.Expression]:
    """The tables whose rows are taken by a name's positions."""
    picks = (code.bindings.parents[use] for use in code.bindings.loads(rows))
    owners = [pick.owner for pick in picks if isinstance(pick, tree.Subscript)]
    return [each.owner if isinstance(each, tree.Attribute) and each.name == "iloc" else each for each in owners]


def _named_before(code: Code, tables: list[tree.Expression], at: tree.Node, top: tree.Statement) -> tree.Expression:
    """One of the tables that can be counted before `top`. A helper's tables go by their names in its call."""
    bindings = code.bindings
    for table in (*tables, *getattr(at, "arguments", ())):
        is_there = bindings.scope(table) is bindings.scope(top) and all(
            bindings.reaching(each.name, each) == bindings.reaching(each.name, top) for each in mentions(table)
        )
        if is_there and code.tables.container(table) and code.tables.is_beside(table, tables):
            return table
    raise UnsafeError(_CANNOT_MOVE)


def dealt_by(code: Code, split: tree.Call, rows: tuple[str, str], *first: str, by_label: bool = False) -> list[Edit]:
    """In place of a split, lines that take each table's parts."""
    statement, lines, bound = code.bindings.statement(split), list(first), set[str]()
    if by_label:
        kept = code.fresh("train_kept", "a part"), code.fresh("test_kept", "a part")
        index = f"{code.text(split.arguments[0])}.index"
        lines += [f"{name} = {dealt}.intersection({index})" for name, dealt in zip(kept, rows, strict=True)]
        rows = kept
    for table, pair in parts_of(code, split).items():
        is_same = is_repeatable(code, table) and bound.isdisjoint(each.name for each in mentions(table))
        require(is_same, "a table may come out differently")
        lines.append(f"{', '.join(pair)} = {', '.join(Pick(each, by_label).of(code, table) for each in rows)}")
        bound.update(pair)
    return [code.replace(statement, lines[0]), code.after(statement, *lines[1:])]


def trains(table: Derivation, evaluation: Evaluation) -> bool:
    """Whether it has the rows that were fitted, and none that were held out."""
    return bool(table.rows and contains(table.rows, evaluation.fit.rows) and not overlaps(table.rows, evaluation.rows))


def is_training(leak: Leak, table: Derivation) -> bool:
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
            if not is_training(leak, part) or not _is_part_of(part, whole):
                continue
            is_like = all(
                getattr(part, each) == getattr(whole, each) for each in ("only", "dropped", "form", "container")
            )
            if is_like and past(part, columns) == past(whole, columns) and code.is_bound(name, table):
                return name
    raise UnsafeError("no name holds the training part")


def _is_part_of(part: Derivation, whole: Derivation) -> bool:
    taken = _first_beside(part)
    if taken.role not in ("split", "item") or not taken.inputs:
        return False
    return taken.inputs[0].lineup == whole.lineup or _is_part_of(taken.inputs[0], whole)


def _first_beside(table: Derivation) -> Derivation:
    """Its earliest version with the same rows."""
    return [*takewhile(lambda each: each.lineup == table.lineup, table.versions())][-1]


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
    for node in (each for each in slices if code.bindings.scope(each) is code.bindings.scope(first)):
        if any(is_training(leak, part) for part in code.tables.values(node)[:1]):
            with suppress(UnsafeError):
                if end := _end_of_part(code, [node], tables):
                    text = _earlier(code, end, code.bindings.statement(first), length)
                    return [f"{code.text(each)}[:{text}]" for each in tables]
    raise UnsafeError("no slice holds the rows out")


def _leading_end(node: tree.Subscript) -> tree.Expression | None:
    index = node.index.items[0] if isinstance(node.index, tree.Display) and node.index.items else node.index
    if not isinstance(index, tree.Slice) or index.step or getattr(node.owner, "name", "") == "loc":
        return None
    return index.upper if not index.lower or constant(index.lower) == 0 else None


def _settings(code: Code, split: tree.Call, top: tree.Statement, table: tree.Expression | None) -> list[str]:
    """As they can be written before `top`, where the classes may still be a column of `table`."""
    require(all(is_repeatable(code, value) for _, value in split.keywords), "a setting may come out differently")

    def column(node: tree.Expression) -> str | None:
        past = histories(code).of
        for part, whole in zip(code.tables.values(node), code.tables.values(table) if table else (), strict=False):
            name = frozenset([part.name])
            is_same = part.lineup == whole.lineup and whole in part.ancestry() and past(part, name) == past(whole, name)
            if table and is_same and whole.form == "frame" and isinstance(part.name, str) and not learned(part.marks):
                return f"{code.text(table)}[{quoted(part.name)}]"
        return None

    return [f"{key}={_earlier(code, value, top, column)}" for key, value in split.keywords]


def _function(code: Code, split: tree.Call, statement: tree.Statement, edits: list[Edit]) -> str:
    module, _, name = code.qualified(split.function).rpartition(".")
    is_known = code.means_the_same(split.function, statement)
    return code.text(split.function) if is_known else code.imported(module, name, statement, edits)


def _end_of_part(code: Code, parts: list[tree.Expression], tables: list[tree.Expression]) -> tree.Expression | None:
    """Where the first part is the leading rows of the tables, however many slices that took."""
    whole = set(map(code.tables.lineup, tables))
    table, ends = next((each for part in parts[:1] for each in code.tables.values(part)), None), []
    while table:
        made = _first_beside(table)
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
            return ends[0] if len(ends) == 1 or "-" not in code.text(code.bindings.value(ends[0])) else None
    return None


def _repeats(code: Code, split: tree.Call) -> bool:
    seed = argument(split, None, "random_state")
    is_seeded = seed is not None and isinstance(constant(code.bindings.value(seed)), int)
    return is_seeded or constant(argument(split, None, "shuffle")) is False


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
                    is_later = code.bindings.number(definition) > code.bindings.number(statement)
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
