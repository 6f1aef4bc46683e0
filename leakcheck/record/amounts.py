"""Symbolic numbers: polynomials over lengths, loop counters and other unknown positive quantities."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from leakcheck.record.frozen import Frozen

if TYPE_CHECKING:
    from leakcheck.record.places import Loop

_serials = count()
_NEARLY_ONE = 0.99
_MOST_TERMS = 12
_HIGHEST_DEGREE = 4


class Symbol(Frozen):
    serial: int
    loop: Loop | None = None
    """The loop whose counter it is."""
    bounds: tuple[Amount, Amount] | None = None
    """Of the `range` that it counts through."""
    is_length: bool = False


Monomial = tuple[Symbol, ...]


class Amount(NamedTuple):
    terms: frozenset[tuple[Monomial, float]]

    @staticmethod
    def of(number: float) -> Amount:
        return Amount(frozenset({((), float(number))} if number else ()))

    @staticmethod
    def unknown(
        loop: Loop | None = None, bounds: tuple[Amount, Amount] | None = None, is_length: bool = False
    ) -> Amount:
        """A new quantity; with a loop, that loop's counter."""
        return Amount(frozenset({((Symbol(next(_serials), loop, bounds, is_length),), 1.0)}))

    def plus(self, other: Amount) -> Amount:
        if not self.terms or not other.terms:
            return self if self.terms else other
        return _collect(iter((*self.terms, *other.terms)))

    def minus(self, other: Amount) -> Amount:
        return self.plus(other.scaled(-1))

    def scaled(self, factor: float) -> Amount:
        return _collect((monomial, weight * factor) for monomial, weight in self.terms)

    def times(self, other: Amount) -> Amount:
        return _collect(
            (tuple(sorted(left + right, key=lambda symbol: symbol.serial)), left_weight * right_weight)
            for left, left_weight in self.terms
            for right, right_weight in other.terms
        )

    def sign(self) -> int | None:
        signs = {1 if weight > 0 else -1 for _, weight in self.terms}
        return 0 if not signs else signs.pop() if len(signs) == 1 else None

    def constant(self) -> float | None:
        return None if any(monomial for monomial, _ in self.terms) else sum(weight for _, weight in self.terms)

    def symbols(self) -> list[Symbol]:
        found = {symbol for monomial, _ in self.terms for symbol in monomial}
        return sorted(found, key=lambda symbol: symbol.serial)

    def counter(self) -> Symbol | None:
        """The counter of the innermost loop that this amount moves with."""
        counters = [symbol for monomial, _ in self.terms for symbol in monomial if symbol.loop]
        return max(counters, key=lambda symbol: symbol.serial) if counters else None

    def slope(self, symbol: Symbol) -> Amount:
        return _collect(
            (monomial[: monomial.index(symbol)] + monomial[monomial.index(symbol) + 1 :], weight)
            for monomial, weight in self.terms
            if symbol in monomial
        )

    def at(self, symbol: Symbol, value: Amount) -> Amount:
        slope = self.slope(symbol)
        return self.without(symbol).plus((slope.at(symbol, value) if symbol in slope.symbols() else slope).times(value))

    def reaches_end(self) -> bool:
        """Whether it is about a whole table's length."""
        return any(weight > _NEARLY_ONE and any(s.is_length for s in monomial) for monomial, weight in self.terms)

    def without(self, symbol: Symbol) -> Amount:
        return Amount(frozenset(term for term in self.terms if symbol not in term[0]))


ZERO, ONE = Amount.of(0), Amount.of(1)


def _collect(terms: Iterator[tuple[Monomial, float]]) -> Amount:
    weights: dict[Monomial, float] = {}
    for monomial, weight in terms:
        weights[monomial] = weights.get(monomial, 0.0) + weight
    if len(weights) > _MOST_TERMS or any(len(monomial) > _HIGHEST_DEGREE for monomial in weights):
        return Amount.unknown().minus(Amount.unknown())  # of either sign
    # Rounding makes `1 - 0.8` the same amount as `0.2`.
    return Amount(frozenset([(m, round(w, 9) if w % 1 else w) for m, w in weights.items() if abs(w) > 1e-7]))
