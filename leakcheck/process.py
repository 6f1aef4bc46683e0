"""Whether this process is leakcheck's own, or belongs to a program that calls the API."""

import gc

_is_owned = _is_worker = False


def claim(*, as_worker: bool = False) -> None:
    """Say that nobody else's code runs here, so that what the whole process shares may be changed for speed."""
    global _is_owned, _is_worker
    _is_owned, _is_worker = True, as_worker


def settle() -> None:
    """Say that what a worker has made for the file in hand forms no cycle, so the collector need not search it."""
    if _is_worker:
        gc.freeze()


def is_owned() -> bool:
    return _is_owned
