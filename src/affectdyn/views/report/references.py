"""The works that a methods paragraph may cite, by the form in which it cites them."""

WORKS = {
    "de Haan-Rietdijk et al., 2016": "de Haan-Rietdijk, S., Gottman, J. M., Bergeman, C. S., & "
    "Hamaker, E. L. (2016). Get over it! A multilevel threshold autoregressive model for state-dependent "
    "affect regulation. Psychometrika, 81(1), 217-241.",
    "Hamaker et al., 2009": "Hamaker, E. L., Zhang, Z., & van der Maas, H. L. J. (2009). Using threshold "
    "autoregressive models to study dyadic interactions. Psychometrika, 74(4), 727-745.",
    "Hamilton, 1989": "Hamilton, J. D. (1989). A new approach to the economic analysis of nonstationary time "
    "series and the business cycle. Econometrica, 57(2), 357-384.",
    "Hansen, 2000": "Hansen, B. E. (2000). Sample splitting and threshold estimation. Econometrica, 68(3), "
    "575-603.",
    "Huang & Wand, 2013": "Huang, A., & Wand, M. P. (2013). Simple marginally noninformative prior "
    "distributions for covariance matrices. Bayesian Analysis, 8(2), 439-452.",
    "Li et al., 2015": "Li, G., Guan, B., Li, W. K., & Yu, P. L. H. (2015). Hysteretic autoregressive time "
    "series models. Biometrika, 102(3), 717-723.",
    "Oravecz et al., 2009": "Oravecz, Z., Tuerlinckx, F., & Vandekerckhove, J. (2009). A hierarchical "
    "Ornstein-Uhlenbeck model for continuous repeated measurement data. Psychometrika, 74(3), 395-418.",
    "Rutledge et al., 2014": "Rutledge, R. B., Skandali, N., Dayan, P., & Dolan, R. J. (2014). "
    "A computational and neural model of momentary subjective well-being. Proceedings of the National "
    "Academy of Sciences, 111(33), 12252-12257.",
    "Teräsvirta, 1994": "Teräsvirta, T. (1994). Specification, estimation, and evaluation of smooth "
    "transition autoregressive models. Journal of the American Statistical Association, 89(425), 208-218.",
    "Tong & Lim, 1980": "Tong, H., & Lim, K. S. (1980). Threshold autoregression, limit cycles and cyclical "
    "data. Journal of the Royal Statistical Society, Series B, 42(3), 245-268.",
    "Vehtari et al., 2021": "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., & Bürkner, P.-C. (2021). "
    "Rank-normalization, folding, and localization: An improved R-hat for assessing convergence of MCMC. "
    "Bayesian Analysis, 16(2), 667-718.",
}


def cited_in(text: str) -> list[str]:
    return [work for citation, work in WORKS.items() if f"({citation})" in text]
