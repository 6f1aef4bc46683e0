"""Give an account of each evaluation in the record, for the audit and `--show-flow`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cache
from pathlib import Path
from typing import Literal, TypeVar

from leakcheck.audit import Account, Data, Division, Flow, Learning, Part, RowSet, Seen, Selecting, Spot, Subset, Use
from leakcheck.checks import lost_track
from leakcheck.checks.evaluations import Evaluation, Evaluations
from leakcheck.checks.influence import influences
from leakcheck.checks.trails import Way, ways
from leakcheck.record.events import Fit, Step
from leakcheck.record.places import Site
from leakcheck.record.provenance import Marks, Origin
from leakcheck.record.rows import Cut, Rows, Side, Source, contains, separating_cut, without_warm_up

T = TypeVar("T")


def flow_of(evaluations: Evaluations, entry: Path) -> Flow:
    return _Reader(evaluations).flow(entry)


class _Reader:
    def __init__(self, evaluations: Evaluations) -> None:
        self._evaluations = evaluations
        self._leaking = {each.step for each in influences(evaluations)}
        self._used: set[Step] = set()
        self._spot = cache(_spot)
        self._rows = cache(self._row_set)

    def flow(self, entry: Path) -> Flow:
        record, found = self._evaluations.record, ways(self._evaluations)
        accounts: list[Account] = []
        trails = lost_track.coverage(self._evaluations, found, entry).trails
        for way, trail in sorted(zip(found, trails, strict=True), key=lambda pair: pair[0].end.serial):
            losses = tuple(each._replace(trace=()) for each in lost_track.check([way]))
            accounts += (each._replace(losses=losses, trails=(trail,)) for each in self._along(way))
        judged = {each.fit.model for each in self._evaluations.own}
        ends = {way.end for way in found}
        idle = (f for f in record.fits if f.target and not (f.model in judged or f.at.linked or f.at in ends))
        accounts += map(self._training, idle)
        unused = (s for s in record.steps if s not in self._used and s.kind != "model" and not s.within)
        steps = (self._learning(step, None) for step in unused if not _runs_across(step.rows))
        return Flow(_merged(accounts, _preparation, _joined), _distinct(steps))

    def _along(self, way: Way) -> list[Account]:
        fits = (fit for fit in self._evaluations.record.fits if fit.at is way.end)
        found = list(map(self._evaluation, way.evaluations)) or list(map(self._training, fits))
        return found or [Account(stray_scores=(self._spot(way.end.site),) if way.is_evaluation else ())]

    def _training(self, fit: Fit) -> Account:
        steps = (self._learning(step, self._saw(step, fit.rows, None)) for step in self._steps(fit, fit.inputs))
        use = Use(fit.model.name, self._spot(fit.at.site))
        return Account(self._rows(fit.rows, fit.at.serial), steps=_distinct(steps), uses=(use,))

    def _evaluation(self, each: Evaluation) -> Account:
        fit, score = each.fit, each.score
        use = Use(fit.model.name, None if fit.model.is_untraced else self._spot(fit.at.site))
        if score:
            choices = [Selecting(score.search.kind, self._spot(score.search.at.site))] if score.search else []
            use = use._replace(scored_at=(self._spot(score.at.site),), serves=tuple(choices))
        else:
            use = use._replace(predicts_at=(self._spot(each.prediction.at.site),))
        steps = (step for step in self._steps(fit, each.inputs(), each.rows) if each.can_follow(step))
        return Account(
            () if fit.model.is_untraced else self._rows(fit.rows, fit.at.serial),
            self._rows(each.rows, fit.at.serial),
            self._relation(each),
            self._division(each.cut, each.split_at().site) if each.cut else None,
            _distinct(self._learning(step, self._saw(step, fit.rows, each)) for step in steps),
            (use,),
        )

    def _relation(self, each: Evaluation) -> Literal["held_out", "same", "overlapping", "unknown"]:
        if each.fit.model.is_untraced:
            return "unknown"
        if self._evaluations.overlaps(each.fit.rows, each.rows):
            return "same" if contains(each.fit.rows, each.rows) else "overlapping"
        return "held_out" if each.held_out else "unknown"

    def _steps(self, fit: Fit, inputs: Marks, *scored: Rows) -> list[Step]:
        """Those that reached the model and ran over its kind of rows."""
        sources = {source for rows in (fit.rows, *scored) for source in rows.sources()}
        origins = (mark for mark in inputs | fit.target if type(mark) is Origin)
        reaching = {o.step for o in origins if o.step and (o.only is None or not o.only.isdisjoint(sources))}
        self._used |= reaching
        roots = {source.root() for source in sources}

        def is_alike(step: Step) -> bool:
            makes_rows = step.summary and any(source.root() in roots for source in step.summary.sources())
            return not (step.within or makes_rows) and _runs_across(step.rows) == _runs_across(fit.rows)

        return sorted((s for s in reaching if s in self._leaking or is_alike(s)), key=lambda step: step.at.serial)

    def _saw(self, step: Step, training: Rows, each: Evaluation | None) -> Seen:
        overlaps = self._evaluations.overlaps
        saw_training = overlaps(step.rows, training, True)
        if each is None:
            return "training" if contains(training, step.rows) else "unknown"
        scored = without_warm_up(step.rows, each.rows) if each.has_windows() else each.rows
        if overlaps(step.rows, scored, True):
            return "both" if saw_training else "scored"
        if each.held_out and contains(training, step.rows):
            return "training"
        if each.cut and separating_cut(step.rows, scored) is each.cut:
            return "unscored"
        return "unknown" if _roots(step.rows) & (_roots(training) | _roots(scored)) else "other"

    def _learning(self, step: Step, saw: Seen | None) -> Learning:
        return Learning(step.kind, step.name, self._spot(step.at.site), self._rows(step.rows, step.at.serial), saw)

    def _row_set(self, rows: Rows, serial: int) -> RowSet:
        """As they were cut by then: a seeded split can be made again."""
        return _distinct(
            Subset(
                self._data(region.source),
                _distinct(self._part(side, serial) for side in sorted(region.sides, key=_order)),
            )
            for region in rows.regions
        )

    def _data(self, source: Source) -> Data:
        if source.is_columns and source.other_axis:
            return self._data(source.other_axis)._replace(is_transposed=True)
        at = source.at or (source.loss.at if source.loss else None)
        has_name = source.has_known_path if source.kind == "loaded" else source.is_named or source.kind == "argument"
        parents = _distinct(map(self._data, source.parent.sources())) if source.parent else ()
        name = source.name if has_name and source.name != "a file" and "\0" not in source.name else None
        return Data(
            source.kind,
            name,
            self._spot(at.site) if at else None,
            at.site.quote() if at else None,
            grouped_from=parents,
        )

    def _part(self, side: Side, serial: int) -> Part:
        cut = side.cut
        division = self._division(cut, cut.made_before(serial).site)
        if cut.kind in ("split", "folds"):
            return Part("held_out" if side.is_set_apart() else "training", division)
        if not cut.divides():
            return Part("filtered", division)
        return Part("one" if side.inside and not side.part and side.lower is None else "other", division)

    def _division(self, cut: Cut, site: Site) -> Division:
        name = cut.name.strip("`") if cut.name.startswith("`") and cut.name.endswith("`") else None
        return Division(cut.kind, name, self._spot(site), cut.shuffled, cut.stratified, cut.grouped, cut.is_forward)


def _spot(site: Site) -> Spot:
    return Spot(site.location(), tuple(call.location() for call in site.calls() if call.is_call()))


def _order(side: Side) -> tuple[object, ...]:
    return side.cut.at.serial, side.inside, side.lower is None, bool(side.part)


def _runs_across(rows: Rows) -> bool:
    return rows.regions[0].source.is_columns


def _roots(rows: Rows) -> set[Source]:
    """Its tables, and those that they are groups of."""
    return {root for s in rows.sources() for root in (s.root(), *(_roots(s.parent) if s.parent else ()))}


def _preparation(account: Account) -> Hashable:
    return account._replace(uses=(), stray_scores=(), trails=()), bool(account.stray_scores), bool(account.trails)


def _joined(accounts: list[Account]) -> Account:
    uses = _merged((use for each in accounts for use in each.uses), lambda use: use[:2], _joined_uses)
    return accounts[0]._replace(
        uses=uses,
        stray_scores=_distinct(spot for each in accounts for spot in each.stray_scores),
        trails=_distinct(trail for each in accounts for trail in each.trails),
    )


def _joined_uses(uses: list[Use]) -> Use:
    return uses[0]._replace(
        scored_at=_distinct(spot for use in uses for spot in use.scored_at),
        predicts_at=_distinct(spot for use in uses for spot in use.predicts_at),
        serves=_distinct(choice for use in uses for choice in use.serves),
    )


def _merged(items: Iterable[T], key: Callable[[T], Hashable], join: Callable[[list[T]], T]) -> tuple[T, ...]:
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return tuple(map(join, groups.values()))


def _distinct(items: Iterable[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))
