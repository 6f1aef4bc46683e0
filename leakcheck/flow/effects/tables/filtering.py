"""Calls that pick rows by position, label or condition."""

from __future__ import annotations

import re
from functools import partial

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Closure
from leakcheck.flow.domain.values import Const, Value, identity, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import grouping, indexing, masks, picking, series
from leakcheck.flow.language.conversion import HELD, as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of
from leakcheck.record.amounts import ZERO, Amount
from leakcheck.record.builder import one_at_a_time, take
from leakcheck.record.provenance import NO_MARKS, Origin, learned, without_raw
from leakcheck.record.rows import Side

_SIMPLE_QUERY = re.compile(r"\s*`?(\w+)`?\s*(==|!=|<=|>=|<|>|=)\s*(\S+)\s*")


@effect("indexer", "Indexes by row, then column.", "data:0", "by_position")
def _indexer(call: Invocation) -> Value:
    data = call.data()
    return data.derive(indexer="position" if call.flag("by_position") else "label", owner=(data, None))


@effect("index", "The rows' labels.")
def _index(call: Invocation) -> Value:
    data = call.data()
    if len(data.columns) > 1 and (data.rows is None or data.rows.is_kind("groups")):
        # Sorting and filtering mark every column, and only they shape a summary's labels.
        shared = frozenset.intersection(*[column.marks for column in data.named().values()])
        data = data.collapsed(shared)
    if data.rows is None:
        return data.collapsed(data.marks(), form="column")
    marks = data.influences() if data.rows.is_kind("groups") else picking.copies(data)
    if data.rows.is_kind("groups") and not (data.rows.sides() or data.rows.order):
        marks = frozenset(m for m in marks if not (type(m) is Origin and m.step and m.step.summary == data.rows))
    chosen = frozenset(m for m in data.marks() if type(m) is Origin and m.chooses)
    if any(side.cut.tested for side in data.rows.sides()):
        marks |= series.windows_of(data)  # as for signals
    return data.collapsed(marks | data.crosswise(chosen), form="index", name=masks.INDEX, grouping=None)


@effect("take", "The rows at given positions.", "data:0 rows:1:indices axis:2:axis", "batches whole")
def _take(call: Invocation) -> Value:
    data, key = call.data(), call.get("rows")
    if data.rows is None and (call.flag("batches") or call.constant("whole")) and not data.marks():
        part, lose = data.part, partial(call.run.unknown, "lost_rows", HELD)
        data = call.run.remember(("held by", call.subject()), lose).derive(part=part)
    if data.rows is None:
        return data.adding(without_raw(key.marks()) if key else NO_MARKS)
    if call.flag("batches") and data.form == "frame":
        data = data.derive(form="array")
    if key is None or (call.flag("batches") and as_data(call.run, key).rows is None):
        return data.derive()
    if call.constant("axis") in (1, -1, "columns"):
        return indexing.pick_columns(call.run, data, key, by_position=True)
    return part_of(call, data, picking.pick_rows(call.run, data, key))


def part_of(call: Invocation, whole: Data, part: Data) -> Data:
    """A subset may keep all the rows in an attribute."""
    name = call.constant("whole")
    return part.derive(members={name: whole}) if name else part


@effect("head", "A run of rows.", "data:0 count:1:n", "last start", looks=True)
def _head(call: Invocation) -> Value:
    """The first or last rows, or a run of them."""
    run, data = call.run, call.data()
    if data.grouping and call.constant("count") == 1:
        return grouping.one_row_each(data, data.grouping.names)
    if data.rows is None:
        return data.derive(grouping=None)
    count, start = call.get("count"), call.given("start")
    size = amount_of(run, count) if count else None
    if data.grouping:
        return _ends_of_groups(run, data, size, bool(call.flag("last"))) if size else data.derive(grouping=None)
    if call.flag("last"):
        return picking.between(run, data, size and size.scaled(-1), None)
    lower = amount_of(run, start) if start else None
    return picking.between(run, data, None if lower == ZERO else lower, size.plus(lower or ZERO) if size else None)


def _ends_of_groups(run: Interpreter, data: Data, size: Amount, last: bool) -> Data:
    """The first or last rows of each group, as when the end of every series is held out."""
    assert data.rows is not None and data.grouping is not None
    cut = run.cut("slice", (data.rows, data.grouping.names), "a slice of each group")
    edge = size.scaled(-1) if last else size
    edge = edge.plus(run.remember(("group length", cut), Amount.unknown)) if edge.sign() == -1 else edge
    return data.derive(
        rows=take(data.rows, Side(cut, 0, edge, None) if last else Side(cut, 0, None, edge)), grouping=None
    )


@effect("filter", "The rows where a condition holds.", "data:0 test:1:expr")
def _filter(call: Invocation) -> Value:
    run, data, test = call.run, call.data(), call.given("test")
    if data.rows is None or test is None:
        return data.adding(learned(data.marks()) if data.rows is None else NO_MARKS)
    if (text := text_of(test)) is not None:
        test = _parsed(run, data, text)
    if type(test) is Closure:
        with run.loop() as loop:
            verdict = call.apply(test, data.one(one_at_a_time(loop, "rows")))
        if type(verdict) is Table and verdict.condition:
            return data.derive(rows=masks.where(run, data.rows, verdict), grouping=None)
    if type(test) is Table:
        return picking.pick_rows(run, data, test).derive(grouping=None)
    return data.derive(rows=some_rows(run, data.rows, ("filter", identity(test))), grouping=None)


def _parsed(run: Interpreter, data: Data, query: str) -> Value:
    simple = _SIMPLE_QUERY.fullmatch(query)
    if simple is None:
        return data.collapsed(NO_MARKS, condition=frozenset({Side(run.cut("mask", query, "a condition"))}))
    name, sign, literal = simple.groups()
    wanted = Const(int(literal) if literal.isdecimal() and len(literal) < 16 else literal.strip("'\""))
    return masks.compared(run, "==" if sign == "=" else sign, data.column(name), wanted)
