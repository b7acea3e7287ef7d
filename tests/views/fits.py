"""One fit of every kind, made once, and ways to read a figure or a page."""

from functools import cache
from html.parser import HTMLParser

import numpy as np

import affectdyn as ad

TRUTH = {"phi1": 0.1, "phi2": 0.6, "tau": 40, "sigma": 10, "sd(tau)": 10, "sd(phi1)": 0.1, "sd(phi2)": 0.1}
FADING = {"alpha": 50, "b(win)": 5, "gamma": 0.6, "sigma": 2}


@cache
def diary(persons=30, occasions=80):
    scores = ad.MultilevelTAR("sad").simulate(TRUTH, (persons, occasions), seed=1).scores("sad")
    scores = scores.reshape(persons, occasions).copy()
    scores[:, 10] = np.nan
    worry = scores[:, :10].mean(axis=1) / 10 + np.random.default_rng(1).normal(size=persons)
    return ad.Study.from_arrays({"sad": scores}, traits={"worry": worry})


@cache
def multilevel():
    return ad.MultilevelTAR("sad", predictors=["worry"]).fit(diary(), seed=1, threads=1)


@cache
def brief(kind="MultilevelTAR", **settings):
    """Too short a run to converge."""
    return getattr(ad, kind)("sad", **settings).fit(
        diary(), seed=1, threads=1, chains=2, draws=40, warmup=100
    )


@cache
def couples():
    scores = diary().scores("sad").reshape(2, 15, -1)
    study = ad.Study.from_arrays({"wife": scores[0], "husband": scores[1] / 2})
    return ad.MultilevelTAR(["wife", "husband"]).fit(study, seed=1, threads=1, chains=2, draws=40, warmup=100)


@cache
def trials(persons=1):
    wins = {"win": np.random.default_rng(1).normal(size=80)}
    return ad.Discounting("happy", inputs="win").simulate(FADING, 80, inputs=wins, persons=persons, seed=1)


def discounting():
    return ad.Discounting("happy", inputs="win").fit(trials())


def drawn(axes, label):
    """The points of each line whose label starts so."""
    return [line.get_xydata() for line in axes.lines if line.get_label().startswith(label)]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self._parts = [], []
        self.feed(html)
        self.text = " ".join(" ".join(self._parts).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self._parts.append(data)

    def having(self, tag):
        return [attributes for name, attributes in self.tags if name == tag]
