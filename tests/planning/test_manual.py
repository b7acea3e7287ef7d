"""The manual's examples run, with few replications."""

import re
from functools import partial
from pathlib import Path

import affectdyn as ad
from affectdyn.planning.api import power


def test_examples(monkeypatch, tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "planning.md").read_text()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(ad, "power", partial(power, replications=1, workers=1), raising=False)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), names)
    assert names["result"].tidy()["measure"].unique().tolist() == ["power", "false alarms"]
    assert names["result"].tidy()["failed"].sum() == 0
    assert names["study"].nights == "break"
