"""Agreement with other software, on the cases of ../shared/reference/single_series.json.

Where a peer is known to miss the optimum, the target is the brute-force `check` stored beside it.
"""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from statsmodels.stats.diagnostic import linear_reset

import affectdyn as ad

TRANSFORMS = {
    "none": lambda x: x,
    "log10(x)": np.log10,
    "2*(sqrt(1+x)-1)": lambda x: 2 * (np.sqrt(1 + x) - 1),
    "natural log; data rows 15 to 71 only (day >= 7)": lambda x: np.log(x[14:]),
    "flow / 100": lambda x: x / 100,
    "drop the first row; the predictor for row t is dmdlleading of row t-1": lambda x: x[1:],
}


class Case:
    def __init__(self, record, shared):
        self.__dict__.update({"check": {}, "warning": None} | record)
        self.frame = pd.read_csv(shared / self.data_file)
        self.data = {
            name: TRANSFORMS[self.transform](self.frame[name].to_numpy(float)) for name in self.columns
        }
        if driver := self.spec.get("threshold_column"):
            self.data[driver] = self.frame[driver].to_numpy(float)
        self.study, self.y = ad.Study.from_arrays(self.data), self.columns[0]


@pytest.fixture(scope="module")
def records(shared):
    return json.loads((shared / "reference" / "single_series.json").read_text())["cases"]


@pytest.fixture(scope="module")
def cases(records, shared):
    def starting_with(*prefixes):
        found = [Case(record, shared) for record in records if record["id"].startswith(prefixes)]
        assert found
        return found

    return starting_with


def largest_below(fit, outcome=0):
    """Thresholds as R prints them: the largest z of each regime but the last."""
    occasions = fit.occasions().query("outcome == @fit.model.outcomes[@outcome]")
    return occasions.groupby("regime")["z"].max().tolist()[:-1]


def counts(fit):
    return np.bincount(fit.solution.regimes[:, 0]).tolist()


def flat(nested):
    return np.concatenate([np.ravel(part) for part in nested])


def coefficients(fit, column="estimate"):
    return fit.tidy().loc[list(fit.solution.names), column].to_numpy()


def test_threshold_autoregressions(cases):
    for case in cases("setar", "tar_"):
        spec, peer, best = case.spec, case.results, case.check["brute_force"]
        orders = peer.get("selected_orders", spec["orders"])
        model = ad.TAR(
            case.y,
            order=orders,
            delay=spec["delays"],
            trim=spec["trim"],
            threshold_variable=spec.get("threshold_column"),
        )
        fit = model.fit(case.study)
        assert (fit.delay, counts(fit)) == (best["delay"], best["n_per_regime"]), case.id
        assert fit.ssr == approx(best["ssr"], rel=1e-9)
        assert largest_below(fit) == approx(best["thresholds"])
        if case.warning:
            continue
        assert coefficients(fit) == approx(flat(peer["coefficients"]), abs=1e-7)
        if case.peer == "tsDyn":
            # tsDyn counts the presample among its degrees of freedom.
            k = len(fit.solution.names)
            errors = coefficients(fit, "se") * np.sqrt((fit.n - k) / (len(case.data[case.y]) - k))
        else:
            known = model.settings | {"thresholds": fit.thresholds, "regime_variance": True}
            errors = coefficients(ad.TAR(**known).fit(case.study), "se")
        assert errors == approx(flat(peer["standard_errors"]), rel=1e-6), case.id
        if "skeleton_forecast" in peer:
            assert fit.forecast(10, innovations="none", draws=1).draws.ravel() == approx(
                peer["skeleton_forecast"]
            )


def test_selection_of_orders_and_delay(cases):
    for case in cases("select", "setar2_lynx_maic", "setar2_prey_maic"):
        spec, by_regime = case.spec, case.peer == "TSA"
        model = ad.TAR(
            case.y,
            order=spec.get("max_order") or spec["orders"],
            delay=spec["delays"],
            trim=spec["trim"],
            regime_variance=by_regime,
        )
        if "searched_n_low" in case.results:
            # TSA narrows its search so that the longest order fits on both sides.
            n = sum(case.results["n_per_regime"])
            model = ad.TAR(**model.settings | {"trim": case.results["searched_n_low"][0] / n})
        best = model.select(case.study, regimes=2, criterion="aic").best
        assert (list(best.model.orders), best.delay) == (
            case.results["selected_orders"],
            case.results["delay"],
        )
        assert largest_below(best) == approx(case.results["thresholds"])
        if by_regime:
            assert best.aic - 6 - best.n * (1 + np.log(2 * np.pi)) == approx(case.results["maic_criterion"])


def test_hansen_statistics(cases):
    for case in cases("hansen"):
        settings = {name: case.spec[name] for name in ("order", "delay", "trim")}
        for null, regimes in (1, 2), (1, 3), (2, 3):
            fit = ad.TAR(case.y, regimes=regimes, **settings).fit(case.study)
            test = fit.test_regimes(null, resamples=19, scores="exact", seed=1)
            assert test.statistic == approx(case.check["brute_force"][f"F_{null}v{regimes}"])


def test_hansen_bootstrap_distribution(cases):
    (case,) = cases("hansen_test_lynx")
    peer = case.results["monte_carlo"]
    for (null, regimes), critical in zip(
        [(1, 2), (1, 3), (2, 3)], peer["critical_95_1v2_1v3_2v3"], strict=True
    ):
        test = (
            ad.TAR(case.y, order=2, delay=2, trim=0.1, regimes=regimes)
            .fit(case.study)
            .test_regimes(null, seed=1)
        )
        # The peer's 500 resamples leave about 5% of error in a critical value and .02 in a p-value.
        assert test.tidy()["critical_95"][0] == approx(critical, rel=0.15)
        assert test.p_value == approx(peer[f"p_{null}v{regimes}"], abs=0.07)


def test_likelihood_ratio_and_lagrange_multiplier_statistics(cases):
    for case in cases("chan", "suplm"):
        fit = ad.TAR(case.y, order=case.spec["order"], delay=case.spec["delay"], trim=0.25).fit(case.study)
        f = fit.test_regimes(resamples=19, scores="exact").statistic
        assert (f if case.peer == "TSA" else f / (1 + f / fit.n)) == approx(
            case.results.get("statistic") or case.results["supLM"]
        )


def test_tsay_tests(cases):
    for case in cases("tsay1986"):
        row = ad.linearity_tests(case.study, case.y, order=case.spec["order"]).loc["tsay"]
        assert [row.statistic, row.p_value] == approx(
            [case.results["statistic_4_digits"], case.results["p_value_4_digits"]], rel=6e-4
        )
    for case in cases("tsay1989"):
        row = ad.linearity_tests(case.study, case.y, order=case.spec["order"], delay=2, initial=40).loc[
            "tsay_threshold"
        ]
        assert [row.statistic, row.df1, row.df2] == approx([case.results["statistic"], *case.results["df"]])


def test_keenan_test_is_the_textbook_one(cases):
    """TSA leaves out the intercept, which turns the mean into nonlinearity; statsmodels' RESET does not."""
    for case in cases("keenan"):
        lags, y = sm.tsa.lagmat(case.data[case.y], case.spec["order"], "both", "sep")
        reset = linear_reset(sm.OLS(y.ravel(), sm.add_constant(lags)).fit(), power=2, use_f=True)
        row = ad.linearity_tests(case.study, case.y, order=case.spec["order"]).loc["keenan"]
        assert [row.statistic, row.p_value] == approx([reset.fvalue, reset.pvalue])


def test_smooth_transitions(cases):
    for case in cases("lstar"):
        fit, best = ad.STAR(case.y, order=2, delay=2, trim=0.1).fit(case.study), case.check["multistart"]
        assert fit.ssr == approx(best["ssr"], rel=1e-8)
        assert [fit.parameters["tau"], fit.parameters["gamma"]] == approx(
            [best["threshold"], best["gamma"]], rel=1e-3
        )
        # tsDyn divides by the full length, and stops a little short of the optimum.
        errors = fit.tidy()["se"] * np.sqrt((fit.n - 8) / (fit.n + 2))
        peer = case.results["standard_errors"]
        assert errors[["intercept1", "phi1", "phi1[2]", "gamma", "tau"]].tolist() == approx(
            peer[:3] + peer[6:], rel=0.03
        )
        base, upper = coefficients(fit)[:6].reshape(2, 3)
        assert [*base, *(upper - base)] == approx(case.results["base"] + case.results["increment"], abs=0.02)


def test_vector_thresholds(cases):
    for case in cases("tvar"):
        fit = ad.VectorTAR(
            case.columns, order=case.spec["order"], regimes=case.spec["regimes"], trim=0.1, criterion="ssr"
        ).fit(case.study)
        assert fit.ssr == approx(case.results["ssr"], rel=1e-9)
        assert largest_below(fit) == approx(case.results["thresholds"])
        for column, key in ("estimate", "coefficients"), ("se", "standard_errors"):
            assert coefficients(fit, column) == approx(np.swapaxes(case.results[key], 0, 1).ravel(), abs=1e-7)


def test_vector_autoregressions(cases):
    for case in cases("var2", "var1"):
        fit, peer = (
            ad.VectorTAR(case.columns, order=case.spec["order"], regimes=1).fit(case.study),
            case.results,
        )
        for column, key in ("estimate", "coefficients"), ("se", "standard_errors"):
            assert coefficients(fit, column) == approx(
                np.roll(peer[key], case.peer == "vars", axis=1).ravel()
            )
        assert fit.loglik == approx(peer["loglik"])
        assert fit.process.mixing[0] @ fit.process.mixing[0].T == approx(
            np.array(peer["residual_covariance"])
        )
        if "orthogonalised_responses_0_to_5" in peer:
            responses = fit.impulse_responses(5, shocks=[1], draws=100).query("impulse == @case.y")[
                "response"
            ]
            assert responses.to_numpy() == approx(
                np.array(peer["orthogonalised_responses_0_to_5"])[..., 0].T.ravel()
            )
        if "forecast_1_to_5" in peer:
            assert fit.forecast(5, draws=1, innovations="none").draws[0] == approx(
                np.array(peer["forecast_1_to_5"])
            )


def test_vector_autoregression_with_covariates(cases):
    (case,) = cases("varx")
    fit = ad.VectorTAR(["y1", "y2"], regimes=1, covariates=["x1", "x2", "x3"]).fit(
        ad.read(case.frame, time="t")
    )
    assert coefficients(fit) == approx(np.ravel(case.results["coefficients"]))
    assert fit.loglik == approx(case.results["loglik"])


def test_hysteresis(cases):
    for case in cases("hystar"):
        spec = case.spec
        fit = ad.HystereticTAR(
            case.y,
            order=spec["orders"],
            delay=spec["delays"],
            trim=0.1,
            threshold_variable=spec.get("threshold_column"),
        ).fit(case.study)
        assert (fit.ssr, fit.delay) == approx((case.results["ssr"], case.results["delay"]))
        assert "".join(map(str, fit.solution.regimes[:, 0])) == case.results["regime_path"]
        assert fit.thresholds == approx(case.results["thresholds"])


def test_change_points(cases):
    for case in cases("breaks"):
        order, peer = case.spec.get("order", 0), case.results
        trim = case.spec["min_segment"] / (100 - order)
        for breaks, ssr in zip(
            peer["breaks_by_count"], peer["ssr_by_breaks"][case.peer != "ruptures" :], strict=False
        ):
            fit = ad.ChangePoint(case.y, order=order, regimes=len(breaks) + 1, trim=trim).fit(case.study)
            assert (fit.thresholds - 0.5 - order).tolist() == breaks
            assert fit.ssr == approx(ssr)
        if case.peer == "strucchange":
            ranking = ad.ChangePoint(case.y, order=order, regimes=6, trim=trim).select(
                case.study, orders=order
            )
            assert ranking.tidy().sort_values("regimes")["bic"].tolist() == approx(peer["bic_by_breaks"][:6])
            assert coefficients(ranking.best) == approx(flat(peer["coefficients_one_break"]))
            f = ranking.best.test_regimes(resamples=19).statistic
            assert f * (fit.n - 2 * (order + 1)) / fit.n == approx(peer["supF"])


def test_influence_functions(cases):
    forms = {"ojive2": "ojive", "combi2": "combined"}
    slopes = {
        "ls": ["beta", "beta1"],
        "rs": ["beta2"],
        "s1": ["beta1"],
        "s2": ["beta2"],
        "l1": ["level1"],
        "l2": ["level3"],
    }
    for case in cases("dyad"):
        form = forms.get(case.spec["influence"], case.spec["influence"])
        fit = ad.TARSC(case.columns, influence=form, trim=0.1).fit(case.study)
        unequal = ad.TARSC(case.columns, influence=form, trim=0.1, regime_variance=True).fit(case.study)
        for e, who in enumerate(case.columns):
            peer = case.results[who]
            assert (fit.solution.residuals[:, e] ** 2).sum() == approx(peer["ss"])
            assert largest_below(fit, e) == approx([peer[key] for key in ("th", "nth", "pth") if key in peer])
            for key, names in (slopes | {"a0": ["intercept"], "a1": ["phi"]}).items():
                if key in peer:
                    assert [
                        fit.parameters[f"{who}.{n}"] for n in names if f"{who}.{n}" in fit.parameters
                    ] == approx([peer[key]])
            if "loglikneq" in peer:
                # The peer keeps its unweighted coefficients, so the true maximum can only be higher.
                rows = unequal.occasions().query("outcome == @who")
                variance = (rows["residual"] ** 2).groupby(rows["regime"]).transform("mean")
                assert (
                    peer["loglikneq"] - 1e-6
                    <= -0.5 * (np.log(2 * np.pi * variance) + 1).sum()
                    < peer["loglikneq"] + 5
                )


def test_original_two_stage_fit_and_its_steady_state(cases):
    (case,) = cases("gottman_original_bilin")
    study = ad.Study.from_arrays(
        {who: np.where((x >= 0) & (x <= 0.6), 0, x).round() for who, x in case.data.items()}
    )
    fit = ad.TARSC(case.columns, influence="bilinear", thresholds=0, two_stage=True).fit(study)
    names = {
        "a": "wife.intercept",
        "r1": "wife.phi",
        "natw": "wife.uninfluenced",
        "lh": "wife.beta1",
        "rh": "wife.beta2",
    }
    names |= {
        "b": "husband.intercept",
        "r2": "husband.phi",
        "nath": "husband.uninfluenced",
        "lw": "husband.beta1",
        "rw": "husband.beta2",
    }
    assert fit.tidy().loc[list(names.values()), "estimate"].tolist() == approx(
        [case.results[key] for key in names]
    )
    (state,) = fit.skeleton().steady_states.itertuples()
    assert [state.wife, state.husband] == approx(case.check["steady_state_wife_husband"])
    assert state.stable and state.modulus == approx(case.check["eigenvalue_moduli"][0])


def test_threshold_arma(cases):
    for case in cases("tarma_sim", "tarma_lynx"):
        fit = ad.TARMA(case.y, order=case.spec["ar_order"], delay=case.spec["delay"], trim=0.25).fit(
            case.study
        )
        best = case.check["unbounded_fit_at_peer_threshold"]
        assert fit.ssr == approx(best["ssr"], rel=1e-7)
        assert largest_below(fit) == approx(case.results["thresholds"])
        assert coefficients(fit) == approx([*flat(best["ar"]), *best["ma"]], abs=1e-3)
        if not case.warning:
            # Ours divide each residual by one less its leverage, and so are a little larger.
            errors = fit.tidy(robust=True).loc[list(fit.solution.names), "se"]
            assert (errors / case.results["standard_errors"]).between(0.98, 1.1).all()


def assert_markov(fit, case, names, first_regime):
    """`names` pairs the peer's parameters with ours; the peer's regime 0 is our `first_regime`."""
    peer, table = case.results, fit.tidy()
    assert (fit.loglik, fit.aic, fit.bic) == approx((peer["loglik"], peer["aic"], peer["bic"]), abs=1e-4)
    for (key, value), error, name in zip(
        peer["parameters"].items(), peer["standard_errors"], names.split(), strict=True
    ):
        estimate, se = table.loc[name.lstrip("!"), ["estimate", "se"]]
        if key.startswith("sigma2"):
            estimate, se = estimate**2, 2 * estimate * se
        elif name.startswith("!"):
            estimate = -estimate if "logit" in name else 1 - estimate
        assert estimate == approx(value, abs=1e-3), name
        assert se == approx(error, rel=5e-3), name
    for kind in "smoothed", "filtered":
        assert fit.occasions()[f"{kind}{first_regime}"].tolist() == approx(peer[f"{kind}_regime0"], abs=1e-3)


def test_markov_switching(cases):
    (case,) = cases("msar_hamilton")
    fit = ad.MarkovSwitchingAR(case.y, order=4).fit(case.study)
    assert_markov(fit, case, "!p(1>2) p(2>1) mu1 mu2 sigma phi phi[2] phi[3] phi[4]", 1)
    (case,) = cases("ms_intercept")
    fit = ad.MarkovSwitchingAR(case.y, switching=["intercept", "lags"]).fit(case.study)
    assert_markov(fit, case, "!p(1>2) p(2>1) intercept1 intercept2 phi1 phi2 sigma", 1)
    (case,) = cases("ms_mean_variance")
    fit = ad.MarkovSwitchingAR(case.y, order=0, regime_variance=True).fit(case.study)
    assert_markov(fit, case, "!p(2>1) p(1>2) mu2 mu1 sigma2 sigma1", 2)


def test_markov_transitions_that_depend_on_a_covariate(cases):
    (case,) = cases("msar_tvtp")
    study = case.study.with_scores({"x": case.frame["dmdlleading"][:-1]})
    fit = ad.MarkovSwitchingAR(case.y, order=4, transition_covariates="x", delay=0).fit(study)
    assert_markov(
        fit,
        case,
        "!logit(2>1) logit(1>2) !logit(2>1)~x logit(1>2)~x mu2 mu1 sigma phi phi[2] phi[3] phi[4]",
        2,
    )


def test_markov_likelihood_uses_the_variance_of_the_current_regime(cases):
    from affectdyn.engines.series.markov import Likelihood, Parts

    (case,) = cases("msar_switching_variance")
    y, first = case.data[case.y], np.arange(135) == 0
    terms = np.column_stack([np.ones(135), np.roll(y, 1), np.roll(y, 2)])
    likelihood = Likelihood(
        terms, y, np.ones((1, 1)), first, np.arange(135) >= 2, (None, [0, 1], None), 2, True
    )
    logits = np.log([[1, 0.25 / 0.75], [0.1 / 0.9, 1]])[..., None]
    parts = Parts(np.array([[-0.4, 0.1, -0.05], [1.2, 0.1, -0.05]]), np.log([1, 0.5]) / 2, logits)
    assert likelihood.smoothed(parts)[0].logliks.sum() == approx(
        case.check["independent_loglik_variance_of_current_regime"]
    )
