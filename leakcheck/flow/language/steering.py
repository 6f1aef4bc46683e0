"""Conditions that compare scores: whether what their arms keep makes them a choice."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator, Instance, Store
from leakcheck.flow.domain.values import Items, OneOf, Value, flattened
from leakcheck.flow.journal import Journal, Overwritten
from leakcheck.flow.language.choosing import across_epochs, by_figures, candidates, choose, chosen
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import marked
from leakcheck.flow.language.scanning import has_literal
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Clue, Figure, Prediction, Score
from leakcheck.record.places import Site
from leakcheck.record.provenance import Mark, Marks, events, has


def watch_comparison(run: Interpreter, tested: Marks, is_of_row: bool) -> Callable[[list[Journal]], None] | None:
    """`if score > best:` is a choice if an arm keeps the score, or keeps one of the models compared."""
    known = _compared(tested, repeats=bool(run.loops))
    is_scored = any(not score.prediction.trains for score in events(tested, Score))
    is_figure = not known and not is_scored and (not is_of_row or has(tested, Figure)) and _orders(tested)
    if not known and not is_figure:
        return partial(_place_choices, run, run.site(), tested) if has(tested, Choice) else None
    node, sources = (
        run.node,
        frozenset[Mark](known) or frozenset(m for m in tested if isinstance(m, Prediction | Figure)),
    )

    def review(journals: list[Journal]) -> None:
        written = [(journal, place, value) for journal in journals for place, value in journal.bound.items()]
        has_rival = sum((clue.kind == "comparison") - (clue.kind == "bar") for clue in events(tested, Clue)) > 0
        keeps_score = any(
            _may_hold_best(run, journal.overwritten[place], has_rival)
            and not sources.isdisjoint(value.marks())
            and (type(value) is not Items or value.kind == "tuple" or (value.exact and value.born >= journal.began))
            for journal, place, value in written
        ) or any(_overwrites(journal, sources) for journal in journals)
        keeps_model = len(known) > 1 and any(type(value) is Estimator and value.fits for _, _, value in written)
        run.node = node
        fits = across_epochs(sources)
        stops = has_rival and _may_break(run, journals) and any(set(run.loops) <= set(fit.at.loops) for fit in fits)
        steers = stops or (fits and (_saves_weights(run, journals) or (has_rival and _saved_by(run, journals))))
        if (keeps_score or keeps_model or steers) and (scores := known or by_figures(run, sources)):
            _note_choice(run, amend(choose(run, scores, "the comparison"), stops=stops), journals)

    return review


def _may_hold_best(run: Interpreter, written: Overwritten, has_rival: bool) -> bool:
    """A variable of one call, under a test such as `if hits > 0:`, is a step in working a score out."""
    if written.store is not run.scope.names:
        return True
    is_of_one_pass = type(written.store) is Store and any(written.store.born > loop.began for loop in run.loops[-1:])
    return written.before is not None and (has_rival or not is_of_one_pass)


def _place_choices(run: Interpreter, site: Site, tested: Marks, journals: list[Journal]) -> None:
    """`if score == max(history):` is where the best epoch is kept, wherever the best was worked out."""
    for choice in events(tested, Choice):
        if choice.kind == "epoch" and choice.at.loops[-1:] == run.loops[-1:] and _may_break(run, journals):
            amend(choice, stops=True)  # as when a counter of bad epochs runs out
        is_extreme = choice.kind == "epoch" and choice.at.site.is_call() and not choice.by_library
        keeps_figure = any(has(value.marks(), Score, Figure) for each in journals for value in each.bound.values())
        if is_extreme and not choice.keeps_weights and (keeps_figure or _keeps_weights(run, journals)):
            amend(choice, at=choice.at._replace(site=site), name="the comparison", is_figure_only=False)
            _note_choice(run, choice, journals)
        elif choice.kind == "setting" and choice.is_figure_only and _keeps_candidate(journals):
            amend(choice, is_figure_only=False)


def _may_break(run: Interpreter, journals: list[Journal]) -> bool:
    """Whether an arm ends the current loop, if only under a further condition."""
    when, loops = run.last_break
    return when >= journals[0].began and loops == run.loops


def _keeps_candidate(journals: list[Journal]) -> bool:
    kept = (
        leaf
        for each in journals
        for value in (*each.bound.values(), *each.edited.values())
        for leaf in flattened(value)
    )
    return any(type(leaf) is Estimator and leaf.fits for leaf in kept)


def _keeps_weights(run: Interpreter, journals: list[Journal]) -> bool:
    return _saves_weights(run, journals) or _holds_model(value for each in journals for value in each.bound.values())


def _saves_weights(run: Interpreter, journals: list[Journal]) -> bool:
    return _holds_model(_saved_by(run, journals))


def _saved_by(run: Interpreter, journals: list[Journal]) -> list[Value]:
    return [file.value for versions in run.files.values() for file in versions if file.serial > journals[0].began]


def _holds_model(values: Iterable[Value]) -> bool:
    return any(isinstance(leaf, Estimator | Instance) for value in values for leaf in flattened(value))


def _overwrites(journal: Journal, sources: Marks) -> bool:
    """Whether the arm put the score in place of an item of a list, as in `best[0] = score`."""
    pairs = ((journal.originals[value], edited) for value, edited in journal.edited.items())
    return any(
        type(old) is Items
        and type(new) is Items
        and new.exact
        and len(old.items) == len(new.items)
        and not sources.isdisjoint(new.marks() - old.marks())
        for old, new in pairs
    )


def _note_choice(run: Interpreter, choice: Choice, journals: list[Journal]) -> None:
    began, scores = journals[0].began, frozenset(choice.scores)
    for journal in journals:
        for place, value in journal.bound.items():
            is_score = (
                not scores.isdisjoint(value.marks())
                or not isinstance(value, Data)
                or not has(value.marks(), Figure, Prediction)
            )
            journal.bound[place] = chosen(value if is_score else marked(value, scores), choice)
        for edited in journal.edited.values():
            if type(edited) is Items:
                edited.own |= (
                    {choice, *scores} if _overwrites(journal, scores | {s.prediction for s in scores}) else {choice}
                )
    for versions in run.files.values():
        versions[:] = [f._replace(value=chosen(f.value, choice)) if f.serial > began else f for f in versions]
    amend(choice, keeps_weights=_keeps_weights(run, journals))
    alike = (each for score in choice.scores for each in score.prediction.scores if each.rows == score.rows)
    moments = (at for score in alike for at in (score.shown, score.prediction.figure_shown))
    shown = [at for at in moments if at and at.serial > began]
    amend(choice, reported=next(iter(shown), choice.reported))


def picked_by_comparison(run: Interpreter, tested: Marks, result: Value) -> Value:
    """`a if score_a > score_b else b`, or `score if score > best else best`."""
    scores = _compared(tested, repeats=True)
    if len(scores) > 1 and type(result) is OneOf and any(type(option) is Estimator for option in result.options):
        return chosen(result, choose(run, scores, "the comparison"))
    if (
        run.loops
        and _orders(tested)
        and not has_literal(run.node)
        and type(result) is Rowless
        and has(result.marks(), Score, Figure)
    ):
        scores = scores or by_figures(run, frozenset(events(tested, Figure)))
        return chosen(result, amend(choose(run, scores, "the comparison"), is_figure_only=True)) if scores else result
    return result


def _compared(tested: Marks, repeats: bool) -> list[Score]:
    """The scores that a condition puts in order. Outside a loop, only those of several models can be."""
    scores = candidates(tested) if _orders(tested) else []
    return scores if repeats or len({score.prediction.fits[-1].model for score in scores}) > 1 else []


def _orders(tested: Marks) -> bool:
    return any(clue.kind == "comparison" for clue in events(tested, Clue))
