"""Expressions: each evaluates its operands, then hands over to the module that knows the operation."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Scope
from leakcheck.flow.domain.values import INERT, NONE, Arguments, Const, Items, Lazy, Mapping, Number, OneOf, Span, Value
from leakcheck.flow.language import (
    by_row,
    comparisons,
    containers,
    definitions,
    gates,
    imports,
    loops,
    operators,
    steering,
    subscripts,
    targets,
)
from leakcheck.flow.language.branches import either
from leakcheck.flow.language.conditions import decide
from leakcheck.flow.language.declarations import Declaration, held
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements
from leakcheck.flow.language.scalars import concatenated, truth
from leakcheck.flow.language.scanning import has_literal
from leakcheck.record.provenance import NO_MARKS, Marks, learned, widen, without_raw
from leakcheck.syntax import tree

_WAITING = (Lazy, Declaration, OneOf)


def _constant(run: Interpreter, node: tree.Constant) -> Value:
    return Const(node.value)


def _name(run: Interpreter, node: tree.Name) -> Value:
    scope: Scope | None = run.scope
    while scope:
        if (value := scope.names.get(node.name)) is not None:
            if value.cases and run.arms:
                return gates.narrowed(run, scope.names, node.name, value)
            return (held(run, scope, node.name) or NONE) if type(value) in _WAITING else value
        scope = scope.parent
    return imports.free_name(run, node.name)


def _attribute(run: Interpreter, node: tree.Attribute) -> Value:
    owner = run.evaluate(node.owner)
    run.node = node
    return run.attribute(owner, node.name)


def _subscript(run: Interpreter, node: tree.Subscript) -> Value:
    owner, key = run.evaluate(node.owner), run.evaluate(node.index)
    run.node = node
    return subscripts.read(run, owner, key)


def _slice(run: Interpreter, node: tree.Slice) -> Value:
    return Span(*(run.evaluate(bound) if bound else None for bound in (node.lower, node.upper, node.step)))


def _starred(run: Interpreter, node: tree.Starred) -> Value:
    return run.evaluate(node.value)


def _call(run: Interpreter, node: tree.Call) -> Value:
    function = node.function
    target = run.evaluate(function.owner if type(function) is tree.Attribute else function)
    if target is INERT and all(type(argument) is tree.Constant for argument in node.arguments) and not node.keywords:
        return INERT
    arguments = _arguments(run, node)
    run.node = node
    if type(function) is tree.Attribute:
        return run.call_method(target, function.name, arguments)
    return run.call(target, arguments)


def _arguments(run: Interpreter, node: tree.Call) -> Arguments:
    positional: list[Value] = []
    keywords: dict[str, Value] = {}
    spread: Marks | None = None
    for argument in node.arguments:
        value = run.evaluate(argument)
        if type(argument) is not tree.Starred:
            positional.append(value)
        elif type(value) is Items and value.exact:
            positional += value.items
        else:
            positional.append(value)
            spread = spread or NO_MARKS
    for name, argument in node.keywords:
        value = run.evaluate(argument)
        if name is not None:
            keywords[name] = value
        elif type(value) is Mapping:
            keywords.update((key, entry) for key, entry in value.entries.items() if isinstance(key, str))
            positional += [entry for _, entry in value.others if by_row.tested_row(entry)]
            if value.own or not value.exact:
                unnamed = Items([entry for _, entry in value.others]).marks()
                spread = (spread or NO_MARKS) | without_raw(value.own | unnamed)
        elif type(value) is Table and value.form == "frame" and value.rest is None and not value.current():
            keywords.update((key, value.column(key)) for key in value.columns if isinstance(key, str))
        else:
            if type(value) is Table and value.current():
                positional.append(value)
            spread = (spread or NO_MARKS) | without_raw(value.marks())
    return tuple.__new__(Arguments, (positional, keywords, spread))


def _display(run: Interpreter, node: tree.Display) -> Value:
    result = Items([], node.kind)
    result.born = run.serial
    for item in node.items:
        value = run.evaluate(item)
        if type(item) is tree.Starred:
            spread = elements(run, value)
            result.items += spread.items
            result.exact = result.exact and spread.exact
        else:
            result.items.append(value)
    return result


def _dict_display(run: Interpreter, node: tree.DictDisplay) -> Value:
    result = Mapping()
    for key, value in node.entries:
        if key is None:
            containers.update(run, result, run.evaluate(value))
        else:
            containers.put(run, result, run.evaluate(key), run.evaluate(value), fresh=True)
    return result


def _binary(run: Interpreter, node: tree.Binary) -> Value:
    left, right = run.evaluate(node.left), run.evaluate(node.right)
    run.node = node
    return operators.binary(run, node.operator, left, right)


def _compare(run: Interpreter, node: tree.Compare) -> Value:
    left, right = run.evaluate(node.left), run.evaluate(node.right)
    run.node = node
    return comparisons.compare(run, node.operator, left, right)


def _logical(run: Interpreter, node: tree.Logical) -> Value:
    stops_on = node.operator == "or"
    left = run.evaluate(node.left)
    verdict = truth(left)
    if verdict == stops_on:
        return left
    right = run.evaluate(node.right)
    if verdict is not None or (truth(right) is False and not stops_on):
        return right
    return join([left, right])


def _unary(run: Interpreter, node: tree.Unary) -> Value:
    operand = run.evaluate(node.operand)
    run.node = node
    return operators.unary(run, node.operator, operand)


def _conditional(run: Interpreter, node: tree.Conditional) -> Value:
    condition = decide(run, node.test)
    if condition.verdict is not None:
        return run.evaluate(node.then if condition.verdict else node.otherwise)
    arms = (node.otherwise, node.then) if condition.negated else (node.then, node.otherwise)
    result = either(run, [partial(run.evaluate, arm) for arm in arms], condition.branch)
    run.node = node
    if row := by_row.tested_row(condition.branch):
        return (
            result.adding(widen(condition.marks))
            if isinstance(result, Data) and result.rows
            else row.collapsed(row.marks() | result.marks(), name=None)
        )
    result = steering.picked_by_comparison(run, condition.marks, result)
    if has_literal(node) and (hits := by_row.hits_at(node.test, condition.marks)):
        return Rowless(result.marks().union(hits))
    if isinstance(result, Number | Const | Rowless) and (
        figures := by_row.decisive(run, condition.marks) - learned(condition.marks)
    ):
        return Rowless(result.marks() | figures)
    return result


def _formatted(run: Interpreter, node: tree.Formatted) -> Value:
    return concatenated(run, [run.evaluate(part) for part in node.parts])


def _walrus(run: Interpreter, node: tree.Walrus) -> Value:
    value = run.evaluate(node.value)
    targets.bind_name(run, node.name, value)
    return value


def _yield(run: Interpreter, node: tree.Yield) -> Value:
    value = run.evaluate(node.value) if node.value else NONE
    if run.frames:
        run.call_method(run.frames[-1].yields, "extend" if node.delegates else "append", Arguments.of(value))
    return Rowless()


def _opaque(run: Interpreter, node: tree.Opaque) -> Value:
    return run.unknown("dynamic", "a value")


EVALUATORS: dict[type[tree.Expression], Callable[[Interpreter, Any], Value]] = {
    tree.Constant: _constant,
    tree.Name: _name,
    tree.Attribute: _attribute,
    tree.Subscript: _subscript,
    tree.Slice: _slice,
    tree.Starred: _starred,
    tree.Call: _call,
    tree.Display: _display,
    tree.DictDisplay: _dict_display,
    tree.Binary: _binary,
    tree.Compare: _compare,
    tree.Logical: _logical,
    tree.Unary: _unary,
    tree.Conditional: _conditional,
    tree.Formatted: _formatted,
    tree.Walrus: _walrus,
    tree.Yield: _yield,
    tree.Comprehension: loops.comprehend,
    tree.Function: definitions.close_over,
    tree.Opaque: _opaque,
}
