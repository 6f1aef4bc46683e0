"""The parts of a score that is written by hand."""

import re
from typing import NamedTuple

from leakcheck.fixes.shapes import called, receiver
from leakcheck.syntax import Module, tree, walk

_SUMS = ("sum", "count_nonzero")
_SUMMARIES = (*_SUMS, "mean", "average", "median", "nanmean", "max", "std")
_OPERATORS = {"eq": "==", "equal": "==", "ne": "!=", "not_equal": "!="}
_SIGNS = {"==": 1, "!=": -1, "-": -1}
_RATES = {"==": "accuracy", "!=": "error_rate"}
_LONGEST_METRIC = 70


class Summary(NamedTuple):
    labels: tree.Node | None
    """The side of its comparison that is permuted to find chance."""
    summed: tree.Node | None
    sides: list[tree.Expression]
    settings: dict[str, object]


class _Comparison(NamedTuple):
    operator: str
    sides: list[tree.Expression]


def summary(module: Module, node: tree.Node) -> Summary | None:
    if isinstance(node, tree.Call) and called(node) not in _SUMMARIES:
        return None
    text = module.text(node)
    metric = text if len(text) <= _LONGEST_METRIC else called(node) or "hits"
    comparison = next(filter(None, map(_comparison, walk([node]))), None)
    operator, sides = comparison or ("", [])
    is_count = operator in _RATES and _is_plain_match(node, sides)
    settings = {
        "metric": metric,
        "rate": _RATES[operator] if is_count else f"{metric} per row",
        "sign": _SIGNS.get(operator, 0),
        "is_count": is_count,
        "is_sum": called(node) in _SUMS,
    }
    # The labels may stand twice, as in a relative error.
    labels = min(sides, key=lambda side: _mentions(module.text(side), text), default=None)
    return Summary(labels, _summed(node) if is_count or not comparison else None, sides, settings)


def _comparison(node: tree.Node) -> _Comparison | None:
    if isinstance(node, tree.Compare | tree.Binary) and node.operator in _SIGNS:
        return _Comparison(node.operator, [node.left, node.right])
    if isinstance(node, tree.Call) and called(node) in _OPERATORS and node.arguments:
        return _Comparison(_OPERATORS[called(node)], [*filter(None, [receiver(node)]), *node.arguments[:2]][-2:])
    return None


def _summed(node: tree.Node) -> tree.Node | None:
    if not isinstance(node, tree.Call):
        return node  # The test before `correct += 1`.
    if called(node) not in _SUMS:
        return None
    if node.arguments and not isinstance(node.arguments[0], tree.Constant | tree.Unary | tree.Starred):
        return node.arguments[0]
    return receiver(node)


def _is_plain_match(node: tree.Node, sides: list[tree.Expression]) -> bool:
    """Whether each row counts once: not one cell of a confusion matrix, nor what a mask or a weight leaves."""
    outside = set(walk([node])) - set(walk(sides))
    clauses = [each for each in outside if isinstance(each, tree.Clause)]
    outside -= set(walk(clause.iterable for clause in clauses))
    is_changed = any(isinstance(each, tree.Binary | tree.Subscript) for each in outside)
    return not (is_changed or any(c.conditions for c in clauses) or any(isinstance(s, tree.Constant) for s in sides))


def _mentions(part: str, text: str) -> int:
    return len(re.findall(rf"(?<![\w.]){re.escape(part)}(?!\w)", text))
