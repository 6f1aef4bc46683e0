"""Whether a file whose name only a run would tell may pass between two programs. If not, it is raw, or a result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Value, flattened
from leakcheck.flow.effects import trials, writers
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.paths import is_telling, template_of
from leakcheck.flow.language.scoring import fold_scores
from leakcheck.flow.state import Transfer
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice, Figure, Prediction, Score
from leakcheck.record.losses import Loss
from leakcheck.record.provenance import events
from leakcheck.settings import Direction


def holds_data(value: Value) -> bool:
    """Scores and trained models are none, and neither is what a function that nothing calls is given."""

    def is_data(leaf: Value) -> bool:
        if isinstance(leaf, Estimator | Instance):
            return not any(fit.target for fit in writers.fits_in(leaf))
        if not isinstance(leaf, Data) or any(type(mark) in (Score, Figure) for mark in leaf.marks()):
            return False
        return not leaf.rows.is_kind("argument") if leaf.rows else not events(leaf.marks(), Prediction)

    return any(map(is_data, flattened(value)))


def note_saved(run: Interpreter, path: str, value: Value, formats: object) -> None:
    """A model is taken to be read only by a name of the very same form."""
    if (is_data := holds_data(value)) or any(writers.fits_in(value)):
        run.transfers["save"][transfer(path, formats if is_data else "model")] = None


def transfer(path: str, formats: object) -> Transfer:
    return Transfer(template_of(path), str(formats or ""))


def has_other_end(run: Interpreter, one: Transfer, direction: Direction) -> bool:
    """Whether some program may save, or load, that file."""
    own = (each for each in run.transfers["save"] if direction == "save" and is_telling(basename(each.path)))
    if any(_may_be_same(one, other) for other in own):
        return True
    scripts = run.project.scripts_moving(run.script, direction) if run.sought is None else None
    if scripts is None:
        return True
    surveys = (trials.transfers(run, script, direction) for script in scripts)
    return any(each is None or any(_may_be_same(one, other) for other in each) for each in surveys)


def drop_unread(run: Interpreter) -> None:
    """A table that no program can read is a result, and no trail ends where it is saved."""
    for loss, one in outputs(run).items() if not run.record.scores else ():
        if loss in run.record.losses and not has_other_end(run, one, "load"):
            run.record.losses.remove(loss)


def note_testers(run: Interpreter) -> None:
    """Weights that were kept by validation rows may be the ones that another script is told to load and test."""
    kept = [
        each for each in run.record.choices if each.kind == "epoch" and not each.at.linked and not _is_in_folds(each)
    ]
    saved = [file for versions in run.files.values() for file in versions if not file.trial]
    is_tested = any(score.part and score.part.purpose == "test" and not score.monitored for score in run.record.scores)
    if not kept or is_tested or not any(any(writers.fits_in(file.value)) for file in saved):
        return
    others = (script for script in run.project.scripts_moving(run.script, "load") or () if script not in run.trials)
    if tester := next((script for script in others if trials.scores_unknown_model(run, script)), None):
        for choice in kept:
            amend(choice, tester=Loss(choice.at, "other_tester", tester.name))


def _is_in_folds(choice: Choice) -> bool:
    """A cross-validation's figures are a result, whatever else is tested."""
    return any(loop.over == "folds" for loop in choice.at.loops) or bool(fold_scores(frozenset(choice.scores)))


def outputs(run: Interpreter) -> dict[Loss, Transfer]:
    return run.remember("unnamed outputs", dict)


def scripts_saving(run: Interpreter, template: str) -> Iterator[Path]:
    """Those that build a name of just this form, however many steps their code takes to do so."""
    for script in run.project.scripts_moving(run.script, "save") or ():
        if any(basename(each.path) == template for each in trials.transfers(run, script, "save") or ()):
            yield script


def _may_be_same(first: Transfer, second: Transfer) -> bool:
    (*ours, name), (*theirs, other) = (each.path.split("/") for each in (first, second))
    if "model" in (first.formats, second.formats):
        return name == other and is_telling(name)
    is_foreign = first.formats and second.formats and set(first.formats.split()).isdisjoint(second.formats.split())
    if is_foreign or not _may_be_equal(name, other):
        return False
    if is_telling(name) and is_telling(other):  # Such a file may have been moved by hand, so its folder says little.
        stems = (re.findall(r"[A-Za-z]{3,}", each.rpartition(".")[0]) for each in (name, other))
        return fnmatchcase(name, other) or fnmatchcase(other, name) or not set(next(stems)).isdisjoint(next(stems))
    return _may_lie_in(ours, theirs) or _may_lie_in(theirs, ours)


def _may_be_equal(first: str, second: str) -> bool:
    if "*" not in first or "*" not in second:
        return fnmatchcase(first, second) or fnmatchcase(second, first)
    (start, *_, end), (other_start, *_, other_end) = first.split("*"), second.split("*")
    starts_alike = start.startswith(other_start) or other_start.startswith(start)
    return starts_alike and (end.endswith(other_end) or other_end.endswith(end))


def _may_lie_in(folders: list[str], outer: list[str]) -> bool:
    """What is not known of a name may hold further folders."""
    return not outer or outer[-1] == ".." or any(_may_be_equal(each, outer[-1]) for each in folders)
