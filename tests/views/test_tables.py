"""Tables as text, LaTeX and CSV."""

import io

import pandas as pd
import pytest

import affectdyn as ad
from affectdyn.views.tables import Table

FRAME = pd.DataFrame(
    {"estimate": [-0.12345, 2], "lower": [-0.5, None], "upper": [0.25, None], "p_value": [0.0004, 0.25]},
    pd.Index(["phi_1", "tau~x"], name="parameter"),
)
TABLE = Table("Means", FRAME, "50% of them.")


def test_apa_text():
    assert TABLE.text().splitlines() == [
        "Means",
        "-" * 44,
        "parameter  estimate           95% CI       p",
        "-" * 44,
        "phi_1        -0.123  [-0.500, 0.250]  < .001",
        "tau~x         2.000                     .250",
        "-" * 44,
        "Note. 50% of them.",
    ]


def test_latex_keeps_names_as_text():
    assert r"phi\_1 & $-$0.123 & {[}$-$0.500, 0.250{]} & \textless{} .001 \\" in TABLE.latex().splitlines()
    odd = Table("a&b", pd.DataFrame({"#": ["[1]\\input{x}\n$^^5c"]})).latex().splitlines()
    assert r"\caption{a\&b}" in odd and r"\# \\" in odd
    assert (
        r"{[}1{]}\textbackslash{}input\{x\}\textbackslash{}n\$\textasciicircum{}\textasciicircum{}5c \\"
        in odd
    )


def test_csv_keeps_numbers_whole_and_text_inert():
    pd.testing.assert_frame_equal(pd.read_csv(io.StringIO(TABLE.csv()), index_col=0), FRAME)
    odd = Table("", pd.DataFrame({"=id": ["=1+1", " @x", "-a", "\t=1", "007"], "n": [-1, 2, 3, 4, 5]}))
    assert odd.csv().splitlines() == ["'=id,n", "'=1+1,-1", "' @x,2", "'-a,3", r"\t=1,4", "007,5"]


def test_saving_replaces_nothing_unasked(tmp_path):
    data = tmp_path / "diary.csv"
    data.write_text("mine")
    with pytest.raises(ad.StorageError, match="overwrite=True"):
        TABLE.save(data)
    assert data.read_text() == "mine"
    TABLE.save(data, overwrite=True)
    assert data.read_text("utf-8-sig") == TABLE.csv()
    TABLE.save(tmp_path / "means.tex")
    assert (tmp_path / "means.tex").read_text().startswith(r"\begin{table}")
    with pytest.raises(ad.StorageError, match=r"\.txt, \.tex or \.csv"):
        TABLE.save(tmp_path / "means.docx")
