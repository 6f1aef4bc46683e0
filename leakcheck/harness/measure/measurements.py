"""Turn the runs of a program into figures for each of its scores."""

from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter
from typing import NamedTuple

from leakcheck.findings import Finding
from leakcheck.harness.measure import figures
from leakcheck.harness.measure.figures import Figure, ShiftVerdict
from leakcheck.harness.measure.program import where
from leakcheck.harness.measure.runs import Run, Value, best_of, mean_of
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.target import Target
from leakcheck.harness.measure.verdicts import ShuffleTest, ShuffleVerdict, skipped_note

_MOST_CALLS_LISTED = 8


class Series(NamedTuple):
    """The runs of one variant of the program."""

    score: ScoreSite
    """As that variant has it."""
    own: Run | None
    """With the program's own seeds."""
    repeats: list[Run]


class Evidence(NamedTuple):
    written: Series
    fixed: Series | None
    unfixed: list[Finding]
    shuffled: Series | None
    target: Target
    notes: list[str]


class Measurement(NamedTuple):
    score: ScoreSite
    metric: str | None
    """None if the score gave no number."""
    notes: list[str]
    part: str = ""
    """Which of the values at this place, such as `mean of 5 calls`."""
    own: float | None = None
    own_fixed: float | None = None
    as_written: Figure | None = None
    fixed: Figure | None = None
    shift: Figure | None = None
    shift_verdict: ShiftVerdict | None = None
    shuffled_labels: Figure | None = None
    chance: Figure | None = None
    excess: Figure | None = None
    shuffle_verdict: ShuffleVerdict = "untested"
    target: Target = ()
    still_touched_by: Sequence[str] = ()
    """The rules whose findings the fixed figure still has."""


Pick = Callable[[list[Value]], Value]


def measurements(evidence: Evidence) -> Iterator[Measurement]:
    score, own, _ = evidence.written
    assert own is not None
    skipped = [step for step in score.needed if not own.ran(step)]
    notes = [skipped_note(step, own) for step in skipped]
    evidence = evidence._replace(notes=notes + evidence.notes)
    if any(step.finding not in evidence.unfixed for step in skipped):
        evidence = evidence._replace(fixed=None)  # It would pass for the honest figure.
    if not (found := own.values(score)):
        cause = "it gives no single number" if own.reached(score) else "the run did not reach it"
        yield Measurement(score, None, [f"Not measured: {cause}.", *notes])
    for metric, values in found.items():
        for part, pick, count in _parts(score, values):
            part = ", each ".join(filter(None, [part, values[0].part]))
            yield _measurement(evidence, _Reader(metric, pick, count))._replace(part=part)


def _parts(score: ScoreSite, values: list[Value]) -> Iterator[tuple[str, Pick, int | None]]:
    """What to report of a score that is computed several times, and how many values that presumes."""
    count = len(values)
    if count == 1:
        yield "", mean_of, None
    elif score.repetition == "candidates":
        yield f"best of {count} calls", best_of, None
    elif score.repetition == "folds" or count > _MOST_CALLS_LISTED:
        yield f"mean of {count} calls", mean_of, None
    else:
        for at, value in enumerate(values):
            yield ", ".join(filter(None, [f"call {at + 1} of {count}", value.model])), itemgetter(at), count


class _Reader(NamedTuple):
    metric: str
    pick: Pick
    calls: int | None

    def value(self, score: ScoreSite, run: Run | None) -> Value | None:
        found = run.values(score) if run else {}
        # A fix can respell a hand-written score, whose code is its name.
        values = found.get(self.metric) or (next(iter(found.values())) if len(found) == 1 else None)
        return self.pick(values) if values and self.calls in (None, len(values)) else None

    def own(self, series: Series | None) -> float | None:
        value = series and self.value(series.score, series.own)
        figure = Figure.of([value.score]) if value else None
        return figure.mean if figure else None

    def repeats(self, series: Series | None) -> list[Value]:
        values = [self.value(series.score, run) for run in series.repeats] if series else []
        return [value for value in values if value] if all(values) else []


def _measurement(evidence: Evidence, reader: _Reader) -> Measurement:
    variants = {"as written": evidence.written, "fixed": evidence.fixed, "on shuffled labels": evidence.shuffled}
    values = [reader.repeats(series) for series in variants.values()]
    written, fixed, shuffled = ([value.score for value in each] for each in values)
    notes = [
        f"No figure {name}: in some repeats the score was missing or not a number."
        for (name, series), scores in zip(variants.items(), (written, fixed, shuffled), strict=True)
        if series and series.repeats and not Figure.of(scores)
    ]
    test = ShuffleTest(evidence.written.score, evidence.target, evidence.shuffled.repeats if evidence.shuffled else [])
    excess, verdict = test.judge(values[2])
    is_unshuffled = bool(excess and excess.mean > 0) and _was_not_shuffled(written, shuffled)
    if is_unshuffled:
        notes.append("Shuffling left this score unchanged, so its labels come from elsewhere: name them with --target.")
    if is_unshuffled or (verdict != "above_chance" and test.is_void()):
        shuffled, values[2], excess, verdict = [], [], None, "untested"
    elif shuffled and verdict != "above_chance":
        notes += test.limits()
    own, levels = reader.own(evidence.written), [value.chance for value in values[2] if value.chance is not None]
    if own is not None and figures.is_unlike(own, written):
        notes.append(_own_score_note(evidence.written))
    unfixed = evidence.unfixed if reader.own(evidence.fixed) is not None or fixed else []
    if unfixed:
        left = ", ".join(f"{finding.code} at {where(finding.location)}" for finding in unfixed)
        notes.append(f"The fixed figure is not yet the honest one. It still has what has no fix: {left}.")
    return Measurement(
        evidence.written.score,
        reader.metric,
        evidence.notes + notes,
        "",
        own,
        reader.own(evidence.fixed),
        Figure.of(written, reader.metric),
        Figure.of(fixed, reader.metric),
        *figures.shift(written, fixed),
        Figure.of(shuffled, reader.metric),
        Figure.of(levels, reader.metric) if len(levels) == len(shuffled) else None,
        excess,
        verdict,
        evidence.target if shuffled else (),
        sorted({finding.code for finding in unfixed}),
    )


def _was_not_shuffled(written: list[float], shuffled: list[float]) -> bool:
    """Only a perfect score stays exactly as it was when its labels change."""
    is_perfect = all(abs(score) < 1e-6 or abs(score - 1) < 1e-6 for score in shuffled)
    return len(written) == len(shuffled) > 1 and all(map(figures.is_same, written, shuffled)) and not is_perfect


def _own_score_note(written: Series) -> str:
    is_dealt = any(run.dealt_plain_folds for run in written.repeats)
    cause = "its folds follow the order of the rows, and theirs do not" if is_dealt else "its seed is an unusual one"
    return f"The program's own score is unlike those of the repeats, perhaps because {cause}."
