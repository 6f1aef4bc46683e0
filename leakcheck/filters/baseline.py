"""Tell the findings that were known, from a baseline file or an earlier commit, from those that are new."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from leakcheck.filters import identity
from leakcheck.filters.baseline_file import Entry
from leakcheck.filters.selection import Occurrence, by_line, line_of, one_for_each_line, position
from leakcheck.findings import Finding
from leakcheck.project.files import Files
from leakcheck.report.fingerprints import fingerprints
from leakcheck.report.text import relative_path

T = TypeVar("T")

_SAME_FILE = 0.5
"""The share of a vanished file's code that another must hold to count as the same one, as in Git."""

_Copy = list[Occurrence]
"""Those of one program that stand on one line and are reached by the same calls."""


class Comparison(NamedTuple):
    new: list[Occurrence]
    unmatched: list[Entry]
    """Under their files' present names."""


class Baseline:
    def __init__(
        self, folder: Path, files: Files, entries: Sequence[Entry] = (), sketches: Mapping[str, str] | None = None
    ) -> None:
        """`files` are those of the occurrences that it will be given."""
        self._folder = folder.resolve()
        self._files = files
        self.name = cache(partial(relative_path, root=self._folder))
        self.entries = entries
        self._sketches = sketches or {}

    def file(self, name: str) -> Path:
        return Path(os.path.normpath(self._folder / name))

    def is_gone(self, name: str) -> bool:
        return not self._files.exists(str(self.file(name))) and not self.file(name).is_dir()

    def compare(self, occurrences: Sequence[Occurrence]) -> Comparison:
        """Each entry accounts for one copy of a finding in one program."""
        groups = self._copies(occurrences)
        recorded = self._recorded(self._renames(groups))
        anywhere = {_in_any_program(key) for key in recorded}
        new: list[Occurrence] = []
        unrecorded: list[Occurrence] = []
        for key, copies in groups.items():
            if key in recorded:
                new += (each for copy in self._cancel(copies, recorded[key]) for each in copy)
            else:
                is_known = _in_any_program(key) in anywhere
                unrecorded += (each for copy in copies for each in copy if not (is_known and each.is_incidental))
        new += _without_echoes(unrecorded, set(occurrences).difference(new, unrecorded))
        lines, unmatched = self._compare_format_1(occurrences)
        left = set(new)
        return Comparison(
            [each for each in occurrences if each in left and line_of(each.finding) not in lines],
            unmatched + [entry for entries in recorded.values() for entry in entries],
        )

    def record(self, occurrences: Sequence[Occurrence], kept: Sequence[Entry] = ()) -> list[Entry]:
        groups = self._copies(occurrences)
        own = [key for key, copies in groups.items() if not copies[0][0].is_incidental]
        covered = set(map(_in_any_program, (*own, *kept)))
        return [
            *kept,
            *(
                key._replace(context=identity.context(copy[0].finding, self._files))
                for key, copies in groups.items()
                for copy in copies
                if not (copy[0].is_incidental and _in_any_program(key) in covered)
            ),
        ]

    def sketches(self, names: Iterable[str]) -> dict[str, str]:
        """A file that is gone keeps the one that it had."""
        found = (
            (
                name,
                self._sketches.get(name) if self.is_gone(name) else self._files.fact(self.file(name), identity.sketch),
            )
            for name in names
        )
        return {name: sketch for name, sketch in found if sketch}

    def _copies(self, occurrences: Iterable[Occurrence]) -> dict[Entry, list[_Copy]]:
        """From the top of the file down, under the entry that would record them, less its context."""
        groups: defaultdict[Entry, dict[object, _Copy]] = defaultdict(dict)
        for each in sorted(occurrences, key=lambda each: position(each.finding)):
            finding = each.finding
            path, program = self.name(finding.location.path), self.name(each.program)
            key = Entry(path, finding.code, program, identity.fingerprint(each, self._files))
            groups[key].setdefault((line_of(finding), identity.calls_leading_to(finding)), []).append(each)
        return {key: list(copies.values()) for key, copies in groups.items()}

    def _recorded(self, renames: Mapping[str, str]) -> dict[Entry, list[Entry]]:
        recorded = defaultdict(list)
        for path, code, program, fingerprint, context in self.entries:
            if program:
                key = Entry(renames.get(path, path), code, renames.get(program, program), fingerprint)
                recorded[key].append(key._replace(context=context))
        return recorded

    def _cancel(self, copies: list[_Copy], entries: list[Entry]) -> list[_Copy]:
        """Take out of `entries` one for each copy. Where copies are left over, they are those that look least known."""
        if len(copies) <= len(entries):
            del entries[: len(copies)]
            return []
        contexts = {index: identity.context(copy[0].finding, self._files) for index, copy in enumerate(copies)}
        pairs = sorted(
            (-identity.likeness(context, entry.context), index, number)
            for index, context in contexts.items()
            for number, entry in enumerate(entries)
        )
        known = _pair_off((index, number) for _, index, number in pairs)
        entries.clear()
        return [copy for index, copy in enumerate(copies) if index not in known]

    def _renames(self, present: Iterable[Entry]) -> dict[str, str]:
        """By content, since a CI job's checkout has no history. Only files with a finding in common are compared."""
        arrivals: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
        for key in present:
            arrivals[key.code, key.fingerprint] |= key.files.difference(self._sketches)
        is_gone = cache(self.is_gone)
        pairs = {
            (old, new)
            for entry in self.entries
            for new in arrivals.get((entry.code, entry.fingerprint), ())
            for old in entry.files
            if old in self._sketches and is_gone(old)
        }
        shingles = {new: self._shingles(new) for new in {new for _, new in pairs}}
        ranked = sorted(
            (-share, -len(set(old.split("/")).intersection(new.split("/"))), len(shingles[new]), old, new)
            for old, new in pairs
            if (share := identity.share_kept(self._sketches[old], shingles[new])) >= _SAME_FILE
        )
        return _pair_off((old, new) for *_, old, new in ranked)

    def _shingles(self, name: str) -> set[int]:
        return identity.shingles("\n".join(cell.text for cell in self._files.content(self.file(name)).document.cells))

    def _compare_format_1(self, occurrences: Sequence[Occurrence]) -> tuple[set[object], list[Entry]]:
        """The lines that such entries hide, and the entries that hide none."""
        entries = {entry.fingerprint: entry for entry in self.entries if not entry.program}
        findings = one_for_each_line(occurrences) if entries else []
        marks = zip(findings, fingerprints(findings, self._folder), strict=True)
        return {line_of(finding) for finding, mark in marks if entries.pop(mark, None)}, list(entries.values())


def _in_any_program(entry: Entry) -> tuple[str, str, str]:
    return entry.path, entry.code, entry.fingerprint


def _without_echoes(unrecorded: list[Occurrence], known: Iterable[Occurrence]) -> list[Occurrence]:
    """A file that is checked by itself shows again what was recorded through a program that uses it."""
    lines = by_line(each.finding for each in known)
    return [
        each
        for each in unrecorded
        if each.program != each.finding.location.path
        or not any(_places(each.finding) <= _places(other) for other in lines[line_of(each.finding)])
    ]


def _places(finding: Finding) -> set[object]:
    return {finding.message} if not finding.trace else {step.location for step in finding.trace}


def _pair_off(best_first: Iterable[tuple[T, T]]) -> dict[T, T]:
    paired: dict[T, T] = {}
    taken = set()
    for left, right in best_first:
        if left not in paired and right not in taken:
            paired[left] = right
            taken.add(right)
    return paired
