"""The small tree that the interpreter walks. Nodes compare by identity; `Module` gives their positions."""

from __future__ import annotations

from typing import Any, Literal


class Node:
    __slots__ = ("origin",)
    origin: Any
    """What `Module.locate` needs in order to find this node later."""


class Expression(Node):
    __slots__ = ()


class Statement(Node):
    __slots__ = ()


class Constant(Expression):
    """A number, string, bytes, bool, None or Ellipsis."""

    __slots__ = ("value",)
    value: object


class Name(Expression):
    __slots__ = ("name",)
    name: str


class Attribute(Expression):
    __slots__ = ("name", "owner")
    owner: Expression
    name: str


class Subscript(Expression):
    """`owner[index]`. Several indices are one tuple `Display`."""

    __slots__ = ("index", "owner")
    owner: Expression
    index: Expression


class Slice(Expression):
    __slots__ = ("lower", "step", "upper")
    lower: Expression | None
    upper: Expression | None
    step: Expression | None


class Starred(Expression):
    __slots__ = ("value",)
    value: Expression


class Call(Expression):
    """A keyword without a name is `**value`."""

    __slots__ = ("arguments", "function", "keywords")
    function: Expression
    arguments: list[Expression]
    keywords: list[tuple[str | None, Expression]]


class Display(Expression):
    __slots__ = ("items", "kind")
    kind: Literal["list", "tuple", "set"]
    items: list[Expression]


class DictDisplay(Expression):
    """An entry without a key is `**value`."""

    __slots__ = ("entries",)
    entries: list[tuple[Expression | None, Expression]]


class Binary(Expression):
    """Arithmetic and bitwise operators, spelled as in Python."""

    __slots__ = ("left", "operator", "right")
    operator: str
    left: Expression
    right: Expression


class Compare(Expression):
    """One comparison, `not in` and `is not` included. A chain is lowered to `and`."""

    __slots__ = ("left", "operator", "right")
    operator: str
    left: Expression
    right: Expression


class Logical(Expression):
    __slots__ = ("left", "operator", "right")
    operator: Literal["and", "or"]
    left: Expression
    right: Expression


class Unary(Expression):
    __slots__ = ("operand", "operator")
    operator: Literal["-", "+", "~", "not"]
    operand: Expression


class Conditional(Expression):
    __slots__ = ("otherwise", "test", "then")
    test: Expression
    then: Expression
    otherwise: Expression


class Formatted(Expression):
    """An f-string: literal parts are `Constant`s. Format specifications are dropped."""

    __slots__ = ("parts",)
    parts: list[Expression]


class Walrus(Expression):
    __slots__ = ("name", "value")
    name: str
    value: Expression


class Yield(Expression):
    __slots__ = ("delegates", "value")
    value: Expression | None
    delegates: bool


class Clause(Node):
    """One `for target in iterable if ...` of a comprehension."""

    __slots__ = ("conditions", "iterable", "target")
    target: Expression
    iterable: Expression
    conditions: list[Expression]


class Comprehension(Expression):
    """Any comprehension or generator expression. Only a dict comprehension has a `key`."""

    __slots__ = ("clauses", "element", "key")
    key: Expression | None
    element: Expression
    clauses: list[Clause]


class Opaque(Expression):
    """A value that cannot be known, such as the output of `!ls`."""

    __slots__ = ()


class Parameter(Node):
    __slots__ = ("default", "kind", "name")
    name: str
    kind: Literal["positional", "keyword", "*", "**"]
    default: Expression | None


class Function(Expression):
    """A lambda (named `<lambda>`, its body one `Return`), or the function of a `FunctionDef`."""

    __slots__ = ("body", "is_generator", "name", "parameters")
    name: str
    parameters: list[Parameter]
    body: list[Statement]
    is_generator: bool


class FunctionDef(Statement):
    __slots__ = ("decorators", "function")
    function: Function
    decorators: list[Expression]


class ClassDef(Statement):
    """`fields` are the names annotated in the body, in order, as a dataclass takes them."""

    __slots__ = ("bases", "body", "decorators", "fields", "name")
    name: str
    bases: list[Expression]
    body: list[Statement]
    decorators: list[Expression]
    fields: list[str]


class Evaluate(Statement):
    """An expression statement."""

    __slots__ = ("value",)
    value: Expression


class Assign(Statement):
    """Also an annotated assignment. A bare annotation is dropped."""

    __slots__ = ("targets", "value")
    targets: list[Expression]
    value: Expression


class AugmentedAssign(Statement):
    """`operator` has no `=`."""

    __slots__ = ("operator", "target", "value")
    target: Expression
    operator: str
    value: Expression


class Delete(Statement):
    __slots__ = ("targets",)
    targets: list[Expression]


class If(Statement):
    """Also `match`, lowered to a chain: `==` for literal patterns, an `Opaque` test for the others."""

    __slots__ = ("body", "otherwise", "test")
    test: Expression
    body: list[Statement]
    otherwise: list[Statement]


class For(Statement):
    __slots__ = ("body", "iterable", "otherwise", "target")
    target: Expression
    iterable: Expression
    body: list[Statement]
    otherwise: list[Statement]


class While(Statement):
    __slots__ = ("body", "otherwise", "test")
    test: Expression
    body: list[Statement]
    otherwise: list[Statement]


class With(Statement):
    """`items` are (context manager, target)."""

    __slots__ = ("body", "items")
    items: list[tuple[Expression, Expression | None]]
    body: list[Statement]


class Try(Statement):
    """`body` ends with the `else` block."""

    __slots__ = ("body", "final", "handlers")
    body: list[Statement]
    handlers: list[list[Statement]]
    final: list[Statement]


class Return(Statement):
    __slots__ = ("value",)
    value: Expression | None


class Jump(Statement):
    __slots__ = ("kind",)
    kind: Literal["break", "continue", "raise"]


class Import(Statement):
    """`import module [as alias]`, one node for each module."""

    __slots__ = ("alias", "module")
    module: str
    alias: str | None


class ImportFrom(Statement):
    """`names` are (name, alias); a star import has the one name `*`. `level` counts leading dots."""

    __slots__ = ("level", "module", "names")
    module: str
    level: int
    names: list[tuple[str, str | None]]


class Declare(Statement):
    __slots__ = ("kind", "names")
    kind: Literal["global", "nonlocal"]
    names: list[str]


class Run(Statement):
    """`%run path`: another script or notebook runs and its names become ours."""

    __slots__ = ("path",)
    path: str


class Isolated(Statement):
    """Statements whose assignments stay local, as under `%timeit`."""

    __slots__ = ("body",)
    body: list[Statement]


class Unreadable(Statement):
    """A cell that could not be parsed. `names` are those that it seems to assign, now unknown."""

    __slots__ = ("names",)
    names: list[str]
