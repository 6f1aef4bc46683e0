"""One estimator by itself: making it, fitting it, and applying it."""

from __future__ import annotations

import copy
from functools import reduce

from leakcheck.flow.domain.data import Data, Rowless, Unknown
from leakcheck.flow.domain.objects import Estimator, Instance, Layer, Weights
from leakcheck.flow.domain.tables import with_rows
from leakcheck.flow.domain.values import Arguments, Const, OneOf, Value, flattened
from leakcheck.flow.effects import saved_models
from leakcheck.flow.effects.invocation import MADE, Invocation, effect
from leakcheck.flow.effects.tables import columns
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import align, amend, without_counters
from leakcheck.record.events import Choice, Fit, Prediction, StepKind
from leakcheck.record.places import Loop, exclusive
from leakcheck.record.provenance import NO_MARKS, Marks, Origin, events, learned, raw, result_of, selecting, widen
from leakcheck.record.rows import Rows, Side, Source, contains

_STEP_KINDS: dict[str, StepKind] = {"transformer": "transformer", "selector": "selector", "encoder": "encoder"}


_PREDICTORS = ("model", "network", "unknown")


@effect("model", "Makes an estimator that predicts.", "class_weight", MADE)
@effect("transformer", "Makes an estimator that learns from features alone.", "", MADE)
@effect("selector", "Makes an estimator that chooses features by the target.", "", MADE)
@effect("encoder", "Makes an estimator that computes features from the target.", "", MADE)
@effect("stateless", "Makes an estimator that learns nothing, or only the categories.", "", MADE)
@effect("resampler", "Makes an estimator that adds or removes rows.", "", "copies")
def construct(call: Invocation) -> Estimator:
    estimator = Estimator(call.name, call.entry.role, call.run.now(), call)
    estimator.settings = dict(call.arguments.keywords)
    estimator.own = frozenset(events(call.arguments.marks(), Choice))
    if call.entry.library in call.run.knowledge.words("one_model_libraries"):
        amend(estimator.model, family=call.entry.library)
    else:
        amend(estimator.model, family=reduce(str.removesuffix, call.run.knowledge.words("self_tuning"), call.name))
    amend(estimator.model, for_inference=bool(call.flag("inference")))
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
        data.estimator.is_argument = bool(source and source.kind == "argument")
        amend(data.estimator.model, escapes=data.estimator.is_argument)
    return data.estimator


def cloned(run: Interpreter, value: Value) -> Value:
    """A copy that has not been fitted."""
    if type(value) is Instance:
        positional, keywords, spread = value.arguments
        unfitted = {each: cloned(run, each) for each in value.arguments.values() if is_estimator(each)}
        given = [unfitted.get(each, each) for each in positional], {k: unfitted.get(v, v) for k, v in keywords.items()}
        return run.call(value.of, Arguments(*given, spread))
    if type(value) is OneOf:
        return OneOf([cloned(run, option) for option in value.options])
    if isinstance(value, Data):
        value = unknown_estimator(run, value)
    if type(value) is not Estimator:
        return Estimator("the estimator", "unknown", run.now())
    if value.option("frozen"):
        return value
    clone = copy.copy(value)
    clone.fits, clone.step, clone.learned, clone.best, clone.choice = (), None, NO_MARKS, None, None
    clone.settings = dict(value.settings)
    clone.weights = [Weights(run.now())] if value.weights else []
    clone.parts = [(cloned(run, part) if is_estimator(part) else part, key) for part, key in value.parts]
    return clone


@effect("clone", "An unfitted copy.")
def _clone(call: Invocation) -> Value:
    return cloned(call.run, call.given("data") or Rowless())


def features_and_target(data: Data, target: Data | None) -> tuple[Data, Data | None]:
    if data.form == "bundle":
        return columns.at_position(data, 0), target or columns.at_position(data, 1)
    if data.across and data.is_transposed() and not _is_split(with_rows(data)) and _is_split(data.across):
        data = data.transposed()  # a vector's transpose is the vector
    return data, target


def _is_split(rows: Rows) -> bool:
    return any(side.cut.divides() for side in rows.sides())


def fit(run: Interpreter, estimator: Estimator, data: Data, target: Data | None, adds: bool = False) -> None:
    run.edit(estimator)
    data, target = features_and_target(data, target)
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
    amend(
        step,
        target=target.marks() if target else NO_MARKS,
        maker=estimator.at.site if estimator.made else None,
        is_training=estimator.model.is_network,
        is_guessed=estimator.role == "unknown",
        rescales=estimator.option("keeps_columns"),
        selects=kind == "selector",
    )
    # A fit replaces the state, but not what another arm of a branch put there.
    kept = [
        m for m in estimator.learned if adds or (type(m) is Origin and m.step and exclusive(m.step.at.arms, run.arms))
    ]
    estimator.learned = frozenset([*kept, *result_of(step)])
    if estimator.is_argument:
        estimator.learned = NO_MARKS  # only a caller can say whether it learns
    estimator.trained_on = data
    if estimator.role not in _PREDICTORS:
        return
    inputs = data.marks() | learned_by_layers(estimator)
    if any(type(part) is Instance or (type(part) is Estimator and part.parts) for part, _ in estimator.parts):
        inputs = widen(inputs)  # an inner pipeline may drop any column
    fitted = Fit(
        run.now(),
        estimator.model,
        rows,
        inputs,
        data.features(),
        steps=estimator.learned,
        of_one_feature=bool(run.loops)
        and (isinstance(data.name, Amount | Value) or (data.rest is None and len(data.columns) == 1)),
        part=data.part,
        features_from=data.basis,
        target_from=target.basis if target else None,
    )
    if not adds and not estimator.weights:
        _forget_stopping(estimator)
    amend(fitted, choices=frozenset(events(estimator.own | inputs, Choice)))
    if target:
        amend(
            fitted,
            target=target.marks() or frozenset({Origin(None)}),
            target_name=target.name,
            target_varies=isinstance(target.name, Rowless | Unknown)
            and (not target.name.rows or bool(target.name.current()))
            and run.repeats(),
            aligned=target.rows is not None and target.rows.regions == rows.regions,
        )
    for prediction in events(inputs, Prediction) if estimator.role != "network" else ():
        amend(prediction, feeds_model=True)
    run.record.fits.append(fitted)
    estimator.fits = (*(old for old in estimator.fits if adds or exclusive(old.at.arms, run.arms)), fitted)
    estimator.own = frozenset(choice for choice in events(estimator.own, Choice) if choice.kind != "epoch")
    accumulate(run, estimator, fitted, adds)


def _forget_stopping(estimator: Estimator) -> None:
    """A fit that starts afresh does not stop where an earlier one did, unless the code made that a setting."""
    stops = {
        choice
        for choice in events(estimator.own, Choice)
        if choice.kind == "epoch" and choice.by_library and choice.at.serial > estimator.at.serial
    }
    if stops:
        estimator.own -= stops.difference(*[setting.marks() for setting in estimator.settings.values()])


def state_of(estimator: Estimator) -> Marks:
    inner = [estimator.best] if estimator.best else [part for part, _ in estimator.parts[-1:]]
    return estimator.learned.union(*[state_of(part) for part in inner if type(part) is Estimator])


def assume_trained(run: Interpreter, loaded: Data) -> None:
    """A model from a file that we cannot trace was fitted on rows of its own."""
    if loaded.rows and loaded.rows.is_kind("loaded") and not loaded.rows.sides():
        estimator = unknown_estimator(run, loaded)
        source = loaded.rows.regions[0].source
        loss = saved_models.untraced(run, loaded, source.at or run.now(), "unknown_model", source.name)
        amend(estimator.model, escapes=True, is_untraced=True, loss=loss)
        rows = Rows.of(Source("its own training rows", "unknown"))
        estimator.fits = (Fit(run.now(), estimator.model, rows),)


def transform(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    if estimator.made and (function := estimator.made.given("function")):
        return as_data(run, estimator.made.apply(function, data.derive()))
    marks = estimator.learned
    if not marks and estimator.role == "selector":
        marks = selecting(NO_MARKS.union(*[part.learned for part, _ in estimator.parts if type(part) is Estimator]))
    marks |= estimator.own
    named = (
        columns.known_names(estimator.made.given("columns") or Const(None).widened()) if estimator.made else ([], False)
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
        return data.widened(marks, form=form)
    looks_ahead = [origin for origin in raw(data.marks()) if origin.offset > 0]
    return data.collapsed(widen(data.marks()).union(marks, looks_ahead), form="array", name=None)


def predict(run: Interpreter, estimator: Estimator, data: Data) -> Data:
    data, _ = features_and_target(data, None)
    inputs = data.marks() | learned_by_layers(estimator)
    prediction = Prediction(run.now(), estimator.history(), with_rows(data), inputs, data.part)
    run.record.predictions.append(prediction)
    choices = frozenset(events(estimator.own | inputs, Choice))
    marks = learned(inputs).union(estimator.learned, choices, [prediction], *[f.steps for f in prediction.fits[-1:]])
    return data.collapsed(marks, form="array", name=None, across=None)


def learned_by_layers(network: Estimator) -> Marks:
    return NO_MARKS.union(*[weights.learned for weights in network.weights])


def accumulate(run: Interpreter, network: Estimator, fit: Fit, adds: bool) -> None:
    if run.loops and not any(weights.fits for weights in network.weights):
        _note_earlier_runs(run, network)
    for weights in network.weights:
        weights.fits = (fit,) if weights.restored else (*weights.fits, fit)
        weights.restored = False
    oldest = min((weights.at.serial for weights in network.weights if not weights.frozen), default=run.serial)
    oldest = min(oldest, network.at.serial) if adds else oldest
    for loop in run.loops:
        if oldest < loop.began and any(_changes_with(side, loop) for side in fit.rows.sides()):
            run.carrying.add(loop)


def _note_earlier_runs(run: Interpreter, network: Estimator) -> None:
    """Where an epoch begins with its evaluation, the next one scores what this one trains."""
    epochs = [loop for loop in run.loops if loop.over == "other" and loop.began > network.at.serial]
    for prediction, (other, _) in run.forwards.items() if epochs else ():
        if other is network and (prediction.scores or prediction.summarised) and not prediction.trains:
            run.carrying.update(loop for loop in epochs[-1:] if loop in prediction.at.loops)


def _changes_with(side: Side, loop: Loop) -> bool:
    if side.cut.is_arbitrary() and side.cut.at.serial > loop.began:
        return True
    return (loop.over == "folds" and side.cut.kind == "folds") or (not side.inside and side.moves_with() is loop)


def network_of(value: Value | None) -> Estimator | None:
    inner = value.delegate if type(value) is Instance else value.estimator if isinstance(value, Data) else value
    return inner if type(inner) is Estimator else None


def weights_in(values: list[Value]) -> list[Weights]:
    leaves = [leaf for value in values for leaf in flattened(value)]
    held = [weights for leaf in leaves if (network := network_of(leaf)) for weights in network.weights]
    passed = NO_MARKS.union(*[leaf.marks() for leaf in leaves if isinstance(leaf, Data)])
    return [*held, *(layer.weights for layer in events(passed, Layer))]


def descend(run: Interpreter, network: Estimator, features: Data, target: Data | None, rows: Rows) -> None:
    """A gradient step that the code takes by itself, on these rows or on a batch of them."""
    covered = without_counters(rows).with_grain()
    fit(run, network, features.derive(rows=covered), None if target and _reconstructs(features, target) else target)
    is_picked = features.rows is not None and not contains(rows, features.rows)
    is_named = (
        is_picked or any(source.purpose for source in rows.sources()) or any(side.purpose() for side in rows.sides())
    )
    is_batch = bool(rows.grain) and rows.grain[-1].unit == "rows" and rows.grain[-1].loop in run.loops
    for each in network.fits[-1:]:
        amend(
            each,
            may_be_masked=not (is_named or is_batch or any(s.cut.kind in ("split", "folds") for s in rows.sides())),
        )


def _reconstructs(features: Data, target: Data) -> bool:
    inputs, wanted = raw(features.marks()), raw(target.marks())
    is_series = any(origin.window or isinstance(origin.column, str) for origin in inputs)
    if not wanted or is_series or with_rows(features).is_kind("unknown"):
        return False
    read = {(o.source, o.column) for o in inputs if not o.source or o.source.kind not in ("noise", "built")}
    return {(o.source, o.column) for o in wanted} >= read and any(
        o.source for o in wanted if (o.source, o.column) in read
    )
