"""What the data rules saw in a run, as findings. They name columns and row numbers, and never a value."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from leakcheck.catalogue import RULES
from leakcheck.checks.evaluations import Evaluation
from leakcheck.checks.reporting import Stop, finding, graded, outcome
from leakcheck.findings import Finding
from leakcheck.harness.measure.program import Program, where
from leakcheck.harness.measure.runs import Run
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.harness.measure.watches import before_saving
from leakcheck.record.places import Site
from leakcheck.report.text import counted, listed

Facts = dict[str, Any]

_SAME_FLAW = {
    "LC601": {"LC201", "LC202", "LC401", "LC403"},
    "LC602": {"LC201", "LC401", "LC403"},
    "LC603": {"LC102", "LC204", "LC402"},
}
"""The rules of `check` that report the cause of what a data rule sees."""
_HELP = {
    "LC601": "remove the copies before the split, or keep each row and its copies on one side of it",
    "LC602": "split by that column, with `GroupKFold` or `GroupShuffleSplit`",
    "LC603": "find out whether the feature is known before the target is, and drop it if it is not",
}
_LABELS = {
    "LC601": "scores rows that have copies in training",
    "LC602": "scores subjects that are also in training",
    "LC603": "rests on one feature",
}


class DataCheck(NamedTuple):
    score: ScoreSite
    rows: int = 0
    """The scored rows that were looked at."""
    findings: Sequence[Finding] = ()
    """Those that the configuration and the comments leave."""
    gaps: Sequence[str] = ()
    """What was not checked, and why."""


class DataChecks:
    """Several scores of the same predictions share a finding, which stands on the first."""

    def __init__(self, program: Program, scores: Sequence[ScoreSite], run: Run) -> None:
        self._program, self._run = program, run
        self.evidence: dict[Finding, Facts] = {}
        self.checks = [self._check(score) for score in scores]
        self.findings, self.suppressed = program.selected(self.evidence)

    def touching(self, score: ScoreSite) -> list[Finding]:
        return [finding for each in self.checks if each.score is score for finding in each.findings]

    def _check(self, score: ScoreSite) -> DataCheck:
        events = [event for event in self._run.inspections(score) if "found" in event]
        if not events:
            return DataCheck(score, gaps=[f"Not checked: {self._run.why_not_inspected(score)}."])
        reported = _reported_in_code(score)
        findings = [
            self._finding(score, code, facts | {"examined": event["examined"], "model": event["model"]})
            for event in events
            for code, facts in event["found"].items()
            if not _SAME_FLAW[code] & reported
        ]
        is_unmatched = any(event["is_unmatched"] for event in events)
        gaps = ["Not checked for LC602: its rows could not be found in a loaded table."] * is_unmatched
        return DataCheck(score, max(event["examined"] for event in events), self._program.selected(findings)[0], gaps)

    def _finding(self, score: ScoreSite, code: str, facts: Facts) -> Finding:
        facts = _with_places(facts, self._run.tables)
        found = next((each for each in self.evidence if self.evidence[each] == facts), None)
        found = found or _finding(self._program, score, code, facts)
        self.evidence[found] = facts
        return found


def _reported_in_code(score: ScoreSite) -> set[str]:
    """Not counting what went into a saved table: mending that code would leave the table as it is."""
    saved = {each.at.site.location().place for each in before_saving(each.fit for each in score.evaluations)}
    return {each.code for each in score.findings if each.location.place not in saved}


def _with_places(facts: Facts, tables: Sequence[Site]) -> Facts:
    def placed(row: Facts) -> Facts:
        return row | {"table": None if row["table"] is None else where(tables[row["table"]].location())}

    examples = [{side: placed(row) for side, row in pair.items()} for pair in facts.get("examples", ())]
    return facts | {"examples": examples} if examples else facts


def _finding(program: Program, score: ScoreSite, code: str, facts: Facts) -> Finding:
    evaluation = next((each for each in score.evaluations if each.held_out), score.evaluations[0])
    assert evaluation.score
    search = evaluation.score.search
    severity, scope = graded(evaluation, bool(search and program.evaluations.is_confirmed(search)))
    message = {"LC601": _copies, "LC602": _subjects, "LC603": _giveaway}[code](facts) + scope
    at = search.reported if search and search.reported and score.name == "best_score_" else evaluation.score.at
    main = Stop(at, "scored", _LABELS[code])
    return finding(code, message, _HELP[code], main, _stops(evaluation), severity or RULES[code].severity)


def _stops(evaluation: Evaluation) -> Iterator[Stop]:
    yield from (
        stop._replace(label="holds the scored rows out") for stop in outcome(evaluation) if stop.role == "split"
    )
    yield Stop(evaluation.fit.at, "fitted", "fits the model")


def _copies(facts: Facts) -> str:
    kind = "an exact copy" if facts["exact"] == facts["rows"] else "a near copy" if not facts["exact"] else "a copy"
    first = facts["examples"][0]
    example = f"{_row(first['scored'], 'scored')} repeats {_row(first['training'], 'training')}"
    return (
        f"{_share(facts)} have {kind} among the training rows, against {facts['by_chance']:,.0f} by chance "
        f"({example}); {_cost(facts, 'without the copies')}"
    )


def _row(row: Facts, side: str) -> str:
    return f"row {row['row']} of the table at {row['table']}" if row["table"] else f"{side} row {row['row']}"


def _subjects(facts: Facts) -> str:
    return (
        f"{_column(facts['column'])} names {counted(facts['groups'], 'group')} of alike rows, and {_share(facts)} have "
        f"theirs in training: {facts['nearest']:,} are nearest to a row of their own group, against "
        f"{facts['by_chance']:,.0f} by chance; {_cost(facts, 'split by that column')}"
    )


def _giveaway(facts: Facts) -> str:
    name, *others = map(_column, facts["columns"])
    subject = {"missing": f"whether {name} is missing", "row number": f"{name}, which numbers the rows,"}
    more = " and more" if others[3:] else ""
    alike = f", as {'do' if others[1:] else 'does'} {listed(others[:3])}{more}" if others else ""
    cost = _cost(facts, "without them" if others else "without it")
    return (
        f"{subject.get(facts['through'], name)} alone predicts the target on {facts['rows']:,} held-out rows, with "
        f"{1 - facts['skill']:.1%} of a blind guess's error{alike}; {cost}"
    )


def _column(name: str | int) -> str:
    return f"column {name}" if isinstance(name, int) else f"`{name}`"


def _share(facts: Facts) -> str:
    return f"{facts['rows']:,} of {facts['examined']:,} scored rows"


def _cost(facts: Facts, remedy: str) -> str:
    cost = facts["cost"]
    before, after = (f"{cost[key]:z.{digits}f}" for digits in [_decimals(cost)] for key in ("before", "after"))
    metric = f"a nearest-neighbour model's {cost['metric']}" if cost["is_stand_in"] else cost["metric"]
    return f"{remedy}, {metric} goes from {before} to {after}"


def _decimals(cost: Facts) -> int:
    return next((digits for digits in range(2, 10) if abs(cost["before"] - cost["after"]) >= 2 / 10**digits), 10)
