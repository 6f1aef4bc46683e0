"""Values that the user's own code defines, and estimators."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING

from leakcheck.flow.domain.values import Arguments, Items, Library, Value
from leakcheck.record.events import Choice, Fit, Model, Step
from leakcheck.record.places import Moment
from leakcheck.record.provenance import NO_MARKS, Event, Marks
from leakcheck.record.rows import Part
from leakcheck.syntax import Module, tree

if TYPE_CHECKING:
    from leakcheck.flow.domain.data import Data
    from leakcheck.flow.effects.invocation import Invocation


class Store(dict[str, Value]):
    """The variables of a call or the attributes of an instance."""

    __slots__ = ("born",)

    def __init__(self, born: int) -> None:
        self.born = born


class Scope:
    def __init__(self, module: Module, parent: Scope | None = None, born: int = 0) -> None:
        self.module = module
        self.parent = parent
        self.top: Scope = parent.top if parent else self
        self.names: dict[str, Value] = Store(born)
        self.declared: dict[str, Scope] = {}
        """Where `global` and `nonlocal` names live."""
        self.reassigned: dict[str, bool] = {}
        """Globals that functions assign, and whether the module had given each a value of its own."""
        self.starred: list[Value] = []


class Closure(Value):
    owner: Class | None = None
    binds: str = "instance"
    """`instance`, `class`, `static` or `property`."""

    def __init__(self, function: tree.Function, scope: Scope, defaults: dict[str, Value]) -> None:
        self.function = function
        self.scope = scope
        self.defaults = defaults


class Partial(Value):
    """A callable with some arguments already given: a bound method too."""

    def __init__(self, function: Value, arguments: Arguments) -> None:
        self.function = function
        self.arguments = arguments


class Method(Value):
    """A method of a value that is not the user's own, not yet called."""

    def __init__(self, receiver: Value, name: str) -> None:
        self.receiver = receiver
        self.name = name


class Class(Value):
    instantiated = False

    def __init__(self, name: str, bases: list[Value], names: dict[str, Value], fields: list[str]) -> None:
        self.name = name
        self.names = names
        self.changing: dict[str, bool] = {}
        """Whether a method other than the constructor assigns an attribute."""
        inherited = [ancestor for base in bases if isinstance(base, Class) for ancestor in base.lineage]
        # Keeping each ancestor's last place gives Python's order for diamonds.
        self.lineage: list[Class] = [self, *reversed(dict.fromkeys(reversed(inherited)))]
        self.foreign_bases: list[Value] = [
            foreign for base in bases for foreign in (base.foreign_bases if isinstance(base, Class) else [base])
        ]
        self.fields: list[str] = list(dict.fromkeys([*(f for a in self.lineage[:0:-1] for f in a.fields), *fields]))
        self.annotations: dict[str, tuple[Scope, tree.Annotation]] = {
            name: each for ancestor in self.lineage[:0:-1] for name, each in ancestor.annotations.items()
        }

    def find(self, name: str, after: Class | None = None) -> Value | None:
        for ancestor in self.lineage[self.lineage.index(after) + 1 :] if after in self.lineage else self.lineage:
            if name in ancestor.names:
                return ancestor.names[name]
        return None


class Instance(Value):
    delegate: Value | None = None
    """The library object that it is through a base class, or the model that it acts as."""
    part: Part | None = None
    """What the rows that it gives are called."""

    def __init__(self, of: Class, born: int, arguments: Arguments) -> None:
        self.arguments = arguments
        self.of = of
        self.born = born
        self.attributes: dict[str, Value] = Store(born)

    def children(self) -> list[Value]:
        return [*self.attributes.values()] if self.of.fields else []

    def copied(self) -> Instance:
        twin = copy.copy(self)
        twin.attributes = dict(self.attributes)
        return twin


class Super(Value):
    def __init__(self, instance: Instance, after: Class | None) -> None:
        self.instance = instance
        self.after = after


class Weights(Value):
    """Trainable state, which networks can share."""

    fits: tuple[Fit, ...] = ()
    learned: Marks = NO_MARKS
    frozen = False
    restored = False
    """Saved weights were loaded, so the next training starts afresh."""

    def __init__(self, at: Moment) -> None:
        self.at = at


class Layer(Event):
    """Marks what came from these weights and no rows: a symbolic tensor, or a table of embeddings."""

    weights: Weights
    network: Estimator


class Estimator(Value):
    """Anything that is fitted. `own` holds the choices that went into its settings."""

    fits: tuple[Fit, ...] = ()
    step: Step | None = None
    learned: Marks = NO_MARKS
    is_argument = False
    trained_on: Data | None = None
    best: Value | None = None
    """A search's refitted winner."""
    choice: Choice | None = None
    input_key: Value | None = None
    ignored_key: Value | None = None
    target_key: Value | None = None
    """Where it was given one table, the columns that it was told to read."""
    listed: tuple[Items, list[Value]] | None = None
    """The list of its parts that the code was handed, and what was in it then."""
    checkpoint: Choice | None = None
    """A choice of epoch that takes effect only if the saved weights are loaded."""

    def __init__(self, name: str, role: str, at: Moment, made: Invocation | None = None) -> None:
        self.name = name
        self.role = role
        self.at = at
        self.made = made
        self.library = made.entry.library if made else ""
        self.model = Model(name, at.serial, name)
        self.settings: dict[str, Value] = {}
        self.parts: list[tuple[Value, Value | None]] = []
        """Inner estimators, each with the columns that it is given."""
        self.weights: list[Weights] = []

    def option(self, slot: str) -> bool:
        return bool(self.made and self.made.flag(slot))

    def history(self) -> tuple[Fit, ...]:
        """Every fit that the present state depends on."""
        shared = {fit for weights in self.weights if not weights.frozen for fit in weights.fits}
        return tuple(sorted(shared.union(self.fits), key=lambda fit: fit.at.serial))


def is_callable(value: Value | None) -> bool:
    return isinstance(value, (Closure, Partial, Method, Library, Class, Instance))
