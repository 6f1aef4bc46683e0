"""Answer an analysis's questions about the disk, and keep the answers so that they can be checked again later."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from leakcheck.findings import Finding
from leakcheck.project.encoding import decode_path, folder_of
from leakcheck.project.workspace import Workspace
from leakcheck.settings import (
    NOTATIONS,
    AnalysisSettings,
    Command,
    ConfigurationFile,
    Direction,
    Notation,
    Ports,
    Project,
)

if TYPE_CHECKING:
    from leakcheck.syntax import Module

T = TypeVar("T")
Question = tuple[str, ...]

_MOST_STAGES_BEFORE_PREPARATION = 5
"""Or each script of a chain would run all those before it. The program with the model follows the whole chain."""
_KEPT_MODULES = 512
_recent_modules: dict[Path, tuple[str, Module]] = {}
"""Helpers are parsed once for all the programs, and all the edits in an editor, that import them. Only the latest
version of each is kept, with its digest."""


def stored(workspace: Workspace, key: tuple[object, ...]) -> list[Any] | None:
    """An entry of the cache, if the answers that it depends on, which are its last item, still hold."""
    entry: list[Any] | None = workspace.cache.load(*key) if workspace.cache else None
    is_current = entry and all(answer(workspace, tuple(question)) == earlier for question, earlier in entry[-1])
    return entry if is_current else None


def answer(workspace: Workspace, question: Question) -> Any:
    if question not in workspace.answers:
        workspace.answers[question] = _look_up(workspace, question)
    return workspace.answers[question]


def _look_up(workspace: Workspace, question: Question) -> Any:
    kind, path, *name = question
    if kind == "module":
        return workspace.files.digest(path)
    if kind == "folder":
        return workspace.snapshot.is_folder(path)
    entry = decode_path(path)
    if kind == "configuration":
        return workspace.configuration_files.digest(entry, Path(name[0]))
    if kind == "configurations":
        return [file.name for file in workspace.configuration_files.in_folder(entry, Path(name[0]))]
    if kind == "package":
        return str(workspace.packages.root_of(folder_of(entry), name[0]) or "")
    if kind == "modules":
        names = workspace.files.names_in(name[0]) if workspace.layouts.holds(entry, Path(name[0])) else ()
        return sorted(each[:-3] for each in names if each.endswith(".py") and not each.startswith("__"))
    if kind == "pipelines":
        return [str(file) for file in workspace.pipeline_files(entry).naming(entry)]
    if kind == "computing":
        direction: Direction = "save" if name[1] == "save" else "load"
        is_large = workspace.large_packages(entry).holds(entry)
        guessed = workspace.computed_names(entry).partners(entry, name[0], direction, is_in_large_package=is_large)
        return [str(each) for each in guessed if not workspace.large_packages(each).passes_over(each)]
    if kind == "search bound":
        is_large = workspace.large_packages(entry).holds(entry)
        return workspace.computed_names(entry).bound_on_search(entry, name[0], is_in_large_package=is_large)
    if kind == "moving":
        computed = workspace.computed_names(entry)
        moving = computed.movers("fill" if name[0] == "save" else "read")
        able = (each for each in moving or () if each != entry and (not name[1] or computed.can_spell(each, name[1])))
        return None if moving is None else list(map(str, able))
    if kind == "like":
        return str(_most_alike(workspace.handoffs(entry).programs, Path(name[0])) or "")
    if kind == "large":
        return workspace.large_packages(entry).holds(entry)
    if kind == "savers":
        return not workspace.handoffs(entry).savers <= {entry}
    if kind == "roots":
        found: Sequence[Path] = workspace.layouts.of(folder_of(entry)).import_roots
    else:
        found = workspace.handoffs(entry).partners(entry, name[0], "save" if kind == "writers" else "load")
    return [str(each) for each in found]


def _most_alike(programs: Sequence[Path], path: Path) -> Path | None:
    for length in range(1, len(path.parts)):
        programs = [each for each in programs if each.parts[-length:] == path.parts[-length:]]
        if len(programs) <= 1:
            break
    return programs[0] if len(programs) == 1 else None


@lru_cache(8192)
def _normalised(path: Path) -> Path:
    return decode_path(os.path.normpath(path))


class RecordingProject:
    def __init__(self, workspace: Workspace, entry: Path, *, only_prepares: bool = False) -> None:
        self._workspace = workspace
        self._entry = entry
        self._only_prepares = only_prepares
        self._readers: set[Path] = set()
        self.answers: dict[Question, Any] = {}
        self.modules: dict[Path, Module] = {}
        self._passed: set[Path] = set()
        self._commands: dict[Path, Sequence[Command]] = {}

    def entry_module(self) -> Module:
        """One that cannot be read is empty, and says why among its problems."""
        self._load(self._entry, is_entry=True)
        return self.modules[self._entry]

    def problems(self) -> list[Finding]:
        needed = (module for path, module in self.modules.items() if path not in self._passed)
        return [problem for module in needed for problem in module.problems]

    def module(self, path: Path, *, in_passing: bool = False) -> Module | None:
        if self.answers.get(("module", str(path)), True) is None:
            return None  # Most imports are looked for in vain under each root.
        path = _normalised(path)
        if not in_passing:
            self._passed.discard(path)
        elif path not in self.modules:
            self._passed.add(path)
        question = ("module", str(path))
        if path not in self.modules and self.answers.get(question, True):
            self.answers[question] = None
            if self._workspace.files.exists(str(path)):
                self._load(path)
        return self.modules.get(path)

    def once(self, script: Path, settings: AnalysisSettings, work: Callable[[Project], T]) -> T:
        workspace, done = self._workspace, self._workspace.work_on_scripts
        key = "once", str(script), settings, workspace.vocabulary(self._entry).digest
        if key not in done:
            entry = stored(workspace, key) or RecordingProject(workspace, script)._work(work, key)
            done[key] = entry[0], {tuple(question): found for question, found in entry[1]}
        result: T = done[key][0]
        self.answers |= done[key][1]
        return result

    def _work(self, work: Callable[[Project], object], key: tuple[object, ...]) -> list[Any]:
        entry, cache = [work(self), list(self.answers.items())], self._workspace.cache
        # What has not been saved is not written to the cache either.
        if cache and all(self._workspace.files.is_stored(part) for question in self.answers for part in question):
            cache.store(entry, *key)
        return entry

    def is_folder(self, path: Path) -> bool:
        return bool(self._ask("folder", str(path)))

    def modules_in(self, folder: Path) -> Sequence[str]:
        return [*self._ask("modules", str(self._entry), str(folder))]

    def configuration_file(self, path: Path, notation: Notation | None = None) -> ConfigurationFile | None:
        path = Path(os.path.normpath(path))
        if self._ask("configuration", str(self._entry), str(path)) is None:
            return None
        return self._workspace.configuration_files.content(path, notation or NOTATIONS.get(path.suffix.lower(), "yaml"))

    def configuration_files(self, folder: Path) -> Sequence[Path]:
        folder = Path(os.path.normpath(folder))
        return [folder / name for name in self._ask("configurations", str(self._entry), str(folder))]

    def import_roots(self, entry: Path) -> Sequence[Path]:
        return [decode_path(root) for root in self._ask("roots", str(entry))]

    def package_root(self, package: str) -> Path | None:
        root = self._ask("package", str(self._entry), package)
        return Path(root) if root else None

    def scripts_writing(self, entry: Path, file_name: str) -> Sequence[Path] | None:
        self._readers.add(entry)
        found = [decode_path(script) for script in self._ask("writers", str(entry), file_name)]
        return None if found and self._only_prepares and len(self._readers) > _MOST_STAGES_BEFORE_PREPARATION else found

    def scripts_moving(self, entry: Path, direction: Direction, word: str = "") -> Sequence[Path] | None:
        found = self._ask("moving", str(entry), direction, word)
        return None if found is None else [decode_path(script) for script in found]

    def is_in_large_package(self, script: Path) -> bool:
        return bool(self._ask("large", str(script)))

    def saves_files(self, entry: Path) -> bool:
        return bool(self._ask("savers", str(entry)))

    def scripts_reading(self, entry: Path, file_name: str) -> Sequence[Path]:
        return [Path(script) for script in self._ask("readers", str(entry), file_name)]

    def scripts_computing(self, entry: Path, file_name: str, direction: Direction) -> Sequence[Path]:
        return [decode_path(script) for script in self._ask("computing", str(entry), file_name, direction)]

    def bound_on_search(self, entry: Path, file_name: str) -> str:
        return str(self._ask("search bound", str(entry), file_name))

    def script_like(self, path: Path) -> Path | None:
        found = self._ask("like", str(self._entry), str(path))
        return Path(found) if found else None

    def commands(self, script: Path) -> Sequence[Command]:
        if script not in self._commands:
            self._commands[script] = self._find_commands(script)
        return self._commands[script]

    def _find_commands(self, script: Path) -> Sequence[Command]:
        if not (files := [Path(file) for file in self._ask("pipelines", str(script))]):
            return []
        from leakcheck.project.pipelines.commands import commands_of

        found = commands_of({file: self._text(file) for file in files}, self._declared)
        return [command for command in found if command.script == script]

    def command_line(self, text: str, folder: Path, ports: Ports | None = None) -> Sequence[Command]:
        from leakcheck.project.pipelines import declared, shell

        return list(declared.azure_commands(text, folder, ports) if ports else shell.commands_in(text, folder))

    def entry_point(self, folder: Path, name: str, parameters: dict[str, str]) -> Sequence[Command]:
        from leakcheck.project.pipelines.declared import mlflow_entry_point

        return list(mlflow_entry_point(folder / "MLproject", self._declared, name, parameters))

    def _text(self, path: Path) -> str:
        self._ask("configuration", str(self._entry), str(path))
        return self._workspace.configuration_files.text(self._entry, path)

    def _declared(self, path: Path) -> dict[str, Any]:
        file = None if "\0" in str(path) else self.configuration_file(path)
        return file.data if file and isinstance(file.data, dict) else {}

    def _ask(self, *question: str) -> Any:
        if question not in self.answers:
            self.answers[question] = answer(self._workspace, question)
        return self.answers[question]

    def _load(self, path: Path, *, is_entry: bool = False) -> None:
        from leakcheck.syntax import parse

        content = self._workspace.files.content(path)
        digest, module = _recent_modules.pop(path, ("", None))
        is_kept = module or not is_entry or "__init__" in self._workspace.files.stems_in(os.path.dirname(path))
        if not module or digest != content.digest:
            module = parse(content.document, lazily=not is_entry)
        self.modules[path] = module
        self.answers["module", str(path)] = content.digest
        if is_kept:
            _recent_modules[path] = content.digest, module
            if len(_recent_modules) > _KEPT_MODULES:
                _recent_modules.pop(next(iter(_recent_modules)), None)
