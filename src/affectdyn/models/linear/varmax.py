"""Vector autoregressions with inputs and moving-average terms."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.layout import LIMIT, Layout, Parameter, side_by_side
from affectdyn.models.linear.system import Design, Past, System
from affectdyn.models.linear.trials import Trials
from affectdyn.models.series.settings import LONGEST_LAG, check_choice, check_whole, several

STARTS = ("stationary", "rest", "conditional")
MODERATED = {"ar": "lags", "b": "inputs", "ma": "ma"}
MOST_STARTS = 1000


@dataclass(frozen=True)
class VARMAX(LinearModel):
    """``y[t] = intercept + sum B[j] x[t-j] + sum AR[j] y[t-j] + sum MA[j] e[t-j] + e[t]``.

    The likelihood is exact when scores are missing. Estimates are kept stationary and invertible.

    Parameters
    ----------
    outcome, inputs
        One or more columns; there need be no inputs.
    order, ma_order, input_lags
        The number of lags of the scores, of the noise and of the inputs.
    start
        How each run begins. "stationary": the process has been running for long. "rest": at `alpha`,
        without earlier inputs or noise, like a discounting model. "conditional" (without moving-average
        terms): the first `order` complete occasions in a row are taken as given.
    presample
        For a stationary start, the value that each input had before. By default earlier inputs are
        unknown, and independent with the person's mean and covariance.
    moderator, moderated
        A column on which the intercept depends linearly, and what else does: "lags", "inputs" or "ma".
    starts
        The number of starting points of the search.
    missing_inputs
        As for `Discounting`; it applies to the moderator too.
    """

    outcome: str | Sequence[str]
    _: KW_ONLY
    inputs: str | Sequence[str] = ()
    order: int = 1
    ma_order: int = 1
    input_lags: int = 0
    start: str = "stationary"
    presample: Sequence[float] | None = None
    moderator: str | None = None
    moderated: str | Sequence[str] = ("lags", "inputs")
    starts: int | None = None
    missing_inputs: str = "stop"

    @property
    def title(self) -> str:
        kind = "VAR" + "MA" * bool(self.ma_order) + "X" * bool(self.input_names)
        orders = f"{self.order},{self.ma_order}" if self.ma_order else self.order
        details = [f"inputs to lag {self.input_lags}"] * bool(self.input_lags)
        details += ["moderated"] * (self.moderator is not None) + ["started at rest"] * (self.start == "rest")
        return f"{kind}({orders})" + (f" ({', '.join(details)})" if details else "")

    @property
    def polynomials(self) -> dict[str, float]:
        return {block: sign for block, sign in (("ar", 1.0), ("ma", -1.0)) if self.layout.blocks[block].size}

    @cached_property
    def regressor_names(self) -> tuple[str, ...]:
        lagged = [
            name + f"[{lag}]" * bool(lag) for lag in range(self.input_lags + 1) for name in self.input_names
        ]
        if self.moderator is None:
            return tuple(lagged)
        return (
            *lagged,
            *[f"{name}:{self.moderator}" for name in lagged if self._varies("b")],
            self.moderator,
        )

    def design(self, trials: Trials) -> Design:
        k, trial = len(self.input_names), np.arange(len(trials.inputs))
        inputs, moderator = trials.inputs[:, :k], trials.inputs[:, k:].ravel()
        depth = trial - np.maximum.accumulate(np.where(trials.run_start, trial, 0))
        known = np.zeros(k) if self.start == "rest" else self.presample
        before = inputs.mean(axis=0) if known is None else np.array(several(known), dtype=float)
        lags = [np.where(depth[:, None] < lag, before, np.roll(inputs, lag, 0)) for lag in self._input_lags]
        regressors = self._with_products(np.hstack(lags), moderator[:, None])
        usual = moderator.mean(keepdims=True) if len(moderator) else np.zeros(1)
        mean = regressors.mean(axis=0) if known is None else self.steady(before, usual)
        spread = (regressors - mean) * (known is None)
        past = Past(usual[0], mean, None if self.start == "rest" else spread.T @ spread / len(spread))
        return Design(trials, regressors, self._predicted(trials, depth), moderator, past)

    def steady(self, inputs: Floats, moderator: Floats) -> Floats:
        return self._with_products(np.tile(inputs, self.input_lags + 1), moderator)

    def system(self, values: Floats) -> System:
        """The state holds the latest scores, less `alpha`, and then the latest noise."""
        ar, ma, b = (side_by_side(self.layout.take(values, block)) for block in ("ar", "ma", "b"))
        *batch, terms, d, _ = ar.shape
        noise = max(self.order, 1) * d
        size = noise + self.ma_order * d
        transition, mixing = np.zeros((*batch, terms, size, size)), np.eye(size, d) + np.eye(size, d, -noise)
        transition[..., 0, :, :] = np.eye(size, k=-d)
        transition[..., noise : noise + d, :] = 0.0
        transition[..., :d, : self.order * d], transition[..., :d, noise:] = ar, ma
        loading = np.zeros((*batch, size, len(self.regressor_names)))
        weights = side_by_side(b[..., : 1 + self._varies("b"), :, :])
        loading[..., :d, :] = np.concatenate([weights, self.layout.take(values, "shift")], axis=-1)
        return System(
            self.layout.take(values, "alpha"), transition, loading, mixing, self.covariance(values), 1
        )

    def coefficients(self, values: Floats, block: str, moderator: float = 0.0) -> Floats:
        """``[..., lag, outcome, source]`` of "ar", "ma" or "b" at one value of the moderator."""
        terms = self.layout.take(values, block)
        return terms[..., 0, :, :, :] + moderator * terms[..., 1:, :, :, :].sum(axis=-4)

    def responses(self, values: Floats, horizon: int, moderator: float = 0.0) -> tuple[Floats, Floats]:
        ar, ma, b = (self.coefficients(values, block, moderator) for block in ("ar", "ma", "b"))
        *batch, _, d, k = b.shape
        paths = np.zeros((*batch, max(horizon, self.input_lags, self.ma_order) + 1, d, k + d))
        paths[..., : self.input_lags + 1, :, :k] = b
        paths[..., 0, :, k:], paths[..., 1 : self.ma_order + 1, :, k:] = np.eye(d), ma
        for step in range(1, horizon + 1):
            for lag in range(min(step, self.order)):
                paths[..., step, :, :] += ar[..., lag, :, :] @ paths[..., step - 1 - lag, :, :]
        return paths[..., : horizon + 1, :, :k], paths[..., : horizon + 1, :, k:]

    def derived(self, values: Floats) -> dict[str, Floats]:
        alpha = self.layout.take(values, "alpha")
        carried = (self.layout.take(values, "ar").sum(axis=-3) @ alpha[..., None, :, None])[..., 0]
        found = {"intercept": alpha - carried[..., 0, :]}
        if self.moderator is not None:
            shift = self.layout.take(values, "shift")[..., 0]
            found[f"intercept:{self.moderator}"] = shift - carried[..., 1, :]
        return {
            self.named(e, stem): each[..., e] for stem, each in found.items() for e in range(alpha.shape[-1])
        }

    @property
    def _input_lags(self) -> range:
        return range(self.input_lags + 1)

    def _varies(self, block: str) -> bool:
        return self.moderator is not None and MODERATED[block] in several(self.moderated)

    def _with_products(self, lagged: Floats, moderator: Floats) -> Floats:
        if self.moderator is None:
            return lagged
        return np.concatenate([lagged, *([lagged * moderator] if self._varies("b") else []), moderator], -1)

    def _predicted(self, trials: Trials, depth: Ints) -> Bools:
        if self.start != "conditional":
            return np.ones(len(depth), dtype=bool)
        trial, total = np.arange(len(depth)), np.append(0, np.isfinite(trials.scores).all(axis=1).cumsum())
        lags_seen = total[:-1] - total[np.maximum(trial - self.order, 0)] == self.order
        known = lags_seen & (depth >= max(self.order, self.input_lags))
        return np.maximum.accumulate(np.where(known, trial, -1)) >= trial - depth

    def _add_parameters(self, layout: Layout) -> None:
        y, z, d = self.outcomes, self.moderator, len(self.outcomes)
        terms = 1 + (z is not None)
        layout.add("b", (terms, self.input_lags + 1, d, len(self.input_names)), self._weight)
        layout.add("shift", (d, terms - 1), lambda e, _: Parameter(self.named(e, f"b({z})"), (y[e], z)))
        layout.add("ar", (terms, self.order, d, d), partial(self._lag, "ar", self.order))
        layout.add("ma", (terms, self.ma_order, d, d), partial(self._lag, "ma", self.ma_order))

    def _weight(self, term: int, lag: int, e: int, i: int) -> Parameter | None:
        name = self.named(e, f"b({self.input_names[i]})" + f"[{lag}]" * bool(lag))
        return self._term("b", term, Parameter(name, (self.outcomes[e], self.input_names[i])))

    def _lag(self, block: str, order: int, term: int, lag: int, e: int, f: int) -> Parameter | None:
        # A lone coefficient is its own root.
        limit = LIMIT if order == len(self.outcomes) == 1 and not self._varies(block) else np.inf
        name = self.named(e, block, f) + f"[{lag + 1}]" * bool(lag)
        return self._term(block, term, Parameter(name, (self.outcomes[e], self.outcomes[f]), -limit, limit))

    def _term(self, block: str, term: int, plain: Parameter) -> Parameter | None:
        moderated = Parameter(f"{plain.name}:{self.moderator}", (*plain.units, self.moderator))
        return plain if term == 0 else moderated if self._varies(block) else None

    def _check(self) -> None:
        for name in "order", "ma_order", "input_lags":
            check_whole(name, numbers := several(getattr(self, name)), 0, LONGEST_LAG)
            if len(numbers) > 1:
                raise ModelError(f"{name}={numbers} must be one number.")
            object.__setattr__(self, name, numbers[0])
        check_choice("start", [self.start], STARTS)
        check_choice("moderated", self.moderated, MODERATED.values())
        check_whole("starts", 1 if self.starts is None else self.starts, 1, MOST_STARTS)
        if self.start == "conditional" and self.ma_order:
            raise ModelError('With moving-average terms, start must be "stationary" or "rest".')
        if self.presample is not None:
            given = np.array(several(self.presample), dtype=float)
            if (
                self.start != "stationary"
                or len(given) != len(self.input_names)
                or not np.isfinite(given).all()
            ):
                raise ModelError('presample= needs start="stationary", and one number for each input.')


@dataclass(frozen=True)
class VAR(VARMAX):
    """A `VARMAX` without moving-average terms.

    By default each run's first scores are taken as given, which is least squares on complete data.
    """

    _: KW_ONLY
    ma_order: int = 0
    start: str = "conditional"

    def _check(self) -> None:
        super()._check()
        if self.ma_order:
            raise ModelError("A VAR has no moving-average terms; use VARMAX.")
