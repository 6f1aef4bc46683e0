"""Assignments to a subscript of a table."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.tables import by_hand, gathered
from leakcheck.flow.domain.values import (
    Const,
    Items,
    Number,
    OneOf,
    Value,
    identity,
    text_of,
)
from leakcheck.flow.effects.tables import columns, indexing, masks, picking
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.record.builder import without_counters
from leakcheck.record.events import Figure, Score
from leakcheck.record.provenance import (
    NO_MARKS,
    Marks,
    Tag,
    has,
    learned,
    raw,
    widen,
    without_raw,
)
from leakcheck.record.rows import Rows, Side, Source


def store(run: Interpreter, data: Data, key: Value, value: Value) -> None:
    """`data[key] = value`."""
    if not isinstance(value, Data | Const | Number | Items | OneOf) or (
        type(data) is Unknown and not data.columns and _is_object(value)
    ):
        data.members = data.members or {}
        run.bind(data.members, identity(key), value)
        return
    target = data.owner[0] if data.indexer and data.owner else data
    row_key, column_key = (
        indexing.key_parts(run, data, key) if data.rows or data.indexer or data.form == "array" else (None, key)
    )
    source = as_data(run, value) if type(value) is not Const else None
    marked = _marked_rows(run, target, row_key, value) if column_key is None else None
    with run.changing(target):
        if (
            source
            and source.rows
            and (target.rows is None or (target.rows.is_kind("unknown") and not raw(target.marks())))
        ) and type(source) is Table:
            _adopt_rows(run, target, source, row_key is not None)
        if type(value) is Const and row_key is None and target.rows and text_of(column_key) is not None:
            value = Rowless(value.own | {Tag(value.value, target.rows)})
        if type(value) is Const and type(column_key) is not Const and row_key is None:
            target.become(target.widened())  # columns that we cannot name were wiped
        why = _mask_marks(row_key, value)
        if row_key is not None and (type(value) is Const or not raw(target.marks())):
            why |= masks.by_lot(run, row_key)
        if type(column_key) is Const and type(column_key.value) is int and has(value.marks(), Score, Figure):
            target.write(
                column_key.value,
                value.marks()
                | without_raw(target.marks_of(column_key.value) if column_key.value in target.columns else NO_MARKS),
                None,
            )
            return  # each column of a table of results keeps its own
        if column_key is not None and not (indexing.is_positional(data) and target.form != "frame"):
            by_label = Rowless() if indexing.is_positional(data) else column_key
            columns.assign(run, target, by_label, value, row_key is not None, why)
        else:
            marks = value.marks() if target.form == "column" or not raw(target.marks()) else without_raw(value.marks())
            marks = by_hand() if type(value) is Const and not (marks or why or target.marks()) else marks
            target.become(target.derive(rest=target.rest or NO_MARKS).adding(marks | why))
            target.condition = marked


def _marked_rows(run: Interpreter, blank: Data, key: Value | None, value: Value) -> frozenset[Side] | None:
    """`mask[positions] = True` makes a blank array the condition of being among them."""
    kept = blank.condition if truth(value) is False else None
    if (blank.marks() and not kept) or key is None or (type(value) is not Const and run.repeats()):
        return None
    rows = blank.rows or run.remember("positions", lambda: Rows.of(Source("positions", "unknown")))
    picked = picking.places_on(run, rows, key)
    sides = picked.common_sides() - rows.common_sides() - (kept or frozenset()) if picked else frozenset()
    if not sides or any(side.cut.kind == "unknown" for side in sides):
        return None
    if truth(value) is not False:
        return sides
    return frozenset(side.complement() for side in sides).union(kept or ()) if len(sides) == 1 else None


def _is_object(value: Value) -> bool:
    return type(value) is Const or (isinstance(value, Data) and bool(value.rows and value.rows.sides()))


def _adopt_rows(run: Interpreter, blank: Data, source: Data, partly: bool) -> None:
    """An array that a loop fills part by part holds the rows that the loop divides."""
    assert source.rows is not None
    if not partly:
        blank.become(blank.derive(rows=gathered(source).rows))
        return
    began = run.loops[-1].began if run.loops else run.serial
    varying = {side for side in source.rows.sides() if side.cut.loop or side.cut.uses[-1].serial > began}
    scattered = {side for side in source.rows.sides() if _is_anywhere(side)}
    if scattered and run.repeats() and not source.current():
        blank.become(blank.derive(rows=some_rows(run, source.rows.without(scattered))))
    elif source.current() or varying or not source.rows.sides():
        rows = without_counters(source.rows if source.current() else source.rows.without(varying))
        blank.become(blank.derive(rows=rows.with_grain(*source.grain[:-1])))


def _mask_marks(row_key: Value | None, value: Value) -> Marks:
    """Values written where a mask holds depend on what the mask tested, unless they are statistics of those rows."""
    if not isinstance(row_key, Data) or not row_key.condition:
        return NO_MARKS
    marks = row_key.marks()
    if learned(value.marks()) or row_key.is_structural:
        return learned(marks)
    return marks if not isinstance(value, Data) or value.rows is None else widen(marks)


def _is_anywhere(side: Side) -> bool:
    """A slice of which nothing says where it starts."""
    symbols = side.lower.symbols() if side.lower and side.upper else ()
    return any(not symbol.is_length and not symbol.loop for symbol in symbols)
