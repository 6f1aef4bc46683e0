"""Try rewrites, and keep those after which the finding is gone and there is no new one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from leakcheck.findings import Finding
from leakcheck.fixes.edits import Edit, Revision, UnsafeError
from leakcheck.fixes.leaks import Key, Leak, Linted
from leakcheck.fixes.rewrites import proposals, refusal
from leakcheck.settings import AnalysisSettings, Project
from leakcheck.sources import Document
from leakcheck.syntax import Module, parse

# A table that feeds several evaluations takes one rewrite for each kind, in an order that has to be searched for.
_MOST_TRIES = 24
_BY_THE_DOZEN = ("LC105", "LC104")
_ON_SPLITS = ("LC502",)


class Fixed(NamedTuple):
    document: Document
    """With the same cells, under the same numbers, as the original."""
    findings: list[Finding]
    """Those that are gone, at their places in the original."""
    revisions: tuple[Revision, ...] = ()
    refusals: Mapping[Key, str] = {}
    """Why each of the others that were asked for has no fix."""

    def new_line(self, cell: int | None, line: int) -> int | None:
        """Where a line of the original now is, in the same cell. None if it was removed."""
        return _moved(self.revisions, cell, line)


def fix_document(
    document: Document, project: Project, settings: AnalysisSettings, only: Collection[Finding] | None = None
) -> Fixed:
    """Fix what can be fixed of the findings that stand in this document, or of `only` those."""
    return fix_module(parse(document), project, settings, only)


def fix_module(module: Module, project: Project, settings: AnalysisSettings, only: Collection[Finding] | None) -> Fixed:
    linted = Linted(module, project, settings)
    asked = set(linted.findings if only is None else map(Key.of, only))
    wanted = [key for key in linted.findings if key in asked and key in linted.leaks]
    draft = _Fixer(project, settings, wanted).fix(_Draft(linted, ()))
    gone = [finding for key, finding in linted.findings.items() if draft.moved(key) not in draft.linted.findings]
    refusals = {key: refusal(draft.linted.code, leak) for key in wanted if (leak := draft.leak(key))}
    return Fixed(draft.linted.module.document, gone, draft.revisions, refusals)


def _moved(revisions: tuple[Revision, ...], cell: int | None, line: int | None) -> int | None:
    for revision in revisions:
        line = line and revision.new_line(cell, line)
    return line


class _Draft(NamedTuple):
    linted: Linted
    revisions: tuple[Revision, ...]

    def moved(self, key: Key, since: int = 0) -> Key:
        if key.path != self.linted.module.path:
            return key
        return key._replace(line=_moved(self.revisions[since:], key.cell, key.line) or 0)

    def leak(self, original: Key) -> Leak | None:
        return self.linted.leaks.get(self.moved(original))

    def unwelcome(self, before: _Draft, targets: Collection[Key]) -> list[Key]:
        """The findings that should have gone since an earlier draft, and those that are new or graver."""
        since = len(before.revisions)
        known = {self.moved(key, since): old for key, old in before.linted.findings.items() if key not in targets}
        # A split that moves takes its findings with it.
        left = Counter(key.code for key in known if key.code in _ON_SPLITS and key not in self.linted.findings)
        new = [key for key in self.linted.findings if key not in known]
        known |= {
            key: self.linted.findings[key] for key in new if sum(e.code == key.code for e in new) <= left[key.code]
        }
        return [
            key
            for key, finding in self.linted.findings.items()
            if key not in known or (known[key].severity, finding.severity) == ("warning", "error")
        ]


class _Plan(NamedTuple):
    edits: list[Edit]
    identity: Hashable


class _Fixer:
    def __init__(self, project: Project, settings: AnalysisSettings, wanted: list[Key]) -> None:
        self._wanted = wanted
        self._project = project
        self._settings = settings
        self._failed: dict[Hashable, int] = {}
        """Plans that did not pass, with the number of revisions that had been made by then."""

    def fix(self, draft: _Draft) -> _Draft:
        """Goes on until nothing changes, since one fix can make way for another."""
        in_text = sorted(self._wanted, key=lambda key: (key.cell or 0, key.line))
        # One training part can serve the statistics after it, so they go in order.
        statistics = [key for code in _BY_THE_DOZEN for key in in_text if key.code == code]
        # Each step joins the front of the pipeline that the one after it began, so later ones go first.
        steps = [key for key in reversed(in_text) if key.code not in _BY_THE_DOZEN]
        apart = _with_own_evaluations(draft, steps)
        while True:
            start, draft = draft, self._together(draft, statistics)
            for key in (*statistics, *steps):
                if leak := draft.leak(key):
                    after = self._one(draft, draft, leak, key, iter(range(_MOST_TRIES)))
                    draft = self._together(after, statistics if key in statistics else apart) if after else draft
            if draft is start:
                # A second run would know nothing of the failures on earlier drafts.
                current = {plan: made for plan, made in self._failed.items() if made == len(draft.revisions)}
                if current == self._failed:
                    return draft
                self._failed = current

    def _together(self, draft: _Draft, keys: list[Key]) -> _Draft:
        """Rewrites that leave one another alone, so that one analysis can vouch for them all."""
        while True:
            plans = {}
            for key in keys:
                plan = next(self._untried(draft, leak, key), None) if (leak := draft.leak(key)) else None
                if plan and (key.code == "LC105" or not any("\n" in edit.text for edit in plan.edits)):
                    plans[draft.moved(key)] = plan
            edits = [edit for plan in plans.values() for edit in plan.edits]
            if len(plans) < 2 or not (after := self._revised(draft, edits)):
                return draft
            if not (left := {(key.cell, key.line) for key in after.unwelcome(draft, plans)}):
                return after
            since = len(draft.revisions)
            culprits = [plan for key, plan in plans.items() if after.moved(key, since)[1:3] in left]
            if not culprits:
                return draft
            self._failed |= {plan.identity: since for plan in culprits}

    def _one(self, base: _Draft, draft: _Draft, leak: Leak, original: Key, tries: Iterator[int]) -> _Draft | None:
        for plan, _ in zip(self._untried(draft, leak, original), tries, strict=False):
            if after := self._revised(draft, plan.edits):
                if not (left := after.unwelcome(base, [base.moved(original)])):
                    return after
                rest = after.linted.leaks.get(left[0]) if len(left) == 1 and left[0].code == original.code else None
                is_less = rest and len(rest.splits()) < len(leak.splits())
                if rest and is_less and (done := self._one(base, after, rest, original, tries)):
                    return done
            if draft is base:
                self._failed[plan.identity] = len(draft.revisions)
        return None

    def _untried(self, draft: _Draft, leak: Leak, original: Key) -> Iterator[_Plan]:
        """The same edits are worth another try only once the leak reaches other evaluations."""
        others = tuple(each for each in map(draft.leak, self._wanted) if each and each is not leak)
        for edits in proposals(draft.linted.code, leak._replace(others=others)):
            identity = original, len(leak.evaluations), len(leak.splits()), *(edit.text for edit in edits)
            if identity not in self._failed:
                yield _Plan(edits, identity)

    def _revised(self, draft: _Draft, edits: list[Edit]) -> _Draft | None:
        with suppress(UnsafeError):
            revision = Revision(draft.linted.module.document, edits)
            linted = Linted(parse(revision.document), self._project, self._settings)
            # A leak that vanished with the evaluation itself was hidden, not fixed.
            is_evaluated = _held_out_places(linted) >= _held_out_places(draft.linted)
            if is_evaluated and linted.code.bindings.unbound() <= draft.linted.code.bindings.unbound():
                return _Draft(linted, (*draft.revisions, revision))
        return None


def _with_own_evaluations(draft: _Draft, keys: list[Key]) -> list[Key]:
    """Those whose fits no other leak reaches, so that the order of their fixes does not matter."""
    fits = {key: {each.fit.at.site.node for each in leak.evaluations} for key, leak in draft.linted.leaks.items()}
    leaks_at = Counter(node for nodes in fits.values() for node in nodes)
    return [key for key in keys if all(leaks_at[node] == 1 for node in fits[key])]


def _held_out_places(linted: Linted) -> int:
    return len({(each.score or each.prediction).at.site.node for each in linted.evaluations.held_out})
