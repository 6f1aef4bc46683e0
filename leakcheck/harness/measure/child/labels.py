"""Permute the target where it enters the program."""

from __future__ import annotations

import copy
from typing import Any

from . import job, rows

_FEWEST_ROWS = 10
"""Anything shorter is taken for a table of class names, or a list that is yet to be filled."""

_announced: set[int] = set()
_changed: list[Any] = []


def entering(number: int, value: Any) -> Any:
    """Each run says whether the labels are here; a shuffled run also permutes them."""
    probe = job.settings["entries"][number]
    item, keys = probe["item"], probe["keys"]
    if not _holds_labels(value, item, keys):
        return value
    if number not in _announced:
        _announced.add(number)
        job.log("labels", entry=number)
    target = job.settings["shuffle"].get(str(number))
    if target is None:
        return value
    if probe["in_place"]:
        if not any(each is value for each in _changed):
            _changed.append(value)
            shuffled = _shuffled(value, keys, target)
            for key in keys or [slice(None)]:
                value[key] = shuffled[key]
        return value
    if item is None:
        return _shuffled(value, keys, target)
    return [_shuffled(part, keys, target) if at == item else part for at, part in enumerate(value)]


def _holds_labels(value: Any, item: int | None, keys: list[Any]) -> bool:
    try:
        if item is not None:
            return isinstance(value, (tuple, list)) and _holds_labels(value[item], None, keys)
        if not keys:
            return rows.has_rows(value) and rows.count(value) >= _FEWEST_ROWS
        if _is_table(value):
            return all(key in value.columns for key in keys)
        if not isinstance(value, tuple) and not all(key in value.keys() for key in keys):  # noqa: SIM118
            return False
        # A whole table under a key holds the features too, and permuting it would break no link.
        return all(_holds_labels(value[key], None, []) and not _is_table(value[key]) for key in keys)
    except (AttributeError, LookupError, TypeError):  # The probe may stand on any value.
        return False


def _is_table(value: Any) -> bool:
    return hasattr(value, "columns")


def _shuffled(value: Any, keys: list[Any], target: int) -> Any:
    def permuted(labels: Any) -> Any:
        # The same order for the same length, so that the columns of one target, and a file that is read twice, agree.
        return rows.permuted(labels, job.generator("labels", target))

    if not keys:
        return permuted(value)
    if hasattr(value, "with_columns"):
        return value.with_columns([permuted(value[key]) for key in keys])
    if isinstance(value, tuple):
        return tuple(permuted(part) if at in keys else part for at, part in enumerate(value))
    changed = copy.copy(value) if _is_table(value) or isinstance(value, dict) else dict(value)
    for key in keys:
        changed[key] = permuted(value[key])
    if isinstance(changed, dict) and _holds_labels(changed.get("frame"), None, keys):
        changed["frame"] = _shuffled(changed["frame"], keys, target)  # scikit-learn's data sets hold the target twice.
    return changed
