"""Public data sets and small awkward files, against the counts in their descriptions."""

import numpy as np
import pandas as pd
import pytest
from data.diaries import BY_BEEP, assert_same, pairs, said

import affectdyn as ad

WHEN = {"id": "id", "time": "when"}
MPATH = {"id": "connectionId", "time": "timeStampScheduled"}
MPLUS = {"id": "person", "time": "time"}


def read_after_remedy(path, column, options, cause, remedy):
    if cause:
        with pytest.raises(ad.DataError, match=cause):
            ad.read(path, **options).scores(column)
    return ad.read(path, **options | remedy)


@pytest.mark.parametrize(
    ("name", "options", "cause", "remedy"),
    [
        *(
            (name, BY_BEEP, None, {})
            for name in (
                "shuffled",
                "skipped_rows_absent",
                "semicolon_decimal_comma",
                "title_row",
                "trait_on_first_row",
                "exact_duplicates",
            )
        ),
        ("conflicting_duplicate", BY_BEEP, "person 'p02', day '1', beep '4'", {"duplicates": "first"}),
        ("missing_code", BY_BEEP, "-999", {"missing": [-999]}),
        ("days_restart", BY_BEEP, "such as 'period'", {"period": "period"}),
        ("text_in_scores", BY_BEEP, "'skipped by user' in row 19", {"missing": "skipped by user"}),
        ("ambiguous_dates", WHEN, "--date-order", {"date_order": "month-first"}),
        ("unix_seconds", WHEN, None, {}),
    ],
)
def test_awkward_files_give_the_clean_study(shared, name, options, cause, remedy):
    clean = ad.read(shared / "data/awkward/clean.csv", **BY_BEEP)
    study = read_after_remedy(shared / f"data/awkward/{name}.csv", "mood", options, cause, remedy)
    assert_same(study, clean)
    assert study.trait("trait").equals(clean.trait("trait")) and len(pairs(study)) == 235
    assert said(study, "Dropped 3 rows") == (name == "exact_duplicates")


@pytest.mark.parametrize(
    ("name", "ids"), [("leading_zero_ids", {"7", "007"}), ("markup_in_ids", {"=1+1", "$p_3 & [red]"})]
)
def test_ids_stay_as_typed(shared, name, ids):
    study = ad.read(shared / f"data/awkward/{name}.csv", **BY_BEEP)
    assert len(study.ids) == 12 and ids <= set(study.ids) and len(pairs(study)) == 235


# The last two are the persons, and the share of scores at the lowest value, as their sources give them.
@pytest.mark.parametrize(
    ("name", "column", "options", "cause", "remedy", "persons", "floor"),
    [
        ("esm/bringmann2013.csv", "sad", BY_BEEP, "such as 'period'", {"period": "period"}, 130, 0.447),
        (
            "esm/bringmann2016.csv",
            "sad",
            {"id": "id", "time": "occasion"},
            "9999",
            {"missing": 9999},
            95,
            0.198,
        ),
        ("esm/rowland2020.csv", "sad", BY_BEEP, None, {}, 125, 0.308),
        ("esm/fried2021.csv", "nervous", BY_BEEP, "32 more occasions", {"duplicates": "first"}, 79, 0.551),
        (
            "esm/fried2021.csv",
            "nervous",
            {"id": "id", "time": "response"},
            "repeat",
            {"duplicates": "first"},
            79,
            0.551,
        ),
        ("esm/wright_diary.csv", "upset", {"id": "id", "day": "day"}, None, {}, 112, 0.471),
        (
            "esm/mpath_trimmed.csv",
            "slider_sad_sliderNegPos",
            MPATH,
            "mixes",
            {"where": "questionListName=main_questionnaire"},
            20,
            0.193,
        ),
        (
            "esm/kossakowski2017.csv",
            "irritated",
            {"day": "dayno", "beep": "beepno"},
            "day of the year",
            {"day": "date"},
            1,
            0.297,
        ),
        ("esm/rties_couples.csv", "dial_male", {"id": "couple", "time": "time"}, None, {}, 80, None),
        ("exports/bringmann2016_Data95.csv", "DROEV", {"id": "ID"}, "9999", {"missing": 9999}, 95, 0.198),
        (
            "exports/kashy_dyad_diary.sav",
            "ASATISF_man",
            {"id": "DYADID", "day": "Day"},
            "--member",
            {"member": "AGENDER"},
            103,
            None,
        ),
        (
            "exports/mplus_two_level_data.csv",
            "a",
            MPLUS,
            "--names",
            {"names": [*"abcd", "person", "time"]},
            100,
            None,
        ),
    ],
)
def test_public_data(shared, name, column, options, cause, remedy, persons, floor):
    found = read_after_remedy(shared / "data" / name, column, options, cause, remedy).audit()
    assert found.persons == persons and set(found.problems) <= {"duration"}
    assert floor is None or found.columns[column].floor_share == pytest.approx(floor, abs=0.003)


def test_adjacent_beeps_of_one_patient(shared):
    study = ad.read(shared / "data/esm/kossakowski2017.csv", day="date", beep="beepno", time="resptime_s")
    assert len(pairs(study, "down")) == 876


def test_traits_pasted_beside_the_data_reach_the_right_person(shared):
    export = ad.read(shared / "data/exports/bringmann2016_Data95.csv", id="ID", missing=9999)
    tidy = pd.read_csv(shared / "data/esm/bringmann2016.csv").groupby("id")["neuroticism"].first()
    assert export.trait("Neuroticism score").to_dict() == tidy.rename(str).to_dict()


def test_members_match_the_partner_columns_of_the_file(shared):
    study = ad.read(shared / "data/exports/kashy_dyad_diary.sav", id="DYADID", day="Day", member="AGENDER")
    both = ~np.isnan(study.scores("ASATISF_man") + study.scores("PSATISF_woman"))
    assert both.sum() > 1400
    np.testing.assert_array_equal(study.scores("ASATISF_man")[both], study.scores("PSATISF_woman")[both])


def test_a_trait_from_the_intake_of_an_app_export(shared):
    path = shared / "data/esm/mpath_trimmed.csv"
    names = [name for name in pd.read_csv(path, sep=";", nrows=0) if name.startswith("BFI")]
    items = ["-" * ("R_" in name) + name for name in names]
    study = ad.read(
        path, where="questionListName=main_questionnaire", composites={"n": items}, item_range=(1, 5), **MPATH
    )
    assert study.trait("n")["1"] == (1 + 2 + 4 + 4 + 2 + 2 + 2 + 4) / 8
