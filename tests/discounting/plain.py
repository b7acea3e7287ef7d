"""Random models and data, and their likelihood written out as one multivariate normal."""

import numpy as np
from numpy.linalg import matrix_power
from scipy import linalg, stats

import affectdyn as ad
from affectdyn.models.linear.layout import spectral_radius


def names(stem, count):
    return [f"{stem}{i}" for i in range(count)]


def random_process(model, rng):
    layout = model.layout
    values = rng.uniform(-1, 1, len(layout.names))
    values = np.where(layout.bounds[0] == 0, rng.uniform(0.05, 0.95, len(values)), values)
    values[layout.among("cor")] *= 0.3
    for block, sign in model.polynomials.items():
        while spectral_radius(sign * layout.take(values, block).cumsum(axis=0)).max() > 0.9:
            values[layout.among(block)] *= 0.8
    return model.fix(dict(zip(layout.names, values, strict=True)))


def random_study(model, rng, length=24, gaps=0.3, runs=2):
    scores = {
        name: np.where(rng.random(length) < gaps, np.nan, rng.normal(size=length)) for name in model.outcomes
    }
    given = {name: rng.random(length) for name in model.given}
    return ad.Study.from_arrays(scores | given, run_start=np.arange(length) % (length // runs) == 0)


def table(study, columns):
    return np.array([study.scores(name) for name in columns]).reshape(len(columns), len(study.run_start)).T


def runs_of(study):
    return np.split(np.arange(len(study.run_start)), np.flatnonzero(study.run_start)[1:])


def normal_loglik(y, mean, loading, covariance):
    """``y = mean + loading e``, where each trial's e has this covariance."""
    y, seen = y.ravel(), ~np.isnan(y.ravel())
    total = loading @ np.kron(np.eye(loading.shape[1] // len(covariance)), covariance) @ loading.T
    return stats.multivariate_normal(mean.ravel()[seen], total[seen][:, seen]).logpdf(y[seen])


def discount(process, lag, input=0):
    """W[lag], as the docs define it."""
    model, d = process.model, len(process.model.outcomes)
    decays = model.decays(process.values)
    if model.weights == "exponential":
        return matrix_power(decays[input if model.decay_per_input else 0], lag)
    share = np.diag(model.layout.take(process.values, "share"))
    if model.weights == "quasi-hyperbolic":
        return matrix_power(decays[0], lag) @ share if lag else np.eye(d)
    return share @ matrix_power(decays[0], lag) + (np.eye(d) - share) @ matrix_power(decays[1], lag)


def discounting_loglik(process, study):
    model, total = process.model, 0.0
    alpha, b = (model.layout.take(process.values, block) for block in ("alpha", "b"))
    for run in runs_of(study):
        y, x, trials = (
            table(study, model.outcomes)[run],
            table(study, model.input_names)[run],
            range(len(run)),
        )
        mean = [
            alpha
            + sum(discount(process, t - s, i) @ b[:, i] * x[s, i] for s, i in np.ndindex(t + 1, x.shape[1]))
            for t in trials
        ]
        loading = np.eye(y.size)
        if model.residuals == "discounted":
            loading = np.block([[discount(process, abs(t - s)) * (s <= t) for s in trials] for t in trials])
        total += normal_loglik(y, np.array(mean), loading, model.covariance(process.values))
    return total


def varmax_loglik(process, study):
    """A stationary start is a start at rest long before, with the presample inputs in between."""
    model, values, total = process.model, process.values, 0.0
    d, earlier = len(model.outcomes), 0 if model.start == "rest" else 250
    alpha, shift = (model.layout.take(values, block) for block in ("alpha", "shift"))
    moderator = study.scores(model.moderator) if model.moderator else np.zeros(len(study.run_start))
    for run in runs_of(study):
        x = table(study, model.input_names)[run]
        x = np.vstack([np.tile(model.presample or np.zeros(x.shape[1]), (earlier, 1)), x])
        z = np.append(np.full(earlier, moderator.mean()), moderator[run])
        left, right, forcing = np.eye(len(z) * d), np.eye(len(z) * d), np.zeros((len(z), d))
        for t in range(len(z)):
            ar, ma, b = (model.coefficients(values, block, z[t]) for block in ("ar", "ma", "b"))
            forcing[t] = shift.sum(axis=1) * z[t] + sum(w @ x[t - j] for j, w in enumerate(b[: t + 1]))
            for matrix, lags in (left, -ar), (right, ma):
                for j, block in enumerate(lags[:t]):
                    matrix[t * d : (t + 1) * d, (t - j - 1) * d : (t - j) * d] = block
        kept = linalg.solve_triangular(left, np.eye(len(left)), lower=True)[earlier * d :]
        mean = alpha + (kept @ forcing.ravel()).reshape(-1, d)
        total += normal_loglik(
            table(study, model.outcomes)[run], mean, kept @ right, model.covariance(values)
        )
    return total
