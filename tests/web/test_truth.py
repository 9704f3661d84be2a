"""The page never shows the past as the present."""

from datetime import timedelta

from agent.core.analysis import Status
from agent.teaching.lessons import Lessons
from agent.vision.lesson import Lesson
from tests.support import eventually
from tests.support.browser import PHONE
from tests.support.rig import NOON
from tests.support.stored import store_reading

TRIAL = {
    "verdict": "helps",
    "text": "Stomata were closed for less of the day.",
    "pairs": 9,
    "today": "control",
    "measures": {"closure_hours": {"advised": 1.2, "control": 4.0, "difference": -2.8, "low": -4.1, "high": -1.5}},
}


def test_the_first_screen_has_the_crop_its_pores_and_the_advice(serve, rig, browser):
    page = serve()
    store_reading(rig)
    rig.daemon.alerts.set("disk_is_odd", "A standing alert with a long message. " * 5)
    browser.open(page.url)
    browser.sees("Pores are partly closed", "62% of their widest", "58% to 66%", "3.0 µm wide", "No advice.")
    browser.pictures_load(".picture img")
    assert len(browser.all(".picture polygon")) == 8
    assert browser.in_sight(".reason") and browser.in_sight(".picture")
    assert "Hold" not in browser.text

    store_reading(rig, Status.DARK)
    browser.sees("The picture is too dark", "Not measuring", "1 alert")
    browser.until(lambda: not browser.all(".picture g"))
    store_reading(rig, Status.UNRESOLVED)
    browser.sees("The pores cannot be made out", "Unreadable 8")


def test_a_frozen_or_stopped_daemon_is_not_shown_as_running(serve, rig, browser, poor_link):
    link = poor_link(serve())
    store_reading(rig)
    browser.open(link.url)
    browser.sees("Running", "just now", "Broker")
    browser.pictures_load(".picture img")

    link.breaks("/api/", "hangs")
    browser.sees("Offline", "The advice is not known", "Last reading")
    assert "Running" not in browser.text and "Broker" not in browser.text
    assert browser.all(".old .figure") and browser.all(".old .picture")
    link.mends()
    browser.sees("Running", "Pores are partly closed")

    rig.stop()
    browser.sees("Offline")
    browser.driver.execute_script("const now = Date.now; Date.now = () => now() + 20 * 60_000")
    browser.until(lambda: browser.one(".crop-now time").text in ("20 min ago", "21 min ago"))


def test_a_pause_a_new_leaf_and_a_silent_sensor_are_shown(serve, rig, browser):
    page = serve(climate={"temperature": {"topic": "bay/air"}, "humidity": {"topic": "bay/air"}})
    store_reading(rig)
    rig.daemon.alerts.set("disk_is_odd", "A standing alert")
    rig.command("pause")
    browser.open(page.url)
    browser.sees("Paused", "leaf-1 is paused", "Disk is odd", "Last reading", "No value: nothing heard on bay/air")
    rig.command("leaf_changed")
    browser.sees("No reading of the new leaf yet")
    assert not browser.all(".figure") and not browser.all(".picture")
    browser.press("Resume")
    browser.sees("New leaf")


def test_a_reading_that_is_overdue_is_not_current(serve, rig):
    page = serve()
    for minutes, condition in (12, "measuring"), (30, "overdue"):
        store_reading(rig, taken_at=NOON - timedelta(minutes=minutes))
        [camera] = page.get("now")["cameras"]
        assert (camera["condition"], camera["current"]) == (condition, condition == "measuring")


def test_history_breaks_its_lines_names_refused_frames_and_keeps_growing(serve, rig, browser):
    page = serve()
    for minutes in 0, 10, 16 * 60:
        store_reading(rig, taken_at=NOON - timedelta(days=1, hours=10, minutes=-minutes))
    browser.open(f"{page.url}#history?day=2027-05-31")
    browser.sees("Width, of their widest")
    script = """
        const [{ panelsOf }, answer] = await Promise.all([import("/static/history/panels.js"), fetch(arguments[0])]);
        return panelsOf(await answer.json()).leaf[0].lines[0].values"""
    drawn = browser.driver.execute_script(script, "/api/cameras/leaf-1/history?day=2027-05-31")
    assert drawn == [0.62, 0.62, None, 0.62]

    browser.open(f"{page.url}#history?range=week")
    browser.one("[data-range=week]")
    for _ in range(5):
        store_reading(rig, Status.BLURRED)
    browser.sees("5 of 9 frames gave no measurement. Most often, the picture is blurred")


def test_a_dropped_teaching_is_not_called_better(serve, rig, browser):
    serve()
    lessons, empty = Lessons(rig.daemon.history, rig.data_dir), Lesson(rig.reading(1)["model_hash"]).to_bytes()
    unkept = {"before": 0.9, "after": 0.9, "kept": False, "note": ""}
    report = {"at": "2027-06-01T12:00:00Z", "frames": 3, "seconds": 2, "summary": "", "checks": {}, "shifts": []}
    outcome = {"kept": True, "finding": unkept, "reading": unkept, "model_hash": lessons.path_of(empty).name[:12]}
    lessons.add(empty, report | outcome)
    rig.stop()
    browser.open(f"{serve().url}#teach")
    browser.sees("An earlier teaching was dropped", "The untaught model is running")


def test_the_mode_is_switched_and_a_trial_is_reported(serve, rig, browser, other_browser, monkeypatch):
    page = serve()
    browser.open(page.url)
    other_browser.open(page.url)
    browser.sees("No camera is trusted yet", "Trust in leaf-1")
    assert browser.one(".mode .progress b").text == "0%"
    browser.press("Test the wiring")
    browser.press("Send the test")
    eventually(lambda: page.get("now")["advice"]["cause"] == "test")
    browser.press("Trial")
    assert page.get("now")["health"]["mode"] == "observe"
    browser.press("Switch to Trial")
    other_browser.sees("a random half of the days", "Too early to say")

    health = rig.daemon.advising.health
    monkeypatch.setattr(rig.daemon.advising, "health", lambda: health() | {"trial": TRIAL})
    browser.sees("Advice helps", "9 pairs of days", "−4.1 to −1.5", "Today is a day without advice")
    assert browser.fits_the_screen(PHONE[0])
