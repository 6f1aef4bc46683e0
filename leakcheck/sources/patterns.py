"""A building block for regular expressions that must take linear time and constant memory on any text."""


def any_run_of(*alternatives: str) -> str:
    """A possessive repeat. `(?!)` never matches: it makes a failed round step back rightly before Python 3.11.5."""
    return f"(?:{'|'.join(alternatives)}|(?!))*+"
