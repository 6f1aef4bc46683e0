"""What a score on shuffled labels says about the program."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from leakcheck.findings import Finding
from leakcheck.harness.measure.figures import Excess, Figure, excess
from leakcheck.harness.measure.program import where
from leakcheck.harness.measure.runs import Run, Value
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.skipped import Needed
from leakcheck.harness.measure.target import Target
from leakcheck.record.rows import overlaps

ShuffleVerdict = Excess | Literal["inner_score", "training_score", "unexplained"]

_WITHOUT_POWER = {
    **dict.fromkeys(("LC103", "LC104", "LC105"), "the step does not read the labels"),
    **dict.fromkeys(("LC401", "LC402", "LC403", "LC404"), "shuffling also destroys the likeness of neighbouring rows"),
    **dict.fromkeys(("LC501", "LC502"), "the flaw does not raise the score"),
    **dict.fromkeys(("LC601", "LC602", "LC603"), "shuffling also destroys what the data give away"),
}
_CHOSEN, _TRAINED = {"LC301", "LC302", "LC303"}, {"LC201", "LC202", "LC203"}
"""These rules say that a score which chose something, or one on training rows, is given as the result."""
_MOST_FILES = 3


class ShuffleTest(NamedTuple):
    score: ScoreSite
    target: Target
    runs: list[Run]

    def skipped(self) -> list[Needed]:
        return [each for each in self.score.needed if not all(run.ran(each) for run in self.runs)]

    def is_void(self) -> bool:
        """Whether a score at chance could be owed to a step that never saw the shuffled labels."""
        return any(not each.finding or each.finding.code not in _WITHOUT_POWER for each in self.skipped())

    def judge(self, values: list[Value]) -> tuple[Figure | None, ShuffleVerdict]:
        figure, verdict = excess(values)
        if not (figure and figure.low and figure.low > 0):
            return figure, verdict
        cause = self._cause()
        return figure, cause if verdict == "above_chance" or cause in ("inner_score", "training_score") else verdict

    def _cause(self) -> ShuffleVerdict:
        """Why a score beats chance. That alone is no accusation: honest programs have their ways to do it."""
        skipped = [each.finding for each in self.skipped()]
        causes = {each.code for each in self.score.findings if each not in skipped and not self._no_power(each)}
        # One place may compute several scores, as in a loop over the training rows and the test rows.
        evaluations, holds_for = self.score.evaluations, all if causes else any
        if holds_for(each.score and each.score.search for each in evaluations) and not causes & _CHOSEN:
            return "inner_score"
        if holds_for(overlaps(each.fit.rows, each.rows) for each in evaluations) and not causes & _TRAINED:
            return "training_score"
        return "above_chance" if causes else "unexplained"

    def limits(self) -> Iterator[str]:
        for finding in self.score.findings:
            if cause := self._no_power(finding):
                yield f"This test has no power for {finding.code} at {where(finding.location)}: {cause}."

    def _no_power(self, finding: Finding) -> str | None:
        if finding.code not in _WITHOUT_POWER and _comes_before(finding, self.target):
            return "the step comes before the labels are shuffled"
        return _WITHOUT_POWER.get(finding.code)


def _comes_before(finding: Finding, target: Target) -> bool:
    """In the same file's top-level code, or in a script that ran earlier and left a file behind."""
    if any(step.role == "call" for step in finding.trace) or finding.code.startswith("LC3"):
        return False
    step, entry = finding.location, target[0].module.locate(target[0].node)
    if step.path != entry.path:
        return all(each.location.path != step.path for each in finding.trace if each.role == "scored")
    is_top_level = target[0].module.statement_of(target[0].node) in target[0].module.body
    return is_top_level and (step.cell or 0, step.line) < (entry.cell or 0, entry.line)


def skipped_note(step: Needed, run: Run) -> str:
    place = where(step.calls[0].location())
    name = f"The step at {place} ({step.finding.code})" if step.finding else f"The fit at {place}"
    certain = run.loaded(list(step.instead()))
    if not (files := (certain or run.loaded(None))[-_MOST_FILES:]):
        return f"{name} did not run, so these figures say nothing about it."
    return (
        f"{name} did not run, {'' if certain else 'perhaps '}because {', '.join(files)} "
        f"{'was' if len(files) == 1 else 'were'} loaded. What was saved keeps any leak that went into it, "
        "so this score is not cleared: move the saved result away, and measure again."
    )
