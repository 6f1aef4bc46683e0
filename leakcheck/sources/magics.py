"""What IPython's magics do with the text that they are given."""

import re
from collections.abc import Callable, Iterator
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
# A word after an option is that option's value, unless it can only be the start of the code.
_ANY_OPTION = r"""--?[a-zA-Z]\S*(?:\s+(?:[\w./][\w./-]*|"[^"]*"|'[^']*')(?=\s+[-\w]|\s*\Z))?"""
RUNNERS = {
    "time": _Runner("--no-raise-error"),
    "timeit": _Runner(rf"-[tcqo]*[nrpv]{_VALUE}|-[tcqo]+", isolated=True),
    "prun": _Runner(rf"-[rq]*[DlsT]{_VALUE}|-[rq]+"),
    "debug": _Runner(rf"(?:-b|--breakpoint=?){_VALUE}"),
    **dict.fromkeys(("memit", "mprun", "lprun", "snakeviz"), _Runner(_ANY_OPTION)),
    "capture": _Runner(None),
    "wandb": _Runner(None),
    "python": _Runner(None, isolated=True),
    "python3": _Runner(None, isolated=True),
    "pypy": _Runner(None, isolated=True),
}
_AUTOMAGICS = (
    "alias autoreload autosave cat cd clear conda config cp debug env history less ll load load_ext ls lsmagic mamba "
    "man matplotlib micromamba mkdir more mv pinfo pip precision prun pwd pylab reload_ext reset rm rmdir run set_env "
    "store sx system time timeit uv who whos"
)
# What these are given may happen to parse as Python, but it is not run as that.
_OTHER_LANGUAGES = (
    "bash sh shell cmd powershell script python2 perl ruby js javascript r julia octave matlab scala stata sas sql "
    "sparksql bigquery html svg latex markdown md"
)
_NOT_RUN = "writefile file skip ai black flake8 pycodestyle pdef pdoc pinfo2 psource"
_NO_RUNNERS = frozenset(f"{_AUTOMAGICS} {_OTHER_LANGUAGES} {_NOT_RUN}".split())

AUTOMAGIC = rf"""(?:{_AUTOMAGICS.replace(" ", "|")})[ \t]+(?:[\w~.'"$]|[-/](?!=))"""
"""The start of a line that IPython runs as a magic although it has no `%`."""

_QUOTED = "u?({})".format(
    "|".join(
        q * 3 + any_run_of(rf"[^{q}\\]+", r"\\[\s\S]", f"{q}(?!{q}{q})") + q * 3 + "|"
        + q + any_run_of(rf"[^{q}\\\n]+", r"\\.") + q
        for q in "'\""
    )
)  # fmt: skip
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
    name, *rest = (_unquoted(code.cut(*call.span(group))) for group in (2, 3, 4) if call[group])
    return Magic(name.text, *rest) if rest else split_magic(name.replace(r"\A%"))


def _unquoted(literal: Excerpt) -> Excerpt:
    width = 3 if literal.text.startswith(literal.text[0] * 3) else 1
    return literal.cut(width, len(literal.text) - width).replace(TEXT_ESCAPE, _unescape_source)


def _unescape_source(escape: re.Match[str]) -> str:
    is_half_of_crlf = escape[0] == r"\r" and escape.string.startswith(r"\n", escape.end())
    return "" if is_half_of_crlf else normalise(unescape(escape))


def python_in(magic: Magic, is_python: Callable[[str], bool]) -> tuple[list[Excerpt], bool]:
    """The pieces of Python that a magic runs, and whether their assignments stay local."""
    is_python_script = magic.name == "script" and re.fullmatch(r"\s*(?:\S*/)?python[3.\d]*\s*", magic.arguments.text)
    if runner := RUNNERS.get("python" if is_python_script else magic.name):
        return _pieces(magic, runner.options), runner.isolated
    if not magic.name.isidentifier() or magic.name.lower() in _NO_RUNNERS:
        return [], False
    # Most other magics wrap code, to profile, cache or report on it. On a magic's own line, only a call shows code.
    pieces = _pieces(magic, _ANY_OPTION if magic.body is None and "(" in magic.arguments.text else None)
    return [piece for piece in pieces if is_python(piece.text)], False


def _pieces(magic: Magic, option: str | None) -> list[Excerpt]:
    pieces = [] if magic.body is None else [magic.body]
    if option is not None:
        options = re.match(rf"\s*(?:(?:{option})(?:\s+|\Z))*", magic.arguments.text)
        pieces.insert(0, magic.arguments.cut(options.end() if options else 0))
    return [piece for piece in pieces if piece.text.strip()]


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
