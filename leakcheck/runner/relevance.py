"""Tell, without parsing, which programs cannot have a finding."""

import re
from pathlib import Path

from leakcheck.errors import UsageError
from leakcheck.project.cache import digest
from leakcheck.project.handoffs import Handoffs
from leakcheck.project.imports import Reach, imported_names
from leakcheck.project.prose import has_open_string, without_prose
from leakcheck.project.workspace import Workspace

_SEPARATORS = bytes(byte if chr(byte).isalnum() or byte == ord("_") else ord(" ") for byte in range(128)).ljust(256)


def uses_word(code: str, words: frozenset[bytes]) -> bool:
    """Whether one of the words may name a function or method: not in a comment, in prose, or as a mere variable."""
    if "magic(" in code:
        code = code.replace("\\n", "  ").replace("\\t", "  ")  # Or the letter would join the next word.
    found = words.intersection(code.encode(errors="replace").translate(_SEPARATORS).split())
    if not found:
        return False
    if has_open_string(code):
        return True
    code = without_prose(code, lambda string: string[1:-1].isidentifier())  # It may be a name for `getattr`.
    names = sorted(word.decode() for word in found)
    word = f"(?:{'|'.join(names)})"
    imported_whole = re.search(r"import\s*\*", code)
    pattern = rf"\b{word}\b" if imported_whole else rf"""(?:\.[\s\\]*|['"]){word}\b|\b{word}\s*\("""
    return bool(re.search(pattern, code)) or any(name.rpartition(".")[2] in names for name in imported_names(code))


class Relevance:
    """For one set of library tables."""

    def __init__(self, workspace: Workspace, tables: tuple[Path, ...]) -> None:
        self._workspace = workspace
        self.tables_digest = digest(b"\0".join(table.read_bytes() for table in tables))
        self._words = frozenset(word.encode() for word in self._load_words(tables))
        self._reach = Reach(workspace.graph, self.evaluates)
        self._fruitless: set[tuple[Handoffs, str]] = set()

    def evaluates(self, file: Path) -> bool:
        return self._workspace.files.fact(file, self._uses_word, f"words {self.tables_digest}")

    def matters(self, entry: Path) -> bool:
        """Whether the program may evaluate a model, or save data for one that does."""
        around = self._workspace.handoffs(entry)
        waiting, seen, followed = [entry], {entry}, set()
        for program in waiting:
            if self._reach.from_entry(program):
                return True
            for name in around.names_saved_by(program, evidently=True):
                if (around, name) not in followed and (around, name) not in self._fruitless:
                    followed.add((around, name))
                    readers = around.readers(name) - seen
                    seen |= readers
                    waiting += readers
        self._fruitless |= followed
        return False

    def _uses_word(self, code: str) -> bool:
        # What a merge left unresolved is for the parser to report, whatever the file is about.
        conflicted = "\n<<<<<<< " in f"\n{code}"
        # Most programs that matter are settled by the cheap test for `.fit(`.
        return conflicted or ".fit(" in code or uses_word(code, self._words)

    def _load_words(self, tables: tuple[Path, ...]) -> list[str]:
        cache = self._workspace.cache
        words: list[str] | None = cache.load("words", self.tables_digest) if cache else None
        if words is None:
            from leakcheck import knowledge

            try:
                words = sorted(knowledge.evaluation_words(tables))
            except knowledge.TableError as error:
                raise UsageError(str(error)) from None
            if cache:
                cache.store(words, "words", self.tables_digest)
        return words
