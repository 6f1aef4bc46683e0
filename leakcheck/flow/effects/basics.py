"""Roles that pass values on or forget them: copies, shapes, row-wise arithmetic, output."""

from __future__ import annotations

import posixpath
from collections.abc import Hashable

from leakcheck.flow.domain.copies import copied
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.tables import identified
from leakcheck.flow.domain.values import (
    HOLE,
    INERT,
    NONE,
    Const,
    Handle,
    Items,
    Labels,
    Library,
    Mapping,
    Number,
    OneOf,
    Value,
    identity,
    text_of,
)
from leakcheck.flow.effects.invocation import SPLITTER, Invocation, effect
from leakcheck.flow.effects.tables import extremes, masks, running
from leakcheck.flow.language import paths, scoring
from leakcheck.flow.language.conversion import as_data, combined
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, concatenated, length_of, number_of
from leakcheck.record.amounts import Amount
from leakcheck.record.events import Prediction, Residual
from leakcheck.record.places import Moment
from leakcheck.record.provenance import NO_MARKS, Marks, events, has, raw


@effect("ignored", "Has no effect on data.", looks=True)
def _ignored(call: Invocation) -> Value:
    return INERT


def logged(run: Interpreter, name: Hashable) -> list[tuple[Moment, Marks]]:
    """Each time that a figure was logged under this name."""
    return run.remember(("logged", name), list)


@effect("display", "Shows its arguments to the user.", "", "figure", looks=True)
def _display(call: Invocation) -> Value:
    call.run.show(call.arguments.values())
    if figure := call.given("figure"):
        named = figure.entries if type(figure) is Mapping else {text_of(figure): Items(call.arguments.values())}
        for name, value in named.items():
            logged(call.run, name).append((call.run.now(), value.marks()))
    return NONE


@effect("same", "Gives back its argument or receiver.", "data:0", "spread within_groups count second third")
def _same(call: Invocation) -> Value:
    if type(count := call.constant("count")) is int:
        return Items([call.given(slot) or INERT for slot in ("data", "second", "third", "")[:count]], "tuple")
    if call.flag("spread") and (given := call.arguments.positional[not (call.entry.module or call.receiver) :]):
        return given[0] if len(given) == 1 else Items(given, "tuple")
    return call.receiver or call.given("data") or next(iter(call.arguments.values()), INERT)


@effect("namespace", "Gives an object whose methods are a module's functions.", "", "name")
def _namespace(call: Invocation) -> Value:
    return Library(str(call.constant("name")))


@effect("copy", "A copy.", "data:0", "shallow")
def _copy(call: Invocation) -> Value:
    if call.receiver and call.flag("shallow"):
        return call.receiver.version()
    return copied(call.subject() if call.receiver is None else call.receiver)


@effect(
    "layout",
    "The same values in another container, type or shape.",
    "data:0",
    "form gives_list gives_array library casts drops_rows takes_sizes is_single",
    looks=True,
)
def _layout(call: Invocation) -> Value:
    """The same values in another container, type or shape. Other arguments do not flow in."""
    subject = call.subject()
    if call.flag("takes_sizes") and type(subject) is Number:
        return _blank(call)
    is_listed = type(subject) is Items and all(type(item) is Const and text_of(item) for item in subject.items)
    if isinstance(subject, Labels | Number | Const) or (
        is_listed and type(subject) is Items and subject.items and not raw(subject.own)
    ):
        return subject
    data = _arrayed(call.run, subject)
    if call.flag("is_single") and has(data.marks(), Residual):
        return scoring.summarise_residuals(call.run, data)
    data = identified(data) if type(subject) is Items and subject.items and not subject.exact else data
    form = call.constant("form") if data.form not in ("index", "bundle", "column") else None
    return data.derive(
        form=form or data.form,
        condition=data.condition,
        span=data.span,
        members=_packed(subject),
        grouping=None,
        is_list=bool(call.flag("gives_list")),
        library=call.entry.defaults.get("library", data.library),
    )


@effect("transpose", "Swaps rows and columns.", looks=True)
def _transpose(call: Invocation) -> Value:
    data = _arrayed(call.run, call.subject())
    swaps = not call.others() or identity(Items(call.others())) in ((0, 1), (1, 0), ((1, 0),))
    return (
        data.transposed()
        if swaps and data.rows and data.form not in ("column", "index") and not data.current()
        else data.derive()
    )


def _arrayed(run: Interpreter, value: Value) -> Data:
    """An array made of a few columns has one of them in each of its rows."""
    data = as_data(run, value)
    is_of_columns = type(value) is Items and value.exact and len(value.items) > 1
    if is_of_columns and all(
        isinstance(item, Data) and item.form == "column" and not item.grain for item in value.children()
    ):
        return data.collapsed(data.marks(), form="array").transposed() if data.rows else data
    return data


@effect(
    "rowwise",
    "Computes each row from that row of its arguments.",
    "data:0",
    "compares root limited fills picks variadic",
    looks=True,
)
def _rowwise(call: Invocation) -> Value:
    values = call.arguments.values()
    if call.flag("picks") and (best := extremes.pick_best(call)):
        return best
    if not any(isinstance(value, Data | Items | Mapping | OneOf | Instance) for value in values):
        marks = call.arguments.marks()
        number = Number(Amount.unknown(), marks)
        number.is_root = bool(call.flag("root"))
        return number
    result = combined(call.run, values).derive(grouping=call.data().grouping)
    if call.flag("compares") and len(values) > 1:
        return scoring.after_operator(call.run, "-", values[0], values[1], running.after_subtraction(values[0], result))
    if call.flag("root") and result.rows is None and not result.marks():
        root = Number(Amount.unknown())
        root.is_root = True
        return root
    return result


@effect("passthrough", "Keeps the rows, learns nothing, and may drop columns.", "data:0", "keeps_rows", looks=True)
def _passthrough(call: Invocation) -> Value:
    """Keeps the rows and learns nothing; which columns remain is not known."""
    values = call.arguments.values()
    if not any(isinstance(value, Data) and value.rows for value in values):
        data = combined(call.run, values)
        if data.rows or data.marks():
            return data.widened()
        return Unknown(call.run.lose("unknown_call", call.name, is_harmless=True), call.name)
    result = combined(call.run, values).widened(grouping=None, window=None)
    return identified(result) if result.name == masks.INDEX else result


@effect("shape", "A size, type or test that is no statistic.", looks=True)
def _shape(call: Invocation) -> Value:
    return Rowless()


@effect("categories", "The distinct values.", "data:0", "gives_list", looks=True)
def _categories(call: Invocation) -> Value:
    """The distinct values of a column: no statistic, but splitting them splits the rows by group."""
    subject = call.subject()
    if type(subject) is Items and any(type(item) is Number for item in subject.items):
        subject = subject.version()
        subject.items, subject.exact = list(subject.items), False  # Some may be equal.
    if isinstance(subject, Labels) or (type(subject) is Items and not as_data(call.run, subject).rows):
        return subject
    distinct = masks.distinct(call.run, call.data())
    is_same = distinct.form == "index" and distinct.rows == call.data().rows
    return distinct.derive(is_list=True) if call.flag("gives_list") and is_same else distinct


@effect("length", "The number of rows.", looks=True)
def _length(call: Invocation) -> Value:
    subject = call.subject()
    if type(subject) is Items and subject.exact:
        # A shape is a tuple of more sizes than it may really have.
        length = Const(len(subject.items)) if subject.kind == "list" else Const(len(subject.items)).widened()
        length.counts_names = all(map(text_of, subject.items))
        return length
    data = as_data(call.run, subject) if isinstance(subject, Data | Items | Instance) else Rowless()
    if data.rows is None:
        return Number(call.run.remember(("length", subject), Amount.unknown))
    if data.is_within("rows"):
        # The length of one row's text or list is a feature of that row.
        return data.collapsed(data.marks() - frozenset(events(data.marks(), Prediction))).widened(
            amount=length_of(call.run, data.rows), form="unknown", is_structural=True
        )
    return Number(length_of(call.run, data.rows), scoring.counted(call.run, data.rows))


@effect("dimensions", "All sizes, rows first.", "data:0", "axis", looks=True)
def _dimensions(call: Invocation) -> Value:
    data = call.data()
    first = Number(length_of(call.run, data.rows) if data.rows and not data.current() else Amount.unknown())
    first.own = scoring.counted(call.run, data.rows)
    others = [Number(call.run.remember(("width", data, axis), Amount.unknown)) for axis in (1, 2, 3)]
    shape = Items([first, *others], "tuple")
    axis = call.constant("axis")
    return shape.items[axis] if type(axis) is int and -4 <= axis < 4 else shape


@effect("number", "A number, rounded or converted.", "data:0", "whole", looks=True)
def _number(call: Invocation) -> Value:
    """Rounding is ignored, so that `int(0.8 * n)` can be compared with `n`."""
    subject = call.given("data") or NONE
    if type(subject) is Const and (number := number_of(subject)) is not None and call.flag("whole"):
        rounded = Const(int(number))
        rounded.assumed, rounded.own = subject.assumed or number != int(number), subject.own
        return rounded
    if isinstance(subject, Number) or number_of(subject) is not None:
        return subject
    data = as_data(call.run, subject)
    return data.derive(amount=amount_of(call.run, data))


@effect("instant", "A date or duration.", "data:0:arg")
def _instant(call: Invocation) -> Value:
    """A date, as a number that orders dates; of a column, that column."""
    subject = call.given("data")
    if subject is not None and not isinstance(subject, Const | Number):
        return as_data(call.run, subject).derive()
    if text_of(subject) and subject:
        return subject
    parts = [number_of(value) for value in call.arguments.positional[:3]]
    if len(parts) == 3 and None not in parts:
        return Const("-".join(f"{part:.0f}" for part in parts))
    return Number(Amount.unknown())


@effect("blank", "An array to be filled in.", "data:0:shape")
def _blank(call: Invocation) -> Value:
    """An array that is filled in later. Its length, or the array that it imitates, may say which rows it is for."""
    size = call.given("data")
    size = size.items[0] if type(size) is Items and size.items else size
    rows = size.rows.with_grain() if type(size) is Table else None
    if type(size) is Number:
        rows = call.run.lengths.get(size.amount)
    return Data(rows, NO_MARKS)


@effect("text", "Makes a string or a path of its arguments.", "data:0", "separator from_root", looks=True)
def _text(call: Invocation) -> Value:
    root = [Const(paths.project_root(call.run).as_posix())] if call.flag("from_root") else []
    values = [*root, *(call.arguments.positional if call.entry.places("data") else ())]
    if len(values) == 1 and type(values[0]) is Table:
        return values[0].derive()
    return concatenated(call.run, values or [Const(".")], str(call.constant("separator") or ""))


@effect("folder", "A path's folder, or its last name.", "data:0", "gives_name")
def _folder(call: Invocation) -> Value:
    subject = call.subject()
    if (text := text_of(call.given("data"))) is None:
        return as_data(call.run, subject).widened()
    return Const(posixpath.basename(text) if call.flag("gives_name") else posixpath.normpath(text + "/.."))


@effect("split_path", "A path's stem and suffix, or its folder and name.", "data:0", "at_suffix")
def _split_path(call: Invocation) -> Value:
    path = call.subject()
    if type(path) is Table:
        return Items([path.widened(), path.widened()], "tuple")
    if type(path) is not Const or not (text := text_of(path)) or text.endswith(HOLE):
        return Rowless()
    parts = posixpath.splitext(text) if call.flag("at_suffix") else posixpath.split(text)
    return Items([Const(part).widened() if path.assumed else Const(part) for part in parts], "tuple")


@effect("settings", "Makes an object that only holds settings.", "", "learns inner outer name")
@effect("splitter", "Makes an object that yields folds.", "count:0:n_splits seed:random_state", SPLITTER)
@effect("stopper", "Makes a callback that steers training.", "monitor", "watches watched")
@effect("checkpoint", "Makes a callback that saves weights.", "monitor", "path name suffix best_only watched")
@effect("generator", "Makes a random generator.", "seed:0:seed")
@effect("study", "Makes an optimiser.", "", "objective")
@effect("file", "Opens a file.", "path:0:file")
@effect("experiment", "Makes an object that splits a table, then fits and scores models on it.")
@effect("optimiser", "Makes an optimiser.")
@effect("parser", "Makes a command-line parser.")
@effect("scorer", "Makes a callable metric or loss.")
@effect("trainer", "Makes an object that runs the training loop.", "", "model data validation")
def _handle(call: Invocation) -> Value:
    return Handle(call)


def _packed(value: Value) -> dict[Hashable, Value] | None:
    """An array made of a few others gives each of them back by its position."""
    is_packed = type(value) is Items and value.exact and len(value.items) > 1
    return (
        dict(enumerate(value.children()))
        if is_packed and all(type(item) is Table for item in value.children())
        else None
    )
