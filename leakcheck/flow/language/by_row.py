"""Branches that a loop takes row by row: what they write depends on the row, and what they collect is a subset."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.values import Const, Items, Number, Value
from leakcheck.flow.journal import Journal
from leakcheck.flow.language import scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.events import Prediction, Residual, Score
from leakcheck.record.provenance import Marks, events, has, learned
from leakcheck.syntax import tree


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
    counts_hits = run.repeats() and (has(tested, Residual, Prediction) or hits_at(run.node, tested))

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


def hits_at(test: tree.Node, tested: Marks) -> list[Score]:
    """The scores that the test itself made, as `item in ranking` does."""
    return [score for score in events(tested, Score) if score.at.site.node is test]


def _count(run: Interpreter, tested: Marks) -> Data:
    return (
        scoring.summarise_residuals(run, Rowless(tested))
        if has(tested, Residual, Score)
        else Rowless(scoring.figures(run, tested))
    )
