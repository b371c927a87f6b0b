"""What a person does and sees in the browser."""

from concurrent.futures import ThreadPoolExecutor

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 375, "height": 800}


def aside(work, *given, **named):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *given, **named).result()


def findings(page):
    violations = Axe().run(page).response["violations"]
    return [(page.url, each["id"], each["nodes"][0]["html"]) for each in violations]


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name).first.click()


def sees(page, words):
    expect(page.get_by_text(words).filter(visible=True).first).to_be_visible()
    assert findings(page) == []
