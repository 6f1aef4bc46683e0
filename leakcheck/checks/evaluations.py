"""Each fit, paired with the rows that its model was then run on."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from leakcheck.checks.parts import is_called_held_out, is_confirmed_by_name, is_training_again, may_confirm
from leakcheck.record.events import Choice, Fit, Prediction, Record, Score
from leakcheck.record.places import Moment, exclusive
from leakcheck.record.provenance import Event, Marks, Origin, raw, united
from leakcheck.record.rows import (
    Cut,
    Grain,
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
        return united(self.fit.inputs, self.prediction.inputs)

    def is_inner(self) -> bool:
        """Whether the score served only to choose a setting."""
        return bool(self.score and self.score.search and self.score.search.kind == "setting")


class Evaluations:
    def __init__(self, record: Record) -> None:
        self.record = record
        self.overlaps = cache(overlaps)
        self._relation = cache(self._relate)
        self.is_tested = cache(self._is_tested)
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
    def _outside_training(self) -> list[Score]:
        """The scores that are not of the very batches that a network is being trained on."""
        loops = {loop for fit in self.record.fits if fit.model.is_network for loop in fit.at.loops[-1:]}
        batches = {Grain("rows", loop) for loop in loops}
        return [score for score in self.record.scores if batches.isdisjoint(score.rows.grain) or _is_named_apart(score)]

    @cached_property
    def _tested(self) -> list[tuple[Score, Fit]]:
        """Every score, even a doubtful one, that is not certain to be on training rows."""
        pairs = ((score, fit) for score in self._outside_training for fit in score.prediction.fits[-1:])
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

    def _is_tested(self, fit: Fit) -> bool:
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
        untouched = (s for s in chain(of_winner, alike) if not any(self.overlaps(rows, s.rows) for rows in used))
        if any(may_confirm(score, choice) and not _is_dead(score.rows) for score in untouched):
            return True
        return is_confirmed_by_name(choice, self.record.predictions) or self.has_lost_score(used, choice.at)

    @cached_property
    def _lost(self) -> list[tuple[Moment, Rows]]:
        lost = [
            *((each.at, each.rows) for each in self.record.stray_scores),
            *(
                (s.at, s.rows)
                for s in self._outside_training
                if all(fit.model.is_untraced for fit in s.prediction.fits)
            ),
        ]
        # A callback that computes metrics is analysed by itself, on rows that belong to no one.
        return [
            (at, r)
            for at, r in lost
            if not r.is_kind("argument") or (r.sources()[0].purpose == "test" and not _is_dead(r))
        ]

    def has_lost_score(self, used: list[Rows], after: Moment) -> bool:
        """Whether a model that we could not identify was scored on other rows: later, or on a run of its own."""
        are_for_validation = any(source.purpose == "validation" for rows in used for source in rows.sources())
        return any(
            (
                (at.serial > after.serial and not exclusive(at.arms, after.arms))
                or (are_for_validation and any(each.purpose == "test" for each in rows.sources()))
            )
            and not any(self.overlaps(each, rows) for each in used)
            for at, rows in self._lost
        )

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
                    rows = self._without_chance_overlap(fit.rows, rows)
                    cut, held_out = self._relation(fit.rows, rows, score is not None)
                    if cut and not cut.divides() and is_training_again(fit, prediction):
                        cut, held_out = None, False
                    is_assumed = not held_out and is_called_held_out(fit, prediction, score, rows)
                    yield Evaluation(fit, prediction, score, rows, cut, held_out or is_assumed, is_assumed)

    def _without_chance_overlap(self, training: Rows, rows: Rows) -> Rows:
        """Rows that were drawn from a pool and added to a held-out part do not undo the split."""
        drawn = [r for r in rows.regions if any(side.cut.kind == "sample" for side in r.sides - training.sides())]
        kept = rows._replace(regions=tuple(region for region in rows.regions if region not in drawn))
        is_added = drawn and kept.regions and set(kept.sources()).isdisjoint(region.source for region in drawn)
        return kept if is_added and self.overlaps(training, rows) and not self.overlaps(training, kept) else rows

    def _relate(self, training: Rows, rows: Rows, scored: bool) -> tuple[Cut | None, bool]:
        summarised = (source.parent for source in training.sources() if source.parent)
        if any(self.overlaps(each, rows) for each in (training, *summarised)):
            return None, False
        ours = {source.root() for source in training.sources()}
        is_cut_alike = any(disjoint(a, b) for a in training.common_sides() for b in rows.common_sides())
        if is_cut_alike or any(source.root() in ours for source in rows.sources()):
            cut = separating_cut(training, rows)
            return cut, cut is not None
        # Two tables that we only failed to connect must not pass for a training file and a test file.
        is_own_file = training.is_kind("loaded", "argument") and rows.is_kind("loaded", "argument")
        return None, any(source.is_held_out() for source in rows.sources()) or (is_own_file and scored)


def _is_named_apart(score: Score) -> bool:
    return bool(score.part and score.part.purpose != "train")


def _is_dead(rows: Rows) -> bool:
    """Whether they are the argument of a function that nothing names, which so confirms no choice."""
    return rows.is_kind("argument") and any(each.loss and each.loss.is_unused for each in rows.sources())


def target_columns(fit: Fit) -> list[Origin]:
    return [origin for origin in raw(fit.target) if origin.source]


def reads_target(origins: list[Origin], target: list[Origin]) -> bool:
    """Whether these read every column that the target was made from, and the same rows of it."""
    versions: dict[Hashable, list[Origin]] = defaultdict(list)
    for origin in target:
        versions[origin.column, origin.offset].append(origin)
    return bool(versions) and all(
        any(o.offset == t.offset and o.covers(t) for t in alike for o in origins) for alike in versions.values()
    )


def _is_looked_up(earlier: Score, choice: Choice) -> bool:
    """Whether a score was taken of each candidate, so that the winner's can be read off afterwards."""
    loops = {loop for score in choice.scores for loop in score.at.loops}
    return not loops.isdisjoint(earlier.at.loops) or len({score.prediction.fits[-1] for score in choice.scores}) > 1
