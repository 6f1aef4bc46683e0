"""Interpreting a whole program: its entry module, then whatever that defines and never calls."""

from __future__ import annotations

import re
from collections import Counter

from leakcheck.flow.domain.objects import Class, Closure, Partial
from leakcheck.flow.domain.values import Arguments, Value
from leakcheck.flow.effects import files, interface
from leakcheck.flow.journal import Exit, Journal
from leakcheck.flow.language import attributes, calls, expressions, imports, scoring, statements
from leakcheck.flow.language.interpreter import Interpreter, Libraries
from leakcheck.flow.state import BUDGET, OutOfBudgetError
from leakcheck.record.events import Record
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS
from leakcheck.syntax import Module, tree

_UNKNOWN_ARGUMENTS = Arguments([], {}, NO_MARKS)


class Program(Interpreter):
    libraries: Libraries = interface

    def evaluate(self, node: tree.Expression) -> Value:
        return expressions.EVALUATORS[type(node)](self, node)

    def execute(self, body: list[tree.Statement]) -> Exit:
        for statement in body:
            self.node = statement
            self.spend()
            if leaves := statements.EXECUTORS[type(statement)](self, statement):
                return leaves
        return None

    def call(self, function: Value, arguments: Arguments) -> Value:
        return calls.call(self, function, arguments)

    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value:
        return calls.call_method(self, receiver, name, arguments)

    def attribute(self, owner: Value, name: str) -> Value:
        return attributes.read(self, owner, name)

    def finish(self) -> Record:
        return self.record.finish()

    def run_script(self, module: Module) -> None:
        outer = self.script, self.defined, self.scope, self.node
        self.script, self.defined = module.path, []
        try:
            self.scope = imports.run_module(self, module, "__main__")
            while self.defined:
                _run_entry_points(self, module)
        finally:
            self.script, self.defined, self.scope, self.node = outer


def interpret(run: Program) -> Record:
    entry = run.entry
    start = run.now()
    try:
        run.run_script(entry)
        for import_for_its_effects in run.imported:
            import_for_its_effects()
        files.follow_saved_models(run)
    except OutOfBudgetError:
        run.record.bounds.append(Loss(start, "bound", f"the analysis took more than {BUDGET:,} steps"))
    return run.finish()


def _run_entry_points(run: Interpreter, module: Module) -> None:
    waiting = [value for value in run.defined if not _was_used(run, value)]
    run.defined = []
    if len(waiting) > 1:
        # Those that nothing mentions go first, since they may call the others with real arguments.
        mentions = Counter(word for cell in module.document.cells for word in re.findall(r"\w+", cell.text))
        waiting.sort(key=lambda value: mentions[_name(value)] > 1)
    branch = object()
    for index, value in enumerate(waiting):
        if _was_used(run, value):
            continue
        outer = run.journal, run.arms
        run.journal, run.arms = Journal(run.serial), ((branch, index),)
        for name in (name for name, had_value in run.scope.reassigned.items() if had_value):
            run.bind(run.scope.names, name, run.unknown("no_caller", name))
        _enter(run, value)
        # Nothing says that one entry point runs before another.
        run.journal.undo()
        run.journal, run.arms = outer


def _enter(run: Interpreter, value: Value) -> None:
    callee = value.function if type(value) is Partial else value
    if type(callee) is Closure:
        run.node = callee.function
        scoring.hand_over(run, [run.call(value, _UNKNOWN_ARGUMENTS)])
    elif type(value) is Class:
        methods = {name: m for name, m in value.names.items() if type(m) is Closure and not name.startswith("__")}
        if not methods:
            return
        run.node = next(iter(methods.values())).function
        instance = run.call(value, _UNKNOWN_ARGUMENTS)
        for name, method in sorted(methods.items(), key=lambda pair: pair[0].startswith("_")):
            if method.binds != "property" and not _was_used(run, method):
                run.node = method.function
                scoring.hand_over(run, [run.call_method(instance, name, _UNKNOWN_ARGUMENTS), instance])


def _was_used(run: Interpreter, value: Value) -> bool:
    if type(value) is Partial:
        return _was_used(run, value.function)
    return value.function in run.idle_steps if type(value) is Closure else type(value) is Class and value.instantiated


def _name(value: Value) -> str:
    return value.function.name if type(value) is Closure else value.name if type(value) is Class else ""
