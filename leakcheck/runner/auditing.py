"""Gather what the audit tells of a run. A program whose outcome came from the cache is interpreted once more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from leakcheck.audit import Flow
from leakcheck.catalogue import DATA_RULES, RULES
from leakcheck.findings import Finding, Trail
from leakcheck.report.markdown import Audit, Chapter
from leakcheck.report.result import Result, Status

if TYPE_CHECKING:
    from leakcheck.runner.run import Run


def audit(run: Run, result: Result) -> Audit:
    files = sorted(run.files_read(), key=str)
    selected = {run.workspace.configurations.of(file).rules - DATA_RULES for file in run.files}
    rules = {code: all(code in each for each in selected) for code in RULES if any(code in each for each in selected)}
    digests = {file: run.workspace.files.digest(str(file)) or "" for file in files}
    hashes = {file: digest if digest.isalnum() else None for file, digest in digests.items()}
    return Audit(result, _chapters(run), rules, hashes)


def _chapters(run: Run) -> list[Chapter]:
    findings: defaultdict[Path, list[tuple[Finding, Status]]] = defaultdict(list)
    found = [each for each in (*run.shown, *run.suppressed) if each.finding.code != "LC003"]  # Accounts have those.
    first_hand = {each.finding for each in found if not each.is_incidental}
    for each, status in run.with_status(found):
        if not (each.is_incidental and each.finding in first_hand):
            findings[each.program].append((each.finding, status))
    trails = _own_trails(run.trails)
    flows = run.flows([program for program in trails if trails[program]])
    chapters = []
    for program in sorted(trails, key=str):
        flow = flows.get(program, Flow())
        accounts = [each for each in flow.accounts if trails[program].intersection(each.trails)]
        # The second interpretation can fail where the first did not.
        failures = () if flow.accounts else flow.problems
        if accounts or failures or any(status != "reported" for _, status in findings[program]):
            chapters.append(Chapter(program, accounts, [*findings[program], *((f, "reported") for f in failures)]))
    return chapters


def _own_trails(trails: Mapping[Path, list[Trail]]) -> dict[Path, set[Trail]]:
    """Without those that a program only imports, where the module has them by itself."""
    owners = {trail: program for program, each in trails.items() for trail in each if trail.end[0][0] == str(program)}
    return {program: {t for t in each if owners.get(t, program) == program} for program, each in trails.items()}
