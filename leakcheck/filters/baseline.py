"""A file of known findings, so that only new ones fail."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from leakcheck.errors import UsageError
from leakcheck.findings import Finding
from leakcheck.report.fingerprints import fingerprints
from leakcheck.report.text import relative_path

VERSION = 1
_FIELDS = ("path", "code", "fingerprint")


def new_findings(baseline: Path, findings: Sequence[Finding]) -> list[Finding]:
    known = {fingerprint for _, _, fingerprint in read_baseline(baseline)}
    marks = fingerprints(findings, baseline.parent.resolve())
    return [finding for finding, mark in zip(findings, marks, strict=True) if mark not in known]


def read_baseline(baseline: Path) -> list[tuple[str, ...]]:
    try:
        content = json.loads(baseline.read_bytes())
        if (version := content["version"]) > VERSION:
            raise UsageError(f"{baseline}: this baseline has format {version}; upgrade leakcheck to read it")
        return [tuple(str(entry[field]) for field in _FIELDS) for entry in content["findings"]]
    except OSError as error:
        raise UsageError(f"{baseline}: {error.strerror}; make a baseline with --write-baseline") from None
    except ValueError as error:
        raise UsageError(f"{baseline}: not a leakcheck baseline: it is not valid JSON ({error})") from None
    except (KeyError, TypeError, RecursionError):
        raise UsageError(f"{baseline}: not a leakcheck baseline") from None


def write_baseline(baseline: Path, findings: Sequence[Finding], checked: Collection[Path] = ()) -> None:
    """Record the findings. What the file already holds about files outside `checked` is kept while they exist."""
    from leakcheck.project.writing import write_atomically

    folder = baseline.parent.resolve()
    entries = {
        (relative_path(finding.location.path, folder), finding.code, mark)
        for finding, mark in zip(findings, fingerprints(findings, folder), strict=True)
    }
    if baseline.exists() and baseline.stat().st_size:
        try:
            earlier = read_baseline(baseline)
        except UsageError as error:
            raise UsageError(f"{error}. It was left as it is; delete it to start afresh") from None
        redone = {relative_path(path, folder) for path in checked}
        kept = {entry for entry in earlier if entry[0] not in redone and os.path.exists(folder / entry[0])}
    else:
        kept = set()
    # One finding a line keeps diffs and merges small.
    lines = ",".join(f"\n    {json.dumps(dict(zip(_FIELDS, entry, strict=True)))}" for entry in sorted(kept | entries))
    text = f'{{\n  "version": {VERSION},\n  "findings": [{lines}\n  ]\n}}\n'
    try:
        folder.mkdir(parents=True, exist_ok=True)
        write_atomically(baseline, text.encode())
    except OSError as error:
        raise UsageError(f"{baseline}: {error.strerror}") from None
