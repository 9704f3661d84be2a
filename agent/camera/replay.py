"""Sources that need no hardware."""

from collections.abc import Callable
from datetime import datetime
from itertools import count
from pathlib import Path
from zlib import crc32

import numpy as np

from agent.camera.capture import Shot
from agent.camera.source import Source
from agent.config import Camera
from agent.core.errors import StomataError
from agent.simulation.day import open_fraction_at
from agent.vision.picture_files import PICTURES, VIDEOS, find_images
from agent.vision.sequences import FileFrame, frames_in
from agent.vision.videos import VideoFile


class Folder(Source):
    """The frames of a folder in natural order of name, or those of one picture file, in a loop."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._files: list[Path] | None = None
        self._frames: list[FileFrame] = []

    def grab(self, shot: Shot) -> np.ndarray:
        _require(self._path)
        if (files := find_images([self._path], PICTURES | VIDEOS)) != self._files:
            self._files, self._frames = files, frames_in(self._path)
        try:
            return self._frames[shot.number % len(self._frames)].read()
        except StomataError:
            self._files = None  # it may have been caught while it was being written
            raise


class Video(Source):
    """The next frame for each capture, in a loop. Counting a long video's frames first would outlast a capture."""

    SUFFIXES = VIDEOS

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video: VideoFile | None = None
        self._indices = count()

    def grab(self, shot: Shot) -> np.ndarray:
        _require(self._path)
        if self._video is None or (frame := self._video.read(next(self._indices))) is None:
            self._video, self._indices = VideoFile(self._path), count(1)
            frame = self._video.read(0)
        if frame is None:
            raise StomataError(f"{self._path}: not a readable video")
        return frame


def _require(path: Path) -> None:
    if not path.exists():
        raise StomataError(f"{path} does not exist")


class SimulatedLeaf(Source):
    def __init__(self, camera: Camera, open_fraction: Callable[[datetime], float] = open_fraction_at) -> None:
        from agent.simulation.leaf import Leaf

        self._open_fraction = open_fraction
        seed = crc32(camera.id.encode())
        self._leaf = Leaf(seed, (camera.width, camera.height)) if camera.width and camera.height else Leaf(seed)

    def grab(self, shot: Shot) -> np.ndarray:
        return self._leaf.photograph(self._open_fraction(shot.local_time))
