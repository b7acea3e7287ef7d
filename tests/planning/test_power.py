"""Power and its companions against exact results, and the choice of designs and replications."""

import numpy as np
import pandas as pd
import pytest
from planning.populations import AR, QUICK, REGRESSION, TAR, THRESHOLD, power
from scipy import stats

import affectdyn as ad
from affectdyn.planning.experiment import Cell, Experiment
from affectdyn.planning.statistics import wilson


def exact_power(occasions):
    """Of the slope's t test, averaged over the spread of a standard normal covariate."""
    shifts = 0.4 * np.sqrt(stats.chi2.ppf((np.arange(200) + 0.5) / 200, occasions - 1))
    return stats.ncf.sf(stats.f.isf(0.05, 1, occasions - 2), 1, occasions - 2, shifts**2).mean()


@pytest.fixture(scope="module")
def searched():
    return power(occasions=[10, 200], search="occasions", precision=0.05)


def test_rates_match_the_exact_ones():
    table = power(occasions=30, replications=600).tidy().set_index("measure")
    expected = pd.Series({"power": exact_power(30), "false alarms": 0.05})
    assert ((table["rejection_rate"] - expected).abs() < 3 * table["rejection_rate_se"]).all()
    assert ((table["coverage"] - 0.95).abs() < 3 * table["coverage_se"]).all()
    assert (table["bias"].abs() < 3 * table["bias_se"]).all()
    assert table["bias_se"].to_numpy() == pytest.approx(np.sqrt(1 / 27 / 600), rel=0.1)
    assert table["truth"].tolist() == [0.4, 0]


def test_the_table_is_that_of_fitting_each_study_by_hand():
    result = power(TAR, None, QUICK, persons=15, occasions=40, replications=8, false_alarms=False)
    studies = [result.experiment.study(1, Cell("stated", 15, 40), number) for number in range(8)]
    fits = [QUICK.model.fit(study, seed=seed, chains=1, warmup=100, draws=100) for study, seed in studies]
    delta, row = pd.DataFrame([fit.tidy().loc["delta"] for fit in fits]), result.tidy().iloc[0]
    assert row["rejections"] == (delta["lower"] * delta["upper"] > 0).sum()
    assert row["unconverged"] == sum(not fit.converged for fit in fits) == 8
    assert row["lowest_ess"] == pytest.approx(delta["ess"].min())
    measures = {"bias": delta["estimate"] - 0.3, "width": delta["upper"] - delta["lower"]}
    for name, values in (measures | {"coverage": (delta["lower"] < 0.3) & (delta["upper"] > 0.3)}).items():
        assert (row[name], row[f"{name}_se"]) == pytest.approx((values.mean(), values.sem()))
    truth = result.recovery().set_index("parameter")["truth"]
    assert truth["sd(delta)"] == pytest.approx(0.1 * np.sqrt(2))


@pytest.mark.parametrize(("events", "trials"), [(0, 50), (3, 100), (81, 100), (50, 50)])
def test_wilson_interval(events, trials):
    assert wilson(events, trials) == pytest.approx(
        stats.binomtest(events, trials).proportion_ci(method="wilson")
    )


def test_the_search_finds_the_size_that_the_formula_gives(searched):
    found = searched.smallest().iloc[0]
    assert found["reached"]
    assert exact_power(found["T"]) == pytest.approx(0.8, abs=0.06)
    table = searched.tidy()
    assert found["T"] in table.query("measure == 'false alarms'")["T"].tolist()
    assert table.query("measure == 'power' and rejection_rate < 0.8")["T"].max() >= 0.95 * found["T"] - 1


def test_replications_go_where_the_answer_is_uncertain(searched):
    table = searched.tidy().query("measure == 'power'").set_index("T")
    assert table["replications"][[10, 200]].tolist() == [50, 50]
    unclear = table.query("rejection_rate_lower < 0.8 < rejection_rate_upper")
    assert len(unclear) > 0
    assert (unclear["rejection_rate_upper"] - unclear["rejection_rate_lower"]).max() <= 0.1


def test_a_target_out_of_reach_is_said_to_be():
    found = power(occasions=[8, 12], search="occasions", false_alarms=False).smallest()
    assert found[["T", "reached", "certain"]].to_numpy().tolist() == [[12, False, True]]


def test_curves_show_the_table_and_names_stay_text(searched, tmp_path):
    drawn = searched.plot().axes[0].containers[0].lines[0].get_xydata().astype(float)
    assert drawn == pytest.approx(
        searched.tidy().query("measure == 'power'")[["T", "rejection_rate"]].to_numpy()
    )
    odd = power({"$\\bad{$\x1b[2J": REGRESSION}, occasions=20, replications=2)
    odd.plot().savefig(tmp_path / "curves.png")
    assert "\x1b" not in odd.summary()


def test_failures_are_counted_as_no_finding():
    result = power(design=ad.Design(compliance=0.3), occasions=12, replications=60, false_alarms=False)
    row = result.tidy().iloc[0]
    assert 0 < row["failed"] < 60
    assert row["estimates"] == 60 - row["failed"]
    assert row["rejection_rate"] == row["rejections"] / 60
    assert f"{row['failed']} of 60 replications failed" in result.summary()
    assert result.failures


def test_a_run_in_which_all_fail_still_gives_its_table():
    result = power(occasions=2, replications=3, false_alarms=False)
    assert result.tidy()[["failed", "rejection_rate"]].to_numpy().tolist() == [[3, 0]]
    assert "3 of 3 replications failed" in result.summary()


def test_the_default_analysis_is_the_verdict():
    table = power(TAR, None, None, persons=40, occasions=80, replications=2).tidy()
    assert table[["measure", "truth", "rejections"]].to_numpy().tolist() == [
        ["power", 0.3, 2],
        ["false alarms", 0, 0],
    ]
    short = ad.Analysis(TAR.model, draws=20)
    row = power(TAR, None, short, persons=40, occasions=80, replications=2, false_alarms=False).tidy().iloc[0]
    assert (row["undetermined"], row["rejections"]) == (2, 0)


@pytest.mark.parametrize("test", ["regimes", "tsay_threshold"])
def test_tests_of_one_series(test):
    values = {"intercept1": 1, "intercept2": -1, "phi1": 0.6, "phi2": -0.3, "tau": 0, "sigma": 1}
    population = ad.Population(ad.TAR("y"), values)
    analysis = ad.Analysis(population.model, test=test, resamples=39)
    rates = power(population, None, analysis, occasions=200, replications=30).tidy()["rejection_rate"]
    assert rates[0] > 0.7 and rates[1] < 0.2


def null_of(population, **test):
    experiment = Experiment.of({"a": population}, ad.Design(), ad.Analysis(population.model, **test), True)
    assert experiment.is_null("a, no effect") and not experiment.is_null("a")
    null = experiment.truths["a, no effect"].population.parameters
    return {name: value for name, value in null.items() if value != population.parameters.get(name, 0)}


def test_the_null_population_loses_the_tested_effect_only():
    population = ad.Population(
        ad.MultilevelTAR("y", predictors=["x"]), THRESHOLD | {"phi2~x": 0.1, "tau~x": 1}
    )
    assert null_of(population) == {"phi1": 0.35, "phi2": 0.35}
    assert null_of(population, of="delta~x") == {"phi1~x": 0.05, "phi2~x": 0.05}
    assert null_of(population, of="tau~x") == {"tau~x": 0}
    both = {f"{who}.{name}": THRESHOLD[name] for who in "ab" for name in ("tau", "phi1", "phi2", "sigma")}
    dyads = ad.Population(ad.MultilevelTAR(["a", "b"]), both | {"a.beta": 0.1, "b.beta": 0})
    assert null_of(dyads).keys() == {"a.phi1", "a.phi2", "b.phi1", "b.phi2"}
    assert null_of(dyads, of="b.delta").keys() == {"b.phi1", "b.phi2"}


def test_a_linear_population_is_a_threshold_model_with_equal_regimes():
    result = power(AR, None, QUICK, persons=10, occasions=30, replications=1)
    assert result.tidy()["measure"].tolist() == ["false alarms"]
    truth = result.recovery().set_index("parameter")["truth"]
    assert truth[["phi1", "phi2", "delta", "tau", "sigma"]].tolist() == [0.6, 0.6, 0, 3, 0.8]


def test_the_papers_study_has_its_design():
    result = ad.dehaan2016("classic", persons=50, occasions=50, replications=1, workers=1, progress=False)
    assert result.tidy()["truth"].tolist() == [0, 0.1, 0.2, 0.3]
    assert result.recovery().query("parameter == 'sd(delta)'")["truth"].tolist() == [0.1] * 3


@pytest.mark.parametrize(
    ("analysis", "options", "message"),
    [
        (ad.Analysis(TAR.model, of="detla"), {}, "no effect 'detla'"),
        (ad.Analysis(TAR.model, of="detla", draws=10), {"false_alarms": False}, "no parameter 'detla'"),
        (ad.Analysis(TAR.model, test="regimes"), {}, "does not suit"),
        (ad.MultilevelAR("y"), {}, "Name the effect"),
        (ad.MultilevelTAR("sad"), {}, "which the population lacks"),
        (ad.TAR("y"), {}, "one series at a time"),
        (None, {"persons": 3}, "at least 5"),
        (None, {"search": "persons"}, "smallest and the largest"),
        (None, {"target": 80}, "between 0 and 1"),
        (None, {"replications": 0}, "whole number"),
        (None, {"workers": 0}, "whole number"),
    ],
)
def test_senseless_requests_are_refused(analysis, options, message):
    with pytest.raises(ad.ModelError, match=message):
        power(TAR, None, analysis, **{"persons": 10, "occasions": 20, "replications": 1} | options)
