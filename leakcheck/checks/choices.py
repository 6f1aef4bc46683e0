"""Choices that were made on held-out rows, with no other rows scored afterwards."""

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.flow.record import Choice


def unconfirmed(evaluations: Evaluations, kind: str) -> Iterator[tuple[Choice, Evaluation]]:
    held_out = {each.score: each for each in evaluations.all if each.held_out}
    for choice in evaluations.record.choices:
        used = next((held_out[score] for score in choice.scores if score in held_out), None)
        if choice.kind != kind or used is None or evaluations.is_confirmed(choice):
            continue
        # Rows that a caller handed in may be just the part that it keeps for tuning.
        if not used.rows.is_kind("argument"):
            yield choice, used


def is_cross_validated(choice: Choice, used: Evaluation) -> bool:
    """Whether the scores compared were each over all folds."""
    cut = used.cut
    if cut is None or not cut.at.loops or cut.at.loops[-1].over != "folds" or cut.at.loops[-1] in choice.at.loops:
        return False
    # A threshold that is tuned on finished out-of-fold predictions is tuned on held-out rows.
    refits = any(loop.over == "other" for loop in used.fit.at.loops)
    return (
        refits
        or used.score is None
        or not (used.score.is_curve or used.score.at.loops)
        or (choice.by_library and not used.score.at.loops)
    )


def rescorings(evaluations: Evaluations, choice: Choice) -> list[Evaluation]:
    """Later scores of the winner on rows that took part in choosing it."""
    return [
        each
        for each in evaluations.held_out
        if each.score
        and each.score not in choice.scores
        and not each.score.monitored
        and (choice in each.score.choices or choice in each.fit.choices)
        and any(evaluations.overlaps(score.rows, each.rows) for score in choice.scores)
    ]
