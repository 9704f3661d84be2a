"""Debian's Chromium, headless, used as a grower would use it."""

import shutil
import time
from contextlib import suppress

from selenium import webdriver
from selenium.common.exceptions import ElementNotInteractableException, StaleElementReferenceException
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder

from tests.support import eventually

PHONE, DESKTOP = (390, 844), (1280, 860)
PATIENCE_S = 90  # it only bounds a failing test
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
# Gives the place to tap, if the element can take a tap there. An answer may move the element before the pointer
# arrives. That tap is then kept from the page, so that it can be aimed again.
_AIM = """
const [element, across, down, twice] = arguments;
element.scrollIntoView({ block: "center" });
const [area] = element.getClientRects(); // a link may run over two lines
if (!area) return null;
const place = [area.x + across * area.width, area.y + down * area.height].map(Math.round);
const hits = (target) => !element.disabled && (element.ownerSVGElement ?? element).contains(target);
if (!element.checkVisibility({ visibilityProperty: true }) || !hits(document.elementFromPoint(...place))) return null;

const aim = (window.aim = Object.assign(new AbortController(), { landed: false }));
let missed = false;
function watch(event) {
  const moved = JSON.stringify(element.getClientRects()[0]) !== JSON.stringify(area);
  missed ||= !hits(event.target) || (event.type === "mousedown" && moved);
  if (missed) return event.preventDefault(), event.stopImmediatePropagation();
  if (event.type !== "click") return;
  aim.landed = true;
  aim.abort();
  if (twice) setTimeout(() => element.click(), 120);
}
for (const type of ["mousedown", "mouseup", "click"])
  addEventListener(type, watch, { capture: true, signal: aim.signal });
return place"""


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
        return self.until(lambda: self.all(selector))[0]

    def until(self, check):
        """The first true result. An element that is redrawn under the check only makes it try again."""

        def attempt():
            with suppress(StaleElementReferenceException, ElementNotInteractableException):
                return check()

        try:
            return eventually(attempt, PATIENCE_S)
        except AssertionError as error:
            raise AssertionError(f"{error}. The page says:\n{self.text}") from None

    @property
    def text(self):
        return self.driver.execute_script("return document.body.innerText")

    def sees(self, *texts):
        """All at the same moment."""
        self.until(lambda: all(map(self.text.__contains__, texts)))

    def in_sight(self, selector):
        """Whether its top and its foot are on the screen with nothing over them, without scrolling."""
        script = """
            const element = document.querySelector(arguments[0]), area = element.getBoundingClientRect();
            const shows = (y) => element.contains(document.elementFromPoint(area.x + area.width / 2, y));
            return shows(area.top + 2) && shows(area.bottom - 2)"""
        self.until(lambda: not self.all(".settling"))  # a new sheet takes no taps, so elementFromPoint cannot find it
        return self.driver.execute_script(script, selector)

    def type(self, selector, *keys):
        self.until(lambda: self.one(selector).send_keys(*keys) or True)

    def choose(self, selector, value):
        """From a menu."""
        self.until(lambda: self.one(f"{selector} [value='{value}']").click() or True)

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
        self.until(lambda: any(self._tap(element, twice=twice) for element in self.driver.find_elements("xpath", path)))

    def tap(self, selector, across=0.5, down=0.5):
        self.until(lambda: self._tap(self.one(selector), across, down))

    def pictures_load(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((image) => image.naturalWidth)"
        self.until(lambda: all(self.driver.execute_script(script, selector) or [0]))

    def fits_the_screen(self, width):
        return self.driver.execute_script("return document.documentElement.scrollWidth") <= width

    def errors(self):
        """Of scripts, and of the content security policy, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["source"] != "network"]

    def _tap(self, element, across=0.5, down=0.5, twice=False):
        """Whether it landed."""
        if not (place := self.driver.execute_script(_AIM, element, across, down, twice)):
            return False
        actions = ActionBuilder(self.driver, duration=0)
        actions.pointer_action.move_to_location(*place).click()
        actions.perform()
        if twice:
            self.driver.execute_async_script("setTimeout(arguments[0], 120)")  # which fires after the second tap
        return self.driver.execute_script("window.aim.abort(); return window.aim.landed")
