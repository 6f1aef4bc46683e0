"""Interpreting a whole program: its entry module, then whatever that defines and never calls."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from leakcheck.flow.data import Data
from leakcheck.flow.effects import files, scoring
from leakcheck.flow.interpreter import BUDGET, Interpreter, OutOfBudgetError
from leakcheck.flow.language import imports
from leakcheck.flow.language.branches import Journal
from leakcheck.flow.marks import NO_MARKS
from leakcheck.flow.objects import Class, Closure, Partial
from leakcheck.flow.record import Record
from leakcheck.flow.values import Arguments, Value

if TYPE_CHECKING:
    from leakcheck.knowledge import Knowledge
    from leakcheck.settings import AnalysisSettings, Project
    from leakcheck.syntax import Module

_UNKNOWN_ARGUMENTS = Arguments([], {}, NO_MARKS)


def interpret(entry: Module, project: Project, settings: AnalysisSettings, knowledge: Knowledge) -> Record:
    if not entry.body:
        return Record()
    run = Interpreter(entry, project, settings, knowledge, run_script)
    start = run.site()
    try:
        run_script(run, entry)
        for import_for_its_effects in run.imported:
            import_for_its_effects()
        files.follow_saved_models(run)
    except OutOfBudgetError:
        run.record.gave_up.append((start, f"the analysis took more than {BUDGET:,} steps"))
    return run.record


def run_script(run: Interpreter, module: Module) -> None:
    outer = run.script, run.defined, run.scope, run.node
    run.script, run.defined = module.path, []
    try:
        run.scope = imports.run_module(run, module, "__main__")
        while run.defined:
            _run_entry_points(run, module)
    finally:
        run.script, run.defined, run.scope, run.node = outer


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
            run.bind(run.scope.names, name, Data.fresh(name, "argument"))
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
    return value.function in run.idle_calls if type(value) is Closure else type(value) is Class and value.instantiated


def _name(value: Value) -> str:
    return value.function.name if type(value) is Closure else value.name if type(value) is Class else ""
