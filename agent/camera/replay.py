"""Sources that need no hardware."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from zlib import crc32

import cv2
import numpy as np

from agent.camera.capture import Shot
from agent.camera.source import Source
from agent.config import Camera
from agent.core.errors import StomataError
from agent.simulation.day import open_fraction_at
from agent.vision.images import read_image
from agent.vision.picture_files import find_images


class Folder(Source):
    """The images of a folder in order of name, or a single image, in a loop."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def grab(self, shot: Shot) -> np.ndarray:
        if not self._path.exists():
            raise StomataError(f"{self._path} does not exist")
        if not (images := find_images([self._path])):
            raise StomataError(f"{self._path} holds no images")
        return read_image(images[shot.number % len(images)])


class Video(Source):
    """The next frame for each capture, in a loop."""

    SUFFIXES = frozenset({".avi", ".m4v", ".mjpeg", ".mjpg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"})

    def __init__(self, path: Path) -> None:
        self._path = path
        self._video = cv2.VideoCapture()

    def grab(self, shot: Shot) -> np.ndarray:
        found, frame = self._video.read()
        if not found and self._path.is_file():
            self._video.open(str(self._path))
            found, frame = self._video.read()
        if not found:
            raise StomataError(
                f"{self._path} " + ("is not a readable video" if self._path.exists() else "does not exist")
            )
        return frame


class SimulatedLeaf(Source):
    def __init__(self, camera: Camera, open_fraction: Callable[[datetime], float] = open_fraction_at) -> None:
        from agent.simulation.leaf import Leaf

        self._open_fraction = open_fraction
        seed = crc32(camera.id.encode())
        self._leaf = Leaf(seed, (camera.width, camera.height)) if camera.width and camera.height else Leaf(seed)

    def grab(self, shot: Shot) -> np.ndarray:
        return self._leaf.photograph(self._open_fraction(shot.local_time))
