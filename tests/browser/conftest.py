"""A real browser, which can reach nothing but this machine."""

import re
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.using import DESKTOP, aside
from tests.servers.fixtures import missing
from tests.web import conftest as dashboard

address, site, people, owner = dashboard.address, dashboard.site, dashboard.people, dashboard.owner

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        missing("chromium is not installed: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def errors():
    return []


@pytest.fixture
def page(browser, address, errors):
    options = {
        "viewport": DESKTOP,
        "timezone_id": "Europe/Berlin",
        "permissions": ["clipboard-read", "clipboard-write"],
    }
    with browser.new_context(base_url=address, **options) as context:
        page = context.new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error.message))
        yield page
    assert errors == []


@pytest.fixture
def refusals(page, errors):
    """For a test in which a form is refused, which the browser itself logs as an error."""
    yield
    errors[:] = [error for error in errors if not re.search("status of 4(09|13|22)", error)]


@pytest.fixture
def signed_in(page, owner, address):
    page.context.add_cookies(
        [{"name": "pressrun_session", "value": owner.client.cookies["pressrun_session"], "url": address}]
    )
    return page


@pytest.fixture
def world(world):
    """Playwright keeps this thread's event loop, so whatever needs one of its own runs on another."""

    class Beside:
        def __getattr__(self, name):
            found = getattr(world, name)
            return (lambda *given, **named: aside(found, *given, **named)) if callable(found) else found

    return Beside()
