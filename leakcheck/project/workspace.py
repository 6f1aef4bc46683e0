"""One run's view of the disk: the files, their configuration, and how they depend on one another."""

import os
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from leakcheck.options import Options
from leakcheck.project.cache import open_cache
from leakcheck.project.computed_names import ComputedNames
from leakcheck.project.configuration import Configurations
from leakcheck.project.configuration_files import ConfigurationFiles
from leakcheck.project.discovery import Discovery
from leakcheck.project.encoding import folder_of
from leakcheck.project.files import Files, Overlay
from leakcheck.project.handoffs import Handoffs
from leakcheck.project.imports import ImportGraph
from leakcheck.project.large_packages import LargePackages
from leakcheck.project.layout import Layout, Layouts
from leakcheck.project.mentions import Mentions
from leakcheck.project.packages import Packages
from leakcheck.project.pipelines.files import PipelineFiles
from leakcheck.project.snapshot import PRESENT, Snapshot
from leakcheck.project.vocabulary import Vocabulary


class Workspace:
    def __init__(
        self, options: Options, named: Iterable[Path], overlays: Mapping[Path, Overlay], snapshot: Snapshot = PRESENT
    ) -> None:
        self.snapshot = snapshot
        self.options = options
        self.cache = open_cache(options.cache)
        self.configurations = Configurations(options, snapshot)
        self.layouts = Layouts((path for path in named if os.path.isdir(path)), self.configurations, snapshot)
        self.discovery = Discovery(self.configurations, self.layouts, snapshot)
        self.files = Files({**overlays, **snapshot.versions}, self.cache)
        self.configuration_files = ConfigurationFiles(self.files, self.layouts, self.discovery)
        self.packages = Packages(self.layouts, self.discovery)
        self.graph = ImportGraph(self.files, self.layouts, self.packages)
        self.answers: dict[tuple[str, ...], Any] = {}
        self.work_on_scripts: dict[Hashable, Any] = {}
        self._handoffs: dict[tuple[Path, bool, Vocabulary], Handoffs] = {}
        self._around: dict[Path, Handoffs] = {}
        self._pipeline_files: dict[Path, PipelineFiles] = {}
        self._computed_names: dict[Handoffs, ComputedNames] = {}
        self._large_packages: dict[Vocabulary, LargePackages] = {}
        self._vocabularies: dict[tuple[Path, ...], Vocabulary] = {}

    def vocabulary(self, file: Path) -> Vocabulary:
        """Raises `UsageError` for a mistake in one of the file's library tables."""
        tables = self.configurations.of(file).settings.library_tables
        if tables not in self._vocabularies:
            self._vocabularies[tables] = Vocabulary(tables, self.cache)
        return self._vocabularies[tables]

    def large_packages(self, file: Path) -> LargePackages:
        if (vocabulary := self.vocabulary(file)) not in self._large_packages:
            self._large_packages[vocabulary] = LargePackages(self.files, self.graph, vocabulary)
        return self._large_packages[vocabulary]

    def handoffs(self, entry: Path) -> Handoffs:
        if entry not in self._around:
            self._around[entry] = self._handoffs_in(self.layouts.of(folder_of(entry)), self.vocabulary(entry))
        return self._around[entry]

    def pipeline_files(self, entry: Path) -> PipelineFiles:
        layout = self.layouts.of(folder_of(entry))
        if layout.scope not in self._pipeline_files:
            find, read = partial(self.discovery.pipeline_files, layout), partial(self.configuration_files.text, entry)
            self._pipeline_files[layout.scope] = PipelineFiles(find, read)
        return self._pipeline_files[layout.scope]

    def computed_names(self, entry: Path) -> ComputedNames:
        if (around := self.handoffs(entry)) not in self._computed_names:
            self._computed_names[around] = ComputedNames(around, self.files, self.graph, self.pipeline_files(entry))
        return self._computed_names[around]

    def by_repository(self, files: Iterable[Path]) -> dict[Handoffs, list[Path]]:
        """Wider than `handoffs` where it can be: a program may import from a project inside its own."""
        groups: dict[Handoffs, list[Path]] = {}
        for file in files:
            layout, top = self.layouts.of(file.parent), self.layouts.repository(file.parent)
            if top:
                layout = layout._replace(scope=top, guessed=False)
            groups.setdefault(self._handoffs_in(layout, self.vocabulary(file)), []).append(file)
        return groups

    def _handoffs_in(self, layout: Layout, vocabulary: Vocabulary) -> Handoffs:
        key = (layout.scope, layout.guessed, vocabulary)
        if key not in self._handoffs:
            programs = partial(self.discovery.project_files, layout)
            self._handoffs[key] = Handoffs(programs, self.files, self.graph, Mentions(self.files, vocabulary))
        return self._handoffs[key]
