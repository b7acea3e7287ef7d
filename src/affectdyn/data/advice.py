"""What an audit's findings mean for the analysis."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from affectdyn.text import listed, quoted

if TYPE_CHECKING:
    from affectdyn.data.audit import ScoreAudit

HEAVY_END = 0.2

_PATTERNS = {
    "trend": ("Scores drift over the study", "trend=True (--trend)"),
    "own trends": ("Persons drift or wander slowly, each in their own way,", "trend=True (--trend)"),
    "day": ("Scores follow the time of day", "cycles=['day'] (--cycle day)"),
    "week": ("Scores follow the day of the week", "cycles=['week'] (--cycle week)"),
}


def advice(columns: Mapping[str, "ScoreAudit"]) -> tuple[str, ...]:
    """One sentence for each kind of finding, naming the columns that it concerns."""
    findings = []
    for end, field in (("lowest", "floor_share"), ("highest", "ceiling_share")):
        shares = {name: getattr(found, field) for name, found in columns.items() if found.scores >= 20}
        piled = {name: f" ({share:.0%})" for name, share in shares.items() if share >= HEAVY_END}
        findings.append(
            (f"Scores pile up on the {end} value", piled, "; taken as exact, they can mimic state dependence")
        )
    for pattern, (what, remedy) in _PATTERNS.items():
        shares = {
            name: found.patterns[pattern] for name, found in columns.items() if pattern in found.patterns
        }
        sizes = {name: f" ({share:.0%})" for name, share in shares.items()}
        findings.append((what, sizes, f", as a share of the variance within persons; consider {remedy}"))
    unpaired = {name: "" for name, found in columns.items() if not found.pairs}
    findings.append(("No two scores are adjacent", unpaired, ", so nothing shows inertia"))
    unused = {name: f" ({found.unused:,})" for name, found in columns.items() if found.unused}
    findings.append(("Rows that were dropped or set aside held answers", unused, ""))
    return tuple(
        f"{what} in {listed((quoted(name) + size for name, size in sizes.items()), limit=12)}{ending}."
        for what, sizes, ending in findings
        if sizes
    )
