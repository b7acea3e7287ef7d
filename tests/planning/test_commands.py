"""The `simulate` and `power` commands, and the manual's examples."""

import json
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from affectdyn.cli import main

TRUTH = "--set tau=3 sd(tau)=0.5 phi1=0.1 phi2=0.6 sigma=1"
SAMPLING = "--chains 1 --warmup 200 --draws 200"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        assert main(shlex.split(command)) == status
        return capsys.readouterr()

    return run


def test_simulate_then_fit_then_plan_from_the_pilot(run):
    design = "--beeps 8 --days 12 --persons 60 --compliance 0.8 --floor 1 --ceiling 7 --step 1"
    trait = "--predictor age --distribution age=normal(40,10)"
    wrote = run(f"simulate {TRUTH} tau~age=0.05 {design} {trait} --seed 1 --out a.csv").out
    frame = pd.read_csv("a.csv")
    assert frame.columns.tolist() == ["id", "day", "beep", "y", "age"]
    assert set(frame["y"].dropna()) == {1, 2, 3, 4, 5, 6, 7}
    run(f"fit {wrote.splitlines()[-1]} --predictor age {SAMPLING} --seed 1 --save pilot.nc")

    sizes = "--persons 40 60 --days 5 --replications 2 --workers 1 --seed 1"
    printed = run(f"power --pilot pilot.nc --set tau~age=0.1 --of tau~age {sizes} {SAMPLING} --json")
    assert printed.err.startswith("Estimated time for 4 cells on 1 worker")
    facts = json.loads(printed.out)
    assert re.match(r"8 beeps a day, .* (79|80|81)% answered, floor 1, ceiling 7, step 1", facts["design"])
    assert [row["truth"] for row in facts["table"]] == [0.1, 0.1, 0, 0]
    assert [row["rejections"] for row in facts["table"][:2]] == [2, 2]
    stated = facts["populations"]["stated"]
    assert stated["phi2"] - stated["phi1"] == pytest.approx(0.5, abs=0.2)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "pilot.nc"]


def test_the_papers_study_is_one_command(run):
    command = (
        "power --study dehaan2016 --preset classic --replications 1 --persons 50 --workers 1 --out t.csv"
    )
    run(f"{command} --plot t.png --recovery r.csv")
    table = pd.read_csv("t.csv")
    assert len(table.groupby(["population", "N", "T"])) == len(table) == 16
    assert table["rejection_rate"].iloc[-1] == 1
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")
    assert "phi2" in pd.read_csv("r.csv")["parameter"].tolist()
    run(command)
    assert "other settings (analysis)" in run(command.replace("classic", "default"), 1).err
    Path("t.csv").write_text("my notes")
    assert "t.csv exists" in run(command, 1).err
    assert Path("t.csv").read_text() == "my notes"


def test_data_from_another_model(run):
    truth = "--true-model multilevel-ar --set mu=0 phi=0.4 sigma=1 --floor 0"
    sizes = "--persons 100 --occasions 100 --replications 2 --workers 1 --seed 1"
    printed = run(f"power {truth} --preset classic --test interval {sizes} {SAMPLING} --json").out
    (row,) = json.loads(printed)["table"]
    assert (row["measure"], row["rejection_rate"]) == ("false alarms", 1)


def test_text_stays_text_in_a_spreadsheet(run):
    columns = "--y @y --predictor g --distribution g=groups(a,+1+1)"
    run(f"simulate {TRUTH} {columns} --persons 6 --days 2 --out a.csv")
    frame = pd.read_csv("a.csv")
    assert "'@y" in frame and set(frame["g"]) == {"a", "'+1+1"}


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("simulate --days 5 --out b.csv", "needs a value for tau"),
        (f"simulate {TRUTH} --days 5 --out mine.csv", "mine.csv exists"),
        (f"simulate {TRUTH} tau=4 --days 5 --out b.csv", "stated twice"),
        ("simulate --set tau=high --days 5 --out b.csv", "must be a number"),
        (f"simulate {TRUTH} --distribution x=binary(0.5) --days 5 --out b.csv", "no predictor or covariate"),
        ("power --study dehaan2016 --floor 1", "sets its own"),
        ("power --study dehaan2016 --out nowhere/t.csv", "folder that exists"),
        ("power --study dehaan2016 --out t.csv --checkpoint t.csv", "two purposes"),
        ("power --study dehaan2016 --plot t.doc", "must end in"),
        ("power --study dehaan2016 --scheduler nonsense://", "Cannot reach"),
    ],
)
def test_mistakes_get_a_message_and_touch_nothing(run, command, message):
    Path("mine.csv").write_text("mine")
    assert message in run(command, 1).err
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
