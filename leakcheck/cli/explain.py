"""`leakcheck explain`."""

import click

from leakcheck.catalogue import RULES
from leakcheck.cli.completion import complete_rule
from leakcheck.cli.output import write_output
from leakcheck.project.selectors import codes_of


@click.command("explain")
@click.argument("rule", required=False, shell_complete=complete_rule)
def command(rule: str | None) -> None:
    """List the rules, or print the page of one.

    RULE is a code such as LC101, or a name such as selection-outside-fold. A prefix such as LC1 lists that family.
    """
    rules = [RULES[code] for code in sorted(codes_of([rule or "ALL"]))]
    if len(rules) == 1:
        write_output(rules[0].page())
        return
    width = max(len(each.name) for each in rules)
    rows = "".join(
        f"{each.code}  {each.name:{width}}  {each.severity}{'' if each.on_by_default else ' (off by default)'}\n"
        for each in rules
    )
    write_output(f"{rows}\nRead about one with: leakcheck explain CODE\n")
