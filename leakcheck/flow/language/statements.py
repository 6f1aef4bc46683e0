"""Statements, other than loops and imports."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Instance, Scope
from leakcheck.flow.domain.values import NONE, Arguments, Items
from leakcheck.flow.journal import Exit
from leakcheck.flow.language import (
    by_row,
    collecting,
    definitions,
    hints,
    imports,
    loops,
    operators,
    steering,
    targets,
)
from leakcheck.flow.language.branches import explore
from leakcheck.flow.language.conditions import decide
from leakcheck.flow.language.idle import is_idle
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.syntax import tree


def _evaluate(run: Interpreter, node: tree.Evaluate) -> Exit:
    if not run.record.fits and not run.watches_columns and is_idle(run, node.value):
        return None
    value = run.evaluate(node.value)
    if not run.frames:
        # A notebook displays it, and so did the notebook that a script was exported from.
        run.show([value])
    return None


def _assign(run: Interpreter, node: tree.Assign) -> Exit:
    value = run.evaluate(node.value)
    run.node = node
    if node.annotation:
        hints.typed(run, run.scope, node.annotation, value)
    for target in node.targets:
        targets.assign(run, target, value, may_name=type(node.value) is not tree.Name)
    return None


def _augmented_assign(run: Interpreter, node: tree.AugmentedAssign) -> Exit:
    current, operand = run.evaluate(node.target), run.evaluate(node.value)
    run.node = node
    if type(current) is Items and current.kind == "list" and node.operator == "+":
        run.call_method(current, "extend", Arguments.of(operand))
        return None
    result = operators.binary(run, node.operator, current, operand)
    is_table = type(current) is Table and current.form != "column" and not current.grain
    if is_table and isinstance(current, Data) and isinstance(result, Data) and type(node.target) is tree.Name:
        with run.changing(current):
            current.become(result)
    else:
        targets.assign(run, node.target, result)
    return None


def _delete(run: Interpreter, node: tree.Delete) -> Exit:
    for target in node.targets:
        targets.delete(run, target)
    return None


def is_guard(node: tree.If) -> bool:
    """`if score <= best: continue`, where what follows is the other arm."""
    last, test = node.body[-1] if node.body else None, node.test
    leaves = type(last) is tree.Return or (type(last) is tree.Jump and last.kind == "continue")
    return leaves and not node.otherwise and type(test) is tree.Compare and test.operator[0] in "<>"


def run_if(run: Interpreter, node: tree.If, rest: list[tree.Statement] | None = None) -> Exit:
    otherwise = rest or node.otherwise
    condition = decide(run, node.test)
    if condition.verdict is not None:
        return run.execute(node.body if condition.verdict else otherwise)
    run.node = node.test
    row = by_row.tested_row(condition.branch)
    review = steering.watch_comparison(run, condition.marks, bool(row)) or by_row.watch(run, row, condition.marks)
    review = review or collecting.watch_equation(run, condition.branch)
    outer = run.guard
    run.guard |= by_row.decisive(run, condition.marks)
    bodies = (otherwise, node.body) if condition.negated else (node.body, otherwise)
    try:
        return explore(run, [partial(run.execute, body) for body in bodies], condition.branch, review)
    finally:
        run.guard = outer


def _with(run: Interpreter, node: tree.With) -> Exit:
    for manager, target in node.items:
        value = run.evaluate(manager)
        if type(value) is Instance and value.of.find("__enter__"):
            value = run.call_method(value, "__enter__", Arguments.of())
        if target:
            targets.assign(run, target, value)
    return run.execute(node.body)


def _try(run: Interpreter, node: tree.Try) -> Exit:
    arms = [partial(run.execute, body) for body in (node.body, *node.handlers)]
    outer_arms = run.arms
    leaves = explore(run, arms) if node.handlers else arms[0]()
    run.arms = outer_arms
    return run.execute(node.final) or leaves


def _return(run: Interpreter, node: tree.Return) -> Exit:
    value = run.evaluate(node.value) if node.value else NONE
    if run.frames:
        run.node = node
        run.frames[-1].returns.append((value, run.site()))
    return "return"


def _jump(run: Interpreter, node: tree.Jump) -> Exit:
    if node.kind == "break":
        run.last_break = run.serial, run.loops
    return node.kind


def _declare(run: Interpreter, node: tree.Declare) -> Exit:
    for name in node.names:
        home: Scope | None = run.scope.top if node.kind == "global" else run.scope.parent
        while home and home.parent and name not in home.names:
            home = home.parent
        if home:
            run.scope.declared[name] = home
    return None


def _isolated(run: Interpreter, node: tree.Isolated) -> Exit:
    outer = run.scope
    run.scope = Scope(outer.module, outer)
    try:
        run.execute(node.body)
    finally:
        run.scope = outer
    return None


def _unreadable(run: Interpreter, node: tree.Unreadable) -> Exit:
    for name in node.names:
        targets.bind_name(run, name, run.unknown("unreadable", name))
    return None


EXECUTORS: dict[type[tree.Statement], Callable[[Interpreter, Any], Exit]] = {
    tree.Evaluate: _evaluate,
    tree.Assign: _assign,
    tree.AugmentedAssign: _augmented_assign,
    tree.Delete: _delete,
    tree.If: run_if,
    tree.For: loops.run_for,
    tree.While: loops.run_while,
    tree.With: _with,
    tree.Try: _try,
    tree.Return: _return,
    tree.Jump: _jump,
    tree.Declare: _declare,
    tree.Isolated: _isolated,
    tree.Unreadable: _unreadable,
    tree.FunctionDef: definitions.define_function,
    tree.ClassDef: definitions.define_class,
    tree.Import: imports.import_module,
    tree.ImportFrom: imports.import_names,
    tree.Run: imports.run_file,
}
