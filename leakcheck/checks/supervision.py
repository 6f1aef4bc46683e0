"""Whether a learning step made use of the labels."""

from __future__ import annotations

from leakcheck.checks.evaluations import Evaluation, reads_target, target_columns
from leakcheck.checks.influence import Influence
from leakcheck.record.events import Step
from leakcheck.record.provenance import NO_MARKS, Origin, is_named, raw
from leakcheck.record.rows import Side, contains, overlaps


def used_labels(influence: Influence) -> bool:
    step, evaluation = influence.step, influence.evaluation
    if step.kind in ("selector", "encoder"):
        return True
    target = _target(evaluation)
    chooses = all(origin.chooses for origin in influence.origins)
    if step.kind != "statistic":
        # A model of another column is an imputer; an unknown transformer may have been handed labels that it ignores.
        regresses_on_labels = (
            chooses and step.kind == "model" and reads_target(_plain(raw(step.inputs), target), target)
        )
        return regresses_on_labels or ((chooses or not step.is_guessed) and reads_target(raw(step.target), target))
    keys = [*raw(step.keys or NO_MARKS), *(o for side in _own_sides(step, evaluation) for o in raw(side.cut.tested))]
    if reads_target(_plain(keys, target), target) or (chooses and not keys and _contrasts_groups(influence)):
        return True
    if chooses:
        return not step.is_marginal and reads_target(_plain(influence.origins, target), target)
    if step.keys is not None or keys:
        return reads_target(influence.origins, target)
    # A mean of the target that is a feature's value. One that scales the target's own lags is not that.
    is_own_column = any(origin.covers(each) for origin in raw(evaluation.fit.inputs) for each in target)
    return (
        not is_own_column
        and all(map(is_named, influence.origins))
        and reads_target(influence.origins, target)
        and len({o.column for o in influence.origins}) == 1
    )


def _target(evaluation: Evaluation) -> list[Origin]:
    target = target_columns(evaluation.fit)
    # A test file has the target under the same name.
    other_files = set(evaluation.rows.sources()).difference(evaluation.fit.rows.sources())
    return target + [o._replace(source=source) for source in other_files for o in target if is_named(o)]


def _plain(origins: list[Origin], target: list[Origin]) -> list[Origin]:
    """Without those that read the target only by reading every column of its table."""
    return [o for o in origins if is_named(o) or any(o.column == each.column for each in target)]


def _own_sides(step: Step, evaluation: Evaluation) -> frozenset[Side]:
    sides = frozenset[Side]().union(*[rows.common_sides() for rows in step.samples or (step.rows,)])
    return sides - evaluation.rows.common_sides() - evaluation.fit.rows.common_sides()


def _contrasts_groups(influence: Influence) -> bool:
    """Whether features were ranked by how two groups of training rows differ.

    Groups that no column defines, such as the first 30 rows or the patients' file, are the classes by another route.
    """
    step, training = influence.step, influence.evaluation.fit.rows
    peers = {peer for origin in influence.origins for peer in origin.chooses if peer.name == step.name}
    groups = {rows.with_grain() for peer in peers for rows in peer.samples or (peer.rows,)}
    groups = {rows for rows in groups if overlaps(rows, training, True)}
    return any(not contains(a, b) and not contains(b, a) for a in groups for b in groups)


def reads_labels_alone(influence: Influence) -> bool:
    target = {(origin.source, origin.column) for origin in _target(influence.evaluation)}
    return all((origin.source, origin.column) in target for origin in influence.origins)
