"""Scores as a discounted sum of past events."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.errors import ModelError
from affectdyn.models.linear.base import LinearModel
from affectdyn.models.linear.layout import LIMIT, Layout, Parameter
from affectdyn.models.linear.system import Design, System
from affectdyn.models.linear.trials import Trials
from affectdyn.models.series.settings import check_choice

WEIGHTS = ("exponential", "quasi-hyperbolic", "double-exponential")
DECAYS = ("scalar", "diagonal", "full")
RESIDUALS = ("white", "discounted")


@dataclass(frozen=True)
class Discounting(LinearModel):
    """``y[t] = alpha + sum over j >= 0 of W[j] B x[t-j] + e[t]`` (Rutledge et al. 2014).

    The sum starts afresh in each run, and takes in the inputs of unrated trials too.

    Parameters
    ----------
    outcome, inputs
        One or more columns each.
    weights
        W[j] is ``Gamma^j`` for "exponential"; ``Gamma^j K`` from lag 1 on for "quasi-hyperbolic"; and
        ``share Gamma1^j + (1 - share) Gamma2^j`` for "double-exponential", where Gamma1 is the faster.
    decay
        With several outcomes: one decay for all ("scalar"), one each ("diagonal"), or a non-negative
        matrix through which they feed each other ("full"). K is scalar with the first, else diagonal.
    decay_per_input
        Give each input its own exponential decay.
    residuals
        "white" noise is gone by the next trial; "discounted" noise fades with the weights W.
    missing_inputs
        For an input that is missing before a rating: "stop" with an error, take it as "zero", or drop the
        trial and "break" the run there.
    """

    outcome: str | Sequence[str]
    _: KW_ONLY
    inputs: str | Sequence[str] = ()
    weights: str = "exponential"
    decay: str = "diagonal"
    decay_per_input: bool = False
    residuals: str = "white"
    missing_inputs: str = "stop"

    @property
    def title(self) -> str:
        details = [f"{self.decay} decay"] * (len(self.outcomes) > 1)
        details += ["a decay per input"] * self.decay_per_input
        details += ["discounted residuals"] * (self.residuals == "discounted")
        return f"{self.weights.capitalize()} discounting" + (f" ({', '.join(details)})" if details else "")

    @cached_property
    def is_basic(self) -> bool:
        """Whether the model is a plain regression once a single decay is known."""
        one_decay = self.weights == "exponential" and not self.decay_per_input
        return one_decay and len(self.outcomes) == 1 and self.residuals == "white"

    @cached_property
    def decay_blocks(self) -> tuple[str, ...]:
        if self.decay_per_input:
            return tuple(f"gamma({name})" for name in self.input_names)
        return ("gamma1", "gamma2") if self.weights == "double-exponential" else ("gamma",)

    @cached_property
    def half_life_names(self) -> dict[str, str]:
        """For each decay of an outcome's own past, the name of its half-life."""
        return {
            self._own(e, block): self._own(e, block.replace("gamma", "half_life", 1))
            for block in self.decay_blocks
            for e in range(len(self.outcomes))
        }

    @cached_property
    def is_coupled(self) -> bool:
        return self.decay == "full" and len(self.outcomes) > 1

    @property
    def polynomials(self) -> dict[str, float]:
        return dict.fromkeys(self.decay_blocks, 1.0)

    def decays(self, values: Floats) -> Floats:
        """``[..., decay, outcome, outcome]``."""
        return np.stack([self.layout.take(values, block)[..., 0, 0, :, :] for block in self.decay_blocks], -3)

    def traces(self, values: Floats) -> tuple[Floats, Floats, Floats]:
        """Every form is a sum of traces that fade exponentially.

        Returns each trace's decay, its input weights, and its share of discounted noise.
        """
        decays, weights = self.decays(values), self.layout.take(values, "b")[..., None, :, :]
        identity = np.broadcast_to(np.eye(len(self.outcomes)), decays.shape)
        if self.decay_per_input:
            return decays, weights * np.eye(len(self.input_names))[:, None, :], identity
        if self.weights == "exponential":
            return decays, weights, identity
        share = self.layout.take(values, "share")[..., None, :, None]
        shares = np.concatenate([share, 1 - share], axis=-3)
        if self.weights == "quasi-hyperbolic":
            decays = np.concatenate([decays, 0 * decays], axis=-3)
        return decays, shares * weights, shares * identity

    def design(self, trials: Trials) -> Design:
        return Design(trials, trials.inputs, np.ones(len(trials.inputs), dtype=bool), np.zeros(0))

    def system(self, values: Floats) -> System:
        decays, weights, shares = self.traces(values)
        *batch, count, d, k = weights.shape
        # White noise is one more trace, which lasts for no time.
        first = int(self.residuals == "white")
        size = (first + count) * d
        transition, loading = np.zeros((*batch, 1, size, size)), np.zeros((*batch, size, k))
        for trace in range(count):
            own = slice((first + trace) * d, (first + trace + 1) * d)
            transition[..., 0, own, own] = decays[..., trace, :, :]
            loading[..., own, :] = weights[..., trace, :, :]
        mixing = np.eye(d) if first else shares.reshape(*batch, size, d)
        level = self.layout.take(values, "alpha")
        return System(level, transition, loading, mixing, self.covariance(values), first + count)

    def responses(self, values: Floats, horizon: int, moderator: float = 0.0) -> tuple[Floats, Floats]:
        decays, weights, shares = self.traces(values)
        if self.residuals == "white":
            shares = np.broadcast_to(np.eye(len(self.outcomes)) / decays.shape[-3], decays.shape)
        by_input, by_noise = [], []
        for _ in range(horizon + 1):
            by_input.append(weights.sum(axis=-3))
            by_noise.append(shares.sum(axis=-3))
            weights, shares = decays @ weights, (self.residuals == "discounted") * decays @ shares
        return np.stack(by_input, axis=-3), np.stack(by_noise, axis=-3)

    def ordered(self, values: Floats) -> Floats:
        """The same model, with the first outcome's faster decay as `gamma1`."""
        if self.weights != "double-exponential":
            return values
        decays, swapped = self.decays(values), values.copy()
        for block, other in zip(self.decay_blocks, (1, 0), strict=True):
            self.layout.put(swapped, block, decays[..., other, None, None, :, :])
        self.layout.put(swapped, "share", 1 - self.layout.take(values, "share"))
        return np.where(decays[..., 0, 0, :1] > decays[..., 1, 0, :1], swapped, values)

    def _add_parameters(self, layout: Layout) -> None:
        y, x, d = self.outcomes, self.input_names, len(self.outcomes)
        layout.add("b", (d, len(x)), lambda e, i: Parameter(self.named(e, f"b({x[i]})"), (y[e], x[i])))
        for block in self.decay_blocks:
            layout.add(block, (1, 1, d, d), partial(self._decay, block))
        if self.weights == "double-exponential":
            layout.add("share", (d,), lambda _: Parameter("share", (), 0.0, 1.0))
        elif self.weights == "quasi-hyperbolic":
            layout.add("share", (d,), lambda e: Parameter(self._own(e, "kappa"), (), 0.0, 1.0))

    def _decay(self, stem: str, _term: int, _lag: int, e: int, f: int) -> Parameter | None:
        if e == f:
            return Parameter(self._own(e, stem), (), 0.0, LIMIT)
        units = (self.outcomes[e], self.outcomes[f])
        return Parameter(self.named(e, stem, f), units, 0.0) if self.decay == "full" else None

    def _own(self, e: int, stem: str) -> str:
        return stem if self.decay == "scalar" else self.named(e, stem)

    def _check(self) -> None:
        check_choice("weights", [self.weights], WEIGHTS)
        check_choice("decay", [self.decay], DECAYS)
        check_choice("residuals", [self.residuals], RESIDUALS)
        if not self.input_names:
            raise ModelError("A discounting model needs inputs; name them with inputs=[...] (--input).")
        if self.decay_per_input and (
            self.weights != "exponential" or self.residuals != "white" or self.is_coupled
        ):
            raise ModelError(
                "A decay per input needs exponential weights, white residuals, and a decay that is not full."
            )
