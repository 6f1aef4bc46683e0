"""Text cut out of a cell, which remembers where each character stood."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Excerpt(NamedTuple):
    text: str
    offsets: Sequence[int]
    """For each character, and for the end, its offset in the cell."""

    @staticmethod
    def whole(text: str) -> Excerpt:
        return Excerpt(text, range(len(text) + 1))

    def cut(self, start: int, end: int | None = None) -> Excerpt:
        end = len(self.text) if end is None else end
        start = min(start, end)
        return Excerpt(self.text[start:end], self.offsets[start : end + 1])

    def followed_by(self, other: Excerpt) -> Excerpt:
        return Excerpt(self.text + other.text, [*self.offsets[:-1], *other.offsets])

    def replace(self, pattern: str, replacement: Callable[[re.Match[str]], str] = lambda _: "") -> Excerpt:
        """Like `re.sub`; by default it deletes. New text stands where the match started."""
        pieces: list[str] = []
        offsets: list[int] = []
        at = 0
        for match in re.finditer(pattern, self.text):
            new = replacement(match)
            pieces += self.text[at : match.start()], new
            offsets += self.offsets[at : match.start()]
            offsets += [self.offsets[match.start()]] * len(new)
            at = match.end()
        if not pieces:
            return self
        return Excerpt("".join(pieces) + self.text[at:], [*offsets, *self.offsets[at:]])
