"""`leakcheck check`."""

import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from leakcheck.cli.completion import complete_rule
from leakcheck.cli.output import progress_line, wants_colour, write_output
from leakcheck.errors import naming_errors
from leakcheck.options import FailOn, Options
from leakcheck.report import FORMATS, Result, Summary, render, render_statistics
from leakcheck.report.summary import coverage
from leakcheck.report.text import counted, printable, shown_path

if TYPE_CHECKING:
    from leakcheck.filters.baseline_file import Entry
    from leakcheck.runner.run import Run

_FILE = click.Path(dir_okay=False, path_type=Path)
_STALE_ENTRIES_NAMED = 3
_FORMATS_FOR_PEOPLE = ("full", "concise")


def _list_option(name: str, description: str, *, of_rules: bool) -> Callable[[Any], Any]:
    """Repeatable and comma-separated. None when not given."""

    def split(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
        items = (item.strip() for value in values for item in re.split(r"[,\s]" if of_rules else ",", value))
        return [item for item in items if item] if values else None

    metavar, complete = ("RULES", complete_rule) if of_rules else ("PATTERNS", None)
    return click.option(name, multiple=True, callback=split, metavar=metavar, shell_complete=complete, help=description)


@click.command("check")
@click.argument("paths", nargs=-1, type=click.Path(allow_dash=True, readable=False))
@_list_option("--select", "Report these rules: codes, prefixes or names, or ALL.", of_rules=True)
@_list_option("--extend-select", "Report these rules as well.", of_rules=True)
@_list_option("--ignore", "Do not report these rules.", of_rules=True)
@_list_option("--exclude", "Skip these files and folders, instead of the configured ones.", of_rules=False)
@_list_option("--extend-exclude", "Skip these as well.", of_rules=False)
@click.option("--force-exclude", is_flag=True, help="Apply exclusions to files given by name, too.")
@click.option("--changed", is_flag=True, help="Take PATHS as the files of a commit, and report what they affect.")
@click.option("--since", metavar="REF", help="Report only findings that are not there at the merge base with REF.")
@click.option("--fix", is_flag=True, help="Rewrite the code where a leak has a safe fix. Scores will change.")
@click.option("--diff", is_flag=True, help="Print what --fix would change, and write nothing.")
@click.option("--fail-on", type=click.Choice(get_args(FailOn)), help="What makes the exit status 1. [default: warning]")
@click.option("--baseline", type=_FILE, help="Report only findings that this file does not list.")
@click.option("--no-baseline", is_flag=True, help="Disregard the configured baseline.")
@click.option("--write-baseline", type=_FILE, help="Record the present findings in this file, and exit with 0.")
@click.option(
    "--format",
    "--output-format",
    "format_name",
    type=click.Choice([*FORMATS, "markdown"]),
    default="full",
    show_default=True,
)
@click.option("-o", "--output-file", type=_FILE, help="Write the report here instead of to standard output.")
@click.option("--color", type=click.Choice(["auto", "always", "never"]), default="auto", show_default=True)
@click.option("--statistics", is_flag=True, help="Count the findings of each rule.")
@click.option("--show-flow", is_flag=True, help="Print the splits, learning steps, fits and scores that were seen.")
@click.option("--stdin-filename", type=_FILE, help="The path of the file that is read from standard input with `-`.")
@click.option("--config", type=_FILE, help="Use this configuration file instead of the nearest.")
@click.option("--isolated", is_flag=True, help="Use no configuration file.")
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache. [env: LEAKCHECK_NO_CACHE=1]")
@click.option("-j", "--jobs", type=click.IntRange(min=0), help="The most worker processes to use; 0 for none.")
@click.pass_context
def command(
    context: click.Context,
    /,
    paths: tuple[str, ...],
    changed: bool,
    fix: bool,
    diff: bool,
    write_baseline: Path | None,
    format_name: str,
    output_file: Path | None,
    color: str,
    statistics: bool,
    show_flow: bool,
    stdin_filename: Path | None,
    no_cache: bool,
    **flags: Any,
) -> None:
    """Check scripts, notebooks and folders (default: the current one).

    Exits with 0 when clean, 1 for findings, and 2 for a usage or internal error.
    """
    from leakcheck.runner.run import Run

    if output_file and output_file.suffix.lower() in (".py", ".ipynb"):
        context.fail(f"--output-file would overwrite code: {printable(str(output_file))}")
    if write_baseline and (changed or flags["since"] is not None):
        context.fail("--write-baseline cannot be combined with --changed or --since")
    if (fix or diff) and (write_baseline or show_flow):
        context.fail("--fix and --diff cannot be combined with --write-baseline or --show-flow")
    if fix and not diff and ("-" in paths or stdin_filename):
        context.fail("--fix needs a file to write; use --diff with standard input")
    flags["find_fixes"] = format_name == "json" and not diff
    flags["no_baseline"] |= write_baseline is not None
    options = Options(cache=not no_cache, **{name: value for name, value in flags.items() if value is not None})
    with progress_line("Analysed {} of {} files".format) as progress:
        if "-" in paths or stdin_filename:
            if set(paths) - {"-"}:
                context.fail("standard input cannot be combined with other paths")
            with naming_errors("standard input"):
                source = sys.stdin.buffer.read()
            run = Run.of_buffer(source, stdin_filename or "-", options)
        else:
            run = Run.of_paths(paths or ["."], options, progress=progress)
        if show_flow:
            from leakcheck.report import flow

            show = flow.render_json if format_name == "json" else flow.render_text
            write_output(show(run.flows(run.files), Path.cwd()), output_file)
            return
        if format_name == "markdown":
            run.keep_flows()
        result = run.check_changed() if changed else run.check()
        fixes, refusals = run.fixes_and_refusals(result.findings) if fix or diff else ([], {})

    if not run.files and not options.force_exclude:
        click.echo("warning: no scripts or notebooks were found", err=True)
    is_written = True
    if fix or diff:
        from leakcheck.cli import fixing

        if diff:
            fixing.explain(refusals)
            write_output(fixing.diff(fixes, for_terminal=not output_file), output_file)
            if changed:
                click.echo(coverage(result.summary), err=True)
            context.exit(int(run.fails(result)))
        is_written = fixing.apply(fixes)
        if fixes:
            run = Run.of_paths(paths or ["."], options)
            result = run.check_changed() if changed else run.check()
    if write_baseline:
        removed = run.write_baseline(write_baseline)
        recorded = f"Recorded {counted(len(result.findings), 'finding')} in {printable(str(write_baseline))}"
        click.echo(f"{recorded}, and removed {_stale(removed)}." if removed else f"{recorded}.", err=True)
        if format_name in _FORMATS_FOR_PEOPLE and not (output_file or statistics):
            return
    if statistics and format_name in _FORMATS_FOR_PEOPLE:
        write_output(render_statistics(result), output_file)
    else:
        write_output(_report(format_name, run, result, wants_colour(color, output_file)), output_file)
        if statistics:  # Beside the report, which must stay readable by machines.
            click.echo(render_statistics(result), nl=False, err=True)
    if _lacks_coverage(result.summary, format_name, statistics, is_hook=changed, is_saved=output_file is not None):
        click.echo(coverage(result.summary), err=True)
    for baseline, entries in run.stale_entries.items():
        _mention_stale(baseline, entries)
    context.exit(int(not write_baseline and run.fails(result)) if is_written else 2)


def _report(format_name: str, run: "Run", result: Result, colour: bool) -> str:
    if format_name != "markdown":
        return render(format_name, result, root=Path.cwd(), colour=colour)
    from leakcheck.report import markdown
    from leakcheck.runner.auditing import audit

    return markdown.render(audit(run, result), Path.cwd())


def _lacks_coverage(summary: Summary, format_name: str, statistics: bool, *, is_hook: bool, is_saved: bool) -> bool:
    """Whether standard error should say how much was followed. A hook's reader sees nothing but the two streams."""
    is_replaced = statistics and format_name in _FORMATS_FOR_PEOPLE
    if is_hook:
        return is_saved or is_replaced or format_name not in ("full", "markdown")
    return not summary.is_conclusive and (is_replaced or format_name in ("concise", "gitlab"))


def _mention_stale(baseline: Path, entries: "list[Entry]") -> None:
    places = sorted(
        {f"{each.code} in {each.path}" + (f" from {each.program}" if len(each.files) > 1 else "") for each in entries}
    )
    named = ", ".join(places[:_STALE_ENTRIES_NAMED]) + (", ..." if places[_STALE_ENTRIES_NAMED:] else "")
    file = shown_path(baseline, Path.cwd())
    click.echo(
        f"note: {file} has {_stale(len(entries))} ({printable(named)}); update it with --write-baseline", err=True
    )


def _stale(count: int) -> str:
    return f"{count} stale {'entry' if count == 1 else 'entries'}"
