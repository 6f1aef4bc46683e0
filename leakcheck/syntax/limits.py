"""Refuse code that would overflow the native parser's stack, or fill the memory, before the parser sees it."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from leakcheck.sources.lines import Line
from leakcheck.sources.tokens import CLOSERS, OPENERS, tokens

MAX_BRACKETS = 200
MAX_DEPTH = 1_000
MAX_TOKENS = 500_000

_OPERATOR = r"""[-+*/%@&|^~<>]|[=!:]=|\.\Z|(?:and|or|not|if|in|is|await|yield)\Z"""
_STRING_START = r"""[a-zA-Z]{0,2}['"]"""


class RefusedError(Exception):
    """Why a cell cannot be lowered, and where: an offset into the code of one of its lines."""

    def __init__(self, cause: str, line: Line, offset: int = 0) -> None:
        super().__init__(cause)
        self.cause = cause
        self.source = line.source
        self.at = min(line.start + offset, line.end)


@contextmanager
def room_to_recurse() -> Iterator[None]:
    """Let Python walk the deepest tree that the limits allow."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(limit + 10 * MAX_DEPTH)
    try:
        yield
    finally:
        sys.setrecursionlimit(limit)


def check_limits(lines: Sequence[Line], size: int) -> None:
    """Check lines that will be parsed together, `size` characters in all."""
    if size > MAX_TOKENS:
        _check_tokens(lines)
    if len(lines) > MAX_DEPTH:
        _check_branches(lines)
    for line in lines:
        code = line.code
        if len(code) > MAX_DEPTH or (len(code) > MAX_BRACKETS and sum(map(code.count, OPENERS)) > MAX_BRACKETS):
            _check_depth(line)


def _check_tokens(lines: Sequence[Line]) -> None:
    count = 0
    for line in lines:
        for _ in tokens(line.code):
            count += 1
            if count > MAX_TOKENS:
                raise RefusedError(f"a statement is over the limit of {MAX_TOKENS:,} tokens", line)


def _check_branches(lines: Sequence[Line]) -> None:
    """Each `elif` or `case` nests inside the one before it."""
    open_blocks = [(-1, 0)]
    for line in lines:
        indent, previous = len(line.indent), 0
        while open_blocks[-1][0] >= indent:
            previous = open_blocks.pop()[1]
        depth = max(open_blocks[-1][1], previous if re.match(r"(?:elif|else|case)\b", line.code) else 0) + 1
        if depth > MAX_DEPTH:
            raise RefusedError(f"branches are nested deeper than the limit of {MAX_DEPTH:,}", line)
        open_blocks.append((indent, depth))


class _Bracket:
    """An upper bound on the depth of the tree between two brackets."""

    __slots__ = ("binders", "deepest", "inner", "operators")

    def __init__(self) -> None:
        self.operators = self.inner = 0
        """Since the last comma: the number of operators, and the depth of the deepest brackets."""
        self.binders = 0
        """Two for each `lambda` and `for`: they nest across commas, and take twice the parser's stack."""
        self.deepest = 0

    def depth(self) -> int:
        return self.binders + max(self.deepest, self.operators + self.inner)


def _check_depth(line: Line) -> None:
    is_operator, is_string = re.compile(_OPERATOR).match, re.compile(_STRING_START).match
    brackets = [_Bracket()]
    for token, at in tokens(line.code):
        current = brackets[-1]
        if token in OPENERS:
            current.operators += 1
            brackets.append(_Bracket())
            if len(brackets) > MAX_BRACKETS + 1:
                raise RefusedError(f"brackets are nested deeper than the limit of {MAX_BRACKETS}", line, at)
        elif token in CLOSERS and len(brackets) > 1:
            depth = brackets.pop().depth()
            current = brackets[-1]
            current.inner = max(current.inner, depth)
        elif token in (",", ";"):
            current.deepest = max(current.deepest, current.operators + current.inner)
            current.operators = current.inner = 0
        elif token in ("lambda", "for"):
            current.binders += 2
        elif is_operator(token) or is_string(token):
            current.operators += 1
        else:
            continue
        # The second sum covers brackets that are never closed.
        if current.depth() > MAX_DEPTH or (token in OPENERS and sum(map(_Bracket.depth, brackets)) > MAX_DEPTH):
            raise RefusedError(f"an expression is nested deeper than the limit of {MAX_DEPTH:,}", line, at)
