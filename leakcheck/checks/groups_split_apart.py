"""LC403: the code shows several rows for each subject, and splits by row."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.exchangeability import clues, mixed, report
from leakcheck.findings import Finding
from leakcheck.record.events import Clue
from leakcheck.record.provenance import Origin, learned

_ADVICE = "keep each group on one side: GroupKFold, StratifiedGroupKFold or GroupShuffleSplit, with groups="


def check(evaluations: Evaluations) -> Iterator[Finding]:
    for evaluation, cut in mixed(evaluations):
        if cut.ignores_groups:
            message = f"{cut.name} is given `groups` but splits by row, so one group's rows land on both sides"
            yield report(evaluations, "LC403", evaluation, None, message, _ADVICE)
        elif clue := group_clue(evaluation):
            message = f"{cut.name} splits by row, so rows of one subject land on both sides"
            yield report(evaluations, "LC403", evaluation, clue, message, _ADVICE)


def group_clue(evaluation: Evaluation) -> Clue | None:
    cut = evaluation.cut
    if clues(evaluation, "one_each"):
        return None
    for clue in clues(evaluation, "group"):
        # A split inside the loop over recordings is a split of one recording.
        if not (cut and clue.slides and any(loop.over == "recordings" for loop in evaluation.split_at().loops)):
            return clue
    steps = {mark.step for mark in learned(evaluation.fit.inputs) if type(mark) is Origin and mark.step}
    for step in sorted(steps, key=lambda each: each.at.serial):
        is_same_table = set(step.rows.sources()) & set(evaluation.rows.sources())
        if step.subject and is_same_table and evaluation.can_follow(step):
            return Clue(step.at, "group", f"summarises several rows for each `{step.subject}`")
    # Loops over subjects and over something else give a row for each pair.
    looped = [s.cut for s in evaluation.rows.sides() if s.cut.loop and s.cut.loop not in evaluation.fit.at.loops]
    subject = next((each for each in looped if each.subject), None)
    if subject and len({each.loop for each in looped}) > 1:
        return Clue(subject.at, "group", f"each `{subject.subject}` gives several rows")
    return None
