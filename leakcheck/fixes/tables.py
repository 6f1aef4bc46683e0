"""What the record says of the value of an expression: its rows, and when it was edited."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence

from leakcheck.fixes.bindings import Bindings
from leakcheck.fixes.shapes import mentions
from leakcheck.record.derivations import Columns, Derivation, Derivations
from leakcheck.syntax import tree


class Tables:
    def __init__(self, derivations: Derivations, bindings: Bindings) -> None:
        self._record = derivations
        self._bindings = bindings

    def names(self, node: tree.Node) -> Sequence[Mapping[str, Derivation]]:
        """The data in scope, each time that the node's statement runs."""
        return self._record.names.get(self._bindings.statement(node), ())

    def values(self, node: tree.Node) -> Sequence[Derivation]:
        if isinstance(node, tree.Name) and node not in self._record.objects and not self._bindings.binder(node):
            # A statement that only prints is not interpreted.
            return [names[node.name] for names in self.names(node) if node.name in names]
        return self._record.values.get(node, ()) if isinstance(node, tree.Expression) else ()

    def form(self, node: tree.Node) -> str:
        return _agreed({each.form for each in self.values(node)}) or "unknown"

    def container(self, node: tree.Node) -> str:
        return _agreed({each.container for each in self.values(node)})

    def lineup(self, node: tree.Expression) -> Hashable:
        """Equal only for expressions that are sure to give the same rows in the same order."""
        lists = self._record.objects.get(node, ()) if isinstance(node, tree.Name) else ()
        return frozenset([each.lineup for each in self.values(node)] or lists) or node

    def columns(self, name: tree.Name) -> Columns:
        """Those that are read where a table is named."""
        picked = self._bindings.parents[name]
        if isinstance(picked, tree.Attribute) and any(each.role == "indexer" for each in self.values(picked)):
            picked = self._bindings.parents[picked]
        found = (
            [each.only for each in self.values(picked)] if isinstance(picked, tree.Subscript | tree.Attribute) else []
        )
        return frozenset().union(*filter(None, found)) if found and all(found) else None

    def is_unchanged(self, node: tree.Expression, first: tree.Statement, second: tree.Statement) -> bool:
        """Whether no edit in place between two statements reaches what the expression reads."""
        return not any(self._is_edited(name, first, second) for name in mentions(node))

    def is_intact(self, use: tree.Name, definition: tree.Statement) -> bool:
        """Whether a name's object is as the statement made it."""
        block = self._bindings.places[definition].block
        following = block[block.index(definition) + 1 :][:1]
        return not any(self._is_edited(use, each, self._bindings.statement(use)) for each in following)

    def _is_edited(self, name: tree.Name, first: tree.Statement, second: tree.Statement) -> bool:
        edits = [edit for held in self._record.objects.get(name, ()) for edit in held.edits]
        times = [*self._record.starts.get(first, ()), *self._record.starts.get(second, ())]
        if not edits or not times:
            return False
        read, start, end = self.columns(name), min(times), max(times)
        return any(start < each.serial < end and may_meet(read, each.columns) for each in edits)


def may_meet(first: Columns, second: Columns) -> bool:
    return first is None or second is None or not first.isdisjoint(second)


def _agreed(found: set[str]) -> str:
    return found.pop() if len(found) == 1 else ""
