"""Light nodes, which keep LibCST's class and field names. Punctuation, operators and white space are plain strings."""

from collections.abc import Callable
from functools import cache
from types import SimpleNamespace
from typing import Any

_ARITHMETIC = {
    "Add": "+", "Subtract": "-", "Multiply": "*", "Divide": "/", "FloorDivide": "//", "Modulo": "%", "Power": "**",
    "MatrixMultiply": "@", "LeftShift": "<<", "RightShift": ">>", "BitAnd": "&", "BitOr": "|", "BitXor": "^",
}  # fmt: skip
SPELLINGS = {
    **_ARITHMETIC,
    **{f"{name}Assign": spelling for name, spelling in _ARITHMETIC.items()},
    "Plus": "+", "Minus": "-", "BitInvert": "~", "Not": "not", "And": "and", "Or": "or",
    "Equal": "==", "NotEqual": "!=", "LessThan": "<", "LessThanEqual": "<=", "GreaterThan": ">",
    "GreaterThanEqual": ">=", "In": "in", "NotIn": "not in", "Is": "is", "IsNot": "is not",
    "LeftParen": "(", "RightParen": ")", "LeftSquareBracket": "[", "RightSquareBracket": "]",
    "LeftCurlyBrace": "{", "RightCurlyBrace": "}", "Comma": ",", "Dot": ".", "Colon": ":", "Semicolon": ";",
    "AssignEqual": "=", "ImportStar": "*", "ParamStar": "*", "ParamSlash": "/", "Asynchronous": "async",
    "SimpleWhitespace": "", "ParenthesizedWhitespace": "", "TrailingWhitespace": "", "EmptyLine": "", "Newline": "",
    "Comment": "",
}  # fmt: skip

# The parser leaves these out where the code has none.
_OPTIONAL_FIELDS = (
    "annotation asname asynchronous bound cause comma conversion default equal exc finalbody format_spec guard "
    "inner_for_in keyword lbracket lower lpar module msg name orelse pattern posonly_ind rbracket rest returns rpar "
    "second_colon star star_arg star_kwarg step type type_parameters upper value"
)
_Node = type("Node", (SimpleNamespace,), {"__slots__": (), **dict.fromkeys(_OPTIONAL_FIELDS.split())})

Concrete = Any
"""A node. Its `kind` is the name of its LibCST class."""


class ParseError(Exception):
    """Stands in for `libcst.ParserSyntaxError`. The line counts from 1 and the column from 0."""

    def __init__(self, message: str, *, raw_line: int = 1, raw_column: int = 0, **_: object) -> None:
        super().__init__(message)
        self.message = message
        self.line = raw_line
        self.column = raw_column


@cache
def builder(kind: str) -> Callable[..., object]:
    """What makes a light node from the keywords of the LibCST class of this name."""
    if kind in SPELLINGS:
        # The cheapest callable that ignores its keywords and gives a constant.
        return SPELLINGS[kind].replace("{", "{{").replace("}", "}}").format
    return type(kind, (_Node,), {"__slots__": (), "kind": kind})
