"""A UVC microscope, through OpenCV's V4L2 back end."""

import os
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from agent.capture.devices import resolve_camera
from agent.capture.shot import Shot
from agent.capture.source import Source
from agent.config import Camera
from agent.errors import StomataError
from agent.vision.quality import sharpness

DRIVER_BUFFERS = 4  # frames that may predate the lamp
STEADY_FRAMES = 5
STEADY_WITHIN = 0.02  # of the mean grey level
CLIPPED_BELOW, CLIPPED_ABOVE = 12, 240
LARGEST = 10_000  # drivers substitute the nearest size that they have
ENUMERATION_S = 8.0  # for a camera to appear once its USB port has power
V4L2_EXPOSURE_MANUAL = 1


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
        node = self._node()
        self._stream = self._connect(node)
        if not self._stream.isOpened():
            allowed = os.access(node, os.R_OK | os.W_OK)
            cause = "it is in use or does not answer" if allowed else "permission denied; join the group `video`"
            raise StomataError(f"Cannot open {camera.source}: {cause}")
        # The format goes first, since the sizes on offer depend on it.
        self._stream.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*camera.pixel_format))
        self._stream.set(cv2.CAP_PROP_FRAME_WIDTH, camera.width or LARGEST)
        self._stream.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.height or LARGEST)
        height, width = self._read().shape[:2]
        if camera.width and (width, height) != (camera.width, camera.height):
            raise StomataError(f"{camera.source} delivers {width}×{height}, not {camera.width}×{camera.height}")
        self._lock_controls()  # some cameras forget controls that are set before they stream

    def grab(self, shot: Shot) -> np.ndarray:
        self._settle()
        return max((self._read() for _ in range(self._camera.burst)), key=sharpness)

    def close(self) -> None:
        if self._stream is not None:
            self._stream.release()
            self._stream = None

    def _node(self) -> Path:
        source, lamp = Path(self._camera.source), self._camera.lamp
        deadline = time.monotonic() + (ENUMERATION_S if lamp and lamp.type == "usb" else 0)
        while not source.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        return resolve_camera(source)

    def _lock_controls(self) -> None:
        camera = self._camera
        for key, value, mode, manual, control in [
            ("focus", camera.focus, cv2.CAP_PROP_AUTOFOCUS, 0, cv2.CAP_PROP_FOCUS),
            ("exposure", camera.exposure, cv2.CAP_PROP_AUTO_EXPOSURE, V4L2_EXPOSURE_MANUAL, cv2.CAP_PROP_EXPOSURE),
            ("white_balance_k", camera.white_balance_k, cv2.CAP_PROP_AUTO_WB, 0, cv2.CAP_PROP_WB_TEMPERATURE),
        ]:
            if value is not None:
                self._stream.set(mode, manual)  # fails harmlessly on a camera with no automatic mode
                if not self._stream.set(control, value):
                    raise StomataError(f"{camera.source} does not accept {key} = {value}")

    def _settle(self) -> None:
        deadline = time.monotonic() + self._camera.settle_timeout.total_seconds()
        for _ in range(DRIVER_BUFFERS):
            self._stream.grab()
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

    def _read(self) -> np.ndarray:
        found, frame = self._stream.read()
        if not found or frame is None:
            raise StomataError(f"{self._camera.source} delivers no frames")
        return frame
