"""A committed configuration file as values, which then flow like literals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import reduce
from pathlib import Path

from leakcheck.flow.domain.values import Const, Items, Mapping, Value
from leakcheck.flow.effects.configuration.overrides import merged
from leakcheck.flow.language import paths
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.settings import ConfigurationFile, Notation

MOST_ALTERNATIVES = 64
_VALUES_PER_STEP = 8
_ABSENT = object()


def as_value(run: Interpreter, data: object, others: Sequence[object] = ()) -> Value:
    """`others` are committed configurations that may be used instead. Where one differs, a value decides no branch."""
    if isinstance(data, Value):
        return data
    run.spend(len(data) // _VALUES_PER_STEP if isinstance(data, dict | list) else 0)
    if isinstance(data, dict):
        alike = [each if isinstance(each, dict) else {} for each in others]
        entries = {k: as_value(run, v, [each.get(k, _ABSENT) for each in alike]) for k, v in data.items()}
        return Mapping(entries, exact=all(each.keys() == data.keys() for each in alike))
    is_certain = all(each == data for each in others)
    if isinstance(data, list):
        items = Items([as_value(run, each, [] if is_certain else [_ABSENT]) for each in data])
        items.born, items.exact = run.serial, is_certain or bool(data)
        return items
    if isinstance(data, str | int | float) or (data is None and is_certain):
        return Const(data) if is_certain else Const(data).widened()
    return run.unknown("dynamic", "a value of a configuration file")


def any_of(run: Interpreter, files: Sequence[object]) -> Value:
    """Whichever of them is used. Where they differ, the first one's value names the path or the column."""
    return as_value(run, reduce(merged, reversed(files)), files)


def read(run: Interpreter, path: Path, notation: Notation | None = None) -> Value | None:
    """None if the project commits no such file. One that is refused is unknown, with the cause."""
    file = run.project.configuration_file(path, notation)
    return file and (refused(run, path.name, file.problem) if file.problem else as_value(run, file.data))


def refused(run: Interpreter, name: str, problem: str) -> Value:
    loss = run.lose("bad_configuration", f"`{name}` was not read: {problem}")
    run.record.losses.append(loss)
    return run.unknown(loss.cause, loss.subject)


def find(run: Interpreter, written: str, notation: Notation | None) -> list[tuple[Path, ConfigurationFile]]:
    """The file that a path means, or all that it may mean if a part of its name is not known."""
    for place in paths.places(run, written):
        if found := list(_matching(run, place, notation)):
            return found
    return []


def alternatives(run: Interpreter, path: Path, data: object) -> list[object]:
    """The files beside it that have much the same keys, any of which may be named in its place."""
    others = (file.data for _, file in _matching(run, path.with_name(f"*{path.suffix}"), None))
    keys = data.keys() if isinstance(data, dict) else set()
    return [each for each in others if isinstance(each, dict) and 2 * len(each.keys() & keys) > len(keys)]


def _matching(run: Interpreter, pattern: Path, notation: Notation | None) -> Iterator[tuple[Path, ConfigurationFile]]:
    listed = run.project.configuration_files(pattern.parent) if "*" in pattern.name else None
    candidates = [pattern] if listed is None else [each for each in listed if fnmatchcase(each.name, pattern.name)]
    for path in candidates[:MOST_ALTERNATIVES]:
        if file := run.project.configuration_file(path, notation):
            yield path, file
