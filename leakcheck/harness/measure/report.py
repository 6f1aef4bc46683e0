"""Measurements as text and as JSON."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from leakcheck.catalogue import DATA_RULES
from leakcheck.findings import Finding
from leakcheck.harness.measure.data_findings import DataChecks
from leakcheck.harness.measure.experiment import Outcome
from leakcheck.harness.measure.figures import FEWEST_REPEATS, Figure
from leakcheck.harness.measure.measurements import Measurement
from leakcheck.harness.measure.program import CHECK_OPTIONS, where
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.target import Target
from leakcheck.report import markdown
from leakcheck.report.full import render_block
from leakcheck.report.json import dump, encode_finding
from leakcheck.report.result import Result, Status
from leakcheck.report.text import counted, place, printable, relative_path
from leakcheck.runner.auditing import audit
from leakcheck.runner.run import Run

_NOTHING_RAN = "Nothing was run: there is no score to measure, and none whose data are to be checked.\n"
_FIGURES = ("as_written", "fixed", "shift", "shuffled_labels", "chance", "excess")
_SHIFTS = {
    "beyond_noise": "more than split noise",
    "within_noise": "which cannot be told from split noise",
    "noise_unknown": "on one split, so split noise is unknown",
}
_SHUFFLES = {
    "above_chance": "so the labels leak into this score",
    "not_above_chance": "which cannot be told from chance, and does not rule a leak out",
    "untested": f"from too few repeats for a verdict, which takes {FEWEST_REPEATS}",
    "inner_score": "as is natural for a score that chose a setting: judge the model by its other scores",
    "training_score": "as is natural for a score on training rows",
    "unexplained": "which no finding explains: features made from the labels do this, as does a step that was missed",
}


def as_json(outcome: Outcome, repeats: int) -> str:
    evidence, checks = (outcome.data.evidence, outcome.data.checks) if outcome.data else ({}, [])
    facts = {(each.location, each.message): {"evidence": evidence[each]} for each in evidence}
    findings = [encode_finding(f, Path.cwd()) | facts.get((f.location, f.message), {}) for f in outcome.findings]
    data = [_place(each.score) | {"rows": each.rows, "notes": each.gaps} for each in checks]
    scores = [_entry(each) for each in outcome.measurements]
    return dump({"version": 1, "repeats": repeats, "scores": scores, "findings": findings, "data_checks": data})


def _place(score: ScoreSite) -> dict[str, object]:
    at = score.shown_at
    return {"path": relative_path(at.path, Path.cwd()), "cell": at.cell, "line": at.line, "call": score.name}


def _entry(measurement: Measurement) -> dict[str, object]:
    figures: dict[str, Figure | None] = {name: getattr(measurement, name) for name in _FIGURES}
    return {
        **_place(measurement.score),
        "metric": measurement.metric,
        "part": _part(measurement) or None,
        "rules": _rules(measurement),
        "own": {"as_written": measurement.own, "fixed": measurement.own_fixed},
        **{name: figure and figure._asdict() for name, figure in figures.items()},
        "fixed_still_has": measurement.still_touched_by,
        "shift_verdict": measurement.shift_verdict,
        "shuffle_verdict": measurement.shuffle_verdict,
        "target": _target(measurement.target) or None,
        "notes": measurement.notes,
    }


def as_text(outcome: Outcome, repeats: int) -> str:
    if not outcome.data:
        return _NOTHING_RAN
    drawn = [render_block([each], partial(place, root=Path.cwd()), colour=False) for each in outcome.data.findings]
    blocks = ["\n  ".join(map(printable, each)) + "\n" for each in _statements(outcome, repeats)]
    return "\n".join([*drawn, *blocks])


def as_markdown(outcome: Outcome, repeats: int) -> str:
    """The audit of `check`, with the data's findings and the figures."""
    run = Run.of_paths([outcome.program.entry.path], CHECK_OPTIONS, outcome.program.overlays)
    found = audit(run, result := run.check())
    if data := outcome.data:
        own: list[tuple[Finding, Status]] = [(each, "reported") for each in data.findings]
        own += [(each, "suppressed") for each in data.suppressed]
        summary = result.summary._replace(suppressed=result.summary.suppressed + len(data.suppressed))
        path, looks_for = outcome.program.entry.path, outcome.program.selection.looks_for
        checked = (code for code in sorted(DATA_RULES) if looks_for(code, path, path))
        found = found._replace(
            result=Result(outcome.findings, summary),
            chapters=[each._replace(findings=[*each.findings, *own]) for each in found.chapters],
            rules={**found.rules, **dict.fromkeys(checked if any(each.rows for each in data.checks) else (), True)},
            measured=[[first.replace("   ", "; "), *rest] for first, *rest in _statements(outcome, repeats, "{}: ")],
        )
    return markdown.render(found, Path.cwd())


def _statements(outcome: Outcome, repeats: int, label_form: str = "{:13}") -> Iterator[list[str]]:
    """Each is followed by its details."""
    for each in outcome.measurements:
        numbers = _Numbers(each)
        details = (label_form.format(label) + text for label, text in _details(each, numbers))
        yield [_headline(each, numbers), *details, *each.notes]
    if outcome.measurements:
        intervals = "Their 95% intervals describe noise from splits and shuffles on this data set only, not new data."
        yield [f"Figures are means over {counted(repeats, 'repeat')} with fresh seeds.", *[intervals] * (repeats > 1)]
    if (data := outcome.data) and data.checks:
        gaps = (f"{where(each.score.shown_at)}  {gap}" for each in data.checks for gap in each.gaps)
        yield [_data_summary(data), *dict.fromkeys(gaps)]


def _data_summary(data: DataChecks) -> str:
    done = sum(each.rows > 0 for each in data.checks)
    found = f": {counted(len(data.findings), 'finding') if data.findings else 'no findings'}" if done else ""
    hidden = f" ({len(data.suppressed)} suppressed)" if data.suppressed else ""
    return f"Checked the data behind {done} of {counted(len(data.checks), 'score')} on held-out rows{found}{hidden}."


def _rules(measurement: Measurement) -> list[str]:
    return sorted({finding.code for finding in measurement.score.findings})


def _part(measurement: Measurement) -> str:
    callers = [f"called from {where(call)}" for call in measurement.score.through[-1:]]
    return ", ".join(filter(None, [measurement.part, *callers]))


def _target(target: Target) -> str:
    return ", ".join(
        dict.fromkeys(
            "".join(f"`{key}` " for key in entry.keys if isinstance(key, str))
            + f"at {where(entry.module.locate(entry.node))}"
            for entry in target
        )
    )


class _Numbers:
    """With two decimals, or as many more as show the score's first digits and the shift's."""

    def __init__(self, measurement: Measurement) -> None:
        def decimals(figure: Figure | None, digits: int) -> int:
            return digits - 1 - math.floor(math.log10(abs(figure.mean))) if figure and figure.mean else 0

        needed = decimals(measurement.as_written, 2)
        self._decimals = min(max(2, needed, min(decimals(measurement.shift, 1), needed + 2)), 10)

    def plain(self, value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value:{sign}z.{self._decimals}f}"

    def mean(self, figure: Figure | None) -> str:
        return self.plain(figure.mean if figure else None)

    def spread(self, figure: Figure, sign: str = "") -> str:
        interval = f" ({self.plain(figure.low, sign)} to {self.plain(figure.high, sign)})"
        return self.plain(figure.mean, sign) + (interval if figure.low != figure.high else "")


def _headline(measurement: Measurement, numbers: _Numbers) -> str:
    score, metric = measurement.score, measurement.metric or ""
    name = metric if f"{score.name}(" in metric else score.name if metric in score.name else f"{score.name} {metric}"
    headline = f"{where(score.shown_at)}  {name}{f' ({part})' if (part := _part(measurement)) else ''}"
    if measurement.metric:
        headline += f"   as written {numbers.mean(measurement.as_written)}   fixed {numbers.mean(measurement.fixed)}"
        headline += f" (still {', '.join(left)})" if (left := measurement.still_touched_by) else ""
        headline += f"   on shuffled labels {numbers.mean(measurement.shuffled_labels)}"
        headline += f" (chance {numbers.mean(measurement.chance)})" if measurement.chance else ""
    return headline


def _details(measurement: Measurement, numbers: _Numbers) -> Iterator[tuple[str, str]]:
    if findings := measurement.score.findings:
        yield "findings", ", ".join(f"{finding.code} at {where(finding.location)}" for finding in findings)
    for label, figure, own in (
        ("as written", measurement.as_written, measurement.own),
        ("fixed", measurement.fixed, measurement.own_fixed),
    ):
        if figure or own is not None:
            repeated = f"; {numbers.spread(figure)} over the repeats" if figure else ""
            yield label, f"{numbers.plain(own)} in its own run{repeated}"
    if measurement.shift and (verdict := measurement.shift_verdict):
        is_nil = verdict == "none"
        yield (
            "shift",
            "none in any repeat" if is_nil else f"{numbers.spread(measurement.shift, '+')}, {_SHIFTS[verdict]}",
        )
    if measurement.shuffled_labels:
        yield (
            "shuffled",
            f"{numbers.spread(measurement.shuffled_labels)}, permuting the labels {_target(measurement.target)}",
        )
        if measurement.excess:
            yield "over chance", f"{numbers.spread(measurement.excess, '+')}, {_shuffle_verdict(measurement)}"
        else:
            yield "over chance", "unknown: this metric could not be computed against other labels"


def _shuffle_verdict(measurement: Measurement) -> str:
    lowest = measurement.excess.low if measurement.excess else None
    if measurement.shuffle_verdict == "not_above_chance" and lowest and lowest > 0:
        return "too little for a verdict: more --repeats would tell"
    return _SHUFFLES[measurement.shuffle_verdict]
