"""Interpreting a whole program: its entry module, then whatever that defines and never calls."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence

from leakcheck.flow.domain.objects import Class, Closure, Estimator, Instance, Partial
from leakcheck.flow.domain.values import Arguments, Value
from leakcheck.flow.effects import handoffs, interface, saved_models, unnamed
from leakcheck.flow.effects.configuration import content
from leakcheck.flow.effects.pipelines import components, graph
from leakcheck.flow.journal import Exit, Journal
from leakcheck.flow.language import attributes, calls, expressions, modules, scoring, statements
from leakcheck.flow.language.interpreter import Interpreter, Libraries
from leakcheck.flow.state import BUDGET, OutOfBudgetError, V
from leakcheck.record.events import Record
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS
from leakcheck.settings import Command
from leakcheck.syntax import Module, tree, walk

# With unknown arguments few branches are decided, and the work can grow without end. So a module's entry points share
# some steps, and each has a few more once those are spent.
_ALLOWANCE = 25_000, 2_000
_ALLOWANCE_IN_LARGE_PACKAGE = 2_000, 200
_UNKNOWN_ARGUMENTS = Arguments([], {}, NO_MARKS)
_EVALUATORS, _EXECUTORS = expressions.EVALUATORS, statements.EXECUTORS


class Program(Interpreter):
    libraries: Libraries = interface

    def evaluate(self, node: tree.Expression) -> Value:
        return _EVALUATORS[type(node)](self, node)

    def execute(self, body: list[tree.Statement]) -> Exit:
        for statement in body:
            self.node = statement
            self.spend()
            if type(statement) is tree.If and self.record.predictions and statements.is_guard(statement):
                return statements.run_if(self, statement, body[body.index(statement) + 1 :])
            if leaves := _EXECUTORS[type(statement)](self, statement):
                return leaves
        return None

    call, call_method, attribute = calls.call, calls.call_method, attributes.read

    def finish(self) -> Record:
        return self.record.finish()

    def run_script(self, module: Module, commands: Sequence[Command] = ()) -> None:
        state = {"script": module.path, "defined": [], "unfinished": [*self.unfinished, module.path]}
        with self.meanwhile(scope=self.scope, node=self.node, argv=None, folder=None, is_stage=False, **state):
            for index, command in enumerate(_distinct(commands or self.project.commands(module.path))):
                if index:
                    self.modules, self.defined, self.idle_steps = {}, [], dict.fromkeys(self.idle_steps, 0)
                began = self.serial
                self.scope = modules.run_module(self, module, "__main__", _prepare(self, command))
                graph.run_declared(self)
                if command and command.objective:
                    components.sweep(self, command.objective, began, self.serial)
            while self.defined:
                _run_entry_points(self, module)


def _distinct(commands: Sequence[Command]) -> list[Command | None]:
    """Commands that differ only in numbers are one. Too many to follow are one run with any arguments."""
    ordered = graph.in_order(commands, lambda each: each.inputs, lambda each: each.outputs)
    kinds = {re.sub(r"\d+", "", f"{each.arguments} {each.names}"): each for each in reversed(ordered)}
    found: list[Command | None] = [each for each in ordered if any(each is kept for kept in kinds.values())]
    return [*found[: handoffs.MOST_COMMANDS], None] if len(found) > handoffs.MOST_COMMANDS or not found else found


def _prepare(run: Interpreter, command: Command | None) -> dict[str, Value]:
    """Gives the names that the script finds defined."""
    run.argv, run.folder = (list(command.arguments), command.folder) if command else (None, None)
    run.is_stage = bool(command and command.outputs)
    return {name: content.as_value(run, data) for name, data in ((command and command.names) or {}).items()}


def interpret(run: Program) -> Record:
    entry = run.entry
    start = run.now()
    try:
        run.run_script(entry)
        for import_for_its_effects in run.imported:
            import_for_its_effects()
        saved_models.follow(run)
        unnamed.drop_unread(run)
    except OutOfBudgetError:
        run.record.bounds.append(Loss(start, "bound", f"the analysis took more than {BUDGET:,} steps"))
    return run.finish()


def _run_entry_points(run: Interpreter, module: Module) -> None:
    waiting = [value for value in run.defined if not _was_used(run, value)]
    run.defined = []
    named = _names_in(module.body) if waiting else set()
    declarations = (node for node in walk(module.body) if type(node) is tree.Declare) if run.scope.reassigned else ()
    declared = Counter(name for node in declarations for name in node.names)
    is_large = bool(waiting) and run.project.is_in_large_package(module.path)
    shared, own = _ALLOWANCE_IN_LARGE_PACKAGE if is_large else _ALLOWANCE
    branch, shared_until = object(), run.budget - shared
    for index, value in enumerate(_callers_first(waiting)):
        if not _was_used(run, value):
            run.serial += 1
            journal, is_unused = Journal(run.serial), type(value) is not Partial and _name(value) not in named
            until = min(shared_until, run.budget - own)
            with run.meanwhile(journal=journal, arms=((branch, index),), is_unused=is_unused, follows_until=until):
                for name in (
                    name for name, had_value in run.scope.reassigned.items() if had_value or declared[name] > 1
                ):
                    run.bind(run.scope.names, name, run.unknown("no_caller", name))
                _enter(run, value)
                graph.run_declared(run)
            journal.undo()  # nothing says that one entry point runs before another


def _names_in(nodes: Sequence[tree.Node]) -> set[str]:
    """A decorator is handed its function, which is as good as naming it."""
    inner = list(walk(nodes))
    decorated = (node.function.name for node in inner if type(node) is tree.FunctionDef and node.decorators)
    return {*decorated, *(node.name for node in inner if type(node) is tree.Name or type(node) is tree.Attribute)}


def _callers_first(waiting: Sequence[V]) -> list[V]:
    """One that names another goes before it, since it may call it with real arguments."""
    by_name = {_name(value): value for value in waiting}
    ordered: dict[V, None] = {}
    seen: set[V] = set()

    def visit(value: V) -> None:
        seen.add(value)
        for name in sorted(_named_by(value) & by_name.keys()):
            if by_name[name] not in seen:
                visit(by_name[name])
        ordered[value] = None

    for value in reversed(waiting):
        if value not in seen:
            visit(value)
    return list(reversed(ordered))


def _named_by(value: Value) -> set[str]:
    members = value.names.values() if type(value) is Class else [value.function if type(value) is Partial else value]
    return _names_in([each.function for each in members if type(each) is Closure])


def _enter(run: Interpreter, value: Value) -> None:
    callee = value.function if type(value) is Partial else value
    if type(callee) is Closure:
        _stand_at(run, callee)
        scoring.hand_over(run, [run.call(value, _UNKNOWN_ARGUMENTS)])
    elif type(value) is Class:
        _enter_methods(run, value)


def _enter_methods(run: Interpreter, of: Class) -> None:
    members = sorted(of.names.items(), key=lambda pair: pair[0].startswith("_"))
    methods = {name: each for name, each in members if type(each) is Closure and not name.startswith("__")}
    if not methods:
        return
    constructor = of.names.get("__init__")
    _stand_at(run, constructor if type(constructor) is Closure else next(iter(methods.values())))
    instance = run.call(of, _UNKNOWN_ARGUMENTS)
    # A network is run as a whole, and what it is made of has no evaluation of its own.
    is_network = type(instance) is Instance and type(instance.delegate) is Estimator and "forward" in methods
    inner = _named_by(methods["forward"]) if is_network else set()
    names = {method: name for name, method in methods.items() if name not in inner and method.binds != "property"}
    for method in _callers_first(list(names)):
        if not _was_used(run, method):
            _stand_at(run, method)
            scoring.hand_over(run, [run.call_method(instance, names[method], _UNKNOWN_ARGUMENTS), instance])


def _was_used(run: Interpreter, value: Value) -> bool:
    if type(value) is Partial:
        return _was_used(run, value.function)
    return value.function in run.idle_steps if type(value) is Closure else type(value) is Class and value.instantiated


def _name(value: Value) -> str:
    return value.function.name if type(value) is Closure else value.name if type(value) is Class else ""


def _stand_at(run: Interpreter, closure: Closure) -> None:
    """A decorator's wrapper may have been written in another module."""
    module = run.scope.module
    run.node = closure.function if closure.scope.module is module else module.body[0]
    names = (closure.owner.name if closure.owner else "", closure.function.name.replace("__init__", ""))
    run.record.entry_points.append((run.site(), ".".join(filter(None, names))))
