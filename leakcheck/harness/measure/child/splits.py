"""Give each repeat its own splits of the same data."""

from __future__ import annotations

import copy
import random
import sys
from collections import Counter, deque
from collections.abc import Iterator
from functools import wraps
from numbers import Integral
from typing import Any

from . import job
from .imports import after_import
from .job import Function

_unseeded: Counter[str] = Counter()
recent: deque[Any] = deque(maxlen=6)
"""The positions that splitters gave last, each training side before its test side."""


def seed_generators() -> None:
    """For what the program leaves unseeded, so that the runs of one repeat differ only in the fix or the labels."""
    if job.settings["seed"] is None:
        return
    seed = job.generator("global").getrandbits(31)
    random.seed(seed)
    after_import("numpy.random", lambda module: module.seed(seed))
    after_import("torch", lambda module: module.manual_seed(seed))


def _fresh_seed(own: object, kind: str) -> int:
    """Splits that share a seed in the program still share one."""
    if isinstance(own, Integral):
        return job.generator("split", int(own)).getrandbits(31)
    _unseeded[kind] += 1
    return job.generator("split", kind, _unseeded[kind]).getrandbits(31)


def _reseeded(split: Function) -> Function:
    @wraps(split)
    def call(splitter: Any, *arguments: Any, **keywords: Any) -> Any:
        if job.settings["seed"] is not None and not hasattr(splitter, "_is_reseeded"):
            splitter = _fresh(splitter)
        folds = split(splitter, *arguments, **keywords)
        return _noted(folds) if job.settings["checks_data"] else folds

    return call


def _noted(folds: Iterator[Any]) -> Iterator[Any]:
    for sides in folds:
        if not (recent and recent[-1] is sides[-1]):  # A splitter may pass on those of its base class.
            recent.extend(sides)
        yield sides


def _fresh(splitter: Any) -> Any:
    kind = type(splitter).__name__
    fresh = copy.copy(splitter)
    fresh._is_reseeded = True
    if getattr(splitter, "shuffle", True):
        fresh.random_state = _fresh_seed(getattr(splitter, "random_state", None), kind)
    elif kind in ("KFold", "StratifiedKFold") and job.settings["deal_plain_folds"]:
        fresh.shuffle, fresh.random_state = True, _fresh_seed(0, kind)
        job.log("dealt")
    return fresh


def patch_splitters(module: Any) -> None:
    """`train_test_split`, cross-validation and searches all split through these classes."""
    splitters = [each for each in vars(module).values() if isinstance(each, type) and hasattr(each, "get_n_splits")]
    for owner in {base for splitter in splitters for base in splitter.__mro__ if "split" in vars(base)}:
        owner.split = _reseeded(vars(owner)["split"])  # type: ignore[attr-defined]


def sampled(function: Function) -> Function:
    """A table's `sample`, where the program splits by it."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        is_table = isinstance(getattr(function, "__self__", None), getattr(sys.modules.get("pandas"), "DataFrame", ()))
        if is_table and job.settings["seed"] is not None:
            keywords["random_state"] = _fresh_seed(keywords.get("random_state"), "sample")
        return function(*arguments, **keywords)

    return call
