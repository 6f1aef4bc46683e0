"""Libraries that learn nothing from the rows: all that they do is row by row, or only shows something."""

from __future__ import annotations

from leakcheck.flow.domain.data import Unknown
from leakcheck.flow.domain.objects import Class, Closure
from leakcheck.flow.domain.values import Library, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import combined


def _tool(call: Invocation) -> Value:
    """An object whose calls and methods have the role of the rest of its module. A decorator gives its function."""
    values = call.arguments.values()
    is_decorated = len(values) == 1 and isinstance(values[0], Closure | Class) and not call.name[:1].isupper()
    return values[0] if is_decorated else Library(f"{call.entry.module}.tool")


@effect("row_by_row", "Works on each row by itself, or makes an object that does.", looks=True)
def _row_by_row(call: Invocation) -> Value:
    data = combined(call.run, call.arguments.values())
    if data.rows is None or (call.name[:1].isupper() and type(data) is Unknown and not data.grain):
        return _tool(call)  # a class that is given unknown settings
    return data.widened(grouping=None, window=None)


@effect("report", "Shows or records its arguments, or makes an object that does.")
def _report(call: Invocation) -> Value:
    scoring.pass_to_unknown(call.run, call.arguments, call.run.lose("unknown_call", call.name, is_harmless=True))
    return _tool(call)
