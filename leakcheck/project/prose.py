"""Tell code from comments and strings, without parsing."""

import re
from collections.abc import Callable

_COMMENT_OR_STRING = re.compile(
    r"""\#[^\n]*|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+\"\"\"|'''(?:[^'\\]++|\\.|'(?!''))*+'''"""
    r"""|"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+'""",
    re.DOTALL,
)


def has_open_string(code: str) -> bool:
    """A string left open turns code into prose."""
    if not code.count('"""') % 2 and not code.count("'''") % 2:
        return False
    # Quotes that open nothing that closes are read as an empty string, with one left over.
    empty = (match for match in _COMMENT_OR_STRING.finditer(code) if match[0] in ('""', "''"))
    return any(code.startswith(match[0][0], match.end()) for match in empty)


def without_prose(code: str, is_kept: Callable[[str], bool]) -> str:
    """Keep what may be run, an f-string or a magic's body in an exported notebook, and the strings that pass a test."""

    def unless_prose(match: re.Match[str]) -> str:
        text, before = match[0], code[max(match.start() - 80, 0) : match.start()]
        if text.startswith("#"):
            return text if text.startswith("# MAGIC") else " "
        return text if "magic(" in before or "f" in before[-2:].lower() or is_kept(text) else " "

    return _COMMENT_OR_STRING.sub(unless_prose, code)
