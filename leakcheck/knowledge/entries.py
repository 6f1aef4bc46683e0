"""Reading and validating one library table."""

from __future__ import annotations

import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from leakcheck.knowledge.roles import RECEIVERS, ROLES

_ENTRY_KEYS = {
    "role": str,
    "names": str,
    "module": str,
    "on": str,
    "attribute": bool,
    "args": dict,
    "defaults": dict,
    "when": dict,
}
_SECTIONS = ("aliases", "implicit", "data_of", "networks_of", "words")
_TABLE_KEYS: dict[str, type] = {"entry": list, **dict.fromkeys(_SECTIONS, dict)}


class TableError(Exception):
    pass


class Entry(NamedTuple):
    role: str
    names: tuple[str, ...]
    module: str | None
    """For functions and classes."""
    on: str | None
    """For methods: `data`, `estimator`, or the role of the object."""
    attribute: bool
    args: dict[str, tuple[int | str, ...]]
    defaults: dict[str, object]
    when: dict[str, list[object]]
    library: str

    @property
    def is_wildcard(self) -> bool:
        return self.names == ("*",)

    def places(self, slot: str) -> tuple[int | str, ...]:
        """The positions and keywords at which an argument is looked for."""
        return self.args.get(slot, ())


class Table(NamedTuple):
    entries: list[Entry]
    aliases: dict[str, str]
    implicit: dict[str, str]
    data_of: dict[str, str]
    networks_of: dict[str, str]
    words: dict[str, str]


def read_table(path: Path) -> Table:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_keys(document, _TABLE_KEYS)
        entries = [_entry(fields, path.stem) for fields in document.get("entry", [])]
    except (OSError, ValueError) as error:
        raise TableError(f"{path}: {error}") from error
    return Table(entries, *(document.get(key, {}) for key in _SECTIONS))


def _check_keys(fields: object, allowed: dict[str, type]) -> None:
    if not isinstance(fields, dict):
        raise ValueError("each entry must be an [[entry]] table")
    for key, value in fields.items():
        if key not in allowed:
            raise ValueError(_unknown("key", key, allowed))
        if not isinstance(value, allowed[key]):
            raise ValueError(f"`{key}` must be a {_TOML_TYPES[allowed[key]]}")


_TOML_TYPES = {str: "string", bool: "boolean", dict: "table", list: "list"}


def _unknown(what: str, word: str, valid: Any) -> str:
    import difflib

    nearest = difflib.get_close_matches(word, list(valid), n=1, cutoff=0)
    return f"unknown {what} `{word}`" + (f"; did you mean `{nearest[0]}`?" if nearest else "")


def _entry(fields: dict[str, Any], file_name: str) -> Entry:
    if isinstance(fields, dict) and isinstance(fields.get("names"), list):
        fields = fields | {"names": " ".join(map(str, fields["names"]))}
    _check_keys(fields, _ENTRY_KEYS)
    role, module, on = fields.get("role", ""), fields.get("module"), fields.get("on")
    if role not in ROLES:
        raise ValueError(_unknown("role", role, ROLES))
    if not fields.get("names") or not (module or on):
        raise ValueError(f"an entry of role `{role}` needs `names`, and `module` or `on`")
    if on and on not in RECEIVERS:
        raise ValueError(_unknown("receiver", on, RECEIVERS))
    needed = ROLES[role].receivers
    if needed and (module or on not in needed):
        raise ValueError(f"role `{role}` is for methods, with `on` one of: {', '.join(needed)}")
    args, defaults, when = (fields.get(key, {}) for key in ("args", "defaults", "when"))
    usual = ROLES[role].places()
    slots = (*usual, *ROLES[role].options.split())
    for slot in (*args, *defaults):
        if slot not in slots and slot not in when:
            raise ValueError(_unknown(f"argument of role `{role}`:", slot, slots))
    if not all(type(places) is list and all(type(p) in (int, str) for p in places) for places in args.values()):
        raise ValueError("each of `args` must be a list of positions and keywords")
    if not all(type(wanted) is list and slot in (args | usual) for slot, wanted in when.items()):
        raise ValueError("each of `when` must be a list of values, for an argument that is in `args`")
    places = usual | {slot: tuple(found) for slot, found in args.items()}
    library = module.partition(".")[0] if module and file_name == "stdlib" else file_name
    return Entry(
        role,
        tuple(fields["names"].split()),
        module,
        on,
        fields.get("attribute", False),
        places,
        defaults,
        when,
        library,
    )
