"""A file that is written and read back is the same value, also between scripts.

What a library keeps by name, such as a table or an artifact, is a file whose path starts with `store:/`.
"""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Hashable, Iterator

from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import HOLE, Handle, OneOf, Value, flattened, text_of
from leakcheck.flow.effects import trials
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled
from leakcheck.flow.state import SavedFile
from leakcheck.record.builder import amend
from leakcheck.record.events import Fit, Prediction
from leakcheck.record.losses import Cause, losses_in
from leakcheck.record.provenance import events, learned, raw
from leakcheck.record.rows import Rows
from leakcheck.settings import Direction

STORE = ":/"
_ABSOLUTE = re.compile(r"(?:[A-Za-z]:)?/")
_MOST_LINKED_SCRIPTS = 4
MOST_GUESSED_SCRIPTS = 10


def path_of(run: Interpreter, value: Value | None) -> str:
    if type(value) is Handle and value.role == "file":
        value = value.made.given("path")
    if type(value) is Handle and value.role == "artifact":
        value = value.state["location"]
    if type(value) is OneOf:
        value = next(filter(text_of, value.options), value.options[0])  # as in `given or default`
    path = posixpath.normpath(spelled(run, value or Value()).replace("\\", "/"))
    inner = next((inner for inner in run.mounts if f"{path}/".startswith(f"{inner}/")), None)
    return run.mounts[inner] + path.removeprefix(inner) if inner else path


def save(run: Interpreter, path: str, value: Value) -> None:
    now = run.now()
    file = SavedFile(path, run.script, copied(value), now.serial, now, run.folder, run.trial)
    run.files.setdefault(posixpath.basename(path), []).append(file)


def saved(run: Interpreter, path: str) -> Value | None:
    """What was saved at the path, or as the only file in that folder."""
    name = posixpath.basename(path)

    def versions() -> list[SavedFile]:
        same = [file for file in run.files.get(name, ()) if _is_same(run, file, file.path, path)]
        inside = _inside(run, path) if not same and (STORE in path or "." not in name) else []
        return same or (inside if len({file.path for file in inside}) == 1 else [])

    file = _find(run, name, versions)
    return copied(file.value) if file else None


def files_in(run: Interpreter, folder: str) -> list[str]:
    """The paths of what was saved in a folder."""
    _search(run, posixpath.basename(folder), lambda: _inside(run, folder))
    return list(dict.fromkeys(file.path for file in _inside(run, folder)))


def search_was_cut_short(run: Interpreter, path: str) -> bool:
    name = posixpath.basename(path)
    return HOLE not in name and len(run.project.scripts_computing(run.script, name, "save")) > MOST_GUESSED_SCRIPTS


def saved_here(run: Interpreter, path: str) -> dict[str, Value]:
    """What this script has saved at the path or below it, by the rest of each file's path."""
    own = (file for versions in run.files.values() for file in versions if file.script == run.script)
    found = (file for file in own if file.trial is run.trial and f"{file.path}/".startswith(f"{path}/"))
    return {file.path[len(path) + 1 :]: file.value for file in found}


def note_prepared(run: Interpreter, value: Value, cause: Cause, subject: str) -> None:
    """Some evaluation may be expected to use a table that the program puts out."""
    tables = [leaf for leaf in flattened(value) if type(leaf) is Table and raw(leaf.marks()) and not leaf.current()]
    if tables and not events(value.marks(), Prediction):
        run.record.losses.append(run.lose(cause, posixpath.basename(subject), rows=tables[0].rows))


def _find(run: Interpreter, name: str, versions: Callable[[], list[SavedFile]]) -> SavedFile | None:
    _search(run, name, versions)
    found = versions()
    if own := [file for file in found if file.trial is run.trial] or [file for file in found if not file.trial]:
        if len({_recipe(file) for file in own}) == 1:
            _follow_from_earlier_run(run, own[-1])
        file = own[-1]
    elif not (file := _agreed(run, found)):  # type: ignore[assignment]
        if run.trial:
            run.trial.missed[name] = run.serial
        return None
    trials.rely_on(run, file.trial)
    run.record.entered.append(file.at.site)
    return file


def _search(run: Interpreter, name: str, versions: Callable[[], list[SavedFile]]) -> None:
    """Try the scripts that name the file, then those that may compute its name, until one has made it."""
    if HOLE in name or any(file.trial in (None, run.trial) for file in versions()):
        return
    _try_partners(run, name, "save", lambda: any(not _is_partial(file) for file in versions()))


def _try_partners(run: Interpreter, name: str, direction: Direction, is_found: Callable[[], bool]) -> None:
    if run.sought is not None:
        run.sought.add(name)
        return
    ask = run.project.scripts_writing if direction == "save" else run.project.scripts_reading
    named = ask(run.script, name)
    for script in named if len(named) <= _MOST_LINKED_SCRIPTS else ():
        if run.project.module(script) and trials.may_move(run, script, name, direction):
            trials.attempt(run, script)
    if not is_found():
        for script in run.project.scripts_computing(run.script, name, direction)[:MOST_GUESSED_SCRIPTS]:
            if trials.may_move(run, script, name, direction):
                trials.attempt(run, script, is_guess=True)
                if is_found():
                    break


def _agreed(run: Interpreter, versions: list[SavedFile]) -> SavedFile | None:
    """Of several scripts that save one file, the surest count, and they must make it in the same way."""

    def doubt(file: SavedFile) -> tuple[bool, ...]:
        return _is_partial(file), HOLE in file.path, not run.project.commands(file.script)

    last = list({file.trial: file for file in versions}.values())
    if len(last) > 1:
        least = min(map(doubt, last))
        last = sorted((file for file in last if doubt(file) == least), key=lambda file: file.script)
    return last[0] if len({_recipe(file) for file in last}) == 1 else None


def _rows_in(value: Value) -> Iterator[Rows]:
    yield from (leaf.rows for leaf in flattened(value) if isinstance(leaf, Data) and leaf.rows)
    yield from (fit.rows for fit in _fits_in(value))


def _fits_in(value: Value) -> Iterator[Fit]:
    for leaf in flattened(value):
        model = leaf.delegate if type(leaf) is Instance else leaf
        yield from model.history() if type(model) is Estimator else ()


def _is_partial(file: SavedFile) -> bool:
    """Whether its writer ran without knowing its own input."""
    losses = losses_in(file.value.marks(), *_rows_in(file.value))
    return any(loss.cause in ("no_caller", "unknown_input") for loss in losses)


def _recipe(file: SavedFile) -> Hashable:
    """Equal for files that the same code made."""
    moments = [file.at, *(fit.at for fit in _fits_in(file.value))]
    moments += [step.at for mark in learned(file.value.marks()) if (step := getattr(mark, "step", None))]
    for rows in _rows_in(file.value):
        moments += [*(source.at for source in rows.sources() if source.at), *(side.cut.at for side in rows.sides())]
    return frozenset(moment.site.node for moment in moments)


def _follow_from_earlier_run(run: Interpreter, file: SavedFile) -> None:
    """Two commands of one module exclude each other, until one reads what the other has saved."""
    taken = dict(run.arms)
    if not (apart := {(branch, arm) for branch, arm in file.at.arms if taken.get(branch, arm) != arm}):
        return
    record = run.record
    for event in (*record.steps, *record.fits, *record.predictions, *record.scores, *record.choices, *record.clues):
        if not apart.isdisjoint(event.at.arms):
            amend(event, at=event.at._replace(arms=tuple(arm for arm in event.at.arms if arm not in apart)))
    for cut in {side.cut for rows in _rows_in(file.value) for side in rows.sides()}:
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


def follow_saved_models(run: Interpreter) -> None:
    """Another script may load a model that this program saved, and score it on untouched rows."""

    def readers() -> list[trials.Trial]:
        return [trial for trial in run.trials.values() if None in trial.inputs]

    for name, versions in list(run.files.items()) if run.record.scores else ():
        saved_here = [leaf for file in versions if not file.trial for leaf in flattened(file.value)]
        if HOLE not in name and any(isinstance(leaf, Estimator | Instance) for leaf in saved_here):
            _try_partners(run, name, "load", lambda: any(trial.record.scores for trial in readers()))
            for trial in readers():
                trials.rely_on(run, trial)
