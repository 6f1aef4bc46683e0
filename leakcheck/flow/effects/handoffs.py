"""A file that is written and read back is the same value, also between scripts.

What a library keeps by name, such as a table or an artifact, is a file whose path starts with `store:/`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Iterator
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import Path

from leakcheck.flow import assumptions
from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.data import Table
from leakcheck.flow.domain.values import HOLE, VARYING, Handle, Items, OneOf, Value, flattened, text_of
from leakcheck.flow.effects import trials, unnamed, writers
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.paths import is_same_form, is_telling, may_spell, store_of, template_of
from leakcheck.flow.language.scalars import spelled
from leakcheck.flow.state import SavedFile
from leakcheck.record.builder import amend
from leakcheck.record.events import Prediction
from leakcheck.record.losses import Cause, Loss
from leakcheck.record.provenance import events, learned, raw
from leakcheck.record.rows import Source
from leakcheck.settings import Direction

STORE = ":/"
_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?/")
_MOST_LINKED_SCRIPTS = 6
_MOST_GUESSED_SCRIPTS = 10
_MOST_SURVEYED_SCRIPTS = 30
MOST_COMMANDS = 6


def path_of(run: Interpreter, value: Value | None) -> str:
    if type(value) is OneOf:  # as in `given or default`
        value = next((each for each in value.options if text_of(each) or type(each) is Handle), value.options[0])
    if type(value) is Handle and value.role == "file":
        return path_of(run, value.made.given("path"))
    if type(value) is Handle and value.role == "artifact":
        value = value.state["location"]
    if type(value) is Items and value.exact and len(paths := flattened(value)) == 1:  # as in `[{"file": path}]`
        value = paths[0]
    path = posixpath.normpath(spelled(run, value or Value()).replace("\\", "/"))
    inner = next((inner for inner in run.mounts if f"{path}/".startswith(f"{inner}/")), None)
    return run.mounts[inner] + path.removeprefix(inner) if inner else path


def save(run: Interpreter, path: str, value: Value, formats: object = "") -> None:
    unnamed.note_saved(run, path, value, formats)
    _note_cache(run, path, value)
    keep(run, path, copied(value))


def _note_cache(run: Interpreter, path: str, value: Value) -> None:
    """A file that was read in one arm, and is now made afresh, holds what an earlier run made in the same way."""
    for source in _read_at(run, path):
        is_edited = any(origin.source and origin.source.at == source.at for origin in raw(value.marks()))
        is_model = any(writers.models_in(value))
        if source.at and not is_edited and source.at.linked == bool(run.trial) and not is_model:
            amend(source, is_cache=True, loss=None)
        if source.at and source.at.arms and (is_model or not is_edited):
            sites = () if is_model else (run.site(), *writers.sites_behind(value))
            trials.own_files(run)[path] = sorted({str(site.module.path) for site in sites})


def _read_at(run: Interpreter, path: str) -> list[Source]:
    return run.remember(("read at", run.script, path), list)


def note_untraced(run: Interpreter, path: str, source: Source, formats: object) -> None:
    run.record.loaded.append(source)
    unnamed.inputs(run)[source] = unnamed.transfer(path, formats)
    trials.own_files(run).setdefault(path, None)
    if source not in _read_at(run, path):
        _read_at(run, path).append(source)


def keep(run: Interpreter, path: str, value: Value) -> None:
    """What is later done to this very value reaches the file."""
    now = run.now()
    file = SavedFile(path, run.script, value, now.serial, now, run.folder, run.trial)
    run.files.setdefault(posixpath.basename(path), []).append(file)


def saved(run: Interpreter, path: str) -> Value | None:
    """What was saved at the path, or as the only file in that folder."""
    name = posixpath.basename(path)
    if HOLE in name and name not in run.files:
        return _saved_like(run, path)

    def versions() -> list[SavedFile]:
        same = [file for file in run.files.get(name, ()) if _is_same(run, file, file.path, path)]
        inside = _inside(run, path) if not same and (STORE in path or "." not in name) else []
        only = inside if len({file.path for file in inside}) == 1 else []
        return same or only or [file for file in _may_be_named(run, path) if writers.is_out_of_fold(file.value)]

    file = _find(run, name, versions)
    return copied(file.value) if file else None


def variables_by_hole(run: Interpreter) -> dict[str, str]:
    """The names of the environment variables that were read, each of which is the same for every script."""
    return run.remember("environment variables", dict)


def _saved_like(run: Interpreter, path: str) -> Value | None:
    """Where only a run would tell the name, as in `rows_{date}.csv`, another script may build it in the same way."""
    name = posixpath.basename(path)
    sought = variables_by_hole(run).get(name) or template_of(name)
    is_distinct, is_numbered = "*" not in sought or is_telling(sought), VARYING in name and run.repeats()
    # Two paths of one form may be two files, such as two months of rows.
    if not is_distinct or run.remember(("first path", run.trial, sought), lambda: path) != path:
        return None

    def versions() -> list[SavedFile]:
        alike = (each for key, each in run.files.items() if key == name or is_same_form(template_of(key), sought))
        others = (file for each in alike for file in each if file.script != run.script)
        whole = (file for file in others if _is_of_one_fold(file) or not (is_numbered or _is_one_of_many(file)))
        found = [file for file in whole if _is_in_same_folder(run, file, path)]
        return found if len({file.path for file in found}) == len({file.script for file in found}) else []

    file = _find(run, sought, versions)
    return copied(file.value) if file else None


def _may_be_named(run: Interpreter, path: str) -> Iterator[SavedFile]:
    """The files of other scripts whose names only a run would tell, and may be this one."""
    name = posixpath.basename(path)
    for key in [key for key in run.files if HOLE in key and may_spell(key, name)]:
        others = (file for file in run.files[key] if file.script != run.script)
        yield from (file for file in others if _is_in_same_folder(run, file, path))


def _is_one_of_many(file: SavedFile) -> bool:
    return VARYING in file.path and any(not loop.unrolled for loop in file.at.loops)


def _is_of_one_fold(file: SavedFile) -> bool:
    """A model or a division of the rows. Any one stands for all of its kind, unlike the files of several months."""
    parts = {leaf.part.purpose for leaf in flattened(file.value) if type(leaf) is Table and leaf.part}
    is_part = bool(assumptions.purpose_of(template_of(posixpath.basename(file.path))))
    is_divided = any(side.cut.kind == "folds" for rows in writers.rows_in(file.value) for side in rows.sides())
    return _is_one_of_many(file) and (any(writers.models_in(file.value)) or len(parts) > 1 or (is_part and is_divided))


def only_model_in(run: Interpreter, store: str) -> Value | None:
    """A model whose address only a run would tell is the one that the project keeps there."""

    def versions() -> list[SavedFile]:
        kept = (file for each in run.files.values() for file in each if store_of(file.path) == store)
        found = [file for file in kept if any(writers.fits_in(file.value))]
        supervised = [file for file in found if any(fit.target for fit in writers.fits_in(file.value))]
        return found if len(supervised) == len(found) and len(set(map(writers.recipe, found))) == 1 else []

    file = _find(run, f"{store}:", versions)
    return copied(file.value) if file else None


def _is_in_same_folder(run: Interpreter, file: SavedFile, path: str) -> bool:
    return _is_same(run, file, *(posixpath.join(posixpath.dirname(each), "_") for each in (file.path, path)))


def files_in(run: Interpreter, folder: str) -> list[str]:
    """The paths of what was saved in a folder."""
    _search(run, posixpath.basename(folder), lambda: _inside(run, folder))
    return list(dict.fromkeys(file.path for file in _inside(run, folder)))


def doubt_about(run: Interpreter, path: str) -> Loss | None:
    """Why a file that no script is seen to save may not be raw."""
    name = posixpath.basename(path)
    if any(_is_same(run, file, file.path, path) for file in run.files.get(name, ())):
        return run.lose("rival_writers", template_of(name))
    if HOLE in name:
        return None
    if file := next(_may_be_named(run, path), None):
        return run.lose("dynamic", f"the name under which `{file.script.name}` saves a file")
    if file := next((each for each in run.files.get(name, ()) if _may_share_folder(run, each, path)), None):
        return run.lose("dynamic", f"the folder in which `{file.script.name}` is run")
    return run.lose("bound", bound) if run.sought is None and (bound := _bound_on_search(run, name)) else None


def _may_share_folder(run: Interpreter, file: SavedFile, path: str) -> bool:
    """Two scripts that give a file no folder mean the same one if they are run from the same place."""
    is_free = file.script.suffix == run.script.suffix == ".py" and not (file.folder and run.folder)
    return is_free and file.path == path and "/" not in path and unnamed.holds_data(file.value)


def _bound_on_search(run: Interpreter, name: str) -> str | None:
    named = run.project.scripts_writing(run.script, name)
    if named is None:
        return "too many stages come before this script, which only prepares data"
    if len(named) > _MOST_LINKED_SCRIPTS:
        return f"over {_MOST_LINKED_SCRIPTS} programs save a file of this name"
    guessed = run.project.scripts_computing(run.script, name, "save")
    if _MOST_GUESSED_SCRIPTS < len(guessed) <= _MOST_SURVEYED_SCRIPTS:
        guessed = [each for each in guessed if trials.may_move(run, each, name, "save")]
    if len(guessed) > _MOST_GUESSED_SCRIPTS:
        return f"over {_MOST_GUESSED_SCRIPTS} programs save files under computed names"
    for script in (*named, *guessed):
        if script in guessed and trials.is_too_long(run, script):
            return f"`{script.name}` may save this file, but takes over {trials.SURVEY_STEPS:,} steps"
        commands = run.project.commands(script)
        outputs = (posixpath.basename(output) for command in commands for output in command.outputs)
        if len(commands) > MOST_COMMANDS and any(fnmatchcase(name, template_of(each)) for each in outputs):
            return f"one of over {MOST_COMMANDS} commands that run `{script.name}` saves this file"
    return run.project.bound_on_search(run.script, name) or None


def _guesses(run: Interpreter, name: str, direction: Direction) -> Iterator[Path]:
    """The scripts that do not name the file, and may move it all the same. Those that a pipeline runs come first."""
    guessed = run.project.scripts_computing(run.script, name, direction)[:_MOST_SURVEYED_SCRIPTS]
    for script in sorted(guessed, key=lambda script: not run.project.commands(script)):
        if not trials.is_too_long(run, script) and trials.may_move(run, script, name, direction):
            yield script
    if "*" in name:
        yield from unnamed.scripts_saving(run, name)


def saved_here(run: Interpreter, path: str) -> dict[str, SavedFile]:
    """What this script and its jobs have saved at the path or below it, by the rest of each file's path."""
    own = (file for versions in run.files.values() for file in versions if file.script == run.script or STORE in path)
    found = (file for file in own if file.trial is run.trial and f"{file.path}/".startswith(f"{path}/"))
    return {file.path[len(path) + 1 :]: file for file in found}


def note_prepared(run: Interpreter, value: Value, cause: Cause, subject: str) -> Loss | None:
    """Some evaluation may be expected to use a table that the program puts out."""
    tables = [leaf for leaf in flattened(value) if type(leaf) is Table and raw(leaf.marks()) and not leaf.current()]
    # A file that is only passed on may as well hold a model.
    tables = [each for each in tables if each is not value or each.form != "unknown" or not _is_as_read(run, each)]
    if not tables or run.is_unused or events(value.marks(), Prediction):
        return None
    run.record.losses.append(loss := run.lose(cause, posixpath.basename(subject), rows=tables[0].rows))
    return loss


def _is_as_read(run: Interpreter, table: Table) -> bool:
    return table.rows.regions[0].source in unnamed.inputs(run) and not (table.rows.sides() or learned(table.marks()))


def _find(run: Interpreter, name: str, versions: Callable[[], list[SavedFile]]) -> SavedFile | None:
    def consistent() -> list[SavedFile]:
        return [file for file in versions() if not writers.mixes_rivals(run, file)]

    _search(run, name, consistent)
    found = consistent()
    if own := [file for file in found if file.trial is run.trial] or [file for file in found if not file.trial]:
        if len({writers.recipe(file) for file in own}) == 1:
            _follow_from_earlier_run(run, own[-1])
        file = own[-1]
    elif not (file := writers.agreed(run, found)):  # type: ignore[assignment]
        if run.trial:
            run.trial.missed[name] = run.serial
        return None
    note_read(run, file)
    return file


def note_read(run: Interpreter, file: SavedFile) -> None:
    trials.rely_on(run, file.trial)
    run.record.entered.append(file.at.site)
    writers.note_read(run, file)


def _search(run: Interpreter, name: str, versions: Callable[[], list[SavedFile]]) -> None:
    """Try the scripts that name the file, then those that may compute its name, until one has made it."""
    if HOLE in name or any(file.trial in (None, run.trial) for file in versions()):
        return
    try_partners(run, name, "save", lambda: any(not writers.is_partial(file) for file in versions()))


def try_partners(run: Interpreter, name: str, direction: Direction, is_found: Callable[[], bool]) -> None:
    if run.sought is not None:
        run.sought.add(name)
        return
    ask = run.project.scripts_writing if direction == "save" else run.project.scripts_reading
    named = ask(run.script, name) or ()
    for script in named if len(named) <= _MOST_LINKED_SCRIPTS else ():
        is_partner = run.project.module(script) and trials.may_move(run, script, name, direction)
        if is_partner and not trials.each_has_own(run, script, name):
            trials.attempt(run, script)
    guesses = (each for each in _guesses(run, name, direction) if not trials.each_has_own(run, each, name))
    for script in () if is_found() else islice(guesses, _MOST_GUESSED_SCRIPTS):
        trials.attempt(run, script, is_guess=True)
        if is_found():
            break


def _follow_from_earlier_run(run: Interpreter, file: SavedFile) -> None:
    """Two commands of one module exclude each other, until one reads what the other has saved."""
    taken = dict(run.arms)
    if not (apart := {(branch, arm) for branch, arm in file.at.arms if taken.get(branch, arm) != arm}):
        return
    record = run.record
    for event in (*record.steps, *record.fits, *record.predictions, *record.scores, *record.choices, *record.clues):
        if not apart.isdisjoint(event.at.arms):
            amend(event, at=event.at._replace(arms=tuple(arm for arm in event.at.arms if arm not in apart)))
    for cut in {side.cut for rows in writers.rows_in(file.value) for side in rows.sides()}:
        amend(cut, arms=tuple(arm for arm in cut.arms if arm not in apart))


def _inside(run: Interpreter, folder: str) -> list[SavedFile]:
    name = posixpath.basename(folder)
    files = ((file, posixpath.dirname(file.path)) for versions in run.files.values() for file in versions)
    return [file for file, above in files if posixpath.basename(above) == name and _is_same(run, file, above, folder)]


def _is_same(run: Interpreter, file: SavedFile, written: str, read: str) -> bool:
    """A relative path may be meant from the script's folder, from its command's or from the project's."""
    if written == read and (STORE in read or file.script == run.script or (file.folder and file.folder == run.folder)):
        return True
    if HOLE in written or HOLE in read:
        if len({store_of(each) for each in (written, read) if not each.startswith(HOLE)}) > 1:
            return False
        tails = [each.rpartition(HOLE)[2].strip("/").split("/")[::-1] for each in (written, read)]
        return all(a == b or ".." in (a, b) for a, b in zip(*tails, strict=False))
    first, second = (
        {posixpath.normpath(posixpath.join(start.as_posix(), path)) for start in starts if start}
        for path, *starts in ((written, file.script.parent, file.folder), (read, run.script.parent, run.folder))
    )
    if not first.isdisjoint(second):
        return True
    shorter, longer = sorted((each.lstrip("./") for each in (written, read)), key=len)
    absolute = sum(bool(_ABSOLUTE.match(each)) for each in (written, read))
    return "/" in shorter and (
        (longer == shorter and absolute < 2) or (longer.endswith("/" + shorter) and absolute == 1)
    )
