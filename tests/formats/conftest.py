import shutil

import pytest

from tests.formats.reports import unit_in


@pytest.fixture(scope="session", name="unit")
def unit_run(tmp_path_factory):
    return unit_in(tmp_path_factory.mktemp("unit"))


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("Chromium is not on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        offline = [
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
        ]
        yield playwright.chromium.launch(
            executable_path=chromium, args=["--disable-quic", *offline]
        )
