"""Log the value of each score that the program computes."""

from __future__ import annotations

import inspect
import os
import random
from collections import Counter
from typing import Any

from . import chance, job, rows
from .job import Function

_TABLES_OF_HITS = ("classification_report", "confusion_matrix", "from_predictions")
_LOWER_IS_BETTER = ("error", "loss", "deviance", "entropy")

calls: Counter[int] = Counter()
_passes: Counter[int] = Counter()


def scored(number: int, function: Function) -> Function:
    def call(*positional: Any, **keywords: Any) -> Any:
        calls[number] += 1
        name = getattr(function, "__name__", type(function).__name__)
        if name in ("cross_val_score", "cross_validate") and function.__module__.startswith("sklearn."):
            return _cross_validation(number, function, chance.by_name(function, positional, keywords))
        result = function(*positional, **keywords)
        owner = getattr(function, "__self__", None)
        if name == "fit" and hasattr(owner, "best_score_"):
            _search(number, owner, chance.by_name(function, positional, keywords))
        elif name in ("score", "evaluate") and hasattr(owner, "predict"):
            _own_score(number, function, chance.by_name(function, positional, keywords), result)
        else:
            _metric(number, name, function, {**dict(enumerate(positional)), **keywords}, result)
        return result

    vars(call)["probed_function"] = function
    return call


def began(number: int, iterable: Any) -> Any:
    """A loop over batches or epochs. Its scores belong together until it begins again."""
    _passes[number] += 1
    return iterable


def log(
    number: int, figures: dict[str, float], levels: dict[str, float], model: Any = None, sign: int = 0, weight: int = 1
) -> None:
    if job.is_starting_worker():
        return
    found = [
        {"metric": metric, "value": value, "chance": levels.get(metric), "sign": sign or sign_of(metric)}
        for metric, value in figures.items()
    ]
    name = None if model is None else type(last_step(model)).__name__
    job.log("score", site=number, figures=found, model=name, weight=weight, process=os.getpid(), passes=_passes)


def without_suffix(name: str) -> str:
    return name[: -len("_score")] if name.endswith("_score") else name


def sign_of(metric: str) -> int:
    return -1 if any(word in metric.lower() for word in _LOWER_IS_BETTER) else 1


def last_step(model: Any) -> Any:
    return last_step(model.steps[-1][1]) if isinstance(getattr(model, "steps", None), list) else model


def as_number(name: str, value: Any) -> dict[str, float]:
    try:
        return {name: float(value.item() if hasattr(value, "item") else value)}
    except (TypeError, ValueError, RuntimeError):
        return {}


def _metric_name(model: Any, scoring: Any) -> str:
    """What scikit-learn computes when it is given this `scoring`."""
    if isinstance(scoring, str):
        return scoring
    if scoring is not None:
        return str(getattr(getattr(scoring, "_score_func", scoring), "__name__", "score"))
    model = last_step(model)
    if hasattr(model, "refit") and hasattr(model, "estimator"):
        return _metric_name(model.estimator, model.refit if isinstance(model.refit, str) else model.scoring)
    if isinstance(getattr(model, "scoring", None), str) and type(model).__name__ == "LogisticRegressionCV":
        return str(model.scoring)
    bases = [base.__name__ for base in type(model).__mro__]
    return "accuracy" if "ClassifierMixin" in bases else "r2" if "RegressorMixin" in bases else "score"


def _cross_validation(number: int, function: Function, given: dict[str, Any]) -> Any:
    gives_array = function.__name__ == "cross_val_score"
    levels: dict[str, float] = {}
    if chance.is_wanted() and given.get("y") is not None:
        table, levels = chance.cross_validated(given)
    else:
        result = function(**given)
        table = {"test_score": result} if gives_array else result
    means = {key[len("test_") :]: float(folds.mean()) for key, folds in table.items() if key.startswith("test_")}
    metric = _metric_name(given["estimator"], given.get("scoring"))
    figures, levels = ({metric if key == "score" else key: each[key] for key in each} for each in (means, levels))
    log(number, figures, levels, given["estimator"], 1)
    return table["test_score"] if gives_array else table


def _search(number: int, search: Any, given: dict[str, Any]) -> None:
    metric = _metric_name(search, None)
    levels = chance.of_search(search, given) if chance.is_wanted() else {}
    levels = as_number(metric, levels.get("score", levels.get(metric)))
    log(number, as_number(metric, search.best_score_), levels, getattr(search, "estimator", None), 1)


def _own_score(number: int, method: Any, given: dict[str, Any], result: Any) -> None:
    """An estimator's `score`, or a network's `evaluate`, which gives its loss and then its metrics."""
    model, is_network = method.__self__, method.__name__ == "evaluate"

    def figures(value: Any) -> dict[str, float]:
        if not is_network:
            return as_number(_metric_name(model, None), value)
        # Only the names tell a metric's direction, and only the dictionary has them.
        named = value if isinstance(value, dict) else {"loss": value[0] if isinstance(value, list) else value}
        if isinstance(value, list) and hasattr(model, "get_metrics_result"):
            named = model.get_metrics_result()
        return {key: each for name in named for key, each in as_number(name, named[name]).items()}

    found, levels = figures(result), {}
    if chance.is_wanted() and rows.has_rows(given.get("y")):
        levels = chance.averaged(
            lambda generator: figures(method(**{**given, "y": rows.permuted(given["y"], generator)})),
            number,
            calls[number],
        )
    log(number, found, levels, model, 0 if is_network else 1)


def _metric(number: int, name: str, function: Function, given: dict[Any, Any], result: Any) -> None:
    if name in _TABLES_OF_HITS and getattr(function, "__module__", "").startswith("sklearn."):
        if name == "from_predictions" and "Confusion" not in function.__qualname__:
            return log(number, {}, {})
        from sklearn.metrics import accuracy_score

        given = {place: given[place] for place in (0, 1, "y_true", "y_pred", "sample_weight") if place in given}
        name, function, result = "accuracy", accuracy_score, called(accuracy_score, given)
    metric = without_suffix(name)
    figures, levels = as_number(metric, result), {}
    tables = [place for place in given if rows.has_rows(given[place])]
    # A metric object would add our calls to its running total.
    is_pure = inspect.isfunction(function) or name.endswith("Loss")
    if chance.is_wanted() and figures and len(tables) > 1 and is_pure:
        labels = "y_true" if "y_true" in tables else tables[0]

        def by_chance(generator: random.Random) -> dict[str, float]:
            return as_number(metric, called(function, {**given, labels: rows.permuted(given[labels], generator)}))

        levels = chance.averaged(by_chance, number, calls[number])
    return log(number, figures, levels)


def called(function: Function, given: dict[Any, Any]) -> Any:
    positional = [given[place] for place in given if isinstance(place, int)]
    return function(*positional, **{place: given[place] for place in given if isinstance(place, str)})
