"""Graphs of functions whose inputs and outputs are the names of a catalog, as in Kedro."""

from __future__ import annotations

import copy
import re
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from leakcheck.flow.domain.values import INERT, NONE, Arguments, Const, Items, Mapping, Value
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.configuration import content
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.pipelines import graph
from leakcheck.flow.effects.pipelines.graph import Ports, Stage, Store

_EVERY_PARAMETER, _PARAMETER = "parameters", "params:"
_FIELD = re.compile(r"\{[^{}]*\}")


class Catalog(Store):
    """Also gives the committed parameters, and the data sets that lie in files."""

    def __init__(self, call: Invocation) -> None:
        super().__init__(call.run, call.entry.library)
        self._loaders = call.constant("loaders")
        folders = (above / str(call.constant("folder")) for above in call.run.scope.module.path.parents)
        self._folder = next(filter(call.run.project.is_folder, folders), None)

    def read(self, name: str) -> Value | None:
        if name == _EVERY_PARAMETER or name.startswith(_PARAMETER):
            return self._parameter(name)
        if found := super().read(name):
            return found
        kind = str(self._data_set(name).get("type", "other")).split(".")[-2:][0]
        return self.run.call_library(f"{self._loaders}.{kind}", Arguments.of(Const(self._file(name) or name)))

    def write(self, name: str, value: Value) -> None:
        super().write(name, value)
        if path := self._file(name):
            handoffs.save(self.run, path, value)

    def key(self, name: str) -> str:
        return name.partition("@")[0]  # What follows only says in which form it is read.

    def _data_set(self, name: str) -> dict[str, Any]:
        """Its own entry, or else that of the most specific factory that fits."""
        if isinstance(found := self._data_sets.get(name), dict):
            return found
        for pattern in self._factories:
            first, *inner, last = map(re.escape, _FIELD.split(pattern))
            # Each field ends as early as it can. Trying anything else would never help, and could take very long.
            expression = "".join([first, *(f"(?>(.+?){text})" for text in inner), f"(.+){last}"])
            if match := re.fullmatch(expression, name, re.IGNORECASE):
                fields = dict(zip(_FIELD.findall(pattern), match.groups(), strict=True))
                return {key: _filled(str(each), fields) for key, each in self._data_sets[pattern].items()}
        return {}

    @cached_property
    def _factories(self) -> list[str]:
        names = (str(name) for name, entry in self._data_sets.items() if isinstance(entry, dict))
        patterns = (name for name in names if _FIELD.search(name))
        return sorted(patterns, key=lambda each: (-len(_FIELD.sub("", each)), -each.count("{"), each))

    def _file(self, name: str) -> str:
        return str(self._data_set(name).get("filepath") or "")

    def _parameter(self, name: str) -> Value:
        found: Any = self._parameters
        keys = name.removeprefix(_PARAMETER)
        for key in () if name == _EVERY_PARAMETER else [keys] if keys in found else keys.split("."):
            if not isinstance(found, dict) or key not in found:
                return self.run.unknown("dynamic", f"`{name}`")
            found = found[key]
        return content.as_value(self.run, _without_templates(found))

    @cached_property
    def _data_sets(self) -> dict[str, Any]:
        return self._merged("catalog")

    @cached_property
    def _parameters(self) -> dict[str, Any]:
        return self._merged(_EVERY_PARAMETER)

    def _merged(self, start: str) -> dict[str, Any]:
        if self._folder is None:
            return {}
        project = self.run.project
        paths: list[Path] = [path for path in project.configuration_files(self._folder) if path.name.startswith(start)]
        files = map(project.configuration_file, [*paths, *project.configuration_files(self._folder / start)])
        return {key: each for file in files if file and isinstance(file.data, dict) for key, each in file.data.items()}


def _filled(text: str, fields: dict[str, str]) -> str:
    return _FIELD.sub(lambda field: fields.get(field[0], field[0]), text)


def _without_templates(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _without_templates(each) for key, each in data.items()}
    if isinstance(data, list):
        return [_without_templates(each) for each in data]
    return ... if isinstance(data, str) and data.startswith("${") and data.endswith("}") else data


def _ports(call: Invocation, slot: str, single: int | None) -> Ports:
    given = call.given(slot)
    if type(given) is Mapping:
        return {key: handoffs.path_of(call.run, name) for key, name in given.entries.items()}
    if type(given) is Items:
        return {index: handoffs.path_of(call.run, name) for index, name in enumerate(given.items)}
    return {single: handoffs.path_of(call.run, given)} if given else {}


def _catalog(call: Invocation) -> Catalog:
    return call.run.remember(("catalog", call.run.scope.module.path), lambda: Catalog(call))


@effect("data_set", "Reads a data set of the catalog, or writes one.", "name:0:name:ds_name data", "folder loaders")
def _data_set(call: Invocation) -> Value:
    name = handoffs.path_of(call.run, call.given("name"))
    if data := call.given("data"):
        _catalog(call).write(name, data)
        return NONE
    return _catalog(call).read(name) or INERT


@effect("node", "Makes a stage of a function.", "function:0:func inputs:1:inputs outputs:2:outputs", "folder loaders")
def _node(call: Invocation) -> Value:
    run = call.run
    work = partial(run.call, call.given("function") or INERT)
    return graph.declare(run, Stage(_catalog(call), work, _ports(call, "inputs", 0), _ports(call, "outputs", None)))


@effect("graph", "Joins stages, perhaps under other names.", "stages:0:nodes:pipe inputs outputs parameters namespace")
def _graph(call: Invocation) -> Value:
    stages = graph.stages_in(call.given("stages"))
    names = _renamings(call, "inputs") | _renamings(call, "outputs")
    names |= {_as_parameter(old): _as_parameter(new) for old, new in _renamings(call, "parameters").items()}
    namespace = handoffs.path_of(call.run, call.given("namespace")) if call.given("namespace") else ""
    if not names and not namespace:
        return Items([*stages])

    def renamed(name: str) -> str:
        stem, at, form = name.partition("@")
        if name in names or stem in names:
            return names.get(name) or names[stem] + at + form
        if not namespace or name == _EVERY_PARAMETER:
            return name
        kind = _PARAMETER if name.startswith(_PARAMETER) else ""
        return f"{kind}{namespace}.{name.removeprefix(kind)}"

    twins = [copy.copy(stage) for stage in stages]
    for twin in twins:
        twin.inputs, twin.outputs = ({k: renamed(n) for k, n in each.items()} for each in (twin.inputs, twin.outputs))
    call.run.stages = [*(stage for stage in call.run.stages if stage not in stages), *twins]
    return Items([*twins])


def _renamings(call: Invocation, slot: str) -> dict[str, str]:
    """A name by itself stays as it is."""
    is_mapping = type(call.given(slot)) is Mapping
    return {str(old) if is_mapping else new: new for old, new in _ports(call, slot, None).items()}


def _as_parameter(name: str) -> str:
    return name if name == _EVERY_PARAMETER or name.startswith(_PARAMETER) else _PARAMETER + name
