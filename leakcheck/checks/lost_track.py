"""LC003: the data could not be followed from where they are loaded to a score."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from leakcheck.checks.evaluations import Evaluations
from leakcheck.checks.reporting import Stop, finding
from leakcheck.checks.trails import Way
from leakcheck.findings import Coverage, Finding, Place, Trail
from leakcheck.record.losses import Cause
from leakcheck.record.places import Site

_TABLE = "if it is your own code, add its folder to `src`; if not, describe it in a library table"
_WORDING: dict[Cause, tuple[str, str]] = {
    "unknown_call": ("the data pass through `{}`, which is neither in the project nor in a library table", _TABLE),
    "missing_module": (
        "the data pass through the module `{}`, which was not found",
        "add its folder to `src`, or commit it",
    ),
    "undefined_name": ("the data depend on `{}`, which nothing in sight defines", "import or define it in this file"),
    "starred_name": ("the data depend on {}, a module that was not found", _TABLE),
    "unreadable": ("`{}` is assigned in code that could not be read", "mend what LC001 reports there"),
    "bad_configuration": ("the configuration file {}", "commit it, well formed and within the limits"),
    "no_caller": (
        "nothing is seen to call this code, so it is not known where `{}` comes from",
        "check its caller along with it, or call it from a script with the real data",
    ),
    "dynamic": (
        "the data depend on {}, which only a run would tell",
        "name the function, key or attribute in the code",
    ),
    "missing_entry": (
        "the data are taken from a key or a position that is not seen to have been given a value",
        "check that it is there, or store it under a key that the code spells out",
    ),
    "lost_rows": (
        "the rows that go in here could not be followed from a file through the project's own loader",
        "describe that loader in a library table",
    ),
    "bound": ("the analysis reached a bound on its work: {}", "check the program's parts one by one"),
    "recursion": ("the data pass through `{}`, which calls itself more deeply than is followed", "write it as a loop"),
    "raises": (
        "`{}` is seen only to raise an error for these arguments",
        "check the call, or the settings that it tests",
    ),
    "long_call": (
        "the data pass through `{}`, which took too many steps to follow",
        "describe it in a library table, or check the program's parts one by one",
    ),
    "option": ("the data depend on {}, which only a run would tell", "give that option a default"),
    "unknown_trainer": (
        "a model may be trained by `{}`, which is neither in the project nor in a library table",
        _TABLE,
    ),
    "unknown_input": (
        "`{}` reads a path that cannot be worked out, and another program may have prepared that file",
        "name the path in the code, in a default or in a committed configuration file",
    ),
    "unknown_output": (
        "`{}` saves a table under a name that only a run would tell, and no evaluation is seen to use it",
        "name the path in the code, in a default or in a committed configuration file",
    ),
    "rival_writers": (
        "several programs save `{}` in different ways, and nothing says which of them runs last",
        "give each file its own name, or `exclude` the old script",
    ),
    "unused_stage": (
        "a stage of a pipeline prepares `{}`, which no evaluation is seen to use",
        "name the same path or data set in the stage that reads it",
    ),
    "unknown_model": (
        "the model comes from `{}`, which no program is seen to save",
        "commit the program that trains it, and name the same path in both",
    ),
    "unknown_weights": (
        "`{}` is given weights that no program is seen to train and save",
        "commit the program that trains them, and name the same path in both",
    ),
    "unnamed_model": (
        "the model comes from a path that cannot be worked out, and no program is seen to save one there",
        "commit the program that trains it, and name the same path in both",
    ),
    "unlinked_model": (
        "the model that is loaded here may be one that {} saves, but the paths do not show it",
        "name the same path where it is saved and loaded",
    ),
    "no_model": ("this is a score, but no trained model is seen behind it", "describe the model in a library table"),
    "other_model": (
        "held-out rows are predicted here by a model that is not seen to share the weights of `{}`",
        "predict with the model that was trained, or load its weights from a path that the code names",
    ),
    "other_tester": (
        "the weights that are chosen here may be the ones that `{}` scores, but no file is seen to link the two",
        "name the same path in both",
    ),
    "no_rows": (
        "a model is trained here, but no rows are seen to reach it",
        "describe the model and its loader in a library table",
    ),
    "no_score": (
        "something is computed here from what `{}` predicts, but it is not recognised as a score",
        "describe the metric in a library table",
    ),
    "unrelated_rows": (
        "the scored rows cannot be related to those that `{}` was fitted on",
        "split with a library's function, or describe your own in a library table",
    ),
}


def check(found: Sequence[Way]) -> Iterator[Finding]:
    ends = {(loss.at.site, loss.cause, loss.subject): (loss, way) for way in reversed(found) for loss in way.losses}
    for loss, way in ends.values():
        message, advice = _WORDING[loss.cause]
        end = [Stop(way.end, "scored", "cannot be vouched for")] if way.is_evaluation else []
        yield finding(
            "LC003", message.format(loss.subject), advice, Stop(loss.at, "evidence", "the trail ends here"), end
        )


def coverage(evaluations: Evaluations, found: Sequence[Way], entry: Path) -> Coverage:
    partial = {id(each) for way in found if way.is_partial for each in way.evaluations}
    known = (each for each in evaluations.own if each.score or not each.prediction.summarised)
    whole = (each for each in known if not each.fit.rows.is_kind("argument") and id(each) not in partial)
    ends = {event.at.site for each in whole for event in (each.fit, each.score or each.prediction)}
    reached = _places(site for site in (*ends, *evaluations.record.entered) if site.module.path != entry)
    return Coverage(tuple(map(_trail, found)), frozenset(reached))


def _trail(way: Way) -> Trail:
    end = way.end.site
    entry_points = [call for call in end.calls()[:1] if not call.is_call()]
    return Trail(
        _places([*(call for call in end.calls() if call.is_call()), end]),
        _places(loss.at.site for loss in way.losses),
        way.is_evaluation,
        _places([end, *entry_points]) if way.is_partial else (),
        way.is_helper,
        way.uncalled,
    )


def _places(sites: Iterable[Site]) -> tuple[Place, ...]:
    return tuple(site.module.place(site.node) for site in sites)
