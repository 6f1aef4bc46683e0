"""The Python scripts that a command line runs. Nothing is ever run, and no real variable is read."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path

from leakcheck.settings import UNKNOWN_TEXT, Command

_RUNNER = re.compile(r"(?:.*/)?(?:i?python[\d.]*|run|launch|torchrun|spark-submit|papermill)|\0.*\0")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?[-=]([^{}]*))?\}|(\w+|[@*]))")
_SUBSTITUTION = re.compile(r"\{\{[^{}]*\}\}|\$\((?:[^()]|\([^()]*\))*\)|`[^`]*`")
_WINDOWS_SEPARATOR = re.compile(r"(?<=[\w.])\\(?=[\w.])")
_SEPARATORS = "();|&"
LONGEST_TEXT = 10_000


def unknown(name: str) -> str:
    return f"{UNKNOWN_TEXT}{re.sub(r'[^A-Za-z0-9_]', '_', name)}{UNKNOWN_TEXT}"


def commands_in(text: str, folder: Path) -> Iterator[Command]:
    """Where a word may mean several files, there is a command for each."""
    variables: dict[str, str] = {}
    for words in _simple_commands(text):
        words = [_expanded(word, variables) for word in words if word not in ("$@", "$*", "then", "do", "export")]
        while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
            variables[assignment[1]] = assignment[2]
            del words[0]
        if words[:1] == ["cd"] and len(words) > 1:
            folder = folder / _known_end(words[1])
        elif words:
            yield from _python_commands([*words[0].split(), *words[1:]], Path(os.path.normpath(folder)))


@lru_cache(256)  # Every program that a launcher names reads it.
def _simple_commands(text: str) -> list[list[str]]:
    commands = []
    for line in re.sub(r"\\(?:\r?\n| |\Z)", " ", _WINDOWS_SEPARATOR.sub("/", text)).splitlines():
        line = _SUBSTITUTION.sub(lambda match: unknown(match[0]), line[:LONGEST_TEXT])
        lexer = shlex.shlex(re.sub(r" \d>", " >", line), posix=True, punctuation_chars=f"{_SEPARATORS}<>")
        lexer.whitespace_split = True
        try:
            words = list(lexer)
        except ValueError:  # A quote that is closed on a later line.
            continue
        start = 0
        for end, word in enumerate([*words, ";"]):
            if word and not word.strip(f"{_SEPARATORS}<>"):
                commands.append(words[start:end])
                start = end + 1
    return commands


def _expanded(word: str, variables: Mapping[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1] or match[3]
        return variables.get(name) or match[2] or unknown(name)

    return _VARIABLE.sub(value, word)[:LONGEST_TEXT]


def _known_end(path: str) -> str:
    """An unknown start is most often the launcher's own folder."""
    return path.rpartition(UNKNOWN_TEXT)[2].lstrip("/") if UNKNOWN_TEXT in path else path


def _python_commands(words: list[str], folder: Path) -> Iterator[Command]:
    for index, word in enumerate(words):
        if index and not any(map(_RUNNER.fullmatch, words[:index])):
            continue
        if index and words[index - 1] == "-m":
            stem = word.replace(".", "/")
            names = [f"{root}{stem}{end}" for root in ("", "src/") for end in (".py", "/__main__.py")]
        elif word.endswith((".py", ".ipynb")):
            names = [_known_end(word)]
        else:
            continue
        for name in names:
            yield Command(Path(os.path.normpath(folder / name)), tuple(words[index + 1 :]), folder)
        return
