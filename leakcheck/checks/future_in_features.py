"""LC402: a feature of a time series is computed from later rows."""

from collections.abc import Hashable, Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.exchangeability import clues
from leakcheck.checks.reporting import Stop, finding, graded
from leakcheck.findings import Finding
from leakcheck.record.events import Clue
from leakcheck.record.provenance import Marks, Origin, events, is_named, raw
from leakcheck.settings import UNKNOWN_TEXT

_ADVICE = "use earlier rows only: a positive shift, a trailing window, a forward fill"


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for evaluation in evaluations.own:
        for clue in _looks_ahead(evaluation):
            severity, caveat = graded(evaluation, False)
            message = f"a feature of `{evaluation.fit.model.name}` is computed from later rows{caveat}"
            end = Stop((evaluation.score or evaluation.prediction).at, "scored", "runs the model on it")
            others = [Stop(evaluation.fit.at, "fitted", "is fitted on it"), end]
            yield finding("LC402", message, _ADVICE, Stop(clue.at, "learned", "reads later rows"), others, severity)


def _looks_ahead(evaluation: Evaluation) -> list[Clue]:
    fit = evaluation.fit
    of_target = {origin.window for origin in raw(fit.target)}
    later = [origin for origin in raw(fit.inputs) if origin.offset > 0 and origin.certain]
    # What built the target is a feature only if we know which column holds it.
    ahead = {o.window for o in later if o.window and (_is_spelled_out(o) or o.window not in of_target)}
    found = [clue for clue in events(ahead, Clue) if not clue.slides and evaluation.can_follow(clue)]
    is_series = clues(evaluation, "time") or (evaluation.cut and evaluation.cut.is_forward)
    filled = [clue for clue in clues(evaluation, "backfill") if clue in fit.inputs] if is_series else []
    # A filter is harmless where the target is another quantity, such as the class of each window.
    forecasts = not set(_read(fit.target)).isdisjoint(_read(fit.inputs))
    smoothing = clues(evaluation, "smoothing") if is_series else []
    smoothed = [clue for clue in smoothing if clue in fit.inputs and (forecasts or clue in fit.target)]
    return found + filled + smoothed


def _is_spelled_out(origin: Origin) -> bool:
    return is_named(origin) and UNKNOWN_TEXT not in str(origin.column)


def _read(marks: Marks) -> Iterator[Hashable]:
    return ((origin.source, origin.column) for origin in raw(marks) if origin.source)
