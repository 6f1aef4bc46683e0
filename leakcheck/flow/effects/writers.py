"""Which of several scripts that save one file is taken to have made it."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable, Iterator

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import HOLE, Value, flattened
from leakcheck.flow.effects import trials
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.state import SavedFile
from leakcheck.record.events import Fit, Prediction
from leakcheck.record.losses import losses_in
from leakcheck.record.places import Site
from leakcheck.record.provenance import events, learned
from leakcheck.record.rows import Rows


def agreed(run: Interpreter, versions: list[SavedFile]) -> SavedFile | None:
    """Of several scripts that save one file, the surest count, and they must make it in the same way."""

    def doubt(file: SavedFile) -> tuple[int, ...]:
        is_edited = HOLE not in file.path and any(file.trial in _read_by(run, other.trial) for other in last)
        is_draft = not run.project.commands(file.script), file.script.suffix != ".py"
        shared = len(set(file.script.parents).intersection(run.script.parents)) if HOLE not in file.path else 0
        return is_partial(file), HOLE in file.path, is_edited, *is_draft, -shared

    last = list({file.trial: file for file in versions}.values())
    if len(last) > 1:
        least = min(map(doubt, last))
        last = sorted((file for file in last if doubt(file) == least), key=lambda file: file.script)
    return last[0] if len({recipe(file) for file in last}) == 1 else None


def note_read(run: Interpreter, file: SavedFile) -> None:
    _read_by(run, run.trial).update(_lineage(run, file))


def _read_by(run: Interpreter, trial: trials.Trial | None) -> dict[trials.Trial, set[str]]:
    """The other scripts that its data come from, however indirectly, each with the paths of the files."""
    return run.remember(("read by", trial), dict)


def _lineage(run: Interpreter, file: SavedFile) -> dict[trials.Trial, set[str]]:
    if file.trial is None or file.trial is run.trial:
        return {}
    return _read_by(run, file.trial) | {file.trial: {file.path, *_read_by(run, run.trial).get(file.trial, ())}}


def mixes_rivals(run: Interpreter, file: SavedFile) -> bool:
    """Of two scripts that overwrite each other's files, such as an old and a new split, only one can have run last."""

    def overwrites(one: trials.Trial, other: trials.Trial, paths: set[str]) -> bool:
        found = ((each, path) for path in paths for each in run.files[posixpath.basename(path)] if each.trial is one)
        return other not in _read_by(run, one) and any(each.path == path for each, path in found)

    return any(
        ours is not theirs and overwrites(ours, theirs, taken) and overwrites(theirs, ours, given)
        for ours, given in _lineage(run, file).items()
        for theirs, taken in _read_by(run, run.trial).items()
    )


def is_partial(file: SavedFile) -> bool:
    """Whether its writer ran without knowing its own input."""
    losses = losses_in(file.value.marks(), *rows_in(file.value))
    return any(loss.cause in ("no_caller", "unknown_input") for loss in losses)


def is_out_of_fold(value: Value) -> bool:
    """Such predictions are for all the rows, whichever model the name stands for."""
    predictions = events(value.marks(), Prediction)
    return any(side.cut.kind == "folds" for each in predictions for side in each.rows.sides())


def recipe(file: SavedFile) -> Hashable:
    """Equal for files that the same code made."""
    return frozenset(site.node for site in (file.at.site, *sites_behind(file.value)))


def sites_behind(value: Value) -> list[Site]:
    moments = [fit.at for fit in fits_in(value)]
    moments += [step.at for mark in learned(value.marks()) if (step := getattr(mark, "step", None))]
    for rows in rows_in(value):
        moments += [*(source.at for source in rows.sources() if source.at), *(side.cut.at for side in rows.sides())]
    return [moment.site for moment in moments]


def rows_in(value: Value) -> Iterator[Rows]:
    yield from (leaf.rows for leaf in flattened(value) if isinstance(leaf, Data) and leaf.rows)
    yield from (fit.rows for fit in fits_in(value))


def fits_in(value: Value) -> Iterator[Fit]:
    return (fit for estimator in _estimators_in(value) for fit in estimator.history())


def models_in(value: Value) -> Iterator[Estimator]:
    """Those that are trained, and predict."""
    return (each for each in _estimators_in(value) if any(f.target or f.model.is_network for f in each.history()))


def _estimators_in(value: Value) -> Iterator[Estimator]:
    for leaf in flattened(value):
        inner = leaf.delegate if type(leaf) is Instance else leaf.estimator if isinstance(leaf, Data) else leaf
        if type(inner) is Estimator:
            yield inner
