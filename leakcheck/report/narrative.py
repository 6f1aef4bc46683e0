"""An account of an evaluation in plain words, for the audit and `--show-flow` alike."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from leakcheck.audit import Account, Data, Division, Learning, Part, RowSet, Spot, Use
from leakcheck.findings import Finding, Location
from leakcheck.report.text import listed, printable, relative_path

_MOST_SUBSETS = 3
_UNNAMED = {
    "loaded": "data from an unknown path",
    "argument": "an argument",
    "unknown": "data of unknown origin",
    "noise": "random numbers",
    "built": "a table built in the code",
    "groups": "groups of rows",
}
_DEEDS = {
    "statistic": "is computed from",
    "transformer": "is fitted on",
    "selector": "chooses features using",
    "encoder": "encodes the labels of",
    "model": "is trained on",
    "resampling": "resamples",
}
_DIVISIONS = {
    "split": "the split",
    "folds": "cross-validation",
    "sample": "the sample",
    "slice": "the slice",
    "threshold": "the threshold",
    "mask": "the condition",
    "parts": "the division",
    "unknown": "the selection",
}
_ROLES = {"training": "the training part", "held_out": "the held-out part", "one": "one part", "other": "another part"}
_PARTS = {
    ("folds", "training"): "each fold's training part",
    ("folds", "held_out"): "each fold's held-out part",
    ("slice", "one"): "the first stretch",
    ("slice", "other"): "a later stretch",
}
_RELATIONS = {
    "held_out": "These rows were held out from training.",
    "same": "These rows were used in training.",
    "overlapping": "Some of these rows were used in training.",
    "unknown": "It is not known whether these rows were used in training.",
}


class Topic(NamedTuple):
    label: str
    items: list[str]


def _quoted(text: str) -> str:
    return f"`{printable(text)}`"


class Narrator:
    def __init__(
        self,
        program: Path,
        root: Path,
        accounts: Iterable[Account] = (),
        code: Callable[[str], str] = _quoted,
        prose: Callable[[str], str] = printable,
    ) -> None:
        """`code` sets off a user's text, and `prose` makes a message safe that may quote some."""
        self._program, self._root, self._code, self._prose = program, root, code, prose
        self._chains: defaultdict[Location, set[tuple[Location, ...]]] = defaultdict(set)
        for spot in (spot for account in accounts for spot in _spots(account)):
            self._chains[spot.location].add(spot.calls)

    def title(self, account: Account) -> str:
        models = listed(self._name(use.model) for use in account.uses)
        if not models:
            return "A score with no model in sight" if account.stray_scores else "Data that were not followed"
        if not _is_scored(account):
            return _capitalised(f"{models}, {'predicting' if account.scored else 'trained'} with no score in sight")
        rows = {"held_out": " on held-out rows", "same": " on training rows"}.get(account.relation, "")
        in_folds = account.split and account.split.kind == "folds"
        return _capitalised(f"{models}, cross-validated" if in_folds else f"{models}, scored{rows}")

    def topics(self, account: Account) -> list[Topic]:
        sources = dict.fromkeys(subset.data for subset in (*account.training, *account.scored))
        no_steps = ["None was seen to reach the model."] if account.uses else []
        training, scored = (self._rows(rows, account) for rows in (account.training, account.scored))
        topics = [
            Topic("Data", [_sentence(self._origin(data)) for data in sources]),
            Topic("Split", [self._split(account.split)] if account.split else []),
            Topic("Learning steps", [self.step(step, account) for step in account.steps] or no_steps),
            Topic("Trained on", [_sentence(training)] if training else []),
            Topic(
                "Scored on" if _is_scored(account) else "Predicts for",
                [f"{_sentence(scored)} {_RELATIONS[account.relation]}"] if scored else [],
            ),
            Topic("Models" if account.uses[1:] else "Model", list(map(self._use, account.uses))),
            Topic("Score", [_sentence(f"at {self._at(account.stray_scores)}")] if account.stray_scores else []),
            Topic("Not followed", list(map(self.loss, account.losses))),
        ]
        return [Topic(label, list(dict.fromkeys(items))) for label, items in topics if items]

    def step(self, step: Learning, account: Account) -> str:
        start = f"{self._name(step.name)} ({self._at([step.at])}) {_DEEDS[step.kind]}"
        if step.saw == "training":
            return _sentence(f"{start} training rows only")
        rows = f"the rows that are {'scored' if _is_scored(account) else 'predicted'}"
        remarks = {
            "unscored": f", apart from {rows}",
            "both": f", including some of {rows}",
            "scored": f": {rows}, and no training rows",
        }
        remark = remarks.get(step.saw or "", "") if account.relation == "held_out" else ""
        return _sentence(f"{start} {self._rows(step.rows, account)}{remark}")

    def loss(self, finding: Finding) -> str:
        return f"At {self.place(finding.location)}, {self._prose(finding.message)}."

    def place(self, location: Location, lines: Collection[int] = ()) -> str:
        """`lines` stand in for the location's own, within its cell or file."""
        cell = f"cell {location.cell} " if location.cell else ""
        file = "" if location.path == self._program else f" of {self._code(relative_path(location.path, self._root))}"
        return f"{cell}line{'s' if len(lines) > 1 else ''} {listed(map(str, lines or [location.line]))}{file}"

    def _at(self, spots: Iterable[Spot]) -> str:
        groups: defaultdict[tuple[Path, int | None, str], list[Location]] = defaultdict(list)
        for spot in spots:
            groups[spot.location.path, spot.location.cell, self._route(spot)].append(spot.location)
        return listed(
            self.place(group[0], sorted({each.line for each in group})) + key[2] for key, group in groups.items()
        )

    def _route(self, spot: Spot) -> str:
        """The call that tells this use of a function from the program's other ones."""
        others = self._chains[spot.location] - {spot.calls}
        telling = (call for call in spot.calls if any(call not in other for other in others))
        return next((f" via {self.place(call)}" for call in telling), "")

    def _name(self, name: str) -> str:
        """A name from the code, or a description where there is none."""
        return self._prose(name) if " " in name else self._code(name)

    def _data(self, data: Data) -> str:
        if data.grouped_from:
            name = f"the groups formed from {listed(map(self._data, data.grouped_from))}"
        elif data.name:
            name = self._code(data.name)
        else:
            name = f"the data from {self._at([data.at])}" if data.at else _UNNAMED[data.kind]
        return f"{name} transposed" if data.is_transposed else name

    def _origin(self, data: Data) -> str:
        if data.grouped_from:
            return f"one row for each group in {'; '.join(map(self._origin, data.grouped_from))}"
        if data.at and data.code and not data.name:
            doubt = ", from an unknown path" if data.kind == "loaded" else ""
            return f"what {self._code(data.code)} gives at {self._at([data.at])}{doubt}"
        name = self._code(data.name) if data.name else _UNNAMED[data.kind]
        if data.kind == "argument":
            return f"{name}, an argument that nothing is seen to pass"
        if data.kind == "unknown" and data.name:
            name += ", of unknown origin"
        entry = f", {'loaded' if data.kind == 'loaded' else 'first seen'} at {self._at([data.at])}" if data.at else ""
        return name + entry + (", with its columns as rows" if data.is_transposed else "")

    def _rows(self, rows: RowSet, account: Account) -> str:
        alike: defaultdict[tuple[Part, ...], list[Data]] = defaultdict(list)
        for subset in rows:
            alike[subset.parts].append(subset.data)
        if len(alike) > _MOST_SUBSETS:
            shared = [part for part in rows[0].parts if all(part in parts for parts in alike)]
            return self._subset(shared, f"what is gathered from {listed(self._data(s.data) for s in rows)}", account)
        return " together with ".join(
            dict.fromkeys(self._subset(parts, listed(map(self._data, data)), account) for parts, data in alike.items())
        )

    def _subset(self, parts: Sequence[Part], whole: str, account: Account) -> str:
        """Filters come last: it is the splits that a reader has to follow."""
        filters = [part.of.at for part in parts if part.role == "filtered"]
        splits = [self._part(part, account) for part in reversed(parts) if part.role != "filtered"]
        text = " of ".join([*(splits or ["some rows" if filters else "every row"]), whole])
        return text + (f" (filtered at {self._at(filters)})" if filters else "")

    def _part(self, part: Part, account: Account) -> str:
        words = _PARTS.get((part.of.kind, part.role))
        if part.of != account.split:
            return f"{words or _ROLES[part.role]} ({self._at([part.of.at])})"
        trains, scores = (any(part in each.parts for each in rows) for rows in (account.training, account.scored))
        return words or _ROLES[part.role if trains == scores else "training" if trains else "held_out"]

    def _split(self, split: Division) -> str:
        actor = self._code(split.name) if split.name else _DIVISIONS[split.kind]
        deed = "holds out each fold in turn" if split.kind == "folds" else "holds rows out"
        manners = (
            (split.shuffled, "at random"),
            (split.stratified, "in proportion to the classes"),
            (split.grouped, "keeping groups whole"),
            (split.is_forward, "always after the training rows"),
        )
        return _sentence(", ".join([f"{actor} ({self._at([split.at])}) {deed}", *(w for holds, w in manners if holds)]))

    def _use(self, use: Use) -> str:
        return _sentence(f"{self._name(use.model)} is {'; '.join(self._deeds(use))}") + "".join(
            f" The score serves to choose {'among settings or models' if choice.kind == 'setting' else 'an epoch'}"
            + (
                "."
                if any(choice.at.location.place == each.location.place for each in use.scored_at)
                else f" at {self._at([choice.at])}."
            )
            for choice in use.serves
        )

    def _deeds(self, use: Use) -> Iterator[str]:
        if use.scored_at == (use.fitted_at,):
            yield f"trained and scored at {self._at(use.scored_at)}"
        else:
            yield f"trained at {self._at([use.fitted_at])}" if use.fitted_at else "loaded, already trained"
            if use.scored_at:
                yield f"scored at {self._at(use.scored_at)}"
        if use.predicts_at:
            yield f"run at {self._at(use.predicts_at)}"


def _spots(account: Account) -> Iterator[Spot]:
    yield from (step.at for step in account.steps)
    yield from filter(None, (subset.data.at for subset in (*account.training, *account.scored)))
    yield from filter(None, (account.split and account.split.at, *account.stray_scores))
    for use in account.uses:
        yield from filter(None, (use.fitted_at, *use.scored_at, *use.predicts_at))


def _is_scored(account: Account) -> bool:
    return any(use.scored_at for use in account.uses)


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _sentence(text: str) -> str:
    return f"{_capitalised(text)}."
