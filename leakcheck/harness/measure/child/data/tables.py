"""Features of any kind as one matrix of numbers."""

from __future__ import annotations

import re
import zlib
from typing import Any, NamedTuple

import numpy as np

from .containers import Array, column_of, is_frame, is_sparse, sample

_BUCKETS = 128
_WIDEST_DENSE = 256
_COMMON_COLUMNS = 64
_ROWS_TO_JUDGE_BY = 5000
_CELLS_AT_ONCE = 1 << 20
_MANY_COLUMNS = 32
_WORD = re.compile(r"\w+")


class Column(NamedTuple):
    position: int | None
    """Among the model's inputs. None for a bucket that counts words."""
    name: str | None = None
    is_category: bool = False


class Table(NamedTuple):
    values: Array
    """NaN where a value is missing. A category is a checksum of its text."""
    columns: list[Column]

    def points(self) -> Array:
        """The rows in a space where each feature counts alike."""
        is_category = np.array([column.is_category for column in self.columns])
        some = self.values[sample(len(self.values), _ROWS_TO_JUDGE_BY)]
        some = np.where(np.isfinite(some), some, np.nan)
        centre, spread = np.nanmean(some, axis=0), np.nanstd(some, axis=0)
        if len(spread) >= _MANY_COLUMNS:  # Or the noise in blank pixels would count as much as the picture.
            spread = np.maximum(spread, np.nanmedian(spread[~is_category]) / 2 if not is_category.all() else 0)
        spread[[column.position is None for column in self.columns]] = 1
        points = np.subtract(self.values, centre, out=np.empty(self.values.shape, np.float32), casting="unsafe")
        points /= np.where(spread > 0, spread, 1).astype(np.float32)
        points[~np.isfinite(points)] = 0
        if not is_category.any():
            return points
        # A checksum's four bytes put any two categories about equally far apart.
        scattered = np.ascontiguousarray(self.values[:, is_category], dtype=np.uint32).view(np.uint8)
        return np.hstack([points[:, ~is_category], scattered / np.float32(148)])

    def variables(self) -> list[list[int]]:
        """The columns, with the indicators of one category together."""
        some = self.values[sample(len(self.values), _ROWS_TO_JUDGE_BY)]
        is_set = some == some.max(axis=0)
        is_indicator = (is_set | (some == some.min(axis=0))).all(axis=0) & ~is_set.all(axis=0)
        found: list[list[int]] = []
        for at, column in enumerate(self.columns):
            follows = at and is_indicator[at - 1] and is_indicator[at] and column.position is not None
            if follows and not is_set[np.ix_(is_set[:, at], found[-1])].any():
                found[-1].append(at)
            else:
                found.append([at])
        return found

    def only(self, columns: Array) -> Table:
        return Table(self.values[:, columns], [self.columns[at] for at in columns])


def row_keys(values: Array) -> Array:
    """A number for each row, the same for equal rows."""
    factors = np.random.default_rng(0).integers(1 << 63, size=values.shape[1], dtype=np.uint64) | np.uint64(1)
    keys = []
    for chunk in np.array_split(values, 1 + values.size // _CELLS_AT_ONCE):
        bits = np.add(chunk, 0.0, dtype=np.float64, order="C").view(np.uint64)
        keys.append(((bits ^ (bits >> np.uint64(31))) * factors).sum(axis=1))
    return np.concatenate(keys)


def table_of(features: Any) -> Table:
    if is_sparse(features):
        return _of_sparse(features)
    if not is_frame(features):
        features = np.asarray(features).reshape(features.shape[0], -1)
        if features.dtype.kind in "biuf":
            values = features if features.dtype.kind == "f" else features.astype(np.float32)
            return Table(values, [Column(at) for at in range(values.shape[1])])
    names = list(map(str, features.columns)) if is_frame(features) else [None] * features.shape[1]
    parts = [_of_column(column_of(features, at), Column(at, name)) for at, name in enumerate(names)]
    return Table(np.vstack([part.values.T for part in parts]).T, [each for part in parts for each in part.columns])


def numbers(values: Array) -> tuple[Array, bool]:
    """One column, and whether it had to be taken for categories."""
    try:
        return np.asarray(values, dtype=np.float64), False
    except (TypeError, ValueError):
        return np.array([_checksum(str(value)) for value in values], dtype=np.float64), True


def _checksum(text: str) -> int:
    # A CRC alone gives texts that differ in one letter bytes that differ in a pattern.
    return zlib.crc32(text.encode(errors="replace")) * 2654435761 >> 8 & 0xFFFFFFFF


def _of_column(values: Array, column: Column) -> Table:
    if values.dtype.kind in "OUT" and _is_text(values[sample(len(values), _ROWS_TO_JUDGE_BY)]):
        counts = np.zeros((len(values), _BUCKETS), np.float32)
        for row, text in zip(counts, values):
            row += np.bincount(
                [_checksum(word) % _BUCKETS for word in _WORD.findall(str(text).lower())], None, _BUCKETS
            )
        return Table(counts, [Column(None)] * _BUCKETS)
    converted, is_category = numbers(values)
    return Table(converted[:, None], [column._replace(is_category=is_category)])


def _is_text(values: Array) -> bool:
    texts = list(map(str, values))
    return len(set(texts)) > _WIDEST_DENSE / 8 and sum(text.count(" ") for text in texts) >= 2 * len(texts)


def _of_sparse(matrix: Any) -> Table:
    """A wide one keeps its commonest columns. The others are counted in buckets, as words are."""
    count, width = matrix.shape
    if width <= _WIDEST_DENSE:
        return table_of(matrix.toarray())
    common = np.sort(np.argsort(-np.bincount(matrix.indices, minlength=width), kind="stable")[:_COMMON_COLUMNS])
    buckets = np.random.default_rng(0).integers(_BUCKETS, size=width)[matrix.indices]
    counts = type(matrix)(((matrix.data != 0).astype(np.float32), buckets, matrix.indptr), (count, _BUCKETS)).toarray()
    columns = [Column(int(at)) for at in common] + [Column(None)] * _BUCKETS
    return Table(np.hstack([matrix[:, common].toarray().astype(np.float32), counts]), columns)
