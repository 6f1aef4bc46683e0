"""What can be set on an experiment, and which values are possible."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Options = Mapping[str, Any]


class ExperimentError(ValueError):
    """An experiment cannot be run as asked. The message is for the user."""


class Number(NamedTuple):
    help: str
    kind: type[int] | type[float]
    least: float
    most: float

    @property
    def noun(self) -> str:
        return "a whole number" if self.kind is int else "a number"

    def check(self, name: str, value: object) -> None:
        if not (isinstance(value, int | self.kind) and self.least <= value <= self.most):
            raise ExperimentError(f"--{name} must be {self.noun} from {self.least:,} to {self.most:,}, not {value!r}")


class Requirement(NamedTuple):
    """A condition between options. The message is formatted with their values."""

    holds: Callable[[Options], bool]
    message: str


NUMBERS = {
    "samples": Number("Rows in each data set.", int, 20, 100_000),
    "features": Number("Columns in each data set.", int, 1, 100_000),
    "select": Number("Features kept by the selection.", int, 1, 100_000),
    "folds": Number("Cross-validation folds.", int, 2, 1_000),
    "signal": Number("Distance between the class means; 0 is pure noise.", float, 0, 10),
    "missing": Number("Share of values that are missing.", float, 0, 0.9),
    "levels": Number("Levels of the category.", int, 2, 100_000),
    "rare": Number("Share of rows in the rare class.", float, 0.001, 0.45),
    "depth": Number("Depth of the deepest tree.", int, 2, 30),
    "candidates": Number("Models to choose between.", int, 1, 1_000),
    "horizon": Number("Steps ahead to forecast.", int, 1, 1_000),
    "subjects": Number("Subjects that the rows come from.", int, 4, 10_000),
    "buffer": Number("Radius left out around a test pixel, in region widths.", float, 0, 0.4),
    "degree": Number("Highest polynomial degree.", int, 1, 8),
    "resamples": Number("Bootstrap resamples.", int, 5, 10_000),
    "repeats": Number("Independent data sets to average over.", int, 2, 100_000),
    "seed": Number("Seed of the synthetic data.", int, 0, 2**32 - 1),
}

MODELS = {
    "centroid": "nearest-centroid classifier",
    "knn": "3-nearest-neighbours classifier",
    "logistic": "logistic regression",
    "svm": "support-vector machine",
    "tree": "decision tree",
    "forest": "random forest",
}
