"""Which programs may save or load a file whose name they put together, or take from settings."""

import os
import re
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Literal

from leakcheck.project.encoding import folder_of
from leakcheck.project.files import Files
from leakcheck.project.handoffs import Handoffs, folders_above
from leakcheck.project.imports import ImportGraph
from leakcheck.project.mentions import OPPOSITE, index_key, words_to_fill
from leakcheck.project.pipelines.files import MOST_FILES, PipelineFiles
from leakcheck.settings import Direction

_Call = Direction | Literal["fill", "read"]
"""With a computed path; any that saves a file, and so may fill a folder; or any that loads one."""
_MOST_PROGRAMS = 30
"""Among more, a word that two of them share means nothing."""
_MOST_HELPERS = 40
_HAS_STEM = re.compile(r"^[^.]*[A-Za-z]{3}")
_NAMING = re.compile(r"""'[^'\s]*'|"[^"\s]*"|def \w+""")


def _naming_words(code: str) -> list[str]:
    return sorted(set(re.findall(r"[\w-]+", " ".join(_NAMING.findall(code)))))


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
        self._programs: dict[tuple[_Call, str], list[Path] | None] = {}
        self._templates: dict[tuple[Path, Direction], tuple[set[str], bool]] = {}
        self._spelling: dict[tuple[str, Direction, bool], list[Path]] = {}
        self._around_templates: dict[frozenset[Path], list[Path]] = {}
        self._words: dict[Path, set[str]] = {}
        self._modules: dict[Path, list[Path]] = {}

    def partners(self, entry: Path, file_name: str, direction: Direction, *, is_in_large_package: bool) -> list[Path]:
        """Those whose own code can spell the name, then those that may take it from the project's settings."""
        call: _Call = "fill" if direction == "save" and "." not in file_name else direction
        if not file_name.strip("."):
            return []
        near = self._near(entry, call)
        name = index_key(file_name)
        found = [each for each in near or () if self._spells(each, name, direction)]
        found += self._by_template(name, direction, takes_any=not is_in_large_package)
        if self._settings.mention(file_name):
            found += self._having(call) if near is None else self._configured(near, direction)
        # A program that imports the entry runs it too, and is checked as a whole.
        return [each for each in dict.fromkeys(found) if each != entry and not self._runs(each, entry)]

    def bound_on_search(self, entry: Path, file_name: str, *, is_in_large_package: bool) -> str:
        """Why a program that saves the file may have been overlooked."""
        if any(each != entry for each in self._having("save")) and self._settings.is_cut_short:
            return f"the project has over {MOST_FILES} pipeline and configuration files"
        if not is_in_large_package:
            return ""
        name, around = index_key(file_name), self._around
        bare = (each for _, each in around.template_holders(name, "save") if not _HAS_STEM.search(each))
        words = {word for each in bare for word in words_to_fill(each, name) or ()}
        others = (each for each in around.programs if words and each != entry and not _is_test(each))
        is_spelled = any(not words.isdisjoint(around.text.quoted_words(each)) for each in others)
        return "a module of a large package may put this file's name together" if is_spelled else ""

    def movers(self, call: _Call) -> list[Path] | None:
        """All the programs with such a call, unless they are too many."""
        if (call, "") not in self._programs:
            found = self._running(self._having(call)) if len(self._having(call)) <= _MOST_PROGRAMS else None
            self._programs[call, ""] = found if found is None or len(found) <= _MOST_PROGRAMS else None
        return self._programs[call, ""]

    def can_spell(self, program: Path, word: str) -> bool:
        """Whether the word is a part of a string in its modules, or of the project's settings."""
        own = (each for module in self._modules_of(program) for each in self._words_of(module))
        return any(word in each for each in chain(own, self._settings.words))

    def _by_template(self, name: str, direction: Direction, *, takes_any: bool) -> list[Path]:
        """Those around a template that can become the name: one such as `rows_*.csv`, or else even `*.csv`."""
        if (name, direction, takes_any) not in self._spelling:
            holders = self._around.template_holders(name, direction)
            wanted = frozenset(each for each, template in holders if takes_any or _HAS_STEM.search(template))
            if wanted not in self._around_templates:
                self._around_templates[wanted] = self._running([*wanted])
            self._spelling[name, direction, takes_any] = [
                each for each in self._around_templates[wanted] if self._spells(each, name, direction)
            ]
        return self._spelling[name, direction, takes_any]

    def _configured(self, programs: list[Path], direction: Direction) -> list[Path]:
        """Those that settings steer: scripts and stages, rather than what only imports them or repeats them."""
        text = self._around.text
        stages = [each for each in programs if any("." in word for word in text.computed_paths(each)[direction])]
        scripts = [each for each in programs if self._is_script(each) and each.suffix == ".py"]
        own = [each for each in scripts if not any(self._runs(each, other) for other in scripts if other != each)]
        wanted = {*own, *(each for each in stages if each.suffix == ".py")}
        return [each for each in programs if each in wanted] or programs

    def _runs(self, program: Path, script: Path) -> bool:
        """Whether it imports the script, and saves nothing under a computed name by itself."""
        is_imported = script in self._modules_of(program) and self._files.fact(script, _runs_by_itself)
        return is_imported and program not in self._having("save")

    def dependents(self, changed: Iterable[Path]) -> set[Path]:
        """The programs that may load what these save."""
        savers = set(self._having("save")).intersection(changed)
        if all(self._near(saver, "save") is None for saver in savers):
            return set()
        text = self._around.text
        return {each for each in self._around.programs if text.computed_paths(each)["load"] or text.of(each)}

    def _having(self, call: _Call) -> list[Path]:
        """The files whose own text has such a call."""
        if call not in self._holders:
            around = self._around
            computing = (each for each in around.programs if around.text.computed_paths(each)[call])
            found = (
                sorted(around.having("save" if call == "fill" else "load")) if call in ("fill", "read") else computing
            )
            self._holders[call] = [each for each in found if not _is_test(each)]
        return self._holders[call]

    def _near(self, entry: Path, call: _Call) -> list[Path] | None:
        """The programs with such a call, from the widest folder around the entry that has few enough."""
        for folder in folders_above(folder_of(entry)):
            if (call, folder) not in self._programs:
                prefix = os.path.join(folder, "")
                inside = [each for each in self._having(call) if str(each).startswith(prefix)]
                self._programs[call, folder] = self._running(inside) if len(inside) <= _MOST_PROGRAMS else None
            if (found := self._programs[call, folder]) is not None:
                return found
        return None

    def _running(self, holders: list[Path]) -> list[Path]:
        """The programs that have one of these files in them: scripts before modules, and the smallest first."""
        if not holders:
            return []
        found = (
            each
            for each in self._around.importers.closure(holders)
            if not _is_test(each) and each.name != "__init__.py" and (each in holders or self._is_script(each))
        )
        return sorted(found, key=lambda each: (not self._is_script(each), len(self._modules_of(each)), each))

    def _is_script(self, program: Path) -> bool:
        return self._files.fact(program, _runs_by_itself) or not self._around.importers.of(program)

    def _modules_of(self, program: Path) -> list[Path]:
        if program not in self._modules:
            found, seen = self._modules.setdefault(program, [program]), {program}
            for module in found:
                if len(found) < _MOST_HELPERS:
                    found += [each for each in self._graph.imports(module) if each not in seen]
                    seen.update(found)
        return self._modules[program]

    def _spells(self, program: Path, name: str, direction: Direction) -> bool:
        """Whether it has the name, or a template and the words that turn it into the name."""
        modules, text = self._modules_of(program), self._around.text
        if name.endswith(":"):  # All that a library keeps.
            words = (word for each in modules for word in text.computed_paths(each)[direction])
            return any(word.startswith(f"{name[:-1]}.") for word in words)
        templates, by_signs = self._templates_of(program, direction)

        def has(word: str) -> bool:
            return any(word in self._words_of(each) for each in modules)

        def fills(template: str) -> bool:
            if (holes := words_to_fill(template, name)) is None:
                return False
            if len(modules) == 1 and not by_signs:  # What one file spells by itself, `Handoffs` has judged.
                return bool(holes) and all(map(self._settings.mention, holes))
            return all(has(hole) or self._settings.mention(hole) for hole in holes)

        return ("." not in name and has(name)) or any(fills(each) for each in templates if "*" in each or each == name)

    def _words_of(self, module: Path) -> set[str]:
        if module not in self._words:
            self._words[module] = set(self._files.fact(module, _naming_words))
        return self._words[module]

    def _templates_of(self, program: Path, direction: Direction) -> tuple[set[str], bool]:
        """The names in its modules, and whether one of these saves in a way that looks like loading."""
        if (program, direction) not in self._templates:
            modules, text = self._modules_of(program), self._around.text
            by_signs = set(filter(text.saves_by_signs, modules)) if direction == "save" else set()
            found = {
                template if template[:1] != "." else f"*{template}"
                for module in modules
                for template, stated, _ in text.of(module)
                if stated != OPPOSITE[direction] or module in by_signs
            }
            self._templates[program, direction] = found, bool(by_signs)
        return self._templates[program, direction]
