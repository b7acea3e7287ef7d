"""What a recorded score says about the feeling behind it.

Every score is an interval for a latent value: a point (exact), everything (missing), a half-line
(on the floor or ceiling) or one category of a rating scale.
"""

from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Floats
from affectdyn.errors import DataError, ModelError

TREATMENTS = ("auto", "exact", "censored", "intervals")
MOST_CATEGORIES = 11
PILE_SHARE = 0.02
PILE_COUNT = 5


@dataclass(frozen=True)
class Scale:
    """How scores are treated.

    Attributes
    ----------
    kind : {"exact", "censored", "intervals"}
    floor, ceiling : float
        A score at or beyond one only says that the latent value is too. Infinite where none applies.
    categories : tuple of float
        The possible ratings, for ``kind="intervals"``. Their intervals meet halfway.
    """

    kind: str = "exact"
    floor: float = -np.inf
    ceiling: float = np.inf
    categories: tuple[float, ...] = ()

    @classmethod
    def of(
        cls, values: Floats, scores: str = "auto", ends: tuple[float, float] | None = None, name: str = "y"
    ) -> "Scale":
        """The treatment that `values` call for, or the one that `scores` and the scale's `ends` state."""
        if scores not in TREATMENTS:
            raise ModelError(f"scores={scores!r} is unknown; choose one of {', '.join(TREATMENTS)}.")
        levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        if ends is not None:
            _check_ends(levels, ends, name)
        if scores == "exact" or len(levels) < 2:
            return cls()
        if scores == "intervals" or (scores == "auto" and _are_ratings(levels)):
            categories = _categories(levels, ends)
            return cls("intervals", categories[0], categories[-1], categories)
        if ends is not None:
            floor, ceiling = float(ends[0]), float(ends[1])
        else:
            fewest = 2 if scores == "censored" else max(PILE_COUNT + 1, PILE_SHARE * counts.sum())
            floor = float(levels[0]) if counts[0] >= fewest else -np.inf
            ceiling = float(levels[-1]) if counts[-1] >= fewest else np.inf
        if levels[0] > floor and levels[-1] < ceiling:
            return cls()
        return cls("censored", floor, ceiling)

    def bounds(self, values: Floats) -> tuple[Floats, Floats]:
        """The lower and upper limit of the latent value behind each score."""
        if self.kind == "intervals":
            edges = np.concatenate([[-np.inf], self._cuts(), [np.inf]])
            category = np.searchsorted(edges[1:-1], values)
            lower, upper = edges[category], edges[category + 1]
        else:
            inside = np.clip(values, self.floor, self.ceiling)
            lower = np.where(values <= self.floor, -np.inf, inside)
            upper = np.where(values >= self.ceiling, np.inf, inside)
        missing = np.isnan(values)
        return np.where(missing, -np.inf, lower), np.where(missing, np.inf, upper)

    def observe(self, latent: Floats) -> Floats:
        """The scores that latent values would be recorded as. NaN stays NaN."""
        if self.kind != "intervals":
            return np.clip(latent, self.floor, self.ceiling)
        ratings = np.array(self.categories)[np.searchsorted(self._cuts(), latent)]
        return np.where(np.isnan(latent), np.nan, ratings)

    def describe(self) -> str:
        if self.kind == "intervals":
            span = f"{len(self.categories)} categories from {self.floor:g} to {self.ceiling:g}"
            return f"ratings in {span}, each an interval of a latent feeling"
        ends = [f"at or below {self.floor:g}"] * bool(np.isfinite(self.floor))
        ends += [f"at or above {self.ceiling:g}"] * bool(np.isfinite(self.ceiling))
        return f"censored {' and '.join(ends)}, otherwise exact" if ends else "exact"

    def _cuts(self) -> Floats:
        categories = np.array(self.categories)
        return (categories[:-1] + categories[1:]) / 2


def _check_ends(levels: Floats, ends: tuple[float, float], name: str) -> None:
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise ModelError(f"scale={ends} must give the lowest and then the highest possible score.")
    outside = levels[(levels < ends[0]) | (levels > ends[1])]
    if len(outside):
        shown = ", ".join(f"{value:g}" for value in outside[:3])
        raise DataError(
            f"Column {name!r} has scores outside the scale {ends[0]:g} to {ends[1]:g} ({shown}); "
            "correct the scale, or declare them with missing= (--missing)."
        )


def _steps(levels: Floats) -> Floats | None:
    """Each level's number on an evenly spaced ladder, if there is one; rungs may go unused."""
    steps = (levels - levels[0]) / np.diff(levels).min()
    steps *= np.round(steps[-1]) / steps[-1]
    # Thirds typed as .33 and .67 are still evenly spaced.
    return np.round(steps) if np.allclose(steps, np.round(steps), rtol=0, atol=0.05) else None


def _are_ratings(levels: Floats) -> bool:
    steps = _steps(levels) if len(levels) <= MOST_CATEGORIES else None
    return steps is not None and steps[-1] < MOST_CATEGORIES


def _categories(levels: Floats, ends: tuple[float, float] | None) -> tuple[float, ...]:
    known = np.union1d(levels, ends or [])
    steps = _steps(known)
    if steps is None or steps[-1] > 10 * len(known):
        return tuple(known.tolist())
    return tuple(np.interp(np.arange(steps[-1] + 1), steps, known).tolist())
