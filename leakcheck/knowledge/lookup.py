"""Finding the entry for a name. A library's table is read when the program first mentions that library."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from leakcheck.knowledge.entries import (
    BUILTINS,
    COMMON,
    STANDARD_LIBRARY,
    Entry,
    Table,
    shipped_names,
    shipped_table,
)

_DATA_LIBRARIES = ("pandas", "numpy", COMMON)
_ESTIMATOR_LIBRARIES = (COMMON,)
_ROLES_BY_WORDS = {
    "row_by_row_libraries": "row_by_row",
    "reporting_libraries": "report",
    "source_libraries": "passthrough",
}
_FITTING_ROLES = ("fit", "fit_transform", "resample")


def _is_third_party(root: str) -> bool:
    return root in shipped_names() and root not in (COMMON, BUILTINS, STANDARD_LIBRARY)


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
    if library in shipped_names():
        return _Index(shipped_table(library).entries)
    return _index(STANDARD_LIBRARY) if library in sys.stdlib_module_names else _Index(())


class Knowledge:
    def __init__(self, own_tables: Sequence[Table]) -> None:
        self.own_entries = [entry for table in own_tables for entry in table.entries]
        self.own_entries += _undescribed_classes(self.own_entries)
        self._own = _Index(self.own_entries)
        tables = [shipped_table(COMMON), *reversed(own_tables)]  # The last word is the first table's.
        self._aliases = {old: new for table in tables for old, new in table.aliases.items()}
        self._own_aliases = {old for table in own_tables for old in table.aliases}
        self._implicit = {name: meaning for table in tables for name, meaning in table.implicit.items()}
        self._data_of = {library: other for table in tables for library, other in table.data_of.items()}
        self._networks_of = {library: other for table in tables for library, other in table.networks_of.items()}
        self._words = {
            kind: frozenset(word for table in tables for word in table.words.get(kind, ())) for kind in tables[0].words
        }
        self._listed = {root: role for kind, role in _ROLES_BY_WORDS.items() for root in self._words[kind]}
        self._found: dict[object, tuple[Entry, ...]] = {}
        self._root = cache(lambda qualified: self._spellings(qualified)[-1].partition(".")[0])
        self.data_method = cache(self._data_method)
        fitting = (
            entry.names for entry in self.own_entries if entry.role in _FITTING_ROLES and "." not in (entry.on or "")
        )
        self.fitting_methods = self._words["fitting"].union(*fitting)
        """Methods by which an object that no table describes is known to be an estimator."""

    def words(self, kind: str) -> frozenset[str]:
        return self._words[kind]

    def is_library(self, root: str) -> bool:
        """Whether an import of this name is never one of the project's own modules."""
        return _is_third_party(root) and root not in self._words["project_names"]

    def is_known(self, qualified: str) -> bool:
        """Whether the name belongs to Python or to a library that has a table."""
        root = self._root(qualified)
        return self.is_library(root) or root in self._listed or root in sys.stdlib_module_names

    def describes(self, module: str, name: str) -> bool:
        """Whether the user's own tables say what this name of their project does."""
        if not self.own_entries and not self._own_aliases:
            return False
        qualified = f"{module}.{name}"
        is_aliased = any(f"{qualified}.".startswith(f"{old}.") for old in self._own_aliases)
        return (is_aliased and self.knows(qualified)) or any(self._own_entries(qualified, n) for n in (name, "*"))

    def implicit(self, name: str) -> str | None:
        """What a name means when nothing defines it."""
        if name in self._implicit:
            return self._implicit[name]
        if (BUILTINS, name) in _index(BUILTINS).functions or (BUILTINS, name) in self._own.functions:
            return f"builtins.{name}"
        # An import that is missing, or hidden in a star import. Short names are too often the user's own.
        is_distinctive = "_" in name or (name[:1].isupper() and not name.istitle())
        entries = _index("sklearn").functions.get(("sklearn", name)) if is_distinctive else None
        return f"{entries[0].module}.{name}" if entries else None

    def knows(self, qualified: str) -> bool:
        return any(not entry.is_wildcard for entry in self.function(qualified))

    def exports(self, module: str, name: str) -> bool:
        """Whether `from module import *` brings in this name."""
        if self._own_entries(f"{module}.{name}", name):
            return True
        module = self._spellings(module)[-1]
        named = [entry for entry in self.function(f"{module}.{name}") if not entry.is_wildcard]
        if any(entry.module == module or entry.module == module.partition(".")[0] == module for entry in named):
            return True
        root = module.partition(".")[0]
        if named and root in self._words["uniform_libraries"]:
            return True
        if root == module and _is_third_party(root):
            return any(entry.module == f"{root}.{name}" for entry in shipped_table(root).entries)
        suffixes = tuple(self._words["exported_suffixes"])
        is_elsewhere = (root, name) in _index(root).functions
        return not is_elsewhere and name.endswith(suffixes) and bool(self.function(f"{module}.{name}"))

    def is_ignored(self, qualified: str) -> bool:
        if self._root(qualified) not in self._words["ignored_libraries"]:
            return False
        holds_own = any(f"{entry.module}.".startswith(f"{qualified}.") for entry in self.own_entries)
        return not (holds_own or self.knows(qualified) or self._own_entries(qualified, "*"))

    def function(self, qualified: str) -> tuple[Entry, ...]:
        """Entries to try in order: the user's own for that name, then those of the nearest enclosing module, or else
        any of the library's by that name."""
        if qualified not in self._found:
            path, _, name = self._spellings(qualified)[-1].rpartition(".")
            root = path.partition(".")[0]
            shipped = _index(root).functions
            named = [*self._own.functions.get((root, name), ()), *shipped.get((root, name), ())]
            enclosing = [entry for entry in named if entry.covers(path)] + self._own_entries(qualified, "*")
            enclosing += [entry for entry in shipped.get((root, "*"), ()) if entry.covers(path)]
            if root in self._listed:
                enclosing.append(Entry(self._listed[root], ("*",), root, None, False, {}, {}, {}, root))
            enclosing.sort(key=_nearest_first)
            is_only_fallback = not enclosing or (enclosing[0].is_wildcard and enclosing[0].module == root)
            found = named + enclosing if is_only_fallback else enclosing
            self._found[qualified] = (*self._own_entries(qualified, name), *found)
        return self._found[qualified]

    def _own_entries(self, qualified: str, name: str) -> list[Entry]:
        """Those for `name` whose module encloses the function, under any of its spellings."""
        if not self.own_entries:
            return []
        paths = [spelling.rpartition(".")[0] for spelling in self._spellings(qualified)]
        found = [
            entry
            for path in paths
            for entry in self._own.functions.get((path.partition(".")[0], name), ())
            if entry.covers(path)
        ]
        return sorted(found, key=_nearest_first)

    def _data_method(self, library: str, name: str, attribute: bool = False) -> tuple[Entry, ...]:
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

    def _spellings(self, qualified: str) -> list[str]:
        """The name as written, then what each alias in turn makes of it. The longest alias that fits is taken."""
        spellings, used = [qualified], set()
        prefix = qualified
        while prefix:
            if prefix in self._aliases and prefix not in used:
                used.add(prefix)
                spellings.append(self._aliases[prefix] + spellings[-1][len(prefix) :])
                prefix = spellings[-1]
            else:
                prefix = prefix.rpartition(".")[0]
        return spellings


def _undescribed_classes(entries: Sequence[Entry]) -> list[Entry]:
    """A class that stands only in `module` makes an object whose methods are those entries."""
    named = {name for entry in entries for name in entry.names}
    owners = {entry.module: entry.library for entry in entries if entry.module}
    return [
        Entry("namespace", (name,), module, None, False, {}, {"name": owner}, {}, library)
        for owner, library in owners.items()
        for module, _, name in [owner.rpartition(".")]
        if module and name[0].isupper() and name not in named and library not in shipped_names()
    ]


def _nearest_first(entry: Entry) -> int:
    return -len(entry.module or "")


@cache
def _load(user_tables: tuple[tuple[Path, int], ...]) -> Knowledge:
    if not user_tables:
        return Knowledge([])
    from leakcheck.knowledge.validation import read_tables

    return Knowledge(read_tables([path for path, _ in user_tables]))


def load(user_tables: Sequence[Path] = ()) -> Knowledge:
    """Raises `TableError` for a mistake in one of the user's tables."""
    return _load(tuple((path, path.stat().st_mtime_ns) for path in user_tables))
