"""Times the page's API, and its views in Chromium."""

from statistics import median

from benchmarks.timing import RUNS, row, timed
from tests.support.browser import Browser
from tests.support.client import Client

RANGES = [(2, "week"), (3, "season")]
# Resolves when the selector matches, and the browser has painted.
AWAIT = """
const [selector, done] = arguments;
const look = () =>
  requestAnimationFrame(() => (document.querySelector(selector) ? done(performance.now() / 1000) : look()));
look();"""
VIEWS = {
    "now": ".now .picture g",
    "history": ".chart canvas",
    "teach": ".crop img",
    "setup": ".setup .facts",
    "settings": ".step i",
}


def time_api(page: Client) -> None:
    reading = page.get("now")["cameras"][0]["reading"]["id"]
    paths = [
        *(f"cameras/leaf-1/history?range={name}" for name in ("day", "week", "season")),
        *("now", f"readings/{reading}", f"readings/{reading}/tracks/1", "cameras/leaf-1/to-label", "teaching"),
        *("cameras/leaf-1/report", "cameras/leaf-1/guide", "settings"),
    ]
    others = [f"/api/readings/{reading}/picture.jpg?box=100,100,160,140", "/metrics"]
    row("The slowest API call", max(*(timed(page.get, path) for path in paths), *(timed(page.ask, p) for p in others)))
    row("A frame of the preview", timed(lambda: page.act("cameras/leaf-1/preview", begin=True)))


def time_views(url: str) -> None:
    browser = Browser()

    def choose(control: str, shown: str) -> float:
        began = browser.driver.execute_script(
            "document.querySelector(arguments[0]).click(); return performance.now() / 1000", control
        )
        return browser.driver.execute_async_script(AWAIT, shown) - began

    try:
        for view, shown in VIEWS.items():
            times = []
            for _ in range(RUNS):
                browser.open(f"{url}#{view}")
                times.append(browser.driver.execute_async_script(AWAIT, shown))
            row(f"Loading {view} afresh", median(times))
        rounds = [[choose(f"nav [href='#{view}']", shown) for view, shown in VIEWS.items()] for _ in range(RUNS)]
        for view, times in zip(VIEWS, zip(*rounds, strict=True), strict=True):
            row(f"Turning to {view}", median(times))
        browser.open(f"{url}#history")
        browser.one(".chart canvas")
        rounds = [
            [choose(f"[aria-label=Range] :nth-child({n})", f"[data-range={name}]") for n, name in RANGES]
            for _ in range(RUNS)
        ]
        for (_, name), times in zip(RANGES, zip(*rounds, strict=True), strict=True):
            row(f"Turning to a {name}", median(times))
    finally:
        browser.driver.quit()
