"""Arithmetic, on constants, amounts, lists, text and tables."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.tables import by_hand, later
from leakcheck.flow.domain.values import INERT, Const, Deferred, Items, Labels, Mapping, Number, OneOf, Value, text_of
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements
from leakcheck.flow.language.scalars import amount_of, concatenated, number_of, truth
from leakcheck.record.amounts import Amount
from leakcheck.record.provenance import NO_MARKS, learned, without_raw

_ARITHMETIC: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
}
_PERCENT_FIELD = re.compile(r"%[-+ #\d.]*[a-zA-Z]")
_LONGEST_LIST = 2000


def binary(run: Interpreter, sign: str, left: Value, right: Value) -> Value:
    if type(left) is Deferred or type(right) is Deferred:
        return later([left, right], lambda a, b: binary(run, sign, a, b))
    if left is INERT and sign in ("+", "/") and (path := _text(run, sign, Value(), right)):
        return path  # it starts with something from `sys`, and still names its own file
    if left is INERT or right is INERT:
        return next((side.derive() for side in (left, right) if isinstance(side, Data) and side.marks()), INERT)
    if type(left) is OneOf:
        return join([binary(run, sign, option, _single(right)) for option in left.options])
    if type(right) is OneOf:
        return join([binary(run, sign, left, option) for option in right.options])
    if _is_scalar(left, right) and _is_scalar(right, left):
        return _arithmetic(run, sign, left, right)
    return (
        _text(run, sign, left, right)
        or _collection(run, sign, left, right)
        or run.libraries.binary(run, sign, left, right)
    )


def _single(value: Value) -> Value:
    """Stops the options of two operands from multiplying."""
    return Rowless(without_raw(value.marks())) if type(value) is OneOf else value


def unary(run: Interpreter, sign: str, operand: Value) -> Value:
    if sign == "not":
        verdict = truth(operand)
        return Rowless(operand.marks()) if verdict is None else Const(not verdict)
    if type(operand) is Deferred:
        return later([operand], lambda value: unary(run, sign, value))
    if type(operand) is Labels and sign == "~":
        return operand.without([], certain=False)
    if isinstance(operand, Data) and sign == "~":
        return run.libraries.invert(run, operand)
    if sign == "-" and isinstance(operand, Rowless | Unknown) and not operand.influences():
        return Number(amount_of(run, operand).scaled(-1))
    return binary(run, "*", Const(-1), operand) if sign == "-" and not isinstance(operand, Data) else operand


def _is_scalar(value: Value, other: Value) -> bool:
    if isinstance(value, Data):
        return value.is_number or (type(other) is Number and type(value) is not Table and not value.influences())
    return type(value) is Number or number_of(value) is not None


def _arithmetic(run: Interpreter, sign: str, left: Value, right: Value) -> Value:
    marks = left.own | right.own
    a, b = number_of(left), number_of(right)
    if a is not None and b is not None and sign in _ARITHMETIC and (b or sign in "+-*"):
        result = Const(_ARITHMETIC[sign](a, b))
        result.assumed, result.own = any(type(side) is Const and side.assumed for side in (left, right)), marks
        return result
    x, y = amount_of(run, left), amount_of(run, right)
    if sign in "+-":
        return Number(x.plus(y) if sign == "+" else x.minus(y), marks)
    if sign == "*":
        return Number(x.times(y), marks)
    if sign in ("/", "//") and b:
        return Number(x.scaled(1 / b), marks)
    number = Number(run.remember((sign, x, y), Amount.unknown), marks)
    number.is_root = sign == "**" and b == 0.5
    return number


def _text(run: Interpreter, sign: str, left: Value, right: Value) -> Value | None:
    text = text_of(left)
    if text is None and text_of(right) is None:
        return None
    if sign == "%" and text is not None:
        fields = right.items if type(right) is Items else [right]
        return filled_in(run, _PERCENT_FIELD.split(text), fields)
    if any(type(side) is Table and not side.current() for side in (left, right)):
        return None
    return concatenated(run, [left, right], "/" if sign == "/" else "")


def filled_in(run: Interpreter, literals: list[str], fields: list[Value]) -> Value:
    if len(fields) != len(literals) - 1:
        return concatenated(run, [Value(), *fields])
    parts = [part for literal, field in zip(literals, fields, strict=False) for part in (Const(literal), field)]
    return concatenated(run, [*parts, Const(literals[-1])])


def _collection(run: Interpreter, sign: str, left: Value, right: Value) -> Value | None:
    if type(right) is Labels and type(left) is not Labels and sign in "+|&":
        left, right = right, left
    if type(left) is Labels:
        return _labels(sign, left, right)
    if type(left) is Mapping and sign == "|":
        merged = Mapping(left.entries | (right.entries if type(right) is Mapping else {}))
        merged.exact, merged.own = left.exact and type(right) is Mapping and right.exact, without_raw(right.marks())
        return merged
    lists = [side for side in (left, right) if type(side) is Items]
    if not lists or sign == ">>" or any(type(side) is Table for side in (left, right)):
        return None
    if sign in "+|":
        parts = [elements(run, side) for side in (left, right)]
        items = list(dict.fromkeys(parts[0].items + parts[1].items)) if not parts[0].exact else None
        items = items or parts[0].items + parts[1].items
        result = Items(items[:_LONGEST_LIST], lists[0].kind, parts[0].exact and parts[1].exact)
        result.exact = result.exact and len(items) <= _LONGEST_LIST
    elif sign == "-" and type(left) is Items and type(right) is Items:
        gone = [item.value for item in right.items if type(item) is Const]
        kept = [item for item in left.items if type(item) is not Const or item.value not in gone]
        result = Items(kept, left.kind, left.exact and right.exact and len(gone) == len(right.items))
    else:
        result = Items(list(lists[0].items), lists[0].kind, exact=False)
    result.own = left.own | right.own | (by_hand() if sign == "*" and not left.own | right.own else NO_MARKS)
    result.own |= learned(right.marks()) if sign in "-&" else frozenset()
    return result


def _labels(sign: str, labels: Labels, other: Value) -> Labels:
    marks = learned(other.marks())
    names = [item.value for item in other.items if type(item) is Const] if type(other) is Items else []
    if sign == "-":
        return labels.without(names, type(other) is Items and other.exact and len(names) == len(other.items), marks)
    if type(other) is Labels and sign != "&":
        return Labels(labels.names + other.names, labels.excluded & other.excluded, True, False, labels.own | marks)
    return Labels((*labels.names, *names), labels.excluded.difference(names), True, False, labels.own | marks)
