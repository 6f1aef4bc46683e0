"""Where the nodes of one logical line start and end.

LibCST's nodes hold no positions. The line is parsed and lowered again, and its nodes are laid along its tokens.
"""

from leakcheck.sources.lines import Line
from leakcheck.sources.tokens import tokens
from leakcheck.syntax.concrete import Concrete
from leakcheck.syntax.expressions import N
from leakcheck.syntax.parsers import parse_concrete
from leakcheck.syntax.statements import BEFORE_CASE, Lowering
from leakcheck.syntax.tree import Expression

Span = tuple[int, int]

# Each kind's fields in source order, between `=tokens`. Only tokens that can start or end a node, or be mistaken for
# one that does, need to be here. What follows `|` lies outside the node's own span.
_SHAPES = {
    "Name Integer Float Imaginary SimpleString MatchValue MatchSingleton Expr": "value",
    "Ellipsis": "=...",
    "Attribute": "value attr",
    "Call": "func =( args =)",
    "Arg": "star keyword value",
    "Subscript": "value lbracket slice rbracket",
    "SubscriptElement": "slice comma",
    "Index": "star value",
    "Slice": "lower first_colon upper second_colon step",
    "List": "lbracket elements rbracket",
    "Tuple": "elements",
    "Set Dict": "lbrace elements rbrace",
    "Element MatchSequenceElement": "value comma",
    "StarredElement": "=* value | comma",
    "DictElement": "key =: value",
    "StarredDictElement": "=** value",
    "BinaryOperation": "left operator right",
    "BooleanOperation ConcatenatedString": "left right",
    "UnaryOperation": "operator expression",
    "Comparison": "left comparisons",
    "ComparisonTarget": "comparator",
    "IfExp": "body test orelse",
    "NamedExpr AugAssign": "target value",
    "Await": "=await expression",
    "Yield": "=yield value",
    "From": "item",
    "Lambda": "=lambda params colon body",
    "Parameters": "posonly_params posonly_ind params star_arg kwonly_params star_kwarg",
    "Param": "star name annotation default",
    "Annotation": "annotation",
    "ListComp": "lbracket elt for_in rbracket",
    "SetComp": "lbrace elt for_in rbrace",
    "DictComp": "lbrace key =: value for_in rbrace",
    "StarredDictComp": "lbrace value for_in rbrace",
    "GeneratorExp": "elt for_in",
    "CompFor": "asynchronous =for target iter ifs inner_for_in",
    "CompIf": "test",
    "FormattedString TemplatedString": "start parts end",
    "FormattedStringText TemplatedStringText": "",
    "FormattedStringExpression TemplatedStringExpression": "={ expression conversion format_spec =}",
    "Module SimpleStatementLine SimpleStatementSuite IndentedBlock": "body",
    "Assign": "targets value",
    "AssignTarget": "target",
    "AnnAssign": "target annotation value",
    "TypeAlias": "=type name type_parameters value",
    "TypeParameters": "lbracket params rbracket",
    "TypeParam": "param default",
    "TypeVar": "name bound",
    "TypeVarTuple ParamSpec AsName NameItem": "name",
    "Del": "=del target",
    "Assert": "=assert test msg",
    "Return": "=return value",
    "Raise": "=raise exc cause",
    "Break": "=break",
    "Continue": "=continue",
    "Pass": "=pass",
    "Import": "=import names",
    "LazyImport": "=lazy names",
    "ImportFrom": "=from module lpar names rpar",
    "LazyImportFrom": "=lazy module lpar names rpar",
    "ImportAlias": "name asname",
    "Global": "=global names",
    "Nonlocal": "=nonlocal names",
    "If While": "test =: | body orelse",
    "For": "target iter =: | body orelse",
    "With": "lpar items rpar =: | body",
    "WithItem": "item asname",
    "Try TryStar": "=: | body handlers orelse finalbody",
    "ExceptHandler ExceptStarHandler": "type name =: | body",
    "Else Finally": "=: | body",
    "FunctionDef": "decorators name type_parameters =( params =) returns =: | body",
    "ClassDef": "decorators name type_parameters lpar bases keywords rpar =: | body",
    "Decorator": "decorator",
    "Match": "=match subject =: | cases",
    "MatchCase": "=case pattern guard =: | body",
    "MatchAs": "pattern name",
    "MatchStar": "=* name",
    "MatchOr MatchTuple": "patterns",
    "MatchOrElement": "pattern",
    "MatchList": "lbracket patterns rbracket",
    "MatchMapping": "lbrace elements rest rbrace",
    "MatchMappingElement MatchKeywordElement": "key pattern",
    "MatchClass": "cls =( patterns kwds =)",
}
SHAPES = {kind: shape.split() for kinds, shape in _SHAPES.items() for kind in kinds.split()}
_HEADERS = frozenset(("If", "While", "For", "With", "Try", "TryStar", "FunctionDef", "ClassDef"))
_OWN_PARENTHESES = frozenset(("Tuple", "GeneratorExp", "MatchTuple"))


class _Layout:
    """Finds each node's tokens. Spans count tokens, and the end is exclusive."""

    def __init__(self, code: str) -> None:
        found = list(tokens(code))
        self.words = [word for word, _ in found]
        self.offsets = [offset for _, offset in found]
        self.at = 0
        self.spans: dict[int, Span] = {}
        self.with_parentheses: dict[int, Span] = {}

    def take(self, word: str) -> int:
        self.at = self.words.index(word, self.at) + 1
        return self.at - 1

    def place(self, node: Concrete) -> int | None:
        """Move past a node, a token or a row of them, and give the index of the first token."""
        if not node:
            return None
        if isinstance(node, str):
            return self.take(node)
        if isinstance(node, tuple):
            return next(iter([start for item in node if (start := self.place(item)) is not None]), None)
        parentheses = [self.take("(") for _ in node.lpar] if isinstance(node.lpar, tuple) else []
        start = end = None
        for part in SHAPES.get(node.kind, ()):
            if part == "|":
                end = self.at
                continue
            first = self.take(part[1:]) if part[0] == "=" else self.place(getattr(node, part))
            start = first if start is None else start
        if node.kind == "MatchAs" and start is None:
            start = self.take("_")
        span = None if start is None else (start, end or self.at)
        for depth, opening in enumerate(reversed(parentheses)):
            self.take(")")
            start = opening
            if depth == 0 and node.kind in _OWN_PARENTHESES:
                span = (start, self.at)
        if span and start is not None:
            self.spans[id(node)] = span
            self.with_parentheses[id(node)] = (start, self.at)
        return start

    def characters(self, first: Concrete, last: Concrete) -> Span:
        while first.kind == "Await":  # Lowered to what it awaits.
            first = first.expression
        if last is None:
            start, end = self.spans[id(first)]
        else:
            start, end = self.with_parentheses[id(first)][0], self.with_parentheses[id(last)][1]
        return self.offsets[start], self.offsets[end - 1] + len(self.words[end - 1])


class _Recording(Lowering):
    """Lowers a line within its frame, and notes what each of its nodes stands for."""

    def __init__(self, lines: list[Line], wanted: Line) -> None:
        super().__init__(lines)
        self.wanted = wanted
        self.marks: list[tuple[Concrete, Concrete]] = []

    def mark(self, node: N, first: Concrete, last: Concrete = None) -> N:
        if self.line is self.wanted:
            self.marks.append((first, last))
        return super().mark(node, first, last)

    def expression(self, node: Concrete) -> Expression:
        lowered = super().expression(node)
        if self.line is self.wanted:
            self.marks.append((node, None))
        return lowered


def node_spans(line: Line) -> list[Span]:
    """The offsets into `line.code` of its nodes, by their numbers. Number 0 is the whole line."""
    whole = (0, line.end - line.start)
    if line.role not in ("python", "opaque"):
        return [whole]
    before, after = line.frame.split("{}")
    if line.code.endswith(":") and line.frame != BEFORE_CASE:
        after = " pass" + after
    code = before + line.code + after + "\n"
    module = parse_concrete(code)
    lines = [Line("", "", line.source, 0, 0) for _ in range(line.frame.count("\n") + 1)]
    recording = _Recording(lines, lines[before.count("\n")])
    recording.statements(module.body)
    layout = _Layout(code)
    try:
        layout.place(module)
    except ValueError:  # Syntax that the parser knows and `tokens` does not: a rough place is better than no finding.
        return [whole]
    spans = [whole]
    for first, last in recording.marks:
        start, end = layout.characters(first, last)
        spans.append((0 if first.kind in _HEADERS else start - len(before), end - len(before)))
    return spans
