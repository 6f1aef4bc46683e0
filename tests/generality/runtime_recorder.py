"""Run a program for real, and record which rows each step saw and which rows each model was fitted and scored on.

The recorder is given the program's text and nothing else. It sees the program's own operations through a rewritten
syntax tree, and what happens inside pipelines, searches and cross-validation through the estimators' methods.
"""

import ast
import contextlib
import functools
import operator
import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import sklearn
from row_identity import Cell, Ledger, Step, rows_of, steps_of, whole_numbers
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

ROWS = 48
_REDUCTIONS = {"mean", "median", "std", "var", "min", "max", "sum", "quantile", "percentile", "nanmean", "value_counts"}
_RANKINGS = {"corr", "corrwith", "f_classif"}
_LEARN_AND_APPLY = {"scale": "LC103", "minmax_scale": "LC103", "zscore": "LC103", "qcut": "LC104"}
_CELL_BY_CELL = {"abs", "log1p", "tanh", "clip", "fillna", "where", "isnan", "map", "sub", "truediv", "divide"}
_MOVE_LABELS = {"train_test_split", "resample", "shuffle"}
_LOADERS = {"read_csv", "read_parquet", "load", "loadtxt", "make_classification"}
_OPERATORS = {"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv", "Mod": "mod"}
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


class _Instrument(ast.NodeTransformer):
    """Routes every call, subscript, attribute and operator through the recorder."""

    def hook(self, name, node, *arguments, keywords=()):
        function = ast.Attribute(ast.Name("_recorder", ast.Load()), name, ast.Load())
        return ast.copy_location(ast.Call(function, list(arguments), list(keywords)), node)

    def visit_Call(self, node):
        function = self.generic_visit(node.func)
        arguments, keywords = map(self.visit, node.args), map(self.visit, node.keywords)
        return self.hook("call", node, ast.Constant(node.lineno), function, *arguments, keywords=keywords)

    def visit_Subscript(self, node):
        self.generic_visit(node)
        if not isinstance(node.ctx, ast.Load):
            return node
        key = ast.Subscript(self.hook("keys", node), node.slice, ast.Load())
        return self.hook("item", node, node.value, key)

    def visit_Attribute(self, node):
        self.generic_visit(node)
        is_read = isinstance(node.ctx, ast.Load)
        return self.hook("attribute", node, node.value, ast.Constant(node.attr)) if is_read else node

    def visit_BinOp(self, node):
        self.generic_visit(node)
        return self.hook("arithmetic", node, ast.Constant(_OPERATORS[type(node.op).__name__]), node.left, node.right)

    def visit_Compare(self, node):
        self.generic_visit(node)
        node.left = self.hook("category", node, node.left)
        return node


class Recorder:
    def __init__(self):
        self.ledger = Ledger()
        self.evaluations = []
        self.line = 0
        self.lessons = {}
        self.fits = {}
        self.files = {}
        self.group_keys = None
        self.is_inside_estimator = False

    def run(self, source):
        tree = ast.parse(source)
        code = compile(ast.fix_missing_locations(_Instrument().visit(tree)), "<program>", "exec")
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
        if steps and not isinstance(value, int | str | None):
            self.lessons[id(value)] = value, frozenset(steps)
        return value

    def learned_by(self, values):
        inside = [self.learned_by(value.values()) for value in values if isinstance(value, dict)]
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
        return earlier | {Step(self.line, rule, rows_of(cells))}

    # The program's own operations.

    def keys(self):
        return np.s_

    def item(self, value, key):
        keys = key if isinstance(key, tuple) else [key]
        result = self.moved(value[key], [value, *keys])
        if self.learned_by(keys) and self.tables([result]):
            # Columns picked by what was learned: the choice hung on those that were passed over, too.
            candidates = self.ledger.all_cells(getattr(value, "obj", value))
            return self.ledger.stamp_by_cell(result, [result], steps_of(candidates))
        return result

    def attribute(self, value, name):
        return self.moved(getattr(value, name), [value])

    def arithmetic(self, name, left, right):
        return self.computed(getattr(operator, name)(left, right), [left, right])

    def category(self, value):
        return whole_numbers(value) if self.tables([value]) else value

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
        if name in _LOADERS:
            return self.load(name, *arguments[:1])
        if home in ("sklearn", "imblearn"):
            keywords = {key: self.plain_labels(value) for key, value in keywords.items()}
            arguments = arguments if name in _MOVE_LABELS else [self.plain_labels(value) for value in arguments]
        if name == "groupby":
            self.group_keys = receiver[arguments[0]] if isinstance(arguments[0], str) else arguments[0]
            return function(whole_numbers(self.group_keys))
        if name in ("map", "value_counts", "isin") and self.tables([receiver]):
            function = getattr(whole_numbers(receiver), name)
        result = function(*arguments, **keywords)
        if isinstance(receiver, pd.api.typing.SeriesGroupBy):
            return self.grouped(result, receiver.obj, name)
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
            return self.computed(result, inputs, self.learn(_LEARN_AND_APPLY[name], cells))
        if name not in _REDUCTIONS | _RANKINGS or not (tables := self.tables(inputs)):
            return self.moved(result, inputs)
        if tables[0].ndim == 2 and np.shape(result)[:1] == (len(tables[0]),):
            return self.ledger.stamp_by_row(result, tables[0], frozenset())
        return self.teach(result, self.learn("LC101" if name in _RANKINGS else "LC104", self.ledger.all_cells(*tables)))

    def grouped(self, result, column, name):
        cells = self.ledger.all_cells(column, self.group_keys)
        steps = self.learn("LC102" if any(cell.is_label for cell in cells) else "LC104", cells)
        return self.computed(result, [self.group_keys], steps) if name == "transform" else self.teach(result, steps)

    def copied(self, table):
        step, cells = Step(self.line, "LC201", frozenset()), []
        for row in self.ledger.read(table):
            copy = self.ledger.new_row(row[0].row)
            cells += [Cell(copy, cell.is_label, cell.steps | {step}) for cell in row]
        return self.ledger.stamp(table, cells)

    def load(self, loader, path=""):
        """Stands in for the disk. Files whose names differ only in a leading `X` or `y` hold the same rows."""
        key = path.lstrip("Xy")
        if key not in self.files:
            random, rows = np.random.default_rng(len(self.files)), [self.ledger.new_row() for _ in range(ROWS)]
            order = np.arange(ROWS)
            label = order % 3 == 0
            values = np.c_[random.normal(5, 1, (ROWS, 3)) + label[:, None], 2018 + order // 12, order % 4, label]
            self.files[key] = self.ledger.stamp(values, [Cell(row, place == 5) for row in rows for place in range(6)])
        values = self.files[key].copy()
        if loader.startswith("read_"):
            return pd.DataFrame(values, columns=["a", "b", "c", "year", "city", "label"])
        X, y = values[:, :-1], values[:, -1]
        return {"load": X if path.startswith("X") else y, "loadtxt": values, "make_classification": (X, y)}[loader]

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
