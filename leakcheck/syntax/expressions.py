"""Lower LibCST's expressions to the small tree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

from leakcheck.sources.lines import Line
from leakcheck.syntax import tree
from leakcheck.syntax.annotations import mentioned
from leakcheck.syntax.concrete import Concrete
from leakcheck.syntax.literals import formatted_text_value, string_value
from leakcheck.syntax.tree import Expression

N = TypeVar("N", bound=tree.Node)

_KEYWORD_CONSTANTS = {"True": True, "False": False, "None": None}


class ExpressionLowering:
    """Gives each node the origin (its logical line, its number within that line).

    Lowering a line again numbers its nodes in the same way, which is how positions are found later.
    """

    line: Line
    count = 0
    yields = False

    def mark(self, node: N, first: Concrete, last: Concrete = None) -> N:
        """Number a node that stands for the code from `first` to `last`."""
        self.count += 1
        node.origin = (self.line, self.count)
        return node

    def expression(self, node: Concrete) -> Expression:
        """Does the work of `mark` itself, since most nodes come this way."""
        lowered = EXPRESSIONS.get(node.kind, _opaque)(self, node)
        self.count += 1
        lowered.origin = (self.line, self.count)
        return lowered

    def optional(self, node: Concrete) -> Expression | None:
        return None if node is None else self.expression(node)

    def parameters(self, node: Concrete) -> list[tree.Parameter]:
        groups: list[tuple[Literal["positional", "keyword", "*", "**"], Sequence[Concrete]]] = [
            ("positional", node.posonly_params + node.params),
            ("*", [node.star_arg] if node.star_arg not in (None, "*") else []),
            ("keyword", node.kwonly_params),
            ("**", [node.star_kwarg] if node.star_kwarg else []),
        ]
        return [self._parameter(parameter, kind) for kind, parameters in groups for parameter in parameters]

    def _parameter(self, node: Concrete, kind: Literal["positional", "keyword", "*", "**"]) -> tree.Parameter:
        parameter = self.mark(tree.Parameter(node.name.value, kind, self.optional(node.default)), node)
        parameter.annotation = mentioned(node.annotation)
        return parameter


def _opaque(_: ExpressionLowering, __: Concrete) -> Expression:
    return tree.Opaque()


def _name(_: ExpressionLowering, node: Concrete) -> Expression:
    name = node.value
    return tree.Constant(_KEYWORD_CONSTANTS[name]) if name in _KEYWORD_CONSTANTS else tree.Name(name)


def _integer(_: ExpressionLowering, node: Concrete) -> Expression:
    try:
        return tree.Constant(int(node.value, 0))
    except ValueError:  # More digits than Python converts.
        return tree.Opaque()


def _call(lower: ExpressionLowering, node: Concrete) -> Expression:
    function = lower.expression(node.func)
    arguments: list[Expression] = []
    keywords: list[tuple[str | None, Expression]] = []
    for argument in node.args:
        value = lower.expression(argument.value)
        if argument.keyword is not None:
            keywords.append((argument.keyword.value, value))
        elif not argument.star:
            arguments.append(value)
        elif argument.star == "*":
            arguments.append(lower.mark(tree.Starred(value), argument))
        else:
            keywords.append((None, value))
    return tree.Call(function, arguments, keywords)


def _subscript(lower: ExpressionLowering, node: Concrete) -> Expression:
    owner, elements = lower.expression(node.value), node.slice
    first = elements[0]
    if len(elements) == 1 and first.comma is None and first.slice.star is None:
        return tree.Subscript(owner, _index(lower, first.slice))
    indices = tree.Display("tuple", [_index(lower, element.slice) for element in elements])
    return tree.Subscript(owner, lower.mark(indices, first, elements[-1]))


def _index(lower: ExpressionLowering, node: Concrete) -> Expression:
    if node.kind == "Slice":
        bounds = lower.optional(node.lower), lower.optional(node.upper), lower.optional(node.step)
        return lower.mark(tree.Slice(*bounds), node)
    value = lower.expression(node.value)
    return lower.mark(tree.Starred(value), node) if node.star else value


def _display(kind: Literal["list", "tuple", "set"]) -> Callable[[ExpressionLowering, Concrete], Expression]:
    return lambda lower, node: tree.Display(
        kind, [lower.expression(item.value if item.kind == "Element" else item) for item in node.elements]
    )


def _dict(lower: ExpressionLowering, node: Concrete) -> Expression:
    return tree.DictDisplay(
        [
            (lower.expression(entry.key) if entry.kind == "DictElement" else None, lower.expression(entry.value))
            for entry in node.elements
        ]
    )


def _comparison(lower: ExpressionLowering, node: Concrete) -> Expression:
    left = lower.expression(node.left)
    if len(node.comparisons) == 1:
        return tree.Compare(node.comparisons[0].operator, left, lower.expression(node.comparisons[0].comparator))
    links: list[Expression] = []
    left_node = node.left
    for link in node.comparisons:
        right = lower.expression(link.comparator)
        links.append(lower.mark(tree.Compare(link.operator, left, right), left_node, link))
        left, left_node = right, link.comparator
    chain = links[0]
    for following in links[1:]:
        chain = lower.mark(tree.Logical("and", chain, following), node)
    return chain


def _string_pieces(node: Concrete) -> Iterator[Concrete]:
    while node.kind == "ConcatenatedString":
        yield node.left
        node = node.right
    yield node


def _joined_string(lower: ExpressionLowering, node: Concrete) -> Expression:
    """An f-string, or literals side by side."""
    pieces = list(_string_pieces(node))
    if any(piece.kind == "TemplatedString" for piece in pieces):
        return tree.Opaque()
    if all(piece.kind == "SimpleString" for piece in pieces):
        values: list[Concrete] = [string_value(piece.value) for piece in pieces]
        return tree.Constant(values[0][:0].join(values)) if len(set(map(type, values))) == 1 else tree.Opaque()
    parts: list[Expression] = []
    for piece in pieces:
        if piece.kind == "SimpleString":
            parts.append(lower.expression(piece))
            continue
        for part in piece.parts:
            if part.kind == "FormattedStringText":
                parts.append(lower.mark(tree.Constant(formatted_text_value(part.value, piece.start)), piece))
            else:
                parts.append(lower.expression(part.expression))
    return tree.Formatted(parts)


def _comprehension(lower: ExpressionLowering, node: Concrete) -> Expression:
    key = lower.expression(node.key) if node.kind == "DictComp" else None
    element = lower.expression(node.value or node.elt)
    if node.kind == "StarredDictComp":
        key, element = lower.mark(tree.Opaque(), node.value), lower.mark(tree.Opaque(), node.value)
    clauses = []
    clause = node.for_in
    while clause is not None:
        target, iterable = lower.expression(clause.target), lower.expression(clause.iter)
        conditions = [lower.expression(condition.test) for condition in clause.ifs]
        clauses.append(lower.mark(tree.Clause(target, iterable, conditions), clause))
        clause = clause.inner_for_in
    return tree.Comprehension(key, element, clauses)


def _lambda(lower: ExpressionLowering, node: Concrete) -> Expression:
    parameters = lower.parameters(node.params)
    outer, lower.yields = lower.yields, False
    result = lower.mark(tree.Return(lower.expression(node.body)), node.body)
    is_generator, lower.yields = lower.yields, outer
    return tree.Function("<lambda>", parameters, [result], is_generator)


def _yield(lower: ExpressionLowering, node: Concrete) -> Expression:
    lower.yields = True
    delegates = node.value is not None and node.value.kind == "From"
    return tree.Yield(lower.optional(node.value.item if delegates else node.value), delegates)


EXPRESSIONS: dict[str, Callable[[ExpressionLowering, Concrete], Expression]] = {
    "Name": _name,
    "Attribute": lambda lower, node: tree.Attribute(lower.expression(node.value), node.attr.value),
    "Call": _call,
    "Subscript": _subscript,
    "Integer": _integer,
    "Float": lambda _, node: tree.Constant(float(node.value)),
    "Imaginary": lambda _, node: tree.Constant(complex(node.value)),
    "Ellipsis": lambda _, __: tree.Constant(...),
    "SimpleString": lambda _, node: tree.Constant(string_value(node.value)),
    "ConcatenatedString": _joined_string,
    "FormattedString": _joined_string,
    "TemplatedString": _opaque,
    "List": _display("list"),
    "Tuple": _display("tuple"),
    "Set": _display("set"),
    "Dict": _dict,
    "StarredElement": lambda lower, node: tree.Starred(lower.expression(node.value)),
    "BinaryOperation": lambda lower, node: tree.Binary(
        node.operator, lower.expression(node.left), lower.expression(node.right)
    ),
    "BooleanOperation": lambda lower, node: tree.Logical(
        node.operator, lower.expression(node.left), lower.expression(node.right)
    ),
    "UnaryOperation": lambda lower, node: tree.Unary(node.operator, lower.expression(node.expression)),
    "Comparison": _comparison,
    "IfExp": lambda lower, node: tree.Conditional(
        lower.expression(node.test), lower.expression(node.body), lower.expression(node.orelse)
    ),
    "NamedExpr": lambda lower, node: tree.Walrus(node.target.value, lower.expression(node.value)),
    "Await": lambda lower, node: lower.expression(node.expression),
    "Yield": _yield,
    "Lambda": _lambda,
    "ListComp": _comprehension,
    "SetComp": _comprehension,
    "DictComp": _comprehension,
    "StarredDictComp": _comprehension,
    "GeneratorExp": _comprehension,
}
