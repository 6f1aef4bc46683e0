"""Numbers, strings and truth."""

from __future__ import annotations

import math
import re
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.tables import may_vary
from leakcheck.flow.domain.values import (
    HOLE,
    VARYING,
    Const,
    Inert,
    Items,
    Labels,
    Mapping,
    Number,
    OneOf,
    Value,
    Zipped,
    identity,
)
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.amounts import ZERO, Amount
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS, without_raw
from leakcheck.record.rows import ONE_ROW, Region, Rows

_LONGEST_TEXT = 2000
_DATE = re.compile(r"(\d{4})(?:-(\d\d?)(?:-(\d\d?))?)?(?:[ T]\d.*)?")


def truth(value: Value) -> bool | None:
    if type(value) is Const:
        return bool(value.value) if not value.assumed else None
    if type(value) is Items:
        return bool(value.items) if value.exact else None
    if type(value) is Mapping:
        return bool(value.entries) if value.exact else None
    if type(value) is OneOf:
        verdicts = {truth(option) for option in value.options}
        return verdicts.pop() if len(verdicts) == 1 else None
    return None if isinstance(value, (Data, Number, Labels, Zipped, Inert)) else True


def number_of(value: Value | None) -> float | None:
    if type(value) is Const and isinstance(value.value, (int, float)) and abs(value.value) < 1e15:
        return value.value if math.isfinite(value.value) else None
    return None


def amount_of(run: Interpreter, value: Value) -> Amount:
    if type(value) is Number:
        return value.amount
    if (number := number_of(value)) is not None:
        return Amount.of(number)
    if type(value) is Const and isinstance(value.value, str) and (date := _DATE.fullmatch(value.value)):
        year, month, day = (int(part or 1) for part in date.groups())
        return Amount.of(year * 372 + month * 31 + day)
    if isinstance(value, Data):
        value.amount = value.amount or Amount.unknown()
        return value.amount
    return run.remember(("amount", identity(value)), Amount.unknown)


def as_position(run: Interpreter, key: Value) -> Value:
    if type(key) is Items and key.exact and len(key.items) == 1 and getattr(key.items[0], "is_number", False):
        key = key.items[0]
    return Number(amount_of(run, key)) if type(key) is Rowless and key.is_number else key


def length_of(run: Interpreter, rows: Rows) -> Amount:
    """Lengths add up, so that a concatenation can be cut where it was joined."""
    total = ZERO
    for region in rows.regions:
        own = run.remember(
            ("length", Region(region.source.root(), region.sides)), partial(Amount.unknown, is_length=True)
        )
        run.lengths.setdefault(own, Rows((region,)))
        total = total.plus(own)
    run.lengths[total] = rows.with_grain()
    return total


def spelled(run: Interpreter, value: Value) -> str:
    """A value as part of a string. What is unknown becomes a hole that equals only itself."""
    if type(value) is Const and (isinstance(value.value, (str, float, bool)) or value.value is None):
        return str(value.value)
    if (number := number_of(value)) is not None:
        return str(number)
    if value in run.defaults:
        return run.defaults[value]
    run.serial += 1
    value = Value() if type(value) is Inert else value  # One stands for many, such as the words of `sys.argv`.
    key = value.trail if isinstance(value, Data) and value.trail else identity(value)
    hole = run.remember(
        ("hole", key), lambda: f"{VARYING if run.loops and may_vary(value) else HOLE}{run.serial}{HOLE}"
    )
    if type(value) is Unknown and (loss := value.rows.regions[0].source.loss):
        run.holes[hole] = loss
    return hole


def note_default(run: Interpreter, value: Value, default: Value) -> None:
    """The value can be others too, but in a name it is spelled as its default is."""
    if type(value) is Mapping and type(default) is Mapping and value is not default:
        for key in value.entries.keys() & default.entries.keys():
            if type(value.entries[key]) is not Mapping:
                note_default(run, value.entries[key], default.entries[key])
    elif type(default) is Const and default.value is not None and type(value) in (OneOf, Number, Rowless, Unknown):
        run.defaults[value] = spelled(run, default)
        if type(value) is OneOf:
            value.options.sort(key=lambda each: identity(each) != default.value)  # A path is the first of its options.


def cause_of_holes(run: Interpreter, text: str) -> Loss | None:
    """A want of the caller, if that is why a part of the text is unknown."""
    losses = (run.holes.get(hole) for hole in re.findall(f"{HOLE}[^{HOLE}]*{HOLE}", text))
    return next((loss for loss in losses if loss and loss.cause == "no_caller"), None)


def concatenated(run: Interpreter, parts: list[Value], separator: str = "") -> Value:
    for part in parts:
        if type(part) is Table and part.current() and (part.current() is not ONE_ROW or run.repeats()):
            # Text made from one row, such as its image's path, still is that row.
            return part.widened(NO_MARKS.union(*[without_raw(other.marks()) for other in parts]))
    text = separator.join(spelled(run, part) for part in parts)
    result = Const(text if len(text) <= _LONGEST_TEXT else spelled(run, Value()))
    result.assumed = any(part.assumed if type(part) is Const else part in run.defaults for part in parts)
    if marks := NO_MARKS.union(*[part.marks() for part in parts]):
        result.own = without_raw(marks)
    return result
