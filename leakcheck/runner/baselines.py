"""Compare a run with its baseline files, and bring one up to date."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from leakcheck.filters import baseline_file
from leakcheck.filters.baseline import Baseline
from leakcheck.filters.baseline_file import Entry
from leakcheck.filters.selection import Occurrence

if TYPE_CHECKING:
    from leakcheck.runner.run import Run


def outside_baselines(run: Run) -> tuple[set[Occurrence], dict[Path, list[Entry]]]:
    """The run's new occurrences, and each baseline's stale entries."""
    configuration = run.workspace.configurations.of
    governed: dict[Path | None, list[Occurrence]] = {configuration(file).baseline: [] for file in run.files}
    for each in run.shown:
        governed.setdefault(configuration(each.finding.location.path).baseline, []).append(each)
    new, stale = set(governed.get(None, ())), {}
    for file in filter(None, governed):
        baseline = Baseline(file.parent, run.workspace.files, *baseline_file.read(file))
        comparison = baseline.compare(governed[file])
        new.update(comparison.new)
        if not run.overlays and (entries := _stale(run, baseline, comparison.unmatched, searched=run.named)):
            stale[file] = entries
    return new, stale


def write_baseline(run: Run, file: Path) -> int:
    """Record the run's findings, and keep every entry not shown to be stale. Returns the number of stale ones."""
    earlier = baseline_file.read_for_update(file)
    baseline = Baseline(file.parent, run.workspace.files, *earlier)
    checked = run.checked
    if others := _programs_to_ask(run, baseline) - checked:
        run = run.widened(others)
    new, unmatched = baseline.compare(run.shown)
    stale = set(_stale(run, baseline, unmatched, searched=None))
    unasked = {each for each in new if each.program not in checked}
    entries = baseline.record(
        [each for each in run.shown if each not in unasked], [each for each in unmatched if each not in stale]
    )
    names = {name for entry in entries if entry.program for name in entry.files}
    baseline_file.write(file, entries, baseline.sketches(names))
    return sum(each in stale for each in unmatched)


def _programs_to_ask(run: Run, baseline: Baseline) -> set[Path]:
    """Those that can tell whether an entry holds, if it stands in a file that the run saw or names one that is gone."""
    seen = run.checked.union(each.finding.location.path for each in run.shown)
    unmatched = baseline.compare(run.shown).unmatched
    gone = map(baseline.file, filter(baseline.is_gone, {name for entry in unmatched for name in entry.files}))
    callers = {entry.program for entry in unmatched if entry.program and baseline.file(entry.path) in run.checked}
    of_format_1 = seen.intersection(baseline.file(entry.path) for entry in baseline.entries if not entry.program)
    return {
        *(program for around in run.workspace.by_repository(gone) for program in around.programs),  # It may have moved.
        *(baseline.file(name) for name in callers if not baseline.is_gone(name)),
        *of_format_1,
        *run.models_using(sorted(of_format_1)),
    }


def _stale(run: Run, baseline: Baseline, unmatched: list[Entry], searched: list[Path] | None) -> list[Entry]:
    """The entries that the run would have matched if they still held. `searched` is where a moved file was sought."""
    shared = [baseline.file(entry.path) for entry in unmatched if not entry.program]
    has_all_users = run.checked.issuperset(run.models_using([file for file in shared if file in run.checked]))

    def is_stale(entry: Entry) -> bool:
        file, program = baseline.file(entry.path), baseline.file(entry.program or entry.path)
        if program in run.checked:
            is_judged = (bool(entry.program) or has_all_users) and (entry.code == "LC001" or run.has_read(program))
        else:
            is_judged = not program.is_file() and (searched is None or any(map(program.is_relative_to, searched)))
        return is_judged and run.selection.looks_for(entry.code, file, program)

    return list(filter(is_stale, unmatched))
