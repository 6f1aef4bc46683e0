"""Choices that were made on held-out rows, with no other rows scored afterwards."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.parts import is_of_test_part, purpose
from leakcheck.record.events import Choice
from leakcheck.record.places import exclusive


def unconfirmed(evaluations: Evaluations, kind: str) -> Iterator[tuple[Choice, Evaluation]]:
    held_out = {each.score: each for each in evaluations.all if each.held_out or _is_watched(each)}
    choices = [choice for choice in evaluations.record.choices if choice.kind == kind]
    confirmed: dict[Hashable, list[Choice]] = defaultdict(list)
    for choice in filter(evaluations.is_confirmed, choices):
        for key in _subjects(choice):
            confirmed[key].append(choice)
    extremes = {(choice.takes_lowest, *choice.scores) for choice in choices if choice.is_figure_only}
    for choice in choices:
        used = next((held_out[score] for score in choice.scores if score in held_out), None)
        is_range = choice.is_figure_only and (not choice.takes_lowest, *choice.scores) in extremes
        is_for_one_row = any(loop.over == "rows" for loop in choice.at.loops[-1:])
        alike = (other for key in _subjects(choice) for other in confirmed[key])
        if (
            used is None
            or is_range
            or (kind == "setting" and choice.by_library and is_for_one_row)
            or any(kind == "setting" or not exclusive(o.at.arms, choice.at.arms) for o in alike)
        ):
            continue
        # Rows that a caller handed in, or a training file whose winner is saved, may be one stage of a longer job.
        is_prepared = any(side.cut.at.linked for side in used.rows.sides())
        is_training_part = is_prepared or all(
            s.purpose == "train" and not s.has_known_path for s in used.rows.sources()
        )
        is_search = choice.kind == "setting" and (choice.by_library or is_cross_validated(choice, used))
        is_one_stage = choice.escapes and is_search and is_training_part
        if (
            not used.rows.is_kind("argument")
            and not used.fit.model.is_untraced
            and not (is_one_stage or _is_tested_elsewhere(evaluations, choice, used))
        ):
            yield choice, used


def _is_tested_elsewhere(evaluations: Evaluations, choice: Choice, used: Evaluation) -> bool:
    """Whether another program seems to score the winner, or is left the test file that this one loads."""
    if used.score is None or is_of_test_part(used.score):
        return False
    if choice.tester or purpose(used.score) != "validation":
        return bool(choice.tester)
    seen = {source.root() for each in evaluations.record.predictions for source in each.rows.sources()}
    return any(source.purpose == "test" and source.root() not in seen for source in evaluations.record.loaded)


def _is_watched(each: Evaluation) -> bool:
    """Rows that a network is run on between its epochs, and that come from elsewhere than its batches."""
    search, part = each.score and each.score.search, each.score and each.score.part
    if not (each.fit.model.is_network and search and search.kind == "epoch") or (part and part.purpose == "train"):
        return False
    return {source.root() for source in each.rows.sources()}.isdisjoint(s.root() for s in each.fit.rows.sources())


def _subjects(choice: Choice) -> list[Hashable]:
    """What a choice is about. A second choice among the same scores, or a second search of one model, shares it."""
    models = [fit.model for score in choice.scores for fit in score.prediction.fits[-1:]]
    if choice.kind == "epoch":
        return [(choice.at.site.node, *models[:1], *dict.fromkeys(score.rows.regions for score in choice.scores))]
    return [frozenset(choice.scores), *(models if choice.by_library else ())]


def is_cross_validated(choice: Choice, used: Evaluation) -> bool:
    """Whether each of the scores compared was over all folds, of a model that was fitted for it."""
    loops = used.split_at().loops if used.cut else ()
    if used.score is None or not loops or loops[-1].over != "folds" or loops[-1] in choice.at.loops:
        return False
    # A threshold that is tuned on finished out-of-fold predictions is tuned on held-out rows.
    varies = [loop for loop in used.score.at.loops if loop.over == "other"]
    is_refitted = not varies or any(loop in used.fit.at.loops for loop in varies)
    return used.score.at.site.node is used.split_at().site.node or (is_refitted and not used.score.is_curve)


def rescorings(evaluations: Evaluations, choice: Choice) -> list[Evaluation]:
    """Later scores of the winner on rows that took part in choosing it."""
    return [
        each
        for each in evaluations.held_out
        if each.score
        and each.score not in choice.scores
        and not each.score.monitored
        and (choice in each.score.choices or choice in each.fit.choices or _is_same_network(choice, each))
        and any(evaluations.overlaps(score.rows, each.rows) for score in choice.scores)
    ]


def _is_same_network(choice: Choice, later: Evaluation) -> bool:
    is_later = later.prediction.at.serial > choice.at.serial and later.can_follow(choice)
    is_by_hand = choice.kind == "epoch" and not choice.by_library and not choice.is_figure_only
    return is_by_hand and is_later and any(later.fit in score.prediction.fits for score in choice.scores)
