"""Whether a recipe's lines do the same in another place, and on a part of the rows."""

from __future__ import annotations

from collections.abc import Collection

from leakcheck.fixes.edits import require
from leakcheck.fixes.lines import Line, stored_by
from leakcheck.fixes.recipes import Recipe
from leakcheck.fixes.shapes import mentions
from leakcheck.fixes.spots import Rewritten
from leakcheck.record.derivations import Derivation
from leakcheck.record.provenance import learned
from leakcheck.syntax import tree, walk

# Roles whose result for a row is the same, whatever other rows are there.
_BY_ROW = {
    *("item", "attribute", "operator", "part", "edit", "join", "rowwise", "layout", "copy", "same", "drop", "assign"),
    *("rename", "transform", "reduction", "comparison", "missing", "transpose", "where", "member", "apply", "select"),
}
_IMMOVABLE = (tree.Return, tree.Declare, tree.FunctionDef, tree.ClassDef, tree.Delete, tree.Run, tree.Unreadable)


def require_movable(recipe: Recipe) -> None:
    """The lines must mean the same just before the split."""
    code = recipe.code
    inputs = {name for table in recipe.inputs().values() for name in mentions(table)}
    for line in recipe.lines:
        is_fixed = (isinstance(each, _IMMOVABLE) and each in code.bindings.places for each in line.nodes)
        require(
            not any(is_fixed) and "split" not in map(code.libraries.role, line.nodes),
            f"{line.quoted()} cannot be moved",
        )
        require(not any(map(code.tables.aliases, line.edits)), f"{line.quoted()} edits a table that has two names")
        for read in line.reads:
            is_own = recipe.supplier(read) or read in inputs or read in recipe.whole
            is_own = is_own or any(read in each.readers for each in recipe.replaced)
            require(is_own or code.means_the_same(read, recipe.until), f"`{read.name}` changes before the split")
    require_no_other_edits(recipe)


def require_no_other_edits(recipe: Recipe) -> None:
    """The lines will start from each table as they found it, so an edit under another name would be lost."""
    own, first = [line.statement for line in recipe.lines], dict[str, tree.Statement]()
    for line in recipe.with_ends():
        first = {name.name: line.statement for name in line.names} | first
        for read in (each for each in line.reads if each in recipe.whole):
            is_left = recipe.code.tables.is_unchanged(read, first[read.name], line.statement, own)
            require(is_left, f"other lines edit `{read.name}` between the step and the split")


def is_taken_later(recipe: Recipe, store: tree.Name, at: tree.Statement) -> bool:
    """Whether other code has given the name another meaning by then."""
    reaching = recipe.code.bindings.reaching
    own = {node for line in recipe.lines for node in (line.statement, *line.nodes)}
    return not set(reaching(store.name, at)) <= own.union(reaching(store.name, store))


def require_any_rows(recipe: Recipe, lines: list[Line]) -> None:
    """These lines, and the halves of the spots that learn, are to be given only the training rows."""
    is_paired = any(isinstance(spot, Rewritten) for spot in recipe.spots)
    require(not is_paired, "the step needs the whole table beside the training rows")
    roots = [
        *(each for line in lines for each in line.roots),
        *(each for spot in recipe.spots for each in spot.sources),
    ]
    recipe.whole.require_any_rows(roots, stored_by(recipe.lines))


def require_by_row(recipe: Recipe, line: Line, also: Collection[str] = ()) -> None:
    """What the line makes of some rows must be those rows of what it makes of all. `also` are further roles."""
    code, reason = recipe.code, f"{line.quoted()} cannot be run on a part of the rows"
    tables = recipe.tables_read(line)
    # A list of values, written into a table, has the length of the whole.
    is_written = line.edits and isinstance(line.statement, tree.Assign) and not isinstance(line.value, tree.Constant)
    require(set(tables).intersection(walk([line.value]) if is_written and line.value else tables), reason)
    recipe.whole.require_nothing_beside(line.roots, stored_by(recipe.lines))
    learning = set(walk(spot.node for spot in recipe.spots_in(line)))
    for spot in recipe.spots_in(line):
        around = code.bindings.ancestors(spot.node)
        is_repeated = any(isinstance(each, tree.Comprehension | tree.Function | tree.Conditional) for each in around)
        is_own = code.bindings.statement(spot.node) is line.statement and not isinstance(line.statement, tree.For)
        require(is_own and not is_repeated, "the step is within a loop or a branch of its own")
    for node in line.nodes.keys() - learning - set(walk(tables)):
        for value in code.tables.values(node)[:1] if not isinstance(node, tree.Name) else ():
            if value.form == "index" or value.role == "indexer":
                continue
            is_figure = learned(value.marks) and set(recipe.whole.rows_within(node)) - learning
            require(_keeps_each_row(recipe, value, also) if value.rows else not is_figure, reason)


def _keeps_each_row(recipe: Recipe, value: Derivation, also: Collection[str]) -> bool:
    is_plain = value.role in _BY_ROW and value.exact and (value.keeps_rows or recipe.whole.is_turned)
    return is_plain or value.role in also
