"""`test["age"].median()` becomes `train["age"].median()`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import called, constant, mentions
from leakcheck.fixes.statistics import Statistic, statistic
from leakcheck.fixes.versions import Version
from leakcheck.syntax import tree, walk


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return [edit for node in leak.nodes for edit in _from_training_rows(code, leak, statistic(code, node))]


def _from_training_rows(code: Code, leak: Leak, found: Statistic) -> list[Edit]:
    lineage, name = code.lineage, found.table.name
    times = lineage.times(found.call)
    held_out = lineage.named(name, times[-1])
    origins = _training_origins(code, leak, held_out)
    selections = found.selections(code)

    def treatment(table: str, time: int) -> list[list[str]]:
        return [lineage.version(each, time, {name: table}).treatment() for each in selections]

    def twins(time: int) -> Iterator[str]:
        """The training tables whose columns have been through the same as those that are read."""
        wanted = treatment(name, times[-1])
        for table in lineage.names(time):
            is_own = table != name and lineage.named(table, time).origin in origins
            if is_own and treatment(table, time) == wanted and not _is_subset(code, table, time):
                yield table

    require(all(treatment(name, time) == treatment(name, times[-1]) for time in times), "the tables differ")
    is_whole_file = len(held_out.origin) == 1 and found.table in selections
    for table in twins(times[0]):
        if _is_bound(code, table, found.call) and all(table in twins(time) for time in times[1:]):
            # The training file also holds the target.
            text = f"{table}.filter({name}.columns)" if is_whole_file else table
            require(not is_whole_file or held_out.form == "frame", "its columns are not known")
            return [code.replace(each, text) for each in found.places]
    require(not is_whole_file, "the tables differ")
    others = [each for each in mentions(found.call) if each not in found.places]
    for earlier in _earlier_statements(code, found.call):
        for table in twins(lineage.times(earlier)[0]):
            if _is_bound(code, table, earlier) and all(code.means_the_same(each, earlier) for each in others):
                return _taken_earlier(code, found, table, earlier)
    raise UnsafeError("no training table holds the column as it is here")


def _taken_earlier(code: Code, found: Statistic, table: str, statement: tree.Statement) -> list[Edit]:
    """Before the training table's column is recoded or dropped."""
    words = [each.name if isinstance(each, tree.Attribute) else constant(each) for each in walk([found.subject])]
    column = next((word for word in words if isinstance(word, str) and word not in ("dropna", "loc")), "")
    value = found.of(code, table)
    name = code.fresh(f"{table}_{column}_{called(found.call)}".lower(), (value, statement))
    return [code.before(statement, f"{name} = {value}"), code.replace(found.call, name)]


def _training_origins(code: Code, leak: Leak, table: Version) -> set[tuple[Hashable, ...]]:
    found: set[tuple[Hashable, ...]] = set()
    for evaluation in leak.evaluations:
        rows = evaluation.fit.rows
        if evaluation.cut:
            split = evaluation.cut.at.site.node
            whole = table.origin[:-1] if table.origin[-1] == (split, 1) else table.origin
            found.add((*whole, (split, 0)))
        elif len(table.origin) == 1 and len(rows.sources()) == 1:
            source = rows.sources()[0]
            loads = (each for each in code.bindings.parents if called(each).startswith("read_"))
            found |= {(each,) for each in loads if _loads(code, each, source.name)}
            found |= {(source.at.site.node,)} if source.at else set()
    return found


def _loads(code: Code, call: tree.Node, name: str) -> bool:
    paths = (constant(each) for each in walk([call]))
    return any(isinstance(path, str) and path.rpartition("/")[2] == name.rpartition("/")[2] for path in paths)


def _is_subset(code: Code, table: str, time: int) -> bool:
    """A few rows picked out for a look are not the training table. The first name that it had still is."""
    lineage = code.lineage
    version = lineage.named(table, time)
    first = next(each for each in lineage.names(time) if lineage.named(each, time).origin == version.origin)
    return version.rows != lineage.named(first, time).rows


def _is_bound(code: Code, name: str, at: tree.Node) -> bool:
    bindings = code.bindings.reaching(name, at)
    is_sure = any(code.bindings.precedes(each, at) for each in bindings)
    return is_sure and not any(isinstance(each, tree.For | tree.Delete) for each in bindings)


def _earlier_statements(code: Code, node: tree.Node) -> Iterator[tree.Statement]:
    """Those that are sure to have begun before the node runs, latest first."""
    for statement in code.bindings.enclosing(node):
        block = code.bindings.places[statement].block
        earlier = block[: block.index(statement) + 1]
        yield from (each for each in reversed(earlier) if len(code.lineage.times(each)) == 1)
