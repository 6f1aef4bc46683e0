"""Whether a frame's index still tells which row is which, after rows were dropped, shuffled or stacked."""

from __future__ import annotations

from leakcheck.fixes.bindings import targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.shapes import argument, called, is_spread
from leakcheck.record.derivations import Derivation
from leakcheck.record.rows import contains, overlaps
from leakcheck.syntax import tree

# Roles that leave each row its label. Those of `_JOINING` take rows from all their inputs.
_JOINING = ("join", "concatenate")
_KEEPING = {
    *("item", "attribute", "indexer", "edit", "part", "split", "drop", "pop", "copy", "same", "assign", "encode"),
    *("filter", "sample", "shuffle", "sort", "head", "deduplicate", "layout", "rowwise", "operator", "rename"),
    *_JOINING,
}


def are_found_by_label(
    code: Code, tables: list[tree.Expression], among: tree.Expression, may_be_beside: bool = False
) -> bool:
    """Whether all their rows are in another table, under the same labels, which do not repeat there.

    With `may_be_beside`, labels may repeat where the tables have the very same ones.
    """
    stores = (target for statement in code.bindings.places for target in targets_of(statement))
    if len(wholes := set(code.tables.values(among))) != 1 or "index" in map(code.libraries.role, stores):
        return False
    [whole] = wholes
    origins, repeats = _origins(code, whole)
    is_unique = not repeats and len(origins) == 1 and all(map(_counts_from_zero, origins))
    if not whole.rows or not (is_unique or (may_be_beside and all(code.tables.is_beside(e, [among]) for e in tables))):
        return False
    for part in (each for table in tables for each in code.tables.values(table)):
        own = {each for each in _origins(code, part)[0] if not each.rows or overlaps(each.rows, whole.rows)}
        if own != origins or not part.rows or not contains(whole.rows, part.rows):
            return False
    return all(code.tables.container(table) == "pandas" for table in tables)


def _origins(code: Code, table: Derivation) -> tuple[set[Derivation], bool]:
    """The versions in which its rows got their labels, and whether a label may have been repeated since."""
    seen, pending, origins, repeats = {table}, [table], set(), False
    while pending:
        last = pending.pop()
        sources = last.inputs if last.role in _JOINING else last.inputs[:1]
        # A call that edits in place is among the inputs of the edit.
        calls = [last, *(each for each in last.inputs[1:] if each.at.site.node is last.at.site.node)]
        if not sources or not all(_keeps_labels(code, each) for each in calls):
            origins.add(last)
            continue
        is_stacked = last.role == "concatenate" and last.lineup != sources[0].lineup
        repeats = repeats or is_stacked or (last.role == "sample" and _is_given(last, 2, "replace"))
        pending += set(sources) - seen
        seen.update(sources)
    return origins, repeats


def _keeps_labels(code: Code, step: Derivation) -> bool:
    node = step.at.site.node
    if step.role == "rename":
        return isinstance(node, tree.Call) and not node.arguments and not _is_given(step, None, "index", "mapper")
    is_plain = step.role in _KEEPING and not code.libraries.option(node, "widens")
    return is_plain and step.container == "pandas" and not _is_given(step, None, "ignore_index", "keys")


def _counts_from_zero(origin: Derivation) -> bool:
    """As a table's rows do when it is read or renumbered."""
    node = origin.at.site.node
    is_read = origin.role == "load" and called(node) == "read_csv" and not _is_given(origin, None, "index_col")
    is_reset = called(node) == "reset_index" and not _is_given(origin, 0, "level")
    is_renumbered = isinstance(node, tree.Call) and getattr(argument(node, None, "ignore_index"), "value", 0) is True
    return origin.container == "pandas" and (is_read or is_reset or is_renumbered)


def _is_given(step: Derivation, position: int | None, *keywords: str) -> bool:
    node = step.at.site.node
    return isinstance(node, tree.Call) and (is_spread(node) or bool(argument(node, position, *keywords)))
