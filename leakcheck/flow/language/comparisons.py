"""Comparisons: a verdict where the operands are known, else a mask or an unknown truth."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.tables import later
from leakcheck.flow.domain.values import (
    HOLE,
    Const,
    Deferred,
    Inert,
    Items,
    Labels,
    Mapping,
    Number,
    OneOf,
    Value,
    identity,
    is_absent,
    pattern_of,
    text_of,
)
from leakcheck.flow.language import collecting, gates, scoring
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import number_of
from leakcheck.flow.language.scanning import has_literal
from leakcheck.record.events import Clue, Figure, Prediction, Score
from leakcheck.record.provenance import NO_MARKS, Marks

_NEGATIONS = {"!=": "==", "is not": "is", "not in": "in"}
_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def compare(run: Interpreter, sign: str, left: Value, right: Value) -> Value:
    if type(left) is Deferred or type(right) is Deferred:
        return later([left, right], lambda a, b: compare(run, sign, a, b))
    verdict = _verdict(_NEGATIONS.get(sign, sign), left, right)
    if verdict is None and type(left) is Number and number_of(right) == 0 and _counts_split(run, left):
        verdict = {"==": False, "<=": False, ">": True}.get(_NEGATIONS.get(sign, sign))
    if verdict is not None:
        return Const(verdict != (sign in _NEGATIONS))
    is_choice = type(left) is OneOf and isinstance(right, Const | Items)
    if left.cases and sign not in _ORDERINGS and (is_choice or (is_absent(right) and "is" in sign)):
        test = _recalled(run, sign, left, identity(right), lambda _: Rowless(left.marks() if is_choice else NO_MARKS))
        gates.imply(run, test.opposite or test, left, lambda case: _verdict(_NEGATIONS.get(sign, sign), case, right))
        return test
    if sign in _ORDERINGS and type(left) is Table and type(right) is Table and run.record.predictions:
        scoring.note_sweep(left, right)
    if sign in _ORDERINGS and run.record.predictions and _is_result(left.marks() | right.marks()):
        ordered = Clue(run.now(), "comparison", "one score against another")
        mask = run.libraries.compare(run, sign, left, right)
        bar = [Clue(ordered.at, "bar", "a fixed number")] if has_literal(run.node) else []
        return mask.adding(frozenset([ordered, *bar]), condition=mask.condition)
    if sign in ("is", "is not"):
        return _recalled(run, sign, left, None, lambda _: Rowless()) if is_absent(right) else Rowless()
    if sign in ("in", "not in") and run.record.predictions and (hits := scoring.hits(run, left, right)):
        return hits
    if (
        sign in ("==", "!=")
        and Number in (type(left), type(right))
        and Table not in (type(left), type(right))
        and run.loops
    ):
        return collecting.note_equation(run, Rowless(left.marks() | right.marks()), sign, left, right)
    if sign in ("in", "not in") and type(left) is Table and left.current():
        return collecting.membership(run, left, right, sign == "in")
    if sign in ("==", "!=") and type(left) is Const and type(right) is Const and right.is_exact():
        return _recalled(run, sign, left, right.value, lambda _: Rowless(left.own | right.own))
    if sign in ("in", "not in") or not (isinstance(left, Data) or isinstance(right, Data)):
        return Rowless(left.marks() | right.marks())
    if isinstance(left, Rowless | Unknown) and type(right) is Const:
        return _recalled(run, sign, left, right.value, lambda each: run.libraries.compare(run, each, left, right))
    return scoring.after_operator(run, sign, left, right, run.libraries.compare(run, sign, left, right))


def _is_result(marks: Marks) -> bool:
    return any(
        type(m) is Score or type(m) is Figure or (type(m) is Prediction and any(f.model.is_network for f in m.fits))
        for m in marks
    )


def _verdict(sign: str, left: Value, right: Value) -> bool | None:
    if type(left) is OneOf:
        verdicts = {_verdict(sign, option, right) for option in left.options}
        return verdicts.pop() if len(verdicts) == 1 else None
    if sign in ("is", "==") and type(right) is Const and right.value is None and type(left) is not Const:
        may_be_none = type(left) is Inert or (isinstance(left, Data) and (left.optional or type(left) is not Table))
        is_computed = isinstance(left, Data) and not left.optional and left.rows is None and bool(left.rest)
        return None if may_be_none and not is_computed else False
    if sign == "in" and type(right) is Mapping and any(loop and not loop.active for _, loop in right.writers.values()):
        return (
            True if isinstance(left, Data) and left.rows is None and not left.marks() else None
        )  # an earlier pass over the same names
    if sign in ("in", "==") and _cannot_be_among(left, right if sign == "in" else Items([right])):
        return False
    if type(left) is not Const or not left.is_exact():
        return None
    if sign == "in":
        return _holds(right, left.value)
    if type(right) is not Const or not right.is_exact():
        return None
    if sign in ("is", "=="):
        return left.value == right.value
    if number_of(left) is not None and number_of(right) is not None:
        return _ORDERINGS[sign](left.value, right.value) if sign in _ORDERINGS else None
    return None


def _cannot_be_among(name: Value, listed: Value) -> bool:
    """Whether what is known of a name such as `f"lag_{days}"` rules out each of these."""
    if type(name) is not Const or name.assumed or HOLE not in (text := text_of(name) or ""):
        return False
    others = listed.items if type(listed) is Items and listed.exact else [Value()]
    return all(
        type(each) is Const and each.is_exact() and not pattern_of(text).fullmatch(str(each.value)) for each in others
    )


def _counts_split(run: Interpreter, number: Number) -> bool:
    """Whether it is the length of one part of a split, which is taken not to be empty."""
    rows = run.lengths.get(number.amount)
    return bool(rows and rows.sides() and all(side.cut.kind in ("split", "folds") for side in rows.sides()))


def _holds(container: Value, wanted: object) -> bool | None:
    if type(container) is Const and isinstance(container.value, str) and isinstance(wanted, str):
        return True if wanted in container.value and not container.assumed else False if container.is_exact() else None
    if type(container) is Mapping:
        return (wanted in container.entries) if container.exact else None
    if type(container) is Items:
        known = [item.value for item in container.items if type(item) is Const and item.is_exact()]
        if wanted in known:
            return True if container.exact else None
        return False if container.exact and len(known) == len(container.items) else None
    if type(container) is Labels:
        return (
            False if wanted in container.excluded else True if container.certain and wanted in container.names else None
        )
    return False if isinstance(container, Data) and wanted in container.dropped else None


def _recalled(run: Interpreter, sign: str, setting: Value, constant: object, make: Callable[[str], Data]) -> Data:
    """A setting that is tested twice gives the same answer twice."""
    answer = run.remember((sign, setting, constant), lambda: make(sign))
    if sign == "==":
        answer.equates = setting
    if sign in _NEGATIONS:
        answer.opposite = _recalled(run, _NEGATIONS[sign], setting, constant, make)
    return answer
