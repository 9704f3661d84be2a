"""The page neither loses nor invents a tap, on a poor link or beside another phone."""

import pytest

from tests.support import eventually
from tests.support.stored import PLACES, store_reading

FREE = 0.5, 0.85


def place_of(number):
    return PLACES[number][0] / 640, PLACES[number][1] / 480


def events(rig, kind):
    return rig.rows(f"SELECT at, text FROM events WHERE kind = '{kind}'")


@pytest.fixture
def page(serve):
    return serve()


@pytest.fixture
def reading(page, rig):
    return store_reading(rig)


@pytest.fixture
def verdicts(page, reading):
    return lambda: [stoma["verdict"] for stoma in page.get(f"readings/{reading}")["stomata"]]


def test_a_double_tap_or_a_lost_answer_acts_once(page, rig, browser, poor_link):
    link = poor_link(page)
    browser.open(f"{link.url}#setup")
    browser.press("Pause", twice=True)
    browser.sees("Resume")
    assert page.get("now")["health"]["paused"] == ["leaf-1"] and link.count("/command") == 1

    browser.press("History")
    link.breaks("/note", "loses answers")
    browser.type("[name=text]", "Watered")
    browser.press("Add note", twice=True)
    eventually(lambda: link.count("/note") >= 2)
    assert browser.all("[aria-busy=true]")
    link.mends()
    browser.sees("Note saved")
    assert [note["text"] for note in events(rig, "note")] == ["Watered"]


def test_each_grade_goes_to_the_pore_that_was_seen(page, reading, browser, poor_link):
    link = poor_link(page)
    crops = page.get("cameras/leaf-1/to-label")["crops"]

    def stored():
        frames = (page.get(f"readings/{crop['reading']}")["stomata"] for crop in crops[:6])
        return [frame[crop["number"]]["verdict"] for frame, crop in zip(frames, crops, strict=False)]

    link.breaks("/marks", 0.7)
    browser.open(f"{link.url}#teach")
    for number, key in enumerate("1414", 1):
        browser.sees(f"{number} of ")
        browser.one(".verdicts button:enabled")
        browser.keys(key)
    link.breaks("/marks", "drops")
    browser.press("Slightly open", twice=True)
    browser.sees("6 of ", "Saving")
    browser.press("Now")  # the grades are still on their way
    link.mends()
    eventually(lambda: stored() == ["closed", "lopen", "closed", "lopen", "sopen", None])


def test_the_end_of_a_batch_can_be_corrected_and_says_what_is_left(page, reading, browser, monkeypatch):
    monkeypatch.setattr("agent.teaching.suggestions.CROPS", 1)
    left = page.get("cameras/leaf-1/to-label")["ungraded"] - 1
    browser.open(f"{page.url}#teach")
    browser.press("Closed")
    browser.sees(f"{left} pores still to grade")
    browser.press("Back to the last pore")
    browser.press("Fully open")
    browser.press("Grade more")
    browser.sees("1 of 1")
    labels = page.get("teaching")["labels"]
    assert (labels["open"], labels["closed"]) == (1, 0)


def test_two_phones_on_one_frame(page, reading, verdicts, browser, other_browser, poor_link):
    link, place = poor_link(page), f"#teach?task=frames&frame={reading}"
    browser.open(link.url + place)
    browser.pictures_load(".picture img")
    link.breaks(f"/api/readings/{reading}$", "hangs")  # so that this phone does not hear of the other's grade
    other_browser.open(page.url + place)
    other_browser.tap(".picture svg", *place_of(0))
    other_browser.press("Closed")
    eventually(lambda: verdicts()[0] == "closed")

    browser.tap(".check")
    eventually(lambda: page.get(f"readings/{reading}")["exhaustive"])
    assert verdicts() == ["closed"] + [None] * 7
    link.mends()
    browser.sees("✓ checked", "Closed 3")
    other_browser.one(".check[aria-checked=true]")


def test_editing_a_frame(page, reading, verdicts, browser):
    browser.open(f"{page.url}#teach?task=frames&frame={reading}")
    browser.tap(".picture svg", *place_of(1))
    browser.one(".selection:not(.settling)")
    assert browser.in_sight(".selection")
    browser.tap(".picture svg", *FREE)
    browser.until(lambda: not browser.all(".selection"))
    assert len(browser.all(".picture rect")) == 8

    browser.pause()
    browser.tap(".picture svg", *FREE)
    eventually(lambda: verdicts() == [None] * 8 + ["stoma"])
    browser.press("Done")
    browser.pause()
    browser.press("Undo")
    eventually(lambda: verdicts() == [None] * 8)

    browser.pause()
    browser.tap(".picture svg", *place_of(2))
    browser.press("Remove")
    eventually(lambda: verdicts()[2] == "rejected")

    browser.pause()
    browser.tap(".picture svg", *place_of(3))
    browser.one(".selection:not(.settling)")
    browser.tap("[name=pore-width]", 0.6)
    browser.sees("Corrected pore widths")
    corrected = page.get(f"readings/{reading}")["stomata"][3]
    assert (corrected["corrected_width_px"], corrected["verdict"]) == (pytest.approx(18, abs=1.5), "lopen")


def test_a_label_that_is_refused_leaves_the_screen(page, reading, verdicts, browser, monkeypatch):
    monkeypatch.setattr("agent.teaching.label_store.MAX_LABELS", 0)
    browser.open(f"{page.url}#teach?task=frames&frame={reading}")
    browser.tap(".picture svg", *place_of(0))
    browser.press("Fully open")
    browser.sees("Not saved. A frame can hold at most 0 labels")
    browser.until(lambda: not browser.all(".marked"))
    assert verdicts() == [None] * 8 and len(browser.all(".picture rect")) == 8


def test_a_note_is_filed_under_its_day_and_can_be_changed(serve, rig, browser):
    browser.open(f"{serve(timezone='Europe/Amsterdam').url}#history?day=2027-05-20")
    browser.type("[name=text]", " \n")
    browser.sees("The note is empty")
    browser.type("[name=text]", "Sprayed\n")
    browser.sees("20 May, 12:00")
    browser.press("Edit")
    browser.type("dialog [name=text]", " twice\n")
    eventually(lambda: events(rig, "note") == [{"at": "2027-05-20T10:00:00.000Z", "text": "Sprayed twice"}])
    browser.until(lambda: not browser.all("dialog"))
    browser.press("Edit")
    browser.press("Delete note")
    eventually(lambda: not events(rig, "note"))


def test_what_failed_to_load_is_tried_again(page, rig, reading, browser, poor_link, tmp_path):
    link = poor_link(page)
    link.breaks("picture.jpg|/tracks/|/to-label|/history\\?|\\.csv", "drops")
    browser.open(f"{link.url}#history")
    browser.type("[name=text]", "Half a no")
    browser.sees("Trying again", "Week")
    browser.press("Readings as CSV")
    browser.one(".toast.bad")
    link.mends()
    browser.one(".chart canvas")
    assert browser.one("[name=text]").get_property("value") == "Half a no"
    browser.downloads_to(tmp_path / "downloads")
    browser.press("Readings as CSV")
    eventually((tmp_path / "downloads" / "bay-1_leaf-1_readings_2027-06-01.csv").exists)

    for place, paths, pictures in [
        ("now", "picture.jpg", ".picture img"),
        (f"now?film={reading}&stoma=0", "/tracks/", ".film img"),
        ("teach", "/to-label", ".crop img"),
    ]:
        link.requests.clear()
        link.breaks(paths, "drops")
        browser.open(f"{link.url}#{place}")
        eventually(lambda paths=paths: link.count(paths))
        link.mends()
        browser.pictures_load(pictures)
