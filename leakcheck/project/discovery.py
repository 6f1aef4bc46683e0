"""Find the scripts and notebooks under the paths that the user gave."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from leakcheck.errors import UsageError
from leakcheck.project.configuration import FILE_NAMES, Configurations
from leakcheck.project.encoding import decode_path, folder_of
from leakcheck.project.layout import Layout, Layouts
from leakcheck.project.patterns import Patterns
from leakcheck.project.pipelines.files import kind_of
from leakcheck.project.snapshot import Snapshot

if TYPE_CHECKING:
    from leakcheck.project.git import Index

SKIPPED_FOLDERS = frozenset(
    {
        *(".git", ".hg", ".svn", ".ipynb_checkpoints", ".virtual_documents", "__MACOSX"),
        *(".venv", "venv", ".direnv", ".eggs", ".nox", ".pixi", ".tox", "__pypackages__", "site-packages"),
        *("__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache", "node_modules"),
    }
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")
_SUFFIXES = (".py", ".ipynb")
_GUESSED_SCOPE_FOLDERS = 200
_Rules = tuple[Patterns, ...]
"""Nearest first."""


def locate(path: str | os.PathLike[str]) -> Path:
    """The absolute path of an argument, which must exist."""
    try:
        os.stat(path)
    except OSError as error:
        raise UsageError(f"{os.fspath(path)}: {error.strerror}") from None
    return decode_path(os.path.realpath(path)) if os.path.isdir(path) else with_real_folder(path)


def with_real_folder(file: str | os.PathLike[str]) -> Path:
    """A linked file keeps its own name."""
    folder, name = os.path.split(file)
    return decode_path(os.path.join(os.path.realpath(folder), name))


class Discovery:
    def __init__(self, configurations: Configurations, layouts: Layouts, snapshot: Snapshot) -> None:
        self._snapshot = snapshot
        self._configurations = configurations
        self._layouts = layouts
        self._ignore_files: dict[Path, _Rules] = {}
        self._indexes: dict[Path, Index] = {}
        self._excluded_folders: dict[Path, bool] = {}
        self._walked: dict[Path, list[Path]] = {}
        self._others: dict[Path, list[Path]] = {}
        self.unreadable_folders: dict[Path, str] = {}

    def files(self, paths: Iterable[Path], *, force_exclude: bool) -> list[Path]:
        found: dict[str, Path] = {}
        for path in paths:
            is_folder = path.is_dir()
            if force_exclude and (self._is_excluded_folder(path) if is_folder else self.is_excluded(path)):
                continue
            for file in self._everything_under(path) if is_folder else [path]:
                if os.path.islink(file):
                    found.setdefault(os.path.realpath(file), file)
                else:
                    found[str(file)] = file
        return sorted(found.values(), key=str)

    def project_files(self, layout: Layout) -> list[Path]:
        """Every program in the layout's scope; where that is a guess, only the nearest levels."""
        if not layout.guessed:
            return self._everything_under(layout.scope)
        return list(self._walk(layout.scope, 1 if self._layouts.is_too_wide(layout.scope) else _GUESSED_SCOPE_FOLDERS))

    def pipeline_files(self, layout: Layout) -> list[Path]:
        """The files in the layout's scope that may hold a pipeline or its settings."""
        if layout.scope not in self._others:
            self.project_files(layout)
        return self._others[layout.scope]

    def is_excluded(self, file: Path) -> bool:
        """Whether a walk from the top of the project would pass over this file."""
        return self._is_excluded_folder(folder_of(file)) or self._is_named(file, is_folder=False)

    def is_ignored(self, file: Path) -> bool:
        """Whether Git leaves it out of every commit."""
        return self._passes_over((), self._ignore_files_of(file.parent), str(file), False)

    def _is_excluded_folder(self, folder: Path) -> bool:
        if folder not in self._excluded_folders:
            self._excluded_folders[folder] = not self._is_top(folder) and (
                self._is_excluded_folder(folder.parent)
                or folder.name in SKIPPED_FOLDERS
                or (folder != Path.cwd() and any(os.path.exists(folder / name) for name in _ENVIRONMENT_MARKERS))
                or self._is_named(folder, is_folder=True)
            )
        return self._excluded_folders[folder]

    def _is_top(self, folder: Path) -> bool:
        return self._layouts.is_too_wide(folder) or os.path.exists(folder / ".git")

    def _is_named(self, path: Path, *, is_folder: bool) -> bool:
        excluded, ignored = self._configurations.of(path).exclude, self._ignore_files_of(folder_of(path))
        return self._passes_over(excluded, ignored, str(path), is_folder)

    def _passes_over(self, excluded: _Rules, ignored: _Rules, path: str, is_folder: bool) -> bool:
        if (verdict := _verdict(excluded, path, is_folder)) is not None:
            return verdict
        return bool(_verdict(ignored, path, is_folder)) and not self._may_be_tracked(path)

    def _may_be_tracked(self, path: str) -> bool:
        """Git ignores no file that it tracks."""
        if self._snapshot.was_tracked(path):
            return True
        if not (repository := self._layouts.repository(Path(path).parent)):
            return False
        if repository not in self._indexes:
            from leakcheck.project.git import Index

            self._indexes[repository] = Index(repository)
        return self._indexes[repository].may_track(path)

    def _ignore_files_of(self, folder: Path) -> _Rules:
        """Those that hold in the folder."""
        if folder not in self._ignore_files:
            if self._is_top(folder):
                outer = _read_ignore_file(folder, os.path.join(".git", "info", "exclude"))
                self._ignore_files[folder] = _read_ignore_file(folder, ".gitignore") + outer
            else:
                self._ignore_files[folder] = self._on_entering(str(folder), self._ignore_files_of(folder.parent))
        return self._ignore_files[folder]

    def _on_entering(self, folder: str, ignored: _Rules) -> _Rules:
        """All in an ignored folder is ignored, unless the configuration takes the folder back."""
        if _verdict(ignored, folder, True) and self._configured_verdict(folder) is None:
            return (Patterns(Path(folder), ["*"]),)
        return _read_ignore_file(folder, ".gitignore") + ignored

    def _configured_verdict(self, folder: str) -> bool | None:
        return _verdict(self._configurations.in_folder(os.path.dirname(folder)).exclude, folder, True)

    def _everything_under(self, folder: Path) -> list[Path]:
        if folder not in self._walked:
            versions = self._snapshot.versions
            found = [file for file in self._walk(folder, None) if not versions or file not in versions]
            earlier = (file for file in versions if versions[file] is not None and is_program_name(file.name))
            found += (
                file for file in earlier if file.is_relative_to(folder) and not self._is_excluded_below(folder, file)
            )
            self._walked[folder] = sorted(found, key=str)
        return self._walked[folder]

    def _is_excluded_below(self, top: Path, file: Path) -> bool:
        return self._is_named(file, is_folder=False) if self._is_excluded_folder(top) else self.is_excluded(file)

    def _walk(self, top: Path, most_folders: int | None) -> Iterator[Path]:
        """Breadth first. Links to folders are not followed, so there are no loops."""
        # A folder that was asked for by name is searched even if a file above it ignores all that it holds.
        start = str(top)
        is_ignored = not self._is_top(top) and _verdict(self._ignore_files_of(top.parent), start, True)
        stands_alone = is_ignored or self._is_excluded_folder(top)
        ignored = _read_ignore_file(top, ".gitignore") if stands_alone else self._ignore_files_of(top)
        waiting = deque([(start, self._configurations.in_folder(start).exclude, ignored)])
        visited = 0
        others = self._others[top] = []
        while waiting and visited != most_folders:
            folder, excluded, ignored = waiting.popleft()
            visited += 1
            try:
                entries = {entry.name: entry for entry in os.scandir(folder)}
            except OSError as error:
                self.unreadable_folders[Path(folder)] = error.strerror or str(error)
                continue
            if folder != start:
                if not entries.keys().isdisjoint(_ENVIRONMENT_MARKERS):
                    continue
                if self._snapshot.versions or not entries.keys().isdisjoint(FILE_NAMES):
                    with suppress(UsageError):  # It is raised again if a file that it governs is checked.
                        excluded = self._configurations.in_folder(folder).exclude
                is_repository = ".git" in entries
                ignored = self._ignore_files_of(Path(folder)) if is_repository else self._on_entering(folder, ignored)
            inner = []
            for name, entry in entries.items():
                if entry.is_dir(follow_symlinks=False):
                    if name not in SKIPPED_FOLDERS and not self._passes_over(excluded, ignored, entry.path, True):
                        inner.append(entry.path)
                elif _is_program(entry) and not self._passes_over(excluded, ignored, entry.path, False):
                    yield decode_path(entry.path)
                elif kind_of(name):
                    others.append(Path(entry.path))
            waiting += [(path, excluded, ignored) for path in sorted(inner)]


def is_program_name(name: str) -> bool:
    # macOS leaves a binary `._name` beside each file that it copies to another kind of disk.
    return name.lower().endswith(_SUFFIXES) and not name.startswith("._")


def is_python(file: Path) -> bool:
    """By its name or its first line."""
    if is_program_name(file.name) or file.suffix == ".pyw":
        return True
    with suppress(OSError), file.open("rb") as stream:
        line = stream.readline(200)
        return line.startswith(b"#!") and b"python" in line
    return True  # So that it is reported as unreadable.


def _is_program(entry: os.DirEntry[str]) -> bool:
    if not is_program_name(entry.name):
        return False
    return os.path.isfile(entry) if entry.is_symlink() else entry.is_file()


def _verdict(rules: _Rules, path: str, is_folder: bool) -> bool | None:
    for patterns in rules:
        if (verdict := patterns.verdict(path, is_folder=is_folder)) is not None:
            return verdict
    return None


def _read_ignore_file(folder: Path | str, name: str) -> _Rules:
    file = os.path.join(folder, name)
    if not os.path.isfile(file) or not os.access(file, os.R_OK):
        return ()
    return (Patterns(Path(folder), Path(file).read_text(encoding="utf-8-sig", errors="surrogateescape").split("\n")),)
