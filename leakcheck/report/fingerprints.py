"""Identify a finding by its rule, file and code, not by its position or wording.

Reports and baseline files store these values, so what is hashed must not change.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from leakcheck.findings import Finding, Location
from leakcheck.report.text import relative_path

VERSION = 1

# Not `tokenize`: it needs whole statements, and its tokens differ between Python versions.
_TOKEN = re.compile(
    r"""
      \#[^\n]*
    | [rRbBuUfFtT]{0,2} (?P<quote>\"\"\"|'''|"|') (?P<string>(?:\\.|(?!(?P=quote)).)*+) (?P=quote)?
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<other>[A-Za-z_][A-Za-z0-9_]*|[^\s(),;\\])
    """,
    re.VERBOSE | re.DOTALL,
)
_STRING_LAYOUT = re.compile(r"""[\s"'\\]""")


def fingerprints(findings: Sequence[Finding], root: Path) -> list[str]:
    """One distinct fingerprint for each finding, in the same order. File names count relative to `root`.

    Copies of the same code in one file are numbered from the top, so adding a copy adds exactly one new fingerprint.
    """
    copies: Counter[str] = Counter()
    digests = [""] * len(findings)
    for index, finding in sorted(enumerate(findings), key=lambda pair: _position(pair[1].location)):
        location = finding.location
        identity = "\0".join((finding.code, relative_path(location.path, root), marked_code(location)))
        copies[identity] += 1
        numbered = f"{identity}\0{copies[identity]}".encode("utf-8", "surrogatepass")
        digests[index] = hashlib.sha256(numbered).hexdigest()[:32]
    return digests


def _position(location: Location) -> tuple[int, int, int]:
    return location.cell or 0, location.line, location.column


def marked_code(location: Location) -> str:
    lines = list(location.lines) or [""]
    lines[-1] = lines[-1][: location.end_column - 1]
    lines[0] = lines[0][location.column - 1 :]
    return without_layout("\n".join(lines))


def without_layout(code: str) -> str:
    """Drop what formatters change: spaces, comments, commas, parentheses, quotes and the spelling of numbers."""
    return "".join(
        repr(float(token["number"])) if token["number"] else token["other"] or _STRING_LAYOUT.sub("", token["string"])
        for token in _TOKEN.finditer(code)
        if token.lastgroup
    )
