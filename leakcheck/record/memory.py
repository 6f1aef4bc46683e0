"""Results that are remembered only while one program is analysed.

A remembered mark keeps its whole program alive. Freeing that much later, from cold memory, costs several times as much.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def remember_last(count: int) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        remembering = lru_cache(count)(function)
        _clearers.append(remembering.cache_clear)
        return cast("F", remembering)

    return decorate


def forget() -> None:
    for clear in _clearers:
        clear()
