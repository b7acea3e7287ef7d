"""The multilevel discounting model, and the trials that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from affectdyn.arrays import Bools, Floats, Ints
from affectdyn.data.study import Study
from affectdyn.errors import DataError, ModelError
from affectdyn.models.linear.trials import MISSING_INPUTS, TrialTable, check_distinct
from affectdyn.models.multilevel.base import MultilevelModel, choose, column_names
from affectdyn.text import quoted


@dataclass(frozen=True, kw_only=True)
class MultilevelDiscounting(MultilevelModel):
    """``y[t] = alpha + sum over j >= 0 of gamma^j b x[t-j] + e[t]``, with each person's own parameters.

    The sum starts afresh in each run, and takes in the inputs of unrated trials too. The decay `gamma`
    lies between 0 and 1; its logit is the random effect. It takes the parameters of `MultilevelModel`,
    and these.

    Parameters
    ----------
    inputs : list of str
    decay_per_input : bool
        Give each input its own decay.
    missing_inputs : {"stop", "zero", "break"}
        For an input that is missing before a rating: an error, zero, or a new run after that trial.
    """

    inputs: Sequence[str] = ()
    decay_per_input: bool = False
    missing_inputs: str = "stop"

    def __post_init__(self) -> None:
        self._set("inputs", column_names(self.inputs, "inputs"))
        super().__post_init__()
        choose("missing_inputs", self.missing_inputs, MISSING_INPUTS)
        if not self.inputs:
            raise ModelError("A discounting model needs inputs= (--input), the events that fade.")
        if self.classic:
            raise ModelError("preset='classic' is the 2016 threshold model; a discounting model has none.")

    @property
    def time_varying(self) -> tuple[str, ...]:
        return tuple(self.inputs)

    def trials(self, study: Study) -> tuple[Ints, Floats, Bools, list[str]]:
        """The slots of all persons' trials, their inputs, where runs start, and notes on missing inputs."""
        table, persons, notes = TrialTable.of(study, self.outcomes, self.inputs, self.missing_inputs), [], []
        for place, name in enumerate(study.ids):
            try:
                persons.append(table.person(place))
            except DataError as error:
                raise DataError(f"Person {quoted(name)}: {error}") from None
            notes += [f"Person {quoted(name)}: {note}" for note in persons[-1].notes]
        slots = np.concatenate(
            [first + each.occasions for first, each in zip(study.offsets, persons, strict=False)]
        )
        inputs = np.concatenate([each.inputs for each in persons])
        check_distinct(inputs, self.inputs)
        return slots, inputs, np.concatenate([each.run_start for each in persons]), notes
