"""Two ways from LibCST's parser to light nodes.

The native parser makes each node by calling the class of that name in the `libcst` package. Those classes are frozen,
validating dataclasses, and most of them stand for white space: building them takes most of a parse, and defining them
takes longer than checking a file. So the direct parser puts a stand-in package in `sys.modules` while it runs. That
would break another thread's use of LibCST, and rests on the parser's internals. Wherever either could matter, the
public parser is used, and its nodes are copied.
"""

import sys
import threading
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from importlib.util import find_spec
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from leakcheck import process
from leakcheck.syntax.concrete import SPELLINGS, Concrete, ParseError, builder

TESTED_VERSIONS = ("1.10.0",)
"""Of LibCST, with the direct parser."""

Parser = Callable[[str], Concrete]

_STAND_IN = ModuleType("libcst")
_LOCK = threading.Lock()


def is_direct() -> bool:
    return process.is_owned() and direct_parser() is not None


def parse_concrete(code: str) -> Concrete:
    parser = (process.is_owned() and direct_parser()) or public_parser
    try:
        return parser(code)
    except BaseException as error:
        # A panic in Rust is no `Exception`, and its class cannot be imported.
        if type(error).__name__ == "PanicException":
            raise ParseError(f"the parser panicked: {error}") from None
        raise


def public_parser(code: str) -> Concrete:
    import libcst

    try:
        return _copy(libcst.parse_module(code))
    except libcst.ParserSyntaxError as error:
        raise ParseError(error.message, raw_line=error.raw_line, raw_column=error.raw_column) from None
    except (libcst.CSTValidationError, libcst.CSTLogicError) as error:
        raise ParseError(f"LibCST refuses it: {error}") from None


def _copy(real: Any) -> Concrete:
    kind = type(real).__name__
    if kind in SPELLINGS:
        return SPELLINGS[kind]
    if isinstance(real, tuple | list):
        return tuple([_copy(item) for item in real])  # A generator would recurse on the C stack.
    if fields := getattr(real, "__dataclass_fields__", None):
        return builder(kind)(**{field: _copy(getattr(real, field)) for field in fields if "whitespace" not in field})
    return None if kind == "MaybeSentinel" else real


@cache
def direct_parser() -> Parser | None:
    """None on a version of LibCST that it was not tested with."""
    package = find_spec("libcst")
    vars(_STAND_IN).update(
        __path__=package.submodule_search_locations if package else [],
        # Python may look this up for every node, and a missing attribute would cost an exception each time.
        __spec__=SimpleNamespace(_initializing=False, _uninitialized_submodules=[]),
        __getattr__=_define,
        ParserSyntaxError=ParseError,
    )
    try:
        # The package's metadata would take longer to read than a file takes to check.
        if _with_stand_in(import_module, "libcst._version").version not in TESTED_VERSIONS:
            return None
    except (ImportError, AttributeError):
        return None
    native = _with_stand_in(import_module, "libcst.native").parse_module
    # The parser imports `libcst` for every node, through its caller's `__import__`, and then reads `sys.modules`.
    # This caller's `__import__` does nothing.
    caller = FunctionType(_call.__code__, {"__builtins__": {"__import__": "".format}})
    return partial(_with_stand_in, partial(caller, native))


def _call(function: Parser, argument: str) -> Concrete:
    return function(argument)


def _define(kind: str) -> Callable[..., object]:
    if not kind[0].isupper():
        raise AttributeError(kind)
    setattr(_STAND_IN, kind, builder(kind))
    return builder(kind)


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
