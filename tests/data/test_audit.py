import json
import subprocess
import sys
from dataclasses import fields
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from cyclopts import App
from data.diaries import BY_BEEP, diary
from scipy.signal import lfilter

import affectdyn as ad
from affectdyn.cli.audit import audit
from affectdyn.cli.reading import ReadOptions
from affectdyn.text import console, visible


def test_counts_worked_out_by_hand():
    frame = pd.DataFrame(
        {"id": list("aaaabbbcc"), "t": [1, 2, 4, 5, 1, 2, 3, 1, 2], "age": 30, "word": list("xyxyxyxyx")}
    )
    frame["mood"] = [1, 5, 1, 2, 1, 1, 1, np.nan, np.nan]
    frame["coded"] = [1, 2, 3, 999, 1, 2, 3, 1, 2]
    study = ad.read(frame, id="id", time="t")
    found = study.audit()
    mood = found.columns["mood"]
    assert (found.persons, found.occasions, mood.scores, mood.pairs) == (3, 10, 7, 4)
    assert (mood.missing_share, mood.floor_share, mood.ceiling_share) == pytest.approx((0.3, 5 / 7, 1 / 7))
    assert (mood.constant_persons, mood.persons_without_scores) == (("b",), ("c",))
    assert (found.traits, found.other_columns, list(found.problems)) == ({"age": 3}, ("word",), ["coded"])
    assert found.tidy().loc["mood", "constant_persons"] == 1
    with pytest.raises(ad.DataError, match="999"):
        study.audit(["coded"])


@pytest.mark.parametrize(
    ("pattern", "remedy"),
    [("trend", "--trend"), ("own trends", "--trend"), ("day", "--cycle day"), ("week", "--cycle week")],
)
def test_drift_and_cycles_are_pointed_out(pattern, remedy):
    frame = diary(persons=40, days=21)
    shapes = {
        "trend": frame["day"] / 21,
        "own trends": frame["day"] / 10 * (-1) ** (frame["trait"] - 0.5),
        "day": 0.5 * (frame["beep"] == 1),
        "week": 0.7 * (frame["day"] % 7 >= 5),
    }
    found = ad.read(frame.assign(mood=frame["mood"] + 10 * shapes[pattern]), **BY_BEEP).audit()
    assert list(found.columns["mood"].patterns) == [pattern]
    assert remedy in " ".join(found.advice)


@pytest.mark.parametrize(("persons", "noise"), [(1, 0), (8, 0), (60, 0), (60, 1.5)])
def test_inertia_alone_is_seldom_called_drift(persons, noise):
    random = np.random.default_rng(2)
    design = ad.read(diary(persons=persons, days=21), **BY_BEEP)
    alarms = 0
    for _ in range(40):
        scores = lfilter([1], [1, -0.8], random.normal(size=(persons, 134)))[:, 50:]
        scores += noise * random.normal(size=scores.shape)
        alarms += bool(design.with_scores({"mood": scores}).audit("mood").columns["mood"].patterns)
    assert alarms <= 3


def test_the_command(tmp_path, capsys):
    frame = diary().fillna(-9).assign(calm=1.0)
    frame.loc[frame["id"] == "p0", ["id", "mood"]] = ["[red]\x1b[2J", 40.0]
    frame.to_csv(tmp_path / "data.csv", index=False)
    app = App(default_command=audit, result_action="return_value")
    words = [str(tmp_path / "data.csv"), *("--id", "id", "--day", "day", "--beep", "beep", "--missing", "-9")]
    app(words)
    text = capsys.readouterr().out
    assert r"'[red]\x1b[2J'" in text and "\x1b" not in text
    app([*words, "--json", "--y", "both", "--composite", "both=mood,-calm", "--item-range", "-3", "3"])
    assert (
        json.loads(capsys.readouterr().out)["columns"]["both"]["lowest"]
        == (frame["mood"][frame["mood"] > 0].min() - 1) / 2
    )


def test_the_command_line_offers_every_reading_option_without_heavy_imports():
    offered = {field.name for field in fields(ReadOptions)} - {"composite"} | {"composites", "source"}
    assert offered == set(signature(ad.read).parameters)
    script = "import sys, affectdyn.cli.audit; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_text_stays_text(capsys):
    assert visible("Zoë\n\u202e") == r"Zoë\n\u202e"
    console().print("[red]:smile:")
    assert capsys.readouterr().out == "[red]:smile:\n"
