"""Estimators that are given one table, and told by name which column is the target."""

from __future__ import annotations

import re

from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.values import HOLE, Const, Items, Value, text_of
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter


def target_key(call: Invocation) -> Value | None:
    """The `label_column`, or a `target` that is spelled as a name."""
    key = call.get("label_column")
    if key is not None and type(key) is not Table:
        return key
    return call.given("target") if text_of(call.given("target")) else None


def note_keys(call: Invocation, estimator: Estimator) -> None:
    """The columns that a fit reads are also those that the estimator reads from later tables."""
    calls = [call, *filter(None, [estimator.made])]
    made_with = estimator.made.get("input_columns") if estimator.made else None
    estimator.input_key = call.get("input_columns") or _in_formula(call) or estimator.input_key or made_with
    estimator.ignored_key = call.given("ignored_columns")
    estimator.target_key = next(filter(None, map(target_key, calls)), None)


def _in_formula(call: Invocation) -> Value | None:
    """The names on the right of a formula, which may hold functions' names too."""
    if (formula := call.given("formula")) is None:
        return None
    text = text_of(formula) or HOLE
    names = re.findall(r"[A-Za-z_]\w*", text.rpartition("~")[2])
    return Rowless(formula.marks()) if HOLE in text else Items([Const(name) for name in names], exact=False)


def read_by(run: Interpreter, estimator: Estimator, table: Data, target: Data | None) -> tuple[Data, Data | None]:
    """The features and the target that the estimator takes from a table."""
    features = table if estimator.input_key is None else as_data(run, columns.pick(run, table, estimator.input_key))
    if estimator.target_key is None or table.form not in ("frame", "unknown"):
        return features, target
    features = without(run, features, estimator.ignored_key) if estimator.ignored_key else features
    return without(run, features, estimator.target_key), target_in(run, table, estimator.target_key)


def target_in(run: Interpreter, table: Data, key: Value) -> Data:
    return as_data(run, columns.pick(run, table, key))


def without(run: Interpreter, table: Data, key: Value) -> Data:
    return columns.without_columns(run, table, key if type(key) is Items else Items([key])).derive(built=table.built)


def features_and_target(call: Invocation) -> tuple[Data, Data | None]:
    if (key := target_key(call)) is None:
        return call.data(), call.labels()
    return without(call.run, call.data(), key), target_in(call.run, call.data(), key)
