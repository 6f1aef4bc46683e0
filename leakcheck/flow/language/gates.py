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


def gated(joined: Value, branch: Hashable, by_arm: dict[PathCondition, Value]) -> Value:
    """Versions of a table with the same rows need no gate: their steps know their own arms."""
    values = by_arm.values()
    if not isinstance(branch, Value) or not isinstance(joined, OneOf | Data) or joined in values:
        return joined
    if type(joined) is Table and all(type(each) is Table and each.rows == joined.rows for each in values):
        return joined
    cases = [
        ((*arms, *inner), case)
        for arms, value in by_arm.items()
        for inner, case in value.cases or [((), value)]
        if not exclusive(arms, inner)
    ]
    joined.cases = tuple(cases) if len(cases) <= _MOST_CASES else ()
    return joined


def is_steady(run: Interpreter, branch: Hashable) -> bool:
    """Whether each pass of a loop takes the same arm. If not, what an arm leaves alone may come from the other."""
    if not run.repeats():
        return isinstance(branch, Value)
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
    """The arms that all these cases went through, and the runs of nested arms that none did."""
    taken = [set(arms) for arms, _ in possible]
    known = dict.fromkeys(each for arms, _ in value.cases for each in arms) if taken else {}
    shared = (each for each in known if all(each in arms for arms in taken))
    avoided = (each[0] for each in known if type(each[0]) is int and not any(each in arms for arms in taken))
    return (*shared, *((serial, 1) for serial in avoided))
