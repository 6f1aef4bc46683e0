"""Amounts agree with real arithmetic.

They assume that every symbol is positive, and keep weights to nine places. The random amounts have weights in
quarters, which floats hold exactly, and stay within the limits on terms and degree.
"""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from real_rows import value_of
from soundness import seeded

from leakcheck.record.amounts import ONE, ZERO, Amount

N, K = Amount.unknown(), Amount.unknown()
[n], [k] = N.symbols(), K.symbols()
quarters = st.integers(-12, 12).map(lambda count: count / 4)
weights = st.tuples(quarters, quarters, quarters, quarters)
values = st.fixed_dictionaries({n: st.integers(1, 1000), k: st.integers(1, 1000)})


def polynomial(weights, values):
    """`a + b*n + c*k + d*n*k`, as an amount and as a number."""
    a, b, c, d = weights
    amount = Amount.of(a).plus(N.scaled(b)).plus(K.scaled(c)).plus(N.times(K).scaled(d))
    return amount, a + b * values[n] + c * values[k] + d * values[n] * values[k]


@seeded
@given(weights, weights, quarters, values)
def test_arithmetic_and_signs_agree_with_real_numbers(first, second, factor, values):
    (a, x), (b, y) = polynomial(first, values), polynomial(second, values)
    results = [(a, x), (a.plus(b), x + y), (a.minus(b), x - y), (a.times(b), x * y), (a.scaled(factor), x * factor)]
    for amount, real in results:
        assert value_of(amount, values) == real
        assert amount.sign() in (None, (real > 0) - (real < 0))
        assert amount.constant() in (None, real)


@seeded
@given(weights, weights, values)
def test_equal_polynomials_are_equal_amounts(first, second, values):
    (a, _), (b, _) = polynomial(first, values), polynomial(second, values)
    assert a.plus(b) == b.plus(a)
    assert a.times(b) == b.times(a)
    assert a.plus(b).minus(b) == a
    assert a.times(b.plus(ONE)) == a.times(b).plus(a)
    assert a.minus(a) == ZERO


@seeded
@given(weights, values)
def test_weights_of_one_sign_give_that_sign(weights, values):
    amount, real = polynomial([abs(weight) for weight in weights], values)
    assert amount.sign() == (real > 0)
    assert ZERO.minus(amount).sign() == -(real > 0)


@seeded
@given(weights, quarters, values)
def test_a_symbol_is_replaced_and_its_slope_read(weights, factor, values):
    amount, real = polynomial(weights, values)
    _, replaced = polynomial(weights, values | {k: values[n] * factor})
    _, next_one = polynomial(weights, values | {k: values[k] + 1})
    assert value_of(amount.at(k, N.scaled(factor)), values) == replaced
    assert value_of(amount.slope(k), values) == next_one - real


@pytest.mark.parametrize("percent", [1, 10, 20, 30, 33, 70, 85])
def test_a_share_and_the_rest_make_the_whole(percent):
    assert N.scaled(1 - percent / 100) == N.scaled((100 - percent) / 100) == N.minus(N.scaled(percent / 100))


def test_a_negative_amount_of_high_degree_is_not_positive():
    assert N.times(N).times(N).times(N).times(N.scaled(-1)).sign() != 1


def test_a_squared_symbol_is_replaced_twice():
    assert K.times(K).at(k, Amount.of(3)).constant() in (None, 9)


def test_six_sixths_are_no_more_than_the_whole():
    assert N.scaled(1 / 6).scaled(6).minus(N).sign() in (None, 0)
