"""Learning steps that saw held-out rows and reached the model."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.checks.evaluations import Evaluation, Evaluations, reads_target, target_columns
from leakcheck.record.events import Clue, Step
from leakcheck.record.provenance import Origin, events, learned, raw
from leakcheck.record.rows import ONE_ROW, Rows, contains, without_warm_up


class Influence(NamedTuple):
    step: Step
    origins: list[Origin]
    """How the step's result is present in the features."""
    evaluation: Evaluation
    saw_training_rows: bool


def influences(evaluations: Evaluations) -> Iterator[Influence]:
    seen: set[object] = set()
    for evaluation in evaluations.held_out:
        fit = evaluation.fit
        if evaluation.is_assumed and evaluation.prediction.part and evaluations.overlaps(fit.rows, evaluation.rows):
            continue  # where the division was lost, every step seems to have seen both parts
        # A fit's own monitoring is a result only where there is no other, or where the leak is a large one.
        is_aside = evaluation.cut and evaluation.cut.is_inner and (not fit.target or evaluations.is_tested(fit))
        scaled_target = [m for m in learned(fit.target) if type(m) is Origin and m.step and m.step.rescales]
        marks = learned(evaluation.inputs()).union(scaled_target)
        situation = marks, fit.rows, evaluation.rows, fit.target, evaluation.score is None, evaluation.is_inner()
        arms = evaluation.prediction.at.arms
        in_arms = situation, fit, arms, evaluation.score and evaluation.score.at.arms
        if (in_arms if arms else situation) in seen:
            continue
        seen |= {situation, in_arms}
        has_windows = evaluation.has_windows()
        sources = fit.rows.sources() + evaluation.rows.sources()
        by_step: dict[Step, list[Origin]] = defaultdict(list)
        for mark in marks:
            if type(mark) is Origin and mark.step and (mark.only is None or not mark.only.isdisjoint(sources)):
                by_step[mark.step].append(mark)
        for step in sorted(by_step, key=lambda each: each.at.serial):
            origins = by_step[step]
            if is_aside and step.kind in ("statistic", "transformer"):
                continue
            rows = without_warm_up(step.rows, evaluation.rows) if has_windows else evaluation.rows
            read = _whatever_their_class(step, evaluation)
            is_of_scene = _saw_scene(step, evaluation)
            if (is_of_scene or _saw(evaluations, step, read, rows)) and _counts(step, origins, evaluation):
                saw_training_file = is_of_scene or (
                    fit.model.is_untraced and any(s.purpose == "train" for s in step.rows.sources())
                )
                yield Influence(step, origins, evaluation, saw_training_file or _saw(evaluations, step, read, fit.rows))


def _whatever_their_class(step: Step, evaluation: Evaluation) -> Rows:
    """A class has rows in every part of a split, unless the split itself goes by class."""
    by_class = [side for side in step.rows.sides() if side.cut.tested and (side.inside or not side.cut.picks_class)]
    if not by_class:
        return step.rows
    target, splitting = target_columns(evaluation.fit), {side.cut for side in evaluation.fit.rows.common_sides()}
    return step.rows.without(
        {s for s in by_class if s.cut not in splitting and reads_target(raw(s.cut.tested), target)}
    )


def _saw(evaluations: Evaluations, step: Step, read: Rows, rows: Rows) -> bool:
    if evaluations.overlaps(read, rows, True):
        return True
    # Rows that are groups of other rows: a summary within each group is part of making one row.
    parents = [source.parent for source in rows.sources() if source.parent]
    return step.summary is None and any(contains(step.rows, parent) for parent in parents)


def _saw_scene(step: Step, evaluation: Evaluation) -> bool:
    """Whether it saw all of an image from which the patches of both parts were cut, wherever their places came from."""
    if step.rows.sides() or not any(clue.kind == "place" and clue.slides for clue in events(evaluation.inputs(), Clue)):
        return False
    read = ({origin.source for origin in raw(each.inputs)} for each in (evaluation.fit, evaluation.prediction))
    return all(sources.issuperset(step.rows.sources()) for sources in read)


def _counts(step: Step, origins: list[Origin], evaluation: Evaluation) -> bool:
    if step.is_count or not evaluation.can_follow(step):
        return False
    if evaluation.fit.model.is_network and step.at.site.node is evaluation.fit.at.site.node:
        return False  # networks in a chain are one model
    if step.within:
        return _is_unit_modelled(step, evaluation)
    cut = evaluation.cut
    if cut and step.key_names and (cut.column_name in step.key_names or (cut.grouped and step.subject)):
        return False  # each group lies on one side of the split
    ours, theirs = step.rows.common_sides(), evaluation.rows.sides()
    if any(side.cut.loop and side.cut.loop not in evaluation.fit.at.loops for side in ours & theirs):
        return False  # it summarised one group at a time, and each summary became a row
    # Fitted on one fold's training rows and applied to the others: cross-fitting, not a leak into a later split.
    fold_loops = {loop for loop in step.at.loops if loop.over == "folds"}.difference(evaluation.prediction.at.loops)
    is_cross_fitted = bool(fold_loops) and any(
        side.cut.kind == "folds" or (side.cut.loop and not side.inside) for side in ours - theirs
    )
    return not is_cross_fitted or any(origin.chooses for origin in origins)


def spares_final_score(evaluations: Evaluations, influence: Influence) -> bool:
    score, cut = influence.evaluation.score, influence.evaluation.cut
    if cut and cut.is_inner:
        return evaluations.is_tested(influence.evaluation.fit) and any(
            evaluations.untouched_scores([influence.step.rows])
        )
    if score is None or score.search is None or not influence.evaluation.is_inner():
        return False
    return evaluations.is_confirmed(score.search) and any(evaluations.untouched_scores([influence.step.rows]))


def _is_unit_modelled(step: Step, evaluation: Evaluation) -> bool:
    """A step that saw one row, window or file matters only if that very one was then split or modelled."""
    innermost = next((loop for loop in reversed(step.at.loops) if not loop.unrolled), ONE_ROW.loop)
    if not step.within or innermost is not step.within.loop:
        return False
    if innermost.over == "recordings" and innermost in evaluation.fit.at.loops:
        return True
    if evaluation.cut is None or evaluation.split_at().serial < step.at.serial:
        return False
    return evaluation.cut.is_arbitrary() if step.within is ONE_ROW else innermost in evaluation.split_at().loops
