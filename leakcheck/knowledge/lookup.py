"""Finding the entry for a name. A library's table is read when the program first mentions that library."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from leakcheck.catalogue import RULES_FOLDER
from leakcheck.knowledge.entries import Entry, Table, read_table
from leakcheck.knowledge.roles import EVALUATING_ROLES

_FOLDER = RULES_FOLDER / "libraries"
_COMMON = "common"
_BUILTINS = "builtins"
_STANDARD_LIBRARY = "stdlib"
_DATA_LIBRARIES = ("pandas", "numpy", _COMMON)
_ESTIMATOR_LIBRARIES = (_COMMON,)


@cache
def _shipped() -> frozenset[str]:
    """The import names of the third-party libraries that have a table."""
    return frozenset(path.stem for path in _FOLDER.glob("*.toml")) - {_COMMON, _BUILTINS, _STANDARD_LIBRARY}


@cache
def _shipped_table(library: str) -> Table:
    return read_table(_FOLDER / f"{library}.toml")


class _Index:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self.functions: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        self.methods: dict[tuple[str, str, bool], list[Entry]] = defaultdict(list)
        for entry in entries:
            for name in entry.names:
                if entry.module:
                    self.functions[entry.module.partition(".")[0], name].append(entry)
                if entry.on:
                    self.methods[entry.on, name, entry.attribute].append(entry)


@cache
def _index(library: str) -> _Index:
    if library in (_COMMON, _BUILTINS, _STANDARD_LIBRARY) or library in _shipped():
        return _Index(_shipped_table(library).entries)
    return _index(_STANDARD_LIBRARY) if library in sys.stdlib_module_names else _Index(())


class Knowledge:
    def __init__(self, user_tables: Sequence[Path]) -> None:
        tables = [read_table(path) for path in user_tables]
        self._own = _Index(entry for table in tables for entry in table.entries)
        common = _shipped_table(_COMMON)
        self._aliases = common.aliases | {old: new for table in tables for old, new in table.aliases.items()}
        self._implicit, self._data_of, self._networks_of = common.implicit, common.data_of, common.networks_of
        self._words = {kind: frozenset(words.split()) for kind, words in common.words.items()}
        self._found: dict[object, tuple[Entry, ...]] = {}
        self.fitting_methods = self._words["fitting"]
        """Methods by which an object that no table describes is known to be an estimator."""

    def words(self, kind: str) -> frozenset[str]:
        return self._words[kind]

    def is_library(self, root: str) -> bool:
        """Whether an import of this name is never one of the project's own modules."""
        return root in _shipped() and root not in self._words["project_names"]

    def describes(self, module: str, name: str) -> bool:
        """Whether the user's own tables say what this name of their project does."""
        return any(entry.module == module for entry in self._own.functions.get((module.partition(".")[0], name), ()))

    def implicit(self, name: str) -> str | None:
        """What a name means when nothing defines it."""
        if name in self._implicit:
            return self._implicit[name]
        if (_BUILTINS, name) in _index(_BUILTINS).functions:
            return f"builtins.{name}"
        # An import that is missing, or hidden in a star import. Short names are too often the user's own.
        is_distinctive = "_" in name or (name[:1].isupper() and not name.istitle())
        entries = _index("sklearn").functions.get(("sklearn", name)) if is_distinctive else None
        return f"{entries[0].module}.{name}" if entries else None

    def knows(self, qualified: str) -> bool:
        return any(not entry.is_wildcard for entry in self.function(qualified))

    def exports(self, module: str, name: str) -> bool:
        """Whether `from module import *` brings in this name."""
        module = self._canonical(module)
        named = [entry for entry in self.function(f"{module}.{name}") if not entry.is_wildcard]
        if any(entry.module == module or entry.module == module.partition(".")[0] == module for entry in named):
            return True
        root = module.partition(".")[0]
        if root == module and root in _shipped():
            return any(entry.module == f"{root}.{name}" for entry in _shipped_table(root).entries)
        suffixes = tuple(self._words["exported_suffixes"])
        return not named and name.endswith(suffixes) and bool(self.function(f"{module}.{name}"))

    def is_ignored(self, qualified: str) -> bool:
        return qualified.partition(".")[0] in self._words["ignored_libraries"] and not self.knows(qualified)

    def function(self, qualified: str) -> tuple[Entry, ...]:
        """Entries to try in order: those of the nearest enclosing module, or else any of the library's by that name."""
        if qualified not in self._found:
            path, _, name = self._canonical(qualified).rpartition(".")
            root = path.partition(".")[0]
            indexes = (self._own, _index(root))
            named, wild = ([e for index in indexes for e in index.functions.get((root, n), ())] for n in (name, "*"))
            enclosing = [entry for entry in named + wild if f"{path}.".startswith(f"{entry.module}.")]
            enclosing.sort(key=lambda entry: -len(entry.module or ""))
            is_only_fallback = not enclosing or (enclosing[0].is_wildcard and enclosing[0].module == root)
            self._found[qualified] = tuple(named + enclosing if is_only_fallback else enclosing)
        return self._found[qualified]

    def data_method(self, library: str, name: str, attribute: bool = False) -> tuple[Entry, ...]:
        return self._methods(
            (library, self._data_of.get(library, library), *_DATA_LIBRARIES), ("data",), name, attribute
        )

    def object_method(self, library: str, kinds: tuple[str, ...], name: str, attribute: bool) -> tuple[Entry, ...]:
        return self._methods(
            (library, self._networks_of.get(library, library), *_ESTIMATOR_LIBRARIES), kinds, name, attribute
        )

    def _methods(
        self, libraries: tuple[str, ...], kinds: tuple[str, ...], name: str, attribute: bool
    ) -> tuple[Entry, ...]:
        key = libraries, kinds, name, attribute
        if key not in self._found:
            found: list[Entry] = []
            for library in (None, *libraries):
                index = self._own if library is None else _index(library)
                found += [entry for kind in kinds for entry in index.methods.get((kind, name, attribute), ())]
                if any(not entry.when for entry in found):
                    break
            self._found[key] = tuple(found)
        return self._found[key]

    def _canonical(self, qualified: str) -> str:
        for old, new in self._aliases.items():
            if qualified == old or qualified.startswith(old + "."):
                return new + qualified[len(old) :]
        return qualified


@cache
def _load(user_tables: tuple[tuple[Path, int], ...]) -> Knowledge:
    return Knowledge([path for path, _ in user_tables])


def load(user_tables: Sequence[Path] = ()) -> Knowledge:
    return _load(tuple((path, path.stat().st_mtime_ns) for path in user_tables))


def validate_tables(paths: Sequence[Path]) -> None:
    for path in paths:
        read_table(path)


def evaluation_words(user_tables: Sequence[Path] = ()) -> frozenset[str]:
    """Names without which no model is fitted, and so nothing can be found."""
    own = [entry for path in user_tables for entry in read_table(path).entries if entry.role in EVALUATING_ROLES]
    return frozenset(_shipped_table(_COMMON).words["evaluation"].split()).union(*[entry.names for entry in own])
