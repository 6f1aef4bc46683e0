"""Decide which project a file belongs to."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from leakcheck.errors import UsageError
from leakcheck.project.configuration import Configurations
from leakcheck.project.snapshot import Snapshot

_ROOT_MARKERS = ("leakcheck.toml", "setup.py", "setup.cfg")
_INNER_FOLDERS = ("src", "scripts", "notebooks")


class Layout(NamedTuple):
    root: Path
    import_roots: tuple[Path, ...]
    scope: Path
    """The folder whose programs may import the file, or share data files with it."""
    guessed: bool
    """Nothing marks `scope` as a project, so it may be far too large to search."""


class Layouts:
    def __init__(self, named_folders: Iterable[Path], configurations: Configurations, snapshot: Snapshot) -> None:
        self._configurations = configurations
        self._snapshot = snapshot
        self._named_folders = frozenset(named_folders)
        self._working_folder = Path.cwd()
        home = Path(os.path.realpath(os.path.expanduser("~")))
        self._too_wide = {home, *home.parents}
        self._by_folder: dict[Path, Layout] = {}
        self._repositories: dict[Path, Path | None] = {}
        self._marked: dict[Path, Path | None] = {}

    def of(self, folder: Path) -> Layout:
        if folder not in self._by_folder:
            self._by_folder[folder] = self._work_out(folder)
        return self._by_folder[folder]

    def repository(self, folder: Path) -> Path | None:
        """The top of the Git work tree."""
        if folder not in self._repositories:
            if self.is_too_wide(folder):
                return None
            self._repositories[folder] = folder if os.path.exists(folder / ".git") else self.repository(folder.parent)
        return self._repositories[folder]

    def top(self, folder: Path) -> Path:
        """Of the repository, or else of the outermost project."""
        root = self.of(folder).root
        while outer := self.marked_root(root.parent):
            root = outer
        return self.repository(folder) or root

    def holds(self, entry: Path, path: Path) -> bool:
        """Whether the path stays within the entry's repository, also when links are followed."""
        return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.top(entry.parent)))

    def is_too_wide(self, folder: Path) -> bool:
        """A home folder is no project, even with dotfiles under Git."""
        return folder in self._too_wide or folder == folder.parent

    def _work_out(self, folder: Path) -> Layout:
        upwards = (folder, *folder.parents)
        root = scope = self.marked_root(folder)
        guessed = False
        if root is None or scope is None:
            named = [above for above in upwards if above in self._named_folders and not self.is_too_wide(above)]
            root = self._outside_packages(named[-1] if named else folder)
            if root.is_relative_to(self._working_folder) and not self.is_too_wide(self._working_folder):
                scope, root = root if named else self._working_folder, self._working_folder
            else:
                scope = root
            guessed = scope not in named
        import_roots = upwards[: upwards.index(root) + 1]
        sources = [above / "src" for above in import_roots if self._snapshot.is_folder(os.path.join(above, "src"))]
        with suppress(UsageError):  # It is raised again if a file that it governs is checked.
            sources[:0] = self._configurations.in_folder(str(folder)).src
        return Layout(root, tuple(dict.fromkeys((*import_roots, *sources))), scope, guessed)

    def marked_root(self, folder: Path) -> Path | None:
        if folder not in self._marked:
            if self.is_too_wide(folder):
                self._marked[folder] = None
            elif self._is_root(folder):
                self._marked[folder] = folder
            else:
                self._marked[folder] = self.marked_root(folder.parent)
        return self._marked[folder]

    def _outside_packages(self, folder: Path) -> Path:
        while (folder.name in _INNER_FOLDERS or self._holds(folder, "__init__.py")) and folder != folder.parent:
            folder = folder.parent
        return folder

    def _is_root(self, folder: Path) -> bool:
        """A package's own `setup.py` module or local configuration does not start a new project."""
        if os.path.exists(os.path.join(folder, ".git")) or self._holds(folder, "pyproject.toml"):
            return True
        return any(self._holds(folder, name) for name in _ROOT_MARKERS) and not self._holds(folder, "__init__.py")

    def _holds(self, folder: Path, name: str) -> bool:
        return self._snapshot.is_file(os.path.join(folder, name))
