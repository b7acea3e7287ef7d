"""The report says what was run and found, and nothing else."""

import json
import subprocess
import sys
from base64 import b64decode

import numpy as np
import pytest
from series.examples import MODELS, fitted
from views import fits
from views.fits import Page

import affectdyn as ad
from affectdyn.cli import main
from affectdyn.views.report.chapters import model_call


@pytest.fixture
def report(tmp_path):
    return lambda fit, **options: Page(fit.report(tmp_path / "report.html", **options).read_text("utf-8"))


def test_multilevel_report(report, tmp_path):
    fit = fits.multilevel()
    page, row = report(fit), fit.tidy().loc["phi2"]
    assert (
        "depend on the state? State-dependent Feelings carry over more after the score was at or above"
        in page.text
    )
    assert f"inertia is {row.estimate:.3f} then" in page.text
    assert f"{row.estimate:.3f} {row.sd:.3f} [{row.lower:.3f}, {row.upper:.3f}]" in page.text
    assert f"4 Markov chains of {fit.draws.sizes['draw']:,} draws" in page.text
    for part in ("Seed 1.", f"affectdyn {ad.__version__}", f"numpy {np.__version__}", "Huang, A., & Wand"):
        assert part in page.text
    assert "Rutledge" not in page.text
    assert len(page.having("img")) == len(fit.plot.names) == 8
    addresses = [value for _, tag in page.tags for name, value in tag.items() if name in ("src", "href")]
    assert all(address.startswith(("data:", "#")) for address in addresses) and not page.having("script")
    assert (tmp_path / "report.html").stat().st_size < 5e6
    (link,) = (tag for tag in page.having("a") if tag.get("download") == "means.csv")
    assert b64decode(link["href"].partition(",")[2]).decode("utf-8-sig") == fit.tables()["means"].csv()


def test_a_difference_never_stands_without_its_verdict():
    tables = fits.multilevel().tables()
    for table, row in (("means", "delta"), ("traits", "delta~worry"), ("effect_sizes", "cohens_d(delta)")):
        of = row.removeprefix("cohens_d(").removesuffix(")")
        assert tables[table].frame.at[row, "verdict"] == fits.multilevel().state_dependence(of).verdict
    assert fits.couples().tables()["members"].frame.at["wife-husband.delta", "verdict"] == "not tested"
    assert fitted("equilibrium").tables()["estimates"].frame.loc["delta", ["lower", "upper"]].isna().all()


def test_an_unconverged_fit_gives_no_finding(report):
    fit = fits.brief(preset="classic")
    page, delta = report(fit), fit.tidy().loc["delta"]
    assert "Answer Not converged" in page.text and "Undetermined" in page.text
    assert f"[{delta.lower:.3f}, {delta.upper:.3f}]" not in page.text
    assert "did NOT converge" in page.text and "Wishart" in page.text
    assert "Huang" not in page.text and "surrogate data sets" not in page.text
    assert all("do not report" in table.latex() for name, table in fit.tables().items() if name != "data")


def test_exclusions_and_settings_are_reported(report):
    study = fits.diary().without(["3"], "answered at random")
    model = ad.MultilevelAR("sad", trend=True, innovations="student", priors={"phi": "normal(0.3, 0.2)"})
    text = report(model.fit(study, seed=7, threads=1, chains=2, draws=40, warmup=100)).text
    for part in (
        "Dropped 1 person ('3'): answered at random.",
        "29 persons",
        "a linear trend",
        "Student-t",
        "Seed 7.",
    ):
        assert part in text
    assert "normal(0.3, 0.2) for phi" in text and "Verdict" not in text


def test_one_series_is_judged_by_its_bootstrap(report):
    fit = fitted("hysteresis")
    assert "The regimes differ" in (text := report(fit, seed=4).text)
    assert "Li, G., Guan" in text and "Seed 4." in text
    linear = ad.TAR("y").fit(ad.AR("y").simulate({"intercept": 0, "phi": 0.4, "sigma": 1}, 200, seed=1))
    p_value = f"{linear.test_regimes(seed=1).p_value:.3f}".removeprefix("0")
    assert "No evidence" in (text := report(linear).text) and f"p = {p_value} in 999" in text


def test_unequal_variances_call_for_the_robust_test(report):
    values = {"intercept1": 0, "intercept2": 0, "phi1": 0.4, "phi2": 0.4, "sigma1": 1, "sigma2": 3, "tau": 0}
    fit = ad.TAR("y", thresholds=0).fit(ad.TAR("y", regime_variance=True).simulate(values, 300, seed=1))
    assert fit.test_regimes(robust=True, seed=1).method in report(fit).text


@pytest.mark.parametrize("name", ["ar", "tar", "context", "change", "vector", "ojive"])
def test_series_reports_hold_the_estimates_and_notes(name, report):
    fit = fitted(name)
    text = report(fit).text
    assert all(f" {parameter} " in text for parameter in fit.tidy().index)
    assert all(note in text for note in fit.notes)


def test_linear_reports(report):
    fit = fits.discounting()
    assert f"after one occasion) is {fit.parameters['gamma']:.3f}" in report(fit).text
    assert "8 of 8 persons could be fitted" in report(fit.model.fit_each(fits.trials(8))).text


def test_every_failure_is_listed(report):
    scores = fits.diary().scores("sad").reshape(30, -1).copy()
    scores[:15] = 3
    text = report(ad.TAR("sad").fit_each(ad.Study.from_arrays({"sad": scores}))).text
    assert all(f"Person '{id}' was not fitted" in text for id in range(1, 16))
    assert "has not been tested" in text
    assert (
        "No person could be fitted"
        in report(ad.TAR("sad").fit_each(ad.Study.from_arrays({"sad": scores[:2]}))).text
    )


def test_names_stay_text(report):
    name = '"><script>x</script>{{7*7}}'
    scores = fits.diary().scores("sad").reshape(30, -1)[:6]
    study = ad.Study.from_arrays(
        {name: scores}, ids=[f"<u>{i}" for i in range(6)], traits={"<u>": np.arange(6)}
    )
    fit = ad.MultilevelTAR(name, predictors=["<u>"]).fit(
        study, seed=1, threads=1, chains=2, draws=40, warmup=100
    )
    for page in (report(fit), Page(fit._repr_html_())):
        assert name in page.text and "tau~<u>" in page.text
        assert not page.having("script") and not page.having("u")
    assert Page(fit.tables()["persons"]._repr_html_()).text.count("<u>0") > 1


def test_only_an_earlier_report_is_replaced(tmp_path):
    fit, path = fitted("ar"), tmp_path / "notes.html"
    path.write_text("mine")
    with pytest.raises(ad.StorageError, match="no earlier report"):
        fit.report(path)
    assert path.read_text() == "mine"
    first = fit.report(path, overwrite=True).read_bytes()
    assert fit.report(path).read_bytes() == first
    with pytest.raises(ad.StorageError, match=r"should end in \.html"):
        fit.report(tmp_path / "diary.csv")


@pytest.mark.parametrize(
    "model",
    [
        *MODELS.values(),
        ad.MultilevelTAR(["a'", "b\n"], priors={"phi1": ad.Normal(0, 1)}, scale=(0, 9), thresholds=[3]),
        ad.VARMAX(["a", "b"], inputs="x", ma_order=2),
    ],
)
def test_the_printed_call_makes_the_model(model):
    assert eval(model_call(model)) == model


def test_command_line(tmp_path, capsys):
    data, path = tmp_path / "diary.csv", tmp_path / "report.html"
    fits.diary().to_frame().to_csv(data, index=False)
    command = ["fit", str(data), "--y", "sad", "--id", "id", "--time", "time", "--model", "ar", "--json"]
    assert main([*command, "--report", str(path)]) == 0
    assert len(json.loads(capsys.readouterr().out)["persons"]) == 30
    assert "30 of 30 persons could be fitted" in path.read_text("utf-8")
    for wrong in ([str(data)], [str(tmp_path / "no" / "r.html")], [str(path), "--save", str(path)]):
        assert main([*command, "--report", *wrong]) == 1
        assert not capsys.readouterr().out  # refused before the fit

    script = (
        f"from affectdyn.cli import main; main(['--help']); main({command}); import sys; print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pandas" in loaded and not {"matplotlib", "jinja2", "shiny", "uvicorn"} & set(loaded)
