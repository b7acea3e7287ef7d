"""Missing codes, duplicates, filters, scale scores, traits and dyads."""

import numpy as np
import pandas as pd
import pytest
from data.diaries import BY_BEEP, assert_same, diary, said

import affectdyn as ad
from affectdyn.data.missing_codes import suspected_codes

LIKERT, SLIDER = np.repeat([1, 2, 3, 4, 5], 20), np.arange(101)


@pytest.mark.parametrize(
    ("scores", "extra", "codes"),
    [
        (LIKERT, [9], [9]),
        (LIKERT, [98, 99], [98, 99]),
        (LIKERT, [-1, -1, -1], [-1]),
        (LIKERT - 3, [-9], [-9]),
        (SLIDER, [-1], [-1]),
        (SLIDER, [-99, 999], [-99, 999]),
        (SLIDER / 7 - 5, [-999], [-999]),
        (SLIDER[:100], [], []),
        (LIKERT, [6, 7, 8, 9], []),
        (LIKERT - 4, [], []),
        (LIKERT[:80] - 1, [-1], []),
        ([-1, 1] * 30, [], []),
        (range(18, 66), [88], []),
        (SLIDER[:45], [99], []),
    ],
)
def test_codes_are_told_from_scores(scores, extra, codes):
    assert suspected_codes(np.array([*scores, *extra, np.nan])) == codes


def test_an_undeclared_code_stops_and_both_remedies_work():
    coded = diary().fillna(-999)
    with pytest.raises(ad.DataError, match=r"'mood'.*'-999' in rows \d.*missing=\[-999\] \(--missing=-999\)"):
        ad.read(coded, **BY_BEEP).scores("mood")
    assert_same(ad.read(coded, missing=[-999], **BY_BEEP), ad.read(diary(), **BY_BEEP))
    assert ad.read(coded, valid=[-999], **BY_BEEP).scores("mood").min() == -999


def test_a_missing_code_spares_ids_and_occasion_numbers():
    frame = pd.DataFrame({"id": 99, "t": [98, 99, 100, -9], "mood": [1, 99, 2, 3]})
    study = ad.read(frame, id="id", time="t", missing=[99, -9])
    assert study.ids == ("99",) and said(study, "Dropped 1 row (row 3)")
    np.testing.assert_array_equal(study.scores("mood"), [1, np.nan, 2])


def test_text_among_scores_stops_only_an_analysis_of_that_column():
    frame = pd.DataFrame({"mood": ["1", "skip\x1b[2J", "3"], "other": [1, 2, np.inf]})
    study = ad.read(frame)
    assert study.is_numeric("mood")
    with pytest.raises(ad.DataError, match=r"'skip\\x1b\[2J' in row 1"):
        study.scores("mood")
    with pytest.raises(ad.DataError, match=r"'other' has infinite.*row 2"):
        study.scores("other")
    np.testing.assert_array_equal(ad.read(frame, missing="skip\x1b[2J").scores("mood"), [1, np.nan, 3])


@pytest.mark.parametrize(("rule", "kept"), [("first", 2), ("last", 3), ("drop", np.nan)])
def test_rules_for_conflicting_rows(rule, kept):
    frame = pd.DataFrame({"t": [1, 2, 2, 2, 2, 3, 3], "mood": [1, np.nan, 2, 3, np.nan, 4, 4]})
    with pytest.raises(ad.DataError, match=r"time '2' \(rows 1, 2 and 3\).*--duplicates"):
        ad.read(frame, time="t")
    study = ad.read(frame, time="t", duplicates=rule)
    np.testing.assert_array_equal(study.scores("mood"), [1, kept, 4])
    assert said(study, "Dropped 2 rows (rows 4 and 6): exact") and said(study, "conflicting")


def mixed_questionnaires():
    rows = [
        ("a", "intake", None, None, 5, 1),
        ("a", "main", 1, 3, None, None),
        ("a", "main", 2, 4, None, None),
        ("b", "main", 1, 5, None, None),
        ("b", "intake", None, None, 2, 3),
        ("c", "intake", None, None, 2, 2),
    ]
    return pd.DataFrame(rows, columns=["id", "form", "t", "mood", "worry", "calm"])


def test_a_trait_from_reverse_keyed_intake_items():
    options = {"id": "id", "time": "t", "where": "form=main", "composites": {"anxiety": ["worry", "-calm"]}}
    with pytest.raises(ad.DataError, match="--item-range"):
        ad.read(mixed_questionnaires(), **options)
    with pytest.raises(ad.DataError, match="'calm' has values outside 1 to 2"):
        ad.read(mixed_questionnaires(), item_range=(1, 2), **options)
    study = ad.read(mixed_questionnaires(), item_range=(1, 5), **options)
    assert study.trait("anxiety").to_dict() == {"a": 5, "b": 2.5}
    assert study.scores("mood").tolist() == [3, 4, 5]
    assert said(study, "Set aside 3 rows") and said(study, "Dropped 1 person ('c')")


def test_a_scale_score_needs_its_items():
    frame = pd.DataFrame({"a": [1, 2, np.nan], "b": [3, np.nan, np.nan]})
    for min_items, expected in [(None, [2, np.nan]), (1, [2, 2])]:
        study = ad.read(frame, composites={"mean": ["a", "b"]}, min_items=min_items)
        np.testing.assert_array_equal(study.scores("mean")[:2], expected)


def test_ids_that_look_the_same_are_one_person():
    ids = ["Zoë 1", "Zoe\u0308 1", "Zoë\u00a01", " Zoë 1 "]
    assert ad.read(pd.DataFrame({"id": ids, "mood": range(4)}), id="id").ids == ("Zoë 1",)


def test_filters():
    assert ad.read(diary(), where=["id!=p1", "id!=p2", "day=1"], **BY_BEEP).ids == ("p0", "p3")
    with pytest.raises(ad.DataError, match="never has the value 'mian'"):
        ad.read(mixed_questionnaires(), id="id", where={"form": "mian"})


def test_traits_from_a_second_table_are_joined_by_id():
    persons = pd.DataFrame({"ID": ["p3", "p0", "x", "p1"], "age": [30, 20, 50, 999], "sex": list("fmff")})
    study = ad.read(diary(), persons=persons, missing=999, **BY_BEEP)
    np.testing.assert_array_equal(study.trait("age"), [20, np.nan, np.nan, 30])
    assert study.trait("sex").dropna().to_dict() == {"p0": "m", "p1": "f", "p3": "f"}
    assert said(study, "no row for 1 person ('p2')") and study.scores("age")[0] == 20


def test_a_second_table_that_lost_leading_zeros_is_refused():
    frame = pd.DataFrame({"id": ["007", "10"], "mood": [1, 2]})
    with pytest.raises(ad.DataError, match="'007' in the data but '7'"):
        ad.read(frame, id="id", persons=pd.DataFrame({"id": [7, 10], "age": [20, 30]}))


def test_a_trait_must_not_vary_or_hide_text():
    frame = diary().astype({"trait": object})
    frame.loc[25, "trait"] = 9.0
    with pytest.raises(ad.DataError, match=r"'trait' has several values for person 'p1'.*rows 20 and 25"):
        ad.read(frame, **BY_BEEP).trait("trait")
    frame.loc[20:39, "trait"] = "refused"
    with pytest.raises(ad.DataError, match="'refused'"):
        ad.read(frame, **BY_BEEP).trait("trait")


def test_long_dyad_data_turn_wide():
    rows = [
        (1, "f", 1, 1, 30, 5),
        (1, "m", 2, 4, 33, 5),
        (1, "f", 2, 2, 30, 5),
        (1, "m", 3, 6, 33, 5),
        (2, "m", 1, 7, 40, 2),
    ]
    frame = pd.DataFrame(rows, columns=["couple", "sex", "t", "mood", "age", "years"])
    study = ad.read(frame, id="couple", member="sex", time="t")
    np.testing.assert_array_equal(study.scores("mood_f"), [1, 2, np.nan, np.nan])
    np.testing.assert_array_equal(study.scores("mood_m"), [np.nan, 4, 6, 7])
    assert study.trait("age_m").tolist() == [33, 40] and study.trait("years").tolist() == [5, 2]
    assert said(study, "absent from 1 dyad ('2')")
    assert study.for_outcomes(["mood_f", "mood_m"]).ids == ("1",)
    assert study.audit().columns["mood_m"].pairs == 1
