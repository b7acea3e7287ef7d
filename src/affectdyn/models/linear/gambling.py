"""The inputs of Rutledge et al. (2014) from the trials of a gambling task."""

from collections.abc import Sequence

import numpy as np

from affectdyn.arrays import Bools, Floats
from affectdyn.data.cells import spelled
from affectdyn.data.study import Study
from affectdyn.data.wording import option
from affectdyn.errors import DataError, ModelError
from affectdyn.models.series.sample import check_study
from affectdyn.models.series.settings import several
from affectdyn.text import counted, listed, quoted

GAMBLING_INPUTS = ("cr", "ev", "rpe")


def gambling_inputs(
    study: Study,
    *,
    certain: str,
    gamble: Sequence[str],
    choice: str,
    result: str,
    gambled: str | float = 1,
    probability: str | float = 0.5,
) -> Study:
    """The study with three more columns: `cr`, `ev` and `rpe`.

    A safe choice has the certain amount as `cr`. A gamble has its expected value as `ev`, and the result
    minus that as `rpe`. The other inputs of the trial are 0. Without a choice all three are missing.

    Parameters
    ----------
    certain
        The column of certain amounts.
    gamble
        The two columns of the gamble's possible outcomes, with losses as negative numbers.
    choice, gambled
        The column of choices, and its value that means the gamble.
    result
        The column of what the gamble paid.
    probability
        The chance of the first outcome, as a number or a column.
    """
    check_study(study)
    if len(several(gamble)) != 2:
        raise ModelError("A gamble needs the columns of its two outcomes, such as 'win' and 'loss'.")
    if taken := [quoted(name) for name in GAMBLING_INPUTS if name in study.columns]:
        raise DataError(f"The data already have {listed(taken)}; rename those columns or use them as inputs.")
    risky, safe = _choices(study, choice, gambled)
    first, second, paid = (study.scores(name) for name in (*gamble, result))
    chance = _chance(study, probability)
    possible = np.isclose(paid, first) | np.isclose(paid, second) | np.isnan(paid + first + second)
    if (odd := np.flatnonzero(risky & ~possible)).size:
        raise DataError(
            f"On {counted(len(odd), 'gamble')}, {quoted(result)} is neither outcome: the first paid "
            f"{paid[odd[0]]:g} and offered {first[odd[0]]:g} or {second[odd[0]]:g}. Check signs and units."
        )
    expected = chance * first + (1 - chance) * second
    inputs = (
        np.select([safe, risky], [study.scores(certain), 0.0], np.nan),
        np.select([safe, risky], [0.0, expected], np.nan),
        np.select([safe, risky], [0.0, paid - expected], np.nan),
    )
    return study.with_scores(dict(zip(GAMBLING_INPUTS, inputs, strict=True)))


def _choices(study: Study, choice: str, gambled: str | float) -> tuple[Bools, Bools]:
    codes, levels = study.labels(choice)
    found = listed(map(quoted, levels), limit=6)
    if len(levels) > 2:
        raise DataError(f"{quoted(choice)} must tell the gamble from the certain amount, but holds {found}.")
    if spelled(gambled) not in levels:
        raise DataError(
            f"{quoted(choice)} holds {found} but never {quoted(gambled)}; "
            f"say which value means the gamble with {option('gambled')}."
        )
    risky = codes == levels.index(spelled(gambled))
    return risky, (codes >= 0) & ~risky


def _chance(study: Study, probability: str | float) -> Floats:
    chance = study.scores(probability) if isinstance(probability, str) else np.array([float(probability)])
    if ((chance < 0) | (chance > 1)).any():
        raise DataError(f"The probability {quoted(probability)} must lie between 0 and 1.")
    return chance
