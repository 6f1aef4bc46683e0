"""Steps written by hand: summaries of many rows, and functions that fit and transform at once."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.tables import beside, leading
from leakcheck.flow.domain.values import Const, Items, Mapping, Number, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, grouping, series
from leakcheck.flow.language import choosing, scoring
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import marked
from leakcheck.record.builder import amend
from leakcheck.record.events import Clue, Prediction, Residual, Score, StepKind
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, learned, raw, through, widen, without_raw
from leakcheck.record.rows import Grain


def runs_along_rows(call: Invocation) -> bool:
    """Whether the call's axis crosses rows. An axis that is not known is taken not to."""
    axis = call.get("axis")
    if axis is None:
        return True
    axes = axis.items if type(axis) is Items else [axis]
    crossing = (0, "index", "rows")
    return any(type(each) is Const and each.value in crossing for each in axes)


@effect("reduction")
def _reduction(call: Invocation) -> Value:
    run, subject = call.run, call.subject()
    if call.flag("picks") and (best := _pick_best(call)):
        return best
    if call.flag("variadic") and len(call.arguments.positional) > 1:
        return _extreme_of(call)
    data = as_data(run, subject)
    if type(subject) is Items and data.rows and not subject.exact:
        # A list that each iteration builds afresh and sums up is most likely part of one row.
        fresh = [
            loop for loop in run.loops if loop.over == "other" and not loop.unrolled and loop.began <= subject.born
        ]
        data = data.with_grain(*(Grain("other", loop) for loop in fresh), *data.grain) if data.grain else data
    if data.window:
        return series.neighbours(run, data, *data.window)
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
    if not runs_along_rows(call) and not data.grouping:
        across = data.collapsed(widen(data.marks()), form="column", name=None, is_structural=False)
        return Items([across, across], "tuple") if call.flag("with_positions") else across
    if any(isinstance(mark, Residual | Score) for mark in data.marks()):
        return scoring.summarise_residuals(run, data)
    if events(data.marks(), Prediction) and not raw(data.marks()):
        # Averaging the predictions of several models keeps the rows, and so does picking one row's class.
        keeps_rows = call.given("axis") or type(subject) is Items or data.current()
        return data.derive() if keeps_rows else Rowless()
    return summarise(run, data, call.name)


def _extreme_of(call: Invocation) -> Value:
    values = call.arguments.positional
    if all(isinstance(value, Const | Number) for value in values):
        # `min(start + size, n)` is the bound of a slice but for the last one.
        moving = [value for value in values if type(value) is Number and value.amount.counter()]
        return moving[0] if moving else join(values)
    return combined(call.run, values)


def summarise(run: Interpreter, data: Data, name: str, kind: StepKind = "statistic") -> Data:
    """Each column's statistic, over the rows or over each group of them."""
    assert data.rows is not None
    if data.grouping:
        return grouping.summarise_groups(run, data, name)
    if data.is_structural:
        return Rowless()
    step = run.learn(kind, name, data, data.rows)
    if grain := step.within:
        own = frozenset({Origin(None, step=step)})
        return data.mapped(lambda marks: widen(series.summarised(marks, grain.loop)) | own)
    return data.mapped(lambda marks: through(step, marks), rows=None)


@effect("association")
def _association(call: Invocation) -> Value:
    """A statistic of several columns together, such as a correlation or a test."""
    run = call.run
    if interval := test_of_fold_scores(call):
        return interval
    values = [value for value in call.arguments.values() if not isinstance(value, Const | Mapping)]
    tables = [table for value in values if (table := as_data(run, value)).rows]
    if not tables:
        return Rowless(without_raw(call.arguments.marks()))
    if len(tables) > 1 and (score := scoring.measure(run, values, strict=True)):
        return score
    if tables[0].window:
        return series.neighbours(run, combined(run, [*tables]), *tables[0].window)
    if len(tables) == 1:
        return summarise(run, tables[0], call.name)
    marks = NO_MARKS.union(*[table.marks() for table in tables])
    lead = leading(tables)
    return summarise(run, lead.collapsed(marks, form="column"), call.name)


@effect("frequencies")
def _frequencies(call: Invocation) -> Value:
    data = call.data()
    if data.rows is None or data.is_structural or data.current():
        return data.derive() if data.grain or data.rows is None else Rowless()
    return summarise(call.run, data.collapsed(data.marks(), form="column"), call.name)


@effect("rescale")
def _rescale(call: Invocation) -> Value:
    """Learns from the rows and applies what it learned to them: `scale`, `zscore`, `qcut`, `rank`."""
    run, data = call.run, call.data()
    if data.rows is None or not runs_along_rows(call):
        return data.adding(choosing.ranking(run, data, None)) if data.rows is None else data.derive()
    kind = _KINDS.get(str(call.constant("kind")), "statistic")
    step = run.learn(kind, call.name, data, data.rows)
    if data.grouping:
        grouping.note_groups(run, step, data)
    target = call.table("target")
    amend(step, target=target.marks() if target else NO_MARKS)
    own: Marks = frozenset({Origin(None, step=step, chooses=kind == "selector")})
    result = data.adding(own | learned(Items(call.others()).marks()), grouping=None)
    result = result.widened() if kind == "selector" else result
    if call.flag("with_state"):
        return Items([result, Rowless(own)], "tuple")
    return result


_KINDS: dict[str, StepKind] = {"transformer": "transformer", "selector": "selector", "encoder": "encoder"}


@effect("cross_table")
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
    tables = [value for value in call.arguments.positional[:2] if isinstance(value, Data) and value.form == "column"]
    is_plain = all(
        table.rows and not table.widenings and all(o.certain for o in raw(table.marks())) for table in tables
    )
    if len(tables) < 2 or not is_plain or not call.run.loops:
        return None
    return summarise(call.run, tables[0].adding(tables[1].marks()), call.name)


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


def _pick_best(call: Invocation) -> Value | None:
    """`max`, `argmin` and the like, where what they compare are scores or the entries of a statistic."""
    run, key = call.run, call.given("key")
    if not run.record.scores and key is None:
        return None
    several = call.flag("variadic") and len(call.arguments.positional) > 1
    subject = Items(call.arguments.positional) if several else call.subject()
    if isinstance(subject, Data) and subject.form == "frame" and key is None and not call.flag("gives_position"):
        return None
    values, marks = choosing.keyed(run, subject, key)
    scores = choosing.candidates(marks, carried=bool(several))
    if not scores:
        return marked(join(values), learned(marks)) if values else None
    choice = choosing.choose(run, scores, f"`{call.name}`")
    if values:
        return choosing.chosen(join(values), choice)
    amend(choice, is_figure_only=not call.flag("gives_position") or choosing.is_on_curve(choice))
    if type(subject) is Items and type(winner := join(subject.items)) is Items:
        amend(choice, is_figure_only=False)
        return choosing.chosen(winner, choice)
    return Rowless(frozenset({choice} if call.flag("gives_position") else {choice, *scores}))
