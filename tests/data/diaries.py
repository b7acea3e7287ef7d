"""Small simulated diaries, and ways to compare studies."""

import numpy as np
import pandas as pd

BY_BEEP = {"id": "id", "day": "day", "beep": "beep"}


def diary(persons=4, days=5, beeps=4, seed=0):
    """Beeps at 9, 12, 15 and 18 o'clock from Monday 11 March 2024, a fifth of them unanswered."""
    random = np.random.default_rng(seed)
    rows = pd.MultiIndex.from_product(
        [[f"p{at}" for at in range(persons)], range(1, days + 1), range(1, beeps + 1)], names=list(BY_BEEP)
    ).to_frame(index=False)
    rows["mood"] = random.normal(50, 10, len(rows)).round(1)
    rows.loc[random.random(len(rows)) < 0.2, "mood"] = np.nan
    rows["trait"] = np.repeat(np.arange(persons) + 0.5, days * beeps)
    return rows


def stamps(frame):
    hours = (frame["day"] - 1) * 24 + 6 + 3 * frame["beep"]
    return pd.Timestamp("2024-03-11") + pd.to_timedelta(hours, unit="h")


def timed(frame, when):
    return frame.drop(columns=["day", "beep"]).assign(when=when)


def pairs(study, column="mood"):
    """Every (person, earlier score, later score) that an analysis would use."""
    scores = study.scores(column)
    person = np.repeat(study.ids, np.diff(study.offsets))
    later = np.flatnonzero(~study.run_start)
    return [(person[t], scores[t - 1], scores[t]) for t in later if not np.isnan(scores[t - 1] + scores[t])]


def assert_same(study, other, columns=("mood",)):
    assert study.ids == other.ids
    for name in ("offsets", "run_start"):
        np.testing.assert_array_equal(getattr(study, name), getattr(other, name))
    for name in columns:
        np.testing.assert_array_equal(study.scores(name), other.scores(name))


def said(study, words):
    return any(words in note for note in study.notes)
