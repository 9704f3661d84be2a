from collections import defaultdict
from contextlib import ExitStack, closing

import pytest

from tests.support.browser import PHONE, Browser
from tests.support.link import PoorLink


@pytest.fixture
def serve(rig):
    """Starts the daemon, and waits for its first reading."""

    def serve(camera=None, **settings):
        count = len(rig.rows()) if (rig.data_dir / "history.db").exists() else 0
        rig.start(camera, **settings).reading(count + 1)
        rig.settle()
        return rig.page()

    return serve


@pytest.fixture
def poor_link():
    """Puts a link that a test can break in front of a page."""
    with ExitStack() as links:
        yield lambda page: links.enter_context(closing(PoorLink(page.url)))


@pytest.fixture(scope="module")
def chromiums():
    """Each is started when it is first needed."""
    started = defaultdict(Browser)
    yield started
    for browser in started.values():
        browser.driver.quit()


def _phone(browser):
    browser.emulate(PHONE)
    yield browser
    errors = browser.errors()
    browser.driver.get("about:blank")
    assert errors == []


@pytest.fixture
def browser(chromiums):
    yield from _phone(chromiums["first"])


@pytest.fixture
def other_browser(chromiums):
    yield from _phone(chromiums["second"])
