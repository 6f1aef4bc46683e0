"""What a loop gets out of a value."""

from __future__ import annotations

import itertools

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.tables import fold_indices, gathered
from leakcheck.flow.domain.values import (
    INERT,
    Arguments,
    Const,
    Folds,
    Handle,
    Items,
    Mapping,
    Number,
    OneOf,
    Value,
    Zipped,
    flattened,
    text_of,
)
from leakcheck.flow.language.conversion import as_data, batches
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import length_of
from leakcheck.record.amounts import ZERO, Amount
from leakcheck.record.builder import amend, one_at_a_time, take
from leakcheck.record.events import Figure, Score
from leakcheck.record.places import Loop
from leakcheck.record.provenance import NO_MARKS, Marks, has, without_raw
from leakcheck.record.rows import Grain, Side

_MOST_NAMES = 200
_MOST_UNROLLED = 24
_MOST_NUMBERS = 3
_MOST_SAMPLES = 6
_DEEPEST_UNROLLING = 3


def iterate(run: Interpreter, value: Value, loop: Loop) -> list[Value]:
    """The values that the body must be run with. `loop.unrolled` is set if they are exactly the real ones."""
    amend(loop, unrolled=False)
    value = _spelled_out(value) or value
    if type(value) is Mapping:
        value = Items([key for key, _ in value.pairs()], exact=value.exact)
    elif type(value) is Instance:
        value = batches(run, value) or as_data(run, value)
    elif type(value) is Handle and value.role == "file":
        value = run.call_method(value, "readlines", Arguments.of())
    if type(value) is Items:
        if value.row and not value.exact:
            run.passes.setdefault(loop, gathered(value.row).one(Grain("rows", loop)))
        return _noted(run, _items(run, value, loop), loop)
    if type(value) is Zipped:
        return _zipped(run, value, loop)
    if type(value) is Folds:
        one_at_a_time(loop, "folds")
        return [fold_indices(value)]
    if type(value) is OneOf:
        found = [element for option in value.options for element in iterate(run, option, loop)]
        amend(loop, unrolled=False)
        return [join(found)]
    if isinstance(value, Data) and value.rows:
        return _noted(run, [_each_of(run, value, loop)], loop)
    if type(value) is Rowless and value.form == "array" and value.columns and has(value.marks(), Score, Figure):
        return [value.derive()]  # the results of one run
    is_layers = type(value) is Estimator and value.model.is_network  # Each stands for the whole.
    return [value if value is INERT or is_layers else Rowless(without_raw(value.marks()))]


def _noted(run: Interpreter, values: list[Value], loop: Loop) -> list[Value]:
    for leaf in flattened(values[0]) if values and loop.over == "rows" else ():
        if type(leaf) is Table and leaf.current():
            run.passes.setdefault(loop, leaf)
    return values


def _spelled_out(value: Value) -> Items | None:
    """A range that is short enough to follow number by number."""
    span = value.span if isinstance(value, Data) else None
    first, end, step = (amount.constant() for amount in span) if span else (None, None, None)
    if first is None or end is None or step != 1 or not 0 < end - first <= _MOST_NUMBERS:
        return None
    return Items([Const(index) for index in range(int(first), int(end))])


def elements(run: Interpreter, value: Value) -> Items:
    """`list(value)`."""
    if type(value) is Items:
        copy = Items(list(value.items), exact=value.exact)
        copy.own, copy.row = value.own, value.row
        return copy
    with run.loop() as loop:
        return Items(iterate(run, value, loop), exact=loop.unrolled)


def marked(value: Value, marks: Marks) -> Value:
    if not marks:
        return value
    if type(value) is Const:
        copy = value.widened(marks)
        copy.assumed = value.assumed
        return copy
    if type(value) is Number:
        return Number(value.amount, value.own | marks)
    if type(value) is OneOf:
        return OneOf([marked(option, marks) for option in value.options])
    return value.adding(marks) if isinstance(value, Data) and not value.estimator else value


def _items(run: Interpreter, items: Items, loop: Loop) -> list[Value]:
    # What decided which rows a list got has only filtered them.
    values = [item if type(item) is Table else marked(item, items.own) for item in items.items]
    if values and all(type(value) is Const and value.assumed and _names_part(value) for value in values):
        values = [Const(text_of(value)) for value in values]  # A part may be left out, but is no other part.
    if items.exact and len(values) <= _unrolling_limit(run, values):
        amend(loop, unrolled=True)
        return values
    if not values:
        return [Rowless(items.own)]
    if (
        len(values) <= _MOST_UNROLLED
        and not items.own
        and all(map(text_of, values))
        and _unrolling_limit(run, values) > 1
    ):
        return values  # each name may be missing, but stands for itself
    if len(values) > _MOST_SAMPLES or all(type(value) is Const for value in values):
        joined = join(values)
        return [Number(Amount.unknown(loop), joined.own) if type(joined) is Number else _widened(joined)]
    return [_revisited(value, loop) for value in values]


def _names_part(name: Const) -> bool:
    text = text_of(name) or ""
    return text.isalpha() and bool(assumptions.purpose_of(text))


def _widened(value: Value) -> Value:
    return value.widened() if type(value) is Const else value


def _unrolling_limit(run: Interpreter, values: list[Value]) -> int:
    if sum(outer.unrolled for outer in run.loops) >= _DEEPEST_UNROLLING:
        return 1
    if all(type(value) is Const for value in values):
        # Column names each need their own pass; a grid of numbers needs only one.
        is_grid = all(
            type(value) is Const and isinstance(value.value, int | float) and not value.counts_names for value in values
        )
        return _MOST_NUMBERS if is_grid else _MOST_NAMES
    return _MOST_UNROLLED


def _revisited(value: Value, loop: Loop, depth: int = 0) -> Value:
    """What an earlier loop collected one at a time comes out one at a time."""
    if type(value) is Items and value.exact and value.kind == "tuple" and depth < _DEEPEST_UNROLLING:
        return Items([_revisited(item, loop, depth + 1) for item in value.items], "tuple")
    if isinstance(value, Data) and value.fold:
        one_at_a_time(loop, "folds")
    if isinstance(value, Data) and value.grain:
        return value.one(one_at_a_time(loop, value.grain[0].loop.over))
    return value


def _zipped(run: Interpreter, zipped: Zipped, loop: Loop) -> list[Value]:
    columns, known = [], []
    for part in zipped.parts:
        columns.append(iterate(run, part, loop))
        known.append(loop.unrolled)
    amend(loop, unrolled=all(known))
    if zipped.crossed:
        rows = list(itertools.islice(itertools.product(*columns), _MOST_UNROLLED + 1))
        if len(rows) > _MOST_UNROLLED:
            rows = [tuple(join(column) for column in columns)]
            amend(loop, unrolled=False)
    elif loop.unrolled:
        rows = list(zip(*columns, strict=False))
    else:
        longest = max(map(len, columns))
        rows = list(zip(*(c if len(c) == longest else [join(c)] * longest for c in columns), strict=True))
    if zipped.counts:
        counted = zipped.parts[0]
        length = length_of(run, counted.rows) if type(counted) is Table and not counted.span else None
        counter = Number(Amount.unknown(loop, length and (ZERO, length)))
        rows = [(Const(index) if loop.unrolled else counter, *row) for index, row in enumerate(rows)]
    return [Items(list(row), "tuple") for row in rows]


def _each_of(run: Interpreter, data: Data, loop: Loop) -> Value:
    assert data.rows is not None
    if data.span:
        amend(loop, stride=data.span[2])
        return Number(Amount.unknown(loop, data.span[:2]), without_raw(data.marks()))
    if data.grouping:
        key = Rowless()
        rows = take(data.rows, Side(run.cut("mask", (loop, data.grouping.names))))
        group = data.derive(grouping=None, rows=rows).one(one_at_a_time(loop, "recordings"))
        return Items([key, group], "tuple")
    if data.has_components() and data.form != "frame":
        return data.along()
    if data.form == "frame" and not data.grain:
        return Rowless(NO_MARKS)
    is_numbers = (
        data.form == "index" and data.rows.is_kind("unknown") and not any(s.cut.divides() for s in data.rows.sides())
    )
    return data.one(one_at_a_time(loop, "rows" if type(data) is Table and not is_numbers else "other"))
