"""Random numbers for lanes: 16 of NumPy's SFC64 streams, advanced side by side."""

import math
from math import log, sqrt
from typing import Any

import numpy as np

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.bundle import Bundle, Ints1, Lanes1, Words1
from affectdyn.engines.multilevel.kernels.functions import factor, sine, solve_lower, solve_upper
from affectdyn.engines.multilevel.kernels.lanes import LANES, Lanes, Words, any_lane, from_bits, where

_NORMAL, _EXPONENTIAL = 0, 1
_BITS_OF_ONE = 0x3FF0000000000000


class Random(Bundle):
    state: Words1
    spare: Lanes1  # a vector of normals and one of exponentials, handed out singly
    left: Ints1


def seeded(seed: np.random.SeedSequence) -> Random:
    state = np.tile(np.array([0, 0, 0, 1], np.uint64)[:, None], LANES)
    state[:3] = seed.generate_state(3 * LANES, np.uint64).reshape(3, LANES)
    return Random(state=state, spare=np.zeros((2, LANES)), left=[0, 0])


@inline
def random_bits(random: Random) -> Words:
    state = random.state
    a, b, c, counter = state[0], state[1], state[2], state[3]
    bits = a + b + counter
    state[0] = b ^ (b >> 11)
    state[1] = c + (c << 3)
    state[2] = ((c << 24) | (c >> 40)) + bits
    state[3] = counter + 1
    return bits


@inline
def uniform(random: Random) -> Lanes:
    """Strictly between 0 and 1."""
    return from_bits((random_bits(random) >> 12) | (_BITS_OF_ONE + 1)) - 1


@routine
def exponential(random: Random) -> Lanes:
    return -log(uniform(random))


@routine
def normal(random: Random) -> Lanes:
    """Box and Muller (1958)."""
    return sqrt(2 * exponential(random)) * sine(math.pi * (uniform(random) - 0.5))


@routine
def gamma(random: Random, shape: Lanes) -> Lanes:
    """Marsaglia and Tsang (2000), for shapes of at least 1 and rate 1."""
    d = shape - 1 / 3
    draw = 0 * d
    while any_lane(draw == 0):
        x = normal(random)
        root = 1 + x / sqrt(9 * d)
        v = root * root * root
        accepted = -exponential(random) < x * x / 2 + d * (1 - v + log(v))
        draw = where(accepted & (draw == 0), d * v, draw)
    return draw


@routine
def _single(random: Random, kind: int) -> float:
    if random.left[kind] == 0:
        random.spare[kind] = normal(random) if kind == _NORMAL else exponential(random)
        random.left[kind] = LANES
    random.left[kind] -= 1
    return random.spare[kind, random.left[kind]]


@inline
def one_normal(random: Random) -> float:
    return _single(random, _NORMAL)


@inline
def one_exponential(random: Random) -> float:
    return _single(random, _EXPONENTIAL)


@routine
def draw_gaussian(random: Random, precision: Any, x: Any, n: int) -> None:
    """Replace the linear term x with a draw from N(inverse(precision) x, inverse(precision))."""
    factor(precision, n)
    solve_lower(precision, x, n)
    for i in range(n):
        x[i] += one_normal(random)
    solve_upper(precision, x, n)
