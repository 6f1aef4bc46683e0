"""Reorder the rows of whatever holds labels, without importing its library."""

from __future__ import annotations

import random
from typing import Any


def has_rows(value: Any) -> bool:
    if hasattr(value, "shape"):
        return len(value.shape) > 0
    return isinstance(value, (list, tuple))


def count(value: Any) -> int:
    return int(value.shape[0]) if hasattr(value, "shape") else len(value)


def taken(value: Any, order: list[int]) -> Any:
    """A pandas index stays in place, or alignment would put the values back."""
    if isinstance(value, (list, tuple)):
        return type(value)(value[at] for at in order)
    if not hasattr(value, "iloc"):
        return value[order]
    result = value.iloc[order]
    result.index = value.index[: len(order)]
    return result


def permuted(value: Any, generator: random.Random) -> Any:
    """Missing labels stay missing: they often mark the rows to predict."""
    order = list(range(count(value)))
    is_column = hasattr(value, "notna") and value.ndim == 1
    known = [at for at, is_known in enumerate(value.notna()) if is_known] if is_column else order[:]
    for position, source in enumerate(generator.sample(known, len(known))):
        order[known[position]] = source
    return taken(value, order)
