"""LC101 to LC105: one query, since the five differ only in what the step learned and which rows it saw."""

from __future__ import annotations

from collections.abc import Iterator

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.influence import Influence, influences, spares_final_score
from leakcheck.checks.repairs import repair
from leakcheck.checks.reporting import Stop, code, finding, graded, outcome
from leakcheck.checks.supervision import reads_labels_alone, used_labels
from leakcheck.findings import Finding
from leakcheck.record.events import Step
from leakcheck.record.provenance import Origin, learned, united
from leakcheck.record.rows import contains

_DEEDS = {
    "LC101": "chose features using the labels of rows that are later held out",
    "LC102": "computed features from the labels of rows that are later held out",
    "LC103": "was fitted on rows that are later held out",
    "LC104": "was computed over rows that are later held out",
    "LC105": "learned from the held-out rows alone, so they are prepared unlike the training rows",
}


def check(evaluations: Evaluations) -> Iterator[Finding]:
    reported = set()
    for rule, influence in classified(evaluations):
        severity, caveat = graded(influence.evaluation, spares_final_score(evaluations, influence))
        key = influence.step.at.site, rule
        if key in reported or (*key, severity) in reported:
            continue
        reported.add((*key, severity) if severity else key)
        step = influence.step
        subject = step.at.site.module.quote_subject(step.at.site.node, step.kind == "statistic")
        actor = f"`{step.name}` of `{subject}`" if step.kind == "statistic" and subject else f"`{step.name}`"
        message = f"{actor} {_DEEDS[rule]}{caveat if rule != 'LC105' else ''}"
        main = Stop(step.at, "learned", _label(rule, step, subject))
        yield finding(rule, message, repair(rule, influence), main, outcome(influence.evaluation), severity)


def _label(rule: str, step: Step, subject: str | None) -> str:
    if rule == "LC105":
        return f"learns from {code(subject, 'the held-out rows')} alone"
    labels = step.at.site.module.quote_target(step.at.site.node) if step.target and subject else None
    return f"learns from every row of {code(subject, 'its input')}" + (f" and `{labels}`" if labels else "")


def classified(evaluations: Evaluations) -> Iterator[tuple[str, Influence]]:
    """One flaw gets one rule: a step gets its gravest, and a filter made of several statistics gets one finding."""
    found = [
        (rule, each) for each in influences(evaluations) if each.step.kind != "resampling" and (rule := _rule(each))
    ]
    supervised = {each.step for rule, each in found if rule in ("LC101", "LC102")}
    # A filter is reported at its first statistic that reads both features and labels.
    filters = {each.step: (reads_labels_alone(each), each.step.at.serial) for rule, each in found if rule == "LC101"}
    for rule, influence in found:
        is_lesser = rule in ("LC103", "LC104") and influence.step in supervised
        if not (is_lesser or _joins_filter(influence, filters) or (rule == "LC105" and _may_fit_once(influence))):
            yield rule, influence


def _joins_filter(influence: Influence, filters: dict[Step, tuple[bool, int]]) -> bool:
    """Whether the step only went into a selection that is reported on another line."""
    step = influence.step
    applied_before = {mark.step for mark in step.inputs if type(mark) is Origin and mark.chooses}
    others = {
        each
        for each in filters.keys() - applied_before
        if each.at.site.node is not step.at.site.node and (step not in filters or filters[each] < filters[step])
    }
    return all(not others.isdisjoint(origin.chooses) for origin in influence.origins)


def _may_fit_once(influence: Influence) -> bool:
    """Whether the fit is behind a test, new at each call, that may well say "already fitted" the second time."""
    step, evaluation = influence.step, influence.evaluation
    steps = (mark.step for mark in evaluation.fit.inputs if type(mark) is Origin and mark.step)
    first = next((other for other in steps if other is not step and other.at.site.node is step.at.site.node), None)
    return step.kind == "transformer" and first is not None and step.guards != first.guards


def _rule(influence: Influence) -> str | None:
    step, origins = influence.step, influence.origins
    if used_labels(influence):
        evaluation = influence.evaluation
        if evaluation.score is None and all(source.purpose == "test" for source in evaluation.rows.sources()):
            return None  # a test file that is never scored has no labels to leak
        return "LC101" if step.kind == "selector" or all(origin.chooses for origin in origins) else "LC102"
    if step.is_total and influence.evaluation.fit.model.is_network:
        return None  # the degrees of a graph, all of whose nodes the model is meant to see
    saw_more = not contains(influence.evaluation.rows, step.rows)
    is_of_whole = saw_more and not (step.rows.is_divided() or any(each.is_held_out() for each in step.rows.sources()))
    fit = influence.evaluation.fit
    is_trained_with = any(
        type(mark) is Origin and mark.step is step for mark in learned(united(fit.inputs, fit.target))
    )
    if (influence.saw_training_rows or is_of_whole) and influence.evaluation.score is None and not is_trained_with:
        return None  # all that is known so far may well prepare the input of a forecast
    if not (influence.saw_training_rows or (is_trained_with and saw_more)):
        reaches = not influence.evaluation.prediction.inputs.isdisjoint(origins)
        # The program that trained an untraced model may have learned from these same rows, and shown nothing new.
        if influence.evaluation.fit.model.is_untraced and not all(s.is_held_out() for s in step.rows.sources()):
            return None
        is_model = step.kind == "model" or step.is_training
        return "LC105" if reaches and not (influence.evaluation.is_assumed or is_model) else None
    return "LC104" if step.kind == "statistic" else "LC103"
