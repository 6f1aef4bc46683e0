"""A marimo notebook as one program. Its cells are functions that take the names they use and return those they make."""

from heapq import heappop, heappush

from leakcheck.syntax import tree


def _app_member(node: tree.Expression) -> str | None:
    """`cell` for `app.cell` or `app.cell(...)`."""
    node = node.function if isinstance(node, tree.Call) else node
    if isinstance(node, tree.Attribute) and isinstance(node.owner, tree.Name) and node.owner.name == "app":
        return node.name
    return None


def is_unparsable_cell(statement: tree.Statement) -> bool:
    """marimo saves a cell with a syntax error as a string."""
    return isinstance(statement, tree.Evaluate) and _app_member(statement.value) == "_unparsable_cell"


def flatten(body: list[tree.Statement]) -> list[tree.Statement]:
    """The set-up code and top-level definitions, then the cells' statements in the order in which marimo runs them."""
    program: list[tree.Statement] = []
    cells: list[tree.Function] = []
    for statement in body:
        if isinstance(statement, tree.With) and _app_member(statement.items[0][0]) == "setup":
            program += statement.body
        elif isinstance(statement, tree.FunctionDef) and "cell" in map(_app_member, statement.decorators):
            cells.append(statement.function)
        else:
            if isinstance(statement, tree.FunctionDef | tree.ClassDef):
                statement.decorators = [node for node in statement.decorators if not _app_member(node)]
            program.append(statement)
    for cell in _in_dependency_order(cells):
        program += [statement for statement in cell.body if not isinstance(statement, tree.Return)]
    return program


def _names_defined(cell: tree.Function) -> list[str]:
    values = [statement.value for statement in cell.body if isinstance(statement, tree.Return)]
    values += [target for statement in cell.body if isinstance(statement, tree.Assign) for target in statement.targets]
    items = [item for value in values for item in (value.items if isinstance(value, tree.Display) else [value])]
    return [item.name for item in items if isinstance(item, tree.Name)]


def _in_dependency_order(cells: list[tree.Function]) -> list[tree.Function]:
    """Of the cells that are ready, the first in the file runs first. Cells in a cycle come last."""
    makers = {name: index for index, cell in enumerate(cells) for name in _names_defined(cell)}
    needs = [
        {makers.get(parameter.name, index) for parameter in cell.parameters} - {index}
        for index, cell in enumerate(cells)
    ]
    users: list[list[int]] = [[] for _ in cells]
    for index, needed in enumerate(needs):
        for maker in needed:
            users[maker].append(index)
    ready = [index for index, needed in enumerate(needs) if not needed]
    order = []
    while ready:
        order.append(done := heappop(ready))
        for user in users[done]:
            needs[user].remove(done)
            if not needs[user]:
                heappush(ready, user)
    return [cells[index] for index in order + [index for index, needed in enumerate(needs) if needed]]
