"""The methods of lists, sets, dicts and strings."""

from __future__ import annotations

import itertools
import posixpath
import re

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.joins import join
from leakcheck.flow.domain.tables import by_hand, gathered, with_rows
from leakcheck.flow.domain.values import (
    HOLE,
    NONE,
    Arguments,
    Const,
    Items,
    Labels,
    Mapping,
    Number,
    OneOf,
    Value,
    identity,
    text_of,
    with_leaves,
)
from leakcheck.flow.language import choosing, collecting, operators, paths
from leakcheck.flow.language.conversion import as_data, combined, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements, marked
from leakcheck.flow.language.scalars import as_position, concatenated, note_default
from leakcheck.record.builder import take, without_counters
from leakcheck.record.provenance import NO_MARKS, learned, without_raw
from leakcheck.record.rows import Grain, Side

_MOST_ITEMS = 400
_MOST_OTHERS = 16
_FORMAT_FIELD = re.compile(r"\{[^{}]*\}")
_SET_OPERATORS = {"difference": "-", "drop": "-", "union": "|", "intersection": "&"}


def put(run: Interpreter, mapping: Mapping, key: Value, value: Value, fresh: bool = False) -> None:
    if not fresh:
        run.edit(mapping)
    if type(key) is Const and key.is_exact():
        assumptions.name_part(run, value, key.value)
        if fresh:
            mapping.entries[key.value] = value
        else:
            mapping.exact = mapping.exact and (key.value in mapping.entries or not (run.arms or run.repeats()))
            run.bind(mapping.entries, key.value, value)
    else:
        # A loop that runs again writes the same entries again.
        writer = run.node, next((loop for loop in reversed(run.loops) if not loop.unrolled), None)
        stale = [k for k, (node, loop) in mapping.writers.items() if node is run.node and loop and not loop.active]
        new = identity(key)
        kept = [pair for pair in mapping.others if identity(pair[0]) != new and pair[0] not in stale]
        mapping.writers = {k: mapping.writers[k] for k, _ in kept if k in mapping.writers} | {key: writer}
        if type(value) is Items and not value.items:
            value.exact, value.born = False, 0  # other iterations may add to it
        mapping.own |= choosing.history(run, 0, value) if not fresh else NO_MARKS
        mapping.others = [*kept[-_MOST_OTHERS:], (key, value)]
        mapping.exact = False
    mapping.own |= run.guard if not fresh else frozenset()


def update(run: Interpreter, mapping: Mapping, source: Value) -> None:
    run.edit(mapping)
    if type(source) is Mapping:
        for key, value in source.pairs():
            put(run, mapping, key, value)
        mapping.own |= source.own
        mapping.exact = mapping.exact and source.exact
        return
    pairs = elements(run, source)
    for pair in pairs.items:
        key, value = pair.items if type(pair) is Items and len(pair.items) == 2 else (Rowless(), pair)
        put(run, mapping, key, value)
    mapping.exact = mapping.exact and pairs.exact


def look_up(run: Interpreter, mapping: Mapping, key: Value) -> Value | None:
    is_known = type(key) is Const and key.is_exact()
    if is_known and type(key) is Const and key.value in mapping.entries:
        return marked(mapping.entries[key.value], mapping.own | without_raw(key.own))
    wanted = identity(key)
    same = [value for other, value in mapping.others if identity(other) == wanted]
    if same:
        return _at_this_iteration(run, same[-1])
    if type(key) is OneOf:
        found = [value for option in key.options if (value := look_up(run, mapping, option))]
        return _one_of(run, found, key) if found else None
    candidates = [value for _, value in (mapping.others if is_known else mapping.pairs())]
    if not candidates:
        return None
    if type(key) is Table and len(candidates) == 1 and (entry := _entry_of_row(mapping, key)):
        return entry
    if len(candidates) == 1 and type(candidates[0]) is Items:
        return candidates[0]
    holds_tables = any(type(v) is Table and v.grain and v.grain[-1].unit == "recordings" for v in candidates)
    if type(key) is Table and not holds_tables and not any(isinstance(v, Items | Mapping) for v in candidates):
        return combined(run, [key, Rowless(without_raw(mapping.marks()))])
    chosen = marked(_one_of(run, candidates, key), mapping.own | without_raw(key.marks()))
    if type(key) is Const and key.value in mapping.entries and not run.repeats():
        note_default(run, chosen, mapping.entries[key.value])
    return chosen


def _entry_of_row(mapping: Mapping, row: Table) -> Value | None:
    """A dict that was filled for each row of a table gives, for a row of one part, what belongs to that part."""
    stored, entry = mapping.pairs()[0]
    if type(stored) is not Table or stored.rows.sources() != row.rows.sources() or not (grain := row.current()):
        return None
    sides = {side for side in row.rows.common_sides() - stored.rows.common_sides() if not side.moves_with()}

    def narrowed(leaf: Value) -> Value:
        if type(leaf) is not Table or leaf.rows.sources() != row.rows.sources():
            return leaf
        return leaf.derive(rows=take(without_counters(leaf.rows), *sides), part=row.part).one(grain)

    is_record = type(entry) is Table or (type(entry) is Items and entry.exact)
    return with_leaves(entry, narrowed) if sides and is_record else None


def _one_of(run: Interpreter, candidates: list[Value], key: Value) -> Value:
    value = join(candidates)
    if isinstance(value, Data) and value.rows and (value.grain or len(candidates) > 1):
        entry = value.derive(rows=some_rows(run, value.rows, ("entry", identity(key))))
        return entry if type(key) is Const else _at_this_iteration(run, entry)
    return value.widened() if type(value) is Const else value


def call_on_items(run: Interpreter, items: Items, name: str, arguments: Arguments) -> Value:
    given = arguments.positional[-1] if arguments.positional else NONE
    run.edit(items)
    if name in ("append", "add", "insert", "extend", "update"):
        added = elements(run, given) if name in ("extend", "update") else Items([given])
        items.exact = items.exact and added.exact and not run.repeats(items.born)
        items.own |= run.guard | added.own | choosing.history(run, items.born, given)
        if name == "append" and (not items.exact or (run.journal and run.journal.began > items.born)):
            added.items = [run.libraries.appended(run, items, collecting.collected(run, given))]
        elif name == "extend" and run.tests:
            added.items = [collecting.collected(run, each) if type(each) is not Const else each for each in added.items]
        if not (items.exact or items.row):
            row = collecting.row_at(run, items.born)
            items.row = added.row or (row and as_data(run, collecting.collected(run, row)))
        position = arguments.positional[0] if name == "insert" and arguments.positional else None
        start = position.value if type(position) is Const and type(position.value) is int else len(items.items)
        items.items[start:start] = added.items
        if len(items.items) > _MOST_ITEMS:
            items.items, items.exact = items.items[:_MOST_ITEMS], False
        return NONE
    if name in ("remove", "discard", "pop"):
        return _take_out(run, items, name, given)
    if name in _SET_OPERATORS:
        return operators.binary(run, _SET_OPERATORS[name], items, given)
    if name == "copy":
        return elements(run, items)
    if name == "clear":
        items.items = []
    elif name == "reverse":
        items.items.reverse()
    elif name == "sort":
        items.own |= choosing.ranking(run, items, arguments.keywords.get("key"))
    elif name in ("index", "count"):
        return choosing.position_of_best(Rowless(without_raw(arguments.marks())))
    else:
        return run.call_method(as_data(run, items), name, arguments)
    return NONE


def _take_out(run: Interpreter, items: Items, name: str, given: Value) -> Value:
    items.own |= run.guard | learned(given.marks())
    if type(given) is Const and given.is_exact() and name != "pop":
        items.items = [item for item in items.items if type(item) is not Const or item.value != given.value]
        return NONE
    index = -1 if given is NONE else given.value if type(given) is Const else None
    if name == "pop" and items.exact and type(index) is int and -len(items.items) <= index < len(items.items):
        return items.items.pop(index)
    items.exact, taken, given = False, join(items.items), as_position(run, given)
    if name == "pop" and type(given) is Number and type(taken) is Table and not taken.current():
        return _take_fold(run, items, gathered(taken), given)
    return taken


def _take_fold(run: Interpreter, parts: Items, whole: Data, which: Number) -> Value:
    """`parts.pop(k)` sets one part of the rows against the others."""
    counter = which.amount.counter()
    cut = run.new_cut("mask", "`pop`", of_positions=True, loop=counter and counter.loop)
    rest, taken = (whole.derive(rows=take(with_rows(whole), Side(cut, inside=inside))) for inside in (False, True))
    parts.items = [rest]
    return taken


def call_on_mapping(run: Interpreter, mapping: Mapping, name: str, arguments: Arguments) -> Value:
    first, second = [*arguments.positional, NONE, NONE][:2]
    name = name.removeprefix("iter")  # Python 2's views
    if name == "has_key":
        return Rowless()
    if name in ("keys", "values", "items"):
        pairs = mapping.pairs()
        views: dict[str, list[Value]] = {
            "keys": [key for key, _ in pairs],
            "values": [value for _, value in pairs],
            "items": [Items([key, value], "tuple") for key, value in pairs],
        }
        view = Items(views[name], exact=mapping.exact)
        view.own = mapping.own
        return view
    if name in ("get", "pop", "setdefault"):
        found = look_up(run, mapping, first)
        if name == "pop" and type(first) is Const:
            run.bind(mapping.entries, first.value, None)
        if name == "setdefault" and found is None:
            put(run, mapping, first, second)
        if found is None and not mapping.exact and name != "setdefault":
            return second.widened(mapping.own) if type(second) is Const else second
        return found or second
    if name == "update":
        for source in (*arguments.positional, Mapping(dict(arguments.keywords.items()))):
            update(run, mapping, source)
        return NONE
    result = Mapping(dict(mapping.entries))
    result.others, result.exact, result.own = list(mapping.others), mapping.exact, mapping.own
    if name != "copy":
        # A dict of data sets passes a method on to each of them.
        for key, value in mapping.entries.items():
            result.entries[key] = run.call_method(value, name, arguments) if isinstance(value, Data) else value
    return result


def call_on_labels(run: Interpreter, labels: Labels, name: str, arguments: Arguments) -> Value:
    given = next(iter(arguments.values()), NONE)
    listed = Items([given]) if type(given) is Const else given
    if name in _SET_OPERATORS:
        return operators.binary(run, _SET_OPERATORS[name], labels, listed)
    if name in ("remove", "append", "extend", "insert", "pop"):
        changed = operators.binary(run, "-" if name in ("remove", "pop") else "+", labels, listed)
        vars(run.edit(labels)).update(vars(changed))
        labels.own |= run.guard
        return Rowless() if name == "pop" else NONE
    if name == "astype" and not labels.certain:
        return Rowless(labels.own | by_hand(), "array")  # a test of each name, as numbers
    if name in ("tolist", "to_list", "copy", "to_numpy"):
        return labels.without([], certain=True)
    return labels.without([], certain=False, marks=learned(arguments.marks()))


def call_on_text(run: Interpreter, receiver: Const, name: str, arguments: Arguments) -> Value:
    """A path is a string too."""
    text = text_of(receiver)
    if text is None:
        return Rowless(receiver.own)
    if name == "format":
        return operators.filled_in(run, _FORMAT_FIELD.split(text), _format_fields(text, arguments))
    if name == "join" and arguments.positional:
        parts = arguments.positional[0]
        if type(parts) is Items and parts.exact:
            return concatenated(run, parts.items, text)
        data = as_data(run, parts)
        return data.widened() if data.rows else concatenated(run, [data])
    if name == "joinpath":
        return concatenated(run, [receiver, *arguments.positional], "/")
    if name in ("resolve", "absolute", "expanduser", "as_posix"):
        return receiver
    if name in ("encode", "decode"):
        return receiver.widened()
    if name == "open":
        return run.call_library("builtins.open", arguments.after(receiver))
    if name in ("read_text", "read_bytes"):
        return run.call_method(run.call_library("builtins.open", Arguments.of(receiver)), "read", Arguments.of())
    if name in ("glob", "rglob", "iterdir"):
        pattern = concatenated(run, [receiver, *arguments.positional[: name == "glob"]], "/")
        return run.call_library("glob.glob", Arguments.of(pattern))
    known = [value.value for value in arguments.positional if type(value) is Const and HOLE not in str(value.value)]
    if (
        len(known) == len(arguments.positional)
        and not arguments.keywords
        and (result := paths.edited(receiver, name, known))
    ):
        is_assumed = any(type(value) is Const and value.assumed for value in arguments.positional)
        return result.widened() if is_assumed and type(result) is Const else result
    return Rowless(receiver.own | without_raw(arguments.marks()))


def _format_fields(text: str, arguments: Arguments) -> list[Value]:
    """The argument for each field, whether that has a keyword, a number or neither."""
    given, numbers = {str(k): v for k, v in enumerate(arguments.positional)} | arguments.keywords, itertools.count()
    fields = [given.get(field[1:-1].partition(":")[0] or str(next(numbers))) for field in _FORMAT_FIELD.findall(text)]
    return [each for each in fields if each] if all(fields) else arguments.values()


def text_attribute(receiver: Const, name: str) -> Value | None:
    text = text_of(receiver)
    if name == "value":
        return receiver
    if text is None or name not in ("parent", "parents"):
        return None if text is None else paths.part(receiver, name)
    folders = [posixpath.normpath(text + "/.." * height) for height in range(1, 7)]
    return Const(folders[0]) if name == "parent" else Items([Const(folder) for folder in folders])


def _at_this_iteration(run: Interpreter, value: Value) -> Value:
    """What one loop stored piece by piece, another takes out piece by piece."""
    if isinstance(value, Data) and value.grain and not value.current() and run.repeats():
        return value.one(Grain(run.loops[-1].over, run.loops[-1]))
    return value
