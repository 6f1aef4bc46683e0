"""Find the names of data files in code, and guess from the text around them whether they are saved or loaded."""

import re
from typing import Literal

from leakcheck.project.prose import has_open_string, without_prose

Direction = Literal["save", "load"]

_SUFFIX_AT_END_OF_STRING = re.compile(r"""\.[A-Za-z][A-Za-z0-9]{0,10}(?=['"])""")
_BARE_NAME = re.compile(
    r"""\((?=['"])(?:(?<=save\()|(?<=savez\()|(?<=load\()|(?<=open\()|(?<=parquet\()|(?<=pickle\()|(?<=csv\())"""
    r"""['"](?:[^'"\n]{0,200}/)?[\w-]+(?=/?['"])"""
)
_BACKWARDS_NAME = re.compile(r"""(?:\}[^{}\n]*\{|[^/\\'"\n])*""")
_HOLE = re.compile(r"\{[^{}]*\}|%\d*[sd]")
_JOINED_ON = re.compile(r"""\+\s*[rf]?['"]$""")
_CALL = re.compile(
    r"(?<![A-Za-z0-9_])(?:"
    r"(?P<save>(?:to_(?:csv|parquet|pickle|feather|hdf|excel|json|orc|stata|netcdf|file)|tofile|dump"
    r"|(?:save|write|sink)(?:z|txt|mat)?(?:_\w+)?)\s*\(|write\.)"
    r"|(?P<load>(?:(?:read|scan)_\w+|load(?:txt|mat|_model|_weights|_npz|_from_disk)?|genfromtxt|fromfile)\s*\(|read\.)"
    r"|(?P<open>open\s*\())"
)
_WRITING_MODE = re.compile(r"""['"][wax][bt+]{0,2}['"]""")
_VARIABLE = re.compile(r"""\s*(?:\w+\.)*['"]?(\w+)['"]?\s*[:=]""")
_WORD = re.compile(r"\w+")
_QUOTED_WORD = re.compile(r"""['"]([\w-]+)(?=['"])""")
_OPENS_WITH_FOLDER = r"""(\w+\s*\()\s*r?['"]((?:[^'"{}%\\]*/)?)\Z"""
_CONTEXT = 300
_DATA_SUFFIXES = frozenset(
    {
        *("csv", "tsv", "txt", "dat", "data", "json", "jsonl", "xls", "xlsx", "dta", "libsvm"),
        *("parquet", "pq", "feather", "ftr", "arrow", "orc", "npy", "npz", "mat", "nc", "fif", "h5", "hdf", "hdf5"),
        *("pkl", "pickle", "pk", "p", "dill", "joblib", "jbl", "sav", "model", "bin", "keras", "pt", "pth", "ckpt"),
        *("gz", "bz2", "xz", "zip", "zst", "z"),
    }
)


def index_key(file_name: str) -> str:
    """NumPy adds its suffix when it is left out."""
    return file_name.removesuffix(".npy").removesuffix(".npz")


def file_mentions(code: str) -> list[tuple[str, str, str]]:
    """Each as its base name (`*` for a computed part), `save`, `load` or nothing, and the variable that holds it."""
    found = set()
    for match in (*_SUFFIX_AT_END_OF_STRING.finditer(code), *_BARE_NAME.finditer(code)):
        before, after = _statement_around(code, match.end())
        backwards = _BACKWARDS_NAME.match(before[::-1])
        name = backwards[0][::-1] if backwards else ""
        before = before.removesuffix(name)
        if before.lstrip().startswith("#"):
            continue
        name = ("*" if _JOINED_ON.search(before[-8:]) else "") + _HOLE.sub("*", name)
        direction = _direction(before, after)
        if not direction and not _looks_like_data(name):
            continue
        variable = None if direction else _VARIABLE.match(before.rpartition("\n")[2])
        found.add((index_key(name), direction, variable[1] if variable else ""))
    return sorted(found)


def names_in_live_code(code: str) -> list[str]:
    """The names among `file_mentions` that are not in code quoted as text, as in a docstring or a test's input."""
    if not has_open_string(code):
        code = without_prose(code, lambda string: {"'", '"'}.isdisjoint(string.strip(string[0])))
    return sorted({name for name, _, _ in file_mentions(code)})


def spelled_folders(name: str, direction: Direction, code: str) -> list[str]:
    """Where calls save or load a file of this name. Empty unless each of its paths is written out whole in a call."""
    folders = set()
    for match in re.finditer(rf"""{re.escape(name)}['"](\s*[,)])?""", code):
        before, _ = _statement_around(code, match.start())
        if before.lstrip().startswith("#") and "# MAGIC" not in before:
            continue
        opening = re.search(_OPENS_WITH_FOLDER, before) if match[1] else None
        call = opening and _CALL.fullmatch(opening[1])
        if not opening or not call or call["open"]:
            return []
        if call[direction]:
            folders.add(opening[2])
    return sorted(folders)


def computed_paths(code: str) -> dict[str, list[str]]:
    """For each direction, the words in calls whose file is not written out on the spot."""
    words: dict[str, set[str]] = {"save": set(), "load": set()}
    for call in _CALL.finditer(code):
        line, _, rest = code[call.end() : call.end() + _CONTEXT].partition("\n")
        arguments = line + rest.partition(")")[0] if line.rstrip().endswith(("(", ",")) or not line else line
        if not _SUFFIX_AT_END_OF_STRING.search(arguments):
            words[_direction(call[0], arguments)].update(_WORD.findall(arguments))
    return {direction: sorted(found) for direction, found in words.items()}


def quoted_words(code: str) -> list[str]:
    return sorted(set(_QUOTED_WORD.findall(code)))


def _looks_like_data(name: str) -> bool:
    """Not a template, a host, a bare suffix, or a module's path such as `app.core.formats.json`."""
    stem, _, suffix = name.rpartition(".")
    parts = stem.split(".")
    return suffix.lower() in _DATA_SUFFIXES and bool(parts[0]) and not (len(parts) > 2 and all(map(str.isalpha, parts)))


def _statement_around(code: str, position: int) -> tuple[str, str]:
    *earlier, before = code[max(position - _CONTEXT, 0) : position].split("\n")
    while earlier and earlier[-1].rstrip().endswith(("(", ",", "\\")):
        before = f"{earlier.pop()}\n{before}"
    return before, code[position : position + _CONTEXT].partition("\n")[0]


def _direction(before: str, after: str) -> str:
    calls = list(_CALL.finditer(before))
    if not calls or before.lstrip().startswith("def "):
        return ""
    if calls[-1]["open"]:
        return "save" if _WRITING_MODE.search(after.partition("open")[0]) else "load"
    return "save" if calls[-1]["save"] else "load"
