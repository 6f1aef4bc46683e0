"""The packages of a repository that lie outside a program's own import roots, as in a workspace."""

import os
from collections import defaultdict
from pathlib import Path

from leakcheck.project.discovery import Discovery
from leakcheck.project.layout import Layouts


class Packages:
    def __init__(self, layouts: Layouts, discovery: Discovery) -> None:
        self._layouts = layouts
        self._discovery = discovery
        self._by_top: dict[Path, dict[str, set[Path]]] = {}
        self._by_folder: dict[Path, dict[str, set[Path]]] = {}

    def root_of(self, folder: Path, package: str) -> Path | None:
        """Where a program in the folder finds a top-level name. Of several, only one that is nearest counts."""
        if folder not in self._by_folder:
            self._by_folder[folder] = self._seen_from(folder)
        if not (roots := self._by_folder[folder].get(package)):
            return None
        nearness = {root: len(os.path.commonpath([root, folder])) for root in roots}
        nearest = [root for root in nearness if nearness[root] == max(nearness.values())]
        return nearest[0] if len(nearest) == 1 else None

    def _seen_from(self, folder: Path) -> dict[str, set[Path]]:
        layout, top = self._layouts.of(folder), self._layouts.top(folder)
        if not layout.guessed and top not in self._by_top:
            self._by_top[top] = self._index(self._discovery.project_files(layout._replace(scope=top)))
        return {} if layout.guessed else self._by_top[top]

    def _index(self, programs: list[Path]) -> dict[str, set[Path]]:
        names: dict[str, list[str]] = defaultdict(list)
        for program in programs:
            folder, name = os.path.split(program)
            names[folder].append(name)
        found: dict[str, set[Path]] = defaultdict(set)
        for folder, files in names.items():
            path = Path(folder)
            if "__init__.py" in files and "__init__.py" not in names.get(str(path.parent), ()):
                found[path.name].add(path.parent)
            if project := self._layouts.marked_root(path):
                root = project / "src" if path.is_relative_to(project / "src") else project
                for name in path.relative_to(root).parts[:1] or (file.removesuffix(".py") for file in files):
                    found[name].add(root)
        return found
