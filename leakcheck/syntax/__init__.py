"""Parse a document with LibCST and lower it to the small tree of `leakcheck.syntax.tree`."""

from leakcheck.syntax.module import Module, parse
from leakcheck.syntax.walking import walk, walk_statements

__all__ = ["Module", "parse", "walk", "walk_statements"]
