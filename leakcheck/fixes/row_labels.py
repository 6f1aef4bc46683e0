"""Whether a frame's index still tells which row is which, after rows were dropped, shuffled or stacked."""

from __future__ import annotations

from leakcheck.fixes.bindings import targets_of
from leakcheck.fixes.code import Code
from leakcheck.fixes.shapes import argument, argument_at, called, constant, is_spread
from leakcheck.knowledge import Entry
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
    is_unique = not repeats and len(origins) == 1 and all(_counts_from_zero(code, each) for each in origins)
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
        repeats = repeats or is_stacked or _may_hold(code, last, "replace")
        pending += set(sources) - seen
        seen.update(sources)
    return origins, repeats


def _keeps_labels(code: Code, step: Derivation) -> bool:
    is_plain = step.role in _KEEPING and step.container == "pandas"
    return is_plain and not (_may_hold(code, step, "relabels") or _renumbering(code, step))


def _counts_from_zero(code: Code, origin: Derivation) -> bool:
    """As a table's rows do when it is read or renumbered."""
    entry = _entry(code, origin)
    always = entry and entry.defaults.get("renumbers") and not _may_hold(code, origin, "relabels")
    return origin.container == "pandas" and bool(always or constant(_renumbering(code, origin)) is True)


def _renumbering(code: Code, step: Derivation) -> tree.Expression | None:
    node = step.at.site.node
    return argument(node, None, *code.libraries.knowledge.words("renumbering")) if isinstance(node, tree.Call) else None


def _may_hold(code: Code, step: Derivation, slot: str) -> bool:
    """Whether the entry of its call sets this option, or the call may give this argument."""
    node, entry = step.at.site.node, _entry(code, step)
    if not isinstance(node, tree.Call) or not entry:
        return isinstance(node, tree.Call) and is_spread(node)
    return bool(is_spread(node) or entry.defaults.get(slot) or argument_at(node, entry.written_places(slot)))


def _entry(code: Code, step: Derivation) -> Entry | None:
    """By the table's own library, since the call may stand in another file."""
    knowledge, name = code.libraries.knowledge, called(step.at.site.node)
    return next(
        iter(knowledge.data_method(step.container, name) or knowledge.function(f"{step.container}.{name}")), None
    )
