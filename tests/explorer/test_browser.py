"""Both tabs, driven in Chromium."""

import runpy

import pytest
from playwright.sync_api import expect
from views import fits

from affectdyn.explorer.scenes import SCENES

ODD = "<img src=x onerror=boom()>'\"$\\"


def caption(key, preset, seed=1, **changes):
    scene = SCENES[key]
    return scene.draw(
        dict(zip(scene.sliders, scene.presets[preset], strict=True)) | changes, 300, seed
    ).caption


def upload(page, path):
    page.get_by_role("tab", name="Analyse").click()
    page.locator("#file").set_input_files(path)


def download(page, label, folder):
    link = page.get_by_role("link", name=label)
    expect(link).not_to_have_attribute("href", "")
    with page.expect_download() as coming:
        link.click()
    coming.value.save_as(path := folder / coming.value.suggested_filename)
    return path


def test_play(page):
    shown, image = page.locator("#caption"), page.locator("#picture img")
    expect(shown).to_have_text(caption("setar", "Intercepts differ"))
    page.get_by_role("button", name="Both differ").click()
    expect(shown).to_have_text(caption("setar", "Both differ"))
    page.locator(".shiny-input-container:has(#setar_tau) .irs-line").press("ArrowRight")
    expect(page.locator("#setar_tau")).not_to_have_value("4")
    tau = float(page.input_value("#setar_tau"))
    expect(shown).to_have_text(caption("setar", "Both differ", tau=tau))
    before = image.get_attribute("src")
    page.get_by_role("button", name="Draw again").click()
    expect(shown).to_have_text(caption("setar", "Both differ", seed=2, tau=tau))
    assert (
        image.get_attribute("src") != before
        and image.evaluate("x => x.decode().then(() => x.naturalWidth)") > 900
    )

    for key in ("equilibrium", "hysteresis", "discounting"):
        *_, preset = SCENES[key].presets
        page.select_option("#scene", key)
        page.get_by_role("button", name=preset).click()
        expect(shown).to_have_text(caption(key, preset, seed=2))


def test_from_a_file_to_the_report(page, tmp_path, monkeypatch):
    frame = fits.diary().to_frame().fillna(-999)
    frame[f"{ODD}2"] = frame.pop("worry")
    frame.rename(columns={"sad": ODD}).to_csv(data := tmp_path / "my 'diary'.csv", index=False)
    upload(page, data)
    expect(page.locator("#audit")).to_contain_text("missing=[-999]")
    page.locator("#missing").fill("-999")
    page.locator("#missing").press("Enter")
    expect(page.locator("#audit table")).to_contain_text("2,370")
    page.select_option("#outcome", ODD)
    page.locator("#predictors-selectized").click()
    page.locator(".selectize-dropdown .option:visible").filter(has_text=f"{ODD}2").click()
    page.keyboard.press("Escape")
    page.locator("#run").click()
    expect(page.locator("#progress")).to_contain_text("of 3")
    expect(page.locator("#result .answer").first).to_have_text("State-dependent")
    expect(page.locator("#result .answer").first).to_be_in_viewport()
    expect(page.locator("#result .question").first).to_contain_text(ODD)
    expect(page.locator("#stale")).to_be_empty()

    (tmp_path / "downloads").mkdir()
    report = download(page, "Download the report", tmp_path / "downloads").read_text("utf-8")
    assert f"tau~{ODD}2" in fits.Page(report).text
    monkeypatch.chdir(tmp_path)
    runpy.run_path(download(page, "Download the Python lines", tmp_path))
    assert (tmp_path / "report.html").read_text("utf-8") == report

    page.select_option("#model", "multilevel-ar")
    expect(page.locator("#stale")).to_contain_text("earlier choices")


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "The file is empty"), ("id,y\n1,2\n1,3\n1,1\n", "Choose the column of scores")],
)
def test_mistakes_are_explained(page, tmp_path, content, message):
    (path := tmp_path / "diary.csv").write_text(content or "\n")
    upload(page, path)
    expect(page.locator("#audit")).to_contain_text("Persons: 1" if content else message)
    page.locator("#run").click()
    expect(page.locator("#result")).to_contain_text(message)


def test_the_example_person_by_person(page):
    page.get_by_role("tab", name="Analyse").click()
    page.get_by_text("simulated example").click()
    expect(page.locator("#audit")).to_contain_text("Persons: 80")
    page.select_option("#outcome", "sad")
    page.select_option("#model", "ar")
    page.locator("#run").click()
    expect(page.locator("#result .finding")).to_contain_text("80 of 80 persons")
    expect(page.locator("#lines")).to_contain_text("id='id', day='day', beep='beep')\nmodel = ad.AR('sad')")
