"""Conditions on rows."""

from __future__ import annotations

from collections.abc import Hashable
from typing import get_args

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.tables import as_labels, column_key, identified, is_built
from leakcheck.flow.domain.values import Const, Number, Span, Value, identity
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import comparisons, scoring
from leakcheck.flow.language.conversion import as_data, combined, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, length_of
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import amend, one_at_a_time, take
from leakcheck.record.events import Clue, Figure, Prediction, Residual, Score
from leakcheck.record.places import Loop
from leakcheck.record.provenance import NO_MARKS, Marks, Tag, events, learned, raw
from leakcheck.record.rows import ONE_ROW, Cut, Purpose, Rows, Side, Source, contains

INDEX = ("index",)
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


def condition_of(run: Interpreter, mask: Data) -> frozenset[Side]:
    if mask.condition is None and (purpose := purpose_of_index(mask)):
        mask.condition = frozenset({named_part(run, purpose)})
    if mask.condition is None:
        is_by_hand = not raw(mask.marks()) or is_built(mask)
        key = column_key(mask) if mask.owner else mask
        cut = _cut(run, "mask", ("true", key), mask)
        amend(cut, of_positions=cut.of_positions or (is_by_hand and not mask.influences()))
        mask.condition = frozenset({Side(cut)})
    return mask.condition


def named_part(run: Interpreter, purpose: Purpose) -> Side:
    purposes = {each: each for each in get_args(Purpose)}
    return Side(run.cut("mask", "named parts", "the data set's own division", purposes=purposes), purpose)


def where(run: Interpreter, rows: Rows, mask: Data) -> Rows:
    """A loop that picks rows by comparing a column with its counter goes through folds."""
    sides = condition_of(run, mask)
    for loop in (side.cut.loop for side in sides if isinstance(side.part, Amount | int)):
        if loop and loop.over == "other":
            one_at_a_time(loop, "folds")
    return take(rows, *sides)


def weighted(run: Interpreter, result: Value, mask: Value) -> Data | None:
    """A loss or a count of hits that is multiplied by a mask is about the rows where the mask holds."""
    if not isinstance(result, Data) or not isinstance(mask, Data) or not is_part(mask):
        return None
    marks = result.marks()
    predictions = [*events(marks, Prediction), *(score.prediction for score in events(marks, Score))]
    if not predictions or any(each.rows.is_divided() or each.part for each in predictions):
        return None
    for score in events(marks, Score):
        amend(score, rows=where(run, score.rows, mask))
    whole = events(marks, Residual)
    narrowed = [
        Residual(
            each.at,
            run.score(
                each.score.prediction, where(run, each.score.rows, mask), mask.part, each.score.labels, assumed=True
            ),
        )
        for each in whole
    ]
    rows = result.rows and where(run, result.rows, mask)
    return result.collapsed(marks.difference(whole).union(narrowed), rows=rows, part=mask.part or result.part)


def is_part(mask: Data) -> bool:
    """Whether it marks one part of the rows, by their positions or under a name such as `train_mask`."""
    if mask.condition:
        return all(side.purpose() or side.cut.kind not in ("mask", "threshold") for side in mask.condition)
    return bool(purpose_of_index(mask)) and assumptions.names_mask(mask)


def _cut(run: Interpreter, kind: str, key: Hashable, column: Data) -> Cut:
    cut = run.cut(
        "threshold" if kind == "threshold" else "mask",
        key,
        "a condition",
        column_name=column.name,
        tested=frozenset(raw(column.marks())),
        column=column_key(column),
        judges=frozenset(events(column.marks(), Residual)),
        of_positions=column.form == "index" and column.name != INDEX,
    )
    if any(origin.source and origin.source.kind == "noise" for origin in raw(column.marks())):
        amend(cut, shuffled=True, mixes=True)
    for lot in (clue for clue in events(column.marks(), Clue) if clue.kind == "lot"):
        amend(cut, mixes=True, name=lot.description, uses=(lot.at,))
    return cut


def by_lot(run: Interpreter, places: Value | None) -> Marks:
    """Marks an array that is written at places drawn at random. A condition on it divides the rows as that draw did."""
    sides = places.rows.sides() if type(places) is Table and places.form in ("index", "column") else ()
    draws = [side.cut for side in sides if side.cut.shuffled and not (side.cut.grouped or side.moves_with())]
    draw = max(draws, key=lambda cut: cut.at.serial, default=None)
    return frozenset({run.remember(("lot", draw), lambda: Clue(draw.at, "lot", draw.name))} if draw else ())


def compared(run: Interpreter, sign: str, left: Value, right: Value) -> Data:
    if isinstance(left, Data):
        as_labels(left)
    mask = combined(run, [left, right])
    mask = identified(mask) if mask.form == "index" else mask
    if not isinstance(left, Data) or (type(left) is not Table and type(right) is Table):
        left, right, sign = right, left, _MIRRORED.get(sign, sign)
    if not isinstance(left, Data) or left.rows is None or (isinstance(right, Data) and not _is_one_value(right)):
        return mask
    key = INDEX if left.name == INDEX else column_key(left)
    if left.rows.is_kind("noise") and not any(o.source and o.source.kind == "built" for o in raw(left.marks())):
        key = left.rows.regions[0].source
    if sign in _MIRRORED:
        bound = amount_of(run, right)
        cut = _cut(run, "threshold", key, left)
        side = Side(cut, 0, None, bound) if "<" in sign else Side(cut, 0, bound, None)
    else:
        side = _equality(run, left, key, right)._replace(inside=sign == "==")
    mask.condition = frozenset({side})
    return mask


def _is_one_value(data: Data) -> bool:
    return type(data) is not Table or data.current() is not None


def _equality(run: Interpreter, column: Data, key: Hashable, wanted: Value) -> Side:
    tags = [mark for mark in column.marks() if type(mark) is Tag]
    if len({tag.value for tag in tags}) > 1 and type(wanted) is Const:
        # A flag that was set before two tables were joined finds them again.
        membership = {source: tag.value == wanted.value for tag in tags for source in tag.rows.sources()}
        if len(membership) == sum(len(tag.rows.sources()) for tag in tags):
            cut = _cut(run, "mask", ("flag", key, wanted.value), column)
            amend(cut, membership=membership)
            return Side(cut)
    cut = _cut(run, "mask", ("equal", key), column)
    amend(cut, picks_class=True, mixes=cut.mixes or cut.of_positions)
    amend(cut, loop=_loop_giving(run, cut, wanted) or cut.loop)
    if isinstance(column.name, str) and assumptions.names_subject(run, column.name):
        amend(cut, subject=column.name)
    return Side(cut, identity(wanted))


def _loop_giving(run: Interpreter, cut: Cut, wanted: Value) -> Loop | None:
    """The loop that compares the column with another value in each pass."""
    if type(wanted) is Number and (counter := wanted.amount.counter()):
        return counter.loop
    if isinstance(wanted, Data):
        grain = wanted.current()
        return grain.loop if grain else None
    is_next_pass = run.remember(("first value", cut, run.node), lambda: identity(wanted)) != identity(wanted)
    return next((loop for loop in reversed(run.loops) if loop.unrolled), None) if is_next_pass else None


def joined(run: Interpreter, sign: str, left: Data, right: Data) -> Data:
    mask = combined(run, [left, right])
    if "index" in (left.form, right.form) and not (left.condition and right.condition):
        return mask.derive(rows=mask.rows and some_rows(run, mask.rows))
    first, second = condition_of(run, left), condition_of(run, right)
    either = frozenset({Side(_cut(run, "mask", ("or", first, second), left))})
    mask.condition = _intersection(first | second) if sign == "&" else either
    mask.is_structural = left.is_structural and right.is_structural
    return mask


def _intersection(sides: frozenset[Side]) -> frozenset[Side]:
    """`(t >= a) & (t < b)` is one interval."""
    for low in sides:
        for high in sides:
            if low.cut is high.cut and low.lower and not low.upper and high.upper and not high.lower:
                return sides - {low, high} | {low._replace(upper=high.upper)}
    return sides


def negated(run: Interpreter, mask: Data) -> Data:
    if as_labels(mask).rows is None:
        return mask
    sides = condition_of(run, mask)
    if len(sides) > 1:
        return mask.derive(condition=frozenset({Side(run.cut("mask", ("not", sides), "a condition"))}))
    return mask.derive(condition=frozenset(side.complement() for side in sides))


def distinct(run: Interpreter, data: Data) -> Data:
    if data.rows is None or data.form == "index" or data.is_within("rows"):
        return data.derive()
    if data.form == "column" and not (data.marks() or data.widenings or data.grain or data.is_structural):
        return data.derive(form="index")  # the names in a folder
    parent = data.rows

    kept = frozenset(Figure(each.at, each, parent) for each in events(data.marks(), Prediction))

    def make() -> Rows:
        source = Source(f"the values of `{data.name}`", "groups", parent=parent)
        return Rows.of(source)

    return Data(run.remember(("distinct", parent.regions, column_key(data)), make), kept, "index")


@effect("missing", "Where values are missing.", "data:0", "negated", looks=True)
def _missing(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None:
        return data.derive()
    cut = _cut(call.run, "mask", ("missing", column_key(data), data.rows.regions), data)
    sources = data.rows.sources()
    if len({source.purpose == "test" for source in sources}) > 1:
        # In training and test rows joined, it is the test rows that lack a value.
        amend(cut, membership={source: source.purpose == "test" for source in sources})
    condition = frozenset({Side(cut, inside=not call.flag("negated"))})
    return data.mapped(lambda _: NO_MARKS, condition=condition, is_structural=True)


def renumbered(run: Interpreter, table: Data, labels: Data) -> Data:
    """The labels of a random part that was numbered afresh are those of the table's first rows."""
    ours, theirs = table.rows, labels.rows
    if ours is None or theirs is None or labels.name != INDEX or labels.numbered != theirs:
        return labels
    if not theirs.is_shuffled() or theirs.order is ours.order or not contains(ours, theirs) or contains(theirs, ours):
        return labels
    first = run.libraries.get_item(run, labels.derive(rows=ours), Span(None, Number(length_of(run, theirs))))
    return as_data(run, first)


@effect("member", "Where values are among others.", "data:0 values:1:values", looks=True)
def _member(call: Invocation) -> Value:
    """`isin`: rows whose key is on one side of a split are on that side."""
    run, data, values = call.run, call.data(), call.given("values")
    mask = data.adding(learned(values.marks()) if values else NO_MARKS)
    if values is None or data.rows is None:
        return mask
    if run.record.predictions and (hits := scoring.hits(run, data, values)):
        return hits
    listed = renumbered(run, data, as_data(run, values))
    sides = listed.rows.common_sides() - data.rows.common_sides() if listed.rows else None
    if sides and data.form != "index" and listed.form != "index":
        # Picked by a key that rows on both sides may share.
        sides = None
    untold = run.cut("unknown", ("among", column_key(data), identity(values)))
    plain = _cut(run, "mask", ("among", column_key(data), identity(values)), data)
    is_typed_in = listed.rows is None and not isinstance(values, Data)
    mask.condition = sides or frozenset({Side(plain if is_typed_in or listed.influences() else untold)})
    return mask


@effect("comparison", "A comparison, as a method.", "data:0 other:1:other", "sign upper")
def _comparison(call: Invocation) -> Value:
    data, other, upper = call.data(), call.given("other"), call.given("upper")
    if other is None:
        return negated(call.run, data) if call.constant("sign") == "~" else data.derive()
    mask = comparisons.compare(call.run, str(call.constant("sign")), data, other)
    below = upper and comparisons.compare(call.run, "<=", data, upper)
    return (
        joined(call.run, "&", mask, below) if isinstance(mask, Data) and isinstance(below, Data) and mask.rows else mask
    )


@effect("where", "The positions where a condition holds, or a row-wise choice.", "data:0", "wrapped")
def _where(call: Invocation) -> Value:
    """With one argument, the positions where it holds; with three, a row-wise choice."""
    mask = call.data()
    if len(call.arguments.positional) > 1:
        values = combined(call.run, call.arguments.positional)
        return values if values.marks() else identified(values.derive(form="array"))
    if mask.rows is None:
        return mask.derive(wrapped=bool(call.flag("wrapped")))
    rows = where(call.run, mask.rows, mask)
    chosen = learned(mask.marks()) if mask.rows.is_kind("groups") else mask.crosswise(mask.marks())
    return mask.collapsed(chosen, rows=rows, form="index", wrapped=bool(call.flag("wrapped")))


def purpose_of_index(index: Data) -> Purpose | None:
    """A mask or a list of positions that came ready-made, under a name such as `train_mask` or `idx_test`."""
    if index.rows is None or index.condition or index.form == "index":
        return None
    if sides := index.rows.sides():
        is_entry = len(sides) == 1 and index.current() is ONE_ROW and raw(index.marks())  # of a tuple in a file
        return next((side.purpose() for side in sides if is_entry and side.cut.kind == "unknown"), None)
    if isinstance(index.name, str) or index.current():
        return assumptions.purpose_of(str(index.name))
    source = index.rows.regions[0].source
    return source.purpose if index.name is None and not source.has_known_path and not index.influences() else None
