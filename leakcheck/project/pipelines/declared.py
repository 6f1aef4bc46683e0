"""Pipelines that are declared in YAML: DVC's stages, MLflow's entry points and Azure ML's jobs."""

from __future__ import annotations

import posixpath
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice, product
from pathlib import Path
from typing import Any

from leakcheck.project.pipelines.shell import commands_in, unknown
from leakcheck.settings import Command, Ports

Read = Callable[[Path], dict[str, Any]]
"""A committed YAML file's top level. Empty if there is none."""

_DVC_FIELD = re.compile(r"\$\{([^{}]+)\}")
_MLFLOW_FIELD = re.compile(r"(?<!\$)\{(\w+)\}")
_AZURE_FIELD = re.compile(r"\$\{\{\s*([\w.-]+)\s*\}\}")
_MOST_REPEATS = 64
"""One more, with an unknown item, stands for the rest."""


def as_dict(data: object) -> dict[Any, Any]:
    return data if isinstance(data, dict) else {}


def _as_list(data: object) -> list[Any]:
    return data if isinstance(data, list) else [] if data is None else [data]


def _at(data: Any, dotted: str) -> Any:
    for key in re.findall(r"[^.\[\]\s]+", dotted):
        data = (dict(enumerate(data)) if isinstance(data, list) else as_dict(data)).get(
            int(key) if key.isdecimal() and isinstance(data, list) else key
        )
    return data


def look_up(data: Any, dotted: str) -> str:
    return str(found) if isinstance(found := _at(data, dotted), str | int | float) else unknown(dotted)


def dvc_stages(path: Path, read: Read) -> Iterator[Command]:
    document, variables = read(path), dict(read(path.with_name("params.yaml")))
    for more in _as_list(document.get("vars")):
        variables |= read(path.parent / more.partition(":")[0]) if isinstance(more, str) else as_dict(more)
    for stage in map(as_dict, as_dict(document.get("stages")).values()):
        repeats = _repeats(stage, variables)
        for repeat in repeats if len(repeats) <= _MOST_REPEATS else [*repeats[:_MOST_REPEATS], {}]:
            yield from _dvc_stage(as_dict(stage.get("do", stage)), path.parent, variables | repeat)


def _repeats(stage: dict[str, Any], variables: dict[str, Any]) -> list[dict[str, Any]]:
    def resolved(value: Any) -> Any:
        field = _DVC_FIELD.fullmatch(value) if isinstance(value, str) else None
        return _at(variables, field[1]) if field else value

    if axes := {name: _as_list(resolved(each)) for name, each in as_dict(stage.get("matrix")).items()}:
        cells = islice(product(*axes.values()), _MOST_REPEATS + 1)
        return [{"item": dict(zip(axes, cell, strict=True))} for cell in cells] or [{}]
    each = resolved(stage.get("foreach"))
    pairs = each.items() if isinstance(each, dict) else enumerate(each) if isinstance(each, list) else ()
    return [{"key": key, "item": item} for key, item in pairs] or [{}]


def _dvc_stage(stage: dict[str, Any], folder: Path, variables: dict[str, Any]) -> Iterator[Command]:
    def filled(text: object) -> str:
        return _DVC_FIELD.sub(lambda match: look_up(variables, match[1]), str(text))

    def paths(key: str) -> tuple[str, ...]:
        names = (name for each in _as_list(stage.get(key)) for name in (each if isinstance(each, dict) else [each]))
        return tuple(posixpath.normpath(posixpath.join(folder.as_posix(), filled(name))) for name in names)

    folder /= filled(stage.get("wdir", "."))
    for line in _as_list(stage.get("cmd")):
        for command in commands_in(filled(line), folder):
            yield command._replace(inputs=paths("deps"), outputs=paths("outs"))


def mlflow_entry_points(path: Path, read: Read) -> Iterator[Command]:
    for name in as_dict(read(path).get("entry_points")):
        yield from mlflow_entry_point(path, read, name, {})


def mlflow_entry_point(path: Path, read: Read, name: str, given: Mapping[str, str]) -> Iterator[Command]:
    entry_point = as_dict(as_dict(read(path).get("entry_points")).get(name))
    declared = as_dict(entry_point.get("parameters"))
    values = {key: as_dict(each).get("default") for key, each in declared.items()} | dict(given)
    text = str(entry_point.get("command", f"python {name}"))
    extra = tuple(word for key, value in given.items() if key not in declared for word in (f"--{key}", value))
    # A value stays one word, whatever it holds.
    for command in commands_in(text, path.parent):
        words = (_MLFLOW_FIELD.sub(lambda match: look_up(values, match[1]), word) for word in command.arguments)
        yield command._replace(arguments=(*words, *extra))


def azure_jobs(path: Path, read: Read, files: Iterable[Path]) -> Iterator[Command]:
    """Each output is a folder of its own, named after its job. A registered component may be among the files."""
    document = read(path)
    jobs = {name: as_dict(job) for name, job in as_dict(document.get("jobs")).items()}
    store = f"azureml:/{path.stem}"

    def location(value: Any, fallback: str, depth: int = 0) -> str:
        value = value.get("path", value.get("default")) if isinstance(value, dict) else value
        if not (field := _AZURE_FIELD.fullmatch(str(value))):
            return fallback if value is None else str(value)
        *owner, kind, name = f"..{field[1]}".split(".")
        holder = jobs.get(owner[-1], {}) if "jobs" in owner else document
        place = f"{store}/{owner[-1]}/{name}" if kind == "outputs" else unknown(name)
        return place if depth > 3 else location(as_dict(holder.get(kind)).get(name), place, depth + 1)

    for job_name, job in jobs.items() or ([("job", document)] if document.get("type") != "command" else []):
        component, folder = _component(job, path.parent, read, files)
        ports = {
            kind: {
                name: location(value, f"{store}/{job_name}/{name}" if kind == "outputs" else unknown(str(name)))
                for name, value in (as_dict(component.get(kind)) | as_dict(job.get(kind))).items()
            }
            for kind in ("inputs", "outputs")
        }
        inputs, outputs = (tuple(each.values()) for each in ports.values())
        code = folder / str(component.get("code", "."))
        for command in azure_commands(str(component.get("command", "")), code, ports):
            yield command._replace(inputs=inputs, outputs=outputs, objective=_objective(job_name, job, jobs))


def _objective(name: str, job: dict[str, Any], jobs: Mapping[str, dict[str, Any]]) -> str:
    """Of a sweep, unless a later job takes its winner along with other data, and so may score it."""
    given = ([str(each) for each in as_dict(other.get("inputs")).values()] for other in jobs.values())
    later = (each for inputs in given if f".jobs.{name}." in str(inputs) for each in inputs)
    if any(f".jobs.{name}." not in each and re.search(r"\$\{\{|/|azureml:", each) for each in later):
        return ""
    return str(as_dict(job.get("objective")).get("primary_metric", ""))


def azure_commands(text: str, folder: Path, ports: Ports) -> Iterator[Command]:
    text = re.sub(r"\$\[\[|\]\]", "", " ".join(text.split()))  # The brackets of an optional argument.
    return commands_in(_AZURE_FIELD.sub(lambda match: shlex.quote(look_up(ports, match[1])), text), folder)


def _component(job: dict[str, Any], folder: Path, read: Read, files: Iterable[Path]) -> tuple[dict[str, Any], Path]:
    component = job.get("component", job.get("trial", job))
    if not isinstance(component, str):
        return as_dict(component), folder
    file = folder / component.removeprefix("file:")
    if registered := re.match(r"azureml:([\w-]+)", component):
        file = next((each for each in files if read(each).get("name") == registered[1]), file)
    return read(file), file.parent
