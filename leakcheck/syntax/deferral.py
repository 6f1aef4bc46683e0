"""Find the function bodies that can wait to be parsed. A program calls few of the functions that it imports."""

import symtable
import warnings

from leakcheck.sources.lines import Line


def deferrable_bodies(lines: list[Line], code: str) -> dict[Line, list[Line]]:
    """Those of the outermost functions, by their headers. None, if the code may have an error to report."""
    bodies: dict[Line, list[Line]] = {}
    body: list[Line] | None = None
    depth = 0
    for line in lines:
        if body is not None and len(line.indent) > depth:
            body.append(line)
        elif line.code.startswith(("def ", "async def ")) and line.code.endswith(":"):
            body, depth = bodies.setdefault(line, []), len(line.indent)
        else:
            body = None
    return bodies if bodies and _is_valid(code) else {}


def _is_valid(code: str) -> bool:
    """Python tells that in a fifth of the time that a tree takes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(code, "", "exec")
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        return False
    return True
