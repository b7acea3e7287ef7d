"""What a user meets: errors, flags, gambling trials, tests, comparisons, saved fits and commands."""

import json

import numpy as np
import pandas as pd
import pytest
from cyclopts import App
from pytest import approx

import affectdyn as ad
from affectdyn.cli.discounting import COMMANDS

MODEL = ad.Discounting("y", inputs=["x", "w"])
TRUTH = {"alpha": 5.0, "b(x)": 1.0, "b(w)": -0.5, "gamma": 0.7, "sigma": 0.5}
X, W = np.random.default_rng(0).normal(size=(2, 100))
TASK = {"certain": "sure", "gamble": ["win", "loss"], "choice": "chose", "result": "paid"}


def study(persons=1, model=MODEL, truth=TRUTH, **changes):
    return model.simulate(truth, 100, inputs={"x": X, "w": W}, persons=persons, seed=1).with_scores(changes)


def without(values, *places):
    return np.where(np.isin(np.arange(len(values)), places), np.nan, values)


@pytest.mark.parametrize("model", [MODEL, ad.VARMAX("y", inputs=["x", "w"])], ids=["discounting", "varmax"])
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"x": without(X, 6)}, "Input 'x' is missing on trial 7"),
        ({"x": without(X, 99)}, "Input 'x' is missing on trial 100"),
        ({"w": 3 - 2 * X}, "'x' and 'w' are collinear"),
        ({"w": np.full(100, 0.1)}, "'w' never varies"),
        ({"y": np.ones(100)}, "'y' is constant"),
        ({"y": without(X, *range(4, 100))}, "Too few observations: 4 scores"),
        ({"y": np.full(100, np.nan), "x": np.full(100, np.nan)}, "No trial has all its inputs"),
    ],
)
def test_bad_data(model, changes, message):
    with pytest.raises(ad.DataError, match=message):
        model.fit(study(**changes))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: MODEL.fix(TRUTH | {"gamma": 1.0}), "explosive"),
        (lambda: MODEL.fix(TRUTH | {"gamma": -0.2}), "cannot be negative"),
        (lambda: MODEL.fix(TRUTH | {"gama": 0.2}), "'gama' is no parameter"),
        (lambda: MODEL.fix(TRUTH | {"sigma": 0}), "must be positive"),
        (lambda: MODEL.simulate(TRUTH, 100, inputs={"x": X, "w": without(W, 3)}), "100 numbers for 'w'"),
        (lambda: MODEL.fit(study()).forecast(3), "3 numbers for 'x'"),
        (lambda: ad.VARMAX("y").fix({"alpha": 0, "ar": 0, "ma": 1.2, "sigma": 1}), "not invertible"),
        (lambda: ad.Discounting("y"), "needs inputs"),
        (lambda: ad.Discounting("y", inputs="y"), "named twice"),
        (lambda: ad.Discounting("y", inputs="x", weights="hyperbolic"), "unknown"),
        (lambda: ad.VARMAX("y", start="conditional"), "moving-average"),
        (lambda: ad.VAR(list("abcdefghij"), order=60), "over 300 parameters"),
        (lambda: MODEL.compare(study(), [ad.VAR("y")]), "different scores"),
    ],
)
def test_bad_models(make, message):
    with pytest.raises(ad.ModelError, match=message):
        make()


def test_entries_below_one_can_still_explode():
    model = ad.Discounting(["a", "b"], inputs="x", decay="full")
    with pytest.raises(ad.ModelError, match=r"explosive: its spectral radius, 1\.2,"):
        model.fix(dict.fromkeys(model.layout.names, 0.6))


def test_a_missing_input_is_zero_or_a_break_only_on_request():
    gappy, y = study(x=without(X, 40)), study().scores("y")
    zero = ad.Discounting("y", inputs=["x", "w"], missing_inputs="zero").fit(gappy)
    assert zero.ssr == MODEL.fit(study(x=np.nan_to_num(without(X, 40)))).ssr and "as zero" in zero.summary()
    rest = {name: np.delete(values, 40) for name, values in {"y": y, "x": X, "w": W}.items()}
    broken = ad.Discounting("y", inputs=["x", "w"], missing_inputs="break").fit(gappy)
    assert broken.ssr == MODEL.fit(ad.Study.from_arrays(rest, run_start=np.arange(99) == 40)).ssr
    assert 41 not in set(broken.occasions()["occasion"])


def test_each_run_loses_its_trailing_empty_trials():
    empty = (48, 49, 97, 98, 99)
    columns = {"y": without(study().scores("y"), 47, *empty), "x": without(X, *empty), "w": W}
    fit = MODEL.fit(ad.Study.from_arrays(columns, run_start=np.arange(100) == 50))
    assert set(range(1, 101)) - set(fit.occasions()["occasion"]) == {place + 1 for place in empty}


def test_flags():
    assert not MODEL.fit(study()).flags
    assert (
        "gamma" in MODEL.fit(study(y=W / 9 + np.convolve(X, 1.01 ** np.arange(100))[:100])).flags["boundary"]
    )
    assert "gamma" in MODEL.fit(study(truth=TRUTH | {"b(x)": 0, "b(w)": 0})).flags["unidentified"]
    explosive = ad.VAR("y", order=2).fit(study(y=1.08 ** np.arange(100) + X))
    assert "root of ar" in explosive.flags["boundary"]
    explosive.process.check()


@pytest.mark.filterwarnings("error")
def test_a_moving_average_on_the_unit_circle_is_flagged():
    fit = ad.VARMAX("y", order=0).fit(study(y=X - np.roll(X, 1)))
    assert fit.parameters["ma"] == approx(-1, abs=0.01) and "ma" in fit.flags["boundary"]
    assert np.isfinite(fit.tidy().loc["alpha"]).all()


def test_units_do_not_matter():
    model, plain = ad.VARMAX("y", inputs=["x", "w"], start="rest"), study()
    first = model.fit(plain).tidy()
    second = model.fit(study(y=1e4 * plain.scores("y") + 1e7, x=X / 1e3)).tidy()
    assert list(second.loc["ar"]) == approx(list(first.loc["ar"]), rel=1e-3)
    assert list(second.loc["b(x)"] / 1e7) == approx(list(first.loc["b(x)"]), rel=1e-3)


def test_discount_curve_baseline_and_forecast():
    fit = MODEL.fit(study())
    alpha, bx, bw, gamma, sigma = fit.parameters.values()
    curve = fit.impulse_responses(4).query("impulse == 'x'")
    assert list(curve["response"]) == approx(bx * gamma ** np.arange(5))
    assert curve["se"].iloc[0] == approx(fit.tidy().loc["b(x)", "se"])
    assert fit.baseline({"x": 2}).loc["y", "baseline"] == approx(
        alpha + (2 * bx + bw * W.mean()) / (1 - gamma)
    )
    assert fit.to_varmax().baseline({"x": 2}).loc["y", "baseline"] == approx(alpha + 2 * bx / (1 - gamma))
    coming = fit.forecast(1, future={"x": [1], "w": [0]}).iloc[0]
    assert coming["mean"] == approx(alpha + gamma * (fit.occasions()["predicted"].iloc[-1] - alpha) + bx)
    assert coming["sd"] == approx(sigma)


def test_a_simulated_fit_keeps_its_gaps():
    fit = MODEL.fit(study(y=without(study().scores("y"), 3, 99), x=without(X, 99)))
    new = fit.simulate(seed=3)
    assert list(np.flatnonzero(np.isnan(new.scores("y")))) == [3, 99]
    assert 0 < abs(MODEL.fit(new).parameters["gamma"] - fit.parameters["gamma"]) < 0.1


def test_gambling_inputs():
    trials = {"sure": [20, 30, -10, 5], "win": [50, 80, 0, 9], "loss": [0, -20, -40, 0]}
    trials |= {
        "chose": ["safe", "risk", "risk", None],
        "paid": [None, 80, -40, None],
        "p": [0.5, 0.25, 0.5, 1],
    }
    read = ad.read(pd.DataFrame(trials))
    found = ad.gambling_inputs(read, **TASK, gambled="risk", probability="p")
    np.testing.assert_equal(
        [found.scores(name) for name in ("cr", "ev", "rpe")],
        [[20, 0, 0, np.nan], [0, 5, -20, np.nan], [0, 75, -20, np.nan]],
    )
    with pytest.raises(ad.DataError, match="which value means the gamble"):
        ad.gambling_inputs(read, **TASK)
    with pytest.raises(ad.DataError, match="neither outcome"):
        ad.gambling_inputs(read.with_scores({"loss": [0, 20, 40, 0]}), **TASK, gambled="risk")


def test_the_restriction_is_kept_when_true_and_rejected_when_false():
    fit = MODEL.fit(study())
    test = fit.test_restriction(resamples=99, seed=1)
    assert test.p_value > 0.05 and test.restrictions == 1 and len(test.resampled) == 99
    assert test.statistic == approx(2 * (test.alternative.fit(study()).loglik - fit.loglik), abs=0.01)
    lasting = study(model=ad.Discounting("y", inputs=["x", "w"], residuals="discounted"))
    assert MODEL.fit(lasting).test_restriction(resamples=99, seed=1).p_value == 0.01


def test_comparison_finds_the_true_form_and_names_who_is_left_out():
    true = ad.Discounting("y", inputs=["x", "w"], weights="quasi-hyperbolic")
    three = study(3, true, TRUTH | {"kappa": 0.4, "gamma": 0.9}, x=without(np.tile(X, 3), 250))
    comparison = MODEL.compare(three)
    table = comparison.tidy()
    assert table.index[0] == true.title and len(table) == 9 and table["best_for"].sum() == 2
    assert table["bic"].iloc[0] == approx(sum(true.fit(three.person(id)).bic for id in (1, 2)))
    assert "Left out 1 person ('3')" in comparison.summary()


@pytest.mark.parametrize("model", [MODEL, ad.VAR("y", inputs="x", moderator="w")], ids=["discounting", "var"])
def test_saved_fits_come_back(model, tmp_path):
    each = model.fit_each(study(3, x=without(np.tile(X, 3), 150)))
    assert list(each) == ["1", "3"] and "missing on trial 51" in each.failures["2"]
    for result in each, each[3]:
        result.save(tmp_path / "fit.nc")
        loaded = ad.load(tmp_path / "fit.nc")
        assert json.dumps(loaded.to_dict(), allow_nan=False) == json.dumps(result.to_dict())
        assert loaded.summary() == result.summary()


@pytest.fixture
def command(tmp_path, capsys):
    app = App()
    for each in COMMANDS:
        app.command(each)
    task = {"sure": X, "win": 2 + W**2, "loss": -0.5, "chose": (np.arange(100) % 3 > 0) * 1}
    task["paid"] = np.where(W > 0, task["win"], -0.5)
    frame = study().to_frame().assign(**task)
    frame.to_csv(tmp_path / "one.csv", index=False)
    study(2).to_frame().to_csv(tmp_path / "two.csv", index=False)

    def run(line):
        words = [str(tmp_path / word) if word.endswith(".csv") else word for word in line.split()]
        app([*words, "--y", "y", "--id", "id"], result_action="return_value")
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in line else printed

    run.frame = frame
    return run


def test_commands_give_what_the_library_gives(command):
    fit, inputs = MODEL.fit(study()), "--input x --input w"
    found = command(f"test-discounting one.csv {inputs} --resamples 19 --seed 1 --json")
    assert found["p_value"] == fit.test_restriction(resamples=19, seed=1).p_value
    assert "summed over 2 persons" in command(f"compare-discounting two.csv {inputs} --each")
    assert "VARMAX(1,1)" in command(f"dynamics as-varmax one.csv {inputs}")
    refused = command(f"dynamics as-discounting two.csv --model varmax --start rest {inputs} --json")["table"]
    assert ["not a discounting model" in row["reason"] for row in refused] == [True, True]
    table = command(f"dynamics baseline two.csv {inputs} --json")["table"]
    assert [row["id"] for row in table] == ["1", "2"]
    assert table[0]["baseline"] == approx(MODEL.fit_each(study(2))[1].baseline().loc["y", "baseline"])
    coming = command("dynamics forecast one.csv --model var --order 2 --horizon 3 --json")["table"]
    assert coming[2]["mean"] == approx(ad.VAR("y", order=2).fit(study()).forecast(3)["mean"][2])


def test_gambling_inputs_from_the_command_line(command):
    task = "--certain sure --gamble win loss --choice chose --result paid --probability 0.4"
    found = command(f"dynamics baseline one.csv --input cr ev rpe {task} --json")["table"][0]
    derived = ad.gambling_inputs(ad.read(command.frame), **TASK, probability=0.4)
    fit = ad.Discounting("y", inputs=["cr", "ev", "rpe"]).fit(derived)
    assert found["baseline"] == approx(fit.baseline().loc["y", "baseline"])
