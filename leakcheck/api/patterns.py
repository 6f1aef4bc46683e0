"""Match paths against patterns written as in `.gitignore`."""

import os
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

_WILDCARD = re.compile(r"\[.*\]|[*?]")
_BEYOND_FNMATCH = re.compile(r"\\|\[\^|\[:")


class Patterns:
    """Patterns that count from one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        self._prefix = os.path.join(folder, "")
        self._last_first = [_screen(line) for line in lines if line.strip() and not line.startswith("#")][::-1]

    def verdict(self, path: str, *, is_folder: bool) -> bool | None:
        """Whether the last pattern that names this very path excludes it; None if no pattern names it."""
        if not path.startswith(self._prefix):
            return None
        name = os.path.basename(path)
        for literal, name_pattern, line in self._last_first:
            if literal in name and fnmatchcase(name, name_pattern) and (is_folder or not line.rstrip().endswith("/")):
                relative = path.removeprefix(self._prefix).replace(os.sep, "/")
                regex = _compile(line, is_folder)
                if regex and regex.search(relative):
                    return not line.startswith("!")
        return None

    def cover(self, file: Path) -> bool:
        """Whether the patterns name this file or a folder that it is in."""
        verdicts = (self.verdict(str(path), is_folder=path != file) for path in (file, *file.parents))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _screen(line: str) -> tuple[str, str, str]:
    """Quick tests of a path's last part. Loading pathspec and compiling every line would double a cached run."""
    last_part = line.removeprefix("!").rstrip().rstrip("/").rpartition("/")[2]
    name_pattern = "*" if _BEYOND_FNMATCH.search(line) else last_part
    return max(_WILDCARD.split(name_pattern), key=len), name_pattern, line


@cache
def _compile(line: str, is_folder: bool) -> re.Pattern[str] | None:
    from pathspec import GitIgnoreSpec

    try:
        patterns = GitIgnoreSpec.from_lines([line.rstrip().rstrip("/") if is_folder else line]).patterns
    except (ValueError, re.error):  # Git, too, passes over a malformed line.
        return None
    return getattr(next(iter(patterns), None), "regex", None)
