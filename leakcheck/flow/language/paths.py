"""The paths that a program spells: their parts, edits of them, and where in the project they may lead."""

from __future__ import annotations

import os
import posixpath
import re
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path, PurePosixPath

from leakcheck.flow.domain.values import HOLE, Const, Items, Span, Value
from leakcheck.flow.language.interpreter import Interpreter

_HOLE = re.compile(f"{HOLE}[^{HOLE}]*{HOLE}")
_SETTING = re.compile(r"(\*|\d+(?:\.\d+)?|True|False)")
_STORE = re.compile(r"\w\w+(?=:/)")
_TELLING = re.compile(r"[A-Za-z]{3}.*\.\w+$")
_TEXT_METHODS = {
    **dict.fromkeys(("lower", "upper", "title"), (0,)),
    **dict.fromkeys(("strip", "lstrip", "rstrip"), (0, 1)),
    **dict.fromkeys(("split", "rsplit"), (0, 1, 2)),
    **dict.fromkeys(("startswith", "endswith", "removeprefix", "removesuffix", "partition", "rpartition"), (1,)),
    "replace": (2,),
}
"""With the numbers of arguments that each takes."""
_LONGEST_EDIT = 20_000


def places(run: Interpreter, written: str) -> tuple[Path, ...]:
    """Likeliest first, since the working folder is not known. `*` stands for what is not known of the last name."""
    start = run.folder or run.script.parent
    return _places(written, start, *run.project.import_roots(run.script), run.scope.module.path.parent)


@lru_cache(1024)
def _places(written: str, *starts: Path) -> tuple[Path, ...]:
    folder, _, name = _HOLE.sub("*", written.replace("\\", "/")).replace(HOLE, "*").rpartition("/")
    if "*" in folder:
        folder = folder.rpartition("*")[2].partition("/")[2]
    elif written.startswith("/"):
        folder = folder or "/"
    return tuple(dict.fromkeys(Path(os.path.normpath(start / folder / name)) for start in starts))


def template_of(name: str) -> str:
    """With `*` for each part that only a run would tell."""
    return _HOLE.sub("*", name)


def store_of(path: str) -> str:
    """The library that keeps it by name, if any."""
    return match[0] if (match := _STORE.match(path)) else ""


def is_telling(template: str) -> bool:
    """`rows_*.csv` is, and `*.csv` is not."""
    return bool(_TELLING.search(template))


def is_same_form(saved: str, sought: str) -> bool:
    """Equal, but that one template may have a number or a switch where the other has `*`."""
    if saved == sought or "*" not in sought or not is_telling(sought):
        return saved == sought
    ours, theirs = _SETTING.split(saved), _SETTING.split(sought)
    return ours[::2] == theirs[::2] and all(a == b or "*" in (a, b) for a, b in zip(ours, theirs, strict=True))


@lru_cache(1 << 16)
def may_spell(written: str, name: str) -> bool:
    return is_telling(template := template_of(written)) and fnmatchcase(name, template)


def project_root(run: Interpreter) -> Path:
    above = (root for root in run.project.import_roots(run.script) if root in run.script.parents)
    return min(above, key=lambda root: len(root.parts), default=run.script.parent)


def part(path: Const, name: str) -> Value | None:
    """`name`, `stem` or `suffix`."""
    found = getattr(PurePosixPath(str(path.value)), name) if name in ("name", "stem", "suffix") else None
    return None if found is None or (name != "name" and _hides_suffix(path)) else _like(path, found)


def edited(text: Const, method: str, arguments: list[object]) -> Value | None:
    """What a method of a string or a path gives, where its arguments are known."""
    written, given = str(text.value), [each for each in arguments if isinstance(each, str)]
    if len(given) != len(arguments) and not (method.endswith("split") and [*map(type, arguments)] == [str, int]):
        return None
    if method in ("with_name", "with_stem", "with_suffix") and len(given) == 1 and not _hides_suffix(text):
        folder, name = posixpath.split(written)
        stem, suffix = posixpath.splitext(name)
        names = {"with_name": given[0], "with_stem": given[0] + suffix, "with_suffix": stem + given[0]}
        return _like(text, posixpath.join(folder, names[method]))
    if method.endswith("split") and len(given) == 2:
        return None
    if (
        len(arguments) not in _TEXT_METHODS.get(method, ())
        or "" in given[:1]
        or (HOLE in written and method != "replace")
    ):
        return None
    if method == "replace" and (
        len(written) * len(given[1]) > _LONGEST_EDIT or (HOLE in written and given[0].isdigit())
    ):
        return None
    answer = getattr(written, method)(*arguments)
    return Items([_like(text, word) for word in answer]) if isinstance(answer, list | tuple) else _like(text, answer)


def sliced(text: Const, span: Span) -> Value | None:
    written, known = str(text.value), span.known()
    if known is None or HOLE in written:
        return None
    return _like(text, written[known])


def _hides_suffix(path: Const) -> bool:
    return "." not in str(path.value).rpartition(HOLE)[2] and HOLE in posixpath.basename(str(path.value))


def _like(source: Const, value: object) -> Const:
    made = Const(value)
    made.assumed, made.own = source.assumed, source.own
    return made
