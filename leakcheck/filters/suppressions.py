"""`# leakcheck: ignore[...]` comments and cell tags: what they hide, and which of them hide nothing."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from leakcheck.catalogue import DATA_RULES, RULES
from leakcheck.errors import UsageError
from leakcheck.findings import Finding, Location
from leakcheck.project.encoding import decode_location, encode_location
from leakcheck.project.files import Files
from leakcheck.project.selectors import codes_of

if TYPE_CHECKING:
    from leakcheck.sources import Document

Reach = Literal["statement", "cell", "file"]

_COMMENT = r"#\s*leakcheck\s*:\s*([\w-]*)\s*(?:\[([^\]]*)\]|(\[|[:=(]?\s*LC\d))?"
_TAG = r"leakcheck[-:]\s*([\w-]*)\s*(?:\[([^\]]*)\]|(.+))?"
_REACH_OF_COMMENT: dict[str, Reach] = {"ignore": "statement", "ignore-file": "file"}
_REACH_OF_TAG: dict[str, Reach] = {"ignore": "cell", "ignore-file": "file"}
_LEAK_RULES = frozenset(code for code in RULES if not code.startswith("LC0"))


class _Suppression(NamedTuple):
    """For one selector. A comment that lists several is several of these."""

    location: Location
    reach: Reach
    selector: str
    codes: frozenset[str]
    mistake: str

    def key(self) -> tuple[int | None, ...]:
        return {"statement": (self.location.cell, self.location.line), "cell": (self.location.cell,), "file": ()}[
            self.reach
        ]


def own_places(finding: Finding) -> list[Location]:
    """Where the finding can be suppressed: its own statement, and the calls that lead to it."""
    return [finding.location, *(step.location for step in finding.trace if step.role == "call")]


class Suppressions:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._by_file: dict[Path, dict[tuple[int | None, ...], list[_Suppression]]] = {}
        self._used: set[_Suppression] = set()

    def hide(self, finding: Finding) -> bool:
        return any(self._covering(finding))

    def note(self, findings: Iterable[Finding]) -> None:
        """Count whatever hides one of these as used."""
        self._used.update(suppression for finding in findings for suppression in self._covering(finding))

    def stale(self, file: Path) -> list[Finding]:
        """One LC002 for each comment or tag with a mistake, or a selector that no noted finding has used."""
        by_place = defaultdict(list)
        for suppressions in self._in(file).values():
            for suppression in suppressions:
                cannot_tell = suppression.codes and suppression.codes <= {"LC002", *DATA_RULES}
                if suppression not in self._used and not cannot_tell:
                    by_place[suppression.location].append(suppression)
        return [_stale_finding(unused) for unused in by_place.values()]

    def _covering(self, finding: Finding) -> Iterator[_Suppression]:
        for place in own_places(finding):
            if found := self._in(place.path):
                first, last = place.statement_lines
                for key in ((), (place.cell,), *((place.cell, line) for line in range(first, last + 1))):
                    yield from (each for each in found.get(key, ()) if finding.code in each.codes)

    def _in(self, file: Path) -> dict[tuple[int | None, ...], list[_Suppression]]:
        if file not in self._by_file:
            found = self._by_file.setdefault(file, {})
            for reach, selector, mistake, location in directives(self._files, file):
                codes: frozenset[str] = frozenset()
                try:
                    codes = codes if mistake else codes_of([selector]) if selector else _LEAK_RULES
                except UsageError as error:
                    mistake = str(error)
                suppression = _Suppression(decode_location(location), reach, selector, codes, mistake)
                found.setdefault(suppression.key(), []).append(suppression)
        return self._by_file[file]


def directives(files: Files, file: Path) -> list[list[Any]]:
    return files.document_fact(file, _directives, "suppressions")


def _directives(document: "Document") -> list[list[Any]]:
    from leakcheck.sources import comments

    found: list[list[Any]] = []
    for comment in comments(document, "leakcheck"):
        for match in re.finditer(_COMMENT, comment.text):
            # `# leakcheck: a linter` is prose.
            if match[2] is not None or match[3] or match[1].lower().startswith(("ign", "disable", "skip", "noqa")):
                found += _parse(match, _REACH_OF_COMMENT, comment.location)
    for cell in document.cells:
        for tag in cell.tags:
            if tagged := re.fullmatch(_TAG, tag):
                found += _parse(tagged, _REACH_OF_TAG, cell.locate(document.path, 0, len(cell.lines[0])))
    return found


def _parse(match: re.Match[str], reaches: dict[str, Reach], location: Location) -> Iterator[list[Any]]:
    verb, listed, stray = match.groups()
    selectors = (listed or "").replace(",", " ").split()
    mistake = ""
    if verb not in reaches or stray or (listed is not None and not selectors):
        mistake = "it should read `ignore[CODE]` or `ignore-file[CODE]`"
    for selector in selectors or [""]:
        yield [reaches.get(verb, reaches["ignore"]), selector, mistake, encode_location(location)]


def _stale_finding(unused: list[_Suppression]) -> Finding:
    first = unused[0]
    subject = "this cell's tag" if first.reach == "cell" else "this suppression"
    if mistake := next((each.mistake for each in unused if each.mistake), None):
        message, help_text = f"{subject} is not understood: {mistake}", "`leakcheck explain` lists the rules"
    else:
        selectors = ", ".join(each.selector for each in unused if each.selector)
        message = f"{subject} hides no {selectors} finding" if selectors else f"{subject} hides no finding"
        help_text = "remove it"
        if first.reach == "statement":
            help_text += ", or move it to a line of the statement that is reported"
    return Finding("LC002", RULES["LC002"].severity, message, help_text, first.location)
