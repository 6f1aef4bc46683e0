"""Parts of a hosted data set that a string names, such as `train[:90%]+test`."""

from __future__ import annotations

import re

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.values import Const, Items, Value, text_of
from leakcheck.flow.effects.invocation import EFFECTS, Invocation, effect
from leakcheck.flow.effects.tables import picking, stacking
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.flow.language.scalars import length_of
from leakcheck.record.amounts import Amount

_BOUND = r"(-?\d[\d_]{0,18}%?)?"
_SLICE = re.compile(rf"([\w.]+)\[{_BOUND}:{_BOUND}\](?:\(\w+\))?")


@effect("load_parts", "Reads named parts of a data set, or slices of them.", "path:0", "form part variant")
def _load_parts(call: Invocation) -> Value:
    given = call.given("part")
    if type(given) is Items:
        return Items([_sum_of_parts(call, each) for each in given.items], exact=given.exact)
    return _sum_of_parts(call, given or Value())


def _sum_of_parts(call: Invocation, wanted: Value) -> Data:
    if (text := text_of(wanted)) is None:
        return _whole(call, wanted)
    parts = [_part(call, term) for term in "".join(text.split()).split("+")]
    return parts[0] if len(parts) == 1 else stacking.concatenated(call.run, parts, call.name)


def _part(call: Invocation, term: str) -> Data:
    if not (sliced := _SLICE.fullmatch(term)):
        return _whole(call, Const(term))
    data = _whole(call, Const(sliced[1]))
    lower, upper = (_position(call.run, data, bound) for bound in sliced.group(2, 3))
    for rest in ((None, lower), (upper, None)):
        picking.between(call.run, data, *rest)  # what lies around it is a part too, loaded or not
    return picking.between(call.run, data, lower, upper)


def _whole(call: Invocation, name: Value) -> Data:
    entry = call.entry._replace(role="load", args=call.entry.args | {"part": ("part",)})
    arguments = call.arguments._replace(keywords=call.arguments.keywords | {"part": name})
    return as_data(call.run, EFFECTS["load"](Invocation(call.run, entry, call.name, arguments)))


def _position(run: Interpreter, data: Data, bound: str | None) -> Amount | None:
    if bound is None or data.rows is None or not (number := int(bound.rstrip("%").replace("_", ""))):
        return None
    return length_of(run, data.rows).scaled(number / 100) if bound.endswith("%") else Amount.of(number)
