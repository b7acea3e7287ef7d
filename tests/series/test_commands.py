"""The commands for one person or dyad give what the library gives."""

import json

import pandas as pd
import pytest
from pytest import approx
from series import examples

import affectdyn as ad
from affectdyn.cli import main

TIME = ["--day", "day", "--beep", "beep"]


@pytest.fixture
def command(tmp_path, capsys):
    frame = examples.frame()
    frame.to_csv(tmp_path / "one.csv", index=False)
    pd.concat([frame.assign(id="a"), frame.assign(id="flat", y=1.0)]).to_csv(
        tmp_path / "two.csv", index=False
    )
    frame[["x", "place"]][:3].to_csv(tmp_path / "future.csv", index=False)

    def run(line):
        failed = main(
            [str(tmp_path / word) if word.endswith(".csv") else word for word in line.split()] + TIME
        )
        printed = capsys.readouterr()[failed]
        return json.loads(printed) if "--json" in line else printed

    return run


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("tar", "--y y --model tar --order 2 1 --delay 1 2"),
        ("equilibrium", "--y y --model tar --equilibrium --order 2 --covariate x"),
        ("exponential", "--y y --model star --transition exponential"),
        ("markov", "--y y --model markov-switching-ar --regime-variance"),
        ("ojive", "--y y p --model tarsc --influence ojive ojive3"),
    ],
)
def test_fit(command, name, options):
    assert command(f"fit one.csv {options} --json")["loglik"] == approx(examples.fitted(name).loglik)


def test_regime_test(command):
    found = command(
        "test-regimes one.csv --y y --regimes 3 --against 2 --resamples 49 --robust --seed 1 --json"
    )
    test = ad.TAR("y", regimes=3).fit(examples.study()).test_regimes(2, resamples=49, robust=True, seed=1)
    assert (found["statistic"], found["p_value"]) == approx((test.statistic, test.p_value))


def test_each_person_gets_a_row_or_a_reason(command):
    first, second = command("test-regimes two.csv --id id --y y --threshold-variable z --json")["table"]
    assert (first["id"], first["p_value"], first["reason"]) == ("a", 0.001, None)
    assert second["p_value"] is None and "constant" in second["reason"]


def test_selection_and_linearity(command):
    ranking = command("select one.csv --y y --order 2 --delay 1 2 --threshold-variable z --json")
    assert len(ranking["models"]) == 10 and ranking["best"]["delay"] == 1
    assert f"{ad.linearity_tests(examples.study(), 'y').loc['tsay', 'statistic']:.3f}" in command(
        "linearity one.csv --y y"
    )


def test_forecast_with_a_file_of_future_values(command):
    found = command(
        "forecast one.csv --y y --context place --covariate x --horizon 3 --future future.csv --seed 1 --json"
    )
    fit = ad.TAR("y", context="place", covariates="x").fit(examples.study())
    assert [row["mean"] for row in found["forecasts"]] == approx(
        fit.forecast(3, future=examples.frame(), seed=1).tidy()["mean"]
    )


@pytest.mark.parametrize(
    ("topic", "expected"),
    [
        ("residuals", "normality"),
        ("occasions", "predicted"),
        ("skeleton", "modulus"),
        ("long-run", "mean_stay"),
        ("responses", "impulse"),
        ("influence", "null_cline"),
    ],
)
def test_examining_a_dyad(command, topic, expected):
    assert expected in command(
        f"examine {topic} one.csv --y y p --model tarsc --influence bilinear --thresholds -0.5"
    )


def test_an_option_that_the_model_lacks_is_refused(command):
    assert "no option --ma-order" in command("select one.csv --y y --ma-order 2")
    assert "one person or dyad" in command("forecast one.csv --y y --model multilevel-tar")
