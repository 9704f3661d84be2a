import numpy as np
import pytest
from PIL import Image

from agent.camera.optics import judge, judge_scale
from agent.core.analysis import Analysis, State, Status, Stoma
from tests.support import eventually

PREVIEW = "cameras/leaf-1/preview"


@pytest.fixture
def lit(serve, rig):
    """A page whose preview has begun."""
    page = serve({"lamp": {"type": "command", "on": rig.notes("on"), "off": rig.notes("off")}})
    (rig.hardware / "log").unlink()
    assert page.act(PREVIEW, begin=True)["focus"] > 0
    return page


def test_the_lamp_goes_off_when_nobody_looks(lit, rig):
    lit.act(PREVIEW)
    assert rig.log()[:2] == ["open", "on"]
    rig.clock.advance(5)
    eventually(lambda: rig.log()[-2:] == ["off", "close"])


def test_a_page_left_open_cannot_keep_the_lamp_on(lit, rig):
    rig.clock.advance(301)
    assert lit.ask(f"/actions/{PREVIEW}", {}).status == 410
    eventually(lambda: rig.log() == ["open", "on", "off", "close"])


def test_each_preview_is_an_event_with_a_deadline_of_its_own(lit, rig):
    lit.act("cameras/leaf-1/end-preview")
    rig.clock.advance(200)
    lit.act(PREVIEW, begin=True)
    rig.clock.advance(200)
    lit.act(PREVIEW)
    assert len(rig.rows("SELECT * FROM events WHERE kind = 'preview'")) == 2


def test_a_black_frame_has_no_focus_score(serve, tmp_path):
    (folder := tmp_path / "frames").mkdir()
    Image.fromarray(np.random.default_rng(0).integers(0, 6, (480, 640), np.uint8)).save(folder / "black.png")
    frame = serve({"source": str(folder)}).act(PREVIEW, begin=True)
    assert (frame["status"], frame["focus"]) == ("dark", None)


def test_a_capture_takes_the_camera_from_the_preview(lit, rig):
    rig.command("capture")
    assert rig.reading(2)["status"] == "ok"
    assert rig.log() == ["open", "on", "off", "close"] * 2
    lit.act(PREVIEW)
    rig.stop()
    assert rig.log()[8:11] == ["open", "on", "off"]


def test_a_preview_that_crashes_leaves_the_lamp_off_and_the_schedule_whole(lit, rig):
    rig.breaks("camera-crashes")
    assert lit.ask(f"/actions/{PREVIEW}", {}).status == 409
    assert rig.log()[-1] == "off"
    rig.mends("camera-crashes")
    assert rig.next_reading()["status"] == "ok"


def test_a_scale_begins_a_series_and_lasts_until_the_config_changes(serve, rig):
    serve().act("cameras/leaf-1/scale", um_per_px=0.5)
    first, second = rig.reading(1), rig.next_reading()
    assert second["density_per_mm2"] == pytest.approx(second["total"] / (0.32 * 0.24), abs=0.1)
    assert first["series_id"] != second["series_id"]
    rig.stop()
    assert [event["kind"] for event in rig.rows("SELECT kind FROM events")] == ["calibrated", "settings_changed"]
    for camera, scale in [({}, 0.5), ({"um_per_px": 0.3}, 0.3), ({}, None)]:
        assert serve(camera).get("now")["cameras"][0]["um_per_px"] == scale
        rig.stop()


@pytest.mark.parametrize(
    ("status", "stoma_px", "um_per_px", "unreadable", "level"),
    [
        (Status.OK, 64, 0.4, 0, "good"),
        (Status.OK, 64, 1.0, 0, "good"),  # large stomata need less
        (Status.OK, 42, 1.0, 0, "marginal"),
        (Status.OK, 30, None, 0, "marginal"),
        (Status.OK, 64, None, 9, "marginal"),
        (Status.TOO_SMALL, 20, None, 0, "poor"),
    ],
)
def test_the_verdict_on_the_optics(status, stoma_px, um_per_px, unreadable, level):
    states = [State.MOPEN] * 10 + [State.UNREADABLE] * unreadable
    stomata = tuple(Stoma((0, 0, 9, 9), 0.9, state, None) for state in states)
    assert judge(Analysis(status, stomata, stoma_px=stoma_px), um_per_px).level == level


@pytest.mark.parametrize(
    ("um_per_px", "stomata", "level"),
    [(0.5, 20, "good"), (2.5, 20, "marginal"), (0.05, 20, "poor"), (0.5, 0, "marginal"), (0.004, 0, "poor")],
)
def test_the_verdict_on_a_scale(um_per_px, stomata, level):
    assert judge_scale(um_per_px, [(0, 0, 60, 40)] * stomata, (640, 480)).level == level
