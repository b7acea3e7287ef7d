"""Whether scores drift, or follow the day or the week, by more than inertia alone explains."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from affectdyn.arrays import Floats, Ints
from affectdyn.data.grid import places_within

if TYPE_CHECKING:
    from affectdyn.data.study import Study

# A pattern is named if it is significant at .001 and holds this share of the variance within persons.
MIN_SHARE = 0.01
_CHI_SQUARE = {1: 10.83, 2: 13.82}
_Z = 3.09
# More occasions than this add time but no power that matters.
_ENOUGH = 100_000
_MANY_PERSONS = 20


class Sample(NamedTuple):
    slots: Ints
    series: Ints
    """Each period of each person has a level of its own."""
    person: Ints

    def sums(self, values: Floats) -> Floats:
        return np.bincount(self.series, values).astype(np.float64, copy=False)

    def centred(self, values: Floats) -> Floats:
        return values - (self.sums(values) / np.bincount(self.series))[self.series]


def patterns(study: "Study", scores: Floats) -> dict[str, float]:
    """The share of within-person variance in each pattern that is clearly there.

    "trend", "day" and "week" are common to all persons; "own trends" are their departures from these.
    """
    sample = _sample(study, scores)
    if len(sample.slots) < 20:
        return {}
    y = sample.centred(scores[sample.slots])
    if not y @ y > 1e-20 * (scores[sample.slots] ** 2).sum():
        return {}
    terms = _terms(study, sample)
    found, residuals = _common(y, terms, sample)
    if own := _own_trends(residuals, terms["trend"][0], sample):
        found["own trends"] = own * float(residuals @ residuals / (y @ y))
    return found


def _sample(study: "Study", scores: Floats) -> Sample:
    """The answered slots of evenly spread persons."""
    offsets = study.offsets
    stride = max(1, min(len(scores) // _ENOUGH, len(study.ids) // 100))
    slots = np.concatenate(
        [np.arange(offsets[at], offsets[at + 1]) for at in range(0, len(study.ids), stride)]
    )
    answered = ~np.isnan(scores[slots])
    series = np.unique(np.cumsum(study.grid.fresh[slots])[answered], return_inverse=True)[1]
    return Sample(slots[answered], series, np.searchsorted(offsets, slots[answered], side="right") - 1)


def _terms(study: "Study", sample: Sample) -> dict[str, list[Floats]]:
    elapsed = study.elapsed[sample.slots]
    terms = {"trend": [sample.centred(elapsed)]}
    if study.grid.calendar is not None:
        calendar = study.grid.calendar[sample.slots]
        # A cycle is told from a trend only when it has come round twice.
        for name, days, known in (("day", 1, study.grid.within_day), ("week", 7, True)):
            if known and elapsed.max() >= 2 * days - 1:
                angle = calendar % days * (2 * np.pi / days)
                terms[name] = [sample.centred(np.sin(angle)), sample.centred(np.cos(angle))]
    return terms


def _common(y: Floats, terms: dict[str, list[Floats]], sample: Sample) -> tuple[dict[str, float], Floats]:
    """Wald tests in one regression on all terms, with errors that allow for inertia; and its residuals."""
    design = np.column_stack([column for columns in terms.values() for column in columns])
    design[:, np.abs(design).max(axis=0) < 1e-6] = 0
    design /= np.maximum(design.std(axis=0), 1e-12)
    bread = np.linalg.pinv(design.T @ design, rcond=1e-9)
    effects = bread @ (design.T @ y)
    residuals = y - design @ effects
    meat, freedom = _meat(design, residuals, sample)
    covariance = bread @ meat @ bread
    found, start = {}, 0
    for name, columns in terms.items():
        block = slice(start, start := start + len(columns))
        wald = effects[block] @ np.linalg.pinv(covariance[block, block], rcond=1e-9) @ effects[block]
        share = float(((design[:, block] @ effects[block]) ** 2).sum() / (y @ y))
        # The logarithm carries an F statistic over to the chi-square scale.
        if share >= MIN_SHARE and freedom * np.log1p(wald / (freedom + 1)) > _CHI_SQUARE[len(columns)]:
            found[name] = share
    return found, residuals


def _meat(design: Floats, residuals: Floats, sample: Sample) -> tuple[Floats, float]:
    """The covariance of the regression's scores, and its degrees of freedom."""
    persons = len(np.unique(sample.person))
    if persons >= _MANY_PERSONS:
        sums = np.column_stack([np.bincount(sample.person, column * residuals) for column in design.T])
        return sums.T @ sums * persons / (persons - 1), persons - 2
    inflation = _inflation(residuals, sample)[sample.series]
    variance = (sample.sums(residuals**2) / np.maximum(np.bincount(sample.series) - 1, 1))[sample.series]
    return (design.T * (variance * inflation)) @ design, max(
        float((1 / inflation).sum()) - design.shape[1], 1
    )


def _inflation(residuals: Floats, sample: Sample) -> Floats:
    """By how much each series' inertia inflates the variance of a slow pattern."""
    counts = np.bincount(sample.series)
    products = np.append(0, residuals[1:] * residuals[:-1] * (sample.series[1:] == sample.series[:-1]))
    inertia = sample.sums(products) / np.maximum(sample.sums(residuals**2), 1e-300)
    inertia = np.clip(inertia + (2 + 4 * inertia) / counts, 0, 0.999)  # short series understate it
    return (1 + inertia) / (1 - inertia)


def _own_trends(y: Floats, time: Floats, sample: Sample) -> float:
    """The share of variance in persons' own trends beyond chance, or 0. Rises and falls may cancel out."""
    counts, spread = np.bincount(sample.series), sample.sums(y**2)
    usable = (counts >= 15) & (spread > 1e-12 * spread.max())
    if usable.sum() < 5:
        return 0.0
    slopes = sample.sums(y * time) / np.maximum(sample.sums(time**2), 1e-300)
    residuals = y - slopes[sample.series] * time
    left = sample.sums(residuals**2)
    chance = (left / np.maximum(counts - 2, 1) * _inflation(residuals, sample))[usable]
    # Noisy scores hide inertia from the lag-1 correlation, but not from other slow waves.
    chance *= max(1.0, float((_slow_waves(residuals, sample)[usable] / np.maximum(chance, 1e-300)).mean()))
    explained = (spread - left)[usable]
    # Squared t values, capped so that one person cannot carry the finding.
    ratios = np.minimum(explained / np.maximum(chance, 1e-300), 12)
    share = float((explained - chance).sum() / spread.sum())
    # Chance gives a mean of 1, and up to 2 where inertia is high and series are short.
    clear = ratios.mean() > 2 + _Z * np.sqrt(3 / len(ratios))
    return share if clear and share >= MIN_SHARE else 0.0


def _slow_waves(residuals: Floats, sample: Sample) -> Floats:
    """The sum of squares that a slow cosine, other than a trend, explains on average in each series."""
    counts = np.bincount(sample.series)
    angle = np.pi * (places_within(counts) + 0.5) / counts[sample.series]
    return np.mean([sample.sums(residuals * np.cos(k * angle)) ** 2 for k in (2, 3, 4)], axis=0) * 2 / counts
