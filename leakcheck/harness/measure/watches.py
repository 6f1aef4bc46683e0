"""Which calls and tables the data rules need to see, by the record."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from leakcheck.harness.measure.program import Program
from leakcheck.harness.measure.sites import ScoreSite
from leakcheck.record.derivations import Derivation
from leakcheck.record.events import Fit, Record
from leakcheck.record.places import Site
from leakcheck.record.rows import overlaps
from leakcheck.syntax import tree, walk

_LINKS = ("predicted_by", "fitted_by")


def is_checkable(score: ScoreSite) -> bool:
    """A score on rows that were set apart, unless it is a search's own and is never read."""
    return any(
        not overlaps(each.fit.rows, each.rows) and not (search and search.by_library and not search.reported)
        for each in score.evaluations
        for search in [each.score and each.score.search]
    )


def _ancestry(fits: Iterable[Fit]) -> set[Derivation]:
    ends = {end for fit in fits for end in (fit.features_from, fit.target_from) if end}
    return {each for end in ends for each in end.ancestry()}


def before_saving(fits: Iterable[Fit]) -> set[Derivation]:
    """What made a table that was saved and then loaded. To the evaluation, the loaded table is the data."""
    return {earlier for each in _ancestry(fits) if each.role == "load" for earlier in each.ancestry()[:-1]}


class Watches:
    def __init__(self, program: Program, scores: Sequence[ScoreSite]) -> None:
        self._program = program
        self.calls: dict[tree.Node, Site] = {}
        self._roles: dict[tree.Node, set[str]] = defaultdict(set)
        self._links: dict[tuple[tree.Node, str], set[tree.Node]] = defaultdict(set)
        self._tables_of: dict[tree.Node, set[Derivation]] = defaultdict(set)
        record = program.evaluations.record
        # A test file is no ancestor of any fit.
        unfitted = set(_loads(record)) - _ancestry(record.fits)
        for score in scores:
            self._add(score.site, "scores")
            fits = [each.fit for each in score.evaluations]
            own = {each for each in _ancestry(fits) if each.form == "frame" or each.role == "load"}
            self._tables_of[score.site.node] |= (own - before_saving(fits)) | unfitted
            for each in score.evaluations:
                self._add(each.prediction.at.site, "predicts", score.site, "predicted_by")
                self._add(each.fit.at.site, "fits", each.prediction.at.site, "fitted_by")
        # A network meets its rows in the forward pass, and their labels in the loss.
        for prediction in (each for each in record.predictions if each.trains and scores):
            self._add(prediction.at.site, "predicts")
            for loss in prediction.scores:
                self._add(loss.at.site, "trains")
        self._places = self._first_places(set().union(*self._tables_of.values()))
        self.tables = list(dict.fromkeys(self._places.values()))

    def _add(self, site: Site, role: str, user: Site | None = None, link: str = "") -> None:
        has_rows = not isinstance(site.node, tree.Call) or site.node.arguments or site.node.keywords
        if site.module.path in self._program.modules and (role == "scores" or (site.is_call() and has_rows)):
            self.calls.setdefault(site.node, site)
            self._roles[site.node].add(role)
            if user:
                self._links[user.node, link].add(site.node)

    def number_of(self, site: Site) -> int:
        return list(self.calls).index(site.node)

    def behind(self, score: ScoreSite) -> set[int]:
        """The numbers of its own call, and of those that predict and fit for it."""
        predictions = self._links[score.site.node, "predicted_by"]
        nodes = {score.site.node, *predictions, *(fit for p in predictions for fit in self._links[p, "fitted_by"])}
        return {number for number, node in enumerate(self.calls) if node in nodes}

    def settings(self) -> list[dict[str, Any]]:
        numbers = {node: number for number, node in enumerate(self.calls)}
        tables = {value: self.tables.index(site) for value, site in self._places.items()}
        return [
            {
                **{role: role in self._roles[node] for role in ("fits", "predicts", "scores", "trains")},
                **{link: sorted(numbers[each] for each in self._links[node, link]) for link in _LINKS},
                "tables": sorted({tables[each] for each in self._tables_of[node] if each in tables}),
            }
            for node in self.calls
        ]

    def _first_places(self, tables: set[Derivation]) -> dict[Derivation, Site]:
        """The first expression that gives each, in program order."""
        derivations = self._program.evaluations.record.derivations
        assert derivations
        nodes = {node: module for module in self._program.modules.values() for node in _read_nodes(module.body)}
        found: dict[Derivation, Site] = {}
        for node, values in derivations.values.items():
            for value in tables.intersection(values) if node in nodes else ():
                found.setdefault(value, Site(nodes[node], node, None))
        return dict(sorted(found.items(), key=lambda each: each[0].at.serial))


def _loads(record: Record) -> list[Derivation]:
    assert record.derivations
    return [each for values in record.derivations.values.values() for each in values if each.role == "load"]


def _read_nodes(body: list[tree.Statement]) -> set[tree.Node]:
    """Those that a call can be put around: not what is assigned to, nor what stands in an f-string."""
    nodes = list(walk(body))
    written = [node.target for node in nodes if isinstance(node, tree.AugmentedAssign)]
    return set(nodes) - {*written, *walk(node for node in nodes if isinstance(node, tree.Formatted))}
