"""One sweep through the moves, and the kernels that Python calls."""

from affectdyn.engines.jit import inline, kernel
from affectdyn.engines.multilevel.kernels.carry import carried_log_likelihood, walk
from affectdyn.engines.multilevel.kernels.equations import is_open, predict
from affectdyn.engines.multilevel.kernels.lanes import where
from affectdyn.engines.multilevel.kernels.level2 import fill_means
from affectdyn.engines.multilevel.kernels.moments import log_likelihood, refresh
from affectdyn.engines.multilevel.kernels.move_carried_persons import carry_persons
from affectdyn.engines.multilevel.kernels.move_persons import update_persons
from affectdyn.engines.multilevel.kernels.move_population import update_population
from affectdyn.engines.multilevel.kernels.move_rows import update_approximate_row, update_linear_row
from affectdyn.engines.multilevel.kernels.move_scores import update_scores
from affectdyn.engines.multilevel.kernels.move_tails import update_tails
from affectdyn.engines.multilevel.kernels.move_together import move_common, move_together
from affectdyn.engines.multilevel.kernels.move_traits import draw_missing_outcome, update_traits
from affectdyn.engines.multilevel.kernels.state import NO_EFFECT, Chain, Readout, Record


@inline
def _times_due(chain: Chain, move: int) -> int:
    chain.steps.due[move] += chain.tuning.rate[move]
    times = int(chain.steps.due[move])
    chain.steps.due[move] -= times
    return times


@inline
def _approximate_rows(chain: Chain) -> None:
    eq = chain.equations
    for k in range(eq.person_outcomes, eq.effects if chain.timeline.noisy else eq.nonlinear):
        for _ in range(_times_due(chain, chain.tuning.first_special + 2 * k)):
            update_approximate_row(chain, k)


@inline
def _record(chain: Chain, record: Record, draw: int, person_draw: int) -> None:
    now, effects = chain.now, chain.equations.effects
    for k in range(effects):
        for p in range(len(now.gamma)):
            record.gamma[draw, p, k] = now.gamma[p, k]
        for m in range(effects):
            record.precision[draw, k, m] = now.precision[k, m]
    for k in range(len(now.theta[0])):
        record.common[draw, k] = now.theta[0, k, 0]
    if person_draw >= 0:
        for block in range(len(now.theta)):
            for k in range(effects):
                record.persons[person_draw, block, k] = now.theta[block, k]


@kernel
def run(chain: Chain, record: Record, draws: int, thin: int, done: int, person_thin: int) -> None:
    """Record `draws` draws, `thin` sweeps apart, with the persons in every `person_thin`-th of all."""
    eq, now, tuning, blocks = chain.equations, chain.now, chain.tuning, len(chain.now.theta)
    walked, person_draws = len(chain.timeline.kind) > 0, 0
    fill_means(chain, now)
    for sweep in range(draws * thin):
        for k in range(eq.effects):  # nothing else holds the lanes that pad the last block in place
            now.theta[blocks - 1, k] = where(
                chain.sample.present[blocks - 1] > 0, now.theta[blocks - 1, k], 0
            )

        # Moves that hold the latent scores fixed, and so can work from the moments.
        if eq.log_df != NO_EFFECT:
            update_tails(chain)
        for block in range(blocks):
            if chain.timeline.latent:
                update_scores(chain, block)
            if walked or sweep == 0:
                refresh(chain, now, block, True)
            update_persons(chain, block)
        for k in range(eq.nonlinear, eq.effects):
            for _ in range(
                1 if chain.timeline.noisy else 1 + _times_due(chain, tuning.first_special + 2 * k)
            ):
                update_linear_row(chain, k - eq.nonlinear)
        update_population(chain)
        if len(chain.sample.trait_precision):
            update_traits(chain)
        for k in range(eq.person_outcomes):
            draw_missing_outcome(chain, k)
        for block in range(blocks):
            now.log_likelihood[block] = log_likelihood(now.system[block], now.theta[block], eq.nonlinear)
        if not chain.timeline.noisy:
            _approximate_rows(chain)
        for move in range(tuning.first_walking):
            for _ in range(_times_due(chain, move)):
                move_common(chain, move)

        # Moves that carry the latent scores along.
        person_moves = _times_due(chain, len(tuning.rate) - 1)
        any_due = person_moves > 0
        for move in range(
            tuning.first_walking, len(tuning.kind) if chain.timeline.noisy else tuning.first_special
        ):
            any_due |= chain.steps.due[move] + tuning.rate[move] >= 1
        for block in range(blocks if walked and any_due else 0):
            if chain.timeline.latent:
                now.log_likelihood[block] = carried_log_likelihood(chain, now, block, True)
            for _ in range(person_moves):
                carry_persons(chain, block)
        for move in range(tuning.first_walking, tuning.first_special):
            for _ in range(_times_due(chain, move)):
                move_together(chain, move)
        if chain.timeline.noisy:
            _approximate_rows(chain)

        if (sweep + 1) % thin == 0:
            with_persons = (done + sweep // thin) % person_thin == 0
            _record(chain, record, sweep // thin, person_draws if with_persons else -1)
            person_draws += with_persons


@kernel
def replay(chain: Chain, find_positions: bool, readout: Readout) -> None:
    """Walk every block once; when finding positions, also note each occasion's SDs and open gates."""
    for block in range(len(chain.now.theta)):
        chain.now.log_likelihood[block] = walk(chain, chain.now, block, find_positions)
        first, stop = chain.timeline.first_step[block], chain.timeline.first_step[block + 1]
        for step in range(first + chain.equations.horizon, stop if find_positions else first):
            for c in range(chain.equations.outcomes):
                readout.sd[step, c] = predict(chain, chain.now.theta[block], step, step - first, c)[1]
            for gate in range(len(readout.open[step])):
                readout.open[step, gate] = where(is_open(chain, gate, step - first), 1, 0)
