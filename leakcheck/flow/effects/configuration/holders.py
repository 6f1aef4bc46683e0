"""Objects that hold settings: records, nested dicts and the environment."""

from __future__ import annotations

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.objects import Class, Instance, is_callable
from leakcheck.flow.domain.values import NONE, Arguments, Const, Items, Lazy, Mapping, Value, identity, text_of
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.configuration import content, interpolation, loaders, overrides
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import attributes, records
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled


@effect("environment", "Reads an environment variable.", "name:0:key default:1:default", looks=True)
def _environment(call: Invocation) -> Value:
    """The default tells which file or column is meant, but decides no branch."""
    default = call.given("default")
    if type(default) is Const and text_of(default):
        return default.widened()
    value = Rowless() if default else call.run.remember(("environment", identity(call.given("name"))), Rowless)
    if not default and (name := text_of(call.given("name"))) and name.isidentifier():
        handoffs.variables_by_hole(call.run)[spelled(call.run, value)] = name
    return value


@effect("field", "Declares a record's field.", "default:0:default factory:default_factory")
def _field(call: Invocation) -> Value:
    run, factory = call.run, call.given("factory")
    default = next(iter(call.arguments.positional), None) or call.arguments.keywords.get("default")
    if factory and is_callable(factory):
        return Lazy(lambda: run.call(factory, Arguments.of()))
    if default is None or (type(default) is Const and default.value is ...):
        return Lazy(lambda: run.unknown("dynamic", "a field"))
    return default


@effect(
    "record",
    "Makes a record of a dict or a file. As a base class, it does so for each field.",
    "class:0 data:1",
    "notation from_environment",
)
def _to_record(call: Invocation) -> Value:
    of, data = call.given("class"), call.given("data")
    if type(of) is not Class or data is None:
        return call.run.libraries.call_unknown(call.run, call.name, call.arguments)
    if call.flag("notation"):
        data = loaders.load(call.run, data, "json" if call.constant("notation") == "json" else None) or Rowless()
    return data if type(data) is Instance else call.run.call(of, records.keywords_of(data))


@effect("replace", "Copies a record, with some fields changed.", "data:0 changes")
def _replace(call: Invocation) -> Value:
    record, changes = call.subject(), call.given("changes")
    if type(record) is not Instance:
        return call.run.libraries.call_unknown(call.run, call.name, call.arguments)
    twin = record.copied()
    twin.attributes.update(records.keywords_of(changes).keywords if changes else call.arguments.keywords)
    return twin


@effect(
    "nested", "Makes nested dicts of records and dicts. The later ones win.", "", "interpolates in_place reads pairs"
)
def _merge(call: Invocation) -> Value:
    run, parts = call.run, call.arguments.positional or call.arguments.values()[:1]
    result: Value = Mapping()
    for part in (*parts[:1], *(_added(call, each) for each in parts[1:])):
        result = merged(result, as_nested(run, part))
    result = interpolation.resolved(run, result) if call.flag("interpolates") else result
    if call.flag("in_place") and parts and type(result) is Mapping:
        for key, value in result.entries.items():
            attributes.write(run, parts[0], str(key), value)
    return result


def _added(call: Invocation, given: Value) -> Value:
    """It may be a file's path, or pairs such as `["a.b", 1]`."""
    run = call.run
    if call.flag("reads"):
        return loaders.load(run, given, "yaml") or Rowless()
    if not call.flag("pairs") or type(given) is not Items or not given.exact:
        return given
    pairs = zip(given.items[::2], given.items[1::2], strict=False)
    words = [f"{text_of(key)}={spelled(run, each)}" for key, each in pairs]
    return content.as_value(run, overrides.applied({}, overrides.parsed(words)), [{}])


def as_nested(run: Interpreter, value: Value, depth: int = 0) -> Value:
    if type(value) is Class and value.fields and depth == 0:
        value = run.call(value, Arguments.of())
    if type(value) is Instance and value.of.fields and depth < interpolation.DEEPEST:
        return Mapping({name: as_nested(run, each, depth + 1) for name, each in value.attributes.items()})
    return value


def merged(base: Value, added: Value, depth: int = 0) -> Value:
    if type(base) is not Mapping or depth > interpolation.DEEPEST:
        return added
    if type(added) is not Mapping:
        # What is not known may replace any value.
        return doubted(base) if depth == 0 and base.entries else added
    result = Mapping(dict(base.entries), exact=base.exact and added.exact)
    for key, value in added.entries.items():
        result.entries[key] = merged(base.entries.get(key, NONE), value, depth + 1)
    return result


def doubted(value: Value, depth: int = 0) -> Value:
    if type(value) is not Mapping or depth > interpolation.DEEPEST:
        return value.widened() if type(value) is Const and value.value is not None else value
    return Mapping({key: doubted(each, depth + 1) for key, each in value.entries.items()}, exact=False)


@effect("setting", "Reads a nested dict by a dotted key.", "data:0 key:1:key default")
def _setting(call: Invocation) -> Value:
    node = call.given("data")
    for key in interpolation.keys_of(text_of(call.given("key")) or "?"):
        node = interpolation.child(node, key)
    default = call.given("default")
    return node or (default.widened() if type(default) is Const else call.run.unknown("dynamic", "a value"))


@effect("dotlist", "Makes nested dicts of words such as `a.b=1`.", "words:0")
def _dotlist(call: Invocation) -> Value:
    given = call.given("words")
    words = [text_of(word) or "" for word in given.items] if type(given) is Items else call.run.argv or []
    return content.as_value(call.run, overrides.applied({}, overrides.parsed(words)), [{}])
