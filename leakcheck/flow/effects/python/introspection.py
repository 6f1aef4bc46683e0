"""Types, attributes by name, records and command-line options."""

from __future__ import annotations

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.objects import Class, Estimator, Instance, Method, Partial, Super
from leakcheck.flow.domain.values import INERT, NONE, Const, Handle, Items, Library, OneOf, Value, text_of
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import attributes
from leakcheck.record.provenance import without_raw


@effect("type_test", "`isinstance`.")
def _type_test(call: Invocation) -> Value:
    subject, wanted = [*call.arguments.positional, NONE, NONE][:2]
    if type(subject) is Instance and type(wanted) is Class:
        return Const(wanted in subject.of.lineage)
    if type(subject) is Const and type(wanted) is Library and not subject.assumed:
        return Const(wanted.name == f"builtins.{type(subject.value).__name__}")
    return Rowless()


@effect("get_attribute", "`getattr`.")
def _get_attribute(call: Invocation) -> Value:
    owner, name, default = [*call.arguments.positional, NONE, NONE, NONE][:3]
    if type(name) is OneOf:
        return join([_attribute_or_method(call, owner, text_of(option) or "") for option in name.options])
    text = text_of(name)
    if text is None or (type(name) is Const and not name.is_exact()):
        return call.run.unknown("dynamic", "an attribute", without_raw(owner.marks()))
    if type(owner) is Instance and len(call.arguments.positional) > 2 and not attributes.find(call.run, owner, text):
        return default.widened() if type(default) is Const else default
    return _attribute_or_method(call, owner, text)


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


@effect("option", "Declares a command-line option.", "name:dest default", "", ("parser",))
def _option(call: Invocation) -> Value:
    """A command-line option. Its default tells which file is meant, but decides no branch."""
    assert type(call.receiver) is Handle
    flags = [text for value in call.arguments.positional if (text := text_of(value))]
    name = text_of(call.given("name")) or max(flags, key=len, default="").lstrip("-").replace("-", "_")
    default = call.given("default")
    is_text = type(default) is Const and text_of(default) is not None
    call.receiver.state[name] = (
        default.widened() if is_text and type(default) is Const else call.run.unknown("dynamic", name)
    )
    return NONE
