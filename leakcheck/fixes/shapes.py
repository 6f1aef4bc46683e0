"""Small questions about the shape of an expression."""

from leakcheck.syntax import tree, walk

_LINKS = (tree.Attribute, tree.Subscript, tree.Call)


def argument(call: tree.Call, position: int | None, *keywords: str) -> tree.Expression | None:
    if position is not None and position < len(call.arguments):
        return call.arguments[position]
    for keyword, value in call.keywords:
        if keyword in keywords:
            return value
    return None


def argument_at(call: tree.Call, places: tuple[int | str, ...]) -> tree.Expression | None:
    position = next((place for place in places if isinstance(place, int)), None)
    return argument(call, position, *map(str, places))


def arguments_of(call: tree.Call) -> list[tree.Expression]:
    return [*call.arguments, *(value for _, value in call.keywords)]


def is_spread(call: tree.Call) -> bool:
    return any(isinstance(each, tree.Starred) for each in call.arguments) or any(not key for key, _ in call.keywords)


def called(node: tree.Node | None) -> str:
    """The last word of what a call calls. Empty for anything else."""
    function = node.function if type(node) is tree.Call else None
    return function.name if type(function) is tree.Attribute or type(function) is tree.Name else ""


def receiver(call: tree.Call) -> tree.Expression | None:
    return call.function.owner if isinstance(call.function, tree.Attribute) else None


def root(node: tree.Node | None) -> tree.Name | None:
    """The name at the start of a chain of attributes, subscripts and method calls."""
    while isinstance(node, _LINKS):
        node = receiver(node) if isinstance(node, tree.Call) else node.owner
    return node if isinstance(node, tree.Name) else None


def constant(node: tree.Node | None) -> object:
    return node.value if isinstance(node, tree.Constant) else None


def mentions(node: tree.Node) -> list[tree.Name]:
    return [each for each in walk([node]) if isinstance(each, tree.Name)]


def assigned_name(statement: tree.Statement) -> str | None:
    match statement:
        case tree.Assign(targets=[tree.Name(name=name)]):
            return name
    return None


def assigned_value(statement: tree.Assign, name: str) -> tree.Expression | None:
    """Also in `a, b = c, d`."""
    pairs = [(statement.targets[0], statement.value)]
    if isinstance(targets := statement.targets[0], tree.Display) and isinstance(statement.value, tree.Display):
        pairs = list(zip(targets.items, statement.value.items, strict=False))
    return next((given for each, given in pairs if isinstance(each, tree.Name) and each.name == name), None)


def imported_by(statement: tree.Statement) -> dict[str, str]:
    """The full name of what it binds to each name."""
    if isinstance(statement, tree.ImportFrom):
        module = "." * statement.level + statement.module
        return {alias or name: f"{module}.{name}" for name, alias in statement.names}
    if isinstance(statement, tree.Import):
        top = statement.module.partition(".")[0]
        return {statement.alias: statement.module} if statement.alias else {top: top}
    return {}
