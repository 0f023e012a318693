"""DSH's web page in Chromium."""

import json
import mmap
import re

from playwright.sync_api import expect

from recall_tui.demo.runtime import archive_index, unpack
from tests.support.waiting import TIMEOUT, until

expect.set_options(timeout=TIMEOUT * 1000)


class Page:
    def __init__(self, context, rig):
        self.page = context.new_page()
        self.page.goto(rig.url)
        self.composer = self.page.locator("textarea, [contenteditable=true]").first
        self.dialog = self.page.locator("dialog")
        self.outcome = self.page.locator(".rt-outcome")

    def text(self):
        return self.composer.evaluate(
            "box => box.value ?? [...box.children].map(line => line.textContent).join('\\n')", timeout=TIMEOUT * 1000
        )

    def images(self):
        """Only a draft's images have a button that removes them."""
        return self.page.get_by_role("button", name="Remove image")

    def shows(self, text, images=0):
        until(lambda: self.text() == text)
        expect(self.images()).to_have_count(images)

    def session(self):
        return json.loads(self.page.evaluate("localStorage['dsh.sessions.current'] ?? '{}'")).get("sessionId")

    def has_looked(self):
        """Wait until the page has acted on all that is offered now."""
        for _ in range(2):
            with self.page.expect_request(lambda request: '"offers"' in (request.post_data or "")):
                pass

    def open(self, title):
        self.page.get_by_role("treeitem").get_by_text(title, exact=True).click()

    def recall_button(self, text, name="Recall"):
        row = self.page.locator("[data-chat-flow-kind=user]", has_text=text)
        return row.get_by_role("button", name=name, exact=True)

    def dialog_button(self, name):
        return self.dialog.get_by_role("button", name=name, exact=True)

    def open_settings(self):
        self.page.get_by_role("button", name="Settings").click()
        self.page.get_by_role("dialog").get_by_text("recall-tui", exact=True).click()
        return self.page.locator(".rt-settings")

    def command(self, line):
        self.composer.click()
        self.composer.press("Control+a")
        self.composer.press("Delete")
        self.shows("")
        self.composer.press_sequentially(line)
        # The first Enter may only pick the command from DSH's menu. Each goes to the composer itself, because a key
        # that came as the dialog opens would press its Cancel button.
        enter = {"key": "Enter", "code": "Enter", "keyCode": 13}
        until(lambda: self.dialog.count() or self.composer.dispatch_event("keydown", enter))


def new_context(browser, **options):
    context = browser.new_context(**{"locale": "en-US", **options})
    context.set_default_timeout(TIMEOUT * 1000)
    return context


def dismiss_greeting(context, rig):
    """A new DSH greets its first page, unless a draft draws the page away."""
    with context.new_page() as first:
        first.goto(rig.url)
        greeting = first.get_by_role("dialog")
        greeting.get_by_role("button", name="Continue").click()
        greeting.wait_for(state="hidden")


def titled_session(rig, workspace, title):
    session = rig.session(workspace)
    rig.turn(session, f"Start {title}")
    rig.client.rename(session, title)
    return session


def unpack_page(rig):
    """The wheel of 0.1.5 serves its page only if the packages with a browser half are in the profile."""
    executable = rig.process.runtime.executable
    with executable.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as image:
        names = "\n".join(archive_index(image))
    for package in set(re.findall(r"(node_modules/@deepseek-ai/[^/\n]+/)lib/client\.js$", names, re.MULTILINE)):
        unpack(executable, package, rig.home.dsh / "profiles" / "web" / package)
