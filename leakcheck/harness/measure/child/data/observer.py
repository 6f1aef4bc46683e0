"""Match each score with the fits and predictions that it came from."""

from __future__ import annotations

import copy
import inspect
from collections import defaultdict, deque
from functools import partial
from typing import Any, Callable, NamedTuple  # noqa: UP035 (Python 3.8 cannot subscript the other Callable)

import numpy as np

from .. import job, rows
from ..chance import by_name
from ..job import Function, Unchecked
from . import metrics
from .containers import Array, shuffled_order, snapshot, stacked
from .costs import Metric, one_per_row, outputs_of
from .folds import MOST_SCORED, Fold, Part
from .inspection import inspect_folds
from .matching import Prediction, Training, fingerprint, matched
from .sources import Source, Sources

_MOST_TABLES = 8
"""From one expression, as in a helper that loads each file."""
_MOST_FOLDS = 300
_MOST_PREDICTIONS = 2000
_MOST_CELLS_KEPT = 200_000_000
_FEATURES = (0, "X", "x", "data", "input")
_LABELS = (1, "y", "label", "target")


class Scoring(NamedTuple):
    """One call of a score, for one fit."""

    training: Training
    steps: int
    scored: Part
    outputs: Array | None


class Observation:
    """All the calls of one score, for one kind of model."""

    def __init__(self, metric: Metric | None, method: str) -> None:
        self.metric, self.method = metric, method
        self.scorings: dict[object, Scoring] = {}
        self._rows = 0

    def add(self, scoring: Scoring) -> None:
        """A later fit or epoch on the same rows takes the place of the earlier."""
        last = next(reversed(self.scorings.values()), scoring)
        if last.training is scoring.training and last.steps != scoring.steps:
            self.scorings = {key: each for key, each in self.scorings.items() if each.training is not last.training}
            self._rows = sum(len(each.scored.labels) for each in self.scorings.values())
        key = fingerprint(scoring.scored.features)
        if key in self.scorings or not self.is_full(scoring.training):
            self._rows += 0 if key in self.scorings else len(scoring.scored.labels)
            self.scorings[key] = scoring

    def is_full(self, training: Training) -> bool:
        """Batches of one fit are always taken. More folds are not, once they could only repeat rows."""
        last = next(reversed(self.scorings.values()), None)
        if last is None or last.training is training:
            return False
        return len(self.scorings) >= _MOST_FOLDS or self._rows >= min(MOST_SCORED, training.count + 1)

    def folds(self) -> list[Fold]:
        batches = defaultdict(list)
        for key, each in self.scorings.items():
            if key != fingerprint(each.training.part().features):
                batches[each.training].append(each)
        if not batches:
            raise Unchecked("it is a score on the training rows")
        return [_fold(training, each) for training, each in batches.items()]


def _fold(training: Training, batches: list[Scoring]) -> Fold:
    if len(batches) == 1:
        return Fold(training.model, training.part(), batches[0].scored, batches[0].outputs)
    features, labels = stacked([each.scored.features for each in batches]), [each.scored.labels for each in batches]
    outputs = None if batches[0].outputs is None else np.concatenate([each.outputs for each in batches])
    return Fold(training.model, training.part(), Part.of(features, np.concatenate(labels), training.splits), outputs)


class Observer:
    def __init__(self, probes: list[dict[str, Any]]) -> None:
        self._probes = probes
        self._tables: dict[int, list[Source]] = defaultdict(list)
        self._trainings: dict[int, Training] = {}
        """The latest of each call that fits."""
        self._networks: deque[Training] = deque(maxlen=4)
        self._predictions: dict[int, deque[Prediction]] = defaultdict(lambda: deque(maxlen=_MOST_PREDICTIONS))
        self._step: Prediction | None = None
        """A network's latest forward pass in training, until its loss is seen."""
        self._validations: dict[int, tuple[Any, list[Scoring]]] = {}
        self._observations: dict[tuple[int, tuple[Any, ...], str], Observation] = {}

    def table(self, number: int, value: Any) -> None:
        if len(self._tables[number]) < _MOST_TABLES and not hasattr(value, "detach"):
            # A shallow copy keeps the columns that the program goes on to drop in place.
            source = Source(number, value.copy(deep=False) if hasattr(value, "iloc") else value)
            known = (each for tables in self._tables.values() for each in tables if each.covers(source))
            self._tables[number].append(next(known, source))

    def before(
        self,
        number: int,
        function: Function,
        positional: tuple[Any, ...],
        keywords: dict[str, Any],
        splits: list[Array],
    ) -> Callable[[Any], None]:
        """Gives what is to be told the call's result."""
        probe, owner = self._probes[number], getattr(function, "__self__", function)
        given: dict[Any, Any] = {**dict(enumerate(positional)), **keywords}
        if inspect.isfunction(function) and {"estimator", "cv"} <= set(inspect.signature(function).parameters):
            self._cross_validate(number, by_name(function, positional, keywords))
        elif probe["fits"]:
            return self._fit(number, owner, given, splits)
        elif probe["predicts"]:
            return partial(self._predict, number, function, given)
        else:
            return lambda result: self.score(number, given, function if np.ndim(metrics.plain(result)) == 0 else None)
        return lambda _: None

    def _fit(self, number: int, model: Any, given: dict[Any, Any], splits: list[Array]) -> Callable[[Any], None]:
        self._trainings.pop(number, None)
        features, labels = _argument(given, _FEATURES), _argument(given, _LABELS)
        training = self._trainings[number] = Training(model, splits)
        training.add(Part.of(snapshot(features), labels, splits))
        if not (self._probes[number]["scores"] and hasattr(model, "cv")):
            return lambda _: None
        search = {"X": features, "y": labels, "groups": given.get("groups"), "cv": model.cv, "scoring": model.scoring}
        scorings = self._cross_validate(number, {**search, "estimator": model.estimator})

        def with_winner(_: Any) -> None:
            for each in scorings:
                each.training.model = getattr(model, "best_estimator_", model.estimator)

        return with_winner

    def _cross_validate(self, number: int, given: dict[str, Any]) -> list[Scoring]:
        """The folds are dealt as the call is about to deal them. They are fitted only if a rule needs their scores."""
        from sklearn.base import is_classifier
        from sklearn.model_selection import check_cv

        model, features, labels = given["estimator"], snapshot(given["X"]), _argument(given, ("y",))
        whole = Part.of(features, labels, [])
        dealer = check_cv(copy.deepcopy(given.get("cv")), labels, classifier=is_classifier(model))
        dealt = list(dealer.split(given["X"], labels, given.get("groups")))
        scorings: list[Scoring] = []
        for at in shuffled_order(len(dealt))[:_MOST_FOLDS]:
            if sum(len(each.scored.labels) for each in scorings) < min(MOST_SCORED, len(whole.labels)):
                training = Training(model, [])
                training.add(whole.only(np.asarray(dealt[at][0])))
                scorings.append(Scoring(training, 0, whole.only(np.asarray(dealt[at][1])), None))
        self._validations[number] = given.get("method", "predict"), scorings
        if self._probes[number]["scores"]:
            self._observe(number, scorings, metrics.of_scoring(model, given.get("scoring")), "predict")
        return scorings

    def _predict(self, number: int, function: Any, given: dict[Any, Any], result: Any) -> None:
        model, features = getattr(function, "__self__", function), snapshot(_argument(given, _FEATURES))
        is_step = getattr(result, "requires_grad", False) and getattr(model, "training", False)
        training = self._training_of(model, number, is_step)
        if self._probes[number]["scores"]:  # The model's own `score` or `evaluate`.
            scored = Part.of(features, _argument(given, _LABELS), training.splits)
            scored = scored.only(np.sort(shuffled_order(len(scored.labels))[:MOST_SCORED]))
            metric = metrics.of_scoring(model, getattr(model, "scoring", None))
            outputs = outputs_of(model, metric.method if metric else "predict", scored.features)
            return self._observe(number, [Scoring(training, training.steps, scored, outputs)], metric, "predict")
        kept, outputs = self._predictions[number], one_per_row(np.asarray(snapshot(result)))
        kept.append(Prediction(training, training.steps, features, outputs, getattr(function, "__name__", "")))
        while len(kept) > 1 and sum(each.cells for each in {each.training for each in kept}) > _MOST_CELLS_KEPT:
            kept.popleft()
        if is_step:
            self._step = kept.pop()
        return None

    def _training_of(self, model: Any, number: int, is_step: bool) -> Training:
        for each in (*reversed(self._networks), *sorted(self._trainings.values(), key=lambda t: -t.serial)):
            if model is each.model or model is getattr(each.model, "best_estimator_", None):
                return each
        if is_step:
            self._networks.append(Training(model, []))
            return self._networks[-1]
        # A model that was saved and loaded is another object.
        linked = [self._trainings[each] for each in self._probes[number]["fitted_by"] if each in self._trainings]
        if not linked and not self._networks:
            raise Unchecked("the rows that its model was fitted on were not seen")
        return max(linked or self._networks, key=lambda each: each.serial)

    def score(self, number: int, given: dict[Any, Any], function: Function | None) -> None:
        probe = self._probes[number]
        tables = {place: np.atleast_1d(metrics.plain(each)) for place, each in given.items() if _may_be_rows(each)}
        tables = dict(list(tables.items())[:2])
        if len(tables) < 2:
            raise Unchecked("its labels and predictions were not seen side by side")
        if probe["trains"] and self._step:
            step, self._step = self._step, None
            labels = next(tables[place] for place in tables if not getattr(given[place], "requires_grad", False))
            step.training.add(Part.of(step.features, labels, []))
        elif probe["scores"]:
            self._score(number, given, tables, function)

    def _score(self, number: int, given: dict[Any, Any], tables: dict[Any, Array], function: Function | None) -> None:
        sources = self._probes[number]["predicted_by"]
        for method, scorings in (self._validations[each] for each in sources if each in self._validations):
            return self._observe(number, scorings, metrics.of_call(function, given, list(tables), method), method)
        match = matched([list(self._predictions[each]) for each in sources], tables)
        method = match.predictions[0].method
        metric = metrics.of_call(function, given, match.places, method) if match.is_unchanged else None
        scorings = [
            Scoring(each.training, each.steps, Part.of(each.features, labels, each.training.splits), each.outputs)
            for each, labels in zip(match.predictions, match.labels)
        ]
        index = given[match.places[0]]
        if len(scorings) == 1 and hasattr(index, "iloc"):
            scorings[0].scored.hints.insert(0, index.index)
        return self._observe(number, scorings, metric, method)

    def _observe(self, number: int, scorings: list[Scoring], metric: Metric | None, method: str) -> None:
        key = number, tuple(job.stack()), metrics.model_name(scorings[0].training.model)
        observation = self._observations.setdefault(key, Observation(metric, method))
        for each in scorings:
            observation.add(each)

    def report(self) -> None:
        """Several scores of the same predictions are inspected once."""
        done = {}
        while self._observations:
            key = next(iter(self._observations))
            (number, stack, model), observation = key, self._observations.pop(key)
            same = frozenset((each.training.serial, key) for key, each in observation.scorings.items())
            if same not in done:
                tables = (each for at in self._probes[number]["tables"] for each in self._tables[at])
                sources = Sources(list(dict.fromkeys(tables)))
                try:
                    with np.errstate(all="ignore"):
                        done[same] = inspect_folds(observation.folds(), observation.metric, observation.method, sources)
                except Exception as error:
                    done[same] = {"reason": job.reason_for(error)}
            job.log("data", call=number, stack=stack, model=model, **done[same])


def _argument(given: dict[Any, Any], places: tuple[Any, ...]) -> Any:
    found = next((given[place] for place in places if given.get(place) is not None), None)
    if found is None:
        raise Unchecked("its features and labels were not handed over as two tables")
    return found


def _may_be_rows(value: Any) -> bool:
    return rows.has_rows(value) or hasattr(value, "dtype") or isinstance(value, (int, float))
