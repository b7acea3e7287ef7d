"""The manual's examples run."""

import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["single-series.md", "single-series-inference.md"])
def test_examples(page):
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.S)), names)
    assert names["fit"].delay == 1
    assert names["fit"].parameters["tau"] == pytest.approx(names["truth"]["tau"], abs=0.3)
