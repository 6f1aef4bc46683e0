"""The rules: each reads the interpreter's record and yields findings."""

from leakcheck.checks import (
    early_stopping_on_held_out,
    fold_scores_as_independent,
    future_in_features,
    groups_split_apart,
    learned_outside_fold,
    non_nested_cv,
    resampling_before_split,
    shuffled_time_series,
    spatial_random_split,
    target_in_features,
    trained_on_held_out,
    training_score_only,
    tuned_on_held_out,
    unfinished_analysis,
    unstratified_rare_class,
)
from leakcheck.checks.evaluations import Evaluations
from leakcheck.findings import Finding

__all__ = ["Evaluations", "find_leaks"]

_CHECKS = (
    unfinished_analysis,
    learned_outside_fold,
    resampling_before_split,
    trained_on_held_out,
    training_score_only,
    target_in_features,
    non_nested_cv,
    tuned_on_held_out,
    early_stopping_on_held_out,
    shuffled_time_series,
    future_in_features,
    groups_split_apart,
    spatial_random_split,
    fold_scores_as_independent,
    unstratified_rare_class,
)


def find_leaks(evaluations: Evaluations) -> list[Finding]:
    """The most severe finding for each line, rule and chain of calls, since a suppression can stand on any call."""
    found: dict[object, Finding] = {}
    for module in _CHECKS if evaluations.record.predictions else _CHECKS[:1]:
        for finding in module.check(evaluations):
            place = finding.location
            calls = tuple(step.location for step in finding.trace if step.role == "call")
            key = place.path, place.cell, place.line, finding.code, calls
            if key not in found or (finding.severity == "error" and found[key].severity != "error"):
                found[key] = finding
    return list(found.values())
