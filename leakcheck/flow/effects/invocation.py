"""One call of a library function or method, with its arguments read as its table entry says."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from leakcheck.flow.domain.data import Data, Rowless
from leakcheck.flow.domain.objects import Estimator
from leakcheck.flow.domain.tables import identify
from leakcheck.flow.domain.values import Arguments, Const, Handle, Items, Value, text_of
from leakcheck.flow.language.conversion import as_data
from leakcheck.flow.language.interpreter import Interpreter
from leakcheck.knowledge import Entry
from leakcheck.knowledge.roles import ROLES, Role

# Arguments and options that several roles have.
FIT = "data:0:X:x target:1:y"
STEERED = "validation watched watched_features stops stops_on_any mode validation_share class_weight continues"
MADE = (
    "class_weight accumulates inference unsupervised keeps_columns keeps_frame columns holds_data "
    "fits_at_once formula function data target fits_copy input_columns output_columns label_column "
    "bounds shifts limited iterates transforms_target forecasts past index_columns saves_to prefit "
    "transductive refuses_unseen width_varies repeatable"
)


SPLITTER = "shuffle grouped stratified forward predefined"


class Invocation:
    """A method of data has its receiver as argument 0; any other method has it as `receiver`."""

    def __init__(
        self, run: Interpreter, entry: Entry, name: str, arguments: Arguments, receiver: Value | None = None
    ) -> None:
        self.run = run
        self.entry = entry
        self.name = name
        self.arguments = arguments
        self.receiver = receiver

    def given(self, slot: str) -> Value | None:
        positional, keywords, _ = self.arguments
        for place in self.entry.places(slot):
            if isinstance(place, str):
                value = keywords.get(place)
            else:
                value = positional[place] if place < len(positional) else None
            if value is not None and (type(value) is not Const or value.value is not None):
                return value
        return None

    def get(self, slot: str) -> Value | None:
        value = self.given(slot)
        if value is None and slot in self.entry.defaults:
            return Const(self.entry.defaults[slot])
        return value

    def constant(self, slot: str) -> object:
        value = self.get(slot)
        return value.value if type(value) is Const else None

    def flag(self, slot: str) -> bool | None:
        """None where the value cannot be known."""
        value = self.given(slot)
        if value is None:
            return bool(self.entry.defaults.get(slot))
        return bool(value.value) if type(value) is Const and not value.assumed else None

    def words(self, slot: str) -> list[str]:
        return str(self.constant(slot) or "").split()

    def estimator(self) -> Estimator:
        """The receiver, for a role that only estimators have."""
        assert type(self.receiver) is Estimator
        return self.receiver

    def handle(self) -> Handle:
        assert type(self.receiver) is Handle
        return self.receiver

    def subject(self) -> Value:
        """The `data` argument, under whatever keyword it came."""
        value = self.given("data")
        if value is None:
            candidates = (value for value in self.arguments.values() if isinstance(value, Data | Items))
            value = next(candidates, None)
        return Rowless(self.arguments.marks()) if value is None else value

    def data(self) -> Data:
        return as_data(self.run, self.subject())

    def table(self, slot: str) -> Data | None:
        value = self.given(slot)
        return None if value is None else as_data(self.run, value)

    def labels(self) -> Data | None:
        name = text_of(self.given("target"))
        target = self.table("target") if name is None else self.data().column(name)
        return target and identify(target)

    def apply(self, function: Value, *values: Value) -> Value:
        """Call a function that the library was handed."""
        node = self.run.node
        result = self.run.call(function, Arguments.of(*values))
        self.run.node = node
        return result

    def others(self) -> list[Value]:
        """Every argument but `data`."""
        subject = self.given("data")
        return [value for value in self.arguments.values() if value is not subject]


Effect = Callable[[Invocation], Value]
EFFECTS: dict[str, Effect] = {}


F = TypeVar("F", bound=Effect)


def effect(
    role: str,
    summary: str,
    arguments: str = "data:0",
    options: str = "",
    receivers: tuple[str, ...] = (),
    *,
    looks: bool = False,
) -> Callable[[F], F]:
    """Declare a role, with the function that gives it its meaning."""

    def register(function: F) -> F:
        ROLES[role], EFFECTS[role] = Role(summary, arguments, options, receivers, looks), function
        return function

    return register
