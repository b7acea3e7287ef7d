"""A file as people save it gives the study of the clean frame."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from data.diaries import BY_BEEP, assert_same, diary, pairs, said, stamps, timed
from hypothesis import given, settings
from hypothesis import strategies as st

import affectdyn as ad
from affectdyn.data import limits

FRAME = diary().replace({"id": {"p0": "007", "p1": "7", "p2": "Zoë"}})
CLEAN = ad.read(FRAME, **BY_BEEP)


def check(source, **options):
    study = ad.read(source, **BY_BEEP, **options)
    assert_same(study, CLEAN)
    assert study.trait("trait").tolist() == CLEAN.trait("trait").tolist()
    return study


def written(folder, text, name="data.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@settings(max_examples=80)
@given(
    dialect=st.sampled_from(
        [(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (",", ","), ("|", ".")]
    ),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from(["", "Mood study, wave 1\n\n", "Exported;2024\n"]),
    blank=st.sampled_from(["", "NA", ".", " "]),
    quoting=st.sampled_from([0, 1]),
    untidy=st.booleans(),
)
def test_text_files(tmp_path_factory, dialect, encoding, line_end, title, blank, quoting, untidy):
    frame = FRAME.rename(columns=lambda name: f" {name.upper()} ") if untidy else FRAME
    lines = frame.to_csv(
        index=False, sep=dialect[0], decimal=dialect[1], na_rep=blank, quoting=quoting
    ).splitlines()
    if untidy:
        lines[5:5] = ["", dialect[0] * 4]
    path = tmp_path_factory.getbasetemp() / "variant.csv"
    path.write_bytes((title + "\n".join(lines) + "\n").replace("\n", line_end).encode(encoding))
    check(path)


def test_excel_with_a_title_and_a_cover_sheet(tmp_path):
    with pd.ExcelWriter(tmp_path / "data.xlsx") as book:
        pd.DataFrame({"About": ["wave 1"]}).to_excel(book, sheet_name="Cover")
        FRAME.to_excel(book, sheet_name="Diary", index=False, startrow=2)
        book.sheets["Diary"]["A1"] = "Mood study"
    assert said(check(tmp_path / "data.xlsx"), "'Diary'")
    with pytest.raises(ad.DataError, match="'Cover' and 'Diary'"):
        ad.read(tmp_path / "data.xlsx", sheet="Dairy")


def test_spss_honours_declared_missing_values_and_labels(tmp_path):
    frame = FRAME.fillna(-1).assign(arm=np.where(FRAME["id"] == "7", 1.0, 2.0))
    labels = {"arm": {1.0: "waiting", 2.0: "therapy"}}
    pyreadstat.write_sav(
        frame, tmp_path / "data.sav", missing_ranges={"mood": [-1]}, variable_value_labels=labels
    )
    arm = check(tmp_path / "data.sav", categorical="arm").trait("arm")
    assert list(arm.cat.categories) == ["waiting", "therapy"] and arm["7"] == "waiting"


def test_stata_parquet_and_polars(tmp_path):
    pyreadstat.write_dta(FRAME, tmp_path / "data.dta")
    polar = pl.DataFrame(FRAME.to_dict("list")).fill_nan(None)
    polar.write_parquet(tmp_path / "data [1].parquet")
    for source in (tmp_path / "data.dta", tmp_path / "data [1].parquet", polar, polar.lazy()):
        check(source)
    zoned = polar.with_columns(
        when=pl.Series(stamps(FRAME).to_numpy()).dt.replace_time_zone("America/Denver")
    )
    assert ad.read(zoned, id="id", time="when").day_phase[0] == 9 / 24


def test_pandas_index_nullable_types_and_later_changes():
    frame = FRAME.convert_dtypes().astype({"id": "category"}).set_index(["id", "day"])
    study = ad.read(frame, **BY_BEEP)
    frame.iloc[0, 1] = 0
    assert_same(study, CLEAN)


def test_mplus_data_need_names(tmp_path):
    path = written(tmp_path, "  1 1  2.5\n  1 2    *\n  1 3  3.5\n  1 4 -4.5\n", "data.dat")
    with pytest.raises(ad.DataError, match="--names"):
        ad.read(path, id="id", time="t")
    with pytest.raises(ad.DataError, match="2 names but the data have 3 columns"):
        ad.read(path, names=["id", "t"])
    assert pairs(ad.read(path, id="id", time="t", names=["id", "t", "mood"])) == [("1", 3.5, -4.5)]


def test_one_column_a_person(tmp_path):
    study = ad.read(written(tmp_path, "1,02\n1,5\n2,NA\n3,7\n"), wide="mood")
    assert study.ids == ("1", "02")
    np.testing.assert_array_equal(study.scores("mood"), [1, 2, 3, 5, np.nan, 7])


def test_one_column_with_decimal_commas_and_an_empty_line(tmp_path):
    study = ad.read(written(tmp_path, "my mood\n1,5\n2,5\n\n3\n\n"))
    np.testing.assert_array_equal(study.scores("my mood"), [1.5, 2.5, np.nan, 3])


def test_a_table_of_persons_pasted_beside_the_data_is_joined_by_id(tmp_path):
    study = ad.read(written(tmp_path, "id,mood,id,trait\na,1,b,20\na,2,a,10\nb,3,,\nb,4,,\n"), id="id")
    assert study.trait("trait").to_dict() == {"a": 10, "b": 20}


def test_a_row_of_totals_is_no_person(tmp_path):
    assert said(check(written(tmp_path, FRAME.to_csv(index=False) + "Total,240,200,3100,160\n")), "totals")


def test_timestamps_in_a_file(tmp_path):
    timed(FRAME, stamps(FRAME)).to_excel(tmp_path / "data.xlsx", index=False)
    assert_same(ad.read(tmp_path / "data.xlsx", id="id", time="when"), CLEAN)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "id,mood\n", "no rows"),
        ("a.csv", "id,mood\n1,2\n1,3,5\n", "Row 3 has more cells"),
        ("a.csv", "id,mood\n" + "1,2\n" * 200 + "1,3,5\n", "Row 202 has more cells"),
        ("a.csv", 'id,mood\n1,2\n1,"3\n1,4\n', "row 3 is never closed"),
        ("a.csv", "id,mood,mood\n1,2,3\n", "Two different columns"),
        ("a.csv", "id;mood;x\n1;1.234;0,5\n1;2.345;0,5\n", "two ways"),
        ("a.csv", 'id,mood\n1,"1,234"\n1,7\n', "two ways"),
        ("a.csv", "id,mood\n1,2\n,3\n,4\n", "empty in most rows"),
        ("a.csv", "id,mod\n1,2\n", "did you mean 'mod'"),
        *(
            (f"a.{kind}", "id,mood\n1,2\n", "Cannot read")
            for kind in ("xlsx", "sav", "dta", "parquet", "rds")
        ),
    ],
)
def test_damaged_and_ambiguous_files_name_the_cause(tmp_path, name, text, cause):
    with pytest.raises(ad.DataError, match=cause):
        ad.read(written(tmp_path, text, name), id="id").scores("mood")


def test_a_stated_decimal_mark_settles_it():
    frame = pd.DataFrame({"mood": ["1.234", "2,5", 1.234]})
    assert ad.read(frame, decimal=",").scores("mood").tolist() == [1234, 2.5, 1.234]


def test_a_file_past_the_limit_is_not_opened(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 5)
    with pytest.raises(ad.DataError, match="above the limit"):
        ad.read(written(tmp_path, "id,mood\n1,2\n"))
