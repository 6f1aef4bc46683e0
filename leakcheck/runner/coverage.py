"""Put together what each program saw of the ways from data to score."""

from collections.abc import Mapping
from pathlib import Path

from leakcheck.findings import Finding, Trail
from leakcheck.runner.outcome import Outcome


def standing_trails(outcomes: Mapping[Path, Outcome]) -> dict[Path, list[Trail]]:
    """Without the parts of trails that another program follows whole, and without any if no model is in sight."""
    reached = {place for outcome in outcomes.values() for place in outcome.coverage.reached}
    has_model = any(trail.is_evaluation for outcome in outcomes.values() for trail in outcome.coverage.trails)

    def stands(trail: Trail) -> bool:
        is_idle = not trail.is_evaluation and not has_model
        return reached.isdisjoint(trail.yields_to) and not (trail.yields_to and is_idle)

    return {program: list(filter(stands, outcome.coverage.trails)) for program, outcome in outcomes.items()}


def standing_findings(outcome: Outcome, trails: list[Trail]) -> list[Finding]:
    """Whether a trail ends, and whether a score is a model's only one, is for the program that has all of it to say."""
    lost = {place for trail in trails for place in trail.losses}
    yielded = {trail.end[-1] for trail in outcome.coverage.trails} - {trail.end[-1] for trail in trails}
    return [
        each
        for each in outcome.findings
        if (each.code != "LC003" or each.location.place in lost)
        and (each.code != "LC203" or each.location.place not in yielded)
    ]
