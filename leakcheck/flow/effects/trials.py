"""Other scripts, run apart. One that only seemed to share a file has no bearing on the program."""

from __future__ import annotations

import posixpath
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from leakcheck.flow.domain.values import HOLE
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.paths import is_same_form, may_spell, template_of
from leakcheck.flow.state import OutOfBudgetError, Transfer, Trial
from leakcheck.record.events import Score
from leakcheck.settings import Direction, Project

__all__ = [
    "SURVEY_STEPS",
    "Trial",
    "attempt",
    "each_has_own",
    "is_of_test_rows",
    "is_too_long",
    "may_move",
    "own_files",
    "rely_on",
    "scores_unknown_model",
    "trains_network",
    "transfers",
]

_MOST_ATTEMPTS = 3
SURVEY_STEPS = 40_000


def may_move(run: Interpreter, script: Path, name: str, direction: Direction) -> bool:
    """Whether the script saves, or loads, a file or folder of this name. Its text often misleads."""
    if script in run.unfinished:
        return True
    names = _surveyed(run, script)
    if names is None or name in names[direction]:
        return True
    return any((HOLE in each and name.isupper()) or _may_be(each, name) for each in names[direction])


def _may_be(written: str, name: str) -> bool:
    return (HOLE in written and may_spell(written, name)) or is_same_form(template_of(written), name)


def own_files(run: Interpreter) -> dict[str, list[str] | None]:
    """The paths that were read in vain. A cache has the modules that then made it, and a resumed checkpoint `[]`."""
    return run.remember("own files", dict)


def each_has_own(run: Interpreter, script: Path, name: str) -> bool:
    """Whether both scripts resume from the file, or cache it with the same code. Neither then feeds the other."""

    def makers(of: Path) -> set[tuple[str, ...]]:
        return {(*modules,) for each, modules in (_surveyed(run, of) or {}).get("own", ()) if _may_be(each, name)}

    theirs = set() if script in run.unfinished else makers(script)
    return bool(theirs and theirs & makers(run.script))


def _own_names(run: Interpreter) -> list[tuple[str, list[str] | None]]:
    """A name is left out if it is also read from another folder, where another script may have saved it."""
    found = [(posixpath.basename(path), modules) for path, modules in own_files(run).items()]
    taken = {name for name, modules in found if modules is None}
    return [each for each in found if each[0] not in taken]


def is_too_long(run: Interpreter, script: Path) -> bool:
    """Whether following it on a mere guess would cost more than a survey may."""
    is_known = script in run.unfinished or script in run.trials or run.sought is not None
    return not is_known and _surveyed(run, script) is None


def transfers(run: Interpreter, script: Path, direction: Direction) -> list[Transfer] | None:
    """None if it takes too long to tell."""
    found = _surveyed(run, script)
    return None if found is None else [Transfer(*each) for each in found.get(f"data to {direction}", ())]


def scores_unknown_model(run: Interpreter, script: Path) -> bool:
    """Whether the script, by itself, trains no network and scores one on a test part."""
    return bool((_surveyed(run, script) or {}).get("unknown models"))


def trains_network(run: Interpreter, script: Path) -> bool:
    """One that takes too long to tell may."""
    found = _surveyed(run, script)
    return found is None or bool(found.get("trained networks"))


def is_of_test_rows(score: Score) -> bool:
    return "test" in (score.part and score.part.purpose, *(source.purpose for source in score.rows.sources()))


def _surveyed(run: Interpreter, script: Path) -> dict[str, list[Any]] | None:
    return run.project.once(script, run.settings, partial(_survey, run, script))


def _survey(asker: Interpreter, script: Path, project: Project) -> dict[str, list[Any]] | None:
    """What the script saves and looks for when it runs by itself. None if that takes too long."""
    if not (module := project.module(script)) or not module.body:
        return {"save": [], "load": []}
    run = type(asker)(module, project, asker.settings, asker.knowledge)
    run.sought, run.budget = set(), SURVEY_STEPS
    with suppress(OutOfBudgetError):
        run.run_script(module)
        folders = (posixpath.dirname(file.path) for versions in run.files.values() for file in versions)
        moved = {f"data to {direction}": [*map(list, each)] for direction, each in run.transfers.items()}
        lost = [each for each in run.record.scores if all(fit.model.is_untraced for fit in each.prediction.fits)]
        trains = any(fit.model.is_network and not fit.model.is_untraced for fit in run.record.fits)
        moved["trained networks"] = [[]] * trains
        moved["unknown models"] = [[]] * (not trains and any(map(is_of_test_rows, lost)))
        saved = sorted({*run.files, *map(posixpath.basename, folders)})
        return {"save": saved, "load": sorted(run.sought), "own": _own_names(run), **moved}
    return None


def attempt(run: Interpreter, script: Path, *, is_guess: bool = False) -> None:
    if script in run.unfinished:
        return
    earlier = run.trials.get(script)
    if earlier and not _came_too_early(run, earlier):
        return
    if not (module := run.project.module(script, in_passing=is_guess)):
        return
    for versions in run.files.values() if earlier else ():
        versions[:] = [file for file in versions if file.trial is not earlier]
    trial = run.trials[script] = Trial(script, earlier.attempts + 1 if earlier else 1)
    budget = run.budget
    # What the program itself has called in a module that it imports is no entry point of that module.
    followed = dict.fromkeys(run.idle_steps, 0) if script in run.modules else {}
    with run.in_new_process(trial=trial, record=trial.record, mounts={}):
        run.idle_steps.update(followed)
        run.run_script(module)
    run.follows_until -= budget - run.budget  # It is not the current entry point's work.


def _came_too_early(run: Interpreter, trial: Trial) -> bool:
    """It was tried before an earlier stage had saved what it reads."""
    if trial.is_absorbed or trial.attempts == _MOST_ATTEMPTS:
        return False
    later = (file for name, when in trial.missed.items() for file in run.files.get(name, ()) if file.serial > when)
    return any(file.trial is not trial for file in later)


def rely_on(run: Interpreter, other: Trial | None) -> None:
    """What it recorded, and what it relied on, belongs to the current script. None is the program itself."""
    if run.trial:
        run.trial.inputs[other] = None
    elif other and not other.is_absorbed:
        other.is_absorbed = True
        run.project.module(other.script)  # What could not be read of it now matters.
        for earlier in other.inputs:
            rely_on(run, earlier)
        run.record.absorb(other.record)
