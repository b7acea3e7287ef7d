"""The explorer, started as a user would, and a browser on it."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest


@pytest.fixture(scope="package")
def address():
    command = [sys.executable, "-m", "affectdyn", "explore", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
            server.send_signal(signal.SIGINT)
            assert server.wait(60) == 0
        finally:
            server.kill()


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import expect, sync_playwright

    if not (path := shutil.which("chromium")):
        (pytest.fail if os.environ.get("AFFECTDYN_REQUIRE_BROWSER") else pytest.skip)("needs chromium")
    expect.set_options(timeout=120_000)  # a first fit compiles
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def page(browser, address):
    """A page that must load nothing from elsewhere, and raise no error."""
    page, requests, errors = browser.new_page(viewport={"width": 1400, "height": 1000}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(address)
    yield page
    assert page.locator(".shiny-output-error").all_inner_texts() == []
    page.close()
    assert [url for url in requests if not url.startswith((address, "data:", "blob:"))] == []
    assert errors == []
