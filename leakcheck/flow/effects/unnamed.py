"""Whether a file whose name only a run would tell may pass between two programs. If not, it is raw, or a result."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from posixpath import basename

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Const, Mapping, Value, flattened
from leakcheck.flow.effects import trials, writers
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.paths import is_same_form, is_telling, store_of, template_of
from leakcheck.flow.language.scalars import cause_of_holes
from leakcheck.flow.state import Transfer
from leakcheck.record.events import Figure, Prediction, Score
from leakcheck.record.losses import Loss, losses_in
from leakcheck.record.provenance import events, learned, raw
from leakcheck.record.rows import Source
from leakcheck.settings import Direction


def holds_data(value: Value) -> bool:
    """Scores, settings and trained models are none, and neither is what a function that nothing calls is given."""

    def is_data(leaf: Value) -> bool:
        if isinstance(leaf, Estimator | Instance):
            return not any(fit.target for fit in writers.fits_in(leaf))
        if not isinstance(leaf, Data) or any(type(mark) in (Score, Figure) for mark in leaf.marks()):
            return False
        return not leaf.rows.is_kind("argument") if leaf.rows else not events(leaf.marks(), Prediction)

    leaves = flattened(value)
    is_of_settings = type(value) is Mapping and any(type(each) is Const for each in value.entries.values())
    if is_of_settings or any(writers.models_in(value)):
        leaves = [leaf for leaf in leaves if type(leaf) is Table or type(leaf) is Estimator or learned(leaf.marks())]
    return any(map(is_data, leaves))


def note_saved(run: Interpreter, path: str, value: Value, formats: object) -> None:
    has_caller = all(call.is_call() for call in run.site().calls()[:1])
    losses = () if has_caller else losses_in(value.marks(), *writers.rows_in(value))
    if cause_of_holes(run, basename(path)) or any(loss.cause == "no_caller" for loss in losses):
        return  # The script that calls this code knows better.
    if holds_data(value):
        run.transfers["save"][transfer(path, formats)._replace(is_result=_is_result(run, value, formats))] = None
    for model in writers.models_in(value) if has_caller else ():
        run.transfers["save"][transfer(path, formats, model.model.name)] = None


def _is_result(run: Interpreter, value: Value, formats: object) -> bool:
    """What a model gives for training rows may be features, unless it is written out to be read by people."""
    marks, is_text = value.marks(), formats in ("table", "json")
    if not (predictions := events(marks, Prediction)):
        return is_text and bool(run.record.scores or run.record.stray_scores) and not (raw(marks) or learned(marks))
    are_of_test = all(each.part and each.part.purpose == "test" for each in predictions)
    return (is_text or are_of_test) and not writers.is_out_of_fold(value)


def transfer(path: str, formats: object, model: str = "") -> Transfer:
    return Transfer(template_of(path), str(formats or ""), model)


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


def inputs(run: Interpreter) -> dict[Source, Transfer]:
    """The files that were read, and that no script was seen to save."""
    return run.remember("untraced inputs", dict)


def outputs(run: Interpreter) -> dict[Loss, Transfer]:
    return run.remember("unnamed outputs", dict)


def scripts_saving(run: Interpreter, template: str) -> Iterator[Path]:
    """Those that build a name of just this form, however many steps their code takes to do so."""
    word = max(re.findall("[A-Za-z]+", template.rpartition(".")[0]), key=len, default="")
    for script in run.project.scripts_moving(run.script, "save", word) or ():
        if any(is_same_form(basename(each.path), template) for each in trials.transfers(run, script, "save") or ()):
            yield script


def _may_be_same(first: Transfer, second: Transfer) -> bool:
    """Where data are looked for, a model or a result counts only under a name of the very same form."""
    if any(each.model or each.is_result for each in (first, second)):
        return basename(first.path) == basename(second.path) and is_telling(basename(first.path))
    return may_be_same_file(first, second)


def may_be_same_file(first: Transfer, second: Transfer) -> bool:
    (*ours, name), (*theirs, other) = (each.path.split("/") for each in (first, second))
    is_foreign = first.formats and second.formats and set(first.formats.split()).isdisjoint(second.formats.split())
    if is_foreign or store_of(first.path) != store_of(second.path) or not _may_be_equal(name, other):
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
