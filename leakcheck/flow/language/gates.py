"""Values that remember which arm of a branch left each alternative, so that conditions which go together agree."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import Case, Const, OneOf, Value
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.places import PathCondition, exclusive

_MOST_CASES = 24


def gated(joined: Value, branch: Hashable, by_arm: dict[int, Value]) -> Value:
    """Versions of a table with the same rows need no gate: their steps know their own arms."""
    values = by_arm.values()
    if not isinstance(branch, Value) or not isinstance(joined, OneOf | Data) or joined in values:
        return joined
    if type(joined) is Table and all(type(each) is Table and each.rows == joined.rows for each in values):
        return joined
    cases = [
        (((branch, arm), *inner), case)
        for arm, value in by_arm.items()
        for inner, case in value.cases or [((), value)]
        if (branch, 1 - arm) not in inner
    ]
    joined.cases = tuple(cases) if len(cases) <= _MOST_CASES else ()
    return joined


def is_steady(run: Interpreter, branch: Hashable) -> bool:
    """Whether each pass of a loop takes the same arm. If not, what an arm leaves alone may be the other's from before."""
    if not run.repeats():
        return True
    setting = branch.equates or branch if isinstance(branch, Data) else None
    return type(setting) is Const or (isinstance(setting, Data) and bool(setting.is_number or setting.trail))


def narrowed(run: Interpreter, store: dict[Any, Value], name: str, value: Value) -> Value:
    """What a variable holds in the arms that are being taken."""
    cases = tuple(case for case in value.cases if not exclusive(run.arms, case[0]))
    if len(cases) in (0, len(value.cases)) or (type(value) is Table and not run.journal):
        return value
    held = [each for _, each in cases]
    if (narrow := join(held)) not in held and isinstance(narrow, OneOf | Data):
        narrow.cases = cases
    if type(narrow) is Table:
        run.bind(store, name, narrow)  # It may be edited in place.
    return narrow


def imply(run: Interpreter, test: Value, value: Value, verdict: Callable[[Value], bool | None]) -> None:
    """Note which earlier arms each outcome of a test of the value goes with."""
    verdicts = [(case, verdict(case[1])) for case in value.cases]
    for arm, other in enumerate((False, True)):
        run.implied[test, arm] = _agreed(value, [case for case, each in verdicts if each is not other])


def _agreed(value: Value, possible: list[Case]) -> PathCondition:
    branches = dict.fromkeys(branch for arms, _ in value.cases for branch, _ in arms)
    taken = {branch: {_arm_of(branch, arms) for arms, _ in possible} for branch in branches}
    return tuple((branch, arm) for branch, arms in taken.items() if len(arms) == 1 for arm in arms if arm is not None)


def _arm_of(branch: Hashable, arms: PathCondition) -> int | None:
    """A setting that equals one constant equals no other."""
    if (arm := dict(arms).get(branch)) is not None or not isinstance(branch, Data) or not branch.equates:
        return arm
    return next((1 for each, arm in arms if not arm and getattr(each, "equates", None) is branch.equates), None)
