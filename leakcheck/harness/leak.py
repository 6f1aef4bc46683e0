"""The report that every leak shares: the leaky estimate, the honest one, the truth and the shift."""

from collections.abc import Callable, Sequence

from leakcheck.harness.results import ERROR, Curve, Estimate, Metric, Panel, Report, Trials

ROLES = ("leaky", "honest", "truth")


def leak_report(
    trials: Trials,
    code: Sequence[Callable[..., object]],
    *,
    leaky: str,
    honest: str,
    truth: str = "on fresh rows",
    metric: Metric = ERROR,
    curves: Sequence[Curve] = (),
    **also_honest: str,
) -> Report:
    """`leaky`, `honest`, `truth` and any further keywords label the trials of the same names."""
    labels = {
        "leaky": f"leaky: {leaky}",
        **{key: f"honest: {label}" for key, label in {"honest": honest, **also_honest}.items()},
        "truth": f"truth: {truth}",
    }
    shift = Estimate.of_mean(trials["honest"] - trials["leaky"])
    panel = Panel.of(metric.name.capitalize(), metric, trials, labels)
    return Report(_describe(shift, metric), panels=[panel], curves=curves, shift=shift, code=code)


def _describe(shift: Estimate, metric: Metric) -> str:
    mean, low, high = map(metric.show_change, shift)
    size = f"Shift: {mean}{' points' if metric.is_fraction else ''} (95% interval {low} to {high})."
    if shift.includes_zero:
        return f"{size} That is too small to tell from zero."
    return f"{size} The leak {'lowers' if shift.mean > 0 else 'raises'} the reported error."
