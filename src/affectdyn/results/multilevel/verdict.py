"""The answer to whether something depends on the state."""

from dataclasses import dataclass, field

STATE_DEPENDENT, NO_EVIDENCE, UNDETERMINED = "state-dependent", "no evidence", "undetermined"


@dataclass(frozen=True)
class Verdict:
    """
    Attributes
    ----------
    verdict : {"state-dependent", "no evidence", "undetermined"}
    parameter : str
        The difference that `estimate`, `lower` and `upper` describe: of several, the clearest.
    level : float
        Of the credible interval: 0.95, or more where several differences share the verdict.
    p_value : float
        The share of linear surrogates that stand out as far as the data do.
    reasons : tuple of str
    statistic, surrogate_statistics
        The cheap estimator's t value on the data, and on the surrogates that gave `p_value`.
    """

    verdict: str
    parameter: str
    estimate: float
    lower: float
    upper: float
    level: float
    p_value: float
    reasons: tuple[str, ...]
    statistic: float
    surrogate_statistics: tuple[float, ...] = field(repr=False)

    def __str__(self) -> str:
        return " ".join([f"{self.verdict.capitalize()}.", *self.reasons])
