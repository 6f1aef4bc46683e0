"""The disk as it was at an earlier commit: today's, but for the files that differ."""

import os
from collections.abc import Mapping
from pathlib import Path


class Snapshot:
    def __init__(self, versions: Mapping[Path, bytes | None] | None = None, scratch: Path | None = None) -> None:
        """None stands for a file that was not there. `scratch` is a folder for copies."""
        self._scratch = scratch
        self.versions = versions or {}
        self._exists = {str(path): version is not None for path, version in self.versions.items()}
        self._folders = {str(above) for path in self.versions if self._exists[str(path)] for above in path.parents}

    def is_file(self, path: str) -> bool:
        return self._exists[path] if path in self._exists else os.path.isfile(path)

    def is_folder(self, path: str) -> bool:
        return path in self._folders or os.path.isdir(path)

    def was_tracked(self, path: str) -> bool:
        """Whether it is a file with an earlier version, or a folder with one."""
        return self._exists.get(path) or path in self._folders

    def on_disk(self, file: Path) -> Path:
        """A path with the file's content, for a reader that opens it itself."""
        if not self._scratch or (real := file.resolve()) not in self.versions:
            return file
        copy = Path(self._scratch, *real.parts[1:])
        if (version := self.versions[real]) is not None:
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(version)
        return copy


PRESENT = Snapshot()
