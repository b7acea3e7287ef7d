"""One linear model fitted to each person separately."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from affectdyn.results.series.base import paragraphs
from affectdyn.results.series.each import EachFit
from affectdyn.text import listed, quoted


class EachLinearFit(EachFit):
    """The fits by person id, and in `failures` the reason for each person without one."""

    model: Any
    fits: Mapping[str, Any]

    def summary(self) -> str:
        concerned = defaultdict(list)
        for id, fit in self.fits.items():
            for remark in [f"Flagged as {flag}." for flag in fit.flags] + list(fit.design.trials.notes):
                concerned[remark].append(quoted(id))
        remarks = [
            f"Person{'s' * (len(ids) > 1)} {listed(ids, limit=8)}: {remark}"
            for remark, ids in concerned.items()
        ]
        # Both texts end in a list of notes, so the second continues the first.
        return super().summary() + paragraphs(notes=remarks[:20]).removeprefix("Notes")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all fits, with the columns that they used, for `affectdyn.load`."""
        from affectdyn.results.linear.saving import save

        save(path, self.model, self.study, self.fits, dict(self.failures))
