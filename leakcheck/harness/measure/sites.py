"""The places where the program computes a score, and the findings that touch each."""

import copy
from collections import defaultdict
from typing import NamedTuple

from leakcheck.checks import Evaluations, find_leaks
from leakcheck.checks.evaluations import Evaluation
from leakcheck.filters.selection import line_of
from leakcheck.findings import Finding, Location
from leakcheck.fixes.shapes import called
from leakcheck.harness.measure.loops import Level, Repetition, around, loops_around
from leakcheck.harness.measure.program import Program
from leakcheck.harness.measure.skipped import Needed, needed
from leakcheck.record.events import Score
from leakcheck.record.places import Site
from leakcheck.syntax import tree


class ScoreSite(NamedTuple):
    site: Site
    """The call that computes the score, or the test that counts a hit."""
    shown_at: Location
    """The same place, or where a search's best score is read."""
    through: tuple[Location, ...]
    """The calls that lead there. A helper that scores training rows for one caller is another site for the next."""
    evaluations: list[Evaluation]
    levels: list[Level]
    repetition: Repetition
    """What its values stand for, if the levels leave more than one."""
    findings: list[Finding]
    needed: list[Needed]

    @property
    def name(self) -> str:
        name = called(self.site.node)
        return "best_score_" if name == "fit" else name or "count"


def score_sites(program: Program) -> list[ScoreSite]:
    """In program order."""
    groups: dict[tuple[tree.Node, ...], list[tuple[Score, Evaluation]]] = defaultdict(list)
    for evaluation in program.evaluations.own:
        score = evaluation.score
        if score and not score.monitored and score.at.site.module.path in program.modules and _probed(score.at.site):
            calls = [call.node for call in score.at.site.calls() if call.is_call()]
            groups[*calls, score.at.site.node].append((score, evaluation))
    ordered = sorted(groups.values(), key=lambda group: min(score.at.serial for score, _ in group))
    return [_score_site(program, group[0][0], [evaluation for _, evaluation in group]) for group in ordered]


def _probed(site: Site) -> Site | None:
    if not isinstance(site.node, tree.AugmentedAssign):
        return site if site.is_call() else None
    # As in `if predicted == label: correct += 1`.
    branch, added = next(iter(around(site.module, site.node)), None), site.node.value
    if isinstance(branch, tree.If) and site.node in branch.body and isinstance(added, tree.Constant):
        test = branch.test
        return site._replace(node=test) if isinstance(test, tree.Compare) and test.operator in ("==", "!=") else None
    return None


def _score_site(program: Program, score: Score, evaluations: list[Evaluation]) -> ScoreSite:
    site, search = score.at.site, score.search
    is_search = search is not None and search.by_library and search.at.site.node is site.node
    reported = search.reported if search and is_search else None
    through = tuple(call.location() for call in site.calls() if call.is_call())
    shown_at = (reported.site if reported else site).location()
    findings = _touching(program, evaluations, {site.location(), shown_at}, score)
    site = _probed(site) or site
    steps = needed(program, findings, [each.fit.at.site for each in evaluations])
    loops = loops_around(site, score, evaluations[0].fit)
    return ScoreSite(site, shown_at, through, evaluations, *loops, findings, steps)


def _touching(program: Program, evaluations: list[Evaluation], places: set[Location], score: Score) -> list[Finding]:
    """A finding's trace names one score, so the rules are asked again as if there were no score but this."""
    alone: Evaluations = copy.copy(program.evaluations)
    alone.own, alone.held_out = evaluations, [each for each in evaluations if each.held_out]
    places = places | {choice.at.site.location() for choice in alone.record.choices if score in choice.scores}
    found = {
        line_of(finding)
        for finding in find_leaks(alone)
        if any(step.location in places for step in finding.trace if step.role in ("scored", "chosen"))
    }
    return [finding for finding in program.findings if line_of(finding) in found]
