"""Where each person and occasion lies in the kernels' arrays."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.engines.multilevel.kernels.lanes import LANES
from affectdyn.engines.multilevel.kernels.state import Sample, Timeline
from affectdyn.models.multilevel.observations import Observations
from affectdyn.models.multilevel.runs import GIVEN, SCORED


def touching_latent(data: Observations) -> Bools:
    """The modelled rows whose likelihood involves a latent score."""
    latent = np.less(*data.bounds).any(axis=1)
    touching = latent.copy()
    for lag in range(1, data.horizon + 1):
        touching |= np.roll(latent, lag) & (data.kind == SCORED)
    return touching & (data.kind != GIVEN)


@dataclass(frozen=True)
class Layout:
    """Puts the `walked` rows on the timeline, each behind the rows that it is predicted from.

    Persons with similar lengths share a block, since a block takes as long as its longest.
    """

    data: Observations
    walked: Bools

    @cached_property
    def rows(self) -> Ints:
        needed = self.walked | bool(self.data.externals.inputs)  # a trace is made of all earlier inputs
        for lag in range(1, self.data.horizon + 1):
            needed |= np.roll(self.walked & (self.data.kind == SCORED), -lag)
        return np.flatnonzero(needed)

    @cached_property
    def lengths(self) -> Ints:
        return np.bincount(self.data.person[self.rows], minlength=len(self.data.study.ids))

    @cached_property
    def seat(self) -> Ints:
        """Each person's block * LANES + lane."""
        return np.argsort(np.argsort(-self.lengths, kind="stable"))

    @property
    def blocks(self) -> int:
        return -(-len(self.seat) // LANES)

    def persons_in(self, block: int) -> Ints:
        return np.argsort(self.seat)[block * LANES :][:LANES]

    @cached_property
    def first_step(self) -> Ints:
        longest = self.by_block(self.lengths).max(axis=-1).astype(np.int64)
        # An even number of steps lets the cross-products take two at a time.
        steps = np.where(longest > 0, self.data.horizon + longest + longest % 2, 0)
        return np.concatenate([[0], np.cumsum(steps)])

    @cached_property
    def places(self) -> tuple[Ints, Ints]:
        """The step and the lane of each of `rows`."""
        person = self.data.person[self.rows]
        position = np.arange(len(person)) - (np.cumsum(self.lengths) - self.lengths)[person]
        block, lane = np.divmod(self.seat[person], LANES)
        return self.first_step[block] + self.data.horizon + position, lane

    def by_block(self, values: Floats | Ints, padding: Floats | float = 0.0) -> Floats:
        """(person, ...) as (block, ..., lane)."""
        seated = np.empty((self.blocks * LANES, *values.shape[1:]))
        seated[:] = padding
        seated[self.seat] = values
        return np.moveaxis(seated.reshape(self.blocks, LANES, *values.shape[1:]), 1, -1)

    def by_person(self, values: Floats) -> Floats:
        """(..., block, k, lane) as (..., person, k)."""
        seated = np.swapaxes(values, -1, -2)
        return seated.reshape(*values.shape[:-3], self.blocks * LANES, values.shape[-2])[..., self.seat, :]

    def by_step(self, values: Floats | Ints) -> Floats:
        """(row, k) as (step, k, lane)."""
        step, lane = self.places
        placed = np.zeros((self.first_step[-1], values.shape[1], LANES))
        placed[step, :, lane] = values[self.rows]
        return placed

    def by_row(self, values: Floats) -> Floats:
        """(step, k, lane) as (row, k), for the rows on the timeline."""
        step, lane = self.places
        return values[step, :, lane]

    def timeline(self, lower: Floats, upper: Floats, noisy: bool = False) -> Timeline:
        seen = [self.by_step(limit if noisy else limit[:, :0]) for limit in (lower, upper)]
        if noisy:
            lower, upper = np.full_like(lower, -np.inf), np.full_like(upper, np.inf)
        return Timeline(
            first_step=self.first_step,
            kind=self.by_step(np.where(self.walked, self.data.kind, GIVEN)[:, None])[:, 0],
            lower=self.by_step(lower),
            upper=self.by_step(upper),
            external=self.by_step(self.data.external),
            latent=bool((lower < upper).any()),
            noisy=noisy,
            seen_lower=seen[0],
            seen_upper=seen[1],
        )

    def sample(self) -> Sample:
        predictors = self.data.traits.matrix
        return Sample(
            persons=len(predictors),
            present=self.by_block(np.ones(len(predictors))),
            predictors=self.by_block(predictors),
            predictor_products=predictors.T @ predictors,
            missing=self.by_block(self.data.traits.missing.astype(np.float64)),
            trait_precision=np.eye(predictors.shape[1] * self.data.traits.missing.any()),
            missing_outcomes=self.by_block(self.data.person_outcomes.missing[:, 1:].astype(np.float64)),
        )
