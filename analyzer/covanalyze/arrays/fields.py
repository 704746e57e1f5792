"""Finite fields, as addition and multiplication tables."""

from dataclasses import dataclass
from functools import cache
from itertools import count, product

import numpy as np

from covanalyze.arrays.tuples import Numbers


@dataclass(frozen=True, slots=True)
class FiniteField:
    """The elements are 0..order-1; 0 and 1 are the field's own."""

    order: int
    plus: Numbers
    times: Numbers
    negative: Numbers


def prime_powers(number: int) -> list[tuple[int, int]]:
    """The number's factors, as (prime, exponent)."""
    factors = []
    for prime in range(2, number + 1):
        exponent = 0
        while number % prime == 0:
            number //= prime
            exponent += 1
        if exponent:
            factors.append((prime, exponent))
    return factors


@cache
def field_of_at_least(size: int) -> FiniteField:
    order = next(order for order in count(size) if len(prime_powers(order)) == 1)
    [(prime, degree)] = prime_powers(order)
    # An element is a polynomial whose coefficients are its digits in base `prime`.
    places = prime ** np.arange(degree)
    digits = np.arange(order)[:, None] // places % prime
    plus = (digits[:, None] + digits[None]) % prime @ places
    for modulus in product(range(prime), repeat=degree):  # x**degree, in lower powers
        shifted, total = digits, np.zeros((order, order, degree), np.intp)
        for power in range(degree):
            total += shifted[:, None] * digits[None, :, power, None]
            carry = shifted[:, -1:] * np.array(modulus)
            shifted = (np.pad(shifted[:, :-1], ((0, 0), (1, 0))) + carry) % prime
        times = total % prime @ places
        if times[1:, 1:].all():  # no zero divisors: the modulus is irreducible
            return FiniteField(order, plus, times, plus.argmin(axis=1))
    raise AssertionError("every degree has an irreducible polynomial")
