"""Choose the subcommand, and import only that one."""

import os
from importlib import import_module

import click

from leakcheck.errors import nearest_spelling
from leakcheck.version import __version__

_COMMANDS = ("check", "explain", "reproduce", "measure", "lsp", "completion")
_OWN_OPTIONS = ("-h", "--help", "-V", "--version")


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"leakcheck.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        first = args[0] if args else None
        if first in _COMMANDS or first in _OWN_OPTIONS or (ctx.resilient_parsing and not args):
            return super().parse_args(ctx, args)
        if first and first.isalpha() and not os.path.lexists(first) and not ctx.resilient_parsing:
            ctx.fail(
                f"{first!r} is neither a path nor a command. Nearest command: {nearest_spelling(first, _COMMANDS)}."
            )
        return super().parse_args(ctx, ["check", *args])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> "list[click.shell_completion.CompletionItem]":
        from click.shell_completion import CompletionItem

        from leakcheck.cli.check import command

        offered = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            return offered + command.shell_complete(click.Context(command), incomplete)
        return offered or [CompletionItem(incomplete, type="file")]


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, "-V", "--version", prog_name="leakcheck", message="%(prog)s %(version)s")
def group() -> None:
    """Find data leakage in machine-learning scripts and notebooks, without running them.

    `leakcheck PATH...` is short for `leakcheck check PATH...`.
    """
