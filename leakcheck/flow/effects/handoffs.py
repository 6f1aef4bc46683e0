"""A file that is written and read back is the same value, also between scripts."""

from __future__ import annotations

import posixpath
from collections.abc import Callable, Sequence
from pathlib import Path

from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import HOLE, Handle, OneOf, Value, flattened
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled
from leakcheck.flow.state import SavedFile
from leakcheck.record.builder import Builder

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


def saved(run: Interpreter, path: str) -> Value | None:
    name = posixpath.basename(path)
    own = [file for file in run.files.get(name, ()) if file.script == run.script and _is_same(file, path, run.script)]
    if own:
        return copied(own[-1].value)
    if HOLE in name:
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
    run.waiting.setdefault(run.script, set()).update(script for script in scripts if script in run.unfinished[:-1])
    for script in scripts if len(scripts) <= _MOST_LINKED_SCRIPTS else ():
        if run.scripts_run.get(script) and not run.waiting.get(script, set()).issubset(run.unfinished):
            _forget(run, script)
        if script not in run.scripts_run and script not in run.modules and (module := run.project.module(script)):
            run.scripts_run[script] = record = Builder()
            with run.from_the_top(seed=None, record=record):
                run.run_script(module)
        # A script that only seemed to share a file has no bearing on this program.
        if script not in run.unfinished and (found := run.scripts_run.get(script)) and is_linked(script):
            run.record.absorb(found)
            run.scripts_run[script] = None


def _forget(run: Interpreter, script: Path) -> None:
    """It was tried before an earlier stage had saved what it reads."""
    del run.scripts_run[script], run.modules[script], run.waiting[script]
    for versions in run.files.values():
        versions[:] = [file for file in versions if file.script != script]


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
