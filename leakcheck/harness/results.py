"""What an experiment measured, as plain data for the text, JSON and plot writers."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from leakcheck.harness.catalogue import Experiment
from leakcheck.harness.options import Options

Array = NDArray[Any]
Trial = Mapping[str, float | Array]
"""The measurements of one repeat."""
Trials = Mapping[str, Array]
"""Each measurement of all the repeats, stacked along the first axis."""


class Estimate(NamedTuple):
    """A mean with its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of_mean(cls, values: Array) -> "Estimate":
        mean = float(np.mean(values))
        margin = float(stats.t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / np.sqrt(len(values)))
        return cls(mean, mean - margin, mean + margin)

    @classmethod
    def of_rate(cls, outcomes: Array) -> "Estimate":
        # Wilson's interval keeps a width when the event never or always happens.
        interval = stats.binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci(method="wilson")
        return cls(float(outcomes.mean()), float(interval.low), float(interval.high))

    @property
    def includes_zero(self) -> bool:
        return self.low <= 0 <= self.high


class Metric(NamedTuple):
    name: str
    is_fraction: bool = False
    digits: int = 2

    def show(self, value: float) -> str:
        return f"{value:z.1%}" if self.is_fraction else f"{value:z.{self.digits}f}"

    def show_change(self, value: float) -> str:
        """A difference; between fractions, in percentage points."""
        return f"{100 * value:+z.1f}" if self.is_fraction else f"{value:+z.{self.digits}f}"


ERROR = Metric("error", is_fraction=True)
SHARE = Metric("share of data sets", is_fraction=True)
SQUARED_ERROR = Metric("mean squared error")


class Figure(NamedTuple):
    key: str
    label: str
    values: Array
    """One for each repeat."""
    estimate: Estimate

    @property
    def spread(self) -> float:
        return float(np.std(self.values, ddof=1))


class Panel(NamedTuple):
    """Figures that share an axis."""

    title: str
    metric: Metric
    figures: Sequence[Figure]
    promised: float | None = None
    """What the figures are meant to be, such as an interval's level."""

    @classmethod
    def of(cls, title: str, metric: Metric, trials: Trials, labels: Mapping[str, str]) -> "Panel":
        figures = [Figure(key, label, trials[key], _estimate(trials[key], metric)) for key, label in labels.items()]
        return cls(title, metric, figures)

    def mean(self, key: str) -> float:
        return next(figure.estimate.mean for figure in self.figures if figure.key == key)


def _estimate(values: Array, metric: Metric) -> Estimate:
    if values.dtype == bool:
        return Estimate.of_rate(values)
    mean, low, high = Estimate.of_mean(values)
    return Estimate(mean, max(low, 0.0), min(high, 1.0)) if metric.is_fraction else Estimate(mean, low, high)


class Line(NamedTuple):
    key: str
    label: str
    mean: Array
    band: tuple[Array, Array] | None = None

    @classmethod
    def over_repeats(cls, key: str, label: str, values: Array) -> "Line":
        low, high = np.quantile(values, [0.1, 0.9], axis=0)
        return cls(key, label, values.mean(axis=0), (low, high))

    @classmethod
    def over_folds(cls, key: str, label: str, errors: Array) -> "Line":
        mean, margin = errors.mean(axis=0), stats.sem(errors, axis=0)
        return cls(key, label, mean, (mean - margin, mean + margin))


BAND_OF_REPEATS = "middle 80% of the repeats"
BAND_OF_FOLDS = "one standard error over the folds"


class Curve(NamedTuple):
    key: str
    title: str
    metric: Metric
    x_label: str
    x: Array
    lines: Sequence[Line]
    band_label: str = BAND_OF_REPEATS
    log_x: bool = False
    marks: Sequence[tuple[str, float]] = ()
    """Labelled places on the x axis."""
    promised: float | None = None


class Report(NamedTuple):
    conclusion: str
    headline: str = ""
    """The conclusion in a few words, for an experiment that has no shift to stand in the table of all."""
    panels: Sequence[Panel] = ()
    """In a leak, the first one holds `leaky`, `honest` and `truth`."""
    curves: Sequence[Curve] = ()
    facts: Mapping[str, float] = {}
    shift: Estimate | None = None
    """Honest minus leaky, paired within each repeat."""
    code: Sequence[Callable[..., object]] = ()

    @property
    def metric(self) -> Metric:
        return self.panels[0].metric if self.panels else self.curves[0].metric

    @property
    def figures(self) -> dict[str, Figure]:
        return {figure.key: figure for panel in self.panels for figure in panel.figures}


class Result(NamedTuple):
    experiment: Experiment
    options: Options
    report: Report

    @property
    def setup(self) -> str:
        repeats = f"; {self.options['repeats']:,} repeats on fresh data" if "repeats" in self.options else ""
        return f"{self.experiment.describe(self.options)}{repeats}."

    def as_json(self) -> dict[str, object]:
        report = self.report
        document: dict[str, object] = {"experiment": self.experiment.name, "metric": report.metric.name}
        document |= {key: figure.estimate._asdict() for key, figure in report.figures.items()}
        if report.shift:
            document["shift"] = report.shift._asdict()
        for curve in report.curves:
            document[curve.key] = {"x": curve.x.tolist()} | {line.key: line.mean.tolist() for line in curve.lines}
        return {**document, **report.facts, "options": dict(self.options)}
