"""Which programs of a project may save or load a data file of a given name."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from pathlib import Path

from leakcheck.project.encoding import folder_of
from leakcheck.project.files import Files
from leakcheck.project.imports import Importers, ImportGraph
from leakcheck.project.mentions import (
    Direction,
    computed_paths,
    file_mentions,
    index_key,
    names_in_live_code,
    quoted_words,
    spelled_folders,
)

MOST_PARTNERS = 6
"""A name that more programs share, such as `submission.csv`, says nothing about which of them belong together."""

_Mention = tuple[Path, str, str]
_ByFolder = dict[str, set[Path]]
_Grounds = list[tuple[Path, str, bool]]
"""Why a program is a candidate: a file, the name or template in it, and whether that makes it an evident one."""


@lru_cache(256)
def _folders_above(folder: Path) -> tuple[str, ...]:
    """From the widest down to the folder itself."""
    return (*map(str, reversed(folder.parents)), str(folder))


class Handoffs:
    def __init__(self, find_programs: Callable[[], Sequence[Path]], files: Files, graph: ImportGraph) -> None:
        self._find_programs = find_programs
        self._files = files
        self._graph = graph
        self._computed: dict[tuple[Path, Direction], bool] = {}
        self._grounds: dict[tuple[str, Direction], dict[Path, _Grounds]] = {}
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
            for name, direction, variable in self._files.fact(program, file_mentions):
                by_name[name].append((program, direction, variable))
        return by_name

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
        chosen: set[Path] = set()
        for by_folder in filter(None, self._grouped(index_key(file_name), direction)):
            groups = (by_folder[folder] for folder in _folders_above(folder_of(entry)) if folder in by_folder)
            chosen.update(next((group for group in groups if len(group) - (entry in group) <= MOST_PARTNERS), ()))
        chosen.discard(entry)
        # All or none, since their number decides whether they are followed.
        return sorted(chosen) if any(self._may_share(entry, each, file_name, direction) for each in chosen) else []

    def dependents(self, files: Iterable[Path]) -> set[Path]:
        """The files, and every program that imports them or loads what they save, however indirectly."""
        found: set[Path] = set()
        followed: set[str] = set()
        waiting = set(files)
        while waiting:
            added = self.importers.closure(waiting, known=found)
            found |= added
            names = {name for writer in added & self._possible_writers for name in self.names_saved_by(writer)}
            waiting = {reader for name in names - followed for reader in self.readers(name)} - found
            followed |= names
        return found

    def names_saved_by(self, writer: Path, *, evidently: bool = False) -> set[str]:
        verdicts = (True,) if evidently else (True, False)
        own = self._files.fact(writer, file_mentions)
        imported = (mention for module in self._helpers(writer) for mention in self._files.fact(module, file_mentions))
        names = {
            name
            for name, stated, variable in (*own, *(mention for mention in imported if not mention[1]))
            if self._judge(writer, stated, variable, "save") in verdicts
        }
        templates = [name for name in names if "*" in name]
        return names.union(
            known
            for template in templates
            for known in self._names_like[template]
            if self._fills(template, known, writer)
        )

    def readers(self, name: str) -> set[Path]:
        return set(self._candidates(name, "load"))

    def _may_share(self, entry: Path, partner: Path, file_name: str, direction: Direction) -> bool:
        """A closer look at the text, which costs far less than interpreting the partner in vain."""
        name = index_key(file_name)
        grounds = self._candidates(name, direction)[partner]
        if not any(mention in self._files.fact(holder, names_in_live_code) for holder, mention, _ in grounds):
            return False
        # A file that is saved with no folder is found only beside its writer.
        if direction == "load" or name != file_name or self._folders(partner, name, "save") != [""]:
            return True
        home = os.path.dirname(entry)
        folders = {os.path.normpath(os.path.join(home, folder)) for folder in self._folders(entry, name, "load")}
        return not folders or os.path.dirname(partner) in folders

    def _folders(self, program: Path, name: str, direction: Direction) -> list[str]:
        """Empty if the program may put the path together, or leave that to a module."""
        mentioned = {mention[0] for mention in self._files.fact(program, file_mentions)}
        if self._graph.imports(program) or not mentioned.isdisjoint(self._templates_like(name)):
            return []
        return self._files.fact(program, partial(spelled_folders, name, direction), f"folders {direction} {name}")

    def _grouped(self, name: str, direction: Direction) -> tuple[_ByFolder, _ByFolder]:
        """All candidates, and the evident ones, under every folder that holds them."""
        if (name, direction) not in self._groups:
            groups: tuple[_ByFolder, _ByFolder] = ({}, {})
            for program, grounds in self._candidates(name, direction).items():
                for by_folder in groups if any(evident for _, _, evident in grounds) else groups[:1]:
                    for folder in _folders_above(folder_of(program)):
                        by_folder.setdefault(folder, set()).add(program)
            self._groups[name, direction] = groups
        return self._groups[name, direction]

    def _candidates(self, name: str, direction: Direction) -> dict[Path, _Grounds]:
        if (name, direction) not in self._grounds:
            found: dict[Path, _Grounds] = {}
            for mention in dict.fromkeys((name, *self._templates_like(name))):
                for holder, stated, variable in self.mentions.get(mention, ()):
                    if stated not in ("", direction) or not (mention == name or self._fills(mention, name, holder)):
                        continue
                    for program in (holder,) if stated else (holder, *self._importers_of(holder)):
                        if (sure := self._judge(program, stated, variable, direction)) is not None:
                            found.setdefault(program, []).append((holder, mention, sure))
            self._grounds[name, direction] = found
        return self._grounds[name, direction]

    def _judge(self, program: Path, stated: str, variable: str, direction: Direction) -> bool | None:
        """True if the program evidently moves the file in that direction, False if it may, None if it does not."""
        if stated:
            return stated == direction or None
        words = self._files.fact(program, computed_paths)
        if variable in words[direction]:
            return True
        if variable in words["load" if direction == "save" else "save"]:
            return None
        return False if self._has_computed_path(program, direction) else None

    def _has_computed_path(self, program: Path, direction: Direction) -> bool:
        if (program, direction) not in self._computed:
            modules = (program, *self._helpers(program))
            self._computed[program, direction] = any(
                self._files.fact(each, computed_paths)[direction] for each in modules
            )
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
    def _names_like(self) -> defaultdict[str, list[str]]:
        by_template = defaultdict(list)
        for name in self.mentions:
            for template in self._templates_like(name):
                by_template[template].append(name)
        return by_template

    def _fills(self, template: str, name: str, program: Path) -> bool:
        """Whether numbers, or words that the program has in quotes, turn the template into the name."""
        parts = template.split("*")
        if len(parts) > 4:  # Matching would take long and prove little.
            return False
        match = re.fullmatch("(.*)".join(map(re.escape, parts)), name)
        return match is not None and all(
            not hole or hole.isdigit() or hole in self._files.fact(program, quoted_words) for hole in match.groups()
        )

    def _helpers(self, program: Path) -> list[Path]:
        """The modules that it imports, and those that a package passes on."""
        direct = self._graph.imports(program)
        packages = (module for module in direct if module.name == "__init__.py")
        return [*direct, *(module for package in packages for module in self._graph.imports(package))]

    def _importers_of(self, module: Path) -> set[Path]:
        if module.suffix == ".py" and not module.stem.isidentifier():  # Spares reading every file's imports.
            return set()
        direct = {program for program in self.importers.of(module) if module in self._graph.imports(program)}
        packages = (program for program in direct if program.name == "__init__.py")
        return direct.union(*(self.importers.of(package) for package in packages))
