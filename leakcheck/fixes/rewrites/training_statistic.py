"""`test["age"].median()` becomes `train["age"].median()`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, called, mentions, root
from leakcheck.fixes.spelling import spelled
from leakcheck.fixes.statistics import statistic
from leakcheck.record.derivations import Derivation
from leakcheck.record.rows import contains, overlaps
from leakcheck.syntax import tree


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return [edit for node in leak.nodes for edit in _Substitution(code, leak, node).computed()]


def shared(code: Code, leak: Leak) -> list[Edit]:
    """Where the training table's own line computes the same statistic, both lines use that one value."""
    return [edit for node in leak.nodes for edit in _Substitution(code, leak, node).shared()]


class _Substitution:
    def __init__(self, code: Code, leak: Leak, node: tree.Node) -> None:
        self._code, self._leak = code, leak
        self._found = found = statistic(code, leak, node)
        self._tables = list(dict.fromkeys(code.tables.values(found.table)))
        require(self._tables, "its table was not followed")
        self._held_out = held_out = self._tables[-1]
        self._columns = found.columns_read(code)
        self._is_file = not (held_out.rows and any(side.cut.divides() for side in held_out.rows.sides()))
        reads_all = found.subject is found.table
        # A training file also holds the target. That does no harm where gaps are filled column by column.
        self._by_column = reads_all and self._fills_numbers()
        self._exactly = reads_all and not self._by_column
        require(not self._exactly or not self._is_file, "the two files' columns may differ")
        alike = histories(code).can_stand_for
        require(all(alike(each, held_out, self._columns) for each in self._tables), "it runs on tables that differ")

    def computed(self) -> list[Edit]:
        code, found = self._code, self._found
        first, *later = code.tables.names(found.call)
        for table in self._twins(first):
            if code.is_bound(table, found.call) and all(table in self._twins(names) for names in later):
                return [code.replace(found.call, self._taken_from(table))]
        # Taken before the training table's column is recoded or dropped.
        for earlier in _earlier_statements(code, found.call):
            for table in self._twins_at(earlier):
                kept = code.fresh(self._name(table), (self._taken_from(table), earlier))
                return [code.before(earlier, f"{kept} = {self._taken_from(table)}"), code.replace(found.call, kept)]
        raise UnsafeError("no training table holds the column as it is here")

    def shared(self) -> list[Edit]:
        code, found = self._code, self._found
        require(not found.spell and len(code.tables.names(found.call)) == 1, "it is not one figure")
        wanted = spelled(code.module, found.call, found.table)
        for call in reversed(code.calls(called(found.call))):
            table, statement = root(call), code.bindings.statement(call)
            if not table or not code.bindings.precedes(call, found.call) or code.bindings.loops(call):
                continue
            if spelled(code.module, call, table) == wanted and table.name in self._twins_at(statement):
                kept = code.fresh(self._name(table.name), call)
                return [*code.extract(call, kept), code.replace(found.call, kept)]
        raise UnsafeError("no training table holds the column as it is here")

    def _twins(self, names: Mapping[str, Derivation]) -> Iterator[str]:
        """The training tables whose columns have been through the same as those that are read."""
        ours = self._held_out
        for name, table in names.items():
            is_like = not self._exactly or (table.only, table.dropped) == (ours.only, ours.dropped)
            is_other = name != self._found.table.name and table.form == ours.form and self._is_training(table)
            if is_like and is_other and histories(self._code).can_stand_for(table, ours, self._columns):
                yield name

    def _is_training(self, table: Derivation) -> bool:
        """A few rows picked out for a look are not the training table."""
        rows, evaluations = table.rows, self._leak.evaluations
        return bool(rows and any(contains(rows, e.fit.rows) and not overlaps(rows, e.rows) for e in evaluations))

    def _twins_at(self, earlier: tree.Statement) -> Iterator[str]:
        code, found = self._code, self._found
        require(not found.spell, "no training table holds the column as it is here")
        others = [each for each in mentions(found.call) if each not in found.places]
        for table in (table for names in code.tables.names(earlier) for table in self._twins(names)):
            if code.is_bound(table, earlier) and all(code.means_the_same(each, earlier) for each in others):
                yield table

    def _taken_from(self, table: str) -> str:
        found = self._found
        return f"{table}.{called(found.call)}(numeric_only=True)" if self._by_column else found.of(self._code, table)

    def _fills_numbers(self) -> bool:
        call, libraries = self._found.call, self._code.libraries
        fill = self._code.bindings.parents[call]
        is_fill = isinstance(fill, tree.Call) and libraries.option(fill, "fills") and argument(fill, 0, "value") is call
        is_plain = not call.arguments and all(key == "numeric_only" for key, _ in call.keywords)
        is_file = self._held_out.form == "frame" and self._is_file
        return bool(is_fill and is_plain and is_file and libraries.option(call, "averages"))

    def _name(self, table: str) -> str:
        return f"{table.lower()}_{self._found.wanted_name(self._code)}"


def _earlier_statements(code: Code, node: tree.Node) -> Iterator[tree.Statement]:
    """Those that are sure to have begun before the node runs, latest first."""
    require(not any(code.bindings.binder(name) for name in mentions(node)), "it runs many times")
    for statement in code.bindings.enclosing(node):
        block = code.bindings.places[statement].block
        earlier = block[: block.index(statement) + 1]
        yield from (each for each in reversed(earlier) if len(code.tables.names(each)) == 1)
