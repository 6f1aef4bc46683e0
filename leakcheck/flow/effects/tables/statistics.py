"""Steps written by hand: summaries of many rows, and functions that fit and transform at once."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.tables import beside, identify, is_built, leading, with_rows
from leakcheck.flow.domain.values import Const, Items, Mapping, Number, Value, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, extremes, grouping, series
from leakcheck.flow.language import choosing, scoring
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import number_of
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import align, amend
from leakcheck.record.events import Clue, Prediction, Residual, Score, StepKind
from leakcheck.record.provenance import (
    NO_MARKS,
    Marks,
    Origin,
    has,
    is_named,
    learned,
    raw,
    result_of,
    through,
    widen,
    without_raw,
)
from leakcheck.record.rows import Grain, union


@effect(
    "reduction",
    "Summarises each column.",
    "data:0 axis:1:axis:dim",
    "averages key picks lowest gives_position variadic iterates only_grouped with_positions spread standard_error",
    looks=True,
)
def _reduction(call: Invocation) -> Value:
    run, subject = call.run, call.subject()
    if call.flag("picks") and (best := extremes.pick_best(call)):
        return best
    if call.flag("variadic") and len(call.arguments.positional) > 1:
        return _extreme_of(call)
    if call.flag("variadic") and type(subject) is Items and len(subject.items) == 1 and text_of(subject.items[0]):
        return subject.items[0]  # as the latest of the files that a stage saves
    data = as_data(run, subject)
    if type(subject) is Items and data.rows and not subject.exact:
        # A list that each iteration builds afresh and sums up is most likely part of one row.
        fresh = [
            loop for loop in run.loops if loop.over == "other" and not loop.unrolled and loop.began <= subject.born
        ]
        data = data.with_grain(*(Grain("other", loop) for loop in fresh), *data.grain) if data.grain else data
    if data.window:
        summary = series.neighbours(run, data, *data.window)
        is_total = not any(map(call.flag, ("averages", "picks", "spread")))
        return summary.adding(frozenset({Clue(run.now(), "total", "a total over a window")})) if is_total else summary
    if call.flag("only_grouped") and not data.grouping:
        return Rowless()
    is_across_tables = type(subject) is Items and subject.exact and len(subject.items) > 1 and bool(data.rows)
    adds_tables = (
        call.flag("iterates")
        and type(subject) is Items
        and data.rows
        and all(grain.loop.began <= subject.born for grain in data.grain)
    )
    if adds_tables or (is_across_tables and (call.constant("axis") == 0 or call.flag("variadic"))):
        return data.derive()
    if data.rows is None:
        return data.adding(summary_marks(call, data.marks()))
    if not extremes.runs_along_rows(call) and not data.grouping:
        marks = widen(data.marks()) | _along_other_axis(call, data)
        across = data.collapsed(marks, form="column", name=None, is_structural=False)
        return Items([across, across], "tuple") if call.flag("with_positions") else across
    marks = data.marks() if run.record.predictions else NO_MARKS
    if has(marks, Prediction) and not (raw(marks) or has(marks, Residual, Score)):
        # Averaging the predictions of several models keeps the rows, and so does picking one row's class.
        if call.given("axis") or (data.current() and (call.flag("picks") or data.is_within("rows"))):
            return data.derive()
        if type(subject) is Items or data.current():
            return data.adding(scoring.figures(run, marks, data))
        if call.flag("picks"):
            return Rowless()
    is_marginal = (
        data.form == "frame" and data.rest is not None and not any(map(is_named, raw(data.rest | data.shared)))
    )
    return scoring.summary(run, data) or summarise(run, data, call.name, is_marginal=is_marginal)


def _along_other_axis(call: Invocation, data: Data) -> Marks:
    """A summary of each row is a learning step if the columns turn out to be the samples."""
    if call.constant("axis") not in (1, -1, "columns") or data.is_structural or data.current() or not raw(data.marks()):
        return NO_MARKS
    kind = _KINDS.get(str(call.constant("kind")), "statistic")
    return result_of(call.run.learn(kind, call.name, data, data.other_axis()))


def _extreme_of(call: Invocation) -> Value:
    values = call.arguments.positional
    if all(isinstance(value, Const | Number) for value in values):
        # `min(start + size, n)` is the bound of a slice but for the last one.
        moving = [value for value in values if type(value) is Number and value.amount.counter()]
        return moving[0] if moving else join(values)
    return combined(call.run, values)


def summarise(run: Interpreter, data: Data, name: str, **facts: object) -> Data:
    """Each column's statistic, over the rows or over each group of them."""
    assert data.rows is not None
    if data.grouping:
        return grouping.summarise_groups(run, data, name)
    if data.is_structural:
        return Rowless()
    step = run.learn("statistic", name, data, data.rows, **facts)
    if grain := step.within:
        own = result_of(step)
        if data.across and grain.unit == "rows":
            own |= result_of(run.learn("statistic", name, data.along(), data.across))
        return data.mapped(lambda marks: widen(series.summarised(marks, grain.loop)) | own)
    return data.mapped(lambda marks: through(step, marks), rows=None, summarises=data if data.form == "frame" else None)


@effect(
    "association",
    "Summarises several columns together.",
    "axis",
    "assumes_independence variables_in_rows limited repeatable",
    looks=True,
)
def _association(call: Invocation) -> Value:
    """A statistic of several columns together, such as a correlation or a test."""
    run = call.run
    if interval := test_of_fold_scores(call):
        return interval
    values = [value for value in call.arguments.values() if not isinstance(value, Const | Mapping)]
    tables = with_labels([as_data(run, value) for value in values])
    if not tables:
        return Rowless(without_raw(call.arguments.marks()))
    if len(tables) > 1 and (score := scoring.measure(run, values, strict=True)):
        return score
    if tables[0].window:
        return series.neighbours(run, combined(run, [*tables]), *tables[0].window)
    if call.constant("axis") in (1, -1) or call.flag("variables_in_rows"):
        tables = [
            t.transposed()
            if t.form in ("frame", "array", "unknown") and not t.current() and (t.across or call.given("axis"))
            else t
            for t in tables
        ]
    return summarise(run, tables[0], call.name) if len(tables) == 1 else together(run, tables, call.name)


def together(run: Interpreter, tables: list[Data], name: str) -> Data:
    """Columns for the same rows, as for a correlation, or several samples of rows, as for a t-test."""
    if any(not table.current() for table in tables) or len({table.across for table in tables}) > 1:
        tables = [table.along() if table.is_within("rows") and table.form != "column" else table for table in tables]
    lead, marks = leading(tables), NO_MARKS.union(*[table.marks() for table in tables])
    for table in tables if lead.rows and not lead.current() else ():
        if table.rows and lead.rows and (is_built(table) or "column" in (table.form, lead.form)):
            align(lead.rows, table.rows)
    is_alike = len({frozenset(o.column for o in raw(table.marks())) for table in tables}) == 1
    samples = tuple(dict.fromkeys(table.rows for table in tables if table.rows and not is_built(table)))
    if (
        is_alike
        and len(samples) > 1
        and not lead.current()
        and (len({s.common_sides() for s in samples}) > 1 or len(tables) == len(samples))
    ):
        return summarise(
            run, lead.collapsed(marks, form="column", rows=union(list(samples), run.now())), name, samples=samples
        )
    return summarise(run, lead.collapsed(marks, form="column"), name)


def with_labels(given: list[Data]) -> list[Data]:
    """Those with rows. What was built by hand and stands beside them has their rows."""
    for each in given if any(type(table) is Table for table in given) else ():
        if each.form in ("array", "column") and is_built(identify(each)):
            with_rows(each)
    return [each for each in given if each.rows]


@effect("frequencies", "Counts each value.", looks=True)
def _frequencies(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None or data.is_structural or data.current():
        return data.derive() if data.grain or data.rows is None else Rowless()
    return summarise(call.run, data.collapsed(data.marks(), form="column"), call.name)


@effect(
    "rescale",
    "Learns from rows and applies it to them.",
    "data:0:X:x axis",
    "kind target with_state gives_state selects into limited as_class shifts bounds",
)
def _rescale(call: Invocation) -> Value:
    """Learns from the rows and applies what it learned to them: `scale`, `zscore`, `qcut`, `rank`."""
    run, data = call.run, call.data()
    if data.rows is None or not extremes.runs_along_rows(call):
        return data.adding(choosing.ranking(run, data, None) if data.rows is None else _along_other_axis(call, data))
    kind = _KINDS.get(str(call.constant("kind")), "statistic")
    step = run.learn(kind, call.name, data, data.rows, selects=kind == "selector" or bool(call.flag("selects")))
    if data.grouping:
        grouping.note_groups(run, step, data)
    target = call.labels()
    amend(step, target=target.marks() if target else NO_MARKS)
    own = result_of(step)
    if call.flag("gives_state"):
        return Rowless(own, "column")
    if (into := call.constant("into")) and data.library == call.entry.library:
        annotated = data.derive()
        annotated.write(into, own | data.marks_of(into), run.site())
        return annotated
    result = data.adding(own | learned(Items(call.others()).marks()), grouping=None)
    result = result.widened() if step.selects or kind == "encoder" else result
    if call.flag("with_state"):
        return Items([result, Rowless(own)], "tuple")
    return result


_KINDS: dict[str, StepKind] = {"transformer": "transformer", "selector": "selector", "encoder": "encoder"}


@effect("cross_table", "Summarises by two keys.", "data:0:data rows:index columns values", looks=True)
def _cross_table(call: Invocation) -> Value:
    """`crosstab` and `pivot_table`: statistics by group, with the groups spread over rows and columns."""
    run, data = call.run, call.data()
    keys = [key for slot in ("rows", "columns") if (key := call.given(slot))]
    if data.form != "frame":
        tables = [as_data(run, value) for value in call.arguments.positional]
        data, keys = beside(tables) if tables else data, [*call.arguments.positional[:1]]
    elif values := call.given("values"):
        data = grouping.grouped(run, data, Items(keys))
        data, keys = as_data(run, columns.pick(run, data, values)), []
    if data.rows is None:
        return data.derive()
    table = summarise(run, grouping.grouped(run, data, Items(keys)) if keys else data, call.name)
    return table.collapsed(table.marks(), form="frame")


def screening(call: Invocation) -> Data | None:
    """A metric of one plain column against another, in a loop, ranks features."""
    given = [as_data(call.run, value) for value in call.arguments.values()[:2]] if call.run.loops else []
    features = [
        t
        for t in given
        if t.form == "column"
        or isinstance(t.name, Value)
        or (t.is_within("rows") and not all(u.current() for u in given))
    ]
    if (
        not features
        or not all(raw(t.marks()) or t.form == "array" for t in given)
        or any(type(t) is Unknown for t in given)
    ):
        return None
    tables = with_labels(given)
    is_plain = all(not t.widenings and all(o.certain for o in raw(t.marks())) for t in tables)
    is_looped = any(t.is_within("rows") or isinstance(t.name, Amount | Value) for t in features)
    return (
        together(call.run, tables, call.name)
        if len(tables) == 2 and (is_looped or (is_plain and len(features) == 2))
        else None
    )


def summary_marks(call: Invocation, marks: Marks) -> Marks:
    if not scoring.fold_scores(marks) or not (call.flag("spread") or call.flag("standard_error")):
        return NO_MARKS
    if call.flag("standard_error"):
        return frozenset({scoring.interval(call.run, marks, "a standard error")})
    return frozenset({Clue(call.run.now(), "spread", "the spread of fold scores")})


def test_of_fold_scores(call: Invocation) -> Data | None:
    if not call.flag("assumes_independence") or not scoring.fold_scores(call.arguments.marks()):
        return None
    clue = scoring.interval(call.run, call.arguments.marks(), f"`{call.name}`")
    amend(clue, shown=clue.at)
    return Rowless(frozenset({clue}))


def note_count(run: Interpreter, sign: str, left: Value, right: Value) -> None:
    """`ids.max() + 1`, or `items + users.max()`, only counts categories, unless something is then scaled by it."""
    is_offset = sign == "+" and type(left) is Table
    figure = right if sign == "/" or is_offset else left if sign == "+" and number_of(right) == 1 else None
    marks = learned(figure.marks()) if type(figure) is Rowless else NO_MARKS
    steps = {mark.step for mark in marks if type(mark) is Origin and mark.step}
    highest = {step for step in steps if step.name in run.knowledge.words("maximum")}
    for step in highest if sign == "+" or len(steps) == 1 else ():
        amend(step, is_count=sign == "+")
