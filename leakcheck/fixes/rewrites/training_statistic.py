"""`test["age"].median()` becomes `train["age"].median()`."""

from __future__ import annotations

from collections.abc import Hashable, Iterator

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError, require
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.shapes import argument, called, constant, mentions, root
from leakcheck.fixes.statistics import Statistic, statistic
from leakcheck.fixes.versions import Version
from leakcheck.syntax import tree, walk


def rewrite(code: Code, leak: Leak) -> list[Edit]:
    return [edit for node in leak.nodes for edit in _Substitution(code, leak, node).computed()]


def shared(code: Code, leak: Leak) -> list[Edit]:
    """Where the training table's own line computes the same statistic, both lines use that one value."""
    return [edit for node in leak.nodes for edit in _Substitution(code, leak, node).shared()]


class _Substitution:
    def __init__(self, code: Code, leak: Leak, node: tree.Node) -> None:
        self._code, self._lineage = code, code.lineage
        self._found = found = statistic(code, node)
        self._name = found.table.name
        self._times = code.lineage.times(found.call)
        held_out = code.lineage.named(self._name, self._times[-1])
        self._origins = _training_origins(code, leak, held_out)
        reads_all = found.table in found.selections(code)
        # A training file also holds the target. That does no harm where gaps are filled column by column.
        self._by_column = reads_all and _fills_numbers(code, found)
        self._exactly = reads_all and not self._by_column
        require(not self._exactly or len(held_out.origin) > 1, "the two files have different columns")
        self._wanted = self._read(self._name, self._times[-1])
        self._mentioned = {name.name for name in mentions(found.call)} - {self._name}
        self._verdicts: dict[Hashable, bool] = {}
        """Most statements leave the tables as they were, and so the verdict too."""
        require(all(self._serves(self._name, time) for time in self._times), "the tables differ")

    def computed(self) -> list[Edit]:
        code, found = self._code, self._found
        for table in self._twins(self._times[0]):
            if code.is_bound(table, found.call) and all(table in self._twins(time) for time in self._times[1:]):
                return [code.replace(found.call, self._taken_from(table))]
        # Taken before the training table's column is recoded or dropped.
        for earlier in _earlier_statements(code, found.call):
            for table in self._twins_at(earlier):
                kept = code.fresh(_name(found, table), (self._taken_from(table), earlier))
                return [code.before(earlier, f"{kept} = {self._taken_from(table)}"), code.replace(found.call, kept)]
        raise UnsafeError("no training table holds the column as it is here")

    def shared(self) -> list[Edit]:
        code, found = self._code, self._found
        require(not found.columns and len(self._times) == 1, "it is not one figure")
        wanted = self._lineage.spelling(found.call, found.table)
        for call in reversed(code.calls(called(found.call))):
            table, statement = root(call), code.bindings.statement(call)
            if not table or not code.bindings.precedes(call, found.call) or code.bindings.loops(call):
                continue
            if self._lineage.spelling(call, table) == wanted and table.name in self._twins_at(statement):
                kept = code.fresh(_name(found, table.name), call)
                return [*code.extract(call, kept), code.replace(found.call, kept)]
        raise UnsafeError("the training table has no such statistic")

    def _read(self, table: str, time: int) -> list[Version]:
        lineage, found = self._lineage, self._found
        if found.columns:
            return [lineage.named(table, time).narrowed(frozenset([each]), each, "column") for each in found.columns]
        return [lineage.version(each, time, {self._name: table}) for each in found.selections(self._code)]

    def _serves(self, table: str, time: int) -> bool:
        state = table, *(id(self._lineage.held(name, time)) for name in (table, *self._mentioned))
        if state not in self._verdicts:
            pairs = zip(self._read(table, time), self._wanted, strict=True)
            self._verdicts[state] = all(ours.can_stand_for(theirs, exactly=self._exactly) for ours, theirs in pairs)
        return self._verdicts[state]

    def _twins(self, time: int) -> Iterator[str]:
        """The training tables whose columns have been through the same as those that are read."""
        for table in self._lineage.names_from(self._origins, time):
            if table != self._name and self._serves(table, time) and not _is_subset(self._code, table, time):
                yield table

    def _twins_at(self, earlier: tree.Statement) -> Iterator[str]:
        code, found = self._code, self._found
        require(not found.columns, "it cannot be taken earlier")
        for table in self._twins(self._lineage.times(earlier)[0]):
            others = (each for each in mentions(found.call) if each not in found.places)
            if code.is_bound(table, earlier) and all(code.means_the_same(each, earlier) for each in others):
                yield table

    def _taken_from(self, table: str) -> str:
        found = self._found
        return f"{table}.{called(found.call)}(numeric_only=True)" if self._by_column else found.of(self._code, table)


def _fills_numbers(code: Code, found: Statistic) -> bool:
    fill = code.bindings.parents[found.call]
    is_fill = isinstance(fill, tree.Call) and called(fill) == "fillna" and argument(fill, 0, "value") is found.call
    is_plain = not found.call.arguments and all(key == "numeric_only" for key, _ in found.call.keywords)
    table = code.lineage.version(found.table)
    is_file = table.form == "frame" and len(table.origin) == 1
    return is_fill and is_plain and is_file and called(found.call) in ("mean", "median")


def _name(found: Statistic, table: str) -> str:
    words = [each.name if isinstance(each, tree.Attribute) else constant(each) for each in walk([found.subject])]
    columns = [word for word in words if isinstance(word, str) and word not in ("dropna", "loc")]
    return "_".join([table, *columns[:1], called(found.call)]).lower()


def _training_origins(code: Code, leak: Leak, table: Version) -> set[tuple[Hashable, ...]]:
    found: set[tuple[Hashable, ...]] = set()
    loaders = code.calls("read_")
    for evaluation in leak.evaluations:
        sources = evaluation.fit.rows.sources()
        match table.origin:
            case (*whole, (tree.Call() as split, 1)) if whole:
                found.add((*whole, (split, 0)))
            case (_,) if not evaluation.cut and len(sources) == 1:
                # Where several scripts read one file, the record names only the first to do so.
                found |= {(call,) for call in loaders if _loads(call, sources[0].name)}
                found |= {(sources[0].at.site.node,)} if sources[0].at else set()
            case (_,) if not evaluation.cut:
                # Several files were stacked to make the training table.
                fit = evaluation.fit.at.site
                if fit.module is code.module and isinstance(fit.node, tree.Call) and fit.node.arguments:
                    found.add(code.lineage.version(fit.node.arguments[0]).origin[:1])
    return found


def _loads(call: tree.Call, name: str) -> bool:
    paths = (constant(each) for each in walk([call]))
    return any(isinstance(path, str) and path.rpartition("/")[2] == name.rpartition("/")[2] for path in paths)


def _is_subset(code: Code, table: str, time: int) -> bool:
    """A few rows picked out for a look are not the training table. The first name that it had still is."""
    lineage = code.lineage
    version = lineage.named(table, time)
    first = next(lineage.names_from([version.origin], time))
    return version.rows != lineage.named(first, time).rows


def _earlier_statements(code: Code, node: tree.Node) -> Iterator[tree.Statement]:
    """Those that are sure to have begun before the node runs, latest first."""
    require(not any(code.bindings.binder(name) for name in mentions(node)), "it runs many times")
    for statement in code.bindings.enclosing(node):
        block = code.bindings.places[statement].block
        earlier = block[: block.index(statement) + 1]
        yield from (each for each in reversed(earlier) if len(code.lineage.times(each)) == 1)
