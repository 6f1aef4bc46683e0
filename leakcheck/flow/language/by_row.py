"""Branches that a loop takes row by row: what they write depends on the row, and what they collect is a subset."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.values import Const, Items, Number, Value
from leakcheck.flow.journal import Journal
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conditions import Condition
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import one_at_a_time, take
from leakcheck.record.events import Prediction, Residual, Score
from leakcheck.record.provenance import Marks, events, has, learned, raw
from leakcheck.record.rows import Cut, Side

_DEEPEST = 3


def tested_row(value: object) -> Data | None:
    return value if type(value) is Table and value.current() else None


def decided_by(row: Data, value: Value) -> Value:
    """A constant that was picked by a test of a row is a value of that row."""
    return row.collapsed(row.marks() | value.own, name=None) if not isinstance(value, Data) else value


def decisive(run: Interpreter, tested: Marks) -> Marks:
    """What a condition passes on to the lists that are filled under it."""
    depends_on_model = run.repeats() and run.record.predictions and not events(tested, Score)
    return learned(tested) | scoring.figures(run, tested) if depends_on_model else learned(tested)


def watch(run: Interpreter, row: Data | None, tested: Marks) -> Callable[[list[Journal]], None] | None:
    counts_hits = run.repeats() and (has(tested, Residual, Prediction) or _is_hit(run, tested))

    def review(journals: list[Journal]) -> None:
        for journal in journals:
            for edited in journal.edited.values() if counts_hits else ():
                if type(edited) is Items and edited.exact:
                    edited.own |= _count(run, tested).marks()
            for place, value in journal.bound.items():
                if counts_hits and isinstance(value, Number | Rowless):
                    journal.bound[place] = _count(run, tested).adding(value.marks())
                elif row and type(value) is Const and value.value is not None and len(journal.bound) == 1:
                    journal.bound[place] = decided_by(row, value)

    return review if row or counts_hits else None


def _is_hit(run: Interpreter, tested: Marks) -> bool:
    """Whether the test itself, such as `item in ranking`, made the score."""
    return any(score.at.site.node is run.node for score in events(tested, Score))


def _count(run: Interpreter, tested: Marks) -> Data:
    return (
        scoring.summarise_residuals(run, Rowless(tested))
        if has(tested, Residual, Score)
        else Rowless(scoring.figures(run, tested))
    )


def collected(run: Interpreter, value: Value) -> Value:
    """What a list gets when this is appended under the enclosing conditions."""
    if type(value) is Const:
        row = next((row for test in reversed(run.tests) if (row := tested_row(test.value))), None)
        return decided_by(row, value) if row else value
    began = next((loop.began for loop in run.loops if not loop.unrolled and loop.over != "folds"), run.serial)
    arms = dict(run.arms)
    tests = [test.value for test in run.tests if test.began > began and test.value in arms]
    return (
        _restricted(run, value, [Side(_cut(run, test), inside=arms[test] == 0) for test in tests]) if tests else value
    )


def _cut(run: Interpreter, test: Data) -> Cut:
    is_random = any(origin.source and origin.source.kind == "noise" for origin in raw(test.marks()))
    return run.cut("mask", test, "a condition", shuffled=is_random, mixes=is_random)


def _restricted(run: Interpreter, value: Value, sides: list[Side], depth: int = 0) -> Value:
    if type(value) is Items and depth < _DEEPEST:
        row = Items([_restricted(run, item, sides, depth + 1) for item in value.items], value.kind, value.exact)
        row.own = value.own
        return row
    if type(value) is Number and (counter := value.amount.counter()) and counter.loop:
        if (
            counter.bounds
            and (counted := run.lengths.get(counter.bounds[1]))
            and not counted.is_kind("unknown")
            and not value.amount.without(counter).terms
        ):
            return Data(take(counted, *sides), value.own, "index").one(one_at_a_time(counter.loop, "rows"))
        return Number(Amount.unknown(counter.loop, (Amount.unknown(), Amount.unknown())), value.own)
    if isinstance(value, Data) and value.grain and value.rows:
        return value.derive(rows=take(value.rows, *sides))
    return value


def filtered(run: Interpreter, value: Value, conditions: list[Condition]) -> Value:
    """A comprehension's element, which only the rows that pass its conditions give."""
    sides = [
        Side(_cut(run, each.branch), inside=not each.negated) for each in conditions if isinstance(each.branch, Data)
    ]
    return _restricted(run, value, sides) if sides else value
