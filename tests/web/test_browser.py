"""Walks through the page in Chromium, at a phone's size."""

import pytest
from selenium.webdriver import Keys

from tests.support import eventually
from tests.support.browser import DESKTOP, PHONE
from tests.support.rig import NOON
from tests.support.season import fill_season

VIEWS = "Now", "History", "Teach", "Set-up"


def test_logging_in_to_a_device_with_no_readings(rig, browser, tmp_path):
    (tmp_path / "password").write_text("a long password\n")
    rig.breaks("load-holds-the-gil")
    browser.open(rig.start(web={"port": 0, "password_file": tmp_path / "password"}).page().url)
    browser.one("[name=password]").send_keys("a long\n")
    browser.sees("not the password")
    browser.one("[name=password]").send_keys(" password\n")
    for view, text in zip(VIEWS, ["No reading yet", "No readings", "No frames to label", "Aim and focus"], strict=True):
        browser.press(view)
        browser.sees(text)
        assert browser.fits_the_screen(PHONE[0])


def test_setting_up(serve, rig, browser):
    rig.breaks("wide-field")
    page = serve({"lamp": {"type": "command", "on": rig.notes("on"), "off": rig.notes("off")}})
    browser.open(f"{page.url}#setup")
    browser.press("Start preview")
    browser.sees("These optics resolve the pores")
    assert rig.log()[-1] == "on"
    browser.press("Now")
    eventually(lambda: rig.log()[-2:] == ["off", "close"])

    def scale():
        return page.get("now")["cameras"][0]["um_per_px"]

    browser.press("Set-up")
    browser.press("Use two taps")
    browser.sees("Tap the first end")
    browser.tap(".picture", 0.25)
    browser.sees("Tap the other end")
    browser.tap(".picture", 0.75)
    browser.one("[name=um]").send_keys("100\n")
    assert eventually(scale) == pytest.approx(100 / 480, rel=0.01)

    rig.breaks("micrometer")
    browser.press("Find the ticks")
    browser.one("[name=um]").send_keys("10\n")
    browser.sees("0.5 µm per pixel")
    rig.mends("micrometer")

    browser.press("Leaf changed")
    browser.press("Begin a new series")
    browser.sees("A new series has begun")
    assert rig.next_reading()["leaf_id"] != rig.reading(1)["leaf_id"]


def test_a_season_of_history(rig, browser):
    rig.start({"source": "simulated"})
    rig.reading(1)
    fill_season(rig.daemon.history, NOON.replace(hour=0), 60, every_min=60)
    latest = rig.next_reading()
    browser.open(rig.page().url)
    browser.sees(f"{round(100 * latest['open_ratio'])}% open")
    browser.tap(".picture rect:nth-child(3)")
    eventually(lambda: len(browser.all(".film img")) == 2)
    browser.pictures_load(".film img")
    browser.one("dialog").send_keys(Keys.ESCAPE)
    eventually(lambda: not browser.all("dialog"))

    browser.press("History")
    note = "<img src=x onerror=alert(1)> & <b>watered</b>"
    browser.one("[name=text]").send_keys(f"{note}\n")
    browser.sees(note)
    browser.tap(".u-over", 0.4)
    browser.sees("1 Jun, 12:00")
    browser.pictures_load(".moment img")

    browser.press("Season")
    browser.sees("Sprayed against mildew")
    browser.tap("[data-range=season] .u-over", 0.9)
    browser.press("Show that day")
    browser.one("[data-range=day]")
    browser.sees("May 2027")
    path = browser.one("a[href*='readings.csv']").get_dom_attribute("href")
    assert len(rig.page().ask(f"/{path}").body.splitlines()) == 1 + 24

    for size in (320, 640), DESKTOP:
        browser.emulate(size, dark=True)
        for view in VIEWS:
            browser.press(view)
            browser.one(".card")
            assert browser.fits_the_screen(size[0])


def test_teaching(rig, browser):
    """This grower counts narrow pores as closed, which the untaught model does not."""
    rig.start({"source": "simulated"}).reading(1)
    for _ in range(3):
        untaught = rig.next_reading(after_s=2 * 3600)
    page = rig.page()

    def labels():
        return page.get("teaching")["labels"]

    browser.open(f"{page.url}#teach")
    browser.pictures_load(".crop img")
    for number, verdict in enumerate(["Closed", "Fully open", "Can’t tell"], 1):
        browser.sees(f"{number} of ")
        browser.press(verdict)
    browser.sees("4 of ")
    assert (labels()["open"], labels()["closed"]) == (1, 1)

    browser.press("Check frames")
    browser.tap(".picture rect")
    browser.press("Not a stoma")
    boxes = len(browser.all(".picture rect"))
    browser.tap(".picture", *free_place(page.get(f"readings/{untaught['id']}")))
    eventually(lambda: len(browser.all(".picture rect")) == boxes + 1)
    browser.tap(".check")
    eventually(lambda: labels()["complete_frames"] == 1)
    saved = page.get(f"readings/{untaught['id']}")["stomata"]
    assert (saved[0]["verdict"], saved[-1]["state"], saved[-1]["verdict"]) == ("rejected", None, "stoma")

    for reading in rig.rows():
        stomata = [
            each for each in page.get(f"readings/{reading['id']}")["stomata"] if each.get("openness") is not None
        ]
        marks = [{"box": each["box"], "verdict": "closed" if each["openness"] < 0.3 else "open"} for each in stomata]
        page.act(f"readings/{reading['id']}/marks", marks=marks)
    browser.press("Teach now")
    browser.sees("The model got better")
    assert len(browser.all(".report tbody tr")) == 4
    taught = rig.next_reading()
    assert taught["series_id"] != untaught["series_id"] and taught["open_ratio"] < untaught["open_ratio"]

    browser.press("Undo the last teaching")
    browser.sees("Your labels are kept")
    assert rig.next_reading()["model_hash"] == untaught["model_hash"]
    rig.settle()
    assert [event["kind"] for event in rig.rows("SELECT kind FROM events")].count("model_changed") == 2


def free_place(frame):
    """The spot, as shares of the frame, that is farthest from any stoma."""
    (width, height), boxes = frame["size"], [stoma["box"] for stoma in frame["stomata"]]
    spots = [(x / 20, y / 20) for x in range(2, 19) for y in range(2, 19)]
    return max(
        spots, key=lambda s: min(abs(complex(s[0] * width - b[0], s[1] * height - b[1]) - 32 - 32j) for b in boxes)
    )
