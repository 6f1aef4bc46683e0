"""Subscripts of tables: whether a key picks rows, columns or part of a statistic."""

from __future__ import annotations

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import is_callable
from leakcheck.flow.domain.tables import as_labels, with_rows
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
from leakcheck.flow.effects.tables import columns, masks, picking, series
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import as_position
from leakcheck.record.builder import align, take
from leakcheck.record.provenance import (
    without_raw,
)
from leakcheck.record.rows import Rows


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
        data = data.along() if picking.is_from_elsewhere(key, data) else data
    if data.rows is None or (data.rows.is_kind("groups") and _looks_up(data, key)):
        return _look_up(run, data, key)
    if near := _neighbourhood(run, data, key):
        return near
    data = series.note_plane(run, data, key)
    row_key, column_key = key_parts(run, data, key)
    if row_key is None:
        data = series.note_patch(run, data, data, key)
        is_lifted = is_absent(key.items[0] if type(key) is Items and key.items else key)
        return (
            data.derive(is_lifted=is_lifted)
            if column_key is None
            else pick_columns(run, data, column_key, is_positional(data))
        )
    if column_key is None and _may_be_tuple(data, row_key):
        return assumptions.member(run, data, identity(row_key))
    picked = picking.pick_rows(run, data, row_key)
    if data.is_within("rows"):
        picked = picked.widened()  # within one row, a key picks fields
    if column_key is None:
        return picked
    picked = series.note_patch(run, data, picked, key)
    return pick_columns(run, picked, column_key, is_positional(data))


def _neighbourhood(run: Interpreter, scene: Data, key: Value) -> Data | None:
    """What lies around one of some places, along whichever axes, belongs to that place."""
    parts = key.items if type(key) is Items else [key]
    starts = (part.lower if type(part) is Span else part.around if type(part) is Table else None for part in parts)
    places = [each for each in starts if type(each) is Table and each.grain and each.rows.sides()]
    if not places or scene.rows is None or (len(places) == 1 and places[0].form != "index"):
        return None
    align(scene.rows, Rows.of(places[0].rows.regions[0].source))
    near = scene.derive(rows=picking.indexed(run, scene.rows, places[0].rows))
    is_patch = len(places) > 1 or (with_rows(near).regions == scene.rows.regions and len(parts) > 1 and scene.grain)
    return near.adding(series.of_patches(run)) if is_patch else near


def pick_columns(run: Interpreter, data: Data, key: Value, by_position: bool) -> Value:
    picked = columns.pick(run, data, key, by_position)
    if type(picked) is Table and picked is not data and isinstance(key, Rowless | Unknown) and not data.indexer:
        picked.picked_by = data, key
    if isinstance(picked, Data) and picked.rows and picked.form != "column" and data.rows:
        picked.across = picking.places_on(run, data.other_axis(), key) or picked.across
    return picked


def without_columns(run: Interpreter, data: Data, kept: Data, key: Value) -> Data:
    """Say which part of the other axis is `kept`, if the key gives places on it."""
    axis = data.other_axis()
    gone = picking.places_on(run, axis, key)
    sides = gone.common_sides() - axis.common_sides() if gone else frozenset()
    is_one_part = len(sides) == 1 and all(side.cut.kind != "unknown" for side in sides)
    return kept.derive(across=take(axis, *[side.complement() for side in sides])) if is_one_part else kept


def is_positional(data: Data) -> bool:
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


def key_parts(run: Interpreter, data: Data, key: Value) -> tuple[Value | None, Value | None]:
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


def _may_be_tuple(data: Data, key: Value) -> bool:
    is_whole = data.form == "unknown" and not data.indexer and not data.grain and data.rows and not data.rows.sides()
    return bool(is_whole) and type(key) is Const and type(key.value) is int
