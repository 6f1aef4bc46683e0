"""Each fit, paired with the rows that its model was then run on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from leakcheck.record.events import Choice, Fit, Prediction, Record, Score
from leakcheck.record.places import Moment, exclusive
from leakcheck.record.provenance import Event, Marks, Origin, Others, raw
from leakcheck.record.rows import (
    Cut,
    Purpose,
    Rows,
    Side,
    contains,
    disjoint,
    overlaps,
    separating_cut,
    without_warm_up,
)


class Evaluation(NamedTuple):
    fit: Fit
    prediction: Prediction
    score: Score | None
    """None where the rows are predicted and never scored."""
    rows: Rows
    cut: Cut | None
    """What set the rows apart; None for a separately loaded table."""
    held_out: bool
    is_assumed: bool = False
    """Only the names of the parts say that the rows are held out."""

    def can_follow(self, event: Event) -> bool:
        """Whether one run of the program can have both."""
        # Rows that one arm only filtered also stand for those of the other arms.
        splits = (side.cut for side in self.rows.sides() if side.cut.divides())
        ours = [self.fit.at.arms, self.prediction.at.arms, *(cut.arms for cut in splits)]
        ours += [self.score.at.arms] if self.score else []
        return not any(exclusive(event.at.arms, arms) for arms in ours)

    def split_at(self) -> Moment:
        assert self.cut is not None
        return self.cut.made_before(self.fit.at.serial)

    def has_windows(self) -> bool:
        return any(origin.window for origin in raw(self.prediction.inputs))

    def inputs(self) -> Marks:
        return self.fit.inputs | self.prediction.inputs

    def is_inner(self) -> bool:
        """Whether the score served only to choose a setting."""
        return bool(self.score and self.score.search and self.score.search.kind == "setting")


class Evaluations:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.overlaps = cache(overlaps)
        self._relation = cache(self._relate)
        self.is_confirmed = cache(self._is_confirmed)
        self.all = list(self._pair())

    @cached_property
    def own(self) -> list[Evaluation]:
        """Those of this program, scored ones first, without those of scripts that only share a file with it."""
        ours = (each for each in self.all if not (each.score or each.prediction).at.linked)
        return sorted(
            ours, key=lambda each: (each.score is None, each.is_inner(), bool(each.score and each.score.monitored))
        )

    @cached_property
    def held_out(self) -> list[Evaluation]:
        return [each for each in self.own if each.held_out]

    @cached_property
    def training_sides(self) -> set[Side]:
        return {side for fit in self.record.fits for side in fit.rows.common_sides()}

    @cached_property
    def _tested(self) -> list[tuple[Score, Fit]]:
        """Every score, even a doubtful one, that is not certain to be on training rows."""
        pairs = ((score, fit) for score in self.record.scores for fit in score.prediction.fits[-1:])
        assumed = {each.score for each in self.all if each.is_assumed}
        return [(s, f) for s, f in pairs if not s.prediction.trains and (s in assumed or not contains(f.rows, s.rows))]

    def untouched_scores(self, used: list[Rows]) -> Iterator[tuple[Score, Fit]]:
        """Scores on rows that were neither trained on nor among those used."""
        return ((s, fit) for s, fit in self._tested if not any(self.overlaps(rows, s.rows) for rows in used))

    @cached_property
    def _tested_by(self) -> dict[object, list[Score]]:
        """Those scores, by each choice that went into them, by their model and by its family."""
        index: dict[object, list[Score]] = defaultdict(list)
        for score, fit in self._tested:
            for key in (*score.choices, *fit.choices, fit.model, fit.model.family):
                index[key].append(score)
        return index

    def is_tested(self, fit: Fit) -> bool:
        """Whether the fit also has a score of its own on other rows."""
        return any(not s.monitored and fit in s.prediction.fits for s in self._tested_by.get(fit.model, ()))

    def _is_confirmed(self, choice: Choice) -> bool:
        """Whether the winner of a choice, or a model like it, was then scored on rows that had no part in it."""
        candidates = [fit for score in choice.scores for fit in score.prediction.fits[-1:]]
        used = list(dict.fromkeys([*(score.rows for score in choice.scores), *(fit.rows for fit in candidates)]))
        of_winner = (
            score
            for key in (choice, *(fit.model for fit in candidates))
            for score in self._tested_by.get(key, ())
            if score.at.serial > choice.at.serial or (not score.monitored and _is_looked_up(score, choice))
        )
        names = dict.fromkeys(fit.model.family for fit in candidates)
        # Settings that leave the program may have come back in, for a model that seems to come earlier.
        since = 0 if choice.escapes and choice.by_library and choice.kind == "setting" else choice.at.serial
        alike = (s for name in names for s in self._tested_by.get(name, ()) if s.at.serial > since)
        others = (
            s
            for s in chain(of_winner, alike)
            if not _is_lesser(s, choice) and not any(_repeats(s, each) for each in choice.scores)
        )
        if any(not any(self.overlaps(rows, score.rows) for rows in used) for score in others):
            return True
        return self._is_confirmed_by_name(choice) or self.has_lost_score(used, choice.at.serial)

    def _is_confirmed_by_name(self, choice: Choice) -> bool:
        """Whether a network that validation rows steered is also judged on what may be its test rows."""
        chosen = next((score for score in choice.scores if score.part and score.prediction.fits), None)
        if chosen is None or chosen.part is None or not (fit := chosen.prediction.fits[-1]).model.is_network:
            return False
        if {source.purpose for source in chosen.rows.sources()} >= {"validation", "test"}:
            return True  # two parts that we took for one
        is_lost = self.overlaps(fit.rows, chosen.rows)
        for each in self.record.predictions if chosen.part.purpose == "validation" else ():
            if not each.trains and any(other.model is fit.model for other in each.fits):
                for part, rows in [(s.part, s.rows) for s in each.scores] or [(each.part, each.rows)]:
                    is_test = part.purpose == "test" if part else is_lost
                    if is_test and (each.scores or each.summarised) and (is_lost or not contains(chosen.rows, rows)):
                        return True
        return False

    @cached_property
    def _lost(self) -> list[tuple[Moment, Rows]]:
        lost = [
            *((each.at, each.rows) for each in self.record.stray_scores),
            *((s.at, s.rows) for s in self.record.scores if all(fit.model.is_untraced for fit in s.prediction.fits)),
        ]
        # A callback that computes metrics is analysed by itself, on rows that belong to no one.
        return [(at, r) for at, r in lost if not r.is_kind("argument") or r.sources()[0].purpose == "test"]

    def has_lost_score(self, used: list[Rows], after: int) -> bool:
        """Whether a model that we could not identify was later scored on other rows."""
        return any(at.serial > after and not any(self.overlaps(each, rows) for each in used) for at, rows in self._lost)

    def _pair(self) -> Iterator[Evaluation]:
        for prediction in self.record.predictions:
            scores: list[Score | None] = [score for score in prediction.scores if not score.assumed]
            is_asserted = prediction.at.site.is_in_unit_test() and not any(score.shown for score in prediction.scores)
            for fit in prediction.fits if not (prediction.trains or is_asserted) else ():
                if exclusive(fit.at.arms, prediction.at.arms):
                    continue
                is_internal = fit.model.is_network and prediction.part and prediction.part.purpose == "train"
                counts_unscored = bool(fit.target) and not (prediction.feeds_model or is_internal)
                for score in scores or ([None] if counts_unscored else []):
                    rows = score.rows if score else prediction.rows
                    if any(origin.window for origin in raw(prediction.inputs)):
                        rows = without_warm_up(fit.rows, rows)
                    cut, held_out = self._relation(fit.rows, rows, score is not None)
                    is_assumed = not held_out and self._is_called_held_out(fit, prediction, score, rows)
                    yield Evaluation(fit, prediction, score, rows, cut, held_out or is_assumed, is_assumed)

    def _is_called_held_out(self, fit: Fit, prediction: Prediction, score: Score | None, rows: Rows) -> bool:
        part = (score or prediction).part
        if not part or part.purpose == "train" or (fit.part and fit.part.purpose == part.purpose):
            return False
        if not self.overlaps(fit.rows, rows):
            return True
        if rows.is_kind("unknown", "built") and fit.part:
            return True
        # Rows that were followed to both the fit and the score are the same whatever their names. But a data set of
        # the project's own may divide them in ways that we miss, and so may a mask on a network's loss.
        ours, theirs = fit.rows.sides(), rows.sides()
        is_followed = any(s.cut.kind in ("split", "folds") or s.complement() in ours for s in theirs - ours)
        if not fit.model.is_network or is_followed or any(side.moves_with() for side in ours - theirs):
            return False
        is_masked = not prediction.part or prediction.part.purpose != part.purpose
        if fit.part is None:
            return fit.may_be_masked
        return is_masked or (None not in (fit.part.made_from, part.made_from) and fit.part.made_from != part.made_from)

    def _relate(self, training: Rows, rows: Rows, scored: bool) -> tuple[Cut | None, bool]:
        if self.overlaps(training, rows):
            return None, False
        ours = {source.root() for source in training.sources()}
        if any(source.root() in ours for source in rows.sources()):
            cut = separating_cut(training, rows)
            return cut, cut is not None
        # Two tables that we only failed to connect must not pass for a training file and a test file.
        is_own_file = training.is_kind("loaded", "argument") and rows.is_kind("loaded", "argument")
        return None, any(source.is_held_out() for source in rows.sources()) or (is_own_file and scored)


def target_columns(fit: Fit) -> list[Origin]:
    return [origin for origin in raw(fit.target) if origin.source]


def reads_target(origins: list[Origin], target: list[Origin]) -> bool:
    """Whether these read every column that the target was made from, and the same rows of it."""
    names = {(origin.column, origin.offset) for origin in target}
    read = {(t.column, t.offset) for t in target for o in origins if o.offset == t.offset and o.covers(t)}
    return bool(names) and names == read


def is_named(origin: Origin) -> bool:
    return not isinstance(origin.column, Others)


def _is_looked_up(earlier: Score, choice: Choice) -> bool:
    """Whether a score was taken of each candidate, so that the winner's can be read off afterwards."""
    loops = {loop for score in choice.scores for loop in score.at.loops}
    return not loops.isdisjoint(earlier.at.loops) or len({score.prediction.fits[-1] for score in choice.scores}) > 1


def _is_lesser(score: Score, choice: Choice) -> bool:
    """Another part that is watched along the way does not vouch for what the test part chose."""
    chosen = choice.scores[0] if choice.scores else None
    if chosen is None or set(chosen.at.loops).isdisjoint(score.at.loops):
        return False
    is_called_test = choice.kind == "epoch" and chosen.part and chosen.part.purpose == "test" and score.part is not None
    return bool(is_called_test) or purpose(score) != "test" == purpose(chosen)


def _repeats(score: Score, chosen: Score) -> bool:
    """Whether it is of the same part again, where the rows themselves cannot be compared."""
    ours, theirs = ({each.prediction, each.part, each.prediction.part} - {None} for each in (score, chosen))
    purposes = {each.part.purpose for each in (score, chosen) if each.part}
    sources = [*score.rows.sources(), *chosen.rows.sources()]
    are_two_files = all(s.has_known_path for s in sources) and len({s.at and s.at.site.node for s in sources}) > 1
    may_be_one_file = purpose(score) == purpose(chosen) == "test" and not are_two_files
    if len(purposes) > 1 or (ours.isdisjoint(theirs) and not may_be_one_file):
        return False
    return not any(disjoint(a, b) for a in score.rows.common_sides() for b in chosen.rows.common_sides())


def purpose(score: Score) -> Purpose | None:
    """What the data set itself says that the scored rows are for."""
    rows, part = score.rows, score.part
    sides = sorted(rows.common_sides(), key=lambda side: -side.cut.at.serial)
    if any(side.cut.kind in ("split", "folds") for side in sides):
        return None
    purposes = {source.purpose for source in rows.sources()}
    own = next(filter(None, map(Side.purpose, sides)), purposes.pop() if len(purposes) == 1 else None)
    return part.purpose if part and own in (None, "train") and not rows.is_divided() else own
