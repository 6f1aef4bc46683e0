"""Reading a user's tables. Whatever would be accepted and then have no effect is refused."""

from __future__ import annotations

import difflib
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from leakcheck.knowledge.entries import (
    COMMON,
    NAME_SECTIONS,
    Entry,
    Table,
    TableError,
    build_table,
    dotted_keys,
    shipped_entries,
    shipped_names,
    shipped_table,
    split_names,
)
from leakcheck.knowledge.roles import HANDLES, RECEIVERS, ROLES, usual_places

_STRING, _BOOLEAN, _NUMBER, _TABLE = "a string", "true or false", "a number", "a table"
_NAMES, _ENTRIES = "a string, or a list of strings", "written as [[entry]] tables"
_TABLE_KEYS = {"entry": _ENTRIES, **dict.fromkeys((*NAME_SECTIONS, "words"), _TABLE)}
_ENTRY_KEYS = {
    **dict.fromkeys(("role", "module", "on"), _STRING),
    **dict.fromkeys(("args", "defaults", "when"), _TABLE),
    "names": _NAMES,
    "attribute": _BOOLEAN,
}
_CHOICES = {
    ("rescale", "kind"): ("transformer", "selector", "encoder", "statistic"),
    ("evidence", "kind"): ("time", "place"),
    ("backtest", "gives"): ("score", "predictions", "both"),
    ("load", "form"): ("frame", "array", "bundle"),
}
_OF_ANY_ROLE = ("relabels", "renumbers", "takes_pipeline")
"""Only fixes read them."""
_NEVER_CONSTANT = ("data", "target", "model", "groups")


def read_tables(paths: Sequence[Path]) -> list[Table]:
    """Tables may refer to one another's modules, so they are read together."""
    tables = [_read(path) for path in paths]
    described = {entry.library for table in tables for entry in table.entries} | shipped_names()
    aliases = {old: new for table in (shipped_table(COMMON), *tables[::-1]) for old, new in table.aliases.items()}
    entries = [entry for table in tables for entry in table.entries]
    for path, table in zip(paths, tables, strict=True):
        with _naming(path):
            _check_classes(table.entries, entries)
            _check_references(table, described, aliases)
    return tables


@contextmanager
def _naming(place: object) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, TableError) as error:
        raise TableError(f"{place}: {error}") from error


def _read(path: Path) -> Table:
    with _naming(path):
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_keys(document, _TABLE_KEYS)
        _check_sections(document)
        for number, fields in enumerate(document.get("entry", []), 1):
            with _naming(f"entry {number}"):
                _check_entry(fields)
        table = build_table(document, path.stem)
        _check_none_is_hidden(table.entries)
    return table


def _require(holds: object, message: str) -> None:
    if not holds:
        raise ValueError(message)


def _check_known(what: str, word: str, valid: Collection[str]) -> None:
    if word not in valid:
        nearest = difflib.get_close_matches(word.lower(), sorted(valid), n=1, cutoff=0.4)
        raise ValueError(f"unknown {what} `{word}`" + (f"; did you mean `{nearest[0]}`?" if nearest else ""))


def _shape(value: object) -> str:
    return {str: _STRING, bool: _BOOLEAN, int: _NUMBER, float: _NUMBER, dict: _TABLE}.get(type(value), "")


def _is_list_of(value: object, *shapes: str) -> bool:
    return type(value) is list and all(_shape(item) in shapes for item in value)


def _has_shape(value: object, shape: str) -> bool:
    if shape == _NAMES:
        return type(value) is str or _is_list_of(value, _STRING)
    return _is_list_of(value, _TABLE) if shape == _ENTRIES else _shape(value) == shape


def _check_keys(fields: dict[str, Any], shapes: dict[str, str]) -> None:
    for key, value in fields.items():
        _check_known("key", key, shapes)
        _require(_has_shape(value, shapes[key]), f"`{key}` must be {shapes[key]}")


def _check_module(module: object) -> None:
    _require(
        type(module) is str and all(map(str.isidentifier, module.split("."))) and not module.endswith(".py"),
        f"`{module}` is not a module's full name as it is imported, such as `acme.features`",
    )


def _check_sections(document: dict[str, Any]) -> None:
    with _naming("[words]"):
        _check_keys(document.get("words", {}), dict.fromkeys(shipped_table(COMMON).words, _NAMES))
        for word in (word for words in document.get("words", {}).values() for word in split_names(words)):
            _require(f"_{word}".isidentifier(), f"`{word}` is not one word; separate words by spaces")
    for section in NAME_SECTIONS:
        with _naming(f"[{section}]"):
            for key, value in dotted_keys(document.get(section, {})).items():
                _check_module(key)
                _check_module(value)
                _require(section == "aliases" or "." not in key, f"`{key}` must be one name, without dots")
                _require(not section.endswith("_of") or "." not in value, f"`{value}` must be one name, without dots")


def _check_references(table: Table, described: Collection[str], aliases: dict[str, str]) -> None:
    plotting = shipped_table(COMMON).words["ignored_libraries"]
    modules = {*described, *plotting, *sys.stdlib_module_names, *(old.partition(".")[0] for old in aliases)}
    for module in (*table.aliases.values(), *table.implicit.values()):
        _check_known("library", module.partition(".")[0], modules)
    for library in (name for pair in (*table.data_of.items(), *table.networks_of.items()) for name in pair):
        _check_known("library", library, described)
    for old, new in table.aliases.items():
        for _ in aliases:
            new = aliases.get(new, new)
            _require(new != old, f"[aliases]: `{old}` leads back to itself")


def _check_classes(entries: Sequence[Entry], own: Sequence[Entry]) -> None:
    """Where `on` names a class, some entry must make an object of it that can have such a method."""
    for number, entry in enumerate(entries, 1):
        if entry.on and "." in entry.on:
            library = entry.on.partition(".")[0]
            makers = [*own, *(shipped_table(library).entries if library in shipped_names() else ())]
            roles = {path: each.role for each in makers for name in each.names for path in each.paths_to(name)}
            with _naming(f"entry {number}"):
                _check_known("class (it needs an entry of its own)", entry.on, roles)
                needed = ROLES[entry.role].receivers
                fits = (
                    not needed
                    or roles[entry.on] in needed
                    or ("estimator" in needed and roles[entry.on] not in HANDLES)
                )
                _require(fits, f"an object of role `{roles[entry.on]}` can have no method of role `{entry.role}`")


def _check_entry(fields: dict[str, Any]) -> None:
    _check_keys(fields, _ENTRY_KEYS)
    _require("role" in fields, "it needs a `role`")
    role, module, on = fields["role"], fields.get("module"), fields.get("on")
    _check_known("role", role, ROLES)
    names = split_names(fields.get("names", ""))
    _require(names and (module or on), f"an entry of role `{role}` needs `names`, and `module` or `on`")
    if module is not None:
        _check_module(module)
    if on is not None and "." not in on:
        _check_known("receiver", on, RECEIVERS)
    needed = ROLES[role].receivers
    is_placed = not needed or ((on in needed or "." in (on or "")) and not module)
    _require(is_placed, f"role `{role}` is for methods, with no `module`, and `on` one of: {', '.join(needed)}")
    is_read = fields.get("attribute")
    _require(not (is_read and (fields.get("args") or fields.get("when"))), "an attribute has no `args` or `when`")
    for name in names:
        _check_name(name, takes_wildcard=not is_read and on in (None, "data"))
    _check_arguments(role, *(fields.get(key, {}) for key in ("args", "defaults", "when")))


def _check_name(name: str, takes_wildcard: bool) -> None:
    if name == "*":
        _require(takes_wildcard, "`*` stands only for a module's functions and classes, or the methods of `data`")
        return
    _require(
        "." not in name,
        f"`{name}` in `names` has a dot; write `{name.rpartition('.')[2]}`, with its module's full name in `module` "
        "or, for a method, what it is called on in `on`",
    )
    _require(name.isidentifier(), f"`{name}` is not a name; separate names by spaces, and write each in full")


def _check_arguments(role: str, args: dict[str, Any], defaults: dict[str, Any], when: dict[str, Any]) -> None:
    usual = usual_places(role)
    for slot in (*args, *defaults):
        _check_known(f"argument of role `{role}`:", slot, (*usual, *ROLES[role].options.split(), *_OF_ANY_ROLE, *when))
    for slot, places in args.items():
        _require(
            type(places) is list and all(map(_is_place, places)),
            f'`args.{slot}` must be a list of positions and keywords, such as [0, "table"]',
        )
    for slot, wanted in when.items():
        _require(
            wanted and _is_list_of(wanted, _STRING, _BOOLEAN, _NUMBER) and (usual | args).get(slot),
            f"`when.{slot}` must be a list of values, for an argument that is in `args`",
        )
    for slot, value in defaults.items():
        _check_default(role, slot, value)


def _is_place(place: object) -> bool:
    return place >= 0 if type(place) is int else type(place) is str and place.isidentifier()


def _check_default(role: str, slot: str, value: object) -> None:
    _require(slot not in _NEVER_CONSTANT, f"`{slot}` can have no default; say in `args` where it is passed")
    shapes = _shapes_of_defaults().get((role, slot), {_STRING, _BOOLEAN, _NUMBER})
    _require(_shape(value) in shapes, f"`defaults.{slot}` must be {', or '.join(sorted(shapes))}")
    if (role, slot) in _CHOICES:
        _check_known(f"`{slot}`", str(value), _CHOICES[role, slot])


@cache
def _shapes_of_defaults() -> dict[tuple[str, str], set[str]]:
    """As the shipped tables have them: `shuffle = "false"` would count as true."""
    shapes: dict[tuple[str, str], set[str]] = {}
    for entry in shipped_entries():
        for slot, value in entry.defaults.items():
            shapes.setdefault((entry.role, slot), set()).add(_shape(value))
    return shapes


def _check_none_is_hidden(entries: Iterable[Entry]) -> None:
    first: dict[object, tuple[int, Entry]] = {}
    for number, entry in enumerate(entries, 1):
        owners = [owner for owner in (entry.module, entry.on and f".{entry.on}") if owner]
        for owner, name in ((owner, name) for owner in owners for name in entry.names):
            earlier, hiding = first.get((owner, name, entry.attribute), (number, entry))
            _require(
                hiding._replace(names=()) == entry._replace(names=()),
                f"entry {number} never applies to `{name}`, because entry {earlier} always does; "
                "remove one, or put the one with `when` first",
            )
            if not entry.when:
                first.setdefault((owner, name, entry.attribute), (number, entry))
