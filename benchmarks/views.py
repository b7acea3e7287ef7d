"""How long a report and a redraw of the Play tab take. The latter needs Chromium."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

from playwright.sync_api import sync_playwright

import affectdyn as ad
from affectdyn.explorer.play import DPI
from affectdyn.explorer.scenes import SCENES

TRUTH = {"phi1": 0.2, "phi2": 0.5, "tau": 40, "sigma": 10, "sd(tau)": 10, "sd(phi1)": 0.1, "sd(phi2)": 0.1}
REPEATS = 7
CHANGED = "before => [...document.querySelectorAll('#picture img')].some(x => x.src !== before && x.complete)"


def reports():
    model = ad.MultilevelTAR("y")
    for persons in (5, 100, 1000):
        fit = model.fit(model.simulate(TRUTH, (persons, 100), seed=1), seed=1)
        with tempfile.TemporaryDirectory() as folder:
            began = process_time()
            size = fit.report(Path(folder) / "report.html").stat().st_size
            print(
                f"Report, {persons:,} persons x 100: {process_time() - began:.1f} CPU s, {size / 1e6:.1f} MB"
            )


def drawing():
    for key, scene in SCENES.items():
        values, times = dict(zip(scene.sliders, next(iter(scene.presets.values())), strict=True)), []
        for seed in range(REPEATS):
            began = process_time()
            scene.draw(values, 300, seed).address(DPI)
            times.append(process_time() - began)
        print(f"Play, {key}: {median(times):.2f} CPU s to simulate and draw")


def redraw_time(page, act):
    before, began = page.locator("#picture img").get_attribute("src"), perf_counter()
    act()
    page.wait_for_function(CHANGED, arg=before, timeout=180_000)
    return perf_counter() - began


def redraws(page):
    for at, (key, scene) in enumerate(SCENES.items()):
        if at:
            redraw_time(page, lambda key=key: page.select_option("#scene", key))
        slider = page.locator(f".shiny-input-container:has(#{key}_{next(iter(scene.sliders))}) .irs-line")
        acts = {
            "Draw again": lambda: page.dispatch_event("#again", "click"),
            "a slider": lambda slider=slider: slider.press("ArrowRight"),
        }
        for name, act in acts.items():
            seconds = median(redraw_time(page, act) for _ in range(REPEATS))
            print(f"Play, {key}, {name}: {seconds:.2f} s on the clock until the new picture")


def play():
    command = [sys.executable, "-m", "affectdyn", "explore", "--no-browser"]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(re.search(r"http://\S+", server.stdout.readline())[0])
            redraws(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    reports()
    drawing()
    play()
