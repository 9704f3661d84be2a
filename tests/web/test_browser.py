"""Walks through the page in Chromium, at a phone's size."""

from datetime import timedelta

import pytest
from selenium.webdriver import Keys

from tests.support import eventually
from tests.support.browser import DESKTOP, PHONE
from tests.support.rig import CAMERA, NOON
from tests.support.season import fill_season
from tests.support.stored import store_reading

VIEWS = "Now", "History", "Teach", "Set-up", "Settings"


def test_logging_in_to_a_device_with_no_readings(rig, browser, tmp_path):
    (tmp_path / "password").write_text("a long password\n")
    rig.breaks("load-holds-the-gil")
    browser.open(rig.start(web={"port": 0, "password_file": tmp_path / "password"}).page().url)
    browser.type("[name=password]", "a long\n")
    browser.sees("not the password")
    browser.type("[name=password]", " password\n")
    texts = "No reading yet", "No readings", "No frames to label", "Aim and focus", "of 8 done"
    for view, text in zip(VIEWS, texts, strict=True):
        browser.press(view)
        browser.sees(text)
        assert browser.fits_the_screen(PHONE[0])
    browser.press("Now")
    browser.press("Log out")
    browser.one("[name=password]")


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
    browser.tap(".picture svg", 0.25)
    browser.sees("Tap the other end")
    assert browser.in_sight("dialog .notice") and browser.in_sight("dialog .picture")
    browser.tap(".picture svg", 0.75)
    browser.type("#length", "0.2")
    browser.sees("No microscope for stomata has")
    assert browser.all("dialog .primary:disabled")
    browser.press("mm")
    browser.sees("µm long, and")
    browser.press("Save for leaf-1")
    assert eventually(scale) == pytest.approx(200 / 480, rel=0.01)

    rig.breaks("micrometer")
    browser.press("Find the ticks")
    browser.sees("ticks were found")
    assert len(browser.all("circle.tick")) >= 30
    browser.type("#length", "10")
    browser.press("Save for leaf-1", twice=True)
    browser.sees("0.5 µm per pixel, measured here")
    rig.mends("micrometer")
    browser.press("Clear the scale")
    browser.press("Clear it")
    browser.sees("Not set")
    assert len(rig.rows("SELECT * FROM events WHERE kind = 'calibrated'")) == 3

    browser.press("Leaf changed")
    browser.press("It is a new leaf")
    browser.sees("The new leaf is noted")
    assert rig.next_reading()["leaf_id"] != rig.reading(1)["leaf_id"]


def test_two_phones_cannot_preview_two_cameras_at_once(serve, rig, browser, other_browser):
    page = serve(cameras=[CAMERA, CAMERA | {"id": "leaf-2", "source": "/dev/zero"}])
    browser.open(f"{page.url}#setup")
    other_browser.open(f"{page.url}#setup?camera=leaf-2")
    browser.press("Start preview")
    browser.one(".verdict")
    other_browser.press("Start preview")
    other_browser.sees("Somebody is previewing leaf-1")

    rig.breaks("camera-crashes")
    browser.one("[role=alert]")
    assert not browser.all(".verdict")


def test_back_and_reload_keep_the_place(serve, rig, browser):
    page = serve(cameras=[CAMERA, CAMERA | {"id": "leaf-2", "source": "/dev/zero"}])
    for minutes in range(0, 600, 10):
        store_reading(rig, camera="leaf-2", taken_at=NOON - timedelta(days=3, minutes=minutes))
    browser.open(f"{page.url}#history")
    browser.choose("[aria-label=Camera]", "leaf-2")
    browser.sees("1 Jun 2027")
    script = "arguments[0].value = '2027-05-29'; arguments[0].dispatchEvent(new Event('change'))"
    browser.driver.execute_script(script, browser.one("[type=date]"))
    browser.sees("29 May 2027")
    browser.type(".chart", Keys.END, Keys.LEFT, Keys.ENTER)
    browser.sees("29 May, 11:50")
    browser.tap(".moment polygon")
    browser.one(".film [aria-current]")  # which an even choice of 48 would leave out

    browser.driver.refresh()
    browser.one(".film [aria-current]")
    to_the_foot = "arguments[0].scrollTop = 9999; return arguments[0].scrollTop"
    assert browser.driver.execute_script(to_the_foot, browser.one("dialog")) > 100
    assert browser.in_sight("[aria-label=Close]")
    browser.driver.back()
    browser.until(lambda: not browser.all("dialog"))
    browser.sees("29 May, 11:50")
    assert browser.one("[aria-label=Camera]").get_property("value") == "leaf-2"


def test_a_season_of_history(rig, browser, tmp_path):
    rig.start({"source": "simulated"})
    rig.reading(1)
    fill_season(rig.daemon.history, NOON.replace(hour=0), 60, every_min=60)
    latest = rig.next_reading()
    browser.open(rig.page().url)
    browser.sees(f"{round(100 * latest['open_ratio'])}% o")
    browser.tap(".picture g:nth-child(3)")
    browser.until(lambda: len(browser.all(".film img")) == 2)
    browser.pictures_load(".film img")
    browser.type("dialog", Keys.ESCAPE)
    browser.until(lambda: not browser.all("dialog"))

    browser.press("History")
    note = "<img src=x onerror=alert(1)> & <b>watered</b>"
    browser.type("[name=text]", f"{note}\n")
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
    browser.downloads_to(tmp_path / "downloads")
    browser.press("Readings as CSV")
    [saved] = eventually(lambda: list(tmp_path.glob("downloads/*.csv")))
    assert len(saved.read_bytes().splitlines()) == 1 + 24

    for size in (320, 640), DESKTOP:
        browser.emulate(size, dark=True)
        for view, drawn in zip(
            VIEWS, [".picture", ".chart canvas", ".crop img", ".setup .facts", ".step i"], strict=True
        ):
            browser.press(view)
            browser.one(drawn)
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
    browser.sees("4 of ", "Teach now")  # and not "Saving"
    assert (labels()["open"], labels()["closed"]) == (1, 1)

    for reading in rig.rows():
        stomata = [
            each for each in page.get(f"readings/{reading['id']}")["stomata"] if each.get("openness") is not None
        ]
        marks = [{"box": each["box"], "verdict": "closed" if each["openness"] < 0.3 else "open"} for each in stomata]
        page.act(f"readings/{reading['id']}/marks", marks=marks)
    browser.press("Teach now")
    browser.sees("The model got better", "The model taught on")
    browser.until(lambda: browser.in_sight(".report header"))
    assert len(browser.all(".report tbody tr")) == 4
    taught = rig.next_reading()
    assert taught["series_id"] != untaught["series_id"] and taught["open_ratio"] < untaught["open_ratio"]

    browser.press("Teach now")
    browser.sees("Nothing got better", "The model taught on")
    browser.press("Undo the last teaching")
    browser.press("Undo it")
    browser.sees("Your labels are kept", "The untaught model is running")
    assert not browser.all(".report")
    assert rig.next_reading()["model_hash"] == untaught["model_hash"]
    rig.settle()
    assert [event["kind"] for event in rig.rows("SELECT kind FROM events")].count("model_changed") == 2
