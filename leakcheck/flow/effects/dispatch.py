"""Finding a library call's table entry, and applying its role's effect."""

from __future__ import annotations

from collections.abc import Iterable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import Estimator, Instance, Partial
from leakcheck.flow.domain.tables import later, resolved_arguments
from leakcheck.flow.domain.values import INERT, NONE, Arguments, Const, Deferred, Handle, Library, Value, flattened
from leakcheck.flow.effects import saved_models
from leakcheck.flow.effects.invocation import EFFECTS, Invocation
from leakcheck.flow.effects.models import estimators, fitting, networks
from leakcheck.flow.effects.tables import columns, storing
from leakcheck.flow.language import carrying, scoring
from leakcheck.flow.language.conversion import unknown_result
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge import Entry
from leakcheck.record.losses import Cause
from leakcheck.record.provenance import NO_MARKS, without_raw

_NO_ARGUMENTS = Arguments([], {})
_IGNORES_VALUES = frozenset({"length", "dimensions", "blank", "range", "noise", "load", "select"})
_BASE_ROLES = (
    "trainer",
    "network",
    "layer",
    "model",
    "transformer",
    "selector",
    "encoder",
    "resampler",
    "pipeline",
    "splitter",
    "stopper",
    "checkpoint",
    "dictionary",
    "take",
)


def call_function(run: Interpreter, qualified: str, arguments: Arguments) -> Value:
    path, _, name = qualified.rpartition(".")
    if name.startswith("from_") and (owner := path.rpartition(".")[2])[:1].isupper():
        name = owner  # an alternative constructor
        if owner.endswith(tuple(run.knowledge.words("pretrained_helpers"))):
            return call_unknown(run, qualified, arguments)
    call = _match(run, run.knowledge.function(qualified), name, arguments)
    if call is None:
        return call_unknown(run, qualified, arguments)
    if Deferred in map(type, arguments.positional) and call.entry.role not in ("expression", "window_spec"):
        return later(
            arguments.positional, lambda *given: call_function(run, qualified, arguments._replace(positional=[*given]))
        )
    return _apply(call)


def call_data_method(run: Interpreter, data: Data, name: str, arguments: Arguments) -> Value:
    if data.form == "unknown" and (name in run.knowledge.words("predicting") or name in run.knowledge.words("scoring")):
        saved_models.identify(run, data)
    if name in run.knowledge.words("predicting") and data.form == "unknown" and data.rows and not data.estimator:
        fitting.assume_trained(run, data)
    if data.estimator or (name in run.knowledge.fitting_methods and data.form in ("unknown", "column")):
        return call_object_method(run, fitting.unknown_estimator(run, data), name, arguments, data)
    if name in run.knowledge.words("scoring") and data.form in ("unknown", "column"):
        return scoring.unattributed(run, arguments.values())
    if data.members and name in data.members and not isinstance(data.members[name], Data):
        return run.call(data.members[name], arguments)
    may_be_transformer = data.form == "unknown" and name in run.knowledge.words("transforming")
    given = next(iter(arguments.positional), None)
    if (
        may_be_transformer
        and isinstance(given, Data)
        and (given.form == "frame" or (type(given) is Unknown and not data.grouping))
    ):
        return call_through(run, data, name, arguments)
    arguments = resolved_arguments(arguments, data).after(data)
    call = _match(run, run.knowledge.data_method(data.library, name), name, arguments)
    is_given_table = any(type(value) is Table for value in arguments.positional[1:2])
    misleading = ("load", "filter", "aggregate", "apply") if is_given_table else ("load", "filter")
    if call is None or (type(data) is Unknown and call.entry.role in misleading):
        if type(data) is Unknown:
            return call_through(run, data, name, arguments)
        call = _match(run, run.knowledge.data_method("", "*"), name, arguments)
    assert call is not None
    return _apply(call)


def call_object_method(
    run: Interpreter, receiver: Estimator | Handle, name: str, arguments: Arguments, standing_for: Value | None = None
) -> Value:
    call = _match(run, _entries_of(run, receiver, name, False), name, arguments, receiver)
    if call:
        result = _apply(call)
        return standing_for if standing_for and result is receiver else result
    if any(entry.role == "same" for entry in _entries_of(run, receiver, name, True)):
        return run.call(standing_for or receiver, arguments)  # as in `wrapper.module(rows)`
    if isinstance(receiver, Estimator):
        return estimators.unknown_method(run, receiver, name, arguments)
    return receiver if name.startswith("set") else call_unknown(run, f"{receiver.made.entry.library}.{name}", arguments)


def call_unknown(run: Interpreter, name: str, arguments: Arguments, cause: Cause = "unknown_call") -> Value:
    if any(type(each) is Handle and each.role == "optimiser" for each in arguments.values()):
        networks.step_by(run, arguments)
    # A method that is handed over, as to a button, is an entry point unless the program calls it too.
    run.defined += [value for value in arguments.keywords.values() if type(value) is Partial]
    loss = run.lose(cause, name, is_harmless="." in name and run.knowledge.is_known(name))
    if not (run.record.fits or loss.is_harmless) and networks.is_handed_training(arguments):
        run.record.losses.append(run.lose(*(("unknown_trainer", name) if cause == "unknown_call" else ("no_rows", ""))))
    elif not (run.record.fits or loss.is_harmless) and cause == "unknown_call":
        assumptions.note_trainer(run, name)
    may_score = run.record.fits and not name.rpartition(".")[2].startswith(tuple(run.knowledge.words("asserting")))
    residuals = scoring.pass_to_unknown(run, arguments, loss) if may_score else NO_MARKS
    result = (may_score and networks.run_by_unknown(run, arguments)) or unknown_result(run, arguments, loss)
    networks.note_wrapper(run, result, arguments)
    return result.adding(residuals) if residuals else result


def call_through(run: Interpreter, unknown: Value, method: str, arguments: Arguments) -> Value:
    """Call something unknown, or its method. What is lost in there is lost for the reason that it is unknown."""
    cause = unknown.rows.regions[0].source.loss if isinstance(unknown, Data) and unknown.rows else None
    if predicted := networks.run_by_wrapper(run, unknown, method, arguments):
        return predicted
    if cause is None or cause.is_harmless:
        return call_unknown(
            run, f"builtins.{method or 'call'}" if cause or method else "a function", arguments, "dynamic"
        )
    is_named = cause.cause in ("unknown_call", "missing_module")
    return call_unknown(
        run, f"{cause.subject}.{method}" if is_named and method else cause.subject, arguments, cause.cause
    )


def construct_base(run: Interpreter, qualified: str, instance: Instance, arguments: Arguments) -> Value | None:
    call = _match(run, run.knowledge.function(qualified), instance.of.name, arguments)
    if call and call.entry.role == "stored_dataset":
        call.receiver = instance
        EFFECTS[call.entry.role](call)
    return _apply(call) if call and call.entry.role in _BASE_ROLES else None


def library_attribute(run: Interpreter, library: Library, name: str) -> Value:
    qualified = f"{library.name}.{name}"
    if run.knowledge.is_ignored(qualified):
        return INERT
    entries = run.knowledge.function(qualified)
    if entries and entries[0].attribute:
        return _apply(Invocation(run, entries[0], name, _NO_ARGUMENTS))
    return Library(qualified)


def data_attribute(run: Interpreter, data: Data, name: str) -> Value:
    if data.members and name in data.members and name not in data.columns:
        return data.members[name]
    if data.estimator:
        return object_attribute(run, data.estimator, name)
    entries = () if name in data.columns else run.knowledge.data_method(data.library, name, attribute=True)
    if entries:
        return _apply(Invocation(run, entries[0], name, Arguments([data], {})))
    return columns.by_name(run, data, name)


def object_attribute(run: Interpreter, receiver: Estimator | Handle, name: str) -> Value:
    if entries := _entries_of(run, receiver, name, True):
        return _apply(Invocation(run, entries[0], name, _NO_ARGUMENTS, receiver))
    if isinstance(receiver, Estimator):
        return estimators.unknown_attribute(run, receiver, name)
    if name not in receiver.state:
        receiver.state[name] = Rowless(without_raw(receiver.own))
    return receiver.state[name]


def set_attribute(run: Interpreter, estimator: Estimator, name: str, value: Value) -> None:
    entries = _entries_of(run, estimator, name, True)
    if entries and entries[0].role == "trainable":
        _apply(Invocation(run, entries[0], name, Arguments.of(value), estimator))


def _entries_of(run: Interpreter, receiver: Estimator | Handle, name: str, attribute: bool) -> tuple[Entry, ...]:
    library = receiver.library if isinstance(receiver, Estimator) else receiver.made.entry.library
    kinds = (receiver.role, "estimator") if type(receiver) is Estimator else (receiver.role,)
    makers = receiver.made.entry.paths_to(receiver.made.name) if receiver.made else ()
    return run.knowledge.object_method(library, (*makers, *kinds), name, attribute)


def _match(
    run: Interpreter, entries: Iterable[Entry], name: str, arguments: Arguments, receiver: Value | None = None
) -> Invocation | None:
    for entry in entries:
        call = Invocation(run, entry, name, arguments, receiver)
        if not entry.when or all(_holds(call, slot, wanted) for slot, wanted in entry.when.items()):
            return call
    return None


def _holds(call: Invocation, slot: str, wanted: list[object]) -> bool:
    value = call.get(slot)
    if type(value) is Const:
        return value.value in wanted or type(value.value).__name__ in wanted or "given" in wanted
    return value is not None and "given" in wanted


def _reads_whole_frame(call: Invocation) -> bool:
    is_frame = call.entry.role == "load" and call.constant("form") == "frame"
    return is_frame and call.given("path") is not None and call.given("columns") is None


def _apply(call: Invocation) -> Value:
    run = call.run
    node = run.node
    if call.receiver:
        run.edit(call.receiver)
    result = EFFECTS[call.entry.role](call)
    run.node = node
    run.applied(call.entry, call.arguments, result)
    if run.record.fits and call.entry.role not in _IGNORES_VALUES:
        result = carrying.keep_figures(run, call.arguments.values(), result)
    if run.watches_columns:
        given = [leaf for value in call.arguments.values() for leaf in flattened(value)]
        given += assumptions.configured_columns(run) if _reads_whole_frame(call) else []
        for table in (*given[:1], result):
            assumptions.note_configured_columns(run, table, given)
    if isinstance(result, Data) and ("inplace" in call.arguments.keywords or "inplace" in call.entry.defaults):
        subject = call.given("data")
        if isinstance(subject, Data) and subject is not result and call.flag("inplace") is not False:
            if subject.picked_by and not subject.owner:
                storing.store(run, *subject.picked_by, result)
            with run.changing(subject):
                subject.become(result)
            return subject if "inplace" in call.entry.defaults else NONE
    return result
