"""Measurements as text and as JSON."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from leakcheck.harness.measure.figures import FEWEST_REPEATS, Figure
from leakcheck.harness.measure.measurements import Measurement
from leakcheck.harness.measure.program import where
from leakcheck.harness.measure.target import Target
from leakcheck.report.json import dump
from leakcheck.report.text import counted, printable, relative_path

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


def as_json(measurements: Sequence[Measurement], repeats: int) -> str:
    return dump({"version": 1, "repeats": repeats, "scores": [_entry(each) for each in measurements]})


def _entry(measurement: Measurement) -> dict[str, object]:
    score = measurement.score
    figures: dict[str, Figure | None] = {name: getattr(measurement, name) for name in _FIGURES}
    return {
        "path": relative_path(score.shown_at.path, Path.cwd()),
        "cell": score.shown_at.cell,
        "line": score.shown_at.line,
        "call": score.name,
        "metric": measurement.metric,
        "part": _part(measurement) or None,
        "rules": _rules(measurement),
        "own": {"as_written": measurement.own, "fixed": measurement.own_fixed},
        **{name: figure and figure._asdict() for name, figure in figures.items()},
        "shift_verdict": measurement.shift_verdict,
        "shuffle_verdict": measurement.shuffle_verdict,
        "target": _target(measurement.target) or None,
        "notes": measurement.notes,
    }


def as_text(measurements: Sequence[Measurement], repeats: int) -> str:
    method = f"Figures are means over {counted(repeats, 'repeat')} with fresh seeds."
    if repeats > 1:
        method += " Their 95% intervals describe noise from splits and shuffles\non this data set only, not new data."
    blocks = ["\n".join(map(printable, _lines(each))) for each in measurements]
    return "\n\n".join([*blocks, method]) + "\n"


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


def _lines(measurement: Measurement) -> Iterator[str]:
    score, metric, numbers = measurement.score, measurement.metric or "", _Numbers(measurement)
    name = metric if f"{score.name}(" in metric else score.name if metric in score.name else f"{score.name} {metric}"
    headline = f"{where(score.shown_at)}  {name}{f' ({part})' if (part := _part(measurement)) else ''}"
    if measurement.metric:
        headline += f"   as written {numbers.mean(measurement.as_written)}   fixed {numbers.mean(measurement.fixed)}"
        headline += f"   on shuffled labels {numbers.mean(measurement.shuffled_labels)}"
        headline += f" (chance {numbers.mean(measurement.chance)})" if measurement.chance else ""
    yield headline
    yield from (f"  {label:13}{text}" for label, text in _details(measurement, numbers))
    yield from (f"  {note}" for note in measurement.notes)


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
