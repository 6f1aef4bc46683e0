"""Reading YAML, JSON, TOML and INI files."""

from __future__ import annotations

import posixpath
import re
from pathlib import Path
from typing import Any, cast

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.values import HOLE, NONE, VARYING, Const, Handle, Items, Mapping, Value, flattened, text_of
from leakcheck.flow.effects import handoffs
from leakcheck.flow.effects.configuration import content, interpolation
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.language import containers
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.settings import NOTATIONS, ConfigurationFile, Notation

_LONGEST_SETTING = 100
_INI_REFERENCE = re.compile(r"%\((?P<key>[^)]+)\)s|\$\{(?:(?P<section>[^:}]+):)?(?P<option>[^}]+)\}")
_INI_TRUTHS = {"1": True, "yes": True, "true": True, "on": True, "0": False, "no": False, "false": False, "off": False}


@effect("configuration", "Reads a configuration file.", "path:0", "notation takes_path interpolates key member formats")
def _configuration(call: Invocation) -> Value:
    given = call.given("path") or call.get("path") or NONE
    if not (call.flag("takes_path") or (type(given) is Handle and given.role == "file")):
        if call.name == "load":
            return _as_data(call)
        return call.run.libraries.call_unknown(call.run, f"{call.entry.module}.{call.name}", call.arguments)
    value = load(call.run, given, cast("Notation | None", call.constant("notation"))) or _absent(call, given)
    if call.flag("member") and type(value) is Mapping:
        return Mapping(value.entries | {call.constant("member"): value})
    return interpolation.resolved(call.run, value) if call.flag("interpolates") else value


def _absent(call: Invocation, source: Value) -> Value:
    """JSON may be data, and any file may be another program's output. The rest are settings that we cannot see."""
    path = handoffs.path_of(call.run, source)
    if call.constant("notation") == "json" or handoffs.saved(call.run, path):
        return _as_data(call)
    name = "" if HOLE in path else f"`{posixpath.basename(path)}` "
    settings = call.run.unknown("bad_configuration", f"{name}was not found in the project")
    settings.trail = "configuration", path
    return settings


def _as_data(call: Invocation) -> Value:
    entry = call.entry._replace(role="load")
    return EFFECTS["load"](Invocation(call.run, entry, call.name, call.arguments, call.receiver))


def load(run: Interpreter, source: Value, notation: Notation | None) -> Value | None:
    """None for what is no committed configuration, such as data or another program's output."""
    given = (source.made.given("path") if type(source) is Handle else source) or Value()
    spellings = [handoffs.path_of(run, each) for each in flattened(given)] or ["."]
    written = spellings[0]
    found = next(filter(None, (_candidates(run, each, notation) for each in spellings)), [])
    if not found:
        return _guessed(run, notation) if _is_unknown(posixpath.basename(written)) else None
    (path, file), *others = found
    if notation == "json" and (_holds_data(file) or handoffs.saved(run, written)):
        return None
    if file.problem:
        return content.refused(run, path.name, file.problem)
    if others:
        return content.any_of(run, [each.data for _, each in found if not each.problem])
    is_certain = type(given) is Const and not given.assumed
    return content.as_value(run, file.data, [] if is_certain else content.alternatives(run, path, file.data))


def _candidates(run: Interpreter, written: str, notation: Notation | None) -> list[tuple[Path, ConfigurationFile]]:
    folder, name = posixpath.split(written)
    if HOLE in name and (
        not folder or folder.endswith(HOLE) or (VARYING in name and run.repeats() and notation == "json")
    ):
        return []
    if not _is_unknown(name):
        return content.find(run, written, None if _tells_notation(name) else notation)
    found = content.find(run, written, None) if notation != "json" else []
    return [(path, file) for path, file in found if notation in (None, NOTATIONS[path.suffix.lower()])]


def _is_unknown(name: str) -> bool:
    return name.startswith(HOLE) and name.endswith(HOLE)


def _tells_notation(name: str) -> bool:
    return NOTATIONS.get(posixpath.splitext(name)[1].lower(), "ini") != "ini"


def _guessed(run: Interpreter, notation: Notation | None) -> Value | None:
    """JSON is too often something else. What is guessed decides no branch."""
    path = assumptions.usual_configuration(run) if notation != "json" else None
    file = run.project.configuration_file(path) if path and notation in (None, NOTATIONS[path.suffix.lower()]) else None
    return content.as_value(run, file.data, [{}]) if file and not file.problem else None


def _holds_data(file: ConfigurationFile) -> bool:
    if file.problem or not isinstance(file.data, dict):
        return file.is_too_large or not file.problem
    waiting: list[Any] = [file.data]
    for each in waiting:
        inner = list(each.values() if isinstance(each, dict) else each)
        if len(inner) > _LONGEST_SETTING:
            return True
        waiting += [part for part in inner if isinstance(part, dict | list)]
    return False


@effect("file_text", "Reads all of an open file.", "", "", ("file",))
def _file_text(call: Invocation) -> Value:
    """The text of a configuration file is on its way to a parser, so the file stands for it."""
    suffix = posixpath.splitext(handoffs.path_of(call.run, call.receiver))[1].lower()
    return call.receiver if call.receiver and suffix in NOTATIONS else _as_data(call)


@effect("sections", "Makes an INI parser, or calls its method.", "data:0 key:1 option:2 fallback", "reads gives")
def _sections(call: Invocation) -> Value:
    parser = call.given("data")
    if not (call.flag("reads") or call.flag("gives")) or type(parser) is not Mapping:
        return _with_methods(call, Mapping())
    key = call.given("key") or NONE
    if not call.flag("reads"):
        return _option(call, parser, key)
    for source in key.items if type(key) is Items else [key]:
        sections = load(call.run, source, "ini")
        if type(sections) is not Mapping:
            call.run.edit(parser).exact = False
            continue
        for name, section in sections.entries.items():
            known = parser.entries.get(name)
            earlier = known.entries if type(known) is Mapping else {}
            options = {k: _substituted(v, sections, section) for k, v in cast("Mapping", section).entries.items()}
            lowered = {str(k).lower(): v for k, v in options.items()}
            containers.put(call.run, parser, Const(name), _with_methods(call, Mapping(earlier | options | lowered)))
    return Rowless()


def _with_methods(call: Invocation, mapping: Mapping) -> Mapping:
    mapping.methods = f"{call.entry.library}.ConfigParser"
    return mapping


def _option(call: Invocation, parser: Mapping, key: Value) -> Value:
    """Of a section, or of the parser by section and name."""
    found, second = _entry(parser, text_of(key)), call.given("option")
    if type(found) is Mapping and second:
        found, second = _entry(found, text_of(second)), None
    if found is None:
        fallback = call.given("fallback") or second
        return fallback.widened() if type(fallback) is Const else call.run.unknown("dynamic", "a value")
    if (gives := call.constant("gives")) == "text":
        return found
    text = (text_of(found) or "").lower() if type(found) is Const and found.is_exact() else ""
    if gives == "truth":
        return Const(_INI_TRUTHS[text]) if text in _INI_TRUTHS else Rowless()
    if not re.fullmatch(r"-?\d{1,15}(\.\d+)?", text):
        return Rowless()
    return Const(float(text) if "." in text else int(text))


def _entry(mapping: Value | None, key: str | None) -> Value | None:
    return mapping.entries.get(key) or mapping.entries.get(key.lower()) if key and type(mapping) is Mapping else None


def _substituted(value: Value, sections: Mapping, section: Value) -> Value:
    def referred(match: re.Match[str]) -> str:
        home = _entry(sections, match["section"]) if match["section"] else section
        return text_of(_entry(home, match["key"] or match["option"])) or match[0]

    if type(value) is not Const or not isinstance(text := value.value, str):
        return value
    for _ in range(interpolation.DEEPEST):
        text = _INI_REFERENCE.sub(referred, text, count=4) if len(text) < interpolation.LONGEST else text
    return Const(text).widened() if value.assumed or _INI_REFERENCE.search(text) else Const(text)
