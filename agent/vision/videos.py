"""Reads the frames of a video by number."""

import threading
from pathlib import Path

import cv2
import numpy as np

from agent.core.errors import StomataError
from agent.vision.images import intact_jpeg, plain_name
from agent.vision.picture_files import MAX_PIXELS, damaged, too_large

MOTION_JPEG = {cv2.VideoWriter.fourcc(*code) for code in ("MJPG", "mjpg", "jpeg")}
PACKETS = -1  # as a capture's format, it leaves the frames undecoded
OUT_OF_TURN = 8  # threads ask for neighbouring frames in any order
WHOLE_SHARE = 0.9  # of the length that a video states, which is often an estimate


class VideoFile:
    """Seeking is inexact in most formats, so going back means reading from the start."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._passed: dict[int, np.ndarray] = {}
        self._rewind()
        self.size = int(self._video.get(cv2.CAP_PROP_FRAME_WIDTH)), int(self._video.get(cv2.CAP_PROP_FRAME_HEIGHT))
        if self.size[0] * self.size[1] > MAX_PIXELS:
            raise too_large(path)

    def measure(self) -> tuple[list[float], bool]:
        """The second of each frame that it really has, and whether that is all of them."""
        self._rewind()
        video, clock = self._video, []
        while video.grab():
            clock.append(video.get(cv2.CAP_PROP_POS_MSEC) / 1000)
        reached = max(len(clock), max(clock, default=0) * video.get(cv2.CAP_PROP_FPS) + 1)
        stated = video.get(cv2.CAP_PROP_FRAME_COUNT)
        video.release()
        return clock, bool(clock) and reached + 1 >= WHOLE_SHARE * stated

    def read(self, index: int) -> np.ndarray | None:
        """None past the end."""
        with self._lock:
            if index not in self._passed:
                self._advance_to(index)
            frame = self._passed.pop(index, None)
        if frame is not None and self._motion_jpeg and (frame := intact_jpeg(frame.tobytes())) is None:
            raise damaged(f"{self._path}, page {index + 1}")
        return frame

    def close(self) -> None:
        with self._lock:
            self._video.release()

    def _advance_to(self, index: int) -> None:
        if index < self._next or not self._video.isOpened():
            self._rewind()
        self._passed = {n: frame for n, frame in self._passed.items() if n > index - OUT_OF_TURN}
        while self._next <= index and self._video.grab():
            if self._next > index - OUT_OF_TURN:
                self._passed[self._next] = self._video.retrieve()[1]
            self._next += 1

    def _rewind(self) -> None:
        try:
            with plain_name(self._path) as name:
                self._video = cv2.VideoCapture(name, cv2.CAP_FFMPEG)
        except OSError as error:
            raise StomataError(f"{self._path}: {error.strerror}") from None
        if not self._video.isOpened():
            raise StomataError(f"{self._path}: not a readable video")
        # FFmpeg would paint over the frames that a USB camera damaged, so we decode those ourselves.
        self._motion_jpeg = int(self._video.get(cv2.CAP_PROP_FOURCC)) in MOTION_JPEG and self._video.set(
            cv2.CAP_PROP_FORMAT, PACKETS
        )
        self._next = 0
        self._passed = {}
