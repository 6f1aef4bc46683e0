"""Running totals, and decompositions of a whole series."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Value
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.language.conversion import as_data
from leakcheck.record.events import Clue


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


@effect("decompose", "Separates a series into trend, season and rest.", "data:0:x:endog", "kind two_sided")
def _decompose(call: Invocation) -> Value:
    parts = as_data(call.run, EFFECTS["evidence"](call)).widened(form="array")
    is_whole = parts.rows is not None and not any(side.cut.divides() for side in parts.rows.sides())
    if not is_whole or parts.current() or not call.flag("two_sided"):
        return parts
    return parts.adding(frozenset({call.run.clue("backfill", f"`{call.name}` smooths over later rows too")}))
