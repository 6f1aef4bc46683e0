"""`leakcheck reproduce`: run the experiments. Numerical libraries load only once the request is known to be good."""

import json
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from io import StringIO
from pathlib import Path
from typing import Any

import click

from leakcheck.cli.output import wants_colour, write_output
from leakcheck.harness.catalogue import EXPERIMENTS, LEAKS, STUDIES, Experiment
from leakcheck.harness.options import MODELS, NUMBERS, ExperimentError, Options

_SHARED_OPTIONS = ("repeats", "seed")


def _number_options(function: Callable[..., None]) -> Callable[..., None]:
    for name, number in reversed(NUMBERS.items()):
        function = click.option(f"--{name}", type=number.kind, help=number.help)(function)
    return function


def _parse_sweep(context: click.Context, parameter: click.Parameter, text: str | None) -> list[Options] | None:
    if text is None:
        return None
    name, _, values = text.partition("=")
    name = name.strip().removeprefix("--")
    if name not in NUMBERS or not values.strip(", "):
        raise click.BadParameter(f"write a numeric option and its values, such as features=100,1000,5000, not {text!r}")
    try:
        return [{name: NUMBERS[name].kind(value)} for value in values.split(",") if value.strip()]
    except ValueError:
        raise click.BadParameter(f"each value of {name} must be {NUMBERS[name].noun}, not {values!r}") from None


def _check_plot(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path is None:
        return None
    if path.suffix.lower() not in (".png", ".svg"):
        raise click.BadParameter("the file's name must end in .png or .svg")
    if not path.parent.is_dir():
        raise click.BadParameter(f"there is no folder {str(path.parent)!r}")
    if find_spec("matplotlib") is None:
        raise click.BadParameter("plots need matplotlib: pip install matplotlib")
    return path


@click.command("reproduce")
@click.argument("name", metavar="[EXPERIMENT]", type=click.Choice(list(EXPERIMENTS)), required=False)
@click.option("--list", "list_only", is_flag=True, help="Name the experiments, with their options and defaults.")
@click.option("--all", "run_all", is_flag=True, help="Run every experiment and print one table.")
@_number_options
@click.option("--model", type=click.Choice(list(MODELS)), help="The classifier.")
@click.option("--sweep", metavar="OPTION=A,B,...", callback=_parse_sweep, help="Run once for each value of an option.")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    callback=_check_plot,
    help="Also draw the result, as PNG or SVG.",
)
@click.option(
    "--jobs",
    type=click.IntRange(-1, 256),
    help="Worker processes; -1 is one per core. The numbers do not change.  [default: 1, or -1 with --all or --sweep]",
)
@click.option("--format", "output", type=click.Choice(["text", "json"]), default="text", show_default=True)
def command(
    name: str | None,
    list_only: bool,
    run_all: bool,
    sweep: list[Options] | None,
    plot: Path | None,
    jobs: int | None,
    output: str,
    **options: Any,
) -> None:
    """Measure what a leak does to the reported error.

    Runs EXPERIMENT (by default `selection`) with real scikit-learn models, on data whose truth is known.
    Each experiment takes some of the options below; --list says which.
    """
    if list_only:
        _print(json.dumps(_listing_as_json(), indent=2) if output == "json" else _listing())
        return
    if jobs == 0:
        raise click.UsageError("--jobs must be at least 1, or -1 for one per core")
    if run_all and (name or sweep):
        raise click.UsageError("--all cannot be combined with an experiment's name or with --sweep")
    given = {option: value for option, value in options.items() if value is not None}
    try:
        plan = _plan_all(given) if run_all else _plan_one(EXPERIMENTS[name or "selection"], given, sweep)
        # Starting workers costs about as much as one default experiment.
        jobs = jobs or (-1 if len(plan) > 1 else 1)
        _run(plan, next(iter(sweep[0])) if sweep else None, jobs, output, plot)
    except ExperimentError as error:
        raise click.UsageError(str(error)) from error


def _plan_all(given: Options) -> list[tuple[Experiment, Options]]:
    for option in given:
        if option not in _SHARED_OPTIONS:
            raise ExperimentError(f"--{option} needs one experiment; with --all, set only --repeats and --seed")
    return [
        (experiment, experiment.resolve({option: given[option] for option in given if option in experiment.defaults}))
        for experiment in EXPERIMENTS.values()
    ]


def _plan_one(experiment: Experiment, given: Options, sweep: list[Options] | None) -> list[tuple[Experiment, Options]]:
    if sweep and (both := given.keys() & sweep[0].keys()):
        raise ExperimentError(f"--{both.pop()} is both set and swept; leave one out")
    return [(experiment, experiment.resolve({**given, **step})) for step in sweep or [{}]]


def _run(
    plan: Sequence[tuple[Experiment, Options]], swept: str | None, jobs: int, output: str, plot: Path | None
) -> None:
    total = sum(options.get("repeats", 1) for _, options in plan)
    with click.progressbar(
        length=total, label="Running", file=sys.stderr if sys.stderr.isatty() else StringIO()
    ) as bar:
        from leakcheck.harness import runner, text

        results = [
            runner.run(experiment.name, options, jobs=jobs, on_repeat=lambda: bar.update(1))
            for experiment, options in plan
        ]

    single = len(results) == 1 and not swept
    if output == "json":
        documents = [result.as_json() for result in results]
        _print(json.dumps(documents[0] if single else documents, indent=2))
    else:
        shown = text.sweep(swept, results) if swept else text.one(results[0]) if single else text.overview(results)
        _print(shown)

    if plot:
        from leakcheck.harness import plots

        figure = plots.sweep(swept, results) if swept else plots.one(results[0]) if single else plots.overview(results)
        try:
            plots.save(figure, plot)
        except OSError as error:
            raise ExperimentError(f"cannot write {str(plot)!r}: {error.strerror}") from error


def _print(text: str) -> None:
    write_output(f"{text if wants_colour('auto', None) else click.unstyle(text)}\n")


def _listing() -> str:
    width = max(map(len, EXPERIMENTS))
    lines = []
    for heading, experiments in (("Leaks", LEAKS), ("What a cross-validated number means", STUDIES)):
        lines.append(heading)
        for experiment in experiments:
            rules = f" ({', '.join(experiment.rules)})" if experiment.rules else ""
            defaults = " ".join(f"--{name} {value}" for name, value in experiment.defaults.items() if name != "seed")
            lines += [f"  {experiment.name:{width}}  {experiment.summary}{rules}", f"  {'':{width}}    {defaults}"]
        lines.append("")
    return "\n".join([*lines, "Run one with: leakcheck reproduce EXPERIMENT"])


def _listing_as_json() -> list[dict[str, object]]:
    return [
        {"experiment": e.name, "summary": e.summary, "rules": e.rules, "options": e.defaults}
        for e in EXPERIMENTS.values()
    ]
