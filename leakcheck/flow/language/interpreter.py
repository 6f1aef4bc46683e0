"""The doors through which the parts of the interpreter reach one another, and the libraries."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

from leakcheck.flow.domain.data import Data
from leakcheck.flow.domain.objects import Estimator, Instance
from leakcheck.flow.domain.values import Arguments, Items, Library, Value
from leakcheck.flow.journal import Exit
from leakcheck.flow.state import State
from leakcheck.knowledge import Entry
from leakcheck.record.losses import Cause
from leakcheck.settings import Command
from leakcheck.syntax import Module, tree


class Libraries(Protocol):
    """All that the language asks about values that are not Python's own: tables, estimators and other objects."""

    def call(self, run: Interpreter, function: Value, arguments: Arguments) -> Value: ...

    def call_method(self, run: Interpreter, receiver: Value, name: str, arguments: Arguments) -> Value: ...

    def call_unknown(self, run: Interpreter, name: str, arguments: Arguments, cause: Cause = ...) -> Value: ...

    def call_own_method(
        self, run: Interpreter, instance: Instance, name: str, arguments: Arguments, follow: Callable[[], Value]
    ) -> Value: ...

    def call_inherited_method(
        self, run: Interpreter, instance: Instance, name: str, arguments: Arguments
    ) -> Value | None: ...

    def adopt(self, owner: Instance, value: Value) -> None: ...

    def construct_base(
        self, run: Interpreter, qualified: str, instance: Instance, arguments: Arguments
    ) -> Value | None: ...

    def get_attribute(self, run: Interpreter, owner: Value, name: str) -> Value: ...

    def set_attribute(self, run: Interpreter, owner: Value, name: str, value: Value) -> None: ...

    def get_item(self, run: Interpreter, owner: Data | Estimator, key: Value) -> Value: ...

    def set_item(self, run: Interpreter, data: Data, key: Value, value: Value) -> None: ...

    def delete_item(self, run: Interpreter, data: Data, key: Value) -> None: ...

    def unpack(self, run: Interpreter, data: Data, count: int) -> list[Value]: ...

    def binary(self, run: Interpreter, sign: str, left: Value, right: Value) -> Value: ...

    def compare(self, run: Interpreter, sign: str, left: Value, right: Value) -> Data: ...

    def invert(self, run: Interpreter, mask: Data) -> Data: ...

    def without_rows(self, run: Interpreter, data: Data, key: Value) -> Data: ...

    def appended(self, run: Interpreter, items: Items, added: Value) -> Value: ...


class Interpreter(State, ABC):
    libraries: Libraries

    @abstractmethod
    def evaluate(self, node: tree.Expression) -> Value: ...

    @abstractmethod
    def execute(self, body: list[tree.Statement]) -> Exit: ...

    @abstractmethod
    def call(self, function: Value, arguments: Arguments) -> Value: ...

    @abstractmethod
    def call_method(self, receiver: Value, name: str, arguments: Arguments) -> Value: ...

    @abstractmethod
    def attribute(self, owner: Value, name: str) -> Value: ...

    @abstractmethod
    def run_script(self, module: Module, commands: Sequence[Command] = ()) -> None:
        """By default, as the project's pipeline files run it."""

    def applied(self, entry: Entry, arguments: Arguments, result: Value) -> None:
        """A library's call gave this result."""

    def call_library(self, name: str, arguments: Arguments) -> Value:
        return self.libraries.call(self, Library(name), arguments)
