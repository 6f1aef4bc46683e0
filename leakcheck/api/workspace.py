"""One run's view of the disk: the files, their configuration, and how they depend on one another."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

from leakcheck.api.cache import open_cache
from leakcheck.api.configuration import Configurations
from leakcheck.api.discovery import Discovery
from leakcheck.api.files import Files, Overlay
from leakcheck.api.handoffs import Handoffs
from leakcheck.api.imports import ImportGraph
from leakcheck.api.layout import Layout, Layouts
from leakcheck.api.options import Options


class Workspace:
    def __init__(self, options: Options, named: Iterable[Path], overlays: Mapping[Path, Overlay | None]) -> None:
        self.options = options
        self.cache = open_cache(options.cache)
        self.configurations = Configurations(options)
        self.layouts = Layouts(path for path in named if os.path.isdir(path))
        self.discovery = Discovery(self.configurations, self.layouts)
        self.files = Files(overlays, self.cache)
        self.graph = ImportGraph(self.files, self.layouts)
        self._handoffs: dict[tuple[Path, bool], Handoffs] = {}

    def handoffs(self, entry: Path) -> Handoffs:
        return self._handoffs_in(self.layouts.of(entry.parent))

    def surroundings(self, file: Path) -> Handoffs:
        """Like `handoffs`, but over the whole repository: a program may import from a project inside its own."""
        layout, top = self.layouts.of(file.parent), self.layouts.repository(file.parent)
        if top and not self.layouts.is_too_wide(top):
            layout = layout._replace(scope=top, guessed=False)
        return self._handoffs_in(layout)

    def dependents(self, files: Iterable[Path]) -> Iterator[Path]:
        """The files, and every program that imports them or loads what they save, however indirectly."""
        waiting = list(dict.fromkeys(files))
        seen = set(waiting)
        followed: set[tuple[Handoffs, str]] = set()
        for file in waiting:
            yield file
            around = self.surroundings(file)
            found = set(around.importers.of(file))
            for name in around.names_saved_by(file):
                if (around, name) not in followed:
                    followed.add((around, name))
                    found |= around.readers(name)
            waiting += sorted(found - seen)
            seen |= found

    def _handoffs_in(self, layout: Layout) -> Handoffs:
        key = (layout.scope, layout.guessed)
        if key not in self._handoffs:
            self._handoffs[key] = Handoffs(partial(self.discovery.project_files, layout), self.files, self.graph)
        return self._handoffs[key]
