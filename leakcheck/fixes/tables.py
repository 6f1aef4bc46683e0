"""What the record says of the value of an expression: its rows, and when it was edited."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from functools import cached_property

from leakcheck.fixes.bindings import Bindings
from leakcheck.fixes.shapes import called, mentions
from leakcheck.record.derivations import Columns, Derivation, Derivations, Held, InPlace
from leakcheck.syntax import tree


class Tables:
    def __init__(self, derivations: Derivations, bindings: Bindings) -> None:
        self._record = derivations
        self._bindings = bindings
        calls = (call for calls in bindings.calls.values() for call in calls)
        self._transforms_to_frames = any(called(call) in ("set_output", "set_config") for call in calls)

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
        found = _agreed({each.container for each in self.values(node)})
        return "" if found == "numpy" and self._transforms_to_frames else found

    def objects(self, node: tree.Node) -> Collection[Held]:
        return self._record.objects.get(node, ()) if isinstance(node, tree.Name) else ()

    def after(self, statement: tree.Statement) -> Mapping[str, Derivation]:
        following = self._following(statement)
        return next(iter(self.names(following)), {}) if following else {}

    def lineup(self, node: tree.Expression) -> Hashable:
        """Equal only for expressions that are sure to give the same rows in the same order."""
        return frozenset([each.lineup for each in self.values(node)] or self.objects(node)) or node

    def is_beside(self, table: tree.Expression, others: Iterable[tree.Expression]) -> bool:
        """Whether it has the rows of one of the others. Typed-in labels get theirs only when they are used."""
        lineup, objects = self.lineup(table), set(self.objects(table))
        is_typed = not any(each.rows for each in self.values(table))
        return any(
            self.lineup(each) == lineup or (is_typed and objects.intersection(self.objects(each))) for each in others
        )

    def columns(self, name: tree.Name) -> Columns:
        """Those that are read where a table is named."""
        picked = self._bindings.parents[name]
        if isinstance(picked, tree.Attribute) and any(each.role == "indexer" for each in self.values(picked)):
            picked = self._bindings.parents[picked]
        found = (
            [each.only for each in self.values(picked)] if isinstance(picked, tree.Subscript | tree.Attribute) else []
        )
        return all_of(found) if found else None

    def written(self, name: tree.Name, statement: tree.Statement) -> Columns:
        """What a statement writes in place of the object that it names. Empty if nothing."""
        return all_of(edit.columns for edit in self._edits(name) if self._is_during(edit, statement))

    def aliases(self, name: tree.Name) -> list[tree.Name]:
        """The later reads of the same object under other names of its scope."""
        place = self._bindings.place(name)
        others = (each for held in self.objects(name) for each in self._readers[held] if each.name != name.name)
        places = ((each, self._bindings.place(each)) for each in others if each in self._bindings.parents)
        return [each for each, its in places if its.scope is place.scope and its.number > place.number]

    def is_unchanged(
        self,
        node: tree.Expression,
        first: tree.Statement,
        second: tree.Statement,
        but: Iterable[tree.Statement] = (),
        whole: bool = False,
    ) -> bool:
        """Whether no edit in place between two statements reaches what the expression reads.

        With `whole`, a name stands for its table, also where only some columns are taken of it.
        """
        times = [*self._record.starts.get(first, ()), *self._record.starts.get(second, ())]
        start, end = min(times, default=0), max(times, default=0)
        return not any(
            may_meet(None if name is node and whole else self.columns(name), edit.columns)
            and not any(self._is_during(edit, each) for each in but)
            for name in mentions(node)
            for edit in self._edits(name)
            if start < edit.serial < end
        )

    def is_intact(self, use: tree.Name, definition: tree.Statement) -> bool:
        """Whether a name's object is as the statement made it."""
        following = self._following(definition)
        return not following or self.is_unchanged(use, following, self._bindings.statement(use))

    def _edits(self, name: tree.Name) -> list[InPlace]:
        return [edit for held in self.objects(name) for edit in held.edits]

    def _following(self, statement: tree.Statement) -> tree.Statement | None:
        block = self._bindings.places[statement].block
        return next(iter(block[block.index(statement) + 1 :]), None)

    def _is_during(self, edit: InPlace, statement: tree.Statement) -> bool:
        starts, following = self._record.starts, self._following(statement)
        if not following:
            return any(start < edit.serial for start in starts.get(statement, ()))
        runs = zip(starts.get(statement, ()), starts.get(following, ()), strict=False)
        return any(start < edit.serial < end for start, end in runs)

    @cached_property
    def _readers(self) -> dict[Held, list[tree.Name]]:
        found = defaultdict(list)
        for name, objects in self._record.objects.items():
            for held in objects:
                found[held].append(name)
        return found


def all_of(columns: Iterable[Columns]) -> Columns:
    found = list(columns)
    return frozenset().union(*filter(None, found)) if all(found) else None


def may_meet(first: Columns, second: Columns) -> bool:
    return first is None or second is None or not first.isdisjoint(second)


def _agreed(found: set[str]) -> str:
    return found.pop() if len(found) == 1 else ""
