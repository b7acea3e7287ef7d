"""Which figures belong to which kind of fit."""

from affectdyn.results.linear.fit import LinearFit
from affectdyn.results.multilevel.fit import MultilevelFit
from affectdyn.results.series.each import EachFit
from affectdyn.results.series.fit import SeriesFit
from affectdyn.views.figures.each import EachPlots
from affectdyn.views.figures.gallery import Gallery
from affectdyn.views.figures.linear import LinearPlots
from affectdyn.views.figures.multilevel import MultilevelPlots
from affectdyn.views.figures.series import SeriesPlots

_GALLERIES = {
    MultilevelFit: MultilevelPlots,
    SeriesFit: SeriesPlots,
    LinearFit: LinearPlots,
    EachFit: EachPlots,
}


def plots_of(fit: object) -> Gallery:
    return next(gallery(fit) for kind, gallery in _GALLERIES.items() if isinstance(fit, kind))
