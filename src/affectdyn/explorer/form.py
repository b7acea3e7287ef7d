"""The Analyse tab's controls, and the keywords that they stand for."""

from collections.abc import Sequence
from typing import Any

from shiny import Inputs, ui

from affectdyn.data.calendar_days import DATE_ORDERS
from affectdyn.data.repeats import DUPLICATE_RULES
from affectdyn.data.wording import folded
from affectdyn.explorer.recipe import MODEL_TITLES, keywords_of
from affectdyn.text import visible

# By keyword of `read`: the label, and the column names that are filled in unasked.
_ROLES = {
    "id": ("Person or dyad", ("id", "person", "participant", "subject")),
    "time": ("Time or occasion", ("time", "timestamp", "date", "occasion", "trial")),
    "day": ("Day", ("day",)),
    "beep": ("Beep", ("beep",)),
}
_RARE_ROLES = {"period": "Wave or burst", "member": "Member of a dyad"}
# By keyword: the label and the choices, of which the first is the default.
_RULES = {
    "nights": ("Nights", ("break", "bridge", "gap")),
    "duplicates": ("Duplicates", tuple(DUPLICATE_RULES)),
    "date_order": ("Date order", ("", *DATE_ORDERS)),
    "decimal": ("Decimal mark", ("", ".", ",")),
}
_LISTS = {
    "missing": "Codes for no answer, as in -99; 999",
    "valid": "Real scores that look like codes",
    "where": "Only rows with column=value",
}
_COLUMN_LISTS = {
    "predictors": "Person-level predictors",
    "covariates": "Time-varying covariates",
    "inputs": "Events that fade",
}


def _choices(columns: Sequence[str]) -> dict[str, str]:
    return {name: visible(name) for name in columns}


def _column(name: str, label: str, columns: Sequence[str], chosen: str = "") -> Any:
    return ui.input_select(name, label, {"": "(none)"} | _choices(columns), selected=chosen)


def reading_controls(columns: Sequence[str]) -> Any:
    guesses = {
        role: next((x for x in columns if folded(x) in usual), "") for role, (_, usual) in _ROLES.items()
    }
    if guesses["day"] and guesses["beep"]:
        guesses["time"] = ""
    rare = [_column(role, label, columns) for role, label in _RARE_ROLES.items()]
    rare += [ui.input_select(name, label, list(choices)) for name, (label, choices) in _RULES.items()]
    lists = [ui.input_text(name, label, update_on="blur") for name, label in _LISTS.items()]
    return ui.TagList(
        ui.div(
            *(_column(role, label, columns, guesses[role]) for role, (label, _) in _ROLES.items()),
            class_="pairs",
        ),
        lists[0],
        ui.tags.details(ui.tags.summary("More about the file"), ui.div(*rare, class_="pairs"), *lists[1:]),
    )


def reading_keywords(input: Inputs) -> dict[str, Any]:
    """Only what differs from the defaults of `read`."""
    found: dict[str, Any] = {role: input[role]() for role in (*_ROLES, *_RARE_ROLES)}
    found |= {name: input[name]() for name, (_, choices) in _RULES.items() if input[name]() != choices[0]}
    found |= {name: [x.strip() for x in input[name]().split(";") if x.strip()] for name in _LISTS}
    return {name: value for name, value in found.items() if value}


def _only_with(keyword: str, control: Any) -> Any:
    models = [name for group in MODEL_TITLES.values() for name in group if keyword in keywords_of(name)]
    return ui.panel_conditional(f"{models}.includes(input.model)", control)


def model_controls() -> Any:
    lists = [
        _only_with(name, ui.input_selectize(name, label, [], multiple=True))
        for name, label in _COLUMN_LISTS.items()
    ]
    return ui.TagList(
        ui.div(_column("outcome", "Score", []), _column("partner", "Partner's score", []), class_="pairs"),
        ui.input_select("model", "Model", MODEL_TITLES),
        *lists,
        ui.div(
            ui.input_numeric("seed", "Seed", 1, min=0, step=1),
            _only_with(
                "preset",
                ui.input_select("preset", "Priors", {"default": "Default", "classic": "Classic (2016)"}),
            ),
            class_="pairs",
        ),
    )


def offer_columns(input: Inputs, columns: Sequence[str]) -> None:
    """Fill the model's controls, and keep what was chosen if it is still there."""
    for name in ("outcome", "partner"):
        kept = input[name]() if input[name]() in columns else ""
        ui.update_select(name, choices={"": "(none)"} | _choices(columns), selected=kept)
    for name in _COLUMN_LISTS:
        ui.update_selectize(
            name, choices=_choices(columns), selected=[x for x in input[name]() if x in columns]
        )


def outcomes(input: Inputs) -> list[str]:
    return [name for name in (input.outcome(), input.partner()) if name]


def model_keywords(input: Inputs) -> dict[str, Any]:
    return {name: list(input[name]()) for name in _COLUMN_LISTS} | {"preset": input.preset()}
