"""Library tables as data, and the shipped ones. A shipped table is read when it is first needed."""

from __future__ import annotations

import re
import tomllib
from functools import cache
from typing import Any, NamedTuple

from leakcheck.catalogue import RULES_FOLDER
from leakcheck.knowledge.roles import usual_places

COMMON = "common"
BUILTINS = "builtins"
STANDARD_LIBRARY = "stdlib"
NAME_SECTIONS = ("aliases", "implicit", "data_of", "networks_of")
_ENTRY_HEADER = "\n[[entry]]"
_FOLDER = RULES_FOLDER / "libraries"


class TableError(Exception):
    pass


class Entry(NamedTuple):
    role: str
    names: tuple[str, ...]
    module: str | None
    """For functions and classes."""
    on: str | None
    """For methods: `data`, `estimator`, the role of the object, or the full name of its class or module."""
    attribute: bool
    args: dict[str, tuple[int | str, ...]]
    """Those that the table gives. `places` knows the role's usual ones too."""
    defaults: dict[str, object]
    when: dict[str, list[object]]
    library: str

    @property
    def is_wildcard(self) -> bool:
        return self.names == ("*",)

    def places(self, slot: str) -> tuple[int | str, ...]:
        """The positions and keywords at which an argument is looked for."""
        return self.args[slot] if slot in self.args else usual_places(self.role).get(slot, ())

    def written_places(self, slot: str) -> tuple[int | str, ...]:
        """As a call is written, where a method's table is not among the arguments."""
        return tuple(at - 1 if isinstance(at, int) and self.on == "data" else at for at in self.places(slot))

    def paths_to(self, name: str) -> tuple[str, ...]:
        """What `on` can call an object that this name makes: its class, then each module around that."""
        return _with_parents(f"{self.module}.{name}") if self.module else ()

    def covers(self, module: str) -> bool:
        """Whether that is the entry's module, or lies inside it."""
        return f"{module}.".startswith(f"{self.module}.")


@cache
def _with_parents(dotted: str) -> tuple[str, ...]:
    parts = dotted.split(".")
    return tuple(".".join(parts[:end]) for end in range(len(parts), 1, -1))


class Table(NamedTuple):
    entries: list[Entry]
    aliases: dict[str, str]
    implicit: dict[str, str]
    data_of: dict[str, str]
    networks_of: dict[str, str]
    words: dict[str, tuple[str, ...]]


def build_table(document: dict[str, Any], name: str) -> Table:
    aliases, implicit, data_of, networks_of = (dotted_keys(document.get(key, {})) for key in NAME_SECTIONS)
    words = {kind: split_names(names) for kind, names in document.get("words", {}).items()}
    entries = [_entry(fields, name) for fields in document.get("entry", [])]
    return Table(entries, aliases, implicit, data_of, networks_of, words)


def dotted_keys(section: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Undo the nesting that TOML makes of a dotted key without quotes."""
    flat: dict[str, Any] = {}
    for key, value in section.items():
        flat |= dotted_keys(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
    return flat


def split_names(names: str | list[str]) -> tuple[str, ...]:
    return tuple((names if isinstance(names, str) else " ".join(names)).split())


def _entry(fields: dict[str, Any], table: str) -> Entry:
    module = fields.get("module")
    return Entry(
        fields["role"],
        split_names(fields["names"]),
        module,
        fields.get("on"),
        fields.get("attribute", False),
        {slot: tuple(places) for slot, places in fields.get("args", {}).items()},
        fields.get("defaults", {}),
        fields.get("when", {}),
        module.partition(".")[0] if module else table,
    )


@cache
def shipped_names() -> frozenset[str]:
    return frozenset(path.stem for path in _FOLDER.glob("*.toml"))


@cache
def shipped_table(name: str) -> Table:
    """Not validated here: the tests do that."""
    return build_table(tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8")), name)


def shipped_entries() -> list[Entry]:
    return [entry for name in sorted(shipped_names()) for entry in shipped_table(name).entries]


def shipped_entries_matching(pattern: re.Pattern[str]) -> list[Entry]:
    """Parses only the entries whose text matches, which takes a fraction of the time of all."""
    entries = []
    for name in sorted(shipped_names()):
        _, *texts = (_FOLDER / f"{name}.toml").read_text(encoding="utf-8").split(_ENTRY_HEADER)
        wanted = "".join(_ENTRY_HEADER + text for text in texts if pattern.search(text))
        entries += build_table(tomllib.loads(wanted), name).entries
    return entries
