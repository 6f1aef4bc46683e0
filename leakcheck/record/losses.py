"""Where the interpreter lost sight of a value, and why."""

from __future__ import annotations

from typing import Literal

from leakcheck.record.provenance import Event

Cause = Literal[
    "unknown_call", "missing_module", "undefined_name", "unreadable", "no_caller", "unknown_path", "dynamic", "bound"
]


class Loss(Event):
    cause: Cause
    subject: str
    """The call, module, name or bound, as a message would name it."""
