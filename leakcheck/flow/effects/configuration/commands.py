"""Functions that a library calls with the command line's values: click, Typer and Fire."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from leakcheck.flow.domain.objects import Class, Closure, Instance, Partial, is_callable
from leakcheck.flow.domain.values import INERT, NONE, Arguments, Const, Handle, Items, Mapping, Value, text_of
from leakcheck.flow.effects.configuration.options import Option, parse
from leakcheck.flow.effects.configuration.parsers import is_text_type
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language.branches import either
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import truth
from leakcheck.record.provenance import NO_MARKS
from leakcheck.syntax import tree

_DEEPEST = 4


class _Command:
    """A function to call, subcommands to choose from, or both."""

    def __init__(self, function: Value | None = None, reads_signature: bool = False) -> None:
        self.function = function
        self.reads_signature = reads_signature
        self.commands: dict[str, _Command] = {}
        self.is_chained = False
        self.finish: Value | None = None


def _command(run: Interpreter, handle: Value | None) -> _Command:
    return run.remember(("command", handle), _Command)


def _declared(run: Interpreter, function: Value | None) -> list[Option]:
    return run.remember(("options", function), list[Option])


def enter_with(run: Interpreter, function: Value, arguments: Arguments) -> Value:
    """If nothing calls the function that was just defined, it is entered with these arguments."""
    bound = Partial(function, arguments)
    if type(function) is Partial:
        bound = Partial(
            function.function, arguments._replace(positional=function.arguments.positional + arguments.positional)
        )
    if run.scope.module.path == run.script and run.defined:
        run.defined.insert(-1, bound)
    return bound


@effect(
    "command_option",
    "Declares a command's option.",
    "default count:nargs switch:is_flag many:multiple type",
    "is_positional",
)
def _parameter(call: Invocation) -> Value:
    return _decorator(call, _add_parameter)


def _decorator(made: Invocation, decorate: Callable[[Invocation, Value], Value]) -> Handle:
    decorator = Handle(made)
    decorator.call = lambda given: decorate(made, next(iter(given.positional), INERT))
    return decorator


def _add_parameter(made: Invocation, function: Value) -> Value:
    names = [part.strip() for each in made.arguments.positional for part in (text_of(each) or "").split("/") if part]
    flags = tuple(name for name in names if name[:1] == "-")
    plain = next((name for name in names if name not in flags), None)
    name = (plain or max(flags, key=lambda flag: flag[:2] == "--", default="")).lstrip("-").replace("-", "_")
    is_switch = made.flag("switch") or any("/" in (text_of(each) or "") for each in made.arguments.positional)
    takes = 0 if is_switch else None if made.flag("many") or made.given("count") else 1
    default = made.given("default")
    default = made.apply(default) if type(default) is Closure else default
    option = Option(name.lower(), flags, default, not flags, takes, is_text_type(made.given("type")))
    _declared(made.run, function).insert(0, option)
    return function


@effect("pass_context", "Gives a command's function its context.", "function:0", "gives_object")
def _pass_context(call: Invocation) -> Value:
    function = call.given("function") or INERT
    context = call.run.remember(("context", call.run.script), lambda: Mapping({"obj": Mapping()}))
    context.methods, context.exact = f"{call.entry.library}.Context", False
    first = Partial(function, Arguments.of(context.entries["obj"] if call.flag("gives_object") else context))
    _declared(call.run, first).extend(_declared(call.run, function))
    return first


@effect(
    "command", "Makes a command, or a group of them.", "name:0:name chained:chain", "reads_signature is_made finishes"
)
def _make_command(call: Invocation) -> Value:
    """As a decorator, with or without arguments, or as a group's method that adds a subcommand."""
    if not call.flag("is_made"):
        function = call.given("name")
        return _decorate(call, function) if function and is_callable(function) else _decorator(call, _decorate)
    handle = Handle(call)
    command = _command(call.run, handle)
    command.reads_signature = bool(call.flag("reads_signature"))
    command.is_chained = bool(call.flag("chained"))
    return handle


def _decorate(made: Invocation, function: Value) -> Value:
    run, handle = made.run, Handle(made)
    parent, command = _command(run, made.receiver) if made.receiver else _Command(), _command(run, handle)
    if made.flag("finishes"):
        parent.finish = function
        return function
    command.function, command.is_chained = function, bool(made.flag("chained"))
    command.reads_signature = parent.reads_signature
    if made.flag("reads_signature"):  # the group's own function
        parent.function = function
    else:
        parent.commands[text_of(made.given("name")) or _name(function)] = command
    enter_with(run, function, _arguments(run, command, None if made.receiver else run.argv)[0])
    return function if command.reads_signature else handle


def _name(function: Value | None) -> str:
    while type(function) is Partial:
        function = function.function
    return function.function.name if type(function) is Closure else ""


@effect("add_command", "Adds a subcommand to a group.", "command:0:cmd name:1:name", "", ("command",))
def _add_command(call: Invocation) -> Value:
    added = _command(call.run, call.given("command"))
    _command(call.run, call.receiver).commands[text_of(call.given("name")) or _name(added.function)] = added
    return NONE


@effect("call_command", "Calls a command with the command line's values.", "command:0", "reads_signature directly")
def _run_command(call: Invocation) -> Value:
    run = call.run
    if call.flag("directly"):
        handle, *given = (
            [call.receiver, *call.arguments.positional] if call.receiver else call.arguments.positional[1:] or [INERT]
        )
        command = _command(run, handle)
        defaults = _arguments(run, command, None)[0].keywords if not given else {}
        return run.call(command.function or handle or INERT, Arguments(given, defaults | call.arguments.keywords))
    if call.receiver:
        return _run(run, _command(run, call.receiver), run.argv)
    component = call.given("command") or Mapping(dict(_own_functions(run).items()))
    return _run(run, _of_component(component, 0), run.argv)


def _own_functions(run: Interpreter) -> dict[str, Value]:
    top = run.scope.top
    return {
        name: value
        for name, value in top.names.items()
        if type(value) is Closure and value.scope is top and run.argv and name == run.argv[0].replace("-", "_")
    }


def _of_component(component: Value, depth: int) -> _Command:
    if type(component) is not Mapping:
        return _Command(component, reads_signature=True)
    command = _Command()
    inner = component.entries.items() if depth < _DEEPEST else ()
    command.commands = {str(name): _of_component(each, depth + 1) for name, each in inner}
    return command


def _run(run: Interpreter, command: _Command, words: list[str] | None, depth: int = 0) -> Value:
    if command.function is None and len(command.commands) == 1 and command.reads_signature:
        command = next(iter(command.commands.values()))  # An application's only command is not named.
    arguments, rest = _arguments(run, command, words)
    result = (
        command.function
        if type(command.function) is Instance
        else command.function and run.call(command.function, arguments)
    )
    inner = _subcommands(command)
    if type(result) is Instance and rest:
        method = rest[0].replace("-", "_")
        inner = {rest[0]: _Command(run.attribute(result, method), reads_signature=True)}
    if not inner or depth > _DEEPEST:
        return result or NONE
    chosen = [(inner[word], rest[index + 1 :]) for index, word in enumerate(rest) if word in inner]
    calls = [partial(_run, run, each, given, depth + 1) for each, given in chosen[: None if command.is_chained else 1]]
    calls = calls or [partial(_run, run, each, None, depth + 1) for each in dict.fromkeys(inner.values())]
    result = Items([each() for each in calls]) if command.is_chained else calls[0]() if chosen else either(run, calls)
    return run.call(command.finish, arguments.after(result)) if command.finish else result


def _subcommands(command: _Command) -> dict[str, _Command]:
    return {spelling: each for name, each in command.commands.items() for spelling in _spellings(name)}


def _spellings(name: str) -> tuple[str, ...]:
    return name, name.replace("_", "-")


def _arguments(run: Interpreter, command: _Command, words: list[str] | None) -> tuple[Arguments, list[str]]:
    function = command.function
    of = function.of if type(function) is Instance else function
    methods = (
        [each for owner in of.lineage for name in owner.names for each in _spellings(name)] if type(of) is Class else []
    )
    options = _signature(function) if command.reads_signature else _declared(run, function)
    values, rest = parse(run, options, words, {*_subcommands(command), *methods})
    return Arguments([], values, NO_MARKS), rest


def _signature(function: Value | None) -> list[Option]:
    bound = len(function.arguments.positional) if type(function) is Partial else int(type(function) is Class)
    function = function.function if type(function) is Partial else function
    function = function.find("__init__") if type(function) is Class else function
    if type(function) is not Closure:
        return []
    parameters = (each for each in function.function.parameters[bound:] if each.kind in ("positional", "keyword"))
    return [_from_parameter(each, function.defaults.get(each.name)) for each in parameters]


def _from_parameter(parameter: tree.Parameter, default: Value | None) -> Option:
    flags = [f"--{spelling}" for spelling in _spellings(parameter.name)] + list(parameter.annotation)
    is_positional = not any(name.endswith("Option") for name in parameter.annotation)
    if type(default) is Handle and default.role == "command_option":
        flags += [text_of(each) or "" for each in default.made.arguments.positional]
        is_positional, default = bool(default.made.flag("is_positional")), default.made.given("default")
    is_switch = "bool" in parameter.annotation or (type(default) is Const and type(default.value) is bool)
    is_number = not {"int", "float"}.isdisjoint(parameter.annotation) or (
        type(default) is Const and not text_of(default) and truth(default)
    )
    takes = 0 if is_switch else 1 if {"list", "List"}.isdisjoint(parameter.annotation) else None
    known = tuple(flag for flag in flags if flag[:1] == "-")
    return Option(parameter.name, known, default, is_positional and not is_switch, takes, not is_number)
