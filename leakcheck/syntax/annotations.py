"""An annotation as the names that it mentions. It is never evaluated, and has no nodes of its own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from leakcheck.syntax.concrete import Concrete
from leakcheck.syntax.tree import Annotation

_QUOTED_NAME = re.compile(r"[\w.-]+")


def mentioned(annotation: Concrete) -> Annotation:
    return () if annotation is None else tuple(_names(annotation.annotation))


def _names(node: Concrete) -> Iterator[str]:
    if node.kind == "Name":
        yield node.value
    elif node.kind == "Attribute":
        yield ".".join((*_names(node.value), node.attr.value))
    elif node.kind == "SimpleString":
        yield from _QUOTED_NAME.findall(node.value) if " " not in node.value or "|" in node.value else ()
    else:
        for part in _parts(node):
            yield from _names(part)


def _parts(node: Concrete) -> list[Concrete]:
    if node.kind == "Subscript":
        return [node.value, *(each.slice.value for each in node.slice if each.slice.kind == "Index")]
    if node.kind == "Call":
        return [node.func, *(each.value for each in node.args if each.keyword is None)]
    return [node.left, node.right] if node.kind == "BinaryOperation" else []
