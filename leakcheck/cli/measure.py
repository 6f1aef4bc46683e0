"""`leakcheck measure`: run the user's program, and report what its leaks do to its scores."""

import os
import shutil
import signal
import sys
from pathlib import Path
from typing import Any

import click

from leakcheck.cli.output import progress_line, write_output


def _find_python(context: click.Context, parameter: click.Parameter, name: str | None) -> str:
    if name is None:
        return sys.executable
    found = shutil.which(name) or shutil.which(
        "python", path=os.pathsep.join(f"{name}/{d}" for d in ("bin", "Scripts"))
    )
    if found is None:
        raise click.BadParameter(f"{name!r} is neither an interpreter nor an environment's folder")
    # Not resolved: an environment's interpreter is a link, and its place decides the packages.
    return os.path.abspath(found)


@click.command("measure")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", metavar="[-- ARGS]", nargs=-1, type=click.UNPROCESSED)
@click.option(
    "--repeats",
    type=click.IntRange(1, 1000),
    default=10,
    show_default=True,
    help="Runs with fresh split seeds, for each of: as written, fixed, on shuffled labels.",
)
@click.option("--seed", type=int, default=0, show_default=True, help="Decides the repeats' splits and shuffles.")
@click.option(
    "--target", metavar="NAME", help="The variable or column to shuffle.  [default: what the model is fitted to]"
)
@click.option(
    "--python",
    metavar="PATH",
    callback=_find_python,
    help="The project's interpreter or environment. It does not need leakcheck.  [default: leakcheck's own]",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1_000_000, min_open=True),
    default=600,
    show_default=True,
    help="Seconds allowed for each run.",
)
@click.option("--all-scores", is_flag=True, help="Also measure the scores that no finding touches.")
@click.option("--skip-shell", is_flag=True, help="Leave out a notebook's shell commands and unsupported magics.")
@click.option(
    "--allow-writes",
    is_flag=True,
    help="Run code whose writes cannot be redirected. It may replace real results with those of shuffled labels.",
)
@click.option(
    "--allow-network",
    is_flag=True,
    help="Let the code make connections. Each request is sent in every run, those on shuffled labels included.",
)
@click.option("--format", "output", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True)
def command(file: Path, **options: Any) -> None:
    """Run a script or notebook to check its data and to measure what its leaks do.

    Looks at the rows that reach each fit and each score, for copies, shared subjects and a feature that gives the
    target away. Reports each score that a finding in the code touches: as written, fixed, and on shuffled labels.

    This is the one command that runs your code, and it may run it many times. The files that the code writes are
    redirected and discarded, and its connections are refused, but this is not a sandbox: measure only code that you
    would run yourself.
    """
    from leakcheck.harness.measure.program import MeasureError
    from leakcheck.project.discovery import locate

    # So that the program's processes and scratch files are cleaned up, as after Ctrl-C.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    try:
        write_output(measured(locate(file), **options))
    except MeasureError as error:
        click.echo(f"Error: {error.text}", err=True)
        raise click.exceptions.Exit(2) from None


def measured(path: Path, output: str, **options: Any) -> str:
    """The report, for the command's options."""
    from leakcheck.harness.measure import report
    from leakcheck.harness.measure.experiment import Request, measure

    request = Request(path, **options)
    with progress_line(lambda done, total: f"Run {done + 1} of {total}", quiet_seconds=0) as progress:
        outcome = measure(request, progress)
    render = {"text": report.as_text, "json": report.as_json, "markdown": report.as_markdown}[output]
    return render(outcome, request.repeats)
