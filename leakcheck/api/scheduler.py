"""Get each program's outcome the cheapest way: by ruling it out, from the cache, or by analysis."""

import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypeVar

from leakcheck.api.encoding import decode_finding, encode_finding
from leakcheck.api.options import Progress
from leakcheck.api.outcome import Outcome, analyse_program, describe_program, failure, load_engine
from leakcheck.api.project import answer
from leakcheck.api.relevance import Relevance
from leakcheck.api.workspace import Workspace

T = TypeVar("T")

_FILES_FOR_EACH_WORKER = 4
_MOST_WORKERS = 60  # Windows cannot wait on many more.


class Scheduler:
    def __init__(self, workspace: Workspace, progress: Progress | None = None, *, shelf: str | None = "now") -> None:
        """`shelf` keeps apart, in the cache, the outcomes of different versions of the files. None keeps nothing."""
        self._workspace = workspace
        self._progress = progress
        self._shelf = shelf
        self._relevance: dict[tuple[Path, ...], Relevance] = {}

    def relevance(self, file: Path) -> Relevance:
        tables = self._workspace.configurations.of(file).settings.library_tables
        if tables not in self._relevance:
            self._relevance[tables] = Relevance(self._workspace, tables)
        return self._relevance[tables]

    def outcomes(self, entries: Iterable[Path]) -> dict[Path, Outcome]:
        outcomes: dict[Path, Outcome] = {}
        waiting = []
        for entry in entries:
            if not self.relevance(entry).matters(entry):
                outcomes[entry] = Outcome(self._workspace.files.problems(entry), answers=[])
            elif cached := self._cached(entry):
                outcomes[entry] = cached
            else:
                waiting.append(entry)
        with closing(self._run(analyse_program, waiting, failure)) as results:
            for done, (entry, outcome) in enumerate(results, 1):
                outcomes[entry] = outcome
                self._remember(entry, outcome)
                if self._progress:
                    self._progress(done, len(waiting))
        self._workspace.files.save()
        return outcomes

    def descriptions(self, entries: list[Path]) -> dict[Path, str]:
        for entry in entries:
            self.relevance(entry)  # Refuses a bad library table.
        return dict(self._run(describe_program, entries, lambda _, cause: f"could not be analysed: {cause}"))

    def _run(
        self, function: Callable[[Workspace, Path], T], entries: list[Path], on_death: Callable[[Path, str], T]
    ) -> Generator[tuple[Path, T]]:
        if not entries:
            return
        load_engine()
        if count := self._worker_count(len(entries)):
            from leakcheck.api.workers import Death, run_in_workers

            for entry in entries:
                self._workspace.handoffs(entry).mentions  # noqa: B018 - built once here, not once in each worker
            # Large files first, so that no worker is left with one at the end.
            entries = sorted(entries, key=self._workspace.files.size, reverse=True)
            with closing(run_in_workers(partial(function, self._workspace), entries, count)) as results:
                for entry, result in results:
                    if isinstance(result, Death):
                        yield entry, on_death(entry, f"the process analysing it died ({result.cause})")
                    else:
                        yield entry, result
        else:
            for entry in entries:
                yield entry, function(self._workspace, entry)

    def _worker_count(self, files: int) -> int:
        """A few files get no pool, only one child that can crash in this process's place."""
        jobs = self._workspace.options.jobs
        if jobs == 0:
            return 0
        from leakcheck.api.workers import can_start_workers

        processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        most = min(jobs or processors, files // _FILES_FOR_EACH_WORKER, _MOST_WORKERS)
        return max(most, 1) if can_start_workers() else 0

    def _key(self, entry: Path) -> tuple[object, ...]:
        settings = self._workspace.configurations.of(entry).settings
        return "outcome", self._shelf or "now", str(entry), settings, self.relevance(entry).tables_digest

    def _cached(self, entry: Path) -> Outcome | None:
        cache = self._workspace.cache
        if not cache or not (stored := cache.load(*self._key(entry))):
            return None
        findings, evaluated, answers = stored
        if any(answer(self._workspace, question) != earlier for question, earlier in answers):
            return None
        return Outcome([decode_finding(finding) for finding in findings], evaluated, answers)

    def _remember(self, entry: Path, outcome: Outcome) -> None:
        if self._workspace.cache and self._shelf and outcome.answers is not None:
            findings = [encode_finding(finding) for finding in outcome.findings]
            self._workspace.cache.store([findings, outcome.evaluated, outcome.answers], *self._key(entry))
