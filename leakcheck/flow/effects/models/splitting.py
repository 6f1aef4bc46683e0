"""Setting rows apart: hold-out splits and folds."""

from __future__ import annotations

import itertools
from collections.abc import Hashable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table, Unknown
from leakcheck.flow.domain.objects import Instance
from leakcheck.flow.domain.tables import identify, leading, with_rows
from leakcheck.flow.domain.values import Const, Folds, Handle, Items, Mapping, Number, Value, identity
from leakcheck.flow.effects.invocation import FIT, SPLITTER, Invocation, effect
from leakcheck.flow.effects.models import named_columns
from leakcheck.flow.effects.tables import filtering, picking, sampling
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.iteration import elements
from leakcheck.flow.language.scalars import amount_of, length_of, number_of
from leakcheck.record.amounts import Amount
from leakcheck.record.builder import align, amend, take
from leakcheck.record.rows import Cut, Rows, Side, fold_sides


def _side_by_side(tables: list[Data]) -> Rows:
    rows = with_rows(leading(tables))
    for table in map(identify, tables):
        if table.rows is None:
            table.become(table.derive(rows=rows))
        align(rows, with_rows(table))
    return rows


def _layout_key(rows: Rows) -> Hashable:
    """What decides how a seeded split deals these rows out. An unknown function is taken to have kept them all."""
    regions = [(r.source.root(), frozenset(s for s in r.sides if s.cut.kind != "unknown")) for r in rows.regions]
    return tuple(regions), rows.order


def _dealt(run: Interpreter, table: Data, side: Side, shuffles: bool | None) -> Data:
    rows = take(with_rows(table), side).with_grain()
    return table.derive(rows=sampling.shuffled(run, rows, side.cut) if shuffles else rows)


@effect(
    "split",
    "Splits each table in two.",
    "data:0 shuffle stratify test_size train_size seed:random_state",
    "spread target parts",
)
def _split(call: Invocation) -> Value:
    run = call.run
    given = call.arguments.positional if call.flag("spread") else [call.subject()]
    given = [*filter(None, named_columns.features_and_target(call))] if call.given("target") else given
    if not given:
        return call.run.unknown("unknown_call", call.name)
    if call.arguments.spread is not None and len(given) == 1 and getattr(given[0], "form", None) == "bundle":
        given = run.libraries.unpack(run, as_data(run, given[0]), 2)
    parts = halves(call, [as_data(run, value) for value in given])
    return _named(call, parts) or Items([*parts], exact=call.arguments.spread is None or len(given) > 1)


def _named(call: Invocation, parts: list[Data]) -> Value | None:
    """An object or a dict that holds the parts, where the entry names them."""
    names = str(call.constant("parts") or "").split()
    for name, part in zip(names, parts, strict=False):
        assumptions.name_part(call.run, part, name)
    return Mapping(dict(zip(names, parts, strict=False))) if names else None


def halves(call: Invocation, tables: list[Data]) -> list[Data]:
    run = call.run
    rows, shuffles = _side_by_side(tables), call.flag("shuffle")
    _note_offset(run, tables)
    stratified = call.given("stratify") is not None
    test_share, train_share = number_of(call.given("test_size")), number_of(call.given("train_size"))
    if call.given("test_size") is None and call.given("train_size") is None:
        test_share = number_of(call.get("test_size"))
    share = train_share if test_share is None else 1 - test_share
    share = round(share, 9) if share is not None and 0 < share < 1 else None
    # One seed gives one permutation, of which the test rows are one end; stratifying changes it with the size.
    seed = sampling.seed_of(call) if shuffles is not False else None
    cut = run.cut("split", (_layout_key(rows), seed, stratified and (share,)), f"`{call.name}`")
    amend(
        cut,
        uses=(*cut.uses, run.now()),
        shuffled=bool(shuffles) or rows.is_shuffled(),
        mixes=bool(shuffles) or rows.is_shuffled(),
        stratified=stratified or call.arguments.spread is not None,
        grouped=rows.is_kind("groups") and tables[0].form == "index",
    )
    edge = Amount.of(share) if share else run.remember(("edge", cut), Amount.unknown)
    sides = Side(cut, 0, None, edge), Side(cut, 0, edge, None)
    return [_dealt(run, table, side, shuffles) for table in tables for side in sides]


@effect(
    "split_parts",
    "Splits a table at random into parts of given sizes.",
    "data:0 sizes:1 seed",
    "parts count remainder whole given",
)
def _split_parts(call: Invocation) -> Value:
    """As many random parts as there are sizes."""
    run, data, sizes = call.run, call.data(), call.given("sizes")
    rows = with_rows(data)
    count = len(str(call.constant("parts") or "").split()) or int(number_of(call.get("count")) or 2)
    count = len(sizes.items) + bool(call.flag("remainder")) if type(sizes) is Items and sizes.exact else count
    is_random = not call.flag("given")
    seed = sampling.seed_of(call) if is_random else None
    cut = run.cut("split", (_layout_key(rows), seed, count), f"`{call.name}`", shuffled=is_random, mixes=is_random)
    parts = [filtering.part_of(call, data, _dealt(run, data, Side(cut, part), True)) for part in range(count)]
    return _named(call, parts) or Items([*parts])


@effect("split_at", "Cuts a table at given positions.", "data:0 points:1:indices_or_sections axis:2:axis", "sizes")
def _split_at(call: Invocation) -> Value:
    run, data, points = call.run, call.data(), call.given("points")
    in_batches = call.flag("sizes") and (type(points) is not Items or data.current())
    if data.rows is None or in_batches or call.constant("axis") not in (None, 0):
        return data.widened()
    if data.form == "index" and isinstance(points, Const | Number | Unknown | Rowless):
        return _hand_made_folds(run, data, call.name)
    if (count := number_of(points)) in (2, 3):
        length = length_of(run, data.rows)
        points = Items([Number(length.scaled(part / count)) for part in range(1, int(count))])
    elif isinstance(points, Const | Number) or getattr(points, "is_number", False):
        return data.derive(form="array", is_list=True)  # Its chunks are in order, as its rows are.
    if type(points) is not Items or not points.exact:
        return data.derive(form="unknown", rows=some_rows(run, data.rows))
    amounts = [amount_of(run, point) for point in points.items]
    edges = [None, *(itertools.accumulate(amounts[:-1], Amount.plus) if call.flag("sizes") else amounts), None]
    return Items([picking.between(run, data, lower, upper) for lower, upper in itertools.pairwise(edges)])


def _hand_made_folds(run: Interpreter, positions: Data, name: str) -> Value:
    rows = with_rows(positions)
    facts = {"of_positions": True, "mixes": True, "shuffled": rows.is_shuffled(), "grouped": rows.is_kind("groups")}
    cut = run.new_cut("mask", f"`{name}`", **facts)
    fold = positions.derive(rows=take(rows, Side(cut, 1)))
    fold.fold = Side(cut, 1)
    return Items([fold], exact=False)


def fold_cut(run: Interpreter, rows: Rows, splitter: Value | None, has_groups: bool, name: str) -> Cut:
    """A new division into folds. `splitter` is a splitter object, a number of folds, or anything unknown."""
    if type(splitter) is Instance:
        splitter = splitter.delegate if not splitter.of.find("split") else splitter
    if type(splitter) is Folds:
        return splitter.cut()
    if type(splitter) is Table:  # folds that were read from a file are the same each time
        return run.cut("mask", (splitter.rows, rows.regions), name, stratified=True)
    made = splitter.made if type(splitter) is Handle and splitter.role == "splitter" else None
    is_default = splitter is None or type(splitter) is Number or number_of(splitter) is not None
    is_known = made is not None and not made.flag("predefined")
    cut = run.new_cut(
        "folds" if is_known or is_default else "mask",
        name,
        grouped=bool(made and made.flag("grouped")),
        stratified=not made or made.flag("stratified") is not False,
    )
    amend(
        cut,
        shuffled=bool(made and made.flag("shuffle")) and not cut.grouped,
        is_forward=bool(made and made.flag("forward")),
    )
    amend(cut, mixes=cut.kind == "folds" and not cut.grouped and not cut.is_forward)
    amend(cut, ignores_groups=has_groups and cut.mixes)
    return cut


@effect("folds", "Yields a splitter's folds.", f"{FIT} groups:2:groups", "", ("splitter",))
def _folds(call: Invocation) -> Value:
    """A splitter's `split`."""
    run, splitter = call.run, call.receiver
    assert type(splitter) is Handle
    tables = [table for slot in ("data", "target") if (table := call.table(slot))]
    return folds_of(run, splitter, _side_by_side(tables or [call.data()]), call.given("groups") is not None)


def folds_of(run: Interpreter, splitter: Handle, rows: Rows, has_groups: bool) -> Folds:
    made, at = splitter.made, run.site()
    seed = sampling.seed_of(made) if made.flag("shuffle") is not False else None
    key = _layout_key(rows), made.name, seed, identity(made.given("count"))

    def cut() -> Cut:
        def make() -> Cut:
            return fold_cut(run, rows, splitter, has_groups, f"`{made.name}`")

        # Later folds of a forward split never train on what earlier ones will hold out.
        found = run.remember(("folds", key, run.second_pass and not made.flag("forward")), make)
        amend(
            found,
            arms=tuple(arm for arm in found.arms if arm in run.arms),
            uses=(*found.uses, run.now()._replace(site=at)),
        )
        return found

    return Folds(rows.with_grain(), cut)


@effect("old_splitter", "Makes folds at once.", "data:0:y:n count:n_folds seed:random_state", SPLITTER)
def _old_splitter(call: Invocation) -> Value:
    """A splitter that was given the labels or their number, and is iterated itself."""
    subject = call.given("data") or Const(0)
    sized = isinstance(subject, Number | Const)
    data = picking.positions(call.run, Amount.of(0), amount_of(call.run, subject)) if sized else call.data()
    handle = Handle(call)
    handle.role = "splitter"
    return folds_of(call.run, handle, with_rows(data), False)


def fold_rows(run: Interpreter, rows: Rows, splitter: Value | None, has_groups: bool, name: str) -> tuple[Rows, Rows]:
    """The training and validation rows of one fold of a library's own cross-validation."""
    if type(splitter) is Items and splitter.items:
        pair = elements(run, splitter).items[0]
        indices = [as_data(run, item).rows for item in pair.items] if type(pair) is Items else []
        if len(indices) == 2 and indices[0] and indices[1] and indices[0] != indices[1]:
            return picking.indexed(run, rows, indices[0]), picking.indexed(run, rows, indices[1])
    training, validation = fold_sides(fold_cut(run, rows, splitter, has_groups, name))
    return take(rows, training), take(rows, validation)


def _note_offset(run: Interpreter, tables: list[Data]) -> None:
    """`values[:-1]` beside `values[1:]` forecasts the next row."""
    rows = [table.rows for table in tables[:2] if table.rows]
    if len(rows) == 2 and len(differing := rows[0].sides() ^ rows[1].sides()) == 2:
        is_slicing = len({side.cut for side in differing}) == 1 and all(s.cut.kind == "slice" for s in differing)
        if is_slicing and {side.lower is None for side in differing} == {True, False}:
            clue = run.clue("time", "the target is a later row of the same series")
            for source in rows[0].sources():
                amend(source, clues=(*source.clues, clue))
