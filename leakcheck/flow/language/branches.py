"""Running every arm of an undecided branch from the same state, and joining what they leave."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.values import Value
from leakcheck.flow.journal import Exit, Journal
from leakcheck.flow.language.interpreter import Interpreter

_MILDEST_FIRST: tuple[Exit, ...] = (None, "continue", "break", "return", "raise")


def explore(
    run: Interpreter,
    arms: Sequence[Callable[[], Exit]],
    branch: Hashable = None,
    review: Callable[[list[Journal]], None] | None = None,
) -> Exit:
    branch = object() if branch is None else branch
    outer_journal, outer_arms = run.journal, run.arms
    journals = []
    try:
        for index, arm in enumerate(arms):
            run.serial += 1
            run.journal = journal = Journal(run.serial)
            run.arms = (*outer_arms, (branch, index))
            journal.exit = arm()
            journal.undo()
            journals.append(journal)
    finally:
        run.journal, run.arms = outer_journal, outer_arms
    if review:
        review(journals)
    _merge(run, [journal for journal in journals if journal.exit != "raise"] or journals)
    going_on = [index for index, journal in enumerate(journals) if journal.exit is None]
    if len(going_on) == 1 and any(journal.exit in ("return", "continue") for journal in journals):
        # What follows an early exit belongs to the other arm.
        run.arms = (*outer_arms, (branch, going_on[0]))
    return min((journal.exit for journal in journals), key=_MILDEST_FIRST.index)


def either(run: Interpreter, choices: Sequence[Callable[[], Value]], branch: Hashable = None) -> Value:
    results: list[Value] = []
    node = run.node

    def arm(choice: Callable[[], Value]) -> Exit:
        run.node = node
        results.append(choice())
        return None

    explore(run, [partial(arm, choice) for choice in choices], branch)
    return join(results)


def _merge(run: Interpreter, journals: list[Journal]) -> None:
    going_on = [journal for journal in journals if journal.exit != "return"] or journals
    for place, (store, key, before) in {p: b for journal in journals for p, b in journal.bindings.items()}.items():
        # An arm that returned has no more use for the function's own variables.
        relevant = going_on if store is run.scope.names else journals
        if values := [value for journal in relevant if (value := journal.bound.get(place, before)) is not None]:
            run.bind(store, key, join(values))
    for data in {data: None for journal in journals for data in journal.edited}:
        joined = join([journal.edited.get(data, data) for journal in going_on])
        if isinstance(joined, Data) and joined is not data:
            if run.journal:
                run.journal.note_table(data)
            data.become(joined)
