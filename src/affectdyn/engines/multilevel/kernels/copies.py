"""Copying between a chain's current state and its trial."""

from typing import Any

from affectdyn.engines.jit import routine
from affectdyn.engines.multilevel.kernels.functions import copy
from affectdyn.engines.multilevel.kernels.state import Chain, State


@routine
def copy_rows(source: Any, target: Any) -> None:
    for i in range(len(source)):
        copy(source[i], target[i])


@routine
def copy_parameters(source: State, target: State) -> None:
    copy_rows(source.gamma, target.gamma)
    copy_rows(source.precision, target.precision)
    copy_rows(source.psi, target.psi)
    copy_rows(source.mean, target.mean)
    copy_rows(source.theta, target.theta)


@routine
def keep_likelihood(chain: Chain) -> None:
    copy(chain.trial.log_likelihood, chain.now.log_likelihood)
    for block in range(len(chain.now.theta)):
        copy_rows(chain.trial.system[block], chain.now.system[block])


@routine
def keep_trial(chain: Chain) -> None:
    """Accept all of the trial but its latent scores."""
    copy_parameters(chain.trial, chain.now)
    copy_rows(chain.trial.moments, chain.now.moments)
    keep_likelihood(chain)
