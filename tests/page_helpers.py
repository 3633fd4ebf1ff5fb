"""Slow answers, and what a page's downloads say."""

import json
import re
from contextlib import contextmanager, suppress
from pathlib import Path

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect


def settled(user):
    """Waits until the page has nothing left to do. `expect` would look only once a second."""
    is_idle = "() => !document.querySelector('.page:not([hidden]) .notices[aria-busy=true]')"
    user.page.wait_for_function(is_idle, polling=20)


@contextmanager
def delaying(user, pattern):
    """The first request to a matching address waits until the block ends. Gives a function that waits for it."""
    routes = []

    def hold(route):
        if routes:
            route.continue_()
        else:
            routes.append(route)

    def arrived():
        while not routes:
            user.page.evaluate("() => new Promise(requestAnimationFrame)")

    user.page.route(re.compile(pattern), hold)
    yield arrived
    arrived()
    with suppress(Error):  # the page may have given it up
        routes[0].continue_()
        if response := routes[0].request.response():
            response.finished()


def answering(user, *, agrees):
    """Answers the page's questions in place of the user. Gives the list into which they go."""
    questions = []
    user.page.expose_function("noteQuestion", questions.append)
    user.page.evaluate("(agrees) => { window.confirm = (text) => (noteQuestion(text), agrees) }", agrees)
    return questions


def result_of(user, name):
    """The first `result.json` on offer, once the page shows the result for the file `name`."""
    expect(user.panel.locator("h2")).to_have_text(name)
    settled(user)
    return json.loads(user.download("result.json").read_text(encoding="utf-8"))


def open_from_history(user, *words):
    user.go("History")
    settled(user)
    cards = user.main.get_by_role("link")
    for word in words:
        cards = cards.filter(has_text=word)
    cards.first.click()
    expect(user.panel).to_be_visible()
    settled(user)


def expect_accessible(user):
    settled(user)
    violations = Axe().run(user.page, options={"resultTypes": ["violations"], "iframes": False}).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"][:100]) for one in violations] == []


def fill_dialog(user, action, fields):
    """A field's value is a file, a text, or a choice in a tuple."""
    dialog = user.page.get_by_role("dialog")
    for label, value in fields.items():
        field = dialog.locator("label").filter(has=user.page.get_by_text(label, exact=True)).locator("input, select")
        if isinstance(value, Path):
            field.set_input_files(value)
        elif isinstance(value, tuple):
            field.select_option(*value)
        else:
            field.fill(value)
    dialog.get_by_role("button", name=action, exact=True).click()
    return dialog
