"""A library's metrics, and tests of fold scores."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Handle, Items, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.effects.tables import statistics
from leakcheck.flow.language import scoring
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.scoring import THRESHOLDS
from leakcheck.record.builder import amend
from leakcheck.record.events import Score
from leakcheck.record.provenance import events


@effect("metric", "Scores predictions.", "", "curve roc shows takes_model limited")
def _metric(call: Invocation) -> Value:
    run, values = call.run, call.arguments.values()
    model = next((value for value in values if isinstance(value, Estimator | Instance)), None)
    if model is not None and call.flag("takes_model"):
        tables = [value for value in values if isinstance(value, Data | Items)]
        result = as_data(run, run.call_method(model, "score", Arguments.of(*tables[:2])))
    elif call.entry.attribute and not run.record.fits:
        return call.data().widened()  # figures that a tracking service has kept
    else:
        result = scoring.measure(run, values) or statistics.screening(call) or scoring.unattributed(run, values)
    if call.flag("curve"):
        for each in events(result.marks(), Score):
            amend(each, is_curve=True, is_roc=bool(call.flag("roc")))
        return Items([result, result.derive(), result.derive(name=THRESHOLDS)], "tuple")
    if call.flag("shows"):
        run.show([result])
    if type(call.receiver) is Handle:
        # A metric object that is updated now and read later.
        call.receiver.own |= result.marks().union(events(call.arguments.marks(), Score))
        return Rowless(call.receiver.own if not result.marks() else result.marks())
    return result.adding(frozenset(mark for mark in call.arguments.marks() if type(mark) is Score))
