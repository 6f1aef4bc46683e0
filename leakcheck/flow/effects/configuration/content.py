"""A committed configuration file as values, which then flow like literals."""

from __future__ import annotations

from pathlib import Path

from leakcheck.flow.domain.values import Const, Items, Mapping, Value
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.settings import Notation


def as_value(run: Interpreter, data: object) -> Value:
    if isinstance(data, dict):
        return Mapping({key: as_value(run, each) for key, each in data.items()})
    if isinstance(data, list):
        items = Items([as_value(run, each) for each in data])
        items.born = run.serial
        return items
    if data is None or isinstance(data, str | int | float):
        return Const(data)
    return run.unknown("dynamic", "a tagged value of a configuration file")


def read(run: Interpreter, path: Path, notation: Notation | None = None) -> Value | None:
    """None if the project commits no such file. One that is refused is unknown, with the cause."""
    file = run.project.configuration_file(path, notation)
    if file is None:
        return None
    if file.problem:
        return run.unknown("bad_configuration", f"`{path.name}` was not read: {file.problem}")
    return as_value(run, file.data)
