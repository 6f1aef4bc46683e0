"""Reading neighbouring rows: shifts, rolling and sliding windows, back-fill; and evidence of time and place."""

from __future__ import annotations

from typing import Literal

from leakcheck.flow.domain.data import Data, Window
from leakcheck.flow.domain.tables import bundle, with_rows
from leakcheck.flow.domain.values import Items, Number, Span, Value, identity
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of
from leakcheck.record.amounts import ONE, Amount, Symbol
from leakcheck.record.builder import amend, one_at_a_time, take
from leakcheck.record.events import Clue
from leakcheck.record.places import Loop
from leakcheck.record.provenance import Marks, Origin, raw, shifted
from leakcheck.record.rows import ONE_ROW, Grain, Rows, Side

_PLANE, _VOLUME = 2, 3
_PATCHES = "the rows are overlapping patches of one image"


def neighbours(run: Interpreter, data: Data, by: int, description: str) -> Data:
    """Each row gets values from other rows, the latest of them `by` rows ahead."""
    if data.rows is None or data.is_transposed() or data.is_within("rows"):
        return data.derive(window=None)
    if data.grouping and data.grouping.names:
        clue = run.clue("group", f"{description} within each `{data.grouping.names[0]}`", key_names=data.grouping.names)
    else:
        clue = run.clue("time", description)
    amend(clue, loop=grain.loop if (grain := data.current()) else None)
    return data.mapped(lambda marks: shifted(marks, by, clue), window=None)


def window(run: Interpreter, part: Data, counter: Symbol, lower: Amount, upper: Amount) -> Data:
    """A slice that moves with a loop: a batch or a fold if the slices follow on, else a sliding window."""
    loop, outer = counter.loop, part.current()
    assert loop is not None
    width, stride = upper.minus(lower), lower.slope(counter).times(loop.stride)
    if width.counter() is counter or (outer and outer.unit == "rows" and outer.loop is not loop):
        return part.one(Grain(loop.over, loop))
    overlapping = stride != width and stride.minus(width).sign() != 1 and width != ONE
    part = part.one(one_at_a_time(loop, "rows" if overlapping and loop.over == "other" else loop.over))
    if outer and outer.unit == "recordings":
        clue = run.clue("group", "each recording is cut into several windows", loop=loop, slides=True)
    elif overlapping:
        clue = run.clue("time", "the rows are overlapping windows of one series", loop=loop, slides=True)
    else:
        return part
    return part.mapped(lambda marks: shifted(marks if raw(marks) else marks | {Origin(None)}, -1, clue))


def of_neighbours(run: Interpreter, stack: Data) -> Data | None:
    """Single rows at fixed distances from a loop's counter, such as `x[i - 1]` and `x[i]`, are a window together."""
    rows = stack.rows
    own = [side for side in rows.sides() - rows.common_sides() if side.moves_with()] if rows else []
    starts = [side.lower for side in own if side.lower and side.upper and side.upper.minus(side.lower) == ONE]
    offsets = {offset: each for each in starts if (offset := each.minus(starts[0]).constant()) is not None}
    if rows is None or not 1 < len(offsets) == len(own) or len({side.cut for side in own}) > 1:
        return None
    lower, upper = offsets[min(offsets)], offsets[max(offsets)].plus(ONE)
    counter = lower.counter()
    whole = take(rows.without(set(own)), Side(own[0].cut, 0, lower, upper))
    outer = whole.with_grain(*(each for each in whole.grain if counter and each.loop is not counter.loop))
    return window(run, stack.derive(rows=outer), counter, lower, upper) if counter else None


def windows_of(data: Data) -> Marks:
    """The evidence of lags and windows, without the columns that they were taken of."""
    return frozenset(Origin(None, window=origin.window) for origin in raw(data.marks()) if origin.window)


def note_patch(run: Interpreter, scene: Data, patch: Data, key: Value) -> Data:
    """A window that moves along two axes of one array is a patch around a pixel."""
    spans = [part for part in key.children() if type(part) is Span and part.lower and part.upper]
    corners = {identity(part.lower) for part in spans if _moves(part.lower)}
    if len(corners) < _PLANE:
        return patch
    clue = next((origin.window for origin in raw(patch.marks()) if origin.window and origin.window.slides), None)
    if clue and clue.at.site.node is run.node and clue.kind == "time":
        amend(clue, kind="place", description=_PATCHES)
    elif not scene.grain and any(isinstance(part.lower, Data) for part in spans):
        return patch.adding(of_patches(run))
    return patch


def note_segment(run: Interpreter, part: Data, key: Value) -> Data:
    """A window that an inner loop moves along one row or recording, on whichever axis."""
    bounds = ((each.lower, each.upper) for each in (key, *key.children()) if type(each) is Span)
    counters = [
        a.amount.counter()
        for a, b in bounds
        if type(a) is Number and type(b) is Number and a.amount.counter() is b.amount.counter()
    ]
    loop = next((each.loop for each in counters if each and each.loop and each.loop.active), None)
    if loop and any(
        each.unit != "other" and each.loop.active and each.loop.began < loop.began
        for each in part.grain
        if each is not ONE_ROW
    ):
        return part.adding(
            frozenset({Clue(run.now(), "segment", "each recording is cut into several windows", loop=loop)})
        )
    return part


def of_one_recording(row: Data, segment: Clue) -> Data:
    """Segments become rows where they are put in one list with those of the other recordings."""
    if any(origin.window for origin in raw(row.marks())):
        return row
    clue = Clue(segment.at, "group", segment.description, loop=segment.loop, slides=True)
    return row.mapped(lambda marks: shifted(marks, 0, clue)).one(Grain("rows", segment.loop or ONE_ROW.loop))


def of_patches(run: Interpreter) -> Marks:
    return frozenset({run.clue("place", _PATCHES, slides=True)})


def _moves(bound: Value | None) -> bool:
    return bool(bound.amount.counter() if type(bound) is Number else isinstance(bound, Data) and bound.current())


def summarised(marks: Marks, loop: Loop) -> Marks:
    """A summary of one recording is one row again, whatever lags and windows were taken within it."""
    return frozenset(
        mark._replace(window=None, offset=0) if type(mark) is Origin and _is_within(mark.window, loop) else mark
        for mark in marks
    )


def _is_within(clue: Clue | None, loop: Loop) -> bool:
    if clue is None or clue.loop is None:
        return False
    return not clue.loop.active if clue.slides else clue.loop is loop


@effect("shift", "Reads an earlier row.", "data:0 periods:1:periods axis", "keeps_own leads")
def _shift(call: Invocation) -> Value:
    data, periods = call.data(), call.get("periods")
    if call.constant("axis") in (1, -1, "columns") and (data.form != "column" or call.given("axis")):
        return data.widened()
    amount = amount_of(call.run, periods) if periods else ONE
    steps = amount.constant()
    if steps is None:
        steps = amount.sign() or 1
    by = int(steps if call.flag("leads") else -steps)
    if data.rows and data.rows.order and data.rows.order.descending:
        by = -abs(by)  # newest first, or sorted by something else: no evidence of looking ahead
    if by == 0:
        return data.derive()
    if call.flag("keeps_own"):
        return neighbours(call.run, data, max(by, 0), f"`{call.name}` compares neighbouring rows")
    return neighbours(call.run, data, by, f"`{call.name}` takes values from {'later' if by > 0 else 'earlier'} rows")


@effect("rolling", "A moving window.", "data:0 centred:center closed axis", "summarises")
def _rolling(call: Invocation) -> Value:
    data = call.data()
    if call.constant("axis") in (1, "columns"):
        return data.widened()
    offset = 1 if call.flag("centred") else -1 if call.constant("closed") in ("left", "neither") else 0
    view = Window(offset, f"`{call.name}` summarises neighbouring rows")
    return neighbours(call.run, data, *view) if call.flag("summarises") else data.derive(window=view)


@effect("backfill", "Fills gaps from later rows.", "data:0 axis")
def _backfill(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None or data.current() or call.constant("axis") in (1, "columns"):
        return data.derive()
    return data.adding(frozenset({call.run.clue("backfill", "gaps are filled from later rows")}))


@effect("windows", "Cuts a series into overlapping windows.", "data:0", "target of_recordings of_many")
def _windows(call: Invocation) -> Value:
    """A library's own sliding windows."""
    data, target = call.data(), call.table("target")
    if call.flag("of_recordings") and not data.is_within("recordings"):
        return data.widened()  # the trials of one recording do not overlap
    windows = neighbours(call.run, data, -1, "the rows are overlapping windows of one series")
    for origin in raw(windows.marks()):
        if origin.window and origin.window.at.site.node is call.run.node:
            amend(origin.window, slides=True)
            if data.is_within("recordings") or call.flag("of_many"):
                amend(origin.window, kind="group", description="each recording is cut into several windows")
    return bundle([windows, target]) if target else windows.widened()


@effect("evidence", "Shows that rows are ordered in time or laid out in space.", "data:0", "kind columns converts")
def _evidence(call: Invocation) -> Value:
    """One that `converts` gives the library's own type of series."""
    data, key = call.data(), call.given("columns")
    data = (as_data(call.run, columns.pick(call.run, data, key)) if key else data).derive()
    if call.flag("converts"):
        with_rows(data)
        data = data.derive(library=call.entry.library, form="array" if data.form == "column" else data.form)
    if data.rows:
        note_layout(call.run, data.rows, "time" if call.constant("kind") == "time" else "place", call.name)
    return data


def note_layout(run: Interpreter, rows: Rows, kind: Literal["time", "place"], by: str) -> None:
    shows = "treats the rows as a time series" if kind == "time" else "makes the rows points on a map"
    for source in rows.sources():
        if not any(clue.kind == kind for clue in source.clues):
            amend(source, clues=(*source.clues, run.clue(kind, f"`{by}` {shows}")))


def note_plane(run: Interpreter, volume: Data, key: Value) -> Data:
    """`volume[:, :, depth]`, for each depth of each scan."""
    if type(key) is not Items or len(key.items) < _VOLUME or not volume.is_within("recordings"):
        return volume
    counters = [counter for part in key.items if type(part) is Number and (counter := part.amount.counter())]
    if len(counters) != 1 or sum(type(part) is Span and part.is_everything() for part in key.items) < _VOLUME - 1:
        return volume
    loop = counters[0].loop
    clue = run.clue("group", "each scan is cut into several slices", loop=loop, slides=True)
    return volume.mapped(lambda marks: shifted(marks, 0, clue)).one(Grain("rows", loop)) if loop else volume
