"""Numbers that know which row they belong to, and which learning steps shaped them.

The low half of each float holds an index into a ledger. Whatever only moves numbers about (indexing, splitting,
concatenating, cross-validating) therefore carries their identity along, with no model of what the library does.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

_HIGH, _SEAL_BITS, _INDEX_BITS = (np.uint64(mask) for mask in (0xFFFFFFFF00000000, 0xFFF00000, 0xFFFFF))
_SEAL = np.uint64(0xA5D00000)


class LostIdentityError(Exception):
    """The program computed something that the recorder cannot follow, so it has no verdict."""


class Step(NamedTuple):
    line: int
    rule: str
    """The rule that the step breaks, should it turn out to have seen held-out rows."""
    rows: frozenset
    is_indirect: bool = False
    """It shaped the numbers that another step learned from."""
    peers: frozenset = frozenset()
    """The steps that together chose some columns, this one included."""


class Cell(NamedTuple):
    row: int
    is_label: bool = False
    steps: frozenset = frozenset()


def rows_of(cells):
    return frozenset(cell.row for cell in cells)


def steps_of(cells):
    return frozenset().union(*{cell.steps for cell in cells})


def like(table, values):
    if isinstance(table, pd.DataFrame):
        return pd.DataFrame(values, table.index, table.columns)
    return pd.Series(values, table.index, name=table.name) if isinstance(table, pd.Series) else values


def whole_numbers(table):
    """Labels or categories without their identity, so that equal ones compare equal."""
    return like(table, np.rint(np.asarray(table)).astype(int))


class Ledger:
    def __init__(self):
        self.cells = []
        self.parents = []

    def new_row(self, parent=None):
        self.parents.append(parent)
        return len(self.parents) - 1

    def with_ancestors(self, rows):
        parents = {self.parents[row] for row in rows} - {None}
        return rows | self.with_ancestors(parents) if parents else rows

    def are_related(self, rows, others):
        """Whether one set holds a row of the other, or its original. Two copies of one row do not count."""
        return bool(rows & self.with_ancestors(others) or others & self.with_ancestors(rows))

    def indices(self, table):
        """Each number's place in the ledger, or None if this is not a table of rows."""
        if not isinstance(table, np.ndarray | pd.DataFrame | pd.Series):
            return None
        values = np.asarray(table)
        if values.dtype != np.float64 or not values.size:
            return None
        bits = values.view(np.uint64)
        return (bits & _INDEX_BITS).astype(int) if (bits & _SEAL_BITS == _SEAL).all() else None

    def read(self, table):
        """The table's cells, as one list per row."""
        indices = self.indices(table)
        if indices is None:
            raise LostIdentityError(f"not every number of this {type(table).__name__} belongs to a row")
        return [[self.cells[index] for index in row] for row in indices.reshape(len(indices), -1).tolist()]

    def lies_by_row(self, table):
        """Whether the first axis runs over rows. In a transposed table it runs over columns."""
        return all(len(rows_of(line)) == 1 for line in self.read(table))

    def all_cells(self, *tables):
        return [cell for table in tables for row in self.read(table) for cell in row]

    def stamp(self, table, cells):
        """A copy of the table whose numbers stand for `cells`, given row after row."""
        # Dividing by the spread of a constant column must not stop the models from fitting.
        values = np.nan_to_num(np.clip(np.asarray(table, dtype=np.float64), -1e4, 1e4))
        start = len(self.cells)
        self.cells += cells
        indices = np.arange(start, len(self.cells), dtype=np.uint64).reshape(values.shape)
        return like(table, (values.view(np.uint64) & _HIGH | _SEAL | indices).view(np.float64))

    def stamp_by_cell(self, result, tables, steps):
        """For a result in which each number comes from the numbers at the same place of `tables`."""
        places = [np.broadcast_to(self.indices(table), np.shape(result)).ravel().tolist() for table in tables]
        groups = ([self.cells[index] for index in place] for place in zip(*places, strict=True))
        return self.stamp(result, [_merge(group, steps) for group in groups])

    def stamp_by_row(self, result, table, steps):
        """For a result in which each number comes from the whole of the same row of `table`."""
        width = np.size(result) // len(table)
        return self.stamp(result, [cell for row in self.read(table) for cell in [_merge(row, steps)] * width])


def _merge(cells, steps):
    row = cells[0].row
    for cell in cells:
        if cell.row != row:
            raise LostIdentityError("numbers of different rows were combined")
        steps = steps | cell.steps
    return Cell(row, cells[0].is_label, steps)
