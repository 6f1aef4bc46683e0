"""The tables that the features were made from, and which of their rows reached the model."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from .containers import Array, column_of, is_frame, sample, take
from .folds import Fold, Part, as_one_column
from .tables import numbers, row_keys, table_of

FEWEST_GROUPS = 8
_FEWEST_TO_COMPARE = 20
_ROWS_TO_COMPARE = 300
_COLUMNS_TO_COMPARE = 100
_SAME_COLUMN = 0.97
"""A correlation. Rescaling, and filling a few gaps, leave it above this."""


class Source:
    def __init__(self, number: int, frame: Any) -> None:
        self.number, self.frame, self.count = number, frame, frame.shape[0]
        self.names: list[Any] = list(frame.columns if is_frame(frame) else range(frame.shape[1]))
        self._places: dict[int, tuple[Part, tuple[int, Array | None]]] = {}

    def covers(self, other: Source) -> bool:
        """Whether the other has the same rows, and no column of its own."""
        if not all(hasattr(each.frame, "iloc") for each in (self, other)) or not set(other.names) <= set(self.names):
            return False
        rows = sample(other.count, _FEWEST_TO_COMPARE)
        is_aligned = self.frame.index.equals(other.frame.index)
        return bool(is_aligned and take(self.frame, rows)[other.names].equals(take(other.frame, rows)))

    @cached_property
    def groupings(self) -> dict[Any, Array]:
        """The columns that could name subjects: they have no fractions, and more than a few values."""
        found, rows = {}, sample(self.count, _ROWS_TO_COMPARE)
        columns = {name: column_of(self.frame, at) for at, name in enumerate(self.names)}
        if hasattr(self.frame, "iloc") and self.frame.index.name is not None:
            columns[self.frame.index.name] = np.asarray(self.frame.index)
        for name, column in columns.items():
            some = numbers(column[rows])[0]
            if not np.nansum(some % 1) and len(np.unique(some)) >= FEWEST_GROUPS:
                found[name] = numbers(column)[0]
        return found

    def places(self, fold: Fold, part: Part) -> Array | None:
        """Where the rows of one side of a fold are in this table."""
        return self._located(fold, part)[1]

    def _located(self, fold: Fold, part: Part) -> tuple[int, Array | None]:
        """Also which guess it was: a side that is too small to check a guess by takes that of the training side."""
        if id(part) not in self._places:
            rows = sample(len(part.labels), _ROWS_TO_COMPARE)
            seen = table_of(take(part.features, rows)).values[:, :_COLUMNS_TO_COMPARE]
            guesses = ((at, each) for at, each in enumerate(self._guesses(part, seen)) if each is not None)
            if len(rows) < _FEWEST_TO_COMPARE and part is not fold.training:
                found = (guess for guess in guesses if guess[0] == self._located(fold, fold.training)[0])
            else:
                found = (guess for guess in guesses if self._agrees(guess[1][rows], seen, part.labels[rows]))
            self._places[id(part)] = part, next(found, (-1, None))
        return self._places[id(part)][1]

    def _guesses(self, part: Part, seen: Array) -> Iterator[Array | None]:
        index = getattr(self.frame, "index", None)
        for hint in part.hints:
            if hasattr(hint, "is_unique") and index is not None and index.is_unique:
                yield places if (places := index.get_indexer(hint)).min() >= 0 else None
            else:
                fits = hint.dtype.kind in "iu" and -self.count <= hint.min() and hint.max() < self.count
                yield np.asarray(hint) % self.count if fits else None
        yield from self._by_value(part, seen)

    def _by_value(self, part: Part, seen: Array) -> Iterator[Array]:
        """Through the features that are columns of this table, unchanged and in its order."""
        own, asked = self._values(slice(None)).astype(np.float32), seen.astype(np.float32)
        holds = np.array([np.isin(asked, column).all(axis=0) for column in own.T])
        holds &= np.nanstd(own, axis=0)[:, None] < 2 * asked.std(axis=0)  # A column of keys holds every small number.
        is_varied = np.array([len(np.unique(column)) > 2 for column in asked.T])
        if holds[:, is_varied].any():  # An indicator could pass for any other, or for the target.
            holds &= is_varied
        pairs: list[tuple[int, int]] = []
        for feature, columns in enumerate(holds.T):
            later = [at for at in np.flatnonzero(columns) if not pairs or at > pairs[-1][0]]
            pairs += [(int(at), feature) for at in later[:1]]
        if pairs:
            ours, theirs = np.array(pairs).T
            keys, sought = (
                row_keys(own[:, ours]),
                row_keys(table_of(part.features).values[:, theirs].astype(np.float32)),
            )
            order = np.argsort(keys, kind="stable")
            yield order.take(np.searchsorted(keys[order], sought), mode="clip")

    def _values(self, rows: Any) -> Array:
        some = take(self.frame, rows)
        columns = range(min(len(self.names), _COLUMNS_TO_COMPARE))
        return np.column_stack([numbers(column_of(some, at))[0] for at in columns])

    def _agrees(self, places: Array, seen: Array, labels: Array) -> bool:
        """Labels alone count only if no feature is a column of the table: sorted ones agree with many a wrong guess."""
        own = _standardised(self._values(places))
        with_features = np.abs(_standardised(seen).T @ own).max()
        with_labels = np.abs(_standardised(as_one_column(labels)[:, None]).T @ own).max()
        is_sorted = np.count_nonzero(np.diff(as_one_column(labels))) < len(labels) / 10
        return bool(with_features > _SAME_COLUMN or (with_labels > _SAME_COLUMN and not is_sorted))


class Sources:
    def __init__(self, tables: list[Source]) -> None:
        self._tables = tables

    def row_number(self, fold: Fold, part: Part, row: int) -> dict[str, int | None]:
        """In the earliest table that has it, or else within its side of the split."""
        for table in self._tables:
            # Rows that were found by their values cannot be told from their copies.
            if (places := table.places(fold, part)) is not None and len(np.unique(places)) == len(places):
                return {"table": table.number, "row": int(places[row])}
        return {"table": None, "row": int(row)}

    def grouping_names(self) -> list[Any]:
        return list(dict.fromkeys(name for table in self._tables for name in table.groupings))

    def may_hold_subjects_of(self, fold: Fold) -> bool:
        """False where there are columns to try, and the rows cannot be found beside any."""
        tables = [table for table in self._tables if table.groupings]
        return not tables or all(
            any(t.places(fold, part) is not None for t in tables) for part in (fold.training, fold.scored)
        )

    def column(self, name: Any, fold: Fold, part: Part) -> Array | None:
        for table in self._tables:
            if name in table.groupings and (places := table.places(fold, part)) is not None:
                return table.groupings[name][places]
        return None


def _standardised(values: Array) -> Array:
    centred = np.nan_to_num(values - np.nanmean(values, axis=0), posinf=0, neginf=0)
    return np.nan_to_num(centred / np.linalg.norm(centred, axis=0))
