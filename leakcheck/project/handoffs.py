"""Which programs of a project may save or load a data file of a given name."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from leakcheck.project.encoding import folder_of
from leakcheck.project.files import Files
from leakcheck.project.imports import Importers, ImportGraph
from leakcheck.project.mentions import OPPOSITE, Mentions, index_key, words_to_fill
from leakcheck.settings import Direction

MOST_PARTNERS = 6
"""A name that more programs share, such as `submission.csv`, says nothing about which of them belong together."""

_Mention = tuple[Path, str, str]
_Movers = dict[Path, bool]
"""Programs that may save or load a file, each with whether it evidently does."""
_ByFolder = dict[str, set[Path]]


class _Offer(NamedTuple):
    """What a module gives to a program that imports it."""

    loose: set[tuple[str, str]]
    """The names of files that stand in no call, each with its variable."""
    computes: set[str]
    """The directions in which it moves a file whose path is not written out."""


@lru_cache(4096)
def folders_above(folder: Path) -> tuple[str, ...]:
    """From the widest down to the folder itself."""
    return (*map(str, reversed(folder.parents)), str(folder))


class Handoffs:
    def __init__(
        self, find_programs: Callable[[], Sequence[Path]], files: Files, graph: ImportGraph, text: Mentions
    ) -> None:
        self.text = text
        self._find_programs = find_programs
        self._files = files
        self._graph = graph
        self._computed: dict[tuple[Path, Direction], bool] = {}
        self._offers: dict[Path, _Offer] = {}
        self._found: dict[tuple[str, Direction], _Movers] = {}
        self._reached: dict[tuple[Path, Direction], tuple[_Movers, dict[tuple[str, str], list[Path]]]] = {}
        self._templates: dict[str, list[str]] = {}
        self._groups: dict[tuple[str, Direction], tuple[_ByFolder, _ByFolder]] = {}

    @cached_property
    def programs(self) -> Sequence[Path]:
        return self._find_programs()

    @cached_property
    def importers(self) -> Importers:
        return Importers(self._files, self.programs)

    @cached_property
    def mentions(self) -> dict[str, list[_Mention]]:
        by_name = defaultdict(list)
        for program in self.programs:
            for name, direction, variable in self.text.of(program):
                by_name[name].append((program, direction, variable))
        return by_name

    @cached_property
    def savers(self) -> set[Path]:
        return self.having("save")

    def having(self, direction: Direction) -> set[Path]:
        """The programs whose own text saves, or loads, a file."""
        evident = (program for each in self.mentions.values() for program, stated, _ in each if stated == direction)
        return {*evident, *(program for program in self.programs if self.text.computed_paths(program)[direction])}

    def template_holders(self, name: str, direction: Direction) -> set[tuple[Path, str]]:
        mentions = ((each, template) for template in self._templates_like(name) for each in self.mentions[template])
        return {(holder, template) for (holder, stated, _), template in mentions if stated != OPPOSITE[direction]}

    @cached_property
    def _possible_writers(self) -> set[Path]:
        """Far more than the real ones, but found without resolving any import."""
        mentions = [mention for each in self.mentions.values() for mention in each if mention[1] != "load"]
        holders = {program for program, stated, _ in mentions if not stated}
        importers = {importer for holder in holders for importer in self.importers.of(holder)}
        packages = (importer for importer in importers if importer.name == "__init__.py")
        return importers.union((mention[0] for mention in mentions), *map(self.importers.of, packages))

    def partners(self, entry: Path, file_name: str, direction: Direction) -> list[Path]:
        """The likely ones and the evident ones, each from the widest folder around the entry that has few enough."""
        if not self._candidates(index_key(file_name), direction):
            return []
        chosen: set[Path] = set()
        for by_folder in filter(None, self._grouped(index_key(file_name), direction)):
            groups = (by_folder[folder] for folder in folders_above(folder_of(entry)) if folder in by_folder)
            chosen.update(next((group for group in groups if len(group) - (entry in group) <= MOST_PARTNERS), ()))
        if not chosen and direction == "save":  # Too many to follow, which the analysis has to admit.
            evident = self._grouped(index_key(file_name), direction)[1]
            chosen.update(next((evident[each] for each in folders_above(folder_of(entry)) if each in evident), ()))
        found = sorted(chosen - {entry})  # The same order in each run asks only what the cache knows.
        sharing = (each for each in found if self._may_share(entry, each, file_name, direction))
        if len(found) > MOST_PARTNERS:  # All or none, since their number decides whether they are followed.
            return found if any(sharing) else []
        return list(sharing)

    def dependents(self, files: Iterable[Path]) -> set[Path]:
        """The files, and every program that imports them or loads what they save, however indirectly."""
        found: set[Path] = set()
        followed: set[str] = set()
        waiting = set(files)
        while waiting:
            added = self.importers.closure(waiting, known=found)
            found |= added
            names = {name for writer in added & self._possible_writers for name in self.names(writer, "save")}
            waiting = {reader for name in names - followed for reader in self.movers(name, "load")} - found
            followed |= names
        return found

    def names(self, program: Path, direction: Direction, *, evidently: bool = False) -> set[str]:
        """Of the files that the program may save, or load."""
        words, opposite = (self.text.computed_paths(program)[each] for each in (direction, OPPOSITE[direction]))
        own = self.text.of(program)
        names = {name for name, stated, _ in own if stated == direction}
        takes_any = not evidently and self._has_computed_path(program, direction)
        if words or takes_any:
            loose = {(name, variable) for name, stated, variable in own if not stated}
            loose.update(*(self._offered(module).loose for module in self._graph.imports(program)))
            names.update(name for name, held in loose if held in words or (takes_any and held not in opposite))
        alike = [each for name in names if "*" in name for each in self._names_like[name]]
        quoted = set(self.text.quoted_words(program) if any(holes for _, holes in alike) else ())
        return names.union([name for name, holes in alike if quoted.issuperset(holes)])

    def movers(self, name: str, direction: Direction) -> set[Path]:
        """The programs that may save, or load, a file of this name."""
        return set(self._candidates(name, direction))

    def _may_share(self, entry: Path, partner: Path, file_name: str, direction: Direction) -> bool:
        """A closer look at the text, which costs far less than interpreting the partner in vain."""
        name = index_key(file_name)
        # A file that is saved with no folder is found beside its writer, or where two scripts are both run.
        if direction == "load" or name != file_name or self._folders(partner, name, "save") != [""]:
            return True
        home, spelled = os.path.dirname(entry), self._folders(entry, name, "load")
        folders = {os.path.normpath(os.path.join(home, folder)) for folder in spelled}
        are_scripts = entry.suffix == partner.suffix == ".py"
        return not folders or os.path.dirname(partner) in folders or (are_scripts and "" in spelled)

    def _folders(self, program: Path, name: str, direction: Direction) -> list[str]:
        """Empty if the program may put the path together, or leave that to a module."""
        mentioned = {mention[0] for mention in self.text.of(program)}
        if self._graph.imports(program) or not mentioned.isdisjoint(self._templates_like(name)):
            return []
        return self.text.spelled_folders(program, name, direction)

    def _grouped(self, name: str, direction: Direction) -> tuple[_ByFolder, _ByFolder]:
        """All candidates, and the evident ones, under every folder that holds them."""
        if (name, direction) not in self._groups:
            groups: tuple[_ByFolder, _ByFolder] = ({}, {})
            for program, is_evident in self._candidates(name, direction).items():
                for by_folder in groups if is_evident else groups[:1]:
                    for folder in folders_above(folder_of(program)):
                        by_folder.setdefault(folder, set()).add(program)
            self._groups[name, direction] = groups
        return self._groups[name, direction]

    def _candidates(self, name: str, direction: Direction) -> _Movers:
        if (name, direction) not in self._found:
            found: _Movers = {}
            evident: _Movers = {}
            for mention in dict.fromkeys((name, *self._templates_like(name))):
                for holder, stated, variable in self.mentions.get(mention, ()):
                    if stated not in ("", direction) or not (mention == name or self._fills(mention, name, holder)):
                        continue
                    possible, sure = ({}, {holder: True}) if stated else self._users(holder, variable, direction)
                    found |= possible
                    evident |= sure
            self._found[name, direction] = found | evident
        return self._found[name, direction]

    def _users(self, holder: Path, variable: str, direction: Direction) -> tuple[_Movers, _Movers]:
        """Of a name that stands in no call: the programs that may move its file, and those that evidently do."""
        if (holder, direction) not in self._reached:
            programs = (holder, *self._importers_of(holder))
            able = {each: False for each in programs if self._has_computed_path(each, direction)}
            by_word: dict[tuple[str, str], list[Path]] = defaultdict(list)
            for program in able:
                for way, words in self.text.computed_paths(program).items():
                    for word in words:
                        by_word[way, word].append(program)
            self._reached[holder, direction] = able, by_word
        able, by_word = self._reached[holder, direction]
        if contrary := by_word.get((OPPOSITE[direction], variable)):
            able = dict.fromkeys(able.keys() - contrary, False)
        return able, dict.fromkeys(by_word.get((direction, variable), ()), True)

    def _has_computed_path(self, program: Path, direction: Direction) -> bool:
        if (program, direction) not in self._computed:
            imported = (direction in self._offered(module).computes for module in self._graph.imports(program))
            self._computed[program, direction] = bool(self.text.computed_paths(program)[direction]) or any(imported)
        return self._computed[program, direction]

    @cached_property
    def _templates_by_ends(self) -> dict[str, dict[str, list[str]]]:
        by_ends: dict[str, dict[str, list[str]]] = {}
        for name in self.mentions:
            if "*" in name:
                by_ends.setdefault(name.rpartition("*")[2], {}).setdefault(name.partition("*")[0], []).append(name)
        return by_ends

    def _templates_like(self, name: str) -> list[str]:
        """Those that start and end as the name does."""
        if name not in self._templates:
            cuts, by_ends = range(len(name) + 1), self._templates_by_ends
            self._templates[name] = [
                template
                for by_start in [by_ends[name[cut:]] for cut in cuts if name[cut:] in by_ends]
                for cut in cuts
                for template in by_start.get(name[:cut], ())
            ]
        return self._templates[name]

    @cached_property
    def _names_like(self) -> defaultdict[str, list[tuple[str, list[str]]]]:
        """For each template, the names that it can become, each with the words that this takes."""
        by_template = defaultdict(list)
        for name in self.mentions:
            for template in self._templates_like(name):
                if (holes := words_to_fill(template, name)) is not None:
                    by_template[template].append((name, holes))
        return by_template

    def _fills(self, template: str, name: str, program: Path) -> bool:
        """Whether numbers, or words that the program has in quotes, turn the template into the name."""
        holes = words_to_fill(template, name)
        return holes is not None and all(hole in self.text.quoted_words(program) for hole in holes)

    def _offered(self, module: Path) -> _Offer:
        """A package also passes on what its own imports offer."""
        if module not in self._offers:
            modules = (module, *(self._graph.imports(module) if module.name == "__init__.py" else ()))
            self._offers[module] = _Offer(
                {(name, variable) for each in modules for name, stated, variable in self.text.of(each) if not stated},
                {direction for each in modules for direction, words in self.text.computed_paths(each).items() if words},
            )
        return self._offers[module]

    def _importers_of(self, module: Path) -> set[Path]:
        if module.suffix == ".py" and not module.stem.isidentifier():  # Spares reading every file's imports.
            return set()
        direct = {program for program in self.importers.of(module) if module in self._graph.imports(program)}
        packages = (program for program in direct if program.name == "__init__.py")
        return direct.union(*(self.importers.of(package) for package in packages))
