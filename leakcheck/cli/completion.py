"""`leakcheck completion`."""

import click

from leakcheck.catalogue import RULES
from leakcheck.cli.output import write_output


def complete_rule(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    earlier, comma, last = typed.rpartition(",")
    spellings = [*RULES, *(rule.name for rule in RULES.values())]
    return [earlier + comma + spelling for spelling in spellings if spelling.lower().startswith(last.lower())]


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print a script that sets up tab completion.

    For example, in ~/.bashrc: eval "$(leakcheck completion bash)"
    """
    from click.shell_completion import BashComplete, FishComplete, ZshComplete

    completer = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}[shell]
    write_output(completer(context.find_root().command, {}, "leakcheck", "_LEAKCHECK_COMPLETE").source())
