"""The probes through which the data rules see what reaches each fit and each score."""

from __future__ import annotations

import os
import random
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from . import job, splits
from .job import Function

if TYPE_CHECKING:
    from .data.observer import Observer

_is_busy = False
_main_process: list[int] = []
_first_sides: dict[int, Any] = {}


@lru_cache(maxsize=None)  # noqa: UP033 (Python 3.8 has no `cache`)
def _observer() -> Observer:
    from .data.observer import Observer

    return Observer(job.settings["watched"])


def _is_on() -> bool:
    return job.settings["checks_data"] and not _is_busy and not job.is_starting_worker()


@contextmanager
def _unnoticed(number: int | None) -> Iterator[None]:
    """The program goes on as if nothing had been looked at, whatever its objects do to us."""
    global _is_busy
    generators: list[Any] = [random, *filter(None, [sys.modules.get("numpy.random")])]
    states = [each.getstate() if each is random else each.get_state() for each in generators]
    _is_busy = True
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    except Exception as error:
        _note_failure(number, error)
    finally:
        _is_busy = False
        for each, state in zip(generators, states):
            (each.setstate if each is random else each.set_state)(state)


_failures: set[tuple[int | None, str]] = set()


def _note_failure(number: int | None, error: Exception) -> None:
    if (key := (number, job.reason_for(error))) not in _failures:
        _failures.add(key)
        job.log("unwatched", call=number, reason=key[1])


def watched(number: int, function: Function) -> Function:
    """A call that fits, predicts or scores."""
    if not _is_on():
        return function
    original = vars(function).get("probed_function", function) if hasattr(function, "__code__") else function

    def call(*positional: Any, **keywords: Any) -> Any:
        pending: Function | None = None
        if isinstance(keywords.get("cv"), Iterator):  # The folds are read twice.
            keywords["cv"] = list(keywords["cv"])
        with _unnoticed(number):
            pending = _observer().before(number, original, positional, keywords, list(splits.recent))
        result = function(*positional, **keywords)
        if pending is not None:
            with _unnoticed(number):
                pending(result)
            _report_from_worker()
        return result

    return call


def compared(number: int, is_first: bool, value: Any) -> Any:
    """A side of the comparison in a score that is written by hand."""
    if _is_on() and is_first:
        _first_sides[number] = value
    elif _is_on() and number in _first_sides:
        with _unnoticed(number):
            _observer().score(number, {0: _first_sides.pop(number), 1: value}, None)
        _report_from_worker()
    return value


def table(number: int, value: Any) -> Any:
    """A table that the features are made from."""
    if _is_on() and len(getattr(value, "shape", ())) == 2:
        with _unnoticed(None):
            _observer().table(number, value)
    return value


@contextmanager
def whole_program() -> Iterator[None]:
    """The rules wait for the end, when each score has all its folds."""
    _main_process.append(os.getpid())
    yield
    job.log("finished")
    _report()


def _report_from_worker() -> None:
    if os.getpid() not in _main_process:
        _report()


def _report() -> None:
    if _observer.cache_info().currsize:
        with _unnoticed(None):
            _observer().report()
