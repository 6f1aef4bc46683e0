"""A configuration that is composed of a folder's files, and objects that it names by `_target_`."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import Any

from leakcheck.flow.domain.objects import Partial
from leakcheck.flow.domain.values import HOLE, NONE, Arguments, Const, Items, Library, Mapping, OneOf, Value, text_of
from leakcheck.flow.effects.configuration import content, holders, interpolation, overrides
from leakcheck.flow.effects.configuration.commands import enter_with
from leakcheck.flow.effects.configuration.composition import Composition
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import imports, paths, records
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import spelled, truth
from leakcheck.settings import ConfigurationFile

_COMPOSE = "folder:config_path name:config_name words:overrides function"
_NAME_FLAGS = ("--config-name", "-cn")
_FOLDER_FLAGS = ("--config-path", "-cp", "--config-dir", "-cd")


@effect("compose", "Composes a configuration, or hands it to the function that it decorates.", _COMPOSE, "decorates")
def _compose(call: Invocation) -> Value:
    run, name = call.run, text_of(call.given("name"))
    if not call.flag("decorates"):
        listed = call.given("words")
        words = [spelled(run, word) for word in listed.items] if type(listed) is Items else []
        folder = run.remember("configuration folder", list[Path])[-1:] or [run.script.parent]
        value = _composed(run, folder[0], name, words)
        return value if listed is None or (type(listed) is Items and listed.exact) else holders.doubted(value)
    if not (function := call.given("function")):
        qualified = Library(f"{call.entry.module}.{call.name}")
        kept = {str(call.entry.places(slot)[-1]): call.given(slot) or NONE for slot in ("folder", "name")}
        return Partial(qualified, Arguments([], kept))
    words = run.argv or []
    folder_given = _flag(words, _FOLDER_FLAGS)
    where = _folder(run, Const(folder_given) if folder_given else call.given("folder"))
    return enter_with(run, function, Arguments.of(_composed(run, where, _flag(words, _NAME_FLAGS) or name, words)))


@effect("configuration_folder", "Says where configurations are composed from.", "folder:0:config_path:config_dir")
def _configuration_folder(call: Invocation) -> Value:
    call.run.remember("configuration folder", list[Path]).append(_folder(call.run, call.given("folder")))
    return NONE


@effect("store", "Keeps a record as a configuration to compose.", "name:0:name node:1:node group:2:group package")
def _store(call: Invocation) -> Value:
    name = "/".join(filter(None, (text_of(call.given("group")), text_of(call.given("name")))))
    node = _plain(holders.as_nested(call.run, call.given("node") or NONE))
    package = text_of(call.given("package"))
    _stored(call.run)[name] = ConfigurationFile(node, heading=f"# @package {package}" if package else "")
    return NONE


def _stored(run: Interpreter) -> dict[str, ConfigurationFile]:
    return run.remember("stored configurations", dict)


def _plain(value: Value, depth: int = 0) -> Any:
    if type(value) is Mapping and depth < interpolation.DEEPEST:
        return {key: _plain(each, depth + 1) for key, each in value.entries.items()}
    if type(value) is Items and value.exact and depth < interpolation.DEEPEST:
        return [_plain(each, depth + 1) for each in value.items]
    return value.value if type(value) is Const and not value.assumed else value


def _flag(words: list[str], flags: tuple[str, ...]) -> str | None:
    split = [part for word in words for part in (word.split("=", 1) if word[:1] == "-" else [word])]
    return next((value for flag, value in pairwise(split) if flag in flags), None)


def _folder(run: Interpreter, given: Value | None) -> Path:
    """From the file that names it."""
    here, written = run.scope.module.path.parent, spelled(run, given) if given else "."
    places = [*([] if HOLE in written else [here / written]), *paths.places(run, f"{written}/.")]
    return next((place for place in places if run.project.configuration_files(place)), here)


def _composed(run: Interpreter, folder: Path, name: str | None, words: list[str]) -> Value:
    files: dict[str, ConfigurationFile | None] = {}

    def read(name: str) -> ConfigurationFile | None:
        name = name.removesuffix(".yaml")
        if name not in files:
            found = None if HOLE in name else run.project.configuration_file(folder / f"{name}.yaml")
            files[name] = found or _stored(run).get(name)
        return files[name]

    if name is None or read(name) is None:
        return content.refused(run, f"{name or 'config'}.yaml", "it was not found") if name else Mapping()
    changes = overrides.parsed(words)
    chosen = Composition(read, name, changes)
    for each, file in files.items():
        if file and file.problem:
            content.refused(run, f"{each}.yaml", file.problem)
    options = [
        {key: file.stem}
        for key, group in chosen.choices.items()
        for file in run.project.configuration_files(folder / group)
    ]
    others = [Composition(read, name, changes | option).data for option in options[: content.MOST_ALTERNATIVES]]
    if len(options) > content.MOST_ALTERNATIVES or not chosen.is_complete:
        others.append({})
    return interpolation.resolved(run, content.as_value(run, chosen.data, others))


@effect("instantiate", "Calls what a configuration names as its `_target_`.", "data:0:config")
def _instantiate(call: Invocation) -> Value:
    config = holders.as_nested(call.run, call.given("data") or NONE)
    keywords = {name: value for name, value in call.arguments.keywords.items() if name != "config"}
    if type(config) is OneOf:
        config = config.options[0]
    if type(config) is not Mapping:
        return call.run.libraries.call_unknown(call.run, "the `_target_` of a configuration", call.arguments, "dynamic")
    whole = Mapping(config.entries | dict(keywords.items()), exact=call.arguments.spread is None)
    return _built(call.run, whole, call.arguments.positional[1:], 0)


def _built(run: Interpreter, node: Value, positional: list[Value], depth: int) -> Value:
    if depth > interpolation.DEEPEST or not _names_target(node, depth):
        return node
    if type(node) is Items:
        return Items([_built(run, each, [], depth + 1) for each in node.items], node.kind, node.exact)
    assert type(node) is Mapping
    entries = dict(node.entries)
    target, is_partial, recurs, _ = (
        entries.pop(f"_{key}_", None) for key in ("target", "partial", "recursive", "convert")
    )
    if recurs is None or truth(recurs) is not False:
        entries = {key: _built(run, each, [], depth + 1) for key, each in entries.items()}
    listed = entries.pop("_args_", None)
    built = Mapping(entries)
    if target is None:
        return built
    built.exact = node.exact or depth > 0
    function = imports.locate(run, text) if (text := text_of(target)) else target
    arguments = records.keywords_of(built)._replace(positional=positional or (listed.children() if listed else []))
    return (
        Partial(function, arguments)
        if type(is_partial) is Const and is_partial.value
        else run.call(function, arguments)
    )


def _names_target(node: Value, depth: int) -> bool:
    if type(node) is Mapping and "_target_" in node.entries:
        return True
    inner = node.children() if isinstance(node, Mapping | Items) and depth < interpolation.DEEPEST else ()
    return any(_names_target(each, depth + 1) for each in inner)
