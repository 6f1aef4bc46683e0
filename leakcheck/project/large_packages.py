"""Tell, from their text, the modules of a large package that are not worth taking as programs.

Nearly every module of such a package imports code that fits a model, and following each of its functions with unknown
arguments costs minutes. A leak needs rows that are held out or scored, so only modules with a sign of that are taken.
"""

import os
import re
from pathlib import Path

from leakcheck.project.files import Files
from leakcheck.project.imports import ImportGraph
from leakcheck.project.vocabulary import Names, Vocabulary

LARGE = 500_000
"""Characters in a module and in all of the project's that it imports, however indirectly."""

_RUNS = re.compile(r"\n(?:[\w.]+\(|for |with |while |if __name__|<<<<<<< )")
_DEFINITION = re.compile(r"\n(?:async def|def|class) +(\w+)")
_PARTS = ("test", "val", "valid", "validation", "holdout")
_DATA = ("X", "x", "y", "Y", "df", "data", "dataset", "ds", "set", "loader", "dataloader", "idx", "index", "indices")
_HELD_OUT = [name for part in _PARTS for data in _DATA for name in (f"{part}_{data}", f"{data}_{part}")]


def is_unit_test(file: Path) -> bool:
    return file.parent.name == "tests"


class LargePackages:
    def __init__(self, files: Files, graph: ImportGraph, vocabulary: Vocabulary) -> None:
        self._files = files
        self._graph = graph
        self._vocabulary = vocabulary
        self._names = Names([*vocabulary.holding_out, *_HELD_OUT])
        self._small: set[Path] = set()
        self._large: set[Path] = set()
        self._offered: dict[Path, set[str]] = {}

    def passes_over(self, file: Path) -> bool:
        """Whether it is a unit test, or only defines things that neither hold rows out nor call what does."""
        if not self.holds(file):
            return False
        if is_unit_test(file):
            return True
        if self._signs(file) is not None:
            return False
        offered = sorted({name for module in self._graph.imports(file) for name in self._offers(module)})
        if not offered:
            return True
        return not self._files.fact(file, lambda code: _calls(code, offered), f"calls {' '.join(offered)}")

    def holds(self, file: Path) -> bool:
        """Whether it is a module of a large package."""
        if file in self._small or file.suffix != ".py" or "__init__" not in self._files.stems_in(os.path.dirname(file)):
            return False
        found, waiting, size = {file}, [file], 0
        for module in waiting:
            size += self._files.size(module)
            if size > LARGE or module in self._large:
                self._large.add(file)
                return True
            added = [each for each in self._graph.imports(module) if each not in found]
            found.update(added)
            waiting += added
        self._small |= found
        return False

    def _offers(self, module: Path) -> set[str]:
        """Its names that hold rows out. A package also offers those of the modules that it imports."""
        if module not in self._offered:
            offered = self._offered[module] = set(self._signs(module) or ())
            if module.name == "__init__.py":
                offered.update(*(self._signs(each) or () for each in self._graph.imports(module)))
        return self._offered[module]

    def _signs(self, file: Path) -> list[str] | None:
        return self._files.fact(file, self._holding_out, f"holds out {self._vocabulary.digest}")

    def _holding_out(self, code: str) -> list[str] | None:
        """The functions and classes that hold rows out. None if nothing does, and the module runs nothing."""
        if not self._holds_out(code):
            return [] if _RUNS.search(f"\n{code}") else None
        _, *parts = _DEFINITION.split(f"\n{code}")
        bodies = dict(zip(parts[::2], parts[1::2], strict=True))
        found = [name for name, body in bodies.items() if self._holds_out(body)]
        for callee in found:
            found += [name for name, body in bodies.items() if name not in found and _calls(body, [callee])]
        return found

    def _holds_out(self, code: str) -> bool:
        return bool(self._names.among(code)) or any(each in code for each in self._names.packages)


def _calls(code: str, names: list[str]) -> bool:
    return any(re.search(rf"{name}\((?<!\w{name}\()", code) for name in names if f"{name}(" in code)
