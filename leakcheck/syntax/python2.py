"""Python 2's own syntax, respelled as Python 3 that has the same data flow. Each character keeps its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise, zip_longest

from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.lines import Line
from leakcheck.sources.tokens import CLOSERS, OPENERS, tokens

_MAY_DIFFER = re.compile(r"\b(?:print|exec|raise|except|lambda|def|async|0\d+|(?i:ur))\b|`|<>|[\da-fA-F][lL]\b")


class _Token:
    def __init__(self, text: str, start: int) -> None:
        self.text = text
        self.start = start
        self.end = start + len(text)
        self.before = self.after = ""
        self.inner: list[_Token] = []
        """What an opening bracket holds."""


def as_python3(lines: list[Line]) -> Iterator[Line]:
    """A line that is Python 3 already is given as it is."""
    for line, following in zip_longest(lines, lines[1:]):
        if line.role != "python" or not _MAY_DIFFER.search(line.code):
            yield line
            continue
        words = [_Token(text, at) for text, at in tokens(line.code) if text[0] not in "#\n"]
        outermost = _nested(words)
        _respell_words(words)
        _respell_statements(outermost)
        for level in (outermost, *(word.inner for word in words)):
            _respell_lambdas(level)
        unpacking = _respell_header(outermost)
        yield _rebuilt(line, words)
        if unpacking and following:
            source = Excerpt(unpacking, [line.source.offsets[line.start]] * (len(unpacking) + 1))
            yield Line(following.indent, unpacking, source, 0, len(unpacking))


def _nested(words: list[_Token]) -> list[_Token]:
    levels: list[list[_Token]] = [[]]
    for word in words:
        if word.text in CLOSERS and len(levels) > 1:
            levels.pop()
        levels[-1].append(word)
        if word.text in OPENERS:
            levels.append(word.inner)
    return levels[0]


def _respell_words(words: list[_Token]) -> None:
    backticks = [word for word in words if word.text == "`"]
    for opening, closing in zip(backticks[::2], backticks[1::2], strict=False):
        opening.text, closing.text = " repr(" if opening is not words[0] else "repr(", ")"
    for word, following in pairwise([*words, _Token(" ", -1)]):
        is_joined = word.end == following.start
        if word.text[:1].isdigit():
            word.text = re.sub(r"\A0(?=[0-7]+\Z)", "0o", word.text)
            following.text = "" if is_joined and following.text in "lL" else following.text
        elif is_joined and (word.text, following.text) == ("<", ">"):
            word.text, following.text = "!", "="
        elif is_joined and word.text.lower() == "ur":
            word.text = "r" if following.text[0] in "'\"" else word.text
        elif word.text == "async" and following.text not in ("def", "for", "with"):
            word.text = "async_"


def _respell_statements(words: list[_Token]) -> None:
    end = -1
    for start, keyword in enumerate(words):
        is_first = start > end and (not start or words[start - 1].text in (":", ";"))
        if not is_first or keyword.text not in ("print", "exec", "raise", "except"):
            continue
        rest = _until(words, start + 1, (":",) if keyword.text == "except" else (";",))
        end = start + len(rest)
        if keyword.text in ("raise", "except"):
            for comma in (word for word in rest if word.text == ","):
                comma.text = " or "  # The tree keeps nothing of an exception.
        elif rest and rest[0].text not in ("=", ".", ",", ":") and [word.text for word in rest] != ["(", ")"]:
            keyword.after, rest[-1].after = "(", ")"
            rest[0].text = rest[0].text.removeprefix(">>")


def _respell_lambdas(words: list[_Token]) -> None:
    for start in (at + 1 for at, word in enumerate(words) if word.text == "lambda"):
        parameters = _until(words, start, (":",))
        body = _until(words, start + len(parameters) + 1, (",", ":", ";", "for"))
        if body and (unpacked := _take_tuples(parameters)):
            body[0].before = "["
            clauses = "".join(f" for {targets} in [{name}]" for name, targets in unpacked.items())
            body[-1].after = f"{clauses}][0]{body[-1].after}"


def _respell_header(words: list[_Token]) -> str:
    """Gives the statement that the function's block must start with, if any."""
    if [word.text for word in words[:5]][::2] != ["def", "(", ":"]:
        return ""
    unpacking = "".join(f"{targets} = {name};" for name, targets in _take_tuples(words[2].inner).items())
    if words[4] is words[-1]:
        return unpacking
    words[4].after = unpacking
    return ""


def _take_tuples(parameters: list[_Token]) -> dict[str, str]:
    """Put a name in place of each parameter that is a tuple. Gives the tuples by those names."""
    taken = {}
    for at, word in enumerate(parameters[:-1]):
        if word.text == "(" and (not at or parameters[at - 1].text == ","):
            word.before = f"_tuple{at}"
            taken[word.before] = _cut_out(parameters[at : at + 2])
    return taken


def _cut_out(words: list[_Token]) -> str:
    text = "".join([word.text + _cut_out(word.inner) for word in words])
    for word in words:
        word.text = ""
    return text


def _until(words: list[_Token], start: int, ends: tuple[str, ...]) -> list[_Token]:
    return words[start : next((at for at in range(start, len(words)) if words[at].text in ends), None)]


def _rebuilt(line: Line, words: list[_Token]) -> Line:
    pieces: list[str] = []
    places: list[int] = []
    at = 0
    for word in words:
        pieces += line.code[at : word.start], word.before, word.text, word.after
        places += [*range(at, word.start), *[word.start] * (len(word.before) + len(word.text))]
        places += [at := word.end] * len(word.after)
    if (code := "".join(pieces)) == line.code:
        return line
    offsets = [line.source.offsets[line.start + place] for place in (*places, at)]
    return Line(line.indent, code, Excerpt(code, offsets), 0, len(code))
