"""Find and read the configuration that governs each file."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from leakcheck.catalogue import Severity
from leakcheck.errors import UsageError, nearest_spelling
from leakcheck.options import FailOn, Options
from leakcheck.project.patterns import Patterns
from leakcheck.project.selectors import DEFAULT_RULES, codes_of, select_rules, specificity
from leakcheck.project.snapshot import PRESENT, Snapshot
from leakcheck.settings import AnalysisSettings

FILE_NAMES = ("leakcheck.toml", "pyproject.toml")
_LISTS = (
    "select",
    "extend-select",
    "ignore",
    "exclude",
    "extend-exclude",
    "time-columns",
    "group-columns",
    "coordinate-columns",
    "library-tables",
    "src",
)
_TABLES = ("per-file-ignores", "severity")
KEYS = (*_LISTS, *_TABLES, "fail-on", "baseline", "extend")


class Configuration(NamedTuple):
    rules: frozenset[str] = DEFAULT_RULES
    exclude: tuple[Patterns, ...] = ()
    extend_exclude: tuple[Patterns, ...] = ()
    """The part of `exclude` that an extending file's own `exclude` does not replace."""
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] = ()
    severities: Mapping[str, Severity] = {}
    fail_on: FailOn = "warning"
    baseline: Path | None = None
    src: tuple[Path, ...] = ()
    settings: AnalysisSettings = AnalysisSettings()

    def ignores(self, code: str, file: Path) -> bool:
        return any(code in codes and patterns.cover(file) for patterns, codes in self.per_file_ignores)

    def fails_on(self, severity: Severity) -> bool:
        return self.fail_on in ("warning", severity)


class Configurations:
    """As in Ruff, the nearest file holds alone: it inherits only from a file that its `extend` names."""

    def __init__(self, options: Options, snapshot: Snapshot = PRESENT) -> None:
        self._snapshot = snapshot
        self._options = options
        self._by_folder: dict[str, Configuration] = {}
        self._by_file: dict[str, Configuration] = {}
        self._fixed = options.isolated or options.config is not None
        self._default = self._with_flags(Configuration())
        if options.config is not None and not options.isolated:
            self._default = self._with_flags(_read_named(Path(os.path.abspath(options.config)), snapshot))

    def of(self, file: Path) -> Configuration:
        if (found := self._by_file.get(name := str(file))) is None:
            found = self._by_file[name] = self.in_folder(os.path.dirname(name))
        return found

    def in_folder(self, folder: str) -> Configuration:
        if self._fixed:
            return self._default
        if folder not in self._by_folder:
            self._by_folder[folder] = self._nearest(folder)
        return self._by_folder[folder]

    def _nearest(self, folder: str) -> Configuration:
        for name in FILE_NAMES:
            if self._snapshot.is_file(file := os.path.join(folder, name)) and (
                found := _read(Path(file), self._snapshot)
            ):
                return self._with_flags(found)
        parent = os.path.dirname(folder)
        return self._default if parent == folder else self.in_folder(parent)

    def _with_flags(self, configured: Configuration) -> Configuration:
        flags = self._options
        patterns = [*(flags.exclude or ()), *flags.extend_exclude]
        kept = configured.exclude if flags.exclude is None else ()
        baseline = Path(os.path.abspath(flags.baseline)) if flags.baseline else configured.baseline
        return configured._replace(
            rules=select_rules(configured.rules, flags.select, flags.extend_select, flags.ignore),
            exclude=(*kept, _patterns(Path.cwd(), patterns)) if patterns else kept,
            fail_on=flags.fail_on or configured.fail_on,
            baseline=None if flags.no_baseline else baseline,
        )


def _read(file: Path, snapshot: Snapshot, extending: tuple[str, ...] = ()) -> Configuration | None:
    """`extending` holds the real paths of the files whose `extend` has led here."""
    try:
        if (real := os.path.realpath(file)) in extending:
            raise UsageError("'extend' leads back to this file")
        if (table := _load(file, snapshot)) is None:
            return None
        base = Configuration()
        if name := _path("extend", table.get("extend", "")):
            extended = Path(os.path.abspath(file.parent / os.path.expandvars(os.path.expanduser(name))))
            base = _read_named(extended, snapshot, (*extending, real))
        return _interpret(table, base, file.parent, snapshot)
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}") from None
    except (ValueError, UsageError) as error:
        raise UsageError(f"{file}: {error}") from None


def _read_named(file: Path, snapshot: Snapshot, extending: tuple[str, ...] = ()) -> Configuration:
    if (found := _read(file, snapshot, extending)) is None:
        raise UsageError(f"{file}: there is no [tool.leakcheck] table")
    return found


def _load(file: Path, snapshot: Snapshot) -> dict[str, Any] | None:
    data = snapshot.on_disk(file).read_bytes()
    if file.name == "pyproject.toml" and b"leakcheck" not in data:
        return None
    import tomllib

    document = tomllib.loads(data.decode("utf-8-sig"))
    tools = document.get("tool")
    if isinstance(tools, dict) and "leakcheck" in tools:
        return _table("tool.leakcheck", tools["leakcheck"])
    return None if file.name == "pyproject.toml" else document


def _interpret(table: dict[str, Any], base: Configuration, folder: Path, snapshot: Snapshot) -> Configuration:
    """A key that the table leaves out keeps the value that it has in `base`."""
    for key in table:
        if key not in KEYS:
            raise UsageError(f"unknown key {key!r}; did you mean {nearest_spelling(key, KEYS)!r}?")
    lists = {key: _strings(key, table.get(key, [])) for key in _LISTS}
    per_file, severities = (_table(key, table.get(key, {})) for key in _TABLES)
    baseline = _path("baseline", table.get("baseline", ""))
    select = lists["select"] if "select" in table else None
    replacing = {
        "per_file_ignores": tuple(
            (_patterns(folder, [pattern]), codes_of(_strings(f"per-file-ignores.{pattern}", selectors)))
            for pattern, selectors in per_file.items()
        ),
        "fail_on": _choice("fail-on", table.get("fail-on", "warning"), get_args(FailOn)),
        "baseline": Path(os.path.abspath(folder / baseline)) if baseline else None,
        "src": tuple(root for pattern in lists["src"] for root in _source_roots(folder, pattern)),
    }
    settings = {
        "time_columns": lists["time-columns"],
        "group_columns": lists["group-columns"],
        "coordinate_columns": lists["coordinate-columns"],
        "library_tables": tuple(_library_table(snapshot.on_disk(folder / name)) for name in lists["library-tables"]),
    }
    still_excluded = base.extend_exclude if "exclude" in table else base.exclude
    return base._replace(
        rules=select_rules(base.rules, select, lists["extend-select"], lists["ignore"]),
        exclude=(_patterns(folder, [*lists["exclude"], *lists["extend-exclude"]]), *still_excluded),
        extend_exclude=(_patterns(folder, [*lists["extend-exclude"]]), *base.extend_exclude),
        severities={**base.severities, **_severities(severities)},
        settings=base.settings._replace(**_given(table, settings)),
        **_given(table, replacing),
    )


def _given(table: dict[str, Any], fields: dict[str, Any]) -> dict[str, Any]:
    return {field: value for field, value in fields.items() if field.replace("_", "-") in table}


def _severities(table: dict[str, Any]) -> dict[str, Severity]:
    return {
        code: _choice(f"severity.{selector}", table[selector], get_args(Severity))
        for selector in sorted(table, key=specificity)
        for code in codes_of([selector])
    }


def _patterns(folder: Path, patterns: list[str]) -> Patterns:
    """Paths as people type them count too: `./old`, or an absolute one."""
    prefixes = ("./", os.path.join(folder, ""))
    anchored = (
        next(("/" + pattern.removeprefix(prefix) for prefix in prefixes if pattern.startswith(prefix)), pattern)
        for pattern in patterns
    )
    return Patterns(folder, (pattern.replace(os.sep, "/") for pattern in anchored))


def _source_roots(folder: Path, pattern: str) -> list[Path]:
    import glob

    paths = (Path(os.path.normpath(folder / name)) for name in sorted(glob.glob(pattern, root_dir=folder)))
    if not (roots := [path for path in paths if path.is_dir()]):
        raise UsageError(f"'src' names {pattern!r}, which is no folder")
    return roots


def _library_table(path: Path) -> Path:
    if not path.is_file():
        raise UsageError(f"the library table {path} does not exist")
    return path


def _table(key: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise UsageError(f"{key!r} must be a table")
    return value


def _path(key: str, value: object) -> str:
    if not isinstance(value, str):
        raise UsageError(f"{key!r} must be a path")
    return value


def _strings(key: str, value: object) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise UsageError(f"{key!r} must be a list of strings")
    return tuple(value)


def _choice(key: str, value: object, choices: tuple[str, ...]) -> Any:
    if value not in choices:
        nearest = nearest_spelling(str(value), choices)
        raise UsageError(f"{key!r} is {value!r}, not one of {', '.join(choices)}; did you mean {nearest!r}?")
    return value
