"""Tell code from comments and strings, without parsing."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from leakcheck.sources.document import Document, Kind

_COMMENT_OR_STRING = (
    r"""\#[^\n]*|\"\"\"(?:[^"\\]++|\\.|"(?!""))*+(?:\"\"\")?|'''(?:[^'\\]++|\\.|'(?!''))*+(?:''')?"""
    r"""|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?"""
)
_ANY = re.compile(rf"""([^#'"]*+)({_COMMENT_OR_STRING}|\Z)""", re.DOTALL)
# Most strings are one word. They are passed over as code is, which is much faster.
_MORE_THAN_A_WORD = re.compile(
    rf"""((?:[^#'"]++|"[^\s"'(\\]++"|'[^\s"'(\\]++'|(?!))*+)({_COMMENT_OR_STRING}|\Z)""", re.DOTALL
)
_COMMENT = re.compile("#.*")
_END_OF_PATH = re.compile(r"""(?:\.\w+|[/\\])['"]\Z""")
_FIELD = re.compile(r"\{[^{}]*+|\A[^{}]*+\}")
_MAGIC_WITHOUT_CODE = r"get_ipython\(\)\.(?:system\(|run_line_magic\('matplotlib', )'(?:[^'\\\n]|\\.)*'\)"
_FORMATTED = ("f", "F", "fr", "fR", "Fr", "FR")


def live_code(document: Document) -> str:
    """The code without comments, and with only those strings that may be a name or a path."""
    return "\n".join(_live_cell(cell.text, document.kind) for cell in document.cells)


def without_strings(code: str) -> str:
    return _without_prose(code, _ANY, lambda _: False)


@lru_cache(256)
def _live_cell(text: str, kind: Kind) -> str:
    if "get_ipython" in text:
        text = re.sub(_MAGIC_WITHOUT_CODE, "pass", text)  # Spares most exports a scan of every line.
    if kind == "databricks" or "get_ipython" in text:
        with suppress(RecursionError):
            text = _with_magics_unpacked(text, kind)
    return _without_prose(text, _MORE_THAN_A_WORD, _may_be_path)


def _with_magics_unpacked(text: str, kind: Kind) -> str:
    """An export holds the code under a magic in a string or in comments."""
    from leakcheck.sources.lines import LineScanner
    from leakcheck.sources.sections import sections

    scanner = LineScanner()
    for section in sections(text, kind):
        scanner.add_cell(section)
    return "\n".join(f'%run "{line.path}"' if line.role == "run" else line.code for line in scanner.lines)


def _may_be_path(string: str) -> bool:
    return ("(" not in string and "import" not in string and "\n" not in string) or bool(_END_OF_PATH.search(string))


def _without_prose(code: str, pattern: re.Pattern[str], is_kept: Callable[[str], bool]) -> str:
    kept = []
    for before, prose in pattern.findall(code):
        kept.append(before)
        if not prose or prose[0] == "#":
            continue
        quote = prose[:3] if prose.startswith(prose[0] * 3) else prose[0]
        if len(prose) >= 2 * len(quote) and prose.endswith(quote):
            kept.append(prose if is_kept(prose) else _fields(prose[len(quote) : -len(quote)], before))
        elif len(quote) == 3:
            return _COMMENT.sub("", code)  # A string that is left open would turn code into prose.
        else:
            kept.append(_COMMENT.sub("", prose))
    return "".join(kept)


def _fields(text: str, before: str) -> str:
    """Since Python 3.12 a field may hold the string's own quote, so that a string seems to start inside it."""
    has_code = before.endswith(_FORMATTED) or "}" in text.partition("{")[0]
    return " ".join(["", *_FIELD.findall(text)]) if has_code else '""'
