"""Put together what each program saw of the ways from data to score."""

from collections.abc import Callable, Mapping
from pathlib import Path

from leakcheck.findings import Finding, Place, Trail
from leakcheck.project.encoding import decode_path
from leakcheck.report.result import LostTrack, ProgramSummary, Status, Summary
from leakcheck.runner.outcome import Outcome


def standing_trails(outcomes: Mapping[Path, Outcome], has_other_model: Callable[[], bool]) -> dict[Path, list[Trail]]:
    """Without the parts of trails that another program follows whole, and without any if no model is in sight."""
    reached = {place for outcome in outcomes.values() for place in outcome.coverage.reached}
    trails = [trail for outcome in outcomes.values() for trail in outcome.coverage.trails]
    has_model = any(trail.is_evaluation for trail in trails) or (bool(trails) and has_other_model())

    has_evaluation = any(trail.is_evaluation and not trail.is_helper for trail in trails)

    def stands(trail: Trail) -> bool:
        is_idle = (not trail.is_evaluation and not has_model) or (trail.is_helper and has_evaluation)
        return reached.isdisjoint(trail.yields_to) and not (trail.yields_to and is_idle)

    return {program: list(filter(stands, outcome.coverage.trails)) for program, outcome in outcomes.items()}


def standing_findings(outcome: Outcome, trails: list[Trail]) -> list[Finding]:
    """What lies on a part of a trail is for the program that has all of it to say, since it knows the arguments."""
    lost = {place for trail in trails for place in trail.losses}
    yielded = {trail.end[-1] for trail in outcome.coverage.trails if trail.yields_to}
    yielded.difference_update(trail.end[-1] for trail in (trails if yielded else ()))
    return [
        each
        for each in outcome.findings
        if (each.code != "LC003" or each.location.place in lost)
        and (each.code == "LC003" or not yielded or yielded.isdisjoint(step.location.place for step in each.trace[-1:]))
        and (each.code != "LC203" or each.location.place not in yielded)
    ]


def summarise(trails: Mapping[Path, list[Trail]], statuses: Mapping[tuple[Path, Place], Status]) -> Summary:
    """`statuses` tells what became of each program's LC003 findings."""
    programs = []
    for program, own in sorted(trails.items(), key=lambda item: str(item[0])):
        if own:
            losses = (
                LostTrack(decode_path(path), cell or None, line, statuses[program, (path, cell, line)])
                for path, cell, line in sorted({place for trail in own for place in trail.losses})
            )
            programs.append(ProgramSummary(program, *_count(own), tuple(losses)))
    every = [trail for own in trails.values() for trail in own]
    evaluations, followed = _count(every)
    others = {place for trail in every for place in trail.losses}
    others.difference_update(*(trail.losses for trail in every if trail.is_evaluation))
    return Summary(
        evaluations=evaluations, evaluations_followed=followed, other_losses=len(others), programs=tuple(programs)
    )


def _count(trails: list[Trail]) -> tuple[int, int]:
    """The evaluations, and those that every trail to them follows."""
    ends = {trail.end for trail in trails if trail.is_evaluation}
    return len(ends), len(ends.difference(trail.end for trail in trails if trail.is_evaluation and trail.losses))
