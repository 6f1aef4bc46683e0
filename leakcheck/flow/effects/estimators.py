"""Fitting, transforming and predicting."""

from __future__ import annotations

import copy
import re
from typing import TYPE_CHECKING

from leakcheck.flow.data import Data
from leakcheck.flow.effects import basics, columns, composites, networks, scoring, stopping, validation
from leakcheck.flow.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.marks import NO_MARKS, Marks, Origin, blurred, choosing, events, learned, raw, without_raw
from leakcheck.flow.moments import exclusive
from leakcheck.flow.objects import Estimator, Instance, Method, Weights
from leakcheck.flow.record import Choice, Fit, Prediction, StepKind
from leakcheck.flow.rows import Rows, Source, align
from leakcheck.flow.tables import as_data, unknown_result, with_rows
from leakcheck.flow.values import Arguments, Const, Items, OneOf, Value, flattened, text_of

if TYPE_CHECKING:
    from leakcheck.flow.interpreter import Interpreter

_STEP_KINDS: dict[str, StepKind] = {"transformer": "transformer", "selector": "selector", "encoder": "encoder"}
_PREDICTORS = ("model", "network", "unknown")


@effect("model", "transformer", "selector", "encoder", "stateless", "resampler")
def construct(call: Invocation) -> Estimator:
    estimator = Estimator(call.name, call.entry.role, call.run.now(), call)
    estimator.settings = dict(call.arguments.keywords)
    estimator.own = frozenset(events(call.arguments.marks(), Choice))
    if call.entry.library in call.run.knowledge.words("one_model_libraries"):
        estimator.model.family = call.entry.library
    estimator.model.for_inference = bool(call.flag("inference"))
    estimator.parts = [
        (leaf, None) for value in call.arguments.values() for leaf in flattened(value) if is_estimator(leaf)
    ]
    if call.given("class_weight"):
        call.run.clue("rare", f"`{call.name}` weighs the classes")
    if call.flag("fits_at_once") and call.given("data"):
        fit(call.run, estimator, call.data(), None)
    if call.flag("accumulates"):
        estimator.weights = [Weights(estimator.at)]
    return estimator


def is_estimator(value: Value) -> bool:
    if type(value) is Instance:
        return bool(value.delegate or value.of.find("fit") or value.of.find("transform"))
    return type(value) is Estimator


def unknown_estimator(run: Interpreter, data: Data) -> Estimator:
    if data.estimator is None:
        source = data.rows.regions[0].source if data.rows else None
        data.estimator = Estimator(
            source.name if source and source.kind != "loaded" else "the estimator", "unknown", run.now()
        )
        data.estimator.own = frozenset(events(data.marks(), Choice))
        data.estimator.is_argument = data.estimator.model.escapes = bool(source and source.kind == "argument")
    return data.estimator


def snapshot(estimator: Estimator) -> Estimator:
    """A copy with the state that it has now."""
    twin = copy.copy(estimator)
    twin.settings = dict(estimator.settings)
    twin.weights = [copy.copy(weights) for weights in estimator.weights]
    twin.parts = [(snapshot(part) if type(part) is Estimator else part, key) for part, key in estimator.parts]
    return twin


def cloned(run: Interpreter, value: Value) -> Value:
    """A copy that has not been fitted."""
    if type(value) is Instance:
        positional, keywords, spread = value.arguments
        unfitted = {each: cloned(run, each) for each in value.arguments.values() if is_estimator(each)}
        given = [unfitted.get(each, each) for each in positional], {k: unfitted.get(v, v) for k, v in keywords.items()}
        return run.call(value.of, Arguments(*given, spread))
    if type(value) is OneOf:
        return OneOf([cloned(run, option) for option in value.options])
    if type(value) is Data:
        value = unknown_estimator(run, value)
    if type(value) is not Estimator:
        return Estimator("the estimator", "unknown", run.now())
    clone = copy.copy(value)
    clone.fits, clone.step, clone.learned, clone.best, clone.choice = (), None, NO_MARKS, None, None
    clone.settings = dict(value.settings)
    clone.weights = [Weights(run.now())] if value.weights else []
    clone.parts = [(cloned(run, part) if is_estimator(part) else part, key) for part, key in value.parts]
    return clone


@effect("clone")
def _clone(call: Invocation) -> Value:
    return cloned(call.run, call.given("data") or Data.scalar())


def features_and_target(run: Interpreter, data: Data, target: Data | None) -> tuple[Data, Data | None]:
    if data.form == "bundle":
        return columns.at_position(data, 0), target or columns.at_position(data, 1)
    return data, target


def fit(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, adds: bool = False) -> None:
    if estimator.role in ("pipeline", "union"):
        composites.fit(run, estimator, data, target)
    elif estimator.role == "search":
        validation.search(run, estimator, data, target, None)
    elif estimator.role not in ("stateless", "resampler"):
        _fit_one(run, estimator, *features_and_target(run, data, target), adds)


def _fit_one(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, adds: bool) -> None:
    rows = with_rows(data)
    if target and target.rows:
        align(rows, target.rows)
    copies_input = target is data or (
        estimator.role == "network" and target and target.marks() == data.marks() and data.marks()
    )
    if estimator.option("unsupervised") or estimator.role == "transformer" or copies_input:
        target = None
    kind = _STEP_KINDS.get(estimator.role, "model") if target else "transformer"
    step = estimator.step = run.learn(kind, estimator.name, data, rows)
    step.target = target.marks() if target else NO_MARKS
    step.maker = estimator.at.site if estimator.made else None
    step.is_guessed = estimator.role == "unknown"
    step.rescales = estimator.option("keeps_columns")
    # A fit replaces the state, but not what another arm of a branch put there.
    kept = [
        m for m in estimator.learned if adds or (type(m) is Origin and m.step and exclusive(m.step.at.arms, run.arms))
    ]
    estimator.learned = frozenset([*kept, Origin(None, step=step, chooses=kind == "selector")])
    if estimator.is_argument:
        estimator.learned = NO_MARKS  # only a caller can say whether it learns
    estimator.trained_on = data
    if estimator.role not in _PREDICTORS:
        return
    inputs = data.marks() | networks.learned_by_layers(estimator)
    if any(type(part) is Instance or (type(part) is Estimator and part.parts) for part, _ in estimator.parts):
        inputs = blurred(inputs)  # an inner pipeline may drop any column
    fitted = Fit(run.now(), estimator.model, rows, inputs, data.features())
    fitted.transposed, fitted.steps = data.transposed, estimator.learned
    if not adds and not estimator.weights:
        _forget_stopping(estimator)
    fitted.choices = frozenset(events(estimator.own | inputs, Choice))
    if target:
        fitted.target, fitted.target_name = target.marks() or frozenset({Origin(None)}), target.name
        fitted.target_varies = type(target.name) is Data and target.name.rows is None and run.repeats()
        fitted.aligned = target.rows is not None and target.rows.regions == rows.regions
    for prediction in events(inputs, Prediction) if estimator.role != "network" else ():
        prediction.feeds_model = True
    run.record.fits.append(fitted)
    estimator.fits = (*(old for old in estimator.fits if adds or exclusive(old.at.arms, run.arms)), fitted)
    estimator.own = frozenset(choice for choice in events(estimator.own, Choice) if choice.kind != "epoch")
    networks.accumulate(run, estimator, fitted, adds)


def _forget_stopping(estimator: Estimator) -> None:
    """A fit that starts afresh does not stop where an earlier one did, unless the code made that a setting."""
    stops = {
        choice
        for choice in events(estimator.own, Choice)
        if choice.kind == "epoch" and choice.by_library and choice.at.serial > estimator.at.serial
    }
    if stops:
        estimator.own -= stops.difference(*[setting.marks() for setting in estimator.settings.values()])


def transform(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    if estimator.role in ("pipeline", "union"):
        return composites.transform(run, estimator, data)
    if estimator.best:
        return as_data(run, run.call_method(estimator.best, "transform", Arguments.of(data)))
    if estimator.made and (function := estimator.made.given("function")):
        return as_data(run, basics.call_with(estimator.made, function, data.derive()))
    marks = estimator.learned
    if not marks and estimator.role == "selector":
        marks = choosing(NO_MARKS.union(*[part.learned for part, _ in estimator.parts if type(part) is Estimator]))
    marks |= estimator.own
    named = (
        columns.known_names(estimator.made.given("columns") or Const(None).doubted()) if estimator.made else ([], False)
    )
    if named[1] and data.form == "frame":
        result = data.derive()
        for name in named[0]:
            result.write(name, data.marks_of(name) | marks, run.site())
        return result
    form = "array" if data.form != "frame" else "frame" if estimator.option("keeps_frame") else "array"
    if estimator.option("keeps_columns"):
        return data.adding(marks, form=form if data.form != "column" else "column")
    if estimator.role == "selector" or estimator.option("keeps_frame"):
        return data.doubted(marks, form=form)
    looks_ahead = [origin for origin in raw(data.marks()) if origin.offset > 0]
    return data.collapsed(blurred(data.marks()).union(marks, looks_ahead), form="array", name=None)


def predict(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    if estimator.role == "pipeline":
        return composites.predict(run, estimator, data)
    if estimator.best:
        return as_data(run, run.call_method(estimator.best, "predict", Arguments.of(data)))
    data, _ = features_and_target(run, data, None)
    inputs = data.marks() | networks.learned_by_layers(estimator)
    prediction = Prediction(run.now(), estimator.history(), with_rows(data), inputs)
    run.record.predictions.append(prediction)
    choices = frozenset(events(estimator.own | inputs, Choice))
    marks = learned(inputs).union(estimator.learned, choices, [prediction], *[f.steps for f in prediction.fits[-1:]])
    return data.collapsed(marks, form="array", name=None, transposed=False)


def _estimator(call: Invocation) -> Estimator:
    assert type(call.receiver) is Estimator
    return call.receiver


def _training_data(call: Invocation, estimator: Estimator) -> tuple[Data, Data | None]:
    """Some models are given their data when they are made, and some name columns of one table."""
    run, made = call.run, estimator.made
    if made and made.flag("holds_data"):
        call = made
    data, target = call.data(), call.table("target")
    formula = text_of(made.given("formula")) if made else None
    if made and made.given("formula"):
        left, _, right = (formula or "").partition("~")
        names = re.findall(r"[A-Za-z_]\w*", right)
        return (data.only(names) if names else data).doubted(), data.column(left.strip())
    if made and made.get("label_column") and target is None:
        label = as_data(run, columns.pick(run, data, _setting(estimator, "label_column")))
        return composites.input_columns(run, estimator, data), label
    return composites.input_columns(run, estimator, data), target


def _setting(estimator: Estimator, slot: str) -> Value:
    assert estimator.made is not None
    return estimator.made.get(slot) or Data.scalar()


@effect("fit")
def _fit(call: Invocation) -> Value:
    run, estimator = call.run, _estimator(call)
    data, target = _training_data(call, estimator)
    if call.given("class_weight"):
        run.clue("rare", "the classes are weighted")
    if estimator.role == "search":
        validation.search(run, estimator, data, target, call.given("groups"))
    else:
        data, target, watched = stopping.hold_back(call, data, target)
        fit(run, estimator, data, target, adds=bool(call.flag("adds")))
        stopping.watch(call, estimator, watched)
    if estimator.role == "network":
        return stopping.history(run, estimator)
    return snapshot(estimator) if estimator.option("fits_copy") else estimator


@effect("train")
def _train(call: Invocation) -> Value:
    """A function that makes a model and fits it."""
    estimator = construct(call)
    estimator.role, estimator.name = "model", f"{call.entry.library}.{call.name}"
    estimator.model.name = estimator.name
    fit(call.run, estimator, call.data(), call.table("target"))
    stopping.watch(call, estimator, [])
    return estimator


@effect("transform")
def _transform(call: Invocation) -> Value:
    run, estimator = call.run, _estimator(call)
    data = call.data()
    if estimator.option("fits_copy") or estimator.option("adds_columns"):
        return composites.add_output_columns(run, estimator, data)
    return transform(run, estimator, data)


@effect("fit_transform")
def _fit_transform(call: Invocation) -> Value:
    run, estimator = call.run, _estimator(call)
    data, target = call.data(), call.table("target")
    if estimator.role in ("pipeline", "union"):
        return composites.fit(run, estimator, data, target, transforms=True)
    fit(run, estimator, data, target)
    return transform(run, estimator, data)


@effect("inverse")
def _inverse(call: Invocation) -> Value:
    return call.data().derive()


@effect("predict")
def _predict(call: Invocation) -> Value:
    run, estimator = call.run, _estimator(call)
    if call.flag("fits"):
        fit(run, estimator, call.data(), call.table("target"))
    is_given = any(isinstance(value, Data | Items | Instance | OneOf) for value in call.arguments.values())
    data = call.data() if is_given else estimator.trained_on
    if data is None or (data.rows is None and not data.marks()):
        return Data.scalar(estimator.learned)
    return predict(run, estimator, data)


@effect("score")
def _score(call: Invocation) -> Value:
    run, estimator = call.run, _estimator(call)
    data, target = features_and_target(run, call.data(), call.table("target"))
    score = scoring.score(run, predict(run, estimator, data), target)
    if estimator.role == "network":
        run.show([score])  # it prints its own figures
    return score


@effect("configure")
def _configure(call: Invocation) -> Value:
    estimator = _estimator(call)
    estimator.settings.update(call.arguments.keywords)
    estimator.own |= frozenset(events(call.arguments.marks(), Choice))
    if call.flag("resets"):
        estimator.fits = ()
    return estimator


@effect("own_output")
def _own_output(call: Invocation) -> Value:
    """An attribute with a value for each row that was fitted, such as cluster labels."""
    estimator = _estimator(call)
    data = estimator.trained_on
    if data is None:
        return Data.scalar()
    return data.collapsed(learned(data.marks()) | estimator.learned, form="array", name=None)


@effect("own_score")
def _own_score(call: Invocation) -> Value:
    """An out-of-bag score, or one from the estimator's own cross-validation."""
    estimator = _estimator(call)
    estimator.model.escapes = True
    return Data.scalar()


def state_of(estimator: Estimator) -> Marks:
    inner = [estimator.best] if estimator.best else [part for part, _ in estimator.parts[-1:]]
    return estimator.learned.union(*[state_of(part) for part in inner if type(part) is Estimator])


def unknown_attribute(run: Interpreter, estimator: Estimator, name: str) -> Value:
    if name in estimator.settings:
        return estimator.settings[name]
    if run.knowledge.object_method(estimator.library, (estimator.role, "estimator"), name, False):
        return Method(estimator, name)
    return Data(None, state_of(estimator) | estimator.own, "column")


def unknown_method(run: Interpreter, estimator: Estimator, name: str, arguments: Arguments) -> Value:
    """Whatever a fitted estimator gives depends on what it learned."""
    if estimator.role == "unknown" and not estimator.step:
        return unknown_result(run, arguments, name)
    if estimator.made and estimator.option("fits_copy") and name.startswith("set") and arguments.positional:
        # Spark's setters stand for the constructor's keywords.
        made = estimator.made
        keywords = made.arguments.keywords | {name[3:4].lower() + name[4:]: arguments.positional[0]}
        given = made.arguments._replace(keywords=keywords)
        vars(estimator).update(vars(EFFECTS[made.entry.role](Invocation(run, made.entry, made.name, given))))
        return estimator
    has_rows = any(type(value) is Data and not value.is_vague() for value in arguments.values())
    if has_rows:
        estimator.model.escapes = True
        return unknown_result(run, arguments, name).adding(state_of(estimator))
    return Data(None, state_of(estimator) | estimator.own | without_raw(arguments.marks()), "column")


@effect("own_state")
def _own_state(call: Invocation) -> Value:
    return Data(None, state_of(_estimator(call)), "column")


def assume_trained(run: Interpreter, loaded: Data) -> None:
    """A model from a file that we cannot trace was fitted on rows of its own."""
    if loaded.rows and loaded.rows.is_kind("loaded") and not loaded.rows.sides():
        estimator = unknown_estimator(run, loaded)
        estimator.model.escapes = estimator.model.is_untraced = True
        rows = Rows.of(Source("its own training rows", "unknown"))
        estimator.fits = (Fit(run.now(), estimator.model, rows, NO_MARKS, []),)
