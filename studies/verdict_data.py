"""The data-generating processes of the verdict study, in plain NumPy.

All start from the population of de Haan-Rietdijk et al. (2016): equilibria of 15 with SD 2, innovations
with SD 2, and inertias with SD 0.1, which are 0.4 under the null and otherwise correlate 0.5.
"""

from dataclasses import dataclass

import numpy as np

import affectdyn as ad

TAU, SD_TAU, SIGMA, SD_PHI = 15.0, 2.0, 2.0, 0.1
TOTAL_SD = 2.96  # of a linear process's scores, between and within persons
BURN_IN, BEEPS = 50, 5


@dataclass(frozen=True)
class Process:
    phi: tuple[float, float] = (0.4, 0.4)
    floor: float = 0.0  # the share of scores on it
    ceiling: float = 0.0
    slider: bool = False
    points: int = 0
    skewed: bool = False
    sd_log_sigma: float = 0.0
    variance_grows: bool = False
    drift: bool = False
    noise: float = 0.0
    missing: float = 0.0

    def unit(self) -> tuple[float, float]:
        """(a, b) such that a recorded score is about a + b times the latent one."""
        if self.points:  # a negative-affect item: about a fifth of the ratings are the lowest
            slope = self.points / 4.2 / TOTAL_SD
            return 1.5 + 0.2 * self.points - slope * TAU, slope
        return (20 - 25 / TOTAL_SD * TAU, 25 / TOTAL_SD) if self.slider else (0.0, 1.0)

    def study(self, persons: int, occasions: int, rng: np.random.Generator) -> ad.Study:
        """With a `trait` that correlates 0.7 with the equilibrium, and so with the share on a floor."""
        tau = rng.normal(TAU, SD_TAU, persons)
        scores = self._record(self._latent(tau, occasions, rng), rng)
        trait = 0.7 * (tau - TAU) / SD_TAU + np.sqrt(0.51) * rng.normal(size=persons)
        mornings = np.arange(scores.size) % (BEEPS if self.missing else occasions) == 0
        return ad.Study.from_arrays({"y": scores}, run_start=mornings, traits={"trait": trait})

    def _latent(self, tau: np.ndarray, occasions: int, rng: np.random.Generator) -> np.ndarray:
        persons, linear = len(tau), self.phi[0] == self.phi[1]
        shared, own = rng.normal(size=persons), rng.normal(size=(2, persons))
        low, high = np.array(self.phi)[:, None] + SD_PHI * (shared if linear else (shared + own) / np.sqrt(2))
        sigma = SIGMA * np.exp(self.sd_log_sigma * rng.normal(size=persons))
        deviation, path = np.zeros(persons), []
        for _ in range(BURN_IN + occasions):
            shock = (rng.gamma(2, size=persons) - 2) / np.sqrt(2) if self.skewed else rng.normal(size=persons)
            if self.variance_grows:  # the SD doubles from two SDs below the mean to two above
                shock *= 2 ** (np.clip((tau + deviation - TAU) / TOTAL_SD, -3, 3) / 4)
            deviation = np.where(deviation < 0, low, high) * deviation + sigma * shock
            path.append(tau + deviation)
        latent = np.array(path[BURN_IN:]).T
        if self.drift:  # a fall of one innovation SD over the study, give or take as much
            latent += np.outer(rng.normal(-SIGMA, SIGMA, persons), np.linspace(-0.5, 0.5, occasions))
        return latent + self.noise * rng.normal(size=latent.shape)

    def _record(self, latent: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        origin, slope = self.unit()
        scores = np.clip(
            origin + slope * latent, *np.quantile(origin + slope * latent, [self.floor, 1 - self.ceiling])
        )
        if self.points:
            scores = np.clip(np.round(scores), 1, self.points)
        if self.slider:  # "not at all" lands on 0 only half the time, and the midpoint attracts
            near_miss = rng.choice(6, scores.shape, p=[0.5, 0.16, 0.12, 0.1, 0.07, 0.05])
            snapped = (abs(scores - 50) < 5) & (rng.random(scores.shape) < 0.5)
            scores = np.where(scores < 0, near_miss, np.where(snapped, 50, np.minimum(np.round(scores), 100)))
        return np.where(rng.random(scores.shape) < self.missing, np.nan, scores)


NULLS = {
    "normal scores": Process(),
    "25% on a floor": Process(floor=0.25),
    "50% on a floor": Process(floor=0.5),
    "75% on a floor": Process(floor=0.75),
    "25% on a ceiling": Process(ceiling=0.25),
    "slider heaped near its floor": Process(slider=True),
    "five-point ratings": Process(points=5),
    "seven-point ratings": Process(points=7),
    "skewed innovations": Process(skewed=True),
    "skew and 25% on a floor": Process(skewed=True, floor=0.25),
    "unequal person variances": Process(sd_log_sigma=0.4),
    "variance grows with the level": Process(variance_grows=True),
    "slow drift": Process(drift=True),
    "measurement error": Process(noise=1.5),
    "30% missing, with nights": Process(missing=0.3),
}
ALTERNATIVES = {
    "(.2, .4), normal scores": Process(phi=(0.2, 0.4)),
    "(.2, .4), 25% on a floor": Process(phi=(0.2, 0.4), floor=0.25),
    "(.2, .5), five-point ratings": Process(phi=(0.2, 0.5), points=5),
}
