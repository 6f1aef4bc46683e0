"""Find the names of files in code, and tell from the call around them whether they are saved or loaded."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from leakcheck.project.files import Files
from leakcheck.project.vocabulary import Vocabulary
from leakcheck.settings import Direction

_SUFFIX_AT_END_OF_STRING = re.compile(r"""\.[A-Za-z][A-Za-z0-9]{0,10}(?=['"])""")
_BARE_NAME = r"""[rf]?['"](?:[^'"\n]{0,200}/)?(?P<name>[\w-]+)/?['"]"""
_BARE_ARGUMENT = re.compile(rf"(?:^|[,/+]|(?:path|file|name)\w*=)\s*{_BARE_NAME}\s*(?=[,)])")
_BARE_ASSIGNMENT = re.compile(rf"(?m)^[ \t]*+(?P<variable>\w++) *=(?:[^\n]*[/+])? *{_BARE_NAME} *$")
_WHOLE_ARGUMENT = re.compile(r"(?:^|[,=])\s*(\w+)\s*[,)]")
_BACKWARDS_NAME = re.compile(r"""(?:\}[^{}\n]*\{|[^/\\'"\n])*""")
_BACKWARDS_WORD = re.compile(r"\s*(\w*)")
_BRACKET = re.compile(r"[()]")
_HOLE = re.compile(r"\{[^{}]*\}|%\d*[sd]")
_JOINED_ON = re.compile(r"""\+\s*[rf]?['"]$""")
_MODE = re.compile(r"[rwax][bt+]{0,2}")
_WRITING_MODE = re.compile(r"""['"][wax][bt+]{0,2}['"]""")
_VARIABLE = re.compile(r"""\s*(?:\w+\.)*['"]?(\w+)['"]?\s*[:=]""")
_WORD = re.compile(r"\w+")
_QUOTED_WORD = re.compile(r"""['"]([\w-]+)(?=['"])""")
_OPENS_WITH_FOLDER = r"""(\w+)\s*\(\s*r?['"]((?:[^'"{}%\\]*/)?)\Z"""
_CONTEXT = 300
_MOST_HOLES = 3
"""With more, matching would take long and prove little."""
OPPOSITE: dict[Direction, Direction] = {"save": "load", "load": "save"}


def index_key(file_name: str) -> str:
    """NumPy adds its suffix when it is left out."""
    return file_name.removesuffix(".npy").removesuffix(".npz")


@lru_cache(65_536)
def words_to_fill(template: str, name: str) -> list[str] | None:
    """What must stand for each `*`, numbers aside, to turn the template into the name. None if nothing can."""
    parts = template.split("*")
    if len(parts) > _MOST_HOLES + 1 or not (name.startswith(parts[0]) and name.endswith(parts[-1])):
        return None
    match = re.fullmatch("(.*)".join(map(re.escape, parts)), name)
    return [hole for hole in match.groups() if hole and not hole.isdigit()] if match else None


class Mentions:
    def __init__(self, files: Files, vocabulary: Vocabulary) -> None:
        self._files = files
        self._vocabulary = vocabulary
        self._name = f"mentions {vocabulary.digest}"

    def of(self, file: Path) -> list[tuple[str, str, str]]:
        """Each as its base name (`*` for a computed part), `save`, `load` or nothing, and its variable."""
        return self._files.fact(file, self._scan, self._name)[0]

    def computed_paths(self, file: Path) -> dict[str, list[str]]:
        """For each direction, the words in calls whose file is not written out on the spot."""
        return self._files.fact(file, self._scan, self._name)[1]

    def saves_by_signs(self, file: Path) -> bool:
        """Whether it may use a library whose saves have the names of its loads, so that the text cannot tell which."""
        return not self._vocabulary.signs.isdisjoint(self.computed_paths(file)["save"])

    def spelled_folders(self, file: Path, name: str, direction: Direction) -> list[str]:
        """Where calls save or load a file of this name. Empty unless each of its paths is written out in a call."""
        key = f"{self._name} {direction} {name}"
        return self._files.fact(file, lambda code: self._folders(code, name, direction), key)

    def quoted_words(self, file: Path) -> list[str]:
        return self._files.fact(file, lambda code: sorted(set(_QUOTED_WORD.findall(code))), "quoted words")

    def _scan(self, code: str) -> tuple[list[tuple[str, str, str]], dict[str, list[str]]]:
        functions = self._vocabulary.touching_files.among(code)
        calls = [call for call in self._calls(code, functions) if not _SUFFIX_AT_END_OF_STRING.search(call[1])]
        computed = {}
        for direction, names in self._vocabulary.moving.items():
            words = {word for each, arguments in calls if each == direction for word in _WORD.findall(arguments)}
            renamings = _renamings([name for name in functions if name in names], names.packages)
            if any(re.search(pattern, code) for pattern in renamings):
                words.add("*")
            computed[direction] = sorted(words.union(self._vocabulary.by_name[direction].among(code)))
        return sorted({*self._with_suffix(code), *_bare_names(code, calls)}), computed

    def _with_suffix(self, code: str) -> Iterator[tuple[str, str, str]]:
        for match in _SUFFIX_AT_END_OF_STRING.finditer(code):
            before, after = _statement_around(code, match.end())
            backwards = _BACKWARDS_NAME.match(before[::-1])
            name = backwards[0][::-1] if backwards else ""
            before = before.removesuffix(name)
            name = ("*" if _JOINED_ON.search(before[-8:]) else "") + _HOLE.sub("*", name)
            calls = _open_calls(before)
            if calls and calls[0] in self._vocabulary.displaying:
                continue
            direction = next(filter(None, (self._direction(call, after) for call in calls)), "")
            variable = None if direction else _VARIABLE.match(before.rpartition("\n")[2])
            yield index_key(name), direction, variable[1] if variable else ""

    def _calls(self, code: str, functions: list[str]) -> Iterator[tuple[str, str]]:
        """The direction, and roughly the arguments, of each call that saves or loads."""
        for name in functions:
            for call in re.finditer(rf"{name}(?<!\w{name})(?<!def {name})\s*\(", code):
                line, _, rest = code[call.end() : call.end() + _CONTEXT].partition("\n")
                is_continued = line.rstrip().endswith(("(", ",")) or not line.strip()
                arguments = f"{line}{rest.partition(')')[0]})" if is_continued else line
                yield self._direction(name, arguments), arguments

    def _folders(self, code: str, name: str, direction: Direction) -> list[str]:
        folders = set()
        for match in re.finditer(rf"""{re.escape(name)}['"](\s*[,)])?""", code):
            before, _ = _statement_around(code, match.start())
            opening = re.search(_OPENS_WITH_FOLDER, before) if match[1] else None
            if not opening or opening[1] in self._vocabulary.opening or not self._direction(opening[1], ""):
                return []
            if self._direction(opening[1], "") == direction:
                folders.add(opening[2])
        return sorted(folders)

    def _direction(self, function: str, later_arguments: str) -> str:
        if function in self._vocabulary.opening:
            return "save" if _WRITING_MODE.search(later_arguments.partition(function)[0]) else "load"
        return next((direction for direction, names in self._vocabulary.moving.items() if function in names), "")


def _bare_names(code: str, calls: list[tuple[str, str]]) -> Iterator[tuple[str, str, str]]:
    """A word without a suffix is taken for a file's name only if it is handed to a call that saves or loads."""
    variables = set()
    for direction, arguments in calls:
        variables.update(_WHOLE_ARGUMENT.findall(arguments))
        names = (match["name"] for match in _BARE_ARGUMENT.finditer(arguments))
        yield from ((name, direction, "") for name in names if not _MODE.fullmatch(name))
    for match in _BARE_ASSIGNMENT.finditer(code) if variables else ():
        if match["variable"] in variables:
            yield match["name"], "", match["variable"]


def _renamings(functions: list[str], packages: frozenset[str]) -> Iterator[str]:
    """Patterns for the ways in which a program comes to call these by a name that no table has."""
    for name in functions:
        yield rf"(?m){name}(?<!\w{name})(?: +as +\w+ *(?:[,)]|$)|(?<=\.{name}) *(?:[,)]|$))"
    for package in packages:
        yield rf"\b(?:import|from) +{package}\b"


def _statement_around(code: str, position: int) -> tuple[str, str]:
    *earlier, before = code[max(position - _CONTEXT, 0) : position].split("\n")
    while earlier and earlier[-1].rstrip().endswith(("(", ",", "\\")):
        before = f"{earlier.pop()}\n{before}"
    return before, code[position : position + _CONTEXT].partition("\n")[0]


def _open_calls(before: str) -> list[str]:
    """The functions whose brackets are still open at the end of the text, innermost first."""
    if before.lstrip().startswith("def "):
        return []
    backwards, depth, calls = before[::-1], 0, []
    for bracket in _BRACKET.finditer(backwards):
        if bracket[0] == ")":
            depth += 1
        elif depth:
            depth -= 1
        elif name := _BACKWARDS_WORD.match(backwards, bracket.end()):
            calls.append(name[1][::-1])
    return calls
