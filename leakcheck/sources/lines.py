"""A cell as logical lines of plain Python: no blank lines, comment lines, prompts or magics."""

import re
from collections.abc import Callable
from typing import Literal

from leakcheck.sources.excerpt import Excerpt
from leakcheck.sources.magics import AUTOMAGIC, Magic, exported_magic, path_run_by, python_in, split_magic
from leakcheck.sources.patterns import any_run_of
from leakcheck.sources.tokens import CLOSERS, OPENERS, STRING, tokens

MAX_MAGIC_NESTING = 20

Role = Literal["python", "ignored", "isolated", "run", "opaque", "unclosed"]


class Line:
    """A logical line. It stands for `source.text[start:end]`, and `code` is that text unless it is a magic.

    A magic's `code` is `pass` (roles `ignored` and `run`), a `with` header over its body (`isolated`), or an
    assignment whose value is a placeholder as long as the magic (`opaque`). An `unclosed` line leaves a bracket or
    string open, and must not be parsed: it could take in lines from outside its own magic.
    """

    __slots__ = ("code", "end", "frame", "indent", "path", "role", "source", "start")
    path: str
    """The file to run, for the role `run`."""
    frame: str
    """Set by the parser: the surroundings in which the line parses by itself."""

    def __init__(self, indent: str, code: str, source: Excerpt, start: int, end: int, role: Role = "python") -> None:
        self.indent = indent.expandtabs()  # the parser refuses some mixtures of tabs and spaces that Python accepts
        self.code = code
        self.source = source
        self.start = start
        self.end = end
        self.role = role


_STRING = r"""(?<![fFtT])(?<![fFtT][rR])(?:'(?!'')[^'\\\n]*+'|"(?!"")[^"\\\n]*+")"""


def _bracketed(depth: int) -> str:
    inner = [_bracketed(depth - 1)] if depth else []
    return r"[(\[{]" + any_run_of(r"""[^()\[\]{}'"#\\]++""", _STRING, *inner) + r"[)\]}]"


_NO_CODE = any_run_of(r"[ \t\f]*+(?:#[^\n]*)?\n") + any_run_of(r"[ \t]*+\f")
_PLAIN_CODE = any_run_of(r"""[^()\[\]{}'"#\\\n%!?]++""", _STRING, _bracketed(2))
# Takes a line's indentation, and its code too if that is plain: most is.
_LINE = re.compile(rf"{_NO_CODE}([ \t]*+)(?:(?=[^,;/#])({_PLAIN_CODE})(?=[#\n]))?")
_ESCAPED = r"[%!?]|[,;/][^\W\d]"
_REST_OF_MAGIC = any_run_of(r"[^\n\\]+", r"\\\n?")
_CELL_MAGIC = r"\s*%%(?!\w+\?)([^\n]*)"
# Databricks switches a whole cell's language with one `%`.
_OTHER_LANGUAGE = r"\s*%(?:md\b|(?:sql|scala|r|sh|fs)[ \t]*\n)"
_PYTHON_PROMPT = r"[ \t]*>>>"
_IPYTHON_PROMPT = r"(?:(?:\[nav\]|\[ins\])? )?In \[\d+\]: |[ \t]*\.{3,}: ?"


class LineScanner:
    """Collects the lines of cells. With `automagic`, a line such as `pip install x` is a magic.

    `is_python` decides whether what stands under an unknown magic is read.
    """

    def __init__(self, automagic: bool = False, is_python: Callable[[str], bool] = bool) -> None:
        self._is_python = is_python
        self.lines: list[Line] = []
        self._automagic = automagic
        self._nesting = 0

    def passed_over(self, source: Excerpt, start: int, end: int) -> None:
        """Told of each stretch that was read as Python, so that a subclass can look for comments."""

    def add_cell(self, source: Excerpt, indent: str = "") -> None:
        source = _without_prompts(source)
        if source.text.lstrip().startswith("%"):
            if header := re.match(_CELL_MAGIC, source.text):
                magic = split_magic(source.cut(*header.span(1)), source.cut(header.end() + 1))
                self._add_magic(magic, Line(indent, "", source, header.start(1) - 2, header.end()))
                return
            if re.match(_OTHER_LANGUAGE, source.text):
                return
        self._add_lines(source, indent)

    def _add_lines(self, source: Excerpt, outer_indent: str) -> None:
        text, lines, at, margin = source.text + "\n", self.lines, 0, None
        hidden_magics = self._automagic or "get_ipython" in text
        while match := _LINE.match(text, at):
            indent, code = match.groups()
            start = match.end(1)
            if code is None and start == len(text):
                break
            if margin is None:
                margin = indent
            if margin or outer_indent:
                indent = outer_indent + indent.removeprefix(margin)
            if code is None or (hidden_magics and (self._automagic or "get_ipython" in code)):
                self.passed_over(source, at, start)
                at = self._add_unusual_line(source, text, start, indent)
                continue
            code = code.rstrip(" \t\f")
            lines.append(Line(indent, code, source, start, start + len(code)))
            self.passed_over(source, at, start)
            at = match.end()
        self.passed_over(source, at, len(source.text))

    def _add_unusual_line(self, source: Excerpt, text: str, start: int, indent: str) -> int:
        """Add the logical line at `start`, token by token, and give its end. `text` is the source and a line end."""
        if re.compile(_ESCAPED).match(text, start) or (self._automagic and re.compile(AUTOMAGIC).match(text, start)):
            return self._add_escaped_line(source, start, start, indent)
        depth, end, value, previous = 0, start, None, ""
        for token, at in tokens(text, start):
            if token == "\n" or token[0] == "#":
                if depth:
                    continue
                break
            if previous == "=" and value is None and not depth:
                value = at
                if re.compile(r"!|%[^\W\d]").match(text, at):
                    return self._add_escaped_line(source, start, at, indent)
            if token in OPENERS:
                depth += 1
            elif token in CLOSERS and depth:
                depth -= 1
            previous, end = "" if depth else token, at + len(token)
        else:
            self.lines.append(Line(indent, source.text[start:], source, start, len(source.text), "unclosed"))
            self.passed_over(source, start, len(source.text))
            return len(text)
        if end == start:
            # Only backslashes stood here.
            return at
        line = Line(indent, text[start:end], source, start, end)
        value = start if value is None else value
        if previous == "?" and re.search(r"[\w*\]]\?\??\Z", line.code[-3:]):
            self._add_placeholder(line, "pass", "ignored")
        elif text.startswith("get_ipython", value) and (magic := exported_magic(source.cut(value, end))):
            self._add_magic(magic, line, value)
        else:
            self.lines.append(line)
            self.passed_over(source, start, end)
        return end

    def _add_escaped_line(self, source: Excerpt, start: int, escape: int, indent: str) -> int:
        """Add a line whose magic starts at `escape`: after `start`, if its result is assigned."""
        end = _end_of_escaped_line(source.text, escape)
        command = source.cut(escape + (source.text[escape] == "%"), end)
        magic = split_magic(command.replace(r"\\\n", lambda _: " "))
        self._add_magic(magic, Line(indent, "", source, start, end), escape)
        return end

    def _add_magic(self, magic: Magic, line: Line, value: int = 0) -> None:
        """Add what a magic runs. If `value` is past the line's start, the text before it assigns the result."""
        pieces, isolated = python_in(magic, self._is_python)
        if pieces and self._nesting >= MAX_MAGIC_NESTING:
            raise RecursionError(f"magics are nested more than {MAX_MAGIC_NESTING} deep")
        target = line.source.cut(line.start, max(line.start, value))
        count = len(self.lines)
        self._nesting += 1
        if isolated and pieces:
            self._add_placeholder(line, "with _:", "isolated")
            self._add_placeholder(line, "pass", "ignored", " ")
            for piece in pieces:
                self.add_cell(piece, line.indent + " ")
        elif target.text and magic.name == "time" and pieces:
            self._add_lines(target.followed_by(pieces[0]), line.indent)
            target = target.cut(0, 0)
        else:
            for piece in pieces:
                self.add_cell(piece, line.indent)
        self._nesting -= 1
        if path := path_run_by(magic):
            self._add_placeholder(line, "pass", "run").path = path
        if target.text:
            self._add_placeholder(line, target.text.ljust(line.end - line.start, "_"), "opaque")
        elif len(self.lines) == count:
            self._add_placeholder(line, "pass", "ignored")

    def _add_placeholder(self, line: Line, code: str, role: Role, deeper: str = "") -> Line:
        self.lines.append(Line(line.indent + deeper, code, line.source, line.start, line.end, role))
        return self.lines[-1]


class CommentScanner(LineScanner):
    def __init__(self) -> None:
        super().__init__()
        self.comments: list[Excerpt] = []

    def passed_over(self, source: Excerpt, start: int, end: int) -> None:
        for token, at in tokens(source.text[start:end]):
            if token[0] == "#":
                self.comments.append(source.cut(start + at, start + at + len(token)))


def _end_of_escaped_line(text: str, start: int) -> int:
    rest = re.compile(_REST_OF_MAGIC).match(text, start)
    return rest.end() if rest else start


def _without_prompts(source: Excerpt) -> Excerpt:
    text = source.text
    if ">>>" in text and _has_python_prompt(text):
        return source.replace(rf"(?m)^(?:{_PYTHON_PROMPT}|[ \t]*\.\.\.(?!\S))[ \t]?")
    if ("In [" in text or "...:" in text) and re.match(rf"\s*+(?:[^\n]*\n)??(?:{_IPYTHON_PROMPT})", text):
        return source.replace(rf"(?m)^(?:{_IPYTHON_PROMPT})")
    return source


def _has_python_prompt(text: str) -> bool:
    """Whether a line starts with `>>>` outside strings, where doctests have it."""
    before_prompt = any_run_of(r"""[^#'"\n]++|#[^\n]*""", STRING, r"\n(?![ \t\f]*+>>>(?!>))")
    return not re.fullmatch(before_prompt, f"\n{text}", re.DOTALL)
