"""What a library keeps by name, such as an artifact or an object in a bucket, and files on their way there and back."""

from __future__ import annotations

import posixpath
import re

from leakcheck.flow.domain.values import HOLE, INERT, Const, Handle, Mapping, Value
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.invocation import Invocation, effect


def path_in(call: Invocation, given: Value | None) -> str:
    """In a store, the entry's `pattern` finds the name within an address or a query."""
    path, store = handoffs.path_of(call.run, given), call.constant("store")
    match = re.search(str(call.constant("pattern") or "(.*)"), path) if store and given else None
    return _place(call, "/".join(filter(None, match.groups()))) if match else path


def _place(call: Invocation, name: str) -> str:
    bucket = f"{handoffs.path_of(call.run, call.given('bucket'))}/" if call.entry.places("bucket") else ""
    return posixpath.normpath(f"{call.constant('store')}{handoffs.STORE}{call.constant('prefix') or ''}{bucket}{name}")


def artifact(call: Invocation, path: str) -> Handle:
    return Handle(call, "artifact", location=Const(path))


@effect(
    "artifact", "Names a file or a folder that a library keeps.", "path:0:name", "store pattern bucket prefix member"
)
def _artifact(call: Invocation) -> Value:
    found = artifact(call, path_in(call, call.given("path")))
    if not call.constant("member"):
        return found
    return Mapping({call.constant("member"): found}, exact=False)


@effect("buffer", "Makes a file in memory.", "data:0", looks=True)
def _buffer(call: Invocation) -> Value:
    return call.given("data") or artifact(call, handoffs.path_of(call.run, None))


@effect("location", "Where an artifact lies.", "name", "", ("artifact",))
def _location(call: Invocation) -> Value:
    path, name = handoffs.path_of(call.run, call.receiver), call.given("name")
    return artifact(call, f"{path}/{handoffs.path_of(call.run, name)}") if name else Const(path)


@effect("copy_file", "Copies a file or a folder.", "path:0 target:1 name", "store pattern bucket prefix into")
def _copy_file(call: Invocation) -> Value:
    run, given, target = call.run, call.given("path"), call.receiver or call.given("target")
    source = path_in(call, given) if call.constant("pattern") else handoffs.path_of(run, given)
    place = handoffs.path_of(run, target) if target else ""
    place = _place(call, place) if call.constant("store") else place
    name = handoffs.path_of(run, call.given("name")) if call.given("name") else posixpath.basename(source)
    for rest, file in handoffs.saved_here(run, source).items():
        path = posixpath.normpath(f"{place}/{rest or (name if call.flag('into') else '')}")
        handoffs.save(run, path, file.value)
        if HOLE not in posixpath.basename(path):
            unnamed = (each for each in run.record.losses if each.cause == "unknown_output")
            for loss in [each for each in unnamed if each.at.site == file.at.site]:
                run.record.losses.remove(loss)
    return INERT


@effect("fetch_file", "Copies a file out of a store, or an archive's files.", "path target", "store bucket unpacks")
def _fetch_file(call: Invocation) -> Value:
    run, target = call.run, handoffs.path_of(call.run, call.given("target") or Const("."))
    source = handoffs.path_of(run, call.receiver) if call.receiver else path_in(call, call.given("path"))
    if call.flag("unpacks"):
        packed = handoffs.saved_here(run, posixpath.dirname(source)) if handoffs.STORE in source else {}
        for rest, file in packed.items():
            handoffs.save(run, posixpath.normpath(f"{target}/{rest}"), file.value)
    elif HOLE in posixpath.basename(target):  # A buffer or a temporary file only stands for it.
        run.mounts = {target: source} | {inner: outer for inner, outer in run.mounts.items() if inner != target}
    elif value := handoffs.saved(run, source):
        handoffs.save(run, target, value)
    return INERT
