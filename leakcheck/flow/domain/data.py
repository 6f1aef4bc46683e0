"""Tables, arrays, statistics and unknown values: rows, and the marks of each column."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Literal, NamedTuple, Self

from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.values import Value
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import columns_of
from leakcheck.record.derivations import Derivation
from leakcheck.record.events import Clue
from leakcheck.record.losses import Loss
from leakcheck.record.places import Site, Unit
from leakcheck.record.provenance import (
    NO_MARKS,
    Mark,
    Marks,
    Origin,
    events,
    excluding,
    named,
    raw,
    selecting,
    united,
    widen,
    without_raw,
)
from leakcheck.record.rows import Grain, Part, Rows, Side, Source, SourceKind

Form = Literal["frame", "array", "column", "index", "bundle", "unknown"]
"""A frame is indexed by column and an array by row. A bundle holds features and target together."""


class Column(NamedTuple):
    marks: Marks
    built: Site | None = None
    widenings: int = 0
    """The table's `widenings` when the column was written."""


class EditedColumns(dict[Hashable, Column]):
    """Remembers how it differs from what it was copied from, so that joining two branches skips the rest."""

    def __init__(self, base: dict[Hashable, Column]) -> None:
        super().__init__(base)
        self.base: dict[Hashable, Column] | None = base
        self.edited: dict[Hashable, None] = {}


class Grouping(NamedTuple):
    names: tuple[Hashable, ...]
    marks: Marks
    table: Data | None = None
    """The very table that was grouped."""


class Window(NamedTuple):
    offset: int
    description: str


class Data(Value):
    """Numbers of any shape: a `Table`, something `Rowless`, or an `Unknown`. Its rows and form decide which."""

    stores = ("columns", "members")
    form: Form = "array"
    library = ""
    name: Hashable = None
    dropped: frozenset[Hashable] = frozenset()
    shared: Marks = NO_MARKS
    """What every column in `columns` has besides its own marks, kept once. `named` gives the columns whole."""
    annexed: Marks = NO_MARKS
    """What only columns that were joined on from other tables have learned."""
    widenings = 0
    """Counts unknown operations; each may have dropped any column written before it."""
    built: Site | None = None
    grouping: Grouping | None = None
    window: Window | None = None
    across: Rows | None = None
    """What lies along the other axis, where that is not simply all the columns of its source."""
    blocks: dict[Hashable, Rows] | None = None
    """The tables that were concatenated, by the keys that they were given."""
    numbered: Rows | None = None
    """The rows that it had when its labels were last replaced by their positions."""
    unique_by: tuple[Hashable, ...] = ()
    """The keys for each value of which just one row was left."""
    part: Part | None = None
    is_list = False
    """A Python list, which `+` concatenates."""
    is_structural = False
    """Says only where values are missing, or how long they are: no statistic of it is a learning step."""

    basis: Derivation | None = None
    """Its own derivation or, until it has one, that of the value that it was made from."""

    # True of this very object, and of nothing derived from it.
    owner: tuple[Data, Hashable] | None = None
    picked_by: tuple[Data, Value] | None = None
    """The table that it is one column of, and the name, which is not known."""
    summarises: Data | None = None
    """The frame whose columns it has a statistic of, none left out."""
    condition: frozenset[Side] | None = None
    span: tuple[Amount, Amount, Amount] | None = None
    around: Data | None = None
    """It is the range of positions near this one."""
    indexer: Literal["label", "position"] | None = None
    amount: Amount | None = None
    estimator: Estimator | None = None
    members: dict[Hashable, Value] | None = None
    opposite: Data | None = None
    equates: Value | None = None
    """The setting that it tests for being one constant."""
    trail: Hashable = None
    """How a setting was reached, so that reading it again gives the same path."""
    derivation: Derivation | None = None
    fold: Side | None = None
    """It is each in turn of the parts that some positions were divided into."""
    is_read = False
    """It is a file, just as it was loaded."""
    is_number = False
    """A setting that is declared to be no text, so as a key it is a position."""
    is_flipped = False
    """It has just been transposed."""
    is_lifted = False
    """It has just been given a new first axis."""
    optional = False
    wrapped = False
    """Really a tuple that holds this array."""
    _flat: Marks | None = None
    _by_age: dict[int, Marks] | None = None
    """The columns' own marks, by their `widenings`."""
    _owns_columns = False

    def __init__(self, rows: Rows | None, rest: Marks | None, form: Form = "array") -> None:
        self.rows = rows
        self.rest = rest
        """The marks of the columns that have no entry in `columns`; None if there are none."""
        self.columns: dict[Hashable, Column] = {}
        self.form = form
        self.__class__ = _kind(rows, form)

    def derive(self, **changes: Any) -> Data:
        state = self.__dict__.copy()
        if "_owns_columns" in state:
            del self._owns_columns
        for field in _PARTICULAR.intersection(state):
            del state[field]
        if "columns" in changes:
            state["shared"], state["_by_age"] = NO_MARKS, None
        state.update(changes)
        twin = object.__new__(_kind(state["rows"], state["form"]) if changes else type(self))
        twin.__dict__ = state
        return twin

    def collapsed(self, marks: Marks, **changes: Any) -> Data:
        """The same rows, with columns that can no longer be told apart."""
        form = "array" if self.form in ("frame", "bundle") else self.form
        return self.derive(
            **{"columns": {}, "rest": marks, "dropped": frozenset(), "widenings": 0, "form": form, **changes}
        )

    def become(self, other: Data) -> None:
        owner, state = self.owner, other.derive().__dict__
        self.__class__, self.__dict__ = type(other), state
        self.owner = owner

    def version(self) -> Self:
        self._owns_columns = False
        return super().version()

    def marks(self) -> Marks:
        if not self.columns and not self.dropped and not self.widenings:
            return self.rest or NO_MARKS
        if self._flat is None:
            ages = self._ages().items()
            present = [marks if age == self.widenings else widen(marks) for age, marks in ages]
            shared = {self.shared if age == self.widenings else widen(self.shared) for age, _ in ages}
            self._flat = united(self.rest_marks(), *present, *shared)
        return self._flat

    def _ages(self) -> dict[int, Marks]:
        if self._by_age is None:
            found: dict[int, set[Marks]] = defaultdict(set)
            for column in self.columns.values():
                found[column.widenings].add(column.marks)
            self._by_age = {age: united(*marks) for age, marks in found.items()}
        return self._by_age

    def named(self, but: Marks = NO_MARKS) -> dict[Hashable, Column]:
        """Each column with the shared marks too, but for some that stay shared."""
        if moved := self.shared - but:
            self.columns = _mapped(self.columns, moved.union)
            self.shared, self._by_age, self._owns_columns = self.shared & but, None, False
        return self.columns

    def _read_by(self, column: Column, shared: Marks) -> Marks:
        marks = shared.union(raw(column.marks))
        return marks if column.widenings == self.widenings else widen(marks)

    def rest_marks(self) -> Marks:
        marks = excluding(self.rest or NO_MARKS, self.dropped.union(self.columns))
        return widen(marks) if self.widenings else marks

    def marks_of(self, name: Hashable) -> Marks:
        if name in self.columns:
            return united(self.columns[name].marks, self.shared) if self.shared else self.columns[name].marks
        if isinstance(name, str) and name[-2:] in ("_x", "_y") and name[:-2] in self.columns:
            return widen(self.marks_of(name[:-2]))  # a merge's suffix
        return widen(self.marks()) if self.rest is None else named(self.rest, name)

    def column(self, name: Hashable) -> Data:
        series = Data(self.rows, self.marks_of(name), "column")
        series.library, series.name = self.library, name
        series.grouping, series.window, series.owner = self.grouping, self.window, (self, name)
        series.is_structural, series.part = self.is_structural, self.part
        if name in self.columns:
            series.built = self.columns[name].built
        return series

    def write(self, name: Hashable, marks: Marks, built: Site | None) -> None:
        if not self.shared <= marks:
            self.named(but=marks)
        self._own_columns().edited[name] = None
        self.columns[name] = Column(marks, built, self.widenings)
        if name in self.dropped:
            self.dropped -= {name}

    def remove(self, names: Iterable[Hashable]) -> None:
        gone = frozenset(names)
        self._own_columns().edited.update(dict.fromkeys(gone))
        for name in gone:
            self.columns.pop(name, None)
        self.dropped |= gone

    def only(self, names: Iterable[Hashable]) -> Data:
        columns = {
            name: Column(self.marks_of(name), self.columns[name].built if name in self.columns else None)
            for name in names
        }
        return self.derive(columns=columns, rest=None, dropped=frozenset(), widenings=0, name=None)

    def mapped(self, change: Callable[[Marks], Marks], **changes: Any) -> Data:
        columns = _mapped(self.named(), change)
        return self.derive(columns=columns, rest=None if self.rest is None else change(self.rest), **changes)

    def each_mark(self, change: Callable[[Mark], Mark]) -> Data:
        """Unlike with `mapped`, what the columns share stays shared."""

        def changed(marks: Marks) -> Marks:
            return frozenset(map(change, marks))

        columns = _mapped(self.columns, changed)
        return self.derive(columns=columns, shared=changed(self.shared), rest=self.rest and changed(self.rest))

    def adding(self, marks: Marks, **changes: Any) -> Data:
        if not marks:
            return self.derive(**changes)
        rest = None if self.rest is None else united(self.rest, marks)
        return self.derive(rest=rest, shared=united(self.shared, marks) if self.columns else NO_MARKS, **changes)

    def widened(self, marks: Marks = NO_MARKS, **changes: Any) -> Data:
        """After something unknown, which these marks also went into."""
        return self.adding(widen(marks), widenings=self.widenings + 1, **changes)

    def influences(self) -> Marks:
        return frozenset([mark for mark in without_raw(self.marks()) if type(mark) is not Loss])

    @property
    def grain(self) -> tuple[Grain, ...]:
        return self.rows.grain if self.rows else ()

    def other_axis(self) -> Rows:
        assert self.rows is not None
        return self.across or columns_of(self.rows)

    def is_transposed(self) -> bool:
        return self.rows is not None and self.rows.regions[0].source.is_columns

    def transposed(self) -> Data:
        rows, across = self.other_axis().with_grain(*self.grain), self.rows and self.rows.with_grain()
        return self.derive(rows=rows, across=across, name=None, is_flipped=True)

    def along(self) -> Data:
        """One row, as the column of values that it is along the other axis."""
        return self.collapsed(self.marks(), rows=self.other_axis(), across=None, form="column", name=None)

    def has_components(self) -> bool:
        """Whether each row is one component of a series that was decomposed."""
        return self.is_transposed() and any(clue.kind == "smoothing" for clue in events(self.marks(), Clue))

    def crosswise(self, marks: Marks) -> Marks:
        """Those of the marks that were learned along the other axis. Rows that are picked by them are features."""
        if self.rows is None or not (self.across or self.rows.regions[0].source.other_axis):
            return NO_MARKS
        axis = self.other_axis().regions[0].source.root()
        steps = (m for m in marks if type(m) is Origin and m.step)
        return selecting(frozenset(m for m in steps if m.step and m.step.rows.regions[0].source.root() is axis))

    def current(self) -> Grain | None:
        """Where the value is just the row, window or file that a loop is at."""
        for grain in self.rows.grain[::-1] if self.rows else ():
            if grain.loop.active:
                return grain
        return None

    def with_grain(self, *grain: Grain) -> Data:
        return self.derive(rows=self.rows and self.rows.with_grain(*grain))

    def one(self, grain: Grain) -> Data:
        """One row, window or recording of it."""
        return self.with_grain(*self.grain, grain)

    def is_within(self, unit: Unit) -> bool:
        return (grain := self.current()) is not None and grain.unit == unit

    def features(self) -> tuple[tuple[Site, Marks], ...]:
        shared = frozenset(raw(self.shared))
        built = tuple((each.built, self._read_by(each, shared)) for each in self.columns.values() if each.built)
        return (*built, (self.built, frozenset(raw(self.rest_marks())))) if self.built else built

    def _own_columns(self) -> EditedColumns:
        if not self._owns_columns or not isinstance(self.columns, EditedColumns):
            if isinstance(self.columns, EditedColumns):
                self.columns.base = None  # or every version would keep all earlier ones alive
            self.columns, self._owns_columns = EditedColumns(self.columns), True
        self._flat = self._by_age = None
        return self.columns


class Table(Data):
    rows: Rows

    @staticmethod
    def of(source: Source, form: Form, marks: Marks = NO_MARKS) -> Data:
        return Data(Rows.of(source), marks | {Origin(source)}, form)


class Rowless(Data):
    """A statistic, a score or some other value that is not laid out by row."""

    def __init__(self, marks: Marks | None = NO_MARKS, form: Form = "unknown") -> None:
        self.rows, self.rest, self.columns, self.form = None, marks, {}, form


class Unknown(Data):
    """It may be a table, so it has rows of its own, but may as well be a number, a name or a setting."""

    rows: Rows

    def __init__(self, loss: Loss, name: str, marks: Marks = NO_MARKS, kind: SourceKind = "unknown") -> None:
        source = Source(name, kind, loss=loss)
        super().__init__(Rows.of(source), marks | {Origin(source)}, "unknown")


def _mapped(columns: dict[Hashable, Column], change: Callable[[Marks], Marks]) -> dict[Hashable, Column]:
    """Columns with the same marks go on sharing them."""
    changed = {marks: change(marks) for marks in {column.marks for column in columns.values()}}
    return {name: Column(changed[c.marks], c.built, c.widenings) for name, c in columns.items()}


def _kind(rows: Rows | None, form: Form) -> type[Data]:
    if rows is None:
        return Rowless
    return Unknown if form == "unknown" and rows.regions[0].source.kind in ("unknown", "argument") else Table


_PARTICULAR = frozenset(
    {
        "owner",
        "picked_by",
        "condition",
        "span",
        "around",
        "indexer",
        "amount",
        "estimator",
        "members",
        "optional",
        "wrapped",
    }
    | {"cases", "equates"}
    | {
        "trail",
        "opposite",
        "fold",
        "is_flipped",
        "is_lifted",
        "is_number",
        "is_read",
        "summarises",
        "derivation",
        "_flat",
        "_owns_columns",
    }
)
