"""Results for a terminal. Plain ASCII, so that they survive any pipe."""

import inspect
import textwrap
from collections.abc import Callable, Sequence

import click
import numpy as np

from leakcheck.harness.leak import ROLES
from leakcheck.harness.results import Curve, Estimate, Panel, Report, Result

WIDTH = 88
_BINS = 8
_BAR_WIDTH = 16
_COLUMN_WIDTH = 22
_COLOURS = {"leaky": "red", "honest": "blue", "truth": "green"}
_TOO_SMALL = "* too small to tell from zero"
_SHIFT_LEGEND = "shift = honest - leaky, with its 95% interval; in points where the figures are percentages"


def one(result: Result) -> str:
    experiment, report = result.experiment, result.report
    blocks = [f"{_title(result)}\n{_wrap(result.setup)}", *map(_panel, report.panels), *map(_curve, report.curves)]
    blocks.append(click.style(_wrap(report.conclusion), bold=True))
    if report.shift:
        blocks.append(_histogram(report))
    if report.code:
        blocks += ["The code that was run:", *(textwrap.indent(inspect.getsource(f), "  ")[:-1] for f in report.code)]
    if experiment.rules:
        blocks.append(f"Rules: {', '.join(experiment.rules)}. Read more: leakcheck explain {experiment.rules[0]}")
    return "\n\n".join(blocks)


def overview(results: Sequence[Result]) -> str:
    """One table: a row of figures for each leak, and a line for each other experiment."""
    leaks = [result for result in results if result.report.shift]
    name_width = max(len(result.experiment.name) for result in results)
    rows = [[leak.experiment.name, leak.report.metric.name, *_leak_cells(leak.report)] for leak in leaks]
    table = _table(["experiment".ljust(name_width), "metric", *ROLES, "shift", "95% interval"], rows, left=2)
    others = [f"  {r.experiment.name:{name_width}}  {r.report.headline}" for r in results if not r.report.shift]
    return "\n".join([table, *others, "", _legend(leaks)])


def sweep(option: str, results: Sequence[Result]) -> str:
    first = results[0]
    values = [f"{result.options[option]:,}" for result in results]
    if first.report.shift:
        rows = [[value, *_leak_cells(result.report)] for value, result in zip(values, results, strict=True)]
        blocks = [_table([option, *ROLES, "shift", "95% interval"], rows, left=0), _legend(results)]
    elif first.report.panels:
        blocks = [
            _swept_panel([f"{option}={value}" for value in values], panels)
            for panels in zip(*(result.report.panels for result in results), strict=True)
        ]
    else:
        blocks = [_table([option, ""], [[v, r.report.headline] for v, r in zip(values, results, strict=True)], left=2)]
    setup = _wrap(f"{first.report.metric.name.capitalize()} as --{option} varies. The first run: {first.setup}")
    return "\n\n".join([f"{_title(first)}\n{setup}", *blocks])


def _swept_panel(headings: Sequence[str], panels: Sequence[Panel]) -> str:
    rows = [
        [figure.label, *(panel.metric.show(panel.mean(figure.key)) for panel in panels)] for figure in panels[0].figures
    ]
    return _table([panels[0].title, *headings], rows)


def _title(result: Result) -> str:
    return click.style(f"{result.experiment.name}: {result.experiment.summary}", bold=True)


def _wrap(text: str) -> str:
    return textwrap.fill(text, WIDTH, break_on_hyphens=False)


def _interval(estimate: Estimate, show: Callable[[float], str]) -> str:
    return f"{show(estimate.low)} to {show(estimate.high)}"


def _leak_cells(report: Report) -> list[str]:
    assert report.shift
    metric = report.metric
    return [
        *(metric.show(report.figures[role].estimate.mean) for role in ROLES),
        metric.show_change(report.shift.mean) + ("*" if report.shift.includes_zero else " "),
        _interval(report.shift, metric.show_change),
    ]


def _legend(leaks: Sequence[Result]) -> str:
    starred = any(leak.report.shift and leak.report.shift.includes_zero for leak in leaks)
    return f"{_SHIFT_LEGEND}\n{_TOO_SMALL}" if starred else _SHIFT_LEGEND


def _panel(panel: Panel) -> str:
    show = panel.metric.show
    rows = [[f.label, show(f.estimate.mean), _interval(f.estimate, show), show(f.spread)] for f in panel.figures]
    # The spread of a yes-or-no outcome says nothing that its rate does not.
    columns = 3 if panel.figures[0].values.dtype == bool else 4
    return _table([panel.title, "mean", "95% interval", "std"][:columns], [row[:columns] for row in rows])


def _curve(curve: Curve) -> str:
    rows = [[f"{x:g}", *(curve.metric.show(line.mean[i]) for line in curve.lines)] for i, x in enumerate(curve.x)]
    marks = [f"  {label}: {x:g}" for label, x in curve.marks]
    table = _table([curve.x_label, *(line.label for line in curve.lines)], rows, left=0)
    return "\n".join([f"  {curve.title} ({curve.metric.name})", table, *marks])


def _histogram(report: Report) -> str:
    samples = [report.figures[role].values for role in ROLES]
    edges = _round_edges(min(map(np.min, samples)), max(map(np.max, samples)))
    # Rounded, so that a value on an edge falls in the same bin however it was summed.
    counts = np.array([np.histogram(values.round(9), edges)[0] for values in samples])
    bars = np.ceil(counts / counts.max() * _BAR_WIDTH).astype(int)
    lines = [f"  {'Repeats':>16}  " + "".join(role.ljust(_COLUMN_WIDTH) for role in ROLES)]
    for i in range(len(edges) - 1):
        cells = [_bar(bars[j, i], counts[j, i], _COLOURS[role]) for j, role in enumerate(ROLES)]
        span = f"{report.metric.show(edges[i])} to {report.metric.show(edges[i + 1])}"
        lines.append(f"  {span:>16} |{''.join(cells)}")
    return "\n".join(line.rstrip() for line in lines)


def _bar(length: int, count: int, colour: str) -> str:
    bar, label = (click.style("#" * length, fg=colour), f" {count}") if count else ("", "")
    return bar + label.ljust(_COLUMN_WIDTH - length)


def _round_edges(low: float, high: float) -> list[float]:
    rough = max(high - low, 0.01) / _BINS
    power = 10 ** np.floor(np.log10(rough))
    step = next(power * multiple for multiple in (1, 2, 5, 10) if power * multiple >= rough)
    first = int(np.floor(round(low / step, 6)))
    last = max(int(np.ceil(round(high / step, 6))), first + 1)
    return [round(step * i, 9) for i in range(first, last + 1)]


def _table(header: Sequence[str], rows: Sequence[Sequence[str]], left: int = 1) -> str:
    """The first `left` columns are flush left and the others flush right."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]

    def line(cells: Sequence[str]) -> str:
        padded = (cell.ljust(widths[i]) if i < left else cell.rjust(widths[i]) for i, cell in enumerate(cells))
        return f"  {'  '.join(padded)}".rstrip()

    return "\n".join([click.style(line(header), dim=True), *map(line, rows)])
