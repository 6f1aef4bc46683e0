"""The tables that still hold both sides of a split."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Sequence

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import called, constant, mentions
from leakcheck.record.derivations import Derivation
from leakcheck.record.provenance import learned
from leakcheck.record.rows import contains
from leakcheck.syntax import tree, walk
from leakcheck.syntax.walking import children

_SIZED = ("blank", "noise", "repeat", "range")
_VIEWS = ("group", "rolling", "indexer")


class Undivided:
    def __init__(self, code: Code, leak: Leak, given: Iterable[tree.Expression] = ()) -> None:
        """`given` are known to be such tables, though they may be lists, or labels that were typed in."""
        self._code, self._given = code, set(given)
        self._sides = {(each.fit.rows, each.rows) for each in leak.evaluations}
        self._objects = {held for each in self._given for held in code.tables.objects(each)}
        values = [value for each in self._given for value in code.tables.values(each)]
        self._turned = {each.lineup for value in values for each in _turned_versions(value, leak)}
        self.is_turned = bool(self._turned)
        """On the way from the step, the samples were the table's columns."""
        self._lineups = self._turned.union(each.lineup for each in values)

    def has_samples_in_columns(self, table: tree.Expression) -> bool:
        return any(each.lineup in self._turned for each in self._code.tables.values(table))

    def is_whole(self, table: Derivation) -> bool:
        rows = table.rows
        if not rows or table.form in ("index", "bundle") or table.role in _VIEWS:
            return False
        return table.lineup in self._lineups or any(
            contains(rows, training) and contains(rows, held_out) for training, held_out in self._sides
        )

    def __contains__(self, node: tree.Node) -> bool:
        tables = self._code.tables
        is_given = node in self._given or not self._objects.isdisjoint(tables.objects(node))
        return is_given or any(map(self.is_whole, tables.values(node)))

    def admit(self, table: tree.Name) -> None:
        self._objects.update(self._code.tables.objects(table))

    def is_drawn_on(self, read: tree.Name) -> bool:
        """Whether a name holds some of the rows of such a table, or a figure of them."""
        values = [each for each in self._code.tables.values(read)[:1] if each.rows or learned(each.marks)]
        return read not in self and any(self.is_whole(step) for each in values for step in each.ancestry())

    def within(self, node: tree.Node, atoms: Iterable[tree.Node] = ()) -> list[tree.Expression]:
        """The smallest such expressions, in the order of the text. `atoms` are not looked into."""
        if node in atoms and isinstance(node, tree.Expression):
            return [node]
        found = [table for part in reversed(children(node)) for table in self.within(part, atoms)]
        if not isinstance(node, tree.Name | tree.Subscript | tree.Attribute) or node not in self or self._is_item(node):
            return found
        # A bundle or a dictionary of tables cannot be divided itself.
        is_member = (
            isinstance(node, tree.Subscript | tree.Attribute) and self._code.tables.form(node.owner) == "unknown"
        )
        is_named = not isinstance(node, tree.Subscript) or isinstance(constant(node.index), str)
        return [node] if not found or (is_member and is_named and not self._is_library(node)) else found

    def rows_within(self, node: tree.Node) -> list[tree.Expression]:
        """Without those of which only the header is read."""
        return [each for each in self.within(node) if not is_header(self._code, each)]

    def require_any_rows(self, roots: Sequence[tree.Node], own: Container[str]) -> None:
        """The code must run as well on some of the rows as on all. It sets the names in `own` itself."""
        code = self._code
        for node in walk(roots):
            if isinstance(node, tree.Subscript) and not self.is_turned and self._picks_by_position(node):
                require(any(name.name in own for name in mentions(node.index) if self._has_rows(name)), _BY_POSITION)
            elif isinstance(node, tree.Name) and (binder := code.bindings.binder(node)):
                has_rows = any(each.rows for each in code.tables.values(node))
                require(not has_rows or binder in walk(roots), f"`{node.name}` may have a value for every row")
            elif isinstance(node, tree.Name) and node.name not in own:
                require(not self._is_other_data(node), f"`{node.name}` may have a value for every row")
            elif isinstance(node, tree.Call):
                for name in _outer_names(code, node):
                    require(name not in self, f"`{called(node)}` reads `{name.name}`, which it is not given")
        self.require_nothing_beside(roots, own)

    def require_nothing_beside(self, roots: Sequence[tree.Node], own: Container[str]) -> None:
        """No other array or list may be computed with the tables, since it may have a value for every row."""
        code = self._code
        for node in (each for each in walk(roots) if self._is_loose(each, own)):
            inner = node
            for outer in code.bindings.ancestors(node):
                if isinstance(outer, tree.Statement | tree.Clause) or getattr(outer, "index", None) is inner:
                    break
                is_beside = isinstance(outer, tree.Binary | tree.Compare | tree.Call) and self.rows_within(outer)
                require(not is_beside, f"`{code.text(node)}` may have a value for every row")
                inner = outer

    def _is_other_data(self, name: tree.Name) -> bool:
        """Such as labels that were typed in, a mask, or a table that lies the other way round."""
        code = self._code
        is_counter = any(isinstance(each, tree.For) for each in code.bindings.reaching(name.name, name))
        if name in self or is_counter or is_header(code, name) or self.is_drawn_on(name):
            return False
        return any(
            (each.rows and not each.rows.is_kind("groups")) or (each.container and not learned(each.marks))
            for each in code.tables.values(name)
        )

    def _is_loose(self, node: tree.Node, own: Container[str]) -> bool:
        code = self._code
        if not isinstance(node, tree.Name | tree.Call) or self.within(node) or code.bindings.binder(node):
            return False
        if any(name.name in own for name in mentions(node)) or code.qualified(node):
            return False
        values, made = code.tables.values(node), code.bindings.value(node)
        if isinstance(node, tree.Name) and isinstance(made, tree.Display):
            return not all(isinstance(constant(each), str) for each in made.items)
        is_array = any(each.container == "numpy" and not learned(each.marks) for each in values)
        is_sized = any(code.libraries.role(each) in _SIZED for each in walk([made]))
        is_list = isinstance(made, tree.Binary) and any(isinstance(each, tree.Display) for each in walk([made]))
        return is_array or (is_sized and not self.within(made)) or (is_list and not _has_text(made))

    def _has_rows(self, name: tree.Name) -> bool:
        return not self._code.bindings.binder(name) and any(each.rows for each in self._code.tables.values(name))

    def _picks_by_position(self, node: tree.Subscript) -> bool:
        takes_rows = any(each.rows and not each.keeps_rows for each in self._code.tables.values(node))
        return takes_rows and self._code.libraries.indexed(node) in self and not self.within(node.index)

    def _is_item(self, node: tree.Expression) -> bool:
        return isinstance(node, tree.Name) and bool(self._code.bindings.binder(node))

    def _is_library(self, node: tree.Expression) -> bool:
        return isinstance(node, tree.Attribute) and bool(self._code.libraries.role(node))


_BY_POSITION = "its code counts on the number or the positions of the rows"


def _turned_versions(table: Derivation, leak: Leak) -> list[Derivation]:
    """The earlier versions of a table that lie the other way round, if the step's input does."""
    found, is_turned = [], False
    while table.inputs and leak.has_shaped(table):
        is_turned, table = is_turned != (table.role == "transpose"), table.inputs[0]
        found += [table] if is_turned else []
    return found if is_turned else []


def _has_text(node: tree.Node) -> bool:
    return any(isinstance(constant(each), str) for each in walk([node]))


def is_counted(code: Code, table: tree.Expression) -> bool:
    """As in `len(table)` and `table.shape[0]`."""
    parent, role = code.bindings.parents[table], code.libraries.role
    is_first = role(parent) == "dimensions" and constant(getattr(code.bindings.parents[parent], "index", None)) == 0
    return is_first or (isinstance(parent, tree.Call) and role(parent) == "length")


def is_header(code: Code, table: tree.Expression) -> bool:
    """As in `table.columns` and `table.shape[1]`."""
    parent = code.bindings.parents[table]
    if not isinstance(parent, tree.Attribute):
        return False
    role, index = code.libraries.role(parent), getattr(code.bindings.parents[parent], "index", None)
    return role == "labels" or (role == "dimensions" and constant(index) in (1, 2, 3))


def _outer_names(code: Code, call: tree.Call) -> Iterator[tree.Name]:
    """Those that one of the file's own functions reads from outside itself."""
    for made in code.bindings.binding(called(call)) if isinstance(call.function, tree.Name) else ():
        if isinstance(made, tree.FunctionDef) and made.function.name == called(call):
            for name in mentions(made):
                scopes = {code.bindings.scope(each) for each in code.bindings.binding(name.name)}
                if made not in scopes and made not in code.bindings.binding(name.name) and not is_header(code, name):
                    yield name
