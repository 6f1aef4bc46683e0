"""Running every arm of an undecided branch from the same state, and joining what they leave."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import OneOf, Value
from leakcheck.flow.journal import Exit, Journal, Place, reconcile
from leakcheck.flow.language import gates
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.state import Test
from leakcheck.record.events import Clue, Score
from leakcheck.record.places import PathCondition
from leakcheck.record.provenance import events

_MILDEST_FIRST: tuple[Exit, ...] = (None, "continue", "break", "return", "raise")


def explore(
    run: Interpreter,
    arms: Sequence[Callable[[], Exit]],
    branch: Hashable = None,
    review: Callable[[list[Journal]], None] | None = None,
) -> Exit:
    branch = object() if branch is None else branch
    outer_journal, outer_arms, outer_tests = run.journal, run.arms, run.tests
    if isinstance(branch, Data):
        run.tests += (Test(branch, run.serial + 1),)
    journals, is_reviewed = [], bool(review or (outer_journal and outer_journal.is_reviewed))
    is_steady = gates.is_steady(run, branch)
    try:
        for index, arm in enumerate(arms):
            run.serial += 1
            own: PathCondition = ((branch, index), (run.serial, 0))[: 2 if outer_arms and is_steady else 1]
            run.journal = journal = Journal(run.serial, own, is_reviewed=is_reviewed)
            run.arms = (*outer_arms, *run.implied.get(own[0], ()), *own)
            journal.exit = arm()
            journal.undo()
            journals.append(journal)
    finally:
        run.journal, run.arms, run.tests = outer_journal, outer_arms, outer_tests
    if review:
        review(journals)
    _merge(run, branch, [journal for journal in journals if journal.exit != "raise"] or journals, is_steady)
    exits = [journal.exit for journal in journals]
    if exits.count(None) == 1 and ("return" in exits or "continue" in exits):
        # What follows an early exit belongs to the other arm.
        own = journals[exits.index(None)].arms
        run.arms = (*outer_arms, *run.implied.get(own[0], ()), *own)
    return _mildest(exits)


def _mildest(exits: list[Exit]) -> Exit:
    return None if None in exits else min(exits, key=_MILDEST_FIRST.index)


def either(run: Interpreter, choices: Sequence[Callable[[], Value]], branch: Hashable = None) -> Value:
    results: list[Value] = []
    node = run.node

    def arm(choice: Callable[[], Value]) -> Exit:
        run.node = node
        results.append(choice())
        return None

    explore(run, [partial(arm, choice) for choice in choices], branch)
    joined = _alternatives(run, results)
    by_arm: dict[PathCondition, Value] = {((branch, index),): each for index, each in enumerate(results)}
    return gates.gated(joined, branch, by_arm) if type(joined) is OneOf else joined


def _merge(run: Interpreter, branch: Hashable, journals: list[Journal], is_steady: bool) -> None:
    if not [journal for journal in journals if journal.overwritten or journal.edited]:
        return
    mildest = _mildest([journal.exit for journal in journals])
    # A function's own variables go on only from the arms that do, and rejoin the others at the end of a loop's pass.
    going_on = [journal for journal in journals if journal.exit == mildest]
    jumping = [journal for journal in journals if journal.exit not in (mildest, "return")]
    places = {place: each for journal in journals for place, each in journal.overwritten.items()}
    left = {}
    for place, (store, key, before) in places.items():
        left[place] = _left_in(place, before, going_on if store is run.scope.names else journals)
        if jumping and store is run.scope.names:
            run.jumped += [(str(key), journal.bound[place]) for journal in jumping if place in journal.bound]
    for value in {value: None for journal in journals for value in journal.edited}:
        versions = [journal.edited.get(value) or value.version() for journal in journals]
        reconcile(run.edit(value), journals)
        run.joined(value, versions)
    for place, (store, key, _) in places.items():
        values = list(dict.fromkeys(left[place].values()))
        joined = _alternatives(run, values) if values else None
        if joined and (is_steady or all(place in journal.overwritten for journal in journals)):
            gates.gated(joined, branch, left[place])
        run.bind(store, key, joined and run.joined(joined, values))


def _alternatives(run: Interpreter, values: list[Value]) -> Value:
    """Where each arm left a score of its own, a run has just one of them, unlike scores that are mixed up."""
    joined = join(values)
    if run.record.scores and type(joined) is Rowless and len(values) > 1:
        each = [{score.prediction.rows.regions for score in events(value.marks(), Score)} for value in values]
        if all(len(rows) == 1 for rows in each) and any(rows != each[0] for rows in each):
            return joined.adding(frozenset({Clue(run.now(), "either", "one score or another")}))
    return joined


def _left_in(place: Place, before: Value | None, journals: list[Journal]) -> dict[PathCondition, Value]:
    """What each arm left in a place. Different tables are taken as they were in their own arms."""
    held = {j: value for j in journals if (value := j.bound.get(place) if place in j.overwritten else before)}
    if len(distinct := set(held.values())) < 2:
        return {j.arms: value for j, value in held.items()}
    edited = [
        value for journal in journals for value in distinct if value in journal.edited and isinstance(value, Data)
    ]
    return {j.arms: (j.edited.get(each) or each.version()) if each in edited else each for j, each in held.items()}
