"""`argparse`, Abseil's flags and `sys.argv`."""

from __future__ import annotations

from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import is_callable
from leakcheck.flow.domain.values import INERT, NONE, Const, Handle, Items, Library, Mapping, Value, text_of
from leakcheck.flow.effects.configuration.options import Option, parse
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language.interpreter import Interpreter

_NUMBER_TYPES = ("builtins.int", "builtins.float", "builtins.bool")
_SWITCHES = ("store_true", "store_false", "store_const", "count")


class _Parser:
    def __init__(self) -> None:
        self.options: list[Option] = []
        self.defaults: dict[str, Value] = {}
        self.commands: dict[str, _Parser] = {}
        self.command_name: str | None = None


def _parser(run: Interpreter, handle: Value | None) -> _Parser:
    return run.remember(("parser", handle), _Parser)


def is_text_type(kind: Value | None) -> bool:
    return kind is None or (type(kind) is Library and kind.name not in _NUMBER_TYPES) or not is_callable(kind)


@effect(
    "flags", "Declares one of the options that all modules share, or gives them all.", "name:0:name default:1:default"
)
def _flags(call: Invocation) -> Value:
    run = call.run
    values = run.remember(("flags", run.script), lambda: Mapping(exact=False))
    if name := text_of(call.given("name")):
        default = call.given("default")
        takes = 0 if type(default) is Const and type(default.value) is bool else 1
        option = Option(name, (f"--{name}", f"-{name}"), default, takes=takes, is_text=text_of(default) is not None)
        values.entries.update(parse(run, [option], run.argv)[0].items())
    return values


@effect("option", "Declares a command-line option.", "name:dest default count:nargs action type", "", ("parser",))
def _option(call: Invocation) -> Value:
    names = [text for value in call.arguments.positional if (text := text_of(value))]
    flags = tuple(name for name in names if name[0] == "-")
    first = next((flag for flag in flags if flag[:2] == "--"), names[0] if names else "")
    name = text_of(call.given("name")) or first.lstrip("-").replace("-", "_")
    count, action = call.constant("count"), call.given("action")
    takes = count if type(count) is int else None if count in ("*", "+") or text_of(action) == "append" else 1
    takes = None if type(call.given("count")) is Library else takes  # `argparse.REMAINDER`
    if text_of(action) in _SWITCHES or type(action) is Library:
        takes = 0
    option = Option(name, flags, call.given("default"), not flags, takes, is_text_type(call.given("type")))
    _parser(call.run, call.receiver).options.append(option)
    return INERT


@effect("subcommand", "Adds a parser for a subcommand.", "name:0:name key:dest", "", ("parser",))
def _subcommand(call: Invocation) -> Value:
    parser = _parser(call.run, call.receiver)
    if (name := text_of(call.given("name"))) is None:
        parser.command_name = text_of(call.given("key"))
        return call.receiver or NONE
    handle = Handle(call, "parser")
    parser.commands[name] = _parser(call.run, handle)
    return handle


@effect("option_defaults", "Sets the defaults of options.", "", "", ("parser",))
def _option_defaults(call: Invocation) -> Value:
    _parser(call.run, call.receiver).defaults.update(call.arguments.keywords)
    return NONE


@effect("parse_options", "Gives the values of the options.", "words:0:args", "leaves_rest", ("parser",))
def _parse_options(call: Invocation) -> Value:
    run, listed = call.run, call.given("words")
    is_listed = type(listed) is Items and listed.exact and all(map(text_of, listed.items))
    words = [text_of(word) or "" for word in listed.children()] if listed and is_listed else run.argv
    parents = call.receiver.made.arguments.keywords.get("parents", NONE) if type(call.receiver) is Handle else NONE
    values = Mapping(exact=False)  # Code that we cannot see may have added options.
    for handle in (*parents.children(), call.receiver):
        values.entries.update(_parsed(run, _parser(run, handle), words).items())
    return Items([values, Items([], exact=False)], "tuple") if call.flag("leaves_rest") else values


def _parsed(run: Interpreter, parser: _Parser, words: list[str] | None) -> dict[str, Value]:
    options = [each._replace(default=parser.defaults.get(each.name, each.default)) for each in parser.options]
    values, rest = parse(run, options, words, parser.commands)
    values = parser.defaults | values
    if parser.command_name:
        values[parser.command_name] = Const(rest[0]) if rest else run.unknown("dynamic", parser.command_name)
    if rest:
        return values | _parsed(run, parser.commands[rest[0]], rest[1:])
    each = [_parsed(run, command, None) for command in parser.commands.values()]
    for name in dict.fromkeys(name for found in each for name in found):
        candidates = [found[name] for found in each if name in found]
        agree = len(set(map(text_of, candidates))) == 1
        values[name] = join(candidates) if agree else run.unknown("dynamic", name)
    return values


@effect("arguments", "`sys.argv`.", "", looks=True)
def _arguments(call: Invocation) -> Value:
    run = call.run
    return INERT if run.argv is None else Items([Const(word) for word in (run.script.as_posix(), *run.argv)])
