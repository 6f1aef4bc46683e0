"""The rows that a position, a slice, a mask or an index picks."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.tables import column_key, common_part, with_rows
from leakcheck.flow.domain.values import (
    Const,
    Items,
    Labels,
    Number,
    Span,
    Value,
    identity,
    text_of,
)
from leakcheck.flow.effects.tables import grouping, masks, series
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, as_position, length_of, number_of
from leakcheck.record.amounts import ONE, ZERO, Amount
from leakcheck.record.builder import one_at_a_time, take
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import (
    NO_MARKS,
    Marks,
    Origin,
    events,
    raw,
    shifted,
)
from leakcheck.record.rows import ONE_ROW, Cut, Ordering, Rows, Side, Source, disjoint, union


def pick_rows(run: Interpreter, data: Data, key: Value) -> Data:
    key = as_position(run, key)
    if type(key) is Span:
        return _slice(run, data, key)
    if type(key) is Items and key.exact and len(key.items) == 1 and type(key.items[0]) is Number:
        key = key.items[0]
    if isinstance(key, Const | Number):
        return _one_row(run, data, key)
    index = as_data(run, key)
    picked = _many_rows(run, data, index, identity(key))
    return picked.adding(
        data.crosswise(index.marks()).union(events(index.marks(), Loss)), part=common_part([index, data])
    )


def _one_row(run: Interpreter, data: Data, key: Const | Number) -> Data:
    assert data.rows is not None
    if data.has_components() and not data.indexer:
        return data.along()
    if type(key) is Number and (counter := key.amount.counter()) and (loop := counter.loop):
        grain = one_at_a_time(loop, "rows" if loop.over == "other" and loop.active else loop.over)
        rows = take(data.rows, Side(_slicing(run, data.rows), 0, key.amount, key.amount.plus(ONE)))
        ahead = key.amount.without(counter).sign() or 0
        row = data.mapped(lambda marks: shifted(marks, ahead, None)) if ahead else data
        row = row.derive(rows=rows).one(grain)
        if type(row) is Table and loop.active:
            run.passes.setdefault(loop, row)
        return row
    if type(key) is Const and data.blocks and key.value in data.blocks:
        return data.derive(rows=indexed(run, data.rows, data.blocks[key.value]), blocks=None)
    if data.grouping:
        return grouping.summarise_groups(run, data, "first")
    if data.rows.is_kind("groups") and data.form == "frame" and data.indexer:
        return Rowless(data.influences(), "column")  # one group's statistics
    if type(key) is Number and key.amount.sign() == 1:
        row = between(run, data, key.amount, key.amount.plus(ONE))
    elif data.grain and not data.current() and (place := number_of(key) or 0) < 0:
        row = between(run, data, Amount.of(place), Amount.of(place + 1) if place < -1 else None)  # a sequence's end
    else:
        row = data.derive(rows=some_rows(run, data.rows, ("row", identity(key))))
    return row if data.form == "unknown" or text_of(key) else row.one(ONE_ROW)


def _many_rows(run: Interpreter, data: Data, index: Data, which: Hashable) -> Data:
    assert data.rows is not None
    if index.span and index.span[2] == ONE:
        return between(run, data, index.span[0] if index.span[0] != ZERO else None, index.span[1])
    if not any(source.purpose for source in data.rows.sources()) and masks.purpose_of_index(index):
        return data.derive(rows=masks.where(run, data.rows, index.derive()))
    if index.rows is None or (type(index) is Unknown and not index.condition and not index.rows.sides()):
        unknown = data.derive(rows=some_rows(run, data.rows, ("rows", which)))
        return unknown.widened() if data.form == "unknown" and not data.indexer else unknown  # they may be columns
    is_list = index.is_list and index.form != "column" and not raw(index.marks())
    is_positions = is_list or index.form == "index" or index.current() or index.rows.sides() - data.rows.sides()
    if index.condition and all(side.cut.kind == "slice" for side in index.condition):
        return data.derive(rows=indexed(run, data.rows, take(index.rows.with_grain(), *index.condition)))
    if index.condition or not is_positions:
        may_be_names = index.form == "unknown" and not index.condition and not data.indexer
        filtered = data.derive(rows=masks.where(run, data.rows, index))
        return filtered.widened() if may_be_names else filtered
    rows = indexed(run, data.rows, _listed_by(run, index, data), column_key(index))
    return data.adding(copies(index) | series.windows_of(index), rows=rows)


def _listed_by(run: Interpreter, index: Data, data: Data) -> Rows:
    """Keys that were read from another file: those of one part, or two lists in a record, as in `folds[k][0]`."""
    rows = with_rows(index)
    moving = {side for side in rows.sides() if side.moves_with()}
    if moving != rows.sides() or not (index.current() and raw(index.marks()) and is_from_elsewhere(index, data)):
        return rows
    told = {source.purpose for source in rows.sources()}
    purpose = index.part.purpose if index.part else next(iter(told)) if len(told) == 1 else None
    if purpose and purpose in told:
        return take(rows, masks.named_part(run, purpose))
    fields = (side._replace(part=index.name) for side in moving)
    return rows.without(moving).narrowed(fields) if type(index.name) is tuple else rows


def copies(data: Data) -> Marks:
    """The steps that repeated its rows."""
    return frozenset(m for m in data.marks() if type(m) is Origin and m.step and m.step.kind == "resampling")


def indexed(run: Interpreter, rows: Rows, index: Rows, which: Hashable = None) -> Rows:
    """The rows at positions or labels that have been through these cuts."""
    return _indexed(run, rows, index, which).with_grain(*dict.fromkeys((*rows.grain, *index.grain)))


def _indexed(run: Interpreter, rows: Rows, index: Rows, which: Hashable) -> Rows:
    ours = {source.root() for source in rows.sources()}
    if any(disjoint(a, b) for a in rows.common_sides() for b in index.common_sides()):
        return some_rows(run, rows, (index.regions, which))  # what was worked out on another part names no row of this
    if all(source.root() in ours for source in index.sources()):
        return take(index, *rows.common_sides() - index.common_sides())
    if not index.sides():
        is_permutation = index.is_shuffled() and not index.is_kind("groups")
        return rows.reordered(index.order) if is_permutation else some_rows(run, rows, (index.regions, which))
    if [side.cut.kind for side in index.sides()] == ["slice"] and not index.order:
        return take(rows, *[side._replace(cut=_slicing(run, rows)) for side in index.sides()])  # the same positions
    return union([take(rows, *region.sides) for region in index.regions], run.now()).reordered(index.order)


def positions(run: Interpreter, lower: Amount, upper: Amount) -> Data:
    """`range(lower, upper)`, as positions in the table whose length the bounds were computed from."""
    rows = run.lengths.get(upper)
    if rows is None:
        measured = (run.lengths.get(Amount(frozenset({((symbol,), 1.0)}))) for symbol in upper.symbols())
        rows = next(filter(None, measured), None)
    if rows is None:
        rows = run.remember(("positions", upper), lambda: Rows.of(Source("positions", "unknown")))
        run.lengths[upper] = rows
    index = Data(rows, NO_MARKS, "index")
    if upper.counter() or lower.counter():
        return index
    return between(run, index, lower if lower != ZERO else None, upper if run.lengths.get(upper) != rows else None)


def around(run: Interpreter, front: Span, back: Span) -> Data | None:
    """`r_[0:a, b:n]`: all positions but a run of them."""
    if not (front.upper and back.lower and back.upper) or (front.lower and amount_of(run, front.lower) != ZERO):
        return None
    whole = positions(run, ZERO, amount_of(run, back.upper))
    gap = Side(
        _slicing(run, with_rows(whole)), 0, amount_of(run, front.upper), amount_of(run, back.lower), inside=False
    )
    return whole.derive(rows=take(with_rows(whole), gap))


def _slice(run: Interpreter, data: Data, key: Span) -> Data:
    assert data.rows is not None
    if key.step is not None:
        if identity(key.step) == -1 and key.lower is None and key.upper is None:
            return data.derive(rows=data.rows.reordered(run.remember(("reversed", data.rows), lambda: Ordering(False))))
        return data.derive(rows=strided(run, data.rows, key.lower, key.step))
    lower, upper = (None if bound is None else amount_of(run, bound) for bound in (key.lower, key.upper))
    if text_of(key.lower) is not None or text_of(key.upper) is not None:
        return data.derive(rows=take(data.rows, Side(run.cut("threshold", masks.INDEX), 0, lower, upper)))
    return between(run, data, None if lower == ZERO else lower, upper)


def between(run: Interpreter, data: Data, lower: Amount | None, upper: Amount | None) -> Data:
    if data.rows is None or (lower is None and upper is None):
        return data.derive()
    rows, length = data.rows, length_of(run, data.rows)
    lower, upper = (bound.plus(length) if bound and bound.sign() == -1 else bound for bound in (lower, upper))
    if upper == length:
        upper = None
    if lower is None and upper is None:
        return data.derive()
    if whole := _whole_parts(run, rows, lower, upper):
        return data.derive(rows=whole)
    if rows.order and not rows.order.stable:
        # Every pass draws a new order, so a part is a new sample each time that it is read.
        cut = run.new_cut("split", shuffled=True, mixes=True)
        return data.derive(rows=take(rows, Side(cut, 1)))
    if lower and upper and (counter := lower.counter()) and upper.counter() is counter and counter.loop:
        part = data.derive(rows=take(rows, Side(_slicing(run, rows), 0, lower, upper)))
        return series.window(run, part, counter, lower, upper)
    labelled = _labelled_part(rows)
    if labelled and upper is None:
        return data.derive(rows=rows._replace(regions=rows.regions[len(labelled.regions) :]))
    rows = labelled or rows
    return data.derive(rows=take(rows, Side(_slicing(run, rows), 0, lower, upper)))


def _slicing(run: Interpreter, rows: Rows) -> Cut:
    regions = tuple((region.source.root(), region.sides) for region in rows.regions)
    return run.cut(
        "slice",
        (regions, rows.order),
        "a slice",
        order=rows.order,
        shuffled=rows.is_shuffled(),
        mixes=rows.is_shuffled(),
        grouped=rows.is_kind("groups"),
    )


def _whole_parts(run: Interpreter, rows: Rows, lower: Amount | None, upper: Amount | None) -> Rows | None:
    """A concatenation, cut just where it was joined."""
    if len(rows.regions) == 1 or rows.order:
        return None
    edges = [ZERO]
    for region in rows.regions:
        edges.append(edges[-1].plus(length_of(run, Rows((region,)))))
    if (lower or ZERO) not in edges or (upper or edges[-1]) not in edges:
        return None
    regions = rows.regions[edges.index(lower or ZERO) : edges.index(upper or edges[-1])]
    return rows._replace(regions=regions) if regions else None


def _labelled_part(rows: Rows) -> Rows | None:
    """Training rows with the test file after them, cut at a typed-in number, are cut where they were joined."""
    labelled = tuple(region for region in rows.regions if region.source.purpose != "test")
    in_order = 0 < len(labelled) < len(rows.regions) and rows.regions[: len(labelled)] == labelled
    return rows._replace(regions=labelled) if in_order and not rows.order else None


def without_rows(run: Interpreter, data: Data, key: Value) -> Data:
    assert data.rows is not None
    gone = pick_rows(run, data, key).rows
    assert gone is not None
    kept = tuple(region for region in data.rows.regions if region not in gone.regions)
    if kept and set(gone.regions) <= set(data.rows.regions):
        return data.derive(rows=data.rows._replace(regions=kept))
    sides = gone.common_sides() - data.rows.common_sides()
    if len(sides) == 1 and all(side.cut.kind != "unknown" for side in sides):
        return data.derive(rows=take(data.rows, *[side.complement() for side in sides]))
    is_a_few = isinstance(key, Const | Number) or (type(key) is Items and all(type(i) is Const for i in key.items))
    if is_a_few:
        return data.derive()
    return data.derive(rows=take(data.rows, Side(run.cut("mask", ("without", gone)))))


def strided(run: Interpreter, rows: Rows, start: Value | None, step: Value) -> Rows:
    cut = run.cut("mask", ("every", identity(step)), "a strided slice", of_positions=True, mixes=True)
    return take(rows, Side(cut, identity(start) or 0))


def places_on(run: Interpreter, axis: Rows, key: Value) -> Rows | None:
    """The places that a key gives on an axis. A loop over them need be no loop over rows, so the grain stays."""
    key = key.items[0] if type(key) is Items and key.exact and len(key.items) == 1 else key
    key = key.places or key if type(key) is Labels else key
    position = key.amount if isinstance(key, Number | Rowless) else None
    if position and position.counter():
        return take(axis, Side(_slicing(run, axis), 0, position, position.plus(ONE)))
    if type(key) is Span and any(amount_of(run, bound).counter() for bound in key.children()):
        lower, upper = (amount_of(run, bound) if bound else None for bound in (key.lower, key.upper))
        return take(axis, Side(_slicing(run, axis), 0, lower, upper))
    is_placed = (type(key) is Table and not key.current()) or type(key) is Span
    return pick_rows(run, Data(axis, NO_MARKS), key).rows if is_placed else None


def is_from_elsewhere(key: Data, data: Data) -> bool:
    ours, theirs = ({source.root() for source in each.rows.sources()} if each.rows else set() for each in (data, key))
    return ours.isdisjoint(theirs)
