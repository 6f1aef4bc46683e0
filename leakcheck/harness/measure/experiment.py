"""Plan the runs of a program and carry them out."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from leakcheck.catalogue import DATA_RULES
from leakcheck.checks.exchangeability import clues
from leakcheck.filters.selection import position
from leakcheck.findings import Finding
from leakcheck.harness.measure.data_findings import DataChecks
from leakcheck.harness.measure.fixed import fixed_program
from leakcheck.harness.measure.measurements import Evidence, Measurement, Series, measurements
from leakcheck.harness.measure.probes import Probed
from leakcheck.harness.measure.process import Interpreter, interpreter
from leakcheck.harness.measure.program import MeasureError, Program, load_program
from leakcheck.harness.measure.runs import Run
from leakcheck.harness.measure.sites import ScoreSite, score_sites
from leakcheck.harness.measure.target import Target, found_targets, named_targets
from leakcheck.harness.measure.watches import is_checkable
from leakcheck.options import Progress


class Request(NamedTuple):
    path: Path
    python: str
    arguments: Sequence[str] = ()
    repeats: int = 10
    seed: int = 0
    target: str | None = None
    timeout: float = 600
    all_scores: bool = False
    skip_shell: bool = False
    allow_writes: bool = False
    allow_network: bool = False
    cells: Sequence[str] | None = None
    """Those of a notebook that is in no file."""


class Outcome(NamedTuple):
    program: Program
    findings: Sequence[Finding]
    """Of the code and of the data."""
    measurements: Sequence[Measurement] = ()
    data: DataChecks | None = None
    """None if nothing was run."""


def measure(request: Request, progress: Progress | None = None) -> Outcome:
    """Runs nothing if there is no score to measure or to check. Raises `MeasureError`."""
    program = load_program(request.path, None if request.cells is None else {request.path: list(request.cells)})
    sites = score_sites(program)
    scores = [score for score in sites if score.findings or request.all_scores]
    checked = _checked(program, sites)
    if not scores and not checked:
        return Outcome(program, program.findings)
    named = None if request.target is None else named_targets(program, request.target)
    candidates = [found_targets(program, score) if named is None else named for score in scores]
    entries = [entry for targets in candidates for target in targets for entry in target]
    written = Probed(program, scores, checked, entries)
    _refuse_unguarded_writes(written, request)
    after, counterparts = fixed_program(program, scores)
    fixed_scores = [each.score for each in counterparts if each]
    fixed = Probed(after, fixed_scores, _checked(after, fixed_scores)) if fixed_scores else None

    # As Jupyter does, a notebook runs in its own folder.
    folder = request.path.parent if program.entry.document.kind == "notebook" else Path.cwd()
    with interpreter(request.python, folder, request.timeout) as process:
        runner = _Runner(process, request, _may_deal_plain_folds(scores), progress)
        seeds = range(request.repeats if scores else 0)
        runner.planned = 1 + 2 * len(seeds) + (1 + len(seeds) if fixed else 0)
        own = runner.run(written, None)
        if failure := own.failure():
            raise MeasureError(f"{request.path.name} failed as written:", *(f"  {line}" for line in failure))
        targets = [_first_with_labels(each, own) for each in candidates]
        if named is not None and scores and not any(targets):
            raise MeasureError(f"--target: the run met no variable or column {request.target!r} that holds labels")
        as_written, written_notes = runner.series("as written with a fresh seed", written, seeds)
        with_fix, fixed_notes = runner.series("with the fix", fixed, [None, *seeds])
        shuffled, shuffled_notes = runner.series(
            "on shuffled labels", written if any(targets) else None, seeds, targets
        )

    data = DataChecks(program, checked, own)
    fixed_data = DataChecks(after, _checked(after, fixed_scores), with_fix[0]) if with_fix else None
    found: list[Measurement] = []
    for score, counterpart, target in zip(scores, counterparts, targets, strict=True):
        left = fixed_data.touching(counterpart.score) if fixed_data and counterpart else []
        touched = score._replace(findings=[*score.findings, *data.touching(score)])
        evidence = Evidence(
            Series(touched, own, as_written),
            Series(counterpart.score, with_fix[0], with_fix[1:]) if counterpart and with_fix else None,
            [*counterpart.unfixed, *(each._replace(location=score.shown_at) for each in left)] if counterpart else [],
            Series(score, None, shuffled) if target else None,
            target,
            [
                *written_notes,
                *(fixed_notes if counterpart else ["There is no automatic fix."] if score.findings else []),
                *(shuffled_notes if target else ["The labels were not found: name them with --target."]),
            ],
        )
        found += measurements(evidence)
    return Outcome(program, sorted([*program.findings, *data.findings], key=position), found, data)


def _checked(program: Program, scores: Sequence[ScoreSite]) -> list[ScoreSite]:
    """Those whose data are to be looked at."""
    looks_for, entry = program.selection.looks_for, program.entry.path
    wanted = (each for each in scores if any(looks_for(code, each.shown_at.path, entry) for code in DATA_RULES))
    return list(filter(is_checkable, wanted))


def _refuse_unguarded_writes(probed: Probed, request: Request) -> None:
    lines = []
    if probed.commands and not request.skip_shell:
        lines += ["these shell commands or magics could change your files; --skip-shell runs the rest without them:"]
        lines += [f"  {command}" for command in probed.commands]
    if probed.beyond_reach and not request.allow_writes:
        lines += ["what these calls write cannot be redirected; --allow-writes runs them anyway, in every run:"]
        lines += [f"  {call}" for call in probed.beyond_reach]
    if lines:
        raise MeasureError("nothing was run, because", *lines)


def _may_deal_plain_folds(scores: Sequence[ScoreSite]) -> bool:
    """Shuffling unshuffled folds would add a leak of our own where neighbouring rows belong together."""
    evaluations = [evaluation for score in scores for evaluation in score.evaluations]
    has_order = any(clues(each, kind) for each in evaluations for kind in ("time", "group", "place"))
    return not has_order and not any(finding.code.startswith("LC4") for score in scores for finding in score.findings)


def _first_with_labels(candidates: list[Target], own: Run) -> Target:
    present = (tuple(entry for entry in target if entry in own.entries_with_labels) for target in candidates)
    return next(filter(None, present), ())


class _Runner:
    def __init__(
        self, process: Interpreter, request: Request, deal_plain_folds: bool, progress: Progress | None
    ) -> None:
        self._process, self._request, self._progress = process, request, progress
        self._deal_plain_folds = deal_plain_folds
        self._done = self.planned = 0

    def run(self, probed: Probed, repeat: int | None, targets: Sequence[Target] = ()) -> Run:
        """`repeat` is None for the program's own seeds."""
        if self._progress:
            self._progress(self._done, self.planned)
        request = self._request
        settings = probed.settings | {
            "arguments": list(request.arguments),
            "allow_writes": request.allow_writes,
            "allow_network": request.allow_network,
            "deal_plain_folds": self._deal_plain_folds,
            "checks_data": repeat is None and bool(probed.watches.calls),
            "seed": None if repeat is None else [request.seed, repeat],
            "shuffle": {probed.entries.index(entry): targets.index(target) for target in targets for entry in target},
        }
        self._done += 1
        return Run(probed, self._process.run(settings))

    def series(
        self, name: str, probed: Probed | None, repeats: Sequence[int | None], targets: Sequence[Target] = ()
    ) -> tuple[list[Run], list[str]]:
        """All the runs, or none and the reason: those that happen to succeed are no fair sample."""
        runs = []
        for repeat in repeats:
            if probed:
                runs.append(self.run(probed, repeat, targets))
                if failure := runs[-1].failure():
                    return [], [f"A run {name} failed: {'; '.join(failure[-3:])}"]
        return runs, []
