"""Where the labels of a fit could be permuted: walks on the record's derivations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import dropwhile, takewhile
from typing import NamedTuple

from leakcheck.record.derivations import Derivation
from leakcheck.record.events import Fit, Record
from leakcheck.syntax import Module, tree, walk

_RELABELS = (
    "layout", "copy", "same", "rowwise", "apply", "transform", "fit_transform", "encode", "frame", "indexer",
    "part", "join", "take", "split", "shuffle", "sample", "resample",
)  # fmt: skip
"""The roles that give their first input's labels, perhaps under other names or for other rows."""
_PICKS = ("item", "attribute", "pop")
_MIXES = ("operator", "rowwise", "where", "noise", "edit", "assign", "frame", "concatenate", "layout", "list", "join")
"""The roles that take values from every input. For the others, only the first does more than choose."""


class Entry(NamedTuple):
    """An expression whose value holds the labels."""

    module: Module
    node: tree.Node
    item: int | None = None
    """Which part of the value, if it is unpacked."""
    keys: tuple[str | int, ...] = ()
    """The columns or keys that are the labels; none if the whole is."""
    in_place: bool = False
    """The expression only reads a variable, so the object itself must change."""


class Holder(NamedTuple):
    """A version of the labels, or of a table that has them as a column."""

    value: Derivation
    column: str | None = None


class Labels:
    def __init__(self, record: Record) -> None:
        assert record.derivations
        self._names = record.derivations.names
        self._values: dict[tree.Node, Sequence[Derivation]] = dict(record.derivations.values.items())
        self._statistics = {step.at.site.node for step in record.steps if step.kind == "statistic"}
        self._reads: dict[Derivation, list[tree.Name]] = defaultdict(list)
        for node, values in self._values.items():
            if isinstance(node, tree.Name):
                for value in dict.fromkeys(values):
                    self._reads[value].append(node)

    def entries(self, fit: Fit, may_shape_features: bool) -> list[Entry]:
        """Earliest first. Permuting one part of the rows is no test, so such places count only if there is no other."""
        trail = list(self._trail(fit))[::-1]
        trail = [each for each in trail if not _is_part(each.value)] or trail
        return self._entries(trail, [] if may_shape_features else [fit])

    def named(self, name: str, fits: list[Fit]) -> list[Entry]:
        """The versions of a variable, and then the tables that may have such a column."""
        held = {names[name] for times in self._names.values() for names in times if name in names}
        ends = [end for fit in fits for end in (fit.features_from, fit.target_from) if end]
        held |= {end for fit in fits if (end := fit.target_from) and end.role == "list" and _is_bound(end, name)}
        tables = {each for end in ends for each in end.ancestry() if each.form in ("frame", "unknown")}
        variables = [entry for each in sorted(held, key=_order) for entry in self._entries([Holder(each)], fits)]
        return variables + self._entries([Holder(each, name) for each in sorted(tables, key=_order)], [])

    def _trail(self, fit: Fit) -> Iterator[Holder]:
        """From the fit back to where the labels entered."""
        value, column, with_features = (
            fit.target_from,
            None,
            set(fit.features_from.versions() if fit.features_from else ()),
        )
        while value:
            yield Holder(value, column)
            first = value.inputs[0] if value.inputs else None
            if column and (written := self._written(value, column)):
                first, column = written, None
            elif _gathers(value):
                return
            elif column:
                first = None if value.role in ("frame", "load") else first
            elif first and value.role in _PICKS and isinstance(value.name, str) and value.name != first.name:
                column = value.name
            elif first in with_features or not _relabels(value):
                return
            value = first

    def _written(self, edit: Derivation, column: str) -> Derivation | None:
        """What `table[column] = ...` assigned."""
        statement = edit.at.site.node
        if edit.role != "edit" or not isinstance(statement, tree.Assign):
            return None
        indices = [each.index for each in statement.targets if isinstance(each, tree.Subscript)]
        if not any(isinstance(index, tree.Constant) and index.value == column for index in indices):
            return None
        return next((each for each in self._values.get(statement.value, ()) if each in edit.inputs), None)

    def _entries(self, trail: list[Holder], fits: list[Fit]) -> list[Entry]:
        """Simulated features are often made from the labels, as in `X = noise + y[:, None]`.

        Labels that were permuted before that would get their signal back, and it would pass for a leak.
        """
        own = {each.value for each in trail}
        makers = [each for fit in fits for each in self._makers(fit.features_from) if each not in own]
        found: list[Entry | None] = []
        for value, column in trail:
            shaped = [each for each in makers if any(_is_read_of(given, value, column) for given in each.inputs)]
            if not shaped:
                found.append(self._entry(value, column))
            else:
                found = [] if column else [self._read_after(value, max(shaped, key=_order))]
        return list(dict.fromkeys(filter(None, found)))

    def _makers(self, features: Derivation | None) -> set[Derivation]:
        """What mixed or looked up the features' values, other than for a learning step."""
        found, waiting = set(), [features] if features else []
        while waiting:
            if (each := waiting.pop()) not in found and each.at.site.node not in self._statistics:
                found.add(each)
                waiting += each.inputs if each.role in _MIXES else each.inputs[:1]
        return {each for each in found if each.role in (*_MIXES, "item")}

    def _entry(self, value: Derivation, column: str | None) -> Entry | None:
        module, node, keys = value.at.site.module, value.at.site.node, (column,) if column else ()
        if value.role == "list" or value in self._values.get(node, ()):
            return Entry(module, node, None, keys, in_place=isinstance(node, tree.Name))
        if value.role in ("edit", "join"):
            return self._read_after(value, value, keys)
        statement = module.statement_of(node)
        if isinstance(statement, tree.Assign) and isinstance(parts := statement.targets[0], tree.Display):
            for item, part in enumerate(takewhile(lambda each: not isinstance(each, tree.Starred), parts.items)):
                if any(_is_name(part, read.name) for read in self._reads[value]):
                    return Entry(module, statement.value, item, keys)
        return None

    def _read_after(self, value: Derivation, last: Derivation, keys: tuple[str, ...] = ()) -> Entry | None:
        """The first read of a variable that holds the value, in a later statement than `last`."""
        module = last.at.site.module
        done, own = module.statement_of(last.at.site.node), set(walk(module.body))
        later = set(dropwhile(lambda each: each is not done, self._names)) - {done}
        reads = (read for read in self._reads[value] if read in own and module.statement_of(read) in later)
        return next((Entry(module, read, None, keys, in_place=True) for read in reads), None)


def _gathers(value: Derivation) -> bool:
    """Whether it has rows from elsewhere than its first input, which then holds only some of the labels."""
    roots = ([*each.versions()][-1] for each in value.inputs)
    return value.role in ("concatenate", "join") and len(set(roots)) > 1


def _relabels(value: Derivation) -> bool:
    if value.role in _PICKS and value.inputs:  # Some rows, and not a column that is known only by its position.
        return (value.name, value.form) == (value.inputs[0].name, value.inputs[0].form) and not value.keeps_rows
    return value.role in _RELABELS and all(each.form != "bundle" for each in value.inputs[:1])


def _is_read_of(read: Derivation, value: Derivation, column: str | None) -> bool:
    return read.role in _PICKS and read.name == column and value in read.inputs if column else read is value


def _is_bound(value: Derivation, name: str) -> bool:
    statement = value.at.site.module.statement_of(value.at.site.node)
    return isinstance(statement, tree.Assign) and _is_name(statement.targets[0], name)


def _is_part(value: Derivation) -> bool:
    return bool(value.rows and any(side.cut.divides() for side in value.rows.sides()))


def _is_name(node: tree.Node, name: str) -> bool:
    return isinstance(node, tree.Name) and node.name == name


def _order(value: Derivation) -> int:
    return value.at.serial
