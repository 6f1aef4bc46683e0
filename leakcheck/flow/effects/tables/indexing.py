"""Subscripts of tables: which rows and columns a key picks."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import is_callable
from leakcheck.flow.domain.tables import as_labels, by_hand, column_key, common_part, gathered, with_rows
from leakcheck.flow.domain.values import (
    Arguments,
    Const,
    Items,
    Labels,
    Number,
    OneOf,
    Span,
    Value,
    identity,
    is_absent,
    text_of,
)
from leakcheck.flow.effects.tables import columns, grouping, masks, series
from leakcheck.flow.language.conversion import as_data, combined, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, as_position, length_of, number_of, truth
from leakcheck.record.amounts import ONE, ZERO, Amount
from leakcheck.record.builder import align, one_at_a_time, take, without_counters
from leakcheck.record.events import Figure, Score
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import (
    NO_MARKS,
    Marks,
    Origin,
    Tag,
    events,
    has,
    learned,
    raw,
    shifted,
    widen,
    without_raw,
)
from leakcheck.record.rows import ONE_ROW, Cut, Ordering, Rows, Side, Source, disjoint, union


def select(run: Interpreter, data: Data, key: Value) -> Value:
    if data.wrapped and type(key) is Const:
        return data.derive(condition=data.condition)
    place = identity(key.items[0] if type(key) is Items and all(map(_takes_all, key.items[1:])) and key.items else key)
    if data.members and type(place) is int and place in data.members:
        return data.members[place]
    key = run.call(key, Arguments.of(data.derive())) if is_callable(key) else as_position(run, key)
    for each in () if isinstance(key, Const | Number) else (data, key, *key.children()):
        if type(each) is Rowless:
            as_labels(each)
    if data.is_within("rows") and type(key) is Table and not key.current() and (key.condition or key.rows.sides()):
        data = data.along() if _is_foreign(key, data) else data
    if data.rows is None or (data.rows.is_kind("groups") and _looks_up(data, key)):
        return _look_up(run, data, key)
    if near := _neighbourhood(run, data, key):
        return near
    data = series.note_plane(run, data, key)
    row_key, column_key = _parts(run, data, key)
    if row_key is None:
        data = series.note_patch(run, data, data, key)
        is_lifted = is_absent(key.items[0] if type(key) is Items and key.items else key)
        return (
            data.derive(is_lifted=is_lifted)
            if column_key is None
            else pick_columns(run, data, column_key, _by_position(data))
        )
    if column_key is None and _may_be_tuple(data, row_key):
        return assumptions.member(run, data, identity(row_key))
    picked = pick_rows(run, data, row_key)
    if data.is_within("rows"):
        picked = picked.widened()  # within one row, a key picks fields
    if column_key is None:
        return picked
    picked = series.note_patch(run, data, picked, key)
    return pick_columns(run, picked, column_key, _by_position(data))


def _neighbourhood(run: Interpreter, scene: Data, key: Value) -> Data | None:
    """What lies around one of some places, along whichever axes, belongs to that place."""
    parts = key.items if type(key) is Items else [key]
    starts = (part.lower if type(part) is Span else part.around if type(part) is Table else None for part in parts)
    places = [each for each in starts if type(each) is Table and each.grain and each.rows.sides()]
    if not places or scene.rows is None or (len(places) == 1 and places[0].form != "index"):
        return None
    align(scene.rows, Rows.of(places[0].rows.regions[0].source))
    near = scene.derive(rows=indexed(run, scene.rows, places[0].rows))
    is_patch = len(places) > 1 or (with_rows(near).regions == scene.rows.regions and len(parts) > 1 and scene.grain)
    return near.adding(series.of_patches(run)) if is_patch else near


def pick_columns(run: Interpreter, data: Data, key: Value, by_position: bool) -> Value:
    picked = columns.pick(run, data, key, by_position)
    if type(picked) is Table and picked is not data and isinstance(key, Rowless | Unknown) and not data.indexer:
        picked.picked_by = data, key
    if isinstance(picked, Data) and picked.rows and picked.form != "column" and data.rows:
        picked.across = _among(run, data.other_axis(), key) or picked.across
    return picked


def without_columns(run: Interpreter, data: Data, kept: Data, key: Value) -> Data:
    """Say which part of the other axis is `kept`, if the key gives places on it."""
    axis = data.other_axis()
    gone = _among(run, axis, key)
    sides = gone.common_sides() - axis.common_sides() if gone else frozenset()
    is_one_part = len(sides) == 1 and all(side.cut.kind != "unknown" for side in sides)
    return kept.derive(across=take(axis, *[side.complement() for side in sides])) if is_one_part else kept


def _among(run: Interpreter, axis: Rows, key: Value) -> Rows | None:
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


def _is_foreign(key: Data, data: Data) -> bool:
    ours, theirs = ({source.root() for source in each.rows.sources()} if each.rows else set() for each in (data, key))
    return ours.isdisjoint(theirs)


def _by_position(data: Data) -> bool:
    return data.indexer == "position" or (data.indexer is None and data.form in ("array", "column", "bundle"))


def _looks_up(data: Data, key: Value) -> bool:
    first = key.items[0] if type(key) is Items and key.kind == "tuple" and key.items else key
    return type(first) is Table and not first.rows.is_kind("groups")


def _look_up(run: Interpreter, statistic: Data, key: Value) -> Value:
    """Part of a statistic is still that statistic."""
    keys = key.items if type(key) is Items and key.kind == "tuple" else [key]
    if (
        len(keys) > 1
        and type(keys[-1]) is Const
        and type(keys[-1].value) is int
        and keys[-1].value in statistic.columns
    ):
        return statistic.column(keys[-1].value).adding(without_raw(key.marks()))
    if statistic.form not in ("column", "unknown") or statistic.columns:
        for part in reversed(keys):
            if text_of(part) is not None or (type(part) is Items and columns.known_names(part)[1]):
                picked = columns.pick(run, statistic, part)
                if len(keys) == 1 or not isinstance(picked, Data):
                    return picked
                statistic = picked
                break
    elif statistic.members and identity(key) in statistic.members:
        return statistic.members[identity(key)]
    tables = [part for part in keys if type(part) is Table]
    if tables:
        return combined(run, [*tables, Rowless(statistic.influences())])
    return statistic.adding(without_raw(key.marks()), condition=statistic.condition)


def _parts(run: Interpreter, data: Data, key: Value) -> tuple[Value | None, Value | None]:
    """The key's row part and column part."""
    if type(key) is Items and key.kind == "tuple" and len(key.items) > 1:
        first, *others = key.items
        if data.form == "frame" and data.indexer is None and text_of(first) is not None:
            return None, Items(key.items)
        narrowing = [part for part in others if not _takes_all(part)]
        if _takes_all(first) and not data.grain and (share := next(filter(_cuts_at_share, narrowing), None)):
            narrowing.remove(share)
            first = share
        return (None if _takes_all(first) else first), (narrowing[-1] if narrowing else None)
    if _takes_all(key):
        return None, None
    if data.indexer:
        is_field = data.current() is not None and text_of(key) is not None
        return (None, key) if is_field else (key, None)
    return (key, None) if _picks_rows(run, data, key) else (None, key)


def _cuts_at_share(key: Value) -> bool:
    """A cut at a share of some size, as at 80% of the time steps, divides samples on whichever axis they lie."""
    bounds = [bound.amount for bound in key.children() if type(bound) is Number] if type(key) is Span else []
    is_fixed = not any(bound.counter() for bound in bounds)
    return is_fixed and any(symbols and weight % 0.5 for bound in bounds for symbols, weight in bound.terms)


def _takes_all(key: Value) -> bool:
    return (type(key) is Span and key.is_everything()) or (type(key) is Const and key.value in (None, ...))


def _picks_rows(run: Interpreter, data: Data, key: Value) -> bool:
    if type(key) is Span:
        return True
    if isinstance(key, Data):
        if key.rows is None:
            return data.form in ("array", "column") and not key.influences()
        if type(key) is not Table and not key.condition:
            is_by_row = data.form == "array" or (data.form != "frame" and not data.columns)
            return is_by_row and not key.current()
        is_foreign = data.rows is not None and not set(key.rows.sources()) & set(data.rows.sources())
        if data.form == "frame" and is_foreign and not key.condition and not key.rows.sides():
            return False  # names, read from somewhere else
        if data.form == "frame" and key.name == masks.INDEX and not key.condition:
            return not is_foreign and data.library in run.knowledge.words("labels_pick_rows")
        is_label = key.rows.is_kind("groups") and key.form == "index" and not key.condition and data.form == "frame"
        is_label = is_label and not key.rows.sides()
        return not is_label and not (key.current() and data.form == "frame" and not key.condition)
    if isinstance(key, Items | OneOf):
        has_text = any(text_of(item) is not None for item in key.children())
        if data.form == "frame" and not has_text and type(listed := as_data(run, key)) is Table:
            return _picks_rows(run, data, listed)
        has_number = any(type(item) is Number for item in key.children()) and data.form != "frame"
        return not has_text and (
            has_number or data.form not in ("frame", "unknown") or as_data(run, key).rows is not None
        )
    if isinstance(key, Labels) or text_of(key) is not None:
        return False
    if data.form == "bundle":
        return type(key) is Number
    is_field_of_row = type(key) is Const and data.is_within("rows")
    return data.form != "frame" and not is_field_of_row and not (type(key) is Const and key.value in data.columns)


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
    if moving != rows.sides() or not (index.current() and raw(index.marks()) and _is_foreign(index, data)):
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


def store(run: Interpreter, data: Data, key: Value, value: Value) -> None:
    """`data[key] = value`."""
    if not isinstance(value, Data | Const | Number | Items | OneOf) or (
        type(data) is Unknown and not data.columns and _is_object(value)
    ):
        data.members = data.members or {}
        run.bind(data.members, identity(key), value)
        return
    target = data.owner[0] if data.indexer and data.owner else data
    row_key, column_key = _parts(run, data, key) if data.rows or data.indexer or data.form == "array" else (None, key)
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
        if column_key is not None and not (_by_position(data) and target.form != "frame"):
            by_label = Rowless() if _by_position(data) else column_key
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
    picked = _among(run, rows, key)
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


def strided(run: Interpreter, rows: Rows, start: Value | None, step: Value) -> Rows:
    cut = run.cut("mask", ("every", identity(step)), "a strided slice", of_positions=True, mixes=True)
    return take(rows, Side(cut, identity(start) or 0))


def _may_be_tuple(data: Data, key: Value) -> bool:
    is_whole = data.form == "unknown" and not data.indexer and not data.grain and data.rows and not data.rows.sides()
    return bool(is_whole) and type(key) is Const and type(key.value) is int


def _is_anywhere(side: Side) -> bool:
    """A slice of which nothing says where it starts."""
    symbols = side.lower.symbols() if side.lower and side.upper else ()
    return any(not symbol.is_length and not symbol.loop for symbol in symbols)
