"""Calls: the user's own functions are followed with their real arguments."""

from __future__ import annotations

from functools import partial

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import (
    Class,
    Closure,
    Estimator,
    Instance,
    Method,
    Partial,
    Scope,
    Super,
    is_callable,
)
from leakcheck.flow.domain.values import (
    INERT,
    NONE,
    Arguments,
    Const,
    Deferred,
    Handle,
    Items,
    Labels,
    Library,
    Mapping,
    Number,
    OneOf,
    Value,
    flattened,
    is_absent,
)
from leakcheck.flow.language import attributes, carrying, containers, definitions, hints
from leakcheck.flow.language.branches import either
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.state import Frame
from leakcheck.record.events import Choice
from leakcheck.record.places import Site
from leakcheck.record.provenance import NO_MARKS, has, without_raw

DEEPEST_CALL = 200
_USUAL_DEPTH = 16
_MOST_IDLE_STEPS = 2_000
"""A function on which so much was spent without learning, fitting or scoring is followed only with a table."""


def call(run: Interpreter, function: Value, arguments: Arguments) -> Value:
    if type(function) is Closure:
        return _follow(run, function, arguments)
    if type(function) is Partial:
        given = function.arguments
        merged = Arguments(
            given.positional + arguments.positional, given.keywords | arguments.keywords, arguments.spread
        )
        return call(run, function.function, merged)
    if type(function) is Class:
        instance = definitions.instantiate(run, function, arguments)
        assumptions.note_mode(run, function, arguments, instance)
        return instance
    if type(function) is Method:
        return call_method(run, function.receiver, function.name, arguments)
    if type(function) is OneOf:
        callees = [each for each in _present(function) if type(each) is not Const] or _present(function)
        return either(run, [partial(call, run, option, arguments) for option in callees])
    if type(function) is Instance:
        if function.of.find("__call__"):
            return call_method(run, function, "__call__", arguments)
        function = function.delegate or function
    return _out_of_sight(run, arguments) if function is INERT else run.libraries.call(run, function, arguments)


def call_method(run: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value:
    if run.record.scores and name in run.knowledge.words("captioning") and type(receiver) is not Instance:
        run.show(arguments.values())
        return NONE
    if receiver is INERT:
        return _out_of_sight(run, arguments)
    if isinstance(receiver, (Data, Estimator, Handle, Deferred)):
        return run.libraries.call_method(run, receiver, name, arguments)
    if type(receiver) is Items:
        return containers.call_on_items(run, receiver, name, arguments)
    if type(receiver) is Mapping and receiver.methods and run.knowledge.knows(f"{receiver.methods}.{name}"):
        return run.call_library(f"{receiver.methods}.{name}", arguments.after(receiver))
    if type(receiver) is Mapping and not any(map(is_callable, flattened(receiver.entries.get(name, NONE)))):
        return containers.call_on_mapping(run, receiver, name, arguments)
    if type(receiver) is Const:
        return containers.call_on_text(run, receiver, name, arguments)
    if type(receiver) is Labels:
        return containers.call_on_labels(run, receiver, name, arguments)
    if type(receiver) is Number:
        return receiver
    if type(receiver) is Instance:
        return _call_on_instance(run, receiver, name, arguments, None)
    if type(receiver) is Super:
        return _call_on_instance(run, receiver.instance, name, arguments, receiver.after)
    if type(receiver) is OneOf:
        options = [each for each in _present(receiver) if not _lacks(each, name)] or _present(receiver)
        return either(run, [partial(call_method, run, option, name, arguments) for option in options])
    return call(run, run.attribute(receiver, name), arguments)


def _out_of_sight(run: Interpreter, arguments: Arguments) -> Value:
    """The libraries that are ignored are those that plot and print."""
    # The best score may only be setting the limit of an axis.
    run.show([value for value in arguments.values() if type(value) is Const or not has(value.marks(), Choice)])
    return INERT


def _present(choice: OneOf) -> list[Value]:
    return [option for option in choice.options if not is_absent(option)] or [INERT]


def _lacks(value: Value, name: str) -> bool:
    """Such a call would raise, so the program makes it only on the other alternatives."""
    is_plain = type(value) is Instance and not value.of.foreign_bases and not value.delegate
    return type(value) is Instance and is_plain and not (name in value.attributes or value.of.find(name))


def _call_on_instance(
    run: Interpreter, instance: Instance, name: str, arguments: Arguments, after: Class | None
) -> Value:
    runs_network = (name == "forward" and not after) or (name == "__call__" and not instance.of.find(name, after))
    if runs_network and type(instance.delegate) is Estimator:
        return call(run, instance.delegate, arguments)
    if method := attributes.find(run, instance, name, after):
        given = run.libraries.call_own_method(run, instance, name, arguments, partial(call, run, method, arguments))
        return assumptions.inherit_part(given, instance)
    if name == "__class__":
        return call(run, instance.of, arguments)
    if name == "__init__":
        if arguments.values():
            definitions.inherit(run, instance, arguments)
        return NONE
    if result := run.libraries.call_inherited_method(run, instance, name, arguments):
        return result
    if instance.delegate:
        result = call_method(run, instance.delegate, name, arguments)
        return instance if result is instance.delegate else result
    is_dataset = instance.of.find("__getitem__") and not any(map(instance.of.find, run.knowledge.fitting_methods))
    if is_dataset and instance.of.foreign_bases:
        return call_method(run, as_data(run, instance), name, arguments)
    bases = (each.name for each in instance.of.foreign_bases if type(each) is Library and "." in each.name)
    base = next((each for each in bases if not run.knowledge.is_known(each)), None)
    if base and not run.record.fits:
        assumptions.note_trainer(run, base)
    return run.libraries.call_unknown(run, f"{base}.{name}" if base else name, arguments)


def _follow(run: Interpreter, closure: Closure, arguments: Arguments) -> Value:
    function = closure.function
    if function not in run.idle_steps and closure.scope.module.path != run.script and function.name != "<lambda>":
        run.record.entered.append(Site(closure.scope.module, function, None))
    idle = run.idle_steps.setdefault(function, 0)
    recurs = [frame.closure for frame in run.frames].count(closure) > 1
    if recurs or (idle > _MOST_IDLE_STEPS and not _carries_table(arguments)):
        return run.libraries.call_unknown(run, function.name, arguments, "recursion" if recurs else "long_call")
    if run.budget < run.follows_until and run.frames:
        run.leave_out("code that nothing calls took too many steps")
        return run.libraries.call_unknown(run, function.name, arguments, "long_call")
    if len(run.frames) >= DEEPEST_CALL:
        run.record.bounds.append(run.lose("bound", f"calls are nested more than {DEEPEST_CALL} deep"))
        return run.libraries.call_unknown(run, function.name, arguments, "bound")
    run.spend(1 + max(0, len(run.frames) - _USUAL_DEPTH))  # So deep, calls multiply and their values grow.
    scope = Scope(closure.scope.module, closure.scope, run.serial)
    _bind_parameters(run, closure, arguments, scope.names)
    frame = Frame(closure, arguments.positional[0] if arguments.positional else None, run.serial, run.arms)
    outer = run.scope, run.node, run.caller, run.arms
    recorded, budget = run.record.size(), run.budget
    predictions, strays = len(run.record.predictions), len(run.record.stray_scores)
    run.caller, run.scope = run.site(), scope
    run.frames.append(frame)
    try:
        leaves = run.execute(function.body)
    finally:
        run.frames.pop()
        run.scope, run.node, run.caller, run.arms = outer
    run.idle_steps[function] = idle + budget - run.budget if run.record.size() == recorded else 0
    if function.is_generator:
        assumptions.note_mode(run, function, arguments, frame.yields)
        return frame.yields
    if leaves == "raise" and not frame.returns:
        return run.unknown("raises", function.name)
    if run.record.scores and (function.name != "<lambda>" or run.last_return is None):
        run.last_return = next((site for value, site in reversed(frame.returns) if value.marks()), None)
    result = join([value for value, _ in frame.returns] + ([] if leaves else [NONE]))
    if run.record.predictions:
        result = carrying.after_call(run, arguments.values(), run.record.predictions[predictions:], strays, result)
    if not run.record.fits:
        assumptions.note_metric(run, function.name, arguments)
    assumptions.note_mode(run, function, arguments, result)
    return hints.typed(run, closure.scope, function.returns, result)


def _carries_table(arguments: Arguments) -> bool:
    return any(type(value) is Table and not value.grain for value in arguments.values())


def _bind_parameters(run: Interpreter, closure: Closure, arguments: Arguments, names: dict[str, Value]) -> None:
    positional, keywords = list(arguments.positional), dict(arguments.keywords)
    unknown = arguments.spread is not None
    for parameter in closure.function.parameters:
        name, kind = parameter.name, parameter.kind
        if kind == "*":
            names[name], positional = Items(positional, "tuple", exact=not unknown), []
        elif kind == "**":
            rest = names[name] = Mapping(dict(keywords.items()))
            rest.exact, rest.own = not unknown, arguments.spread or NO_MARKS
        elif kind == "positional" and positional:
            names[name] = positional.pop(0)
        elif name in keywords:
            names[name] = keywords.pop(name)
        elif name in closure.defaults:
            default = closure.defaults[name]
            doubtful = unknown and type(default) is Const
            names[name] = (
                default.widened(arguments.spread or NO_MARKS) if doubtful and type(default) is Const else default
            )
        else:
            missing = names[name] = run.unknown("no_caller", name, without_raw(arguments.spread or NO_MARKS))
            assumptions.name_source(run, missing, name)
        if parameter.annotation:
            hints.typed(run, closure.scope, parameter.annotation, names[name])
