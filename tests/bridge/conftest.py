"""Fixtures for tests in DSH's page. A module that uses `open_page` says in `rig` which DSH it wants."""

import pytest
from playwright.sync_api import sync_playwright

from tests.bridge.page import Page, dismiss_greeting, new_context
from tests.support.programs import program


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=path, args=offline)


@pytest.fixture
def open_page(browser, rig):
    with new_context(browser) as context:
        dismiss_greeting(context, rig)
        yield lambda: Page(context, rig)
