"""Models of two or more series."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property

from affectdyn.errors import ModelError
from affectdyn.models.series import settings
from affectdyn.models.series.base import SeriesModel
from affectdyn.models.series.equation import Equation, Names, Term, covariate_names, lag_names, numbered
from affectdyn.models.series.settings import several

# By regime: the names of the influence function's levels, and of its slopes on the partner's score.
INFLUENCES: dict[str, tuple[tuple[str | None, ...], tuple[str | None, ...]]] = {
    "none": ((None,), (None,)),
    "linear": ((None,), ("beta",)),
    "bilinear": ((None, None), ("beta1", "beta2")),
    "ojive": (("level1", None), (None, None)),
    "ojive3": (("level1", None, "level3"), (None, None, None)),
    "combined": (("level1", None), ("beta1", "beta2")),
}


@dataclass(frozen=True)
class VectorTAR(SeriesModel):
    """A vector autoregression whose equations all switch together; with ``regimes=1`` a plain VAR.

    Parameters
    ----------
    outcome
        Two or more columns. The first is the default `threshold_variable`.
    criterion
        "likelihood", or "ssr" for the sum of squares over all outcomes, which depends on their units.
    order, regimes, delay, threshold_variable, difference, thresholds, trim, covariates, regime_variance
        As for `TAR`.
    """

    title = "Vector threshold autoregression"

    outcome: str | Sequence[str]
    _: KW_ONLY
    order: int | Sequence[int] = 1
    regimes: int | None = None
    delay: int | Sequence[int] | None = 1
    threshold_variable: str | None = None
    difference: bool = False
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False
    criterion: str = "likelihood"

    def _check_outcomes(self) -> None:
        if len(self.outcomes) < 2:
            raise ModelError("VectorTAR takes two or more outcomes; for one use TAR.")

    def _check(self) -> None:
        settings.check_choice("criterion", self.criterion, ("likelihood", "ssr"))
        if self.criterion == "ssr" and self.regime_variance:
            raise ModelError("Variances that differ by regime need criterion='likelihood'.")


@dataclass(frozen=True)
class TARSC(SeriesModel):
    """Two series, each the other's threshold variable, including the Gottman-Murray equations.

    Those are ``W[t] = intercept + phi W[t-1] + I(s) + e[t]``, with s the partner's score at t - 1.

    Parameters
    ----------
    outcome
        The two partners' columns.
    influence
        One form for both partners, or one each:

        - "full": the intercept and all own and partner lags switch;
        - "none", or "linear" for ``I = beta s``;
        - "bilinear": ``beta1 s`` below the threshold and ``beta2 s`` from it on;
        - "ojive": ``level1`` below the threshold and 0 from it on;
        - "ojive3": ``level1``, 0 and ``level3`` around two thresholds;
        - "combined": bilinear, plus ``level1`` below the threshold.
    repair, damping
        Add ``2c(k - s) / (1 + k - s)`` for s < k, and ``2c(s - k) / (1 + s - k)`` for s > k.
    two_stage
        Estimate the intercept and `phi` only from occasions after the partner scored 0, as Gottman and
        Murray did. For linear or bilinear influence.
    regimes
        For "full" influence.
    order, delay, thresholds, trim, covariates, regime_variance
        As for `TAR`. Known thresholds hold for both partners.
    """

    title = "Threshold autoregression with switching by the partner"

    outcome: str | Sequence[str]
    _: KW_ONLY
    influence: str | Sequence[str] = "full"
    repair: bool = False
    damping: bool = False
    two_stage: bool = False
    order: int | Sequence[int] = 1
    regimes: int | None = None
    delay: int | Sequence[int] | None = 1
    thresholds: float | Sequence[float] | None = None
    trim: float = 0.15
    covariates: str | Sequence[str] = ()
    regime_variance: bool = False

    @property
    def form(self) -> str:
        return "influence"

    @cached_property
    def influences(self) -> tuple[str, ...]:
        forms = several(self.influence)
        return forms * 2 if len(forms) == 1 else forms

    @cached_property
    def n_regimes(self) -> int:
        return (
            super().n_regimes
            if "full" in self.influences
            else max(len(INFLUENCES[i][0]) for i in self.influences)
        )

    @cached_property
    def driver(self) -> str | None:
        return self.outcomes[0]

    @property
    def bends(self) -> tuple[str, ...]:
        return ("repair",) * self.repair + ("damping",) * self.damping

    def _equations(self) -> tuple[Equation, ...]:
        return tuple(
            Equation((own,), (f"{own}.",), (tuple(self._table(own, partner, form)),), partner, self.known)
            for own, partner, form in zip(self.outcomes, self.outcomes[::-1], self.influences, strict=True)
        )

    def with_regimes(self, regimes: int, order: int | Sequence[int]) -> SeriesModel:
        if "full" in self.influences:
            return super().with_regimes(regimes, order)
        if regimes == 1 and (self.n_regimes > 1 or self.bends):
            return replace(
                self, influence="linear", order=order, thresholds=None, repair=False, damping=False
            )
        if regimes != self.n_regimes:
            raise ModelError(
                f"This influence function has {self.n_regimes} regime(s) and cannot have {regimes}."
            )
        return replace(self, order=order)

    def _table(self, own: str, partner: str, form: str) -> list[Names]:
        if form == "full":
            return self._coefficients(own)
        levels, slopes = INFLUENCES[form]
        count, order = len(levels), self.orders[0]
        table = [Names(Term(), numbered("intercept", count, apart=False))]
        table += [
            Names(Term(own, k), lag_names("phi", [order] * count, k, apart=False))
            for k in range(1, order + 1)
        ]
        table += covariate_names(several(self.covariates), count, apart=False)
        influence = [Names(Term(), levels), Names(Term(partner, self.delays[0]), slopes)]
        return table + [names for names in influence if any(names.by_regime)]

    def _check_outcomes(self) -> None:
        if len(self.outcomes) != 2:
            raise ModelError("TARSC takes the two partners' columns, as in TARSC(['wife', 'husband']).")
        settings.check_choice("influence", self.influence, ("full", *INFLUENCES))
        if len(self.influences) != 2 or self.influences.count("full") == 1:
            raise ModelError("Give one influence for both partners or one each; 'full' holds for both.")

    def _check_numbers(self) -> None:
        if "full" not in self.influences:
            if self.regimes is not None or len(several(self.order)) > 1 or len(self.delays) > 1:
                raise ModelError(
                    "An influence function sets its own regimes, and takes one order and one delay."
                )
            if self.known and len({len(INFLUENCES[form][0]) for form in self.influences}) > 1:
                raise ModelError(
                    "Known thresholds need influence functions with equally many for both partners."
                )
        super()._check_numbers()

    def _check(self) -> None:
        if self.bends and "full" in self.influences:
            raise ModelError(
                "Repair and damping add to an influence function; set influence='bilinear', say."
            )
        if self.two_stage and (
            set(self.influences) - {"linear", "bilinear"}
            or self.bends
            or self.regime_variance
            or (self.n_regimes > 1 and self.known is None)
        ):
            raise ModelError(
                "two_stage fits linear influence, or bilinear influence with a known threshold "
                "(thresholds=0), without repair, damping or regime variances."
            )
