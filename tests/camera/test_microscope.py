import itertools
from collections import deque
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from agent.camera import microscope
from agent.camera.capture import Shot
from agent.camera.microscope import Microscope
from agent.config import Camera
from agent.core.errors import StomataError
from agent.vision.images import decode_jpeg, encode_jpeg
from agent.vision.quality import sharpness
from tests.support.leaves import drawn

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
def about_ten_frames_a_second(monkeypatch):
    clock = SimpleNamespace(monotonic=itertools.count(step=0.03).__next__, sleep=lambda _: None)
    monkeypatch.setattr(microscope, "time", clock)


class Lens(Stream):
    """A frame's grey level is the position of the lens while it was exposed. Frames queue, and the lens is slow."""

    def __init__(self, frames_a_second, fails_at=None):
        super().__init__(())
        self.now, self.focus = 0.0, 0
        self._frame_s, self._fails_at, self._arrival, self._queue = 1 / frames_a_second, fails_at, 0.0, deque([0] * 4)

    def set(self, control, value):
        if control == cv2.CAP_PROP_FOCUS:
            self._queue.extend([self.focus] * (4 - len(self._queue)))
            self.focus, self._arrival = value, self.now + 0.19
        return True

    def read(self):
        if self._queue:
            return True, frame(self._queue.popleft())
        level = self.focus if self.now >= self._arrival else self.focus - 7
        self.now += self._frame_s
        return self.focus != self._fails_at, frame(level)

    grab = read


@pytest.fixture
def lens(monkeypatch):
    def lens(*arguments):
        stream = Lens(*arguments)
        monkeypatch.setattr(microscope, "time", SimpleNamespace(monotonic=lambda: stream.now))
        return stream

    return lens


def opened(stream, **settings):
    source = Microscope(Camera(id="a", source="/dev/null", **settings), lambda node: stream)
    source.open()
    return source


def capture(stream, **settings):
    return opened(stream, **settings).grab(Shot())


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
    with pytest.raises(StomataError, match="does not accept exposure = 5"):
        capture(Stream(itertools.repeat(frame(120)), refuses=[cv2.CAP_PROP_EXPOSURE]), exposure=5)


@pytest.mark.parametrize("frames_a_second", [3, 30])
def test_each_plane_is_exposed_after_its_lens_has_arrived(lens, frames_a_second):
    stream = lens(frames_a_second)
    planes = opened(stream, focus_sweep=[160, 80, 120]).sweep()
    assert [decode_jpeg(plane).mean() for plane in planes] == pytest.approx([80, 120, 160], abs=1)
    assert stream.focus == 120


@pytest.mark.parametrize(("camera", "cause"), [((30, 160), "delivers no frames"), ((0.2,), "Only 1 of 3 planes")])
def test_a_sweep_that_fails_or_drags_on_ends_with_the_focus_restored(lens, camera, cause):
    stream = lens(*camera)
    with pytest.raises(StomataError, match=cause):
        opened(stream, focus=100, focus_sweep=[80, 120, 160], settle_timeout="1h").sweep()
    assert stream.focus == 100


def test_a_position_beyond_the_lens_is_a_fault(monkeypatch):
    monkeypatch.setattr(microscope, "focus_range", lambda node: (0, 250))
    with pytest.raises(StomataError, match="focuses from 0 to 250, not at 300"):
        opened(levels(then=120), focus_sweep=[100, 200, 300])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"source": "simulated"}, "real camera"), ({"burst": 2}, "not both"), ({"focus_sweep": [1, 1]}, "twice")],
)
def test_a_sweep_that_cannot_work_is_refused_in_the_config(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Camera(**{"id": "a", "source": "/dev/null", "focus_sweep": [1, 2]} | settings)


def through_usb(picture, lost_at=None, restarts=0):
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_RST_INTERVAL, restarts])[1].tobytes()
    at = len(jpeg) if lost_at is None else int(lost_at * len(jpeg))
    return decode_jpeg(jpeg[:at] + jpeg[at + 3000 :])


@pytest.mark.parametrize("burst", [1, 3])
@pytest.mark.parametrize("restarts", [0, 50])
@pytest.mark.parametrize("period", [2, 3, 5])
def test_a_frame_that_lost_a_packet_is_never_kept(period, restarts, burst):
    leaf = drawn()[0]
    clean, spoilt = through_usb(leaf), [through_usb(leaf, share, restarts) for share in (0.1, 0.4, 0.6, 0.9)]
    assert max(map(sharpness, spoilt)) > sharpness(clean)
    frames = [frame for damaged in spoilt for frame in (damaged, *[clean] * (period - 1))]
    for start in range(period):
        assert np.array_equal(capture(Stream(itertools.cycle(frames[start:] + frames[:start])), burst=burst), clean)


def test_a_frame_that_cannot_be_decoded_costs_no_capture():
    assert capture(Stream(itertools.cycle([None, frame(120), frame(120)]))).mean() == pytest.approx(120, abs=1)


def test_a_camera_whose_every_frame_is_cut_short_is_a_fault():
    jpeg = encode_jpeg(drawn()[0])
    with pytest.raises(StomataError, match="only damaged frames"):
        capture(Stream(itertools.repeat(decode_jpeg(jpeg[: len(jpeg) // 2] + jpeg[-2:]))))


def test_a_leaf_that_sways_is_photographed_and_frames_that_all_differ_are_not():
    leaf, random = drawn()[0], np.random.default_rng(0)
    views = [leaf[y : y + 480, x : x + 640] for x, y in random.integers(0, 70, (20, 2))]
    assert capture(Stream(itertools.cycle(views))).shape == (480, 640, 3)
    torn = [np.vstack([view[:240], np.roll(view[240:], 32 * n, 1)]) for n, view in enumerate([views[0]] * 19)]
    with pytest.raises(StomataError, match="No two frames"):
        capture(Stream(itertools.cycle(torn)))


def test_after_its_power_returns_a_stale_node_is_opened_until_it_gives_a_frame():
    stale = [Stream(itertools.repeat(None)) for _ in range(2)]
    for stream in stale:
        stream.release = lambda stream=stream: stream.calls.append("release")
    streams = iter([*stale, levels(then=120)])
    camera = Camera.model_validate({"id": "a", "source": "/dev/null", "lamp": {"type": "usb", "hub": "1", "port": 1}})
    source = Microscope(camera, lambda node: next(streams))
    source.open()
    assert source.grab(Shot()).mean() == pytest.approx(120, abs=1)
    assert [stream.calls[-1] for stream in stale] == ["release"] * 2
