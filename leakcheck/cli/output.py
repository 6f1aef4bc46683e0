"""Write to the terminal, a pipe or a file."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leakcheck.errors import naming_errors

if TYPE_CHECKING:
    from leakcheck.options import Progress

_QUIET_SECONDS = 0.7
_REDRAW_SECONDS = 0.1


def wants_colour(choice: str, destination: Path | None) -> bool:
    if choice != "auto":
        return choice == "always"
    if destination or os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or (sys.stdout.isatty() and os.environ.get("TERM") != "dumb")


def write_output(text: str, destination: Path | None = None) -> None:
    """Files and pipes get UTF-8, whatever the locale."""
    if destination:
        with naming_errors(str(destination)):
            destination.parent.mkdir(parents=True, exist_ok=True)
            destination.write_text(text, encoding="utf-8", errors="backslashreplace")
    elif sys.stdout.isatty():
        click.echo(text.encode(sys.stdout.encoding, "backslashreplace").decode(sys.stdout.encoding), nl=False)
    else:
        click.echo(text.encode(errors="backslashreplace"), nl=False)


@contextmanager
def progress_line(
    describe: Callable[[int, int], str], quiet_seconds: float = _QUIET_SECONDS
) -> "Iterator[Progress | None]":
    """Count on standard error, if that is a terminal and the run turns out to be long."""
    if not sys.stderr.isatty():
        yield None
        return
    next_draw, width = time.monotonic() + quiet_seconds, 0

    def draw(done: int, total: int) -> None:
        nonlocal next_draw, width
        if time.monotonic() >= next_draw:
            line = describe(done, total).ljust(width)
            next_draw, width = time.monotonic() + _REDRAW_SECONDS, len(line)
            click.echo(f"\r{line}", nl=False, err=True)

    try:
        yield draw
    finally:
        if width:
            click.echo(f"\r{' ' * width}\r", nl=False, err=True)
