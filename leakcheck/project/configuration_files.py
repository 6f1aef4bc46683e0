"""The YAML, JSON, TOML and INI files that a project commits, as plain data. No message quotes what they hold."""

from __future__ import annotations

import os
from collections.abc import Callable
from itertools import takewhile
from pathlib import Path
from typing import Any

from leakcheck.project.cache import digest
from leakcheck.project.discovery import Discovery, is_program_name
from leakcheck.project.files import Files
from leakcheck.project.layout import Layouts
from leakcheck.project.pipelines.files import kind_of
from leakcheck.settings import NOTATIONS, ConfigurationFile, Notation

LARGEST_FILE = 1_000_000
_MOST_VALUES = 20_000
_DEEPEST = 50


class _RefusedError(Exception):
    pass


class _TooLargeError(_RefusedError):
    pass


def is_configuration_name(name: str) -> bool:
    return os.path.splitext(name)[1].lower() in NOTATIONS


def is_settings_name(name: str) -> bool:
    """Whether a file of this name may steer a program, as its configuration or its pipeline."""
    return is_configuration_name(name) or (kind_of(name) is not None and not is_program_name(name))


class ConfigurationFiles:
    def __init__(self, files: Files, layouts: Layouts, discovery: Discovery) -> None:
        self._files = files
        self._layouts = layouts
        self._discovery = discovery
        self._bytes: dict[Path, bytes] = {}
        self._parsed: dict[tuple[Path, Notation], ConfigurationFile] = {}

    def digest(self, entry: Path, path: Path) -> str | None:
        """None if the entry's project does not commit such a file."""
        return digest(self._read(path)) if self._is_committed(entry, path) else None

    def content(self, path: Path, notation: Notation) -> ConfigurationFile:
        if (path, notation) not in self._parsed:
            self._parsed[path, notation] = _parse(self._read(path), notation)
        return self._parsed[path, notation]

    def text(self, entry: Path, path: Path) -> str:
        """Empty if the project does not commit it, or it is too large."""
        data = self._read(path) if self._is_committed(entry, path) else b""
        return data.decode("utf-8-sig", errors="replace") if len(data) <= LARGEST_FILE else ""

    def in_folder(self, entry: Path, folder: Path) -> list[Path]:
        if not self._layouts.holds(entry, folder):
            return []
        paths = (folder / name for name in sorted(self._files.names_in(str(folder))) if is_configuration_name(name))
        return [path for path in paths if self._is_committed(entry, path)]

    def _is_committed(self, entry: Path, path: Path) -> bool:
        if not self._files.exists(str(path)) or not self._layouts.holds(entry, path):
            return False
        is_secret = any("env" in each.name.lower().split(".")[1:] for each in (path, path.resolve()))
        return not is_secret and not self._discovery.is_ignored(path)

    def _read(self, path: Path) -> bytes:
        if path not in self._bytes:
            self._bytes[path] = self._files.first_bytes(path, LARGEST_FILE + 1)
        return self._bytes[path]


def _parse(data: bytes, notation: Notation) -> ConfigurationFile:
    try:
        if len(data) > LARGEST_FILE:
            raise _TooLargeError(f"its size is over the limit of {LARGEST_FILE // 1_000_000} MB")
        text = data.decode("utf-8-sig", errors="replace")
        content = _PARSERS[notation](text)
        _check_size(content)
        return ConfigurationFile(content, heading="\n".join(takewhile(_is_comment, text.splitlines())))
    except _RefusedError as error:
        return ConfigurationFile(None, str(error), isinstance(error, _TooLargeError))
    except (ValueError, RecursionError) as error:
        return ConfigurationFile(None, _malformed(notation, getattr(error, "lineno", None)))


def _is_comment(line: str) -> bool:
    return line.lstrip()[:1] in ("", "#")


def _malformed(notation: Notation, line: int | None) -> str:
    return f"it is not valid {notation.upper()}" + (f" at line {line}" if line else "")


def _check_size(content: object) -> None:
    level, count = [content], 0
    for depth in range(_DEEPEST + 2):
        count += len(level)
        _check_limits(count, depth if level else 0)
        level = [
            inner
            for each in level
            if isinstance(each, dict | list)
            for inner in (each.values() if isinstance(each, dict) else each)
        ]


def _check_limits(count: int, depth: int) -> None:
    if count > _MOST_VALUES:
        raise _TooLargeError(f"it expands to more than {_MOST_VALUES:,} values")
    if depth > _DEEPEST:
        raise _RefusedError(f"it is nested more than {_DEEPEST} deep")


def _yaml(text: str) -> object:
    import yaml

    loader: Any = type("Loader", (getattr(yaml, "CSafeLoader", yaml.SafeLoader),), {})
    loader.add_constructor(None, lambda *_: ...)
    loader.add_constructor("tag:yaml.org,2002:python/tuple", loader.construct_yaml_seq)
    loader.add_constructor("tag:yaml.org,2002:timestamp", loader.construct_yaml_str)
    try:
        _check_expansion(yaml.parse(text, loader))
        return yaml.load(text, loader)
    except (yaml.YAMLError, LookupError, TypeError) as error:  # The last two come of a value that belies its tag.
        mark = getattr(error, "problem_mark", None)
        raise _RefusedError(_malformed("yaml", mark and mark.line + 1)) from None


def _check_expansion(events: Any) -> None:
    """Count each alias as all that it stands for, before anything is built."""
    import yaml

    count, sizes, opened = 0, {}, []
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
            sizes[event.anchor] = _MOST_VALUES  # What holds itself has no end.
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        _check_limits(count // 2, len(opened))  # Keys and ends are events too.


def _json(text: str) -> object:
    import json

    return json.loads(text)


def _toml(text: str) -> object:
    import tomllib

    return tomllib.loads(text)


def _ini(text: str) -> object:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    parser.optionxform = str  # type: ignore[method-assign, assignment]
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:  # The last, if a key with no value is continued.
        raise _RefusedError(_malformed("ini", getattr(error, "lineno", None))) from None
    _check_limits(len(parser) * len(parser.defaults()), 0)
    return {name: dict(section) for name, section in parser.items()}


_PARSERS: dict[Notation, Callable[[str], object]] = {"yaml": _yaml, "json": _json, "toml": _toml, "ini": _ini}
