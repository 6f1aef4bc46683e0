"""Evidence that rows are not independent, where a split mixed them."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.reporting import Stop, finding, graded, outcome
from leakcheck.findings import Finding
from leakcheck.record.events import Clue, ClueKind, Fit
from leakcheck.record.memory import remember_last
from leakcheck.record.provenance import Event, events, raw
from leakcheck.record.rows import Cut


def clues(evaluation: Evaluation, kind: ClueKind) -> list[Clue]:
    direct, windows = _evidence(evaluation.fit)
    # Lags that are taken after a shuffled split are no time series any more.
    deadline = evaluation.split_at().serial if evaluation.cut and evaluation.cut.mixes else evaluation.fit.at.serial
    earlier = {window for window in windows if window.at.serial < deadline}
    of_sources = {clue for source in evaluation.rows.sources() for clue in source.clues}
    return [c for c in events(earlier | of_sources | direct, Clue) if c.kind == kind and evaluation.can_follow(c)]


@remember_last(1024)
def _evidence(fit: Fit) -> tuple[set[Clue], set[Event]]:
    """The clues among what a model was fitted on, and the windows that it read its columns through."""
    marks = fit.inputs | fit.target
    return {*events(marks, Clue)}, {origin.window for origin in raw(marks) if origin.window}


def mixed(evaluations: Evaluations) -> Iterator[tuple[Evaluation, Cut]]:
    """Scored evaluations whose split puts neighbouring rows on both sides."""
    for evaluation in evaluations.held_out:
        cut = evaluation.cut
        if (
            evaluation.score
            and cut
            and cut.mixes
            and not cut.grouped
            and not cut.is_inner
            and not _is_purged(evaluation)
        ):
            yield evaluation, cut


def report(
    evaluations: Evaluations, rule: str, evaluation: Evaluation, clue: Clue | None, message: str, advice: str
) -> Finding:
    search = evaluation.score.search if evaluation.score and evaluation.is_inner() else None
    severity, caveat = graded(evaluation, bool(search and evaluations.is_confirmed(search)))
    others = [*([Stop(clue.at, "evidence", clue.description)] if clue else []), *outcome(evaluation)]
    main = Stop(evaluation.split_at(), "split", "deals the rows out one by one")
    return finding(rule, message + caveat, advice, main, others, severity)


def _is_purged(evaluation: Evaluation) -> bool:
    """Whether the training positions of a fold were filtered by hand, as for a buffer around the test block."""
    own = evaluation.fit.rows.sides() - evaluation.rows.sides()
    return any(
        side.cut.kind in ("mask", "threshold") and side.cut.of_positions
        for side in own
        if side.cut is not evaluation.cut
    )
