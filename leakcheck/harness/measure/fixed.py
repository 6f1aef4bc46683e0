"""The program as `leakcheck check --fix` would leave it, and where its scores went."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from leakcheck.filters.selection import line_of
from leakcheck.findings import Finding, Location
from leakcheck.fixes import fix_document
from leakcheck.harness.measure.program import Program, load_program
from leakcheck.harness.measure.sites import ScoreSite, score_sites
from leakcheck.project.files import Overlay
from leakcheck.sources import Document


class Counterpart(NamedTuple):
    score: ScoreSite
    """In the fixed program."""
    unfixed: list[Finding]
    """Those that still touch it, at their original places."""


def fixed_program(program: Program, scores: Sequence[ScoreSite]) -> tuple[Program, list[Counterpart | None]]:
    """A score has no counterpart if none of its findings has a fix."""
    if not any(score.findings for score in scores):
        return program, [None] * len(scores)
    fixed = fix_document(program.entry.document, program.project, program.settings, program.findings)
    gone = set(map(line_of, fixed.findings))
    if not gone:
        return program, [None] * len(scores)
    path = program.entry.path
    after = load_program(path, {path: _as_overlay(fixed.document)})

    def moved(place: Location) -> int | None:
        return fixed.new_line(place.cell, place.statement_lines[0]) if place.path == path else place.statement_lines[0]

    old_sites, new_sites = score_sites(program), score_sites(after)
    counterparts: list[Counterpart | None] = []
    for score in scores:
        key = _key(score, moved)
        # One statement may make the same call twice.
        old = [each.site.node for each in old_sites if _key(each, moved) == key]
        new = [each for each in new_sites if _key(each, lambda place: place.statement_lines[0]) == key]
        unfixed = [finding for finding in score.findings if line_of(finding) not in gone]
        is_fixed = len(unfixed) < len(score.findings) and len(old) == len(new)
        counterparts.append(Counterpart(new[old.index(score.site.node)], unfixed) if is_fixed else None)
    return after, counterparts


def _key(score: ScoreSite, new_line: Callable[[Location], int | None]) -> tuple[object, ...]:
    return score.name, *((place.path, place.cell, new_line(place)) for place in (*score.through, score.site.location()))


def _as_overlay(document: Document) -> Overlay:
    if document.kind != "notebook":
        return document.cells[0].text
    texts = {cell.number or 0: cell.text for cell in document.cells}
    return [texts.get(number) for number in range(1, max(texts) + 1)]
