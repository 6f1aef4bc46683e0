"""Run a program for real, and record which rows each step saw and which rows each model was fitted and scored on.

The recorder is given the program's text and nothing else. It sees the program's own operations through a rewritten
syntax tree, and what happens inside pipelines, searches and cross-validation through the estimators' methods.
"""

import ast
import contextlib
import functools
import operator
import warnings
from types import FunctionType
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from row_identity import Cell, Ledger, LostIdentityError, Step, rows_of, steps_of, whole_numbers
from runtime_disk import LOADERS, Disk
from runtime_hooks import instrumented
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

_REDUCTIONS = {"mean", "median", "std", "var", "min", "max", "sum", "quantile", "percentile", "nanmean", "value_counts"}
_RANKINGS = {
    *("corr", "corrwith", "corrcoef", "pearsonr", "spearmanr"),
    *("f_classif", "f_oneway", "ttest_ind", "mannwhitneyu", "roc_auc_score"),
}
_RANDOM_MATRICES = {"normal", "standard_normal", "randn"}
_LEARN_AND_APPLY = {"scale": "LC103", "minmax_scale": "LC103", "zscore": "LC103", "qcut": "LC104"}
_CELL_BY_CELL = {
    *("abs", "absolute", "log1p", "log2", "tanh", "clip", "cut"),
    *("fillna", "where", "isnan", "map", "sub", "truediv", "divide"),
}
_MOVE_LABELS = {"train_test_split", "resample", "shuffle"}
_NEEDS_LABELS = {}


class Fit(NamedTuple):
    model: str
    line: int
    rows: frozenset
    steps: frozenset


class Evaluation(NamedTuple):
    fit: Fit
    line: int
    rows: frozenset
    steps: frozenset


class _Store(NamedTuple):
    """Stands before `[key] = value`, so that an array of statistics keeps what was learned."""

    recorder: "Recorder"
    owner: object

    def __setitem__(self, key, value):
        self.owner[key] = value
        if isinstance(self.owner, np.ndarray):
            self.recorder.teach(self.owner, self.recorder.learned_by([self.owner, value]))


class Recorder:
    def __init__(self):
        self.ledger = Ledger()
        self.evaluations = []
        self.line = 0
        self.lessons = {}
        self.fits = {}
        self.disk = Disk(self.ledger)
        self.classes = {}
        """Each row's label, as the models were told it."""
        self.decisions = []
        self.group_keys = None
        self.is_inside_estimator = False

    def run(self, source):
        tree = ast.parse(source)
        code = instrumented(tree)
        imported = {}
        imports = [node for node in tree.body if isinstance(node, ast.ImportFrom)]
        exec(compile(ast.Module(imports, []), "<imports>", "exec"), imported)
        with contextlib.ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="ignore"))
            # Cross-validation turns an error in one fold into a warning, which would hide a lost identity.
            warnings.filterwarnings("error", r"(?s).*(fits failed|Scoring failed)")
            stack.enter_context(sklearn.config_context(assume_finite=True, skip_parameter_validation=True))
            for value in filter(_is_plain_estimator, imported.values()):
                self.watch(value, stack)
            exec(code, {"__name__": "__main__", "_recorder": self, "print": lambda *_: None})
        return self

    # Statistics, rankings and fitted estimators hold no rows. They are known by object identity.

    def teach(self, value, steps):
        if steps and not isinstance(value, int | str | np.bool_ | None):
            self.lessons[id(value)] = value, frozenset(steps)
            for part in value if isinstance(value, tuple) else ():
                self.teach(part, steps)
        return value

    def learned_by(self, values):
        inside = [self.learned_by(value.values()) for value in values if isinstance(value, dict)]
        inside += [self.learned_by(value) for value in values if isinstance(value, list)]
        return frozenset().union(
            *inside, *(self.lessons[id(value)][1] for value in values if id(value) in self.lessons)
        )

    def tables(self, values):
        return [value for value in values if id(value) not in self.lessons and self.ledger.indices(value) is not None]

    def moved(self, result, inputs):
        if not (steps := self.learned_by(inputs)):
            return result
        if self.tables([result]):
            return self.ledger.stamp_by_cell(result, [result], steps)
        return self.teach(result, steps)

    def computed(self, result, inputs, steps=frozenset()):
        steps |= self.learned_by(inputs)
        tables = self.tables(inputs)
        return self.ledger.stamp_by_cell(result, tables, steps) if tables else self.teach(result, steps)

    def learn(self, rule, cells):
        # A statistic of one column shapes that column alone; a choice between columns depends on them all.
        earlier = steps_of(cells) if rule == "LC101" else frozenset()
        return frozenset(
            [Step(self.line, rule, rows_of(cells)), *(each._replace(is_indirect=True) for each in earlier)]
        )

    # The program's own operations.

    def keys(self):
        return np.s_

    def item(self, value, key):
        keys = key if isinstance(key, tuple) else [key]
        result, steps = value[key], self.learned_by(keys)
        if not steps or not self.tables([result]):
            return self.moved(result, [value, *keys])
        # Columns picked by what was learned: the choice hung on those that were passed over, too.
        earlier = steps_of(self.ledger.all_cells(getattr(value, "obj", value)))
        peers = frozenset(step for step in steps - earlier if not step.is_indirect)
        choice = {step._replace(peers=peers) for step in peers}
        return self.ledger.stamp_by_cell(result, [result], earlier | (steps - peers) | choice)

    def store(self, owner):
        return _Store(self, owner)

    def attribute(self, value, name):
        return self.moved(getattr(value, name), [value])

    def arithmetic(self, line, name, *operands):
        result = getattr(operator, name)(*operands)
        if name != "matmul":
            return self.computed(result, operands)
        # Each column against the labels. Whatever centred the columns for this is part of the one ranking.
        cells = self.ledger.all_cells(*self.tables(operands))
        return self.teach(result, steps_of(cells) | {Step(line, "LC101", rows_of(cells))})

    def comparison(self, _line, name, left, right):
        result = getattr(operator, name)(whole_numbers(left) if self.tables([left]) else left, right)
        steps = self.learned_by([left, right])
        # There is one True, so a truth that hangs on a step needs an object of its own.
        return self.teach(np.asarray(result) if steps and np.isscalar(result) else result, steps)

    # A list that is filled under a condition hangs on whatever the condition does.

    @contextlib.contextmanager
    def deciding(self):
        self.decisions.append([])
        yield self.decisions[-1]
        self.decisions.pop()

    def decide(self, test):
        self.decisions[-1].append(test)
        return test

    def collect(self, comprehension):
        with self.deciding() as tests:
            return self.teach(comprehension(), self.learned_by(tests))

    def noting(self, value, results):
        """A function that is handed to a library, which would lose what its results learned."""
        if not isinstance(value, FunctionType) or value.__name__ != "<lambda>":
            return value
        return lambda *arguments: results.append(value(*arguments)) or results[-1]

    def plain_labels(self, value):
        is_labels = self.tables([value]) and value.ndim == 1
        return whole_numbers(value) if is_labels else value

    def call(self, line, function, /, *arguments, **keywords):
        self.line = line
        name, receiver = function.__name__, getattr(function, "__self__", None)
        home = (getattr(function, "__module__", None) or "").partition(".")[0]
        inputs = [receiver, *arguments, *keywords.values()]
        if home == "__main__":
            return function(*arguments, **keywords)
        if name in LOADERS:
            return self.disk.load(name, *arguments[:1])
        if name in _RANDOM_MATRICES:
            return self.disk.measurements(function(*arguments, **keywords))
        if name == "append" and isinstance(receiver, list):
            self.teach(receiver, self.learned_by([receiver, self.decisions]))
        if name == "roc_auc_score" and self.tables(arguments):
            return self.returned(name, function(*arguments), inputs)
        inputs.append(results := [])
        arguments = [self.noting(value, results) for value in arguments]
        keywords = {key: self.noting(value, results) for key, value in keywords.items()}
        if home in ("sklearn", "imblearn"):
            keywords = {key: self.plain_labels(value) for key, value in keywords.items()}
            arguments = arguments if name in _MOVE_LABELS else [self.plain_labels(value) for value in arguments]
        if name == "groupby":
            self.group_keys = receiver[arguments[0]] if isinstance(arguments[0], str) else arguments[0]
            return function(whole_numbers(self.group_keys) if self.tables([self.group_keys]) else self.group_keys)
        if name in ("map", "value_counts", "isin") and self.tables([receiver]):
            function = getattr(whole_numbers(receiver), name)
        result = function(*arguments, **keywords)
        if isinstance(receiver, pd.api.typing.SeriesGroupBy):
            return self.grouped(result, receiver.obj, name)
        if isinstance(receiver, pd.api.typing.DataFrameGroupBy):
            steps = [self.learn("LC104", self.ledger.all_cells(group)) for _, group in receiver]
            return self.teach(result, set().union(*steps))
        if name in _CELL_BY_CELL and keywords.get("inplace"):
            receiver[:] = self.computed(receiver, inputs)
            return None
        if name == "resample":
            return self.copied(result)
        if name.endswith("_score") and getattr(function, "__module__", "").startswith("sklearn.metrics"):
            self.evaluations[-1] = self.evaluations[-1]._replace(line=line)
        is_recorded = isinstance(receiver, BaseEstimator) and name != "get_support"
        return result if is_recorded or name.endswith("_score") else self.returned(name, result, inputs)

    def returned(self, name, result, inputs):
        if name in _CELL_BY_CELL:
            return self.computed(result, inputs)
        if name in _LEARN_AND_APPLY:
            cells = self.ledger.all_cells(*self.tables(inputs))
            steps = self.learn(_LEARN_AND_APPLY[name], cells)
            if isinstance(result, tuple):  # The bins' edges come too, and each keeps its lesson when they are unpacked.
                return result[0], self.teach(tuple(result[1]), steps)
            return self.computed(result, inputs, steps)
        if name not in _REDUCTIONS | _RANKINGS or not (tables := self.tables(inputs)):
            return self.moved(result, inputs)
        if name in _REDUCTIONS and tables[0].ndim == 2:
            upright = tables[0] if self.ledger.lies_by_row(tables[0]) else tables[0].T
            if len(set(upright.shape)) == 1:
                raise LostIdentityError("a summary of a square table may run either way")
            if np.size(result) == len(upright):
                return self.ledger.stamp_by_row(result, upright, frozenset())
        return self.teach(result, self.learn("LC101" if name in _RANKINGS else "LC104", self.ledger.all_cells(*tables)))

    def grouped(self, result, column, name):
        cells = self.ledger.all_cells(column, self.group_keys)
        steps = self.learn("LC102" if any(cell.is_label for cell in cells) else "LC104", cells)
        return self.computed(result, [self.group_keys], steps) if name == "transform" else self.teach(result, steps)

    def copied(self, table):
        if isinstance(table, pd.DataFrame) and len((labels := table.select_dtypes(int)).columns):
            # Within a pipeline, the labels have already lost their identity.
            return pd.concat([self.copied(table.drop(columns=labels.columns)), labels], axis=1)
        step, cells = Step(self.line, "LC201", frozenset()), []
        for row in self.ledger.read(table):
            copy = self.ledger.new_row(row[0].row)
            cells += [Cell(copy, cell.is_label, cell.steps | {step}) for cell in row]
        return self.ledger.stamp(table, cells)

    # Estimators, wherever they are called from.

    def watch(self, kind, stack):
        for name in ("fit", "fit_transform", "transform", "predict", "predict_proba", "fit_resample"):
            if hasattr(kind, name) and not (name.startswith("predict") and hasattr(kind, "transform")):
                restore = (setattr, kind, name, vars(kind)[name]) if name in vars(kind) else (delattr, kind, name)
                stack.callback(*restore)
                setattr(kind, name, self.watched(getattr(kind, name), name))

    def watched(self, method, name):
        @functools.wraps(method)
        def wrapper(estimator, X, *arguments, **keywords):
            if self.is_inside_estimator:
                return method(estimator, X, *arguments, **keywords)
            self.is_inside_estimator = True
            arguments = [self.plain_labels(value) for value in arguments]
            try:
                needs_labels = name in ("fit", "fit_transform") and _needs_labels(estimator, X)
                takes_categories = get_tags(estimator).input_tags.categorical
                result = method(estimator, whole_numbers(X) if takes_categories else X, *arguments, **keywords)
            finally:
                self.is_inside_estimator = False
            if name == "fit_resample":
                return self.resampled(X, *result)
            if name.startswith("fit"):
                self.fitted(estimator, self.ledger.all_cells(X), needs_labels)
                if not hasattr(estimator, "transform"):
                    self.classes |= zip((row[0].row for row in self.ledger.read(X)), arguments[0], strict=True)
            if name.startswith("predict"):
                cells = self.ledger.all_cells(X)
                fit = self.fits[id(estimator)][1]
                self.evaluations.append(Evaluation(fit, self.line, rows_of(cells), steps_of(cells)))
            return self.transformed(estimator, X, result) if name.endswith("transform") else result

        return wrapper

    def fitted(self, estimator, cells, needs_labels):
        if not hasattr(estimator, "transform"):
            fit = Fit(type(estimator).__name__, self.line, rows_of(cells), steps_of(cells))
            self.fits[id(estimator)] = estimator, fit
            rule = "LC101"  # A model reaches the features through its importances.
        elif needs_labels:
            rule = "LC101" if isinstance(estimator, SelectorMixin) else "LC102"
        else:
            rule = "LC103"
        if get_tags(estimator).requires_fit:
            self.teach(estimator, self.learn(rule, cells))

    def transformed(self, estimator, X, result):
        steps = self.learned_by([estimator])
        if isinstance(estimator, OneToOneFeatureMixin):
            return self.ledger.stamp_by_cell(result, [X], steps)
        return self.ledger.stamp_by_row(result, X, steps)

    def resampled(self, X, new_X, new_y):
        """A synthetic row counts as a copy of the real row nearest to it."""
        values = np.asarray(X)
        nearest = np.abs(np.asarray(new_X)[:, None] - values).sum(axis=2).argmin(axis=1)
        copies = self.ledger.read(self.copied(values[nearest]))
        labels = [Cell(row[0].row, is_label=True) for row in copies]
        new_X = self.ledger.stamp(new_X, [cell for row in copies for cell in row])
        return new_X, self.ledger.stamp(new_y, labels)


def _needs_labels(estimator, X):
    """Found by trying without them, once for each class: the tags of some selectors do not say."""
    if type(estimator) not in _NEEDS_LABELS:
        try:
            clone(estimator).fit(X)
            _NEEDS_LABELS[type(estimator)] = False
        except (TypeError, ValueError):
            _NEEDS_LABELS[type(estimator)] = True
    return _NEEDS_LABELS[type(estimator)]


def _is_plain_estimator(value):
    """Not one that only hands rows on to others."""
    if not isinstance(value, type) or not issubclass(value, BaseEstimator):
        return False
    return not issubclass(value, Pipeline | ColumnTransformer) and not value.__name__.endswith("SearchCV")
