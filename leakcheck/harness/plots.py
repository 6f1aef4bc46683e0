"""Results as pictures. Every mean is drawn with the spread behind it."""

import textwrap
from collections.abc import Sequence
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure as Picture
from matplotlib.ticker import MaxNLocator, PercentFormatter

from leakcheck.harness.results import BAND_OF_REPEATS, Curve, Line, Metric, Panel, Result

_WIDTH = 8.0
# Okabe and Ito's colours, which stay apart for colour-blind readers.
_ROLE_COLOURS = {"leaky": "#D55E00", "honest": "#0072B2", "truth": "#009E73"}
_OTHER_COLOURS = ("#0072B2", "#E69F00", "#CC79A7", "#56B4E9", "#555555", "#882255")


def one(result: Result) -> Picture:
    report = result.report
    return _page(result, result.setup, [*report.panels, *report.curves], report.conclusion)


def sweep(option: str, results: Sequence[Result]) -> Picture:
    results = sorted(results, key=lambda result: result.options[option])
    first = results[0]
    x = np.array([result.options[option] for result in results])
    log_x = bool(x[0] > 0 and x[-1] >= 20 * x[0])
    curves = []
    for panels in zip(*(result.report.panels for result in results), strict=True):
        lines = [_swept_line(panels, i) for i in range(len(panels[0].figures))]
        band = "95% interval" if _is_rate(panels[0]) else BAND_OF_REPEATS
        panel = panels[0]
        curves.append(Curve(option, panel.title, panel.metric, option, x, lines, band, log_x, promised=panel.promised))
    if not curves:
        return one(results[-1])
    return _page(first, f"As --{option} varies. The first run: {first.setup}", curves)


def overview(results: Sequence[Result]) -> Picture:
    rows = (len(results) + 1) // 2
    picture = Picture(figsize=(2 * _WIDTH, 3.2 * rows), layout="constrained")
    for place, result in enumerate(results, start=1):
        axes = picture.add_subplot(rows, 2, place)
        _draw(axes, result.report.panels[0] if result.report.panels else result.report.curves[0])
        axes.set_title(f"{result.experiment.name}\n{result.experiment.summary}", loc="left", fontsize=11)
    return picture


def save(picture: Picture, path: Path) -> None:
    # Without a date or random element names, the same result gives the same file.
    with matplotlib.rc_context({"svg.hashsalt": "leakcheck"}):
        picture.savefig(path, dpi=110, metadata={"Date": None})


def _title(result: Result) -> str:
    return f"{result.experiment.name}: {result.experiment.summary}"


def _page(result: Result, setup: str, parts: Sequence[Panel | Curve], conclusion: str = "") -> Picture:
    heights = [0.7 + 0.55 * len(part.figures) if isinstance(part, Panel) else 3.8 for part in parts]
    top, bottom = textwrap.wrap(setup, 110), textwrap.wrap(conclusion, 110)
    heights = [0.4 + 0.18 * len(top), *heights, 0.1 + 0.18 * len(bottom)]
    picture = Picture(figsize=(_WIDTH, sum(heights)), layout="constrained")
    head, body, foot = picture.subfigures(
        3, height_ratios=[heights[0], sum(heights[1:-1]), heights[-1]], squeeze=False
    )[:, 0]
    head.text(0.015, 1 - 0.08 / heights[0], _title(result), va="top", fontsize=13, fontweight="bold")
    head.text(0.015, 1 - 0.36 / heights[0], "\n".join(top), va="top", fontsize=9, color="#444444")
    foot.text(0.015, 0.5, "\n".join(bottom), va="center", fontsize=9)
    column = body.subplots(len(parts), height_ratios=heights[1:-1], squeeze=False, gridspec_kw={"hspace": 0.08})[:, 0]
    for axes, part in zip(column, parts, strict=True):
        _draw(axes, part)
        if part.title.lower() != part.metric.name:
            axes.set_title(part.title, loc="left", fontsize=10, fontweight="bold")
    return picture


def _draw(axes: Axes, part: Panel | Curve) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_axisbelow(True)
    if isinstance(part, Panel):
        _draw_panel(axes, part)
    else:
        _draw_curve(axes, part)


def _is_rate(panel: Panel) -> bool:
    return bool(panel.figures[0].values.dtype == bool)


def _draw_panel(axes: Axes, panel: Panel) -> None:
    jitter = np.random.default_rng(0)
    for row, figure in enumerate(panel.figures):
        colour = _ROLE_COLOURS.get(figure.key, _ROLE_COLOURS["honest"])
        mean, low, high = figure.estimate
        if _is_rate(panel):
            axes.barh(row, mean, height=0.35, color=colour, alpha=0.5)
        else:
            heights = row + jitter.uniform(-0.17, 0.17, len(figure.values))
            axes.scatter(figure.values, heights, s=16, color=colour, alpha=0.5, linewidths=0)
        axes.plot([low, high], [row, row], "|-", color="black", linewidth=1.2)
        axes.plot(mean, row, "D", color="black", markersize=4)
        axes.text(mean, row - 0.22, panel.metric.show(mean), ha="center", va="bottom", fontsize=9, fontweight="bold")
    if panel.promised:
        axes.axvline(panel.promised, color="black", linestyle=":", linewidth=1)
        axes.text(panel.promised, -0.6, f"{panel.promised:.0%} promised", ha="center", va="bottom", fontsize=9)
    axes.set_yticks(range(len(panel.figures)), [textwrap.fill(figure.label, 36) for figure in panel.figures])
    axes.set_ylim(len(panel.figures) - 0.6, -0.6)
    if _is_rate(panel):
        axes.set_xlim(-0.05, 1.05)
    axes.grid(axis="x", color="#E5E5E5")
    dots = "" if _is_rate(panel) else "dots: one per data set; "
    axes.set_xlabel(f"{panel.metric.name} ({dots}black: mean, 95% interval)", fontsize=9)
    _format_axis(axes.xaxis, panel.metric)


def _draw_curve(axes: Axes, curve: Curve) -> None:
    for index, line in enumerate(curve.lines):
        colour = _ROLE_COLOURS.get(line.key, _OTHER_COLOURS[index % len(_OTHER_COLOURS)])
        # Lines often coincide, so each has its own marker and later ones are dashed.
        style = "osx^v+D"[index % 7] + ("--" if index else "-")
        axes.plot(curve.x, line.mean, style, color=colour, label=line.label, markersize=5, fillstyle="none")
        if line.band:
            axes.fill_between(curve.x, *line.band, color=colour, alpha=0.14, linewidth=0)
    for index, (label, x) in enumerate(curve.marks):
        axes.axvline(x, color="black", linestyle=(":", "-.")[index % 2], linewidth=1, label=f"{label}: {x:g}")
    if curve.promised:
        axes.axhline(curve.promised, color="black", linestyle=":", linewidth=1, label=f"{curve.promised:.0%} promised")
    if curve.log_x:
        axes.set_xscale("log")
        axes.set_xticks(curve.x, [f"{x:,g}" for x in curve.x])
        axes.minorticks_off()
    elif curve.x.dtype.kind == "i":
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel=curve.x_label, ylabel=curve.metric.name)
    axes.grid(color="#E5E5E5")
    title = f"shaded: {curve.band_label}"
    axes.legend(title=title, fontsize=9, title_fontsize=9, ncols=2, loc="upper center", bbox_to_anchor=(0.5, -0.22))
    _format_axis(axes.yaxis, curve.metric)


def _format_axis(axis: Axis, metric: Metric) -> None:
    if metric.is_fraction:
        axis.set_major_formatter(PercentFormatter(xmax=1))


def _swept_line(panels: Sequence[Panel], index: int) -> Line:
    figures = [panel.figures[index] for panel in panels]
    spans = [f.estimate[1:] if _is_rate(panels[0]) else np.quantile(f.values, [0.1, 0.9]) for f in figures]
    low, high = np.array(spans).T
    return Line(figures[0].key, figures[0].label, np.array([figure.estimate.mean for figure in figures]), (low, high))
