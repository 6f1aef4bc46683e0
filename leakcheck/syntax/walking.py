"""Walks over the small tree. None recurses, so depth is no concern."""

from collections.abc import Iterable, Iterator

from leakcheck.syntax import tree


def walk(roots: Iterable[tree.Node]) -> Iterator[tree.Node]:
    """The roots and every node below them, parents first."""
    pending: list[object] = [list(roots)]
    while pending:
        item = pending.pop()
        if isinstance(item, tree.Node):
            yield item
            pending += [getattr(item, field) for field in item.__slots__]
        elif isinstance(item, list | tuple):
            pending += reversed(item)


def walk_statements(body: list[tree.Statement]) -> Iterator[tree.Statement]:
    """Every statement, parents first, without those of lambdas."""
    pending = body[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        if isinstance(statement, tree.Assign | tree.Evaluate):
            continue
        owner = statement.function if isinstance(statement, tree.FunctionDef) else statement
        blocks = [getattr(owner, field, ()) for field in ("body", "otherwise", "final")]
        blocks[1:1] = getattr(owner, "handlers", ())
        for block in reversed(blocks):
            pending += reversed(block)
