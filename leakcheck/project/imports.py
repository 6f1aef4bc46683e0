"""Which project files import which, judged from their text. It errs towards seeing too many imports."""

import os
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from leakcheck.project.encoding import decode_path, folder_of
from leakcheck.project.files import Files
from leakcheck.project.layout import Layouts
from leakcheck.project.packages import Packages

_IMPORT = re.compile(r"import\b(?<!\wimport)[ \t]*(\((?:[^()#]|#.*)*+\)|(?:\\\r?\n|[^\n;#\\])*)")
_FROM = re.compile(r"[ \t]*([\w.]+)(?:[ \t]|\\\r?\n)*\Z")
_LONGEST_FROM = 300
_ITEM = re.compile(r"(?:^|[,(])[\s\\]*+([\w.]+)")
_IMPORT_BY_NAME = re.compile(r"""import(?:_module|__)\(\s*['"]([\w.]+)""")
# Separate patterns, because one that starts with plain text is found many times faster.
_RUNS = [re.compile(f"{start}(.*)") for start in (r"%run\s", "run['\"],", r"run_path\(", r"exec\(open\(")]
_RUN_ARGUMENT = re.compile(r"""[^\s'"(),]+""")
_QUOTED = re.compile(r"""['"]([^'"]+)['"]""")
_FILE_PREFIX = "/"


@lru_cache(1)  # A file that is not seen to evaluate is asked again at once.
def imported_names(code: str) -> list[str]:
    """Dotted names with every parent, relative ones with their dots, and `/path` for a file that is run."""
    names = set(_IMPORT_BY_NAME.findall(code))
    for match in _IMPORT.finditer(code):
        before = code[max(match.start() - _LONGEST_FROM, 0) : match.start()]
        source = _FROM.match(before.rpartition("from ")[2]) if "from " in before else None
        items = _ITEM.findall(re.sub("#.*", "", match[1]) if "#" in match[1] else match[1])
        if source:
            names.add(source[1])
            names.update(source[1] + ("" if source[1].endswith(".") else ".") + item for item in items)
        else:
            names.update(items)
    for name in list(names):
        while (name := name.rpartition(".")[0]).strip(".") and name not in names:
            names.add(name)
    for run in _RUNS:
        for arguments in run.findall(code):
            files = (*_RUN_ARGUMENT.findall(arguments), *_QUOTED.findall(arguments))
            names.update(_FILE_PREFIX + file for file in files)
    return sorted(names)


class ImportGraph:
    def __init__(self, files: Files, layouts: Layouts, packages: Packages) -> None:
        self._packages = packages
        self._files = files
        self._layouts = layouts
        self._resolved: dict[str, list[Path]] = {}
        self._by_roots: dict[tuple[str, ...], tuple[dict[str, list[Path]], dict[str, Sequence[str]]]] = {}
        self._imports: dict[tuple[str, tuple[str, ...]], Collection[Path]] = {}
        self._script_roots: dict[Path, tuple[Path, ...]] = {}

    def imports(self, file: Path, entry_roots: tuple[Path, ...] = ()) -> Collection[Path]:
        own = [*map(str, self._layouts.of(folder_of(file)).import_roots)] if entry_roots else ()
        added = tuple([root for root in map(str, entry_roots) if root not in own]) if entry_roots else ()
        if (key := (str(file), added)) not in self._imports:
            self._imports[key] = self._resolve_all(file, added)
        return self._imports[key]

    def _resolve_all(self, file: Path, added: tuple[str, ...]) -> Collection[Path]:
        folder = folder_of(file)
        roots = (*map(str, self._layouts.of(folder).import_roots), *added)
        known, searched = self._by_roots.setdefault(roots, ({}, {}))
        found: list[Path] = []
        for name in self._files.fact(file, imported_names):
            if name not in known:
                if (package := name.partition(".")[0]) not in searched:
                    searched[package] = self._roots_of(folder, package, roots)
                known[name] = [module for root in searched[package] for module in self._resolve(root, name)]
            found += known[name]
        return dict.fromkeys(found)

    def _roots_of(self, folder: Path, package: str, roots: tuple[str, ...]) -> Sequence[str]:
        """Those that may hold a top-level name. That of a relative import is empty."""
        if not package or package.startswith(_FILE_PREFIX):
            return roots if package else roots[:1]
        holding = [root for root in roots if package in self._files.stems_in(root)]
        is_missing = not holding and package.isidentifier() and package not in sys.stdlib_module_names
        return [str(root)] if is_missing and (root := self._packages.root_of(folder, package)) else holding

    def script_roots(self, entry: Path) -> tuple[Path, ...]:
        """Where the entry's modules may find others, beyond their own roots. All files of a package share these."""
        folder = folder_of(entry)
        if folder not in self._script_roots:
            roots = self._layouts.of(folder).import_roots
            self._script_roots[folder] = tuple(
                root for root in roots if "__init__" not in self._files.stems_in(str(root))
            )
        return self._script_roots[folder]

    def _resolve(self, root: str, name: str) -> list[Path]:
        if name[0] != _FILE_PREFIX and (dotted := name.lstrip(".")):
            folder = _path_without_suffix(root, name.removesuffix(dotted))
            for part in dotted.split("."):
                if part not in self._files.stems_in(folder):
                    return []
                folder += os.sep + part
        if (stem := _path_without_suffix(root, name)) not in self._resolved:
            candidates = (f"{stem}.py", f"{stem}{os.sep}__init__.py", f"{stem}.ipynb")
            self._resolved[stem] = [decode_path(file) for file in candidates if self._files.exists(file)]
        return self._resolved[stem]


class Reach:
    """Whether a program holds a module that passes a test. Over all entries, each module is searched about once."""

    def __init__(self, graph: ImportGraph, test: Callable[[Path], bool]) -> None:
        self._graph = graph
        self._test = test
        self._known: defaultdict[tuple[Path, ...], dict[Path, bool]] = defaultdict(dict)

    def from_entry(self, entry: Path) -> bool:
        roots = self._graph.script_roots(entry)
        known = self._known[roots]
        reached_from: dict[Path, Path | None] = {entry: None}
        waiting = [entry]
        for file in waiting:
            if known.get(file) is False:
                continue
            if file in known or self._test(file):
                step: Path | None = file
                while step:
                    known[step], step = True, reached_from[step]
                return True
            for module in self._graph.imports(file, roots):
                if module not in reached_from:
                    reached_from[module] = file
                    waiting.append(module)
        known.update(dict.fromkeys(waiting, False))
        return False


class Importers:
    """The graph backwards, by name alone, so that building it needs no look at the disk."""

    def __init__(self, files: Files, programs: Iterable[Path]) -> None:
        self._by_target: defaultdict[str, list[Path]] = defaultdict(list)
        self._of: dict[Path, set[Path]] = {}
        for program in programs:
            folder = os.path.dirname(program)
            for name in files.fact(program, imported_names):
                if name[:1] == _FILE_PREFIX:
                    name = os.path.basename(_path_without_suffix(folder, name))
                self._by_target[_path_without_suffix(folder, name) if name[:1] == "." else name].append(program)

    def closure(self, files: Iterable[Path], known: Container[Path] = ()) -> set[Path]:
        """The files and all that import them, however indirectly, without going through any that are `known`."""
        found = set(files)
        waiting = list(found)
        for file in waiting:
            added = {importer for importer in self.of(file) - found if importer not in known}
            found |= added
            waiting += added
        return found

    def of(self, file: Path) -> set[Path]:
        if file not in self._of:
            module = os.path.splitext(file)[0].removesuffix(f"{os.sep}__init__")
            parts = module.split(os.sep)
            names = (module, *(".".join(parts[start:]) for start in range(1, len(parts))))
            self._of[file] = {importer for name in names for importer in self._by_target.get(name, ())}
        return self._of[file]


def _path_without_suffix(root: str, name: str) -> str:
    if name.startswith(_FILE_PREFIX):
        return os.path.normpath(os.path.join(root, name[1:].removesuffix(".py").removesuffix(".ipynb")))
    dotted = name.lstrip(".")
    above = root.rsplit(os.sep, len(name) - len(dotted) - 1)[0] if name[:2] == ".." else root
    return f"{above}{os.sep}{dotted.replace('.', os.sep)}" if dotted else above
