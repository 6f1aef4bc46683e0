"""Hydra's defaults lists, on plain data."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from leakcheck.flow.effects.configuration.overrides import REMOVED, applied, merged, nested
from leakcheck.settings import ConfigurationFile

_MOST_USES = 16
"""Of one file, so that lists which name each other come to an end."""
_SELF = "_self_"
_PACKAGE = re.compile(r"\s*#\s*@package\s+(\S+)")
_CHOICE = re.compile(r"\$\{([^{}]+)\}")


class _Default(NamedTuple):
    group: str
    """From the top of the configuration's folder."""
    package: str
    option: object
    is_choice: bool
    is_override: bool = False
    is_placed: bool = False
    """It names its own package, which the file's heading then cannot change."""
    key: str = ""


class Composition:
    """`read` takes a name such as `model/linear`. `changes` are the command line's."""

    def __init__(self, read: Callable[[str], ConfigurationFile | None], name: str, changes: dict[str, object]) -> None:
        self._read = read
        self._chosen = dict(changes)
        self._uses = Counter[str]()
        self.choices: dict[str, str] = {}
        """The group of each choice, by the key that changes it."""
        self.is_complete = True
        self._options: dict[str, object] = {}
        added = {key: option for key, option in changes.items() if read(f"{key.partition('@')[0]}/{option}")}
        for _ in range(2):  # The first pass finds the choices that later ones refer to.
            self._uses, self.is_complete = Counter(), True
            parts = list(self._expand(_Default(posixpath.dirname(name), "", None, False), name, "", added))
        self.data: dict[Any, Any] = {}
        for part in reversed(parts):
            self.data = merged(self.data, part)
        self.data = applied(self.data, {key: value for key, value in changes.items() if key not in self.choices})
        self.data.pop("hydra", None)

    def _expand(self, default: _Default, name: str, package: str, added: dict[str, object]) -> Iterator[Any]:
        """Last first, as an override comes after what it overrides."""
        name = posixpath.normpath(name)
        self._uses[name] += 1
        file = self._read(name) if self._uses[name] <= _MOST_USES else None
        if file is None or file.problem:
            self.is_complete = self.is_complete and name.startswith("hydra/")
            return
        body = dict(file.data) if isinstance(file.data, dict) else {}
        if not default.is_placed and (heading := _PACKAGE.match(file.heading)):
            package = _within("", heading[1].replace("_group_", default.group.replace("/", ".")))
        listed = body.pop("defaults") if isinstance(body.get("defaults"), list) else []
        entries = [each if each == _SELF else _default(each, posixpath.dirname(name), package) for each in listed]
        entries += [] if _SELF in entries else [_SELF]
        for each in reversed(entries):
            if isinstance(each, _Default) and each.is_override:
                self._chosen.setdefault(each.key, each.option)
        own = {each.key for each in entries if isinstance(each, _Default)}
        # A group that the command line adds comes last.
        entries += [_default({key: None}, "", "") for key in added if key not in own and not self._is_nested(key)]
        for each in reversed(entries):
            if not isinstance(each, _Default):
                yield nested(package, body if isinstance(file.data, dict) else file.data if package else {})
            elif not each.is_override:
                yield from self._follow(each, is_nested=not added)

    def _is_nested(self, key: str) -> bool:
        return self._options.get(f"nested {key}") is True

    def _follow(self, default: _Default, is_nested: bool) -> Iterator[Any]:
        option = default.option
        if default.is_choice:
            self.choices[default.key] = default.group
            option = self._options[default.key] = self._chosen.get(default.key, option)
            self._options[f"nested {default.key}"] = is_nested or self._is_nested(default.key)
        for each in reversed(option if isinstance(option, list) else [option]):
            if each is not None and each is not REMOVED:
                name = _CHOICE.sub(lambda match: str(self._options.get(match[1], match[0])), str(each))
                yield from self._expand(default, posixpath.join(default.group, name), default.package, {})


def _default(entry: object, folder: str, package: str) -> _Default:
    is_choice = isinstance(entry, dict) and bool(entry)
    written, option = next(iter(entry.items())) if isinstance(entry, dict) and entry else (entry, None)
    *words, last = str(written).split() or [""]
    group, is_placed, place = last.partition("@")
    if not is_choice:
        group, option = posixpath.split(group)
    full = posixpath.join(folder, group).strip("/")
    own = _within(package, place if is_placed else group.strip("/").replace("/", "."))
    key = full if own == full.replace("/", ".") else f"{full}@{own or '_global_'}"
    return _Default(full, own, option, is_choice, "override" in words, bool(is_placed), key)


def _within(package: str, inner: str) -> str:
    _, is_global, inner = inner.rpartition("_global_")
    parts = (*([] if is_global else [package]), *inner.split("."))
    return ".".join(part for part in parts if part not in ("", "_here_"))
