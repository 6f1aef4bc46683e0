"""LibCST's native parser, building light nodes.

The parser makes each node by calling the class of that name in the `libcst` package. Those classes are frozen,
validating dataclasses, and most of them stand for white space: building them takes most of a parse, and defining
them takes longer than checking a file. So, while it parses, a stand-in package answers instead. Nodes keep LibCST's
class and field names, and punctuation, operators and white space become plain strings.
"""

import sys
import threading
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType, ModuleType, SimpleNamespace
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


def _define(kind: str) -> Callable[..., object]:
    if not kind[0].isupper():
        raise AttributeError(kind)
    builder: Callable[..., object]
    if kind in SPELLINGS:
        # The cheapest callable that ignores its keywords and gives a constant.
        builder = SPELLINGS[kind].replace("{", "{{").replace("}", "}}").format
    else:
        builder = type(kind, (_Node,), {"__slots__": (), "kind": kind})
    setattr(_STAND_IN, kind, builder)
    return builder


_STAND_IN = ModuleType("libcst")
_LOCK = threading.Lock()


def _with_stand_in(function: Callable[[str], Any], argument: str) -> Any:
    with _LOCK:
        real = sys.modules.get("libcst")
        sys.modules["libcst"] = _STAND_IN
        try:
            return function(argument)
        finally:
            if real is None:
                del sys.modules["libcst"]
            else:
                sys.modules["libcst"] = real


def _load_parser() -> Callable[[str], Concrete]:
    package = find_spec("libcst")
    if package is None:
        raise ModuleNotFoundError("No module named 'libcst'", name="libcst")
    vars(_STAND_IN).update(
        __path__=package.submodule_search_locations,
        # Python may look this up for every node, and a missing attribute would cost an exception each time.
        __spec__=SimpleNamespace(_initializing=False, _uninitialized_submodules=[]),
        __getattr__=_define,
        ParserSyntaxError=ParseError,
    )
    parser = _with_stand_in(import_module, "libcst.native").parse_module
    # The parser imports `libcst` for every node, through its caller's `__import__`, and then reads `sys.modules`.
    # This caller's `__import__` does nothing.
    return partial(FunctionType(_call.__code__, {"__builtins__": {"__import__": "".format}}), parser)


def _call(function: Callable[[str], Concrete], argument: str) -> Concrete:
    return function(argument)


_parse_module = _load_parser()


def parse_concrete(code: str) -> Concrete:
    try:
        return _with_stand_in(_parse_module, code)
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise ParseError(f"the parser panicked: {error}") from None
        raise
