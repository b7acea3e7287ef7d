"""The Play tab: move a model's parameters and see its series."""

from typing import Any

from shiny import Inputs, reactive, render, ui

from affectdyn.errors import AffectdynError
from affectdyn.explorer.scenes import SCENES, Scene

SHORTEST, LONGEST = 50, 2000
DPI = 110
# Shiny waits 250 ms after a slider has moved, which is longer than drawing takes.
_QUICK_SLIDERS = """Shiny.inputBindings.bindingNames["shiny.sliderInput"].binding.getRatePolicy =
    () => ({policy: "debounce", delay: 60});"""


def _controls(key: str, scene: Scene) -> Any:
    starts = next(iter(scene.presets.values()))
    sliders = [
        ui.input_slider(f"{key}_{name}", x.label, x.low, x.high, start, step=x.step)
        for (name, x), start in zip(scene.sliders.items(), starts, strict=True)
    ]
    presets = [
        ui.input_action_button(f"{key}_preset{at}", name, class_="btn-sm btn-outline-secondary")
        for at, name in enumerate(scene.presets)
    ]
    return ui.panel_conditional(
        f"input.scene === '{key}'", ui.div(*presets, class_="pairs mb-3"), ui.div(*sliders, class_="pairs")
    )


def panel() -> Any:
    sidebar = ui.sidebar(
        ui.input_select("scene", "Model", {key: scene.title for key, scene in SCENES.items()}),
        *(_controls(key, scene) for key, scene in SCENES.items()),
        ui.input_slider("length", "Length", SHORTEST, LONGEST, 300, step=50),
        ui.input_action_button("again", "Draw again", class_="btn-primary"),
        width=400,
        gap=6,
    )
    return ui.nav_panel(
        "Play", ui.layout_sidebar(sidebar, ui.output_ui("picture")), ui.tags.script(ui.HTML(_QUICK_SLIDERS))
    )


def _link_preset(input: Inputs, key: str, at: int, values: dict[str, float]) -> None:
    @reactive.effect
    @reactive.event(input[f"{key}_preset{at}"])
    def _() -> None:
        for name, value in values.items():
            ui.update_slider(f"{key}_{name}", value=value)


def serve(input: Inputs) -> None:
    for key, scene in SCENES.items():
        for at, preset in enumerate(scene.presets.values()):
            _link_preset(input, key, at, dict(zip(scene.sliders, preset, strict=True)))

    @render.ui
    def picture() -> Any:
        key = input.scene()
        scene = SCENES[key]
        values = {name: float(input[f"{key}_{name}"]()) for name in scene.sliders}
        try:
            drawn = scene.draw(values, min(int(input.length()), LONGEST), 1 + input.again())
        except AffectdynError as error:
            return ui.div(str(error), class_="alert alert-warning")
        image = ui.img(src=drawn.address(DPI), alt=drawn.caption, style="width: 100%; max-width: 1045px")
        return ui.div(ui.p(ui.code(scene.equation)), image, ui.p(drawn.caption, id="caption"))
