"""The rules of a Snakefile. Its Python is read as literals, and never run."""

from __future__ import annotations

import ast
import os
import posixpath
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from leakcheck.project.pipelines.declared import Read, as_dict
from leakcheck.project.pipelines.shell import LONGEST_TEXT, commands_in, unknown
from leakcheck.settings import Command

_RULE = re.compile(r"(?m)^(?:rule|checkpoint) +(\w+) *:.*\n((?:[ \t]+.*\n|#.*\n|\n)*)")
_DIRECTIVE = re.compile(r"(?m)^(\w+) *:")
_CONFIGURATION = re.compile(r"""(?m)^configfile *:\s*['"]([^'"]+)""")
_CONSTANT = re.compile(r"(?m)^(\w+) *=(.+)")
_FIELD = re.compile(r"\{([\w.\[\]]+)(?:[:,][^{}]*)?\}")
_KEEPING_FIRST = ("temp", "protected", "directory", "ancient", "expand", "report", "str", "Path")


def rules(path: Path, text: str, main_text: str, read: Read) -> Iterator[Command]:
    """`main_text` is that of the Snakefile which may include this one."""
    text = text.replace("\r\n", "\n") + "\n"
    above = [each for each in (path.parent, path.parent.parent) if each.name == "workflow"]
    folder = above[0].parent if above else path.parent
    names: dict[Any, Any] = {"config": {}, "rules": {}}
    for name in _CONFIGURATION.findall(main_text + text):
        names["config"] |= read(folder / name) or read(path.parent / name)
    for name, expression in _CONSTANT.findall(f"{main_text}\n{text}"):
        names.setdefault(name, _arguments(expression, names).get(0))
    for name, body in _RULE.findall(text):
        _, *parts = _DIRECTIVE.split(textwrap.dedent(re.sub(r"(?m)^\s*#.*\n", "", body)))
        rule = {key: _arguments(value, names) for key, value in zip(parts[::2], parts[1::2], strict=True)}
        names["rules"][name] = rule
        inputs, outputs = (_files(folder, rule.get(key, {})) for key in ("input", "output"))
        for command in _commands(rule | {"config": names["config"]}, path.parent, folder):
            yield command._replace(inputs=inputs, outputs=outputs)


def _commands(rule: dict[str, Any], beside: Path, folder: Path) -> Iterator[Command]:
    if script := as_dict(rule.get("script") or rule.get("notebook")).get(0):
        yield Command(Path(os.path.normpath(beside / str(script))), (), folder, names={"snakemake": rule})
    line = str(as_dict(rule.get("shell")).get(0, ""))
    yield from commands_in(_FIELD.sub(lambda match: " ".join(_words(_field(rule, match[1]))), line), folder)


def _field(data: Any, dotted: str) -> Any:
    for key in re.findall(r"\w+", dotted):
        data = as_dict(data).get(int(key) if key.isdecimal() else key, unknown(dotted))
    return data


def _words(value: Any) -> list[str]:
    if isinstance(value, dict):
        return [word for key, each in value.items() if isinstance(key, int) for word in _words(each)]
    return [word for each in value for word in _words(each)] if isinstance(value, list) else [str(value)]


def _files(folder: Path, given: Any) -> tuple[str, ...]:
    return tuple(posixpath.normpath(posixpath.join(folder.as_posix(), name)) for name in _words(given))


def _arguments(text: str, names: dict[Any, Any]) -> dict[Any, Any]:
    """Each by its position, and by its keyword if it has one."""
    try:
        call = ast.parse(f"f({text[:LONGEST_TEXT]}\n)", mode="eval").body
        assert isinstance(call, ast.Call)
        named = {each.arg: _value(each.value, names) for each in call.keywords}
        return dict(enumerate([*(_value(each, names) for each in call.args), *named.values()])) | named
    except (SyntaxError, ValueError, RecursionError, MemoryError, AssertionError):
        return {}


def _value(node: ast.expr, names: dict[Any, Any]) -> Any:
    def text(*parts: ast.expr, separator: str = "") -> str:
        return separator.join(" ".join(_words(_value(part, names))) for part in parts)[:LONGEST_TEXT]

    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return names.get(name, unknown(name))
        case ast.Attribute(owner, key) | ast.Subscript(owner, ast.Constant(key)):
            found = as_dict(_value(owner, names)).get(key, unknown(str(key)))
            return found[0] if isinstance(found, dict) and [*found] == [0] else found
        case ast.List(items) | ast.Tuple(items):
            return [text(item) for item in items]
        case ast.JoinedStr(parts):
            return text(*parts)
        case ast.FormattedValue(inner):
            return text(inner)
        case ast.BinOp(left, ast.Add() | ast.Div() as sign, right):
            return text(left, right, separator="/" if isinstance(sign, ast.Div) else "")
        case ast.Call(ast.Attribute(_, "join"), parts):
            return text(*parts, separator="/")
        case ast.Call(ast.Name(name), [first, *_]) if name in _KEEPING_FIRST:
            return _value(first, names)
    return unknown(f"value_{node.lineno}_{node.col_offset}")
