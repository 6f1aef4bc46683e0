"""Shuffling, sorting, sampling and resampling rows."""

from __future__ import annotations

from collections.abc import Hashable

from leakcheck.flow import assumptions
from leakcheck.flow.domain.data import Data, Rowless, Table
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import identified, is_built, with_rows
from leakcheck.flow.domain.values import NONE, Const, Handle, Items, Labels, Number, Value, flattened, identity, text_of
from leakcheck.flow.effects.invocation import FIT, Invocation, effect
from leakcheck.flow.effects.tables import columns, picking
from leakcheck.flow.language import choosing
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import amount_of, number_of, truth
from leakcheck.knowledge.roles import ESTIMATORS
from leakcheck.record.amounts import ZERO
from leakcheck.record.builder import align, amend, take
from leakcheck.record.events import Prediction
from leakcheck.record.provenance import Origin, events, learned, without_raw
from leakcheck.record.rows import Ordering, Rows, Side, Source


def seed_of(call: Invocation) -> Hashable:
    """Equal for two calls only if they draw the same random numbers."""
    given = call.given("seed")
    generator = call.receiver if type(call.receiver) is Handle and call.receiver.role == "generator" else given
    if type(generator) is Handle:
        seed = generator.made.given("seed") or generator.state.get("seed")
        draws = generator.state["draws"] = Const((identity(generator.state.get("draws")), call.name))
        return object() if seed is None else (identity(seed), draws.value)
    if given is None and call.arguments.spread is not None:
        return "unknown"
    return call.run.randomness(identity(call.get("seed")))


def shuffled(run: Interpreter, rows: Rows, seed: Hashable, stable: bool = True) -> Rows:
    return rows.reordered(
        run.remember(("shuffled", rows.is_shuffled() and rows.order, seed, stable), lambda: Ordering(True, stable))
    )


def with_copies(run: Interpreter, data: Data, copied: Data, name: str) -> Data:
    """`data` after some rows of `copied` were repeated in it or used to make new ones."""
    assert copied.rows is not None and data.rows is not None
    step = run.learn("resampling", name, copied, copied.rows)
    amend(step, within=copied.current())
    order = Ordering(data.rows.is_shuffled())
    return data.adding(frozenset({Origin(None, step=step)}), rows=data.rows.reordered(order))


def sampled(run: Interpreter, rows: Rows, seed: Hashable, size: Hashable, is_minor: bool = False) -> Rows:
    cut = run.cut("sample", (rows, seed, size), "`sample`", shuffled=True, mixes=True, grouped=rows.is_kind("groups"))
    return shuffled(run, take(rows, Side(cut, int(is_minor))), seed)


def subset(call: Invocation, data: Data) -> Value:
    """The training or validation part that a loader cuts off by itself."""
    wanted, seed = text_of(call.given("subset")) or "", call.given("seed")
    purpose = assumptions.purpose_of(wanted)
    if (purpose is None and wanted != "both") or data.rows is None:
        return data
    if call.flag("reshuffles") is False:
        seed = None  # the files stay in the order of their names
    cut = call.run.cut("split", (data.rows.regions, identity(seed)), f"`{call.name}`", shuffled=type(seed) is Const)
    parts: list[Value] = [data.derive(rows=take(data.rows, Side(cut, part))) for part in (0, 1)]
    return Items(parts, "tuple") if purpose is None else parts[purpose != "train"]


def _population(call: Invocation, value: Value) -> Data:
    if isinstance(value, Number | Const):
        return picking.positions(call.run, ZERO, amount_of(call.run, value))
    return as_data(call.run, value)


@effect("shuffle", "Reorders rows at random.", "data:0 seed:random_state", "spread reshuffles")
def _shuffle(call: Invocation) -> Value:
    run, seed = call.run, seed_of(call)
    given = call.arguments.positional if call.flag("spread") else [call.given("data") or NONE]
    if len(given) == 1 and type(given[0]) is Items and "inplace" in call.entry.defaults:
        return _shuffle_list(run, given[0], seed)
    stable = call.flag("reshuffles") is False or call.constant("reshuffles") is False
    tables = [_population(call, value) for value in given]
    results: list[Value] = [
        table.adding(_noise(call).marks())  # a shuffled mask picks rows by lot
        if table.condition or (len(tables) == 1 and "inplace" in call.entry.defaults and is_built(table))
        else table.derive(rows=table.rows and shuffled(run, table.rows, seed, stable))
        for table in tables
    ]
    return results[0] if len(results) == 1 else Items(results)


def _shuffle_list(run: Interpreter, items: Items, seed: Hashable) -> Value:
    def reorder(value: Value, depth: int = 0) -> Value:
        if type(value) is Items and not depth:
            return Items([reorder(item, 1) for item in value.items], value.kind, value.exact)
        return value.derive(rows=shuffled(run, value.rows, seed)) if isinstance(value, Data) and value.rows else value

    run.edit(items)
    items.items, items.exact = [reorder(item) for item in items.items], False
    return NONE


@effect(
    "sample",
    "Draws rows at random.",
    "data:0:a:population size:1:n:size fraction:frac replace seed:random_state axis",
    "spread draws_values renumbers",
)
def _sample(call: Invocation) -> Value:
    run, seed = call.run, seed_of(call)
    given = call.arguments.positional if call.flag("spread") else [call.given("data") or NONE]
    size, fraction = call.given("size"), number_of(call.given("fraction"))
    if not given or isinstance(given[0], Labels) or call.constant("axis") in (1, "columns"):
        return Rowless() if not given or not isinstance(given[0], Data) else given[0].widened()
    results: list[Value] = []
    for table in [_population(call, value) for value in given]:
        if table.rows is None or (table.form == "column" and table.grain):
            results.append(identified(table.derive()))
        elif size is None and call.given("fraction") is None and call.flag("draws_values") and not table.grouping:
            results.append(table.derive(rows=some_rows(run, table.rows)))  # one draw sets nothing apart
        elif call.flag("replace") and (not call.flag("draws_values") or (size and _stands_for_rows(call, table))):
            results.append(_with_replacement(call, table, seed))
        elif fraction == 1 or (
            type(size) is Number and run.lengths.get(size.amount) == table.rows and call.given("replace")
        ):
            results.append(table.derive(rows=shuffled(run, table.rows, seed), grouping=None))
        else:
            key = identity(size), identity(call.given("fraction"))
            rows = sampled(run, table.rows, seed, key, fraction is not None and fraction < 0.5)
            results.append(table.derive(rows=rows, grouping=None, numbered=rows if call.flag("renumbers") else None))
    return results[0] if len(results) == 1 else Items(results)


def _with_replacement(call: Invocation, table: Data, seed: Hashable) -> Data:
    rows = sampled(call.run, with_rows(table), seed, identity(call.given("size")))
    return with_copies(call.run, table.derive(rows=rows, grouping=None), table, call.name)


def _stands_for_rows(call: Invocation, population: Data) -> bool:
    """Values that are drawn from a column or a range, as to fill gaps or make up labels, copy no row."""
    if call.given("replace") and population.form != "column":
        return True
    return population.form == "index" and not with_rows(population).is_kind("unknown", "groups")


@effect("repeat", "Repeats rows.", "data:0 axis:2:axis")
def _repeat(call: Invocation) -> Value:
    data = call.data()
    is_flat = call.given("axis") is None and not any(type(each) is Items for each in call.others())
    along_rows = call.constant("axis") == 0 or (data.form == "index" and is_flat)
    if data.rows is None or data.current() or data.is_lifted or not along_rows:
        return data.widened() if data.marks() else identified(data)
    return with_copies(call.run, data, data, call.name)


@effect("resample", "Applies a resampler.", FIT, "", (*ESTIMATORS, "data"))
def _resample(call: Invocation) -> Value:
    """A resampler's `fit_resample`."""
    data, target = call.data(), call.table("target")
    if call.receiver is None:
        return resample(call.run, call.others()[0] if call.others() else NONE, data, None)[0]  # a table's own method
    return Items([*resample(call.run, call.receiver, data, target)], "tuple")


def resample(run: Interpreter, sampler: Value, data: Data, target: Data | None) -> tuple[Data, Data]:
    rows = with_rows(data)
    if target and target.rows:
        align(rows, target.rows)
    name = sampler.name if type(sampler) is Estimator else "the resampler"
    run.clue("rare", f"`{name}` rebalances the classes")
    if type(sampler) is Estimator and sampler.role == "resampler" and not sampler.option("copies"):
        result = data.derive(rows=sampled(run, rows, object(), None).reordered(Ordering(False)))
    else:
        result = with_copies(run, data, data, name)
    return result, (target or data).derive(rows=result.rows)


def _descends(call: Invocation) -> bool:
    """Of several keys the last decides, since it orders the rows within each group."""
    for slot, meaning in (("ascending", False), ("descending", True)):
        if leaves := flattened(call.get(slot) or Items([])):
            return truth(leaves[-1]) is meaning
    keys = [leaf for value in call.arguments.positional[1:] for leaf in flattened(value)]
    return bool(keys) and type(keys[-1]) is Table and bool(keys[-1].rows.order and keys[-1].rows.order.descending)


@effect(
    "sort", "Sorts rows.", "data:0 keys:1:by ascending", "axis count keeps_top gives_positions descending", looks=True
)
def _sort(call: Invocation) -> Value:
    run, data, key = call.run, call.data(), call.given("keys")
    by = as_data(run, columns.pick(run, data, key)) if key and data.form == "frame" else data
    ranked = choosing.ranking(run, by, None)
    if data.rows is None or (data.rows.is_kind("groups", "unknown") and (ranked or learned(by.marks()))):
        # The order of a statistic's entries is learned too.
        result = data.adding(ranked | learned(by.marks()), rows=data.rows and data.rows.reordered(Ordering(False)))
        return choosing.take_top(run, result.marks(), result) if call.constant("count") == 1 else result
    descends = _descends(call)
    order = run.remember(("sorted", identity(key), descends), lambda: Ordering(shuffled=False, descending=descends))
    rows = data.rows.reordered(order)
    chosen = data.crosswise(by.marks())
    if call.given("count") or call.flag("keeps_top"):
        rows = some_rows(run, rows)
    if call.flag("gives_positions"):
        return (
            data.collapsed(chosen.union(events(data.marks(), Prediction)), rows=rows, form="index")
            if call.constant("axis") is None and not data.grain
            else data.widened()
        )
    return data.adding(chosen, rows=rows)


@effect("seed", "Seeds the global generator.", "seed:0:seed")
def _seed(call: Invocation) -> Value:
    seed = call.given("seed")
    if type(call.receiver) is Handle:
        call.receiver.state = {"seed": seed} if seed else {}
        return call.receiver
    call.run.seed = None if seed is None else (identity(seed), 0)
    return NONE


@effect("noise", "Random numbers.", "", "limit size")
def _noise(call: Invocation) -> Value:
    """Random numbers: made-up rows, or a draw whose range was learned."""
    limit, size = call.given("limit"), call.given("size")
    if size and type(limit) is Number and limit.amount in call.run.lengths:
        positions = _population(call, limit)
        if _stands_for_rows(call, positions):
            return _with_replacement(call, positions, seed_of(call))
    return Table.of(Source("random numbers", "noise"), "array", without_raw(call.arguments.marks()))
