import itertools
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from agent.capture import microscope
from agent.capture.microscope import Microscope
from agent.capture.shot import Shot
from agent.config import Camera
from agent.errors import StomataError

TEXTURE = np.random.default_rng(0).integers(-10, 11, (24, 32, 1)).repeat(4, 0).repeat(4, 1).repeat(3, 2)


def frame(level):
    return np.clip(TEXTURE + level, 0, 255).astype(np.uint8)


class Stream:
    def __init__(self, frames, refuses=()):
        self._frames, self._refuses = iter(frames), refuses
        self.calls = []

    def isOpened(self):
        return True

    def set(self, control, value):
        self.calls.append(control)
        return control not in self._refuses

    def read(self):
        self.calls.append("read")
        return True, next(self._frames)

    grab = read


@pytest.fixture(autouse=True)
def ten_frames_a_second(monkeypatch):
    monkeypatch.setattr(microscope, "time", SimpleNamespace(monotonic=itertools.count(step=0.1).__next__))


def capture(stream, **settings):
    source = Microscope(Camera(id="a", source="/dev/null", **settings), lambda node: stream)
    source.open()
    return source.grab(Shot())


def levels(*first, then):
    return Stream(map(frame, itertools.chain(first, itertools.repeat(then))))


def test_frames_buffered_before_the_lamp_came_on_are_not_used():
    assert capture(levels(*[60] * 5, then=140)).mean() == pytest.approx(140, abs=1)


def test_it_waits_for_exposure_to_come_down_from_white():
    assert capture(levels(*[300] * 15, *range(250, 120, -10), then=120)).mean() == pytest.approx(120, abs=1)


def test_exposure_that_never_settles_is_a_fault():
    with pytest.raises(StomataError, match="did not settle"):
        capture(Stream(map(frame, itertools.cycle([80, 160]))))


def test_a_scene_that_stays_dark_is_returned_to_be_judged():
    assert capture(levels(then=0)).mean() < 5


def test_the_sharpest_of_the_burst_is_kept():
    sharp, soft = frame(120), cv2.GaussianBlur(frame(120), (0, 0), 3)
    assert np.array_equal(capture(Stream(itertools.cycle([soft, sharp, soft]))), sharp)


def test_a_substituted_size_is_a_fault():
    with pytest.raises(StomataError, match="delivers 128×96, not 640×480"):
        capture(levels(then=120), width=640, height=480)


def test_the_format_comes_first_and_controls_once_it_streams():
    stream = levels(then=120)
    capture(stream, exposure=100)
    assert stream.calls[0] == cv2.CAP_PROP_FOURCC
    assert stream.calls.index("read") < stream.calls.index(cv2.CAP_PROP_EXPOSURE)


def test_a_lock_that_the_camera_refuses_is_a_fault():
    with pytest.raises(StomataError, match="does not accept focus = 5"):
        capture(Stream(itertools.repeat(frame(120)), refuses=[cv2.CAP_PROP_FOCUS]), focus=5)
