"""One module for each kind of rewrite. Each gives its edits, or raises `UnsafeError`."""

from collections.abc import Callable, Container, Iterator
from contextlib import suppress

from leakcheck.fixes.code import Code
from leakcheck.fixes.edits import Edit, UnsafeError
from leakcheck.fixes.leaks import Leak
from leakcheck.fixes.rewrites import (
    after_split,
    fold_loop,
    pipeline,
    reuse_fitted,
    splitter,
    training_part,
    training_statistic,
)

Rewrite = Callable[[Code, Leak], list[Edit]]

INSIDE_FOLDS = (fold_loop.rewrite, pipeline.rewrite)
_LEARNED = (after_split.rewrite, training_part.of_learner, after_split.repeated, *INSIDE_FOLDS)
_STATISTIC = (training_statistic.rewrite, training_part.of_statistic)
REWRITES: dict[str, tuple[Rewrite, ...]] = {
    "LC101": (*_LEARNED, training_part.of_statistic),
    "LC102": _LEARNED,
    "LC103": (*_LEARNED, training_part.of_z_scores),
    "LC104": _STATISTIC,
    "LC105": (reuse_fitted.rewrite, training_statistic.rewrite, training_statistic.shared),
    "LC201": (after_split.rewrite, after_split.repeated, pipeline.rewrite),
    "LC401": (splitter.ordered,),
    "LC403": (splitter.grouped,),
}
"""The plainest first."""


def proposals(code: Code, leak: Leak, among: Container[Rewrite] | None = None) -> Iterator[list[Edit]]:
    for rewrite in REWRITES[leak.key.code]:
        if among is None or rewrite in among:
            with suppress(UnsafeError):
                yield rewrite(code, leak)
