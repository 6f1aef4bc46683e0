"""Reads of a name that the tree does not show: by reflection, in a string or a magic, or in an error's message."""

from __future__ import annotations

import re
from collections.abc import Iterator

from leakcheck.fixes.bindings import Bindings
from leakcheck.fixes.shapes import called
from leakcheck.sources import Cell
from leakcheck.sources.tokens import tokens
from leakcheck.syntax import Module, tree, walk


class HiddenReads:
    def __init__(self, module: Module, bindings: Bindings) -> None:
        self._module = module
        self._bindings = bindings
        self._found: dict[str, bool] = {}

    def __contains__(self, name: str) -> bool:
        if name not in self._found:
            self._found[name] = any(map(_reflects, self._bindings.parents)) or self._is_written_more_often(name)
        return self._found[name]

    def _is_written_more_often(self, name: str) -> bool:
        nodes = [each for each in self._bindings.parents if isinstance(each, tree.Name) and each.name == name]
        seen = {(place.cell, place.line, place.column) for place in map(self._module.locate, nodes)}
        cells = (cell for cell in self._module.document.cells if name in cell.text)
        written = {(cell.number, *cell.position(offset)) for cell in cells for offset in _offsets(cell, name)}
        parameters = (each for each in walk(self._module.body) if isinstance(each, tree.Parameter))
        unseen = len(written - seen)
        return bool(unseen) and unseen > sum(each.name == name and not each.default for each in parameters)


def _offsets(cell: Cell, name: str) -> Iterator[int]:
    """Where the name stands, other than as an attribute, a keyword or the target of `=`."""
    # As in a query, a shell command and a formula.
    in_string = re.compile(rf"(?:[@${{]|\w\s*~.*\b){name}\b")
    found = [("", 0), *tokens(cell.text), ("", 0)]
    for (before, _), (token, offset), (after, _) in zip(found, found[1:], found[2:], strict=False):
        is_string = token[-1] in "'\"" and token[0] != "#"
        if in_string.search(token) if is_string else token == name and before not in (".", "def") and after != "=":
            yield offset


def _reflects(node: tree.Node) -> bool:
    if isinstance(node, tree.Call):
        return called(node) in (("eval", "exec") if node.arguments else ("locals", "globals", "vars", "dir"))
    if isinstance(node, tree.Subscript):
        return getattr(node.owner, "name", "") == "modules"
    return isinstance(node, tree.Attribute) and node.name in ("f_locals", "f_globals", "user_ns")
