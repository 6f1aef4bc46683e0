"""`test["age"].median()` becomes `train["age"].median()`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.history import histories
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, called, constant, mentions, root
from leakcheck.fixes.statistics import Statistic, is_setting, statistic
from leakcheck.fixes.training_rows import trains
from leakcheck.record.derivations import Derivation
from leakcheck.record.provenance import raw
from leakcheck.syntax import tree, walk


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return [edit for node in leak.nodes for edit in _Substitution(code, leak, node).computed()]


class _Substitution:
    def __init__(self, code: Code, leak: Leak, node: tree.Node) -> None:
        self._code, self._leak = code, leak
        self._found = found = _through_temporary(code, statistic(code, leak, node))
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
        with suppress(UnsafeError):
            return self._handed_in()
        # Taken before the training table's column is recoded or dropped.
        for earlier in _earlier_statements(code, found.call):
            for table in self._twins_at(earlier):
                kept = code.fresh(self._name(table), (self._taken_from(table), earlier))
                return [code.before(earlier, f"{kept} = {self._taken_from(table)}"), code.replace(found.call, kept)]
        raise UnsafeError("no training table holds the column as it is here")

    def _handed_in(self) -> list[Edit]:
        """A function that prepares each table in turn is given the training table too."""
        code, found = self._code, self._found
        definition = code.bindings.scope(found.call)
        if not isinstance(definition, tree.FunctionDef) or definition.decorators or code.bindings.scope(definition):
            raise UnsafeError("it is in no plain function")
        require(definition.function.name not in code.hidden_reads, "it may be called where that cannot be seen")
        name = code.fresh("training", definition)
        edits = [code.add_parameter(definition, name), code.replace(found.call, self._taken_from(name))]
        for use in code.bindings.loads(definition.function.name):
            call = code.bindings.parents[use]
            if not isinstance(call, tree.Call) or call.function is not use or not call.arguments:
                raise UnsafeError("it is not called directly")
            twins = [set(self._twins(names, "")) for names in code.tables.names(call)]
            bound = [each for each in set.intersection(*twins or [set()]) if code.is_bound(each, call)]
            require(bound, "no training table holds the column as it is here")
            edits.append(code.prepend(call.arguments[0], f"{min(bound, key=lambda each: (len(each), each))}, "))
        return edits

    def _twins(self, names: Mapping[str, Derivation], own: str | None = None) -> Iterator[str]:
        """The training tables whose columns have been through the same as those that are read."""
        ours, own = self._held_out, self._found.table.name if own is None else own
        for name, table in names.items():
            is_like = not self._exactly or (table.only, table.dropped) == (ours.only, ours.dropped)
            # A few rows picked out for a look are not the training table.
            is_other = name != own and any(trains(table, each) for each in self._leak.evaluations)
            can_stand = is_like and is_other and histories(self._code).can_stand_for(table, ours, self._columns)
            if can_stand and not self._is_other_half(table):
                yield name

    def _is_other_half(self, table: Derivation) -> bool:
        """An array of labels cannot stand for one of features, nor the other way round."""
        evaluations = self._leak.evaluations
        ends = ([each.fit.features_from for each in evaluations], [each.fit.target_from for each in evaluations])
        features, labels = (any(table in end.ancestry() for end in set(each) if end) for each in ends)
        if features == labels:  # A pipeline's fit keeps no derivations.
            sides = ([each.fit.inputs for each in evaluations], [each.fit.target for each in evaluations])
            features, labels = (any(not marks.isdisjoint(raw(table.marks)) for marks in each) for each in sides)
        is_feature = any(self._leak.origins())
        return features != labels and features != is_feature and table.form != "frame"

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
        is_plain = (
            isinstance(call, tree.Call)
            and not call.arguments
            and all(key == "numeric_only" for key, _ in call.keywords)
        )
        is_file = self._held_out.form == "frame" and self._is_file
        return bool(is_fill and is_plain and is_file and libraries.option(call, "averages"))

    def _name(self, table: str) -> str:
        return f"{table.lower()}_{self._found.wanted_name(self._code)}"


def _through_temporary(code: Code, found: Statistic) -> Statistic:
    """In `ages = table[young]["age"]` and then `ages.median()`, it is the first line that has to read other rows."""
    bindings, temporary = code.bindings, found.table
    value = bindings.value(temporary)
    if (
        found.spell
        or not isinstance(value, tree.Call | tree.Subscript)
        or not (table := root(value))
        or code.qualified(table)
    ):
        return found
    definition = bindings.statement(value)
    is_next = bindings.number(definition) + 1 == bindings.number(temporary)
    places = [each for each in mentions(value) if each.name == table.name]
    picks = all(code.libraries.option(each, "drops_rows") for each in walk([value]) if isinstance(each, tree.Call))
    is_plain = all(each in places or is_setting(code, each) for each in mentions(value))
    if not (is_next and picks and is_plain and bindings.uses(temporary.name, definition) == found.places):
        return found
    words = (constant(each.index) if isinstance(each, tree.Subscript) else None for each in walk([value]))
    columns = tuple(each for each in words if isinstance(each, str))
    return (
        Statistic(value, value, table, places, columns)
        if columns and not any(isinstance(code.bindings.parents[each], tree.Attribute) for each in places)
        else found
    )


def _earlier_statements(code: Code, node: tree.Node) -> Iterator[tree.Statement]:
    """Those that are sure to have begun before the node runs, latest first."""
    require(not any(code.bindings.binder(name) for name in mentions(node)), "it runs many times")
    for statement in code.bindings.enclosing(node):
        block = code.bindings.places[statement].block
        earlier = block[: block.index(statement) + 1]
        yield from (each for each in reversed(earlier) if len(code.tables.names(each)) == 1)
