"""Reading and writing columns by key."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Column, Data, Rowless, Table, Unknown
from leakcheck.flow.domain.tables import beside
from leakcheck.flow.domain.values import (
    HOLE,
    Const,
    Items,
    Labels,
    Number,
    OneOf,
    Span,
    Value,
    flattened,
    identity,
    pattern_of,
    text_of,
)
from leakcheck.flow.language.conversion import as_data, some_columns
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import (
    NO_MARKS,
    Computed,
    Marks,
    Origin,
    Others,
    learned,
    named,
    raw,
    selecting,
    united,
    widen,
    without_raw,
)

HELD_OUT_FIGURES = ("held-out figures",)
"""The column of a training log that stands for each one with a name such as `val_loss`."""


def known_names(key: Value) -> tuple[list[Hashable], bool]:
    """The column names in a key, and whether they are all of it."""
    if type(key) is Const:
        return ([key.value], key.is_exact()) if _is_spelled_out(key) else ([], False)
    if isinstance(key, Items | OneOf):
        parts = [known_names(child) for child in key.children() if not isinstance(child, Items)]
        is_whole = type(key) is Items and key.exact and len(parts) == len(key.items)
        return [name for names, _ in parts for name in names], is_whole and all(exact for _, exact in parts)
    if type(key) is Labels and not key.is_open:
        return list(key.names), key.certain
    return [], False


def _is_spelled_out(key: Const) -> bool:
    return HOLE not in key.value if isinstance(key.value, str) else True


def _is_closed(key: Value) -> bool:
    """Whether the key can name no column but those that `known_names` gives."""
    if isinstance(key, Items | OneOf):
        leaves = flattened(key)
        return bool(leaves) and all(type(leaf) is Const and _is_spelled_out(leaf) for leaf in leaves)
    return type(key) is Labels and not key.is_open


def by_name(run: Interpreter, data: Data, name: Hashable) -> Value:
    if run.watches_columns:
        assumptions.note_configured_columns(run, data, [Const(name)])
    if data.members and name in data.members and name not in data.columns:
        return data.members[name]
    if HELD_OUT_FIGURES in data.columns and name not in data.columns and assumptions.names_held_out_figure(str(name)):
        return data.column(HELD_OUT_FIGURES)
    may_hold_tables = data.form == "unknown" or (data.form == "column" and data.rows and data.rows.is_kind("unknown"))
    if may_hold_tables and data.rows and name not in data.columns and not data.rows.sides():
        source = data.rows.regions[0].source
        is_entry = source.is_archive and not (source.purpose or data.grain or data.widenings)
        if isinstance(name, str) and (is_entry or (assumptions.purpose_of(name) and not source.purpose)):
            table = assumptions.member(run, data, name)
            table.trail = data.trail or data, name
            return table
        if type(data) is not Table:
            # A setting must be the same value each time that it is read.
            data.members = data.members or {}
            setting = data.members[name] = data.column(name).derive(
                form="unknown", owner=(data, name), trail=(data.trail or data, name)
            )
            return setting
    if data.form == "column":
        return data.derive(name=name).widened() if data.rows else data.derive()
    column = data.column(name)
    column.trail = data.trail and (data.trail, name)
    return column


def at_position(data: Data, position: int) -> Data:
    names = list(data.columns)
    if data.form == "bundle" and data.rest is not None and position not in data.columns:
        return data.collapsed(named(data.rest, position))
    if data.rest is None and -len(names) <= position < len(names):
        column = data.column(names[position])
        return column.derive(form="array", name=None) if data.form == "bundle" else column
    if data.form == "column":
        return data.widened()
    return _some_column(data, ("position", position))


def _some_column(data: Data, label: Hashable) -> Data:
    """One column, and we cannot tell which: it may have any column's history, but is its own source column."""
    marks = data.marks()
    origins = {m._replace(column=label) for m in raw(marks) if type(m.column) is Others}
    kept = origins or widen(frozenset(raw(marks)))
    return data.collapsed(widen(without_raw(marks)).union(kept), form="column", name=label)


def pick(run: Interpreter, data: Data, key: Value, by_position: bool = False) -> Value:
    if not isinstance(key, Const | Number) and not (type(key) is Span and key.is_everything()):
        data = (
            data
            if isinstance(key, Rowless | Unknown) and not key.influences() and data.form == "frame"
            else some_columns(run, data, identity(key))
        )
    picked = _pick(run, data, key, by_position)
    chosen = selecting(key.marks()) if type(key) is not Const or key.own else NO_MARKS
    return picked.adding(chosen) if chosen and isinstance(picked, Data) else picked


def _pick(run: Interpreter, data: Data, key: Value, by_position: bool) -> Value:
    if type(key) is Span:
        return _span_of_columns(data, key)
    if type(key) is Const and _is_spelled_out(key):
        if key.value is None or key.value is ...:
            return data.derive()
        is_position = type(key.value) is int and (by_position or (data.grain and key.value not in data.columns))
        return at_position(data, key.value) if is_position and type(key.value) is int else by_name(run, data, key.value)
    if type(key) is Labels and key.is_open:
        kept = _as_of(data, key) if key.taken_at else data.derive()
        kept.remove(key.excluded)
        kept = kept.widened()
        for name in key.names if key.certain else ():
            if name in kept.columns:
                kept.write(name, kept.marks_of(name), kept.columns[name].built)
        return kept
    if (text := text_of(key)) is not None and data.form == "frame":
        return _some_column(_matching(data, text), text)
    names, exact = known_names(key)
    if _is_closed(key) and not by_position and data.form != "column":
        if run.watches_columns:
            assumptions.note_configured_columns(run, data, flattened(key))
        table = data.only(names).derive(form="frame")
        if type(key) is OneOf:
            return table.collapsed(widen(table.marks()), form="column")
        return table if exact else table.widened()
    if type(key) is Items and key.exact and names and data.form == "frame" and not by_position:
        # One name that is read at run time is no evidence for each column that the code spells out elsewhere.
        data = data.derive(columns={n: c for n, c in data.named().items() if n in names or not isinstance(n, str)})
    if (
        type(key) is Items
        and key.exact
        and len(key.items) == 1
        and isinstance(key.items[0], Number | Rowless)
        and not key.marks()
    ):
        return _some_column(data, identity(key.items[0])).derive(form=data.form)
    is_listed = isinstance(key, Items | Labels) or (type(key) is Rowless and key.form == "column")
    is_one = not is_listed and not key.marks() - frozenset(raw(key.marks()))
    if is_one and isinstance(key, Data) and key.rows and not key.current():
        # A parameter can name one column or several: keep what is known of each.
        return data.widened(name=identity(key)).mapped(lambda marks: named(marks, identity(key)) | without_raw(marks))
    return _some_column(data, identity(key)) if is_one and data.form != "column" else data.widened()


def _span_of_columns(data: Data, key: Span) -> Data:
    if key.is_everything():
        return data.derive()
    if data.rest is None and not data.widenings and (known := key.known()) and (known.stop or 0) <= len(data.columns):
        return data.only(list(data.columns)[known])
    if (known := key.known()) and known.start is not None and (known.stop or 0) == known.start + 1:
        return at_position(data, known.start).derive(form="array")
    return data.widened()


def without_columns(run: Interpreter, data: Data, key: Value) -> Data:
    names, exact = known_names(key)
    result = (data if exact else some_columns(run, data, ("without", identity(key)))).derive(built=run.site())
    result.remove(names)
    chosen = selecting(key.marks() | run.guard)
    return result.adding(chosen) if exact else result.widened(chosen)


def assign(run: Interpreter, data: Data, key: Value, value: Value, partly: bool = False, why: Marks = NO_MARKS) -> None:
    """Write columns in place. With `partly`, the other rows keep what they had."""
    names, exact = known_names(key)
    source = as_data(run, value) if not isinstance(value, Const) else Rowless(value.own)
    site = run.site()
    why |= selecting(learned(key.marks()))
    if exact or _is_closed(key):
        for position, name in enumerate(names):
            marks = _share(source, name, position, len(names)) | why
            origins = raw(marks)
            if data.rows and (len({o.column for o in origins}) > 1 or any(o.window for o in origins)):
                marks |= {Origin(data.rows.regions[0].source, Computed(name))}
            is_kept = (partly or not exact) and (name in data.columns or name not in data.dropped)
            data.write(name, marks | _old_marks(data, name) if is_kept else marks, site)
        return
    is_same_layout = source.form != "column" and source.rest is not None and bool(source.columns)
    added = widen(without_raw(source.rest or NO_MARKS) if is_same_layout else source.influences()) | why
    if not _is_new_name(key):
        # Rewriting each column in turn does not give it the other columns' past.
        earlier = {mark.step for mark in data.marks() if type(mark) is Origin}
        added = frozenset(mark for mark in added if type(mark) is not Origin or mark.step not in earlier)
    is_blank = not raw(data.marks())
    added |= frozenset(origin for origin in raw(source.marks()) if origin.window or is_blank)
    if is_same_layout:
        table = _with_namesakes(data, source).adding(why)
    else:
        table = data.adding(NO_MARKS if _is_new_name(key) else without_raw(added))
    table = table.derive(rest=(data.rest or NO_MARKS) | _unnamed(added, key), built=data.built or site)
    if _is_new_name(key):
        table.write(identity(key), _share(source, None, 0, 1) | why, site)
    data.become(table)


def _with_namesakes(data: Data, source: Data) -> Data:
    """Each column with what that of its name in the source has learned. What all of those share stays shared."""
    has_all = data.columns.keys() <= source.columns.keys()
    given = {name: source.columns[name].marks if has_all else source.marks_of(name) for name in data.columns}
    columns = {n: Column(united(c.marks, without_raw(given[n] - c.marks)), *c[1:]) for n, c in data.columns.items()}
    return data.derive(columns=columns, shared=data.shared).adding(without_raw(source.shared) if has_all else NO_MARKS)


def _is_new_name(key: Value) -> bool:
    """A name such as `f"{column}_lag"` is not that of a column that we know."""
    return text_of(key) is not None


def _unnamed(marks: Marks, key: Value) -> Marks:
    """A column under a name that we cannot spell may later be asked for by its real name."""
    if _is_new_name(key):
        return without_raw(marks) | frozenset(Origin(None, window=m.window) for m in raw(marks) if m.window)
    return marks


def _old_marks(data: Data, name: Hashable) -> Marks:
    return data.marks_of(name) if name in data.columns or data.rest is not None else NO_MARKS


def _share(source: Data, name: Hashable, position: int, count: int) -> Marks:
    if name in source.columns:
        return source.marks_of(name)
    if count > 1 and source.rest is None and len(source.columns) == count:
        return list(source.named().values())[position].marks
    return source.marks() if count == 1 else widen(source.marks())


def relabelled(data: Data, labels: Value) -> Data:
    names, exact = known_names(labels)
    if data.rest is None and exact and len(names) == len(data.columns):
        return data.derive(columns=dict(zip(names, data.named().values(), strict=True)), form="frame", name=None)
    if exact and len(names) == 1:
        return data.derive(columns={names[0]: Column(data.marks(), data.built)}, rest=None, widenings=0, form="frame")
    if exact and not all(name in names for name in data.columns):
        return data.collapsed(widen(data.marks()), form="frame", name=None)
    return data.derive(form="frame", name=None) if exact or type(labels) is Labels else data.widened(form="frame")


def as_frame(data: Data) -> Data:
    return (beside([data]) if data.form == "column" else data).derive(form="frame")


def _as_of(data: Data, labels: Labels) -> Data:
    """Without what columns that were added after the names were read have learned."""

    def later(marks: Marks) -> Marks:
        return frozenset(m for m in marks if type(m) is Origin and m.step and m.step.at.serial > labels.taken_at)

    kept = data.derive(rest=data.rest and data.rest - later(data.annexed))
    are_all_later, read_by_all = bool(later(data.shared)), raw(data.shared)
    kept.remove(
        name
        for name, column in data.columns.items()
        if name not in labels.names
        and (are_all_later or later(column.marks))
        and all(o.column != name for o in (*read_by_all, *raw(column.marks)))
        and isinstance(name, str)
        and HOLE not in name
    )
    return kept


def _matching(data: Data, partly_known: str) -> Data:
    """The table without the columns whose names cannot be this one."""
    pattern = pattern_of(partly_known)
    matching = {name: c for name, c in data.named().items() if not isinstance(name, str) or pattern.fullmatch(name)}
    return data.derive(columns=matching) if matching or data.rest is not None else data
