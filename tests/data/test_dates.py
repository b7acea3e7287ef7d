import numpy as np
import pandas as pd
import pytest
from data.diaries import BY_BEEP, assert_same, diary, pairs, said, stamps, timed

import affectdyn as ad

FRAME = diary()
WHEN = stamps(FRAME)
UNIX = (WHEN - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
SPELLINGS = [
    *("%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S.000Z", "%Y-%m-%d %H:%M+01:00", "%Y/%m/%d %H:%M CET"),
    *("%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y, %H:%M", "%d-%b-%Y %H:%M", "%A, %B %d, %Y %I:%M%p"),
    "%Y%m%d%H%M",
]


def one(when, **options):
    return ad.read(pd.DataFrame({"when": when, "mood": np.arange(len(when)) + 0.5}), time="when", **options)


@pytest.mark.parametrize(
    "when",
    [
        WHEN,
        WHEN.dt.tz_localize("Asia/Tokyo"),
        UNIX,
        UNIX * 1000,
        UNIX / 86_400 + 25_569,
        *map(WHEN.dt.strftime, SPELLINGS),
    ],
)
def test_every_spelling_gives_the_same_moments(when):
    study = ad.read(timed(FRAME, when), id="id", time="when")
    assert_same(study, ad.read(FRAME, **BY_BEEP))
    np.testing.assert_allclose(study.week_phase[:5] * 168, [9, 12, 15, 18, 33])


def test_a_date_with_a_clock_column():
    frame = FRAME.assign(date=WHEN.dt.strftime("%d/%m/%Y"), clock=WHEN.dt.strftime("%H:%M"))
    for day in ("date", "day"):
        assert_same(ad.read(frame, id="id", day=day, time="clock"), ad.read(FRAME, **BY_BEEP))


def test_dates_with_two_readings_are_asked_about():
    dates = ["01/02/2024", "02/02/2024", "03/02/2024"]
    with pytest.raises(ad.DataError, match=r"'when'.*two ways.*--date-order month-first"):
        one(dates)
    assert one(dates, date_order="day-first").elapsed.tolist() == [0, 1, 2]
    assert one(dates, date_order="month-first").elapsed[-1] == 60
    with pytest.raises(ad.DataError, match="year-first"):
        one(["24-03-02", "24-03-03", "24-03-04"])


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        (["13/02/2024", "14/02/2024", "02/15/2024"], r"'02/15/2024' in row 2"),
        (["2024-02-13", "2024-02-14", "2024-02-30"], r"'2024-02-30' in row 2"),
        (["2024-02-13 09:00", "2024-02-13 25:00"], "impossible clock"),
        (["2024-02-13 09:00 IST", "2024-02-13 12:00 IST"], "--timezone"),
        (["morning", "evening"], "neither numbers nor dates"),
    ],
)
def test_broken_dates_are_named(when, cause):
    with pytest.raises(ad.DataError, match=cause):
        one(when)


def test_daylight_saving_shortens_the_interval_and_not_the_clock():
    naive = ["2024-03-30 21:00", "2024-03-31 09:00", "2024-03-31 12:00"]
    labelled = [naive[0] + " CET", naive[1] + " CEST", naive[2] + " CEST"]
    zone = {"timezone": "Europe/Amsterdam"}
    for study in (one(labelled), one(naive, **zone), one([1711828800, 1711868400, 1711879200], **zone)):
        assert np.diff(study.hours[~np.isnan(study.hours)]).tolist() == [11, 3]
        np.testing.assert_allclose(study.day_phase[~np.isnan(study.hours)] * 24, [21, 9, 12])


@pytest.mark.parametrize("roles", [{}, {"beep": "beep"}, {"beep": "beep", "day": "date"}])
def test_a_beep_after_midnight_belongs_to_the_day_it_ends(roles):
    late = WHEN + pd.Timedelta(hours=6.5)
    study = ad.read(FRAME.assign(when=late, date=late.dt.date), id="id", time="when", **roles)
    assert pairs(study) == pairs(ad.read(FRAME, **BY_BEEP))
    assert said(study, "20 rows after midnight")


def test_an_evening_diary_filled_in_after_midnight_is_one_a_day():
    study = one(["2024-03-11 22:00", "2024-03-13 00:30", "2024-03-13 21:30", "2024-03-15 23:00"])
    np.testing.assert_array_equal(study.scores("mood"), [0.5, 1.5, 2.5, np.nan, 3.5])
