"""The Python examples of the README and of every page of the manual run, each page's in order."""

import re
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import affectdyn as ad

ROOT = Path(__file__).parents[1]
PAGES = sorted((ROOT / "docs").glob("*.md"))


def examples(page):
    """The page with all but its Python blanked, so that a traceback gives the page's line numbers."""
    parts = re.split(r"(?<=```python\n)(.*?)(?=```)", page.read_text("utf-8"), flags=re.S)
    return "".join(part if at % 2 else "\n" * part.count("\n") for at, part in enumerate(parts))


def write_user_files():
    """The files that the pages ask their reader to bring."""
    rng, diary = np.random.default_rng(1), ad.example().to_frame()
    diary[["relaxed", "tense"]] = rng.integers(1, 8, (len(diary), 2))
    diary.to_csv("diary.csv", index=False)
    days = pd.MultiIndex.from_product(
        [range(5), ["wife", "husband"], range(20)], names=["couple", "role", "day"]
    )
    pd.DataFrame({"mood": rng.normal(size=len(days))}, days).to_csv("couples.csv")

    win, loss, sure = rng.uniform([20, -60, -10], [60, -20, 10], (80, 3)).T
    chose, lucky = rng.random((2, 80)) < 0.5
    paid, worth = np.where(chose, np.where(lucky, win, loss), sure), (win + loss) / 2
    inputs = {"cr": ~chose * sure, "ev": chose * worth, "rpe": chose * (paid - worth)}
    values = {"alpha": 50, "gamma": 0.6, "sigma": 3} | {f"b({name})": 0.3 for name in inputs}
    trials = (
        ad.Discounting("happiness", inputs=list(inputs))
        .simulate(values, 80, inputs=inputs, seed=1)
        .to_frame()
    )
    task = {"sure": sure, "win": win, "loss": loss, "chose": chose.astype(int), "paid": paid}
    trials = trials.assign(person=1, trial=range(80))
    trials.to_csv("trials.csv", index=False)
    trials.drop(columns=list(inputs)).assign(**task).to_csv("gambles.csv", index=False)


@pytest.mark.parametrize(
    "page", [x for x in [ROOT / "README.md", *PAGES] if examples(x).strip()], ids=lambda x: x.name
)
def test_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_user_files()
    # A power analysis takes minutes at its own precision.
    monkeypatch.setattr(ad, "power", partial(ad.power, replications=2))
    names = {}
    exec(compile(examples(page), page, "exec"), names)
    assert names["ad"] is ad
    if page.name.startswith("single-series"):
        assert names["fit"].delay == 1
        assert names["fit"].parameters["tau"] == pytest.approx(names["truth"]["tau"], abs=0.3)


def test_the_site_lists_every_page():
    navigation = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]["nav"]
    assert sorted(re.findall(r"[\w-]+\.md", str(navigation))) == [page.name for page in PAGES]


def test_the_reference_covers_every_public_name():
    documented = re.findall(r"^::: .*\.(\w+)$", (ROOT / "docs/api.md").read_text("utf-8"), re.M)
    assert set(ad.__all__) - set(documented) == set()
