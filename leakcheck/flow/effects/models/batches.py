"""The rows that a network is run on, where it is given several inputs or a mask."""

from __future__ import annotations

from leakcheck.flow.domain.data import Data, Table
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import leading_input
from leakcheck.flow.domain.values import Items, Value
from leakcheck.flow.effects.invocation import Invocation
from leakcheck.flow.effects.tables import masks
from leakcheck.flow.language.conversion import as_data, some_rows
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.record.builder import align
from leakcheck.record.provenance import NO_MARKS
from leakcheck.record.rows import Purpose


def given_to(call: Invocation) -> Data:
    if type(call.receiver) is not Estimator or call.receiver.role != "network":
        return call.data()
    return batch(call.run, call.subject(), call.table("weights"))


def batch(run: Interpreter, inputs: Value, weights: Data | None = None) -> Data:
    """A list holds one table for each input, and not one after another. Weights may be zero outside one part."""
    is_several = type(inputs) is Items and inputs.kind == "list" and inputs.exact and len(inputs.items) > 1
    data = side_by_side([as_data(run, each) for each in inputs.children()]) if is_several else as_data(run, inputs)
    if weights is None or data.rows is None or data.rows.is_divided() or data.part:
        return data
    if masks.is_part(weights):
        return data.derive(rows=masks.where(run, data.rows, weights), part=weights.part)
    return data.derive(rows=some_rows(run, data.rows, weights.part), part=weights.part) if weights.part else data


def side_by_side(tables: list[Data]) -> Data:
    lead = leading_input(tables)
    if len(tables) == 1 and lead.form == "bundle":
        return lead
    for table in tables:
        if type(table) is Table and lead.rows and _purpose(table) == _purpose(lead) is not None:
            align(lead.rows, table.rows)
    return lead.widened(NO_MARKS.union(*[table.marks() for table in tables]), form="array")


def _purpose(data: Data) -> Purpose | None:
    return data.part.purpose if data.part else data.rows.regions[0].source.purpose if data.rows else None
