"""Which names and attributes a block of code assigns."""

from __future__ import annotations

from collections.abc import Iterator

from leakcheck.syntax import tree


def assignments(body: list[tree.Statement]) -> Iterator[tuple[tree.Expression, bool]]:
    """Each target, and whether it is updated from its own value."""
    for statement in body:
        if type(statement) is tree.Assign:
            value = statement.value
            read = value.left.name if type(value) is tree.Binary and type(value.left) is tree.Name else None
            for target in statement.targets:
                for part in target.items if type(target) is tree.Display else [target]:
                    yield part, type(part) is tree.Name and part.name == read
        elif type(statement) is tree.AugmentedAssign:
            yield statement.target, True
        elif isinstance(statement, tree.If | tree.For | tree.While):
            yield from assignments(statement.body + statement.otherwise)
        elif isinstance(statement, tree.With | tree.Try):
            yield from assignments(statement.body)
