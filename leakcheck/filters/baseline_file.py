"""Read every format of baseline file that was ever released, and write the latest."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from leakcheck.errors import UsageError, naming_errors

VERSION = 2


class Entry(NamedTuple):
    """Paths count from the baseline's folder."""

    path: str
    code: str
    program: str
    """Empty in an entry of format 1. That holds for every program, and has the fingerprint of `report/`."""
    fingerprint: str
    context: str = ""

    @property
    def files(self) -> set[str]:
        return {self.path, self.program or self.path}


def read(file: Path) -> tuple[list[Entry], dict[str, str]]:
    """The entries, and a sketch of each file that they name."""
    try:
        content = json.loads(file.read_bytes())
        if (version := content["version"]) > VERSION:
            raise UsageError(f"{file}: this baseline has format {version}; upgrade leakcheck to read it")
        sketches = {name: str(sketch) for name, sketch in content.get("files", {}).items()}
        return list(map(_entry, content["findings"])), sketches
    except OSError as error:
        raise UsageError(f"{file}: {error.strerror}; make a baseline with --write-baseline") from None
    except ValueError as error:
        raise UsageError(f"{file}: not a leakcheck baseline: it is not valid JSON ({error})") from None
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise UsageError(f"{file}: not a leakcheck baseline") from None


def _entry(fields: dict[str, Any]) -> Entry:
    complete = {"program": "", "context": ""} | fields
    return Entry._make(str(complete[name]) for name in Entry._fields)


def read_for_update(file: Path) -> tuple[list[Entry], dict[str, str]]:
    try:
        return read(file) if file.exists() and file.stat().st_size else ([], {})
    except UsageError as error:
        raise UsageError(f"{error}. It was left as it is; delete it to start afresh") from None


def write(file: Path, entries: Iterable[Entry], sketches: Mapping[str, str]) -> None:
    from leakcheck.project.writing import write_atomically

    # One item a line keeps diffs and merges small.
    items = ({name: value for name, value in entry._asdict().items() if value} for entry in sorted(entries))
    findings = ",".join(f"\n    {json.dumps(item)}" for item in items)
    files = ",".join(f"\n    {json.dumps(name)}: {json.dumps(sketches[name])}" for name in sorted(sketches))
    text = f'{{\n  "version": {VERSION},\n  "findings": [{findings}\n  ],\n  "files": {{{files}\n  }}\n}}\n'
    with naming_errors(str(file)):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode())
