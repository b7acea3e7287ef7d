"""An analysis as chosen in the browser: it can be run, and written down as Python."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from affectdyn.data.study import Study
from affectdyn.errors import ModelError
from affectdyn.models.catalog import model_class
from affectdyn.models.multilevel.base import MultilevelModel
from affectdyn.views.report.chapters import model_call

MODEL_TITLES = {
    "The whole sample": {
        "multilevel-tar": "Multilevel TAR: inertia by state",
        "multilevel-ar": "Multilevel AR: inertia",
        "multilevel-star": "Multilevel STAR: a gradual switch",
        "multilevel-ou": "Multilevel OU: half-life in real time",
        "multilevel-threshold-ou": "Multilevel threshold OU: half-life by state",
        "multilevel-discounting": "Multilevel discounting: fading events",
    },
    "Each person or dyad apart": {
        "ar": "AR",
        "tar": "TAR",
        "hysteretic-tar": "Hysteretic TAR",
        "star": "Smooth transition (STAR)",
        "change-point": "Change point",
        "markov-switching-ar": "Markov switching",
        "tarsc": "Partners switch each other (TARSC)",
        "discounting": "Discounting",
        "var": "VAR",
    },
}


def keywords_of(model: str) -> set[str]:
    return {each.name for each in fields(model_class(model))}


def build_model(name: str, outcomes: list[str], options: Mapping[str, Any]) -> Any:
    """The model with those of `options` that it takes."""
    if not outcomes:
        raise ModelError("Choose the column of scores to analyse.")
    taken = {key: value for key, value in options.items() if key in keywords_of(name)}
    return model_class(name)(outcomes[0] if len(outcomes) == 1 else outcomes, **taken)


@dataclass(frozen=True)
class Recipe:
    """`reading` holds the keywords with which `study` was read from the file called `file_name`."""

    file_name: str
    reading: Mapping[str, Any]
    study: Study
    model: Any
    seed: int

    @property
    def _method(self) -> str:
        return "fit" if len(self.study.ids) == 1 else "fit_each"

    def fit(self) -> Any:
        if isinstance(self.model, MultilevelModel):
            return self.model.fit(self.study, seed=self.seed, progress=False)
        return getattr(self.model, self._method)(self.study)

    def script(self) -> str:
        """Everything that the user chose is written with `repr`, so that it stays a value."""
        reading = "".join(f", {name}={value!r}" for name, value in self.reading.items())
        sampled = isinstance(self.model, MultilevelModel)
        lines = [
            "import affectdyn as ad\n",
            f"study = ad.read({self.file_name!r}{reading})",
            f"model = {model_call(self.model)}",
            f"fit = model.fit(study, seed={self.seed})" if sampled else f"fit = model.{self._method}(study)",
            "print(fit)",
            f"fit.report('report.html'{'' if sampled else f', seed={self.seed}'})\n",
        ]
        return "\n".join(lines)
