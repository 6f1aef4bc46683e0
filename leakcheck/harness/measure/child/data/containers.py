"""Copy, cut and join rows in the container that the program's model expects, without importing its library."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from ..job import Unchecked

Array = Any
"""NumPy's, of whatever version the program has."""


def is_frame(value: Any) -> bool:
    return hasattr(value, "columns") and hasattr(value, "shape")


def is_sparse(value: Any) -> bool:
    return hasattr(value, "tocsr")


def snapshot(value: Any) -> Any:
    """A copy that the program's later edits do not reach."""
    if hasattr(value, "detach"):
        tensor = value.detach().cpu()
        return np.array((tensor.float() if tensor.is_floating_point() else tensor).numpy())
    if hasattr(value, "iloc"):
        return value.copy()
    if is_sparse(value):
        return value.tocsr(copy=True)
    if is_frame(value) and hasattr(value, "clone"):
        return value.clone()
    if isinstance(value, (list, tuple)) and value and isinstance(value[0], (str, dict)):
        return np.array(value, dtype=object)
    if isinstance(value, (list, tuple, range)) or hasattr(value, "__array__"):
        return np.array(value)
    raise Unchecked(f"the rows are in a `{type(value).__name__}`, which is no array, frame, tensor or list")


def take(value: Any, rows: Array) -> Any:
    return value.iloc[rows] if hasattr(value, "iloc") else value[rows]


def stacked(parts: list[Any]) -> Any:
    if all(hasattr(part, "iloc") for part in parts):
        return sys.modules["pandas"].concat(parts)
    if all(map(is_sparse, parts)):
        return sys.modules["scipy.sparse"].vstack(parts, format="csr")
    if all(hasattr(part, "vstack") for part in parts):
        return sys.modules["polars"].concat(parts)
    return np.concatenate([np.asarray(part) for part in parts])


def column_of(frame: Any, position: int) -> Array:
    return np.asarray(frame.iloc[:, position] if hasattr(frame, "iloc") else frame[:, position])


def blanked(value: Any, positions: list[int]) -> Any:
    """With one value in each of these columns: they then tell nothing, and a pipeline still finds them."""
    other = take(value, np.zeros(value.shape[0], int))
    if is_sparse(value):
        chosen = np.isin(np.arange(value.shape[1]), positions)
        return (value.multiply(~chosen) + other.multiply(chosen)).tocsr()
    if hasattr(value, "with_columns"):
        return value.with_columns([other[:, position] for position in positions])
    if is_frame(value):
        changed = value.copy()
        for name in value.columns[positions]:
            changed[name] = other[name].array
        return changed
    changed = np.array(value).reshape(value.shape[0], -1)
    changed[:, positions] = np.asarray(other).reshape(changed.shape)[:, positions]
    return changed.reshape(value.shape)


def shuffled_order(count: int, seed: int = 0) -> Array:
    # Not the stream that the program gets from a small seed, with which it may have made or split these very rows.
    return np.random.default_rng([0x1EAC, seed]).permutation(count)


def sample(count: int, most: int) -> Array:
    return np.arange(count) if count <= most else np.sort(shuffled_order(count)[:most])
