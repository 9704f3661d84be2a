"""A UVC microscope, through OpenCV's V4L2 back end."""

import os
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent.camera.burst import cut_short, sharpest_sound
from agent.camera.capture import Shot
from agent.camera.devices import resolve_camera
from agent.camera.modes import focus_range
from agent.camera.source import Source
from agent.config import Camera
from agent.core.errors import StomataError
from agent.vision.images import encode_jpeg

DRIVER_BUFFERS = 4  # frames that may predate the lamp
SPARE_FRAMES = 6  # tried when some are damaged
BAD_FRAME_S = 2.0  # a read that fails later than this has timed out, and has met no damaged frame
STEADY_FRAMES = 5
STEADY_WITHIN = 0.02  # of the mean grey level
CLIPPED_BELOW, CLIPPED_ABOVE = 12, 240
LARGEST = 10_000  # drivers substitute the nearest size that they have
ENUMERATION_S = 8.0  # for a camera to appear once its USB port has power
LENS_TRAVEL_S = 0.2  # from one plane of a sweep to the next
LONGEST_SWEEP_S = 15.0  # the lamp is on meanwhile
PLANE_QUALITY = 98  # planes wait as JPEG, since a dozen raw ones could fill a small board's memory
V4L2_EXPOSURE_MANUAL = 1
_BUS_REMEDY = "try a shorter cable, another port or a smaller size"


def _open_v4l2(node: Path) -> cv2.VideoCapture:
    return cv2.VideoCapture(str(node), cv2.CAP_V4L2)


class Microscope(Source):
    """Reopened for each capture: an open stream holds stale frames and keeps the USB bus from other cameras."""

    def __init__(self, camera: Camera, connect: Callable[[Path], Any] = _open_v4l2) -> None:
        self._camera = camera
        self._connect = connect
        self._stream: Any = None

    def open(self) -> None:
        camera = self._camera
        node, (height, width) = self._stream_once_powered()
        if camera.width and (width, height) != (camera.width, camera.height):
            raise StomataError(f"{camera.source} delivers {width}×{height}, not {camera.width}×{camera.height}")
        # Only now, as some cameras forget controls that are set before they stream.
        self._lock_focus(node)
        self._lock_light()

    def grab(self, shot: Shot) -> np.ndarray:
        self._settle()
        return self._sound_frame(self._camera.burst)

    def sweep(self) -> list[bytes]:
        """Always in one direction, since a focus drive has slack."""
        planes: list[bytes] = []
        positions = self._camera.focus_sweep or []
        try:
            self._focus(positions[0])
            self._settle()  # which gives the lens time for its longest move
            deadline = time.monotonic() + LONGEST_SWEEP_S
            for position in positions:
                if time.monotonic() > deadline:
                    raise StomataError(
                        f"Only {len(planes)} of {len(positions)} planes came within {LONGEST_SWEEP_S:g} s; "
                        "shorten `focus_sweep`, or choose a faster format or size"
                    )
                self._focus(position)
                self._await_lens()
                planes.append(encode_jpeg(self._sound_frame(1), PLANE_QUALITY))
            return planes
        finally:  # should this fail too, the next `open` does it
            self._stream.set(cv2.CAP_PROP_FOCUS, self._camera.resting_focus)

    def close(self) -> None:
        if self._stream is not None:
            self._stream.release()
            self._stream = None

    def _stream_once_powered(self) -> tuple[Path, tuple[int, ...]]:
        """A camera's node may outlast a cut in its power, so only a frame shows that it is back."""
        lamp = self._camera.lamp
        deadline = time.monotonic() + (ENUMERATION_S if lamp and lamp.type == "usb" else 0)
        while True:
            try:
                node = resolve_camera(Path(self._camera.source))
                return node, self._start_stream(node).shape[:2]
            except StomataError:
                if time.monotonic() >= deadline:
                    raise
            self.close()
            time.sleep(0.1)

    def _start_stream(self, node: Path) -> np.ndarray:
        camera = self._camera
        self._stream = self._connect(node)
        if not self._stream.isOpened():
            allowed = os.access(node, os.R_OK | os.W_OK)
            cause = "it is in use or does not answer" if allowed else "permission denied; join the group `video`"
            raise StomataError(f"Cannot open {camera.source}: {cause}")
        # The format goes first, since the sizes on offer depend on it.
        self._stream.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*camera.pixel_format))
        self._stream.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width or LARGEST)
        self._stream.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height or LARGEST)
        return self._read()

    def _lock_focus(self, node: Path) -> None:
        camera = self._camera
        if (resting := camera.resting_focus) is None:
            return
        if limits := focus_range(node):  # the driver would take the nearest value without a word
            for position in (resting, *(camera.focus_sweep or ())):
                if not limits[0] <= position <= limits[1]:
                    raise StomataError(f"{camera.source} focuses from {limits[0]} to {limits[1]}, not at {position}")
        self._stream.set(cv2.CAP_PROP_AUTOFOCUS, 0)
        if not self._stream.set(cv2.CAP_PROP_FOCUS, resting):
            key = "focus_sweep" if camera.focus_sweep else "focus"
            raise StomataError(f"{camera.source} has no focus control that works; remove `{key}`")

    def _focus(self, position: int) -> None:
        if not self._stream.set(cv2.CAP_PROP_FOCUS, position):
            raise StomataError(f"{self._camera.source} did not move its focus to {position}")

    def _await_lens(self) -> None:
        """Drops the frames that predate the move, those that come during it, and the one being exposed as it ends."""
        arrival = time.monotonic() + LENS_TRAVEL_S
        self._drop(DRIVER_BUFFERS)
        while time.monotonic() < arrival:
            self._drop(1)
        self._drop(1)

    def _lock_light(self) -> None:
        camera = self._camera
        for key, value, mode, manual, control in [
            ("exposure", camera.exposure, cv2.CAP_PROP_AUTO_EXPOSURE, V4L2_EXPOSURE_MANUAL, cv2.CAP_PROP_EXPOSURE),
            ("white_balance_k", camera.white_balance_k, cv2.CAP_PROP_AUTO_WB, 0, cv2.CAP_PROP_WB_TEMPERATURE),
        ]:
            if value is not None:
                self._stream.set(mode, manual)  # fails harmlessly on a camera with no automatic mode
                if not self._stream.set(control, value):
                    raise StomataError(f"{camera.source} does not accept {key} = {value}; correct or remove it")

    def _settle(self) -> None:
        deadline = time.monotonic() + self._camera.settle_timeout.total_seconds()
        self._drop(DRIVER_BUFFERS)
        levels: deque[float] = deque(maxlen=STEADY_FRAMES)
        while True:
            levels.append(float(self._read()[::8, ::8].mean()))
            if len(levels) < STEADY_FRAMES:
                continue
            steady = max(levels) - min(levels) <= max(1.0, STEADY_WITHIN * levels[-1])
            # A clipped picture looks steady while automatic exposure is still on its way.
            adjusting = self._camera.exposure is None and not CLIPPED_BELOW < levels[-1] < CLIPPED_ABOVE
            out_of_time = time.monotonic() > deadline
            if steady and (out_of_time or not adjusting):
                return
            if out_of_time:
                raise StomataError("The exposure did not settle; lock `exposure`, or shield the leaf from flicker")

    def _drop(self, frames: int) -> None:
        if not all(self._stream.grab() for _ in range(frames)):
            raise StomataError(f"{self._camera.source} delivers no frames")

    def _sound_frame(self, burst: int) -> np.ndarray:
        if (frame := sharpest_sound((self._read() for _ in range(burst + SPARE_FRAMES)), burst)) is None:
            raise StomataError(f"No two frames of {self._camera.source} agree: steady the leaf, or {_BUS_REMEDY}")
        return frame

    def _read(self) -> np.ndarray:
        """Passes over the frames that cannot be decoded, or are plainly incomplete."""
        for _ in range(SPARE_FRAMES):
            began = time.monotonic()
            found, frame = self._stream.read()
            if found and frame is not None:
                if not cut_short(frame):
                    return frame
            elif time.monotonic() - began > BAD_FRAME_S:
                break
        cause = f"only damaged frames; {_BUS_REMEDY}" if found else "no frames"
        raise StomataError(f"{self._camera.source} delivers {cause}")
