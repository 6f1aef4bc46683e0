"""The record in words, for `--show-flow`."""

from __future__ import annotations

from pathlib import Path

from leakcheck.record.events import Fit, Record
from leakcheck.record.places import Moment
from leakcheck.record.provenance import Origin, learned
from leakcheck.record.rows import Cut, Region, Rows, Side

_FILTERS = {"unknown": "some", "parts": "part", "mask": "filtered", "threshold": "range", "slice": "slice"}


def describe(record: Record, entry: Path) -> str:
    def place(at: Moment) -> str:
        found = at.site.location()
        file = "" if found.path == entry else f"{found.path.name}:"
        return f"{file}{f'cell {found.cell}:' if found.cell else ''}{found.line}"

    def side(each: Side) -> str:
        is_split = each.cut.kind in ("split", "folds")
        part = (
            ("held out" if each.is_set_apart() else "training") if is_split else _FILTERS.get(each.cut.kind, "sample")
        )
        return f"{'' if each.inside or is_split else 'not '}{part} at {place(each.cut.at)}"

    def region(each: Region) -> str:
        return " > ".join([each.source.name, *map(side, sorted(each.sides, key=lambda s: s.cut.at.serial))])

    def rows(each: Rows) -> str:
        return " + ".join(map(region, each.regions))

    def steps(fit: Fit) -> str:
        found = {mark.step.at.serial: mark.step for mark in learned(fit.inputs) if type(mark) is Origin and mark.step}
        names = dict.fromkeys(f"{step.name} at {place(step.at)}" for _, step in sorted(found.items()))
        return f"; its features went through {', '.join(names)}" if names else ""

    used = [fit.rows for fit in record.fits] + [prediction.rows for prediction in record.predictions]
    cuts: set[Cut] = {s.cut for each in used for s in each.sides()}
    lines = [(at, "split", c.name) for c in cuts if c.divides() for at in c.uses[1:] or c.uses]
    lines += [
        (s.at, "learn", f"{s.name} from {rows(s.rows)}") for s in record.steps if s.kind != "model" and not s.within
    ]
    lines += [(f.at, "fit", f"{f.model.name} on {rows(f.rows)}{steps(f)}") for f in record.fits]
    for prediction in (each for each in record.predictions if each.fits and not each.trains):
        name = prediction.fits[-1].model.name
        scores = [score for score in prediction.scores if not score.assumed]
        lines += [(score.at, "score", f"{name} on {rows(score.rows)}") for score in scores]
        lines += [] if scores else [(prediction.at, "predict", f"{name} for {rows(prediction.rows)}")]
    lines += [(c.at, "choose", f"{c.name} picks the best {c.kind}") for c in record.choices]
    lines.sort(key=lambda line: line[0].serial)
    text = dict.fromkeys(f"{place(at):>8}  {verb:8}{detail}" for at, verb, detail in lines)
    return "\n".join(text) or "no split, learning step, fit or score was recognised"
