"""One module for each kind of rewrite. Each gives its edits, or raises `UnsafeError`."""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, OtherSplitError, UnsafeError
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.rewrites import (
    after_split,
    column_steps,
    fold_loop,
    out_of_fold,
    pipeline,
    reuse_fitted,
    splitter,
    training_part,
    training_statistic,
)

Rewrite = Callable[[Code, Leak], list[Edit]]

INSIDE_FOLDS = (out_of_fold.rewrite, fold_loop.rewrite, pipeline.rewrite, column_steps.rewrite)
_HOLD_OUT = (after_split.rewrite, training_part.rewrite, after_split.repeated)
_LEARNED = (*_HOLD_OUT, fold_loop.rewrite, pipeline.rewrite)
REWRITES: dict[str, tuple[Rewrite, ...]] = {
    "LC101": _LEARNED,
    "LC102": (out_of_fold.rewrite, *_LEARNED),
    "LC103": (training_part.unstacked, *_LEARNED, column_steps.rewrite),
    "LC104": (training_statistic.rewrite, *_HOLD_OUT, fold_loop.rewrite, column_steps.rewrite, pipeline.rewrite),
    "LC105": (reuse_fitted.rewrite, training_statistic.rewrite),
    "LC201": (after_split.rewrite, after_split.repeated, fold_loop.rewrite, pipeline.rewrite),
    "LC401": (splitter.ordered,),
    "LC403": (splitter.grouped,),
}
"""The plainest first."""
_MOST_GENERAL = (
    *INSIDE_FOLDS,
    training_part.rewrite,
    after_split.rewrite,
    reuse_fitted.rewrite,
    training_statistic.rewrite,
)


def proposals(code: Code, leak: Leak, among: Container[Rewrite] | None = None) -> Iterator[list[Edit]]:
    for rewrite in () if code.module.is_python2 else REWRITES[leak.key.code]:
        if among is None or rewrite in among:
            with suppress(UnsafeError):
                yield rewrite(code, leak)


def refusal(code: Code, leak: Leak) -> str:
    """Why a finding that stays has no fix: the reason of the most general rewrite for its kind of split."""
    if code.module.is_python2:
        return "the file is Python 2, and fixes are written in Python 3"
    reasons: dict[Rewrite, UnsafeError] = {}
    for rewrite in REWRITES[leak.key.code]:
        try:
            rewrite(code, leak)
        except UnsafeError as reason:
            reasons[rewrite] = reason
    is_statistic = all(step.kind == "statistic" for step in leak.steps)
    ours = [
        each for each in _MOST_GENERAL if each in reasons and (is_statistic or each is not training_statistic.rewrite)
    ]
    ours = [each for each in ours if not (is_statistic and each is reuse_fitted.rewrite)]
    fitting = [each for each in ours if not isinstance(reasons[each], OtherSplitError)]
    if len(reasons) < len(REWRITES[leak.key.code]) and set(fitting).isdisjoint(INSIDE_FOLDS):
        return "a rewrite for one split would leave the leak in another, or cause a new finding"
    if ours and not fitting:
        return "the rows are held out in another function, or in a way that no rewrite knows"
    return str(reasons[fitting[0]] if fitting else reasons.popitem()[1])
