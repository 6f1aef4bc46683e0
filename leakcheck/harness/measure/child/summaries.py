"""Scores that are written by hand, such as `(predicted == y).mean()`."""

from __future__ import annotations

import math
import random
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from typing import Any

from . import chance, job, rows, scores

_MOST_REMEMBERED = 1000

_permuting: list[random.Random] = []
_single_labels: dict[int, deque[Any]] = defaultdict(lambda: deque(maxlen=_MOST_REMEMBERED))
_counted: dict[int, int] = {}
"""For a count of hits or misses, how many were compared."""


def summary(number: int, compute: Callable[[], Any]) -> Any:
    probe = job.settings["sites"][number]

    def figure(value: Any) -> dict[str, float]:
        found = scores.as_number(probe["metric"], value)
        if not found or number not in _counted:
            return found
        return {probe["rate"]: found[probe["metric"]] / _counted[number]} if _counted[number] else {}

    def by_chance(generator: random.Random) -> dict[str, float]:
        _permuting.append(generator)
        try:
            return figure(compute())
        finally:
            _permuting.pop()

    result = compute()
    figures, weight = figure(result), _counted.get(number, 0 if probe["is_sum"] else 1)
    scores.calls[number] += 1
    is_tested = chance.is_wanted() and probe["sign"]
    levels = chance.averaged(by_chance, number, scores.calls[number]) if is_tested else {}
    scores.log(number, figures, levels, None, probe["sign"], weight)
    return result


def operand(number: int, value: Any) -> Any:
    """One side of the comparison within a summary. A single label cannot be permuted, so an earlier one is drawn."""
    if rows.has_rows(value):
        return rows.permuted(value, _permuting[-1]) if _permuting else value
    if _permuting:
        return _permuting[-1].choice(_single_labels[number])
    _single_labels[number].append(value)
    return value


def summed(number: int, value: Any) -> Any:
    """What a summary adds up. A count says little without the number of rows, which differs between batches."""
    _counted.pop(number, None)
    if isinstance(value, Iterator):
        value = list(value)
    if job.settings["sites"][number]["is_count"] or "bool" in str(getattr(value, "dtype", "")):
        _counted[number] = math.prod(getattr(value, "shape", [len(value)] if isinstance(value, list) else []))
    return value
