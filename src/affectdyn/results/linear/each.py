"""One linear model fitted to each person separately."""

import os
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from affectdyn.results.base import paragraphs
from affectdyn.results.series.each import EachFit
from affectdyn.text import counted, listed, quoted

SHOWN_REMARKS = 12


class EachLinearFit(EachFit):
    """The fits by person id, and in `failures` the reason for each person without one."""

    model: Any
    fits: Mapping[str, Any]

    @property
    def notes(self) -> tuple[str, ...]:
        """What to know before trusting the numbers."""
        return (*self._remarks(), *self.study.notes)

    def summary(self) -> str:
        # Both texts end in a list of notes, so the second continues the first.
        return super().summary() + paragraphs(notes=self._remarks()).removeprefix("Notes")

    def _remarks(self) -> list[str]:
        concerned = defaultdict(list)
        for id, fit in self.fits.items():
            for remark in [f"Flagged as {flag}." for flag in fit.flags] + list(fit.design.trials.notes):
                concerned[remark].append(quoted(id))
        # The flags come first, as they matter most.
        remarks = [
            f"Person{'s' * (len(concerned[remark]) > 1)} {listed(concerned[remark], limit=8)}: {remark}"
            for remark in sorted(concerned, key=lambda remark: not remark.startswith("Flagged"))
        ]
        if (more := len(remarks) - SHOWN_REMARKS) > 0:
            remarks[SHOWN_REMARKS:] = [
                f"{counted(more, 'further remark')} on trials; see each person's notes."
            ]
        return remarks

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write all fits, with the columns that they used, for `affectdyn.load`."""
        from affectdyn.results.linear.saving import save

        save(path, self.model, self.study, self.fits, dict(self.failures))
