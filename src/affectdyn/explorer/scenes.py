"""What one can play with: each model's sliders, presets and picture."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from affectdyn.analysis.display import teaching
from affectdyn.analysis.display.tracks import Track
from affectdyn.errors import ModelError
from affectdyn.views.figures import canvas, scores
from affectdyn.views.figures.canvas import GREY, INK, Figure, look

Values = Mapping[str, float]
HORIZON = 15


class Slider(NamedTuple):
    label: str
    low: float
    high: float
    step: float


@dataclass(frozen=True)
class Scene:
    """Each of `presets` sets all `sliders`, in order. `draw` takes them, a length and a seed."""

    title: str
    equation: str
    sliders: Mapping[str, Slider]
    presets: Mapping[str, tuple[float, ...]]
    draw: Callable[[Values, int, int], Figure]


def _board(caption: str) -> tuple[Figure, Axes, Axes, Axes]:
    """Three panels at fixed places: they neither jump between draws nor wait for a layout."""
    made = Figure((9.5, 6))
    made.caption = caption
    places = [(0.07, 0.61, 0.91, 0.33), (0.07, 0.09, 0.42, 0.38), (0.57, 0.09, 0.41, 0.38)]
    along, left, right = (canvas.dress(made.add_axes(place)) for place in places)
    return made, along, left, right


def _legend(axes: Axes, without: str = "") -> None:
    entries = {
        label: x for x, label in zip(*axes.get_legend_handles_labels(), strict=True) if label != without
    }
    axes.legend(
        entries.values(), entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=6, frameon=False, fontsize=8
    )


def _picture(track: Track, caption: str) -> Figure:
    made, along, lags, spread = _board(caption)
    scores.draw_series(along, track, ("Regime 1", "Regime 2"))
    scores.draw_lags(lags, track, ("True line 1", "True line 2"))
    scores.draw_distribution(spread, track, upright=True)
    spread.set(xlabel=teaching.SCORE, ylabel="Density")
    _legend(along)
    _legend(lags, without="Threshold")
    return made


def _shares(track: Track) -> str:
    means = track.regime_means()
    return " ".join(
        f"Regime {r + 1} holds {len(track.scores_in(r))} scores"
        + (f", with mean {means[r]:.2f}." if r in means else ".")
        for r in (0, 1)
    )


def _setar(values: Values, length: int, seed: int) -> Figure:
    given = dict(values)
    given |= {f"sigma{r}": given.pop(f"variance{r}") ** 0.5 for r in (1, 2)}
    track = teaching.switching(given, length, seed)
    return _picture(track, _shares(track))


def _hysteresis(values: Values, length: int, seed: int) -> Figure:
    if values["tau1"] > values["tau2"]:
        raise ModelError("The lower threshold must not lie above the upper one.")
    track = teaching.switching(dict(values), length, seed)
    return _picture(track, f"{_shares(track)} Between the thresholds the regime stays as it was.")


def _equilibrium(values: Values, length: int, seed: int) -> Figure:
    given = dict(values)
    floor = given.pop("floor")
    track = teaching.floored(given, floor, length, seed)
    found = teaching.naive_inertias(track)
    result = f"finds {found[0]:.2f} and {found[1]:.2f}" if found else "is not possible"
    caption = (
        f"{np.mean(track.scores <= floor):.0%} of the scores lie on the floor. The true inertias are "
        f"{values['phi1']:.2f} and {values['phi2']:.2f}; a fit that takes every score as exact {result}."
    )
    return _picture(track, caption)


def _discounting(values: Values, length: int, seed: int) -> Figure:
    given = dict(values)
    given[f"b({teaching.EVENT})"] = given.pop("b")
    study, *processes = teaching.discounted(given, length, seed)
    twin = ", ".join(f"{name} = {value:.2f}" for name, value in processes[1].parameters.items())
    made, along, events, shocks = _board(f"The VARMAX with {twin} makes the same predictions.")
    along.plot(
        np.arange(length) + 1, study.scores(teaching.SCORE), ".", color=GREY, markersize=4, label="Score"
    )
    styles = {"Discounting": {"color": look(1)[0], "lw": 3}, "VARMAX": {"color": INK, "lw": 1, "ls": "--"}}
    for process, (name, style) in zip(processes, styles.items(), strict=True):
        predicted, responses = process.predict(study), process.impulse_responses(HORIZON)
        along.plot(predicted["occasion"], predicted["predicted"], label=f"{name} prediction", **style)  # type: ignore[arg-type]
        for axes, kind in ((events, "input"), (shocks, "shock")):
            rows = responses[responses["kind"] == kind]
            axes.plot(rows["horizon"], rows["response"], **style)  # type: ignore[arg-type]
    along.set(xlabel="Trial", ylabel=teaching.SCORE)
    _legend(along)
    for axes, heading in (
        (events, "An event fades"),
        (shocks, "Noise does not linger: AR and MA terms cancel"),
    ):
        canvas.title(axes, heading, 60)
        canvas.count_along(axes, "Trials later")
        axes.set_ylabel("Change in score")
    return made


def _pair(name: str, label: str, *scale: float) -> dict[str, Slider]:
    return {f"{name}{r}": Slider(f"{label}, regime {r}", *scale) for r in (1, 2)}


_INTERCEPTS, _INERTIAS = (
    _pair("intercept", "Intercept", -2, 8, 0.1),
    _pair("phi", "Inertia", -0.95, 0.95, 0.05),
)
_THRESHOLD, _SIGMA = Slider("Threshold", 0, 10, 0.1), Slider("Innovation SD", 0.1, 3, 0.1)

SCENES = {
    "setar": Scene(
        "SETAR",
        "y[t] = intercept + inertia y[t-1] + e[t]; regime 1 if y[t-1] < threshold, else regime 2",
        _INTERCEPTS | _INERTIAS | _pair("variance", "Variance", 0.1, 4, 0.1) | {"tau": _THRESHOLD},
        {
            "Intercepts differ": (2, 3.5, 0.4, 0.4, 1, 1, 4),
            "More inertia when high": (2, 2, 0.2, 0.6, 1, 1, 4),
            "More inertia when low": (2, 2, 0.6, 0.2, 1, 1, 4),
            "Both differ": (2, 4, 0.6, 0.2, 1, 1, 4),
        },
        _setar,
    ),
    "equilibrium": Scene(
        "Equilibrium TAR, with a floor",
        "y[t] - equilibrium = inertia (y[t-1] - equilibrium) + e[t], recorded no lower than the floor",
        _INERTIAS
        | {
            "tau": _THRESHOLD._replace(label="Equilibrium"),
            "sigma": _SIGMA,
            "floor": Slider("Floor", -4, 8, 0.1),
        },
        {
            "Slow recovery": (0.2, 0.6, 4, 1, -4),
            "No state dependence": (0.4, 0.4, 4, 1, -4),
            "No state dependence, on a floor": (0.4, 0.4, 4, 1, 4),
        },
        _equilibrium,
    ),
    "hysteresis": Scene(
        "Hysteresis",
        "y[t] = intercept + inertia y[t-1] + e[t]; regime 1 once y[t-1] < lower, 2 once y[t-1] >= upper",
        _INTERCEPTS
        | _INERTIAS
        | {f"tau{r}": _THRESHOLD._replace(label=f"{x} threshold") for r, x in ((1, "Lower"), (2, "Upper"))}
        | {"sigma": _SIGMA},
        {"A wide band": (2, 3, 0.4, 0.4, 3, 5.5, 1), "No band": (2, 3, 0.4, 0.4, 4.2, 4.2, 1)},
        _hysteresis,
    ),
    "discounting": Scene(
        "Discounting and its VARMAX",
        "y[t] = level + weight (x[t] + decay x[t-1] + decay^2 x[t-2] + ...) + e[t]",
        {
            "alpha": Slider("Resting level", 0, 10, 0.1),
            "b": Slider("Weight of an event", -4, 4, 0.1),
            "gamma": Slider("Decay: share left", 0, 0.95, 0.05),
            "sigma": _SIGMA._replace(label="Noise SD"),
        },
        {"Slow fading": (5, 2, 0.8, 0.5), "Quick fading": (5, 2, 0.3, 0.5)},
        _discounting,
    ),
}
