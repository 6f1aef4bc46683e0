"""Building and walking Python's own collections."""

from __future__ import annotations

from typing import cast

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Instance, is_callable
from leakcheck.flow.domain.values import (
    NONE,
    Arguments,
    Const,
    Folds,
    Handle,
    Items,
    Labels,
    Mapping,
    Number,
    Span,
    Value,
    Zipped,
    is_absent,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import picking
from leakcheck.flow.language import choosing, collecting, containers, subscripts
from leakcheck.flow.language.conditions import Condition
from leakcheck.flow.language.iteration import elements, iterate
from leakcheck.flow.language.scalars import amount_of
from leakcheck.record.amounts import ONE, ZERO, Amount
from leakcheck.record.builder import one_at_a_time
from leakcheck.record.events import Score
from leakcheck.record.provenance import Marks, Origin, events, learned, without_raw
from leakcheck.record.rows import Ordering

_FEW = range(4, 9)


@effect("sequence", "`list` or `sorted`.", "data:0 key", "sorts", looks=True)
def _sequence(call: Invocation) -> Value:
    result = _as_list(call)
    if not call.flag("sorts"):
        return result
    ranked = choosing.ranking(call.run, result, call.given("key"))
    if isinstance(result, Data):
        order = call.run.remember("sorted", lambda: Ordering(shuffled=False))
        return result.adding(ranked, rows=result.rows and result.rows.reordered(order))
    result.own |= ranked
    if type(result) is Items and ranked:
        result.exact = False
    return result


def _as_list(call: Invocation) -> Value:
    subject = call.given("data")
    if subject is None:
        empty = Items([])
        empty.born = call.run.serial
        return empty
    if isinstance(subject, Data):
        if subject.form == "frame" and not subject.grain and subject.rows:
            return call.run.attribute(subject, "columns")
        form = "array" if subject.form == "unknown" and type(subject) is Table else subject.form
        return subject.derive(span=subject.span, condition=subject.condition, form=form, is_list=True)
    if type(subject) is Labels:
        return subject.without([], certain=True)
    if type(subject) is Folds:
        return subject
    items = elements(call.run, subject)
    items.born = call.run.serial
    return items


@effect("dictionary", "`dict`.", "data:0", "methods")
def _dictionary(call: Invocation) -> Value:
    subject = call.given("data")
    if isinstance(subject, Data):
        return subject.derive()
    mapping = Mapping(dict(call.arguments.keywords.items()))
    if subject is not None and not is_callable(subject):
        containers.update(call.run, mapping, subject)
    mapping.methods = str(call.constant("methods") or "")
    mapping.factory = subject if is_callable(subject) else None
    mapping.own |= call.arguments.spread or frozenset()
    mapping.exact = mapping.exact and not is_callable(subject) and call.arguments.spread is None
    return mapping


@effect("range", "`range`.", "step:2:step", "gives_slice", looks=True)
def _range(call: Invocation) -> Value:
    run, given = call.run, call.arguments.positional
    if call.flag("gives_slice"):
        parts = [None if is_absent(each) else each for each in (*given, NONE, NONE)]
        return Span(*parts[:3]) if len(given) > 1 else Span(None, parts[0])
    if len(given) == 1 and type(count := given[0]) is Const and count.counts_names and count.value in _FEW:
        indices = [Const(index) for index in range(cast("int", count.value))]
        indices[0].counts_names = True
        return Items([*indices])
    bounds = [amount_of(run, value) for value in given[:3]]
    step = call.given("step")
    lower, upper = (bounds[0], bounds[1]) if len(bounds) > 1 else (ZERO, bounds[0] if bounds else Amount.unknown())
    positions = picking.positions(run, ZERO if step else lower, upper)
    if step and positions.rows:
        positions.rows = picking.strided(run, positions.rows, given[0] if len(given) > 1 else None, step)
    positions.span = (lower, upper, amount_of(run, step) if step else ONE)
    positions.around = given[0] if len(given) == 2 and type(given[0]) is Table else None
    positions.rest = without_raw(call.arguments.marks()) - _counts(call.arguments.marks())
    return positions


def _counts(marks: Marks) -> Marks:
    """A statistic that only says how many there are, such as the highest label, is a size."""
    return frozenset(m for m in marks if type(m) is Origin and m.step and m.step.kind == "statistic" and not m.chooses)


@effect("zip", "`zip`.", "", "counts crossed")
def _zip(call: Invocation) -> Value:
    parts = call.arguments.positional
    if call.arguments.spread is not None and len(parts) == 1:
        return _unzipped(call, parts[0])
    if call.flag("counts"):
        return Zipped(parts[:1], counts=True)
    return Zipped(parts, crossed=bool(call.flag("crossed"))) if parts else Items([])


def _unzipped(call: Invocation, pairs: Value) -> Value:
    if type(pairs) is Items and type(sample := join(pairs.items)) is Items:
        return Items([Items([part], exact=False) for part in sample.items], "tuple")
    return pairs.derive() if isinstance(pairs, Data) else Rowless(without_raw(pairs.marks()))


@effect("map", "`map`.", "", "filters")
def _map(call: Invocation) -> Value:
    function, *sources = call.arguments.positional or [Rowless()]
    if not sources:
        return Rowless()
    with call.run.loop() as loop:
        rows = [row.items for row in iterate(call.run, Zipped(sources), loop) if type(row) is Items]
        results = [call.apply(function, *row) for row in rows]
    if not call.flag("filters"):
        return Items(results, exact=loop.unrolled)
    passing = zip(rows, results, strict=True)
    kept = Items(
        [collecting.filtered(call.run, row[0], [Condition(None, branch=by)]) for row, by in passing], exact=False
    )
    kept.own = learned(Items(results).marks())
    return sources[0].without([], certain=False, marks=kept.own) if type(sources[0]) is Labels else kept


@effect("next", "`next`.")
def _next(call: Invocation) -> Value:
    subject = call.subject()
    if isinstance(subject, Data) and subject.form == "bundle":
        return subject.derive()
    if type(subject) is Instance and subject.of.find("__next__"):
        return call.run.call_method(subject, "__next__", Arguments.of())
    if type(subject) is Items and subject.is_stream:
        return subscripts.read_sample(call.run, subject, object(), differs=True)
    items = elements(call.run, subject)
    return items.items[0] if items.exact and items.items else join(items.items)


@effect("rows_of", "Iterates over a table.", "data:0", "labelled records columns named")
def _rows_of(call: Invocation) -> Value:
    """`iterrows`, `itertuples`, `items` and a list of records."""
    data = call.data()
    if call.flag("named"):
        return Items([Items([name, subscripts.read(call.run, data, name)], "tuple") for name in call.others()])
    if call.flag("records") and (data.rows is None or type(data) is not Table or events(data.marks(), Score)):
        return data.derive()  # a table of results, whose order may be a ranking
    if data.rows is None or (call.flag("columns") and data.form != "column"):
        marks = without_raw(data.marks())
        return Items(
            [Items([Rowless(marks), Rowless(marks) if data.rows is None else data.widened()], "tuple")],
            exact=False,
        )
    with call.run.loop() as loop:
        row = data.one(one_at_a_time(loop, "rows"))
        label: Value = Number(Amount.unknown(loop))
    return Items([Items([label, row], "tuple") if call.flag("labelled") else row], exact=False)


@effect("call", "Calls a function with the other arguments, or with those in one of them.", "function:0", "arguments")
def _call(call: Invocation) -> Value:
    packed = call.given("arguments")
    given = packed.items if type(packed) is Items else [packed] if packed else call.arguments.positional[1:]
    return call.apply(call.given("function") or NONE, *given)


@effect("gather", "Fills a list with what each process has of a value.", "target:0 data:1:tensor:obj")
def _gather(call: Invocation) -> Value:
    if isinstance(target := call.given("target"), Items):
        call.run.edit(target).items = [call.subject()]
        target.exact, target.row = False, None
    return NONE


@effect(
    "pool",
    "Makes a pool of workers, and calls the function that sets each up.",
    "function:initializer arguments:initargs",
    "ranked",
)
def _pool(call: Invocation) -> Value:
    if function := call.given("function"):
        rank = [Number(Amount.unknown())] if call.flag("ranked") else []
        call.apply(function, *rank, *(call.given("arguments") or NONE).children())
    return Handle(call)
