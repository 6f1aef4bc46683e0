"""One module for each kind of rewrite. Each gives its edits, or raises `UnsafeError`."""

from collections.abc import Iterator

from leakcheck.fixes.edits import Edit
from leakcheck.fixes.leaks import Leak, Linted


def proposals(linted: Linted, leak: Leak) -> Iterator[list[Edit]]:
    yield from ()
