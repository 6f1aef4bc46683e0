"""The list of experiments, with their defaults. It loads no numerical library, so listing and refusing are quick."""

from typing import Any, NamedTuple

from leakcheck.catalogue import RULES
from leakcheck.harness.options import MODELS, NUMBERS, ExperimentError, Options, Requirement

FRESH_ROWS = 500
"""How many new rows the truth is measured on, in each repeat."""
MOST_VALUES = 60_000_000


class Experiment(NamedTuple):
    name: str
    summary: str
    setup: str
    """Describes the data and the model, once formatted with the options."""
    defaults: Options
    requirements: tuple[Requirement, ...] = ()

    @property
    def rules(self) -> list[str]:
        return [rule.code for rule in RULES.values() if rule.experiment == self.name]

    def describe(self, options: Options) -> str:
        return self.setup.format_map({**options, "model": MODELS.get(options.get("model", ""))})

    def resolve(self, given: Options) -> Options:
        """The defaults overlaid with `given`, or an `ExperimentError` that says which value is impossible."""
        for name, value in given.items():
            if name not in self.defaults:
                known = ", ".join(f"--{option}" for option in self.defaults)
                raise ExperimentError(f"`{self.name}` has no --{name}; it takes {known}")
            if name in NUMBERS:
                NUMBERS[name].check(name, value)
            elif value not in MODELS:
                raise ExperimentError(f"--model must be one of {', '.join(MODELS)}, not {value!r}")
        options = {**self.defaults, **given}
        for requirement in (_FITS_IN_MEMORY, *self.requirements):
            if not requirement.holds(options):
                raise ExperimentError(requirement.message.format_map(options))
        return options


def rare_rows(samples: int, rare: float) -> int:
    return round(samples * rare)


def _repeated(repeats: int, **defaults: Any) -> Options:
    return {**defaults, "repeats": repeats, "seed": 0}


def _rows_per_fold(least: int, why: str) -> Requirement:
    return Requirement(
        lambda o: o["samples"] >= least * o["folds"],
        f"--samples ({{samples}}) must be at least {least} times --folds ({{folds}}), {why}",
    )


_FITS_IN_MEMORY = Requirement(
    lambda o: (o.get("samples", 0) + FRESH_ROWS) * o.get("features", 1) <= MOST_VALUES,
    f"--samples ({{samples:,}}) plus {FRESH_ROWS} fresh rows, times --features ({{features:,}}), "
    f"is over the limit of {MOST_VALUES:,} values",
)
_BOTH_CLASSES_PER_FOLD = _rows_per_fold(2, "so that every fold has both classes")
_A_ROW_PER_FOLD = Requirement(
    lambda o: o["samples"] >= o["folds"], "--folds ({folds}) cannot be more than --samples ({samples})"
)
_A_RARE_ROW_PER_FOLD = Requirement(
    lambda o: rare_rows(o["samples"], o["rare"]) >= o["folds"],
    "--rare ({rare}) of --samples ({samples}) must give at least one rare row for each of --folds ({folds})",
)
_LEAST_SQUARES_IS_DETERMINED = Requirement(
    lambda o: o["samples"] >= 2 * o["features"] + 10,
    "--samples ({samples}) must be at least twice --features ({features}) plus 10, to fit least squares on half",
)

LEAKS = (
    Experiment(
        "selection",
        "Features chosen on all rows, before the folds",
        "{samples:,} rows, {features:,} features of pure noise, balanced labels, the top {select:,} features, "
        "{model}, {folds}-fold CV",
        _repeated(50, samples=50, features=5000, select=20, folds=5, model="centroid"),
        (
            _BOTH_CLASSES_PER_FOLD,
            Requirement(
                lambda o: o["select"] <= o["features"],
                "--select ({select}) cannot be more than --features ({features})",
            ),
        ),
    ),
    Experiment(
        "scaling",
        "A scaler fitted on all rows",
        "{samples:,} rows, {features:,} features in unlike units, class means {signal:g} apart, {model}, "
        "{folds}-fold CV",
        _repeated(80, samples=60, features=10, signal=2.0, folds=5, model="knn"),
        (_BOTH_CLASSES_PER_FOLD,),
    ),
    Experiment(
        "imputation",
        "Gaps filled with the means of all rows",
        "{samples:,} rows, {features:,} features with {missing:.0%} missing at random, class means {signal:g} apart, "
        "{model}, {folds}-fold CV",
        _repeated(80, samples=60, features=10, missing=0.3, signal=2.0, folds=5, model="logistic"),
        (
            _BOTH_CLASSES_PER_FOLD,
            Requirement(
                lambda o: o["samples"] * (1 - o["missing"]) >= o["samples"] / o["folds"] + 3,
                "--missing ({missing}) could leave a column with no training value; lower it, or raise --folds",
            ),
        ),
    ),
    Experiment(
        "target-encoding",
        "A category replaced by its mean label on all rows",
        "{samples:,} rows, one category of pure noise with {levels:,} levels, balanced labels, {model}, "
        "{folds}-fold CV",
        _repeated(30, samples=200, levels=100, folds=5, model="logistic"),
        (_BOTH_CLASSES_PER_FOLD,),
    ),
    Experiment(
        "oversampling",
        "The rare class copied before the folds",
        "{samples:,} rows, {rare:.1%} in the rare class, {features:,} features, class means {signal:g} apart, "
        "{model}, {folds}-fold CV",
        _repeated(50, samples=200, features=10, rare=0.1, signal=1.0, folds=5, model="tree"),
        (_A_RARE_ROW_PER_FOLD,),
    ),
    Experiment(
        "training-score",
        "A model scored on the rows that it was fitted on",
        "{samples:,} rows of a noisy sine wave, regression trees of depth 1 to {depth}, {folds}-fold CV",
        _repeated(30, samples=100, depth=10, folds=5),
        (_A_ROW_PER_FOLD,),
    ),
    Experiment(
        "tuning",
        "The best score of a search, reported as the result",
        "{samples:,} rows, {features:,} features of pure noise, balanced labels, a search over {candidates:,} "
        "decision trees, {folds}-fold CV",
        _repeated(30, samples=60, features=20, candidates=20, folds=3),
        (_rows_per_fold(6, "so that every inner fold has both classes"),),
    ),
    Experiment(
        "test-reuse",
        "The best of many models on one test set",
        "{samples:,} rows, {features:,} features of pure noise, balanced labels, {candidates:,} decision trees",
        _repeated(30, samples=160, features=20, candidates=40),
    ),
    Experiment(
        "time-series",
        "Windows of one series, shuffled into folds",
        "{samples:,} overlapping windows of a slowly drifting series, forecast {horizon:,} steps ahead by "
        "3 nearest neighbours, {folds}-fold CV",
        _repeated(50, samples=400, horizon=10, folds=5),
        (
            _rows_per_fold(5, "to leave rows to train on"),
            Requirement(
                lambda o: o["samples"] >= (o["folds"] + 1) * (o["horizon"] + 30),
                "--samples ({samples}) is too few for --folds ({folds}) with a gap of --horizon ({horizon}): "
                "it must be at least (folds + 1) * (horizon + 30)",
            ),
        ),
    ),
    Experiment(
        "groups",
        "Rows of one subject on both sides of the split",
        "{samples:,} rows from {subjects:,} subjects, {features:,} features that tell subjects apart, a random label "
        "for each subject, {model}, {folds}-fold CV",
        _repeated(50, samples=300, subjects=30, features=10, folds=5, model="knn"),
        (
            Requirement(
                lambda o: o["subjects"] >= 2 * o["folds"] >= 6,
                "--folds ({folds}) must be from 3 to half of --subjects ({subjects}), to train on both classes",
            ),
            Requirement(
                lambda o: o["samples"] >= o["subjects"] * o["folds"],
                "--samples ({samples}) must be at least --subjects ({subjects}) times --folds ({folds}), "
                "so that each subject can be in every fold",
            ),
        ),
    ),
    Experiment(
        "spatial",
        "Neighbouring pixels on both sides of the split",
        "{samples:,} pixels of one region, {features:,} smooth bands and the coordinates, decision tree, "
        "{folds}-fold CV, a buffer of {buffer:g} region widths",
        _repeated(30, samples=400, features=4, folds=5, buffer=0.25),
        (_A_ROW_PER_FOLD,),
    ),
)

STUDIES = (
    Experiment(
        "folds",
        "Bias and spread of a hold-out, K-fold and leave-one-out",
        "{samples:,} rows, {features:,} features of falling importance, least squares",
        _repeated(120, samples=40, features=8),
        (_LEAST_SQUARES_IS_DETERMINED,),
    ),
    Experiment(
        "stratification",
        "How often a fold has no row of the rare class",
        "{samples:,} rows, {rare:.1%} in the rare class, {folds} folds",
        _repeated(500, samples=100, rare=0.08, folds=5),
        (_A_RARE_ROW_PER_FOLD,),
    ),
    Experiment(
        "loocv",
        "Leave-one-out from a single fit, and GCV beside it",
        "Auto MPG (UCI Machine Learning Repository), mpg on horsepower, polynomials of degree 1 to {degree}",
        {"degree": 5},
    ),
    Experiment(
        "one-se",
        "The lowest CV error against the one-standard-error rule",
        "{samples:,} rows, {features:,} features of which the first 3 matter, least squares on the first k, "
        "{folds}-fold CV",
        _repeated(40, samples=60, features=10, folds=10),
        (
            _A_ROW_PER_FOLD,
            _LEAST_SQUARES_IS_DETERMINED,
            Requirement(lambda o: o["features"] >= 3, "--features ({features}) must be at least the 3 that matter"),
        ),
    ),
    Experiment(
        "bootstrap",
        "The .632 and .632+ bootstraps on a learner that overfits",
        "{samples:,} rows, {features:,} features, class means {signal:g} apart, 1-nearest-neighbour classifier, "
        "{resamples:,} resamples, {folds}-fold CV",
        _repeated(30, samples=60, features=5, signal=0.0, resamples=40, folds=10),
        (_BOTH_CLASSES_PER_FOLD,),
    ),
    Experiment(
        "coverage",
        "How often the std / sqrt(k) interval covers the true error",
        "{samples:,} rows, {features:,} features, least squares, {folds}-fold CV",
        _repeated(500, samples=100, features=20, folds=10),
        (_A_ROW_PER_FOLD, _LEAST_SQUARES_IS_DETERMINED),
    ),
)

EXPERIMENTS = {experiment.name: experiment for experiment in (*LEAKS, *STUDIES)}
