"""Types, attributes by name, and records."""

from __future__ import annotations

from functools import reduce

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Class, Estimator, Instance, Method, Partial, Super, is_callable
from leakcheck.flow.domain.values import (
    HOLE,
    INERT,
    NONE,
    Arguments,
    Const,
    Items,
    Library,
    Mapping,
    Number,
    OneOf,
    Value,
    flattened,
    text_of,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import attributes
from leakcheck.record.provenance import without_raw
from leakcheck.syntax import tree


@effect("type_test", "`isinstance`.")
def _type_test(call: Invocation) -> Value:
    subject, wanted = [*call.arguments.positional, NONE, NONE][:2]
    verdicts = {_is_instance(subject, each) for each in flattened(wanted)}
    return Const(True) if True in verdicts else Const(False) if verdicts == {False} else Rowless()


def _is_instance(subject: Value, wanted: Value) -> bool | None:
    if type(subject) is Instance and type(wanted) is Class:
        return wanted in subject.of.lineage
    if type(wanted) is not Library:
        return None
    is_builtin, name = wanted.name.startswith("builtins."), wanted.name.rpartition(".")[2]
    if type(subject) is Const and (not subject.assumed or name in ("dict", "list", "tuple", "Mapping")):
        # A path is held as a string too.
        return (
            None if text_of(subject) and "Path" in name else wanted.name == f"builtins.{type(subject.value).__name__}"
        )
    if type(subject) is Number and is_builtin and name in ("slice", "list", "tuple", "dict", "str"):
        return False
    if type(subject) is Mapping and (is_builtin or name == "Mapping"):
        return name in ("dict", "Mapping")
    return False if type(subject) is Items and name == "dict" else None


def _evaluated(call: Invocation, text: Value) -> Value:
    """Text that only names something, such as a model's class."""
    if type(text) is OneOf:
        return join([_evaluated(call, option) for option in text.options])
    if type(text) is Table and text.current():
        return text.widened()  # a row that is spelled as a literal
    first, *rest = parts = (text_of(text) or "").strip().split(".")
    if not all(map(str.isidentifier, parts)):
        return call.run.libraries.call_unknown(call.run, "the text given to `eval`", Arguments.of(text), "dynamic")
    return reduce(call.run.attribute, rest, call.run.evaluate(tree.Name(first)))


@effect("get_attribute", "`getattr`, or `eval`.", "data:0", "in_scope")
def _get_attribute(call: Invocation) -> Value:
    if call.flag("in_scope"):
        return _evaluated(call, call.given("data") or NONE)
    owner, name, default = [*call.arguments.positional, NONE, NONE, NONE][:3]
    if type(name) is OneOf:
        return join([_attribute_or_method(call, owner, text) for text in map(text_of, name.options) if text])
    text = text_of(name)
    if text is None or HOLE in text:
        return call.run.unknown("dynamic", "an attribute", without_raw(owner.marks()))
    if len(call.arguments.positional) > 2 and _lacks(call, owner, text):
        return default.widened() if type(default) is Const else default
    return _attribute_or_method(call, owner, text)


@effect("has_attribute", "`hasattr`.", "data:0 name:1", looks=True)
def _has_attribute(call: Invocation) -> Value:
    owner, name = call.given("data"), call.given("name")
    if type(owner) is not Mapping or type(name) is not Const or not name.is_exact() or not owner.exact:
        return Rowless()
    # A plain dict's keys are no attributes, but nobody asks that of one.
    return Rowless() if hasattr(dict, str(name.value)) or not owner.entries else Const(name.value in owner.entries)


def _lacks(call: Invocation, owner: Value, name: str) -> bool:
    if type(owner) is Instance and type(owner.delegate) is not Mapping:
        return not attributes.find(call.run, owner, name)
    return type(owner) is Mapping and name not in owner.entries


def _attribute_or_method(call: Invocation, owner: Value, name: str) -> Value:
    kinds = (owner.role, "estimator") if type(owner) is Estimator else ()
    is_method = call.run.knowledge.object_method("", kinds, name, False)
    return Method(owner, name) if is_method else call.run.attribute(owner, name)


@effect("set_attribute", "`setattr`.")
def _set_attribute(call: Invocation) -> Value:
    if len(call.arguments.positional) == 3 and (name := text_of(call.arguments.positional[1])):
        attributes.write(call.run, call.arguments.positional[0], name, call.arguments.positional[2])
    return NONE


@effect("super", "`super`.")
def _super(call: Invocation) -> Value:
    frame = call.run.frames[-1] if call.run.frames else None
    if frame is None or type(frame.first_argument) is not Instance:
        return INERT
    return Super(frame.first_argument, frame.closure.owner)


@effect("partial", "`functools.partial`.")
def _partial(call: Invocation) -> Value:
    function, *given = call.arguments.positional or [INERT]
    return Partial(function, call.arguments._replace(positional=given))


@effect("record_type", "`namedtuple`.", "fields:1:field_names")
def _record_type(call: Invocation) -> Value:
    fields = call.given("fields") or NONE
    names = [text_of(item) or "" for item in fields.items] if type(fields) is Items else []
    return Class("a record", [], {}, names or (text_of(fields) or "").replace(",", " ").split())


@effect("names", "`vars`, `globals` or `locals`.", "data:0", looks=True)
def _names(call: Invocation) -> Value:
    run, owner = call.run, call.given("data")
    if owner is None:
        bound = (run.scope.top if call.name == "globals" else run.scope).names.items()
        is_wanted = is_callable if call.name == "globals" else lambda value: isinstance(value, Data | Const)
        return Mapping({name: value for name, value in bound if is_wanted(value)}, exact=False)
    return run.attribute(owner, "__dict__") if isinstance(owner, Instance | Mapping) else Rowless()
