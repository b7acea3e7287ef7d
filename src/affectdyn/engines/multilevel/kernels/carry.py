"""The likelihood with the latent scores carried along by the parameters.

Held fixed, the many scores under a floor pin a person's parameters down far more than the data do.
So each open-ended latent score is held at its *position* in its predicted distribution instead, and
moves when the prediction does. A missing score's position is its standardised innovation. For a score
`depth` SDs beyond a bound that the prediction lies `reach` SDs beyond,

    position = depth - reach - SOFTNESS / depth,

which maps the half-line onto the whole line much as a quantile would, and needs only a square root. Under
measurement error the position is the standardised place in the score's guide.
"""

from math import inf, log, sqrt

from affectdyn.engines.jit import inline, routine
from affectdyn.engines.multilevel.kernels.equations import (
    derive,
    equilibrium,
    load_block,
    predict,
    remember,
    squared_error,
    whitener_determinant,
)
from affectdyn.engines.multilevel.kernels.functions import clip
from affectdyn.engines.multilevel.kernels.lanes import Lanes, any_lane, where
from affectdyn.engines.multilevel.kernels.moments import assemble, log_likelihood, look_up
from affectdyn.engines.multilevel.kernels.noise import guide, log_recording, look_ahead
from affectdyn.engines.multilevel.kernels.state import GIVEN, Chain, State

SOFTNESS = 0.6
SHALLOWEST = 1e-15  # for a score that rounding has put on its bound


@inline
def _place_in_prediction(
    chain: Chain, state: State, step: int, c: int, level: Lanes, mean: Lanes, sd: Lanes, find_position: bool
) -> tuple[Lanes, Lanes]:
    """A score's deviation, and the factor that turns its standardised density into that of its position."""
    timeline = chain.timeline
    below, above = timeline.lower[step, c] == -inf, timeline.upper[step, c] == inf
    censored, score = below ^ above, chain.now.scores[step, c]
    if not any_lane(below | above):
        state.scores[step, c] = score
        return score - level, 1 / sd
    bound = where(below, timeline.upper[step, c], timeline.lower[step, c]) - level
    outward = where(below, -sd, sd)
    per_outward = where(below, -1, 1) * (1 / sd)
    reach = (mean - bound) * per_outward
    if find_position:
        depth = clip((score - level - bound) * per_outward, SHALLOWEST, inf)
        innovation = (score - level - mean) * abs(per_outward)
        chain.carried[step, c] = where(censored, depth - reach - SOFTNESS / depth, innovation)
    position = chain.carried[step, c]
    root = sqrt((position + reach) * (position + reach) + 4 * SOFTNESS)
    far = (abs(position + reach) + root) / 2
    depth = where(position + reach > 0, far, SOFTNESS / far)  # the form that does not cancel
    deviation = where(censored, bound + outward * depth, mean + sd * position)
    state.scores[step, c] = where(below | above, level + deviation, score)
    slope = where(censored, depth / root, where(below, 1, abs(per_outward)))
    return where(below | above, deviation, score - level), slope


@routine
def _place_in_guide(
    chain: Chain, state: State, step: int, t: int, c: int, level: Lanes, mean: Lanes, sd: Lanes, find: bool
) -> tuple[Lanes, Lanes]:
    centre, width = guide(chain, step, t, c, level, mean, sd)
    if find:
        chain.carried[step, c] = (chain.now.scores[step, c] - level - centre) / width
    deviation = centre + width * chain.carried[step, c]
    state.scores[step, c] = where(chain.timeline.kind[step] == GIVEN, 0, level + deviation)
    return deviation, width / sd


@routine
def walk(chain: Chain, state: State, block: int, find_positions: bool) -> Lanes:
    """The log density of a block's recorded scores and latent positions.

    Either the positions are found from the current scores, or the scores of `state` from the positions.
    """
    eq, timeline, work = chain.equations, chain.timeline, chain.work
    theta = state.theta[block]
    first, length = load_block(chain, theta, block)
    if timeline.noisy:
        look_ahead(chain, theta, first, length)
    density, jacobian, rows = 0.0, 1.0, 0.0
    for t in range(eq.horizon, length):
        step = first + t
        modelled = timeline.kind[step] != GIVEN
        for c in range(eq.outcomes):
            level = equilibrium(chain, theta, step, c)
            mean, sd = predict(chain, theta, step, t, c)
            if timeline.noisy:
                deviation, slope = _place_in_guide(chain, state, step, t, c, level, mean, sd, find_positions)
                density += where(modelled, log_recording(chain, step, c, level + deviation), 0)
            else:
                deviation, slope = _place_in_prediction(
                    chain, state, step, c, level, mean, sd, find_positions
                )
            work.series[t, c] = deviation
            work.error[c] = (deviation - mean) * (1 / sd)
            jacobian = where(modelled, jacobian * slope, jacobian)
        remember(chain, step, t)
        density -= where(modelled, squared_error(chain) / 2, 0)
        rows += where(modelled, 1, 0)
        if t % 8 == 0:
            density, jacobian = density + log(jacobian), 1.0
    return density + log(jacobian) + rows * log(whitener_determinant(chain))


@routine
def carried_log_likelihood(chain: Chain, state: State, block: int, find_positions: bool) -> Lanes:
    """Add the tabled occasions to `walk`. Without a timeline, the block's moments are left complete."""
    theta, moments, system = state.theta[block], state.moments[block], state.system[block]
    density = 0.0
    if len(chain.timeline.kind):
        density += walk(chain, state, block, find_positions)
    else:
        derive(chain, theta)
    if chain.table.used:
        look_up(chain, theta, block, moments)
        assemble(chain, theta, moments, system)
        density += log_likelihood(system, theta, chain.equations.nonlinear)
    return density
