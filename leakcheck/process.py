"""Whether this process is leakcheck's own, or belongs to a program that calls the API."""

_is_owned = False


def claim() -> None:
    """Say that nobody else's code runs here, so that what the whole process shares may be changed for speed."""
    global _is_owned
    _is_owned = True


def is_owned() -> bool:
    return _is_owned
