"""Lower LibCST's statements to the small tree, keeping step with the logical lines that they were parsed from."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from leakcheck.sources.lines import Line
from leakcheck.syntax import tree
from leakcheck.syntax.annotations import mentioned
from leakcheck.syntax.concrete import Concrete
from leakcheck.syntax.expressions import ExpressionLowering
from leakcheck.syntax.tree import Expression, Statement

# What a line needs around it to parse by itself. `{}` is the line, with a body if it lacks one.
ALONE = "{}"
_AFTER_IF = "if _: pass\n{}"
_BEFORE_FINALLY = "{}\nfinally: pass"
_AFTER_TRY = "try: pass\n{}"
_BEFORE_DEF = "{}\ndef _(): pass"
BEFORE_CASE = "{}\n case _: pass"
_AFTER_MATCH = "match _:\n {}"

_MATCH_SUBJECT = "<subject>"


class Lowering(ExpressionLowering):
    def __init__(self, lines: Iterable[Line]) -> None:
        self._lines = iter(lines)
        self.annotated: dict[str, tree.Annotation] = {}
        self.functions: dict[Line, tree.Function] = {}

    def next_line(self, frame: str = ALONE) -> Line:
        self.line = line = next(self._lines)
        line.frame = frame
        self.count = 0
        return line

    def statements(self, nodes: Sequence[Concrete]) -> list[Statement]:
        body: list[Statement] = []
        for node in nodes:
            if node.kind != "SimpleStatementLine":
                body += COMPOUND_STATEMENTS.get(node.kind, _unknown)(self, node)
            elif self.next_line().role == "python":
                self._add_simple(node.body, body)
            else:
                self._add_magic(node.body, body)
        return body

    def block(self, node: Concrete) -> list[Statement]:
        if node.kind == "IndentedBlock":
            return self.statements(node.body)
        body: list[Statement] = []
        self._add_simple(node.body, body)
        return body

    def clause(self, node: Concrete, frame: str = _AFTER_IF) -> list[Statement]:
        """The block under `else`, `except` or `finally`."""
        if node is None:
            return []
        self.next_line(frame)
        return self.block(node.body)

    def _add_simple(self, nodes: Sequence[Concrete], body: list[Statement]) -> None:
        for node in nodes:
            for statement in SIMPLE_STATEMENTS.get(node.kind, _unknown)(self, node):
                body.append(self.mark(statement, node))

    def _add_magic(self, nodes: Sequence[Concrete], body: list[Statement]) -> None:
        if self.line.role == "run":
            body.append(self.mark(tree.Run(self.line.path), None))
            return
        self._add_simple(nodes, body)
        if self.line.role == "opaque" and body and isinstance(body[-1], tree.Assign):
            unknown = tree.Opaque()
            unknown.origin = body[-1].value.origin
            body[-1].value = unknown


def _unknown(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    return [lower.mark(tree.Evaluate(lower.mark(tree.Opaque(), node)), node)]


def _annotated_assign(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    annotation = mentioned(node.annotation)
    if node.target.kind == "Name":
        lower.annotated[node.target.value] = annotation
    if node.value is None:
        return ()
    statement = tree.Assign([lower.expression(node.target)], lower.expression(node.value))
    statement.annotation = annotation
    return [statement]


def _delete(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    target = lower.expression(node.target)
    return [tree.Delete(target.items if isinstance(target, tree.Display) else [target])]


def _dotted(node: Concrete) -> str:
    return str(node.value) if node.kind == "Name" else f"{_dotted(node.value)}.{node.attr.value}"


def _imported(aliases: Sequence[Concrete]) -> list[tuple[str, str | None]]:
    return [(_dotted(alias.name), alias.asname and alias.asname.name.value) for alias in aliases]


def _import(_: Lowering, node: Concrete) -> Sequence[Statement]:
    return [tree.Import(module, alias) for module, alias in _imported(node.names)]


def _import_from(_: Lowering, node: Concrete) -> Sequence[Statement]:
    module = "" if node.module is None else _dotted(node.module)
    return [tree.ImportFrom(module, len(node.relative), [("*", None)] if node.names == "*" else _imported(node.names))]


SIMPLE_STATEMENTS: dict[str, Callable[[Lowering, Concrete], Sequence[Statement]]] = {
    "Expr": lambda lower, node: [tree.Evaluate(lower.expression(node.value))],
    "Assign": lambda lower, node: [
        tree.Assign([lower.expression(target.target) for target in node.targets], lower.expression(node.value))
    ],
    "AugAssign": lambda lower, node: [
        tree.AugmentedAssign(lower.expression(node.target), node.operator, lower.expression(node.value))
    ],
    "AnnAssign": _annotated_assign,
    "TypeAlias": lambda lower, node: [
        tree.Assign([lower.expression(node.name)], lower.mark(tree.Opaque(), node.value))
    ],
    "Del": _delete,
    "Assert": lambda lower, node: [tree.Evaluate(lower.expression(node.test))],
    "Return": lambda lower, node: [tree.Return(lower.optional(node.value))],
    "Raise": lambda _, __: [tree.Jump("raise")],
    "Break": lambda _, __: [tree.Jump("break")],
    "Continue": lambda _, __: [tree.Jump("continue")],
    "Pass": lambda _, __: (),
    "Import": _import,
    "LazyImport": _import,
    "ImportFrom": _import_from,
    "LazyImportFrom": _import_from,
    "Global": lambda _, node: [tree.Declare("global", [item.name.value for item in node.names])],
    "Nonlocal": lambda _, node: [tree.Declare("nonlocal", [item.name.value for item in node.names])],
}


# A compound statement is marked while its header is the current line, and gets its blocks afterwards.


def _if(lower: Lowering, node: Concrete, frame: str = ALONE) -> Sequence[Statement]:
    lower.next_line(frame)
    statement = lower.mark(tree.If(lower.expression(node.test), [], []), node)
    statement.body = lower.block(node.body)
    if node.orelse is not None and node.orelse.kind == "If":
        statement.otherwise += _if(lower, node.orelse, _AFTER_IF)
    else:
        statement.otherwise = lower.clause(node.orelse)
    return [statement]


def _loop(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    lower.next_line()
    statement: tree.For | tree.While
    if node.kind == "For":
        statement = tree.For(lower.expression(node.target), lower.expression(node.iter), [], [])
    else:
        statement = tree.While(lower.expression(node.test), [], [])
    lower.mark(statement, node)
    statement.body = lower.block(node.body)
    statement.otherwise = lower.clause(node.orelse)
    return [statement]


def _with(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    statement: tree.Isolated | tree.With
    if lower.next_line().role == "isolated":
        statement = tree.Isolated([])
    else:
        items = [(lower.expression(item.item), lower.optional(item.asname and item.asname.name)) for item in node.items]
        statement = tree.With(items, [])
    lower.mark(statement, node)
    statement.body = lower.block(node.body)
    return [statement]


def _try(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    lower.next_line(_BEFORE_FINALLY)
    statement = lower.mark(tree.Try([], [], []), node)
    statement.body = lower.block(node.body)
    statement.handlers = [lower.clause(handler, _AFTER_TRY) for handler in node.handlers]
    statement.body += lower.clause(node.orelse)
    statement.final = lower.clause(node.finalbody, _AFTER_TRY)
    return [statement]


def _decorators(lower: Lowering, node: Concrete) -> list[Expression]:
    """Lower the decorators, and move on to the header below them."""
    decorators = []
    for decorator in node.decorators:
        lower.next_line(_BEFORE_DEF)
        decorators.append(lower.expression(decorator.decorator))
    lower.next_line()
    return decorators


def _function(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    decorators = _decorators(lower, node)
    function = lower.mark(tree.Function(node.name.value, lower.parameters(node.params), [], False), node)
    statement = lower.mark(tree.FunctionDef(function, decorators), node)
    lower.functions[lower.line] = function
    outer = lower.yields, lower.annotated
    lower.yields, lower.annotated = False, {}
    function.body = lower.block(node.body)
    function.is_generator, function.returns = lower.yields, mentioned(node.returns)
    lower.yields, lower.annotated = outer
    return [statement]


def _class(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    decorators = _decorators(lower, node)
    bases = [lower.expression(base.value) for base in node.bases if not base.star]
    statement = lower.mark(tree.ClassDef(node.name.value, bases, [], decorators, []), node)
    outer, lower.annotated = lower.annotated, statement.annotations
    statement.body = lower.block(node.body)
    statement.fields, lower.annotated = list(statement.annotations), outer
    return [statement]


def _match(lower: Lowering, node: Concrete) -> Sequence[Statement]:
    lower.next_line(BEFORE_CASE)
    binding = tree.Assign([_subject(lower, node.subject)], lower.expression(node.subject))
    result: list[Statement] = [lower.mark(binding, node)]
    rest = result
    for case in node.cases:
        lower.next_line(_AFTER_MATCH)
        # Captured names are bound before the test, because the guard may use them.
        rest += _captures(lower, case.pattern, whole=True)
        test = _pattern_test(lower, case.pattern)
        if case.guard is not None:
            test = lower.mark(tree.Logical("and", test, lower.expression(case.guard)), case.pattern, case.guard)
        branch = lower.mark(tree.If(test, [], []), case)
        branch.body = lower.block(case.body)
        rest.append(branch)
        rest = branch.otherwise
    return result


def _subject(lower: Lowering, node: Concrete) -> Expression:
    return lower.mark(tree.Name(_MATCH_SUBJECT), node)


def _pattern_test(lower: Lowering, pattern: Concrete) -> Expression:
    if pattern.kind in ("MatchValue", "MatchSingleton"):
        return lower.mark(tree.Compare("==", _subject(lower, pattern), lower.expression(pattern.value)), pattern)
    if pattern.kind == "MatchAs":
        if pattern.pattern is None:
            return lower.mark(tree.Constant(True), pattern)
        return _pattern_test(lower, pattern.pattern)
    if pattern.kind == "MatchOr":
        test, *others = [_pattern_test(lower, option.pattern) for option in pattern.patterns]
        for other in others:
            test = lower.mark(tree.Logical("or", test, other), pattern)
        return test
    return lower.mark(tree.Opaque(), pattern)


def _captures(lower: Lowering, pattern: Concrete, whole: bool = False) -> Iterator[Statement]:
    """Bind the names in a pattern: to the subject if they take the whole of it, or else to an unknown value."""
    name = pattern.name or pattern.rest
    if name is not None:
        value = _subject(lower, name) if whole and pattern.name else lower.mark(tree.Opaque(), name)
        yield lower.mark(tree.Assign([lower.expression(name)], value), name)
    inner = [pattern.value] if pattern.kind == "MatchSequenceElement" else [pattern.pattern]
    for field in ("patterns", "elements", "kwds"):
        inner += getattr(pattern, field, ())
    for part in inner:
        if part is not None:
            yield from _captures(lower, part)


COMPOUND_STATEMENTS: dict[str, Callable[[Lowering, Concrete], Sequence[Statement]]] = {
    "If": _if,
    "For": _loop,
    "While": _loop,
    "With": _with,
    "Try": _try,
    "TryStar": _try,
    "FunctionDef": _function,
    "ClassDef": _class,
    "Match": _match,
}
