"""Which names and attributes a block of code assigns."""

from __future__ import annotations

from collections.abc import Iterator

from leakcheck.syntax import tree


def assignments(body: list[tree.Statement]) -> Iterator[tuple[tree.Expression, tree.Expression | None]]:
    """Each target, with the other operand if the target is updated from its own value."""
    for statement in body:
        if type(statement) is tree.Assign:
            for target in statement.targets:
                for part in target.items if type(target) is tree.Display else [target]:
                    yield part, _operand(part, statement.value)
        elif type(statement) is tree.AugmentedAssign:
            yield statement.target, statement.value
        elif isinstance(statement, tree.If | tree.For | tree.While):
            yield from assignments(statement.body + statement.otherwise)
        elif isinstance(statement, tree.With | tree.Try):
            yield from assignments(statement.body)


def _operand(target: tree.Expression, value: tree.Expression) -> tree.Expression | None:
    if type(target) is tree.Name and type(value) is tree.Binary and type(value.left) is tree.Name:
        return value.right if value.left.name == target.name else None
    return None


def has_literal(node: tree.Node) -> bool:
    """Whether one of the things that it compares, or picks from, is typed in on the spot."""
    if type(node) is tree.Compare:
        return tree.Constant in (type(node.left), type(node.right))
    if type(node) is tree.Conditional:
        return tree.Constant in (type(node.then), type(node.otherwise))
    return type(node) is tree.Call and tree.Constant in map(type, node.arguments)
