"""Walks over the small tree. None recurses, so depth is no concern."""

from collections.abc import Iterable, Iterator

from leakcheck.syntax import tree

_LEAVES = frozenset({tree.Name, tree.Constant})


def children(node: tree.Node) -> list[tree.Node]:
    """The nodes just below one, as a stack: the next to visit is last. The commonest kinds are spelled out."""
    if type(node) is tree.Attribute:
        return [node.owner]
    if type(node) is tree.Subscript:
        return [node.index, node.owner]
    if type(node) is tree.Evaluate:
        return [node.value]
    if type(node) is tree.Assign:
        return [*node.targets[::-1], node.value]
    if type(node) is tree.Binary or type(node) is tree.Compare:
        return [node.left, node.right]
    if type(node) is tree.Call:
        found: list[tree.Node] = [*reversed(node.arguments), node.function]
        return found + [value for _, value in reversed(node.keywords)] if node.keywords else found
    return stacked([getattr(node, field) for field in node.__slots__])


def stacked(values: Iterable[object]) -> list[tree.Node]:
    """The nodes among the values of fields, with each list turned round."""
    found: list[tree.Node] = []
    for value in values:
        if isinstance(value, tree.Node):
            found.append(value)
        elif type(value) is list or type(value) is tuple:
            found += stacked(reversed(value))
    return found


def walk(roots: Iterable[tree.Node]) -> Iterator[tree.Node]:
    """The roots and every node below them, parents first."""
    pending = list(roots)[::-1]
    while pending:
        yield (node := pending.pop())
        if type(node) not in _LEAVES:
            pending += children(node)


def walk_statements(body: list[tree.Statement], wanted: str = "") -> Iterator[tree.Statement]:
    """Every statement, parents first, without those of lambdas. A function without the `wanted` text may stay shut."""
    pending = body[::-1]
    while pending:
        statement = pending.pop()
        yield statement
        if isinstance(statement, tree.Assign | tree.Evaluate):
            continue
        owner = statement.function if isinstance(statement, tree.FunctionDef) else statement
        if type(owner) is tree.Function and not owner.may_have(wanted):
            continue
        blocks = [getattr(owner, field, ()) for field in ("body", "otherwise", "final")]
        blocks[1:1] = getattr(owner, "handlers", ())
        for block in reversed(blocks):
            pending += reversed(block)
