"""Compare a run with the same run at the merge base."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from leakcheck.errors import UsageError
from leakcheck.filters.baseline import Baseline
from leakcheck.filters.selection import Occurrence
from leakcheck.project.configuration_files import LARGEST_FILE, is_settings_name
from leakcheck.project.discovery import is_program_name
from leakcheck.project.git import versions_at_merge_base
from leakcheck.project.snapshot import Snapshot

if TYPE_CHECKING:
    from leakcheck.runner.run import Run


def not_at_merge_base(run: Run, reference: str) -> set[Occurrence]:
    checked: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in run.named:
        if not (repository := run.workspace.layouts.repository(path if path.is_dir() else path.parent)):
            raise UsageError(f"--since: {path} is not in a Git repository")
        checked[repository] += (file for file in run.files if file.is_relative_to(path)) if path.is_dir() else [path]
    versions: dict[Path, bytes | None] = {}
    for repository, files in checked.items():
        versions |= versions_at_merge_base(repository, reference, files, _can_change_findings)
    with TemporaryDirectory(prefix="leakcheck-") as scratch:
        try:
            return _not_in(Snapshot(versions, Path(scratch)), run)
        except UsageError:  # The configuration did not load then, so today's stands in for it.
            return _not_in(Snapshot({path: old for path, old in versions.items() if path.suffix != ".toml"}), run)


def _can_change_findings(file: Path) -> bool:
    is_small = not file.is_file() or file.stat().st_size <= LARGEST_FILE
    return is_program_name(file.name) or (is_settings_name(file.name) and is_small)


def _not_in(snapshot: Snapshot, run: Run) -> set[Occurrence]:
    """Only what may account for a present finding is analysed: its files, and those that may have been renamed."""
    if not run.shown:
        return set()
    present = {file for each in run.shown for file in (each.program, each.finding.location.path)}
    before = run.earlier(snapshot, present)
    root = Path.cwd()
    then = Baseline(root, before.workspace.files)
    entries = then.record(before.shown)
    names = {*map(then.name, present), *(name for entry in entries for name in entry.files)}
    return set(Baseline(root, run.workspace.files, entries, then.sketches(names)).compare(run.shown).new)
