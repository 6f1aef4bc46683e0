"""Which programs may save or load a file whose name they put together, or take from settings."""

import os
import re
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Literal

from leakcheck.project.files import Files
from leakcheck.project.handoffs import Handoffs
from leakcheck.project.imports import ImportGraph
from leakcheck.project.pipelines.files import PipelineFiles, words_of
from leakcheck.settings import Direction

_Call = Direction | Literal["fill"]
"""With a computed path, or any that saves a file and so may fill a folder."""
_MOST_PROGRAMS = 30
"""Among more, words that two of them share mean nothing."""
_MOST_HELPERS = 40
_NAMING = re.compile(r"""'[^'\n]*'|"[^"\n]*"|def \w+|\w+=[\[{]""")


def _naming_words(code: str) -> list[str]:
    return sorted(words_of(" ".join(_NAMING.findall(code))))


def _runs_by_itself(code: str) -> bool:
    return "__main__" in code


def _is_test(program: Path) -> bool:
    return program.parent.name == "tests" or program.name == "conftest.py"


class ComputedNames:
    def __init__(self, around: Handoffs, files: Files, graph: ImportGraph, settings: PipelineFiles) -> None:
        self._around = around
        self._files = files
        self._graph = graph
        self._settings = settings
        self._holders: dict[_Call, list[Path]] = {}
        self._programs: dict[tuple[_Call, Path | None], list[Path]] = {}
        self._words: dict[Path, set[str]] = {}

    def holders(self, call: _Call) -> list[Path]:
        """The files whose own text has such a call."""
        if call not in self._holders:
            around = self._around
            computing = (each for each in around.programs if around.text.computed_paths(each)[call])
            self._holders[call] = [
                each for each in (sorted(around.savers) if call == "fill" else computing) if not _is_test(each)
            ]
        return self._holders[call]

    def partners(self, entry: Path, file_name: str, direction: Direction) -> list[Path]:
        """Those that have all the name's words, in their own code or in the project's settings. Likeliest first."""
        stem = re.sub(r"\.\w{1,7}$", "", file_name)
        call: _Call = "fill" if direction == "save" and stem == file_name else direction
        if not (wanted := words_of(stem)) or not self.holders(call):
            return []
        unsettled = {word for word in wanted if not self._settings.mention(word)}
        if (near := self._near(entry, call)) is None:
            return [] if unsettled else [each for each in self.holders(call) if each != entry]
        found = [each for each in near if each != entry and unsettled <= self._words_of(each)]
        return sorted(found, key=lambda each: not wanted <= self._words_of(each))

    def dependents(self, changed: Iterable[Path]) -> set[Path]:
        """The programs that may load what these save."""
        savers = [each for each in changed if each in self._saving]
        readers = self._around.text
        return {
            program
            for saver in savers
            if self._near(saver, "save") is not None
            for program in self._around.programs
            if readers.computed_paths(program)["load"] or readers.of(program)
        }

    @cached_property
    def _saving(self) -> set[Path]:
        return set(self.holders("save"))

    def _near(self, entry: Path, call: _Call) -> list[Path] | None:
        """From the widest folder around the entry that has few enough."""
        for folder in (None, *reversed(entry.parents)) if len(self.holders(call)) > _MOST_PROGRAMS else (None,):
            if (call, folder) not in self._programs:
                prefix = os.path.join(folder or "", "")
                inside = [each for each in self.holders(call) if str(each).startswith(prefix)]
                self._programs[call, folder] = inside if len(inside) > _MOST_PROGRAMS else self._running(inside)
            if len(found := self._programs[call, folder]) <= _MOST_PROGRAMS:
                return found
        return None

    def _running(self, holders: list[Path]) -> list[Path]:
        """The programs that have one of these files in them, the smallest first."""
        importers = self._around.importers
        found = (
            each
            for each in importers.closure(holders)
            if not _is_test(each) and each.name != "__init__.py"
            if each in holders or self._files.fact(each, _runs_by_itself) or not any(importers.of(each))
        )
        return sorted(found, key=lambda each: (not self._is_script(each), len(self._helpers(each)), each))[
            :_MOST_PROGRAMS
        ]

    def _is_script(self, program: Path) -> bool:
        return self._files.fact(program, _runs_by_itself) or not any(self._around.importers.of(program))

    def _helpers(self, program: Path) -> list[Path]:
        found = [program]
        for module in found:
            if len(found) < _MOST_HELPERS:
                found += [each for each in self._graph.imports(module) if each not in found]
        return found

    def _words_of(self, program: Path) -> set[str]:
        if program not in self._words:
            self._words[program] = {w for each in self._helpers(program) for w in self._files.fact(each, _naming_words)}
        return self._words[program]
