"""Where the data could not be followed, and why."""

from __future__ import annotations

from typing import Literal

from leakcheck.record.provenance import Event, Marks, events
from leakcheck.record.rows import Rows

Cause = Literal[
    "unknown_call",
    "missing_module",
    "undefined_name",
    "starred_name",
    "unreadable",
    "bad_configuration",
    "no_caller",
    "dynamic",
    "missing_entry",
    "lost_rows",
    "bound",
    "recursion",
    "raises",
    "long_call",
    "option",
    "unknown_trainer",
    "unknown_input",
    "unknown_output",
    "rival_writers",
    "unused_stage",
    "unknown_model",
    "unknown_weights",
    "unnamed_model",
    "unlinked_model",
    "no_model",
    "other_model",
    "other_tester",
    "no_score",
    "no_rows",
    "unrelated_rows",
]
UNTRACED_MODEL: tuple[Cause, ...] = ("unknown_model", "unknown_weights", "unnamed_model", "unlinked_model")


class Loss(Event):
    """Marks the data that went through it. It matters only if they then reach a model."""

    cause: Cause
    subject: str
    """The call, module, name or bound, as a message would name it."""
    rows: Rows | None = None
    """Those that went in."""
    is_unused: bool = False
    """The function that has no caller is not even named anywhere in its file."""
    stops_work: bool = False
    """Code was left out, so it matters whether or not any data went through it."""
    is_harmless: bool = False
    """A call of a library that we know, which is taken to learn nothing, or a read of a raw file."""


def losses_in(marks: Marks, *rows: Rows | None) -> list[Loss]:
    """Those that values with these marks went through, and those that these rows came out of. Earliest first."""
    causes = [region.source.loss for each in rows if each for region in each.regions]
    return events([loss for loss in {*events(marks, Loss), *causes} if loss and not loss.is_harmless], Loss)
