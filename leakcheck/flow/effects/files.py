"""Loading and saving. A file that is written and read back is the same value, also between scripts."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from leakcheck.flow import assumptions
from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import (
    HOLE,
    NONE,
    VARYING,
    Const,
    Handle,
    Items,
    Mapping,
    OneOf,
    Value,
    flattened,
    identity,
    text_of,
)
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, sampling
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled
from leakcheck.flow.state import SavedFile
from leakcheck.record.builder import Builder, amend, one_at_a_time
from leakcheck.record.events import Choice
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, without_raw
from leakcheck.record.rows import ONE_ROW, Ordering, Purpose, Rows, Source

_MOST_LINKED_SCRIPTS = 4


def path_of(run: Interpreter, value: Value | None) -> str:
    if type(value) is Handle and value.role == "file":
        value = value.made.given("path")
    if type(value) is OneOf:
        value = value.options[0]
    return posixpath.normpath(spelled(run, value or Value()).replace("\\", "/"))


def save(run: Interpreter, path: str, value: Value) -> None:
    file = SavedFile(path, run.script, copied(value), run.now().serial)
    run.files.setdefault(posixpath.basename(path), []).append(file)


def saved(run: Interpreter, path: str, from_other_scripts: bool = True) -> Value | None:
    name = posixpath.basename(path)
    own = [file for file in run.files.get(name, ()) if file.script == run.script and _is_same(file, path, run.script)]
    if own:
        return copied(own[-1].value)
    if HOLE in name or not from_other_scripts:
        return None
    reader = run.script

    def versions() -> list[SavedFile]:
        return [file for file in run.files.get(name, ()) if _is_same(file, path, reader)]

    _run_linked(
        run, run.project.scripts_writing(reader, name), lambda script: any(f.script == script for f in versions())
    )
    found = versions()
    if len({file.script for file in found}) != 1:
        return None
    run.readers.add((reader, found[-1].script))
    return copied(found[-1].value)


def _is_same(file: SavedFile, path: str, reader: Path) -> bool:
    """A relative path may be meant from the script's folder or from the project's."""
    if file.script == reader and file.path == path:
        return True
    if HOLE in file.path or HOLE in path:
        tails = [each.rpartition(HOLE)[2].strip("/").split("/")[::-1] for each in (file.path, path)]
        return all(a == b or ".." in (a, b) for a, b in zip(*tails, strict=False))
    written, read = (
        posixpath.normpath(posixpath.join(s.parent.as_posix(), p))
        for s, p in ((file.script, file.path), (reader, path))
    )
    if written == read:
        return True
    shorter, longer = sorted((each.lstrip("./") for each in (file.path, path)), key=len)
    is_relative = not (file.path.startswith("/") and path.startswith("/"))
    return (
        is_relative
        and "/" in shorter
        and (longer == shorter or (longer.endswith("/" + shorter) and "/" in (file.path[0], path[0])))
    )


def _run_linked(run: Interpreter, scripts: Sequence[Path], is_linked: Callable[[Path], bool]) -> None:
    for script in scripts if len(scripts) <= _MOST_LINKED_SCRIPTS else ():
        if script not in run.scripts_run and script not in run.modules and (module := run.project.module(script)):
            outer = run.arms, run.loops, run.journal, run.frames, run.caller, run.seed, run.record
            run.arms, run.loops, run.journal, run.frames, run.caller, run.seed = (), (), None, [], None, None
            run.record = run.scripts_run[script] = Builder()
            try:
                run.run_script(module)
            finally:
                run.arms, run.loops, run.journal, run.frames, run.caller, run.seed, run.record = outer
        # A script that only seemed to share a file has no bearing on this program.
        if (record := run.scripts_run.get(script)) and is_linked(script):
            run.record.absorb(record)
            run.scripts_run[script] = None


def follow_saved_models(run: Interpreter) -> None:
    """Another script may load a model that this program saved, and score it on untouched rows."""
    for name, versions in list(run.files.items()):
        saved_here = [leaf for file in versions if file.script == run.entry.path for leaf in flattened(file.value)]
        holds_model = any(isinstance(leaf, Estimator | Instance) for leaf in saved_here)
        if holds_model and HOLE not in name and run.record.scores:
            _run_linked(
                run,
                run.project.scripts_reading(run.entry.path, name),
                lambda script: (script, run.entry.path) in run.readers,
            )


@effect("save")
def _save(call: Invocation) -> Value:
    run, value = call.run, call.receiver or call.given("data")
    if call.flag("archive"):
        value = Mapping(dict(call.arguments.keywords.items()))
    if value is None:
        return NONE
    run.show([value])
    for choice in events(value.marks(), Choice):
        amend(choice, escapes=True)
    if call.given("path") is None:
        scoring.hand_over(run, [value])
        return NONE
    path = path_of(run, call.given("path"))
    suffix = str(call.constant("suffix") or "")
    if isinstance(value, Data) and call.flag("as_frame"):
        value = columns.as_frame(value) if call.given("columns") is None else value.widened(form="frame")
    if HOLE in posixpath.basename(path):
        scoring.hand_over(run, [value])
    save(run, path if path.endswith(suffix) else path + suffix, value)
    return NONE


@effect("load")
def _load(call: Invocation) -> Value:
    loaded = _loaded(call)
    return Items([loaded, Rowless()], "tuple") if call.flag("recording") else loaded  # with its sampling rate


def _loaded(call: Invocation) -> Value:
    run, given = call.run, call.given("path")
    if type(given) is Handle and given.role == "file":
        given = given.made.given("path")
    if type(parts := call.given("part")) is Items and all(map(text_of, parts.items)):
        keyword = str(call.entry.places("part")[-1])
        each = [call.arguments._replace(keywords=call.arguments.keywords | {keyword: part}) for part in parts.items]
        return Items([_load(Invocation(run, call.entry, call.name, arguments)) for arguments in each])
    if (
        given is not None
        and type(given) is not Const
        and (listed := as_data(run, given)).rows
        and type(listed) is Table
    ):
        return _contents(call, listed)
    path = path_of(run, given) if given is not None else call.name
    value = saved(run, path) if given is not None else None
    if value is not None:
        if isinstance(value, Data) and (call.given("columns") or call.given("index")):
            return value.widened()
        return value
    data = _new_table(call, path)
    if call.flag("pairs"):
        return Items([assumptions.member(run, data, part) for part in ("train", "test")], "tuple")
    if call.flag("reshuffles") and data.rows:
        data = data.derive(rows=data.rows.reordered(Ordering(shuffled=True, stable=False)))
    return sampling.subset(call, data)


def _contents(call: Invocation, names: Data) -> Data:
    """Files that a table lists: one file for each of its rows."""
    if (grain := names.current()) and not call.flag("image"):
        recording = one_at_a_time(grain.loop, "recordings")
        names = names.with_grain(*(recording if each is grain else each for each in names.grain))
    assert names.rows is not None
    source = call.run.remember(
        ("contents", tuple(names.rows.sources()), names.name), lambda: Source("a file", "loaded")
    )
    marks = without_raw(names.marks()) | {Origin(source)} | _place(call)
    return names.collapsed(marks, form=call.constant("form") or "unknown", name=None, library=call.entry.library)


def _place(call: Invocation) -> Marks:
    if not call.flag("raster"):
        return NO_MARKS
    clue = call.run.clue(
        "place", "the rows are pixels of a raster", loop=call.run.loops[-1] if call.run.loops else None
    )
    return frozenset({clue})


def _new_table(call: Invocation, path: str) -> Data:
    run = call.run
    part = tuple(identity(call.get(slot)) for slot in ("part", "trains"))
    if call.flag("generates"):
        part = (*part, run.now().serial)

    def make() -> Source:
        return Source(
            "a file" if HOLE in path else posixpath.basename(path) or path,
            "loaded",
            at=run.now(),
            purpose=_purpose(call, path),
            has_known_path=HOLE not in posixpath.basename(path),
        )

    source = run.remember(("file", path, part), make)
    if source.at and source.at.linked and run.script == run.entry.path:
        amend(source, at=run.now())
    rows = Rows.of(source)
    if limits := [identity(value) for slot in ("limit", "skip") if (value := call.given(slot))]:
        rows = some_rows(run, rows, tuple(limits)) if call.given("skip") and call.given("limit") else rows
    data = Data(rows, _place(call) | {Origin(source)}, "unknown")
    data = data.derive(form=call.constant("form") or "unknown", library=call.entry.library)
    if VARYING in path and run.repeats():
        loop = next(loop for loop in reversed(run.loops) if not loop.unrolled)
        if loop.over != "folds":
            data = data.one(one_at_a_time(loop, "rows" if call.flag("image") else "recordings"))
    elif call.flag("image") or call.flag("recording"):
        data = data.one(ONE_ROW)
    return data.widened() if call.given("columns") or call.given("index") else data


def _purpose(call: Invocation, path: str) -> Purpose | None:
    trains = call.constant("trains")
    if trains is not None:
        return "train" if trains else "test"
    return assumptions.purpose_of(str(call.constant("part") or "")) or assumptions.purpose_of_path(path)


@effect("listing")
def _listing(call: Invocation) -> Value:
    """The names of a folder's files, each of which will be a row or a recording."""
    given = call.given("path")
    if type(given) is Table and given.current():
        return given.derive(form="column")
    path = path_of(call.run, given)

    def make() -> Rows:
        source = Source("a folder's files", "loaded", purpose=assumptions.purpose_of_path(path))
        return Rows.of(source)

    return Data(call.run.remember(("listing", path), make), NO_MARKS, "column")


@effect("read")
def _read(call: Invocation) -> Value:
    """The contents of an open file."""
    assert type(call.receiver) is Handle
    return _load(Invocation(call.run, call.entry, call.name, call.arguments._replace(positional=[call.receiver])))
