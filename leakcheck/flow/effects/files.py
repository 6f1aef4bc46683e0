"""Loading and saving. A file that is written and read back is the same value, also between scripts."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Hashable
from fnmatch import fnmatchcase

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.values import (
    HOLE,
    NONE,
    VARYING,
    Arguments,
    Const,
    Handle,
    Items,
    Mapping,
    Value,
    identity,
    text_of,
)
from leakcheck.flow.effects import handoffs, stores, unnamed, writers
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import columns, sampling
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.scalars import cause_of_holes
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.builder import amend, one_at_a_time, without_counters
from leakcheck.record.events import Choice, Prediction
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, has, without_raw
from leakcheck.record.rows import ONE_ROW, Ordering, Purpose, Rows, Source

_SAVE = "archive suffix as_frame columns part store pattern alias signs formats"
_LOAD = (
    "form columns index limit skip part variant trains subset seed image recording raster pairs generates reshuffles"
    " archive"
)
_REQUEST = re.compile(r"(?is)\?\w+=.*|^\s*(?:select|with)\s.*")
"""A URL's query, or SQL. Either may hold a secret."""
_SOME_ROWS = re.compile(r"(?i)\s(?:where|limit)\s")
_SOME_COLUMNS = re.compile(r"(?i)\s*select\s++(?!\*)")


@effect("save", "Writes a table or an object.", "data:0 path:1", _SAVE)
def _save(call: Invocation) -> Value:
    run, value = call.run, call.given("data") if "data" in call.entry.args else call.receiver or call.given("data")
    if call.flag("archive"):
        numbered = {f"arr_{place}": each for place, each in enumerate(call.arguments.positional[1:])}
        value = Mapping(dict((numbered | call.arguments.keywords).items()), exact=call.arguments.spread is None)
    if value is None:
        return NONE
    run.show([value])
    for choice in events(value.marks(), Choice):
        amend(choice, escapes=True)
    if isinstance(value, Data) and call.flag("as_frame"):
        value = columns.as_frame(value) if call.given("columns") is None else value.widened(form="frame")
    path, suffix = stores.path_in(call, call.given("path")), str(call.constant("suffix") or "")
    suffix = "" if type(file := call.given("path")) is Handle and file.role == "file" else suffix
    is_unnamed = HOLE in posixpath.basename(path)
    if is_unnamed or call.constant("store"):
        scoring.hand_over(run, [value])
    whole, formats = path if path.endswith(suffix) else path + suffix, call.constant("formats")
    if call.given("path") and is_unnamed and unnamed.holds_data(value):
        if loss := handoffs.note_prepared(run, value, "unknown_output", call.name):
            unnamed.outputs(run)[loss] = unnamed.transfer(whole, formats)
    elif call.given("path") and run.is_stage and not is_unnamed:
        handoffs.note_prepared(run, value, "unused_stage", path)
    if part := call.given("part"):
        parts: dict[Hashable, Value] = run.remember(("parts", whole), dict)
        parts[handoffs.path_of(run, part)] = value
        value = Mapping(dict(parts))
    handoffs.save(run, whole, value, formats)
    if alias := call.given("alias"):
        handoffs.save(run, stores.path_in(call, alias), value)
    if call.constant("store"):
        return stores.artifact(call, path)
    return NONE if call.given("path") else Const(path).widened()  # The text stands for the table that it spells.


@effect(
    "load",
    "Reads a table or a saved object.",
    "path:0:file:filename:file_name",
    f"{_LOAD} store pattern chunks is_model signs formats",
)
def _load(call: Invocation) -> Value:
    loaded = _loaded(call)
    if call.given("chunks"):
        return _in_chunks(call, loaded)
    return Items([loaded, Rowless()], "tuple") if call.flag("recording") else loaded  # with its sampling rate


def _in_chunks(call: Invocation, loaded: Value) -> Value:
    """Each is some of the rows, and another part each time."""
    if not isinstance(loaded, Data) or not loaded.rows:
        return loaded
    chunks = Items([loaded.derive(rows=some_rows(call.run, loaded.rows))], exact=False)
    chunks.is_stream = True
    return chunks


@effect("write_text", "Writes text to an open file.", "data:0", "", ("file",), looks=True)
def _write_text(call: Invocation) -> Value:
    """Lines that a loop writes, one for each predicted row, are a table."""
    run, given = call.run, call.given("data") or NONE
    run.show([given])
    if type(lines := as_data(run, given)) is Table and lines.grain and has(lines.marks(), Prediction):
        table = lines.widened(rows=without_counters(lines.rows).with_grain(), form="unknown")
        handoffs.keep(run, handoffs.path_of(run, call.receiver), table)
    return NONE


@effect("load_into", "Makes a model the one that a file holds.", "path:0", "", ESTIMATORS)
def _load_into(call: Invocation) -> Value:
    saved = handoffs.saved(call.run, handoffs.path_of(call.run, call.given("path")))
    if type(saved) is Estimator and type(call.receiver) is Estimator:
        vars(call.receiver).update(vars(saved))
    return call.receiver or NONE


@effect("judge_saved", "Scores a saved model on a table.", "path:0:model data:1:data target", "store pattern is_model")
def _judge_saved(call: Invocation) -> Value:
    run, labels = call.run, call.labels()
    if call.given("path") is None or labels is None:
        return run.libraries.call_unknown(run, f"{call.entry.library}.{call.name}", call.arguments)
    features = columns.without_columns(run, call.data(), call.given("target") or NONE)
    score = run.call_method(_loaded(call), "score", Arguments.of(features, labels))
    run.show([score])
    return score


def _loaded(call: Invocation) -> Value:
    run = call.run
    given = call.receiver if type(call.receiver) is Handle and call.receiver.role == "file" else call.given("path")
    if type(given) is Handle and given.role == "file":
        given = given.made.given("path")
    first = next(iter(call.arguments.positional), None)
    if type(first) is Const and first.value in (None, "") and given in (None, first) and call.entry.places("path"):
        given = run.remember(("blank path", first), Value)  # Each such setting is filled in before a run.
    if listed := _listed(call, given):
        run.transfers["load"][unnamed.transfer("*", call.constant("formats"))] = None
        return _contents(call, listed)
    path = stores.path_in(call, given) if given is not None else call.name
    value = handoffs.saved(run, path) if given is not None and not _REQUEST.search(path) else None
    if value is None and call.flag("is_model") and HOLE in posixpath.basename(path):
        value = handoffs.only_model_in(run, str(call.constant("store")))
    if type(value) is Mapping and call.entry.places("part"):
        value = _part_of(call, value)
    if value is not None:
        return _narrowed(call, value) if isinstance(value, Data) else value
    if given is not None and not cause_of_holes(run, posixpath.basename(path)):
        run.transfers["load"][unnamed.transfer(path, call.constant("formats"))] = None
    data = _new_table(call, path)
    if call.flag("pairs"):
        return Items([assumptions.member(run, data, part) for part in ("train", "test")], "tuple")
    if call.flag("reshuffles") and data.rows:
        data = data.derive(rows=data.rows.reordered(Ordering(shuffled=True, stable=False)))
    return sampling.subset(call, data)


def _part_of(call: Invocation, parts: Mapping) -> Value | None:
    """A sheet of a workbook or a table of a store, by its name or position. `None` asks for all."""
    part = call.get("part") or Const(0)
    if type(part) is Const and part.value is None:
        return parts
    if type(part) is Const and type(part.value) is int and part.is_exact():
        return dict(enumerate(parts.entries.values())).get(part.value)
    name = handoffs.path_of(call.run, part)
    return None if HOLE in name else parts.entries.get(name)


def _listed(call: Invocation, given: Value | None) -> Data | None:
    """The table of names that the path is from. A data frame that is picked from it once is a table of its own."""
    if given is None or type(given) in (Const, Handle):
        return None
    names = as_data(call.run, given)
    is_picked = names.current() is ONE_ROW and call.constant("form") == "frame" and not call.run.loops
    return names if type(names) is Table and not is_picked else None


def _narrowed(call: Invocation, data: Data) -> Data:
    """To the rows and columns that are asked for."""
    query = (text_of(call.given("path")) or "") if call.constant("store") else ""
    if data.rows and _SOME_ROWS.search(query):
        data = data.derive(rows=some_rows(call.run, data.rows, query))
    return data.widened() if call.given("columns") or call.given("index") or _SOME_COLUMNS.match(query) else data


def _contents(call: Invocation, names: Data) -> Data:
    """Files that a table lists: one file for each of its rows."""
    if (grain := names.current()) and not call.flag("image"):
        recording = one_at_a_time(grain.loop, "recordings")
        names = names.with_grain(*(recording if each is grain else each for each in names.grain))
    assert names.rows is not None
    source = call.run.remember(
        ("contents", tuple(names.rows.sources()), names.name, call.run.node), lambda: Source("a file", "loaded")
    )
    marks = without_raw(names.marks()) | {Origin(source)} | _place(call)
    form = call.constant("form") or "unknown"
    return names.collapsed(marks, form=form, name=None, library=call.entry.library, is_read=True)


def _place(call: Invocation) -> Marks:
    if not call.flag("raster"):
        return NO_MARKS
    clue = call.run.clue(
        "place", "the rows are pixels of a raster", loop=call.run.loops[-1] if call.run.loops else None
    )
    return frozenset({clue})


def _new_table(call: Invocation, path: str) -> Data:
    run = call.run
    part = tuple(identity(call.get(slot)) for slot in ("part", "variant", "trains"))
    if call.flag("generates"):
        part = (*part, run.now().serial)

    def make() -> Source:
        return Source(
            "a file" if HOLE in path else posixpath.basename(_REQUEST.sub("", path)) or "a query",
            "loaded",
            at=run.now(),
            purpose=_purpose(call, path),
            is_archive=bool(call.flag("archive")),
            has_known_path=HOLE not in posixpath.basename(path),
        )

    source = run.remember(("file", path, part), make)
    handoffs.note_untraced(run, path, source, call.constant("formats"))
    if not (
        source.has_known_path or source.loss or (VARYING in path and run.repeats()) or call.flag("image")
    ) and run.project.saves_files(run.script):
        amend(source, loss=cause_of_holes(run, posixpath.basename(path)) or _unknown_input(call, path))
    elif not (source.loss or _REQUEST.search(path)) and (doubt := handoffs.doubt_about(run, path)):
        amend(source, loss=doubt)
    if source.at and source.at.linked and not run.trial:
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


def _unknown_input(call: Invocation, path: str) -> Loss:
    """If no program can have saved data there, it matters only where the file turns out to hold a model."""
    is_prepared = unnamed.has_other_end(call.run, unnamed.transfer(path, call.constant("formats")), "save")
    return call.run.lose("unknown_input", call.name, is_harmless=not is_prepared)


def _purpose(call: Invocation, path: str) -> Purpose | None:
    trains = call.constant("trains")
    if trains is not None:
        return "train" if trains else "test"
    return assumptions.purpose_of(str(call.constant("part") or "")) or assumptions.purpose_of_path(path)


def _saved_in(call: Invocation, path: str) -> list[str]:
    """A folder in a store holds only what a stage has saved there."""
    folder, pattern = posixpath.split(path) if "*" in path else (path, "*")
    found = [each for each in handoffs.files_in(call.run, folder) if fnmatchcase(posixpath.basename(each), pattern)]
    return found if "*" in path else [posixpath.basename(each) for each in found]


def _checkpoints_in(call: Invocation, path: str) -> list[str]:
    """A folder in which the program has saved only models is taken to hold nothing else."""
    folder, pattern = posixpath.split(path) if "*" in path else (path, "*")
    found = {name: file for name, file in handoffs.saved_here(call.run, folder).items() if fnmatchcase(name, pattern)}
    if not all(name and any(writers.models_in(file.value)) for name, file in found.items()):
        return []
    latest = sorted(found, key=lambda name: found[name].serial)[-1:]  # Earlier ones may have been deleted.
    return [found[name].path if "*" in path else name for name in latest]


def _with_holes(call: Invocation, pattern: str) -> str:
    hole = call.run.remember(("wildcard", pattern), lambda: handoffs.path_of(call.run, None))
    return pattern.replace("*", hole)


@effect("listing", "Lists a folder.", "path:0")
def _listing(call: Invocation) -> Value:
    """The names of a folder's files, each of which will be a row or a recording."""
    given = call.given("path")
    if type(given) is Table and given.current():
        return given.derive(form="column")
    path = handoffs.path_of(call.run, given)
    if handoffs.STORE in path and (found := _saved_in(call, path)):
        return Items([Const(each) for each in found])
    if found := _checkpoints_in(call, path):
        return Items([Const(each) for each in found], exact=False)
    if "*" in posixpath.basename(path) and handoffs.saved(call.run, like := _with_holes(call, path)):
        return Items([Const(like)], exact=False)

    def make() -> Rows:
        source = Source("a folder's files", "loaded", purpose=assumptions.purpose_of_path(path))
        return Rows.of(source)

    return Data(call.run.remember(("listing", path), make), NO_MARKS, "column")
