"""Which persons have enough scores, and enough variation, to be analysed."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data.grid import Grid
from affectdyn.data.wording import option
from affectdyn.text import quoted


def centred(grid: Grid, scores: Floats) -> Floats:
    """Each score less its person's mean, and 0 where it is missing."""
    answered = ~np.isnan(scores)
    filled = np.where(answered, scores, 0.0)
    filled -= grid.per_slot(grid.per_person(filled) / np.maximum(grid.per_person(answered), 1))
    filled *= answered
    return filled


@dataclass(frozen=True)
class PersonFilters:
    min_scores: int = 0
    min_sd: float = 0.0

    def failures(self, grid: Grid, scores: Floats, name: str) -> Iterator[tuple[str, Bools]]:
        """Each reason to drop persons, with the persons it applies to."""
        counts = grid.per_person(~np.isnan(scores))
        yield f"no score on {quoted(name)}", counts == 0
        if self.min_scores:
            reason = f"fewer scores on {quoted(name)} than {option('min_scores', self.min_scores)}"
            yield reason, counts < self.min_scores
        if self.min_sd:
            sd = np.sqrt(grid.per_person(centred(grid, scores) ** 2) / np.maximum(counts - 1, 1))
            # The margin keeps a person whose SD is the minimum itself but for rounding.
            yield (
                f"an SD of {quoted(name)} below {option('min_sd', self.min_sd)}",
                sd < self.min_sd * (1 - 1e-12),
            )
