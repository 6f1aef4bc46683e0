"""Copies of values that no later edit of the original reaches."""

from __future__ import annotations

import copy

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Items, Mapping, OneOf, Value


def copied(value: Value, depth: int = 0) -> Value:
    if isinstance(value, Data):
        return value.derive(condition=value.condition, estimator=value.estimator and snapshot(value.estimator))
    if type(value) is Estimator:
        return snapshot(value)
    if type(value) is Instance:
        twin = value.copied()
        twin.delegate = value.delegate and copied(value.delegate)
        return twin
    if depth > 2:
        return value
    if type(value) is Items:
        items = Items([copied(item, depth + 1) for item in value.items], value.kind, value.exact)
        items.own = value.own
        return items
    if type(value) is Mapping:
        mapping = Mapping({key: copied(entry, depth + 1) for key, entry in value.entries.items()})
        mapping.others, mapping.exact, mapping.own = list(value.others), value.exact, value.own
        mapping.methods = value.methods
        return mapping
    return OneOf([copied(option, depth + 1) for option in value.options]) if type(value) is OneOf else value


def snapshot(estimator: Estimator) -> Estimator:
    """A copy with the state that it has now."""
    twin = copy.copy(estimator)
    twin.settings = dict(estimator.settings)
    twin.weights = [copy.copy(weights) for weights in estimator.weights]
    twin.parts = [(snapshot(part) if type(part) is Estimator else part, key) for part, key in estimator.parts]
    return twin
