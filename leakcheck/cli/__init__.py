"""The `leakcheck` command."""

import gc
import sys
from typing import NoReturn

import click

from leakcheck import process
from leakcheck.cli.group import group
from leakcheck.cli.streams import guard_streams
from leakcheck.errors import UsageError

_INTERRUPTED = 130
_ALLOCATIONS_BETWEEN_COLLECTIONS = 1_000_000  # Most of what a run builds lives to its end.


def main() -> NoReturn:
    """Exit with 0 when clean, 1 for findings, and 2 for a usage or internal error."""
    process.claim()
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    guard_streams()
    try:
        status = group.main(prog_name="leakcheck", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        status = 2
    except (UsageError, OSError) as error:
        from leakcheck.report.text import printable

        click.echo(f"Error: {printable(str(error))}", err=True)
        status = 2
    except (click.Abort, KeyboardInterrupt):
        status = _INTERRUPTED
    except Exception:
        sys.excepthook(*sys.exc_info())
        click.echo("Error: this is a bug in leakcheck. Please report it with the lines above.", err=True)
        status = 2
    gc.freeze()  # Spares the interpreter a last pass over everything that the run built.
    sys.exit(status)
