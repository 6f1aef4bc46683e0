"""Files as one run sees them: from the disk or a buffer, with small facts about their text kept between runs."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from leakcheck.findings import Finding
from leakcheck.project.cache import Cache, digest, stamp
from leakcheck.project.encoding import decode_finding, encode_finding
from leakcheck.project.prose import live_code

if TYPE_CHECKING:
    from leakcheck.sources import Document

T = TypeVar("T")
Overlay = str | bytes | Sequence[str | None]
"""A file's text or bytes, or a notebook's cells."""
Fact = tuple[str, str, str, Any]
"""A file's path and digest, and the fact's name and value."""

_KEPT_CHARACTERS = 1_000_000
_KEPT_LIVE_CHARACTERS = 50_000_000
# Some file systems count in steps of two seconds, so a newer file could change again and keep its stamp.
_SETTLED_NANOSECONDS = 2_100_000_000


class Content(NamedTuple):
    document: Document
    digest: str

    @property
    def size(self) -> int:
        return sum(len(cell.text) for cell in self.document.cells)


class Files:
    def __init__(self, overlays: Mapping[Path, Overlay | None], cache: Cache | None) -> None:
        """An overlay of None hides the file."""
        self._overlays = {str(path): overlay for path, overlay in overlays.items()}
        self._cache = cache
        self._contents: dict[str, Content] = {}
        self._kept = 0
        self._live: dict[str, tuple[str, str]] = {}
        self._kept_live = 0
        self._news: list[Fact] = []
        self._records: dict[str, dict[str, Any]] = {}
        self._stored: dict[str, dict[str, dict[str, Any]]] = {}
        self._unsaved_folders: set[str] = set()
        self._exists = {path: overlay is not None for path, overlay in self._overlays.items()}
        self._stems: dict[str, set[str]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A worker that is not forked reads the few texts that it needs."""
        return vars(self) | {"_live": {}}

    def exists(self, path: str) -> bool:
        if path not in self._exists:
            self._exists[path] = os.path.isfile(path)
        return self._exists[path]

    def stems_in(self, folder: str) -> set[str]:
        """The names in a folder, without suffixes. One listing answers for all the imports that are not local."""
        if folder not in self._stems:
            self._stems[folder] = {name.partition(".")[0] for name in self.names_in(folder)}
        return self._stems[folder]

    def names_in(self, folder: str) -> set[str]:
        prefix = os.path.join(folder, "")
        names = {path.removeprefix(prefix).split(os.sep)[0] for path in self._overlays if path.startswith(prefix)}
        with suppress(OSError):
            names.update(os.listdir(folder))
        return names

    def first_bytes(self, path: Path, count: int) -> bytes:
        """Of a file that is no program. Empty if it cannot be read."""
        overlay = self._overlays.get(str(path))
        if isinstance(overlay, str | bytes):
            return (overlay.encode(errors="replace") if isinstance(overlay, str) else overlay)[:count]
        with suppress(OSError), path.open("rb") as file:
            return file.read(count)
        return b""

    def digest(self, path: str) -> str | None:
        return self._record(path)["digest"] if self.exists(path) else None

    def size(self, path: Path) -> int:
        return int(self._record(str(path))["size"])

    def problems(self, path: Path) -> list[Finding]:
        """Why the file could not be read, as far as that shows without parsing."""
        return [decode_finding(problem) for problem in self._record(str(path))["problems"]]

    def fact(self, path: Path, of_code: Callable[[str], T], name: str = "") -> T:
        """What a function makes of the file's live code. It must be plain data; tuples may come back as lists."""
        file, name = str(path), name or of_code.__name__
        record = self._records.get(file) or self._record(file)
        if name in record:
            known: T = record[name]
            return known
        content_digest, code = self._live.get(file) or self._live_code(path)
        self.learn([(file, content_digest, name, value := of_code(code))])
        return value

    def document_fact(self, path: Path, of_document: Callable[[Document], T], name: str) -> T:
        record = self._record(str(path))
        if name in record:
            known: T = record[name]
            return known
        content = self.content(path)
        value = of_document(content.document)
        self.learn([(str(path), content.digest, name, value)])
        return value

    def learn(self, facts: Iterable[Fact]) -> None:
        for path, content_digest, name, value in facts:
            record = self._record(path)
            if content_digest == record["digest"]:  # Or else the file changed during this run.
                record[name] = value
                self._mark_unsaved(path)
                self._news.append((path, content_digest, name, value))

    def take_news(self) -> list[Fact]:
        """What has been learned since the last call, so that a worker can pass it on."""
        news, self._news = self._news, []
        return news

    def _live_code(self, path: Path) -> tuple[str, str]:
        """With the digest of the content that it comes from."""
        content = self.content(path)
        code = live_code(content.document)
        if self._kept_live < _KEPT_LIVE_CHARACTERS:
            self._live[str(path)] = content.digest, code
            self._kept_live += len(code)
        return content.digest, code

    def content(self, path: Path) -> Content:
        name = str(path)
        if name not in self._contents:
            while self._kept > _KEPT_CHARACTERS:
                self._kept -= self._contents.pop(next(iter(self._contents))).size
            self._contents[name] = self._read(path)
            self._kept += self._contents[name].size
        return self._contents[name]

    def save(self) -> None:
        while self._cache and self._unsaved_folders:
            folder = self._unsaved_folders.pop()
            stems = self.stems_in(folder)
            present = {name: record for name, record in self._stored[folder].items() if name.partition(".")[0] in stems}
            self._cache.store(present, "facts", folder)

    def _read(self, path: Path) -> Content:
        from leakcheck.sources import unreadable_document

        with suppress(MemoryError):
            return self._decode(path)
        return Content(unreadable_document(path, "there was not enough memory to read it"), "unreadable: memory")

    def _decode(self, path: Path) -> Content:
        from leakcheck import sources

        overlay = self._overlays.get(str(path))
        source = sources.read_source(path) if overlay is None else overlay
        if isinstance(source, sources.Document):
            return Content(source, f"unreadable: {source.problems[0].cause}")
        if isinstance(source, bytes):
            return Content(sources.document_from_bytes(path, source), digest(source))
        if isinstance(source, str):
            return Content(sources.document_from_text(path, source), digest(ascii(source).encode()))
        return Content(sources.document_from_cells(path, source), digest(ascii(list(source)).encode()))

    def _record(self, path: str) -> dict[str, Any]:
        if path not in self._records:
            self._records[path] = self._stored_record(path) if self.is_stored(path) else self._new_record(path)
        return self._records[path]

    def _new_record(self, path: str) -> dict[str, Any]:
        content = self.content(Path(path))
        problems = [encode_finding(problem.finding()) for problem in content.document.problems]
        return {"digest": content.digest, "size": content.size, "problems": problems}

    def _stored_record(self, path: str) -> dict[str, Any]:
        """A file is read again unless its size, times and inode all say that it has not been touched."""
        folder, name = os.path.split(path)
        if folder not in self._stored:
            self._stored[folder] = (self._cache and self._cache.load("facts", folder)) or {}
        try:
            status = os.stat(path)
        except OSError:
            return self._new_record(path)
        record = self._stored[folder].get(name, {})
        if record.get("stamp") != stamp(status):
            settled = time.time_ns() - max(status.st_mtime_ns, status.st_ctime_ns) > _SETTLED_NANOSECONDS
            fresh = self._new_record(path)
            trusted = stamp(status) if settled and not fresh["problems"] else None
            if trusted or fresh["digest"] != record.get("digest"):
                self._mark_unsaved(path)
            record = (record if fresh["digest"] == record.get("digest") else fresh) | {"stamp": trusted}
            self._stored[folder][name] = record
        return record

    def is_stored(self, path: str) -> bool:
        return self._cache is not None and path not in self._overlays

    def _mark_unsaved(self, path: str) -> None:
        if self.is_stored(path):
            self._unsaved_folders.add(os.path.dirname(path))
