"""One Metropolis proposal for every job: a Crank-Nicolson step around a learned Student-t shape.

With z a parameter standardised by what warm-up saw, z' = (1 - step) z + noise leaves a t distribution
unchanged (Grumitt, Karamanis and Seljak 2024). A small step is a random walk; where the posterior
resembles the t shape the step adapts upwards, until successive draws are independent.
"""

from math import log, nan, sqrt
from typing import Any

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.functions import clip
from affectdyn.engines.multilevel.kernels.lanes import Lanes, Mask, where
from affectdyn.engines.multilevel.kernels.randomness import exponential, one_exponential, one_normal
from affectdyn.engines.multilevel.kernels.state import Chain

DF = 5
SMALLEST_STEP, LARGEST_STEP = 1e-9, 1.3
ACCEPTANCE, JOINT_ACCEPTANCE = 0.45, 0.28


@inline
def noise_sd(step: Any, squares: Any, chi_square: Any) -> Any:
    """The SD of the noise, given z'z and a chi-square draw on DF + dimension degrees of freedom."""
    return sqrt(step * (2 - step) * (DF + squares) / chi_square)


@inline
def log_correction(squares: Any, new_squares: Any, dimension: int) -> Any:
    """log q(z | z') - log q(z' | z)."""
    return (DF + dimension) / 2 * log((DF + new_squares) / (DF + squares))


@routine
def propose(chain: Chain, move: int, value: float) -> tuple[float, float]:
    """A change of one population parameter, and the correction to its acceptance ratio."""
    random, step, spread = chain.random, chain.steps.move[move], chain.tuning.spread[move]
    z = (value - chain.tuning.centre[move]) / spread
    chi_square = 2 * (one_exponential(random) + one_exponential(random) + one_exponential(random))
    new = (1 - step) * z + noise_sd(step, z * z, chi_square) * one_normal(random)
    return (new - z) * spread, log_correction(z * z, new * new, 1)


@routine
def propose_scaling(chain: Chain, move: int, precision: float) -> tuple[float, float]:
    """The log of a factor for an SD, and the correction for a ratio of densities of the log SD.

    The step is taken on the SD itself: near zero its posterior is bell-shaped, and that of its log is not.
    """
    sd = 1 / sqrt(precision)
    change, correction = propose(chain, move, sd)
    log_factor = log(1 + change / sd) if change > -sd else nan
    return log_factor, correction - log_factor


@routine
def accept(chain: Chain, move: int, log_ratio: float) -> bool:
    """The Metropolis decision; a NaN ratio is a rejection."""
    accepted = log_ratio > -one_exponential(chain.random)
    step = chain.steps.move[move] * (1 + chain.steps.gain[0] * (accepted - chain.tuning.acceptance[move]))
    chain.steps.move[move] = min(max(step, SMALLEST_STEP), LARGEST_STEP)
    return accepted


@routine
def accept_persons(chain: Chain, block: int, move: int, log_ratio: Lanes, aim: float) -> Mask:
    accepted = log_ratio > -exponential(chain.random)
    step = chain.steps.person[block, move] * (1 + chain.steps.gain[0] * (where(accepted, 1, 0) - aim))
    chain.steps.person[block, move] = clip(step, SMALLEST_STEP, LARGEST_STEP)
    return accepted
