"""What a loop keeps under a condition is a subset of the rows that it goes through."""

from __future__ import annotations

from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.tables import gathered
from leakcheck.flow.domain.values import Const, Items, Number, Value
from leakcheck.flow.journal import Journal
from leakcheck.flow.language import by_row
from leakcheck.flow.language.conditions import Condition
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of
from leakcheck.flow.language.scanning import has_literal
from leakcheck.flow.state import Equation
from leakcheck.record.amounts import Amount, Symbol
from leakcheck.record.builder import one_at_a_time, take
from leakcheck.record.provenance import raw
from leakcheck.record.rows import Cut, Side

_DEEPEST = 3

Verdict = tuple[Data, bool]
"""A test, and whether it holds."""


def note_equation(run: Interpreter, test: Data, sign: str, left: Value, right: Value) -> Data:
    """Comparing with a literal, as in `i == 0`, only tells the first pass."""
    for one, other in ((left, right), (right, left)) if not has_literal(run.node) else ():
        counter = _bare_counter(one)
        if counter and counter.loop in run.loops[-1:] and counter not in amount_of(run, other).symbols():
            run.equations[test] = Equation(counter, amount_of(run, other), sign == "!=")
    return test


def membership(run: Interpreter, row: Data, listed: Value, holds: bool) -> Data:
    """`name in held_out`, where that is one part of the rows that the loop goes through."""
    test = Rowless(row.marks() | listed.marks())
    part = gathered(as_data(run, listed)).rows if isinstance(listed, Table | Items) else None
    if part and row.rows and {each.root() for each in part.sources()} == {each.root() for each in row.rows.sources()}:
        sides = [side for side in part.common_sides() - row.rows.common_sides() if side.cut.kind != "unknown"]
        test.condition = frozenset({sides[0] if holds else sides[0].complement()}) if len(sides) == 1 else None
    return test


def collected(run: Interpreter, value: Value) -> Value:
    """What a list gets when this is appended under the enclosing conditions."""
    if type(value) is Const:
        row = next((row for test in reversed(run.tests) if (row := by_row.tested_row(test.value))), None)
        return by_row.decided_by(row, value) if row else value
    began = next((loop.began for loop in run.loops if not loop.unrolled and loop.over != "folds"), run.serial)
    arms = dict(run.arms)
    tests = [(test.value, arms[test.value] == 0) for test in run.tests if test.began > began and test.value in arms]
    return _restricted(run, value, tests) if tests else _position(run, value) or value


def row_at(run: Interpreter, since: int) -> Data | None:
    """The row that the innermost loop over a table is at, of those that began since."""
    return next((run.passes[loop] for loop in reversed(run.loops) if loop.began > since and loop in run.passes), None)


def filtered(run: Interpreter, value: Value, conditions: list[Condition]) -> Value:
    """A comprehension's element, which only the rows that pass its conditions give."""
    tests = [(each.branch, not each.negated) for each in conditions if isinstance(each.branch, Data)]
    return _restricted(run, value, tests) if tests else value


def watch_equation(run: Interpreter, test: object) -> Callable[[list[Journal]], None] | None:
    """What is assigned in the pass that is singled out, or in all the others, holds just those passes' rows."""
    if not isinstance(test, Data) or test not in run.equations:
        return None

    def review(journals: list[Journal]) -> None:
        for arm, journal in enumerate(journals):
            for place, value in journal.bound.items():
                if type(value) is Table:
                    journal.bound[place] = _solved(run, value, (test, arm == 0)) or value

    return review


def _restricted(run: Interpreter, value: Value, tests: list[Verdict], depth: int = 0) -> Value:
    if type(value) is Items and depth < _DEEPEST:
        row = Items([_restricted(run, item, tests, depth + 1) for item in value.items], value.kind, value.exact)
        row.own = value.own
        return row
    value = _position(run, value) or value
    if type(value) is Number and (counter := value.amount.counter()):
        return Number(Amount.unknown(counter.loop, (Amount.unknown(), Amount.unknown())), value.own)
    for test, holds in tests:
        if isinstance(value, Data) and value.grain and value.rows:
            side = next(iter(test.condition)) if test.condition and test.rows is None else Side(_cut(run, test))
            kept = side if holds else side.complement()
            value = _solved(run, value, (test, holds)) or value.derive(rows=take(value.rows, kept))
    return value


def _solved(run: Interpreter, data: Data, verdict: Verdict) -> Data | None:
    """The slice that moves with the counter, as it is in the pass that is singled out, or all but that."""
    if data.rows is None or (equation := run.equations.get(verdict[0])) is None:
        return None
    counter, value, is_negated = equation
    for side in data.rows.sides():
        if side.inside and side.lower and side.upper and side.lower.counter() is counter:
            solved = Side(
                side.cut, 0, side.lower.at(counter, value), side.upper.at(counter, value), verdict[1] != is_negated
            )
            return data.derive(rows=take(data.rows.without({side}), solved))
    return None


def _cut(run: Interpreter, test: Data) -> Cut:
    is_random = any(origin.source and origin.source.kind == "noise" for origin in raw(test.marks()))
    return run.cut("mask", test, "a condition", shuffled=is_random, mixes=is_random)


def _bare_counter(value: Value) -> Symbol | None:
    counter = value.amount.counter() if type(value) is Number else None
    return counter if counter and type(value) is Number and not value.amount.without(counter).terms else None


def _position(run: Interpreter, value: Value) -> Data | None:
    """A counter through the rows of a table is the position of one of them."""
    counter = _bare_counter(value)
    rows = run.lengths.get(counter.bounds[1]) if counter and counter.bounds else None
    if not (counter and counter.loop and rows and rows.is_kind("loaded")):
        return None
    return Data(rows, value.own, "index").one(one_at_a_time(counter.loop, "rows"))
