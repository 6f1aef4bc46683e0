"""Get each program's outcome the cheapest way: by ruling it out, from the cache, or by analysis."""

import os
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from leakcheck.filters.suppressions import directives
from leakcheck.findings import Finding
from leakcheck.options import Progress
from leakcheck.project.encoding import decode_coverage, decode_finding, decode_path, encode_finding
from leakcheck.project.files import Fact, Files
from leakcheck.project.large_packages import is_unit_test
from leakcheck.project.recording import stored
from leakcheck.project.vocabulary import Vocabulary
from leakcheck.project.workspace import Workspace
from leakcheck.runner.outcome import (
    Answers,
    Failure,
    Outcome,
    analyse_program,
    attempt,
    describe_program,
    load_engine,
    passed_over,
)
from leakcheck.runner.relevance import Relevance
from leakcheck.runner.repairs import Repair, plan_repair

if TYPE_CHECKING:
    from leakcheck.audit import Flow

T = TypeVar("T")

_FILES_FOR_EACH_WORKER = 4
_MOST_WORKERS = 60  # Windows cannot wait on many more.


class Scheduler:
    def __init__(self, workspace: Workspace, progress: Progress | None = None, *, shelf: str | None = "now") -> None:
        """`shelf` keeps apart, in the cache, the outcomes of different versions of the files. None keeps nothing."""
        self._workspace = workspace
        self._progress = progress
        self._shelf = shelf
        self.keeps_flows = False
        self._relevance: dict[Vocabulary, Relevance] = {}

    def relevance(self, file: Path) -> Relevance:
        vocabulary = self._workspace.vocabulary(file)
        if vocabulary not in self._relevance:
            self._relevance[vocabulary] = Relevance(self._workspace, vocabulary)
        return self._relevance[vocabulary]

    def outcomes(self, entries: Iterable[Path]) -> dict[Path, Outcome]:
        outcomes: dict[Path, Outcome] = {}
        waiting = []
        for entry in entries:
            if not self.relevance(entry).matters(entry):
                outcomes[entry] = Outcome(self._workspace.files.problems(entry))
            elif self._workspace.large_packages(entry).passes_over(entry):
                has_model = self.relevance(entry).evaluates(entry) and not is_unit_test(entry)
                outcomes[entry] = passed_over(entry, self._workspace.files.problems(entry), has_model=has_model)
            elif cached := self._cached(entry):
                outcomes[entry] = cached
            else:
                waiting.append(entry)
                self._workspace.handoffs(entry).text.of(entry)
            directives(self._workspace.files, entry)  # While the text is at hand: little of it is kept.
        preparing = {entry for entry in waiting if self.relevance(entry).only_prepares(entry)}
        with closing(self._run(partial(analyse_program, preparing, with_flow=self.keeps_flows), waiting)) as results:
            for done, (entry, result) in enumerate(results, 1):
                if isinstance(result, Failure):
                    outcomes[entry] = result.outcome(entry)
                else:
                    outcomes[entry] = result[0]
                    self._remember(entry, *result)
                if self._progress:
                    self._progress(done, len(waiting))
        self._workspace.files.save()
        return outcomes

    def repairs(self, wanted: Mapping[Path, list[Finding]]) -> dict[Path, Repair]:
        """A file whose planning fails has none."""
        keys = {
            entry: (*self._key(entry), "repair", [(*each.location[1:3], each.code) for each in findings])
            for entry, findings in wanted.items()
        }
        repairs = {entry: Repair(*kept[:-1]) for entry in wanted if (kept := stored(self._workspace, keys[entry]))}
        waiting = [entry for entry in wanted if entry not in repairs]
        if waiting:
            load_engine(with_fixes=True)
        with closing(self._run(partial(plan_repair, wanted), waiting)) as results:
            for done, (entry, result) in enumerate(results, 1):
                if not isinstance(result, Failure):
                    repairs[entry] = result[0]
                    if self._workspace.cache and self._shelf:
                        self._workspace.cache.store([*result[0], result[1]], *keys[entry])
                if self._progress:
                    self._progress(done, len(waiting))
        return repairs

    def flows(self, entries: list[Path]) -> "dict[Path, Flow]":
        from leakcheck.audit import Flow

        for entry in entries:
            self.relevance(entry)  # Refuses a bad library table.
        flows = dict.fromkeys(entries, Flow())
        for entry, result in self._run(describe_program, entries):
            flows[entry] = Flow(problems=(*result.outcome(entry).findings,)) if isinstance(result, Failure) else result
        return flows

    def _run(
        self, function: Callable[[Workspace, Path], T], entries: list[Path]
    ) -> Generator[tuple[Path, T | Failure]]:
        if not entries:
            return
        load_engine(with_fixes=self._workspace.options.find_fixes)
        task: Callable[[Path], T | Failure] = partial(attempt, function, self._workspace)
        if not (count := self._worker_count(len(entries))):
            yield from ((entry, task(entry)) for entry in entries)
            return
        from leakcheck.runner.workers import run_in_workers

        files = self._workspace.files
        for entry in entries if count > 1 and len(entries) > _FILES_FOR_EACH_WORKER else ():
            self._workspace.handoffs(entry).mentions  # noqa: B018 - or each worker would build it
        files.take_news()
        # Large files first, so that no worker is left with one at the end.
        ordered = sorted(entries, key=files.size, reverse=True)
        with closing(run_in_workers(partial(_with_news, task, files), ordered, count)) as results:
            for entry, result in results:
                if isinstance(result, Failure):
                    yield entry, result
                else:
                    files.learn(result[1])
                    yield entry, result[0]

    def _worker_count(self, files: int) -> int:
        """Even one file gets a child, which can crash in this process's place. Any of a few files may be slow."""
        jobs = self._workspace.options.jobs
        if jobs == 0:
            return 0
        from leakcheck.runner.workers import can_start_workers

        processors = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        most = min(jobs or processors, files, max(files // _FILES_FOR_EACH_WORKER, 2), _MOST_WORKERS)
        return most if can_start_workers() else 0

    def _key(self, entry: Path, shelf: str | None = None) -> tuple[object, ...]:
        settings, relevance = self._workspace.configurations.of(entry).settings, self.relevance(entry)
        kind = "preparation" if relevance.only_prepares(entry) else "outcome"
        return kind, shelf or self._shelf or "now", str(entry), settings, relevance.tables_digest

    def _cached(self, entry: Path) -> Outcome | None:
        # Most programs are the same in every version of the files.
        keys = (self._key(entry, shelf) for shelf in dict.fromkeys(("now", self._shelf or "now")))
        if not (kept := next(filter(None, (stored(self._workspace, key) for key in keys)), None)):
            return None
        findings, evaluated, modules, *coverage = kept[:-1]
        findings, modules = list(map(decode_finding, findings)), frozenset(map(decode_path, modules))
        return Outcome(findings, evaluated, modules, coverage=decode_coverage(*coverage))

    def _remember(self, entry: Path, outcome: Outcome, answers: Answers) -> None:
        if self._workspace.cache and self._shelf:
            findings = [encode_finding(finding) for finding in outcome.findings]
            modules = [str(module) for module in outcome.modules]
            self._workspace.cache.store(
                [
                    findings,
                    outcome.evaluated,
                    modules,
                    outcome.coverage.trails,
                    sorted(outcome.coverage.reached),
                    answers,
                ],
                *self._key(entry),
            )


def _with_news(task: Callable[[Path], T | Failure], files: Files, entry: Path) -> tuple[T, list[Fact]] | Failure:
    """What a worker has read from the files' text is kept for the next run."""
    result = task(entry)
    return result if isinstance(result, Failure) else (result, files.take_news())
