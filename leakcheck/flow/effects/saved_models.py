"""Models and weights that pass between scripts, also where no name links the two."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path
from posixpath import basename

from leakcheck.flow.domain.copies import snapshot
from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import HOLE, Value, flattened
from leakcheck.flow.effects import handoffs, trials, unnamed, writers
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.paths import is_telling
from leakcheck.flow.language.scoring import fold_scores
from leakcheck.flow.state import SavedFile, Transfer
from leakcheck.record.builder import amend
from leakcheck.record.events import Choice
from leakcheck.record.losses import Cause, Loss, losses_in
from leakcheck.record.places import Moment
from leakcheck.record.provenance import NO_MARKS

_ANY_FILE = Transfer("*", "")


def checkpoint_path(callback: Invocation) -> str:
    """The library fills in fields such as `{epoch}`. With a suffix of its own, it is given a folder and a stem."""
    run = callback.run

    def spell() -> str:
        path = handoffs.path_of(run, callback.given("path"))
        if suffix := callback.constant("suffix"):
            path = f"{path}/{handoffs.path_of(run, callback.given('name'))}{suffix}"
        return with_holes(run, path)

    return run.remember(("checkpoint", callback), spell)


def with_holes(run: Interpreter, path: str) -> str:
    return re.sub(r"\{[^{}]*\}", lambda _: handoffs.path_of(run, None), path)


def trained_elsewhere(run: Interpreter, file: Value, architecture: str = "") -> Estimator | None:
    """The model in a file that no script is seen to save, if only one script saves such a model under such a name."""
    wanted = _read_from(run, file)
    if wanted is None or run.sought is not None or len(scripts := _likeliest(run, wanted, architecture)) != 1:
        return None
    if scripts[0] == run.entry.path:
        if run.script not in _testers(run):
            return None
    elif trials.trains_network(run, run.script) or any(_savings(run, run.script, wanted, architecture)):
        return None  # Its own weights from an earlier run are as likely, and so are pretrained ones.
    else:
        trials.attempt(run, scripts[0], is_guess=True)
    found = [
        (each, model)
        for each, model in _saved_by(run, scripts[0])
        if _may_hold(unnamed.transfer(each.path, "", model.model.name), wanted, architecture)
    ]
    if not found or (not architecture and len({model.history()[-1].rows for _, model in found}) > 1):
        return None
    handoffs.note_read(run, found[-1][0])
    return snapshot(found[-1][1])


def last_saved(run: Interpreter, architecture: str) -> Estimator | None:
    return next((each for _, each in reversed(_saved_by(run, run.script)) if each.model.name == architecture), None)


def _saved_by(run: Interpreter, script: Path) -> list[tuple[SavedFile, Estimator]]:
    files = (each for versions in run.files.values() for each in versions if each.script == script)
    ordered = sorted(files, key=lambda each: each.serial)
    return [(each, model) for each in ordered for model in writers.models_in(each.value)]


def identify(run: Interpreter, loaded: Data) -> None:
    """What was read from a file turns out to be a model."""
    if loaded.estimator is None and loaded.rows and loaded.rows.is_kind("loaded") and not loaded.rows.sides():
        loaded.estimator = trained_elsewhere(run, loaded)


def untraced(run: Interpreter, file: Value, at: Moment, cause: Cause, subject: str) -> Loss:
    """It is not true that no program saves the model where one may, under another name."""
    architecture, wanted = subject if cause == "unknown_weights" else "", _read_from(run, file)
    earlier = losses_in(NO_MARKS, file.rows) if isinstance(file, Data) and not architecture else []
    if earlier and earlier[0].cause != "unknown_input":
        return earlier[0]
    sought = _ANY_FILE if wanted and architecture else wanted
    scripts = _likeliest(run, sought, architecture) if sought and run.sought is None else []
    if scripts:
        return Loss(at, "unlinked_model", " or ".join(f"`{each.name}`" for each in scripts[:3]))
    is_unnamed = wanted and not architecture and "*" in basename(wanted.path)
    return Loss(at, "unnamed_model" if is_unnamed else cause, subject)


def _read_from(run: Interpreter, file: Value) -> Transfer | None:
    """`file` is a path, or what was read from one. None for anything else, such as a download."""
    if not isinstance(file, Data):
        return unnamed.transfer(handoffs.path_of(run, file), "")
    if not file.rows:
        return None
    source = file.rows.regions[0].source
    is_unnamed = source.kind == "loaded" or (source.loss and source.loss.cause == "option")
    return unnamed.inputs(run).get(source) or (_ANY_FILE if is_unnamed else None)


def _likeliest(run: Interpreter, wanted: Transfer, architecture: str) -> list[Path]:
    """Of the other scripts that may have saved it: those that build the very same name, and of those the nearest."""

    def rank(script: Path) -> tuple[bool, int] | None:
        names = {basename(each.path) for each in _savings(run, script, wanted, architecture)}
        is_same = basename(wanted.path) in names and is_telling(basename(wanted.path))
        return (is_same, len(set(script.parents).intersection(run.script.parents))) if names else None

    ranks = {each: found for each in run.project.scripts_moving(run.script, "save") or () if (found := rank(each))}
    return [script for script, found in ranks.items() if found == max(ranks.values())]


def _savings(run: Interpreter, script: Path, wanted: Transfer, architecture: str) -> Iterator[Transfer]:
    return (each for each in trials.transfers(run, script, "save") or () if _may_hold(each, wanted, architecture))


def _may_hold(saved: Transfer, wanted: Transfer, architecture: str) -> bool:
    if not saved.model or architecture not in ("", saved.model):
        return False
    # A name that is written out, and of which no script spells any part, may as well be a download.
    is_guess = "*" not in basename(wanted.path) and not (architecture or is_telling(basename(saved.path)))
    return not is_guess and unnamed.may_be_same_file(saved, wanted)


def follow(run: Interpreter) -> None:
    """Another script may load a model that this program saved, and score it on untouched rows."""

    def readers() -> list[trials.Trial]:
        return [trial for trial in run.trials.values() if None in trial.inputs]

    _try_tester(run)
    for name, versions in list(run.files.items()) if run.record.scores else ():
        saved_here = [leaf for file in versions if not file.trial for leaf in flattened(file.value)]
        if HOLE not in name and any(isinstance(leaf, Estimator | Instance) for leaf in saved_here):
            handoffs.try_partners(run, name, "load", lambda: any(trial.record.scores for trial in readers()))
    _note_own_weights(run)
    for trial in readers() if run.record.scores else ():
        trials.rely_on(run, trial)


def _note_own_weights(run: Interpreter) -> None:
    """A script may load weights in one mode, and only further down train and save them in another."""
    saved = {each.model for each in run.transfers["save"]}
    trained = {fit.model.name for fit in run.record.fits if not fit.at.linked}
    for loss in (each for each in run.record.losses if each.cause == "unknown_weights"):
        if loss.subject in saved & trained:
            amend(loss, cause="unlinked_model", subject=f"`{run.script.name}`")


def _try_tester(run: Interpreter) -> None:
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
        if not any(trials.is_of_test_rows(score) for choice in kept for score in choice.scores):
            _testers(run).add(tester)
            trials.attempt(run, tester, is_guess=True)
        for choice in kept:
            amend(choice, tester=Loss(choice.at, "other_tester", tester.name))


def _testers(run: Interpreter) -> set[Path]:
    """The scripts that may confirm a choice of this program, though no name links them to it."""
    return run.remember("testers", set)


def _is_in_folds(choice: Choice) -> bool:
    """A cross-validation's figures are a result, whatever else is tested."""
    return any(loop.over == "folds" for loop in choice.at.loops) or bool(fold_scores(frozenset(choice.scores)))
