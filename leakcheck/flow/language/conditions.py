"""Deciding a test, or naming it so that two tests of the same thing take the same arm."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Items, Mapping, OneOf
from leakcheck.flow.language import gates
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.record.provenance import NO_MARKS, Marks
from leakcheck.syntax import tree


class Condition(NamedTuple):
    verdict: bool | None
    marks: Marks = NO_MARKS
    branch: Hashable = None
    """Arm 0 of this branch is where the tested value is true."""
    negated: bool = False


def decide(run: Interpreter, test: tree.Expression) -> Condition:
    negated = False
    while type(test) is tree.Unary and test.operator == "not":
        test, negated = test.operand, not negated
    value = run.evaluate(test)
    if isinstance(value, Data) and value.opposite:
        value, negated = value.opposite, not negated
    verdict = truth(value)
    # A container can be filled between two tests of it.
    branch = None if isinstance(value, (Items, Mapping)) else value
    if verdict is None:
        verdict = next((arm == 0 for taken, arm in run.arms if taken is branch), None)
    if verdict is not None:
        return Condition(verdict != negated)
    if type(value) is OneOf and value.cases:
        gates.imply(run, value, value, truth)
    if run.tested is not None:
        run.tested.append(value)
    return Condition(None, NO_MARKS if branch is None else value.marks(), branch, negated)
