"""Library calls that pick the best of several scores."""

from __future__ import annotations

from leakcheck.flow.domain.data import Rowless
from leakcheck.flow.domain.values import NONE, Arguments, Handle, Items, Mapping, Value
from leakcheck.flow.effects.invocation import Invocation, effect
from leakcheck.flow.language import choosing
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice
from leakcheck.record.provenance import NO_MARKS, events, without_raw


@effect(
    "optimise",
    "Searches for an objective's best value.",
    "objective:0 arguments:args rounds:n_trials:max_evals",
    "by_name prints_best logs_score",
)
def _optimise(call: Invocation) -> Value:
    """Calls an objective again and again, and keeps the best of what it returns."""
    run, objective = call.run, call.given("objective")
    if type(call.receiver) is Handle:
        objective = objective or call.receiver.made.given("objective")
    if objective is None:
        return Rowless()
    extra = call.given("arguments")
    given = [Rowless(), *(extra.items if type(extra) is Items else [])]
    node = run.node
    run.last_return, earlier = None, len(run.record.scores)
    with run.loop():
        by_name = call.flag("by_name")
        result = run.call(objective, Arguments([], {}, NO_MARKS) if by_name else Arguments(given, {}))
    site, run.node = run.last_return, node
    marks = result.marks()
    if call.flag("logs_score"):
        logged = [score for score in run.record.scores[earlier:] if score.shown]
        marks, site = frozenset(logged[-1:]), next((s.shown.site for s in reversed(logged) if s.shown), None)
    scores = choosing.candidates(marks)
    if not scores or call.constant("rounds") == 1:
        return Rowless(without_raw(result.marks()))
    choice = choosing.choose(run, scores, f"`{call.name}`", of_settings=True)
    amend(choice, by_library=True, at=choice.at._replace(site=site or choice.at.site))
    if call.flag("prints_best"):
        amend(choice, reported=choice.at)
    if call.receiver:
        call.receiver.own |= {choice}
    return Rowless(frozenset({choice}))


@effect("steer", "Tells a schedule an epoch's score.", "", "keeps_best")
def _steer(call: Invocation) -> Value:
    """A scheduler or a study that is told each round's score. One that `keeps_best` gives that score and its round."""
    marks = call.arguments.marks()
    if call.flag("keeps_best") and (scores := choosing.candidates(marks) or choosing.by_figures(call.run, marks)):
        choice = choosing.choose(call.run, scores, f"`{call.name}`")
        amend(choice, keeps_weights=True)
        return Items([Rowless(frozenset({choice, *scores})), Rowless()], "tuple")
    if scores := choosing.candidates(marks):
        is_study = type(call.receiver) is Handle and call.receiver.role == "study"
        choice = choosing.choose(call.run, scores, "the study" if is_study else "the learning-rate schedule", is_study)
        amend(choice, by_library=is_study)
        if call.receiver:
            call.receiver.own |= {choice}
    return NONE


@effect("tuned_settings", "The winning settings, or `several` that may win.", "", "several")
def _tuned_settings(call: Invocation) -> Value:
    settings = chosen_settings(call.receiver or NONE)
    return Items([settings], exact=False) if call.flag("several") else settings


def chosen_settings(search: Value) -> Mapping:
    settings = Mapping()
    settings.exact, settings.own = False, frozenset(events(search.own, Choice))
    return settings
