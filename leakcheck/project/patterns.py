"""Match paths against patterns written as in `.gitignore`.

Not with pathspec: its patterns also match everything below a folder, where Git judges each level on its own, and
compiling a usual `.gitignore` with it takes about as long as a whole cached run.
"""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

_WILDCARD = re.compile(r"\[.*\]|[*?]")
_ESCAPE = re.compile(r"\\(.)|\[\^")


class _Pattern(NamedTuple):
    literal: str
    """Text that the last part must hold. Most patterns are ruled out by this, and so are never compiled."""
    parts: list[str]
    folders_only: bool
    excludes: bool


class Patterns:
    """Patterns that count from one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._last_first = [_parse(line) for line in lines if line.strip() and not line.startswith("#")][::-1]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """Whether the last pattern that names this very path excludes it; None if no pattern names it."""
        if not path.startswith(self._prefix):
            return None
        names = path.removeprefix(self._prefix).split(os.sep)
        for literal, parts, folders_only, excludes in self._last_first:
            if literal in names[-1] and (is_folder or not folders_only) and _matches(parts, names):
                return excludes
        return None

    def cover(self, file: Path) -> bool:
        """Whether the patterns name this file or a folder that it is in."""
        verdicts = (self.verdict(str(path), is_folder=path != file) for path in (file, *file.parents))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _parse(line: str) -> _Pattern:
    text = _ESCAPE.sub(_for_fnmatch, line.removeprefix("!")).rstrip(" ")
    path = text.removesuffix("/")
    parts = path.removeprefix("/").split("/") if "/" in path else ["**", path]
    if parts[-1] == "**":  # Everything inside, but not the folder itself.
        parts.append("*")
    return _Pattern(max(_WILDCARD.split(parts[-1]), key=len), parts, text.endswith("/"), not line.startswith("!"))


def _for_fnmatch(escape: re.Match[str]) -> str:
    character = escape[1]
    return "[!" if character is None else f"[{character}]" if character in "*?[ " else character


def _matches(parts: Sequence[str], names: Sequence[str]) -> bool:
    if not fnmatchcase(names[-1], parts[-1]):
        return False
    consumed = {0}
    for part in parts:
        if part == "**":
            consumed = set(range(min(consumed, default=len(names)), len(names)))
        else:
            consumed = {count + 1 for count in consumed if count < len(names) and fnmatchcase(names[count], part)}
    return len(names) in consumed
