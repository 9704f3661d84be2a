import pytest

from tests.support.browser import PHONE, Browser


@pytest.fixture
def serve(rig):
    """Starts the daemon, and waits for its first reading."""

    def serve(camera=None, **settings):
        count = len(rig.rows()) if (rig.data_dir / "history.db").exists() else 0
        rig.start(camera, **settings).reading(count + 1)
        rig.settle()
        return rig.page()

    return serve


@pytest.fixture(scope="module")
def chromium():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    chromium.emulate(PHONE)
    yield chromium
    errors = chromium.errors()
    chromium.driver.get("about:blank")
    assert errors == []
