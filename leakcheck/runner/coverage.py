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
        return not (trail.is_partial and (trail.end[-1] in reached or is_idle))

    return {program: list(filter(stands, outcome.coverage.trails)) for program, outcome in outcomes.items()}


def standing_findings(outcome: Outcome, trails: list[Trail]) -> list[Finding]:
    lost = {place for trail in trails for place in trail.losses}
    return [each for each in outcome.findings if each.code != "LC003" or each.location.place in lost]
