"""What `leakcheck check --fix` and `--diff` print."""

import sys
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from pathlib import Path

import click

from leakcheck.findings import Finding
from leakcheck.fixes.saving import lines_of
from leakcheck.report.text import counted, place, printable, shown_path
from leakcheck.runner.repairs import FileFix


def apply(fixes: list[FileFix]) -> bool:
    """Whether every file could be written."""
    written = []
    for fix in fixes:
        if cause := fix.write():
            click.echo(f"error: {shown_path(fix.path, Path.cwd())} was not fixed: {cause}", err=True)
        else:
            written.append(fix)
    click.echo(f"Fixed {_amount(written)}." if written else "Nothing was fixed.", err=True)
    return len(written) == len(fixes)


def explain(refusals: Mapping[Finding, str]) -> None:
    for finding, reason in refusals.items():
        click.echo(f"{place(finding.location, Path.cwd())}: {finding.code} has no fix: {printable(reason)}", err=True)


def diff(fixes: list[FileFix], for_terminal: bool) -> str:
    click.echo(f"--fix would fix {_amount(fixes)}." if fixes else "--fix would change nothing.", err=True)
    lines = [line for fix in fixes for line in _lines(fix)]
    if for_terminal and sys.stdout.isatty():
        lines = ["\t".join(map(printable, line.split("\t"))) for line in lines]
    return "".join(f"{line}\n" for line in lines)


def _lines(fix: FileFix) -> Iterator[str]:
    for number, before, after in fix.cells:
        name = shown_path(fix.path, Path.cwd()) + (f":cell {number}" if number else "")
        texts = (lines_of(text + "\n" if number else text) for text in (before, after))
        for line in unified_diff(next(texts), next(texts), f"a/{name}", f"b/{name}"):
            yield line.removesuffix("\n")
            if not line.endswith("\n"):
                yield "\\ No newline at end of file"


def _amount(fixes: list[FileFix]) -> str:
    return f"{counted(sum(len(fix.findings) for fix in fixes), 'finding')} in {counted(len(fixes), 'file')}"
