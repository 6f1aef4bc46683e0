"""The recipes of a Makefile."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from leakcheck.project.pipelines.shell import LONGEST_TEXT, commands_in, unknown
from leakcheck.settings import Command

_ASSIGNMENT = re.compile(r"(?m)^(?:export +)?(\w+) *[:?]?=([^#\n]*)")
_RULE = re.compile(r"(?m)^([^\s#:=][^#:=\n]*):(?!=)([^#\n]*).*\n((?:\t.*\n|#.*\n|\n)*)")
_REFERENCE = re.compile(r"\$(?:\(([^()]*)\)|\{([^{}]*)\}|([@<^]))")
_DEEPEST = 4


def recipes(path: Path, text: str) -> Iterator[Command]:
    text = re.sub(r"\\\n\s*", " ", text.replace("\r\n", "\n")) + "\n"
    variables = {name: value.strip() for name, value in _ASSIGNMENT.findall(text)}
    for targets, needed, recipe in _RULE.findall(text):
        outputs, inputs = (_expanded(each, variables).strip("& ").split() for each in (targets, needed))
        automatic = {"@": " ".join(outputs[:1]), "<": " ".join(inputs[:1]), "^": " ".join(inputs)}
        for line in recipe.splitlines():
            for command in commands_in(_expanded(line.lstrip("\t @-+"), variables | automatic), path.parent):
                yield command._replace(inputs=_files(path, inputs), outputs=_files(path, outputs))


def _files(path: Path, names: list[str]) -> tuple[str, ...]:
    """A target with neither a folder nor a suffix only names a task."""
    files = (name for name in names if "/" in name or "." in name)
    return tuple(posixpath.normpath(posixpath.join(path.parent.as_posix(), name)) for name in files)


def _expanded(text: str, variables: dict[str, str]) -> str:
    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2] or match[3] or ""
        return variables.get(name, unknown(name))

    for _ in range(_DEEPEST):
        text = _REFERENCE.sub(value, text[:LONGEST_TEXT])
    return text.replace("$$", "$")
