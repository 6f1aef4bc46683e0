"""Putting tables together, and noticing when that copies rows."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Column, Data, Rowless, Table
from leakcheck.flow.domain.tables import beside, bundle, gathered, identified
from leakcheck.flow.domain.values import Const, Items, Labels, Mapping, Span, Value, flattened
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, grouping, picking, sampling, series
from leakcheck.flow.language.conversion import as_data, some_rows, stacked
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import align, take, without_counters
from leakcheck.record.events import Clue, Prediction
from leakcheck.record.places import exclusive
from leakcheck.record.provenance import NO_MARKS, Origin, events, has, learned, raw, widen
from leakcheck.record.rows import ONE_ROW, Rows, Side, contains, union


def _parts(call: Invocation) -> list[Data]:
    given = call.arguments.values()[:2] if call.flag("pairwise") else [call.subject()]
    values: list[Value] = []
    for value in given:
        listed = isinstance(value, Items | Mapping) and not (call.flag("pairwise") and value is given[0])
        values += value.children() if listed else [value]
    tables = [_other_folds(as_data(call.run, value)) for value in values if not isinstance(value, Const | Labels)]
    return [gathered(table) for table in tables]


def _other_folds(data: Data) -> Data:
    """Folds are put together in order to train on all but one."""
    if data.fold is None or data.rows is None:
        return data
    return data.derive(rows=take(data.rows.without({data.fold}), data.fold.complement()))


@effect("concatenate", "Stacks tables.", "data:0:objs axis:1:axis:dim keys", "form pairwise flat_is_stacked makes_rows")
def _concatenate(call: Invocation) -> Value:
    run, subject = call.run, call.subject()
    if isinstance(subject, Data) and not call.flag("pairwise"):
        return subject.derive()
    if type(subject) is Rowless and subject.form != "array" and call.flag("pairwise"):
        return _grow(call, subject)
    spans = [item for item in subject.items if type(item) is Span] if type(subject) is Items else []
    if len(spans) == 2 and (positions := picking.around(run, *spans)):
        return positions
    parts = _parts(call)
    if not parts:
        return Rowless(call.arguments.marks())
    axis = call.get("axis")
    is_sideways = axis is not None and call.constant("axis") not in (0, "index", "rows", "vertical", "diagonal")
    same_rows = len({part.rows.regions for part in parts if part.rows}) == 1
    if call.flag("flat_is_stacked") and not same_rows and all(part.form in ("column", "index") for part in parts):
        is_sideways = False
    if is_sideways or (same_rows and len(parts) > 1 and not _same_columns(parts)):
        table = beside(parts)
        table = table.derive(form=call.constant("form") or table.form)
        if not table.rows:
            return identified(table)
        if not is_sideways and call.flag("makes_rows") and all(part.form == "column" for part in parts):
            return table.transposed()
        wide = [part.other_axis() for part in parts if part.rows and part.form != "column"]
        return table.derive(across=union(wide, run.now())) if wide else table
    # The items of a list that a loop filled are samples, which need not have been added together.
    is_sampled = type(subject) is Items and not subject.exact
    table = stacked(run, parts) if is_sampled else concatenated(run, parts, call.name)
    if is_sampled and len(parts) == 1 and _is_jittered(parts[0]):
        table = sampling.with_copies(run, table, parts[0], call.name)
    table = table if is_sampled or table.form == "index" else identified(table)
    keys = list(subject.entries) if type(subject) is Mapping else columns.known_names(call.given("keys") or Value())[0]
    table.blocks = {key: part.rows for key, part in zip(keys, parts, strict=False) if part.rows}
    return table


def concatenated(run: Interpreter, parts: list[Data], name: str) -> Data:
    table = stacked(run, parts)
    if table.rows and (rest := _around_fold(run, table.rows)):
        return table.derive(rows=rest)
    if window := series.of_neighbours(run, table):
        return window
    twice = next((b for i, a in enumerate(parts) for b in parts[i + 1 : i + 9] if _repeats(a, b)), None)
    return sampling.with_copies(run, table, twice, name) if twice else table


def _grow(call: Invocation, unknown: Data) -> Value:
    """`append` on something that may be a list."""
    with call.run.changing(unknown):
        unknown.become(unknown.adding(learned(call.arguments.marks())))
    parts = _parts(call)
    return stacked(call.run, parts)


def _same_columns(parts: list[Data]) -> bool:
    read = [
        {(origin.source, origin.column) for origin in raw(part.marks()) if not _is_noise(origin, part)}
        for part in parts
        if part.rows
    ]
    return all(columns_read == read[0] for columns_read in read)


def _repeats(first: Data, second: Data) -> bool:
    if type(first) is not Table or type(second) is not Table or first.current() or second.current():
        return False
    is_nested = contains(first.rows, second.rows) or contains(second.rows, first.rows)
    return is_nested and _same_columns([first, second]) and bool(raw(first.marks()))


def _segment_in(row: Data) -> Clue | None:
    return next((c for c in events(row.marks(), Clue) if c.kind == "segment" and c.loop and c.loop.active), None)


def note_copy(run: Interpreter, items: Items, added: Value) -> Value:
    """A loop that adds two versions of each row to one list is augmenting the data."""
    if type(added) is not Table or (grain := added.current()) is None:
        return added
    # What inner loops took one at a time is, by now, a single item.
    row = added.with_grain(*(each for each in added.grain if each.loop.active))
    earlier, arms, node = run.remember(("first", items, grain.loop), lambda: (row, run.arms, run.node))
    holds_rows = all(items.born < each.loop.began for each in row.grain if each is not ONE_ROW)
    is_another = holds_rows and node is not run.node and not exclusive(arms, run.arms) and row.form != "column"
    if holds_rows and (segment := _segment_in(added)):
        return series.of_one_recording(added, segment)
    if is_another and earlier.rows == row.rows and _same_columns([earlier, row]):
        return sampling.with_copies(run, row, row.derive(rows=without_counters(added.rows).with_grain()), "append")
    return row


@effect(
    "merge",
    "Adds another table's columns.",
    "data:0:left other:1:right:other keys:on how validate left_index right_index",
    "leads",
)
def _merge(call: Invocation) -> Value:
    run, left, right = call.run, call.data(), call.given("other")
    if right is None:
        return left.derive()
    others = [as_data(run, value) for value in (flattened(right) if type(right) is Items else [right])]
    tables = [left, *others]
    if call.constant("how") == "right":
        tables.reverse()
    if call.constant("how") in ("anti", "left_anti", "leftanti") and left.rows and others and others[0].rows:
        return picking.without_rows(run, left, others[0].derive(form="index"))
    if call.constant("how") in ("semi", "left_semi"):
        return left.derive(rows=left.rows and some_rows(run, left.rows))
    keys = columns.known_names(call.given("keys") or Items([]))[0]
    if tables[0].rows and _is_one_to_one(call, keys):
        for table in (each for each in tables[1:] if type(each) is Table):
            align(tables[0].rows, table.rows)
    joined = [_joining(table, keys) for table in tables[1:]]
    if call.flag("leads"):
        joined = [series.neighbours(run, table, 1, f"`{call.name}` matches later rows") for table in joined]
    if call.given("keys") and tables[0].rows:
        # Joined to itself by key, a table brings other rows' values: a lag, perhaps.
        own = set(tables[0].rows.sources())
        joined = [t.mapped(widen) if t.rows and own.intersection(t.rows.sources()) else t for t in joined]
    merged = beside([tables[0], *joined])
    if keys and tuple(keys) == tables[0].unique_by:
        merged = grouping.one_row_each(merged, tuple(keys))
    return merged.derive(form="frame", library=left.library)


def _is_one_to_one(call: Invocation, keys: list[Hashable]) -> bool:
    """Else the other table may be one to look values up in, whose rows are not the ones that are split."""
    is_by_index = call.flag("left_index") and call.flag("right_index")
    is_declared = call.constant("validate") in ("1:1", "one_to_one")
    return is_by_index or is_declared or (len(keys) == 1 and assumptions.names_row(call.run, keys[0]))


def _joining(table: Data, keys: list[object]) -> Data:
    """A summary that keeps its column's name gets a suffix when it meets that column, so its name is not known."""
    if table.form == "column" and table.name is not None:
        table = beside([table])
    kept: dict[object, Column] = {}
    rest = table.rest
    for name, column in table.named().items():
        if any(type(mark) is Origin and mark.step and mark.column == name for mark in column.marks):
            rest = (rest or NO_MARKS) | learned(column.marks)
        elif name not in keys:
            kept[name] = column
    if keys and rest is None and not any(raw(column.marks) for column in kept.values()):
        return table.derive(columns=kept, rest=rest, rows=None)  # Keys with a flag add no rows of their own.
    return table.derive(columns=kept, rest=rest)


@effect("bundle", "Holds features and target together.", "data:0 target:1", "spread subset seed hides_target")
def _bundle(call: Invocation) -> Value:
    """Features and target in one object."""
    run = call.run
    if call.flag("spread"):
        values = [
            leaf
            for value in call.arguments.positional
            for leaf in (value.items if type(value) is Items and value.kind == "tuple" else [value])
        ]
    else:
        values = [value for slot in ("data", "target") if (value := call.given(slot))]
    parts = [as_data(run, value) for value in values]
    if not parts:
        return call.run.unknown("unknown_call", call.name)
    if call.receiver:
        parts[0] = parts[0].adding(learned(call.receiver.own))
    table = parts[0] if len(parts) == 1 else bundle(parts)
    table = table.derive(form="bundle" if table.form != "frame" else "frame", library=call.entry.library)
    if len(parts) == 1 and parts[0].form != "bundle":
        table = table.derive(form="array" if not call.flag("hides_target") else "bundle").widened()
    return sampling.subset(call, table)


def _is_noise(origin: Origin, table: Data) -> bool:
    return bool(origin.source and origin.source.kind == "noise" and table.rows and not table.rows.is_kind("noise"))


def _around_fold(run: Interpreter, rows: Rows) -> Rows | None:
    """All that lies before a moving slice, and all that lies after it."""
    shared = rows.common_sides()
    own = list(rows.sides() - shared)
    if len(own) != 2 or own[0].cut is not own[1].cut:
        return None
    front, back = sorted(own, key=lambda side: side.lower is not None)
    if front.lower or back.upper or not (front.upper and back.lower) or back.lower.minus(front.upper).sign() != 1:
        return None
    if not (front.upper.counter() or any(not each.is_length for each in front.upper.symbols())):
        return None
    return take(rows.without(set(own)), Side(front.cut, 0, front.upper, back.lower, inside=False))


def _is_jittered(table: Data) -> bool:
    """The same whole table in each pass of a loop, with noise added."""
    if type(table) is not Table or table.grain or table.form != "array" or has(table.marks(), Prediction):
        return False
    sources = {origin.source for origin in raw(table.marks()) if origin.source}
    is_whole = not any(side.cut.at.loops for side in table.rows.sides())
    noises = {source for source in sources.difference(table.rows.sources()) if source.kind == "noise"}
    return is_whole and bool(noises) and not sources.isdisjoint(table.rows.sources())
