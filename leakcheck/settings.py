"""What an analysis is given from outside: the user's settings and the files around the program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol, TypeVar

if TYPE_CHECKING:
    from leakcheck.syntax import Module

T = TypeVar("T")


class AnalysisSettings(NamedTuple):
    time_columns: tuple[str, ...] = ()
    group_columns: tuple[str, ...] = ()
    coordinate_columns: tuple[str, ...] = ()
    library_tables: tuple[Path, ...] = ()


Notation = Literal["yaml", "json", "toml", "ini"]
NOTATIONS: dict[str, Notation] = {
    ".yaml": "yaml",
    ".yml": "yaml",
    ".json": "json",
    ".toml": "toml",
    ".ini": "ini",
    ".cfg": "ini",
    ".conf": "ini",
}


class ConfigurationFile(NamedTuple):
    data: Any
    """Dicts, lists and scalars, with `...` for what has a tag. It is shared, so it must not be changed."""
    problem: str = ""
    """Why it was refused."""
    is_too_large: bool = False
    heading: str = ""
    """The comments at its top."""


Direction = Literal["save", "load"]
UNKNOWN_TEXT = "\0"
"""Brackets the part of a string that only a run would tell."""

Ports = dict[str, dict[str, str]]
"""Where a job's `inputs` and `outputs` lie, by name."""


class Command(NamedTuple):
    """A stage of a pipeline that runs a script."""

    script: Path
    arguments: tuple[str, ...]
    folder: Path
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    names: dict[str, Any] | None = None
    """What the script finds defined when it starts."""
    objective: str = ""
    """The logged figure by which a sweep picks one of many runs."""


class Project(Protocol):
    """The interpreter's only view of the disk. Every question asked is a dependency of the result."""

    def module(self, path: Path, *, in_passing: bool = False) -> Module | None:
        """The script or notebook at this absolute path, if any. What is wrong with it counts unless `in_passing`."""

    def is_folder(self, path: Path) -> bool: ...

    def modules_in(self, folder: Path) -> Sequence[str]:
        """The names of the modules that lie directly in a folder of the project."""

    def configuration_file(self, path: Path, notation: Notation | None = None) -> ConfigurationFile | None:
        """None unless the project commits this file. By default its suffix tells the notation, or else it is YAML."""

    def configuration_files(self, folder: Path) -> Sequence[Path]:
        """Those that lie directly in the folder, by their suffixes."""

    def import_roots(self, entry: Path) -> Sequence[Path]:
        """Where absolute imports are looked for, nearest first."""

    def package_root(self, package: str) -> Path | None:
        """Where else in the repository a top-level package lies."""

    def scripts_writing(self, entry: Path, file_name: str) -> Sequence[Path] | None:
        """Other programs whose text suggests that they save a file of this base name. None if they are too far back."""

    def scripts_moving(self, entry: Path, direction: Direction, word: str = "") -> Sequence[Path] | None:
        """The project's other programs that may save, or load, a file with this word in its name. None if too many."""

    def is_in_large_package(self, script: Path) -> bool:
        """Whether it is a module that imports very much of its own project."""

    def saves_files(self, entry: Path) -> bool:
        """Whether the text of another program of the entry's project suggests that it saves any file."""

    def scripts_reading(self, entry: Path, file_name: str) -> Sequence[Path]:
        """Other programs of the entry's project whose text suggests that they load a file of this base name."""

    def scripts_computing(self, entry: Path, file_name: str, direction: Direction) -> Sequence[Path]:
        """Other programs that may put this name together, or take it from settings. The likeliest come first."""

    def bound_on_search(self, entry: Path, file_name: str) -> str:
        """Why a program that saves a file of this name may have been overlooked, if one may."""

    def once(self, script: Path, settings: AnalysisSettings, work: Callable[[Project], T]) -> T:
        """Plain data about a script, which is the same for every program and cached. Its questions count as ours."""

    def script_like(self, path: Path) -> Path | None:
        """The one program whose path has the longest end in common with this one, at least its name."""

    def commands(self, script: Path) -> Sequence[Command]:
        """How the project's pipeline files and launchers run the script."""

    def command_line(self, text: str, folder: Path, ports: Ports | None = None) -> Sequence[Command]:
        """What a shell would run there, or a job with these ports. The scripts may not exist."""

    def entry_point(self, folder: Path, name: str, parameters: dict[str, str]) -> Sequence[Command]:
        """What the folder's `MLproject` file would run."""
