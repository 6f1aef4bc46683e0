"""The small tree that the interpreter walks. Nodes compare by identity; `Module` gives their positions."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

Annotation = tuple[str, ...]
"""The dotted names and the quoted words in it."""


class Node:
    __slots__ = ("origin",)
    origin: Any
    """What `Module.locate` needs in order to find this node later."""
    is_call = False


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


class Constant(Expression):
    """A number, string, bytes, bool, None or Ellipsis."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value


class Name(Expression):
    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Attribute(Expression):
    __slots__ = ("name", "owner")

    def __init__(self, owner: Expression, name: str) -> None:
        self.owner = owner
        self.name = name


class Subscript(Expression):
    """`owner[index]`. Several indices are one tuple `Display`."""

    __slots__ = ("index", "owner")

    def __init__(self, owner: Expression, index: Expression) -> None:
        self.owner = owner
        self.index = index


class Slice(Expression):
    __slots__ = ("lower", "step", "upper")

    def __init__(self, lower: Expression | None, upper: Expression | None, step: Expression | None) -> None:
        self.lower = lower
        self.upper = upper
        self.step = step


class Starred(Expression):
    __slots__ = ("value",)

    def __init__(self, value: Expression) -> None:
        self.value = value


class Call(Expression):
    """A keyword without a name is `**value`."""

    __slots__ = ("arguments", "function", "keywords")
    is_call = True

    def __init__(
        self, function: Expression, arguments: list[Expression], keywords: list[tuple[str | None, Expression]]
    ) -> None:
        self.function = function
        self.arguments = arguments
        self.keywords = keywords


class Display(Expression):
    __slots__ = ("items", "kind")

    def __init__(self, kind: Literal["list", "tuple", "set"], items: list[Expression]) -> None:
        self.kind: Literal["list", "tuple", "set"] = kind
        self.items = items


class DictDisplay(Expression):
    """An entry without a key is `**value`."""

    __slots__ = ("entries",)

    def __init__(self, entries: list[tuple[Expression | None, Expression]]) -> None:
        self.entries = entries


class Binary(Expression):
    """Arithmetic and bitwise operators, spelled as in Python."""

    __slots__ = ("left", "operator", "right")

    def __init__(self, operator: str, left: Expression, right: Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


class Compare(Expression):
    """One comparison, `not in` and `is not` included. A chain is lowered to `and`."""

    __slots__ = ("left", "operator", "right")

    def __init__(self, operator: str, left: Expression, right: Expression) -> None:
        self.operator = operator
        self.left = left
        self.right = right


class Logical(Expression):
    __slots__ = ("left", "operator", "right")

    def __init__(self, operator: Literal["and", "or"], left: Expression, right: Expression) -> None:
        self.operator: Literal["and", "or"] = operator
        self.left = left
        self.right = right


class Unary(Expression):
    __slots__ = ("operand", "operator")

    def __init__(self, operator: Literal["-", "+", "~", "not"], operand: Expression) -> None:
        self.operator: Literal["-", "+", "~", "not"] = operator
        self.operand = operand


class Conditional(Expression):
    __slots__ = ("otherwise", "test", "then")

    def __init__(self, test: Expression, then: Expression, otherwise: Expression) -> None:
        self.test = test
        self.then = then
        self.otherwise = otherwise


class Formatted(Expression):
    """An f-string: literal parts are `Constant`s. Format specifications are dropped."""

    __slots__ = ("parts",)

    def __init__(self, parts: list[Expression]) -> None:
        self.parts = parts


class Walrus(Expression):
    __slots__ = ("name", "value")

    def __init__(self, name: str, value: Expression) -> None:
        self.name = name
        self.value = value


class Yield(Expression):
    __slots__ = ("delegates", "value")

    def __init__(self, value: Expression | None, delegates: bool) -> None:
        self.value = value
        self.delegates = delegates


class Clause(Node):
    """One `for target in iterable if ...` of a comprehension."""

    __slots__ = ("conditions", "iterable", "target")

    def __init__(self, target: Expression, iterable: Expression, conditions: list[Expression]) -> None:
        self.target = target
        self.iterable = iterable
        self.conditions = conditions


class Comprehension(Expression):
    """Any comprehension or generator expression. Only a dict comprehension has a `key`."""

    __slots__ = ("clauses", "element", "key")

    def __init__(self, key: Expression | None, element: Expression, clauses: list[Clause]) -> None:
        self.key = key
        self.element = element
        self.clauses = clauses


class Opaque(Expression):
    """A value that cannot be known, such as the output of `!ls`."""

    __slots__ = ()


class Parameter(Node):
    __slots__ = ("annotation", "default", "kind", "name")

    def __init__(
        self, name: str, kind: Literal["positional", "keyword", "*", "**"], default: Expression | None
    ) -> None:
        self.name = name
        self.kind: Literal["positional", "keyword", "*", "**"] = kind
        self.default = default
        self.annotation: Annotation = ()


class Function(Expression):
    """A lambda (named `<lambda>`, its body one `Return`), or the function of a `FunctionDef`."""

    __slots__ = ("body", "deferred", "is_generator", "name", "parameters", "returns")

    def __init__(self, name: str, parameters: list[Parameter], body: list[Statement], is_generator: bool) -> None:
        self.name = name
        self.parameters = parameters
        self.body = body
        self.is_generator = is_generator
        self.returns: Annotation = ()
        self.deferred: tuple[str, Callable[[], Function]] | None = None

    def defer(self, code: str, lower: Callable[[], Function]) -> None:
        """Take the body, which has this code, from another function when it is first read."""
        self.deferred = code, lower
        del self.body, self.is_generator

    def may_have(self, text: str) -> bool:
        """Spares parsing a body whose code lacks the text."""
        return not self.deferred or text in self.deferred[0]

    if not TYPE_CHECKING:

        def __getattr__(self, field):
            if field not in ("body", "is_generator"):
                raise AttributeError(field)
            whole = self.deferred[1]()
            self.body, self.is_generator, self.deferred = whole.body, whole.is_generator, None
            return getattr(self, field)


class FunctionDef(Statement):
    __slots__ = ("decorators", "function")

    def __init__(self, function: Function, decorators: list[Expression]) -> None:
        self.function = function
        self.decorators = decorators


class ClassDef(Statement):
    """`fields` are the names annotated in the body, in order, as a dataclass takes them."""

    __slots__ = ("annotations", "bases", "body", "decorators", "fields", "name")

    def __init__(
        self, name: str, bases: list[Expression], body: list[Statement], decorators: list[Expression], fields: list[str]
    ) -> None:
        self.name = name
        self.bases = bases
        self.body = body
        self.decorators = decorators
        self.fields = fields
        self.annotations: dict[str, Annotation] = {}


class Evaluate(Statement):
    """An expression statement."""

    __slots__ = ("value",)

    def __init__(self, value: Expression) -> None:
        self.value = value


class Assign(Statement):
    """Also an annotated assignment. A bare annotation is dropped."""

    __slots__ = ("annotation", "targets", "value")

    def __init__(self, targets: list[Expression], value: Expression) -> None:
        self.annotation: Annotation = ()
        self.targets = targets
        self.value = value


class AugmentedAssign(Statement):
    """`operator` has no `=`."""

    __slots__ = ("operator", "target", "value")

    def __init__(self, target: Expression, operator: str, value: Expression) -> None:
        self.target = target
        self.operator = operator
        self.value = value


class Delete(Statement):
    __slots__ = ("targets",)

    def __init__(self, targets: list[Expression]) -> None:
        self.targets = targets


class If(Statement):
    """Also `match`, lowered to a chain: `==` for literal patterns, an `Opaque` test for the others."""

    __slots__ = ("body", "otherwise", "test")

    def __init__(self, test: Expression, body: list[Statement], otherwise: list[Statement]) -> None:
        self.test = test
        self.body = body
        self.otherwise = otherwise


class For(Statement):
    __slots__ = ("body", "iterable", "otherwise", "target")

    def __init__(
        self, target: Expression, iterable: Expression, body: list[Statement], otherwise: list[Statement]
    ) -> None:
        self.target = target
        self.iterable = iterable
        self.body = body
        self.otherwise = otherwise


class While(Statement):
    __slots__ = ("body", "otherwise", "test")

    def __init__(self, test: Expression, body: list[Statement], otherwise: list[Statement]) -> None:
        self.test = test
        self.body = body
        self.otherwise = otherwise


class With(Statement):
    """`items` are (context manager, target)."""

    __slots__ = ("body", "items")

    def __init__(self, items: list[tuple[Expression, Expression | None]], body: list[Statement]) -> None:
        self.items = items
        self.body = body


class Try(Statement):
    """`body` ends with the `else` block."""

    __slots__ = ("body", "final", "handlers")

    def __init__(self, body: list[Statement], handlers: list[list[Statement]], final: list[Statement]) -> None:
        self.body = body
        self.handlers = handlers
        self.final = final


class Return(Statement):
    __slots__ = ("value",)

    def __init__(self, value: Expression | None) -> None:
        self.value = value


class Jump(Statement):
    __slots__ = ("kind",)

    def __init__(self, kind: Literal["break", "continue", "raise"]) -> None:
        self.kind: Literal["break", "continue", "raise"] = kind


class Import(Statement):
    """`import module [as alias]`, one node for each module."""

    __slots__ = ("alias", "module")

    def __init__(self, module: str, alias: str | None) -> None:
        self.module = module
        self.alias = alias


class ImportFrom(Statement):
    """`names` are (name, alias); a star import has the one name `*`. `level` counts leading dots."""

    __slots__ = ("level", "module", "names")

    def __init__(self, module: str, level: int, names: list[tuple[str, str | None]]) -> None:
        self.module = module
        self.level = level
        self.names = names


class Declare(Statement):
    __slots__ = ("kind", "names")

    def __init__(self, kind: Literal["global", "nonlocal"], names: list[str]) -> None:
        self.kind: Literal["global", "nonlocal"] = kind
        self.names = names


class Run(Statement):
    """`%run path`: another script or notebook runs and its names become ours."""

    __slots__ = ("path",)

    def __init__(self, path: str) -> None:
        self.path = path


class Isolated(Statement):
    """Statements whose assignments stay local, as under `%timeit`."""

    __slots__ = ("body",)

    def __init__(self, body: list[Statement]) -> None:
        self.body = body


class Unreadable(Statement):
    """Code that could not be parsed. `names` are those that it seems to assign, now unknown."""

    __slots__ = ("names",)

    def __init__(self, names: list[str]) -> None:
        self.names = names
