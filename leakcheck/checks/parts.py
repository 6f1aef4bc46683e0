"""What the names of the parts say, where the data flow cannot tell how some rows relate to others."""

from __future__ import annotations

from collections.abc import Sequence

from leakcheck.record.events import Choice, Fit, Prediction, Score
from leakcheck.record.places import exclusive
from leakcheck.record.rows import Purpose, Rows, Side, contains, disjoint, overlaps


def is_called_held_out(fit: Fit, prediction: Prediction, score: Score | None, rows: Rows) -> bool:
    part = (score or prediction).part
    if fit.model.is_network and _has_named_mask(rows.sides() - fit.rows.sides()):
        return not any(side.purpose() for side in fit.rows.sides())  # a fit on a whole graph may heed its masks
    if not part or part.purpose == "train" or (fit.part and fit.part.purpose == part.purpose):
        return False
    if not overlaps(fit.rows, rows):
        return True
    if _is_split_between(fit.rows, rows):
        return False
    if fit.part and (rows.is_kind("unknown", "built") or any(side.cut.kind == "unknown" for side in rows.sides())):
        return True
    # Rows that were followed to both the fit and the score are the same whatever their names. But a data set of
    # the project's own may divide them in ways that we miss, and so may a mask on a network's loss.
    if not fit.model.is_network:
        return False
    if fit.part is None:
        return fit.may_be_masked
    is_masked = not prediction.part or prediction.part.purpose != part.purpose
    return is_masked or (None not in (fit.part.made_from, part.made_from) and fit.part.made_from != part.made_from)


def is_training_again(fit: Fit, prediction: Prediction) -> bool:
    """Two scripts that each pick their training rows set nothing apart, though their filters cannot be compared."""
    return fit.at.linked != prediction.at.linked and all(
        p and p.purpose == "train" for p in (fit.part, prediction.part)
    )


def _has_named_mask(sides: set[Side]) -> bool:
    return any(side.cut.kind == "mask" and side.purpose() in ("validation", "test") for side in sides)


def _is_split_between(training: Rows, scored: Rows) -> bool:
    ours, theirs = training.sides(), scored.sides()
    is_split = any(side.cut.kind in ("split", "folds") or side.complement() in ours for side in theirs - ours)
    return is_split or any(side.moves_with() for side in ours - theirs)


def may_confirm(score: Score, choice: Choice) -> bool:
    contests = [each.search for each in score.prediction.scores if each.search and each.rows == score.rows]
    is_validated = any("validation" in (purpose(each), each.part and each.part.purpose) for each in choice.scores)
    is_own_contest = choice.kind == "epoch" and any(
        score.at.linked
        or each.at.site.node is choice.at.site.node
        or (each.kind == "epoch" and each.at.loops == choice.at.loops and not (is_validated or each.by_library))
        for each in contests
    )
    is_other_scheme = any(exclusive(fit.at.arms, choice.at.arms) for fit in score.prediction.fits[-1:])
    if is_own_contest or (is_other_scheme and choice.kind == "epoch"):
        return False
    return not _is_lesser(score, choice) and not any(_repeats(score, each) for each in choice.scores)


def is_confirmed_by_name(choice: Choice, predictions: Sequence[Prediction]) -> bool:
    """Whether a network that validation rows steered is also judged on what may be its test rows."""
    named = [score for score in choice.scores if score.part and score.prediction.fits]
    chosen = max(named, key=lambda score: purpose(score) == "test", default=None)
    if chosen is None or chosen.part is None or not (fit := chosen.prediction.fits[-1]).model.is_network:
        return False
    if {source.purpose for source in chosen.rows.sources()} >= {"validation", "test"}:
        return True  # two parts that we took for one
    is_lost = overlaps(fit.rows, chosen.rows)
    judged = (
        event
        for each in (predictions if chosen.part.purpose == "validation" else ())
        if not each.trains and (any(other.model is fit.model for other in each.fits) or _is_restored(each, choice))
        for event in _outcomes(each)
    )
    return any(
        each.part.purpose == "test" and (is_lost or not contains(chosen.rows, each.rows)) if each.part else is_lost
        for each in judged
    )


def _is_restored(prediction: Prediction, choice: Choice) -> bool:
    """A network that is run later or in another mode, with weights that we did not follow, may be the one kept."""
    return not prediction.fits and (prediction.at.serial > choice.at.serial or bool(prediction.at.arms))


def _outcomes(prediction: Prediction) -> Sequence[Score | Prediction]:
    return prediction.scores or [prediction] * bool(prediction.summarised)


def _is_lesser(score: Score, choice: Choice) -> bool:
    """Another part that is watched along the way does not vouch for what the test part chose."""
    chosen = choice.scores[0] if choice.scores else None
    if chosen is None or not (shared := set(chosen.at.loops).intersection(score.at.loops)):
        return False
    is_in_training = any(loop.began > fit.model.born for loop in shared for fit in chosen.prediction.fits[-1:])
    is_called_test = choice.kind == "epoch" and chosen.part and chosen.part.purpose == "test" and score.part is not None
    return bool(is_in_training and is_called_test) or purpose(score) != "test" == purpose(chosen)


def _repeats(score: Score, chosen: Score) -> bool:
    """Whether it is of the same part again, where the rows themselves cannot be compared."""
    ours, theirs = ({each.prediction, each.part, each.prediction.part} - {None} for each in (score, chosen))
    purposes = {each.part.purpose for each in (score, chosen) if each.part}
    sources = [*score.rows.sources(), *chosen.rows.sources()]
    are_two_files = all(s.has_known_path for s in sources) and len({s.at and s.at.site.node for s in sources}) > 1
    is_rebuilt = score.at.linked != chosen.at.linked and bool(score.part and chosen.part)
    may_be_one_file = (is_rebuilt or purpose(score) == purpose(chosen) == "test") and not are_two_files
    is_one_pool = len(purposes) == 1 and _pool(score.rows) == _pool(chosen.rows)
    if len(purposes) > 1 or (ours.isdisjoint(theirs) and not (may_be_one_file or is_one_pool)):
        return False
    return not any(disjoint(a, b) for a in score.rows.common_sides() for b in chosen.rows.common_sides())


def _pool(rows: Rows) -> set[object]:
    """All that a batch was taken from, in order or at random."""
    batches = {
        side for side in rows.sides() if side.is_batch() or (side.cut.kind == "sample" and not side.cut.divides())
    }
    return {(region.source.root(), region.sides - batches) for region in rows.regions}


def purpose(score: Score) -> Purpose | None:
    """What the data set itself says that the scored rows are for."""
    rows, part = score.rows, score.part
    sides = sorted(rows.common_sides(), key=lambda side: -side.cut.at.serial)
    if any(side.cut.kind in ("split", "folds") for side in sides):
        return None
    purposes = {source.purpose for source in rows.sources()}
    own = next(filter(None, map(Side.purpose, sides)), purposes.pop() if len(purposes) == 1 else None)
    return part.purpose if part and own in (None, "train") and not rows.is_divided() else own


def is_of_test_part(score: Score) -> bool:
    return "test" in (purpose(score), score.part and score.part.purpose)
