"""Turning events into a finding with a trace."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from leakcheck.catalogue import RULES, Severity
from leakcheck.checks.evaluations import Evaluation
from leakcheck.findings import Finding, TraceRole, TraceStep
from leakcheck.record.places import Moment


class Stop(NamedTuple):
    at: Moment
    role: TraceRole
    label: str


def finding(
    code: str, message: str, advice: str, main: Stop, others: Iterable[Stop], severity: Severity | None = None
) -> Finding:
    trace: dict[object, TraceStep] = {}
    for stop in sorted([main, *others], key=lambda each: each.at.serial):
        for call in stop.at.site.calls():
            if call.is_call():
                trace.setdefault(call.node, TraceStep("call", "through this call", call.location()))
        if stop is main or stop.at.site.node is not main.at.site.node:
            trace[stop.at.site.node] = TraceStep(stop.role, stop.label, stop.at.site.location())
    place = main.at.site.location()
    return Finding(code, severity or RULES[code].severity, message, advice, place, main.label, tuple(trace.values()))


def outcome(evaluation: Evaluation) -> list[Stop]:
    """Where the rows were held out, and where they were scored."""
    score, cut = evaluation.score, evaluation.cut
    if score is None:
        last = Stop(evaluation.prediction.at, "predicted", "predicts for the held-out rows")
    elif cut and evaluation.split_at().site.node is score.at.site.node:
        return [Stop(score.at, "scored", "holds those rows out and scores them")]
    else:
        last = Stop(score.at, "scored", "scores the held-out rows")
    if cut:
        return [Stop(evaluation.split_at(), "split", "holds some of those rows out"), last]
    loaded = next((source.at for source in evaluation.rows.sources() if source.at), None)
    return [Stop(loaded, "split", "loads the held-out rows"), last] if loaded else [last]


def code(text: str | None, otherwise: str) -> str:
    return f"`{text}`" if text else otherwise


def graded(evaluation: Evaluation, is_confirmed: bool) -> tuple[Severity | None, str]:
    """An error is a warning where no final score is touched. The words say which figure is."""
    if evaluation.score is None:
        return "warning", "; the predictions for them are affected, and no reported score is"
    if is_confirmed:
        return "warning", "; the validation scores are affected, and the final score on untouched rows is not"
    return None, ""
