"""Files that are filled member by member, such as HDF5's."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Const, Mapping, Value
from leakcheck.flow.effects import handoffs, unnamed
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import containers
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.provenance import NO_MARKS


def _paths(run: Interpreter) -> dict[Value, str]:
    return run.remember("open archives", dict)


@effect("archive", "Opens a file to which members are added.", "path:0:name mode:1:mode", "methods formats")
def _archive(call: Invocation) -> Value:
    archive = _group(call, path := handoffs.path_of(call.run, call.given("path")))
    handoffs.keep(call.run, path, archive)
    return archive


def _group(call: Invocation, path: str) -> Mapping:
    group = Mapping()
    group.methods = str(call.constant("methods"))
    _paths(call.run)[group] = path
    return group


@effect("add_member", "Adds an array, or a group of them.", "archive:0 name:1:name data", "methods formats")
def _add_member(call: Invocation) -> Value:
    run, archive = call.run, call.given("archive")
    path = _paths(run).get(archive or Value(), "")
    member = _group(call, path) if call.constant("methods") else call.data() if call.given("data") else None
    member = member.derive() if isinstance(member, Data) else member or Data(None, NO_MARKS)
    if type(archive) is Mapping:
        containers.put(run, archive, call.given("name") or Const(""), member)
        unnamed.note_saved(run, path, member, call.constant("formats"))
    return member
