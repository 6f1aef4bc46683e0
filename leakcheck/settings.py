"""What an analysis is given from outside: the user's settings and the files around the program."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from leakcheck.syntax import Module


class AnalysisSettings(NamedTuple):
    time_columns: tuple[str, ...] = ()
    group_columns: tuple[str, ...] = ()
    coordinate_columns: tuple[str, ...] = ()
    library_tables: tuple[Path, ...] = ()


class Project(Protocol):
    """The interpreter's only view of the disk. Every question asked is a dependency of the result."""

    def module(self, path: Path) -> Module | None:
        """The script or notebook at this absolute path, or None if there is none."""

    def is_folder(self, path: Path) -> bool: ...

    def import_roots(self, entry: Path) -> Sequence[Path]:
        """Where absolute imports are looked for, nearest first."""

    def scripts_writing(self, entry: Path, file_name: str) -> Sequence[Path]:
        """Other programs of the entry's project whose text suggests that they save a file of this base name."""

    def saves_files(self, entry: Path) -> bool:
        """Whether the text of another program of the entry's project suggests that it saves any file."""

    def scripts_reading(self, entry: Path, file_name: str) -> Sequence[Path]:
        """Other programs of the entry's project whose text suggests that they load a file of this base name."""
