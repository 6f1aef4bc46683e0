"""The training rows that are nearest to each scored row."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .containers import Array, shuffled_order
from .tables import Table, row_keys

_MOST_NEIGHBOURS = 32
_CELLS_AT_ONCE = 1 << 21


class Neighbours(NamedTuple):
    rows: Array
    """For each scored row, nearest first. Equal training rows count once."""
    distances: Array
    usual_distance: float
    """Between any two rows."""
    first_equal: Array
    """For each training row, the one that stands for it."""


def neighbours_in(table: Table, training: int) -> Neighbours:
    """The table's first rows are the training rows."""
    points = table.points()
    _, distinct, which = np.unique(row_keys(table.values[:training]), return_index=True, return_inverse=True)
    count = min(len(distinct), max(4, min(_MOST_NEIGHBOURS, len(distinct) // 8)))
    found, distances = nearest(points[distinct], points[training:], count)
    some = points[shuffled_order(len(points))[:200]]
    usual = float(np.median(np.linalg.norm(some[1:] - some[:-1], axis=1)))
    return Neighbours(distinct[found], distances, usual, distinct[which])


def nearest(points: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """Exact, and linear in the points: the nearest ones lie in the blocks whose own nearest points are nearest."""
    size = max(1, int((len(points) / count) ** 0.5 / 5))
    least = _least_in_blocks(points, queries, size)
    found, distances = [], []
    step = max(1, _CELLS_AT_ONCE // max(count * size * points.shape[1], least.shape[1]))
    for start in range(0, len(queries), step):
        blocks = np.argpartition(least[start : start + step], count - 1, axis=1)[:, :count]
        rows = (blocks[:, :, None] * size + np.arange(size)).reshape(len(blocks), -1)
        gaps = points.take(rows, axis=0, mode="clip") - queries[start : start + step, None]
        squares = np.where(rows < len(points), np.einsum("ijk,ijk->ij", gaps, gaps), np.inf)
        order = np.argsort(squares, axis=1, kind="stable")[:, :count]
        found.append(np.take_along_axis(rows, order, axis=1))
        distances.append(np.sqrt(np.take_along_axis(squares, order, axis=1)))
    return np.concatenate(found), np.concatenate(distances)


def _least_in_blocks(points: Array, queries: Array, size: int) -> Array:
    """For each query and block, the least squared distance, but for a term that is the same for all blocks."""
    least = np.empty((len(queries), -(-len(points) // size)), np.float32)
    asked = np.hstack([-2 * queries, np.ones((len(queries), 1), np.float32)]).T
    step = size * max(1, _CELLS_AT_ONCE // (size * len(queries)))
    for start in range(0, len(points), step):
        chunk = points[start : start + step]
        chunk = np.pad(chunk, ((0, -len(chunk) % size), (0, 0)), mode="edge") if len(chunk) % size else chunk
        squares = np.hstack([chunk, np.einsum("ij,ij->i", chunk, chunk)[:, None]]) @ asked
        least[:, start // size : (start + step) // size] = squares.reshape(-1, size, len(queries)).min(axis=1).T
    return least
