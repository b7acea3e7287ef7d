"""Whatever a file holds, reading it gives a sound study or a `DataError`."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import affectdyn as ad

KINDS = [
    ["1", "2", "3", "4", "9"],
    ["1", "2", ""],
    ["a", "b", "007"],
    ["0", "-1", "2.5", "1,5", "1e9", "-999", "inf", "NA", "x y", '"'],
    ["2024-03-02", "2024-03-03", "13/03/2024", "2024-03-09", ""],
    ["2024-03-02 09:00", "2024-03-02 12:00", "2024-03-03 00:30", "2024-03-03 09:00", "2024-03-05 12:00", ""],
    ["2024-03-02 09:00 CET", "2024-03-02T12:00:00Z", "2024-03-03 09:00+03", "0001-01-01 00:00"],
    ["09:00", "12:00", "00:30", "9:15 PM", ""],
    ["1709370000", "1709380800", "1709456400", "0", "1709370000.5"],
]
OPTIONS = {
    **{
        role: st.just(name)
        for role, name in zip(("id", "time", "day", "beep", "period", "member"), "abcdef", strict=True)
    },
    "nights": st.sampled_from(["bridge", "gap"]),
    "duplicates": st.sampled_from(["first", "drop"]),
    "missing": st.just([-999, 9]),
    "step": st.sampled_from(["3h", 2]),
    "timezone": st.just("Europe/Amsterdam"),
    "day_starts": st.just(22),
}


@st.composite
def tables(draw):
    """Mostly the kind of cell that each role expects, so that reading gets past its first checks."""
    kinds = [
        draw(st.sampled_from([KINDS[at] for at in usual] * 4 + KINDS))
        for usual in ([2], [0, 5, 7, 8], [0, 4], [0], [1], [1], [0])
    ]
    rows = draw(st.lists(st.tuples(*map(st.sampled_from, kinds)), max_size=14))
    return "\n".join(["a;b;c;d;e;f;y", *map(";".join, rows)])


@settings(max_examples=400)
@given(tables(), st.sets(st.sampled_from(sorted(OPTIONS)), max_size=6), st.data())
def test_no_other_error_and_no_unsound_grid(tmp_path_factory, text, chosen, data):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    options = {"duplicates": "last"} | {name: data.draw(OPTIONS[name]) for name in sorted(chosen)}
    with suppress(ad.DataError):
        study = ad.read(path, **options)
        assert study.run_start[study.offsets[:-1]].all() and (np.diff(study.offsets) > 0).all()
        assert len(study.elapsed) == study.offsets[-1] and np.isfinite(study.elapsed).all()
        used = study.grid.record[study.grid.record >= 0]
        assert len(set(used)) == len(used) > 0
        assert str(study.audit()) and len(study.to_frame()) <= study.offsets[-1]
        assert ad.Study.from_dataset(study.to_dataset()).notes == study.notes
