"""Calls that make a frame, or add, drop and rename its columns."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import is_callable
from leakcheck.flow.domain.tables import beside
from leakcheck.flow.domain.values import Const, Items, Labels, Mapping, Value, flattened, identity, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, indexing, masks, picking, series
from leakcheck.flow.language.conversion import as_data, some_columns
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, learned, selecting, widen
from leakcheck.record.rows import Source


@effect("frame", "Makes a table.", "data:0:data index:1:index columns:2:columns name", "series", looks=True)
def _frame(call: Invocation) -> Value:
    subject, labels, index = call.given("data"), call.given("columns"), call.table("index")
    if type(subject) is Const and index and index.name == masks.INDEX:
        data = index.collapsed(index.marks(), form="column", name=None)
    elif subject is None:
        data = Data(None if index is None or index.span else index.rows, None, "frame")
    else:
        data = as_data(call.run, subject)
        if data.form == "bundle":
            data = data.derive(columns={(data, key): column for key, column in data.named().items()})
        if data.rows is None and not data.marks() and subject is not None and not isinstance(subject, Data):
            data = Table.of(Source("a table", "unknown"), "frame")
    data = data.derive(library=call.entry.library if call.entry.module else data.library or call.entry.library)
    if call.flag("series"):
        name = text_of(call.given("name")) or data.name
        return data.collapsed(data.marks(), form=data.form if data.form == "index" else "column", name=name)
    if labels is not None and subject is not None:
        labels = Items([labels]) if type(labels) is Const else labels
        names, exact = columns.known_names(labels)
        is_selection = data.form == "frame" and exact and (data.rest is not None or set(names) <= set(data.columns))
        data = data.only(names) if is_selection else columns.relabelled(data, labels)
    elif data.form == "column":
        data = beside([data])
    return data.derive(form="frame", grouping=None)


@effect("labels", "The column names.", "data:0", "or_entries without", looks=True)
def _labels(call: Invocation) -> Value:
    data = call.data()
    data = data.summarises or data
    if call.flag("or_entries") and data.form in ("unknown", "array") and type(data) is Table:
        return data.collapsed(NO_MARKS, form="index")  # an archive's keys, each the name of a record
    if beside_them := call.words("without"):
        data = columns.without_columns(call.run, data, Items([Const(name) for name in beside_them]))
    # Which columns there are was learned only if a step chose them.
    chosen: Marks = frozenset(m for m in learned(data.marks()) if type(m) is Origin and m.chooses)
    if data.rows is None:
        chosen = learned(data.marks())
    labels = Labels(tuple(data.columns), data.dropped, data.rest is not None, not data.widenings, chosen)
    labels.taken_at = call.run.now().serial
    return labels


@effect("select", "Some columns, by name or expression.")
def _select(call: Invocation) -> Value:
    """Columns by name or by expression."""
    run, data = call.run, call.data()
    parts: list[Data] = []
    for value in call.arguments.positional[1:]:
        for key in value.items if type(value) is Items and any(isinstance(i, Data) for i in value.items) else [value]:
            if type(key) is Table:
                parts.append(key)
            else:
                parts.append(data if text_of(key) == "*" else as_data(run, columns.pick(run, data, key)))
    parts += [
        as_data(run, value).collapsed(value.marks(), form="column", name=name)
        for name, value in call.arguments.keywords.items()
    ]
    parts = [part.derive(built=part.built or run.site()) for part in parts]
    return beside(parts).derive(form="frame", library=data.library) if parts else data.widened()


@effect(
    "drop", "Drops columns or rows.", "data:0 labels:1:labels axis:2:axis columns rows:index", "spread by_position form"
)
def _drop(call: Invocation) -> Value:
    run, data = call.run, call.data()
    labels, names, rows = call.given("labels"), call.given("columns"), call.given("rows")
    if text := str(call.entry.defaults.get("columns", "")):
        names = Items([Const(name) for name in text.split()])
    if call.flag("spread") or _is_other_dialect(call, data):
        listed = call.arguments.positional[1:] or [names or Items([])]
        names = Items([leaf for value in listed for leaf in _listed(value)])
    elif labels is not None and call.constant("axis") in (1, -1, "columns"):
        names = Items([labels]) if type(labels) is Const and data.form != "frame" else labels
        if call.flag("by_position"):
            kept = some_columns(run, data, ("without", identity(labels))).widened(selecting(labels.marks()))
            return indexing.without_columns(run, data, kept, labels) if data.rows else kept
    elif labels is not None:
        rows = labels
    if data.rows is None:
        return data.adding(learned(call.arguments.marks()))
    if rows is not None:
        data = picking.without_rows(run, data, masks.renumbered(run, data, rows) if type(rows) is Table else rows)
    kept = (
        indexing.without_columns(run, data, columns.without_columns(run, data, names), names)
        if names
        else data.derive()
    )
    return kept.widened(form=form, library="") if (form := call.constant("form")) else kept


def _is_other_dialect(call: Invocation, data: Data) -> bool:
    """Names without an axis are columns, unless the table is known to be of a library that takes them for rows."""
    if data.library or data.rows is None or data.form in ("column", "index") or call.arguments.keywords:
        return False
    names = [leaf for value in call.arguments.positional[1:] for leaf in flattened(value)]
    return bool(names) and all(map(text_of, names))


def _listed(value: Value) -> list[Value]:
    if isinstance(value, Data) and isinstance(value.name, str):
        return [Const(value.name)]
    return value.items if type(value) is Items and value.exact else [value]


@effect("pop", "Removes a column and gives it.", "data:0 columns:1:item")
def _pop(call: Invocation) -> Value:
    data, key = call.data(), call.given("columns")
    if key is None:
        return data.widened()
    column = columns.pick(call.run, data, key)
    with call.run.changing(data):
        data.become(columns.without_columns(call.run, data, key))
    return column.derive() if isinstance(column, Data) else column


@effect("assign", "Adds or replaces columns.", "data:0", "name value")
def _assign(call: Invocation) -> Value:
    """New or replaced columns, given as `name, value`, by keyword, or as named expressions."""
    run, data = call.run, call.data().derive()
    name, value = call.given("name"), call.given("value")
    if name is not None and value is not None:
        columns.assign(run, data, name, value)
        return data
    given = [leaf for each in call.arguments.positional[1:] for leaf in _expressions(each)]
    for key, each in [*given, *((Const(key), each) for key, each in call.arguments.keywords.items())]:
        columns.assign(run, data, key, call.apply(each, data) if is_callable(each) else each)
    return data if call.arguments.spread is None else data.adding(call.arguments.spread)


def _expressions(value: Value) -> list[tuple[Value, Value]]:
    if type(value) is Mapping:
        return value.pairs()
    tables = [leaf for leaf in flattened(value) if isinstance(leaf, Data)]
    return [(Const(table.name) if isinstance(table.name, str) else Rowless(), table) for table in tables]


@effect("rename", "Renames columns.", "data:0 columns", "old")
def _rename(call: Invocation) -> Value:
    data, new, old = call.data(), call.given("columns"), call.given("old")
    if data.form == "column":
        return data.derive(name=identity(new) if type(new) is Const else data.name)
    pairs = new.pairs() if type(new) is Mapping else [(old, new)] if old and new else None
    if pairs is None:
        return _under_unknown_names(data) if new else data.derive()
    renamed = data.derive()
    spelled = [(a.value, b.value) for a, b in pairs if type(a) is Const and type(b) is Const and b.is_exact()]
    present = [(a, b) for a, b in spelled if a in data.columns or (data.rest is not None and a not in data.dropped)]
    renamed.remove(before for before, _ in present)
    for before, after in present:
        column = data.column(before)
        renamed.write(after, column.marks() if not data.widenings else widen(column.marks()), column.built)
    return renamed if len(spelled) == len(pairs) else _under_unknown_names(renamed)


def _under_unknown_names(data: Data) -> Data:
    """Whichever column is asked for now, the rows are still what the lags showed them to be."""
    return data.derive(rest=(data.rest or NO_MARKS) | series.windows_of(data)).widened()


@effect("reindex", "Moves columns into the index or out of it.", "data:0 name drop", "columns", looks=True)
def _reindex(call: Invocation) -> Value:
    """Moving columns into the index or out of it."""
    data, keys, name = call.data(), call.given("columns"), call.given("name")
    data = data.derive(numbered=data.rows if keys is None else None)
    if keys is not None:
        return columns.without_columns(call.run, data, keys) if not isinstance(keys, Data) else data.derive()
    if data.form == "column" and not call.flag("drop"):
        return beside([data.derive(name=identity(name)) if name else data]).derive(form="frame")
    return data.derive()


@effect("encode", "Indicator columns.", "data:0:data")
def _encode(call: Invocation) -> Value:
    """Indicator columns, which learn only the set of categories."""
    data = call.data()
    return data.collapsed(data.marks(), form="frame", name=None).widened() if data.form == "column" else data.derive()


@effect("narrow", "Some columns, by type or pattern.", looks=True)
def _narrow(call: Invocation) -> Value:
    """Some of the columns, picked by type or pattern."""
    data = some_columns(call.run, call.data(), identity(Items(call.others())))
    return data.widened(selecting(learned(Items(call.others()).marks())))


@effect("annotation", "What earlier steps stored on a table, beside its values.", "data:0", "name")
def _annotation(call: Invocation) -> Value:
    """What earlier steps stored on a table, beside its values."""
    return Rowless(learned(call.data().marks_of(call.constant("name") or call.name)), "column")
