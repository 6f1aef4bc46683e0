"""Running totals, and decompositions of a whole series."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Handle, Value
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.language.conversion import as_data
from leakcheck.record.events import Clue, ClueKind


@effect("running_total", "Adds each row to those before it.")
def _running_total(call: Invocation) -> Value:
    """It holds the row's own value. It is no evidence of time: ordered target encoding is written so too."""
    data = call.data()
    if data.rows is None or data.form != "column" or data.current():
        return data.widened(grouping=None)
    return data.adding(frozenset({Clue(call.run.now(), "total", "a running total")}), grouping=None)


def after_subtraction(minuend: Value, difference: Data) -> Data:
    """What is subtracted from a running total may take the row's own value out again."""
    is_total = isinstance(minuend, Data) and any(type(m) is Clue and m.kind == "total" for m in minuend.marks())
    return difference.widened() if is_total else difference


@effect(
    "decompose",
    "Separates a series into trend, season and rest.",
    "data:0:x:endog",
    "kind two_sided transposes wrapped",
)
def _decompose(call: Invocation) -> Value:
    parts = as_data(call.run, EFFECTS["evidence"](call) if call.constant("kind") else call.data()).widened(form="array")
    is_whole = parts.rows is not None and not any(side.cut.divides() for side in parts.rows.sides())
    if not is_whole or parts.current() or not call.flag("two_sided"):
        return parts
    name = call.receiver.made.name if type(call.receiver) is Handle else call.name
    kind: ClueKind = "backfill" if call.constant("kind") else "smoothing"
    parts = parts.adding(frozenset({call.run.clue(kind, f"`{name}` smooths over later rows too")}))
    parts = parts.transposed() if call.flag("transposes") else parts
    return parts.derive(wrapped=bool(call.flag("wrapped")))
