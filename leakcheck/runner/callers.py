"""LC003 for code that no program was followed into: whether the project's text calls it all the same."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

from leakcheck.findings import Finding, Trail
from leakcheck.project.prose import without_strings
from leakcheck.project.workspace import Workspace
from leakcheck.runner.outcome import Outcome

_DECLARATION = re.compile(r"\b(?:def|class) +\w+|\bfrom +[\w.]+ +(?=import\b)|\bimport\b *(?:\([^()]*\)|.*)")
_USE = re.compile(r"(?<![\w.])[\w.]++(?! *=[^=])")


def _names_used(code: str) -> list[str]:
    """An attribute is there both as `owner.name` and as `.name`."""
    chains = [each.split(".") for each in _USE.findall(_DECLARATION.sub("", without_strings(code)))]
    pairs = {(owner, name) for chain in chains for owner, name in pairwise(chain)}
    return sorted({*(chain[0] for chain in chains), *map(".".join, pairs), *(f".{name}" for _, name in pairs)})


def with_caller(
    finding: Finding, trails: list[Trail], workspace: Workspace, outcomes: Mapping[Path, Outcome]
) -> Finding:
    module = finding.location.path
    name = next((each.uncalled for each in trails if each.uncalled and finding.location.place == each.losses[0]), "")
    if not name or finding.code != "LC003" or module not in outcomes:
        return finding
    owner, dot, member = name.partition(".")
    importing = workspace.handoffs(module).importers.closure([module]).difference([module])
    importers = {each for each in importing if each.parent.name != "tests"}
    used = {each: workspace.files.fact(each, _names_used) for each in (*sorted(importers & outcomes.keys()), module)}
    callers = [each for each, names in used.items() if owner in names or f"{module.stem}.{owner}" in names]
    if member and callers:
        callers = [each for each in callers if each != module and dot + member in used[each]]
        callers += [module] * (f"self.{member}" in used[module])
    if not callers:
        return finding
    caller = callers[0]
    unread = {each.location.path for each in outcomes[caller].findings if each.code == "LC001"}
    if outcomes[caller].is_passed_over or caller in unread:
        message = f"`{name}` is used in `{caller.name}`, which was not analysed in full, so its data are not known"
        return finding._replace(message=message, help="see the LC001 or LC003 of that file, or call it from a script")
    message = f"`{name}` is used in `{caller.name}`, but no call of it was reached, so its data are not known"
    advice = "if that code can run, call it directly, or describe the library that calls it in a table"
    return finding._replace(message=message, help=advice)
