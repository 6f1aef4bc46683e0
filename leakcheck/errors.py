"""Mistakes in what the user asked for, as opposed to faults in the code that is checked."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class UsageError(Exception):
    """A missing path, or a bad option, configuration, library table or baseline. The message is for the user."""


@contextmanager
def naming_errors(subject: str) -> Iterator[None]:
    """The system names no file when a read or a write fails."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{subject}: {error.strerror}") from None


def nearest_spelling(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in choices}
    return by_lower_case[get_close_matches(word.lower(), by_lower_case, n=1, cutoff=0)[0]]
