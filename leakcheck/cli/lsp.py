"""`leakcheck lsp`."""

from importlib.util import find_spec

import click


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # Some clients always pass it.
def command() -> None:
    """Run the language server on standard input and output."""
    if find_spec("pygls") is None:
        raise click.ClickException("the language server needs pygls: pip install 'pygls>=2.1'")
    from leakcheck.lsp.server import serve

    serve()
