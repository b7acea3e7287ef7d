"""Standard errors, profile likelihoods and the table of estimates."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import chdtri, ndtri, stdtrit

from affectdyn.arrays import Bools, Floats
from affectdyn.engines.linear.decay import GRID
from affectdyn.engines.linear.estimation import profile
from affectdyn.engines.linear.likelihood import STEP, Likelihood
from affectdyn.engines.linear.starts import DECAYS
from affectdyn.models.linear.discounting import Discounting
from affectdyn.models.linear.layout import LIMIT, spectral_radius
from affectdyn.models.series.settings import check_level
from affectdyn.results.series.profile import Profile

# An eigenvalue of the scaled information below this is a direction that the data say nothing about.
FLAT = 1e-9
FINE_GRID = np.interp(np.arange(0, len(GRID) - 0.9, 1 / 8), range(len(GRID)), GRID)
STANDARD_ERRORS = np.array([0.7, 1.4, 2.0, 2.7, 3.6])
Row = tuple[float, float, float, float]


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """How well one person's data pin down the estimates `values`."""

    likelihood: Likelihood
    values: Floats
    deviance: float

    @cached_property
    def n(self) -> float:
        """The number of scores an outcome."""
        return float(self.likelihood.design.scored.sum(axis=0).mean())

    @cached_property
    def degrees(self) -> float:
        """The residual degrees of freedom, as in a regression; they correct for a short series."""
        model = self.likelihood.model
        return self.n - float((~model.layout.among("sigma", "cor")).sum()) / len(model.outcomes)

    @cached_property
    def _inverse(self) -> tuple[Floats, Bools]:
        """The pseudo-inverse of the information, and the parameters that lie along a flat direction."""
        information = self.likelihood.slopes(self.values[None], np.zeros(1, dtype=int)).curvature[0] / 2
        sizes = np.sqrt(information.diagonal())
        sizes = np.where(sizes > 1e-7, sizes, np.inf)
        spectrum, directions = np.linalg.eigh(information / sizes / sizes[:, None])
        firm = spectrum > FLAT
        inverse = directions[:, firm] / spectrum[firm] @ directions[:, firm].T / sizes / sizes[:, None]
        return inverse, (directions[:, ~firm] ** 2).sum(axis=1) > 1e-6

    @property
    def unidentified(self) -> Bools:
        return self._inverse[1]

    def covariance(self, robust: bool) -> Floats:
        """In natural units. The `robust` one is the sandwich, which allows the variance to change."""
        inverse = self._inverse[0]
        if robust:
            influence = self.likelihood.trial_gradients(self.values) @ inverse
            inverse = influence.T @ influence
        return inverse * self.n / self.degrees

    def spread(self, function: Callable[[Floats], Floats], level: float, robust: bool) -> dict[str, Floats]:
        """The standard error and interval of a function of the parameters, by the delta method."""
        check_level(level)
        near = function(self.likelihood.nudged(self.values[None]))
        slopes = (near[1:] - near[0]) / STEP
        se = np.sqrt((slopes * (self.covariance(robust) @ slopes)).sum(axis=0).clip(0))
        se[slopes[self.unidentified].any(axis=0)] = np.nan
        margin = stdtrit(self.degrees, (1 + level) / 2) * se
        return {"se": se, "lower": near[0] - margin, "upper": near[0] + margin}

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        model, found = self.likelihood.model, {}
        if not isinstance(model, Discounting):
            return {}
        se = np.sqrt(self.covariance(False).diagonal())
        for place in map(model.layout.names.index, model.half_life_names):
            best, steps = self.values[place], se[place] * STANDARD_ERRORS
            points = np.concatenate([FINE_GRID if model.is_basic else DECAYS, best - steps, best + steps])
            points = np.setdiff1d(points.clip(0, LIMIT), best)
            loss = (profile(self.likelihood, self.values, place, points) - self.deviance).clip(0)
            at = np.searchsorted(points, best)
            points = np.insert(points, at, best)
            found[model.layout.names[place]] = Profile(points, points, np.insert(loss, at, 0.0), regular=True)
        return found

    def confidence_sets(self, level: float, robust: bool) -> dict[str, list[tuple[float, float]]]:
        """The likelihood ratio is referred to F, as in Bates and Watts (1988), not to chi-square."""
        check_level(level)
        names, tail = self.likelihood.model.layout.names, (1 + level) / 2
        scale = np.full(len(names), self.n * np.log1p(stdtrit(self.degrees, tail) ** 2 / self.degrees))
        if robust:
            with np.errstate(invalid="ignore"):
                scale *= np.fmax(self.covariance(True).diagonal() / self.covariance(False).diagonal(), 1.0)
        return {
            name: each.confidence_set(level, scale[names.index(name)] / ndtri(tail) ** 2)
            for name, each in self.profiles.items()
        }

    def table(self, level: float, robust: bool) -> pd.DataFrame:
        model, layout = self.likelihood.model, self.likelihood.model.layout

        def reported(values: Floats) -> Floats:
            return np.column_stack([values, *model.derived(values).values()])

        names = [*layout.names, *model.derived(self.values)]
        table = np.column_stack(
            [reported(self.values[None])[0], *self.spread(reported, level, robust).values()]
        )
        own, limits = table[: len(self.values)], layout.bounds.T
        own[layout.among("sigma"), 2:] = self._sigma_intervals(own[layout.among("sigma")], level)
        r, _, _, upper = own[layout.among("cor")].T[..., None]
        own[layout.among("cor"), 2:] = np.tanh(np.arctanh(r) + np.array([-1, 1]) * (upper - r) / (1 - r**2))
        own[:, 2:] = own[:, 2:].clip(limits[:, :1], limits[:, 1:])
        for name, stretches in self.confidence_sets(level, robust).items():
            own[names.index(name), 2:] = stretches[0][0], stretches[-1][1]
        rows = dict(zip(names, map(tuple, table), strict=True))
        rows |= dict(self._half_lives(rows, level, robust))
        return pd.DataFrame(
            rows.values(), pd.Index(list(rows), name="parameter"), ["estimate", "se", "lower", "upper"]
        )

    def _sigma_intervals(self, rows: Floats, level: float) -> Floats:
        """Chi-square intervals, on the degrees of freedom that the standard error amounts to."""
        sigma, se = rows[:, :1], rows[:, 1:2]
        degrees = np.where(se < sigma, (sigma / se) ** 2 / 2, np.nan)
        return sigma * np.sqrt(
            degrees * self.n / self.degrees / chdtri(degrees, [(1 - level) / 2, (1 + level) / 2])
        )

    def _half_lives(self, rows: dict[str, Row], level: float, robust: bool) -> Iterator[tuple[str, Row]]:
        """In trials. Outcomes that feed each other have one, that of their slowest mode."""
        model = self.likelihood.model
        if not isinstance(model, Discounting):
            return
        if not model.is_coupled:
            for name, half_life in model.half_life_names.items():
                yield half_life, _half_life(*rows[name])
            return

        def radii(values: Floats) -> Floats:
            return spectral_radius(model.decays(values)[..., None, :, :])

        table = np.column_stack([radii(self.values), *self.spread(radii, level, robust).values()])
        for block, row in zip(model.decay_blocks, table, strict=True):
            yield block.replace("gamma", "half_life"), _half_life(*row)


def _half_life(decay: float, se: float, lower: float, upper: float) -> Row:
    decays = np.array([decay, lower, upper]).clip(0)
    with np.errstate(divide="ignore", invalid="ignore"):
        lives = np.where(decays > LIMIT - 1e-6, np.inf, np.log(0.5) / np.log(decays))
        slope = lives[0] ** 2 / (decays[0] * np.log(2))
    return lives[0], se * slope if np.isfinite(slope) else np.nan, lives[1], lives[2]
