"""Whether two tables have been through the same, so that a statistic of one suits the other."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.fixes.bindings import targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.shapes import argument, called, receiver, root
from leakcheck.fixes.spelling import spelled
from leakcheck.fixes.tables import may_meet
from leakcheck.record.derivations import Columns, Derivation
from leakcheck.record.memory import remember_last
from leakcheck.syntax import tree, walk

_CAST = "a cast"
# Roles that take rows or columns, and leave the values alone.
_PICKING = {
    *("split", "copy", "same", "indexer", "drop", "pop", "join", "reindex", "merge", "concatenate"),
    *("filter", "sample", "shuffle", "sort", "head", "deduplicate"),
}


class Histories:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._known: dict[tuple[Derivation, Columns], tuple[str, ...]] = {}

    def can_stand_for(self, ours: Derivation, theirs: Derivation, columns: Columns) -> bool:
        """Whether these columns of our table are of the kind and scale of theirs."""
        if (columns and not ours.has(columns)) or (ours.form, ours.container) != (theirs.form, theirs.container):
            return False
        first, second = self.of(ours, columns), self.of(theirs, columns)
        return first[: len(second)] == second and set(first[len(second) :]) <= {_CAST}

    def of(self, table: Derivation, columns: Columns) -> tuple[str, ...]:
        """What recoded or rescaled the columns, in order. Where arms of a branch differ, an edit counts as made."""
        pending = [table]
        while pending:
            last = pending[-1]
            before = last.inputs if last.role == "join" else last.inputs[:1] if last.role != "load" else ()
            if missing := [each for each in before if (each, columns) not in self._known]:
                pending += missing
                continue
            earlier = max((self._known[each, columns] for each in before), key=len, default=())
            change = self._change(last, columns) if before else ""
            self._known[pending.pop(), columns] = (*earlier, change) if change else earlier
        return self._known[table, columns]

    def _change(self, step: Derivation, columns: Columns) -> str:
        module, node = step.at.site.module, step.at.site.node
        if step.role == "edit" and (not may_meet(step.written, columns) or step.dropped > step.inputs[0].dropped):
            return ""
        only_picks = step.role in ("item", "attribute") and (step.only or not step.keeps_rows)
        if only_picks or step.role in _PICKING:
            return ""
        if step.role in ("encode", "rename") and columns and self._leaves_alone(step, columns):
            return ""
        if step.role == "part":  # one of several that were unpacked
            return f"part {step.at.serial}"
        if module is self._code.module and (kind := self._kind(node)) is not None:
            return kind
        return spelled(module, node, self._subject(step, node)).replace("fit_transform", "transform")

    def _leaves_alone(self, step: Derivation, columns: frozenset[Hashable]) -> bool:
        """Whether the call lists the columns that it works on, and these are not among them."""
        node = step.at.site.node
        given = argument(node, None, "columns") if isinstance(node, tree.Call) else None
        if not given or step.at.site.module is not self._code.module:
            return False
        listed = self._code.bindings.value(given)
        names = [each for pair in getattr(listed, "entries", ()) for each in pair] or getattr(listed, "items", [None])
        is_intact = not isinstance(given, tree.Name) or self._code.tables.is_intact(
            given, self._code.bindings.statement(listed)
        )
        return is_intact and all(isinstance(each, tree.Constant) and each.value not in columns for each in names)

    def _subject(self, step: Derivation, node: tree.Node) -> tree.Expression | None:
        """The part of the code that names the table."""
        if isinstance(node, tree.Assign | tree.AugmentedAssign):
            return root(targets_of(node)[0])
        parts = [each for each in walk([node]) if each is not node and isinstance(each, tree.Expression)]
        return next((each for each in parts if step.inputs[0] in self._code.tables.values(each)), None)

    def _kind(self, node: tree.Node) -> str | None:
        """Empty for what only fills gaps from the column's own values, or drops rows."""
        libraries = self._code.libraries
        value: tree.Node | None = node.value if isinstance(node, tree.Assign) else node
        targets = node.targets if isinstance(node, tree.Assign) else []
        picks_gaps = any(libraries.role(each) == "missing" for each in walk(list(targets)))
        if picks_gaps and not isinstance(value, tree.Constant | tree.Unary):
            return ""
        kinds = set()
        while isinstance(value, tree.Call) and libraries.role(value) != "group":
            kinds.add(self._kind_of_call(value))
            value = receiver(value) if value is not node else None  # An earlier call has a version of its own.
        return None if None in kinds or not kinds else _CAST if _CAST in kinds else ""

    def _kind_of_call(self, call: tree.Call) -> str | None:
        libraries, given = self._code.libraries, next(iter(call.arguments), None) or dict(call.keywords).get("value")
        if isinstance(given, tree.Function) and isinstance(result := getattr(given.body[0], "value", None), tree.Call):
            return self._kind_of_call(result) if isinstance(receiver(result), tree.Name) else None
        if libraries.option(call, "casts"):
            return _CAST if getattr(given, "name", called(given)) in ("int", "float") else None
        fills = libraries.option(call, "fills") and given and not isinstance(given, tree.Constant | tree.Unary)
        return "" if fills or libraries.option(call, "drops_rows") else None


histories = remember_last(1)(Histories)
