"""What IPython's magics do with the text that they are given."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from leakcheck.sources.document import normalise
from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.patterns import any_run_of
from leakcheck.sources.tokens import TEXT_ESCAPE, unescape


class Magic(NamedTuple):
    name: str
    arguments: Excerpt
    body: Excerpt | None = None
    """The rest of the cell, under a cell magic."""


class _Runner(NamedTuple):
    """A magic that runs Python."""

    options: str | None
    """A pattern for one option. None if the magic's own line holds no code."""
    isolated: bool = False


_VALUE = r"""\s*(?:"[^"]*"|'[^']*'|\S+)"""
_RUNNERS = {
    "time": _Runner("--no-raise-error"),
    "timeit": _Runner(rf"-[tcqo]*[nrpv]{_VALUE}|-[tcqo]+", isolated=True),
    "prun": _Runner(rf"-[rq]*[DlsT]{_VALUE}|-[rq]+"),
    "debug": _Runner(rf"(?:-b|--breakpoint=?){_VALUE}"),
    "capture": _Runner(None),
    "python": _Runner(None, isolated=True),
    "python3": _Runner(None, isolated=True),
    "pypy": _Runner(None, isolated=True),
}

AUTOMAGIC = (
    r"(?:alias|autoreload|autosave|cat|cd|clear|conda|config|cp|debug|env|history|less|ll|load|load_ext|ls|lsmagic"
    r"|mamba|man|matplotlib|micromamba|mkdir|more|mv|pinfo|pip|precision|prun|pwd|pylab|reload_ext|reset|rm|rmdir|run"
    r"""|set_env|store|sx|system|time|timeit|uv|who|whos)[ \t]+(?:[\w~.'"$]|[-/](?!=))"""
)
"""The start of a line that IPython runs as a magic although it has no `%`."""

_QUOTED = "u?({})".format("|".join(quote + any_run_of(rf"[^{quote}\\\n]+", r"\\.") + quote for quote in "'\""))
_EXPORTED = rf"get_ipython\(\)\.(run_line_magic|run_cell_magic|magic|system|getoutput)\(\s*{_QUOTED}" + (
    rf"(?:\s*,\s*{_QUOTED})?" * 2 + r"\s*(?:,\s*)?\)"
)


def split_magic(line: Excerpt, body: Excerpt | None = None) -> Magic:
    """From a magic's line without its `%` or `%%`."""
    name = re.split(r"\s", line.text, maxsplit=1)[0]
    return Magic(name, line.cut(len(name) + 1), body)


def exported_magic(code: Excerpt) -> Magic | None:
    """The magic that an export to a script wrote as this call on `get_ipython()`."""
    call = re.fullmatch(_EXPORTED, code.text)
    if not call:
        return None
    if call[1] in ("system", "getoutput"):
        return Magic("system", code.cut(*call.span(2)))
    name, *rest = (
        code.cut(call.start(group) + 1, call.end(group) - 1).replace(TEXT_ESCAPE, _unescape_source)
        for group in (2, 3, 4)
        if call[group]
    )
    return Magic(name.text, *rest) if rest else split_magic(name.replace(r"\A%"))


def _unescape_source(escape: re.Match[str]) -> str:
    is_half_of_crlf = escape[0] == r"\r" and escape.string.startswith(r"\n", escape.end())
    return "" if is_half_of_crlf else normalise(unescape(escape))


def python_in(magic: Magic) -> tuple[list[Excerpt], bool]:
    """The pieces of Python that a magic runs, and whether their assignments stay local."""
    runner = _RUNNERS.get(magic.name)
    if runner is None:
        return [], False
    pieces = [] if magic.body is None else [magic.body]
    if runner.options is not None:
        options = re.match(rf"\s*(?:(?:{runner.options})(?:\s+|\Z))*", magic.arguments.text)
        pieces.insert(0, magic.arguments.cut(options.end() if options else 0))
    return [piece for piece in pieces if piece.text.strip()], runner.isolated


def path_run_by(magic: Magic) -> str | None:
    """The file that `%run` is given, as written. A module under `-m` becomes its relative path."""
    if magic.name != "run":
        return None
    words: Iterator[str] = iter(re.findall(r""""[^"]*"|'[^']*'|(?:\\ |\S)+""", magic.arguments.text))
    for word in words:
        if word == "-m":
            return next(words, "").replace(".", "/") + ".py"
        if word in ("-N", "-b", "-l", "-s", "-T", "-D"):
            next(words, None)
        elif not word.startswith("-"):
            return word.strip("'\"").replace("\\ ", " ")
    return None
