"""Debian's Chromium, headless, used as a grower would use it."""

import shutil
import time
from contextlib import suppress

from selenium import webdriver
from selenium.common.exceptions import ElementClickInterceptedException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder

from tests.support import eventually

PHONE, DESKTOP = (390, 844), (1280, 860)
_FLAGS = [
    "--headless=new",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-prefers-reduced-motion",
    "--disable-smooth-scrolling",
]
_DOUBLE_TAP = """
const [button, done] = arguments;
button.click();
setTimeout(() => done(button.click()), 120);"""


class Browser:
    def __init__(self):
        chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
        assert chromium and chromedriver, "install chromium and chromium-driver, as `make test` does"
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        for flag in _FLAGS:
            options.add_argument(flag)
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(chromedriver))
        self.emulate(PHONE)

    def emulate(self, size, dark=False, pixel_ratio=1):
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": pixel_ratio, "mobile": size[0] < 600}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        scheme = {"name": "prefers-color-scheme", "value": "dark" if dark else "light"}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [scheme]})

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get(url)

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return eventually(lambda: self.all(selector))[0]

    @property
    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def sees(self, *texts):
        """All at the same moment."""
        try:
            eventually(lambda: all(map(self.text.__contains__, texts)))
        except AssertionError:
            raise AssertionError(f"{texts} are not all on the page:\n{self.text}") from None

    def in_sight(self, selector):
        """Whether its top and its foot are on the screen with nothing over them, without scrolling."""
        script = """
            const element = document.querySelector(arguments[0]), area = element.getBoundingClientRect();
            const shows = (y) => element.contains(document.elementFromPoint(area.x + area.width / 2, y));
            return shows(area.top + 2) && shows(area.bottom - 2)"""
        return self.driver.execute_script(script, selector)

    def keys(self, *keys):
        ActionChains(self.driver).send_keys(*keys).perform()

    def pause(self):
        """Long enough that the next tap is not the second of a double tap."""
        time.sleep(0.4)

    def downloads_to(self, folder):
        self.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(folder)})

    def press(self, name, twice=False):
        """The enabled button or link with that text or label. A double tap is timed by the page, not by the driver."""
        path = f"//*[self::button or self::a][not(@disabled)][normalize-space()='{name}' or @aria-label='{name}']"

        def pressed():
            with suppress(StaleElementReferenceException, ElementClickInterceptedException):
                for element in self.driver.find_elements("xpath", path):
                    self._reveal(element)
                    self.driver.execute_async_script(_DOUBLE_TAP, element) if twice else element.click()
                    return True
            return False

        eventually(pressed)

    def tap(self, selector, across=0.5, down=0.5):
        def laid_out():
            with suppress(StaleElementReferenceException):  # a chart is rebuilt when its data or width changes
                area = self._reveal(element := self.one(selector))
                ready = element.is_displayed() and not self.all(f".settling {selector}, [inert] {selector}")
                return area if ready and area == self._reveal(self.one(selector)) else None

        area = eventually(laid_out)
        actions = ActionBuilder(self.driver, duration=0)
        place = round(area["x"] + across * area["width"]), round(area["y"] + down * area["height"])
        actions.pointer_action.move_to_location(*place).click()
        actions.perform()

    def pictures_load(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((image) => image.naturalWidth)"
        eventually(lambda: all(self.driver.execute_script(script, selector) or [0]))

    def fits_the_screen(self, width):
        return self.driver.execute_script("return document.documentElement.scrollWidth") <= width

    def errors(self):
        """Of scripts, and of the content security policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def _reveal(self, element):
        script = "arguments[0].scrollIntoView({block: 'center'}); return arguments[0].getBoundingClientRect()"
        return self.driver.execute_script(script, element)
