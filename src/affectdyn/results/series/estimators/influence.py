"""One partner's Gottman-Murray equation, with repair and damping or in the original two stages."""

from dataclasses import replace
from itertools import product

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.engines.series.continuous import zoom
from affectdyn.engines.series.pooled import residual_block
from affectdyn.errors import DataError
from affectdyn.models.series.dyads import TARSC
from affectdyn.models.series.equation import Equation, Names, Term
from affectdyn.models.series.sample import Sample
from affectdyn.results.series.estimators import shared, threshold
from affectdyn.results.series.estimators.shared import EquationFit
from affectdyn.text import quoted

# Starting points of repair and of damping that are tried in every combination, and rounds of refinement.
KNOTS, ROUNDS, REFINED = 12, 20, 4
LOCAL = "Repair or damping that starts elsewhere may fit about as well; the intervals do not allow for that."
SIGNS = {"repair": -1.0, "damping": 1.0}


def estimate(model: TARSC, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    if model.two_stage:
        return _two_stage(model, equation, sample, delay)
    if model.bends:
        return _Bends(model, equation, sample, delay).estimate()
    return threshold.estimate(model, equation, sample, delay)


def bend(kind: str, partner: Floats, start: Floats | float) -> Floats:
    """The repair or damping term of unit size."""
    beyond = np.maximum(SIGNS[kind] * (partner - start), 0)
    return 2 * beyond / (1 + beyond)


def _two_stage(model: TARSC, equation: Equation, sample: Sample, delay: int) -> EquationFit:
    """Both stages at once, as instrumental variables, so that the second inherits the first's uncertainty."""
    fit = threshold.estimate(model, equation, sample, delay)
    design = shared.design_of(
        sample.table(equation), equation.layout, shared.membership(fit.regime, equation.regimes)
    )
    neutral = sample.term(str(equation.driver), delay) == 0
    own = np.isin(np.arange(len(design) - 1), equation.layout[:, :-1])
    if neutral.sum() <= own.sum() + 1:
        raise DataError(
            f"two_stage needs occasions on which {quoted(equation.driver)} scored exactly 0, and there "
            f"are too few ({neutral.sum()}); recode neutral scores to 0, or drop two_stage."
        )
    instruments = design * np.append(own, False)[:, None] * neutral + design * np.append(~own, True)[:, None]
    basis = shared.least_squares(equation.names, instruments, fit.regime).influence
    fit.influence = np.linalg.solve(basis @ design[:-1].T, basis).astype(float)
    fit.estimates = design[-1:] @ fit.influence.T
    fit.residuals = design[-1:] - fit.estimates @ design[:-1]
    fit.leverage = (fit.influence * design[:-1]).sum(0)
    return fit


class _Bends:
    """The search for where repair and damping start, with the exact threshold search inside it.

    Repair starts no higher than damping: where both act they nearly cancel, and fit noise.
    """

    def __init__(self, model: TARSC, equation: Equation, sample: Sample, delay: int) -> None:
        self.model, self.table = model, sample.table(equation)
        self.z, self.resolution = threshold.driver_of(model, equation, sample, delay)
        added = tuple(Names(Term(kind), (kind,) * equation.regimes) for kind in model.bends)
        self.equation = replace(equation, coefficients=(equation.coefficients[0] + added,))
        ranked, least = np.sort(self.z), shared.least_rows(model, equation, len(self.z))
        self.inside = ranked[least : len(ranked) - least]
        if len(self.inside) < 2:
            raise shared.no_split(model, equation, self.table, least)

    def estimate(self) -> EquationFit:
        knots = np.unique(np.quantile(self.inside, np.linspace(0, 1, KNOTS)))
        tried = [
            (self._cost(np.array(starts)), starts) for starts in product(knots, repeat=len(self.model.bends))
        ]
        refined = [self._refine(np.array(starts)) for _, starts in sorted(tried)[:REFINED]]
        starts = min(refined, key=self._cost)
        fit = self._fit(starts)
        sizes = dict(zip(fit.names[0], fit.estimates[0], strict=True))
        prefix, slopes = self.equation.prefixes[0], {}
        for kind, start in zip(self.model.bends, starts, strict=True):
            beyond = SIGNS[kind] * (self.z - start)
            slope = -SIGNS[kind] * sizes[prefix + kind] * 2 * (beyond > 0) / (1 + np.abs(beyond)) ** 2
            slopes[f"{prefix}k_{kind}"] = (float(start), slope)
        fit.notes = (LOCAL,)
        return shared.with_smooth(fit, self._design(starts, fit), slopes, self.model.regime_variance)

    def _with(self, starts: Floats) -> Floats:
        bends = [bend(kind, self.z, start) for kind, start in zip(self.model.bends, starts, strict=True)]
        return np.vstack([self.table[:-1], *bends, self.table[-1]])

    def _fit(self, starts: Floats) -> EquationFit:
        return threshold.fit_table(self.model, self.equation, self._with(starts), self.z, self.resolution)

    def _design(self, starts: Floats, fit: EquationFit) -> Floats:
        return shared.design_of(
            self._with(starts), self.equation.layout, shared.membership(fit.regime, self.equation.regimes)
        )

    def _scale(self, fit: EquationFit) -> Floats:
        return shared.regime_scale(fit.residuals[0], fit.regime * self.model.regime_variance)

    def _cost(self, starts: Floats) -> float:
        if starts[0] > starts[-1]:
            return np.inf
        try:
            return float(2 * np.log(self._scale(self._fit(starts))).sum())
        except DataError:
            return np.inf

    def _refine(self, starts: Floats) -> Floats:
        """By turns, the best thresholds and the best start of each term, until neither improves the fit."""
        cost = self._cost(starts)
        for _ in range(ROUNDS if cost < np.inf else 0):
            trial, fit = starts.copy(), self._fit(starts)
            for which in range(len(starts)):
                trial[which] = self._best_start(trial, which, fit)
            gain = cost - self._cost(trial)
            if not gain > 1e-8:
                break
            starts, cost = trial, cost - gain
        return starts

    def _best_start(self, starts: Floats, which: int, fit: EquationFit) -> float:
        """The best start of one term over its whole range, with the regimes and the other term held."""
        kind, scale = self.model.bends[which], self._scale(fit)
        place = fit.names[0].index(self.equation.prefixes[0] + kind)
        others = np.delete(self._design(starts, fit), place, axis=0) / scale
        basis = np.linalg.qr(others[:-1].T)[0]
        rest = others[-1] - basis @ (others[-1] @ basis)

        def ssr(grid: Floats) -> Floats:
            terms = bend(kind, self.z, grid.reshape(-1, 1)) / scale
            terms -= terms @ basis @ basis.T
            moments = np.array([[(terms**2).sum(1)] * 2, [terms @ rest, np.full(grid.size, rest @ rest)]])
            left = residual_block(moments, np.full(2, (scale**-2).sum()), 1)[0, 0]
            return np.nan_to_num(left, nan=np.inf).reshape(grid.shape)

        edges = np.append(np.quantile(self.inside, np.linspace(0, 1, 40)), starts[which])
        ends = np.concatenate([[-np.inf], starts, [np.inf]])
        edges = np.unique(np.clip(edges, ends[which], ends[which + 2]))
        if len(edges) < 2:
            return float(starts[which])
        _, coarse = zoom(ssr, edges[:-1], edges[1:], points=5, rounds=1)
        cells = coarse.argsort()[:3]
        found, sums = zoom(ssr, edges[cells], edges[cells + 1], points=17, rounds=6)
        return float(found[sums.argmin()])
