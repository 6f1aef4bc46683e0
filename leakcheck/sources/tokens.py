"""Just enough of Python's lexical rules to tell code from strings and comments.

The `tokenize` module stops at the first magic, and knows only the f-strings of the Python that runs it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.sources.patterns import any_run_of

OPENERS = frozenset("([{")
CLOSERS = frozenset(")]}")

_NAME_CHARACTER = r"[^\x00-/:-@\[-^`{-\x7f]"
_DIGITS = r"[0-9][0-9_]*"
_NUMBER = rf"0[xX][0-9a-fA-F_]+|0[bBoO][0-9_]+|(?:{_DIGITS}\.?[0-9_]*|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?[jJ]?"
STRING = "|".join(
    q * 3 + any_run_of(rf"[^{q}\\]+", r"\\.?", f"{q}(?!{q}{q})") + f"(?:{q * 3})?|"
    + q + any_run_of(rf"[^{q}\\\n]+", r"\\.?") + f"{q}?"
    for q in "'\""
)  # fmt: skip
"""Closed or not."""
_TOKEN = re.compile(
    any_run_of(r"[ \t\f]+", r"\\\n") + "(?:"
    r"""((?:[fFtT][rR]?|[rR][fFtT])(?:'''|\"\"\"|'|"))"""
    rf"|((?:[bB][rR]?|[rR][bB]?|[uU])?(?:{STRING})|{_NUMBER}|{_NAME_CHARACTER}+"
    r"|#[^\n]*|\.\.\.|(?:\*\*|//|<<|>>)=?|[-+*/%&|^@<>=!:]=|->|\\.?|.)|\Z)",
    re.DOTALL,
)
_IN_TEXT = re.compile(r"""\\N\{[\w -]+\}|\\[^{}]|[{}'"\n]""")
_ESCAPE = r"""\\(?:[\n\\'"abfnrtv]|[0-3][0-7]{2}|[0-7]{1,2}|x[0-9a-fA-F]{2}"""
BYTES_ESCAPE = _ESCAPE + ")"
TEXT_ESCAPE = _ESCAPE + r"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[ -z]+\})"


class _Text(NamedTuple):
    """The literal part of an f-string, or one of its format specifications."""

    quote: str
    raw: bool
    is_specification: bool = False


def tokens(text: str, at: int = 0) -> Iterator[tuple[str, int]]:
    """Each token and its offset, comments and line ends included. Any text is accepted.

    An f-string gives its opening, the braces and tokens of its fields, and its closing quote.
    """
    inside: list[_Text | str] = []
    while True:
        if inside and isinstance(inside[-1], _Text):
            token, at = _leave_text(text, at, inside[-1], inside)
            if token:
                yield token, at - len(token)
            continue
        match = _TOKEN.match(text, at)
        if not match or not match.lastindex:
            return
        token, start, at = match[match.lastindex], match.start(match.lastindex), match.end()
        if match.lastindex == 1:
            inside.append(_Text(token.lstrip("fFtTrR"), "r" in token.lower()))
        elif inside:
            if token in OPENERS:
                inside.append(token)
            elif token in CLOSERS:
                inside.pop()
            elif token[0] == ":" and isinstance(around := inside[-2], _Text):
                token, at = ":", start + 1
                inside[-1] = around._replace(is_specification=True)
        yield token, start


def _leave_text(text: str, at: int, part: _Text, inside: list[_Text | str]) -> tuple[str, int]:
    """Pass over literal text. Gives the token that ends it, if any, and the offset after that."""
    while match := _IN_TEXT.search(text, at):
        found, at = match[0], match.end()
        if part.raw and found.startswith("\\N{"):
            at = match.start() + 2
        elif found == "{":
            if part.is_specification or not text.startswith("{", at):
                inside.append(found)
                return found, at
            at += 1
        elif found == "}" and part.is_specification:
            inside.pop()
            return found, at
        elif text.startswith(part.quote, match.start()):
            inside.pop()
            return part.quote, match.start() + len(part.quote)
        elif found == "\n" and len(part.quote) == 1:
            inside.pop()
            return "", match.start()
    inside.clear()
    return "", len(text)


def unescape(escape: re.Match[str]) -> str:
    """What a match of `TEXT_ESCAPE` or `BYTES_ESCAPE` stands for."""
    try:
        return escape[0].encode().decode("unicode_escape")
    except UnicodeDecodeError:
        return escape[0]
